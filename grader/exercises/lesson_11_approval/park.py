"""The check of `park`."""

from collections.abc import Sequence
from random import Random

from course.agent.journal import STATUSES
from grader.engine.exercise import Case, Exercise, require, same
from grader.exercises.lesson_11_approval.drivers import (
    RUN,
    Data,
    drive_park,
)
from grader.exercises.lesson_11_approval.trials import (
    action_of,
    booking,
    random_call,
    value_of,
)


def _park_case(rule: str, *calls: Data, runs: Sequence[str] = (), status: str = "waiting") -> Case:
    parkings = [{"run": run, "call": call} for run, call in zip(runs or [RUN] * len(calls), calls, strict=True)]
    between = "\n(a restart)\n" if status == "waiting" else f"\n(the entries become {status!r}, then a restart)\n"
    shown = between.join(f"park(journal, {parking['run']!r}, {parking['call']})" for parking in parkings)
    return Case(rule, {"parkings": parkings, "status": status}, shown=shown)


def _random_park_case(rng: Random) -> Case:
    pool = [random_call(rng, "") for _ in range(3)]
    calls = [rng.choice(pool) | {"id": f"c{rng.randint(1, 2)}"} for _ in range(rng.randint(2, 5))]
    runs = [rng.choice([RUN, RUN, "run 2"]) for _ in calls]
    return _park_case("One entry for each action of each run.", *calls, runs=runs, status=rng.choice(STATUSES))


def _judge_park(case: Case, seen: list[Data]) -> None:
    entries: list[Data] = []
    for parking, outcome in zip(case.given["parkings"], seen, strict=True):
        run, call = parking["run"], parking["call"]
        entries = [entry | {"status": case.given["status"]} for entry in entries]
        if call["arguments"] is None:
            require("ValueError" in outcome.get("raised", ()), case.rule, expected="ValueError", got=outcome)
        else:
            key = value_of(outcome)
            require(isinstance(key, str), "Return the key, which is a string.", got=key)
            keys = [entry["key"] for entry in entries]
            if twins := [e["key"] for e in entries if same((e["run"], action_of(e["call"])), (run, action_of(call)))]:
                why = (
                    "The same action got a new key. Use only the run, the name and the sorted arguments, and no hash()."
                )
                require(key == twins[0], why, expected=twins[0], got=key)
            else:
                require(key not in keys, f"Two different actions got one key. {case.rule}", got=key)
                entries.append({"key": key, "run": run, "call": call, "status": "waiting", "result": None})
        require(same(entries, outcome["entries"]), case.rule, expected=entries, got=outcome["entries"])


PARK = Exercise(
    name="park",
    cases=[
        _park_case("Store the whole call as a waiting entry, and return its key.", booking()),
        _park_case("Store the call exactly as it is.", booking(note=" Zürich, PLEASE ", extra=None, seats=0)),
        _park_case("Parking a call twice makes one entry, even across a restart.", booking(), booking()),
        _park_case("A retry under a new id is the same action.", booking("c1"), booking("c2")),
        _park_case(
            "Other arguments need their own approval, even under the same id.", booking(seats=1), booking(seats=4)
        ),
        _park_case("Another tool is another action.", booking(), booking() | {"name": "hold_seats"}),
        _park_case("Another run is another action.", booking(), booking(), runs=[RUN, "run 2"]),
        _park_case("The order of keys plays no part.", booking(a=1, b=2), booking(b=2, a=1)),
        _park_case("Nor does the order of inner keys.", booking(who={"a": 1, "b": 2}), booking(who={"b": 2, "a": 1})),
        _park_case("The names of arguments matter.", booking(adults=1), booking(infants=1)),
        _park_case("The order of a list matters.", booking(via=["Oslo", "Lima"]), booking(via=["Lima", "Oslo"])),
        _park_case(
            "Letter case and type matter.", booking(seat="1a"), booking(seat="1A"), booking(n=1), booking(n="1")
        ),
        _park_case(
            "Keep the run and the name apart in the key.",
            booking() | {"name": "book"},
            booking() | {"name": "rebook"},
            runs=["fare", "fa"],
        ),
        *(
            _park_case("An entry that is already there stays as it is.", booking(), booking(), status=s)
            for s in STATUSES[1:]
        ),
        _park_case("A call with no arguments can be parked.", booking() | {"arguments": {}}),
        _park_case(
            "A call that could not be read raises ValueError, and is not stored.",
            booking() | {"arguments": None, "error": "Cut off."},
        ),
        _park_case("An argument that is None is still an argument.", booking(), booking(meal=None)),
        _park_case("White space in a value matters.", booking(note="a b"), booking(note="ab"), booking(note="ab ")),
        _park_case(
            "Store the call's other keys too, but leave them out of the key.", booking() | {"index": 0}, booking()
        ),
        _park_case("An empty id is an id like any other, and plays no part.", booking(""), booking("", "ZX77")),
        _park_case('Only the call\'s own id plays no part: an argument named "id" does.', booking(id=1), booking(id=2)),
    ],
    random_case=_random_park_case,
    drive=drive_park,
    judge=_judge_park,
    hints=[
        "The key need not be short. Any string will do that holds the run, the name and the arguments.",
        "Put those three in a list, and turn it into text with `json.dumps(..., sort_keys=True)`.",
        "`journal.add` already leaves an existing entry alone, so there is no need to look first.",
    ],
)
