from tests.answers import Wrong

RIGHT = {
    "tool_schema": [
        """
def one_type(hint):
    if hint in JSON_TYPES:
        return {"type": JSON_TYPES[hint]}
    origin, inner = get_origin(hint), get_args(hint)
    if origin == list:
        return {"items": one_type(*inner), "type": "array"}
    if origin == Literal and set(map(type, inner)) == {str}:
        return {"enum": sorted(inner), "type": "string"}
    raise TypeError(hint)

def tool_schema(function):
    properties, required = {}, []
    for p in inspect.signature(function, eval_str=True).parameters.values():
        properties[p.name] = one_type(p.annotation)
        if p.default is p.empty:
            required.insert(0, p.name)
    doc = function.__doc__.strip().splitlines()[0] if function.__doc__ else ""
    shape = dict(type="object", properties=properties, required=required, additionalProperties=False)
    return dict(name=function.__name__, description=doc, input_schema=shape)
"""
    ],
    "read_call": [
        """
def read_call(call_id, name, arguments):
    try:
        value = {} if arguments in ("", None) else json.loads(arguments)
        json.dumps(value, allow_nan=False)
        assert type(value) is dict
        return dict(id=call_id, name=name, arguments=value)
    except Exception:
        return dict(id=call_id, name=name, arguments=None, error="unreadable")
"""
    ],
    "parse_tool_calls": [
        """
import re
def parse_tool_calls(text):
    prose, calls, text = [], [], text[reply_start(text) :]
    while found := re.search("<think>|<tool_call>", text):
        prose.append(text[: found.start()])
        text = text[found.end() :]
        if found[0] == "<think>":
            text = text.partition("</think>")[2]
            continue
        body, end = json_at(text, 0)
        good = isinstance(body, dict) and isinstance(body.get("name"), str) and isinstance(body.get("arguments"), dict)
        if good and text[end:].startswith("</tool_call>"):
            calls.append({"id": f"call_{len(calls)}", "name": body["name"], "arguments": body["arguments"]})
            text = text[end:]
        else:
            calls.append({"id": f"call_{len(calls)}", "name": "", "arguments": None, "error": "bad"})
        text = text.partition("</tool_call>")[2]
    return ["".join([*prose, text]).strip(), calls]
"""
    ],
    "read_envelope": [
        """
def read_envelope(envelope, response):
    if envelope not in ("chat", "responses", "anthropic"):
        raise ValueError(envelope)
    if envelope == "chat":
        return read_chat(response)
    text, calls = "", []
    why = response.get("stop_reason") or (response.get("incomplete_details") or {}).get("reason")
    for item in response.get("output", response.get("content")):
        match item["type"]:
            case "text":
                text += item["text"]
            case "tool_use":
                calls.append(read_call(item["id"], item["name"], json.dumps(item["input"])))
            case "function_call":
                calls.append(read_call(item["call_id"], item["name"], item["arguments"]))
            case "message":
                for part in item["content"]:
                    text += part.get("text", "") + part.get("refusal", "")
                    why = "refusal" if "refusal" in part else why
    cut = why not in (None, "end_turn", "tool_use", "stop_sequence")
    cut = cut or response.get("status", "completed") != "completed"
    return make_turn(text, calls, why in ("refusal", "content_filter"), cut)
"""
    ],
    "write_results": [
        """
def write_results(envelope, results, note=""):
    out = []
    for r in reversed(results):
        if envelope == "anthropic":
            flag = {"is_error": True} if r["is_error"] else {}
            out.append(dict(type="tool_result", tool_use_id=r["id"], content=r["content"], **flag))
        elif envelope == "responses":
            out.append(dict(type="function_call_output", call_id=r["id"], output=marked(r)))
        elif envelope == "chat":
            out += write_chat([r])
        else:
            raise ValueError(envelope)
    if note:
        out.append(dict(type="text", text=note) if envelope == "anthropic" else dict(role="user", content=note))
    return [dict(role="user", content=out)] if envelope == "anthropic" else out
"""
    ],
}

DECODE = 'STRICT_JSON.decode(arguments or "{}")'
NOT_A_DICT = "if not isinstance(value, dict):"
READ_JSON = 'json_at(text, at + len("<tool_call>"))'
THINK = 'text.startswith("<think>", at)'
TEXT_BLOCK = '([{"type": "text", "text": note}] if note else [])'
ANTHROPIC_TURN = 'make_turn(text, calls, reason == "refusal", cut_off)'
FIRST_BRANCH = '    if envelope == "chat":'
LOOP = "    prose, calls, at ="

WRONG = {
    "tool_schema": [
        Wrong(
            "requires everything", "no default", edit=(" if parameters[name].default is inspect.Parameter.empty", "")
        ),
        Wrong("takes None for no default", "None", edit=("is inspect.Parameter.empty", "in (None, inspect._empty)")),
        Wrong("sends the whole docstring", "first line", edit=('.split("\\n")[0]', "")),
        Wrong("allows invented arguments", "additionalProperties", edit=('"additionalProperties": False,', "")),
        Wrong("guesses a string", "TypeError", edit=("hints.get(name)", "hints.get(name, str)")),
        Wrong("reads raw annotations", "get_type_hints", edit=("get_type_hints(function)", "function.__annotations__")),
        Wrong("leaves out the items", "items", edit=(', "items": schema_of(get_args(kind)[0])', "")),
        Wrong(
            "calls the function",
            "Only describe",
            edit=("    hints, parameters =", "    function('x')\n    hints, parameters ="),
        ),
        Wrong(
            "misses keyword-only parameters",
            "after a *",
            edit=("for name in parameters}", "for name, p in parameters.items() if p.kind != p.KEYWORD_ONLY}"),
        ),
        Wrong("looks at one choice", "TypeError", edit=("all(isinstance", "any(isinstance")),
    ],
    "read_call": [
        Wrong("strips first", "White space alone", ('arguments or "{}"', '(arguments or "").strip() or "{}"')),
        Wrong(
            "decodes an empty string",
            "empty string",
            edit=('arguments or "{}"', '"{}" if arguments is None else arguments'),
            fault="arguments_empty_string",
        ),
        Wrong(
            "decodes None",
            "None means",
            edit=('arguments or "{}"', '"{}" if arguments == "" else arguments'),
            fault="arguments_null",
        ),
        Wrong("takes any JSON", "error", edit=(NOT_A_DICT, "if False:"), fault="arguments_not_an_object"),
        Wrong(
            "lets a string through",
            "decode twice",
            edit=("value, dict)", "value, dict | str)"),
            fault="arguments_double_encoded",
        ),
        Wrong(
            "closes a cut-off string",
            "never repaired",
            edit=("    try:", "    if arguments and arguments.count('\"') % 2:\n        arguments += '\"}'\n    try:"),
            fault="truncated_call_repaired_and_run",
        ),
        Wrong("accepts NaN", "NaN", edit=("STRICT_JSON.decode", "__import__('json').loads")),
        Wrong(
            "ignores what follows",
            "whole text",
            edit=(DECODE, 'STRICT_JSON.raw_decode((arguments or "{}").strip())[0]'),
        ),
        Wrong("raises on deep nesting", "Never raise", edit=("(ValueError, RecursionError)", "ValueError")),
        Wrong("makes up an id", "even if empty", edit=('"id": call_id', '"id": call_id or "call_0"')),
        Wrong(
            "drops a last comma",
            "comma too many",
            edit=(DECODE, 'STRICT_JSON.decode((arguments or "{}").replace(",}", "}"))'),
        ),
    ],
    "parse_tool_calls": [
        Wrong(
            "lets the model set the id",
            "ids are yours",
            ('call | {"name": name, "arguments": arguments}', "call | value"),
        ),
        Wrong(
            "ends at the first closing tag",
            "inside a string",
            edit=(READ_JSON, 'json_at(text[: after(text, "</tool_call>", at)], at + 11)'),
            fault="closing_tag_inside_string",
        ),
        Wrong("counts drafts", "drafted while thinking", edit=(THINK, "False"), fault="call_drafted_in_reasoning"),
        Wrong(
            "removes thinking first",
            "Think tags inside a string",
            edit=(LOOP, f"    import re\n    text = re.sub('<think>.*?</think>', '', text)\n{LOOP}"),
        ),
        Wrong(
            "drops a malformed call", "is reported", edit=('calls.append(call | {"name": "",', '(call | {"name": "",')
        ),
        Wrong("needs no closing tag", "closing tag", edit=(' if text.startswith("</tool_call>", end)', "")),
        Wrong("stops after one call", "Every call", edit=('end + len("</tool_call>")', "len(text)")),
        Wrong("takes any arguments", "object of arguments", edit=("dict(arguments)", "arguments")),
        Wrong("counts from 1", "call_0", edit=("{len(calls)}", "{len(calls) + 1}")),
        Wrong("counts drafts before a lone closing tag", "opened the thinking", edit=("reply_start(text)", "0")),
        Wrong(
            "drops all before any closing tag",
            "just text",
            edit=("reply_start(text)", 'text.find("</think>") + 8 if "</think>" in text else 0'),
        ),
        Wrong(
            "removes stray tags", "outside a call", edit=("prose.strip()", 'prose.replace("</tool_call>", "").strip()')
        ),
    ],
    "read_envelope": [
        Wrong("takes the item's id", "call_id", edit=('i["call_id"]', 'i["id"]'), fault="item_id_used_as_call_id"),
        Wrong(
            "reads one call",
            "Every call",
            edit=('== "tool_use"]', '== "tool_use"][:1]'),
            fault="only_first_call_handled",
        ),
        Wrong(
            "believes end_turn",
            "end_turn",
            edit=('== "tool_use"]', '== "tool_use" and reason != "end_turn"]'),
            fault="calls_ignored_when_finish_is_stop",
        ),
        Wrong("reads only the first item", "whole list", edit=("for item in items if", "for item in items[:1] if")),
        Wrong("misses the filter", "filtered", edit=("filtered or any", "any")),
        Wrong("misses a cut-off", "cut-off", edit=('response["status"] != "completed"', "False")),
        Wrong(
            "knows only max_tokens",
            "cut off",
            edit=('not in ("end_turn", "stop_sequence", "tool_use")', '== "max_tokens"'),
        ),
        Wrong("takes server tools for calls", "other types", edit=('b["type"] == "tool_use"', '"input" in b')),
        Wrong(
            "believes tool_use",
            "has none",
            edit=(ANTHROPIC_TURN, f'{ANTHROPIC_TURN} | ({{"stop": "calls"}} if reason == "tool_use" else {{}})'),
        ),
        Wrong(
            "believes tool_calls",
            "has none",
            edit=(
                "read_chat(response)",
                "read_chat(response) | "
                '{"stop": "calls" for c in response["choices"] if c["finish_reason"] == "tool_calls"}',
            ),
        ),
        Wrong("drops a call with no id", "ids are empty", edit=('== "tool_use"]', '== "tool_use" and b["id"]]')),
        Wrong(
            "takes any item with a call_id",
            "even with a call_id",
            edit=('i["type"] == "function_call"', '"call_id" in i'),
        ),
        Wrong("knows two bad statuses", "means cut off", edit=('!= "completed"', 'in ("incomplete", "failed")')),
        Wrong(
            "runs a turn that ended in an error",
            "an error cuts",
            edit=("refused, cut_off=cut_off", 'refused, cut_off=reason == "length"'),
        ),
    ],
    "write_results": [
        Wrong(
            "puts the note first",
            "come first",
            edit=(f"blocks + {TEXT_BLOCK}", f"{TEXT_BLOCK} + blocks"),
            fault="text_before_tool_result",
        ),
        Wrong(
            "answers one call",
            "exactly one result",
            edit=("r)} for r in results]", "r)} for r in results[:1]]"),
            fault="only_first_call_handled",
        ),
        Wrong(
            "sends a message a result",
            "one user message",
            edit=(f"blocks + {TEXT_BLOCK}}}]", "[block]} for block in blocks]"),
        ),
        Wrong("uses the tool role", "no tool role", edit=('"user", "content": blocks', '"tool", "content": blocks')),
        Wrong("hides a failure", "Error: ", edit=("marked(r)", 'r["content"]')),
        Wrong("adds an empty note", "empty note", edit=(TEXT_BLOCK, '[{"type": "text", "text": note}]')),
        Wrong(
            "invents a field", "has no field 'is_error'", edit=("marked(r)}", 'marked(r), "is_error": r["is_error"]}')
        ),
        Wrong(
            "keeps results by id",
            "share an id",
            edit=(FIRST_BRANCH, f'    results = list({{r["id"]: r for r in results}}.values())\n{FIRST_BRANCH}'),
        ),
        Wrong(
            "drops an empty id",
            "id is empty",
            edit=(FIRST_BRANCH, f'    results = [r for r in results if r["id"]]\n{FIRST_BRANCH}'),
        ),
        Wrong(
            "reads failure from the text",
            "Go by is_error",
            edit=('"is_error": r["is_error"]', '"is_error": r["is_error"] or r["content"].startswith("Error")'),
        ),
    ],
}
