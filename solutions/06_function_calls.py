# %% [markdown]
# # 6. Function calls
#
# You can now get a fixed shape out of a model. One shape matters more than any other: the name of a function, and the
# arguments for it. In this lesson you write the code that finds such calls in a model's text, and follow one all the
# way to its result.
#
# **You will build** `read_call` and `parse_tool_calls`. **Further:** `tool_schema`, `read_envelope` and
# `write_results`.
# **Time:** {time}.

# %%
import inspect
import json
import re
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin, get_type_hints

from course import connect, load_model
from course.agent import assistant_message, chat_tools, wrap
from course.views import bookings_table, envelopes_view, results, table
from course.worlds.flights import Airline, example, flight_schemas, flight_tools
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## A perfect call
#
# A **tool** is a function that a program offers to a model. We offer one, `book_flight`. A model this small needs to
# see a tool used once, so the chat starts with an example that we wrote.
#
# From here on, lessons reach the model through `connect()`. It starts a small web server inside this notebook, which
# talks the way that OpenAI's service does. The model is still the one on your computer.

# %% tags=["live"]
llm = connect()
airline = Airline()

booked = {"booking": "M3T8", "flight": "QB17", "seat": "4C", "status": "booked"}
booking_step = ("book_flight", {"flight": "QB17"}, booked)
chat = [
    {"role": "system", "content": "You are a flight assistant."},
    *example("Book flight QB17.", booking_step, reply="Booked. Your reference is M3T8."),
    {"role": "user", "content": "Book flight ZX59."},
]
raw_reply = llm.chat(chat, tools=chat_tools(flight_schemas("book_flight")), max_tokens=60)
print(raw_reply)

# %% tags=["live"]
bookings_table(airline.bookings())

# %% [markdown]
# The right function, the right flight, valid JSON, and no booking. A **function call**, or **tool call**, calls
# nothing. It is a structure that names a function, and the model emitted it token by token, like any other text.
#
# Everything else is the program's work, and this lesson goes through it in order.
#
# {diagram call_and_result}
#
# ## Describe a tool
#
# The model never sees your function. It sees a **tool schema**: a name, a description, and a JSON Schema for the
# arguments. A schema written by hand is soon out of date, so `tool_schema` makes one from the function itself.
#
# ### What Python knows about a function (optional)
#
# Python can tell you all that is needed:


# %%
def add_bags(booking: str, size: Literal["cabin", "hold"], count: int = 1) -> str:
    """Add bags to a booking.

    This line is for programmers.
    """
    return f"Added {count} {size} bags to {booking}."


toy_parameters = inspect.signature(add_bags).parameters
results(
    {
        "add_bags.__name__": add_bags.__name__,
        "inspect.getdoc(add_bags)": repr(inspect.getdoc(add_bags)),
        "get_type_hints(add_bags)": get_type_hints(add_bags),
        'toy_parameters["count"].default': toy_parameters["count"].default,
        "size has no default": toy_parameters["size"].default is inspect.Parameter.empty,
        'get_origin(Literal["cabin", "hold"])': get_origin(Literal["cabin", "hold"]),
        'get_args(Literal["cabin", "hold"])': get_args(Literal["cabin", "hold"]),
        "get_origin(list[int])": get_origin(list[int]),
        "get_args(list[int])": get_args(list[int]),
    }
)

# %% [markdown]
# ### Exercise: `tool_schema` (medium, 15 minutes, optional)
#
# Return the schema of `function`, without calling it, with exactly the keys shown here:
#
# ```python
# tool_schema(add_bags)
# # {"name": "add_bags",
# #  "description": "Add bags to a booking.",
# #  "input_schema": {
# #    "type": "object",
# #    "properties": {
# #      "booking": {"type": "string"},
# #      "size": {"type": "string",
# #               "enum": ["cabin", "hold"]},
# #      "count": {"type": "integer"}},
# #    "required": ["booking", "size"],
# #    "additionalProperties": False}}
# ```
#
# - The description is the first line of `inspect.getdoc(function)`, or `""` if there is no docstring.
# - Every parameter is a property. Those with no default are `required`, in any order. `None` is a default too.
# - `str`, `int`, `float` and `bool` are in `JSON_TYPES`. A `Literal` of strings is as above. `list[X]` is
#   `{"type": "array", "items": ...}`, with the schema of `X` as its items.
# - A parameter with no type, or with any other (such as `dict` or `Literal[1, 2]`), raises `TypeError`. A guess would
#   mislead the model.
# - An annotation may be written in quotes, as in `count: "int"`. `get_type_hints` resolves those.

# %%
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


# %% exercise="tool_schema"
def tool_schema(function: Callable[..., Any]) -> dict[str, Any]:
    """Describe a typed function to a model."""

    # BEGIN SOLUTION
    def schema_of(kind):
        origin, inner = get_origin(kind), get_args(kind)
        if origin is Literal and all(isinstance(choice, str) for choice in inner):
            return {"type": "string", "enum": list(inner)}
        if origin is list and inner:
            return {"type": "array", "items": schema_of(inner[0])}
        if kind not in JSON_TYPES:
            raise TypeError(f"{function.__name__} has a parameter with no schema: {kind}")
        return {"type": JSON_TYPES[kind]}

    hints, parameters = get_type_hints(function), inspect.signature(function).parameters
    shape = {
        "type": "object",
        "properties": {name: schema_of(hints.get(name)) for name in parameters},
        "required": [name for name, one in parameters.items() if one.default is one.empty],
        "additionalProperties": False,
    }
    description = (inspect.getdoc(function) or "").split("\n")[0]
    return {"name": function.__name__, "description": description, "input_schema": shape}
    # END SOLUTION


# %% [markdown]
# ### A real tool's schema
#
# Here is the airline's real `book_flight`. `chat_tools` puts schemas in the wrapping that the server expects.

# %% tags=["live"]
book_flight = flight_tools(airline, user="ada")["book_flight"]
offered = chat_tools([mine.tool_schema(book_flight)])
print(json.dumps(offered, indent=2))

# %% [markdown]
# ## Play: from tokens to a turn
#
# The model's text has some way to go before a program can use it. A server finds the calls in it, and sends them in
# JSON of its own design, which we call an **envelope**. Your program reads the envelope, and gets a **turn**: some
# text, some calls, and the reason that the model stopped.
#
# Here is that whole path, with finished versions of this lesson's functions. Change the envelope:
# what stays the same? Then try **Cut off** and **Thinking aloud**, or edit the text yourself.

# %% tags=["live"]
envelopes_view(
    load_model(),
    demo.parse_tool_calls,
    demo.read_envelope,
    demo.write_results,
    raw_reply,
)

# %% [markdown]
# ## Read a call
#
# For the rest of the course, a **call** is one of these two dicts. Its **id** is a label that pairs it with its result.
#
# ```python
# {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX59"}}
# {"id": "c2", "name": "book_flight", "arguments": None, "error": "Not valid JSON."}
# ```
#
# A call that cannot be read is *reported*. If you dropped it, the model would never learn that it failed. If you
# repaired it, `{"flight": "ZX5`, cut off on its way to `ZX59`, would become a valid request for some other flight.
#
# OpenAI's services send the arguments as a string of JSON, and other servers copy them, not always well. Every rule
# below comes from a bug in a real program. Here are two helpers. `STRICT_JSON` refuses `NaN`, which is not JSON
# although `json.loads` accepts it. `json_text` is for servers that send the arguments already decoded.


# %%
def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def json_text(arguments: Any) -> str | None:
    """Text and None stay as they are. Anything else is written as JSON."""
    return arguments if isinstance(arguments, str | None) else json.dumps(arguments)


STRICT_JSON = json.JSONDecoder(parse_constant=_refuse_constant)
results({"decoded": STRICT_JSON.decode('{"flight": "ZX59"}')})

# %% [markdown]
# ### Exercise: `read_call` (easy, 10 minutes)
#
# Return a call with this id and name. Never raise. (`STRICT_JSON.decode` raises `ValueError` for text that is not JSON,
# and `RecursionError` for thousands of `[` in a row, which a model that repeats itself can emit.)
#
# - If `arguments` is the JSON text of an object, that object is the call's arguments. There is no `"error"` key.
# - `""` and `None` mean `{}`. Some servers send them for a tool that takes nothing.
# - Anything else gives `"arguments": None` and an `"error"`, in words of your own. That covers broken or cut-off JSON,
#   `NaN`, and JSON that is not an object, such as `null`, a list or a string. Repair nothing, and do not decode twice,
#   even if the string holds more JSON.
#
# ```python
# read_call("c1", "book_flight", '{"flight": "ZX59"}')
# # {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX59"}}
# ```


# %% exercise="read_call"
def read_call(call_id: str, name: str, arguments: str | None) -> dict[str, Any]:
    """Make a call from its arguments' JSON text."""
    # BEGIN SOLUTION
    call = {"id": call_id, "name": name, "arguments": None}
    try:
        value = STRICT_JSON.decode(json_text(arguments) or "{}")
    except (ValueError, RecursionError) as error:
        return call | {"error": f"The arguments are not valid JSON: {error}"}
    if not isinstance(value, dict):
        return call | {"error": "The arguments must be a JSON object."}
    return call | {"arguments": value}
    # END SOLUTION


# %% [markdown]
# ## Find the calls in raw text
#
# Before a server can send you a call, it has to find it in the model's text. One reply may hold prose and several
# calls. Some models also think aloud between `<think>` and `</think>`, and a call that they draft there is not a
# request.
#
# Searching for the closing tag looks like enough. But the arguments can hold anything that a traveller typed:

# %%
toy_text = '<tool_call>{"name": "add_note", "arguments": {"note": "a </tool_call>"}}</tool_call>'
results({"up to the first tag": toy_text[len("<tool_call>") : toy_text.find("</tool_call>")]})

# %% [markdown]
# Only a JSON reader knows where JSON ends. Here are two helpers for walking along a text, position by position.


# %%
def json_at(text: str, start: int) -> tuple[Any, int]:
    """The JSON value at `start` and the position after it and any spaces. Or (None, start)."""
    try:
        value, end = STRICT_JSON.raw_decode(text, len(text) - len(text[start:].lstrip()))
    except (ValueError, RecursionError):
        return None, start
    return value, len(text) - len(text[end:].lstrip())


def after(text: str, tag: str, start: int) -> int:
    """The position after the first `tag` from `start` on, or else the end of the text."""
    return text.index(tag, start) + len(tag) if tag in text[start:] else len(text)


toy_value, toy_end = json_at(toy_text, len("<tool_call>"))
results({"the value": toy_value, "what follows it": toy_text[toy_end:]})

# %% [markdown]
# One more trap. Some chat templates end the *prompt* with `<think>`, so the model's text begins in the middle of a
# thought, and holds only the closing tag. This helper finds where the real reply starts.


# %%
def reply_start(text: str) -> int:
    """The position after a </think> that comes before any <think>, or else 0."""
    at = 0
    while tag := re.compile("<tool_call>|</?think>").search(text, at):
        if tag[0] != "<tool_call>":
            return tag.end() if tag[0] == "</think>" else 0
        _, at = json_at(text, tag.end())  # A tag inside a call's JSON is just text.
    return 0


toy_thought = "Shall I book ZX59? No, ask first.</think>Which day?"
results({"the reply": toy_thought[reply_start(toy_thought) :]})

# %% [markdown]
# ### Exercise: `parse_tool_calls` (hard, 20 minutes)
#
# Read `text` from left to right, starting at `reply_start(text)`, and return `(prose, calls)`.
#
# - A well-formed call is `<tool_call>`, a JSON object with a string `name` and an object `arguments`, then
#   `</tool_call>`. White space may surround the JSON. A tag inside one of its strings is just text, and other keys
#   are ignored.
# - Any other `<tool_call>` starts a malformed call, which runs through the next `</tool_call>`, or to the end if there
#   is none. Report it as a call with `"name": ""`, `"arguments": None` and an `"error"` in your own words, and read on.
#   If its JSON is valid but has the wrong shape, you may start to look for that tag after the JSON.
# - The ids are `"call_0"`, `"call_1"` and so on, in order, malformed calls included.
# - From `<think>` through the next `</think>`, or to the end if there is none, everything is dropped, calls too.
# - `prose` is all the rest, joined with nothing in between, and stripped of white space at its two ends.
#
# ```python
# parse_tool_calls('Wait. <tool_call>{"name": "help", "arguments": {}}</tool_call>')
# # ("Wait.", [{"id": "call_0", "name": "help", "arguments": {}}])
# ```


# %% exercise="parse_tool_calls"
def parse_tool_calls(text: str) -> tuple[str, list[dict[str, Any]]]:
    """Split a model's raw text into its prose and its calls."""
    # BEGIN SOLUTION
    prose, calls, at = "", [], reply_start(text)
    while at < len(text):
        if text.startswith("<think>", at):
            at = after(text, "</think>", at)
        elif text.startswith("<tool_call>", at):
            call = {"id": f"call_{len(calls)}"}
            value, end = json_at(text, at + len("<tool_call>"))
            closed = text.startswith("</tool_call>", end)
            match value:
                case {"name": str(name), "arguments": dict(arguments)} if closed:
                    calls.append(call | {"name": name, "arguments": arguments})
                    at = end + len("</tool_call>")
                case _:
                    calls.append(call | {"name": "", "arguments": None, "error": "Malformed."})
                    at = after(text, "</tool_call>", at)
        else:
            prose += text[at]
            at += 1
    return prose.strip(), calls
    # END SOLUTION


# %% tags=["live"]
prose_found, calls_found = mine.parse_tool_calls(raw_reply)
_, calls_if_cut = mine.parse_tool_calls(raw_reply[:-20])  # As if a token limit had cut it off.
results({"prose": repr(prose_found), "calls": calls_found, "calls, if cut off": calls_if_cut})

# %% [markdown]
# ## Three envelopes
#
# A hosted service does that parsing for you, and sends an envelope. `llm.reply` makes one request and returns the
# response as a dict. Compare it with the raw text at the top.

# %% tags=["live"]
completion = llm.reply(chat, offered, temperature=0, max_tokens=60)
print(json.dumps(completion["choices"][0], indent=2))

# %% [markdown]
# That envelope is OpenAI's **Chat Completions**. OpenAI has a newer one, **Responses**, and Anthropic has **Messages**.
# We will call them `"chat"`, `"responses"` and `"anthropic"`. They use different words for the same turn. `wrap` writes
# a turn of our own in each:

# %%
toy_call = {"id": "c1", "name": "book_flight", "arguments": {"flight": "ZX59"}}
toy_turn = {"text": "One moment.", "calls": [toy_call], "stop": "calls"}
toy_envelopes = {name: wrap(name, toy_turn) for name in ("chat", "responses", "anthropic")}
results({name: json.dumps(envelope, indent=2) for name, envelope in toy_envelopes.items()})

# %% [markdown]
# `read_envelope` is the way back, so that the rest of the program need never know which service it is talking to. It
# gives a turn, `{"text": ..., "calls": [...], "stop": ...}`. The **stop** is `"calls"`, `"done"`, `"refusal"`, or
# `"length"` for a turn that was cut off.
#
# ### Reading an envelope (optional)
#
# Here is the code for the first envelope. It trusts the server's reason for stopping as little as it can:
#
# - `make_turn` looks at the calls themselves. Some servers say `"stop"` on a turn that has calls, or `"tool_calls"` on
#   one that has none.
# - Only the reasons in `ORDINARY_ENDS` mean that the model finished. After `"length"`, `"error"` or a word that we do
#   not know, the turn counts as cut off. It keeps its calls, and lesson 8 will refuse to run them.

# %%
ORDINARY_ENDS = ("stop", "tool_calls", "function_call", "eos")


def make_turn(
    text: str,
    calls: list[dict[str, Any]],
    refused: bool,
    cut_off: bool,
) -> dict[str, Any]:
    stop = "refusal" if refused else "length" if cut_off else "calls" if calls else "done"
    return {"text": text, "calls": calls, "stop": stop}


def read_chat(response: dict[str, Any]) -> dict[str, Any]:
    choice = response["choices"][0]
    message, reason = choice["message"], choice.get("finish_reason") or "stop"
    calls = []
    for call in message.get("tool_calls") or []:
        name, arguments = call["function"]["name"], call["function"].get("arguments")
        calls.append(read_call(call.get("id") or "", name, json_text(arguments)))
    refusal = message.get("refusal") or ""
    text = (message.get("content") or "") + refusal
    refused = bool(refusal) or reason == "content_filter"
    return make_turn(text, calls, refused, cut_off=reason not in ORDINARY_ENDS)


# %% [markdown]
# ### Exercise: `read_envelope` (medium, 20 minutes, optional)
#
# Return the turn in `response`, as `make_turn` builds it. For `"chat"`, that is `read_chat(response)`. An `envelope`
# that is none of the three raises `ValueError`. The check supplies a working `read_call`.
#
# **`"responses"`** has a list of items, `response["output"]`.
#
# - An item of type `"message"` has a list of parts, `content`. A part is `{"type": "output_text", "text": ...}` or
#   `{"type": "refusal", "refusal": ...}`. The words of both kinds go into the turn's text.
# - An item of type `"function_call"` has `call_id`, `name` and `arguments`, for `read_call`. Ignore its own `id`.
# - The turn is refused if there is a refusal part, or if the `reason` in `response["incomplete_details"]` is
#   `"content_filter"`. Those details may be `None` or missing.
# - It is cut off if `response["status"]` is anything but `"completed"`.
#
# **`"anthropic"`** has a list of blocks, `response["content"]`.
#
# - A block of type `"text"` has `text`. One of type `"tool_use"` has `id`, `name` and `input`, which is already a dict.
# - The turn is refused if `response["stop_reason"]` is `"refusal"`.
# - It is cut off unless that is `"end_turn"`, `"stop_sequence"` or `"tool_use"`. The usual cause is `"max_tokens"`, but
#   services add new reasons, and one that you do not know is not safe to take for a finished turn.
#
# **In both:**
#
# - The list may be empty, or hold several of each kind in any order. Keep the order, and join texts with nothing
#   between.
# - Skip items of other types, such as the model's reasoning.
# - Leave `response` unchanged.
#
# ```python
# response = {"content": [{"type": "text", "text": "Hello."}], "stop_reason": "end_turn"}
# read_envelope("anthropic", response)
# # {"text": "Hello.", "calls": [], "stop": "done"}
# ```


# %% exercise="read_envelope"
def read_envelope(envelope: str, response: dict[str, Any]) -> dict[str, Any]:
    """The turn inside a service's response."""
    # BEGIN SOLUTION
    if envelope == "chat":
        return read_chat(response)
    if envelope == "responses":
        text, calls = "", []
        refused = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
        for item in response["output"]:
            if item["type"] == "function_call":
                calls.append(read_call(item["call_id"], item["name"], json_text(item["arguments"])))
            elif item["type"] == "message":
                for part in item["content"]:
                    text += part.get("text") or part.get("refusal") or ""
                    refused = refused or part["type"] == "refusal"
        return make_turn(text, calls, refused, cut_off=response["status"] != "completed")
    if envelope == "anthropic":
        blocks, reason = response["content"], response["stop_reason"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        uses = [block for block in blocks if block["type"] == "tool_use"]
        calls = [read_call(use["id"], use["name"], json_text(use["input"])) for use in uses]
        cut_off = reason not in ("end_turn", "stop_sequence", "tool_use")
        return make_turn(text, calls, reason == "refusal", cut_off)
    raise ValueError(f"There is no envelope {envelope!r}.")
    # END SOLUTION


# %% [markdown]
# ### The model's turn
#
# Here is the response from above, read as a turn.

# %% tags=["live"]
first_turn = mine.read_envelope("chat", completion)
results(first_turn)

# %% [markdown]
# ## Send the results back
#
# A **result** is `{"id": ..., "content": ..., "is_error": ...}`: the id of the call that it answers, some text, and
# whether the call failed. Services are strict here. If one call of a turn has no result, or anything comes between the
# calls and their results, the next request is refused.
#
# `write_results("chat", results)` makes the messages that carry them back.
#
# ### Writing results (optional)
#
# Sometimes the program has a **note** of its own to add, such as "Quote fares in euros". It goes after the results.
# Here is the code for the first envelope. It has no place for `is_error`, so a failure is marked in the text.


# %%
def marked(result: dict[str, Any]) -> str:
    return ("Error: " if result["is_error"] else "") + result["content"]


def write_chat(results: list[dict[str, Any]], note: str = "") -> list[dict[str, Any]]:
    messages = [{"role": "tool", "tool_call_id": r["id"], "content": marked(r)} for r in results]
    return messages + ([{"role": "user", "content": note}] if note else [])


write_chat([{"id": "c1", "content": "No flight ZX5.", "is_error": True}], note="Be brief.")

# %% [markdown]
# ### Exercise: `write_results` (easy, 10 minutes, optional)
#
# `results` holds one or more results. Return the list to append to the conversation, with every result in it once, in
# any order. Some servers repeat an id, or leave it empty, and those calls need their results too. The shapes are those
# of the types in OpenAI's and Anthropic's own Python packages.
#
# - `"chat"`: `write_chat(results, note)`.
# - `"responses"`: one `{"type": "function_call_output", "call_id": ..., "output": ...}` for each result, with its text
#   `marked`. A note follows as `{"role": "user", "content": note}`.
# - `"anthropic"`: a list of **one** message, `{"role": "user", "content": blocks}`. Each result is a block, as below,
#   and its text is not marked. `is_error` may be left out when false. A note is the last block,
#   `{"type": "text", "text": note}`.
# - An empty note adds nothing. Any other `envelope` raises `ValueError`. Leave `results` unchanged.
#
# ```python
# write_results("anthropic", [{"id": "c1", "content": "Full.", "is_error": True}])
# # [{"role": "user", "content": [
# #     {"type": "tool_result", "tool_use_id": "c1",
# #      "content": "Full.", "is_error": True}]}]
# ```


# %% exercise="write_results"
def write_results(
    envelope: str,
    results: list[dict[str, Any]],
    note: str = "",
) -> list[dict[str, Any]]:
    """What to append to the conversation, to answer a turn's calls."""
    # BEGIN SOLUTION
    if envelope == "chat":
        return write_chat(results, note)
    if envelope == "responses":
        items = [
            {
                "type": "function_call_output",
                "call_id": r["id"],
                "output": marked(r),
            }
            for r in results
        ]
        return items + ([{"role": "user", "content": note}] if note else [])
    if envelope == "anthropic":
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": r["id"],
                "content": r["content"],
                "is_error": r["is_error"],
            }
            for r in results
        ]
        blocks += [{"type": "text", "text": note}] if note else []
        return [{"role": "user", "content": blocks}]
    raise ValueError(f"There is no envelope {envelope!r}.")
    # END SOLUTION


# %% [markdown]
# ### From a call to a booking
#
# Now all four steps, by hand. `assistant_message` puts the model's own turn into the chat, ahead of the results.

# %% tags=["live"]
outcomes = []
for wanted in first_turn["calls"]:
    try:
        receipt = book_flight(**wanted["arguments"])  # The only line that books anything.
        outcomes.append({"id": wanted["id"], "content": json.dumps(receipt), "is_error": False})
    except Exception as problem:
        outcomes.append({"id": wanted["id"], "content": str(problem), "is_error": True})

if outcomes:
    longer_chat = [*chat, assistant_message(first_turn), *mine.write_results("chat", outcomes)]
    last_turn = mine.read_envelope("chat", llm.reply(longer_chat, offered, max_tokens=40))
    print("The model:", last_turn["text"] or last_turn["calls"])
bookings_table(airline.bookings(), before=[])

# %% [markdown]
# At last there is a row. The model's call was the same as at the top of the lesson. What changed is that a line of
# Python ran it, and that line did whatever it was told. The next lesson is about that line.
#
# ## Must the model call a tool?
#
# So far the model has chosen between a call and prose. A request can take that choice away, with **`tool_choice`**. A
# server enforces it with a **mask**: before each pick, every token that would break the rule gets the logit `-inf`.
# (Lesson 5 builds one.)
#
# | `tool_choice` | the reply is |
# | --- | --- |
# | `"auto"`, the default | prose, calls or both, as the model chooses |
# | `"none"` | prose only |
# | `"required"` | at least one call |
#
# A second option, `parallel_tool_calls=False`, allows at most one call in a turn. Here is a message that needs no tool.

# %% tags=["live"]
greeting = [*chat[:-1], {"role": "user", "content": "Good morning! Who are you?"}]
replies = []
for setting in ("auto", "none", "required"):
    options = {"tool_choice": setting, "parallel_tool_calls": False, "max_tokens": 40}
    said = mine.read_envelope("chat", llm.reply(greeting, offered, temperature=0, **options))
    asked_for = [f"{one['name']} {one['arguments']}" for one in said["calls"]]
    replies.append({"tool_choice": setting, "text": said["text"], "calls": ", ".join(asked_for)})
table(replies, marked={2: "info"})

# %% [markdown]
# Forced to call, the model asks to book a flight that nobody wants. So use `"required"` only when the program already
# knows that the next step is a call. Some servers ignore the option, so always look at the turn that comes back.
#
# ## The same request with the `openai` package (optional)
#
# `llm.client` is the real `openai` client, the one that you would use with a paid service, and `llm.reply` is a short
# way to call it.

# %% tags=["live"]
direct = llm.client.chat.completions.create(
    model=llm.model,
    messages=chat,
    tools=offered,
    temperature=0,
    max_tokens=60,
)
results(mine.read_envelope("chat", direct.to_dict()))

# %% [markdown]
# ## Question
#
# A colleague says: "We turned on function calling, so now the model can book flights on our server. If we move from
# OpenAI to Anthropic we shall have to rewrite every tool." In three or four sentences, correct both claims.

# %% [markdown] tags=["written"]
# **Model answer.** The model cannot book anything: it emits text that names a function and its arguments, and the
# service wraps that text in an envelope. A flight is booked only if our program reads the call and chooses to run the
# function. The envelopes all carry the same things: a name, arguments, an id and a reason for stopping. So a move
# changes only the thin code that sends schemas, reads turns and writes results, and the tools stay as they are.
#
# **Rubric.** 1 point: a call is only data, and our program runs the function. 1 point: envelopes differ in form and not
# in meaning, so only the code that reads and writes them changes.

# %% [markdown]
# ## Recap
#
# - A tool call is a structure that names a function. Emitting one does nothing.
# - A call that cannot be read is reported, never dropped or repaired.
# - Every envelope holds the same turn, and every call needs a result under its id.
#
# **Try it.** Offer `search_flights` beside `book_flight`, and ask for a trip without naming a flight. Which tool does
# the model call, and where do its arguments come from?
#
# **Read more.** Two papers shaped the idea. [ReAct](https://arxiv.org/abs/2210.03629) (Yao and others, 2022) prompts a
# model to write reasoning and actions in turn, and feeds it the result of each action.
# [Toolformer](https://arxiv.org/abs/2302.04761) (Schick and others, 2023) trains a model to decide which tool to call,
# when, and with what arguments.
#
# **Next:** [7. The boundary](07_the_boundary.ipynb), on deciding whether a call should run.

# %%
progress()
