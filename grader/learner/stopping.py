"""Holds code in the notebook's own process to a check's limits, and stops it with an error that has a traceback."""

import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType
from typing import Any, NoReturn
from unittest.mock import patch

import psutil

from grader.engine import limits
from grader.engine.prints import Prints
from grader.learner import notebook

_TICK_SECONDS = 0.05
_MOST_DISPLAYS = 5
_DEBUGGERS = ("bdb", "_pydevd_bundle")


class OverTheLimit(BaseException):
    """Not an Exception, since learners are taught to catch those."""


def run_limited(call: Callable[[], Any], seconds: float) -> Any:
    """`seconds` is processor time. A debugger may wait at a breakpoint for as long as it likes."""
    with _little_output():
        return _Stopper(seconds).run(call)


class _Stopper:
    """It stops the code as Ctrl+C does, since on every system that signal also ends a sleep."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._thread, self._done = threading.get_ident(), threading.Event()
        self._is_running, self._times_stopped = True, 0
        self._lacks = ""

    def run(self, call: Callable[[], Any]) -> Any:
        watcher, tracer = threading.Thread(target=self._watch, daemon=True), sys.gettrace()
        usual = signal.signal(signal.SIGINT, self._on_interrupt)
        try:
            watcher.start()
            return call()
        finally:
            self._is_running = False
            if self._times_stopped:
                sys.settrace(tracer)
            self._done.set()
            watcher.join()
            signal.signal(signal.SIGINT, usual)

    def _watch(self) -> None:
        process = psutil.Process()
        most_memory = process.memory_info().rss + limits.MEMORY_LIMIT
        worked = waited = 0.0
        before = time.process_time(), time.monotonic()
        while not self._done.wait(_TICK_SECONDS):
            now = time.process_time(), time.monotonic()
            is_paused = _in_a_debugger(sys._current_frames()[self._thread])
            if not is_paused:
                worked, waited = worked + now[0] - before[0], waited + now[1] - before[1]
            before = now
            if process.memory_info().rss > most_memory:
                self._lacks = "memory"
            elif worked > self._seconds or waited > limits.wall_seconds(self._seconds):
                self._lacks = "time"
            if self._lacks and not is_paused:
                self._interrupt()

    def _interrupt(self) -> None:
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(self._thread, signal.SIGINT)

    def _on_interrupt(self, _signal: int, frame: FrameType | None) -> None:
        if not self._is_running:
            return
        if not self._lacks:
            raise KeyboardInterrupt
        if self._times_stopped:  # A bare `except` swallowed the last one, so stop it again inside that clause.
            sys.settrace(lambda *_: None)
            for caller, _ in traceback.walk_stack(frame):
                if caller.f_code is self.run.__code__:
                    break
                if caller.f_globals.get("__name__") == "__main__":
                    caller.f_trace = self._stop_at_a_line
        self._times_stopped += 1
        self._stop()

    def _stop_at_a_line(self, _frame: FrameType, event: str, _value: object) -> None:
        if event == "line":
            self._stop()

    def _stop(self) -> NoReturn:
        raise OverTheLimit(f"It ran out of {self._lacks}, and was stopped where the traceback shows.") from None


def _in_a_debugger(frame: FrameType) -> bool:
    modules = (str(caller.f_globals.get("__name__")) for caller, _ in traceback.walk_stack(frame))
    return any(module.startswith(_DEBUGGERS) for module in modules)


@contextmanager
def _little_output() -> Iterator[None]:
    """All that a cell shows is drawn, and saved in the notebook. The streams stay, since a logger may hold them."""
    prints, publisher = Prints(), notebook.shell().display_pub
    publish, displays = publisher.publish, iter(range(_MOST_DISPLAYS))

    def write(really: Callable[[str], object], text: str) -> int:
        if part := text if _in_a_debugger(sys._getframe()) else prints.keep(text):
            really(part)
        return len(text)

    def publish_a_few(*args: Any, **kwargs: Any) -> None:
        if next(displays, None) is not None:
            publish(*args, **kwargs)

    try:
        with ExitStack() as stack:
            stack.enter_context(patch.object(publisher, "publish", publish_a_few))
            for stream in (sys.stdout, sys.stderr):
                stack.enter_context(patch.object(stream, "write", partial(write, stream.write)))
            yield
    finally:
        if prints.rest():
            print(prints.rest())
