"""From a fresh clone and empty caches to a running lesson, for this commit or for several.

Each gets a clone, runs `python start.py`, and then runs lesson 01 up to the model's first reply in a new kernel. Times
are counted from the command, but for the first cells', which include compiling what they import. It downloads the
packages and the model for each commit, and needs 5 GB of disk.

    python benchmarks/first_start.py [COMMIT ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from course.setup.bootstrap import CHECKOUT
from course.setup.environment import Environment
from course.setup.install import RECEIPT

RUN_CELLS = """
import sys, time
from jupyter_client.manager import run_kernel
began = time.perf_counter()
with run_kernel() as kernel:
    for cell in sys.argv[1:]:
        assert kernel.execute_interactive(cell, output_hook=lambda message: None)["content"]["status"] == "ok"
    print(time.perf_counter() - began)
"""


@dataclass
class Start:
    installed: float
    lab_is_up: float
    first_cells: float
    lines: int


def measure(commit: str, scratch: Path) -> Start:
    clone, runtime, log = scratch / "clone", scratch / "runtime", scratch / "log"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", CHECKOUT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
    left_out = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "CONDA_PREFIX")
    variables = {name: value for name, value in os.environ.items() if name not in left_out}
    for name in ("PIP_CACHE_DIR", "HF_HOME", "MPLCONFIGDIR", "IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"):
        variables[name] = str(scratch / name)
    variables |= {"JUPYTER_RUNTIME_DIR": str(runtime), "HF_HUB_CACHE": str(scratch / "HF_HOME" / "hub")}

    command = [sys.executable, "start.py", "--no-browser", "--port", "0"]
    began = time.perf_counter()
    with log.open("wb") as file:
        process = subprocess.Popen(
            command, cwd=clone, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )

    def seconds_until(happened: Callable[[], bool]) -> float:
        while not happened():
            if process.poll() is not None:
                sys.exit(f"{commit} did not start:\n{log.read_text(encoding='utf-8')}")
            time.sleep(0.1)
        return time.perf_counter() - began

    try:
        installed = seconds_until((clone / ".venv" / RECEIPT).exists)
        lab_is_up = seconds_until(lambda: any(runtime.glob("jpserver-*.json")))
        lines = log.read_bytes().count(b"\n")
    finally:
        process.terminate()
        process.wait()
    return Start(installed, lab_is_up, _time_first_cells(clone, variables), lines)


def _time_first_cells(clone: Path, variables: dict[str, str]) -> float:
    notebook = json.loads((clone / "notebooks" / "01_next_token.ipynb").read_bytes())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    last = next(place for place, cell in enumerate(cells) if "load_model()" in cell)
    command = [str(Environment(clone / ".venv").python), "-c", RUN_CELLS, *cells[: last + 1]]
    return float(subprocess.check_output(command, cwd=clone / "my_course", env=variables))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commits", nargs="*", default=["HEAD"], metavar="COMMIT")
    starts = []
    print("| Commit | Installed | JupyterLab is up | First cells | Lines printed |")
    print("| --- " * 5 + "|")
    for name in parser.parse_args().commits:
        commit = subprocess.check_output(["git", "rev-parse", "--short", name], cwd=CHECKOUT, text=True).strip()
        with tempfile.TemporaryDirectory() as scratch:
            start = measure(commit, Path(scratch).resolve())
        starts.append(start)
        times = f"{start.installed:.0f} s | {start.lab_is_up:.0f} s | {start.first_cells:.1f} s"
        print(f"| {commit} | {times} | {start.lines} |", flush=True)
    if len(starts) > 1:
        new, old = starts[0], starts[-1]
        print(f"\nThe first installs {old.installed / new.installed:.1f} times as fast as the last,", end=" ")
        print(f"and has JupyterLab up {old.lab_is_up / new.lab_is_up:.1f} times as fast.")


if __name__ == "__main__":
    main()
