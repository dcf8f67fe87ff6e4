from tests.answers import Wrong, edited

KEY = "(abs(int(it[:-1]) - row), int(it[:-1]), it)"
FINISH = 'journal.set(entry["key"], "done", toolbox.execute(entry["call"], entry["key"]))'

RIGHT = {
    "choose_seat": [
        """
def choose_seat(wish, current, free):
    def fits(seat):
        return seat[-1] in LETTERS[wish] if wish in LETTERS else seat == wish
    if fits(current):
        return current
    for distance in range(40):
        for row in (int(current[:-1]) - distance, int(current[:-1]) + distance):
            for letter in "ABCDEF":
                if f"{row}{letter}" in free and fits(f"{row}{letter}"):
                    return f"{row}{letter}"
"""
    ],
    "settle": [
        """
def settle(call, run, toolbox, journal):
    entries = journal.entries(run)
    if entries:
        key, status, move = entries[0]["key"], entries[0]["status"], entries[0]["call"]
        if status == "in progress":
            result = toolbox.execute(call=move, key=key)
            journal.move(key, status, "done", result)
            return result["content"]
        if status == "done":
            return entries[0]["result"]["content"]
        return "Not done: " + move["name"] if status == "denied" else None
    problem = check_call(call, toolbox.schemas)
    if problem is not None:
        return problem
    try:
        text = toolbox.tools[call["name"]](**call["arguments"])
    except Exception as error:
        return f"{error}"
    if needs_approval(call["name"], toolbox.effects):
        park(journal, run, dict(id=call["id"], name=text, arguments={}))
        return None
    return text
"""
    ],
    "carry_on": [
        """
def carry_on(chat, ask, toolbox, journal, max_calls=4):
    messages = journal.messages(chat)
    if not messages or (messages[-1]["role"] == "assistant" and not messages[-1].get("tool_calls")):
        return
    recent = recent_calls(messages)
    if messages[-1]["role"] == "assistant":
        text = settle(recent[-1], chat + "/" + str(len(messages)), toolbox, journal)
        if text is None:
            return
        message = dict(role="tool", tool_call_id=recent[-1]["id"], content=text)
    else:
        turn = ask(messages)
        del turn["calls"][1:]
        message = assistant_message(turn) if turn["stop"] in {"calls", "done"} else GIVE_UP
        for call in turn["calls"]:
            seen = []
            for it in recent:
                seen.append((it["name"], it["arguments"]))
                if toolbox.only_reads(call["name"]) and not toolbox.only_reads(it["name"]):
                    seen.clear()
            if call["arguments"] is None or len(recent) >= max_calls or (call["name"], call["arguments"]) in seen:
                message = dict(GIVE_UP)
    journal.append(chat, message)
    return carry_on(chat, ask, toolbox, journal, max_calls)
"""
    ],
    "wilson": [
        """
def wilson(right, total, z=1.96):
    if not total:
        return (0, 1)
    half = z * (right * (total - right) / total + z * z / 4) ** 0.5
    return tuple(min(1, max(0, (right + z * z / 2 + sign * half) / (total + z * z))) for sign in (-1, 1))
"""
    ],
    "compare": [
        """
def compare(first, second):
    if len(first) != len(second):
        raise ValueError("different lengths")
    counts = Counter(a - b for a, b in zip(first, second))
    n = counts[1] + counts[-1]
    p = 2 * sum(math.comb(n, k) * 0.5**n for k in range(1 + min(counts[1], counts[-1])))
    return dict(p=p if p < 1 else 1, only_second=counts[-1], only_first=counts[1])
""",
        edited("compare", "min(1.0,", "min(1,"),
    ],
}

WRONG = {
    "choose_seat": [
        Wrong("takes the first free seat", "fewest rows", edit=(KEY, "0")),
        Wrong("looks only forwards", "fewest rows", edit=("abs(int(it[:-1]) - row)", "int(it[:-1]) - row")),
        Wrong("sorts rows as text", "as a number", edit=(KEY, "(abs(int(it[:-1]) - row), it)")),
        Wrong("ignores the letter in a tie", "earliest letter", edit=(", it), default", "), default")),
        Wrong("matches a seat's end", "in full", edit=("seat == wish", "seat.endswith(wish)")),
        Wrong("moves someone who sits there already", "already fits", edit=("[current, *free]", "free")),
        Wrong("falls back on the present seat", "return None", edit=("default=None", "default=current")),
        Wrong(
            "gives up on a full flight",
            "full flight",
            ("    fitting =", "    if not free:\n        return None\n    fitting ="),
        ),
        Wrong("finds a seat inside the wish", "14C is not 4C", ("seat == wish", "seat in wish")),
        Wrong("takes the last of equals", "in whatever order", (KEY, "(abs(int(it[:-1]) - row), -free.index(it))")),
    ],
    "settle": [
        Wrong("works the move out again", "called again", edit=("if not journal.entries(run):", "if True:")),
        Wrong("looks at every run", "A read runs", edit=("if not journal.entries(run):", "if not journal.entries():")),
        Wrong(
            "skips the boundary", "must not reach", edit=("check_call(call, toolbox.schemas)", "call['name'] == 'fly'")
        ),
        Wrong("catches only ValueError", "Whatever Exception", edit=("except Exception", "except ValueError")),
        Wrong(
            "parks the words", "Park a write's move", edit=('{"id": call["id"], "name": text, "arguments": {}}', "call")
        ),
        Wrong(
            "trusts a tool with no effects",
            "no listed effects",
            edit=('needs_approval(call["name"], toolbox.effects)', '"write" in toolbox.effects.get(call["name"], [])'),
        ),
        Wrong("repeats a done move", "stored result", edit=('entry["status"] == "in progress"', "True")),
        Wrong(
            "makes up a key", "its key", edit=('execute(entry["call"], entry["key"])', 'execute(entry["call"], run)')
        ),
        Wrong(
            "marks it done first",
            "not before",
            edit=(FINISH, f'journal.set(entry["key"], "done")\n        {FINISH}'),
        ),
        Wrong(
            "drops falsy arguments",
            "all of the call's arguments",
            ('**call["arguments"]', '**{k: v for k, v in call["arguments"].items() if v}'),
        ),
        Wrong("waits on an empty read", "only a wait gives None", ("return text", "return text or None")),
        Wrong("strips a read", "as it is", ("return text", "return text.strip()")),
        Wrong("fills an empty error", "even if that is empty", ("str(error)", "str(error) or repr(error)")),
        Wrong("takes the error's argument", "str(error)", ("str(error)", "error.args[0]")),
        Wrong("swallows an interrupt", "interrupt", ("except Exception", "except BaseException")),
        Wrong("rewords the problem", "check_call finds", ("return problem", 'return f"Error: {problem}"')),
        Wrong(
            "asks about a calculator",
            "empty list",
            ('not needs_approval(call["name"], toolbox.effects)', 'toolbox.effects.get(call["name"]) == ["read"]'),
        ),
        Wrong("chooses its own key", "Use park", ("park(journal, run,", "journal.add(run, run,")),
        Wrong(
            "waits on an empty result",
            "even if that is empty",
            ('["result"]["content"]', '["result"]["content"] or None'),
        ),
        Wrong(
            "checks an old call again",
            "Check only a new call",
            (
                "    if not journal",
                "    if problem := check_call(call, toolbox.schemas):\n        return problem\n    if not journal",
            ),
        ),
    ],
    "carry_on": [
        Wrong("takes an empty result for a wait", "only None waits", edit=("text is None", "not text")),
        Wrong("keeps every call", "first call", edit=('turn | {"calls": new}', "turn")),
        Wrong("settles the first recent call", "last of the recent", edit=("calls[-1]", "calls[0]")),
        Wrong("uses one run for every call", "under the run", edit=('f"{chat}/{len(messages)}"', "chat")),
        Wrong("acts on a turn that was cut off", "cut off", edit=('turn["stop"] not in ("calls", "done")', "False")),
        Wrong("allows a repeat", "repeat", edit=("times=2", "times=3")),
        Wrong("takes a read after a write for a repeat", "no repeat", edit=("if is_read else", "if False else")),
        Wrong("forgets a denied write", "repeat of a", edit=("if is_read else", "if True else")),
        Wrong(
            "compares the old calls with each other",
            "Only the new call",
            edit=("any(is_stuck([*new, other], times=2) for other in earlier)", "is_stuck(earlier + new, times=2)"),
        ),
        Wrong("counts anew after a write", "before a write count", edit=("len(calls) >=", "len(earlier) >=")),
        Wrong("allows one call too many", "max_calls", edit=(">= max_calls", "> max_calls")),
        Wrong("refuses words after the last call", "in words", edit=("too_many = new and (", "too_many = (")),
        Wrong("shows the model one message", "all of the chat", edit=("ask(messages)", "ask(messages[-1:])")),
        Wrong("knows one chat", "under the run", ('f"{chat}/', 'f"chat/')),
        Wrong(
            "takes no arguments for unreadable",
            "only None cannot",
            ('new[0]["arguments"] is None', 'not new[0]["arguments"]'),
        ),
        Wrong("looks for the key alone", "is no call", ('last.get("tool_calls")', '"tool_calls" in last')),
        Wrong("gives up on no words", "no words", ("if unusable or", 'if not (new or turn["text"]) or unusable or')),
        Wrong("compares ids too", "whatever its id", ("is_stuck([*new, other], times=2)", "[other] == new")),
        Wrong("takes 0 for no limit", "max_calls of 0", (">= max_calls", ">= (max_calls or 4)")),
        Wrong("counts dropped calls", "dropped", ("len(calls) >= max_calls", 'len(calls + turn["calls"]) > max_calls')),
        Wrong("shows the model a window", "all of the chat", ("ask(messages)", "ask(messages[-20:])")),
        Wrong("strips a result", "as they are", ('"content": text}', '"content": text.strip()}')),
        Wrong(
            "takes unknown effects for a read",
            "unknown effects",
            ('toolbox.only_reads(call["name"])', '"write" not in (toolbox.effects[call["name"]] or [])'),
        ),
    ],
    "wilson": [
        Wrong("centres on p", "pulled towards", edit=("(p + z**2 / (2 * total)) / shrink", "p")),
        Wrong("divides by no cases", "no cases", edit=("total == 0", "False")),
        Wrong("fixes z", "z that is given", edit=("    if total", "    z = 1.96\n    if total")),
        Wrong(
            "swaps the ends",
            "minus the spread",
            edit=("centre - spread, centre + spread", "centre + spread, centre - spread"),
        ),
        Wrong("takes 0 for no z", "even 0", ("    if total", "    z = z or 1.96\n    if total")),
        Wrong("wants two cases", "one case", ("total == 0", "total <= 1")),
    ],
    "compare": [
        Wrong("is one-sided", "double", edit=("2 * ways", "ways")),
        Wrong("counts ties", "no part of n", edit=("n = only_first + only_second", "n = len(pairs)")),
        Wrong("lets p pass 1", "at most 1", edit=("min(1.0,", "min(9.0,")),
        Wrong("sums to the first's count", "whichever", edit=("min(only_first, only_second)", "only_first")),
        Wrong("cuts the longer list", "different lengths", edit=(", strict=True", "")),
        Wrong("rounds p", "tiny p", ("2 * ways / 2**n", "round(2 * ways / 2**n, 12)")),
        Wrong("overflows 64 bits", "many cases", ("2**n", "2 ** min(n, 63)")),
    ],
}
