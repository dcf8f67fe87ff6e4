"""Writes the child's records, and a last one if its time runs out."""

import json
import os
import sys
import threading
import time
import traceback
from typing import Any, NoReturn

from grader.engine.inside.places import last_learners_line
from grader.engine.inside.side_effects import is_importing
from grader.engine.limits import IMPORT_SECONDS
from grader.engine.prints import Prints
from grader.engine.scripted import Halt

_pause = time.sleep  # The real one: a replay does not sleep.


class Reporter:
    def __init__(self, records_fd: int, prints: Prints, seconds: float) -> None:
        self._records = os.fdopen(records_fd, "w", encoding="utf-8")
        self._prints, self._seconds = prints, seconds
        self._one_writer = threading.RLock()
        self.restart_clock()
        threading.Thread(target=self._keep_time, args=(threading.get_ident(),), daemon=True).start()

    def restart_clock(self) -> None:
        with self._one_writer:
            self._deadline = time.process_time() + self._seconds

    def send(self, record: dict[str, Any]) -> None:
        self._write(json.dumps({**record, "prints": self._prints.take()}))

    def finish(self, record: dict[str, Any]) -> NoReturn:
        with self._one_writer:
            self.send(record)
            os._exit(0)

    def _write(self, line: str) -> None:
        with self._one_writer:
            self._records.write(line + "\n")
            self._records.flush()

    def _keep_time(self, main_thread: int) -> None:
        """Says where the answer was when its time ran out. If this thread cannot run, the parent kills the process."""
        for_imports, before = float(IMPORT_SECONDS), time.process_time()
        while True:
            _pause(0.1)
            with self._one_writer:
                frame, now = sys._current_frames()[main_thread], time.process_time()
                if for_imports > 0 and is_importing(frame):
                    for_imports -= now - before
                    self._deadline += now - before
                    self._write("")  # An empty line restarts the parent's clock.
                elif now > self._deadline:
                    line = last_learners_line(reversed(list(traceback.walk_stack(frame))))
                    self.finish({"error": {"kinds": ["OutOfTime"], "message": "", "line": line, "halted": False}})
                before = now


def describe(error: BaseException) -> dict[str, Any]:
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "message": str(error)[:400],
        "line": last_learners_line(traceback.walk_tb(error.__traceback__)),
        "halted": isinstance(error, Halt),
        "missing": error.name if isinstance(error, NameError | ModuleNotFoundError) else None,
    }
