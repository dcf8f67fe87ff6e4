"""One student's feedback page. It is made from their result, which holds no seed, hidden case or reference answer."""

from dataclasses import replace

from grader.classroom.grading.gradebook import Standing
from grader.classroom.grading.result import Result
from grader.classroom.handout import FEEDBACK_MARK, Handout
from grader.classroom.lms.records import Record
from grader.classroom.pages.page import in_markdown, page


def feedback_page(handout: Handout, result: Result, standing: Standing, record: Record | None) -> str:
    return _render("page.html", handout, result, standing, record)


def feedback_cell(handout: Handout, result: Result, standing: Standing, record: Record | None) -> str:
    """The source of a Markdown cell that goes above the student's own."""
    return f"{FEEDBACK_MARK}\n\n{in_markdown(_render('cell.html', handout, result, standing, record))}"


def _render(frame: str, handout: Handout, result: Result, standing: Standing, record: Record | None) -> str:
    # The message for a blank answer says what to do in a running notebook.
    verdicts = tuple(replace(v, message="") if v.status == "not_attempted" else v for v in result.verdicts)
    marks = [score for score in standing.scores.values() if score is not None]
    members = [member.name or member.student for member in record.members] if record else []
    return page(
        "feedback",
        frame=frame,
        title=f"Feedback on {result.lesson}",
        members=[name for name in members if name != standing.name],
        result=replace(result, verdicts=verdicts),
        standing=standing,
        parts=handout.parts,
        labels=handout.labels,
        labelled=handout.labelled,
        graded_cells=[cell for cell in handout.worth if cell in standing.scores],
        total=max(0, sum(marks) - standing.late_penalty) if marks else None,
        is_complete=len(marks) == len(standing.scores) and not standing.needs_time,
    )
