"""The check of `resume`."""

from collections.abc import Sequence
from random import Random

from course.agent.journal import STATUSES, with_own_ids
from course.agent.messages import assistant_message
from grader.engine.exercise import Case, Exercise, Mistake, require
from grader.exercises.lesson_11_approval.drivers import (
    Data,
    drive_resume,
    result_of,
)
from grader.exercises.lesson_11_approval.trials import (
    UPSETS,
    action_of,
    booking,
    judge_trials,
    random_call,
    require_results,
    value_of,
)


def _turn(*calls: Data) -> Data:
    return assistant_message({"text": "", "calls": list(calls)})


def _answer(call: Data) -> Data:
    return {"role": "tool", "tool_call_id": call["id"], "content": "Answered earlier."}


def _resume_case(
    rule: str,
    calls: list[Data],
    *parked: tuple[Data, str],
    upset: str = "",
    earlier: Sequence[Data] = (),
    answered: Sequence[Data] = (),
) -> Case:
    """`expected` is the open calls, with the ids that the journal gives them."""
    history = [{"role": "user", "content": "Book it."}, *earlier]
    history += [_turn(*answered, *calls), *map(_answer, answered)] if calls or answered else []
    lines = [f"messages: {', '.join(message['role'] for message in history)}", *(f"open: {call}" for call in calls)]
    lines += [*(f"{status}: {call}" for call, status in parked), UPSETS[upset]]
    given = {
        "history": history,
        "parked": [{"call": call, "status": status} for call, status in parked],
        "upset": upset,
    }
    return Case(rule, given, expected=with_own_ids([*answered, *calls])[len(answered) :], shown="\n".join(lines))


def _random_resume_case(rng: Random) -> Case:
    calls = [random_call(rng, f"c{number}") for number in range(rng.randint(1, 3))]
    for row, call in enumerate(calls):
        call["arguments"]["row"] = row
    parked = [
        (call | {"id": rng.choice([call["id"], "old"])}, rng.choice(STATUSES)) for call in calls if rng.random() < 0.8
    ]
    earlier = rng.choice([[], [_turn(booking("c0")), _answer(booking("c0"))]])
    upset = rng.choice(["", "yes", "no", "crash"])
    return _resume_case("Every open call gets one answer, or waits.", calls, *parked, upset=upset, earlier=earlier)


def _judge_resumption(case: Case, trial: Data) -> None:
    first, again = trial["first"], trial["again"]
    approved = [entry["call"] for entry in case.given["parked"] if entry["status"] == "in progress"]
    for run in first["ran"] + again["ran"]:
        why = "Run only entries that are in progress, and give `execute` the stored call."
        require(run["call"] in approved, why, expected=approved, got=run["call"])
        keys = [entry["key"] for entry in again["entries"] if entry["call"] == run["call"]]
        why = "Give `execute` the entry's own key. With any other, the tool acts a second time."
        require(run["key"] in keys, why, expected=keys[0], got=run["key"])
    if case.given["upset"] == "timeout":
        statuses = [entry["status"] for entry in first["entries"]]
        held = "TimeoutError" in first.get("raised", ()) and statuses == ["in progress"] and not first["added"]
        require(held, case.rule, expected="TimeoutError, and nothing changed", got=first)
        return
    require_results(first["entries"])
    if not (case.given["upset"] == "crash" and trial["when"]):
        _judge_report(case, first, late=first["decided"])
    _judge_report(case, again, late=[])
    for entry in again["entries"]:
        _judge_final_entry(case, entry, first)


def _judge_report(case: Case, outcome: Data, late: list[str]) -> None:
    """A key in `late` was decided while this call was under way, so it may still be reported as waiting."""
    returned = value_of(outcome)
    why = 'Return {"messages": ..., "waiting": ...}, with the messages that the journal has at the end.'
    require(outcome.get("same_messages") and "waiting" in returned, why, got=returned)
    waiting, added = list(returned["waiting"]), outcome["added"]
    ids = [call["id"] for call in case.expected]
    why = "Append only tool messages, each with the id of the open call that it answers."
    require(all(m.get("role") == "tool" and m.get("tool_call_id") in ids for m in added), why, expected=ids, got=added)
    unanswered = set()
    for call in case.expected:
        entry = next((entry for entry in outcome["entries"] if action_of(entry["call"]) == action_of(call)), None)
        if entry is None:
            raise Mistake(
                "An open call was never parked. Find its entry with `park`, not by id.", got=outcome["entries"]
            )
        answers = [message for message in added if message["tool_call_id"] == call["id"]]
        require(len(answers) <= 1, "A call was answered twice.", got=answers)
        if answers:
            _judge_answer(entry, answers[0])
            continue
        why = f"A call that is {entry['status']} has no answer in the journal."
        require(
            entry["status"] == "waiting" or entry["key"] in late, why, expected=f"an answer to {call['id']}", got=added
        )
        unanswered.add(entry["key"])
    require(len(set(waiting)) == len(waiting), "Two calls can share a key. Report it once.", got=waiting)
    why = "Report the key of every call that you leave unanswered, and no other. Read each status only once."
    require(sorted(waiting) == sorted(unanswered), why, expected=sorted(unanswered), got=waiting)


def _judge_answer(entry: Data, message: Data) -> None:
    why = f"A call was answered while its entry is still {entry['status']}. Answer only once it is done or denied."
    require(entry["status"] in ("done", "denied"), why, got=message)
    if entry["status"] == "denied":
        why = "Answer a denied call with an error result that says so, through `write_results`."
        require(message["content"].startswith("Error: ") and message["content"][7:].strip(), why, got=message)
        return
    result = result_of(entry["call"])
    content = "Error: " * result["is_error"] + result["content"]
    why = "Answer with the stored result, as `write_results` writes it."
    require(message["content"] == content, why, expected=content, got=message["content"])


def _judge_final_entry(case: Case, entry: Data, first: Data) -> None:
    was = next((old["status"] for old in case.given["parked"] if old["call"] == entry["call"]), "waiting")
    status = "done" if was == "in progress" else was
    if entry["key"] in first.get("decided", ()):
        status = "done" if case.given["upset"] == "yes" else "denied"
    why = f"An entry that was {was} should end as {status}."
    require(entry["status"] == status, why, expected=status, got=entry["status"])


_FOUR = [booking(f"c{number}", f"ZX4{number}") for number in range(1, 5)]
_ONE_OF_EACH = list(zip(_FOUR, STATUSES, strict=True))
_NO_IDS = [booking("", "ZX41"), booking("", "ZX42")]

RESUME = Exercise(
    name="resume",
    cases=[
        _resume_case("With no open call, return the messages as they are.", []),
        _resume_case("A waiting call is reported, and neither run nor answered.", [booking()], (booking(), "waiting")),
        _resume_case("A call that was never parked is parked, and waits.", [booking()]),
        _resume_case("A call that is done is answered from the journal.", [booking()], (booking(), "done")),
        _resume_case("A denied call is answered too.", [booking()], (booking(), "denied")),
        _resume_case("A call in progress is run again under its key.", [booking()], (booking(), "in progress")),
        _resume_case("A stored error stays an error.", [booking(flight="full")], (booking(flight="full"), "done")),
        *(
            _resume_case(
                "A retry gets the first attempt's result, under its own id.", [booking("c2")], (booking("c1"), status)
            )
            for status in ("done", "in progress")
        ),
        _resume_case(
            "An approval covers only the arguments that were shown.", [booking(seats=4)], (booking(seats=1), "done")
        ),
        _resume_case("A waiting call does not hold up the others.", _FOUR, *_ONE_OF_EACH),
        _resume_case("Each waiting key is reported once.", [booking("c1"), booking("c2")]),
        _resume_case(
            "Two ids for one action both get its answer.", [booking("c1"), booking("c2")], (booking(), "in progress")
        ),
        _resume_case(
            "A call with an answer gets no second one.", _FOUR[1:2], (booking(), "done"), answered=[booking()]
        ),
        _resume_case(
            "An id that an earlier turn used can be open again.",
            [booking(flight="ZX77")],
            (booking(flight="ZX77"), "done"),
            earlier=[_turn(booking()), _answer(booking())],
        ),
        _resume_case(
            "If execute raises, let it through. The entry stays in progress.",
            [booking()],
            (booking(), "in progress"),
            upset="timeout",
        ),
        _resume_case("A crash at any step loses nothing.", [booking()], (booking(), "in progress"), upset="crash"),
        _resume_case("A crash at any step loses nothing.", _FOUR, *_ONE_OF_EACH[1:], upset="crash"),
        *(
            _resume_case("A person may reply at any step.", _FOUR[:3], *_ONE_OF_EACH[:2], upset=upset)
            for upset in ("yes", "no")
        ),
        _resume_case("A retry of a denied call is denied, under its own id.", [booking("c2")], (booking(), "denied")),
        _resume_case(
            "A result with is_error is stored and answered like any other.",
            [booking(flight="full")],
            (booking(flight="full"), "in progress"),
        ),
        _resume_case("Report only the keys of open calls.", [booking()], (booking("c0", "ZX77"), "waiting")),
        _resume_case("An empty id is an id like any other.", [booking("")], (booking(""), "done")),
        *(
            _resume_case("Of two calls that came with one id, the other still waits.", _NO_IDS, (call, "done"))
            for call in _NO_IDS
        ),
    ],
    random_case=_random_resume_case,
    drive=drive_resume,
    judge=lambda case, trials: judge_trials(case, trials, _judge_resumption),
    uses=["park", "write_results"],
    hints=[
        "Loop over `open_calls(journal.messages(run))`. For each, `park` gives the key and `journal.get` the entry.",
        "Three of the four statuses end with a result. `result | {'id': call['id']}` is a copy under the right id.",
        "Mark the entry done before you append its answer. Once it is answered, nothing comes back to it.",
    ],
    seconds=8.0,
)
