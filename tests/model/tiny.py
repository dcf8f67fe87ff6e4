"""Networks of a few thousand random weights, and a scripted stand-in for one. They load in no time."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

MARKERS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
CONTEXT = 1500
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_CORPUS = 'You can call these tools: <tool_call>{"name": "search", "arguments": {"city": "Rome"}}</tool_call> user'
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": CONTEXT}


def byte_level_tokenizer(template=_TEMPLATE):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=320, special_tokens=MARKERS, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([_CORPUS], trainer)
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=MARKERS[2], chat_template=template)


def save_tiny_model(folder, kind="llama", *, template=_TEMPLATE, tokenizer=None, shard_size="1GB", **settings):
    tokenizer = tokenizer or byte_level_tokenizer(template)
    tokenizer.save_pretrained(folder)

    if kind != "gpt2":
        settings = {"intermediate_size": 48, "num_key_value_heads": 2, **settings}
    tokens = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **_SIZES, **tokens, initializer_range=0.3, **settings)
    network = AutoModelForCausalLM.from_config(config).eval()
    for name, weight in network.named_parameters():
        if "norm" in name:
            weight.data.uniform_(0.5, 1.5)  # They start as ones, which would hide a mix-up between them.
    network.save_pretrained(folder, max_shard_size=shard_size)
    return network


def plain_logits(network, ids):
    with torch.inference_mode():
        return network(torch.tensor([ids]), use_cache=False).logits[0]


def plain_score(network, ids, ending):
    rows = plain_logits(network, ids + ending).log_softmax(-1)[len(ids) - 1 :]
    return sum(float(rows[index, token]) for index, token in enumerate(ending))


def plain_greedy(network, ids, count):
    prompt = torch.tensor([ids])
    output = network.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=count, do_sample=False)
    return [token for token in output[0, len(ids) :].tolist() if token != 2]


class ScriptedBackend:
    """Prefers the longest token that goes on with `reply`, and then the end of the turn."""

    def __init__(self, model, reply, cue="<|im_start|>assistant\n"):
        self.model, self.reply, self.cue, self.passes = model, reply.encode(), cue.encode(), 0
        self.pieces = [model.token_bytes(token) for token in range(len(model.vocabulary))]

    def known(self, ids):
        return len(ids)

    def logits(self, queries):
        self.passes += 1
        return [self.row(query.ids) for query in queries]

    def row(self, ids):
        written = b"".join(self.pieces[token] for token in ids).rpartition(self.cue)[2]
        rest = self.reply[len(written) :]
        row = torch.tensor([float(len(piece) * rest.startswith(piece)) for piece in self.pieces])
        row[self.model.end_of_turn] = 0.5
        return row[None]


def user(text):
    return [{"role": "user", "content": text}]


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": "Für <you>.", "parameters": parameters}}


TOOLS = [tool("search", city={"type": "string", "maxLength": 40}), tool("search_all")]


def call_text(name, arguments):
    return f'<tool_call>{{"name": "{name}", "arguments": {arguments}}}</tool_call>'
