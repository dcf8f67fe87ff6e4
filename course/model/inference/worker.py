"""The one thread on which every model of this process makes its passes.

Each thread that computes keeps a team of OpenMP threads for as long as it lives. Once the teams outnumber the cores,
GNU OpenMP puts them to sleep between operations, and waking them can take as long as the arithmetic.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._executor: ThreadPoolExecutor | None = None

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        with self._lock:
            self._executor = self._executor or ThreadPoolExecutor(1, thread_name_prefix="model")
            return self._executor.submit(job)

    def rest(self) -> None:
        """Ends the thread and its team, so that another thread has the cores. The next job starts a new one."""
        with self._lock:
            if executor := self._executor:
                self._executor = None
                executor.shutdown()


worker = _Worker()
