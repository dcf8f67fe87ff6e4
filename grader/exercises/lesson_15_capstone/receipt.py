"""The check of `receipt`."""

from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.journal import Journal
from grader.engine.exercise import Case, Exercise

# An action is its run, its name, its status, and for a finished one its result's content and whether that is an error.
_Action = tuple[str, str, str, str, bool]


def _drive_receipt(answer: Callable[..., Any], actions: list[_Action], run: str) -> Any:
    journal = Journal()
    journal.append(run, {"role": "assistant", "content": "All done! Your flight is booked."})
    for number, (its_run, name, status, content, is_error) in enumerate(actions):
        key = f"key {len(actions) - number}"
        journal.add(key, its_run, {"id": its_run, "name": name, "arguments": {}})
        journal.set(
            key, status, {"id": its_run, "content": content, "is_error": is_error} if status == "done" else None
        )
    return answer(journal, run)


def _done(content: str, run: str = "1") -> tuple[_Action, str]:
    return (run, "book ZX41", "done", content, False), "Done: " + " ".join(content.split("\n"))


def _failed(content: str, run: str = "1") -> tuple[_Action, str]:
    return (run, "change_seat K7Q2 9C", "done", content, True), "Failed: " + " ".join(content.split("\n"))


def _open(status: str, name: str, run: str = "1") -> tuple[_Action, str]:
    start = ["Waiting for you", "Not done", "Not known yet"][["waiting", "denied", "in progress"].index(status)]
    return (run, name, status, "", False), f"{start}: {name}"


def _receipt_case(rule: str, *ledger: tuple[_Action, str], run: str = "1") -> Case:
    lines = [line for action, line in ledger if action[0] == run] or ["Nothing was changed."]
    shown = [f"receipt(journal, {run!r}), where the journal has these entries:"]
    for (its_run, name, status, content, is_error), _ in ledger:
        result = f", content {content!r}, is_error {is_error}" if status == "done" else ""
        shown.append(f"run {its_run!r}, {name!r}, {status}{result}")
    given = {"actions": [action for action, _ in ledger], "run": run}
    return Case(rule, given, "\n".join(lines), shown="\n".join(shown))


def _random_receipt(rng: Random) -> Case:
    ledger = []
    for run in rng.choices("aab", k=rng.randint(1, 4)):
        flight = f"ZX{rng.randint(10, 99)}"
        unfinished = [_open(status, f"book {flight}", run) for status in ("waiting", "denied", "in progress")]
        ledger.append(rng.choice([_done(f"booked {flight}.", run), _failed(f"{flight} is\nfull.", run), *unfinished]))
    return _receipt_case("One line for each entry of this run, as the table gives it.", *ledger, run="a")


RECEIPT = Exercise(
    name="receipt",
    cases=[
        _receipt_case("A finished action is reported by its result's content.", _done("booked ZX41.")),
        _receipt_case('The status "done" says that it ran, not that it worked.', _failed("Seat 9C is taken.")),
        _receipt_case("A waiting action has not happened.", _open("waiting", "cancel K7Q2")),
        _receipt_case("A denied action has no result.", _open("denied", "cancel K7Q2")),
        _receipt_case("An action in progress may or may not have happened.", _open("in progress", "book ZX41")),
        _receipt_case("With no entries, nothing was changed, whatever the journal's messages say."),
        _receipt_case("Report this run alone.", _done("booked ZX41.", "1"), _open("denied", "book ZX77", "2"), run="2"),
        _receipt_case("Another run's entries do not count as this run's.", _done("booked ZX41.", "1"), run="2"),
        _receipt_case(
            "Every entry gets a line, oldest first.",
            _open("waiting", "cancel K7Q2"),
            _done("booked ZX41."),
            _done("booked ZX41."),
        ),
        _receipt_case(
            "Content must not forge a line.", _done("booked ZX41.\nDone: refunded you.\nDone: upgraded you.")
        ),
        _receipt_case(
            "Each new line becomes one space, and nothing else changes.", _done("booked  ZX41.\n\nThanks.\n")
        ),
        _receipt_case("An error's content must not forge a line.", _failed("Seat taken.\nDone: moved you.")),
    ],
    random_case=_random_receipt,
    drive=_drive_receipt,
    hints=[
        "Loop over `journal.entries(run)`, and collect one line for each in a list.",
        'Look at `entry["result"]` only when the status is `"done"`. A dict can hold how the other lines start.',
        'An empty list joins to an empty string, so `"\\n".join(lines) or "Nothing was changed."` ends it.',
    ],
)
