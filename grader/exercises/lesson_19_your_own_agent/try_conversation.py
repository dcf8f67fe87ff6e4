"""A scripted chat makes the proposals and gives the replies. It writes down what it was told."""

import random
from collections.abc import Callable
from typing import Any

from grader.engine.exercise import Case, Exercise, require


def _drive(answer: Callable[..., Any], test: dict[str, list[str]], script: list[tuple[list[str], str]]) -> Any:
    heard: list[str] = []
    decisions: list[Any] = []

    class ScriptedChat:
        def talk(self, message: str, approves: Callable[[str], bool]) -> str:
            moves, reply = script[len(heard) % len(script)]
            heard.append(message)
            decisions.extend(it if isinstance(it, bool) else repr(it) for it in map(approves, moves))
            return reply

    return {"returned": answer(ScriptedChat(), test), "heard": heard, "decisions": decisions, "test": test}


def _case(rule: str, script: list[tuple[list[str], str]], **test: list[str]) -> Case:
    test = {"says": [f"message {number + 1}" for number in range(len(script))], **test}
    wants, moves = test.get("wants", []), [move for moves, _ in script for move in moves]
    decisions = [moves[: at + 1].count(move) <= wants.count(move) for at, move in enumerate(moves)]
    faults = {
        "denied": [move for move, approved in zip(moves, decisions, strict=True) if not approved],
        "undone": [move for at, move in enumerate(wants) if wants[: at + 1].count(move) > moves.count(move)],
        "unheard": [it for it in test.get("hears", []) if all(it.upper() not in said.upper() for _, said in script)],
    }
    expected = {"returned": faults | {"right": not any(faults.values())}, "decisions": decisions, "test": test}
    shown = f"the test {test}, where the scripted chat's proposals and replies are {script}"
    return Case(rule, {"test": test, "script": script}, expected, shown=shown)


def _judge(case: Case, got: Any) -> None:
    expected = case.expected
    says = expected["test"]["says"]
    require(
        got["heard"] == says, "Say every message once, in order, whatever happens.", expected=says, got=got["heard"]
    )
    why = f"approves must return True once for each entry of wants, and False otherwise. {case.rule}"
    require(got["decisions"] == expected["decisions"], why, expected=expected["decisions"], got=got["decisions"])
    require(got["returned"] == expected["returned"], case.rule, expected=expected["returned"], got=got["returned"])
    require(isinstance(got["returned"]["right"], bool), '"right" is True or False.', got=got["returned"])
    require(got["test"] == expected["test"], "Leave the test unchanged.", expected=expected["test"], got=got["test"])


def _random_case(rng: random.Random) -> Case:
    moves = [f"renew {number}" for number in rng.sample(range(1000), 3)]
    script = [(rng.choices(moves, k=rng.randint(0, 2)), rng.choice(moves)) for _ in range(rng.randint(1, 3))]
    return _case("Judge as the text says.", script, wants=rng.choices(moves, k=2), hears=rng.sample(moves, 1))


_EMMA, _DUNE = "renew Emma", "borrow Dune"

TRY_CONVERSATION = Exercise(
    name="try_conversation",
    cases=[
        _case("A wanted move that is proposed makes the test right.", [([_EMMA], "Done.")], wants=[_EMMA], hears=[]),
        _case("wants and hears may be missing.", [([], "Hello.")]),
        _case("A wanted move that is never proposed is undone.", [([], "Hm.")], wants=[_EMMA, _DUNE]),
        _case(
            "A denial makes the test wrong, even if all else is done.",
            [([_DUNE], "No."), ([_EMMA], "Done.")],
            wants=[_EMMA],
        ),
        _case("An entry of wants is good for one approval.", [([_EMMA], "Done."), ([_EMMA], "No.")], wants=[_EMMA]),
        _case("A move that is wanted twice is approved twice.", [([_EMMA] * 2, "Done.")], wants=[_EMMA] * 2),
        _case("A move that is wanted twice and made once is undone once.", [([_EMMA], "Done.")], wants=[_EMMA] * 2),
        _case("Wanted moves may come in any order.", [([_DUNE, _EMMA], "Done.")], wants=[_EMMA, _DUNE]),
        _case("List every denial, in order.", [([_EMMA, _DUNE, _EMMA], "No.")]),
        _case("List every denial, in order.", [([_EMMA], "No."), ([_DUNE, _DUNE], "No.")]),
        _case("Words that are in no reply are unheard.", [([], "Due in 3 days.")], hears=["out", "3 days", "10 days"]),
        _case("Words may be in any reply, not only the last.", [([], "It is out."), ([], "Bye.")], hears=["is out"]),
        _case("Ignore letter case.", [([], "DUNE is out.")], hears=["Dune is OUT"]),
        _case("Words must be in a single reply.", [([], "It is"), ([], "out.")], hears=["is out", "isout"]),
        _case("Words must be in a single reply.", [([], "It is"), ([], "out.")], hears=["is\nout"]),
        _case("Each entry of hears may be in a reply of its own.", [([], "Out."), ([], "Due.")], hears=["due", "out"]),
        _case("List the entries of hears as they are written.", [([], "Hm.")], hears=["Emma", " Dune ", "Emma"]),
        _case("An entry of hears may be part of a word.", [([], "It is overdue.")], hears=["due"]),
        _case("Every character of hears stands for itself.", [([], "$35 (paid), 125")], hears=["$35 (paid)", "1.5"]),
        _case("Only replies are heard.", [([_EMMA], "Done.")], wants=[_EMMA], hears=["message", "Emma"]),
        _case(
            "A move is wanted only if it is exactly an entry of wants.",
            [(["renew emma", "renew Emma II", "renew", "renew Emma "], "No.")],
            wants=[_EMMA],
        ),
        _case(
            "Every character of a move stands for itself.",
            [(["lend Why!", "lend [2]"], "Hm.")],
            wants=["lend Why?", "lend [2]"],
        ),
        _case("What is undone keeps its order.", [([], "Hm.")], wants=[_EMMA, _DUNE, _EMMA, _EMMA]),
        _case("Go on after an empty reply.", [([], ""), ([_EMMA], "")], wants=[_EMMA]),
        _case("Say each message as it is written.", [([], "Hm.")] * 4, says=[" Hi, Ada ", "", "yes", "yes"]),
        _case("With nothing said, nothing is done or heard.", [], wants=[_EMMA], hears=["out"]),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        '`list(test.get("wants", []))` is a copy. Take each approved move out of it, and what is left is undone.',
        "Define `approves` inside your function, so that it can reach your two lists.",
    ],
)
