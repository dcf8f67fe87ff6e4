"""The learner's folder: their copies of the lessons, which are added to and never overwritten."""

import hashlib
import itertools
import json
import shutil
from pathlib import Path

from course.errors import CourseError
from course.paths import notebooks_dir

DEFAULT_FOLDER = "my_course"
BEFORE_UPGRADE = ".before_upgrade"  # In the name of the old file that an upgrade leaves beside the new.
LEDGER = ".course.json"  # For each lesson, the hash of the shipped notebook that the learner last got.
ANSWERS = "my_answers"
WORK_FOLDERS = (ANSWERS, "my_journals", "my_adapters", "my_desks")  # What lessons write beside their notebooks.


def default_folder() -> Path:
    """my_course/, unless this is already a learner's folder, where a second would hide their work."""
    return Path.cwd() if Path(LEDGER).is_file() else Path.cwd() / DEFAULT_FOLDER


def shipped_lessons() -> list[Path]:
    lessons = sorted(notebooks_dir().glob("[0-9][0-9]_*.ipynb"))
    if not lessons:
        raise CourseError(f"There are no lessons in {notebooks_dir()}. Download or install the course again.")
    return lessons


def find_lesson(name: str) -> Path:
    """The shipped notebook for "1", "01", "01_next_token" or its file's name."""
    lessons = shipped_lessons()
    wanted = Path(name).name.removesuffix(".ipynb")
    for lesson in lessons:
        number = lesson.stem[:2]
        if wanted in (lesson.stem, number, str(int(number))):
            return lesson
    raise CourseError(f"There is no lesson {name!r}. Choose from: {', '.join(lesson.stem for lesson in lessons)}.")


def link_work(folder: Path) -> Path:
    """Makes the work folders here into links to those in `folder`, which lessons and terminals then both follow."""
    folder, here = folder.expanduser().resolve(), Path.cwd()
    # Making the parents too would hide that a drive is not mounted, and the work would go with the session.
    if not folder.parent.is_dir():
        raise CourseError(f"There is no folder {folder.parent}. Mend the path, or mount its drive first.")
    if folder.exists() and not folder.is_dir():
        raise CourseError(f"{folder} is a file. Name a folder to keep your work in.")
    links = {here / name: folder / name for name in WORK_FOLDERS}
    if here.name in (lesson.stem for lesson in shipped_lessons()):  # Fetched by nbgrader: answers lie one folder up.
        links[here.parent / ANSWERS] = links.pop(here / ANSWERS)
    links = {link: target for link, target in links.items() if link.resolve() != target.resolve()}
    for link, target in links.items():
        if folder.is_relative_to(link.resolve()):
            raise CourseError(f"{folder} is to hold {link.name}/ itself, so name a folder outside that.")
        if _holds_work(link) and _holds_work(target):
            raise CourseError(f"Both {link} and {target} hold work. Rename one of them, and run this again.")
    for link, target in links.items():
        _replace_with_link(link, target)
    return folder


def _holds_work(folder: Path) -> bool:
    return folder.exists() and any(folder.iterdir())


def _replace_with_link(link: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    new = link.with_name(f".{link.name}.link")
    new.unlink(missing_ok=True)
    try:
        new.symlink_to(target, target_is_directory=True)
    except OSError as error:
        raise CourseError(
            f"No link can be made in {link.parent} ({error.strerror}). "
            f"Move the notebook to {target.parent}, and name no folder."
        ) from error
    for entry in list(link.iterdir()) if link.exists() else []:
        shutil.move(entry, target)
    if link.is_symlink():
        link.unlink()
    elif link.exists():
        link.rmdir()
    new.rename(link)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        if self.folder == notebooks_dir().resolve():
            raise CourseError(f"{folder} holds the course's originals, which updates replace. Name another folder.")
        if self.folder.exists() and not self.folder.is_dir():
            raise CourseError(f"{folder} is a file. Name a folder to keep your lessons in, or leave it out.")
        self.folder.mkdir(parents=True, exist_ok=True)

    def copy_missing(self) -> list[Path]:
        copied = [lesson for lesson in shipped_lessons() if _copy_if_absent(lesson, self.folder / lesson.name)]
        self.record(copied)
        return copied

    def copy_fresh(self, lesson: Path) -> Path:
        """Put another copy beside the learner's own, under the first name that is free."""
        suffixes = (f"_fresh_{number}" if number > 1 else "_fresh" for number in itertools.count(1))
        targets = (self.folder / f"{lesson.stem}{suffix}.ipynb" for suffix in suffixes)
        copy = next(target for target in targets if _copy_if_absent(lesson, target))
        self.record([lesson])
        return copy

    def outdated(self) -> list[Path]:
        """The shipped lessons that have changed since the learner got them."""
        got = self._ledger()
        return [lesson for lesson in shipped_lessons() if lesson.stem in got and got[lesson.stem] != _hash(lesson)]

    def last_used(self) -> Path:
        """The lesson that the learner changed last, or else lesson 01. Running a cell is a change."""
        found = self.folder.glob("[0-9][0-9]_*.ipynb")
        lessons = [path for path in found if path.is_file() and BEFORE_UPGRADE not in path.name]
        lessons.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        return next((path for path in lessons if not self.is_untouched(path)), self.folder / find_lesson("01").name)

    def is_untouched(self, path: Path) -> bool:
        return _hash(path) in {*self._ledger().values(), *map(_hash, shipped_lessons())}

    def _ledger(self) -> dict[str, str]:
        try:
            return dict(json.loads((self.folder / LEDGER).read_bytes())["lessons"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}  # It serves only the notice of newer lessons, so its loss must not keep anyone from working.

    def record(self, lessons: list[Path]) -> None:
        if lessons:
            got = self._ledger() | {lesson.stem: _hash(lesson) for lesson in lessons}
            (self.folder / LEDGER).write_text(json.dumps({"format": 1, "lessons": got}, indent=1), encoding="utf-8")


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _copy_if_absent(source: Path, target: Path) -> bool:
    try:
        copy = target.open("xb")
    except FileExistsError:
        return False
    try:
        with copy:
            copy.write(source.read_bytes())
    except BaseException:
        target.unlink()  # Half a notebook would pass for the learner's work, and never be replaced.
        raise
    return True
