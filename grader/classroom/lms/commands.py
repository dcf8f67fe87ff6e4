"""The command line of `grader collect`, `export`, `return` and `gradescope`. Each imports its work when it runs."""

import argparse
import sys
from pathlib import Path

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
    parser.add_argument("--timezone", metavar="ZONE", help="of the download's times (default: this computer's)")
    parser.add_argument(
        "--worksheet",
        metavar="CSV",
        type=Path,
        help="Moodle's grading worksheet, for email addresses, times and teams; or Canvas's grade file, for names",
    )
    parser.add_argument("--groups", metavar="CSV", type=Path, help="who is in which team, such as Canvas's group set")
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
    group.add_argument("--scale", action="store_true", help="scale marks to the maximum that the file states")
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


def _collect(args: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder
    from grader.classroom.lms.collecting.collect import collect

    folder = ClassFolder.find()
    outcome = collect(
        folder,
        folder.resolve(args.lesson),
        args.source,
        system=args.system,
        timezone=args.timezone,
        worksheet=args.worksheet,
        groups=args.groups,
    )
    print(outcome.summary())
    return 1 if outcome.refused else 0


def _export(args: argparse.Namespace) -> int:
    from grader.classroom.folder import ClassFolder
    from grader.classroom.lms.exporting.export import export
    from grader.classroom.lms.exporting.fill import Options

    options = Options(args.column, tuple(args.match), args.scale, args.decimal, args.encoding)
    folder = ClassFolder.find()
    content, notes = export(folder, args.lesson and folder.resolve(args.lesson), args.template, options)
    if args.output:
        _save(args.output, content, keep=args.template)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    for note in notes:
        print(printable(note), file=sys.stderr)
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
    from course.errors import CourseError
    from grader.classroom.files import write_output

    if keep and path.exists() and path.samefile(keep):
        raise CourseError(f"{path} is the template, your record of the grades as they were. Give -o another name.")
    write_output(path, content)
