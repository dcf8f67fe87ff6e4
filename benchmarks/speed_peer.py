"""llama.cpp on the same weights, at 8 bits and with its own prompt cache, as the peer for `speed.py`.

It needs `llama-server` (conda-forge's `llama.cpp`), which the course does not install.
"""

import http.client
import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Self

from llama_server import running
from speed_episodes import Question

from course.errors import CourseError
from course.model.config import read_config
from course.model.inference.llama import is_plain_llama
from course.training.export.gguf_file import write_gguf


class Peer:
    def __init__(self, program: str, folder: Path, threads: int) -> None:
        self._program, self._threads = shutil.which(program), threads
        self._scratch = tempfile.TemporaryDirectory()
        self._weights = Path(self._scratch.name) / "model.gguf"
        if not self._program:
            self.note = f"not measured, as there is no {program}. Install conda-forge's llama.cpp."
        elif not is_plain_llama(read_config(folder).fields):
            self.note = "not measured, as the course cannot convert this kind of network."
        else:
            write_gguf(folder, self._weights, q8=True)
            self.note = "Q8_0 weights, four slots, prompt cache on, no grammar."

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def time(self, questions: list[Question]) -> float | None:
        if not self._weights.exists():
            return None
        with running(str(self._program), self._weights, self._threads, slots=4) as port:
            complete(port, Question([1] * 30, new_tokens=2, seconds=0))
            started = time.perf_counter()
            if not all(complete(port, question) for question in questions):
                raise CourseError("llama.cpp did not write all the tokens that were asked of it.")
            return time.perf_counter() - started


def complete(port: int, question: Question) -> bool:
    asked = {"prompt": question.ids, "n_predict": question.new_tokens, "temperature": 0, "ignore_eos": True}
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("POST", "/completion", json.dumps({**asked, "cache_prompt": True}))
        return bool(json.load(connection.getresponse()).get("tokens_predicted") == question.new_tokens)
    except ConnectionError:
        return False
    finally:
        connection.close()
