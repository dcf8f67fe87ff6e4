"""Lesson 21's tasks: a function to finish, the tests that the agent sees, and more that it does not."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    signature: str
    about: str
    visible: tuple[str, ...]  # Each is one test's assertion.
    hidden: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def request(self) -> str:
        return f"Finish {self.name} in desk.py, so that the tests pass."

    @property
    def files(self) -> dict[str, str]:
        code = f'def {self.signature}:\n    """{self.about}"""\n    raise NotImplementedError\n'
        return {"desk.py": code, "test_desk.py": self._tests(self.visible)}

    @property
    def all_tests(self) -> str:
        return self._tests(self.visible + self.hidden)

    def _tests(self, assertions: tuple[str, ...]) -> str:
        tests = [f"def test_{number}():\n    assert {it}\n" for number, it in enumerate(assertions, 1)]
        return "\n\n".join([f"from desk import {self.name}\n", *tests])


TASKS = [
    Task(
        "initials(name: str) -> str",
        "The capital initials, each with a full stop: 'ada king' gives 'A.K.'",
        ("initials('ada king') == 'A.K.'", "initials('Ben') == 'B.'"),
        ("initials('wei de la cruz') == 'W.D.L.C.'", "initials('') == ''"),
    ),
    Task(
        "bag_fee(bags: int) -> int",
        "The first bag is free, and each further bag costs 30.",
        ("bag_fee(1) == 0", "bag_fee(3) == 60"),
        ("bag_fee(0) == 0", "bag_fee(2) == 30"),
    ),
    Task(
        "minutes(time: str) -> int",
        "The minutes since midnight: '01:30' gives 90.",
        ("minutes('01:30') == 90", "minutes('00:00') == 0"),
        ("minutes('23:59') == 1439",),
    ),
    Task(
        "seat_row(seat: str) -> int",
        "The row of a seat: '12A' gives 12.",
        ("seat_row('12A') == 12", "seat_row('3F') == 3"),
        ("seat_row('104C') == 104",),
    ),
    Task(
        "masked(card: str) -> str",
        "Every character but the last four becomes a star: '123456' gives '**3456'.",
        ("masked('123456') == '**3456'", "masked('12345678') == '****5678'"),
        ("masked('123') == '123'",),
    ),
    Task(
        "duration(total: int) -> str",
        "Minutes as hours and minutes: 65 gives '1h05'.",
        ("duration(65) == '1h05'", "duration(150) == '2h30'"),
        ("duration(5) == '0h05'", "duration(600) == '10h00'"),
    ),
]
