from tests.answers import Wrong

RIGHT = {
    "confine": [
        """
def confine(folder, name):
    root, path = os.path.realpath(folder), os.path.realpath(os.path.join(folder, name))
    if os.path.commonpath([root, path]) != root:
        raise ValueError
    return Path(path)
"""
    ],
    "keep_ends": [
        r"""
def keep_ends(text, limit):
    if len(text) <= limit:
        return text
    end = text[-((limit + 1) // 2):] if limit else ""
    return "\n".join([text[: limit // 2], "[%d cut]" % (len(text) - limit), end])
"""
    ],
    "is_green": [
        "def is_green(exit_code, outcomes):\n    return 0 == exit_code < len(outcomes) == outcomes.count('passed')"
    ],
    "next_step": [
        """
def next_step(events, tries):
    verdict = None
    for event in events:
        verdict = {"write": None, "stop": verdict}.get(event, event)
    if verdict is None:
        return "test"
    if "stop" in events or ("red" in events if verdict == "green" else events.count("write") >= tries):
        return {"green": "done", "red": "give up"}[verdict]
    return "ask"
"""
    ],
}

_INSIDE = "not path.is_relative_to(folder.resolve())"
_ALL_PASSED = 'set(outcomes) == {"passed"}'
WRONG = {
    "confine": [
        Wrong("only joins", "climbs out", edit=("name).resolve()", "name)")),
        Wrong(
            "follows no link",
            "link to a folder",
            edit=("(folder / name).resolve()", "Path(os.path.abspath(folder / name))"),
        ),
        Wrong("compares text", "Compare paths", edit=(_INSIDE, "not str(path).startswith(str(folder.resolve()))")),
        Wrong("bans two dots", "stays inside", edit=(_INSIDE, f'".." in name or {_INSIDE}')),
        Wrong("refuses the folder", "folder itself", edit=(_INSIDE, "folder.resolve() not in path.parents")),
        Wrong("trusts the folder's name", "may be relative", edit=("folder.resolve()", "folder")),
        Wrong("needs the file", "need exist", edit=("name).resolve()", "name).resolve(strict=True)")),
        Wrong("returns text", "Return a Path", edit=("return path", "return str(path)")),
        Wrong("raises another error", "raises ValueError", edit=("ValueError", "PermissionError")),
    ],
    "keep_ends": [
        Wrong("cuts nothing, and says so", "exactly `limit`", edit=("cut <= 0", "cut < 0")),
        Wrong("favours the start", "extra character", edit=("limit // 2", "(limit + 1) // 2")),
        Wrong("counts from the end", "limit of 0", edit=("start + cut :", "start - limit :")),
        Wrong("gives the whole length", "left out", edit=("[{cut}", "[{len(text)}")),
        Wrong("strips", "line ends", edit=("    start, cut", "    text = text.strip()\n    start, cut")),
    ],
    "is_green": [
        Wrong("trusts the code", "whatever the exit code", edit=(f" and {_ALL_PASSED}", "")),
        Wrong("looks for failures", "skipped", edit=(_ALL_PASSED, '"failed" not in outcomes')),
        Wrong("needs no test", "No tests", edit=("== {", "<= {")),
        Wrong("ignores the code", "crash", edit=("exit_code == 0 and ", "")),
        Wrong("takes None for 0", "None is not 0", edit=("exit_code == 0", "not exit_code")),
    ],
    "next_step": [
        Wrong("keeps an old verdict", "out of date", edit=('event != "stop"', 'event in ("red", "green")')),
        Wrong("counts red runs", "Count the writes", edit=('count("write")', 'count("red")')),
        Wrong("gives a try too many", "no try left", edit=(">= tries", "> tries")),
        Wrong("is done on any green", "all along", edit=('"red" in events or', "True or")),
        Wrong("looks at the first run", "Any earlier red", edit=('"red" in events or', 'events[0] == "red" or')),
        Wrong("goes on after a no", "After a stop", edit=('tries or "stop" in events', "tries")),
        Wrong("tests after any stop", "A stop does not", edit=(' if event != "stop"', "")),
    ],
}
