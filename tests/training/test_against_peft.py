"""Our network packs, shares beginnings, and has gradients of its own making. PEFT reads each episode alone."""

import itertools
import random

import peft
import pytest
import torch
from transformers import AutoModelForCausalLM

from course.model import load_chat_format
from course.model.adapters import save_adapter
from course.model.download import fetch_model
from course.model.inference import products
from course.training.batches import pack
from course.training.recipe import BASE_MODEL, Recipe
from course.training.trainer import Trainer
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References
from tests.model.test_networks import GRANITE_4, GRANITE_FACTORS
from tests.model.tiny import save_tiny_model

ROUNDED_DTYPES = [torch.int8] + [torch.bfloat16] * torch.cpu._is_avx512_bf16_supported()


def episode(rng, length, beginning=((), ())):
    ids = [*beginning[0], *(rng.randrange(3, 300) for _ in range(length))]
    return ids, [*beginning[1], *(at % 9 > 4 for at in range(length))]


def conversations():
    """One long episode, then three that share an unscored beginning, then a short one."""
    rng = random.Random(0)
    shared = ([rng.randrange(3, 300) for _ in range(40)], [False] * 40)
    return [[episode(rng, 150)], [episode(rng, length, shared) for length in (70, 9, 33)], [episode(rng, 6)]]


def peft_loss_and_gradients(base, adapter, episodes):
    network = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    model = peft.PeftModel.from_pretrained(network, adapter, is_trainable=True)
    scored, loss = sum(sum(mask) for _, mask in episodes), 0
    for ids, mask in episodes:
        ids = torch.tensor([ids])
        loss += model(ids, labels=ids.masked_fill(~torch.tensor([mask]), -100)).loss * sum(mask) / scored
    loss.backward()
    return loss.item(), {name: weight.grad for name, weight in model.named_parameters() if weight.requires_grad}


def ours_and_pefts(base, folder, dtype, conversations, spread):
    """The two losses, and the two gradients of each weight."""
    trainer = Trainer(References(), Recipe(steps=1, tools=(), base=str(base), rank=4), dtype)
    torch.manual_seed(0)
    for name, weight in trainer.network.parameters.items():
        if name.endswith(".b"):
            weight.data.normal_(std=spread)  # At zero, every gradient of A would be zero too.
    save_adapter(folder, trainer.network.adapter(), base=str(base), rank=4, alpha=4, tools=())
    [batch] = pack(conversations, 1000)
    loss = trainer.loss(batch)
    loss.backward()

    expected_loss, expected = peft_loss_and_gradients(base, folder, list(itertools.chain(*conversations)))
    gradients = {}
    for name, gradient in expected.items():
        _, _, _, _, layer, block, linear, half, *_ = name.split(".")
        gradients[name] = trainer.network.parameters[f"{block}.{linear}.{half[-1].lower()}"].grad[int(layer)], gradient
    return (loss.item(), expected_loss), gradients


@pytest.mark.parametrize(
    ("dtype", "onednn", "tolerance"),
    [(torch.float32, True, 1e-4), (torch.float32, False, 1e-4), *((it, True, 0.25) for it in ROUNDED_DTYPES)],
)
def test_the_loss_and_every_gradient_are_pefts(base, tmp_path, monkeypatch, dtype, onednn, tolerance):
    monkeypatch.setattr(products, "HAS_ONEDNN", products.HAS_ONEDNN and onednn)
    (loss, expected_loss), gradients = ours_and_pefts(base, tmp_path, dtype, conversations(), spread=0.1)
    assert loss == pytest.approx(expected_loss, rel=tolerance / 10)
    assert len(gradients) == 2 * 7 * 2
    for name, (ours, expected) in gradients.items():
        assert (ours - expected).norm() < tolerance * expected.norm(), name


@pytest.mark.parametrize(("kind", "settings"), [("granite", GRANITE_FACTORS), ("granitemoehybrid", GRANITE_4)])
def test_granite_has_pefts_gradients_too(tmp_path, kind, settings):
    save_tiny_model(tmp_path, kind, **settings)
    (loss, expected_loss), gradients = ours_and_pefts(
        tmp_path, tmp_path / "adapter", torch.float32, conversations(), 0.1
    )
    assert loss == pytest.approx(expected_loss, rel=1e-5)
    assert all((ours - expected).norm() < 1e-4 * expected.norm() for ours, expected in gradients.values())


@pytest.mark.model
@pytest.mark.skipif(not products.HAS_FBGEMM, reason="only an x86 processor trains in int8")
def test_int8_stays_close_to_peft_on_the_real_network_whose_states_have_outliers(tmp_path):
    [episode] = next(flight_episodes(References().choose_seat, seed=3))
    encoded = load_chat_format(BASE_MODEL).episode_ids(episode[:5])
    (loss, expected_loss), gradients = ours_and_pefts(fetch_model(BASE_MODEL), tmp_path, torch.int8, [[encoded]], 0.01)
    ours, expected = (torch.cat([it.flatten() for it in side]) for side in zip(*gradients.values(), strict=True))
    assert loss == pytest.approx(expected_loss, rel=0.025)
    assert (ours - expected).norm() < 0.25 * expected.norm()
