"""`course train`, `course eval` and `course export`."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from course import connect
from course.errors import CourseError
from course.evals.next_turns.checks import Check, checks_of
from course.setup.exits import say
from course.training.examples import Example, calls_in, read_examples
from grader.engine.catalog import References

if TYPE_CHECKING:
    from course.evals.next_turns.scoring import Scored
    from course.training.teaching import Teaching

_LOSSES_AVERAGED = 10
_LOCAL_REPLIES_AT_ONCE = 8
_SECONDS_BETWEEN_LOG_LINES = 30


def train(file: str, out: str, base: str | None, start: str | None, steps: int | None) -> None:
    if not out.strip() or Path(out).is_file():
        raise CourseError(f"--out needs the name of a folder, and {out!r} is not one.")
    examples = read_examples(file)
    checks_of(examples)  # A fault in a line's own checks should not wait for the end of training.

    # These load torch, which a bad file need not wait for.
    from course.evals.next_turns.report import misses_side_by_side, score_table
    from course.training import BASE_MODEL, read_adapter
    from course.training.teaching import Teaching

    earlier = None if start is None else read_adapter(start)
    teaching = Teaching(examples, base=base or (earlier and earlier.base) or BASE_MODEL, start=earlier, steps=steps)
    _announce(teaching)
    _follow(teaching, out)
    say(f"The adapter is saved. To use it: course serve --adapter {shlex.quote(out)}")
    scored = _scored(checks_of(teaching.held_out), teaching.recipe.base, out)
    print(misses_side_by_side(scored, shutil.get_terminal_size().columns))
    print(score_table({"held out": scored}, References().wilson))


def evaluate(file: str, adapter: str | None, misses: str) -> None:
    checks = checks_of(read_examples(file))

    from course.evals.next_turns.report import halves, misses_side_by_side, score_table

    scored = _scored(checks, None, adapter)
    first, second = halves(scored)
    shown = {"first": first, "all": scored, "none": []}[misses]
    print(misses_side_by_side(shown, shutil.get_terminal_size().columns))
    if misses == "first" and not all(it.right for it in second):
        print("The second half's misses are left unread, so that it stays a fair test. --misses all shows them.\n")
    print(score_table({"first half": first, "second half": second, "all": scored}, References().wilson))


def export(adapter: str, out: str | None) -> None:
    from course.training.export import exporting

    folder = exporting.export(adapter, out)
    weights, modelfile = (shlex.quote(str(folder / name)) for name in (exporting.GGUF_FILE, exporting.MODELFILE))
    print(f"Exported to {folder}. Serve it with either of these:")
    print(f"  llama-server --jinja -m {weights}\n  ollama create my-agent -f {modelfile}")


def _announce(teaching: "Teaching") -> None:
    recipe = teaching.recipe
    say(f"Training {recipe.base} on {len(teaching.learnt):,} conversations, for {recipe.steps:,} steps.")
    if teaching.start:
        say(f"It starts from the adapter in {teaching.start.folder}.")
    say(f"Held out: {_lines(teaching.held_out)}.")
    if teaching.cut_short:
        say(f"Too long to be read whole, so only the earlier turns are learnt: {_lines(teaching.cut_short)}.")
    called = {name for example in teaching.learnt for message in example.messages for name, _ in calls_in(message)}
    offered = {tool["function"]["name"] for example in teaching.learnt for tool in example.tools}
    if unused := [name for name in recipe.tools if name in offered - called]:
        say(f"No conversation that is learnt calls {', '.join(unused)}, so neither will the model.")


def _lines(examples: Sequence[Example], most: int = 20) -> str:
    numbers = ", ".join(str(example.line) for example in examples[:most])
    return f"line{'s' * (len(examples) > 1)} {numbers}{' and more' * (len(examples) > most)}"


def _follow(teaching: "Teaching", out: str) -> None:
    with closing(teaching.train(References(), out)) as training:
        losses = next(training)
        with _progress("training", "step", total=teaching.recipe.steps, initial=len(losses)) as bar:
            for losses in training:
                bar.set_postfix_str(f"loss {fmean(losses[-_LOSSES_AVERAGED:]):.2f}", refresh=False)
                bar.update()


def _scored(checks: Sequence[Check], name: str | None, adapter: str | None) -> list["Scored"]:
    from course.evals.next_turns.scoring import score
    from course.model.clients.local import LocalConnection

    llm = connect(name, adapter=adapter)
    at_once = _LOCAL_REPLIES_AT_ONCE if isinstance(llm, LocalConnection) else 1  # Another server may have one cache.
    say(f"Scoring {len(checks):,} replies of {llm.model}{f' with the adapter in {adapter}' if adapter else ''}.")
    scored = score(checks, llm.client, llm.model, at_once)
    return list(_progress("scoring", "reply", iterable=scored, total=len(checks)))


def _progress(title: str, unit: str, **counts: Any) -> "tqdm[Any]":
    """A log gets few lines."""
    pause = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    return tqdm(
        desc=title, unit=unit, mininterval=pause, maxinterval=_SECONDS_BETWEEN_LOG_LINES, smoothing=0.1, **counts
    )
