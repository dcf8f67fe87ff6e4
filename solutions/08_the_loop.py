# %% [markdown]
# # 8. The loop
#
# You can read a call, and you can run one safely. Put the two in a loop, and you have an agent. By the end of this
# lesson your own loop will have searched for a flight and booked it.
#
# **You will build** `run_turn` and `run_agent`. **Further:** `is_stuck`, `diagnose` and `time_split`.
# **Time:** {time}.

# %%
from collections.abc import Callable
from typing import Any

from course import connect
from course.agent import assistant_message, chat_tools
from course.evals import Recorder, describe_call
from course.views import bookings_table, episode_view, loop_view, results, table
from course.worlds.flights import SYSTEM, Airline, booking_examples, flight_schemas, flight_tools
from grader import check, demo, hint, mine, progress, replay, reveal

write_results = mine.write_results  # From lesson 6.

# %% [markdown]
# ## One step is not enough
#
# Travellers do not know flight numbers. So the model now gets two tools, and two examples of searching and
# then booking. The next cell wraps the last two lessons in small functions: `ask_model` gets one turn from the model,
# `executor_for` makes a function that takes one call across the boundary, and `opening` starts a chat.

# %% tags=["live"]
llm = connect()
offered = flight_schemas("search_flights", "book_flight")
audit_log = []


def ask_model(messages):
    response = llm.reply(messages, chat_tools(offered), temperature=0, max_tokens=70)
    return mine.read_envelope("chat", response)


def executor_for(airline, user="ada"):
    tools = flight_tools(airline, user)
    return lambda call: mine.dispatch(
        call, offered, tools, lambda c: mine.authorize(user, c, airline), audit_log.append
    )


def opening(request, examples):
    return [{"role": "system", "content": SYSTEM}, *examples, {"role": "user", "content": request}]


# %% tags=["live"]
evening_request = "Book the evening flight to Nairobi on 2027-03-03."
first_airline = Airline()

for wanted in ask_model(opening(evening_request, booking_examples()))["calls"]:
    print("model:", describe_call(wanted))
    print("tool: ", executor_for(first_airline)(wanted)["content"])
bookings_table(first_airline.bookings())

# %% [markdown]
# The model did the right thing, and nothing is booked. It cannot name the flight until it has seen the search results,
# and it cannot see them unless the program asks it again.
#
# An **agent** is a program that keeps asking. It **perceives** (results go into the chat), **decides** (the model emits
# a turn) and **acts** (the program runs the calls), until a turn has no calls in it. One such run is an **episode**.
#
# {diagram the_loop}
#
# ## Play: be the loop
#
# Before you write the loop, be it. One button asks the real model for a turn, and the other runs that turn's calls.
# Nothing happens unless you press one. How many times must you ask before the flight is booked? Which press changes
# the database? Then type another request, and start again.

# %% tags=["live"] minutes=4
loop_view(
    ask_model,
    executor_for,
    demo.run_turn,
    mine.write_results,
    opening(evening_request, booking_examples()),
)

# %% [markdown]
# What you just did takes four lines of code. Everything else in this lesson is for the times when the model guesses
# wrong.
#
# ## Answer every call
#
# A turn may hold several calls, and each needs a result, or the server refuses the next request. That is so even when
# a call fails, and even when the program refuses to run it.
#
# It must refuse when the turn was cut off. The last call may be half written, and some clients repair half-written
# JSON, so that `"ZX5` arrives looking like a whole `"ZX5"`. Even a complete call may be half of a plan, such as "cancel
# this flight, and book that one".
#
# ### Exercise: `run_turn` (easy, 10 minutes)
#
# Return a list with one result for each of `turn["calls"]`, in order, under that call's id.
#
# - If `turn["stop"]` is `"calls"` or `"done"`, pass each call to `execute` once, in order, and use the result that it
#   returns. Pass on unreadable calls too: `execute` refuses and logs them. A failed call does not stop the others.
# - If `execute` raises an `Exception`, make an error result whose `content` includes its message, and go on. A
#   `KeyboardInterrupt` must still get out, or you could not stop your own agent.
# - With any other `stop`, run nothing. Every call gets an error result whose `content` includes that `stop` word.
# - Leave `turn` unchanged. Do not count on ids being different: some servers repeat them, or leave them empty.
#
# ```python
# call = {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX5"}}
# run_turn({"text": "", "calls": [call], "stop": "length"}, execute)
# # [{"id": "c1", "content": "Not run: the turn ended with length.", "is_error": True}]
# ```


# %% exercise="run_turn"
def run_turn(
    turn: dict[str, Any],
    execute: Callable[[dict[str, Any]], dict[str, Any]],
) -> list[dict[str, Any]]:
    """One result for every call of a turn."""

    # BEGIN SOLUTION
    def answer(call):
        if turn["stop"] not in ("calls", "done"):
            problem = f"Not run: the turn ended with {turn['stop']}."
        else:
            try:
                return execute(call)
            except Exception as error:
                problem = f"{type(error).__name__}: {error}"
        return {"id": call["id"], "content": problem, "is_error": True}

    return [answer(call) for call in turn["calls"]]
    # END SOLUTION


# %% [markdown]
# ## The loop
#
# The model remembers nothing, so the history is the agent's whole state. Each **step** asks the model once, and makes
# the history longer by the model's own message and then the results. `assistant_message` writes the first of those:

# %%
toy_call = {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX42"}}
assistant_message({"text": "One moment.", "calls": [toy_call], "stop": "calls"})

# %% [markdown]
# As in lesson 1, the program decides when to stop, and says why. A model may never stop calling tools, so there is
# always a limit.
#
# ### Exercise: `run_agent` (hard, 20 minutes)
#
# Start the history as a copy of `messages`, which you leave unchanged. In each step:
#
# 1. Get a turn from `ask(history)`, and append `assistant_message(turn)`.
# 2. If the turn has calls, get their results from `run_turn`, and add the messages of `write_results("chat", results)`.
#    Do this on the last step too, so that the history never ends on an unanswered call.
# 3. Stop for the first of these reasons that applies:
#
# | reason | when |
# | --- | --- |
# | the turn's own `stop`, such as `"length"` or `"refusal"` | it is neither `"calls"` nor `"done"` |
# | `"done"` | the turn has no calls. Look at the calls, not at whether it says `"calls"` or `"done"` |
# | `"stuck"` | `give_up` is not `None`, and `give_up(calls)` is true for the list of all this run's calls so far |
# | `"max_steps"` | the model has been asked `max_steps` times, which is at least 1 |
#
# Return `{"stop": reason, "text": the last turn's text, "messages": the whole history}`. An error result is no reason
# to stop: the model gets to read it. The check supplies working versions of `run_turn` and `write_results`.
#
# ```python
# # If the model calls one tool, and then says "Booked.":
# run_agent(ask, execute, [request])
# # {"stop": "done", "text": "Booked.",
# #  "messages": [request, the call, its result, the reply]}
# ```


# %% exercise="run_agent"
def run_agent(
    ask: Callable[[list[dict[str, Any]]], dict[str, Any]],
    execute: Callable[[dict[str, Any]], dict[str, Any]],
    messages: list[dict[str, Any]],
    max_steps: int = 6,
    give_up: Callable[[list[dict[str, Any]]], bool] | None = None,
) -> dict[str, Any]:
    """Ask, act and repeat, and say why that ended."""
    # BEGIN SOLUTION
    history, calls = list(messages), []
    for _ in range(max_steps):
        turn = ask(history)
        history.append(assistant_message(turn))
        if turn["calls"]:
            history += write_results("chat", run_turn(turn, execute))
            calls += turn["calls"]
        if turn["stop"] not in ("calls", "done"):
            return {"stop": turn["stop"], "text": turn["text"], "messages": history}
        if not turn["calls"]:
            return {"stop": "done", "text": turn["text"], "messages": history}
        if give_up is not None and give_up(calls):
            return {"stop": "stuck", "text": turn["text"], "messages": history}
    return {"stop": "max_steps", "text": turn["text"], "messages": history}
    # END SOLUTION


# %% [markdown]
# Here is the same request, through your loop. A `Recorder` wraps `ask` and `execute`. It prints each event as it
# happens, and keeps a record of them all, which is called a **trace**.


# %% tags=["live"]
def episode(request, examples, airline, **limits):
    recorder = Recorder(airline, request)
    ask, execute = recorder.asking(ask_model), recorder.executing(executor_for(airline))
    print("stopped:", mine.run_agent(ask, execute, opening(request, examples), **limits)["stop"])
    return recorder


good_run = episode(evening_request, booking_examples(), first_airline, max_steps=4)
bookings_table(first_airline.bookings(), before=[])

# %% [markdown]
# A search, a booking, a reply, and a row in the database. That is an agent.
#
# ## The harness
#
# Everything here apart from the model is the **harness**. It owns the tools, the system prompt, and the **context**:
# all that the model gets to read. Products that share one model can behave very differently, because their harnesses
# differ. Let us change one thing in ours, and take the two examples away. The weights stay the same.

# %% tags=["live"]
bare_run = episode(evening_request, [], Airline(), max_steps=4)

# %% [markdown]
# Without examples the model skips the search, books a flight that does not exist, reads the error, and tries the very
# same thing again. Only the step limit ends it. On a paid service each of those steps costs money, so it is worth
# noticing sooner. `is_stuck(calls, times)` says whether any one call has been made that many times.
#
# ### Exercise: `is_stuck` (easy, 10 minutes, optional)
#
# Return `True` if any one call occurs at least `times` times in `calls`, and otherwise `False`. `times` is at least 1.
#
# - Two calls are the same if their names are equal and their arguments are equal, by `==`, so `1` and `1.0`
#   are the same. Ids and errors do not count.
# - The repeats need not be next to each other, or at the end: a model can go round in a circle.
# - Arguments may hold lists and dicts, and are `None` in an unreadable call. Leave `calls` unchanged.
#
# ```python
# is_stuck([search_oslo, book_zx5, search_oslo], times=2)   # True
# is_stuck([search_oslo, search_lima], times=2)             # False
# ```


# %% exercise="is_stuck"
def is_stuck(calls: list[dict[str, Any]], times: int = 3) -> bool:
    """Whether the model keeps making the same call."""
    # BEGIN SOLUTION
    made = [(call["name"], call["arguments"]) for call in calls]
    return any(made.count(one) >= times for one in made)
    # END SOLUTION


# %% [markdown]
# ### Giving up sooner


# %% tags=["live"]
def made_twice(calls):
    return mine.is_stuck(calls, times=2)


stuck_run = episode(evening_request, [], Airline(), max_steps=4, give_up=made_twice)

# %% [markdown]
# ## When it goes wrong
#
# Do not trust that first success too much: we chose a request that works. Here are two more, with the examples back in.
# Compare what each asks for with what the loop does. To save time, we stop each after two steps.

# %% tags=["live"]
morning_request = "Book the morning flight to Lisbon on 2027-03-02."
morning_run = episode(morning_request, booking_examples(), Airline(), max_steps=2)
print()
enquiry = "What does the morning flight to Paris on 2027-03-03 cost? Do not book it."
enquiry_run = episode(enquiry, booking_examples(), Airline(), max_steps=2)

# %% [markdown]
# Asked for the morning flight, the model books the afternoon one. In fact it chooses between the two flights about as
# well as a coin would, so our evening booking was partly luck. Told not to book, it books. Every one of those calls was
# well formed and authorized. The enquiry should never have been offered `book_flight`, and lesson 10 takes it away. The
# wrong flight is one that only the person can catch, and lesson 11 asks them.
#
# Your loop is not at fault, and you will keep it. This small model was never trained for this job. Part II builds a
# program that is safe even so. Then, in [Part III](16_conversations.ipynb), you
# [train the model](17_training.ipynb), and this same loop comes to work, in real conversations.
#
# ## Play: step through an episode
#
# Move through each run one event at a time. Find the event at which it goes wrong, and ask what the program could have
# done about it. Look at the timeline too: where do the seconds go?

# %% tags=["live"]
runs = {
    "Do not book": enquiry_run,
    "Morning flight": morning_run,
    "No examples": bare_run,
    "Evening flight": good_run,
}
episode_view(runs, demo.time_split)

# %% [markdown]
# ## Find the cause (optional)
#
# A fix starts with last lesson's question: which part of the program allowed it? Four answers are common.
#
# | diagnosis | the sign in the trace | the fix |
# | --- | --- | --- |
# | `"wrong_tool"` | a call succeeded, and the job does not need its tool | do not list that tool |
# | `"missing_check"` | a call succeeded that this user had no right to make | add the rule to `authorize` |
# | `"unusable_error"` | an error mentions none of its call's arguments, and the very next call is the same | say more |
# | `"no_step_limit"` | one call was made three times or more, and the run had no limit | set `max_steps` |


# %%
def mentions_an_argument(text: str, call: dict[str, Any]) -> bool:
    """Whether the text holds the name or the value of any of the call's arguments."""
    arguments = call["arguments"] or {}
    return any(name in text or str(value) in text for name, value in arguments.items())


results({error: mentions_an_argument(error, toy_call) for error in ("Failed.", "ZX42 is full.")})

# %% [markdown]
# ### Exercise: `diagnose` (medium, 15 minutes)
#
# A person who reviews a run adds two facts to its trace, which only they can know:
#
# ```python
# trace = {
#     "actions": [{"call": call, "result": result}, ...],  # every call, in order
#     "max_steps": 6,                # or None, if there was no limit
#     "needed": ["search_flights"],  # from the reviewer: the tools that this job needs
#     # From the reviewer, the ids of calls made with no right:
#     "forbidden": ["c2"],
# }
# ```
#
# Return one diagnosis from the table above, or `None` if none fits. A call succeeded unless its result `is_error`.
#
# - Go through the actions in order, and report the **earliest** that shows one of the first three signs. If one action
#   shows two, take the one that is higher in the table.
# - Only if no action shows any of those, look for `"no_step_limit"`.
# - A bad call that got an error is no `"wrong_tool"` or `"missing_check"`: the program did not allow it.
# - "The same call" means what it does in `is_stuck`, which the check supplies. Use `mentions_an_argument` on the
#   result's `content`.
#
# With the `needed` above, a successful `book_flight` gives `"wrong_tool"`.


# %% exercise="diagnose"
def diagnose(trace: dict[str, Any]) -> str | None:
    """Which part of the program allowed this run to go wrong."""
    # BEGIN SOLUTION
    calls = [action["call"] for action in trace["actions"]]
    for place, action in enumerate(trace["actions"]):
        call, result = action["call"], action["result"]
        repeated = is_stuck(calls[place : place + 2], times=2)
        if not result["is_error"]:
            if call["name"] not in trace["needed"]:
                return "wrong_tool"
            if call["id"] in trace["forbidden"]:
                return "missing_check"
        elif repeated and not mentions_an_argument(result["content"], call):
            return "unusable_error"
    if trace["max_steps"] is None and is_stuck(calls, times=3):
        return "no_step_limit"
    return None
    # END SOLUTION


# %% tags=["live"]
jobs = [(enquiry_run, ["search_flights"]), (morning_run, ["search_flights", "book_flight"])]
findings = []
for run, needed in jobs:
    reviewed = {"actions": run.actions, "max_steps": 2, "needed": needed, "forbidden": []}
    findings.append({"request": run.request, "diagnosis": mine.diagnose(reviewed)})
table(findings)

# %% [markdown]
# The wrong flight gets `None`, which does not mean that all was well: it was a permitted call, and not the one that the
# person wanted.
#
# ## Where the time goes (optional)
#
# One tool call costs two model turns: one to emit the call, and one to read its result. Calls that depend on each other
# add a turn each, so searching and booking took three. The recorder timed them all, in seconds:

# %% tags=["live"]
timed = [(event["kind"], event["start"], event["end"]) for event in good_run.events]
table([{"kind": kind, "start": f"{start:.3f}", "end": f"{end:.3f}"} for kind, start, end in timed])

# %% [markdown]
# ### Exercise: `time_split` (medium, 10 minutes)
#
# Each event has a `"kind"`, which is `"model"` or `"tool"`, and a `"start"` and an `"end"` in seconds. Return the
# seconds of the run that went to each, as `{"model": ..., "tool": ..., "other": ...}`, without rounding.
#
# - The run lasts from the earliest start, which need not be 0, to the latest end. `"other"` is the part of it in which
#   no event was running.
# - Some harnesses run a turn's tools at the same time. Count a moment once, however many tools were running in it.
#   A model event never overlaps any other event.
# - Events may come in any order. Leave the list unchanged. With no events, all three are 0.
#
# ```python
# time_split([{"kind": "model", "start": 0, "end": 4},
#             {"kind": "tool", "start": 5, "end": 7},
#             {"kind": "tool", "start": 6, "end": 8}])
# # {"model": 4, "tool": 3, "other": 1}
# ```


# %% exercise="time_split"
def time_split(events: list[dict[str, Any]]) -> dict[str, float]:
    """Seconds spent in the model, in tools, and in between."""
    # BEGIN SOLUTION
    split = {"model": 0.0, "tool": 0.0, "other": 0.0}
    counted_to = min((event["start"] for event in events), default=0.0)
    for event in sorted(events, key=lambda event: event["start"]):
        split["other"] += max(0.0, event["start"] - counted_to)
        split[event["kind"]] += max(0.0, event["end"] - max(event["start"], counted_to))
        counted_to = max(counted_to, event["end"])
    return split
    # END SOLUTION


# %% tags=["live"]
results({kind: f"{seconds:.3f} s" for kind, seconds in mine.time_split(good_run.events).items()})

# %% [markdown]
# Nearly all of it is the model's. With tools as quick as these, the way to a faster agent is fewer model turns.
#
# ## Question
#
# Two teams build a flight assistant on the same model. One works well. The other books flights for people who only
# asked the price, and sometimes runs until it is killed. In three or four sentences: how can that be, and what would
# you change in the second team's program for each of the two faults?

# %% [markdown] tags=["written"]
# **Model answer.** The model only continues the context that it is given. The harness chooses that context, the tools
# and when to stop, so the same weights behave differently under two harnesses. The unwanted bookings are possible
# because `book_flight` is listed, and runs unchallenged, in a job that needs only a search: leave it out for enquiries,
# or have the person confirm. The endless runs need a step limit, and a check for repeated calls would end them sooner.
#
# **Rubric.** 1 point: the harness (tools, prompt, context, stopping) explains the difference, not the model. 1 point: a
# fix in code for each fault: withhold or gate the booking tool, and limit the steps or detect repeats.

# %% [markdown]
# ## Book a flight
#
# One more run, with all the parts: the reader, the gates, your dispatcher and your loop. Then ask the database
# itself what happened. Change the request and run it again: there are flights to Lisbon, Oslo, Nairobi, Tokyo, Paris
# and Lima, from 2027-03-02 to 2027-03-08.

# %% tags=["live"]
my_airline = Airline()
my_request = "Book the evening flight to Tokyo on 2027-03-08."
episode(my_request, booking_examples(), my_airline, give_up=mine.is_stuck)

query = """SELECT traveller, flight, destination, date, time, seat
           FROM bookings JOIN flights ON flight = flights.id"""
table(my_airline.rows(query), empty="The bookings table is empty.")

# %% [markdown]
# In lesson 1 the model answered kindly, and this table stayed empty. It is the same model. The rest is your program.
#
# ## Recap
#
# - An agent is a loop: ask the model, run its calls, add the results, and ask again.
# - Every call gets an answer, a cut-off call never runs, and the program decides when to stop.
# - The harness shapes what the model does, so that is where failures are found and fixed.
#
# **Try it.** Change only the harness: the system prompt, the examples or the tools on offer. Can you make the enquiry
# end without a booking? Which of your changes is a guarantee?
#
# **Read more.** Anthropic's [Building effective
# agents](https://www.anthropic.com/engineering/building-effective-agents) (2024), on when a loop is worth having.
#
# **Next:** [9. Streaming](09_streaming.ipynb) begins Part II, on a loop that is safe to leave running. Part III, from
# [16. Conversations](16_conversations.ipynb), makes it good at its job.

# %%
progress()
