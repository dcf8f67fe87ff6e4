from tests.answers import Wrong, edited

RIGHT = {
    "read_tool_result": [
        """
def read_tool_result(call_id, response):
    match response:
        case {"error": {"message": text}}:
            failed = True
        case {"result": {"content": [], "structuredContent": dict(value)} as result}:
            text, failed = json.dumps(value, ensure_ascii=False), result.get("isError", False)
        case {"result": result}:
            keys = {"text": "text", "resource": "text", "resource_link": "uri"}
            lines = [it.get("resource", it).get(keys.get(it["type"]), "[%s]" % it["type"]) for it in result["content"]]
            text = "\\n".join(lines)
            failed = result.get("isError", False)
    return dict(id=call_id, content=text, is_error=failed)
"""
    ],
    "check_arguments": [
        """
import jsonschema, referencing
def check_arguments(arguments, schema):
    problems = []
    try:
        cls = jsonschema.validators.validator_for(schema)
        cls.check_schema(schema)
        checker = cls(schema, registry=referencing.Registry(), format_checker=jsonschema.FormatChecker())
        for error in checker.iter_errors(arguments):
            best = best_match([error])
            problems.insert(0, f"{best.message} (at {best.json_path})")
    except Exception as error:
        return [f"Broken schema: {type(error).__name__}"]
    return problems
"""
    ],
    "call_with_limits": [
        """
async def call_with_limits(tool, arguments, repeatable, seconds, attempts=3):
    pause = 0.5
    while True:
        try:
            async with asyncio.timeout(seconds):
                return await tool(**arguments)
        except (asyncio.TimeoutError, ConnectionError):
            attempts -= 1
        if not (repeatable and attempts):
            return dict(NO_ANSWER)
        await asyncio.sleep(pause)
        pause *= 2
""",
        """
async def call_with_limits(tool, arguments, repeatable, seconds, attempts=3):
    for pause in [0, *(2**n / 2 for n in range(attempts - 1) if repeatable)]:
        await asyncio.sleep(pause)
        task = asyncio.create_task(tool(**arguments))
        try:
            done, _ = await asyncio.wait([task], timeout=seconds)
        finally:
            task.cancel()
        if done and not isinstance(task.exception(), ConnectionError):
            return task.result()
    return NO_ANSWER
""",
    ],
    "screen_call": [
        """
def screen_call(call, listed, effects):
    both = set(effects) & {tool["name"] for tool in listed}
    found = [tool for tool in listed if tool["name"] == call["name"]]
    if "error" in call:
        problem = call["error"]
    elif call["name"] not in both:
        problem = f"Choose from {sorted(both)}."
    elif len(found) > 1:
        problem = f"Which {call['name']}?"
    else:
        problem = "\\n".join(check_arguments(call["arguments"], found[0]["inputSchema"]))
    decision = "refuse" if problem else "ask" if needs_approval(call["name"], effects) else "run"
    return {"decision": decision, "reason": problem or "By our list."}
"""
    ],
    "with_budget": [
        """
class Budget:
    def __init__(self, reply, count, left):
        self.reply, self.count, self.left = reply, count, left

    def __call__(self, messages, tools, max_tokens):
        size = self.count(messages, tools)
        if size >= self.left:
            raise RuntimeError("Spent.")
        max_tokens = min(max_tokens, self.left - size)
        response = self.reply(messages=messages, tools=tools, max_tokens=max_tokens)
        self.left -= (response.get("usage") or {}).get("total_tokens", size + max_tokens)
        return response

def with_budget(reply, count, budget):
    return Budget(reply, count, budget)
""",
        edited("with_budget", "prompt < 1", "prompt <= 0"),
    ],
}

_TRY = "await asyncio.wait_for(tool(**arguments), seconds)"
_CAUGHT = "(TimeoutError, ConnectionError)"
_CHECKED = "iter_errors(arguments)"
_TOTAL = 'response["usage"]["total_tokens"]'
_ASKS = "if needs_approval(name, effects):"
_HINTED = 'any(t["name"] == name and t.get("annotations", {}).get("readOnlyHint") for t in listed)'

WRONG = {
    "read_tool_result": [
        Wrong(
            "takes a tool's failure for a success", '"isError" is an error', ('bool(result.get("isError"))', "False")
        ),
        Wrong("passes None on", "True or False", ('bool(result.get("isError"))', 'result.get("isError")')),
        Wrong("reads the first block only", "Every block", ('result["content"]:', 'result["content"][:1]:')),
        Wrong("drops pictures", "type in brackets", ("case _:", "case None:")),
        Wrong("hides a resource's text", "resource gives its text", ('"type": "resource",', '"type": "file",')),
        Wrong("hides a link", '"uri"', ('"type": "resource_link",', '"type": "link",')),
        Wrong("hides an empty file", "even an empty one", ('{"text": line}}:', '{"text": line}} if line:')),
        Wrong(
            "answers under the wire's id",
            "call's id",
            ('"id": call_id, "content": "', '"id": response["id"], "content": "'),
        ),
        Wrong("prefers structured content", "only if there is no block", ("not lines and ", "")),
        Wrong("goes by the joined text", "only if there is no block", ("not lines", "not any(lines)")),
        Wrong("skips an empty object", "still one", (" is not None", "")),
        Wrong("escapes accents", "accents", (", ensure_ascii=False", "")),
        Wrong("fills an empty message", "content is the message", ('["message"]', '["message"] or "Unknown error."')),
        Wrong(
            "answers an error under the wire's id",
            "call's id",
            ('call_id, "content": response', 'response.get("id", call_id), "content": response'),
        ),
        Wrong("drops repeated lines", "each time", ("join(lines)", "join(dict.fromkeys(lines))")),
        Wrong("sorts the keys", "as it is", ("ensure_ascii=False", "ensure_ascii=False, sort_keys=True")),
        Wrong(
            "unwraps a result",
            "whole of",
            (
                'dumps(result["structuredContent"]',
                'dumps(result["structuredContent"].get("result", result["structuredContent"])',
            ),
        ),
        Wrong("takes any text", "block's type", ('{"type": "text", "text": line}', '{"text": line}')),
        Wrong("cuts a long text", "however long", ("join(lines)", "join(lines)[:20_000]")),
    ],
    "check_arguments": [
        Wrong("leaves formats out", "format_checker", ("format_checker=kind.FORMAT_CHECKER, ", "")),
        Wrong("fetches", "never fetched", (", registry=Registry()", "")),
        Wrong("gives anyOf's own message", "best match", ("best_match([error])", "error")),
        Wrong("gives no path", "json_path", ("{error.json_path}: ", "")),
        Wrong("gives one error", "each error", ("in errors]", "in errors[:1]]")),
        Wrong("trusts the schema", "check_schema", ("kind.check_schema(schema)", "pass")),
        Wrong(
            "knows one version",
            "validator_for",
            ("validator_for(schema, default=Draft202012Validator)", "Draft202012Validator"),
        ),
        Wrong("passes what it cannot check", "one problem", ('return ["This tool', 'return []  # ["This tool')),
        *(
            Wrong(
                f"drops {value}",
                "drop none",
                (_CHECKED, f"iter_errors({{k: v for k, v in arguments.items() if v != {value}}})"),
            )
            for value in ('""', "None", "[]", "0")
        ),
        Wrong(
            "reads numbers in text",
            "Convert no value",
            (_CHECKED, "iter_errors({k: int(v) if str(v).isdigit() else v for k, v in arguments.items()})"),
        ),
        Wrong(
            "passes empty arguments", "one problem", ("    try:", "    if not arguments:\n        return []\n    try:")
        ),
        Wrong("gives ten errors", "each error", ("in errors]", "in errors[:10]]")),
        Wrong("merges equal errors", "each error", ('return [f"', 'return list({f"', "in errors]", "in errors})")),
        Wrong("cuts a message", "however long", ("{error.message}", "{error.message[:200]}")),
        Wrong(
            "checks the schema as the latest version",
            "its own version",
            ("kind.check_schema", "Draft202012Validator.check_schema"),
        ),
        Wrong("chooses the class outside the try", "Never raise", ("    try:", "    validator_for(schema)\n    try:")),
    ],
    "call_with_limits": [
        Wrong("never awaits", "never ran", (_TRY, "tool(**arguments)")),
        Wrong("has no time limit", "and no more", (_TRY, "await tool(**arguments)")),
        Wrong("repeats a write", "sent once", ("attempts if repeatable else 1", "attempts")),
        Wrong("counts retries and not tries", "three tries", ("attempts if", "attempts + 1 if")),
        Wrong("retries any exception", "any other exception", (_CAUGHT, "Exception")),
        Wrong("retries any OSError", "any other exception", (_CAUGHT, "OSError")),
        Wrong("forgets a lost connection", "ConnectionError", (_CAUGHT, "TimeoutError")),
        Wrong("cannot be cancelled", "it stops", (_CAUGHT, "(TimeoutError, ConnectionError, asyncio.CancelledError)")),
        Wrong("blocks", "time.sleep", ("await asyncio.sleep", "import time; time.sleep")),
        Wrong("adds to the pause", "then 2", ("0.5 * 2 ** (attempt - 1)", "0.5 * attempt")),
        Wrong(
            "pauses at the end",
            "after the last",
            ("attempt > 0", "False", "continue", "await asyncio.sleep(0.5 * 2**attempt)"),
        ),
        Wrong("leaves a late try running", "cancelled", ("(tool(**arguments),", "(asyncio.shield(tool(**arguments)),")),
        Wrong("passes one dict", "as keywords", ("**arguments", "arguments")),
        Wrong("says that it failed", "NO_ANSWER", ("return NO_ANSWER", 'return {"error": {"message": "Failed."}}')),
        Wrong("takes an empty response for none", "empty response", (_TRY, f"{_TRY} or NO_ANSWER")),
        Wrong("caps the pause", "then 2", ("0.5 * 2 ** (attempt - 1)", "min(30, 0.5 * 2 ** (attempt - 1))")),
        Wrong("caps the time", "however many", ("), seconds)", "), min(seconds, 60))")),
        Wrong(
            "drops None",
            "all of its arguments",
            ("**arguments", "**{k: v for k, v in arguments.items() if v is not None}"),
        ),
        Wrong("retries a RuntimeError", "on any try", (_CAUGHT, "(TimeoutError, ConnectionError, RuntimeError)")),
        Wrong("hides a write's exception", "only try", (_CAUGHT, f"({_CAUGHT} if repeatable else Exception)")),
    ],
    "screen_call": [
        Wrong("believes a hint", "play no part", (_ASKS, f"if needs_approval(name, effects) and not {_HINTED}:")),
        Wrong(
            "heeds a warning",
            "play no part",
            (_ASKS, """if needs_approval(name, effects) or "'destructiveHint': True" in str(listed):"""),
        ),
        Wrong("opens every listed tool", "do not tell the model", (' if tool["name"] in effects', "")),
        Wrong("takes the first of two", "listed twice", ("> 1", "> 2", "[schema]", "[schema, *_]")),
        Wrong(
            "asks about junk",
            "before anyone is asked",
            ("if problems :=", 'if name != "reserve_room" and (problems :=', "schema):\n", "schema)):\n"),
        ),
        Wrong("tells one problem", "must include", ("'; '.join(problems)", "problems[0]")),
        Wrong(
            "takes no arguments for unreadable",
            "no arguments",
            ('call["arguments"] is None', 'not call["arguments"]', "call['error']", "call.get('error')"),
        ),
        Wrong("runs what nobody knows", "unknown effects", (_ASKS, 'if "write" in (effects[name] or []):')),
        Wrong("goes by truth", "unknown effects", ('tool["name"] in effects', 'effects.get(tool["name"])')),
        Wrong(
            "takes an empty list for all",
            "allows nothing",
            ('tool["name"] in effects', 'not effects or tool["name"] in effects'),
        ),
        Wrong("looks for two alone", "three times", ("> 1", "== 2", "[schema]", "[schema, *_]")),
        Wrong("forgives letter case", "exactly one", ('= call["name"], [', '= call["name"].lower(), [')),
        Wrong("names ten tools", "must include", ("join(usable)", "join(usable[:10])")),
        Wrong("tells five problems", "must include", ("join(problems)", "join(problems[:5])")),
        Wrong(
            "does not check empty arguments",
            "checked too",
            (
                'check_arguments(call["arguments"], schema)',
                'call["arguments"] and check_arguments(call["arguments"], schema)',
            ),
        ),
        Wrong("asks about a calculator", "empty list of effects", (_ASKS, 'if effects[name] != ["read"]:')),
        Wrong(
            "names every tool to a clash",
            "do not tell the model",
            ("so it cannot be used.", "so use one of {list(effects)}."),
        ),
    ],
    "with_budget": [
        Wrong(
            "allows the whole reply",
            "no more than the room",
            ("min(max_tokens, budget - spent - prompt)", "max_tokens"),
        ),
        Wrong("asks with no room", "before asking", ("prompt < 1", "prompt < 0")),
        Wrong("counts the reply alone", "total_tokens", ('"total_tokens"', '"completion_tokens"')),
        Wrong("remembers the last only", "adds up", ("spent +=", "spent =")),
        Wrong("takes no usage for free", "With no usage", ("else prompt + allowed", "else 0")),
        Wrong("trips over None", "With no usage", ('response.get("usage")', '"usage" in response')),
        Wrong("shares one count", "own count", ("    spent = 0", "    global spent; spent = 0", "nonlocal", "global")),
        Wrong(
            "adds the prompt and the completion",
            "no sum",
            (_TOTAL, 'response["usage"]["prompt_tokens"] + response["usage"]["completion_tokens"]'),
        ),
        Wrong(
            "takes cached tokens off",
            "total_tokens",
            (_TOTAL, f'{_TOTAL} - response["usage"]["prompt_tokens_details"]["cached_tokens"]'),
        ),
        Wrong("takes a total of 0 for none", "reported 0", (_TOTAL, f"({_TOTAL} or prompt + allowed)")),
        Wrong(
            "takes a budget of 0 for no limit",
            "budget of 0",
            ("    spent = 0", "    spent, budget = 0, budget or 10**9"),
        ),
        Wrong(
            "takes a max_tokens of 0 for no limit", "max_tokens of 0", ("min(max_tokens,", "min(max_tokens or budget,")
        ),
        Wrong("counts without the tools", "Give `count`", ("count(messages, tools)", "count(messages, [])")),
        Wrong(
            "sends None for no tools", "on as they are", ("reply(messages, tools,", "reply(messages, tools or None,")
        ),
        Wrong("takes the usage out", "response returned", (_TOTAL, 'response.pop("usage")["total_tokens"]')),
        Wrong(
            "raises once it has overspent",
            "still returned",
            (
                "        return response",
                "        if spent > budget:\n            raise RuntimeError()\n        return response",
            ),
        ),
    ],
}
