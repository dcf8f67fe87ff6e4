"""The prompts, and what is printed between them."""

import io
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from course.agent.chat import Chat
from course.agent.guards import EMITTED
from course.agent.messages import Message
from course.agent.parts import Parts
from course.agent.printable import printable
from course.agent.terminal.opening import open_chat
from course.agent.terminal.options import read_options
from course.errors import CourseError


def main(parts: Parts, package: str, arguments: Sequence[str] | None = None) -> int:
    options = read_options(package, arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with ExitStack() as servers:
            return _converse(open_chat(parts, package, options, servers))
    except KeyboardInterrupt:
        print()
        return 130
    except CourseError as error:
        print(printable(str(error)), file=sys.stderr)
        return 1


def _converse(chat: Chat) -> int:
    names = [schema["name"] for schema in chat.toolbox.schemas]
    waiting = [name for name in names if chat.parts.needs_approval(name, chat.toolbox.effects)]
    for label, some in (("Run at once", [name for name in names if name not in waiting]), ("Wait for a yes", waiting)):
        print(printable(f"{label}: {', '.join(some) or '(none)'}"))
    print("Ctrl-C ends the chat, and the same command goes on with it.")
    if starts := [at for at, message in enumerate(chat.messages) if message["role"] == "user"]:
        print("You were here (--new begins anew):")
        _show("you", chat.messages[starts[-1]]["content"])
        _show_messages(chat, chat.messages[starts[-1] :])
    went_well = _step(chat, chat.carry_on)
    try:
        while True:
            went_well = _step(chat, _next_step(chat))
    except EOFError:
        print()
        return 0 if went_well else 1


def _next_step(chat: Chat) -> Callable[[], object]:
    if not (proposal := chat.proposal):
        return partial(chat.say, said) if (said := _input("you> ")) else chat.carry_on
    said = _input(printable(f"{chat.question} [y/N] ").replace("\n", "\n  | ")) or "no"

    def answer() -> None:
        if chat.proposal != proposal:
            raise CourseError("That proposal has been answered in another window.")
        if (reply := chat.say(said)) and chat.proposal == proposal:
            _show("note", reply.removesuffix(chat.question))

    return answer


def _step(chat: Chat, step: Callable[[], object]) -> bool:
    """Whether it went well. What a tool did is shown even if the model then fails."""
    before, problem = len(chat.messages), ""
    try:
        step()
    except Exception as error:  # The journal has all that came before, so the chat can go on.
        problem = str(error) if isinstance(error, CourseError) else f"{type(error).__name__}: {error}"
    finally:
        _show_messages(chat, chat.messages[before:])
    if problem:
        print(printable(problem), "The conversation is kept. Press Enter to try again.", sep="\n", file=sys.stderr)
    return not problem


def _show_messages(chat: Chat, messages: list[Message]) -> None:
    for message in messages:
        if message["role"] != "user" and (text := chat.shown(message)):
            _show("tool" if message["role"] == "tool" else "model", text)
        for call in message.get("tool_calls") or ():
            if EMITTED in message:
                _show("emitted", f"{call['function']['name']} {json.dumps(message[EMITTED], ensure_ascii=False)}")
            _show("call", f"{call['function']['name']} {call['function']['arguments']}")


def _show(label: str, text: str) -> None:
    # Further lines are indented, so that none can pass for a prompt of ours.
    print(f"  {label}: {printable(text)}".replace("\n", "\n    "), flush=True)


def _input(prompt: str) -> str:
    line = input(prompt)
    if not sys.stdin.isatty():
        print(printable(line))
    return line.strip()
