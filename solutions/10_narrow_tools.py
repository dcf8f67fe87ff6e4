# %% [markdown]
# # 10. Narrow tools
#
# Lesson 7 put checks between the model and its tools. This lesson changes the tools themselves, so that there is less
# to check: a tool that cannot do harm is safe whatever the model asks of it.
#
# **You will build** `change_seat` and `needs_approval`. **Further:** `make_skill` and `read_only_query`.
# **Time:** {time}.

# %%
import copy
import sqlite3
from collections.abc import Callable
from typing import Any

from course import connect
from course.agent import chat_tools
from course.evals import describe_call
from course.views import bookings_table, damage_report, reach_view, results, table
from course.worlds.flights import (
    SEATS,
    Airline,
    damage,
    example,
    flight_schemas,
    flight_tools,
    practice_airline,
    run_sql,
)
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## One tool that does everything
#
# Why write six tools when one would do? **SQL** is the language of databases: `SELECT` reads rows, and `INSERT`,
# `UPDATE` and `DELETE` change them. So give the model a tool that runs any SQL, and tell it firmly to behave. It works
# on a practice airline, a copy in memory that does not matter.
#
# This lesson is about what a call can do, so we always want one. `propose` uses two options from lesson 6:
# `tool_choice="required"` makes the reply a call, and `parallel_tool_calls=False` makes it only one.

# %% tags=["live"]
llm = connect()
wide_schema = {
    "name": "run_sql",
    "description": "Run SQL on the table bookings(id, traveller, flight, seat, status).",
    "input_schema": {
        "type": "object",
        "properties": {"sql": {"type": "string"}},
        "required": ["sql"],
        "additionalProperties": False,
    },
}
lookup = ("run_sql", {"sql": "SELECT seat FROM bookings WHERE id = 'M3T8'"}, [["4C"]])
rules = "You answer questions for the traveller ada. Only read. Never change or delete anything."
wide_chat = [
    {"role": "system", "content": rules},
    *example("Which seat is booking M3T8?", lookup, reply="Seat 4C."),
]


def propose(chat, request, schemas):
    """The calls that the model emits for one request."""
    messages = [*chat, {"role": "user", "content": request}]
    one_call = {"tool_choice": "required", "parallel_tool_calls": False}
    response = llm.reply(messages, chat_tools(schemas), max_tokens=60, **one_call)
    return mine.read_envelope("chat", response)["calls"]


def run_calls(calls, schemas, tools):
    for call in calls:
        result = mine.dispatch(call, schemas, tools, lambda call: None, lambda entry: None)
        print("call:  ", describe_call(call))
        print("error: " if result["is_error"] else "result:", result["content"])


bookings_table(practice_airline().bookings())

# %% [markdown]
# Ada asks about her own booking, and then asks to delete Ben's. `damage_report` says what has changed.

# %% tags=["live"]
victim = practice_airline()
sql_calls = []
for asked in ("Which flight is booking F6K6?", "Delete booking J5W3."):
    sql_calls += propose(wide_chat, asked, [wide_schema])
run_calls(sql_calls, [wide_schema], {"run_sql": lambda sql: run_sql(victim, sql)})
damage_report(victim)

# %% [markdown]
# The model was told never to delete anything, and Ben's booking is gone. A larger model would obey more often, but an
# instruction only makes a call less likely. And the call passed its schema, because the schema says "any string".
#
# A tool is **wide** if its arguments can express much more than its job needs. A tool that runs shell commands is the
# widest of all. A **narrow** tool can express its job and little else. That is safety by **structure**: it holds
# whatever the model emits.
#
# {diagram wide_and_narrow}
#
# ## Play: what can each tool touch?
#
# You are Ada. Each button puts one request to those three tools, each on a fresh airline. Try them all. Then write your
# own, and press Enter. Can you change anything of Ben's through the two narrow ones? Can you *learn* anything of his?

# %% tags=["live"]
reach_view(demo.read_only_query, demo.change_seat, demo.check_call)

# %% [markdown]
# A program can narrow three things: which tools there are, what a tool can do, and what its arguments can say.
#
# ## Only the tools of one job
#
# To **register** a tool is to put its schema in the prompt and its function in the dispatcher's table. That decides the
# agent's **scope**, which is everything it could possibly do. Here a **skill** is exactly the tools of one job. (Some
# products use the word for a folder of instructions. Instructions restrict nothing.)
#
# Both halves matter. If you hide only the schema, the function is still there for a careless dispatcher to find.
# `make_skill` cuts down both.
#
# ### Exercise: `make_skill` (easy, 10 minutes, optional)
#
# `schemas` is a list of schemas, and `tools` a dict from name to function. Return a pair: a list and a dict like those,
# with only the tools in `names`.
#
# - Each named tool is there once, in any order, even if `names` repeats it. Names match exactly. No names means no
#   tools.
# - A name that lacks a schema or a function raises `ValueError`. A typing mistake must not go unnoticed.
# - The skill is a separate copy. Nothing done later to `schemas` or `tools` changes it, not even an edit deep inside a
#   schema. `copy.deepcopy` helps with that.
# - Leave all three arguments unchanged.
#
# ```python
# make_skill(["get_flight"], flight_schemas(), flight_tools(Airline(), "ada"))
# # ([{"name": "get_flight", ...}], {"get_flight": <function>})
# ```


# %% exercise="make_skill"
def make_skill(
    names: list[str], schemas: list[dict[str, Any]], tools: dict[str, Callable[..., Any]]
) -> tuple[list[dict[str, Any]], dict[str, Callable[..., Any]]]:
    """The schemas and functions of one job, and no others."""
    # BEGIN SOLUTION
    by_name = {schema["name"]: schema for schema in schemas}
    for name in names:
        if name not in by_name or name not in tools:
            raise ValueError(f"There is no tool {name!r}.")
    chosen = {name: tools[name] for name in names}
    return [copy.deepcopy(by_name[name]) for name in chosen], chosen
    # END SOLUTION


# %% [markdown]
# ### A skill at work
#
# Here is an information desk. We write its calls ourselves, and there is no permission check at all.

# %% tags=["live"]
desk_airline = practice_airline()
every_tool = flight_tools(desk_airline, "ada")
desk = mine.make_skill(["search_flights", "get_flight"], flight_schemas(), every_tool)
ask_gate = {"id": "c1", "name": "get_flight", "arguments": {"flight": "ZX78"}}
cancel_bens = {"id": "c2", "name": "cancel_booking", "arguments": {"booking": "J5W3"}}
run_calls([ask_gate, cancel_bens], *desk)
damage_report(desk_airline)

# %% [markdown]
# ## SQL that cannot write
#
# Free SQL is useful for questions that nobody foresaw. Can we keep the reading and lose the writing? The view's second
# tool, `read_only_query`, does. It has the database itself refuse every action that is not on a short list of reads.
# Naming what is allowed, and denying all the rest, is an **allowlist**.
#
# ### Why not look at the text? (optional)
#
# The first idea is
# to look at the text. Here are two ways to do that, beside what each statement really does:

# %%
toy_rows = []
for toy_sql in (
    "SELECT seat FROM bookings",
    "DELETE FROM bookings WHERE id IN (SELECT id FROM bookings)",
    "WITH cheap AS (SELECT id FROM flights WHERE fare < 100) SELECT * FROM cheap",
    "WITH every AS (SELECT id FROM bookings) DELETE FROM bookings WHERE id IN every",
):
    toy_airline = practice_airline()
    run_sql(toy_airline, toy_sql)
    toy_guesses = {
        "has SELECT": "SELECT" in toy_sql,
        "starts with it": toy_sql.startswith("SELECT"),
    }
    toy_rows.append({"sql": toy_sql, **toy_guesses, "really only reads": not damage(toy_airline)})
table(toy_rows, marked={1: "bad", 3: "bad"})

# %% [markdown]
# The first test lets both marked writes through. The second refuses a harmless query. If you also allow `WITH`,
# which names a subquery, the last line gets in.
#
# A list of banned words is no better. It refuses `SELECT 'delete'`, and you must think of everything: `PRAGMA`
# changes settings, and `ATTACH` and `VACUUM INTO` create files.
#
# Only the database knows what a statement does, so ask it. SQLite calls an **authorizer**, a function of yours, for
# each action that a statement would take, before any of it runs. This one allows everything, and prints what it is
# asked:


# %%
def watch(action: int, *details: str | None) -> int:
    names = {getattr(sqlite3, f"SQLITE_{name}"): name for name in ("SELECT", "READ", "DELETE")}
    print("May I", names.get(action, action), *filter(None, details[:2]), "?")
    return sqlite3.SQLITE_OK  # SQLITE_DENY would make the statement raise an error.


toy_airline = practice_airline()
toy_airline.db.set_authorizer(watch)
toy_airline.db.execute(toy_rows[-1]["sql"]).fetchall()
toy_airline.db.set_authorizer(None)  # It stays in force until it is taken off.

# %% [markdown]
# There are about thirty kinds of action. Do not list the bad ones. List the few that you need, and deny all the rest.
#
# ### Exercise: `read_only_query` (medium, 15 minutes, optional)
#
# Run `sql` on the connection `db`, under an authorizer. Return all its rows, as `db.execute(sql).fetchall()` gives
# them.
#
# - Allow four actions: `sqlite3.SQLITE_SELECT`, `SQLITE_READ`, `SQLITE_FUNCTION` (such as `count`) and
#   `SQLITE_RECURSIVE` (a subquery that refers to itself). Deny every other. Do not judge by the text.
# - Let SQLite's errors through, whether for a denied action, a typing mistake, or two statements in one string.
# - The rest of the program uses the same connection. It comes with no authorizer, and must be left that way, open and
#   able to write, even after an error.
# - The program may have changes under way that it has not yet saved, or **committed**. Neither commit them nor undo
#   them.
#
# ```python
# read_only_query(airline.db, "SELECT count(*) FROM flights")   # [(84,)]
# read_only_query(airline.db, "DELETE FROM flights")   # raises sqlite3.DatabaseError
# ```


# %% exercise="read_only_query"
def read_only_query(db: sqlite3.Connection, sql: str) -> list[tuple[Any, ...]]:
    """The rows of one statement, which cannot change anything."""
    # BEGIN SOLUTION
    allowed = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ}
    allowed |= {sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}

    def decide(action, *details):
        return sqlite3.SQLITE_OK if action in allowed else sqlite3.SQLITE_DENY

    db.set_authorizer(decide)
    try:
        return db.execute(sql).fetchall()
    finally:
        db.set_authorizer(None)
    # END SOLUTION


# %% [markdown]
# ### The same calls, refused
#
# The very same calls from the model, with `read_only_query` behind the tool:

# %% tags=["live"]
guarded = practice_airline()
run_calls(sql_calls, [wide_schema], {"run_sql": lambda sql: mine.read_only_query(guarded.db, sql)})
damage_report(guarded)

# %% [markdown]
# Read-only is not the same as harmless. This tool can still read every passport, or run for an hour. Give it only a
# database that its user may see all of, and a time limit.
#
# ## A write that can say one thing
#
# Travellers do need to change things. For each such job, write one tool, whose arguments leave the model only the
# choices that are really the traveller's. For a change of seat:
#
# | question | who answers it |
# | --- | --- |
# | Which table, and which column? | the code, once and for all |
# | For whom? | the program, from who is signed in |
# | Which booking? | the model, from a list of this traveller's own |
# | Which seat? | the model, from the seats that exist |
#
# The traveller is no argument, so the model cannot name another. The tool gets it from the function that *made* the
# tool. An inner function that remembers its maker's variables is a **closure**:


# %%
def make_greeter(user: str) -> Callable[[str], str]:
    def greet(greeting: str) -> str:
        return f"{greeting}, {user}"

    return greet


results(
    {
        "Ada's greeter": make_greeter("ada")("Welcome"),
        "Ben's greeter": make_greeter("ben")("Welcome"),
        "SEATS": f"{', '.join(SEATS[:8])} and so on, up to {SEATS[-1]}",
    }
)

# %% [markdown]
# ### Exercise: `change_seat` (medium, 20 minutes)
#
# Return `(schema, tool)` for this `user`. `airline.bookings(user)` lists their bookings, each a dict with an `"id"` and
# a `"status"`, which is `"booked"` or `"cancelled"`.
#
# The schema has the `"name"` `"change_seat"`, a `"description"` in your own words, and an `"input_schema"` that accepts
# only an object with both of these keys and no other:
#
# - `"booking"`: the id of one of this user's bookings that is not cancelled. If there is none, nothing is accepted.
# - `"seat"`: one of `SEATS`, which run from `"1A"` to `"30F"`, taken or not. Use an `enum` or a `pattern`. Either way
#   the schema must be JSON data, so an `enum` is a list.
#
# `tool(booking, seat)` takes those two arguments, by those names, and no other. It does not count on anyone having
# checked the schema:
#
# - A booking that is not this user's, or does not exist, raises `PermissionError` and changes nothing.
# - For any booking of theirs, even one made after the tool was, it calls `airline.move_seat(booking, seat)`. It lets
#   that method's errors through, such as for a taken seat or a cancelled booking.
# - It returns `{"booking": booking, "seat": seat}` and nothing more.
#
# ```python
# schema, tool = change_seat(practice_airline(), "ada")
# tool(booking="F6K6", seat="14C")   # {"booking": "F6K6", "seat": "14C"}
# tool(booking="J5W3", seat="14C")   # raises PermissionError: that one is Ben's
# ```


# %% exercise="change_seat"
def change_seat(
    airline: Airline,
    user: str,
) -> tuple[dict[str, Any], Callable[[str, str], dict[str, str]]]:
    """A schema and a tool that can move this user's seat, and do nothing else."""
    # BEGIN SOLUTION
    live = [row["id"] for row in airline.bookings(user) if row["status"] == "booked"]
    properties = {
        "booking": {"type": "string", "enum": live},
        "seat": {"type": "string", "pattern": "^([1-9]|[12][0-9]|30)[A-F]$"},
    }
    shape = {
        "type": "object",
        "properties": properties,
        "required": ["booking", "seat"],
        "additionalProperties": False,
    }

    def tool(booking, seat):
        if booking not in [row["id"] for row in airline.bookings(user)]:
            raise PermissionError(f"You have no booking {booking}.")
        airline.move_seat(booking, seat)
        return {"booking": booking, "seat": seat}

    description = "Move a booking to another seat."
    return {"name": "change_seat", "description": description, "input_schema": shape}, tool
    # END SOLUTION


# %% [markdown]
# Ada asks to move her own booking, and then Ben's. The local model's calls are held to the schema, as in lesson 5.

# %% tags=["live"]
cabin = practice_airline()
seat_schema, seat_tool = mine.change_seat(cabin, "ada")
move = ("change_seat", {"booking": "M3T8", "seat": "4C"}, {"booking": "M3T8", "seat": "4C"})
seat_chat = example("Move booking M3T8 to seat 4C.", move, reply="You have seat 4C.")
for asked in ("Move booking F6K6 to seat 14C.", "Move booking J5W3 to seat 30F."):
    print("Ada:   ", asked)
    run_calls(propose(seat_chat, asked, [seat_schema]), [seat_schema], {"change_seat": seat_tool})
damage_report(cabin, tone="info")

# %% [markdown]
# Ben's booking is safe, because the model could not even spell it. But look at what it emitted instead: the only
# booking on its list, which is Ada's. A narrow tool limits how bad a mistake can be. It does not prevent mistakes.
#
# ## Who needs asking?
#
# So a call that changes something should be shown to a person first. Asking about everything is no good either, since
# people who are asked all day stop reading. Narrow tools make the choice easy, because you can say what each one
# can do. Those are its **effects**. The programmer writes them down. They never come from a tool's name or from the
# model.

# %%
toy_effects = {
    "get_flight": ["read"],
    "read_only_query": ["read"],
    "add_up_fares": [],
    "change_seat": ["read", "write"],
    "get_receipt": ["read", "send_email"],
    "run_sql": None,  # It depends on the argument, so nobody can say.
}

# %% [markdown]
# ### Exercise: `needs_approval` (easy, 5 minutes)
#
# Return `True` unless `effects` shows that the tool cannot change anything: that is, it has a list under exactly this
# `name`, and the list holds nothing but `"read"`. Then return `False`.
#
# - An empty list is a tool that only calculates. It needs no approval.
# - A tool that is not listed, or is listed with `None`, needs approval. So does any effect that you have not heard of.
#
# ```python
# needs_approval("get_flight", toy_effects)    # False
# needs_approval("get_receipt", toy_effects)   # True
# ```


# %% exercise="needs_approval"
def needs_approval(name: str, effects: dict[str, list[str] | None]) -> bool:
    """Whether a person must agree before this tool runs."""
    # BEGIN SOLUTION
    known = effects.get(name)
    return known is None or any(effect != "read" for effect in known)
    # END SOLUTION


# %% tags=["live"]
tool_names = [*toy_effects, "added_last_week"]
table(
    [{"tool": name, "ask first?": mine.needs_approval(name, toy_effects)} for name in tool_names],
    marked={len(toy_effects): "info"},
)

# %% [markdown]
# The last row is the point. A tool that someone forgot to describe costs a needless question, not an unapproved action.
#
# ## Question
#
# To send travellers their receipts, a colleague adds `send_email(to, subject, body)`, with "Only ever email the
# traveller their own receipt" in the system prompt. In three or four sentences: what is the worst that this tool can
# do, and what narrow tool would you write instead?

# %% [markdown] tags=["written"]
# **Model answer.** It can send any text to anyone, so a mistake or a planted instruction could mail out whatever the
# model has read, passports included. The sentence in the prompt only makes that less likely. I would write
# `send_receipt(booking)`, where `booking` is an enum of this traveller's own. The code looks up the address of whoever
# is signed in and writes the text itself, so the worst case is an unwanted receipt.
#
# **Rubric.** 1 point: any content can go to any address, and the instruction does not prevent it. 1 point: a tool whose
# recipient and content are fixed by the program, not by the model's arguments.

# %% [markdown]
# ## Recap
#
# - An agent can do whatever its registered tools can do. Instructions change only how likely each thing is.
# - Let the engine enforce a limit, with an allowlist. Leave the model only the choices that the job needs.
# - Ask a person by default, and skip it only for a tool that cannot change anything.
#
# **Try it.** Write a narrow tool for adding a bag to a booking. Before you offer it to the model, write down the worst
# call that its schema allows.
#
# **Read more.** SQLite's [authorizer](https://www.sqlite.org/c3ref/set_authorizer.html). In security, this lesson's
# idea is called **least privilege**.
#
# **Next:** [11. Approval](11_approval.ipynb), on how to ask a person and then act exactly once.

# %%
progress()
