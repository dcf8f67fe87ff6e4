"""The tuned path against plain float32 transformers, on real weights."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import openai
import pytest
import torch
from transformers import AutoModelForCausalLM

from course.model.download import fetch_model
from course.model.local import Model
from tests.model.tiny import TOOLS, plain_greedy, plain_logits, plain_score, user

pytestmark = pytest.mark.model

COPYING = "Repeat this list: Lisbon ZX14 09:30, Oslo ZX27 15:00, Zürich ZX88 21:30."


@pytest.fixture(scope="module")
def plain():
    return AutoModelForCausalLM.from_pretrained(fetch_model(), dtype=torch.float32)


@pytest.fixture(scope="module")
def model():
    return load("float32")


def load(precision):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_PRECISION", precision)
        return Model(precision, fetch_model())


def test_int8_stays_close_to_float32_and_no_other_row_changes_a_reply(model):
    rounded, ids = load("int8"), model.prompt_ids(user(COPYING), prefill=COPYING * 2)
    exact, ours = (torch.tensor(it.logits_at(ids, len(ids) - 24)).log_softmax(-1) for it in (model, rounded))
    assert 0 < (exact.exp() * (exact - ours)).sum(-1).mean() < 0.02
    prompts, options = [user(COPYING), user("What is a layover?")], {"temperature": 1, "max_tokens": 24}
    replies = rounded.chat_many(prompts, n=2, seed=0, **options)
    rounded.free_memory()
    assert replies == [rounded.chat(prompts[seed // 2], seed=seed, **options) for seed in range(4)]


def test_the_same_greedy_tokens_as_generate(model, plain):
    rules = [{"role": "system", "content": "You help travellers to find and book flights. " * 30}]
    for messages in (user(COPYING), [*rules, *user("Book me a flight.")], [*rules, *user("What is a layover?")]):
        ids = model.prompt_ids(messages)
        assert ids == model.tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        expected = model.tokenizer.decode(plain_greedy(plain, ids, 32))
        assert model.chat(messages, max_tokens=32) == expected
        assert model.chat(messages, max_tokens=32) == expected  # This time from the cache.


def test_the_same_logits_and_scores(model, plain):
    ids, labels = model.prompt_ids(user("Which city is the capital of France?")), ["Paris", "New York", "New Delhi now"]
    np.testing.assert_allclose(model.logits_at(ids, last=5), plain_logits(plain, ids)[-5:], atol=2e-3)
    expected = {label: plain_score(plain, ids, model.encode(label)) for label in labels}
    assert model.label_scores(user("Which city is the capital of France?"), labels) == pytest.approx(expected, abs=2e-3)


def test_the_vocabulary_is_the_tokenizers(model):
    assert model.vocabulary == [model.tokenizer.decode([token]) for token in range(len(model.tokenizer))]


def test_course_serve_answers_the_openai_client():
    command = [sys.executable, "-W", "error::FutureWarning", "-m", "course_cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            client = openai.OpenAI(base_url=address, api_key="unused")
            response = client.chat.completions.create(
                model="any", messages=user("Flights to Oslo?"), tools=TOOLS[:1], tool_choice="required"
            )
        finally:
            server.terminate()
        assert server.stderr.read() == ""
    assert list(json.loads(response.choices[0].message.tool_calls[0].function.arguments)) == ["city"]
