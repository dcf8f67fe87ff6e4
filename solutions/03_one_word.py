# %% [markdown]
# # 3. One word
#
# An **action** is a change in the world outside the text, such as a new row in the bookings table. A system has
# **agency** when what it takes in decides which actions happen. The smallest way to give a model a part in that is to
# ask it for one word, and let an `if` statement do the rest. In this lesson you build that, and find out where it
# breaks.
#
# **You will build** `parse_intent` and `route`. **Further:** `sequence_logprob`, `pick_label` and `confusion`.
# **Time:** {time}.

# %%
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from course import load_model
from course.views import confusion_tables, join, results, routing_view, table
from course.worlds.flights import Airline
from grader import check, demo, hint, mine, progress, replay, reveal

softmax = mine.softmax  # Yours, from lesson 1.

LABELS = ["BOOK", "CANCEL", "QUESTION"]

# %% [markdown]
# ## The `if` that is never true
#
# What a traveller wants is their **intent**. It is theirs, and not the model's: the model's job is only to give it a
# shape that a program can test, here one of three **labels**. This is the plan.
#
# {diagram the_branch_acts}
#
# Here is the simplest attempt: ask for a label, and compare the reply with `"BOOK"`.

# %% tags=["live"]
model = load_model()

wishes = [
    "I need a flight to Oslo.",
    "Please book me a ticket to Lima.",
    "Get me on a plane to Tokyo.",
]
real_replies, rows = [], []
for wish in wishes:
    asking = f'A traveller writes: "{wish}" What is their intent? Answer BOOK, CANCEL or QUESTION.'
    said = model.chat([{"role": "user", "content": asking}], max_tokens=20)
    real_replies.append(said)
    rows.append({"traveller": wish, "the model's reply": said, 'reply == "BOOK"': said == "BOOK"})
table(rows)

# %% [markdown]
# All three travellers want to book, and the test fails. There is no error either: the branch is just never taken.
# A model wraps its word in a sentence, changes its case, or says something else.
#
# Looking for the label *inside* the reply is no better, unless you look for a whole word. In a regular expression, `\b`
# matches the edge of one.

# %%
toy_rows = []
for toy_reply in ("CANCEL (existing booking)", "I would say: book."):
    toy_inside = "BOOK" in toy_reply.upper()
    toy_whole = bool(re.search(r"\bBOOK\b", toy_reply, re.IGNORECASE))
    toy_rows.append({"reply": toy_reply, "BOOK is inside": toy_inside, "as a word": toy_whole})
table(toy_rows)

# %% [markdown]
# ### Exercise: `parse_intent` (easy, 10 minutes)
#
# If exactly one of `labels` occurs in `reply` as a whole word, in any letter case, return that label as it is written
# in `labels`. Otherwise return `None`.
#
# - A word is a run of letters, digits and underscores. Each label is one word.
# - The same label twice is still one label. Two different ones are unclear, and unclear is `None`.
#
# ```python
# parse_intent("Cancel (existing booking).", LABELS)   # "CANCEL"
# parse_intent("BOOK or CANCEL", LABELS)               # None
# ```


# %% exercise="parse_intent"
def parse_intent(reply: str, labels: list[str]) -> str | None:
    """The one label that the reply names, or None."""
    # BEGIN SOLUTION
    found = [
        label for label in labels if re.search(rf"\b{re.escape(label)}\b", reply, re.IGNORECASE)
    ]
    return found[0] if len(found) == 1 else None
    # END SOLUTION


# %% tags=["live"]
to_parse = [*real_replies, "Do not book anything."]
rows = [{"reply": said, "parse_intent": mine.parse_intent(said, LABELS)} for said in to_parse]
table(rows, marked={len(real_replies): "bad"})

# %% [markdown]
# The last line is one that we wrote, and it shows the limit of any word search: "do not book" parses as BOOK.
#
# ## The branch is what acts
#
# A **handler** is the function that deals with one kind of request, and a **router** chooses among handlers. Up to this
# point everything is text. The router's call to a handler is the first line of the course that changes anything.
#
# ### Exercise: `route` (easy, 5 minutes)
#
# `handlers` maps labels, such as BOOK, CANCEL and QUESTION, to functions that take the traveller's message.
#
# - If `intent` is one of its keys, call that handler once with `message`, and return what it returns.
# - For anything else, `None` included, return `ask_again(message)` and run no handler. Never guess.
# - If a handler raises an error, let it through: asking again would hide it.
#
# ```python
# route("CANCEL", "Call it off.", handlers, ask_again)
# # handlers["CANCEL"]("Call it off.")
# route(None, "Hmm.", handlers, ask_again)
# # ask_again("Hmm.")
# ```


# %% exercise="route"
def route(
    intent: str | None,
    message: str,
    handlers: dict[str, Callable[[str], Any]],
    ask_again: Callable[[str], Any],
) -> Any:
    """Run the one handler that the intent names, or ask again."""
    # BEGIN SOLUTION
    if intent in handlers:
        return handlers[intent](message)
    return ask_again(message)
    # END SOLUTION


# %% [markdown]
# A small model follows examples better than instructions. So we put some invented turns before the real message, which
# is called **few-shot** prompting. The examples and test messages in this lesson were written and labelled by a model.

# %%
INSTRUCTION = "Classify the traveller's message as BOOK, CANCEL or QUESTION."
EXAMPLES = [
    ("I want to fly to Rome on Friday.", "BOOK"),
    ("When does my flight land?", "QUESTION"),
    ("Cancel my trip to Cairo.", "CANCEL"),
    ("How many bags can I take?", "QUESTION"),
    ("I no longer need my reservation.", "CANCEL"),
    ("Find me a seat to Madrid.", "BOOK"),
    ("Please call off tomorrow's flight.", "CANCEL"),
    ("Reserve a ticket to Berlin for me.", "BOOK"),
    ("Is the plane on time?", "QUESTION"),
]


def plain_prompt(message: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": f"{INSTRUCTION}\n\nMessage: {message}"}]


def few_shot_prompt(message: str) -> list[dict[str, str]]:
    turns = [{"role": "system", "content": INSTRUCTION}]
    for example, label in EXAMPLES:
        turns += [{"role": "user", "content": example}, {"role": "assistant", "content": label}]
    return [*turns, {"role": "user", "content": message}]


# %% tags=["live"]
airline = Airline()


def book_something(_message: str) -> str:
    # One word carries no city and no date, so this handler can only guess.
    return f"Booked {airline.book('ada', airline.search('Lisbon')[0]['id'])['id']}."


desks = {
    "BOOK": book_something,
    "CANCEL": lambda _message: "Passing you to the cancellations desk.",
    "QUESTION": lambda _message: "Passing you to the help desk.",
}
wish = "Please book me a ticket to Lima on Saturday."
word = model.chat(few_shot_prompt(wish), max_tokens=5)
outcome = mine.route(mine.parse_intent(word, LABELS), wish, desks, lambda _message: "Sorry?")
booked = [{key: row[key] for key in ("id", "destination", "date")} for row in airline.bookings()]
join(
    results({"the traveller writes": wish, "the model emits": word, "the program says": outcome}),
    table(booked, empty="The bookings table is empty.", marked={0: "bad"}),
)

# %% [markdown]
# A row in the table at last, and it is a flight to the wrong city. One word can choose a branch, but it cannot carry
# "Lima" or "Saturday". Lesson 4 fixes that.
#
# ## Do not ask: measure
#
# We need not let the model write at all. We know the three replies that we want, so we can work out how likely the
# model finds each. That also gives us something that a word does not: a measure of doubt. Each label gets a **share**
# of the three labels' total probability. If even the best share is small, the router can **abstain**: it chooses
# nothing, and asks again.
#
# ### Play: find the router's limits
#
# Type a message and press Enter. Move `min_share` up until the router abstains. Then try "Do not book anything yet", or
# something that is not about flights. The shares always add up to 1, so a label can win easily when none of them fits.
# Is there a setting of the slider that is right for all your messages?

# %% tags=["live"] minutes=4
routing_view(
    lambda text: model.label_scores(few_shot_prompt(text), LABELS),
    demo.softmax,
    demo.pick_label,
    demo.route,
)

# %% [markdown]
# Scoring always gives one of the labels, so there is nothing to parse. Later lessons use it whenever the model has to
# choose from a list.
#
# ## The probability of a label (optional)
#
# A label may be several tokens, say `CAN` then `C` then `EL`. Its probability is the product of theirs, each one given
# the prompt *and the label's earlier tokens*.
#
# {diagram scoring_a_label}
#
# Products of small numbers soon round to 0. So we add logarithms, and call the sum a **log-probability**. It is never
# above 0, and nearer to 0 means likelier.

# %%
results(
    {
        "0.5 * 0.8 * 0.9": round(0.5 * 0.8 * 0.9, 2),
        "the sum of their logarithms": np.log([0.5, 0.8, 0.9]).sum().round(2),
        "200 tokens of 0.001, multiplied": 0.001**200,
        "the sum of those logarithms": (200 * np.log(0.001)).round(2),
    }
)

# %% [markdown]
# ### Exercise: `sequence_logprob` (medium, 15 minutes)
#
# Return the log-probability, as a number, that the ids in `label` come straight after those in `prompt`.
#
# - `next_logits(ids)` is the model, as in lesson 1: it takes a list of all the ids so far and returns logits.
# - Use the natural logarithm, `np.log`, at temperature 1. You may call `softmax`.
# - Return the sum and not the average. It stays finite for a long label, and is 0 for an empty one.
# - Leave both lists unchanged. The logits may be those of a real vocabulary.
#
# ```python
# # If token 7 has probability 0.5 after [5], and token 8 has 0.2 after [5, 7]:
# sequence_logprob(next_logits, [5], [7, 8])   # log(0.5) + log(0.2), about -2.30
# ```


# %% exercise="sequence_logprob"
def sequence_logprob(
    next_logits: Callable[[list[int]], np.ndarray],
    prompt: list[int],
    label: list[int],
) -> float:
    """How likely the model finds these tokens after the prompt, as a logarithm."""
    # BEGIN SOLUTION
    total = 0.0
    for place, token in enumerate(label):
        probs = softmax(next_logits(prompt + label[:place]))
        total += np.log(probs[token])
    return float(total)
    # END SOLUTION


# %% tags=["live"]
asked = model.prompt_ids(few_shot_prompt("I can't make my flight after all."))
rows = []
for name in LABELS:
    pieces = model.encode(name)
    score = mine.sequence_logprob(model.logits, asked, pieces)
    spelling = " + ".join(model.decode([piece]) for piece in pieces)
    rows.append({"label": name, "its tokens": spelling, "log-probability": f"{score:.2f}"})
table(rows)

# %% [markdown]
# Those are the numbers that the view showed. From here on `model.label_scores` works them out for us, for all the
# labels in one pass. Softmax over the three log-probabilities gives the shares. Here is an example with invented
# numbers:
#
# | label | probability | log-probability | share |
# | --- | --- | --- | --- |
# | BOOK | 0.06 | -2.81 | 0.6 |
# | CANCEL | 0.03 | -3.51 | 0.3 |
# | QUESTION | 0.01 | -4.61 | 0.1 |
#
# ### Exercise: `pick_label` (easy, 10 minutes)
#
# `logprobs` maps one or more labels to their log-probabilities, which may be very negative. Return the likeliest label
# if its share is at least `min_share`, and `None` if it is not. If two labels tie for best, return `None` whatever
# their share. You may call `softmax`. Leave `logprobs` unchanged.
#
# ```python
# pick_label({"BOOK": -2.81, "CANCEL": -3.51, "QUESTION": -4.61}, min_share=0.5)
# # "BOOK"
# pick_label({"BOOK": -2.81, "CANCEL": -3.51, "QUESTION": -4.61}, min_share=0.7)
# # None
# ```


# %% exercise="pick_label"
def pick_label(logprobs: dict[str, float], min_share: float = 0.5) -> str | None:
    """The likeliest label, or None when the model is unsure."""
    # BEGIN SOLUTION
    scores = list(logprobs.values())
    best = max(logprobs, key=logprobs.get)
    if scores.count(logprobs[best]) > 1:
        return None
    return best if softmax(np.array(scores)).max() >= min_share else None
    # END SOLUTION


# %% [markdown]
# ## How good is the router? (optional)
#
# Trying a message or two proves little. Run the router on messages whose right label is known, and count. A **confusion
# matrix** has a row for each right label and a column for each thing that the router said. It shows *which* mistakes
# happen, and that matters: a question taken for CANCEL costs far more than one that is asked again.
#
# ### Exercise: `confusion` (easy, 10 minutes)
#
# `examples` is a list of `(message, right_label)` pairs. Call `router(message)` once for each. Return `counts`, a dict
# of dicts, where `counts[right][said]` is the number of messages with that right label for which the router said
# `said`.
#
# - There is a row for every one of `labels`. Each row has every label and also `None`, even where the count is 0.
# - Whatever the router says that is not one of `labels` counts under `None`.
# - Leave both lists unchanged.
#
# ```python
# confusion(lambda message: "A", [("x", "A"), ("y", "B")], ["A", "B"])
# # {"A": {"A": 1, "B": 0, None: 0}, "B": {"A": 1, "B": 0, None: 0}}
# ```


# %% exercise="confusion"
def confusion(
    router: Callable[[str], str | None], examples: list[tuple[str, str]], labels: list[str]
) -> dict[str, dict[str | None, int]]:
    """Count what the router says for each right label."""
    # BEGIN SOLUTION
    counts = {right: dict.fromkeys([*labels, None], 0) for right in labels}
    for message, right in examples:
        said = router(message)
        counts[right][said if said in labels else None] += 1
    return counts
    # END SOLUTION


# %%
TESTS = {
    "BOOK": [
        "I need to get to Paris.",
        "One ticket to Oslo, please.",
        "Put me on Monday's flight.",
        "Can I fly to Lima?",
    ],
    "CANCEL": [
        "Drop my Tokyo booking.",
        "I won't be flying.",
        "Please cancel K7Q2.",
        "Scrap the trip, I'm ill.",
    ],
    "QUESTION": [
        "Which gate is it?",
        "Is there wifi on board?",
        "What did I book?",
        "Why was ZX41 cancelled?",
    ],
}


# %% tags=["live"] minutes=2
def router_with(prompt_for: Callable[[str], Any]) -> Callable[[str], str | None]:
    return lambda text: mine.pick_label(model.label_scores(prompt_for(text), LABELS))


labelled = [(text, name) for name, texts in TESTS.items() for text in texts]
matrices = {}
for title, prompt_for in [("Without examples", plain_prompt), ("With examples", few_shot_prompt)]:
    print(f"{title}: scoring {len(labelled)} messages...")
    matrices[title] = mine.confusion(router_with(prompt_for), labelled, LABELS)
confusion_tables(matrices)

# %% [markdown]
# Right answers lie on the diagonal. Without examples the model prefers one label whatever the message says. With
# them most messages get the right label. The weights are the same: only the program's prompt changed.
#
# ## Question
#
# A traveller writes "Do not book the Oslo flight yet", the model emits BOOK, and a seat is booked. In three or four
# sentences: whose intent was it, what did the model contribute, what acted, and what would you change in the *program*?

# %% [markdown] tags=["written"]
# **Model answer.** The intent was the traveller's, and it was to wait. The model only gave it a shape, and a wrong one,
# partly because none of our three labels fitted. What acted was the program's branch, which called the booking handler
# because of one word. I would add a label for "do nothing", and have the traveller confirm before a handler
# changes anything.
#
# **Rubric.** 1 point: the intent is the traveller's, the model gives a label, and the branch or handler acts. 1 point:
# a change to the program, such as another label, abstaining or confirming; "use a better model" alone does not count.

# %% [markdown]
# ## Recap
#
# - The intent is the person's, the model gives it a shape, and the branch acts.
# - Scoring the labels always gives a usable answer and a measure of doubt. It does not always give the right one.
# - One word is easily wrong, and carries no city and no date.
#
# **Try it.** Add a fourth label, `NOTHING`, with two examples. Does it catch "Do not book anything yet"? What does it
# now catch by mistake?
#
# **Read more.** On few-shot prompts: Brown and others,
# [Language Models are Few-Shot Learners](https://arxiv.org/abs/2005.14165) (2020). On why models prefer some
# labels: Zhao and others, [Calibrate Before Use](https://arxiv.org/abs/2102.09690) (2021).
#
# **Next:** [4. Structure](04_structure.ipynb), where a reply gets fields.

# %%
progress()
