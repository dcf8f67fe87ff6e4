"""`demo`: what an exercise does, for a view that the learner plays with before writing it."""

import sys
from collections.abc import Callable
from typing import Any

from course.errors import CourseError


class Demo:
    """`demo.softmax` behaves as a finished `softmax` does, in a class too. No traceback shows its code."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            from grader.engine import catalog

            # Checks run outside the kernel, so an answer that only calls this passes nowhere.
            if not _in_a_kernel():
                raise CourseError(f"demo.{name} is for a lesson's views. An answer has to do the work itself.")
            return catalog.reference(name)(*args, **kwargs)

        call.__name__ = call.__qualname__ = name
        return call


def _in_a_kernel() -> bool:
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


demo = Demo()
