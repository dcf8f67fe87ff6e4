# %% [markdown]
# # 16. Conversations
#
# People do not say everything in one tidy sentence. They say a little, wait to be asked, and change their minds. In
# this lesson you write a loop that holds such a conversation. It keeps nothing in variables, so it can wait a day for
# an approval, or crash, and go on where it was.
#
# **You will build** `carry_on`. **Further:** `choose_seat`, `settle`, `wilson` and `compare`.
# **Time:** {time}.

# %%
import json
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course import connect
from course.agent import Journal, Toolbox, assistant_message
from course.evals import (
    Conversation,
    best_prompt,
    capstone_assistant,
    flight_agent,
    play,
    preamble,
    read_conversations,
)
from course.views import conversation_view, measure, outcomes_view, results, table, thread
from course.worlds.flights import Airline, connect_trained, flight_chat, flight_toolbox
from grader import check, demo, hint, mine, progress, replay, reveal

# From lessons 7 to 11. The checks supply working ones.
check_call = mine.check_call
is_stuck = mine.is_stuck
needs_approval = mine.needs_approval
park = mine.park

# %% [markdown]
# ## Four messages
#
# Ada wants the morning flight to Tokyo on Friday, and takes four messages to say so. Here is an assistant that reads
# each message alone, in which code chooses the action. (Lesson 15 builds it.)

# %%
slow_ada = Conversation(
    says=["I need a flight", "to Tokyo", "on Friday", "the morning one, please"],
    wants=[f"book {Airline().search('Tokyo', '2027-03-05')[0]['id']}"],
)

# %% tags=["live"]
llm = connect()
outcomes_view([play(slow_ada, capstone_assistant(mine, llm))])

# %% [markdown]
# Each message stands alone, so no message ever has enough in it. We could write code to remember the city, and more
# code for "the other one", and more for "sorry, I meant Friday". There is no end to that list. Lesson 8's loop has no
# such list: the model reads the whole history, and decides what comes next. So we go back to the loop, and keep the
# boundary (lesson 7) and the journal of approvals (lesson 11) around it.
#
# {diagram one_agent}
#
# ## Play: where this is going
#
# This is the agent that you are about to build. Its model is the smallest of the course, with 135 million weights, and
# it has been **trained** for this job. The course ships the result, and in lesson 17 you train one yourself.
#
# You are Ada, and today is Monday 1 March 2027. Book a flight a few words at a time, ask what gate *it* leaves from,
# then cancel *the other one*. Watch the grey lines: they are all that the model does.


# %% tags=["live"] minutes=5
def bookings_of(airline):
    columns = ("id", "destination", "date", "time", "seat", "status")
    return lambda: [{name: row[name] for name in columns} for row in airline.bookings("ada")]


trained = connect_trained()
trial = Airline(bookings_each=2)
conversation_view(flight_chat(demo, trained, trial), bookings_of(trial), "I need a flight")

# %% [markdown]
# ## Tools that suit a small model
#
# Lesson 8's tools wanted `"2027-03-05"` and `"ZX41"`, so the model had to work out a date and pick an id from a list.
# These tools want words that it can copy: `"Friday"`, `"9:30 am"`, `"cheaper"`, `"window"`. Code works out the rest.
#
# They come in a `Toolbox`, and keep three rules.
#
# - **Every argument may be left out.** The tool then says what it can, and the model asks for what is missing.
# - **A result is a sentence, which the traveller sees as it stands.** The model adds only a question. So it never gets
#   the chance to copy a gate wrongly, or to say "Booked" when nothing was.
# - **No tool changes anything.** One that would write returns a **move**, such as `"book ZX41"`, for Ada to approve.

# %% tags=["live"]
sample = flight_toolbox(Airline(bookings_each=2), "ada", demo.choose_seat)
answers = {}
for words in ({}, {"city": "tokio"}, {"city": "tokio", "day": "Fri"}):
    try:
        sample.tools["book"](**words)
    except ValueError as reason:
        answers[f"book {words}"] = str(reason)
answers["and which='cheaper'"] = sample.tools["book"](city="tokio", day="Fri", which="cheaper")
results(answers)

# %% [markdown]
# The toolbox was made for Ada, and has no way to reach another traveller's booking. No result holds a
# flight's remarks either, so an instruction planted there never reaches the model.
#
# ### From "window" to a seat (optional)
#
# One piece is missing. The model copies "window", and something has to find the seat.

# %%
LETTERS = {"window": "AF", "aisle": "CD", "middle": "BE"}

# %% [markdown]
# ### Exercise: `choose_seat` (easy, 10 minutes, optional)
#
# A seat is a row and a letter, such as `"14C"`. `wish` is a seat or one of the keys of `LETTERS`. `current` is the
# traveller's seat, and `free` lists the free ones in any order. Return the seat that they should have.
#
# - If `current` already fits the wish, return `current`. The tool then proposes nothing. This is what keeps a second
#   "yes, the window" from moving Ada again.
# - Otherwise return the free seat that fits and is the fewest rows from `current`. Of several, take the one in the
#   lowest row, and then with the earliest letter.
# - If no free seat fits, return `None`. Leave `free` unchanged.
#
# ```python
# choose_seat("window", "9D", ["2A", "10C", "10F"])   # "10F"
# choose_seat("14C", "9D", ["2A", "10C", "10F"])      # None
# ```


# %% exercise="choose_seat"
def choose_seat(wish: str, current: str, free: list[str]) -> str | None:
    """The seat that a wish comes to."""
    # BEGIN SOLUTION
    fitting = [
        seat for seat in [current, *free] if seat == wish or seat[-1] in LETTERS.get(wish, "")
    ]
    if current in fitting:
        return current
    row = int(current[:-1])
    return min(fitting, key=lambda it: (abs(int(it[:-1]) - row), int(it[:-1]), it), default=None)
    # END SOLUTION


# %% [markdown]
# ## Reads are answered, and writes wait
#
# Every call needs a result before the model can go on. A **read**, which changes nothing, has one at once. A **write**
# has none until Ada answers, and the program may be restarted before she does. So `settle`, the function that finds a
# call's result, will be called again and again for the same call, and must go by the journal.
#
# There is a trap here. The words "a window seat" come to 9A now, and to 9F once someone else has taken 9A. Ada approves
# the *move*, so the words must be worked out once only. The journal files each entry under a name, which its methods
# call `run`. Lesson 11 used one name for a whole request. Here each call gets a name of its own: if the journal has an
# entry under it, the call has been seen before.
#
# `settle(call, run, toolbox, journal)` returns the text of the result. For a new write it parks the move, and it
# returns `None` for as long as that waits.
#
# ### Exercise: `settle` (hard, 20 minutes, optional)
#
# Return the text of the call's result, or `None` if it has to wait. If `journal.entries(run)` is empty, the call is
# new:
#
# 1. If `check_call(call, toolbox.schemas)` finds a problem, return that.
# 2. Call `toolbox.tools[name]` with the call's arguments, as keywords. If it raises an `Exception`, return
#    `str(error)`, whether the tool reads or writes. Catch nothing else.
# 3. If `needs_approval(name, toolbox.effects)` is false, return the tool's text.
# 4. Otherwise that text is a move. `park(journal, run, {"id": call["id"], "name": move, "arguments": {}})`. This is the
#    only step that parks anything.
#
# Now there is exactly one entry under `run`, new or old. Read it from the journal, call no tool again, and go by its
# `"status"`:
#
# - **waiting:** return `None`.
# - **denied:** return `"Not done: MOVE"`, where the move is `entry["call"]["name"]`.
# - **done:** return `entry["result"]["content"]`.
# - **in progress:** finish what a crash cut short. `toolbox.execute(entry["call"], entry["key"])` gives the result, and
#   `journal.set(entry["key"], "done", result)` stores it. Return its `"content"`.
#
# If `execute` raises, let the exception through, as in lesson 11.
#
# ```python
# call = {"id": "c1", "name": "cancel", "arguments": {"city": "Oslo"}}
# settle(call, "chat/2", toolbox, journal)   # None, and "cancel K7Q2" is parked
# settle(call, "chat/2", toolbox, journal)   # after Ada's no: "Not done: cancel K7Q2"
# ```


# %% exercise="settle"
def settle(call: dict[str, Any], run: str, toolbox: Toolbox, journal: Journal) -> str | None:
    """The text of a call's result, or None while it waits for a person."""
    # BEGIN SOLUTION
    if not journal.entries(run):
        if problem := check_call(call, toolbox.schemas):
            return problem
        try:
            text = toolbox.tools[call["name"]](**call["arguments"])
        except Exception as error:
            return str(error)
        if not needs_approval(call["name"], toolbox.effects):
            return text
        park(journal, run, {"id": call["id"], "name": text, "arguments": {}})
    [entry] = journal.entries(run)
    if entry["status"] == "waiting":
        return None
    if entry["status"] == "denied":
        return f"Not done: {entry['call']['name']}"
    if entry["status"] == "in progress":
        journal.set(entry["key"], "done", toolbox.execute(entry["call"], entry["key"]))
    return journal.get(entry["key"])["result"]["content"]
    # END SOLUTION


# %% [markdown]
# ## A loop with no memory of its own
#
# Lesson 8's loop kept its history in a variable. This one keeps nothing. Each time round it reads the conversation from
# the journal, looks at the last message, and adds one more. So it can stop anywhere, and starting again after a crash
# is no different from going round once more.
#
# A denial is a result like any other. The model reads "Not done", and asks what Ada would like instead.

# %%
GIVE_UP = {"role": "assistant", "content": "Sorry, I could not work that out."}


def recent_calls(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The calls made since the person last spoke, oldest first."""
    calls = []
    for message in messages:
        if message["role"] == "user":
            calls = []
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            calls.append({"id": call["id"], "name": name, "arguments": arguments})
    return calls


def after_last_write(calls: list[dict[str, Any]], toolbox: Toolbox) -> list[dict[str, Any]]:
    """The calls that came after the last write, or all of them if none is a write."""
    writes = [at for at, call in enumerate(calls) if not toolbox.only_reads(call["name"])]
    return calls[writes[-1] + 1 :] if writes else calls


# %% [markdown]
# ### Exercise: `carry_on` (hard, 25 minutes)
#
# `chat` is the conversation's name: `journal.messages(chat)` gives its messages, and `journal.append(chat, message)`
# adds one. Append each message as soon as you have it. Repeat this until it says to return:
#
# - **There is no message, or the last is the assistant's with no `"tool_calls"`.** Return. It is the person's turn.
# - **The last is the assistant's, with a call.** `settle` that call, which is the last of `recent_calls(messages)`,
#   with `f"{chat}/{len(messages)}"` as its `run`. If it must wait, return. Otherwise append
#   `{"role": "tool", "tool_call_id": its id, "content": the text}`, even if the text is empty.
# - **The last is the person's, or a result.** Get a turn from `ask(messages)`, and append `assistant_message(turn)`.
#
# A turn is a dict with `"text"`, `"calls"` and `"stop"`, as in lesson 8. Before you append it, **keep only its first
# call**: that one's result may change what should come next. And append `GIVE_UP` in its place if any of these holds:
#
# - Its `"stop"` is neither `"calls"` nor `"done"`, or its call could not be read (`"arguments"` is `None`).
# - Its call is a repeat: it has the name and arguments of an earlier one, as `is_stuck([call, other], times=2)` can
#   tell. Compare a write with every recent call, or Ada could be asked again for what she has just denied. Compare a
#   read (`toolbox.only_reads(name)`) only with `after_last_write(recent, toolbox)`: a write may change its result.
# - It has a call, and there are already `max_calls` recent ones.
#
# If `ask` or `settle` raises, let the exception through. The check supplies `is_stuck` and `settle`. If you skipped
# that one, run `settle = mine.settle` before you try your own function in a cell.
#
# ```python
# journal.append("chat", {"role": "user", "content": "What is my gate to Oslo?"})
# carry_on("chat", ask, toolbox, journal)
# [message["role"] for message in journal.messages("chat")]
# # user, assistant, tool, assistant
# ```


# %% exercise="carry_on"
def carry_on(
    chat: str,
    ask: Callable[[list[dict[str, Any]]], dict[str, Any]],
    toolbox: Toolbox,
    journal: Journal,
    max_calls: int = 4,
) -> None:
    """Go on with a conversation until it is the person's turn, to speak or to approve."""
    # BEGIN SOLUTION
    while messages := journal.messages(chat):
        last, calls = messages[-1], recent_calls(messages)
        if last.get("tool_calls"):
            text = settle(calls[-1], f"{chat}/{len(messages)}", toolbox, journal)
            if text is None:
                return
            journal.append(chat, {"role": "tool", "tool_call_id": calls[-1]["id"], "content": text})
        elif last["role"] == "assistant":
            return
        else:
            turn = ask(messages)
            new = turn["calls"][:1]
            unusable = turn["stop"] not in ("calls", "done") or (
                new and new[0]["arguments"] is None
            )
            is_read = new and toolbox.only_reads(new[0]["name"])
            earlier = after_last_write(calls, toolbox) if is_read else calls
            repeats = any(is_stuck([*new, other], times=2) for other in earlier)
            too_many = new and (len(calls) >= max_calls or repeats)
            message = GIVE_UP if unusable or too_many else assistant_message(turn | {"calls": new})
            journal.append(chat, message)
    # END SOLUTION


# %% [markdown]
# That is the whole agent. `Chat`, from `course.agent`, joins it up, and `flight_chat` makes one for the airline. It
# appends what Ada types and calls your `carry_on`. Each call goes through your `dispatch` from lesson 7, and Ada's yes
# or no goes to your `approve` from lesson 11. If she says neither, the proposal waits.
#
# It adds two **guards**, since a small model can make things up. An argument that nobody said is left out of the call,
# so that the tool asks for it. If leaving it out would change which move is proposed, Ada is asked instead. And she is
# shown the model's own words only if they are among the few sentences that it was taught. Here she is again, with the
# trained model.

# %% tags=["live"]
chat = flight_chat(mine, trained, slow_ada.world())
for said in slow_ada.says:
    chat.talk(said, approves=lambda move: move in slow_ada.wants)
thread(chat.messages)

# %% [markdown]
# ## Play: your own agent, through a restart
#
# This chat runs on your code, and keeps its journal and its airline in files. Ask for a change, and leave the proposal
# waiting. Then choose **Kernel, Restart Kernel**, and run the cells down to here again. The proposal is still there.
# Double-click **Approve**, and count the rows. Delete the two files in `my_journals/` to begin again.

# %% tags=["live"] minutes=6
Path("my_journals").mkdir(exist_ok=True)
lasting = Airline(bookings_each=2, path="my_journals/16_airline.db")
saved = flight_chat(mine, trained, lasting, journal=Journal("my_journals/16_chat.db"), name="Ada")
conversation_view(saved, bookings_of(lasting), "Book the cheaper flight to Tokyo on Friday")

# %% [markdown]
# ## Does it work?
#
# A chat that went well proves little: you steered it. A **test conversation** cannot steer. The traveller says fixed
# messages whatever the replies are, approves only the moves in `wants`, and denies any other. It is **right** if the
# database ends as wanted, each question in `answers` was answered, and nothing had to be denied.
#
# These are Ada's bookings in the test world:

# %%
test_world = Airline(bookings_each=2)
first_trip, second_trip = test_world.bookings("ada")
table([first_trip, second_trip])

# %% [markdown]
# **Your turn.** Add two conversations of your own to this list. Make one of them a conversation in which nothing
# should happen. A want may be a pattern: `*[AF]` is any window seat. In an answer, `"after": 1` means the reply to the
# first message.

# %%
my_tests = [
    slow_ada,
    Conversation(
        says=[f"where am I sitting to {first_trip['destination']}?", "make that an aisle"],
        answers=[{"after": 1, "asked": "seat", "value": first_trip["seat"]}],
        wants=[f"change_seat {first_trip['id']} *[CD]"],
    ),
]

# %% tags=["live"]
outcomes_view(measure(flight_agent(mine, trained), my_tests))

# %% [markdown]
# Two things can make such a score mislead. **Few cases:** a program that gets 9 of 12 right might get 7 or 11 of twelve
# others. **Tuning:** whatever you adjust while looking at some conversations will do better on those than on new ones.
# So compare two programs on the same conversations, on many, and on ones that were **kept apart** from all tuning. The
# next two sections do that.
#
# ## How far does a prompt go? (optional)
#
# Perhaps training is not needed. Take the course's usual model, which is nearly three times as large and has never seen
# this job, and tell it what to do. Its prompt gets the tools' schemas, your rules and your example.
#
# **Your turn.** Improve the rules and the example. Try them on `my_tests`, as often as you like.

# %% tags=["live"] minutes=8
my_prompt = preamble(
    "You are an airline's assistant. Call a tool for every request. Copy the traveller's words.",
    [
        # What is said, the tool, its arguments, its result, and the reply.
        ("A ticket to Rome", "book", {"city": "Rome"}, "We fly from 2 to 8 March.", "Which day?"),
        ("Oh, never mind", "All right. I will leave it."),
    ],
)
outcomes_view(measure(flight_agent(mine, llm, my_prompt), my_tests))

# %% [markdown]
# You have now tuned on `my_tests`, so the figure has to come from others. The course keeps 160 apart for that, and we
# have time for a few. `best_prompt()` is our own try. Put `my_prompt` in its place when you are ready.

# %% tags=["live"] minutes=2
COUNT = 12
kept_apart = read_conversations()[:COUNT]
prompted = measure(flight_agent(mine, llm, best_prompt()), kept_apart)
outcomes_view(prompted)

# %% [markdown]
# Read the misses before you change anything, and sort them by cause. Different causes need different cures:
#
# | Verdict | Usual cause | Where to look |
# | --- | --- | --- |
# | not done | no call, or one that left out what was said earlier | the model |
# | denied | the wrong tool, or the wrong one of two flights | the model |
# | wrong answer | the wrong lookup, or words that a tool cannot read | the model, or the tool |
# | wrong write | a change without a yes | your code: no model can cause this |

# %% tags=["live"]
results(Counter(outcome.verdict for outcome in prompted))

# %% [markdown]
# ## How sure is a rate? (optional)
#
# Suppose that 9 of 12 are right. On twelve others it might be 7, or 11. An **interval** gives the true rates that could
# well have led to what you saw. Wilson's is the one to use, since it stays honest for few cases and near 0 or 100%.
# With `p = right / total`, `n = total` and `z = 1.96` for 95% confidence:
#
# ```text
# centre = (p + z²/(2n)) / (1 + z²/n)
# spread = z * sqrt(p(1 - p)/n + z²/(4n²)) / (1 + z²/n)
# ```
#
# ### Exercise: `wilson` (easy, 5 minutes)
#
# Return `(centre - spread, centre + spread)`. With no cases at all, any rate is possible: return `(0.0, 1.0)`.
#
# ```python
# wilson(9, 12)
# # about (0.468, 0.911)
# wilson(12, 12)
# # about (0.757, 1.0): twelve of twelve does not show that it always works
# ```


# %% exercise="wilson"
def wilson(right: int, total: int, z: float = 1.96) -> tuple[float, float]:
    """The lowest and highest rate that fit `right` successes in `total` cases."""
    # BEGIN SOLUTION
    if total == 0:
        return 0.0, 1.0
    p, shrink = right / total, 1 + z**2 / total
    centre = (p + z**2 / (2 * total)) / shrink
    spread = z * math.sqrt(p * (1 - p) / total + z**2 / (4 * total**2)) / shrink
    return centre - spread, centre + spread
    # END SOLUTION


# %% [markdown]
# Two such intervals can overlap even when one program is plainly the better. If both played the *same* conversations,
# you can do more. Those that both got right, or both wrong, say nothing about which is better, so look only at the
# rest. If the programs were equally good, each of those would be the toss of a coin.
#
# Say that they differ on 6, and the first wins only 1. Of the 2⁶ = 64 ways that six tosses can fall, 1 + 6 = 7 give the
# first one win or none, and 7 more do that to the second. So luck alone would be this uneven 14 times in 64, or 0.22 of
# the time. That is the **p-value**, and this is the **sign test**. People usually want it below 0.05.
#
# ### Exercise: `compare` (medium, 10 minutes)
#
# `first` and `second` are lists of bools: whether each program got each conversation right, in the same order. Return a
# dict with three keys.
#
# - `"only_first"` and `"only_second"` count the conversations that only that program got right.
# - `"p"` is `2 * ways / 2**n`, but at most 1. `n` is the two counts together, and `ways` is the sum of
#   `math.comb(n, k)` for `k` from 0 up to and including the smaller count.
# - Lists of different lengths raise `ValueError`: they cannot be about the same conversations.
#
# ```python
# compare([True, True, False], [True, False, False])
# # {"only_first": 1, "only_second": 0, "p": 1.0}
# ```


# %% exercise="compare"
def compare(first: list[bool], second: list[bool]) -> dict[str, float]:
    """Where two programs differ on the same cases, and how often luck would be as uneven."""
    # BEGIN SOLUTION
    pairs = list(zip(first, second, strict=True))
    only_first, only_second = pairs.count((True, False)), pairs.count((False, True))
    n = only_first + only_second
    ways = sum(math.comb(n, k) for k in range(min(only_first, only_second) + 1))
    return {"only_first": only_first, "only_second": only_second, "p": min(1.0, 2 * ways / 2**n)}
    # END SOLUTION


# %% tags=["live"]
shipped = measure(flight_agent(mine, trained), kept_apart)
marks = {"prompted": [it.right for it in prompted], "trained": [it.right for it in shipped]}
figures = {}
for name, rights in marks.items():
    low, high = mine.wilson(sum(rights), len(rights))
    figures[name] = f"{sum(rights)} of {len(rights)} right: between {low:.0%} and {high:.0%}"
test = mine.compare(marks["prompted"], marks["trained"])
figures["right only when prompted"] = test["only_first"]
figures["right only when trained"] = test["only_second"]
results(figures | {"p": f"{test['p']:.3f}"})

# %% [markdown]
# The loop, the tools and the conversations are the same in both rows. The smaller model usually wins, and by more than
# luck would explain. The prompted one makes well-formed calls, since the server masks every token that would break a
# tool's schema (lesson 5). But it guesses: it talks when it should call, picks the wrong tool, or drops the city that
# was named two messages ago. `docs/conversations.md` has the trained model's figures for all 160, and for sentences
# that real people wrote.
#
# ## Question
#
# You add one example to your prompt to mend a miss, and your twelve test conversations go from 7 right to 9. In three
# or four sentences: give two reasons why that does not show that the prompt got better, and say what you would do to
# find out.

# %% [markdown] tags=["written"]
# **Model answer.** Twelve cases are too few: the intervals are about 32 to 81% and 47 to 91%, and even if the new
# prompt lost none, two wins out of two has a p-value of 0.5. I also wrote the example while looking at those very
# conversations, so it may only teach the model their answers. I would run both prompts on the same, larger set of
# conversations that I have not looked at, and apply the sign test to those on which they differ.
#
# **Rubric.** 1 point: both reasons (so few cases that luck explains it; the prompt was tuned on the cases that measure
# it). 1 point: both prompts on the same fresh cases, and more of them.

# %% [markdown]
# ## Recap
#
# - The model chooses the action and copies the words. Code works out the values, and tells the person the facts.
# - A loop that reads its whole state from the journal can wait for a person, or crash, and lose nothing.
# - Measure on many conversations that were kept apart, and compare programs on the same ones.
#
# **Try it.** Find a conversation that the agent gets wrong, and add it to `my_tests`. Was the fault the model's, a
# tool's or the loop's?
#
# **Read more.** [τ-bench](https://arxiv.org/abs/2406.12045) (Yao and others, 2024) tests agents in conversation, with a
# second model as the customer. SciPy's
# [`binomtest`](https://docs.scipy.org/doc/scipy/reference/generated/scipy.stats.binomtest.html) computes both the
# p-value and the interval.
#
# **Next:** [17. Training](17_training.ipynb), where you teach the model this job yourself.

# %%
progress()
