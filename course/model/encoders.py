"""Lesson 20's two small models, which take in a whole text at once and emit no tokens: a reader and an embedder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from course.errors import CourseError
from course.model.download import fetch_model
from course.model.inference.threads import ThreadChooser

_MOST_TOKENS = 512
_LONGEST_QUESTION = 400  # Characters, which leaves room for a passage.


class Reading(NamedTuple):
    """Each has an entry for every token of the question and the passage. Token 0 stands for "no answer"."""

    starts: NDArray[np.float64]  # The logit that the answer starts here.
    ends: NDArray[np.float64]
    allowed: NDArray[np.bool_]  # Whether it is a token of the passage.
    places: list[tuple[int, int]]  # Its characters there.


class _Encoder:
    def __init__(self, name: str, kind: Any) -> None:
        self.name, self._threads, folder = name, ThreadChooser(), _folder_of(name)
        transformers.logging.disable_progress_bar()
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
        self._network = kind.from_pretrained(folder, dtype=torch.float32)

    def _run(self, *texts: str) -> tuple[Any, Any]:
        # It was trained on unbroken paragraphs. A space for each line's end moves no character.
        flat = [text.replace("\n", " ").replace("\t", " ") for text in texts]
        tokens = self._tokenizer(*flat, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        torch.set_num_threads(self._threads.choose())
        with torch.inference_mode():
            return tokens.encodings[0], self._network(**tokens)


class SpanReader(_Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, transformers.AutoModelForQuestionAnswering)

    def __call__(self, question: str, passage: str) -> Reading:
        if len(question) > _LONGEST_QUESTION:
            raise CourseError(f"A question may have {_LONGEST_QUESTION} characters, and this has {len(question):,}.")
        tokens, output = self._run(question, passage)
        starts, ends = (logits[0].double().numpy() for logits in (output.start_logits, output.end_logits))
        return Reading(starts, ends, np.array([part == 1 for part in tokens.sequence_ids]), tokens.offsets)


class Embedder(_Encoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, transformers.AutoModel)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """A row of length 1 for each text: the mean of its tokens' last states."""
        if isinstance(texts, str) or not len(texts):
            raise CourseError("Give a list of one or more texts. For one, write [text].")
        rows = np.array([self._run(text)[1].last_hidden_state[0].mean(0).tolist() for text in texts])
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _folder_of(name: str) -> Path:
    try:
        return fetch_model(name)
    except CourseError as error:  # Its mend is COURSE_MODEL, which chooses only the chat model.
        cause = str(error).partition("\n")[0].partition(" Set COURSE_MODEL")[0]
        raise CourseError(f"{cause} Try again, or pass the folder of a copy of the model as its name.") from error
