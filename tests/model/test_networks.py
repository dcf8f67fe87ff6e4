"""Whatever is cached, and whichever path runs it, a network gives transformers' own numbers."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from course.errors import CourseError
from course.model.inference import llama, products
from course.model.inference.backend import Query
from course.model.inference.llama_backend import LlamaBackend
from course.model.inference.prefix_tree import PrefixTree
from course.model.inference.transformers_backend import TransformersBackend
from course.model.local import Model
from tests.model.tiny import CONTEXT, plain_greedy, plain_logits, plain_score, save_tiny_model, user

GRANITE_FACTORS = {
    "embedding_multiplier": 3.0,
    "residual_multiplier": 0.4,
    "attention_multiplier": 0.2,
    "logits_scaling": 2.0,
}
GRANITE_4 = GRANITE_FACTORS | {
    "layer_types": ["attention"] * 2,
    "num_local_experts": 0,
    "shared_intermediate_size": 40,
    "position_embedding_type": "rope",
    "mamba_n_heads": 4,
}


def assert_same_logits(model, network, ids, last=1):
    np.testing.assert_allclose(model.logits_at(ids, last), plain_logits(network, ids)[-last:], atol=1e-3)


def exercise(model, network, seed, steps):
    """Random calls on sequences that share prefixes, grow and shrink."""
    rng, seen = random.Random(seed), [[7]]
    for _ in range(steps):
        earlier = rng.choice(seen)
        ids = earlier[: rng.randint(1, len(earlier) + 20)] + rng.choices(range(3, 8), k=rng.choice([0, 1, 5, 30]))
        seen.append(ids := ids[:120])
        action = rng.randrange(3)
        if action == 0:
            assert_same_logits(model, network, ids, rng.randint(1, len(ids)))
        elif action == 1:
            endings = [rng.choices(range(3, 6), k=rng.randint(1, 4)) for _ in range(rng.randint(1, 5))]
            expected = [plain_score(network, ids, ending) for ending in endings]
            assert model._engine.scores(ids, endings) == pytest.approx(expected, abs=1e-3)
            seen.append(ids + endings[0])
        else:
            guess = rng.choices(range(3, 8), k=4)
            rows = model._engine.logits([Query(ids, guess=guess)])[0]
            expected = plain_logits(network, ids + guess)[len(ids) - 1 :][: len(rows)]
            np.testing.assert_allclose(rows, expected, atol=1e-3)
            seen.append(ids + guess[:2])


@pytest.mark.parametrize("room", [130, 300, 5000])
def test_no_history_of_the_cache_changes_the_numbers(model, network, room):
    model._engine._backend, model._engine.room = LlamaBackend(model._engine._backend._network, room), room
    exercise(model, network, seed=room, steps=120)


def test_threads_can_share_the_model(model, network):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda seed: exercise(model, network, seed, steps=25), range(3)))


@pytest.mark.parametrize(
    ("kind", "settings", "backend"),
    [
        ("llama", {"tie_word_embeddings": True, "num_key_value_heads": 4, "shard_size": "20KB"}, LlamaBackend),
        ("llama", {"head_dim": 16, "rope_parameters": {"rope_type": "default", "rope_theta": 500.0}}, LlamaBackend),
        (
            "llama",
            {"rope_parameters": {"rope_type": "linear", "factor": 2.0, "rope_theta": 500.0}},
            TransformersBackend,
        ),
        ("llama", {"attention_bias": True}, TransformersBackend),
        ("granite", GRANITE_FACTORS, LlamaBackend),
        ("granitemoehybrid", GRANITE_4, LlamaBackend),
        ("mistral", {"sliding_window": 8}, TransformersBackend),
        ("gpt2", {}, TransformersBackend),
    ],
)
@pytest.mark.filterwarnings("error::FutureWarning")
def test_other_networks(tmp_path, kind, settings, backend):
    network = save_tiny_model(tmp_path, kind, **settings)
    model = Model(kind, tmp_path)
    assert isinstance(model._engine._backend, backend)
    exercise(model, network, seed=0, steps=20)
    assert model.chat(user("Hi"), choices=["yes", "no"]) in ("yes", "no")


def test_processors_without_onednn(tiny_folder, network, monkeypatch):
    monkeypatch.setattr(products, "HAS_ONEDNN", False)
    model = Model("tiny", tiny_folder)
    assert_same_logits(model, network, list(range(3, 300)) * 2, last=3)


def test_greedy_tokens_are_those_of_generate(model, network):
    for text in ["Hello", "search search search search", "Rome " * 150]:
        assert model.chat(text, max_tokens=60) == model.decode(plain_greedy(network, model.encode(text), 60))


def test_several_prefixes_are_each_read_once(model, passes):
    roles = [[start] * 300 for start in (3, 4, 5)]
    for turn in range(10, 14):
        for role in roles:
            model.logits([*role, turn, turn])
    assert sum(passes) == 3 * 300 + 4 * 3 * 2
    assert max(passes) == 256


def test_labels_take_one_pass_and_a_repeat_takes_none(model, passes):
    labels = ["Rome now", "Rome later", "Oslo"]
    first = model.label_scores(user("Where?"), labels)
    model.logits([9, 9])
    assert model.label_scores(user("Where?"), labels) == pytest.approx(first, abs=1e-4)
    assert len(passes) == 2


def test_more_labels_than_fit_in_a_pass(model, network):
    labels = [f"{number} of many" for number in range(60)]
    expected = [plain_score(network, model.encode("Hi"), model.encode(label)) for label in labels]
    assert list(model.label_scores("Hi", labels).values()) == pytest.approx(expected, abs=2e-3)


def test_the_tree_keeps_its_bound_and_drops_the_least_recently_used():
    tree = PrefixTree(5)
    tree.add([1, 2, 3])
    tree.add([1, 4, 5])
    tree.add([1, 2, 3])
    tree.add([6])
    assert [len(tree.find(ids)) for ids in ([1, 2, 3], [1, 4, 5], [6])] == [3, 2, 1]
    known, slots = tree.add(list(range(10, 15)))
    assert (known, sorted(slots)) == (0, [0, 1, 2, 3, 4])


def test_the_context_has_a_clear_limit(model, network):
    assert_same_logits(model, network, [5] * CONTEXT)
    for too_long in (model.chat, lambda text: model.logits(model.encode(text)), lambda text: model.choose(text, ["a"])):
        with pytest.raises(CourseError, match="context holds 1,500"):
            too_long("~" * (CONTEXT + 1))
    assert model.chat("~" * (CONTEXT - 3), regex="~{9}") == "~~~"


def test_a_pass_that_fails_leaves_no_half_written_cache(model, network, monkeypatch):
    model.logits([3, 4, 5, 6])

    def fail(*_):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(llama.Llama, "states", fail)
        model.logits([3, 4, 9])
    assert_same_logits(model, network, [3, 4, 9, 6, 7])


def test_changing_the_logits_changes_no_later_ones(model, network):
    model.logits([3, 4])[:] = 0
    assert_same_logits(model, network, [3, 4])
