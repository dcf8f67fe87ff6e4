"""Replies share passes, and nothing else in a pass or in the cache changes a row."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from course.errors import CourseError
from course.model.inference import products
from course.model.inference.backend import Query
from course.model.inference.llama_backend import LlamaBackend
from course.model.local import Model
from tests.model.tiny import plain_logits, save_tiny_model, user

PROMPTS = [user("Hi"), "Rome " * 40, user("search " * 9)]
SAMPLING = {"temperature": 1, "max_tokens": 20, "regex": "[a-z ]{30}"}


@pytest.fixture
def rounded(tiny_folder, network, monkeypatch):
    monkeypatch.setenv("COURSE_PRECISION", "int8")
    return Model("tiny", tiny_folder)


@pytest.mark.parametrize("fbgemm", [products.HAS_FBGEMM, False], ids=["this processor", "Arm"])
def test_int8_is_near_float32(network, monkeypatch, request, fbgemm):
    monkeypatch.setattr(products, "HAS_FBGEMM", fbgemm)
    model = request.getfixturevalue("rounded")
    for ids in ([7, 8, 9], list(range(3, 100))):
        exact = plain_logits(network, ids).numpy()
        assert 1e-4 < np.linalg.norm(model.logits_at(ids, len(ids)) - exact) / np.linalg.norm(exact) < 0.1


def test_in_int8_a_row_is_the_same_however_it_came_to_be_read(rounded):
    rng = random.Random(0)
    ids = rng.choices(range(3, 300), k=330)
    at_once = rounded.logits_at(ids, len(ids))
    rounded.free_memory()
    end = 0
    while end < len(ids):
        step = min(rng.choice([1, 1, 2, 5, 70]), len(ids) - end)
        end += step
        other = Query(ids[: rng.randrange(end)] + rng.choices(range(3, 300), k=rng.randint(1, 9)))
        _, rows = rounded._engine.logits([other, Query(ids[:end], step)])
        np.testing.assert_allclose(rows, at_once[end - step : end], atol=1e-4)


def test_replies_written_together_are_those_written_alone(rounded, passes):
    replies = rounded.chat_many(PROMPTS, n=4, seed=5, **SAMPLING)
    assert len(passes) <= 2 * 20
    assert len(set(replies)) == 12
    rounded.free_memory()
    assert replies == [rounded.chat(PROMPTS[at // 4], seed=5 + at, **SAMPLING) for at in range(12)]


def test_samples_of_one_prompt_read_it_once(model, passes):
    model.chat_many([PROMPTS[1]], n=8, **SAMPLING)
    assert passes[0] == len(model.encode(PROMPTS[1]))
    assert max(passes[1:]) <= 8


def test_prompts_that_do_not_fit_in_the_cache_together_wait_their_turn(model, passes):
    prompts = [letter * 100 for letter in "~^|"]
    expected = model.chat_many(prompts, seed=0, **SAMPLING)
    model._engine._backend, model._engine.room = LlamaBackend(model._engine._backend._network, 250), 250
    passes.clear()
    assert model.chat_many(prompts, seed=0, **SAMPLING) == expected
    assert sum(passes) < 3 * 130


def test_a_network_that_transformers_runs_writes_them_in_turn(tmp_path):
    save_tiny_model(tmp_path, "gpt2")
    model = Model("gpt2", tmp_path)
    alone = [model.chat(prompt, seed=seed, **SAMPLING) for seed, prompt in enumerate(PROMPTS)]
    assert model.chat_many(PROMPTS, seed=0, **SAMPLING) == alone


def test_threads_that_ask_at_once_share_passes(model, passes, monkeypatch):
    monkeypatch.setattr("course.model.inference.engine._SECONDS_FOR_COMPANY", 0.3)
    model._engine._last_callers = 3
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda seed: model.chat(PROMPTS[seed], seed=seed, **SAMPLING), range(3)))
    assert len(passes) < 2 * 20
    assert replies == model.chat_many(PROMPTS, seed=0, **SAMPLING)


@pytest.mark.parametrize(
    ("prompts", "n", "complaint"),
    [("Hi", 1, "list of prompts"), (user("Hi"), 1, "list of prompts"), (["Hi"], 0, "n must"), (["Hi"], 1.5, "n must")],
)
def test_bad_prompts_and_counts(model, prompts, n, complaint):
    with pytest.raises(CourseError, match=complaint):
        model.chat_many(prompts, n)
