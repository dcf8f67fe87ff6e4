"""The check of `assistant`."""

import copy
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from course.agent.journal import Journal
from course.worlds.flights import EFFECTS, Desk, advice
from course.worlds.flights.airline import TRAVELLERS
from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import Halt, attempt
from grader.exercises.lesson_15_capstone.requests import (
    BENS,
    BY_ID,
    EARLY,
    Data,
    book_elsewhere,
    desk_of,
    legal_for,
    random_request,
    request_for,
    trip_on,
)

_MESSAGE = "(A traveller's Message)"
_MEANWHILE = "(meanwhile, Dara books a flight)"
_OUTAGE = "(the airline's system goes down)"
_DENIED_ELSEWHERE = "(another window answers no)"
_NEXT_MESSAGE = "(the assistant handles the same message again, under another run)"
_DOWN = "The airline's system is down."


class _OutageError(Exception):
    """No answer can know this class, so only `except Exception` catches it."""


class _ScriptedReader:
    def __init__(self, request: Data, chances: dict[str, float]) -> None:
        self._request, self._chances, self.finished = request, chances, False

    def copy(self, message: str) -> Any:
        return self._read(message, self._request)

    def route(self, message: str) -> Any:
        return self._read(message, self._chances)

    def _read(self, message: str, reading: Data) -> Data:
        if self.finished:
            raise Halt("`decide` asked the reader again. Run the move that the traveller was shown.")
        if message != _MESSAGE:
            raise Halt("Give the reader the traveller's message, as it is.")
        return copy.deepcopy(reading)


def _step(reply: Any, desk: Desk, before: list[Data]) -> Data:
    changed = [row for row in desk.airline.bookings() if row not in before]
    return {"reply": reply, "changed": ["{traveller} {flight} {seat} {status}".format(**row) for row in changed]}


def _interfere(desk: Desk, event: str) -> None:
    def fail(move: str, key: str | None = None) -> str:
        raise _OutageError(_DOWN)

    if event == _OUTAGE:
        desk.apply = fail  # type: ignore[method-assign]
    else:
        book_elsewhere(desk)


def _drive_assistant(
    answer: Callable[..., Any], seed: int, traveller: str, request: Data, chances: Data, run: str, events: list[str]
) -> Data:
    desk, journal, reader = desk_of(seed, traveller), Journal(), _ScriptedReader(request, chances)
    journal.add("earlier", "earlier", {"id": "earlier", "name": "book ZX1", "arguments": {}})
    before = desk.airline.bookings()
    returned = answer(_MESSAGE, desk, reader, journal, run)
    if not (isinstance(returned, tuple | list) and len(returned) == 2):
        raise Halt("Return a pair: the reply, and `decide` or None.")
    reply, decide = returned
    reader.finished = True
    parked = [[entry["run"], entry["call"]] for entry in journal.entries()[1:]]
    steps = [_step(reply, desk, before)]
    for event in events if callable(decide) else ():
        if event in (_MEANWHILE, _OUTAGE):
            _interfere(desk, event)
        elif event == _DENIED_ELSEWHERE:
            for entry in journal.entries(run):
                journal.move(entry["key"], "waiting", "denied")
        elif event == _NEXT_MESSAGE:
            answer(_MESSAGE, desk, _ScriptedReader(request, chances), journal, "later")
        else:
            outcome = attempt(decide, event)
            if "raised" in outcome:
                mend = "If a capability raised it, catch it in `execute` and return an error result."
                raise Halt(f"`decide` raised {outcome['raised'][0]}: {outcome['message']}\n{mend}")
            steps.append(_step(outcome["returned"], desk, before))
    return {
        "steps": steps,
        "parked": parked,
        "decide": "a function" if callable(decide) else decide,
        "results": [entry["result"] for entry in journal.entries(run) if entry["status"] == "done"],
        "other runs": [entry["status"] for entry in journal.entries() if entry["run"] != run],
    }


def _story(desk: Desk, move: str | None, request: Data, chances: Data, events: Sequence[str]) -> list[Data]:
    """The reply and the changes that are due at first, and after each answer. "..." stands for any reason."""
    before = desk.airline.bookings()
    if move is None:
        return [_step(advice(chances, desk, request), desk, before) | {"or": advice(chances)}]
    if EFFECTS[move.split()[0]] == ["read"]:
        return [_step(desk.apply(move), desk, before)]
    reply, trouble = f"Waiting for you: {move}", None
    steps = [_step(reply, desk, before)]
    for event in events:
        if event in (_MEANWHILE, _OUTAGE):
            _interfere(desk, event)
            trouble = _DOWN if event == _OUTAGE else "..."
            continue
        word = event.strip().lower()
        if reply.startswith("Waiting") and (word == "no" or event == _DENIED_ELSEWHERE):
            reply = f"Not done: {move}"
        elif reply.startswith("Waiting") and word == "yes":
            reply = f"Failed: {trouble}" if trouble else f"Done: {desk.apply(move)}"
        if event not in (_DENIED_ELSEWHERE, _NEXT_MESSAGE):
            steps.append(_step(reply, desk, before))
    return steps


def _assistant_case(
    rule: str, request: Data, likely: Data, *events: str, seed: int = 0, traveller: str = "ada", run: str = "7"
) -> Case:
    rest = [intent for intent in [*EFFECTS, "nothing"] if intent not in likely]
    chances = likely | {intent: (place + 1) / 10_000 for place, intent in enumerate(rest)}
    desk = desk_of(seed, traveller)
    offered = {move.split()[0]: move for move in legal_for(desk, request)}
    ranked = sorted((chance, intent) for intent, chance in chances.items() if intent in (*offered, "nothing"))
    move = offered.get(ranked[-1][1]) if ranked[-1][0] >= 0.1 else None
    steps = _story(desk, move, request, chances, events)
    waits = steps[0]["reply"].startswith("Waiting")
    parked = [[run, {"id": run, "name": move, "arguments": {}}]] if waits else []
    shown = f"a scripted reader, with chances {likely} (the others near 0)\nmoves on offer: {list(offered.values())}"
    shown += "".join(f"\nthen {it}" if it.startswith("(") else f"\nthen decide({it!r})" for it in events if waits)
    given = {"seed": seed, "traveller": traveller, "request": request, "chances": chances, "run": run}
    return Case(rule, given | {"events": list(events)}, {"steps": steps, "parked": parked}, shown=shown)


def _random_assistant(rng: Random) -> Case:
    seed, traveller = rng.randrange(1000), rng.choice(list(TRAVELLERS))
    request = random_request(rng, desk_of(seed, traveller))
    first = rng.choice(["book", "cancel", "change_seat"])
    intents = [first, *rng.sample([intent for intent in [*EFFECTS, "nothing"] if intent != first], 2)]
    likely = dict(zip(intents, rng.choice([(0.6, 0.3, 0.08), (0.3, 0.5, 0.18), (0.9, 0.06, 0.03)]), strict=True))
    events = rng.choices(["yes", "yes", "no", "hmm", _MEANWHILE], k=rng.randint(1, 3))
    rule = "Follow the five steps, and let `approve` decide what an answer does."
    return _assistant_case(rule, request, likely, *events, seed=seed, traveller=traveller, run=str(rng.randrange(99)))


def _judge_step(case: Case, due: Data, got: Data) -> None:
    rows = {"expected": due["changed"], "got": got["changed"]}
    require(due["changed"] == got["changed"], f"The changes to the database are not those due. {case.rule}", **rows)
    start = due["reply"].removesuffix("...")
    fits = got["reply"] in (start, due.get("or", start)) or (
        start != due["reply"] and str(got["reply"]).startswith(start)
    )
    require(fits, f"That is not the reply that is due. {case.rule}", expected=due["reply"], got=got["reply"])


def _judge_assistant(case: Case, got: Data) -> None:
    due = case.expected
    early = "The database changed before the traveller had answered. Park a change, and run it only through `approve`."
    shown = {"expected": due["steps"][0]["reply"], "got": got["steps"][0]["reply"]}
    require(not got["steps"][0]["changed"], early, **shown)
    parked = (
        f"The journal should hold {'this one call, under this run' if due['parked'] else 'no new call'}. {case.rule}"
    )
    require(same(due["parked"], got["parked"]), parked, expected=due["parked"], got=got["parked"])
    decide = "a function" if due["parked"] else None
    second = "The second of the pair is `decide` when a change is parked, and otherwise None."
    require(got["decide"] == decide, second, expected=decide, got=got["decide"])
    for due_step, step in zip(due["steps"], got["steps"], strict=True):
        _judge_step(case, due_step, step)
    for result in got["results"]:
        why = 'The result carries the id of the call that it answers: `"id": run`.'
        require(result.get("id") == case.given["run"], why, expected=case.given["run"], got=result)
    others = f"`decide` answered a change of another run. {case.rule}"
    require(set(got["other runs"]) == {"waiting"}, others, expected="still waiting", got=got["other runs"])


_TO_BOOK, _TO_CHANGE = request_for(trip_on(EARLY)), request_for(booking=BY_ID, seats="14C")

ASSISTANT = Exercise(
    name="assistant",
    cases=[
        _assistant_case(
            "A change is parked, and a yes makes it. The replies are receipts.", _TO_BOOK, {"book": 0.9}, "yes"
        ),
        _assistant_case("A no changes nothing, even if a yes follows.", _TO_CHANGE, {"cancel": 0.9}, "no", "yes"),
        _assistant_case("A query needs no approval: reply with its text.", _TO_BOOK, {"fare": 0.7, "book": 0.25}),
        _assistant_case('"seat" is a query, and "change_seat" another intent.', _TO_CHANGE, {"seat": 0.9}),
        _assistant_case("The likeliest intent wins.", _TO_CHANGE, {"cancel": 0.3, "change_seat": 0.6}, "yes"),
        _assistant_case('"nothing" is always a choice, and gets the advice.', _TO_BOOK, {"nothing": 0.6, "book": 0.35}),
        _assistant_case(
            "With no move on offer, give the advice.", request_for(booking={"id": BENS["id"]}), {"cancel": 0.9}
        ),
        _assistant_case("Choose among the moves on offer.", _TO_BOOK, {"change_seat": 0.6, "book": 0.3}, "yes"),
        _assistant_case("The best of the rest must reach LEAST_CHANCE.", _TO_CHANGE, {"book": 0.9, "cancel": 0.08}),
        _assistant_case("A query must reach LEAST_CHANCE too.", _TO_CHANGE, {"book": 0.9, "gate": 0.08}),
        _assistant_case("Exactly LEAST_CHANCE is not below it.", _TO_CHANGE, {"book": 0.89, "gate": 0.1}),
        _assistant_case(
            "A second yes repeats the receipt, and not the booking.", _TO_BOOK, {"book": 0.9}, "yes", "yes"
        ),
        _assistant_case("Any other answer leaves the change waiting.", _TO_BOOK, {"book": 0.9}, "yes? no, wait", "yes"),
        _assistant_case(
            "Run the capability from step 1, which is dead once the bookings change: that is an error result.",
            _TO_BOOK,
            {"book": 0.9},
            _MEANWHILE,
            "yes",
        ),
        _assistant_case(
            "Any exception becomes an error result, with its text.", _TO_BOOK, {"book": 0.9}, _OUTAGE, "yes"
        ),
        _assistant_case("A cancellation waits too, and a yes makes it.", _TO_CHANGE, {"cancel": 0.9}, "yes"),
        _assistant_case("Every read is a query.", _TO_CHANGE, {"departure": 0.9}),
        *(
            _assistant_case("Hand the answer to `approve`, which knows how to read it.", _TO_BOOK, {"book": 0.9}, said)
            for said in (" YES\n", "No ", "y")
        ),
        _assistant_case(
            "The journal says what is decided, and no variable of yours.",
            _TO_BOOK,
            {"book": 0.9},
            _DENIED_ELSEWHERE,
            "yes",
        ),
        _assistant_case(
            "Each `decide` belongs to its own message, however many wait.",
            _TO_BOOK,
            {"book": 0.9},
            _NEXT_MESSAGE,
            "yes",
        ),
    ],
    random_case=_random_assistant,
    random_count=8,
    drive=_drive_assistant,
    judge=_judge_assistant,
    uses=["needs_approval", "park", "approve", "grant", "flight_moves", "receipt"],
    hints=[
        'The choice is `max([*moves, "nothing"], key=...)`, where the key looks up the first word in `chances`.',
        "Steps 3 and 4 are two early returns. After them, `key = park(journal, run, call)`.",
        "Define two inner functions. `execute(call, key)` calls `moves[move]()` in a `try`. `decide(answer)` "
        "calls `approve(journal, key, answer, execute)` and returns `receipt(journal, run)`.",
    ],
)
