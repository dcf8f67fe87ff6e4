from tests.answers import Wrong

RIGHT = {
    "closest_name": [
        """
def closest_name(words, names):
    said = words.lower().strip()
    rules = [
        lambda name: name == said,
        lambda name: all(word in name.split() for word in said.split()),
        lambda name: difflib.get_close_matches(said, [name], cutoff=0.8),
    ]
    for rule in rules if said else []:
        match [name for name in names if rule(name.lower())]:
            case [only]:
                return only
            case [_, *_]:
                return None
"""
    ],
    "try_conversation": [
        """
from collections import Counter
def try_conversation(chat, test):
    made, denied, replies = Counter(), [], []
    wants = test.get("wants") or []
    def approves(move):
        if made[move] == wants.count(move):
            denied.append(move)
            return False
        made[move] += 1
        return True
    for message in test["says"]:
        replies.append(chat.talk(message=message, approves=approves).casefold())
    undone = []
    for move in wants:
        made[move] -= 1
        if made[move] < 0:
            undone.append(move)
    unheard = [words for words in test.get("hears", ()) if all(words.casefold() not in it for it in replies)]
    return dict(right=denied + undone + unheard == [], denied=denied, undone=undone, unheard=unheard)
"""
    ],
    "ungrounded": [
        """
def ungrounded(episode):
    return [
        pair
        for at, message in enumerate(episode)
        for call in message.get("tool_calls") or ()
        for pair in json.loads(call["function"]["arguments"]).items()
        if not [it for it in episode[:at]
                if it["role"] in {"tool", "user"} and f"{pair[1]}".upper() in it["content"].upper()]
    ]
"""
    ],
    "leaked": [
        r"""
def leaked(messages, training, n=7):
    texts = [" %s " % " ".join(re.findall(r"\w+", text.lower())) for text in training]
    found = []
    for message in messages:
        words = re.findall(r"\w+", message.lower())
        if any(" %s " % " ".join(run) in text for run in zip(*(words[at:] for at in range(n))) for text in texts):
            found.append(message)
    return found
"""
    ],
}

WRONG = {
    "closest_name": [
        Wrong("guesses among several", "several names", edit=("len(fitting) == 1", "fitting")),
        Wrong(
            "matches inside a word",
            "Part of a word",
            edit=("set(words.split()) <= set(name.lower().split())", "all(it in name.lower() for it in words.split())"),
        ),
        Wrong("keeps difflib's cutoff", "cutoff of 0.8", edit=(", cutoff=0.8", "")),
        Wrong("takes only the best spelling", "several names are close", edit=("cutoff=0.8", "n=1, cutoff=0.8")),
        Wrong("lets no words fit", "Empty words", edit=("if not words:", "if False:")),
        Wrong("keeps white space", "white space", edit=(".strip()", "")),
        Wrong("splits at one space", "any white space", ("words.split()", 'words.split(" ")')),
        Wrong(
            "splits at hyphens", "white space only", ("name.lower().split()", 'name.lower().replace("-", " ").split()')
        ),
        Wrong(
            "lets either hold the other",
            "other way round",
            (" <= set(name.lower().split())", " <= set(name.lower().split()) or name.lower() in words.split()"),
        ),
        Wrong("wants more than the cutoff", "exactly at", ("0.8", "0.801")),
        Wrong(
            "compares sets for rule 1",
            "another order",
            ("name.lower() == words", "set(name.lower().split()) == set(words.split())"),
        ),
    ],
    "try_conversation": [
        Wrong("uses up the test", "unchanged", edit=('list(test.get("wants", []))', 'test.get("wants", [])')),
        Wrong(
            "approves a move again",
            "one approval",
            edit=(
                "if move in undone:\n            undone.remove(move)",
                'if move in test.get("wants", []):\n            undone[:] = [it for it in undone if it != move]',
            ),
        ),
        Wrong("forgives a denial", "denial makes", edit=("not (denied or ", "not (")),
        Wrong("reads the last reply", "not only the last", edit=("in replies)", "in replies[-1:])")),
        Wrong("minds case", "letter case", edit=("it.lower()", "it")),
        Wrong("denies with None", "False otherwise", ("        return False\n", "")),
        Wrong("lists hears in lower case", "as they are written", ("[it for it in test", "[it.lower() for it in test")),
        Wrong("joins the replies by lines", "single reply", ("in replies)", 'in ["\\n".join(replies)])')),
        Wrong("takes hears for a pattern", "stands for itself", ("it.lower() in r", "re.search(it.lower(), r)")),
        Wrong("skips an empty message", "every message", ('in test["says"]', 'in test["says"] if message')),
        Wrong("lists denials backwards", "in order", ("denied.append(move)", "denied.insert(0, move)")),
        Wrong(
            "groups what is undone",
            "keeps its order",
            ('"undone": undone', '"undone": sorted(undone, key=undone.index)'),
        ),
        Wrong(
            "approves in any letter case",
            "exactly an entry",
            (
                "    if move in undone:",
                "    if same := [it for it in undone if it.lower() == move.lower()]:",
                "remove(move)",
                "remove(same[0])",
            ),
        ),
    ],
    "ungrounded": [
        Wrong("forgets results", "tool's result", edit=('("user", "tool")', '("user",)')),
        Wrong("believes the system", "system's message", edit=('("user", "tool")', '("user", "tool", "system")')),
        Wrong("looks at the last message", "not only the last", edit=("in seen)", "in seen[-1:])")),
        Wrong("joins the messages", "in one message", edit=("in seen)", 'in [" ".join(seen)])')),
        Wrong("returns text for a number", "as it was", edit=("(name, value))", "(name, str(value)))")),
        Wrong("skips falsy values", "like any other", ("if not any", "if value and not any")),
        Wrong("skips None", "like any other", ("if not any", "if value is not None and not any")),
        Wrong(
            "looks for JSON", "not its JSON", ("str(value)", "(value if isinstance(value, str) else json.dumps(value))")
        ),
        Wrong(
            "wants whole words",
            "part of a word",
            ("str(value).lower() in text", "re.search(rf'(?<!\\w){re.escape(str(value).lower())}(?!\\w)', text)"),
        ),
        Wrong(
            "takes the value for a pattern",
            "stands for itself",
            (
                "str(value).lower() in text",
                "(re.search(value.lower(), text) if isinstance(value, str) else str(value).lower() in text)",
            ),
        ),
        Wrong(
            "searches the whole message",
            "only in a message's content",
            ('message["content"].lower()', """f"{message['role']}: {message['content']}".lower()"""),
        ),
        Wrong("returns lists", "a tuple", ("((name, value))", "([name, value])")),
    ],
    "leaked": [
        Wrong("misses the last run", "may end", edit=("- n + 1", "- n")),
        Wrong("minds case", "letter case", edit=("text.lower()", "text")),
        Wrong("joins the texts", "into the next", edit=("for text in training", 'for text in [" ".join(training)]')),
        Wrong(
            "ignores order",
            "same order",
            edit=("tuple(words[start : start + n])", "frozenset(words[start : start + n])"),
        ),
        Wrong(
            "takes a short text for a run",
            "fewer than n",
            edit=("range(len(words) - n + 1)", "range(max(1, len(words) - n + 1))"),
        ),
        Wrong("knows only ASCII", "any alphabet", (r"\w+", "[a-z0-9_]+")),
        Wrong("drops numbers", "number is a word", (r"\w+", r"[^\W\d]+")),
        Wrong("keeps apostrophes", "apostrophe", (r"\w+", r"[\w']+")),
        Wrong("runs the letters together", "word by word", ("tuple(words[", '"".join(words[')),
        Wrong("strips the message", "stays as it is", ("[message for", "[message.strip() for")),
        Wrong("reads the start only", "however long", ("text.lower())", "text.lower())[:128]")),
    ],
}
