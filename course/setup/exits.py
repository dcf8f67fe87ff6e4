"""How a command ends when it cannot finish: one message and a status, with no traceback."""

import errno
import sys
from collections.abc import Callable

from course.errors import CourseError

INTERRUPTED = 130  # What shells report for Ctrl-C.
DISK_FULL = "The disk is full. Free some space and run the same command again."


def say(message: str) -> None:
    """Tell the user something, leaving standard output to the command's own result."""
    print(message, file=sys.stderr, flush=True)


def exit_status(command: Callable[[], int]) -> int:
    try:
        return command()
    except KeyboardInterrupt as interrupt:
        say(f"\n{str(interrupt) or 'Stopped.'}")
        return INTERRUPTED
    except CourseError as error:
        say(str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            say(DISK_FULL)
        elif error.filename:
            say(f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions, or use another.")
        else:
            raise
    return 1
