"""Runs the network, one short pass at a time, on the worker's thread.

That thread is the only one to touch the caches. So a notebook and its endpoint can both use the model, and an
interrupt, which Python delivers to the main thread, can never leave a cache half written. Threads
that ask at the same time share a pass.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import psutil
import torch
from numpy.typing import NDArray

from course.errors import CourseError
from course.model.adapters import Adapter
from course.model.config import CONTEXT_TOKENS, read_config
from course.model.download import damaged
from course.model.errors import ContextError
from course.model.inference.backend import PASS_TOKENS, Backend, Query, batches, batches_within
from course.model.inference.llama import Kernels, Llama, is_plain_llama
from course.model.inference.llama_backend import LlamaBackend
from course.model.inference.products import HAS_FBGEMM, chosen_dtype, quicker_dtype
from course.model.inference.threads import ThreadChooser
from course.model.inference.worker import Result, worker

Logits = NDArray[np.float32]

_SECONDS_FOR_COMPANY = 0.02
_SCORED_ROWS = 64  # In one pass. A row of logits is large, and more of them would be no quicker.


class Engine:
    def __init__(self, folder: Path, adapter: Adapter | None = None) -> None:
        self._folder, self._adapter = folder, adapter
        self._config, self.vocabulary_size, self.context_length = read_config(folder)
        self.room = CONTEXT_TOKENS if is_plain_llama(self._config) else 0
        """How many tokens the cache holds of sequences that are read together. A single one always fits."""
        self._device, self._dtype = _preferred_device(), chosen_dtype()
        self._asked = threading.Condition()
        self._waiting: list[tuple[list[Query], Future[list[Logits]]]] = []
        self._last_callers = 0
        self._threads = ThreadChooser()
        self._backend: Backend | None = None
        self._run(lambda backend: None)

    def close_backend(self) -> None:
        worker.submit(lambda: setattr(self, "_backend", None)).result()

    def check_fits(self, tokens: int) -> None:
        if tokens > self.context_length:
            raise ContextError(
                f"This needs {tokens:,} tokens, and the model's context holds {self.context_length:,}. "
                "Shorten the prompt, or drop its oldest messages."
            )

    def read_ahead(self, ids: list[int]) -> Iterator[None]:
        """Reads all but the last pass's worth of a long sequence, pausing after each pass."""
        self.check_fits(len(ids))
        known = self._run(lambda backend: backend.known(ids))
        for end in range(known + PASS_TOKENS, len(ids), PASS_TOKENS):
            self.logits([Query(ids[:end])])
            yield

    def logits(self, queries: Sequence[Query]) -> list[Logits]:
        """The rows for each query. Use `read_ahead` first, so that the wait is short."""
        # After an interrupt the pass goes on alone, while the caller may change its lists.
        copies = [Query(list(ids), last, guess[: self.context_length - len(ids)]) for ids, last, guess in queries]
        answer: Future[list[Logits]] = Future()
        with self._asked:
            self._waiting.append((copies, answer))
            self._asked.notify()
            worker.submit(self._answer_all)
        return answer.result()

    def scores(self, ids: list[int], endings: Sequence[list[int]]) -> list[float]:
        """The summed log-probability of each ending's tokens after `ids`."""
        self.check_fits(len(ids) + max(map(len, endings)))
        list(self.read_ahead(ids))
        scores = []
        for batch in batches(endings, [len(ending) for ending in endings], _SCORED_ROWS):
            logits = self.logits([Query(ids + ending[:-1], len(ending)) for ending in batch])
            for rows, ending in zip(logits, batch, strict=True):
                peaks = rows.max(1, keepdims=True)
                totals = np.log(np.exp(rows - peaks).sum(1)) + peaks[:, 0]
                scores.append(float((rows[range(len(ending)), ending] - totals).sum()))
        return scores

    def _answer_all(self) -> None:
        with self._asked:
            if not self._waiting:
                return
            # Those who shared the last pass are about to ask again. Without this wait they would take turns.
            self._asked.wait_for(lambda: len(self._waiting) >= self._last_callers, _SECONDS_FOR_COMPANY)
            calls, self._waiting, self._last_callers = self._waiting, [], len(self._waiting)
        try:
            rows = iter(self._work(lambda backend: self._read(backend, [it for asked, _ in calls for it in asked])))
            for asked, answer in calls:
                answer.set_result([next(rows) for _ in asked])
        except BaseException as error:
            for _, answer in calls:
                answer.set_exception(error)

    def _read(self, backend: Backend, queries: list[Query]) -> list[Logits]:
        if len(queries) > 1:  # Guesses are cheap only while a pass is waiting for memory.
            queries = [query._replace(guess=()) for query in queries]
        sequences = [query.ids for query in queries]
        numbers = batches_within(self.room, sequences, [len(ids) for ids in sequences])
        return [rows.cpu().numpy() for batch in numbers for rows in backend.logits([queries[at] for at in batch])]

    def _run(self, job: Callable[[Backend], Result]) -> Result:
        return worker.submit(lambda: self._work(job)).result()

    def _work(self, job: Callable[[Backend], Result]) -> Result:
        torch.set_num_threads(self._threads.choose())
        try:
            with torch.inference_mode():
                self._backend = self._backend or self._open_backend()
                return job(self._backend)
        except Exception as error:
            self._backend = None  # Its caches may be half written.
            if self._device.type == "cpu" or not isinstance(error, RuntimeError):
                raise
            cause = str(error).strip().partition("\n")[0]
            raise CourseError(f"The GPU failed: {cause}. Set COURSE_DEVICE=cpu to use the processor.") from error

    def _open_backend(self) -> Backend:
        try:
            if is_plain_llama(self._config):
                dtype = torch.float32
                if self._device.type == "cpu":
                    dtype = self._dtype or (torch.int8 if HAS_FBGEMM else quicker_dtype(rows=1))
                network = Llama(self._folder, self._config, dtype, Kernels(), self._device, self._adapter)
                psutil.heap_trim()  # Gives back what rounding the weights took.
                return LlamaBackend(network, self.room)
            from course.model.inference.transformers_backend import (
                TransformersBackend,  # transformers' models take seconds to import.
            )

            return TransformersBackend(self._folder, self._device, self._adapter)
        except (CourseError, torch.OutOfMemoryError):
            raise
        except Exception as error:  # Each library has its own errors for files that it cannot use.
            raise damaged(self._folder, error) from error


def _preferred_device() -> torch.device:
    name = os.environ.get("COURSE_DEVICE", "").strip().lower()
    if name not in ("", "cpu", "cuda", "mps"):
        raise CourseError(f"COURSE_DEVICE is {name!r}. Set it to cpu, cuda or mps, or unset it.")
    present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name and not present[name]:
        print(f"COURSE_DEVICE is {name}, but torch finds no such GPU, so the model runs on the CPU.", file=sys.stderr)
        return torch.device("cpu")
    # Apple's GPU is used only on request: the course has not been tried on it.
    return torch.device(name or ("cuda" if present["cuda"] else "cpu"))
