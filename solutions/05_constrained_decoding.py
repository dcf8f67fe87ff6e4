# %% [markdown]
# # 5. Constrained decoding
#
# Lesson 4 let the model emit anything, and refused what was wrong. But your program picks every token, so it could
# simply never pick one that breaks the shape. That is **constrained decoding**, and in this lesson you write it.
#
# **You will build** `allowed_tokens` and `constrained_generate`. **Further:** `walk`, `build_index` and
# `to_strict_schema`.
# **Time:** {time}.

# %%
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from IPython.display import display

from course import load_model
from course.views import (
    automaton_view,
    choices_mask_view,
    mask_view,
    panel,
    percent,
    rates_view,
    results,
    table,
)
from course.worlds.flights import CITIES
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## Retries promise nothing
#
# This schema is tighter than lesson 4's. It lists the cities, and it wants the time as `HH:MM`.

# %%
TIGHT_SCHEMA = {
    "type": "object",
    "properties": {
        "destination": {"type": "string", "enum": list(CITIES)},
        "date": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
        "time": {"type": "string", "pattern": "^([01][0-9]|2[0-3]):[0-5][0-9]$"},
    },
    "required": ["destination", "date", "time"],
    "additionalProperties": False,
}

# %% [markdown]
# The prompt below is not exact: it says "city", and gives no format for the time. `ask_until_valid` shows the model
# what was wrong with its reply, and asks again, up to three times in all. Can such retries fix it?

# %% tags=["live"]
model = load_model()


def read_tight(reply: str) -> dict[str, Any]:
    fields = mine.extract_json(reply)
    if errors := mine.validate(fields, TIGHT_SCHEMA):
        raise ValueError("; ".join(errors))
    return fields


def ask_timed(messages: list[dict[str, str]]) -> str:
    started = time.perf_counter()
    reply = model.chat(messages, max_tokens=48)
    display(results({f"after {time.perf_counter() - started:.1f} s": " ".join(reply.split())}))
    return reply


loose = "I need to fly to Lisbon on 2027-03-04 at 3 p.m.\n\n"
loose += "Please put the city, date and time in JSON."
try:
    accepted = mine.ask_until_valid(ask_timed, [{"role": "user", "content": loose}], read_tight)
    display(panel("Accepted", accepted, "good"))
except ValueError as problem:
    display(panel("Refused", problem, "bad"))

# %% [markdown]
# The model usually gets the shape wrong, and repeats it after the error. Every attempt costs time, and makes the prompt
# longer for the next. A larger model would fail less often, but no number of attempts *guarantees* a valid reply.
#
# ## The mask
#
# In lesson 1, a logit of `-inf` got probability 0. So before each pick, set the logit of every token that would break
# the shape to `-inf`. That is a **mask**, though not lesson 2's kind. The model is not asked to obey it, and does not
# know that it is there.
#
# {diagram the_mask}

# %%
toy_logits = np.array([3.0, 1.0, 0.0])
toy_masked = np.where([False, True, True], toy_logits, -np.inf)

toy_rows = []
for toy_name, toy_scores in {"before the mask": toy_logits, "after it": toy_masked}.items():
    toy_probs = map(percent, np.exp(toy_scores) / np.exp(toy_scores).sum())
    toy_rows.append({"": toy_name} | dict(zip(["Sure", "Oslo", "Lima"], toy_probs, strict=True)))
table(toy_rows)

# %% [markdown]
# ## Play: watch the mask work
#
# The prompt is now a careful one, with an example. The program also writes the start of the reply itself,
# `{"destination": "`, which is called a **prefill**. So the city comes next, and the mask allows only the airline's
# six.
#
# 1. The airline does not fly to Berlin. What does the model want to emit, and what is left for it?
# 2. Press **Append the best** until the turn ends. Would anyone who reads the result know that it was forced?
# 3. Type "Fly me to Oslo." and press Enter. How much does the mask change now?


# %% tags=["live"] minutes=4
def details_prompt(request: str) -> list[dict[str, str]]:
    instruction = "Write the destination, date and time as JSON. Use the 24-hour clock."
    example = '{"destination": "Lima", "date": "2027-03-05", "time": "20:00"}'
    return [
        {"role": "system", "content": instruction},
        {"role": "user", "content": "A seat to Lima on 2027-03-05 at 8 p.m., please."},
        {"role": "assistant", "content": example},
        {"role": "user", "content": request},
    ]


choices_mask_view(
    model,
    demo.softmax,
    demo.allowed_tokens,
    list(CITIES),
    lambda text: model.prompt_ids(details_prompt(text), prefill='{"destination": "'),
    "Fly me to Berlin.",
)

# %% [markdown]
# ## Which tokens to allow
#
# The hard part is knowing which tokens to allow, because tokens are not words. Say the reply must be `Lima` or
# `Lisbon`, and the text so far is `Li`.
#
# | token | the text would be | allowed? |
# | --- | --- | --- |
# | `ma` | `Lima` | yes: a whole choice |
# | `s` | `Lis` | yes: the start of one |
# | `mas` | `Limas` | no: it runs past the end |
# | end of turn | `Li` | no: not finished |
#
# ### Exercise: `allowed_tokens` (easy, 10 minutes)
#
# `vocabulary[i]` is the text of token `i`. Return the set of ids that may come after the text `so_far`.
#
# - A token is allowed if `so_far` plus its text is one of `choices`, or the start of one. Case and spaces count.
# - A token with empty text is never allowed: it could be picked for ever.
# - The id `end_of_turn` follows one rule only, whatever its text: it is allowed exactly when `so_far` is a whole
#   choice. Other tokens may be allowed beside it, since flight `ZX4` is also the start of `ZX41`.
# - If nothing fits, the set is empty. Leave the arguments unchanged. The vocabulary may be a real one.
#
# ```python
# allowed_tokens(["1", "4", "ZX", "<end>"], "ZX4", ["ZX4", "ZX41"], end_of_turn=3)
# # {0, 3}
# ```


# %% exercise="allowed_tokens"
def allowed_tokens(
    vocabulary: list[str],
    so_far: str,
    choices: list[str],
    end_of_turn: int,
) -> set[int]:
    """The ids of the tokens that keep the text on its way to one of the choices."""
    # BEGIN SOLUTION
    allowed = {end_of_turn} if so_far in choices else set()
    for token, text in enumerate(vocabulary):
        fits = any(choice.startswith(so_far + text) for choice in choices)
        if fits and text and token != end_of_turn:
            allowed.add(token)
    return allowed
    # END SOLUTION


# %% tags=["live"]
print(f"Of {len(model.vocabulary):,} real tokens, these lead to one of {', '.join(CITIES)}:")
allowed_after = {}
for written in ("", "Li", "Lisbon"):
    fitting = mine.allowed_tokens(model.vocabulary, written, list(CITIES), model.end_of_turn)
    allowed_after[f"after {written!r}"] = "  ".join(sorted(model.vocabulary[t] for t in fitting))
results(allowed_after)

# %% [markdown]
# ## Shapes with too many choices to list
#
# Six cities can be listed. Every possible booking cannot. An **automaton** describes such a shape with a few numbered
# **states**. Each state has **moves**: the characters that may come next, and the state that each one leads to. Reading
# starts in state 0, and the text is complete if it ends in an **accepting** state.
#
# These seven states describe all 1,440 times from `00:00` to `23:59`. A double ring marks the accepting state.
#
# {diagram clock_automaton}
#
# In code, the same picture is a dict: for each state, each character that may come next and the state that it leads to.

# %%
DIGITS = "0123456789"
CLOCK_MOVES = {
    0: {"0": 1, "1": 1, "2": 2},
    1: dict.fromkeys(DIGITS, 3),  # After 0 or 1, any digit leads to state 3.
    2: dict.fromkeys("0123", 3),
    3: {":": 4},
    4: dict.fromkeys("012345", 5),
    5: dict.fromkeys(DIGITS, 6),
    6: {},
}
CLOCK_ACCEPTING = {6}

# %% [markdown]
# ### Play: read a time
#
# Type in the box, and see the states that your text goes through. Where is `25:00` refused? Why does the automaton need
# both state 1 and state 2?

# %% tags=["live"] minutes=2
automaton_view(CLOCK_MOVES, CLOCK_ACCEPTING, demo.walk, "15:0")

# %% [markdown]
# The automaton reads characters, but the model emits tokens, and one token can be several moves. To **walk** a token is
# to follow one move for each of its characters.
#
# ### Exercise: `walk` (easy, 5 minutes, optional)
#
# Start in `state` and follow one move for each character of `text`. Return the state where that ends, or `None` if any
# character has no move. Every state is a key of `moves`. Empty text leaves the state as it is. Leave `moves` unchanged.
#
# ```python
# walk(CLOCK_MOVES, 0, "15:")   # 4
# walk(CLOCK_MOVES, 2, "5")     # None
# ```


# %% exercise="walk"
def walk(moves: dict[int, dict[str, int]], state: int, text: str) -> int | None:
    """The state that the text leads to, or None if it cannot be read from here."""
    # BEGIN SOLUTION
    for character in text:
        if character not in moves[state]:
            return None
        state = moves[state][character]
    return state
    # END SOLUTION


# %% [markdown]
# ## Do the work once
#
# Walking the whole vocabulary before every pick is slow. But which tokens are allowed depends only on the state, and
# not on how the text got there. So work it out once for each state, and keep it in a table: the **index**. After that,
# finding the allowed tokens is one look-up. This idea is Willard and Louf's (2023).
#
# `index[state]` is a dict from each allowed token's id to the state that it leads to. The end-of-turn token is allowed
# in accepting states alone. Here is the index for the one word "hi":
#
# ```python
# # Tokens 0 to 3 are "h", "i", "hi" and the end of turn.
# {0: {0: 1, 2: 2}, 1: {1: 2}, 2: {3: 2}}
# ```
#
# ### Exercise: `build_index` (medium, 10 minutes, optional)
#
# Return a dict with an entry for every state of `moves`. An entry is a dict from each allowed token's id to the state
# that the token leads to, and may be empty.
#
# - A token is allowed if its text is not empty and can be walked from that state. It may lead back to state 0.
# - `end_of_turn`, whatever its text, is allowed in the `accepting` states alone, and leads to the same state.
# - Leave the arguments unchanged. You may call `walk`. The vocabulary may be a real one.
#
# ```python
# build_index({0: {"h": 1}, 1: {"i": 2}, 2: {}}, {2}, ["h", "i", "hi", "<end>"], end_of_turn=3)
# # {0: {0: 1, 2: 2}, 1: {1: 2}, 2: {3: 2}}
# ```


# %% exercise="build_index"
def build_index(
    moves: dict[int, dict[str, int]], accepting: set[int], vocabulary: list[str], end_of_turn: int
) -> dict[int, dict[int, int]]:
    """For each state, the allowed tokens and the state that each one leads to."""
    # BEGIN SOLUTION
    index = {}
    for state in moves:
        index[state] = {end_of_turn: state} if state in accepting else {}
        for token, text in enumerate(vocabulary):
            after = walk(moves, state, text)
            if text and token != end_of_turn and after is not None:
                index[state][token] = after
    return index
    # END SOLUTION


# %% [markdown]
# ### The index of a real vocabulary

# %% tags=["live"]
clock_index = mine.build_index(CLOCK_MOVES, CLOCK_ACCEPTING, model.vocabulary, model.end_of_turn)
results(
    {
        f"allowed in state {state}": "  ".join(sorted(model.vocabulary[token] for token in entry))
        for state, entry in clock_index.items()
    }
)

# %% [markdown]
# ## Generating under the mask
#
# This is lesson 1's loop with a state beside it. The promise is that *whatever comes back fits the shape*, so the two
# ways of not finishing must be errors, and never results.
#
# - **No token is left.** The vocabulary may have no token that fits, or another rule, such as a minimum length, may
#   have banned the only one. `np.argmax` of nothing but `-inf` would quietly pick token 0.
# - **The budget is spent.** JSON allows any amount of white space, and a model can emit new lines for ever without
#   breaking a rule. The fix is an automaton that limits white space. Until then, half an object is a failure.
#
# ### Exercise: `constrained_generate` (hard, 20 minutes)
#
# `next_logits` and `pick` are as in `generate`, and `index` is as above. Start in state 0. For each token:
#
# 1. Call `next_logits` with the prompt and the new ids so far.
# 2. Make a masked copy of the logits: tokens that the state allows keep theirs, and all others get `-inf`.
# 3. If every logit is now `-inf`, raise `RuntimeError`, without calling `pick`. Some may have been `-inf` already.
# 4. Call `pick` on the copy. If it gives `end_of_turn`, return the list of new ids, without that one. Otherwise keep
#    the id and move to its state.
#
# Make at most `max_tokens` picks, which may be 0. If none of them is `end_of_turn`, raise `RuntimeError`, even in an
# accepting state. Leave `prompt`, `index` and the model's array of logits unchanged.
#
# ```python
# # With the index for "hi", and a model that likes token 2 ("hi") best:
# constrained_generate(next_logits, pick, prompt, index, 3, max_tokens=2)
# # [2]
# constrained_generate(next_logits, pick, prompt, index, 3, max_tokens=1)
# # RuntimeError
# ```


# %% exercise="constrained_generate"
def constrained_generate(
    next_logits: Callable[[list[int]], np.ndarray],
    pick: Callable[[np.ndarray], int],
    prompt: list[int],
    index: dict[int, dict[int, int]],
    end_of_turn: int,
    max_tokens: int,
) -> list[int]:
    """New ids whose text the automaton accepts, or RuntimeError."""
    # BEGIN SOLUTION
    state, new_ids = 0, []
    for _ in range(max_tokens):
        logits = next_logits(prompt + new_ids)
        allowed = list(index[state])
        masked = np.full(len(logits), -np.inf)
        masked[allowed] = logits[allowed]
        if masked.max() == -np.inf:
            raise RuntimeError(f"No token is left in state {state}.")
        token = pick(masked)
        if token == end_of_turn:
            return new_ids
        new_ids.append(token)
        state = index[state][token]
    raise RuntimeError(f"The text was not finished after {max_tokens} tokens.")
    # END SOLUTION


# %% tags=["live"]
rows = []
for question in (
    "My flight leaves at 11:45. When does it leave?",
    "What is 3 p.m. on the 24-hour clock?",
    "Tell me a joke.",
):
    asked = model.prompt_ids([{"role": "user", "content": question}])
    answer = mine.constrained_generate(
        model.logits,
        np.argmax,
        asked,
        clock_index,
        model.end_of_turn,
        10,
    )
    rows.append({"question": question, "reply under the mask": model.decode(answer)})
table(rows, marked={2: "bad"})

# %% [markdown]
# Each reply is a time, at the first attempt. Even the joke is. The mask guarantees the shape and nothing else: **the
# guess is still a guess**, and now it always looks like an answer.
#
# ### The index, one token at a time (optional)
#
# Press **Append the best**, and follow the states. How much of the probability did the first digit of the joke have?

# %% tags=["live"]
mask_view(
    model,
    mine.softmax,
    clock_index,
    lambda text: model.prompt_ids([{"role": "user", "content": text}]),
    "Tell me a joke.",
)

# %% [markdown]
# ## JSON mode, or a schema
#
# JSON is only characters too, so a library can turn a whole schema into masks. JSON can nest to any depth, which is too
# much for an automaton, so it uses a **grammar**: rules that may refer to each other. `model.chat(..., schema=...)`
# uses one called llguidance. Companies that run models for you, called **providers**, offer two strengths:
#
# - **JSON mode** masks whatever is not JSON. It promises an object, with any keys at all.
# - **A schema** masks whatever breaks your schema. This is often sold as *structured outputs*.
#
# ### Compare them (optional)
#
# Here are both, beside the prompt alone. A reply is *JSON* if `extract_json` accepts it, *valid* if it fits
# `TIGHT_SCHEMA`, and *right* if it also says what the traveller meant.

# %% tags=["live"] minutes=5
meant = {
    "I need to fly to Lisbon on 2027-03-04 at 3 p.m.": ["Lisbon", "2027-03-04", "15:00"],
    "Nairobi on 2027-03-07 at 11:30, please.": ["Nairobi", "2027-03-07", "11:30"],
    "Tokio on 2027-03-06 at 19:00.": ["Tokyo", "2027-03-06", "19:00"],
    "Could you write a short note to say I want Oslo on 2027-03-02 at 09:30?": [
        "Oslo",
        "2027-03-02",
        "09:30",
    ],
}
shapes = {"prompt only": None, "JSON mode": {"type": "object"}, "schema": TIGHT_SCHEMA}
marks = {}
for way, shape in shapes.items():
    marks[way] = []
    for request, truth in meant.items():
        said = model.chat(details_prompt(request), schema=shape, max_tokens=48)
        display(results({way: " ".join(said.split())}))
        try:
            details = mine.extract_json(said)
        except ValueError:
            details = None
        valid = not mine.validate(details, TIGHT_SCHEMA)
        right = valid and [details[key] for key in TIGHT_SCHEMA["required"]] == truth
        marks[way].append({"JSON": details is not None, "valid": valid, "right": right})
rates_view(marks)

# %% [markdown]
# Four requests are an illustration, and not a measurement. But under the schema every finished reply is valid, and that
# is guaranteed. Being right is another matter: the model still tends to turn 3 p.m. into the wrong time, and the mask
# cannot know. As in lesson 4, it is better to let the model copy and code compute.
#
# ## A schema that a provider will take (optional)
#
# A provider's masks run on its own servers, so you send it the schema. OpenAI's **strict mode** takes only some
# schemas: the **root**, the outermost schema, must be an object, and every object must refuse unlisted keys and require
# all its properties.
#
# There is a trap. Make an optional `meal` required, and the mask forces the model to invent a meal. So an optional
# property must also become **nullable**: `null` is how the model says "not given".

# %%
KNOWN_KEYWORDS = {
    *("type", "enum", "minimum", "maximum", "pattern", "description"),
    *("properties", "required", "additionalProperties", "items"),
}

# %% [markdown]
# ### Exercise: `to_strict_schema` (hard, 20 minutes)
#
# Return a strict version of `schema`, and leave `schema` unchanged at every depth. Every part of it has a `type`, which
# may be a list. Every object has `properties`, and every array has `items`. At every depth, through `properties` and
# `items`:
#
# - An object, even one that may be null, gets `"additionalProperties": False`, whatever it had, and a `required` that
#   lists all its properties. `properties` keeps its order, which is the order in which the model emits them.
# - A property that was not in `required` now accepts null too. Add `"null"` to its types and, if it has an `enum`,
#   `None` to that, unless they are there already. Nothing else becomes nullable.
# - Everything else stays as it is.
#
# Raise `ValueError` if the root's `type` is not exactly `"object"`, or if any part has a keyword that is not in
# `KNOWN_KEYWORDS`. Strict mode refuses some, such as `allOf` and `not`, and dropping one would silently drop a rule.
# (It does take a few more than ours, such as `anyOf`.)
#
# ```python
# meal = {"type": "string", "enum": ["vegan"]}
# to_strict_schema({"type": "object", "properties": {"meal": meal}})
# # {"type": "object",
# #  "properties": {"meal": {"type": ["string", "null"], "enum": ["vegan", None]}},
# #  "required": ["meal"], "additionalProperties": False}
# ```


# %% exercise="to_strict_schema"
def to_strict_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with every object closed, and every optional property required but nullable."""

    # BEGIN SOLUTION
    def convert(part: dict[str, Any], optional: bool) -> dict[str, Any]:
        if unknown := part.keys() - KNOWN_KEYWORDS:
            raise ValueError(f"Cannot make these keywords strict: {sorted(unknown)}")
        strict = dict(part)
        types = [part["type"]] if isinstance(part["type"], str) else part["type"]
        if optional and "null" not in types:
            strict["type"] = [*types, "null"]
        if optional and "enum" in part and None not in part["enum"]:
            strict["enum"] = [*part["enum"], None]
        if "object" in types:
            required = part.get("required", [])
            strict["properties"] = {}
            for name, inner in part["properties"].items():
                strict["properties"][name] = convert(inner, optional=name not in required)
            strict |= {"required": list(part["properties"]), "additionalProperties": False}
        if "array" in types:
            strict["items"] = convert(part["items"], optional=False)
        return strict

    if schema["type"] != "object":
        raise ValueError("The root of a strict schema must be an object.")
    return convert(schema, optional=False)
    # END SOLUTION


# %% tags=["live"]
meal_schema = {
    "type": "object",
    "properties": {
        "destination": {"type": "string"},
        "meal": {"type": "string", "enum": ["vegan", "halal"]},
    },
    "required": ["destination"],
}
copying = "Copy the destination and the meal into JSON. Write null for what is not given."
no_meal = [
    {"role": "system", "content": copying},
    {"role": "user", "content": "A seat to Lima, please."},
    {"role": "assistant", "content": '{"destination": "Lima", "meal": null}'},
    {"role": "user", "content": "I am flying to Oslo."},
]
all_required = meal_schema | {"required": ["destination", "meal"]}
forced = model.chat(no_meal, schema=all_required, max_tokens=32)
free = model.chat(no_meal, schema=mine.to_strict_schema(meal_schema), max_tokens=32)
results({"the traveller writes": no_meal[-1]["content"], "meal required": forced, "strict": free})

# %% [markdown]
# With no way to say "not given", the model has to order a meal. When `null` is allowed, it usually says so.
#
# ## Question
#
# A colleague says: "With the schema as a mask, every reply is valid, so we can delete `to_booking` and book whatever
# comes back." A traveller then asks for Berlin, which is not in the schema's `enum`. In three or four sentences: what
# happens, why is that worse than lesson 4's refusal, and what would you change?

# %% [markdown] tags=["written"]
# **Model answer.** The mask removes the tokens that would spell Berlin, and the sampler picks the best of what is left,
# so the reply names a served city and the traveller is booked to the wrong place. In lesson 4 the model could copy
# "Berlin" and the program refused it; now the mistake is valid, and nothing shows that it happened. I would let the
# model copy the destination as a free string, or give the `enum` another choice, such as `null`, and have the program
# ask the traveller in that case. `to_booking` stays, since a mask knows nothing of today's date or of 30 February.
#
# **Rubric.** 1 point: the mask forces a valid but wrong city, so a visible refusal becomes a silent mistake. 1 point: a
# change that lets the truth be said or caught, such as a free string checked by code, a null or "other" choice, or a
# confirmation before booking.

# %% [markdown]
# ## Recap
#
# - The program masks tokens before each pick, so a finished reply always fits the shape. An unfinished one is an error.
# - JSON mode promises JSON. A schema promises your shape. Neither promises the truth.
# - Leave the model a way to say "none of these", and keep checking in code.
#
# **Try it.** Write the automaton of a seat, from `1A` to `30F`. Give it to `mine.build_index`, and ask the model where
# it would like to sit.
#
# **Read more.** The index comes from Willard and Louf,
# [Efficient Guided Generation for Large Language Models](https://arxiv.org/abs/2307.09702) (2023).
# [llguidance](https://github.com/guidance-ai/llguidance) works out each mask as it goes, and needs no index. OpenAI's
# Python library makes schemas strict with its own `to_strict_json_schema`, in `openai/lib/_pydantic.py`.
#
# **Next:** [6. Function calls](06_function_calls.ipynb), where a structure names a function.

# %%
progress()
