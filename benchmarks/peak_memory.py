"""The most memory that a process has held so far."""

import re
import sys
from pathlib import Path

from course.errors import CourseError


def require_linux() -> None:
    if sys.platform != "linux":
        raise CourseError("This benchmark reads memory figures that only Linux reports.")


def peak_gb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e9
