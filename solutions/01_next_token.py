# %% [markdown]
# # 1. The next token
#
# A language model does one thing: given some text, it scores every piece of text that could come next. It does not
# choose one, it does not go on, and it does not stop. A program does those. In this lesson you write that program.
#
# **You will build** `softmax` and `generate`. **Further:** `top_p` and `sample`.
# **Time:** {time}.
#
# Run each cell with Shift+Enter. Skip any section whose heading says *optional*: the rest works without it. New to
# notebooks, or want a map of the course? Open the [welcome page](00_welcome.ipynb) first.

# %%
from collections.abc import Callable

import numpy as np

from course import load_model
from course.views import next_token_view, percent, results, table, tokens_view, visible
from course.worlds.flights import Airline
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## Ask it to book a flight
#
# Here is a small airline, with a real database, and a real model running on your own computer. Ask it for a flight.

# %% tags=["live"]
model = load_model()
airline = Airline()

request = [{"role": "user", "content": "Please book me a flight to Lisbon for tomorrow morning."}]
for piece in model.stream(request, max_tokens=60):
    print(piece, end="", flush=True)

# %% tags=["live"]
table(airline.bookings(), empty="The bookings table is empty.")

# %% [markdown]
# The reply is polite, and nothing was booked. Whatever it had said, even "Done!", the table would be just as empty:
# the model emitted text, and nothing connects that text to the database. This course builds the connection. It starts
# with how the text comes out at all, which is this loop. Every blue part of it is a program that you can write.
#
# {diagram append_and_repeat}
#
# ## Tokens and logits
#
# A model reads **tokens**: words and pieces of words from a fixed list, its **vocabulary**. A token's **id** is its
# place in that list. The **tokenizer** cuts text into tokens. Below, each box is a token, with its id under it.
#
# Notice that a space, shown as `␣`, belongs to the word after it. Then type your own name, a long number, or a sentence
# in another language, and press Enter.

# %% tags=["live"] minutes=2
tokens_view(model, "Please fasten your seatbelt before take-off.")

# %% [markdown]
# One run of the model is a **forward pass**. Ids go in, and out comes one number for every token in the vocabulary.
# These numbers are **logits**: the higher a token's logit, the better it fits as the next one.
#
# Inside, it is all arithmetic. Each id is swapped for a long list of numbers. A stack of **layers** reworks those
# lists, and in each layer every token takes in something from the tokens before it. The last token's list is then
# compared with one for each token of the vocabulary, and a close match gives a high logit. The numbers that all this
# multiplies by are the model's **weights**. The default model has 360 million. They were set by training, and a forward
# pass changes none of them: it looks nothing up, and learns nothing.

# %% tags=["live"]
ids = model.encode("Please fasten your seat")
next_scores = model.logits(ids)
print(f"{len(ids)} ids went in: {ids}. {len(next_scores):,} logits came out. The highest:")

best_ids = np.argsort(-next_scores)[:5]
best_texts = [visible(model.decode([token])) for token in best_ids]
results(dict(zip(best_texts, next_scores[best_ids].round(2), strict=True)))

# %% [markdown]
# That is all the model does. Everything from here on is ordinary Python.
#
# ## Play: choose the next token
#
# Before you write the program, do its job by hand. The table shows the ten highest logits, and the chance that each
# token has of being picked. Two settings change those chances: **temperature** evens them out or sharpens them, and
# **top-p** drops the least likely tokens.
#
# 1. Move **Temperature** down, then up. The chances change, and the logits do not.
# 2. Move **top-p** down, and see how many tokens can still be drawn.
# 3. Append an unlikely token. The model continues as if that had been its own idea.
#
# (`demo.softmax` stands for an exercise that you have not written yet. It works, and does not show its code.)

# %% tags=["live"] minutes=4
next_token_view(model, demo.softmax, demo.top_p, "Your flight to Lisbon has been")

# %% [markdown]
# ## From logits to probabilities
#
# To draw a token at random we need probabilities: numbers that are never negative and add up to 1. **Softmax** makes
# them in two steps. Raise *e* to each logit, which makes it positive, then divide by the total.
#
# The cell below uses NumPy arrays. Arithmetic on an array applies to each of its numbers.

# %%
toy_logits = np.array([2.0, 1.0, 0.0])
toy_weights = np.exp(toy_logits)
toy_probs = toy_weights / toy_weights.sum()
results(
    {
        "logits": toy_logits,
        "weights": toy_weights.round(2),
        "probabilities": toy_probs.round(2),
    }
)

# %% [markdown]
# Dividing the logits by a **temperature** first changes how far apart they are. Below 1, the best token takes more of
# the probability. Above 1, the others catch up.
#
# There is a trap. `np.exp(1000)` is too big for a float, and a temperature of 0.0001 turns a logit of 14 into 140,000.
# The solution: only the *differences* between logits matter, so you may subtract the same number from all of them.

# %%
toy_shifted = toy_logits - 2.0
toy_weights = np.exp(toy_shifted)
toy_probs = toy_weights / toy_weights.sum()
results({"shifted": toy_shifted, "weights": toy_weights.round(2), "as before": toy_probs.round(2)})

# %% [markdown]
# ### Exercise: `softmax` (easy, 10 minutes)
#
# `logits` is a 1-D array with at least one finite number, and `temperature` is above 0. Return a NumPy array of
# probabilities of the same length.
#
# - They stay finite for huge logits, for very negative ones, and for tiny temperatures.
# - A logit of `-inf` gets probability 0. Later lessons forbid tokens this way.
# - `logits` itself is left unchanged.
# - It is quick on a real vocabulary of about 50,000 tokens: find the total once, and not again for every token.
#
# ```python
# softmax(np.array([2.0, 1.0, 0.0]), temperature=0.5)   # about [0.867, 0.117, 0.016]
# ```
#
# Write your code in place of the `raise` line, run the cell, then run the check below it. If you are stuck, run
# `hint("softmax")` in a new cell.


# %% exercise="softmax"
def softmax(logits: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Turn logits into probabilities."""
    # BEGIN SOLUTION
    # With the largest logit moved to 0, no weight is above 1 and at least one is exactly 1.
    weights = np.exp((logits - np.max(logits)) / temperature)
    return weights / weights.sum()
    # END SOLUTION


# %% [markdown]
# Once a check passes, your function is kept, and `mine.softmax` runs it. Here it is on the real model's logits.

# %% tags=["live"]
rows = []
for setting in (0.5, 1.0, 2.0):
    chances = map(percent, mine.softmax(next_scores, setting)[best_ids])
    rows.append({"temperature": setting} | dict(zip(best_texts, chances, strict=True)))
table(rows)

# %% [markdown]
# ## Cutting off the tail (optional)
#
# Most tokens are absurd here, and each is very unlikely. But there are tens of thousands of them, so together they get
# drawn now and then, and one absurd token can spoil all that follows. **Top-p** keeps the likeliest tokens until their
# probabilities add up to `p`, and drops the rest. With `p = 0.6`:
#
# | token | probability | running total | kept? | new probability |
# | --- | --- | --- | --- | --- |
# | aisle | 0.45 | 0.45 | yes | 0.45 / 0.8 |
# | window | 0.35 | 0.80 | yes: it takes the total to `p` or past it | 0.35 / 0.8 |
# | middle | 0.20 | 1.00 | no | 0 |
#
# The last column **renormalises**: it divides by the new total, so that the probabilities add up to 1 again.
#
# ### Exercise: `top_p` (medium, 15 minutes)
#
# `probs` is a 1-D array of probabilities in any order, and `0 < p <= 1`. Keep the smallest set of likeliest tokens
# whose total reaches `p`. Return a NumPy array with those renormalised, in their original positions, and 0 elsewhere.
#
# - A total of exactly `p` has reached it: keep no more.
# - The best token always survives, however small `p` is.
# - If rounding leaves the whole total just short of `p`, keep everything.
# - Tokens of equal probability may be taken in either order, but only as many as are needed.
# - `probs` itself is left unchanged.
# - It is quick on a real vocabulary: keep a running total, and do not add all the kept tokens again at each step.
#
# ```python
# top_p(np.array([0.2, 0.45, 0.35]), p=0.6)   # [0, 0.5625, 0.4375]
# ```
#
# Useful: `np.argsort(-probs)` gives the positions from likeliest to least likely.


# %% exercise="top_p"
def top_p(probs: np.ndarray, p: float) -> np.ndarray:
    """Keep the likeliest tokens that together reach p."""
    # BEGIN SOLUTION
    kept = np.zeros(len(probs))
    total = 0.0
    for token in np.argsort(-probs):
        kept[token] = probs[token]
        total += probs[token]
        if total >= p:
            break
    return kept / total
    # END SOLUTION


# %% tags=["live"]
for opening in ("Please fasten your seat", "My favourite city is"):
    pool = mine.top_p(mine.softmax(model.logits(model.encode(opening))), 0.9)
    print(f"{opening!r}: top-p 0.9 keeps {np.count_nonzero(pool):,} tokens")

# %% [markdown]
# Few tokens stay where the model is sure, and many where it is not. A simpler cut, **top-k**, always keeps the `k`
# best tokens.
#
# ## The sampler
#
# The **sampler** is the code that picks one token. Always picking the best is called **greedy** decoding, and by
# convention temperature 0 asks for it. Otherwise the sampler draws at random, with the chances that softmax gives. It
# takes its randomness from a **random generator** that the caller passes in, so that the same seed gives the same run
# again.

# %%
toy_rng = np.random.default_rng(seed=0)
toy_draws = [int(toy_rng.choice(3, p=[0.7, 0.2, 0.1])) for _ in range(20)]
results({"chances of ids 0, 1 and 2": [0.7, 0.2, 0.1], "20 draws": toy_draws})

# %% [markdown]
# ### Exercise: `sample` (medium, 15 minutes, optional)
#
# Return one token id, as an integer. If `temperature` is 0, it is the id of the highest logit. Otherwise, in order:
#
# 1. If `k` is not `None`, keep only the `k` highest logits. `k` is at least 1, and may exceed the number of tokens.
#    Ties may fall either way, but no more than `k` stay.
# 2. Turn what is left into probabilities, at `temperature`.
# 3. Apply top-p to those probabilities.
# 4. Draw one id with `rng`, and with no other source of randomness.
#
# Leave `logits` unchanged. You may call `softmax` and `top_p`: the check supplies working ones, so a mistake there does
# not cost you here. It looks at how often each token comes up, so any fair way of drawing passes. It also draws
# once from a real vocabulary.
#
# ```python
# sample(np.array([1.0, 3.0, 2.0]), np.random.default_rng(0), k=2)
# # 1 about 73% of the time, else 2, never 0
# ```


# %% exercise="sample"
def sample(
    logits: np.ndarray,
    rng: np.random.Generator,
    temperature: float = 1.0,
    k: int | None = None,
    p: float = 1.0,
) -> int:
    """Pick the next token's id."""
    # BEGIN SOLUTION
    if temperature == 0:
        return int(np.argmax(logits))
    if k is not None:
        logits = logits.copy()
        logits[np.argsort(-logits)[k:]] = -np.inf
    probs = top_p(softmax(logits, temperature), p)
    return int(rng.choice(len(probs), p=probs))
    # END SOLUTION


# %% [markdown]
# ### Draws from the real model
#
# `sample(logits, generator, temperature)` is such a sampler. Where you have skipped an exercise, the course's own
# answer, the **reference**, runs in its place, and the cell says so.

# %% tags=["live"]
dice = np.random.default_rng(seed=1)
city_scores = model.logits(model.encode("My favourite city is"))
draws = {}
for setting in (0, 0.7, 2.0):
    drawn = [mine.sample(city_scores, dice, setting) for _ in range(7)]
    draws[f"temperature {setting}"] = " |".join(model.decode([token]) for token in drawn)
print("Seven draws of the token after 'My favourite city is':")
results(draws)

# %% [markdown]
# ## Append and repeat
#
# To get a sentence, the program appends the chosen token to the input and asks the model again. That leaves one
# question: when to stop?
#
# Stopping is a token too. The vocabulary has an **end-of-turn token**, which the model scores highly when a reply is
# complete. It stops nothing by itself: the program has to notice it. And since it may never come, the program also
# sets a limit. The caller needs to know which of the two happened, because a reply that hit the limit was cut off.
#
# ### Exercise: `generate` (medium, 15 minutes)
#
# `next_logits(ids)` is the model: give it a list of all the ids so far, prompt first, and it returns logits.
# `pick(logits)` is the sampler: it returns one id. Call each once for every token, and return `(new_ids, reason)`.
#
# - If `end_of_turn` is picked, stop with the reason `"stop"`. It is not part of `new_ids`.
# - Once `new_ids` holds `max_tokens` ids, stop with the reason `"length"`, without asking the model again.
#   `max_tokens` may be 0.
# - `new_ids` is a list of the new ids alone. The list `prompt` is left unchanged.
#
# ```python
# # If the picks are 7, then 8, then 2:
# generate(next_logits, pick, [5, 6], end_of_turn=2, max_tokens=10)
# # ([7, 8], "stop")
# generate(next_logits, pick, [5, 6], end_of_turn=2, max_tokens=2)
# # ([7, 8], "length")
# ```


# %% exercise="generate"
def generate(
    next_logits: Callable[[list[int]], np.ndarray],
    pick: Callable[[np.ndarray], int],
    prompt: list[int],
    end_of_turn: int,
    max_tokens: int,
) -> tuple[list[int], str]:
    """Pick tokens one at a time, and say why that ended."""
    # BEGIN SOLUTION
    new_ids = []
    while len(new_ids) < max_tokens:
        token = pick(next_logits(prompt + new_ids))
        if token == end_of_turn:
            return new_ids, "stop"
        new_ids.append(token)
    return new_ids, "length"
    # END SOLUTION


# %% [markdown]
# Now the model only supplies logits, and the loop is yours. (`prompt_ids` wraps the question as a chat, which is
# the subject of lesson 2.)


# %% tags=["live"]
def sampler_at(temperature: float) -> Callable[[np.ndarray], int]:
    return lambda scores: mine.sample(scores, dice, temperature)


question = model.prompt_ids([{"role": "user", "content": "Name the capital of Portugal."}])
rows = []
for setting in (0, 0.8, 2.5):
    reply, why = mine.generate(model.logits, sampler_at(setting), question, model.end_of_turn, 20)
    rows.append({"temperature": setting, "ended by": why, "reply": model.decode(reply)})
table(rows)

# %% [markdown]
# Greedy decoding gives a short answer and ends its turn. At a high temperature the text falls apart, and usually runs
# until your limit cuts it off. The model was the same each time.
#
# ## Question
#
# A traveller sees the reply "Your flight to Lisbon has been confirmed." In three or four sentences: which part of
# producing that sentence was the model's, which was the program's, and what does it tell you about the bookings table?

# %% [markdown] tags=["written"]
# **Model answer.** At each step the model only produced logits, a score for every possible next token. The program
# turned those into probabilities, picked one token, appended it, and stopped at the end-of-turn token or at its limit.
# The sentence tells us nothing about the table: "confirmed" was a likely token after the ones before it, and no code
# read or wrote the database.
#
# **Rubric.** 1 point: the model scores tokens, and the program picks, repeats and stops. 1 point: the sentence is no
# evidence of a booking, because nothing in the loop touches the database.

# %% [markdown]
# ## Recap
#
# - A model turns token ids into logits for the next token, and does nothing else.
# - The program picks a token, appends it, repeats, and decides when to stop.
# - Text that says something happened does not make it happen.
#
# **Try it.** `pick` can be any function. Write one that takes the second-best token, or that never picks the end of
# turn, and see what `mine.generate` makes of the last question.
#
# **Read more.** Top-p comes from Holtzman and others,
# [The Curious Case of Neural Text Degeneration](https://arxiv.org/abs/1904.09751) (2020). The default model is
# SmolLM2, by Hugging Face.
#
# **Next:** [2. Chat templates](02_chat_templates.ipynb), on how a conversation becomes one string.

# %%
progress()
