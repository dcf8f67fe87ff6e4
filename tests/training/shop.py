"""A few conversations with a bookshop."""

import json

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": "For books.",
            "parameters": {"type": "object", "properties": properties, "required": list(properties)[:1]},
        },
    }
    for name, properties in {
        "find": {"title": {"type": "string"}, "cover": {"enum": ["hard", "soft"]}, "copies": {"type": "integer"}},
        "order": {"title": {"type": "string"}},
    }.items()
]
TITLES = ["Moby Dick", "Middlemarch", "Persuasion", "Dracula", "Ivanhoe", "Kidnapped", "Walden", "Candide"]


def user(text):
    return {"role": "user", "content": text}


def says(text, **more):
    return {"role": "assistant", "content": text, **more}


def call(name, number=1, **arguments):
    return {"id": f"c{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def calls(*made):
    return {"role": "assistant", "content": None, "tool_calls": list(made)}


def result(data, number=1):
    return {"role": "tool", "tool_call_id": f"c{number}", "content": json.dumps(data)}


def conversation(number, signed=False):
    """The user asks for the shelf after an offer if `number` is even, and with the yes if it is a multiple of 3."""
    title, price, shelf = TITLES[number], 1200 + 110 * number, f"B-{417 + number}"
    book = {"title": title, "price": price, "shelf": shelf, "signed": signed}
    asks = [user("Which shelf?"), says(f"It is on {shelf}.")] if number % 2 == 0 else []
    return [
        user(f"Have you {title.lower()}, in soft covers?"),
        calls(call("find", title=title, cover="soft")),
        result({"rows": [book]}),
        says(f"Yes, {title} costs ${price:,}."),
        *asks,
        user("Order it."),
        says(f"Shall I order {title}?"),
        user("Yes. When will it come?" if number % 3 == 0 else "Yes."),
        calls(call("order", 2, title=title)),
        result({"title": title, "due": f"May {11 + number}"}, 2),
        says(f"It comes on May {11 + number}." if number % 3 == 0 else "Done."),
        user("Thanks."),
        says("Goodbye."),
    ]


def write(path, *lines):
    """A list is a conversation's messages, a dict is a whole line, and a string is written as it is."""
    whole = ({"messages": line, "tools": TOOLS} if isinstance(line, list) else line for line in lines)
    path.write_text("".join(f"{it if isinstance(it, str) else json.dumps(it)}\n" for it in whole), encoding="utf-8")
    return path
