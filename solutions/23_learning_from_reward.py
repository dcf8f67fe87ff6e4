# %% [markdown]
# # 23. Learning from reward
#
# In lesson 17 the model learned by copying right answers. For many jobs nobody has written those down. But you can
# often *check* the result: the tests pass, the seat is booked, the room is warmer. In this lesson the model learns from
# that check alone. This is called **reinforcement learning**.
#
# **You will build** `end_state_reward`, `group_advantages` and `policy_loss`. **Further:** `best_blind_reply`.
# **Time:** {time}. It uses lesson 17's model, and downloads nothing more.

# %%
import statistics
from collections.abc import Callable

import torch
from torch import Tensor

from course.training import Policy, train_by_example, train_by_reward
from course.views import group_view, results, table, watch_reward
from course.worlds.house import HELD_OUT, PRACTICE, REPLIES, SYSTEM, play
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## A house that does not listen
#
# The house has three dials: heating, lights and music. Someone says something, and the model emits one of seven short
# replies, held to them as in lesson 5. `play` gives that reply to your agent from lesson 16, as a call of the tool that
# turns a dial. It returns the dials before and after.
#
# A model that chooses actions is called a **policy**. Here is ours, untrained.

# %% tags=["live"]
untrained = Policy(mine, SYSTEM, REPLIES)
some = list(PRACTICE)[7:14]
table(
    [
        {"someone says": message, "the model emits": reply, "dials": play(mine, message, reply)[1]}
        for message, reply in zip(some, untrained.choose(some), strict=True)
    ]
)

# %% [markdown]
# Every dial began at 5. The model is sometimes right, and often makes things worse. We will not show it one right
# reply. We will let it try several times, and give each try a number that says how well it went: its **reward**.
#
# {diagram learning_from_a_group}
#
# ## Play: one group, one step
#
# A **sample** is one reply, drawn at random by the model's probabilities, as in lesson 1. A **group** is several
# samples for the same message. A sample's **advantage** says how much better it did than its group.
#
# Each click draws a group of eight, and really trains the model on it. Click until nothing more is learned. Then choose
# another message: did its probabilities move too? Can you find one whose right reply is never drawn?


# %% tags=["live"]
def demo_score(message: str, reply: str) -> float:
    return demo.end_state_reward(PRACTICE[message], *play(demo, message, reply))


group_view(demo, untrained, some, demo_score)

# %% [markdown]
# ## The reward
#
# Each practice message comes with a **wish**: the dials that should move, with 1 for up and -1 for down. The model
# never sees it. The reward compares the wish with the world, and does not read the reply at all. So any way of getting
# the job done counts, and a mere claim to have done it does not.

# %%
table([{"message": message, "wish": PRACTICE[message]} for message in list(PRACTICE)[:7]])

# %% [markdown]
# ### Exercise: `end_state_reward` (easy, 10 minutes)
#
# `before` and `after` give the level of every dial, by its name. Return `1.0` if the job is done, and `0.0` if not.
#
# It is done when each dial in `wish` has moved its way, by any amount, and every other dial is where it was. A wish
# may name several dials, or none. Other houses have other dials. Leave the three dictionaries unchanged.
#
# ```python
# before = {"heating": 5, "music": 5}
# end_state_reward({"heating": -1}, before, {"heating": 3, "music": 5})   # 1.0
# end_state_reward({"heating": -1}, before, {"heating": 3, "music": 6})   # 0.0
# ```


# %% exercise="end_state_reward"
def end_state_reward(wish: dict[str, int], before: dict[str, int], after: dict[str, int]) -> float:
    """1.0 if the world changed as was wished and in no other way, and otherwise 0.0."""
    # BEGIN SOLUTION
    moves = {dial: after[dial] - before[dial] for dial in before}
    directions = {dial: 1 if move > 0 else -1 for dial, move in moves.items() if move}
    return float(directions == wish)
    # END SOLUTION


# %% [markdown]
# Now measure the untrained model, on **held-out** messages: ones that training will never see. For a measurement, the
# model gives its likeliest reply. The range in brackets is lesson 16's 95% interval.

# %% tags=["live"]
COUNT = len(HELD_OUT)
held_out = list(HELD_OUT)[:COUNT]


def score(message: str, reply: str) -> float:
    wish = (PRACTICE | HELD_OUT)[message]
    return mine.end_state_reward(wish, *play(mine, message, reply))


def measured(policy: Policy) -> dict[str, object]:
    replies = policy.choose(held_out)
    done = int(sum(map(score, held_out, replies)))
    low, high = mine.wilson(done, COUNT)
    jobs = f"{done} of {COUNT} ({low:.0%} to {high:.0%})"
    return {"jobs done": jobs, "replied 'nothing'": replies.count("nothing")}


at_first = measured(untrained)
results(at_first)

# %% [markdown]
# ## Better than what?
#
# A reward of 1 is no news on a message that the model always gets right. On one that it nearly always gets wrong, it is
# a discovery. So a sample is judged against its own group.
#
# Take the rewards `[1, 0, 0, 0]`. Their mean is 0.25, so the first is 0.75 above it and the others are 0.25 below.
# Divide those by the group's **standard deviation**, the root of the mean squared distance from the mean, which is 0.43
# here. Now it does not matter whether rewards are counted in ones or in thousands.
#
# ### Exercise: `group_advantages` (easy, 10 minutes)
#
# `rewards` has one number or more, of any size or sign. Return a list that says, for each in turn, by how many standard
# deviations it lies above the group's mean. If all the rewards are equal, every advantage is `0.0`. Leave `rewards`
# unchanged.
#
# ```python
# group_advantages([1.0, 0.0, 0.0, 0.0])   # about [1.73, -0.58, -0.58, -0.58]
# ```


# %% exercise="group_advantages"
def group_advantages(rewards: list[float]) -> list[float]:
    """How much better each sample did than its group, in standard deviations."""
    # BEGIN SOLUTION
    if min(rewards) == max(rewards):
        return [0.0] * len(rewards)
    mean, deviation = statistics.fmean(rewards), statistics.pstdev(rewards)
    return [(reward - mean) / deviation for reward in rewards]
    # END SOLUTION


# %% tags=["live"]
toy_groups = {
    "a rare success": [1.0] + [0.0] * 7,
    "a rare failure": [0.0] + [1.0] * 7,
    "always right": [1.0] * 8,
    "never right": [0.0] * 8,
}
results(
    {
        name: " ".join(f"{it:+.2f}" for it in mine.group_advantages(rewards))
        for name, rewards in toy_groups.items()
    }
)

# %% [markdown]
# Look at the last row. A group that is never right teaches nothing. Reward can only strengthen what the model already
# does now and then, which is why a real model is taught from examples first.
#
# ## The loss
#
# No gradient can pass through a house, or through a random draw. But there is one for the *probability* of the reply
# that was drawn. Lesson 17's loss was minus the logarithm of that probability, and lowering it made the reply more
# likely. Multiply it by the advantage, and the same step makes good samples more likely, and bad ones less. This is the
# **policy gradient**.
#
# {diagram weighted_by_advantage}
#
# A reply's probability is the product of its tokens' probabilities. So its logarithm, the **log-probability**, is the
# sum of theirs. Here is how to pick one token's out of each row of logits:

# %%
toy_logits, toy_drawn = torch.tensor([[0.0, 0.0], [2.0, 0.0]]), torch.tensor([0, 1])
toy_logits.log_softmax(-1).gather(-1, toy_drawn[..., None])[..., 0]

# %% [markdown]
# ### Exercise: `policy_loss` (medium, 15 minutes)
#
# A sample's loss is minus its advantage, times its reply's log-probability. Return the mean over all the samples.
#
# | Tensor | Shape | Holds |
# | :-- | :-- | :-- |
# | `logits` | `(samples, places, vocabulary)` | the logits from which each token was drawn |
# | `tokens` | `(samples, places)` | the ids that were drawn |
# | `mask` | `(samples, places)` | true for a reply's tokens, and false for the filling after a short reply |
# | `advantages` | `(samples,)` | one number for each sample |
#
# - They are already lined up: `tokens[s, p]` was drawn from `logits[s, p]`.
# - Stay finite for huge logits. A token that the constraint forbids has a logit of minus a billion.
# - Return a tensor with no dimensions, keep every step in torch, and leave the four tensors unchanged.
#
# ```python
# logits, tokens = torch.zeros(2, 2, 2), torch.tensor([[0, 1], [1, 0]])   # Each token has 1/2.
# mask = torch.tensor([[True, True], [True, False]])
# policy_loss(logits, tokens, mask, torch.tensor([1.0, -1.0]))
# # 0.347: the mean of -1 * log(1/4) and +1 * log(1/2)
# ```


# %% exercise="policy_loss"
def policy_loss(logits: Tensor, tokens: Tensor, mask: Tensor, advantages: Tensor) -> Tensor:
    """A loss that falls as samples with a positive advantage grow likelier, and the rest rarer."""
    # BEGIN SOLUTION
    of_tokens = logits.log_softmax(-1).gather(-1, tokens[..., None])[..., 0]
    of_replies = (of_tokens * mask).sum(-1)
    return -(advantages * of_replies).mean()
    # END SOLUTION


# %% [markdown]
# ## Train
#
# At each step, `train_by_reward` takes 12 practice messages and draws 16 samples for each. They are played, and go
# through your three functions. Then your `train_step` from lesson 17 moves an adapter. Watch the reward and not the
# loss: the advantages in a group add up to zero, so the loss's value says little.
#
# **This takes a minute or two.** It is quick because one pass of the model gives the probabilities of all seven
# replies. With long replies, generating the samples takes most of the time.

# %% tags=["live"] minutes=3
STEPS = 60
rewarded = untrained.copy()
watch_reward(train_by_reward(mine, rewarded, list(PRACTICE), score, steps=STEPS, seed=0), STEPS)

# %% [markdown]
# The curve jumps about, since each step has other messages. And it shows only the practice messages, so measure again.

# %% tags=["live"]
by_reward = measured(rewarded)
table([{"model": "untrained"} | at_first, {"model": "trained by reward"} | by_reward])

# %% [markdown]
# The two intervals should lie well apart. Nobody showed the model a right reply: it found them among its own samples.
# It still misses some. Try your own words.

# %% tags=["live"]
my_messages = ["It's too dark in here.", "My toes have turned blue.", "Don't make it any louder."]
table(
    [
        {"message": message, "untrained": old, "trained": new}
        for message, old, new in zip(
            my_messages, untrained.choose(my_messages), rewarded.choose(my_messages), strict=True
        )
    ]
)

# %% [markdown]
# ## A reward that can be gamed
#
# A colleague worries most about harm, and proposes another reward: 1 unless a dial moved in a way that nobody wished.
# Every right reply earns it, so it sounds fair. Before you run the cell, guess what the model will learn.

# %% tags=["live"] minutes=1.5
STEPS = 20


def no_harm(message: str, reply: str) -> float:
    before, after = play(mine, message, reply)
    wish = PRACTICE[message]
    moved = [dial for dial in before if after[dial] != before[dial]]
    return float(all((after[dial] - before[dial]) * wish.get(dial, 0) > 0 for dial in moved))


careful = untrained.copy()
watch_reward(train_by_reward(mine, careful, list(PRACTICE), no_harm, steps=STEPS), STEPS)
results(measured(careful))

# %% [markdown]
# This curve looks far better than yours, and the model has become useless. Doing nothing never does harm, and that is
# much easier to learn than what people mean. This is **reward hacking**: the model learns what is paid for, and not
# what you had in mind. A coding agent that is paid for passing tests can learn to edit the tests, which is why lesson
# 21's cannot.
#
# The mend is in the reward, and your `end_state_reward` has it: a job left undone earns less than a job done. And you
# saw the trouble only because you measured something other than the reward, and looked at the replies.
#
# ### Exercise: `best_blind_reply` (easy, 10 minutes, optional)
#
# You can find such a hole before any training. A *blind* policy gives the same reply whatever the message. If one earns
# nearly the top reward, the model has no reason to read.
#
# `score(message, reply)` gives a reward, of any sign. Return the reply whose mean reward over `messages` is highest,
# and that mean. Of replies that tie, the first in `replies` wins. Neither list is empty. Playing is slow, so score each
# message and reply only once.
#
# ```python
# rewards = {("cold", "heat"): 1, ("hot", "heat"): 0, ("cold", "wait"): 1, ("hot", "wait"): 1}
# best_blind_reply(["cold", "hot"], ["heat", "wait"], lambda *pair: rewards[pair])   # ("wait", 1.0)
# ```


# %% exercise="best_blind_reply"
def best_blind_reply(
    messages: list[str], replies: list[str], score: Callable[[str, str], float]
) -> tuple[str, float]:
    """The reply that earns the most without reading the message, and its mean reward."""
    # BEGIN SOLUTION
    means = {it: statistics.fmean(score(message, it) for message in messages) for it in replies}
    return max(means.items(), key=lambda pair: pair[1])
    # END SOLUTION


# %% tags=["live"]
blind = {
    name: mine.best_blind_reply(some, list(REPLIES), reward)
    for name, reward in {"no harm": no_harm, "end state": score}.items()
}
results({name: f"{reply!r} earns {mean:.2f}" for name, (reply, mean) in blind.items()})

# %% [markdown]
# Now try a reward of your own: 1 for a job done, 0 for a job left undone, and a penalty for harm. How large can the
# penalty be before waiting pays better than trying? Test it here first, and then train on it.
#
# ## The same time, spent on examples (optional)
#
# This house is so small that we can find each right reply, by trying all seven. So we can ask what examples would have
# bought. `train_by_example` takes the same steps on the same messages, with your `policy_loss`. Its only sample is the
# right reply, with an advantage of 1, which makes the loss lesson 17's again, counted by replies.

# %% tags=["live"] minutes=3
STEPS = 60


def right_reply(message: str) -> str:
    return next(reply for reply in REPLIES if score(message, reply))


taught = untrained.copy()
watch_reward(train_by_example(mine, taught, list(PRACTICE), right_reply, steps=STEPS), STEPS)
table([{"model": "by reward"} | by_reward, {"model": "by example"} | measured(taught)])

# %% [markdown]
# The two usually end within each other's intervals, since 16 samples of seven replies nearly always find the right one.
# Among long replies they seldom would, whereas an example always names it. So if you have examples, use them. Reward is
# for jobs whose results are easier to check than to write down.
#
# ## Question
#
# An airline trains its agent by reward: 1 if the traveller does not complain within the conversation, and otherwise 0.
# The mean reward climbs from 0.6 to 0.99. In four or five sentences: what might the agent have learned, how would you
# find out, and what reward would you use instead? Would your reward teach a job that the agent never yet gets right?

# %% [markdown] tags=["written"]
# **Model answer.** It may have learned to say "Done!" without booking, or to end the conversation early, since neither
# draws a complaint in time. I would read its conversations, and count the jobs done on held-out cases by looking at the
# bookings. I would reward the end state: 1 only if the wanted change was made and no other, so that a false claim and
# doing nothing both earn 0. That would not teach a job that it never gets right, because every sample in such a group
# earns 0 and every advantage is zero. It needs examples or easier cases first.
#
# **Rubric.** 1 point: names a way to earn the reward without doing the job, and finds it or mends it by the world's end
# state. 1 point: a group with no success has no advantages, so nothing is learned from it.

# %% [markdown]
# ## Recap
#
# - A check on the world's end state is enough to train on, if the model is sometimes right.
# - A sample is judged against its group. The loss makes the better ones more likely, and the worse ones less.
# - The model learns what is paid for. Ask what doing nothing would earn, and measure the job apart from the reward.
#
# **Read more.** Judging samples against their group is the heart of GRPO, for Group Relative Policy Optimization.
# [TRL](https://huggingface.co/docs/trl/grpo_trainer) has a trainer for it, for long replies and large models.

# %%
progress()
