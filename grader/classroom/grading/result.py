"""What marking one submission gives, as printed by `--json` and as stored in the class folder."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from grader.classroom.files import write_atomically
from grader.engine.verdict import Verdict

FORMAT = 2


@dataclass(frozen=True)
class OwnCell:
    """A cell that the student wrote or changed."""

    kind: str
    source: str
    answers: tuple[str, ...] = ()  # The handout's answer cells that it stands for.
    file: str = ""  # Given only where the work is in several files.


@dataclass(frozen=True)
class Result:
    """Automatic points only: marks given by hand and late penalties are in the gradebook."""

    student: str | None
    lesson: str | None
    max_points: float | None
    verdicts: tuple[Verdict, ...] = ()
    reason: str = ""  # Why a person must look at it. Empty when it was graded.
    file: str = ""  # The file that was marked.
    written: dict[str, str] = field(default_factory=dict)  # By question. Empty where it was not answered.
    key: str = ""  # Digest of the work, the checks and the seed. While it holds, so does this result.
    # Format 1 has none of the rest.
    guessed: tuple[str, ...] = ()  # Questions whose answer was not in its cell, so that it may be something else.
    notice: str = ""  # What a person who reads the work should know of its file.
    cells: tuple[OwnCell, ...] = ()  # Apart from the written answers.
    pictures: dict[str, str] = field(default_factory=dict)  # Data URIs, by the name that follows `attachment:`.
    outputs: dict[str, list[str]] = field(default_factory=dict)  # By question, what its code cells showed when saved.
    files_digest: str = ""  # Of the student's folder in submitted/.
    code_digest: str = ""
    tests_digest: str = ""  # Of the instructor's own tests.
    worth: dict[str, float] = field(default_factory=dict)  # The points of each graded cell at the time.

    @property
    def status(self) -> Literal["graded", "needs_review"]:
        return "needs_review" if self.reason else "graded"

    @property
    def points(self) -> float | None:
        return None if self.reason else sum(verdict.points for verdict in self.verdicts)

    @property
    def flags(self) -> list[str]:
        """Why a person should look at it, although it has its marks."""
        return list(dict.fromkeys(filter(None, [self.notice, *(verdict.flag for verdict in self.verdicts)])))

    def verdict_of(self, test: str) -> Verdict | None:
        """By the id of a test cell. The instructor's own tests go by that id, and the course's by their exercise."""
        verdicts = {verdict.exercise: verdict for verdict in self.verdicts}
        return verdicts.get(test) or verdicts.get(test.removeprefix("check_"))

    def code_of(self, answer: str) -> str:
        """What the student wrote for one answer cell, whether or not it parses."""
        own = [
            f"# In {cell.file}:\n{cell.source}" if cell.file else cell.source
            for cell in self.cells
            if answer in cell.answers
        ]
        marked = [verdict.code for verdict in self.verdicts if verdict.exercise == answer and not self.code_digest]
        return "\n\n\n".join(own or marked)

    def to_json(self) -> dict[str, Any]:
        return {
            "student": self.student,
            "lesson": self.lesson,
            "status": self.status,
            **({"reason": self.reason} if self.reason else {"file": self.file}),
            "points": self.points,
            "max_points": self.max_points,
            "exercises": [
                {
                    "id": verdict.exercise,
                    "status": verdict.status,
                    "points": verdict.points,
                    "max_points": verdict.max_points,
                    "message": verdict.message,
                }
                for verdict in self.verdicts
            ],
        }


def save_result(path: Path, result: Result) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **asdict(result)}, indent=1))


def load_result(path: Path) -> Result | None:
    """The stored result, or None if there is none that this version can read: grading again writes one."""
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] not in (1, FORMAT):
            return None
        values = {part.name: stored[part.name] for part in fields(Result) if part.name in stored}
        values["verdicts"] = tuple(Verdict(**verdict) for verdict in stored["verdicts"])
        if stored["format"] == 1:
            values["worth"] = {f"check_{verdict.exercise}": verdict.max_points for verdict in values["verdicts"]}
        else:
            values["cells"] = tuple(OwnCell(**cell | {"answers": tuple(cell["answers"])}) for cell in stored["cells"])
            values["guessed"] = tuple(stored["guessed"])
        return Result(**values)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
