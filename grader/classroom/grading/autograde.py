"""Our engine and pages in nbgrader's `autograde` and `generate_feedback`, and so behind the formgrader's buttons.

nbgrader_config.py names these classes. They are exporters, not preprocessors, so that they also read the files that
nbformat refuses. What the engine cannot mark is refused, since nbgrader's own steps isolate nothing.
"""

from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import NbGraderException
from traitlets import Bool

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import Recorder
from grader.classroom.grading.result import load_result
from grader.classroom.grading.session import open_session
from grader.classroom.handout import Handout
from grader.classroom.lms.records import load_record
from grader.classroom.pages.feedback import feedback_page
from grader.classroom.sandbox.client import require_sandbox
from grader.engine.catalog import lesson_names


class CourseAutograde(NotebookExporter):
    sandbox = Bool(True, help="False runs students' code with your own access to files and the network.").tag(
        config=True
    )

    def __init__(self, parent: Any, **options: Any) -> None:
        """A refusal comes here, before nbgrader has removed a student's earlier results or set their marks to 0."""
        super().__init__(parent=parent, **options)  # type: ignore[no-untyped-call]
        self._folder = ClassFolder(Path(str(parent.coursedir.root)))
        self._folder.keep_private()
        found = [parent.init_single_notebook_resources(notebooks[0]) for notebooks in parent.assignments.values()]
        try:
            if self.sandbox:
                require_sandbox(hide=[self._folder.root])
            for lesson in sorted({resources["nbgrader"]["assignment"] for resources in found}):
                self._require_markable(lesson)
        except CourseError as error:
            parent.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def _require_markable(self, lesson: str) -> None:
        if _is_ours(self._folder, lesson):
            with open_session(self._folder, lesson, self.sandbox):
                pass
        elif self.sandbox:
            raise CourseError(
                f"{lesson} cannot be marked in the sandbox, which takes an assignment of one Python notebook in "
                "source/. With `c.CourseAutograde.sandbox = False` in nbgrader_config.py, nbgrader runs students' "
                "code with your own access to files and the network."
            )

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        student, lesson = resources["nbgrader"]["student"], resources["nbgrader"]["assignment"]
        folder = self._folder
        if not (self.sandbox or _is_ours(folder, lesson)):
            return super().from_filename(filename, resources, **options)
        notebook = folder.autograded(student, lesson)
        # nbgrader passes each notebook through twice: from submitted/, and then from autograded/.
        if Path(filename).resolve() != notebook.resolve():
            self._grade(folder, student, lesson)
        return notebook.read_text(encoding="utf-8"), resources | {"output_extension": ".ipynb"}

    def _grade(self, folder: ClassFolder, student: str, lesson: str) -> None:
        with open_session(folder, lesson, self.sandbox) as session:
            submission = session.read(student, force=True)
            if submission.marking:
                submission = session.complete(submission, submission.marking)
            kept = session.keep(submission)
        for note in session.notes:
            self.log.warning("%s", note)
        for test, (old, new) in kept.changed.items():
            self.log.warning(
                "%s: the same code now gets %g in %s, not %g.", student, new, session.handout.labels[test], old
            )
        if submission.result.reason:
            self.log.warning("%s needs review: %s", student, submission.result.reason)


class CourseFeedback(HTMLExporter):
    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        student, lesson = resources["nbgrader"]["student"], resources["nbgrader"]["assignment"]
        folder = ClassFolder(Path(str(self.parent.coursedir.root)))  # type: ignore[union-attr]
        result = load_result(folder.result_file(student, lesson))
        if result is None:
            return super().from_filename(filename, resources, **options)
        with folder.lock(), folder.gradebook() as gradebook:
            standing = Recorder(folder, gradebook, lesson).standing(student)
        page = feedback_page(
            Handout(folder.release(lesson), lesson), result, standing, load_record(folder, student, lesson)
        )
        return page, resources | {"output_extension": ".html"}


def accept_any_file_name(notebooks: list[str], **_: object) -> None:
    """nbgrader's hook before each submission. It would skip a renamed notebook, so we list the name that it expects."""
    submitted, folder = Path(notebooks[0]).parent, ClassFolder(Path.cwd())  # nbgrader works from the class folder.
    if _is_ours(folder, submitted.name):
        notebooks[:] = [str(submitted / f"{folder.notebook_name(submitted.name)}.ipynb")]


def _is_ours(folder: ClassFolder, lesson: str) -> bool:
    notebooks = folder.source_notebooks(lesson)
    return lesson in lesson_names() or (len(notebooks) == 1 and Handout(notebooks[0], lesson).is_python)
