# %% [markdown]
# # 9. Streaming
#
# Nobody likes to watch an empty screen, so programs show a reply while it is still being written. That is
# **streaming**. It means acting on half a message, and in this lesson you learn which halves are safe to act on.
#
# **You will build** `cut_at_stop` and `split_stream`. **Further:** `decode_stream`, `join_openai_deltas` and
# `join_anthropic_events`.
# **Time:** {time}.

# %%
import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from course import connect, load_model
from course.agent import chat_tools
from course.views import deltas_view, results, stream_view, table
from course.worlds.flights import example, flight_schemas
from grader import check, demo, hint, mine, progress, replay, reveal

read_call = mine.read_call  # From lesson 6.

# %% [markdown]
# ## Half a call in the chat
#
# A stream arrives in pieces called **chunks**. The program below knows that the traveller should not see tool calls,
# so it hides every chunk that has a call's tag in it, and shows the rest.

# %% tags=["live"]
model = load_model()
offered = chat_tools(flight_schemas("get_flight"))
lookup = ("get_flight", {"flight": "QB17"}, {"gate": "D2"})
episode = example("Which gate is flight QB17?", lookup, reply="Gate D2.")
episode[1]["content"] = "One moment, I will look that up."
chat = [
    {"role": "system", "content": "You are a flight assistant."},
    *episode,
    {"role": "user", "content": "Which gate is flight ZX59?"},
]

raw_chunks = []
for arrived in model.stream(chat, tools=offered, max_tokens=50):
    raw_chunks.append(arrived)
    if "<tool_call>" not in arrived:
        print(arrived, end="", flush=True)

# %% tags=["live"]
results({"the chunks": raw_chunks})

# %% [markdown]
# The traveller watched the call being typed. A chunk ends wherever a token or a network packet happens to end, so a tag
# may be spread over several, and a chunk from the middle of a call looks like any other text.
#
# One rule runs through this lesson: **where the cuts fall must not change the result.** The program releases what it is
# sure of, and keeps the rest in a **buffer** until more arrives.
#
# {diagram release_or_hold}
#
# ## Play: cut it anywhere
#
# Here is the model's stream again, through a finished version of that program. Move **Arrived** slowly from the left.
# When does text reach the traveller, and when does it wait? Let the connection drop in the middle of the call. Then
# change the size of the chunks: the end result stays the same.

# %% tags=["live"]
stream_view(demo.split_stream, raw_chunks)

# %% [markdown]
# Such a program is made of **generators**: functions that `yield` values one at a time. A generator pauses at each
# `yield` until its caller wants more, so it can pass one chunk on before the next exists.


# %%
def shout(chunks: Iterable[str]) -> Iterator[str]:
    for chunk in chunks:
        print("read", chunk)
        yield chunk.upper()


for toy in shout(["gate", "b4"]):
    print("shown", toy)

# %% [markdown]
# A cut can break three things: a character, a marker and a call.
#
# ## Half a character (optional)
#
# Even a character can be cut. Text travels as bytes, in an encoding called **UTF-8** that takes one to four bytes for a
# character. Tokens are made of bytes too, and a rare character is spread over several tokens:

# %% tags=["live"]
byte_chunks = [model.token_bytes(token) for token in model.encode("Zürich ✈ Tokyo")]
results(
    {
        "each token's bytes": byte_chunks,
        "each decoded alone": "".join(part.decode("utf-8", "replace") for part in byte_chunks),
    }
)

# %% [markdown]
# Each `�` is the **replacement character**, which stands for bytes that made no sense alone. Python has an
# **incremental decoder** for this. It keeps an unfinished character until the next call:

# %%
toy_decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
results(
    {
        "Z and half of ü": toy_decoder.decode(b"Z\xc3"),
        "the rest, and a third of ✈": toy_decoder.decode(b"\xbcrich \xe2"),
        "no more is coming": toy_decoder.decode(b"", final=True),
    }
)

# %% [markdown]
# ### Exercise: `decode_stream` (easy, 10 minutes)
#
# Yield strings that, joined, are the text of all the bytes in `chunks`.
#
# - Yield every finished character before you read the next chunk.
# - Bytes that are not valid UTF-8 become `�`, as with `errors="replace"`. So does a character still unfinished at the
#   end.
# - `chunks` can be read only once, and a chunk may be empty. How you divide the
#   text among your yields is up to you, and empty strings do no harm.
#
# ```python
# list(decode_stream([b"Z\xc3", b"\xbcrich"]))   # ["Z", "ürich"]
# ```


# %% exercise="decode_stream"
def decode_stream(chunks: Iterable[bytes]) -> Iterator[str]:
    """Turn bytes into text as they arrive."""
    # BEGIN SOLUTION
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    for chunk in chunks:
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)
    # END SOLUTION


# %% tags=["live"]
decoded = list(mine.decode_stream(byte_chunks))
results({"what it yields": decoded, "joined": "".join(decoded)})

# %% [markdown]
# ## Half a marker
#
# In lesson 2, a model that was not stopped went on to write the user's next line. One guard is a **stop string**: the
# program ends the reply where, say, `"\nTraveller:"` appears. But text on the screen cannot be taken back. So the
# program holds in its buffer any ending that could still grow into the stop string. Here are three chunks. In the first
# row `\nT` might be the start of it, and in the second we learn that it was not.
#
# | chunk | buffer | release | hold |
# | --- | --- | --- | --- |
# | `Gate B4.\nT` | `Gate B4.\nT` | `Gate B4.` | `\nT` |
# | `hanks!\nTrav` | `\nThanks!\nTrav` | `\nThanks!` | `\nTrav` |
# | `eller: hi` | `\nTraveller: hi` | nothing: stop here | |
#
# This helper makes that cut:


# %%
def hold_back(text: str, marker: str) -> tuple[str, str]:
    """What is safe to release, and the longest ending that is an unfinished `marker`."""
    for size in range(len(marker) - 1, 0, -1):
        if text.endswith(marker[:size]):
            return text[:-size], text[-size:]
    return text, ""


toy_safe, toy_held = hold_back("Gate B4.\nT", "\nTraveller:")
results({"release": repr(toy_safe), "hold": repr(toy_held)})

# %% [markdown]
# ### Exercise: `cut_at_stop` (medium, 15 minutes)
#
# Yield the text that comes before the first `stop`, which is never empty.
#
# - Before you read the next chunk, yield everything except an ending that could still grow into `stop`.
# - Once `stop` is complete, read no more chunks: each one costs model time.
# - If the stream ends without it, what you were holding was ordinary text. Yield it.
# - Here and in the next exercise, `chunks` can be read only once, and a chunk may be empty. How you divide the text
#   among your yields is up to you, and empty strings do no harm.
#
# ```python
# list(cut_at_stop(["Gate B4.", "\nTrav", "eller: thanks"], "\nTraveller:"))
# # ["Gate B4."]
# ```


# %% exercise="cut_at_stop"
def cut_at_stop(chunks: Iterable[str], stop: str) -> Iterator[str]:
    """Pass text on as it arrives, up to a stop string."""
    # BEGIN SOLUTION
    buffer = ""
    for chunk in chunks:
        before, found, _ = (buffer + chunk).partition(stop)
        if found:
            yield before
            return
        safe, buffer = hold_back(before, stop)
        yield safe
    yield buffer
    # END SOLUTION


# %% [markdown]
# This prompt is a bare transcript, with no chat template, so nothing tells the model to end after the agent's line.
# If it starts on the traveller's next one, your function stops it there.

# %% tags=["live"]
script = """Traveller: Hello.
Agent: Hello! How can I help?
Traveller: Is there food on the flight?
Agent:"""
for arrived in mine.cut_at_stop(model.stream(script, max_tokens=30), "\nTraveller:"):
    print(arrived, end="", flush=True)

# %% [markdown]
# ## Half a call
#
# Now the failure from the top. `cut_at_stop` watched for one marker, and then ended. This time there are two markers,
# and the stream goes on after each. So the program must remember which one it is waiting for. That is its **state**.
#
# {diagram two_states}
#
# Follow it through three chunks. After each tag it changes state and looks at the buffer again, because the rest of the
# chunk may hold another tag.
#
# | chunk | state | buffer | what the program does |
# | --- | --- | --- | --- |
# | `Wait. <to` | outside | `Wait. <to` | releases `Wait. `, and holds `<to` |
# | `ol_call>{"a"` | outside | `<tool_call>{"a"` | sees the opening tag, and removes it |
# | | inside | `{"a"` | sees no closing tag, and holds everything |
# | `: 1}</tool_call>OK` | inside | `{"a": 1}</tool_call>OK` | sees the closing tag, and releases the call |
# | | outside | `OK` | releases `OK` |
#
# As in lesson 6, a closing tag inside one of the call's JSON strings is just text. This helper knows that:


# %%
def find_close(text: str) -> int:
    """In the text after a <tool_call>, where the first unquoted </tool_call> starts. Or -1."""
    # The pattern matches a whole quoted string or the tag, so a tag in a string is passed over.
    for match in re.finditer(r'"(?:\\.|[^"\\])*"?|</tool_call>', text, re.DOTALL):
        if match.group() == "</tool_call>":
            return match.start()
    return -1


toy_bodies = ['{"note": "</tool_call>"}</tool_', '{"note": "</tool_call>"}</tool_call>']
table([{"text": body, "find_close(text)": find_close(body)} for body in toy_bodies])

# %% [markdown]
# ### Exercise: `split_stream` (hard, 25 minutes)
#
# Yield `(kind, text)` pairs, in the order of the stream. Strip no white space from any of them.
#
# - `("text", prose)` for everything outside calls. Before you read the next chunk, yield all of it except an ending
#   that could still grow into `<tool_call>`. If the stream ends there, that ending was prose too.
# - `("call", body)` once for each call, as soon as its closing tag is complete. `body` is all the text between the two
#   tags. Do not parse it. The closing tag is the one that `find_close` finds.
# - `("incomplete", body)` if the stream ends inside a call, with all that followed `<tool_call>`, even if that is
#   nothing. It is neither prose nor a call.
#
# One chunk may hold several calls. Any other tag, and a `</tool_call>` outside a call, is prose. (That includes
# `<think>`. A model that thinks aloud needs a third state, which we leave out.) The check cuts each of its
# texts at every possible place.
#
# ```python
# list(split_stream(["One moment. <tool", '_call>{"name": "f"}</tool_c', "all>"]))
# # [("text", "One moment. "), ("call", '{"name": "f"}')]
# ```


# %% exercise="split_stream"
def split_stream(chunks: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Prose for the person as it arrives, and whole calls for the program."""
    # BEGIN SOLUTION
    buffer, inside = "", False
    for chunk in chunks:
        buffer += chunk
        while True:
            if not inside and "<tool_call>" in buffer:
                prose, buffer = buffer.split("<tool_call>", 1)
                yield "text", prose
            elif inside and (end := find_close(buffer)) >= 0:
                yield "call", buffer[:end]
                buffer = buffer[end + len("</tool_call>") :]
            else:
                break
            inside = not inside
        if not inside:
            safe, buffer = hold_back(buffer, "<tool_call>")
            yield "text", safe
    yield ("incomplete" if inside else "text"), buffer
    # END SOLUTION


# %% tags=["live"]
for_the_program = []
for sort, content in mine.split_stream(model.stream(chat, tools=offered, max_tokens=50)):
    if sort == "text":
        print(content, end="", flush=True)
    else:
        for_the_program.append((sort, content))
print("\n\nKept from the traveller:", for_the_program)

# %% [markdown]
# To try your own code in the view near the top, change `demo` to `mine` there, and run that cell again.
#
# ## Streams from a service
#
# A service does that splitting for you, and leaves you the opposite job. Each of its chunks holds a **delta**: a small
# addition to the turn. Joined, the deltas give a turn like those of lesson 6.
#
# ### Play: when is it safe to run?
#
# These chunks are real, from the same request as before. Move **Arrived** to the right, one chunk at a time, and watch
# the turn grow. Find the moment when the call's JSON is whole. Is the turn over then?

# %% tags=["live"]
llm = connect()
service_chunks = list(llm.reply_chunks(chat, offered, max_tokens=50))
deltas_view(demo.join_openai_deltas, service_chunks)

# %% [markdown]
# ### How a stream ends
#
# Only a chunk with a `finish_reason` says that the turn has ended, and why. If the connection drops before that, what
# you hold may look perfect: one whole call, with valid JSON. But it may be the first half of "cancel this flight, and
# book that one".
#
# So a turn gets one more stop reason, `"incomplete"`. Your `run_turn` from lesson 8 already refuses to run such a turn.
#
# ## Joining the deltas (optional)
#
# `stop_of` chooses the reason, and `ORDINARY_ENDS` is the list from lesson 6.

# %%
ORDINARY_ENDS = ("stop", "tool_calls", "function_call", "eos")


def stop_of(finished: bool, refused: bool, cut_off: bool, calls: list[dict[str, Any]]) -> str:
    if not finished:
        return "incomplete"
    return "refusal" if refused else "length" if cut_off else "calls" if calls else "done"


# %% [markdown]
# ### How a call arrives
#
# A call comes in **fragments**. The first gives its id and its name. Each adds a little more of its arguments' JSON
# text, which is cut anywhere, so no fragment can be read alone.
#
# A turn may have several calls, and their fragments may be mixed. So each fragment has an `index`, which says which
# call it belongs to. Keep a **draft** for each call, add to its text, and read the text only at the end.
#
# {diagram fragments_by_index}
#
# Here are three chunks that we wrote: a call in two fragments, and then the end of the turn. There are two different
# keys named `index`. A fragment's names its call. A choice's names its reply, because a request can ask for several
# replies at once. We only ever ask for one, and that is choice 0.

# %%
toy_first = {"index": 0, "id": "c1", "function": {"name": "get_flight", "arguments": '{"fli'}}
toy_second = {"index": 0, "function": {"arguments": 'ght": "ZX59"}'}}
toy_chunks = [
    {"choices": [{"index": 0, "delta": {"content": "One moment.", "tool_calls": [toy_first]}}]},
    {"choices": [{"index": 0, "delta": {"tool_calls": [toy_second]}}]},
    {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]},
]

# %% [markdown]
# ### Exercise: `join_openai_deltas` (hard, 30 minutes)
#
# Return the turn in `chunks`, which can be read only once. Build it in three steps, and run the check after each: the
# number of cases that pass should grow.
#
# ```python
# join_openai_deltas(toy_chunks)
# # {"text": "One moment.", "stop": "calls",
# #  "calls": [{"id": "c1", "name": "get_flight", "arguments": {"flight": "ZX59"}}]}
# ```
#
# **1. The text and the stop.** Any key of a delta, and `"finish_reason"`, may be missing or `None`.
#
# - `"choices"` may be empty. Use only a choice whose own `"index"` is 0: others are alternative replies.
# - The text is all the deltas' `"content"` and `"refusal"` pieces, in order.
# - The reason is the `finish_reason` that came. `""` is not one: some servers put that in every chunk.
# - Get the stop from `stop_of`:
#
# | its argument | is true if |
# | --- | --- |
# | `finished` | a reason came |
# | `refused` | there is refusal text, or the reason is `"content_filter"` |
# | `cut_off` | the reason is not in `ORDINARY_ENDS`, such as `"length"` or `"error"` |
#
# **2. The calls.** A call's first fragment gives its id and name. Any other key may be missing or `None`.
#
# - A fragment belongs to the latest call with its `index`. Fragments of different calls may be mixed.
# - Join each call's argument text, and read it at the end with `read_call(id, name, text)`, which the check supplies.
# - Keep the calls in the order that they began, whatever the stop.
#
# **3. Servers that break the rules.** These three rules are our own choices, for faults that real servers have had.
#
# - A fragment with no `index` has the index 0.
# - Some servers give every call the same index. So a fragment starts a new call if it has a name *and* an id, neither
#   empty, and that id is not the id of the call it would belong to.
# - A chunk with an `"error"` in place of `"choices"` ends the stream unfinished, even after a `finish_reason`. Ignore
#   what follows it.
#
# *For your own use, and not checked:* a choice may have no `delta` at all, and a fragment's arguments may be a dict in
# place of text.


# %% exercise="join_openai_deltas"
def join_openai_deltas(chunks: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The turn in a Chat Completions stream."""

    # BEGIN SOLUTION
    def add(fragment):
        index, function = fragment.get("index") or 0, fragment.get("function") or {}
        call_id, name = fragment.get("id") or "", function.get("name") or ""
        if index not in latest or (name and call_id and call_id != latest[index]["id"]):
            latest[index] = {"id": call_id, "name": name, "json": ""}
            drafts.append(latest[index])
        piece = function.get("arguments")
        if piece is not None:
            latest[index]["json"] += piece if isinstance(piece, str) else json.dumps(piece)

    text, refused, reason, drafts, latest = "", False, None, [], {}
    for chunk in chunks:
        if chunk.get("error") is not None:
            reason = None
            break
        for choice in chunk.get("choices") or []:
            if not choice.get("index"):
                delta, reason = choice.get("delta") or {}, choice.get("finish_reason") or reason
                text += (delta.get("content") or "") + (delta.get("refusal") or "")
                refused = refused or bool(delta.get("refusal")) or reason == "content_filter"
                for fragment in delta.get("tool_calls") or []:
                    add(fragment)
    calls = [read_call(draft["id"], draft["name"], draft["json"]) for draft in drafts]
    stop = stop_of(reason is not None, refused, reason not in ORDINARY_ENDS, calls)
    return {"text": text, "calls": calls, "stop": stop}
    # END SOLUTION


# %% tags=["live"]
results(mine.join_openai_deltas(service_chunks))

# %% [markdown]
# ## The same idea in Anthropic's words (optional)
#
# Anthropic's stream is a series of **events**, each with a `"type"`. The turn is built from numbered **blocks**, each a
# text, a call or something else. You know all the parts already:
#
# | to say this | OpenAI sends | Anthropic sends |
# | --- | --- | --- |
# | here is more text | `content` | a `text_delta` |
# | a call begins | a fragment with an id and a name | `content_block_start`, for a `tool_use` block |
# | here is more of its JSON | a fragment with `arguments` | an `input_json_delta` |
# | this is why the model stopped | `finish_reason` | `message_delta` |
# | the turn is over | the same `finish_reason` | `message_stop` |
#
# Here is a stream that we wrote, with a text in block 0 and a call in block 1:

# %%
toy_text_block = {"type": "text", "text": ""}
toy_words = {"type": "text_delta", "text": "One moment."}
toy_call_block = {"type": "tool_use", "id": "t1", "name": "get_flight", "input": {}}
toy_head = {"type": "input_json_delta", "partial_json": '{"fli'}
toy_tail = {"type": "input_json_delta", "partial_json": 'ght": "ZX59"}'}
toy_events = [
    {"type": "message_start", "message": {"role": "assistant", "content": []}},
    {"type": "content_block_start", "index": 0, "content_block": toy_text_block},
    {"type": "content_block_delta", "index": 0, "delta": toy_words},
    {"type": "content_block_stop", "index": 0},
    {"type": "content_block_start", "index": 1, "content_block": toy_call_block},
    {"type": "content_block_delta", "index": 1, "delta": toy_head},
    {"type": "content_block_delta", "index": 1, "delta": toy_tail},
    {"type": "content_block_stop", "index": 1},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    {"type": "message_stop"},
]

# %% [markdown]
# ### Exercise: `join_anthropic_events` (medium, 15 minutes)
#
# Return the turn in `events`, which can be read only once.
#
# - The text is all the `text_delta` pieces, in order. A text block always starts empty.
# - Each `tool_use` block is a call. Its opening `"input": {}` is only a placeholder: join the `partial_json` pieces
#   that have its `index`, if any, and use `read_call` once, at the end. Keep calls in the order that they began, even
#   one whose block never stopped.
# - Skip every other type of event, block and delta, such as `ping` and `thinking`. That includes the `partial_json` of
#   a `server_tool_use` block, which is a tool that the service runs itself.
# - For `stop_of`: it finished only if `message_stop` came. The reason is the `stop_reason` in `message_delta`. It
#   refused if that is `"refusal"`. As in lesson 6, it was cut off unless it is `"end_turn"`, `"stop_sequence"` or
#   `"tool_use"`.
# - An event of type `"error"` ends the stream unfinished. Ignore what follows.
#
# ```python
# join_anthropic_events(toy_events)
# # {"text": "One moment.", "stop": "calls",
# #  "calls": [{"id": "t1", "name": "get_flight", "arguments": {"flight": "ZX59"}}]}
# ```


# %% exercise="join_anthropic_events"
def join_anthropic_events(events: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The turn in an Anthropic Messages stream."""
    # BEGIN SOLUTION
    text, reason, finished, drafts = "", None, False, {}
    for event in events:
        kind, delta = event["type"], event.get("delta") or {}
        if kind == "content_block_start" and event["content_block"]["type"] == "tool_use":
            drafts[event["index"]] = event["content_block"] | {"json": ""}
        elif delta.get("type") == "text_delta":
            text += delta["text"]
        elif delta.get("type") == "input_json_delta" and event["index"] in drafts:
            drafts[event["index"]]["json"] += delta["partial_json"]
        elif kind == "message_delta":
            reason = delta.get("stop_reason") or reason
        elif kind in ("message_stop", "error"):
            finished = kind == "message_stop"
            break
    calls = [read_call(draft["id"], draft["name"], draft["json"]) for draft in drafts.values()]
    cut_off = reason not in ("end_turn", "stop_sequence", "tool_use")
    stop = stop_of(finished, reason == "refusal", cut_off, calls)
    return {"text": text, "calls": calls, "stop": stop}
    # END SOLUTION


# %% tags=["live"]
stages = []
for received in (3, 6, 8, 10):
    so_far = mine.join_anthropic_events(toy_events[:received])
    asked_for = [one["arguments"] or "unreadable" for one in so_far["calls"]]
    stages.append({"events": received, "calls' arguments": asked_for, "stop": so_far["stop"]})
table(stages, marked={2: "info"})

# %% [markdown]
# After 8 events the call is whole, and only the stop reason tells you not to run it.
#
# ## Question
#
# A colleague wants to save time: "Run each call as soon as its arguments parse as JSON. We already show prose before
# the turn has ended." In three or four sentences: what can go wrong, and why is prose different?

# %% [markdown] tags=["written"]
# **Model answer.** JSON that parses shows only that one call's text is whole, not that the turn is. The stream may then
# drop, hit its limit or end in a refusal, so we might cancel a flight and never receive the call that books its
# replacement, and a retry could repeat the first call. Half a sentence on the screen changes nothing in the database,
# and can be followed by a correction. A call acts on the world and may not be undone, so it waits for the stop reason.
#
# **Rubric.** 1 point: valid JSON does not mean that the turn finished, with a consequence (half a plan, a refusal, or a
# repeat on retry). 1 point: showing prose has no such effect, while a call may be impossible to undo.

# %% [markdown]
# ## Recap
#
# - A stream may be cut anywhere: in a character, a tag or a JSON string. The result must not depend on where.
# - Release what is certain at once, and hold back only what could still turn into something else.
# - A turn is over when the stream says so, not when its JSON parses.
#
# **Try it.** Give `split_stream` a third state, which hides everything between `<think>` and `</think>`. Test it by
# cutting one text at every possible place.
#
# **Read more.** Python's
# [incremental decoders](https://docs.python.org/3/library/codecs.html#incremental-decoder-objects).
#
# **Next:** [10. Narrow tools](10_narrow_tools.ipynb), on tools that cannot do harm.

# %%
progress()
