"""A notebook's tracebacks show the learner's code, and what it called in a library. `%xmode Verbose` shows all."""

import site
import sysconfig
from types import FrameType, TracebackType
from typing import Any

from grader.learner import notebook

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), "<")
_FRAMES_AT_EACH_END = 5
_MOST_CHAINED = 3


def shorten_from_now_on() -> None:
    shell = notebook.shell()
    if shell is not None and not shell.custom_exceptions:  # Someone else's handler stays.
        shell.set_custom_exc((BaseException,), _show)


def _show(shell: Any, kind: type, error: BaseException, _frames: TracebackType, tb_offset: int | None = None) -> None:
    if shell.InteractiveTB.mode != "Verbose":
        _shorten(error, _MOST_CHAINED)
    shell.showtraceback((kind, error, error.__traceback__), tb_offset=tb_offset, running_compiled_code=True)


def _shorten(error: BaseException, most_chained: int) -> None:
    error.__traceback__ = _learners_part(error.__traceback__)
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if earlier is not None and most_chained > 1:
        _shorten(earlier, most_chained - 1)
    else:  # A recursion that catches errors chains one for each of its calls.
        error.__cause__ = error.__context__ = None


def _learners_part(frames: TracebackType | None) -> TracebackType | None:
    kept, is_shown = [], True
    while frames:
        if _is_ours(frames.tb_frame):
            is_shown = False
        elif not _is_a_librarys(frames.tb_frame):
            is_shown = True
        if is_shown:
            kept.append(frames)
        frames = frames.tb_next
    del kept[_FRAMES_AT_EACH_END:-_FRAMES_AT_EACH_END]
    for entry in reversed(kept):
        frames = TracebackType(frames, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return frames


def _is_ours(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("course", "grader") or frame.f_code.co_filename.startswith("reference_")


def _is_a_librarys(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") != "__main__" and frame.f_code.co_filename.startswith(_LIBRARIES)
