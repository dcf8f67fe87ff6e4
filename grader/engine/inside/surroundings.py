"""What an answer finds around it in the child process.

These guards turn honest slips into clear cards. They are no defence against a hostile answer: a class's sandbox is.
"""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import course
import grader
from grader.engine.inside import places, side_effects
from grader.engine.limits import MEMORY_LIMIT
from grader.engine.prints import Prints
from grader.engine.scripted import Halt

_NO_MODEL = "checks run without the model. Use only the function's arguments, and no variable from a live cell"
_OWN_CODE = "a check runs your own code. Earlier exercises that the text lists can be called by name"
_NO_INPUT = "It called input(), and nobody is there to type. Take all that you need from the arguments."
_ALWAYS_REFUSED = {
    "course.model": _NO_MODEL,
    **dict.fromkeys(["grader.engine.catalog", "grader.exercises", "grader.learner"], _OWN_CODE),
}


class _ImportGuard:
    def __init__(self, forbidden: Sequence[str]) -> None:
        self._reasons = _ALWAYS_REFUSED | dict.fromkeys(forbidden, "this exercise asks you to write that part yourself")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self._reasons:
            raise ImportError(f"{name} is not available here: {self._reasons[name]}")


class _Supplied:
    """Stands in for `mine`, so that `mine.softmax` in an answer means what `softmax` does."""

    def __init__(self, references: dict[str, Any]) -> None:
        vars(self).update(references)

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(name)
        return _refusing(f"mine.{name} is not available here: {_OWN_CODE}.")


def prepare(forbidden: Sequence[str]) -> Prints:
    prints = Prints()
    sys.stdout = sys.stderr = prints
    places.show_only_learners_code()
    sys.stdin = io.StringIO()
    sys.meta_path.insert(0, _ImportGuard(forbidden))
    for name in [name for name in sys.modules if name.partition(".")[0] in forbidden or name in forbidden]:
        del sys.modules[name]  # A class's warm process may have loaded it already.
    sys.path.append(os.getcwd())  # For a module that the notebook writes.
    os.environ["MPLBACKEND"] = "agg"  # Or `plt.show()` would open a window, and wait.
    sys.breakpointhook = lambda *args, **kwargs: None
    vars(builtins).update(input=_refusing(_NO_INPUT), display=_display)  # A notebook has `display` unimported.
    if sys.platform == "linux":  # Elsewhere the parent's watch on memory is the only one.
        import resource

        with contextlib.suppress(ValueError):  # A sandbox has set a lower limit already.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    return prints


def stand_in_for_the_course(references: dict[str, Any]) -> None:
    """So that a lesson's first cell runs, while every statement that needs the model stops at once."""
    calls = set(grader.__all__) - {"demo"}
    vars(grader).update(dict.fromkeys(calls, _for_the_notebook_only), mine=_Supplied(references))
    vars(course).update({name: _refusing(f"{name} is not available here: {_NO_MODEL}.") for name in course.__all__})


def _display(*values: object, **options: object) -> None:
    print(*values)


def _for_the_notebook_only(*args: object, **kwargs: object) -> None:
    side_effects.note()


def _refusing(why: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise Halt(why)

    return refuse
