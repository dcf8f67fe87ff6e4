"""The check of `play_with_memory`."""

import itertools
from collections.abc import Callable
from random import Random
from typing import Any

from course.agent.messages import Message
from course.worlds.turns import memory_message, notes_in, size
from grader.engine.exercise import Case, Exercise, require
from grader.exercises.lesson_13_memory.compact import questions_due
from grader.exercises.lesson_13_memory.replies import RAISES, reply_or_raise
from grader.exercises.shared.games import MOVES, Game, gist, random_game, require_options, require_outcome
from grader.exercises.shared.track import GOAL, Track, rules_of, scripted_player


def drive_play_with_memory(
    answer: Callable[..., Any],
    track: dict[str, Any],
    picks: list[str],
    dull: list[str],
    replies: list[Any],
    budget: int,
    **limits: int,
) -> dict[str, Any]:
    world, keeper_replies = Track(**track), itertools.cycle(replies)
    log: list[list[Any]] = []

    def judge(question: str, note: str, others: list[str]) -> str:
        log.append(["judge", question, note, list(others)])
        return "drop" if note.split()[1] in dull else "keep"

    def keeper(survivors: list[str], memory: list[str]) -> Any:
        log.append(["keeper", list(survivors), list(memory)])
        return reply_or_raise(next(keeper_replies))

    result = answer(world, rules_of, scripted_player(world, picks, log), judge, keeper, budget, **limits)
    return {"returned": result, "log": log, "used": world.used}


_SYSTEM = {"role": "system", "content": GOAL}


def _memory_case(rule: str, game: Game, budget: int, replies: list[Any], dull: str = "", **limits: int) -> Case:
    settings = "".join(f", {name}={value}" for name, value in limits.items())
    shown = (
        f"play_with_memory(world, rules, player, judge, keeper, {budget}{settings})\n{game.shown}\n"
        f"the scripted judge drops notes about: {dull or 'nothing'}\nthe scripted keeper replies, in turn: {replies}"
    )
    given = {**game.given, "dull": dull.split(), "replies": replies, "budget": budget, **limits}
    return Case(rule, given, game, shown=shown)


def _random_memory(rng: Random) -> Case:
    turns = rng.randint(4, 12)
    game = random_game(rng, turns, 1)
    replies = ["; ".join(f"fact {rng.randrange(1000)}{end}" for end in "abc"[: rng.randint(1, 3)]) for _ in range(3)]
    limits = {"max_facts": rng.randint(2, 3), "max_moves": turns + (game.stop != "limit")}
    rule = "A bounded prompt, and the same game."
    return _memory_case(rule, game, rng.randint(30, 130), replies, " ".join(rng.sample(MOVES, 2)), **limits)


class _Audit:
    """Follows the log of one game, and knows what the window and the memory should be at each choice."""

    def __init__(self, case: Case) -> None:
        self.budget, self.dull = case.given["budget"], case.given["dull"]
        self.max_facts, self.replies = case.given.get("max_facts", 5), itertools.cycle(case.given["replies"])
        self.gone = 0
        self.memory: list[str] = []

    def upkeep(self, history: list[Message], events: list[list[Any]], number: int) -> None:
        start, at = self.gone, f"Before choice {number}"
        if sum(map(size, [_SYSTEM, *history[start:]])) > self.budget:
            while sum(map(size, [_SYSTEM, *history[self.gone :]])) > self.budget // 2:
                self.gone += 2
        leaving = notes_in(history[start : self.gone])
        judged = [event[2] for event in events if event[:2] == ["judge", "relevant"]]
        shown: dict[str, Any] = {"expected": leaving, "got": judged}
        again = set(judged) & set(notes_in(history[:start]))
        require(not again, f"{at}, a note was judged again. Remember how much of the history is gone.", **shown)
        why = (
            f"{at}, the wrong notes left. Once system message and window are over the budget, trim them to half of it."
        )
        require(judged == leaving, why, **shown)
        drops = {note: "relevant" for note in leaving if note.split()[1] in self.dull}
        due = list(questions_due(leaving, notes_in(history[self.gone :]), self.memory, drops))
        asked = [event[1:] for event in events if event[0] == "judge"]
        why = f"{at}, `compact` was not given the notes that stay and the present memory."
        require(asked == due, why, expected=due, got=asked)
        self._fold([note for note in leaving if note not in drops], events, at)

    def _fold(self, survivors: list[str], events: list[list[Any]], at: str) -> None:
        due, asked = [[survivors, self.memory]] * bool(survivors), [e[1:] for e in events if e[0] == "keeper"]
        why = f"{at}, the keeper should get the survivors alone, and the memory that it last made."
        require(asked == due, why, expected=due, got=asked)
        if survivors and (reply := next(self.replies)) != RAISES and reply.count(";") < self.max_facts:
            self.memory = reply.split("; ")

    def prompt(self, history: list[Message], look: str, messages: Any, number: int) -> None:
        due = gist([_SYSTEM, memory_message(self.memory), *history[self.gone :], {"role": "user", "content": look}])
        got, at = gist(messages), f"At choice {number}"
        shown = {"expected": due, "got": got}
        require(got[:1] == due[:1], f"{at}, the system message is not first and unchanged.", **shown)
        why = f"{at}, the second message is not `memory_message(memory)`, with the latest memory that `distil` allows."
        require(got[1:2] == due[1:2], why, **shown)
        require(got[-1] == due[-1], f"{at}, the prompt does not end with what the agent notices now.", **shown)
        require(
            got == due, f"{at}, the prompt must hold the window: all that has not been dropped, and no more.", **shown
        )


def _judge_memory(case: Case, got: Any) -> None:
    game, audit, log = case.expected, _Audit(case), got["log"]
    choices = [place for place, event in enumerate(log) if event[0] == "player"]
    for number, ((history, look, options), place) in enumerate(zip(game.questions(), choices, strict=False), 1):
        require_options(options, log[place][2], game.queries, number)
        audit.upkeep(history, log[choices[number - 2] if number > 1 else 0 : place], number)
        audit.prompt(history, look, log[place][1], number)
    asks = "Ask the player at every choice."
    require(len(choices) == len(got["used"]), asks, expected=len(got["used"]), got=len(choices))
    require_outcome(game, got, case.rule)
    memory = got["returned"].get("memory")
    why = 'Add the key "memory": the list of facts as it was at the last choice.'
    require(memory == audit.memory, why, expected=audit.memory, got=memory)


def _walk(turns: int, stop: str = "done") -> Game:
    picks = [MOVES[turn % len(MOVES)] for turn in range(turns)]
    return Game([[pick, "rest"] for pick in [*picks, "push"]], picks, stop)


_FACTS = ["one", "two; one", "three; two"]

PLAY_WITH_MEMORY = Exercise(
    name="play_with_memory",
    cases=[
        _memory_case("While everything fits, the memory is empty and nothing is judged.", _walk(3), 200, _FACTS),
        _memory_case("On overflow, what leaves is judged and folded into the memory.", _walk(5), 70, _FACTS),
        _memory_case("A window of exactly the budget has not overflowed.", _walk(5), 68, _FACTS),
        _memory_case("Each note leaves once, and each memory is built on the last.", _walk(12), 70, _FACTS),
        _memory_case("The keeper gets the survivors alone.", _walk(9), 70, _FACTS, dull="push lift turn wait open"),
        _memory_case("A small budget may leave the window empty.", _walk(4), 28, _FACTS),
        _memory_case("If the keeper fails, the old memory stays.", _walk(9), 50, ["one", RAISES]),
        _memory_case("The memory holds max_facts at most.", _walk(9), 50, _FACTS, max_facts=1),
        _memory_case("Nothing in the memory changes the offer.", _walk(8), 50, ["fly; rest", "Moves: fly; no push"]),
        _memory_case(
            "Queries are offered as in `play`, and their results are notes too.",
            Game([["push"]] * 5, ["peek", "push", "push", "count", "push", "push"], "done", ("peek", "count")),
            70,
            _FACTS,
        ),
        _memory_case("It stops after max_moves moves.", _walk(6, "limit"), 70, _FACTS, max_moves=6),
        _memory_case("With no legal move it is stuck.", Game([["push"], []], ["push"], "stuck"), 70, _FACTS),
    ],
    random_case=_random_memory,
    random_count=8,
    drive=drive_play_with_memory,
    judge=_judge_memory,
    uses=["grant", "offer", "play", "trim_window", "compact", "distil"],
    hints=[
        "Define `choose(messages, options)` inside your function, and hand it to `play`. Add the memory to its result.",
        "Keep `memory`, and a count `gone` of dropped messages, outside `choose`, with `nonlocal memory, gone` inside.",
        "After `system, *history, now = messages`, the window is `history[gone:]`. Add `len(dropped)` to `gone`.",
    ],
)
