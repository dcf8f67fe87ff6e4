"""From the options to a chat: its model, its tools and its place in a journal."""

import hashlib
import json
import os
import runpy
import sys
import uuid
from argparse import Namespace
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import platformdirs

from course.agent.asking import Ask, Reply, asker
from course.agent.chat import Chat
from course.agent.journal import Journal
from course.agent.mcp.client import ToolServer
from course.agent.mcp.tools import server_toolbox
from course.agent.messages import Json, Message
from course.agent.parts import Parts
from course.agent.terminal.coding import workspace_chat
from course.agent.terminal.documents import open_documents, quoting, with_search
from course.agent.toolbox import Toolbox
from course.errors import CourseError
from course.model.clients.sdk import SettingNames
from course.model.clients.settings import open_client

_FLAGS = SettingNames("--base-url", "--key-from", "--model", "--timeout", "--options", "or start `course serve`")
_OPENAI = "https://api.openai.com/v1"


def open_chat(parts: Parts, package: str, options: Namespace, opened: ExitStack) -> Chat:
    reply = _model(parts, options)
    preamble = [{"role": "system", "content": options.system}] if options.system else []
    journal = Journal(options.journal or _own_journal(package))
    name = _conversation(journal, options)
    if options.workspace:
        return workspace_chat(parts, reply, preamble, options, journal=journal, name=name)
    toolbox, sentences = _from_file(options.toolbox) if options.toolbox else (_served(parts, options, opened), None)
    if documents := options.documents and open_documents(parts, options.documents):
        if sentences is not None and not options.any_words:
            raise CourseError(f"The `sentences` of {options.toolbox} would hide every quotation. Take them out.")
        toolbox = with_search(toolbox, documents)
    plain = asker(parts, reply, toolbox, preamble, window=options.window, max_tokens=options.max_tokens)
    ask: Ask = quoting(parts, plain, documents) if documents and not options.any_words else plain
    return Chat(parts, ask, toolbox, journal, name, sentences, options.max_calls, options.any_words)


def _model(parts: Parts, options: Namespace) -> Reply:
    client = open_client(options.base_url, _key(options), options.options, options.timeout, _FLAGS)
    model = options.model or client.only_model(client.model_cards(is_needed=True))
    print("Model:", model if model.isprintable() else repr(model))
    sampling: Json = {}  # The latest request's, since `with_budget` passes on only max_tokens.

    def complete(messages: list[Message], tools: list[Json], max_tokens: int) -> Json:
        send = partial(client.reply, parallel_tool_calls=False) if tools else client.reply
        response = send(messages, tools, model=model, max_tokens=max_tokens, **sampling)
        if response["choices"][0].get("finish_reason") == "length":
            print(f"  The model's reply was cut off at {max_tokens} tokens: see --max-tokens and --budget.")
        return response

    limited = parts.with_budget(complete, lambda *prompt: len(json.dumps(prompt)) // 3, options.budget)

    def reply(messages: list[Message], tools: list[Json], max_tokens: int, **own: float) -> Json:
        nonlocal sampling
        sampling = own
        try:
            return dict(limited(messages, tools, max_tokens=max_tokens))
        except RuntimeError as error:
            raise CourseError(f"{error} Start again, with a larger --budget if you need one.") from None

    return reply


def _key(options: Namespace) -> str:
    """OPENAI_API_KEY was given for the server at OPENAI_BASE_URL, or else for OpenAI's, and goes to no other."""
    if options.key_from:
        return os.environ[options.key_from]
    is_its_server = options.base_url.rstrip("/") == (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
    return os.environ.get("OPENAI_API_KEY", "") if is_its_server else ""


def _served(parts: Parts, options: Namespace, opened: ExitStack) -> Toolbox:
    servers = [opened.enter_context(ToolServer(source, options.env)) for source in options.mcp]
    listed = [tool["name"] for server in servers for tool in server.tools]
    if unknown := [name for name in [*options.tools, *options.reads] if name not in listed]:
        raise CourseError(f"No MCP server lists {', '.join(unknown)}. They list: {', '.join(listed) or 'nothing'}.")
    effects = {name: ["read" if name in options.reads else "write"] for name in options.tools or listed}
    if twice := ", ".join(name for name in effects if listed.count(name) > 1):
        raise CourseError(f"Several servers list {twice}. Leave a server out, or name the others in --tools.")
    return server_toolbox(parts, servers, effects, options.seconds)


def _from_file(path: Path) -> tuple[Toolbox, Collection[str] | None]:
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    sys.path.insert(0, str(path.resolve().parent))  # As for a script.
    defined = runpy.run_path(str(path))
    if not hasattr(defined.get("toolbox"), "execute"):
        raise CourseError(f"{path} must define `toolbox`, a Toolbox.")
    return defined["toolbox"], defined.get("sentences")


def _own_journal(package: str) -> Path:
    folder = platformdirs.user_state_path(package, appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "chats.db"


def _conversation(journal: Journal, options: Namespace) -> str:
    """The latest in this folder with these tools, so that a waiting move is never made by others."""
    tools = [os.getcwd(), str(options.toolbox), sorted(options.mcp), sorted(options.tools)]
    tools += [str(options.workspace.resolve()), str(options.code_blocks)] if options.workspace else []
    tools += [str(options.documents.resolve())] if options.documents else []
    setting = hashlib.sha256(json.dumps(tools).encode()).hexdigest()[:16]
    earlier = [run for run in journal.runs() if run.startswith(setting)]
    return earlier[-1] if earlier and not options.new else f"{setting}-{uuid.uuid4().hex}"
