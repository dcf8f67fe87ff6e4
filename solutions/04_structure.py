# %% [markdown]
# # 4. Structure
#
# A program can act on a one-word reply such as BOOK, but one word cannot carry a destination, a date and a time. For
# those the model has to emit something with named parts. In this lesson you write the code that reads such a reply, and
# that says no to a bad one.
#
# **You will build** `extract_json` and `validate`. **Further:** `check_field`, `to_booking` and `ask_until_valid`.
# **Time:** {time}.

# %%
import datetime
import json
import math
import re
from collections.abc import Callable
from typing import Any

from IPython.display import display

from course import load_model
from course.views import chip, code, join, panel, results, structure_view, table
from course.worlds.flights import CITIES, TODAY
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## Just ask for it
#
# **JSON** is a way to write dicts, lists, strings and numbers as text, and `json.loads` reads it. JSON calls a dict an
# **object** and a list an **array**. Here are three polite ways to ask for a booking's details, and a program that
# expects to find them in the reply.

# %% tags=["live"] minutes=2
model = load_model()

replies = []
for wish in (
    "Please give me the destination, date and time.",
    "Please put the destination, date and time in JSON.",
    "Could you turn that into JSON for my program?",
):
    question = f"I need to fly to Lisbon on 2027-03-04 at 3 p.m.\n\n{wish}"
    said = model.chat([{"role": "user", "content": question}], max_tokens=75)
    replies.append(said)
    try:
        details = json.loads(said)
        outcome = chip(f"{details['destination']}, {details['date']}, {details['time']}", "good")
    except (ValueError, KeyError, TypeError) as problem:
        outcome = chip(f"{type(problem).__name__}: {problem}", "bad")
    display(panel(wish, results({"the model emits": said, "the program gets": outcome})))

# %% [markdown]
# The second wording usually works, and the others do not. One gets prose with no details in it. One gets JSON inside
# other text and a **code fence** (a pair of lines with three backticks), with field names that the model invented.
#
# A better prompt makes such replies rarer, but the program still has to tell a good one from a bad one. It cannot do
# that for free text, where anything goes. **A fixed shape is what makes refusal possible.** The program puts each reply
# through three **gates**: functions that let a reply through, or refuse it and say why.
#
# {diagram three_gates}
#
# The agreed shape is written down as a **schema**. You will learn its words below, and can probably guess most of them.
# The prompt now has one example too, which this small model follows better than any instruction.

# %%
BOOKING_SCHEMA = {
    "type": "object",
    "properties": {
        "destination": {"type": "string"},
        "date": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
        "time": {"type": "string"},
    },
    "required": ["destination", "date", "time"],
    "additionalProperties": False,
}


def booking_prompt(request: str, example_time: str = "8 a.m.") -> list[dict[str, str]]:
    example = {"destination": "Lima", "date": "2027-03-05", "time": example_time}
    return [
        {
            "role": "system",
            "content": "Copy the destination, date and time from the message into JSON.",
        },
        {"role": "user", "content": "A seat to Lima on 2027-03-05 at 8 a.m., please."},
        {"role": "assistant", "content": json.dumps(example)},
        {"role": "user", "content": request},
    ]


# %% [markdown]
# ## Play: get past the gates
#
# The buttons in the first row load replies that were written for this lesson. **Ask the model** gets a real one.
#
# 1. Edit the first reply until all three gates accept it. In the airline's world, today is 1 March 2027.
# 2. Ask the model for the flight to Berlin, where this airline does not fly. Which gate stops it?
# 3. Ask it for "Paris on 2027-03-03, please." Does any gate stop that? Should one?

# %% tags=["live"] minutes=5
structure_view(
    demo.extract_json,
    demo.validate,
    lambda fields: demo.to_booking(fields, TODAY, list(CITIES)),
    BOOKING_SCHEMA,
    examples={
        "Wrong fields": 'Sure! {"city": "Oslo", "date": "Tuesday", "time": 15}',
        "Cut off": '{"destination": "Oslo", "date": "2027-03-04", "time": "3 p',
        "Good": '{"destination": "oslo", "date": "2027-03-04", "time": "3 p.m."}',
    },
    ask=lambda text: model.chat(booking_prompt(text), max_tokens=48),
)

# %% [markdown]
# ## Gate 1: find the object
#
# `json.loads` wants JSON and nothing else. A decoder's `raw_decode` starts where you say, reads one value, and tells
# you where that ended.

# %%
toy_reply = 'Sure! {"seats": 2} Anything else?'
toy_value, toy_end = json.JSONDecoder().raw_decode(toy_reply, 6)
results({"the value": toy_value, "it ends at": toy_end, "not read": toy_reply[toy_end:]})

# %% [markdown]
# There is a trap. Python also reads `NaN` ("not a number"), `Infinity` and `-Infinity`, which are not JSON. Every `<`
# and `>` with NaN is false, so no limit stops it.

# %%
toy_fare = json.loads('{"fare": NaN}')["fare"]
results({"the fare": toy_fare, "is it below 0?": toy_fare < 0, "is it above 900?": toy_fare > 900})

# %% [markdown]
# ### Exercise: `extract_json` (easy, 10 minutes)
#
# Return, as a dict, the JSON object that starts at the first `{` in `reply`. Ignore all text before and after it.
# Raise `ValueError` if:
#
# - there is no `{`;
# - what starts there is not a whole, correct JSON object. Do not repair it, and do not look for another one. A reply
#   cut off at `{"seats": 1` may have been the start of 12;
# - it holds `NaN`, `Infinity` or `-Infinity` as a value, at any depth. Inside a string, those are only words.
#
# ````python
# extract_json('Sure!\n```json\n{"seats": 2}\n```')   # {"seats": 2}
# extract_json('{"seats": 2,}')                       # raises ValueError
# ````
#
# Useful: `json.JSONDecoder(parse_constant=f)` calls `f(word)` when it meets one of those three values. The decoder's
# own errors are already `ValueError`s.


# %% exercise="extract_json"
def extract_json(reply: str) -> dict[str, Any]:
    """The JSON object that starts at the first {, or ValueError."""

    # BEGIN SOLUTION
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    start = reply.find("{")
    if start < 0:
        raise ValueError("the reply holds no JSON object")
    decoder = json.JSONDecoder(parse_constant=refuse)
    try:
        return decoder.raw_decode(reply, start)[0]
    except RecursionError:  # A model that repeats "[" for ever. Callers expect only ValueError.
        raise ValueError("the JSON is nested too deeply") from None
    # END SOLUTION


# %% tags=["live"]
found_objects, rows = [], []
for number, said in enumerate(replies, 1):
    try:
        found_objects.append(mine.extract_json(said))
        rows.append({"reply": number, "gate 1": chip("found", "good"), "": code(found_objects[-1])})
    except ValueError as problem:
        rows.append({"reply": number, "gate 1": chip("refused", "bad"), "": problem})
table(rows)

# %% [markdown]
# ## Gate 2: check the shape
#
# Any object gets through the first gate, whatever is in it. The schema says which ones we want. The standard for this
# is **JSON Schema**: a schema is a dict, and each of its keys, called a **keyword**, is one rule. `{"type": "integer",
# "minimum": 1}` accepts `2`, and refuses `0` and `"two"`.
#
# Why would a model break such a rule? Often because it copies faithfully what a person said. This airline sells at most
# nine seats at once, has two cabins, and has flight numbers that start with ZX.

# %% tags=["live"]
field_rules = {
    "seats": {"type": "integer", "minimum": 1, "maximum": 9},
    "cabin": {"enum": ["economy", "business"]},
    "flight": {"type": "string", "pattern": "^ZX[0-9]+$"},
}
group_request = "Our choir needs 40 seats in first class on flight 41."
group_prompt = [
    {"role": "system", "content": "Copy the seats, cabin and flight from the message into JSON."},
    {"role": "user", "content": "2 seats in economy on ZX17, please."},
    {"role": "assistant", "content": '{"seats": 2, "cabin": "economy", "flight": "ZX17"}'},
    {"role": "user", "content": group_request},
]
group_reply = model.chat(group_prompt, max_tokens=32)
results({"the traveller writes": group_request, "the model emits": group_reply})

# %% [markdown]
# That is good JSON, and the airline cannot sell it. A schema can say why.
#
# Five keywords are *flat*: they look at one value as a whole.
#
# | Keyword | Applies to | The value must |
# | --- | --- | --- |
# | `type` | any value | have this type or, given a list of types, one of them |
# | `enum` | any value | equal one of the values in this list |
# | `minimum`, `maximum` | numbers | be at least, or at most, this |
# | `pattern` | strings | hold a match for this regular expression, as `re.search` finds one |
#
# The types are `"string"`, `"number"`, `"integer"`, `"boolean"`, `"null"` (`None`), `"array"` and `"object"`.
#
# `check_field(value, schema)` tests these five, and returns a list of messages, one for each rule that is broken.
#
# ### Where Python and JSON differ (optional)
#
# They disagree on one point. To Python, `True` is the integer 1, so a simple check books `true` seats.
# The helper below compares values as JSON does.


# %%
def same_json(a: Any, b: Any) -> bool:
    """Like ==, except that True is not 1 and False is not 0, at any depth."""
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same_json, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same_json(a[key], b[key]) for key in a)
    return a == b and isinstance(a, bool) == isinstance(b, bool)


results({"[True] == [1]": [True] == [1], "same_json([True], [1])": same_json([True], [1])})

# %% [markdown]
# ### Exercise: `check_field` (medium, 20 minutes, optional)
#
# Check `value` against the five keywords in the table. Return a list of messages: empty if it obeys them all, and
# otherwise with at least one string that says what is wrong, in your own words.
#
# - Any keyword may be absent. Ignore all others, such as `description`.
# - A keyword says nothing about a value that it does not apply to: `"a"` obeys `{"minimum": 5}`.
# - A number is an `int` or a `float`, but not `True`, `False`, NaN or an infinity.
# - An integer is a number with no fraction. So `True` is no integer, and `1.0` is one.
# - For `enum`, compare with `same_json`.
# - A pattern is not **anchored**: it may match anywhere, unless it has its own `^` (start) and `$` (end).
# - Use no schema library, and leave both arguments unchanged.
#
# ```python
# check_field(2, {"type": "integer", "minimum": 1})   # []
# check_field(0, {"type": "integer", "minimum": 1})   # ["0 is below the minimum 1"]
# check_field(None, {"type": ["string", "null"]})     # []
# ```


# %% exercise="check_field"
def check_field(value: Any, schema: dict[str, Any]) -> list[str]:
    """What is wrong with one value, by type, enum, minimum, maximum and pattern."""
    # BEGIN SOLUTION
    is_number = type(value) in (int, float) and abs(value) < math.inf
    classes = {"string": str, "boolean": bool, "null": type(None), "array": list, "object": dict}
    has_type = {name: isinstance(value, kind) for name, kind in classes.items()}
    has_type |= {"number": is_number, "integer": is_number and value % 1 == 0}
    errors = []
    if "type" in schema:
        names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
        if not any(has_type[name] for name in names):
            errors.append(f"{value!r} is not of type {' or '.join(names)}")
    if "enum" in schema and not any(same_json(value, option) for option in schema["enum"]):
        errors.append(f"{value!r} is not one of {schema['enum']}")
    if is_number and "minimum" in schema and value < schema["minimum"]:
        errors.append(f"{value} is below the minimum {schema['minimum']}")
    if is_number and "maximum" in schema and value > schema["maximum"]:
        errors.append(f"{value} is above the maximum {schema['maximum']}")
    if isinstance(value, str) and "pattern" in schema and not re.search(schema["pattern"], value):
        errors.append(f"{value!r} does not match {schema['pattern']}")
    return errors
    # END SOLUTION


# %% [markdown]
# ### The flat keywords at work
#
# Here is `check_field` on each value that the model emitted for the group of 40.

# %% tags=["live"]
rows = []
for field, emitted in mine.extract_json(group_reply).items():
    faults = mine.check_field(emitted, field_rules.get(field, {}))
    verdict = chip("; ".join(faults), "bad") if faults else chip("fits", "good")
    rows.append({"field": field, "the model emitted": code(repr(emitted)), "check_field": verdict})
table(rows)

# %% [markdown]
# ### Schemas inside schemas
#
# Four more keywords look inside a value.
#
# | Keyword | Applies to | Means |
# | --- | --- | --- |
# | `properties` | dicts | a schema for each key that it lists, if that key is there |
# | `required` | dicts | these keys must be there, with any value, even `None` |
# | `additionalProperties` | dicts | the rule for keys that `properties` does not list |
# | `items` | lists | a schema for every item |
#
# `additionalProperties` has three forms. `True`, the default, allows unlisted keys. `False` refuses them. A schema
# allows them if their values fit it. `BOOKING_SCHEMA`, near the top of this lesson, uses three of the four.
#
# "Not a string" is little help when there are twenty strings. So each message gives a **path**: the keys and list
# positions that lead to the fault. By convention `$` is the whole value, and `$.legs[0].gate` is
# `value["legs"][0]["gate"]`.
#
# ### Exercise: `validate` (hard, 20 minutes)
#
# Check `value` against all nine keywords, at every depth. Return a list of strings, empty if the value is valid.
#
# - Report every faulty place, each in a message of its own, and not only the first. If a dict or list
#   itself breaks a flat keyword, you need not look inside it.
# - A message holds the whole path: every key and every position, counted from 0. For a key that is missing or not
#   allowed, that includes the key. The punctuation and the other words are up to you.
# - Go by what the value is. `required` applies to a dict even if the schema has no `type`, and to nothing else.
# - The empty schema `{}` allows anything. The check uses `True` and `False` only under `additionalProperties`.
# - Use no schema library, and leave both arguments unchanged.
# - The check supplies a working `check_field`. If you skipped it, run `check_field = mine.check_field` before you try
#   your own function in a cell.
#
# ```python
# validate({"destination": "Oslo", "date": "Tuesday", "pets": 1}, BOOKING_SCHEMA)
# # ["$.time: is required", "$.date: 'Tuesday' does not match ...", "$.pets: is not allowed"]
# validate({"legs": ["Oslo", 7]}, {"properties": {"legs": {"items": {"type": "string"}}}})
# # ["$.legs[1]: 7 is not of type string"]
# ```
#
# Useful: a helper that takes the path so far, and calls itself on each part of the value.


# %% exercise="validate"
def validate(value: Any, schema: dict[str, Any]) -> list[str]:
    """Everything that is wrong with a value, each message naming its path."""

    # BEGIN SOLUTION
    def errors_at(path: str, value: Any, schema: dict[str, Any] | bool) -> list[str]:
        if isinstance(schema, bool):
            return [] if schema else [f"{path}: is not allowed"]
        errors = [f"{path}: {message}" for message in check_field(value, schema)]
        if isinstance(value, dict):
            errors += [
                f"{path}.{key}: is required"
                for key in schema.get("required", [])
                if key not in value
            ]
            for key, item in value.items():
                part = schema.get("properties", {}).get(
                    key, schema.get("additionalProperties", True)
                )
                errors += errors_at(f"{path}.{key}", item, part)
        if isinstance(value, list):
            for place, item in enumerate(value):
                errors += errors_at(f"{path}[{place}]", item, schema.get("items", True))
        return errors

    return errors_at("$", value, schema)
    # END SOLUTION


# %% [markdown]
# Here it is on the objects from the start of the lesson, and then on a trip with two legs, where the path matters: one
# `to` is fine and the other is not.


# %% tags=["live"]
def show_validation(candidate: dict[str, Any], schema: dict[str, Any]) -> None:
    errors = mine.validate(candidate, schema)
    verdict = chip("refused", "bad") if errors else chip("valid", "good")
    reasons = code("".join(f"\n{error}" for error in errors))
    display(results({"the model emitted": candidate, "gate 2": join(verdict, reasons)}))


for candidate in found_objects:
    show_validation(candidate, BOOKING_SCHEMA)

# %% tags=["live"]
leg_schema = {"properties": {"to": {"enum": list(CITIES)}}, "required": ["to", "date"]}
trip_schema = {"properties": {"legs": {"type": "array", "items": leg_schema}}, "required": ["legs"]}

two_legs = [{"to": "Lima", "date": "2027-03-05"}, {"to": "Paris", "date": "2027-03-09"}]
trip_prompt = [
    {"role": "system", "content": "Copy each leg of the trip into JSON."},
    {"role": "user", "content": "Lima on 2027-03-05, then Paris on 2027-03-09."},
    {"role": "assistant", "content": json.dumps({"legs": two_legs})},
    {"role": "user", "content": "Oslo on 2027-03-02, then Berlin on the 6th."},
]
show_validation(mine.extract_json(model.chat(trip_prompt, max_tokens=70)), trip_schema)

# %% [markdown]
# ## Gate 3: valid is not the same as right
#
# `{"destination": "Atlantis", "date": "2027-02-30", "time": "after lunch"}` fits our schema. Whether a day exists,
# whether it has passed and where the airline flies this week are facts about the world, and code has to check them.
#
# The airline also wants `15:00` where the traveller says "3 p.m.". Should the model convert it? Below, the prompt's
# example shows it what to do: first to convert the time, then only to copy it.

# %% tags=["live"]
request = "I need to fly to Lisbon on 2027-03-04 at 3 p.m."
converted = model.chat(booking_prompt(request, example_time="08:00"), max_tokens=48)
copied = model.chat(booking_prompt(request), max_tokens=48)
results({"the traveller writes": request, "the model converts": converted, "it copies": copied})

# %% [markdown]
# Converting, this model often forgets the "p.m.", and no gate can refuse that: `3:00` is a real time. It is far
# better at copying.
#
# So divide the work: **the model copies, and code computes.** The third gate, `to_booking`, does the computing. It
# turns "3 p.m." into `15:00`, and refuses a city, a day or a time that cannot be right.
#
# ### Splitting a time (optional)
#
# This helper splits a time into its parts.


# %%
def split_time(text: str) -> tuple[int, int | None, str | None]:
    """The hour, the minute or None, and "am", "pm" or None. They may make no sense together."""
    plain = text.lower().replace(".", "").strip()
    match = re.fullmatch(r"([0-9]{1,2})(?::([0-9]{2}))? ?(am|pm)?", plain)
    if not match:
        raise ValueError(f"time: {text!r} is not written like 3 p.m. or 15:00")
    return int(match[1]), int(match[2]) if match[2] else None, match[3]


table(
    [
        dict(zip(["text", "hour", "minute", "am or pm"], [text, *split_time(text)], strict=True))
        for text in ("3 p.m.", "9:05AM", "15:00", "3")
    ]
)

# %% [markdown]
# ### Exercise: `to_booking` (medium, 15 minutes, optional)
#
# `fields` has passed `BOOKING_SCHEMA`. Return a new dict with the same three keys, each holding a string.
#
# - `destination` must be one of `cities`, in any letter case. Return it as it is written in `cities`.
# - `date` must be a real day, later than `today`. Return it as it is.
# - `time` comes back as `HH:MM` on the 24-hour clock (a.m. is before noon, and p.m. after). Minutes go up to 59.
#   - With a.m. or p.m., the hour is from 1 to 12 and minutes are optional. 12 a.m. is `00:00`, and 12 p.m. is `12:00`.
#   - Without, the hour is from 0 to 23 and minutes are needed: a bare `"3"` could mean two things.
#
# Refuse anything else with a `ValueError` whose message holds the field's name: `destination`, `date` or `time`.
# Leave the arguments unchanged.
#
# ```python
# fields = {"destination": "oslo", "date": "2027-03-04", "time": "3 p.m."}
# to_booking(fields, datetime.date(2027, 3, 1), ["Oslo"])
# # {"destination": "Oslo", "date": "2027-03-04", "time": "15:00"}
# ```
#
# Useful: `datetime.date.fromisoformat(text)` gives a date, or a `ValueError` that does not name your field.


# %% exercise="to_booking"
def to_booking(fields: dict[str, str], today: datetime.date, cities: list[str]) -> dict[str, str]:
    """The booking that the fields describe, or ValueError naming the field that cannot be right."""
    # BEGIN SOLUTION
    city = {name.lower(): name for name in cities}.get(fields["destination"].lower())
    if city is None:
        raise ValueError(
            f"destination: {fields['destination']!r} is not one of {', '.join(cities)}"
        )
    try:
        day = datetime.date.fromisoformat(fields["date"])
    except ValueError:
        raise ValueError(f"date: {fields['date']} is not on the calendar") from None
    if day <= today:
        raise ValueError(f"date: {day} is not after today, {today}")
    hour, minute, half = split_time(fields["time"])
    is_clear = 1 <= hour <= 12 if half else minute is not None and hour <= 23
    if not is_clear or (minute or 0) > 59:
        raise ValueError(f"time: {fields['time']!r} is not a clear time of day")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    return {"destination": city, "date": day.isoformat(), "time": f"{hour:02}:{minute or 0:02}"}
    # END SOLUTION


# %% [markdown]
# ### The three gates in a row
#
# Each gate refuses in the same way, with a `ValueError`. In the airline's world, `TODAY` is 1 March 2027.


# %% tags=["live"]
def read_booking(reply: str) -> dict[str, str]:
    fields = mine.extract_json(reply)
    if errors := mine.validate(fields, BOOKING_SCHEMA):
        raise ValueError("; ".join(errors))
    return mine.to_booking(fields, TODAY, list(CITIES))


rows = []
for request in (
    "I need to fly to Lisbon on 2027-03-04 at 3 p.m.",
    "Fly me to Berlin on 2027-03-04 at 3 p.m.",
    "Paris on 2027-03-03, please.",
):
    try:
        booking = read_booking(model.chat(booking_prompt(request), max_tokens=48))
        outcome = chip(", ".join(booking.values()), "good")
    except ValueError as problem:
        outcome = chip(problem, "bad")
    rows.append({"the traveller writes": request, "after the three gates": outcome})
table(rows, marked={2: "info"})

# %% [markdown]
# Lisbon at `15:00` is right, and Berlin is rightly refused. Now look at Paris. The traveller gave no time, and the
# model usually fills the gap with one, often the example's. It passes all three gates. They check that a booking is
# *possible*, and none of them has seen what the traveller said.
#
# ## Send the errors back (optional)
#
# A refusal need not be the end. Your messages say what is wrong and where, so the program can show them to the model
# and ask again. The model remembers nothing, so the conversation must hold its failed reply too. And it may never get
# it right, so there must be a limit.
#
# ### Exercise: `ask_until_valid` (medium, 10 minutes)
#
# `ask(messages)` is the model: it returns the text of a reply. `read(reply)` returns a result, or raises `ValueError`
# as `read_booking` does. Ask with `messages`, and return the result of the first reply that `read` accepts.
#
# - After a refused reply, add two messages and ask again: the reply, unchanged, with the role `"assistant"`, then a
#   `"user"` message whose `content` includes `str(error)`. Earlier attempts stay in the conversation.
# - Ask at most `max_attempts` times in all, which is at least 1. If every reply is refused, raise `ValueError`.
# - Catch only `read`'s `ValueError`. Let any error from `ask` through, and any other from `read`: the model cannot
#   fix a lost connection or a bug.
# - The list `messages` is left unchanged.
#
# ```python
# # If the replies are "Sure!" and then '{"seats": 2}':
# ask_until_valid(ask, messages, extract_json)
# # {"seats": 2}, after asking twice
# ask_until_valid(ask, messages, extract_json, max_attempts=1)
# # raises ValueError
# ```


# %% exercise="ask_until_valid"
def ask_until_valid(
    ask: Callable[[list[dict[str, str]]], str],
    messages: list[dict[str, str]],
    read: Callable[[str], Any],
    max_attempts: int = 3,
) -> Any:
    """Ask until a reply can be read, telling the model what was wrong with each one that cannot."""
    # BEGIN SOLUTION
    for _ in range(max_attempts):
        reply = ask(messages)
        try:
            return read(reply)
        except ValueError as error:
            messages = [
                *messages,
                {"role": "assistant", "content": reply},
                {
                    "role": "user",
                    "content": f"That was refused: {error}\nReply with the corrected JSON.",
                },
            ]
    raise ValueError(f"No valid reply in {max_attempts} attempts.")
    # END SOLUTION


# %% tags=["live"] minutes=2
def ask_and_show(messages: list[dict[str, str]]) -> str:
    reply = model.chat(messages, max_tokens=48)
    display(results({"the model is told": messages[-1]["content"], "it emits": reply}))
    return reply


for request in (
    "Two seats to Oslo on 2027-03-02 at 9:30 am, by the window.",
    "Fly me to Berlin on 2027-03-04 at 3 p.m.",
):
    try:
        booking = mine.ask_until_valid(ask_and_show, booking_prompt(request), read_booking)
        display(panel("Accepted", code(booking), "good"))
    except ValueError as problem:
        display(panel("Refused", problem, "bad"))

# %% [markdown]
# What happens depends on the words of your errors. This small model often just repeats itself. It may even satisfy the
# gates by copying the example's flight to Lima, which nobody asked for. And no retry can fix Berlin: the traveller has
# to hear that error.
#
# ## Question
#
# A traveller writes "Paris on 2027-03-03, please." The model emits
# `{"destination": "Paris", "date": "2027-03-03", "time": "08:00"}`, and all three gates accept it. In three or four
# sentences: what have the gates shown and what have they not, and what would you change so that this traveller is not
# put on a flight that they never asked for?

# %% [markdown] tags=["written"]
# **Model answer.** The gates have shown that the reply is JSON, has the agreed shape, and names a served city, a future
# day and a real time. They have not shown that it is what the traveller asked for: they never see the request, and the
# time was invented. I would let `time` be `null` and have the program ask the traveller when it is. Since the model
# may still invent one, the program should also check that the copied time occurs in the request, or show the booking
# for confirmation before it acts.
#
# **Rubric.** 1 point: the gates show that the booking is well formed and possible, not that it matches the request.
# 1 point: a change in the program that would help, such as a way to say "not given", a comparison with the request, or
# a confirmation. More retries or a stricter prompt alone earn nothing.

# %% [markdown]
# ## Recap
#
# - A fixed shape lets the program refuse a reply, and say exactly why. Refuse broken output: never repair it.
# - Valid is not the same as right. Code checks what a schema cannot, and some mistakes pass every check.
# - The model copies, and code computes.
#
# **Try it.** Write a fourth gate that sees the request too, and refuses a time that does not occur in it. Does it stop
# the Paris booking? Which honest replies does it refuse?
#
# **Read more.** [Understanding JSON Schema](https://json-schema.org/understanding-json-schema) covers the other
# keywords. Yours have the meaning of its 2020-12 version, except that patterns are Python's and not JavaScript's. In a
# real project, use a library such as [jsonschema](https://python-jsonschema.readthedocs.io/).
#
# **Next:** [5. Constrained decoding](05_constrained_decoding.ipynb), on making a badly shaped reply impossible.

# %%
progress()
