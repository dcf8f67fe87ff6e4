"""`grader return`: every page, with the marks and comments as they are now, packed for the way that its work came."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from course.errors import CourseError
from grader.classroom.files import write_atomically, write_output
from grader.classroom.folder import ClassFolder
from grader.classroom.grading.gradebook import Recorder
from grader.classroom.grading.receipts import copy_receipts
from grader.classroom.grading.result import load_result
from grader.classroom.handout import Handout
from grader.classroom.lms.exporting.marks import Mark, current_marks, some
from grader.classroom.lms.file_names import safe_name
from grader.classroom.lms.records import load_record
from grader.classroom.lms.returning.moodle_teams import misread_by_moodle
from grader.classroom.lms.returning.uploads import UPLOADS, Entry, Feedback, zipped
from grader.classroom.pages.feedback import feedback_cell, feedback_page

BY_NAME = "folder"


def hand_back(folder: ClassFolder, lesson: str, output: Path | None = None, by_name: bool = False) -> list[str]:
    """Writes the files, and returns what the instructor should know."""
    packs: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    returned: defaultdict[str, list[Mark]] = defaultdict(list)
    with folder.lock(), folder.gradebook() as gradebook:
        _remove_earlier_run(folder.root / "returned", lesson)
        marks, notes = current_marks(folder, gradebook, lesson)
        graded = [mark for mark in marks if mark.status == "graded"]
        ready = [mark for mark in graded if load_result(folder.result_file(mark.student, lesson))]
        if by_nbgrader := [mark for mark in graded if mark not in ready]:
            notes.append(f"{lesson}: no feedback until you run `grader grade {lesson}`: {some(by_nbgrader)}.")
        _hold_back(folder, [mark for mark in marks if mark.status != "graded"], output)
        if not ready:
            first = notes or [f"Run `grader collect`, then `grader grade {lesson}`, first."]
            raise CourseError("\n".join([f"Nothing was returned: no work of {lesson} has its whole mark.", *first]))
        clashes = {} if by_name else misread_by_moodle(folder, lesson, ready)
        named = {mark.student for mark in ready} if by_name else clashes.keys()
        for mark, system, (name, content) in _entries(folder, Recorder(folder, gradebook, lesson), ready, named):
            packs[system][name] = content
            returned[system].append(mark)
    return [*_write(folder, lesson, packs, output), *notes, *clashes.values(), *_notes(lesson, returned)]


def _remove_earlier_run(place: Path, lesson: str) -> None:
    """What it left must not go out with this one's."""
    for stale in [*(place / lesson).glob("*.html"), *(place / f"{lesson}-{system}.zip" for system in UPLOADS)]:
        stale.unlink(missing_ok=True)


def _hold_back(folder: ClassFolder, marks: Sequence[Mark], output: Path | None) -> None:
    """Takes their earlier pages from where others would send them on."""
    for mark in marks:
        if mark.system == "exchange":  # `nbgrader release_feedback` sends all that it finds.
            folder.feedback(mark.student, mark.lesson).unlink(missing_ok=True)
        if output and output.is_dir():
            for name in _page_names(mark):
                (output / mark.lesson / name).unlink(missing_ok=True)


def _page_names(mark: Mark) -> list[str]:
    names = (f"{one.name[:40]} ({one.student})" if one.name else one.student for one in mark.of_each_member())
    return [safe_name(f"{name}.html") for name in names]


def _entries(
    folder: ClassFolder, recorder: Recorder, marks: Sequence[Mark], by_name: Collection[str]
) -> Iterator[tuple[Mark, str, Entry]]:
    lesson = marks[0].lesson
    handout = Handout(folder.release(lesson), lesson)
    for mark in marks:
        student, submitted = mark.student, folder.submitted(mark.student, lesson)
        result, record = load_result(folder.result_file(student, lesson)), load_record(folder, student, lesson)
        assert result
        about = handout, result, recorder.standing(student), record
        page = feedback_page(*about).encode("utf-8", "replace")
        write_atomically(folder.feedback(student, lesson), page)  # For nbgrader's exchange.
        copy_receipts(submitted, folder.feedback(student, lesson).parent)
        if record and mark.system in UPLOADS and student not in by_name:
            cell, work = partial(feedback_cell, *about), _upload(submitted, result.file)
            if entry := UPLOADS[mark.system].entry(Feedback(record.upload, lesson, page, cell, work)):
                yield mark, mark.system, entry
                continue
        yield from ((mark, BY_NAME, (name, page)) for name in _page_names(mark))


def _upload(submitted: Path, marked: str) -> Path:
    """The file that was marked, or the zip that holds it. Where none was marked, any notebook."""
    return submitted / marked.partition("/")[0] if marked else min(submitted.glob("*.ipynb"), default=submitted)


def _write(folder: ClassFolder, lesson: str, packs: dict[str, dict[str, bytes]], output: Path | None) -> list[str]:
    """An `output` that ends in .zip takes the largest pack. Any other is a folder, in place of returned/."""
    is_zip = output is not None and output.suffix.lower() == ".zip"
    place = output if output and not is_zip else folder.root / "returned"
    lines = []
    for number, (system, pack) in enumerate(sorted(packs.items(), key=lambda item: -len(item[1]))):
        path = output if output and is_zip and not number else None
        if path or system != BY_NAME:
            write_output(path := path or place / f"{lesson}-{system}.zip", zipped(pack))
        else:
            path = place / lesson
            for name, page in pack.items():
                write_output(path / name, page)
        how = UPLOADS[system].how if system in UPLOADS else "Each page is named for its student: send it to them alone."
        lines += [f"Wrote {path}, with feedback for {len(pack)}.", *(f"  {line}" for line in how.splitlines())]
    return lines


def _notes(lesson: str, returned: dict[str, list[Mark]]) -> Iterator[str]:
    if len(returned) > 1 and BY_NAME in returned:
        yield f"{lesson}: not in the zip, so send the page yourself: {some(dict.fromkeys(returned[BY_NAME]))}."
    if squashed := [m for m in returned.get("canvas", []) if m.name and m.name == m.lms_name and not m.members]:
        yield f"Pages have names such as {squashed[0].name}. For the real ones, run `grader export --template` first."
    if any(mark.system == "exchange" for mark in returned.get(BY_NAME, [])):
        yield f"`nbgrader release_feedback {lesson}` sends the pages through the exchange."
