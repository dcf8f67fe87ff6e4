"""The `grader` command. Each sub-command imports what it needs as it runs, since nbgrader takes seconds to load."""

import argparse
import gc
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from course.errors import CourseError
from grader.classroom.files import write_output
from grader.classroom.lms.commands import add_commands

_LESSON_HELP = "a lesson's name or number, such as 01_next_token or 1, or the name of a folder of yours in source/"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal's code page may lack a student's name.
    try:
        return int(options.run(options))
    except CourseError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except KeyboardInterrupt:
        print("grader: stopped. Run the same command again to finish.", file=sys.stderr)
        return 130
    print(f"grader: {message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="grader", description="Marks one notebook, or a whole class on nbgrader.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    check = commands.add_parser("check", help="mark one notebook in the terminal")
    check.add_argument("notebook", type=Path)
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    check.add_argument("--no-sandbox", action="store_true", help="run its code with your own access")
    check.set_defaults(run=_check)

    package = commands.add_parser("package", help="write your passed answers as a Python package of your own")
    package.add_argument("folder", type=Path, help="a new folder, whose name becomes the package's")
    package.set_defaults(run=_package)

    init = commands.add_parser("init", help="make a class folder, or add what one lacks")
    init.add_argument("folder", type=Path)
    init.set_defaults(run=_init)

    release = commands.add_parser("release", help="write the students' copy of a lesson into release/")
    release.add_argument("lesson", help=_LESSON_HELP)
    release.add_argument("--due", metavar="TIME", help='with its zone, as in "2030-01-31 17:00 America/Chicago"')
    scope = release.add_mutually_exclusive_group()
    for name, does in (("core", "supply the further exercises, and mark only the core"), ("whole", "undo --core")):
        scope.add_argument(f"--{name}", dest="scope", action="store_const", const=name, help=does)
    release.set_defaults(run=_release)

    grade = commands.add_parser("grade", help="mark all of submitted/ into the gradebook, and write feedback/")
    grade.add_argument("lesson", help=_LESSON_HELP)
    grade.add_argument("--json", action="store_true", help="print the results as JSON")
    grade.add_argument("--force", action="store_true", help="mark unchanged work again too")
    grade.add_argument("--no-sandbox", action="store_true", help="run students' code with your own access")
    grade.add_argument("--rebuild", action="store_true", help="go on although the gradebook has lost its marks")
    where = grade.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=_count, metavar="N", help="how many to mark at once (default: one a core, up to 8)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="mark on the Dask cluster at this address")
    grade.set_defaults(run=_grade)

    report = commands.add_parser("report", help="write pages on what the class got wrong, and on work that matches")
    report.add_argument("lesson", nargs="?", help="default: every graded lesson")
    report.add_argument("-o", "--output", metavar="FILE", type=Path, help="default: report.html in the class folder")
    report.set_defaults(run=_report)

    add_commands(commands)
    return parser


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"give a whole number above 0, not {text!r}")
    return int(text)


def _check(options: argparse.Namespace) -> int:
    from grader.classroom.grading.check import check_file
    from grader.engine.card import plain_card

    result = check_file(options.notebook, isolate=not options.no_sandbox)
    if options.json:
        print(json.dumps(result.to_json(), indent=1))
    elif result.reason:
        print(f"Needs review: {_printable(result.reason)}")
    else:
        for verdict in result.verdicts:
            print(_printable(plain_card(verdict, tips=False)), end="\n\n")
        print(f"{result.lesson}: {result.points:g} of {result.max_points:g} automatic points")
    return 1 if result.reason else 0


def _package(options: argparse.Namespace) -> int:
    from grader.package.project import write_package

    print(write_package(options.folder))
    return 0


def _init(options: argparse.Namespace) -> int:
    from grader.classroom.setup import init_class
    from grader.engine.catalog import lesson_names

    folder, lessons = init_class(options.folder), lesson_names()
    print(f"{folder.root} is a class folder, closed to other accounts. source/ holds the lessons with their answers.")
    print(f"Next, in that folder: grader release {lessons[0]}")
    return 0


def _release(options: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder

    folder = ClassFolder.find()
    lesson = folder.resolve(options.lesson)
    from grader.classroom.handout import Handout
    from grader.classroom.lms.collecting.corrections import change_due_date
    from grader.classroom.lms.times import read_zoned_time
    from grader.classroom.setup import release

    due = None if options.due is None else read_zoned_time(options.due, "--due")
    path = release(folder, lesson, options.scope)
    handout = Handout(path, lesson)
    supplied = f" Supplied, and not marked: {', '.join(handout.supplied)}." if handout.supplied else ""
    print(f"Give your students {path}", f"It is worth {sum(handout.worth.values()):g} points.{supplied}", sep="\n")
    if due:
        print(change_due_date(folder, lesson, due))
    return 0


def _grade(options: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder

    gc.set_threshold(100_000)  # Loading nbgrader otherwise spends a quarter of its time collecting no garbage.
    folder = ClassFolder.find()
    lesson = folder.resolve(options.lesson)
    from grader.classroom.grading.batch import grade_class
    from grader.classroom.grading.summary import summary

    if options.no_sandbox:
        print("Students' code is running with your own access to files and the network.", file=sys.stderr)
    with redirect_stdout(sys.stderr):  # The config file and a late-penalty plugin are the instructor's own code.
        graded = grade_class(
            folder,
            lesson,
            isolate=not options.no_sandbox,
            force=options.force,
            rebuild=options.rebuild,
            jobs=options.jobs,
            scheduler=options.scheduler,
        )
    if options.json:
        print(json.dumps([entry.to_json() for entry in graded], indent=1))
    else:
        print(_printable(summary(lesson, graded)))
    return 0


def _report(options: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder

    folder = ClassFolder.find()
    lesson, output = options.lesson and folder.resolve(options.lesson), options.output or folder.root / "report.html"
    from grader.classroom.pages.report import LIKENESS_FILE, report

    made = report(folder, lesson, output)
    write_output(output, made.page)
    print(f"Wrote {output}", *made.notes, sep="\n")
    if os.access(folder.root, os.W_OK):
        write_output(folder.root / LIKENESS_FILE, made.likeness_page)
        print(f"Students whose work matches other work: {made.students_to_look_at}. See {folder.root / LIKENESS_FILE}")
    return 0


def _printable(text: str) -> str:
    """A file's name or a line of code may hold the codes that drive a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


if __name__ == "__main__":
    sys.exit(main())
