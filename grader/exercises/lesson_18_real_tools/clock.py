"""An event loop on a clock that jumps to whatever is due next. So a check of waiting is exact, and takes no time."""

import asyncio
import ctypes
import selectors
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from grader.engine.scripted import Halt


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise Halt("It waits for something that will never happen.")
        self.now += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now


def run_without_waiting(work: Coroutine[Any, Any, Any]) -> Any:
    def run() -> Any:
        with asyncio.Runner(loop_factory=_Loop) as runner:
            return runner.run(work)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # `replay` runs in a notebook, whose thread has a loop already.
        return _in_a_thread(run)
    return run()


def _in_a_thread(run: Callable[[], Any]) -> Any:
    """Only this thread can be interrupted, so it passes an interrupt on, and reports where the other one was."""
    with ThreadPoolExecutor(1) as thread:
        number, outcome = ctypes.c_ulong(thread.submit(threading.get_ident).result()), thread.submit(run)
        stops: list[BaseException] = []
        while not outcome.done():
            try:
                if stops:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(number, ctypes.py_object(Halt))
                wait([outcome], timeout=0.1)
            except BaseException as stop:
                stops.append(stop)
    if stops and (error := outcome.exception()):
        raise stops[0].with_traceback(error.__traceback__)
    return outcome.result()
