"""Where work is marked: in this machine's processes, or on a Dask cluster. Both run `mark_task`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from course.errors import CourseError
from grader.classroom.grading.marking import mark_work
from grader.classroom.sandbox.client import Sandbox, SandboxUnavailable
from grader.classroom.submissions.contents import NeedsReview
from grader.classroom.submissions.finding import Found
from grader.engine import catalog
from grader.engine.child import Runner, run_in_child
from grader.engine.drivers import libraries_of
from grader.engine.judging import WRONG_FORM, failed
from grader.engine.marking import try_cases
from grader.engine.running import DidNotStart
from grader.engine.verdict import CheckBroke, Verdict

_CONNECT_SECONDS = 10
_this_thread = threading.local()


@dataclass(frozen=True)
class Task:
    found: Found
    seed: str
    fingerprint: str
    class_root: str
    isolate: bool


def mark_task(task: Task) -> tuple[Verdict, ...]:
    if catalog.fingerprint(task.found.lesson) != task.fingerprint:
        raise CourseError("A worker has other checks than yours. Install the same version there, and restart it.")
    return mark_work(task.found, task.seed, runner_for(task.found.lesson, task.class_root, task.isolate))


def runner_for(lesson: str | None, class_root: str, isolate: bool) -> Runner:
    """This thread's sandbox, which stays warm until the process ends or another lesson comes.

    `lesson` is None for an instructor's own notebook.
    """
    if not isolate:
        return run_in_child
    if getattr(_this_thread, "purpose", None) != (lesson, class_root):
        if hasattr(_this_thread, "sandbox"):
            _this_thread.sandbox.close()
        _this_thread.sandbox = Sandbox(hide=[Path(class_root)], warm=libraries_of(lesson) if lesson else [])
        _this_thread.purpose = None
        try:
            if lesson:
                require_references_pass(lesson, _this_thread.sandbox)
        except CheckBroke as fault:
            raise NeedsReview(str(fault)) from fault
        _this_thread.purpose = (lesson, class_root)
    sandbox: Sandbox = _this_thread.sandbox
    return sandbox


def require_references_pass(lesson: str, sandbox: Runner) -> None:
    """A sandbox that lacks something, git for one, would otherwise send every student to review."""
    for exercise in catalog.exercises_of(lesson):
        try:
            verdict = try_cases(exercise, catalog.reference_code(exercise.name), exercise.cases[:1], sandbox)
        except DidNotStart as fault:
            verdict = failed(exercise, "", str(fault))
        if verdict.message == WRONG_FORM:
            raise CheckBroke(f"The check of {exercise.name} is broken here: its judge crashes on the reference answer.")
        if verdict.status != "passed":
            raise SandboxUnavailable(f"the right answer to {exercise.name} fails in the sandbox ({verdict.message})")


@contextmanager
def local_workers(count: int | None) -> Iterator[Executor]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Spawned, since a fork would keep the folder's lock after the grader is killed.
    pool = ProcessPoolExecutor(count or min(cores, 8), multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield pool
    except BrokenExecutor:
        raise CourseError("A worker was killed, perhaps for memory. Run this again, with a lower --jobs.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_grader, daemon=True).start()


def _end_with_the_grader() -> None:
    if grader := multiprocessing.parent_process():
        grader.join()
        os._exit(1)


@contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise CourseError('--scheduler needs Dask. In the course\'s folder, run: pip install ".[cluster]"') from None
    try:
        resolve_address(address)  # Given a malformed one, Client takes 20 seconds to close.
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CourseError(f"No Dask scheduler answers at {address} ({error}). Give one like tcp://HOST:8786.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise CourseError(f"The cluster has no workers. Start some with `dask worker {address}`.") from None
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise CourseError(f"The cluster lost a job ({type(error).__name__}). Run this again to finish.") from None
