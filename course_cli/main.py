"""The commands and their flags. Each imports what it needs, so that `doctor` runs on a broken installation."""

import argparse

from course.errors import CourseError
from course.setup.exits import exit_status
from course.setup.workspace import DEFAULT_FOLDER
from course_cli.doctor import examine


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    options, unknown = parser.parse_known_args(argv)
    if unknown and options.command != "start":
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return exit_status(lambda: _run(options, unknown))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="Tokens to Actions: how a language model comes to act.")
    commands = parser.add_subparsers(dest="command", required=True)
    # DIR is not declared, because argparse would take the value of an unknown option (`--port 8899`) for it.
    start = commands.add_parser(
        "start",
        help="open the lessons in JupyterLab",
        usage="course start [DIR] [--fresh LESSON] [--hub] [JupyterLab's options]",
        description=f"Copies the lessons that DIR lacks (by default {DEFAULT_FOLDER}/), fetches the model once, and "
        "opens JupyterLab. Your work is never overwritten. Other options, such as --port 8899, go to JupyterLab.",
        allow_abbrev=False,
    )
    start.add_argument("--fresh", metavar="LESSON", help="put a new copy of this lesson beside yours, and open it")
    start.add_argument("--hub", action="store_true", help="for JupyterHub, which runs this for each student")
    serve = commands.add_parser("serve", help="serve the local model as a Chat Completions endpoint, on loopback only")
    serve.add_argument("--port", type=_port, default=8000, metavar="N", help="0 picks a free one (default: 8000)")
    serve.add_argument("--adapter", metavar="DIR", help="the folder of a LoRA adapter to apply, as PEFT saves it")
    _add_teaching_commands(commands)
    commands.add_parser("fetch", help="download the models of all the lessons now")
    commands.add_parser("doctor", help="say what is wrong with this installation and how to mend it")
    return parser


def _add_teaching_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    conversations = 'JSON Lines, with {"messages": [...], "tools": [...]} on each line'
    train = commands.add_parser(
        "train",
        help="train an adapter on example conversations",
        description="Holds some conversations out, trains on the rest, and scores the adapter on those held out. "
        "After an interruption, the same command goes on from where it stopped.",
    )
    train.add_argument("file", metavar="FILE", help=conversations)
    train.add_argument("--out", required=True, metavar="DIR", help="the folder for the adapter")
    train.add_argument("--start", metavar="DIR", help="teach a copy of this adapter more")
    train.add_argument("--base", metavar="MODEL", help="a name or a folder (default: SmolLM2-135M, or that of --start)")
    train.add_argument("--steps", type=int, metavar="N", help="default: at most about ten minutes' worth on two cores")
    evaluate = commands.add_parser(
        "eval",
        help="score a model's next turns on conversations",
        description="Scores the adapter or, without one, the server at COURSE_BASE_URL if that is set, or else the "
        "local model. A line with no checks has every reply checked.",
    )
    evaluate.add_argument("file", metavar="FILE", help=conversations)
    evaluate.add_argument("--adapter", metavar="DIR", help="the folder of a LoRA adapter to apply")
    evaluate.add_argument(
        "--misses", choices=["first", "all", "none"], default="first", help="which to show (default: the first half's)"
    )
    export = commands.add_parser("export", help="write an adapter's model for llama.cpp and Ollama")
    export.add_argument("adapter", metavar="DIR", help="the adapter's folder")
    export.add_argument("--out", metavar="FOLDER", help="where to write it (default: DIR)")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 65535")
    return int(text)


def _run(options: argparse.Namespace, unknown: list[str]) -> int:
    if options.command == "doctor":
        return 0 if examine() else 1
    try:
        if options.command == "start":
            from course_cli.start import start

            start(unknown, options.fresh, options.hub)
        elif options.command == "fetch":
            from course_cli.fetch import fetch

            fetch()
        elif options.command == "serve":
            from course.model import load_model
            from course.model.endpoint.server import serve

            serve(options.port, lambda: load_model(adapter=options.adapter))
        else:
            _teach(options)
    except ModuleNotFoundError as error:
        raise CourseError(f"The package {error.name} is missing. `course doctor` says how to mend that.") from error
    return 0


def _teach(options: argparse.Namespace) -> None:
    from course_cli import teaching

    if options.command == "train":
        teaching.train(options.file, options.out, options.base, options.start, options.steps)
    elif options.command == "eval":
        teaching.evaluate(options.file, options.adapter, options.misses)
    else:
        teaching.export(options.adapter, options.out)
