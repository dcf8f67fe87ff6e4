# %% [markdown]
# # 11. Approval
#
# Some calls should wait for a person. That person may answer in a second or tomorrow, may press the button twice, and
# the program may crash in between. In this lesson you make an approved action happen exactly once through all of that.
#
# **You will build** `park` and `approve`. **Further:** `resume`.
# **Time:** {time}.

# %%
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course import connect
from course.agent import Journal, assistant_message, chat_tools, with_own_ids
from course.views import approval_view, bookings_table, results
from course.worlds.flights import Airline, AirlineError, example, flight_schemas
from grader import check, demo, hint, mine, progress, replay, reveal

write_results = mine.write_results  # From lesson 6.

# %% [markdown]
# ## A double click
#
# Ada asks for a flight, and the model proposes a call. This time the program does not run it at once: it waits for her.

# %% tags=["live"]
llm = connect()
offered = flight_schemas("book_flight")
episode = ("book_flight", {"flight": "QB17"}, {"booking": "M3T8", "seat": "4C"})
preamble = [
    {"role": "system", "content": "You are a flight assistant."},
    *example("Book flight QB17.", episode, reply="You have seat 4C. Your booking is M3T8."),
]


def ask_model(messages, **options):
    response = llm.reply(preamble + messages, chat_tools(offered), max_tokens=50, **options)
    return mine.read_envelope("chat", response)


request = {"role": "user", "content": "Book flight ZX59."}
turn = ask_model([request], tool_choice="required", parallel_tool_calls=False)
results({"Ada writes": request["content"], "the model proposes": turn["calls"]})

# %% [markdown]
# Here is the obvious Approve button: when it is pressed, run the call. The page is slow, so Ada presses it twice.


# %% tags=["live"]
def book_for_ada(airline, call, key=None):
    """Check the call as in lesson 7, and run it. What `key` is for comes later."""
    if problem := mine.check_call(call, offered):
        return {"id": call["id"], "content": problem, "is_error": True}
    try:
        booking = airline.book("ada", call["arguments"]["flight"], idempotency_key=key)
    except AirlineError as error:
        return {"id": call["id"], "content": str(error), "is_error": True}
    content = json.dumps({"booking": booking["id"], "seat": booking["seat"]})
    return {"id": call["id"], "content": content, "is_error": False}


careless = Airline()
for _press in range(2):
    for proposed in turn["calls"]:
        book_for_ada(careless, proposed)
bookings_table(careless.bookings(), before=careless.bookings()[:1], tone="bad")

# %% [markdown]
# One request, one decision, two seats. The model did nothing wrong. The program kept no record of what it had done.
#
# A variable would be such a record, but it is lost when the process ends. A **journal** keeps each step in a file as it
# happens. To **park** a call is to store it there and do nothing more, until a person answers.
#
# {diagram approval}
#
# ## Play: be the traveller
#
# These buttons run finished versions of this lesson's three functions. Watch the status, and count the seats.
#
# 1. Press **Approve** twice.
# 2. Press **New request**, then **Deny**, and then try to approve it.
# 3. Press **New request**, **Approve, then crash**, and **Resume**.
# 4. Turn off the checkbox, and repeat step 3. By the end of the lesson you will know why that goes wrong.

# %% tags=["live"]
approval_view(demo.park, demo.approve, demo.resume)

# %% [markdown]
# ## The journal
#
# Our journal is a SQLite database. It stores everything under a **run**: a name for one request and all that follows
# from it. Each parked call is an **entry**, with a **key** to find it by:

# %%
toy_journal = Journal()  # With no path it lives in memory, which will do for a toy.
toy_call = {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX59"}}
print("Added:", toy_journal.add("my key", "run 1", toy_call))
print("Added again:", toy_journal.add("my key", "run 1", toy_call))  # The key is taken.
results(toy_journal.get("my key"))  # For an unknown key, get gives None.

# %% [markdown]
# The person is shown the stored call, and the stored call is what runs. If the program asked the model again after the
# approval, it might get four seats where the person agreed to one.
#
# What should the key be? The call's id looks right, and is wrong both ways:
#
# | What happens | The ids | What we want |
# | --- | --- | --- |
# | A booking's reply times out, and the model repeats the call | differ | the same entry, or Ada pays twice |
# | A server numbers every turn's calls from `call_0` | are the same | two entries, or one approval covers both |
#
# So the key comes from what the call would *do*. The price: within one run, an action can happen only once. If Ada
# really wants a second seat, she asks again, and that is a new run.
#
# ### Exercise: `park` (easy, 10 minutes)
#
# Store the whole `call`, exactly as it is, with `journal.add(key, run, call)`. Return the key, a string.
#
# - Two calls get the same key exactly when they have the same `run`, name and arguments. The id plays no part, nor does
#   the order of a dict's keys, at any depth. The order of a list matters, and so do letter case and type (`1` is not
#   `"1"`).
# - The key must be the same after a restart. Python's `hash()` is not.
# - If the key is already in the journal, that entry stays as it is, whatever its status.
# - A call that could not be read, whose arguments are `None`, raises `ValueError` and is not stored. Nobody can approve
#   what they cannot see.
#
# ```python
# key = park(journal, "run 1", toy_call)
# park(journal, "run 1", toy_call | {"id": "c2"}) == key
# # True, and there is still one entry
# ```
#
# Useful: `json.dumps(value, sort_keys=True)` gives the same text whatever the order of the keys.


# %% exercise="park"
def park(journal: Journal, run: str, call: dict[str, Any]) -> str:
    """Store a call to wait for a person, and return its key."""
    # BEGIN SOLUTION
    if call["arguments"] is None:
        raise ValueError("A call that could not be read cannot be approved.")
    key = json.dumps([run, call["name"], call["arguments"]], sort_keys=True)
    journal.add(key, run, call)
    return key
    # END SOLUTION


# %% tags=["live"]
readable = [proposed for proposed in turn["calls"] if proposed["arguments"] is not None]
journal = Journal()
for proposed in readable:
    mine.park(journal, "run 1", proposed)
    mine.park(journal, "run 1", proposed | {"id": "a retry"})
results({"calls parked": 2 * len(readable), "entries": len(journal.entries())})

# %% [markdown]
# ## Exactly once
#
# An entry's **status** only ever moves forward, along one of two paths:
#
# ```text
# waiting --yes--> in progress --the tool returns--> done
#    '-----no----> denied
# ```
#
# The natural code looks at the status, and then sets it with `journal.set(key, status, result=None)`. But two presses
# may be handled at the same moment, by two processes. Here are their steps in an unlucky order:

# %%
toy_journal.set("my key", "waiting")
first_sees = toy_journal.get("my key")["status"]
second_sees = toy_journal.get("my key")["status"]
for toy_press, toy_status in (("first", first_sees), ("second", second_sees)):
    if toy_status == "waiting":
        toy_journal.set("my key", "in progress")
        print(f"The {toy_press} press books a seat.")

# %% [markdown]
# That is a **race**: the outcome depends on who gets in between whose steps. It happens rarely, so your tests pass
# and your customers find it. The cure is to look and set in *one* step, which a database can promise.
# `journal.move(key, old, new, result=None)` changes the status only if it is still `old`, and says whether it did.
# This is called **compare-and-set**. However many try, one wins.

# %%
toy_journal.set("my key", "waiting")
for toy_press in ("first", "second"):
    print(f"The {toy_press} press wins:", toy_journal.move("my key", "waiting", "in progress"))

# %% [markdown]
# ### Exercise: `approve` (hard, 25 minutes)
#
# `reply` is what the person answered. `execute(call, key)` runs a call and returns its result. Return the entry as it
# stands when you have finished, as `journal.get(key)` gives it. An entry is a dict with `"key"`, `"run"`, `"call"`,
# `"status"` and `"result"`.
#
# - Ignore letter case, and white space around `reply`. Only `"yes"` approves and only `"no"` denies. Anything else,
#   such as "I cannot say yes to that", changes nothing.
# - **Yes** to a waiting entry: make it `"in progress"`, *then* call `execute` with the stored call and `key`. Then make
#   it `"done"` and store the result, in one step. A result with `is_error` is stored like any other.
# - **No** to a waiting entry: make it `"denied"`, and run nothing. Its result stays `None`.
# - An entry that is not waiting is left alone, whatever the reply. So a repeated approval gets the stored result, and a
#   simultaneous one gets `"in progress"` without waiting.
# - If `execute` raises, let the exception through and leave the entry in progress. Nobody knows whether the tool acted.
# - An unknown key raises `KeyError`, whatever the reply.
#
# The check does not rely on luck. It runs your function again and again, and at each of its journal steps in turn it
# inserts a yes or a no from another process, or a crash. The first decision to reach the journal must stand.
#
# ```python
# approve(journal, key, "yes", execute)
# # {"status": "done", "result": {"id": "c1", ...}, ...}
# approve(journal, key, "yes", execute)
# # the same again, and execute is not called
# ```


# %% exercise="approve"
def approve(
    journal: Journal, key: str, reply: str, execute: Callable[[dict[str, Any], str], dict[str, Any]]
) -> dict[str, Any]:
    """Act on a person's reply to a parked call, at most once."""
    # BEGIN SOLUTION
    entry = journal.get(key)
    if entry is None:
        raise KeyError(key)
    word = reply.strip().lower()
    if word == "no":
        journal.move(key, "waiting", "denied")
    elif word == "yes" and journal.move(key, "waiting", "in progress"):
        journal.set(key, "done", execute(entry["call"], key))
    return journal.get(key)
    # END SOLUTION


# %% [markdown]
# The double click again, through your code:

# %% tags=["live"]
careful = Airline()


def book_with_no_key(call, key):
    return book_for_ada(careful, call)


for parked in journal.entries():
    for _press in range(2):
        outcome = mine.approve(journal, parked["key"], "yes", book_with_no_key)
        print(f"{outcome['status']}: {outcome['result']['content']}")
bookings_table(careful.bookings(), before=[], tone="good")

# %% [markdown]
# ## The gap that no journal can close
#
# Suppose that the program crashes, starts again, and finds an entry in progress. There are two stories:
#
# | | marked in progress | the airline books | marked done |
# | --- | --- | --- | --- |
# | crash just before acting | yes | no | no |
# | crash just after acting | yes | **yes** | no |
#
# The journal reads the same in both. Run the call again, and Ada may have two seats. Leave it, and she may have none.
# Only the airline knows, so the airline has to help. A tool that takes an **idempotency key** remembers each key with
# what it did. Given the same key again, it does nothing and returns the earlier result:

# %%
toy_airline = Airline()
for toy_key in ("one key", "one key", "another key"):
    print(f"{toy_key}: seat", toy_airline.book("ada", "ZX59", idempotency_key=toy_key)["seat"])

# %% [markdown]
# That is why `execute` is handed the entry's key. *Exactly once* is made of two halves: the program tries at least
# once, and the tool acts at most once for each key. The key must come from the program. A model would make up a new
# one.
#
# After a restart, `resume` reads the journal. It runs each entry that is still in progress again, under the same key,
# and gives the model the results. That was the view's **Resume** button, and its checkbox took the key away.
#
# ## Continue after a crash (optional)
#
# The conversation goes in the journal too. `journal.append(run, message)` stores a message, and `journal.messages(run)`
# gives them all back. The model remembers nothing, so those messages are all that it needs to continue.
#
# But it cannot be asked again while a call is **open**, that is, has no result. This helper finds such calls:


# %%
def open_calls(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The calls of the latest assistant message that no later message answers."""
    calls = []
    for message in messages:
        if message["role"] == "assistant":
            calls = message.get("tool_calls") or []
        elif message["role"] == "tool":
            calls = [call for call in calls if call["id"] != message["tool_call_id"]]
    return [
        {
            "id": call["id"],
            "name": call["function"]["name"],
            "arguments": json.loads(call["function"]["arguments"]),
        }
        for call in calls
    ]


results({"open": open_calls([assistant_message({"text": "", "calls": [toy_call]})])})

# %% [markdown]
# A result names its call by id alone. Some servers give all of a turn's calls the same id, often `""`, and one result
# would then close them all. So `journal.messages` returns such calls with ids that differ.
#
# ### Exercise: `resume` (medium, 20 minutes)
#
# Deal with every open call of this run. A crash may have come before it was parked, so `park` it, which also gives you
# its key. Then go by its entry's status:
#
# | status | what to do |
# | --- | --- |
# | waiting | Run nothing and answer nothing. Report its key, and go on to the other calls. |
# | in progress | `execute` the stored call under its key. Make it done, with the result, in one step. Then answer. |
# | done | Answer with the stored result. Run nothing. |
# | denied | Answer with an error result that says so, in your own words. Run nothing. |
#
# - To answer is to append to the journal the message that `write_results("chat", [result])` makes. It must carry the
#   *open call's* id. The stored result may have the id of an earlier attempt.
# - Return `{"messages": ..., "waiting": ...}`: all of this run's messages as the journal now has them, and a list of
#   the waiting keys in any order, each once. Leave other runs alone.
# - Every open call is either answered or reported as waiting. A status can change at any moment, so read each one once.
# - If `execute` raises, let the exception through. The entry stays in progress.
#
# The check supplies `park` and `write_results`. Only one `resume` works on a run at a time, but at each journal step
# the check inserts a person's reply, or crashes your function and calls it again. Every call must end up with one
# answer.
#
# ```python
# resume(journal, "run 1", execute)
# # {"messages": [user, assistant], "waiting": [key]}
# approve(journal, key, "yes", execute)
# resume(journal, "run 1", execute)
# # {"messages": [user, assistant, tool], "waiting": []}
# ```


# %% exercise="resume"
def resume(
    journal: Journal,
    run: str,
    execute: Callable[[dict[str, Any], str], dict[str, Any]],
) -> dict[str, Any]:
    """Bring a run's conversation up to date from the journal alone."""
    # BEGIN SOLUTION
    waiting = set()
    for call in open_calls(journal.messages(run)):
        key = park(journal, run, call)
        entry = journal.get(key)
        if entry["status"] == "waiting":
            waiting.add(key)
            continue
        if entry["status"] == "in progress":
            result = execute(entry["call"], key)
            journal.set(key, "done", result)
        elif entry["status"] == "done":
            result = entry["result"]
        else:
            result = {"content": "The traveller said no.", "is_error": True}
        journal.append(run, write_results("chat", [result | {"id": call["id"]}])[0])
    return {"messages": journal.messages(run), "waiting": list(waiting)}
    # END SOLUTION


# %% [markdown]
# ### Not every call should wait
#
# `resume` parks every open call. But nobody should be asked to approve a search, a tool that does not exist, or a call
# that could not be read. Those get their results at once, so that they are never open.
#
# The turn and those results must reach the journal in *one* step. After a crash between the two, `resume` would find
# them open, and park them. `journal.extend` stores several messages in one step.


# %%
def record_turn(journal: Journal, run: str, turn: dict[str, Any], answer_now: Callable) -> None:
    """Store a turn, with the result of each call that needs no person."""
    calls = with_own_ids(turn["calls"])
    ready = [result for call in calls if (result := answer_now(call))]
    answers = write_results("chat", ready) if ready else []
    journal.extend(run, [assistant_message(turn | {"calls": calls}), *answers])


# %% [markdown]
# `check_call` (lesson 7) refuses a call that makes no sense, and `needs_approval` (lesson 10) says whether a tool can
# change anything. Here is a scripted turn with four calls.


# %% tags=["live"]
def answer_now(call):
    if problem := mine.check_call(call, flight_schemas("search_flights", "book_flight")):
        return {"id": call["id"], "content": problem, "is_error": True}
    if mine.needs_approval(call["name"], {"search_flights": ["read"], "book_flight": ["write"]}):
        return None
    found = [flight["id"] for flight in Airline().search(**call["arguments"])]
    return {"id": call["id"], "content": json.dumps(found), "is_error": False}


trip = {"destination": "Oslo", "date": "2027-03-04"}
mixed = [
    {"id": "", "name": "book_flight", "arguments": {"flight": "ZX59"}},
    {"id": "", "name": "book_flight", "arguments": None, "error": "It was cut off."},
    {"id": "", "name": "upgrade", "arguments": {}},
    {"id": "", "name": "search_flights", "arguments": trip},
]
sorted_out = Journal()
record_turn(sorted_out, "run 1", {"text": "", "calls": mixed}, answer_now)
state = mine.resume(sorted_out, "run 1", book_with_no_key)
results(
    {
        "answered at once": "\n".join(message["content"] for message in state["messages"][1:]),
        "waiting for Ada": [sorted_out.get(key)["call"]["arguments"] for key in state["waiting"]],
    }
)

# %% [markdown]
# ### Restart the kernel
#
# Now for the worst moment. The journal and the airline are in files, in the folder `my_journals` beside this notebook.
# Ada approves, the airline books, and a scripted power failure comes before the journal is told.

# %% tags=["live"]
Path("my_journals").mkdir(exist_ok=True)
saved = Journal("my_journals/11_journal.db")
airline = Airline(path="my_journals/11_airline.db")


def book_then_crash(call, key):
    book_for_ada(airline, call, key)
    raise ConnectionError("The power went off.")


runs = saved.runs()
if not runs or not open_calls(saved.messages(runs[-1])):  # An unfinished run is never replaced.
    runs.append(f"run {len(runs) + 1}")
    saved.extend(runs[-1], [*preamble, request])  # All that the model has read.
    record_turn(saved, runs[-1], turn, answer_now)
try:
    for waiting_key in mine.resume(saved, runs[-1], book_then_crash)["waiting"]:
        mine.approve(saved, waiting_key, "yes", book_then_crash)
except ConnectionError as error:
    print(error)
statuses = [entry["status"] for entry in saved.entries(runs[-1])]
results({"run": runs[-1], "the journal says": statuses, "seats booked": len(airline.bookings())})

# %% [markdown]
# Make the crash real: choose **Kernel > Restart Kernel** in the menu. Every variable is now gone. Then run only the
# next cell. It uses nothing from above, except those two files and the answers that you have passed.

# %% tags=["live"] minutes=2
from json import dumps

import course.agent
import course.worlds.flights
from course.views import point
from grader import mine

saved = course.agent.Journal("my_journals/11_journal.db")
airline = course.worlds.flights.Airline(path="my_journals/11_airline.db")


def book(call, key):
    booking = airline.book("ada", call["arguments"]["flight"], idempotency_key=key)
    content = dumps({"booking": booking["id"], "seat": booking["seat"]})
    return {"id": call["id"], "content": content, "is_error": False}


for run in saved.runs()[-1:]:
    print("Before:", [entry["status"] for entry in saved.entries(run)])
    history = mine.resume(saved, run, book)["messages"]
    print("After: ", [entry["status"] for entry in saved.entries(run)])
    print("The model:", course.connect().chat(history, max_tokens=40))
point(f"Requests: {len(saved.runs())}. Seats booked: {len(airline.bookings())}.")

# %% [markdown]
# The tool was called before the crash and again after it, and there is one seat for each request. The model goes on
# from the tool's result, and usually tells Ada her seat. It had no state to lose: all that it had read is in the
# journal, the system message and the example too.
#
# ## The buttons, on your own code
#
# This is the view from the start, now with your own functions and with its files in `my_journals`. Press
# **Approve, then crash**, restart the kernel, run this cell again, and press **Resume**.

# %% tags=["live"]
from course.views import approval_view
from grader import mine

approval_view(mine.park, mine.approve, mine.resume, folder="my_journals")

# %% [markdown]
# ## Question
#
# After a crash, a `send_email` entry is in progress. The mail service takes no idempotency key. In three or four
# sentences: why can no change to `approve` make this exactly once, and what would you have `resume` do for this tool?

# %% [markdown] tags=["written"]
# **Model answer.** Sending the email and recording it are two steps in two systems, and a crash can fall between them
# in whichever order they come. So "in progress" fits both an email that went and one that did not, and the journal
# cannot tell which. Sending again risks a duplicate, and not sending risks none at all. I would send again if a
# duplicate is harmless, as with a receipt, and otherwise look in the sent folder or ask a person.
#
# **Rubric.** 1 point: acting and recording are separate steps, so the journal cannot say whether the email went.
# 1 point: a policy (send again, never send again, look it up or ask) with its risk or its reason.

# %% [markdown]
# ## Recap
#
# - Store the call, show the stored call, and run the stored call.
# - Claim an entry in one step before acting. Looking first and setting afterwards is a race.
# - Journal each step as it happens. For a crash between acting and recording, the tool needs an idempotency key.
#
# **Try it.** A fare may have changed by the time that Ada says yes. Make an approval expire after ten minutes. Which
# step has to be a compare-and-set?
#
# **Read more.** Stripe's [Idempotent requests](https://docs.stripe.com/api/idempotent_requests) shows the keys in a
# real payment service. [SQLite is Transactional](https://sqlite.org/transactional.html) is the promise that one step
# happens whole or not at all, even in a crash.
#
# **Next:** [12. Capabilities](12_capabilities.ipynb), where a move that is not allowed does not exist.

# %%
progress()
