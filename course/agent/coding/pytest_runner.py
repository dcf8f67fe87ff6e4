"""A script that runs beside the model's code, and so imports nothing of the course: `python SCRIPT OUTCOMES_FILE`.

It writes a line of JSON whenever a test's outcome changes. Each starts as "not run", so a run that is cut short shows.
"""

import json
import os
import sys
from typing import Any, TextIO


class Recorder:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            errors = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
            self._record(report.nodeid, report.outcome, "\n".join(errors) or report.longreprtext)

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._record(item.nodeid, "not run")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "setup" and report.skipped:  # By a mark or a fixture, which the agent cannot change.
            self._record(report.nodeid, "left out")
        elif report.when == "call" or report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            is_marked_to_fail = report.skipped and "xfail" in report.keywords
            outcome = "left out" if is_marked_to_fail else report.outcome
            self._record(report.nodeid, outcome, crash.message if crash else report.longreprtext)

    def _record(self, name: str, outcome: str, message: str = "") -> None:
        print(json.dumps([name, outcome, message[:10_000]]), file=self._file, flush=True)


def main() -> int:
    import pytest  # Before the project is on the path, where a file could take its name.

    sys.path[:0] = [os.getcwd(), os.path.abspath("src")]
    # Uncaptured, what the code prints counts towards the limit on output.
    options = ["-qq", "--capture=no", "--tb=line", "--no-summary", "-p", "no:cacheprovider", "--rootdir=."]
    with open(sys.argv[1], "a", encoding="utf-8") as file:
        return int(pytest.main(options, plugins=[Recorder(file)]))


if __name__ == "__main__":
    sys.exit(main())
