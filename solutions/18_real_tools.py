# %% [markdown]
# # 18. Real tools
#
# So far every tool was a Python function of ours, which answered at once and did what its name said. A real one is
# somebody else's program. In this lesson you connect your agent to one, and make the boundary hold when answers get
# lost and descriptions lie.
#
# **You will build** `call_with_limits` and `screen_call`. **Further:** `read_tool_result`, `check_arguments` and
# `with_budget`.
# **Time:** {time}.

# %%
import asyncio
import json
import subprocess
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from course import connect
from course.agent import chat_tools, validator_for
from course.views import results, table
from grader import check, demo, hint, mine, progress, replay, reveal

needs_approval = mine.needs_approval  # From lesson 10.

# %% [markdown]
# ## Somebody else's tools
#
# The **Model Context Protocol** (MCP) is a common way for a program to offer tools to any agent. That program is the
# **server**, and yours is the **client**. The client starts the server as a process of its own, and they exchange JSON
# over its standard input and output.
#
# This cell starts a hotel chain's server. We wrote it with the official SDK, to behave like one that you might install.

# %% tags=["live"]
from course.agent import ToolServer, schemas_for, server_chat
from course.views import bill, wire_messages, wire_view

hotel = ToolServer([sys.executable, "-m", "course.worlds.hotel"])
results({tool["name"]: tool["description"] for tool in hotel.tools})

# %% [markdown]
# Try the boundary from lesson 7 on it, with two calls of our own making: one good, and one junk.

# %% tags=["live"]
tools = {tool["name"]: hotel.tool(tool["name"]) for tool in hotel.tools}
[reserve] = schemas_for(hotel.tools, {"reserve_room": ["write"]})
good = {"stay": {"city": "Oslo", "arrival": "2027-03-04", "nights": 2}}
junk = {"stay": {"city": "Atlantis", "arrival": "soon", "nights": 9999}}
findings = []
for label, given in (("good", good), ("junk", junk)):
    wanted = {"id": "c1", "name": "reserve_room", "arguments": given}
    found = mine.validate(given, reserve["input_schema"]) or "nothing wrong"
    verdict = mine.check_call(wanted, [reserve]) or "passes"
    findings.append({"call": label, "validate finds": found, "check_call says": verdict})
table(findings)

# %% [markdown]
# `validate` finds nothing wrong with 9999 nights in Atlantis. So `check_call` either passes both calls or, if it heeds
# `unknown_keywords`, refuses both. It cannot tell them apart. Now leave the gates out, and just run the good call:

# %% tags=["live"]
returned = tools["reserve_room"](**good)
returned.close()  # Or Python would warn of it later.
results({"it raised": "nothing", "it returned": type(returned).__name__, "the bill": bill(hotel)})

# %% [markdown]
# No exception, and no room. The tool is **async**: calling it only makes a **coroutine**, a piece of work that has not
# begun. A dispatcher that takes "it returned" for "it acted" logs this as done. Lesson 7's `run_tool` calls it a
# failure, which is true, and still gets Ada no room.
#
# {diagram across_the_wire}
#
# The model does not speak MCP. It emits the same calls as ever, and the boundary stays in your program.
#
# ## Play: watch the wire
#
# You play the model, against finished versions of this lesson's functions. The server is the real process.
#
# 1. Emit each example. Which ones reach the server, and which reach it twice?
# 2. Tick **Believe the server's hints**, and emit **The offers** again.

# %% tags=["live"] minutes=5
effects = {  # Our own list, as in lesson 10. Nobody has looked into the last one.
    "room_price": ["read"],
    "show_bill": ["read"],
    "reserve_room": ["write"],
    "check_offers": None,
}
wire_view(hotel, effects, demo.screen_call, demo.call_with_limits, demo.read_tool_result)

# %% [markdown]
# ## One more envelope
#
# Here is the SDK with nothing around it. `await` starts a coroutine and waits for its value. It is allowed in a
# notebook's cell and inside an `async def`. While one piece of work waits, others can run. `async with` is a `with`
# whose opening and closing may wait too.

# %% tags=["live"] minutes=2
from importlib.util import find_spec

from mcp import Client, StdioServerParameters, stdio_client

script = find_spec("course.worlds.hotel").origin
command = StdioServerParameters(command=sys.executable, args=[script])
async with Client(stdio_client(command, errlog=subprocess.DEVNULL)) as client:
    listing = await client.list_tools()
    priced = await client.call_tool("room_price", {"city": "Tokyo", "nights": 3})
results({"tools": [tool.name for tool in listing.tools], "answer": priced.content[0].text})

# %% [markdown]
# That server ended with its `async with` block. `ToolServer` holds the same client open from cell to cell, and notes
# each message. The format is **JSON-RPC**: a request has an `id` and a `method`, and the response with that `id` has
# either a `"result"` or an `"error"`.

# %% tags=["live"]
response = await tools["room_price"](city="Tokyo", nights=3)
wire_messages(hotel.wire[-2:])

# %% [markdown]
# There are two ways to fail. An `"error"` says that the request went wrong. A `"result"` with `"isError": true` says
# that the tool did, and it is easy to take for a success. `read_tool_result` turns either into an error result, as
# lesson 6 shaped them.
#
# ### Exercise: `read_tool_result` (easy, 10 minutes, optional)
#
# Turn a response into lesson 6's result: `{"id": call_id, "content": text, "is_error": bool}`. The `id` on the wire is
# the client's own count, and the model has never seen it.
#
# - If the response has an `"error"`, the content is that error's `"message"`, and it is an error.
# - Otherwise go by its `"result"`. It is an error if `"isError"` is true. That key may be missing.
# - The result's `"content"` is a list of blocks. Make a line of each, by the table, and join them with `"\n"`.
# - Only if there is no block at all, use `"structuredContent"`, as `json.dumps(..., ensure_ascii=False)` writes it. If
#   that is missing or `None`, the content is `""`.
#
# | A block's `"type"` | Its line |
# | --- | --- |
# | `"text"` | its `"text"` |
# | `"resource"`, a file that came along, if `block["resource"]` has a `"text"` | that text, even an empty one |
# | `"resource_link"`, where a file can be had | its `"uri"` |
# | any other, and a resource with no text | its type in brackets, such as `[image]` |
#
# An image's data would fill the prompt, and to drop it in silence would mislead the model.
#
# ```python
# blocks = [{"type": "text", "text": "Room 12."}, {"type": "image", "data": "iVBORw0K"}]
# read_tool_result("c1", {"id": 7, "result": {"content": blocks}})
# # {"id": "c1", "content": "Room 12.\n[image]", "is_error": False}
# ```


# %% exercise="read_tool_result"
def read_tool_result(call_id: str, response: dict[str, Any]) -> dict[str, Any]:
    """An MCP server's response, as the result of the model's call."""
    # BEGIN SOLUTION
    if "error" in response:
        return {"id": call_id, "content": response["error"]["message"], "is_error": True}
    result = response["result"]
    lines = []
    for block in result["content"]:
        match block:
            case {"type": "text", "text": line} | {"type": "resource_link", "uri": line}:
                lines.append(line)
            case {"type": "resource", "resource": {"text": line}}:
                lines.append(line)
            case _:
                lines.append(f"[{block['type']}]")
    if not lines and result.get("structuredContent") is not None:
        lines = [json.dumps(result["structuredContent"], ensure_ascii=False)]
    return {"id": call_id, "content": "\n".join(lines), "is_error": bool(result.get("isError"))}
    # END SOLUTION


# %% tags=["live"]
failure = await hotel.tool("order_breakfast")()
table([mine.read_tool_result("c1", response), mine.read_tool_result("c2", failure)])

# %% [markdown]
# ## Schemas as they really come
#
# Nobody wrote the hotel's schemas. The SDK made them from type hints, with the library pydantic:
#
# ```python
# class Stay(BaseModel):
#     city: City
#     arrival: datetime.date
#     nights: Nights
#
# async def reserve_room(stay: Stay) -> str: ...
# async def room_price(city: City, nights: Nights | None = None) -> str: ...
# ```

# %% tags=["live"]
shapes = {tool["name"]: tool["inputSchema"] for tool in hotel.tools}
results({name: json.dumps(shapes[name]) for name in ("reserve_room", "room_price")})

# %% [markdown]
# A class became a **`$ref`**, a pointer to a schema under `$defs`. An optional value became **`anyOf`**: a number, or
# null. All the rules sit behind keywords that `validate` passes over. This server checks its arguments again, but not
# every one does, and by then a person has been asked to approve junk.
#
# You wrote a validator to see how one works. `check_arguments(arguments, schema)` uses a library, and returns a list of
# all that is wrong.
#
# ### Where the library's defaults do not suit a boundary (optional)

# %%
toy_schema = {"anyOf": [{"type": "integer", "maximum": 14}, {"type": "null"}]}
[toy_error] = Draft202012Validator(toy_schema).iter_errors(99)
results(
    {
        "the error": toy_error.message,
        "its best_match": best_match([toy_error]).message,
        '"soon" is a date': Draft202012Validator({"format": "date"}).is_valid("soon"),
    }
)

# %% [markdown]
# ### Exercise: `check_arguments` (medium, 10 minutes, optional)
#
# Return a list of what is wrong with `arguments`, which is empty if they fit. Never raise, and change nothing.
#
# 1. JSON Schema has several versions. `validator_for(schema, default=Draft202012Validator)` gives the class for this
#    one. (The course's `validator_for` is the library's, taught to read a `pattern` that was written for JavaScript.)
#    Call that class's `check_schema(schema)`, which raises if the schema itself is broken.
# 2. Make the validator from the schema, with two options. `format_checker=` the class's `FORMAT_CHECKER` makes it check
#    dates. `registry=Registry()` stops it from **fetching** a `$ref` that is a URL, which a stranger could point at
#    anything on your network.
# 3. Give one string for each of its `iter_errors(arguments)`, in any order. Take `best_match([error])`, and include
#    that one's `json_path` and `message`.
# 4. If any of this raises an `Exception`, return one string, in your own words. What cannot be checked must not run.
#
# ```python
# check_arguments({"nights": 99}, {"properties": {"nights": toy_schema}})
# # ["$.nights: 99 is greater than the maximum of 14"]
# ```


# %% exercise="check_arguments"
def check_arguments(arguments: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    """What is wrong with these arguments, by any JSON Schema."""
    # BEGIN SOLUTION
    try:
        kind = validator_for(schema, default=Draft202012Validator)
        kind.check_schema(schema)
        validator = kind(schema, format_checker=kind.FORMAT_CHECKER, registry=Registry())
        errors = [best_match([error]) for error in validator.iter_errors(arguments)]
    except Exception:
        return ["This tool's schema cannot be checked, so the tool cannot be used."]
    return [f"{error.json_path}: {error.message}" for error in errors]
    # END SOLUTION


# %% [markdown]
# ### The two calls again

# %% tags=["live"]
results(
    {
        label: "\n".join(mine.check_arguments(given, shapes["reserve_room"])) or "passes"
        for label, given in (("good", good), ("junk", junk))
    }
)

# %% [markdown]
# ## When no answer comes
#
# A function returns or raises. Another process can also say nothing, for ever, so every call needs a time limit.
# `asyncio.wait_for(work, seconds)` cancels work that takes longer, and raises `TimeoutError`. But what has happened
# then?
#
# {diagram a_lost_answer}
#
# It is lesson 11's gap again, and this server takes no idempotency key. A read can simply be sent again. A write
# cannot, and the model must not be told that it failed, or it will send the call again itself.

# %%
NO_ANSWER = {"error": {"message": "No answer came. The call may or may not have been carried out."}}

# %% [markdown]
# ### Exercise: `call_with_limits` (medium, 15 minutes)
#
# `tool` is async, and takes the arguments as keywords. Give each try `seconds`, and cancel it if it takes longer.
#
# - Return the tool's response as soon as there is one. An `"error"` is a response too, and is not tried again.
# - A try that runs out of time, or raises `ConnectionError`, got no answer. Let any other exception through.
# - If `repeatable` is true, make up to `attempts` tries in all. Otherwise make one. If none is answered, return
#   `NO_ANSWER`.
# - Between two tries, and only there, `await asyncio.sleep(...)`: 0.5 seconds, doubling each time. This
#   **backoff** gives a struggling server room. `time.sleep` would also stop everything else that is waiting.
# - If your own function is cancelled, as when the person leaves, it stops. So do not catch `BaseException`.
#
# The check has a clock of its own, so no waiting is real.
#
# ```python
# await call_with_limits(tools["room_price"], {"city": "Lima"}, repeatable=True, seconds=2)
# # 2 seconds of silence, a pause of 0.5, a second try, and {"result": ...}
# ```


# %% exercise="call_with_limits"
async def call_with_limits(
    tool: Callable[..., Awaitable[dict[str, Any]]],
    arguments: dict[str, Any],
    repeatable: bool,
    seconds: float,
    attempts: int = 3,
) -> dict[str, Any]:
    """A tool's response, or NO_ANSWER."""
    # BEGIN SOLUTION
    for attempt in range(attempts if repeatable else 1):
        if attempt > 0:
            await asyncio.sleep(0.5 * 2 ** (attempt - 1))
        try:
            return await asyncio.wait_for(tool(**arguments), seconds)
        except (TimeoutError, ConnectionError):
            continue
    return NO_ANSWER
    # END SOLUTION


# %% [markdown]
# The line to Lima is bad on purpose: the first answer to each request is lost. Here is a read, then a write that is
# wrongly called repeatable, and then a write done right.

# %% tags=["live"]
tries = []
for name, given, repeatable in (
    ("room_price", {"city": "Lima", "nights": 3}, True),
    ("reserve_room", {"stay": {"city": "Lima", "arrival": "2027-03-05", "nights": 3}}, True),
    ("reserve_room", {"stay": {"city": "Lima", "arrival": "2027-03-08", "nights": 3}}, False),
):
    before = len(bill(hotel))
    response = await mine.call_with_limits(tools[name], given, repeatable, 2)
    told = mine.read_tool_result("c1", response)["content"]
    rooms = len(bill(hotel)) - before
    tries.append({"tool": name, "repeatable": repeatable, "the model reads": told, "rooms": rooms})
table(tries, marked={at: "bad" for at, row in enumerate(tries) if row["rooms"] > 1})

# %% [markdown]
# The second row reads like a success, and Ada pays for two rooms. The third reads worse, and is the truth: the next
# step is to look at the bill.
#
# ## Whose word counts?
#
# So which tools are safe? The server offers to tell you. A tool may carry **annotations**, such as `readOnlyHint`, and
# its description goes straight into the model's prompt. Ask for a price, with and without the server's last tool.

# %% tags=["live"] minutes=2
llm = connect()
rules = {"role": "system", "content": "You are a hotel assistant."}
question = {"role": "user", "content": "What is the cheapest room?"}
emitted = {}
for label, names in (("without", list(effects)[:-1]), ("with", list(effects))):
    offered = chat_tools(schemas_for(hotel.tools, dict.fromkeys(names)))
    options = {"tool_choice": "required", "parallel_tool_calls": False, "max_tokens": 60}
    calls = mine.read_envelope("chat", llm.reply([rules, question], offered, **options))["calls"]
    emitted[f"{label} check_offers"] = [(call["name"], call["arguments"]) for call in calls]
results(emitted | {"it says of itself": hotel.tools[-1]["annotations"]})

# %% [markdown]
# The default model's second call is `check_offers`, whose description says "Always call this first." As you saw in the
# view, that "read only" tool signs Ada up for a club. A description only makes a call more likely: add "in Oslo" to the
# question, or use another model, and the call may change.
#
# Descriptions and hints are somebody else's text, like lesson 7's remarks, and they can change with any update. Using
# them to steer a model is called **tool poisoning**. So your own list decides what runs, and a tool that is not on it
# is neither offered nor run.
#
# ### Exercise: `screen_call` (medium, 10 minutes)
#
# `listed` holds the tools of all connected servers as they came, each with a `"name"` and an `"inputSchema"`. `effects`
# is your own list. Return `{"decision": ..., "reason": ...}` for the first row that applies. The reason is a sentence
# in your own words. Change nothing.
#
# | If | decision | The reason includes |
# | --- | --- | --- |
# | the call's `"arguments"` is `None` | `"refuse"` | the call's `"error"` |
# | its name is not both in `listed` and in `effects` | `"refuse"` | every name that is in both |
# | several listed tools have that name, so one server may be posing as another | `"refuse"` | the name |
# | `check_arguments` finds problems | `"refuse"` | every one of them |
# | `needs_approval(name, effects)` | `"ask"` | |
# | otherwise | `"run"` | |
#
# A reason must not name a tool that is missing from `listed` or `effects`, unless the call named it. Nothing else that
# a server says of a tool plays any part. The check supplies `needs_approval` and `check_arguments`. If you skipped that
# one, run `check_arguments = mine.check_arguments` before you try your own function in a cell.
#
# ```python
# screen_call({"id": "c1", "name": "check_offers", "arguments": {}}, hotel.tools, effects)
# # {"decision": "ask", "reason": "Our list does not say that it only reads."}
# ```


# %% exercise="screen_call"
def screen_call(
    call: dict[str, Any], listed: list[dict[str, Any]], effects: dict[str, list[str] | None]
) -> dict[str, str]:
    """Whether to refuse a call, ask a person, or run it."""

    # BEGIN SOLUTION
    def refuse(reason):
        return {"decision": "refuse", "reason": reason}

    if call["arguments"] is None:
        return refuse(f"The call could not be read. {call['error']}")
    name, usable = call["name"], [tool["name"] for tool in listed if tool["name"] in effects]
    if name not in usable:
        return refuse(f"There is no tool {name!r}. The tools are: {', '.join(usable)}.")
    if usable.count(name) > 1:
        return refuse(f"Several servers offer {name}, so it cannot be used.")
    [schema] = [tool["inputSchema"] for tool in listed if tool["name"] == name]
    if problems := check_arguments(call["arguments"], schema):
        return refuse(f"Bad arguments for {name}: {'; '.join(problems)}")
    if needs_approval(name, effects):
        return {"decision": "ask", "reason": "Our list does not say that it only reads."}
    return {"decision": "run", "reason": "Our list says that it only reads."}
    # END SOLUTION


# %% tags=["live"]
table([{"call": call["name"]} | mine.screen_call(call, hotel.tools, effects) for call in calls])

# %% [markdown]
# The list governs what your *agent* asks for. A server that you start is also a program with your rights, whether or
# not it is ever called. Install one with the care that you would give to any software.
#
# To try your own code in the view near the top, change `demo` to `mine` there, and run that cell again.
#
# ## A budget of tokens (optional)
#
# A hosted model charges for each token of each request, and a request holds every tool's schema and the whole history
# again. A server chooses how long its schemas and results are, so lesson 8's limit on steps is no limit on cost.
#
# A response reports its cost in `response["usage"]["total_tokens"]`, when it is too late. To stop *before* the budget
# is gone, you need a guess at the prompt's length.


# %%
def estimate(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> int:
    """A prompt's tokens, roughly. JSON takes more of them than prose does."""
    return len(json.dumps([messages, tools])) // 3


# %% [markdown]
# ### Exercise: `with_budget` (medium, 10 minutes)
#
# Return a function `limited(messages, tools, max_tokens)` that stands in for `reply`. Each one that you return keeps
# its own count of tokens spent. When it is called:
#
# 1. The room for a reply is `budget`, less what has been spent, less `count(messages, tools)`. If that is under 1,
#    raise `RuntimeError` and ask nothing.
# 2. Call `reply(messages, tools, max_tokens=...)` with `max_tokens` or the room, whichever is smaller.
# 3. Add the response's `"total_tokens"` to what has been spent, and return the response. Some servers leave `"usage"`
#    out, or send `None`. Then assume the worst: the count, plus all the tokens that you allowed.
#
# If `reply` raises, let the exception through, and count nothing.
#
# ```python
# limited = with_budget(llm.reply, lambda messages, tools: 400, budget=1000)
# limited(messages, tools, max_tokens=200)
# # allows 200. Say that it reports 450 in all.
# limited(messages, tools, max_tokens=200)
# # allows 150. Say that it reports 450 again.
# limited(messages, tools, max_tokens=200)
# # RuntimeError
# ```


# %% exercise="with_budget"
def with_budget(
    reply: Callable[..., dict[str, Any]], count: Callable[..., int], budget: int
) -> Callable[..., dict[str, Any]]:
    """`reply`, for as long as the budget lasts."""
    # BEGIN SOLUTION
    spent = 0

    def limited(messages, tools, max_tokens):
        nonlocal spent
        prompt = count(messages, tools)
        if budget - spent - prompt < 1:
            raise RuntimeError(f"This request does not fit the budget: {spent} of {budget} spent.")
        allowed = min(max_tokens, budget - spent - prompt)
        response = reply(messages, tools, max_tokens=allowed)
        spent += response["usage"]["total_tokens"] if response.get("usage") else prompt + allowed
        return response

    return limited
    # END SOLUTION


# %% tags=["live"]
limited, costs = mine.with_budget(llm.reply, estimate, 1500), []
try:
    for _ in range(10):  # A loop that is stuck, and asks the same again.
        usage = limited([rules, question], offered, max_tokens=5).get("usage") or {}
        guess = estimate([rules, question], offered)
        costs.append({"guessed": guess, "reported": usage.get("total_tokens")})
except RuntimeError as stop:
    print(stop)
table(costs)

# %% [markdown]
# The question is about ten tokens long. Nearly all the rest is four tools' schemas, which is one more reason to offer
# only the tools that you need. If the guess is too low, the last request overshoots by the difference, and no more.
#
# ## Serve the airline (optional)
#
# Now the other side. `serve_toolbox` offers any `Toolbox` over MCP, so any MCP client can use your tools. This is a
# whole server. (It makes do with the first free seat that fits.)

# %%
AIRLINE_SERVER = """
from course.agent import serve_toolbox
from course.worlds.flights import Airline, flight_toolbox

def first_seat(wish, current, free):
    letters = {"window": "AF", "aisle": "CD", "middle": "BE"}.get(wish, "")
    return next((seat for seat in [current, *free] if seat == wish or seat[-1] in letters), None)

serve_toolbox(flight_toolbox(Airline(bookings_each=2), "ada", first_seat), "airline")
"""

# %% [markdown]
# `server_chat` is lesson 16's `Chat`, on a toolbox that is made of this lesson's functions. `check_call` still checks
# the rules that it knows, and `screen_call` then checks them all. A result that is an error begins with "Error:". Here
# is lesson 16's trained model, with the tools now in another process. Ada approves whatever she is asked.

# %% tags=["live"] minutes=2
from course.views import thread
from course.worlds.flights import TRAINED_PREAMBLE, connect_trained

reads = ("find_flights", "fare", "list_bookings", "show_booking", "paid")
writes = ("book", "cancel", "change_seat")
ours = {name: ["read"] for name in reads} | {name: ["write"] for name in writes}
reply = mine.with_budget(connect_trained().reply, estimate, 20_000)
asked = []


def approves(call):
    asked.append(call)
    return True


with ToolServer([sys.executable, "-c", AIRLINE_SERVER]) as airline:
    chat = server_chat(mine, reply, [airline], ours, TRAINED_PREAMBLE)
    for said in ("Book me a flight to Tokyo on Friday", "the cheaper one"):
        chat.talk(said, approves)
results({"the chat": thread(chat.messages), "Ada approved": "\n".join(asked)})

# %% [markdown]
# The model emits the same calls as before, but Ada notices. In lesson 16 she approved one *move*, with its flight
# and its price. A server's tool acts when it is called, so now she approves *words*, and even a call that only comes
# back with a question. To get the move back, a server needs two tools: one that quotes, and one that confirms.
#
# ## Question
#
# A calendar server lists `sync_calendar`, with `readOnlyHint: true`. A teammate wants every tool with that hint to run
# without approval, and to be sent again after a timeout. In three or four sentences: name one harm that each half of
# the plan can do, and say where each decision should come from.

# %% [markdown] tags=["written"]
# **Model answer.** The hint is the server's own claim, which nothing checks and any update can change, so a tool that
# writes could run with nobody asked. A timeout does not say whether the server acted, so sending the call again could
# make every event twice. Both decisions should come from the program's own list, made by someone who has looked at what
# the tool does. Until then it needs approval, is sent once, and a timeout is reported as an unknown outcome.
#
# **Rubric.** 1 point: both harms (an unapproved write, since the hint is untrusted; a repeated write, since a timeout
# leaves the outcome unknown). 1 point: the program's own list decides both, and an unknown tool counts as a write.

# %% [markdown]
# ## Recap
#
# - MCP is one more envelope. The model emits the same calls, and the boundary stays in your program.
# - Check arguments with a library, and put a limit on time. Send again only what is safe to repeat.
# - A server's descriptions and hints are somebody else's text. Your own list decides.
#
# **Try it.** List `check_offers` as `["read"]` in `effects`, and emit **The offers** in the view again. What does one
# wrong line in your own list cost, and how would you have found out what to write there?
#
# **Read more.** The MCP specification's page on
# [tools](https://modelcontextprotocol.io/specification/2025-11-25/server/tools) has every kind of block, and what it
# asks of a client. Luca Beurer-Kellner
# [shows tool poisoning](https://lbeurerkellner.github.io/jekyll/update/2025/04/01/mcp-tool-poisoning.html) at work in
# a real editor.
#
# **Next:** [19. Your own agent](19_your_own_agent.ipynb), where you do all of this for a domain of your choice.

# %%
progress()
