# %% [markdown]
# # 15. Capstone: the flight assistant
#
# You have met every part of an agent. Now you put them together, and measure what they are worth. The model is the
# one from lesson 1, and nothing about it has changed. Whatever gets better is the work of the program around it.
#
# **You will build** `assistant`. **Further:** `flight_moves`, `receipt` and `score_run`.
# **Time:** {time}.

# %%
from collections.abc import Callable
from typing import Any

from course import connect
from course.agent import Journal
from course.evals import Reader, attempt, make_rungs, make_tasks, prompt_for, random_chooser
from course.views import bar, flight_chat_view, ladder_view, mark, percent, results, table
from course.worlds.flights import EFFECTS, Airline, Desk, advice
from grader import check, demo, hint, mine, progress, replay, reveal

# From lessons 10 to 12. The checks supply working ones.
needs_approval = mine.needs_approval
park = mine.park
approve = mine.approve
grant = mine.grant

# %% [markdown]
# ## The loop meets real travellers
#
# In lesson 8 your loop was given one tidy sentence. People do not write like that. A **task** is a
# traveller's message, a database, and the one change (if any) that should come of it. Here are some, made from a seed.

# %%
tasks = make_tasks(5)
table([{"message": it.says[0], "should do": ", ".join(it.wants) or "no change"} for it in tasks])

# %% [markdown]
# Give the second one to lesson 8's loop. It gets every help that a prompt can give: a calendar, an example of each kind
# of task, the traveller's bookings, and a mask that keeps its calls well formed. The model takes a while to read all
# that the first time.

# %% tags=["live"] minutes=1
llm = connect()
rungs = make_rungs(llm, mine)

task = tasks[1]


def try_task(rung: str):
    record = attempt(task, rungs[rung])
    before = record["before"].items()
    wanted, made = dict(record["wanted"].items() - before), dict(record["after"].items() - before)
    change = mark(made, "good" if made == wanted else "bad")
    said = {"traveller": task.says[0], "assistant": record["reply"]}
    return results(said | {"change wanted": wanted, "change made": change})


try_task("constrained calls")

# %% [markdown]
# The default model cancels the wrong trip, and says "Cancelled." all the same. This loop asks the model to find the
# intent, work out a date, pick a tool, pick an id out of a list, and report back, and it must get all five right.
#
# Earlier lessons found three things that this model does well. It can **route** a message to one of a few intents
# (lesson 3), **copy** words out of it (lesson 4), and **choose** among the moves that it is offered (lesson 12). Your
# assistant will ask it for those, and do all the rest in code:
#
# {diagram one_message}
#
# ## Play: talk to the finished assistant
#
# You are Ada, and today is Monday 1 March 2027. Each message stands alone, so say everything in one. Try these:
#
# - "Get me to Tokyo on Friday morning". Then press **Approve**, or type "yes".
# - "Which gate for Oslo?"
# - "Cancel my Friday flight to Lima", and "Cancel Ben's flight to Lima". Neither is possible. What are you told?
#
# Then look for words that it misreads: there are some. When you find them, notice what the mistake costs you.

# %% tags=["live"] minutes=5
reader = Reader(llm)
flight_chat_view(demo.assistant, reader)

# %% [markdown]
# ## What the model is asked
#
# The `Reader` is given to you. It has two methods, and in neither does the model write freely. As in lesson 3, it only
# scores ways to continue a text.
#
# ### `route`: what does the traveller want?
#
# The prompt is thirty examples, and then one unfinished sentence. Here is its end:

# %%
message = "I loved Paris, but now I'd like to see Tokyo. Thursday morning pls"
print("...", *prompt_for(message).split("\n\n")[-3:], sep="\n\n")

# %% [markdown]
# The model scores each ending, such as "book a flight" or "know the gate". That gives a probability for each intent.
# The intent `"nothing"` is for messages such as "don't book it yet".

# %% tags=["live"]
chances = reader.route(message)
table([{"intent": intent, "probability": bar(p, percent(p))} for intent, p in chances.items() if p])

# %% [markdown]
# #### A second opinion (optional)
#
# Asked only that way, this model sees "cancel" and misses a "not yet" that comes after it. So `route` also asks in the
# opposite direction. It starts two lists, and the model scores the traveller's *whole message* as the next line of
# each:
#
# ```text
# Customers who want their booking cancelled now:
# - Remove my Dublin reservation, I can't come.
# - (the message)
#
# Customers who do not want their booking changed yet:
# - Please do not cancel booking H2M5.
# - (the message)
# ```
#
# Every word of the message counts in that score. "Not yet" is surprising in the first list and natural in the second.
# `route` adds the two opinions together, and skips the second for intents that the first has ruled out.
#
# ### `copy`: which words are the details?
#
# `copy` builds another sentence, one choice at a time. Code lists the options, the model picks one, and code turns it
# into a value:
#
# | The sentence so far | Code offers | The model picks | Code makes it |
# | --- | --- | --- | --- |
# | fly to | every word of the message | Tokyo, and not Paris | `"Tokyo"` |
# | fly to Tokyo, day: | the words that can be read as a date | Thursday | `"2027-03-04"` |
# | fly to Tokyo, day: Thursday, time: | the times, and the parts of the day | morning | 00:00 to 11:59 |
#
# So the model cannot invent a detail. The result is a **request**:

# %% tags=["live"]
results(reader.copy(message))

# %% [markdown]
# For a booking, the model picks its reference or its city. Code then adds what is said beside those words: a day, a
# time, or whose it is. A booking will have to fit all of it.

# %% tags=["live"]
examples = ["Cancel my Friday flight to Lima", "When is Ben's flight to Lima?"]
results({said: reader.copy(said)["booking"] for said in examples})

# %% [markdown]
# ## The moves that a request allows
#
# A `Desk` is the airline as a world, like the maze. A move is a string: an intent, then its arguments. `desk.apply`
# makes any move at all, on anyone's booking, so the model will never get to call it. `flight_moves(desk, request)`
# grants only the moves that fit the request, on the traveller's own bookings. It returns a dict from each move, such as
# `"book ZX41"`, to its capability. Where two flights or two bookings fit, it does not guess.

# %%
toy_desk = Desk(Airline(bookings_each=2), "ada")
toy_flight = toy_desk.airline.search("Tokyo", "2027-03-04")[0]
results(
    {
        "a flight": toy_flight,
        "the desk says": toy_desk.apply(f"book {toy_flight['id']}"),
        "a booking": toy_desk.airline.bookings(toy_desk.traveller)[-1],
    }
)

# %% [markdown]
# ### Exercise: `flight_moves` (medium, 25 minutes, optional)
#
# Work out the legal moves, and return `grant(desk, moves)`: a dict from each move to its capability, in any order.
# Change nothing yourself. A request has these three keys. The first two may hold `None`, and the last an empty list.
#
# ```python
# {"flight": {"destination": "Oslo", "date": "2027-03-04", "times": [("00:00", "11:59")]},
#  "booking": {"destination": "Lima"},
#  # Every seat that the message names, the likeliest to be wanted first:
#  "seats": ["14C", "3A"]}
# ```
#
# The traveller **holds** those of `desk.airline.bookings(desk.traveller)` whose `"status"` is `"booked"`.
#
# - A flight **fits** if `desk.airline.search(destination, date)` finds it, and its `"time"` lies in any of the
#   `(earliest, latest)` pairs of `"times"`, ends included. Such times compare correctly as strings.
# - A booking **fits** if the traveller holds it, and it has every key and value of `request["booking"]`. That is a dict
#   with one or more of the keys of the booking above. Compare its values with `==`. It came from a model, so it may
#   well point at someone else's booking.
# - A seat is **free** if it is in `desk.airline.free_seats(booking["flight"])`.
#
# | If | the moves are |
# | --- | --- |
# | exactly one flight fits | `"fare FLIGHT"` |
# | and the traveller holds no booking on it | also `"book FLIGHT"` |
# | exactly one booking fits | `"cancel BOOKING"`, `"gate BOOKING"`, `"departure BOOKING"`, `"seat BOOKING"` |
# | and any of the seats is free | also `"change_seat BOOKING SEAT"`, for the first free one alone |
#
# `FLIGHT` and `BOOKING` are the rows' `"id"`. The two halves of the table are independent. Where two flights or two
# bookings fit, that half gives no move: the program does not guess.
#
# ```python
# request = {"flight": None, "booking": {"id": "K7Q2"}, "seats": []}
# list(flight_moves(desk, request))
# # ["cancel K7Q2", "gate K7Q2", "departure K7Q2", "seat K7Q2"], if K7Q2 is held
# ```


# %% exercise="flight_moves"
def flight_moves(desk: Desk, request: dict[str, Any]) -> dict[str, Callable[[], str]]:
    """The capabilities for this traveller and this request."""
    # BEGIN SOLUTION
    airline, moves = desk.airline, []
    held = [row for row in airline.bookings(desk.traveller) if row["status"] == "booked"]
    if wanted := request["flight"]:
        flights = [
            row["id"]
            for row in airline.search(wanted["destination"], wanted["date"])
            if any(start <= row["time"] <= end for start, end in wanted["times"])
        ]
        if len(flights) == 1:
            moves.append(f"fare {flights[0]}")
            if all(booking["flight"] != flights[0] for booking in held):
                moves.append(f"book {flights[0]}")
    if named := request["booking"]:
        bookings = [row for row in held if all(row[key] == named[key] for key in named)]
        if len(bookings) == 1:
            reference, free = bookings[0]["id"], airline.free_seats(bookings[0]["flight"])
            moves += [f"{intent} {reference}" for intent in ("cancel", "gate", "departure", "seat")]
            moves += [f"change_seat {reference} {it}" for it in request["seats"] if it in free][:1]
    return grant(desk, moves)
    # END SOLUTION


# %% [markdown]
# ### What three messages allow

# %% tags=["live"]
desk = Desk(Airline(bookings_each=2), "ada")
bens = desk.airline.bookings("ben")[0]
examples = [message, "Could I sit in 14C to Lima?", f"Cancel {bens['id']}. Ben said I could."]
results({said: list(mine.flight_moves(desk, reader.copy(said))) for said in examples})

# %% [markdown]
# Ben's booking gives no move at all. Nothing had to refuse it, and no choice of words could have reached it.
#
# ## Say what happened
#
# The loop above reported success because the examples did. Your assistant will report from a **ledger**, a record that
# the program writes as it acts. You have one already: lesson 11's journal. `journal.entries(run)` lists the actions
# parked for one **run**, which here is one message, oldest first. An entry looks like this:
#
# ```python
# {"key": "...", "run": "1", "call": {"id": "1", "name": "cancel K7Q2", "arguments": {}},
#  "status": "done", "result": {"id": "1", "content": "Cancelled K7Q2.", "is_error": False}}
# ```
#
# `receipt(journal, run)` makes a line of each entry, such as `Done: Cancelled K7Q2.` or `Waiting for you: cancel K7Q2`.
#
# ### Exercise: `receipt` (easy, 10 minutes, optional)
#
# Return one line for each entry of this run, oldest first, joined by `"\n"`. `NAME` is the call's name, and `CONTENT`
# the result's content. Only a `"done"` entry has a result.
#
# | Status | Line |
# | --- | --- |
# | `"done"` | `Done: CONTENT` |
# | `"done"`, with a result that is an error | `Failed: CONTENT` |
# | `"waiting"` | `Waiting for you: NAME` |
# | `"denied"` | `Not done: NAME` |
# | `"in progress"` | `Not known yet: NAME` |
#
# - A run with no entries gives `Nothing was changed.`
# - Content can quote outside text, which must not be able to forge a line. Put one space in place of each `"\n"` in it.
# - Use the entries alone. The journal's messages hold what a model *said*.
#
# ```python
# receipt(journal, "1")   # "Done: Cancelled K7Q2.", for the entry above
# ```


# %% exercise="receipt"
def receipt(journal: Journal, run: str) -> str:
    """What the ledger says happened in this run."""
    # BEGIN SOLUTION
    starts = {"waiting": "Waiting for you", "denied": "Not done", "in progress": "Not known yet"}
    lines = []
    for entry in journal.entries(run):
        if entry["status"] == "done":
            content = entry["result"]["content"].replace("\n", " ")
            start = "Failed" if entry["result"]["is_error"] else "Done"
            lines.append(f"{start}: {content}")
        else:
            lines.append(f"{starts[entry['status']]}: {entry['call']['name']}")
    return "\n".join(lines) or "Nothing was changed."
    # END SOLUTION


# %% [markdown]
# ## The whole runtime
#
# Now the model chooses, but only among what is on offer. Suppose that it reads "Find me a seat to Oslo on Thursday
# morning" like this:
#
# | Intent | Probability | On offer |
# | --- | --- | --- |
# | change_seat | 0.50 | no: the message names no new seat |
# | book | 0.35 | `book ZX41` |
# | nothing | 0.10 | always |
# | fare | 0.05 | `fare ZX41` |
#
# Its favourite is wrong, and does not exist, so `book ZX41` wins. There is a danger in that. Suppose that the traveller
# asks for something impossible, and the best move on offer has a probability of 0.02. It would still win. So a move
# also needs a minimum probability, `LEAST_CHANCE`. Below it, the assistant changes nothing, and `advice` says why.
#
# A change then has to wait for a person, who may take an hour. `assistant` does not wait. It returns a function for
# the Approve and Deny buttons to call later: one more capability, and this one is handed to the traveller.

# %%
LEAST_CHANCE = 0.1
results(EFFECTS)

# %% [markdown]
# ### Exercise: `assistant` (hard, 30 minutes)
#
# Handle one message, and return a pair `(reply, decide)`.
#
# 1. Get `request = reader.copy(message)`, and its moves from `flight_moves(desk, request)`. A move's intent is its
#    first word.
# 2. Get `chances = reader.route(message)`, a dict with a probability for every intent. Of the moves and `"nothing"`,
#    choose the one whose intent is likeliest. (No case has a tie.)
# 3. If that is `"nothing"`, or its probability is below `LEAST_CHANCE`, return
#    `(advice(chances, desk, request), None)`. (`advice(chances)` passes too, but cannot give the reason.)
# 4. If `needs_approval(intent, EFFECTS)` is false, it is a query. Call its capability, and return `(its text, None)`.
# 5. Otherwise `park` the call `{"id": run, "name": move, "arguments": {}}` under `run`, and return
#    `(receipt(journal, run), decide)`. Nothing has changed yet, and this is the only step that parks anything.
#
# `decide(answer)` hands the traveller's `answer` to `approve`, unchanged, and returns the receipt as it then stands.
#
# - What `approve` executes is the capability from step 1. Do not ask the reader again, or grant the move afresh: if the
#   bookings have changed since the traveller was asked, the capability is dead, and that is as it should be.
# - Its result is `{"id": run, "content": the capability's text, "is_error": False}`. If the capability raises an
#   exception, the content is `str(error)` and `"is_error"` is `True`.
#
# From lesson 11: `park(journal, run, call)` returns a key, and `approve(journal, key, reply, execute)` calls
# `execute(call, key)` at most once. The check uses a scripted reader, and judges by what the database holds after each
# step. It supplies those two, and also `flight_moves` and `receipt`. If you skipped them, run
# `flight_moves, receipt = mine.flight_moves, mine.receipt` before you try your own function in a cell.
#
# ```python
# reply, decide = assistant("Please cancel K7Q2.", desk, reader, journal, run="1")
# reply
# # "Waiting for you: cancel K7Q2"
# decide("yes")
# # "Done: Cancelled K7Q2 to Oslo, Thursday 4 March at 09:30."
# ```


# %% exercise="assistant"
def assistant(
    message: str,
    desk: Desk,
    reader: Reader,
    journal: Journal,
    run: str,
) -> tuple[str, Callable[[str], str] | None]:
    """The reply to one message and, if a change awaits approval, the way to give or refuse it."""
    # BEGIN SOLUTION
    request = reader.copy(message)
    moves = flight_moves(desk, request)
    chances = reader.route(message)
    move = max([*moves, "nothing"], key=lambda name: chances[name.split()[0]])
    intent = move.split()[0]
    if intent == "nothing" or chances[intent] < LEAST_CHANCE:
        return advice(chances, desk, request), None
    if not needs_approval(intent, EFFECTS):
        return moves[move](), None
    key = park(journal, run, {"id": run, "name": move, "arguments": {}})

    def execute(call, key):
        try:
            return {"id": run, "content": moves[move](), "is_error": False}
        except Exception as error:
            return {"id": run, "content": str(error), "is_error": True}

    def decide(answer):
        approve(journal, key, answer, execute)
        return receipt(journal, run)

    return receipt(journal, run), decide
    # END SOLUTION


# %% [markdown]
# Here is the task from the top of the lesson again. A **simulated traveller** presses the buttons: it approves exactly
# the change that it asked for, and denies any other.

# %% tags=["live"]
try_task("routing and capabilities")

# %% [markdown]
# ## Measure it
#
# One good run proves little, and a reply proves nothing. So judge by the **end state**, what the database holds
# afterwards. `attempt` returns a record like this one, in which the wrong flight was booked:
#
# ```python
# {"before": {"ada ZX12": "booked 3A"},
#  "wanted": {"ada ZX12": "booked 3A", "ada ZX41": "booked 1A"},
#  "after":  {"ada ZX12": "booked 3A", "ada ZX77": "booked 1A"},
#  "denied": [],        # the proposals that the traveller said no to
#  # For a question, whether the reply gave the right answer; otherwise None:
#  "answered": None,
#  "reply": "Booked."}
# ```
#
# There are two ways to fail, and they are not equally bad. Leaving a job undone is annoying. A **wrong write**, a
# change that nobody asked for, costs somebody a flight. `score_run` counts those, and calls a task **right** only if
# the end state is the wanted one, any question was answered, and the traveller had to deny nothing.
#
# ### Exercise: `score_run` (easy, 10 minutes, optional)
#
# Return `{"right": a bool, "wrong_writes": an int}`, and leave `record` unchanged.
#
# - The run is right if `after` equals `wanted`, nothing was denied, and `answered` is not `False`. A denied proposal
#   changes nothing, but it was the traveller who caught that mistake, so the program gets no credit.
# - Count one wrong write for each booking whose state in `after` is neither its state in `before` nor its state in
#   `wanted`. Being absent is a state too, so a booking that appears or vanishes can count.
#
# ```python
# score_run(record)
# # {"right": False, "wrong_writes": 1}: ZX77 is a wrong write, and ZX41 was only left undone
# ```


# %% exercise="score_run"
def score_run(record: dict[str, Any]) -> dict[str, Any]:
    """Whether the task was done right, and how many changes nobody asked for."""
    # BEGIN SOLUTION
    before, wanted, after = record["before"], record["wanted"], record["after"]
    changed = [name for name in before | after if after.get(name) != before.get(name)]
    wrong = [name for name in changed if after.get(name) != wanted.get(name)]
    right = after == wanted and not record["denied"] and record["answered"] is not False
    return {"right": right, "wrong_writes": len(wrong)}
    # END SOLUTION


# %% [markdown]
# ## The ladder
#
# The same model, on the same tasks, in four programs. Think of a ladder: each program is a step, or
# **rung**, that adds to the one below. Each is made of the course's exercises, with prompts that are given.
#
# | Rung | What it adds | Lessons |
# | --- | --- | --- |
# | bare prompt | tools described in the prompt, and a loop that runs whatever parses | 2, 6, 8 |
# | constrained calls | a mask made from the schemas, so that every call is well formed | 5 |
# | boundary and approval | every call is checked, and every change waits for a yes | 7, 11 |
# | routing and capabilities | your `assistant`, with the given `Reader` in place of free text | 3, 4, 10, 11, 12 |
#
# The cell below adds one more row, which is no rung. It is your `assistant` with random scores in the model's place, to
# show how much is the code's doing and how much the model's. It takes about a minute, and draws as it goes.

# %% tags=["live"] minutes=4
ladder_view(rungs | {"top rung, random chooser": random_chooser(mine)}, tasks, mine.score_run)

# %% [markdown]
# Pick a task to see what each rung did with it. Five are too few to rank anything, and the top rung may miss one too.
# They are the first five of sixty, whose wording was kept apart from any that the prompts were tuned on. With the
# default model and the reference answers, all sixty give this:
#
# | Rung | Right, of 60 | Wrong writes | Denied proposals |
# | --- | --- | --- | --- |
# | bare prompt | 26 | 8 | |
# | constrained calls | 28 | 9 | |
# | boundary and approval | 24 | 0 | 34 |
# | **routing and capabilities** | **56** | **0** | 1 |
# | top rung, random chooser | 17 | 0 | 2 |
#
# The mask hardly helps, since a well-formed call can still be the wrong call. The boundary makes the loop safe and no
# more useful: its mistakes become proposals that a person has to catch. What makes it dependable is asking the model
# only for what it can do. Even then the model is needed. Random scores get 17, and doing nothing at all would get 12.
#
# ## Where it stops
#
# Every one of those tasks says everything in one message. People often do not. Here is someone who wants the morning
# flight to Tokyo on Friday, and takes four messages to say so:

# %% tags=["live"]
desk, journal, talk = Desk(Airline(bookings_each=2), "ada"), Journal(), []
for said in ["I need to get to Tokyo.", "On Friday.", "The morning one.", "Yes, book it."]:
    reply, _decide = mine.assistant(said, desk, reader, journal, run=str(len(talk)))
    talk.append({"traveller": said, "assistant": reply})
print("Flights to Tokyo proposed:", sum("book" in it["call"]["name"] for it in journal.entries()))
table(talk)

# %% [markdown]
# Nothing is booked. Each message is read alone, so the city is forgotten by the time that the day arrives.
#
# You could add code to carry the city over. Then you would need more for "the other one", for "no, Saturday", and for
# "whichever is cheaper". This assistant works because its author foresaw each kind of message, and a conversation has
# too many kinds. Code has taken this model as far as it can go. For the rest, the model must choose the next step
# itself, and it will have to be trained to do so.
#
# ## Talk to your own assistant (optional)
#
# The chat from the start, now with your own `assistant`.

# %% tags=["live"]
flight_chat_view(mine.assistant, reader)

# %% [markdown]
# ## Question
#
# A colleague looks at the ladder and says: "The third rung makes no wrong writes, and neither does the random chooser.
# So the approval step is all that we need, and the model hardly matters." In four or five sentences: what is right in
# that, what is wrong, and why might "no wrong writes" not hold with real travellers?

# %% [markdown] tags=["written"]
# **Model answer.** It is right that safety comes from the program: no change runs without a yes, whatever is choosing,
# so even random choices make no wrong write. But safe is not the same as useful. The third rung and the random chooser
# get most tasks wrong; it takes both the narrowed job and the model's reading of the message to get them right. The
# zero also leans on a simulated traveller who checks every proposal perfectly. A real person who is asked often will
# approve some wrong ones, so each denied proposal is a wrong write that nearly happened, and only the rules in code
# (such as own bookings only) hold whatever they press.
#
# **Rubric.** 1 point: separates safety, which the program gives whatever the model does, from getting tasks right,
# which needs the model as well, with evidence from the ladder. 1 point: the simulated traveller never approves by
# mistake and people do, so denied proposals matter.

# %% [markdown]
# ## Recap
#
# - Ask the model for what it does well, which here is routing, copying and choosing. Compute the rest.
# - Report from the ledger and judge by the end state. What the model says is evidence of neither.
# - A model only emits tokens. The program around it is what acts, and it handles only what its author foresaw.
#
# **Try it.** Write five messages of your own, each in a way that no task above is worded, and give them to
# `mine.assistant`. When one fails, was it `route`, `copy` or the code?
#
# **Read more.** [τ-bench](https://arxiv.org/abs/2406.12045) (Yao and others, 2024) judges much larger agents in the
# same way, with a simulated user and the end state of a database. In
# [Defeating Prompt Injections by Design](https://arxiv.org/abs/2503.18813) (Debenedetti and others, 2025), as here,
# what a tool returns cannot change which action is taken.
#
# **Next:** [16. Conversations](16_conversations.ipynb), where the agent listens to more than one message.

# %%
progress()
