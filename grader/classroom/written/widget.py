"""Carries messages between the page and the gradebook. They are never widget state, so no notebook saves an answer."""

from pathlib import Path
from typing import Any

from anywidget import AnyWidget

from course.errors import CourseError
from grader.classroom.written.answers import WrittenAnswers

_HERE = Path(__file__).parent


class MarkingPage(AnyWidget):
    _esm = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in ("marks.js", "page.js"))
    _css = (_HERE / "page.css").read_text(encoding="utf-8")

    def __init__(self, answers: WrittenAnswers, lesson: str | None) -> None:
        super().__init__()
        self._answers, self._lesson = answers, lesson
        self.on_msg(self._reply)

    def _reply(self, _: object, request: dict[str, Any], buffers: object) -> None:
        answers = self._answers
        actions = {
            "overview": lambda: answers.overview() | {"asked": self._lesson},
            "open": answers.of_lesson,
            "states": answers.states,
            "ping": lambda: None,
            "html": answers.html,
            "save": answers.save,
        }
        try:
            reply = {"value": actions[request["action"]](**request["arguments"])}  # type: ignore[operator]
        except CourseError as error:
            reply = {"error": str(error)}
        except Exception as error:  # Whatever it is, the marker must learn that the mark was not saved.
            reply = {"error": f"{type(error).__name__}: {error}"}
        self.send({"id": request["id"], **reply})
