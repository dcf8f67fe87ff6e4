"""The check of `is_green`."""

from random import Random

from grader.engine.exercise import Case, Exercise


def _case(rule: str, exit_code: int | None, outcomes: list[str], expected: bool = False) -> Case:
    return Case(rule, {"exit_code": exit_code, "outcomes": outcomes}, expected)


def _random_case(rng: Random) -> Case:
    others = rng.sample(["failed", "skipped", "not run"], rng.choice([0, 0, 1]))
    outcomes = ["passed"] * rng.randint(1, 6) + others
    rng.shuffle(outcomes)
    code = rng.choice([0, 0, 0, rng.randint(1, 200), None])
    return _case("Green needs code 0, and a pass from every test.", code, outcomes, code == 0 and not others)


IS_GREEN = Exercise(
    name="is_green",
    cases=[
        _case("Code 0, and every test passed: return True.", 0, ["passed", "passed"], True),
        _case("One failure makes it red: return False.", 1, ["passed", "failed"]),
        _case("A failed test is red, whatever the exit code.", 0, ["failed", "passed"]),
        _case("A skipped test has not passed.", 0, ["passed", "skipped"]),
        _case("A test that was not run has not passed.", 0, ["passed", "not run"]),
        _case("No tests are no evidence: return False. `all([])` is True.", 0, []),
        _case("A crash after the last test is red.", 1, ["passed"]),
        _case("Any code but 0 is red, even a negative one.", -9, ["passed"]),
        _case("A process that had to be stopped is red. None is not 0.", None, ["passed"]),
    ],
    random_case=_random_case,
    hints=[
        "There are three conditions, and all must hold. Say what must be there, and not what must be absent.",
        "Compare with `== 0`, since `not None` is True. An empty list needs a condition of its own.",
    ],
)
