# %% [markdown]
# # 17. Training
#
# A tool call is text, and a model writes the text that it was trained on. So far you have changed only the program. In
# this lesson you change the model: your own code trains it, on your own processor, until it can do lesson 16's job.
#
# **You will build** `assistant_loss` and `train_step`. **Further:** `adapted` and `merge`.
# **Time:** {time}.

# %%
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from course import connect, load_model
from course.evals import best_prompt, flight_agent, read_conversations
from course.views import (
    before_and_after_view,
    low_rank_view,
    measure,
    outcomes_view,
    results,
    scored_tokens,
    table,
    thread,
)
from course.worlds.flights import Airline, flight_chat, flight_episodes
from grader import check, hint, mine, progress, replay, reveal

ada_says = ["hi, I need a ticket to Nairobi", "Saturday", "the cheaper one", "what gate is that?"]

# %% [markdown]
# ## A model that has never been shown the job
#
# We will train SmolLM2's smallest model, because it learns the most in five minutes. Here it is as it comes, in your
# loop from lesson 16, with a long prompt of rules and examples.

# %% tags=["live"]
from course.training import BASE_MODEL

untrained = flight_chat(mine, connect(BASE_MODEL), Airline(bookings_each=2), preamble=best_prompt())
for said in ada_says:
    untrained.talk(said, approves=lambda move: True)
thread(untrained.messages)

# %% [markdown]
# It has read about a thousand tokens of rules, schemas and examples, and it still guesses. It was trained to answer
# questions and to rewrite text. Nobody has ever shown it this desk.
#
# **Training** shows it. The model reads an example, and the program measures how surprised it was by the right tokens.
# That number is the **loss**. The program then moves the model's weights a little in the direction
# that lowers the loss. One such move is a **step**, and a few hundred are enough.
#
# {diagram training_loop}
#
# ## Episodes that are right by construction
#
# An **episode** is one conversation, as we would like it to go. We need thousands, so a **simulator** writes them, with
# no model involved. It first draws what the traveller wants, such as `city="Oslo"`. Then it draws words for that from
# a stock of templates. So it knows the right call without having to understand the words. The real tools give the
# results.
#
# Change the seed and run the cell again, a few times.

# %% tags=["live"]
[episode] = next(flight_episodes(mine.choose_seat, seed=3))
thread(episode[1:])

# %% [markdown]
# Most of these cities are not ours. With only our airline's six, the cheapest way to lower the loss would be to
# remember them. With a hundred, and new references every time, the cheapest way is to *copy*, which works for any city.
#
# The conversations that we measure on were written separately, without sight of these templates. A model that had only
# learned the templates by heart would fail them.
#
# ## The loss
#
# The model has to write the assistant's turns, and nothing else. So only those tokens are **scored**. This is the mask
# from lesson 2, shown on the start of the episode:

# %% tags=["live"]
small = load_model(BASE_MODEL)
episode_ids, episode_mask = small.episode_ids(episode[:5])
small.free_memory()  # Training will need the room.
scored_tokens([small.decode([token]) for token in episode_ids], episode_mask)

# %% [markdown]
# For each token that it reads, the network makes a **state**: a vector that sums up the text so far. A last layer, the
# **head**, turns a state into lesson 1's logits. So the state at one place predicts the token at the *next*.
#
# A token's loss is minus the logarithm of the probability that it was given. That is 0 for a sure thing, and grows with
# the surprise. This is called **cross-entropy**.
#
# ### Tensors
#
# Training uses the library PyTorch. Its arrays are called **tensors**, and their **shape** is their length in each
# direction: the states of 5 tokens, with 576 numbers each, have the shape `(5, 576)`. A tensor can do one thing that a
# NumPy array cannot. It keeps a **trail** of the operations that made it, which training later follows back to the
# weights. This is all that you need:
#
# | Code | Gives |
# | --- | --- |
# | `t = torch.tensor([7, 4, 9])` | a tensor of shape `(3,)` |
# | `t[1:]`, `t[:-1]` | all but the first row, and all but the last: `[4, 9]` and `[7, 4]` |
# | `t[torch.tensor([True, False, True])]` | the rows where the bools are true: `[7, 9]` |
# | `x @ w.T` | the matrix product of `x` and `w` with its rows and columns swapped |
# | `t.sum()` | a tensor with no dimensions: one number, still with its trail |
# | `t.sum().item()` | that number as plain Python, without the trail |
# | `F.cross_entropy(logits, right_ids)` | the mean loss, given a row of logits and the right id for each token |

# %%
toy_logits = torch.tensor([[2.0, 1.0, 0.0]])
print("probabilities:", toy_logits.softmax(-1))
for toy_right in (0, 2):
    print(
        f"loss if token {toy_right} is right:",
        F.cross_entropy(toy_logits, torch.tensor([toy_right])),
    )

# %% [markdown]
# ### Exercise: `assistant_loss` (medium, 15 minutes)
#
# For `n` tokens, `states` has `n` rows, `ids` has `n` integers and `mask` has `n` bools. `head(rows)` gives one row of
# logits for each state in `rows`. Return the mean loss of the tokens whose mask is true.
#
# - The token `ids[i]` is predicted from `states[i - 1]`. You may assume that `mask[0]` is false, and another is true.
# - Give `head` only the rows that you need. It is the widest layer by far, with 49,152 outputs.
# - Stay finite for huge logits, as `F.cross_entropy` does. Leave `ids` and `mask` unchanged.
# - Return a tensor with no dimensions, and keep every step in torch. `.item()` and `.detach()` would cut the trail that
#   training follows back to the weights.
#
# ```python
# ids, mask = torch.tensor([7, 4, 9]), torch.tensor([False, False, True])
# assistant_loss(states, head, ids, mask)   # the loss of token 9, from states[1]
# ```


# %% exercise="assistant_loss"
def assistant_loss(
    states: Tensor,
    head: Callable[[Tensor], Tensor],
    ids: Tensor,
    mask: Tensor,
) -> Tensor:
    """The mean cross-entropy of the tokens that the assistant emits."""
    # BEGIN SOLUTION
    scored = mask[1:]
    return F.cross_entropy(head(states[:-1][scored]), ids[1:][scored])
    # END SOLUTION


# %% [markdown]
# ## A small change to a large matrix
#
# Most of the model is **linear layers**. Each multiplies its input by a matrix of weights: `x @ weight.T`. Training all
# 135 million weights would be slow, and would leave you a whole new model to keep for each job.
#
# So we **freeze** them, and give each layer a side path made of two thin matrices. `a` squeezes the input down to a few
# numbers, and `b` spreads those out again. How few is the **rank**. Only `a` and `b` are trained, and together they are
# an **adapter**. The method is called LoRA, for low-rank adaptation.
#
# ### Play: what a rank buys
#
# The picture on the left stands for a change that we would like to make to a matrix. Move the slider, and see how few
# numbers it takes to come close.

# %% tags=["live"] minutes=2
low_rank_view()

# %% [markdown]
# `adapted` is a frozen layer with its side path. `b` starts at zero, so that the side path adds nothing and training
# begins from the model as it was. `a` starts at random: if both were zero, a small change to either would make no
# difference, and neither would ever move.
#
# ### Exercise: `adapted` (easy, 10 minutes, optional)
#
# `x` has the shape `(rows, inputs)`, `a` is `(rank, inputs)` and `b` is `(outputs, rank)`. `frozen(x)` is the layer as
# it was, and gives `(rows, outputs)`. Return that plus the side path: `x` through `a`, and then through `b`, each as a
# linear layer.
#
# - Call `frozen` once, and never multiply `b` by `a`. That matrix is as large as the frozen one, and the saving is
#   gone.
# - Keep every step in torch, and detach nothing.
#
# ```python
# x, a, b = torch.tensor([[1.0, 2.0]]), torch.tensor([[1.0, 1.0]]), torch.tensor([[0.0], [10.0]])
# adapted(x, lambda rows: rows, a, b)
# # [[1, 32]]: x itself, plus 3 spread out as [0, 30]
# ```


# %% exercise="adapted"
def adapted(x: Tensor, frozen: Callable[[Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """A frozen linear layer's output, with a low-rank adapter beside it."""
    # BEGIN SOLUTION
    return frozen(x) + x @ a.T @ b.T
    # END SOLUTION


# %% [markdown]
# ## One step
#
# A weight's **gradient** says how much the loss would rise if that weight rose a little. `loss.backward()` follows the
# loss's trail back, *adding* each weight's gradient to its `.grad`. An **optimiser** then moves each weight the other
# way. The **learning rate** says how far.

# %%
toy_weight = torch.tensor(3.0, requires_grad=True)
for toy_try in (1, 2):
    (toy_weight**2).backward()
    print(f"After backward number {toy_try}, .grad is {toy_weight.grad}")

# %% [markdown]
# The gradient of w² at 3 is 6. The 12 is the classic mistake: nobody cleared the old gradient.
#
# ### Exercise: `train_step` (easy, 10 minutes)
#
# `parameters` is the list of the tensors that are being trained. Do these in order, and return the loss as a `float`.
#
# 1. Clear the old gradients, with `optimizer.zero_grad()`.
# 2. Call `compute_loss()`, once. If the loss is `nan` or infinite, raise `FloatingPointError`: one such step would ruin
#    every weight.
# 3. Go backward.
# 4. **Clip**: if all the gradients, taken as one vector, are longer than `max_norm`, shrink them to that length. Then
#    one odd episode cannot undo the rest. `torch.nn.utils.clip_grad_norm_(parameters, max_norm)` does it.
# 5. `optimizer.step()`.
#
# ```python
# weight = torch.tensor([0.25], requires_grad=True)
# train_step(lambda: (weight**2).sum(), [weight], torch.optim.SGD([weight], lr=0.1))
# # returns 0.0625, and weight is now 0.2
# ```


# %% exercise="train_step"
def train_step(
    compute_loss: Callable[[], Tensor],
    parameters: list[Tensor],
    optimizer: torch.optim.Optimizer,
    max_norm: float = 1.0,
) -> float:
    """Move the parameters a little way down the loss, and return the loss from before."""
    # BEGIN SOLUTION
    optimizer.zero_grad()
    loss = compute_loss()
    if not torch.isfinite(loss):
        raise FloatingPointError("The loss is not finite. Lower the learning rate.")
    loss.backward()
    torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    optimizer.step()
    return loss.item()
    # END SOLUTION


# %% [markdown]
# ## Train
#
# `train` puts `adapted` around every linear layer, and calls your `train_step` on your `assistant_loss` for one
# **batch** of episodes after another. Its optimiser is Muon, which evens a step out, so that the rare things in a
# batch move the weights as much as the common ones.
#
# With `branches=1`, the simulator also gives a second thing that the traveller might have said at each point. The two
# versions begin alike, so the model reads that part once and learns from both endings.
#
# **This takes about five minutes** on two recent cores, and 20 minutes or more on older ones. You can interrupt it,
# or even restart the kernel: run the cell again, and it goes on where it stopped. That is why it has imports of its
# own. (The cells after it need the lesson's first cell too.) To train afresh, name another folder.

# %% tags=["live"] minutes=6
import dataclasses

from course.training import BASE_MODEL, read_adapter, train
from course.views import watch
from course.worlds.flights import LESSON_RECIPE, flight_episodes
from grader import mine

STEPS = LESSON_RECIPE.steps
recipe = dataclasses.replace(LESSON_RECIPE, steps=STEPS)
conversations = flight_episodes(mine.choose_seat, seed=0, branches=1)
watch(train(mine, conversations, recipe, "my_adapters/flights"), recipe.steps)

# %% [markdown]
# The loss falls steeply at first, while the model learns the *form* of a call. The long, slow part is where it learns
# which call. The scale is logarithmic, so that you can still see that part.
#
# Here is Ada from the top of the lesson. The prompt is now two words, "Flight desk.", with no rules, schemas or
# examples.

# %% tags=["live"]
mine_trained = connect(BASE_MODEL, adapter="my_adapters/flights")
after = flight_chat(mine, mine_trained, Airline(bookings_each=2))
for said in ada_says:
    after.talk(said, approves=lambda move: True)
thread(after.messages)

# %% [markdown]
# One chat proves little, and a low loss proves only that it has learned the simulator. So measure it, on test
# conversations that were kept apart. `p` is how often luck alone would favour one side this much, if the two models
# were equally good.

# %% tags=["live"] minutes=5
COUNT = 48
kept_apart = read_conversations()[:COUNT]
before = measure(flight_agent(mine, connect(BASE_MODEL), best_prompt()), kept_apart)
yours = measure(flight_agent(mine, mine_trained), kept_apart)
test = mine.compare([it.right for it in before], [it.right for it in yours])
results(
    {
        "before training": f"{sum(it.right for it in before)} of {COUNT} right",
        "after training": f"{sum(it.right for it in yours)} of {COUNT} right",
        "right only before": test["only_first"],
        "right only after": test["only_second"],
        "p": f"{test['p']:.3f}",
    }
)

# %% [markdown]
# One run of ours went from 8 right to 19. Yours may differ, since processors round differently, and if `p` is above
# 0.05, raise `COUNT` for a surer answer. Expect many misses, because these travellers are harder than your episodes:
# some type in shorthand, some want two things at once, and some name a booking that they do not have, so that the right
# thing is to propose nothing.
#
# Read the misses, which come first.

# %% tags=["live"]
outcomes_view(yours)

# %% [markdown]
# ## Play: before and after
#
# The same message goes to the model without and with your adapter, under the same two-word prompt and with no mask to
# keep its calls well formed. The bar is the probability of `<`, the first token of a call. Try a request, then a
# greeting, then "thank you". Deciding to act is one token's probability, and training is what moved it.

# %% tags=["live"] minutes=4
small = load_model(BASE_MODEL)
before_and_after_view(small, load_model(BASE_MODEL, adapter="my_adapters/flights"))

# %% [markdown]
# ## Merging (optional)
#
# The side path costs time at every token. But two linear layers side by side are one linear layer, so once training is
# over the adapter can be added into the frozen matrix. `load_model(adapter=...)` does that in memory, which is why the
# trained model is as quick as the plain one.
#
# ### Exercise: `merge` (easy, 5 minutes)
#
# `weight` is `(outputs, inputs)`, and `a` and `b` are as before. Return the one matrix for which `x @ merged.T` is what
# `adapted` gives.
#
# - An adapter is stored in 16-bit floats, to halve its size. Convert `a` and `b` to `weight.dtype` *before* you
#   multiply them, and return that dtype.
# - Leave all three tensors unchanged. The frozen weights are shared.
#
# ```python
# merge(torch.eye(2), torch.tensor([[1.0, 1.0]]), torch.tensor([[0.0], [10.0]]))
# # [[1, 0], [10, 11]]
# ```


# %% exercise="merge"
def merge(weight: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """The weight of one plain layer that does what the frozen layer and its adapter do together."""
    # BEGIN SOLUTION
    return weight + b.to(weight.dtype) @ a.to(weight.dtype)
    # END SOLUTION


# %% tags=["live"]
adapter = read_adapter("my_adapters/flights")
one_a, one_b = adapter.weights["model.layers.0.self_attn.q_proj"]
stand_in, some_rows = torch.randn(len(one_b), one_a.shape[1]), torch.randn(3, one_a.shape[1])
beside = mine.adapted(some_rows, lambda x: x @ stand_in.T, one_a.float(), one_b.float())
inside = some_rows @ mine.merge(stand_in, one_a, one_b).T
results(
    {
        "adapted layers": len(adapter.weights),
        "trained weights": f"{sum(a.numel() + b.numel() for a, b in adapter.weights.values()):,}",
        "merged and unmerged agree": torch.allclose(beside, inside, atol=1e-3),
    }
)

# %% [markdown]
# ## What training did not buy
#
# **It learned the episodes, and little beyond them.** Five minutes are enough for the common paths only. So none of
# your episodes said "don't", asked for two things at once or spoke German. Many of the misses that you read above are
# even common jobs, in unfamiliar words. The cure is more *kinds* of episode. The adapter that the course ships was
# trained by the same code, for more than ten times as long, on `flight_episodes(..., rare=True, free=True)`
# and then on further kinds, such as moving a booking to another day.
#
# **It forgot.** Nothing in the loss rewarded what the model could do before.

# %% tags=["live"]
with_adapter = load_model(BASE_MODEL, adapter="my_adapters/flights")
table(
    [
        {"asked": asked}
        | {
            name: model.chat([{"role": "user", "content": asked}], max_tokens=40)
            for name, model in {"before": small, "after": with_adapter}.items()
        }
        for asked in ("What is the capital of Peru?", "Storniere bitte meinen Flug nach Oslo.")
    ]
)

# %% [markdown]
# The frozen weights are untouched, so the old model is back as soon as you leave the adapter off.
#
# **It is not safe.** Training made the right call likely. It made no call impossible. The model will still, now and
# then, emit `cancel` for someone who said "don't", and the only thing between that and a lost flight is the approval
# step.
#
# ## Question
#
# A colleague trains for ten times as long, gets the loss down to 0.001, and says: "It is right 99.9% of the time now,
# so we can drop the approval step." In four or five sentences: what does that loss really measure, what would you
# measure instead, and would any result persuade you to drop the step?

# %% [markdown] tags=["written"]
# **Model answer.** The loss is the average surprise at single tokens of the simulator's episodes, and most of those
# tokens are brackets and names that are easy to predict. It says that the model has learned our templates, not that it
# understands people who write differently. I would measure whole conversations, by their end state, in wording that was
# kept apart, and count the denied proposals, since each of those would become a wrong write. Even none in a thousand
# would only bound the rate for messages like those. Training changes probabilities and guarantees nothing, so a change
# that is costly to undo should keep its approval.
#
# **Rubric.** 1 point: the loss is per token and on the training wording, so it is no success rate; measure whole
# conversations that were kept apart. 1 point: training gives no guarantee, so the boundary stays (or goes only where a
# mistake is cheap to undo).

# %% [markdown]
# ## Recap
#
# - Calling a tool is a trained habit. The loss on the assistant's tokens is all that it takes to teach it.
# - A low-rank adapter trains a few percent of the weights, and leaves the others as they were.
# - A model learns what its episodes vary. Measure it on other wording, and keep the boundary.
#
# **Try it.** Train for a quarter of the steps, into another folder, and talk to the result. What has it learned by
# then, and what not?
#
# **Read more.** [LoRA](https://arxiv.org/abs/2106.09685) (Hu and others, 2021) is the method, and
# [PEFT](https://huggingface.co/docs/peft) is the usual library for it. It loads your adapter as it stands.
#
# **Next:** [18. Real tools](18_real_tools.ipynb), where the tools are somebody else's.

# %%
progress()
