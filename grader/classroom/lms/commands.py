"""The command line of `grader collect`, `export`, `return` and `gradescope`. Each imports its work when it runs."""

import argparse
import re
import sys
from pathlib import Path

from course.errors import CourseError
from grader.classroom.lms.file_names import printable

SYSTEMS = ("canvas", "moodle", "blackboard", "brightspace", "exchange", "folder")


def add_commands(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    _add_collect(subparsers.add_parser("collect", help="copy a download, or the exchange, into submitted/"))
    _add_export(subparsers.add_parser("export", help="write grades as CSV, or fill in your LMS's grade file"))
    _add_return(subparsers.add_parser("return", help="pack the feedback for one upload to your LMS"))
    _add_gradescope(subparsers.add_parser("gradescope", help="write a Gradescope autograder for a lesson"))


def _add_collect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON")
    parser.add_argument("source", metavar="ZIP_OR_DIR", type=Path, nargs="?", help="default: nbgrader's exchange")
    parser.add_argument("--system", choices=SYSTEMS, help="what made the download (default: told from its names)")
    parser.add_argument("--timezone", metavar="ZONE", help="of its times (default: the due date's, or this computer's)")
    parser.add_argument(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="Moodle's grading worksheet, for email addresses, times and teams; or Canvas's grade file, for names",
    )
    parser.add_argument("--groups", metavar="CSV", type=Path, help="who is in which team, such as Canvas's group set")
    parser.add_argument("--anyway", action="store_true", help="take work that looks like another lesson's or account's")
    mend = parser.add_argument_group("with no download").add_mutually_exclusive_group()
    mend.add_argument("--undo", action="store_true", help="take back the last collection that changed anything")
    mend.add_argument(
        "--time", metavar="STUDENT=TIME", action="append", help="when STUDENT handed in, with its zone; repeat it"
    )
    parser.set_defaults(run=_collect)


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON", nargs="?", help="default: every lesson with submissions")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="default: standard output")
    parser.add_argument("--template", metavar="LMS.csv", type=Path, help="the grade file that your LMS exported")
    group = parser.add_argument_group("with --template")
    group.add_argument("--column", help="the heading of the column to fill, or its number from 1")
    group.add_argument(
        "--match",
        metavar="STUDENT=ID",
        action="append",
        default=[],
        help="give STUDENT the row with this ID; repeat it for a team",
    )
    group.add_argument("--out-of", metavar="N", type=_points, help="the column's maximum (default: as the file says)")
    group.add_argument("--scale", action="store_true", help="stop unless the column's maximum is known")
    group.add_argument("--replace", action="store_true", help="write over grades that `grader` did not write")
    group.add_argument("--decimal", choices=("point", "comma"), help="default: as the file's own numbers")
    group.add_argument("--encoding", help="such as cp1250 (default: UTF-8, or as the file is marked)")
    parser.set_defaults(run=_export)


def _add_return(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON")
    parser.add_argument("-o", "--output", metavar="ZIP_OR_DIR", type=Path, help="default: returned/")
    parser.add_argument("--system", choices=["folder"], help="pages named by student, wherever the work came from")
    parser.set_defaults(run=_return)


def _add_gradescope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lesson", metavar="LESSON")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="default: LESSON-gradescope.zip")
    parser.set_defaults(run=_gradescope)


def _points(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text) or not float(text):
        raise argparse.ArgumentTypeError(f"give a number above 0, not {text!r}")
    return float(text)


def _collect(args: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder
    from grader.classroom.lms.collecting.collect import Options, collect
    from grader.classroom.lms.collecting.corrections import give_times, undo

    folder = ClassFolder.find()
    lesson = folder.resolve(args.lesson)
    options = Options(args.system, args.timezone, args.worksheet, args.groups, args.anyway)
    if args.undo or args.time:
        if args.source or options != Options():
            raise CourseError("--undo and --time change what was collected before. Give them with the lesson alone.")
        print(undo(folder, lesson) if args.undo else give_times(folder, lesson, args.time))
        return 0
    outcome = collect(folder, lesson, args.source, options)
    print(outcome.summary())
    return 1 if outcome.refused else 0


def _export(args: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder
    from grader.classroom.lms.exporting.export import export
    from grader.classroom.lms.exporting.fill import Options

    def show(lines: list[str]) -> None:
        print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)

    def write(content: bytes) -> None:
        if args.output:
            _save(args.output, content, keep=args.template)
            show([f"Wrote {args.output}."])
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()

    options = Options(
        args.column, tuple(args.match), args.scale, args.out_of, args.replace, args.decimal, args.encoding
    )
    folder = ClassFolder.find()
    export(folder, args.lesson and folder.resolve(args.lesson), args.template, options, show, write)
    return 0


def _return(args: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder
    from grader.classroom.lms.returning.hand_back import hand_back

    folder = ClassFolder.find()
    for line in hand_back(folder, folder.resolve(args.lesson), args.output, by_name=bool(args.system)):
        print(printable(line))
    return 0


def _gradescope(args: argparse.Namespace) -> int:
    from grader.classroom.lms.gradescope.package import write_autograder

    for line in write_autograder(args.lesson, args.output):
        print(printable(line))
    return 0


def _save(path: Path, content: str | bytes, keep: Path | None = None) -> None:
    from grader.classroom.files import write_output

    if keep and path.exists() and path.samefile(keep):
        raise CourseError(f"{path} is the template, your record of the grades as they were. Give -o another name.")
    write_output(path, content)
