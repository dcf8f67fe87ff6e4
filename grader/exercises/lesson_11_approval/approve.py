"""The check of `approve`."""

from random import Random

from course.agent.journal import STATUSES
from grader.engine.exercise import Case, Exercise, require, same
from grader.exercises.lesson_11_approval.drivers import (
    KEY,
    Data,
    drive_approve,
    result_of,
)
from grader.exercises.lesson_11_approval.trials import (
    UPSETS,
    booking,
    judge_trials,
    random_call,
    require_results,
    value_of,
)


def _approve_case(
    rule: str, reply: str, status: str = "waiting", upset: str = "", key: str = KEY, call: Data | None = None
) -> Case:
    call = call or booking()
    shown = (
        f"The entry {KEY!r} is {status}, with {call}\napprove(journal, {key!r}, {reply!r}, execute)\n{UPSETS[upset]}"
    )
    return Case(rule, {"call": call, "status": status, "key": key, "reply": reply, "upset": upset}, shown=shown)


def _random_approve_case(rng: Random) -> Case:
    word = rng.choice(["yes", "yes", "yes", "no", "no", rng.choice(["not yes", "no idea", "yesterday", "ok"])])
    reply = rng.choice(["", " "]) + rng.choice([word, word.upper(), word.title()]) + rng.choice(["", "\n"])
    status = rng.choice([*STATUSES, *["waiting"] * 6])
    upset = rng.choice(list(UPSETS)) if word in ("yes", "no") else ""
    call = random_call(rng, f"c{rng.randint(1, 99)}")
    return _approve_case("The first decision stands, and the call runs at most once.", reply, status, upset, call=call)


def _judge_approval(case: Case, trial: Data) -> None:
    call, status, upset = case.given["call"], case.given["status"], case.given["upset"]
    if case.given["key"] != KEY:
        require("KeyError" in trial.get("raised", ()) and not trial["ran"], case.rule, expected="KeyError", got=trial)
        return
    word = case.given["reply"].strip().lower()
    runs = status == "waiting" and word == "yes" and not trial["decided"]
    _judge_running(case, trial, runs)
    if upset == "crash" and trial["when"]:
        _judge_crashed_approval(trial)
        return
    if trial["decided"]:
        status = {"yes": "done", "slow yes": "in progress", "no": "denied"}[upset]
    elif status == "waiting":
        status = {"yes": "in progress" if upset == "timeout" else "done", "no": "denied"}.get(word, status)
    wanted = {"status": status, "result": result_of(call) if status == "done" else None}
    stored = {name: trial["entry"][name] for name in wanted}
    why = "It overwrote a decision that got there first. Use `journal.move`." if trial["decided"] else case.rule
    require(same(wanted, stored), why, expected=wanted, got=stored)
    require(len(trial["ran"]) == runs, "An approved call must be run.", expected=1, got=len(trial["ran"]))
    if runs and upset == "timeout":
        require(
            "TimeoutError" in trial.get("raised", ()), case.rule, expected="TimeoutError", got=trial.get("returned")
        )
        return
    returned = value_of(trial)
    require(isinstance(returned, dict) and wanted.keys() <= returned.keys(), "Return the entry.", got=returned)
    told = {name: returned[name] for name in wanted}
    # To the loser of two simultaneous approvals, "in progress" was true a moment ago.
    lost = trial["decided"] and (word, upset, told) == ("yes", "yes", {"status": "in progress", "result": None})
    why = "What it returned is out of date. Return the entry as the journal has it at the end."
    require(lost or same(wanted, told), why, expected=wanted, got=told)


def _judge_running(case: Case, trial: Data, may_run: bool) -> None:
    ran = trial["ran"]
    race = "It ran the call though another process had decided first. Look and set in one step, and use the outcome."
    why = race if trial["decided"] else case.rule
    require(len(ran) <= may_run, why, expected=f"{int(may_run)} calls of execute", got=f"{len(ran)} calls of execute")
    for run in ran:
        wanted, got = (case.given["call"], KEY), (run["call"], run["key"])
        require(same(wanted, got), "Call `execute` with the stored call and the entry's key.", expected=wanted, got=got)
        why = "Mark the entry in progress before the tool runs, and done only after it."
        require(run["status"] == "in progress", why, expected="in progress", got=run["status"])


def _judge_crashed_approval(trial: Data) -> None:
    require_results([trial["entry"]])
    value_of(trial["again"])
    times = len(trial["ran"]) + len(trial["again"]["ran"])
    require(times <= 1, "An approval after the crash ran the call a second time.", expected=1, got=times)


_UNCLEAR = 'Only "yes" approves and only "no" denies. Any other reply changes nothing.'
_LEFT_ALONE = "An entry that is not waiting is left alone, and nothing runs."
_FIRST_STANDS = "Of two replies at the same moment, the first to reach the journal stands."

APPROVE = Exercise(
    name="approve",
    cases=[
        _approve_case("Yes runs the stored call, and stores its result as done.", "yes"),
        _approve_case("No makes the entry denied, and runs nothing.", "no"),
        _approve_case("A repeated approval returns the stored result, and runs nothing.", "yes", "done"),
        _approve_case('A simultaneous approval gets "in progress", and runs nothing.', "yes", "in progress"),
        _approve_case(_LEFT_ALONE, "yes", "denied"),
        *(_approve_case(_LEFT_ALONE, reply, status) for reply in ("no", "what?") for status in STATUSES[1:]),
        *(_approve_case("Ignore letter case and surrounding white space.", reply) for reply in (" YES\n", "No ")),
        *(
            _approve_case(_UNCLEAR, reply)
            for reply in (
                "I cannot confirm that yet",
                "I cannot say yes to that",
                "yes, but not today",
                "not sure",
                "y",
                "",
            )
        ),
        _approve_case("A result with is_error is stored as done, like any other.", "yes", call=booking(flight="full")),
        _approve_case("If execute raises, let it through and leave the entry in progress.", "yes", upset="timeout"),
        *(_approve_case("An unknown key raises KeyError.", reply, key="nothing") for reply in ("yes", "no", "what?")),
        *(_approve_case(_FIRST_STANDS, reply, upset=u) for reply in ("yes", "no") for u in ("yes", "slow yes", "no")),
        *(_approve_case("A crash at any step leaves a true record.", reply, upset="crash") for reply in ("yes", "no")),
        *(_approve_case(_UNCLEAR, reply) for reply in ("yes?", "y e s", "no idea", "n")),
        _approve_case("A stored error is not tried again.", "yes", "done", call=booking(flight="full")),
    ],
    random_case=_random_approve_case,
    drive=drive_approve,
    judge=lambda case, trials: judge_trials(case, trials, _judge_approval),
    hints=[
        "A status that you read a moment ago may have changed. Let `journal.move` decide, for a no as well as a yes.",
        "Run the call only if `journal.move(key, 'waiting', 'in progress')` returned True.",
        "Whoever won, end with a fresh `journal.get(key)`. That one line covers repeats and simultaneous presses.",
    ],
)
