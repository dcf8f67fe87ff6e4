"""The command that rebuilds the shipped adapters, from start to end on a tiny network."""

from dataclasses import replace

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from course.model.adapters import read_adapter
from course.training.starter import training as starter
from course.worlds.flights import agent
from course.worlds.flights.toolbox import TOOLS
from grader.lessons import shipped_adapter
from tests.model.tiny import MARKERS, byte_level_tokenizer, save_tiny_model


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Its tokenizer knows the script's words, or an episode would be too long."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=1500, special_tokens=MARKERS, initial_alphabet=alphabet)
    backend.train([__file__, *map(str, agent.SHIPPED_ADAPTER.with_name("script").glob("*.toml"))], trainer)
    template = byte_level_tokenizer().chat_template
    folder = tmp_path_factory.mktemp("base")
    save_tiny_model(
        folder,
        tokenizer=PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=MARKERS[2], chat_template=template),
    )
    return folder


def test_each_round_goes_on_from_the_last_and_the_result_is_shipped(base, tmp_path, monkeypatch):
    rounds = [it._replace(recipe=replace(it.recipe, steps=2, base=str(base))) for it in shipped_adapter.ROUNDS]
    monkeypatch.setattr(shipped_adapter, "ROUNDS", rounds)
    monkeypatch.setattr(shipped_adapter, "SHIPPED_ADAPTER", tmp_path / "shipped")
    shipped_adapter.main(["--work", str(tmp_path / "all")])
    digests = [read_adapter(tmp_path / "all" / f"round_{number}").digest for number in (1, 2, 3, 4)]
    shipped = read_adapter(tmp_path / "shipped")
    assert len(set(digests)) == 4 and (shipped.digest, shipped.tools) == (digests[3], TOOLS)

    shipped_adapter.main(["--work", str(tmp_path / "last"), "--after", "3", str(tmp_path / "all" / "round_3")])
    assert [path.name for path in (tmp_path / "last").iterdir()] == ["round_4"]
    assert read_adapter(tmp_path / "shipped").digest == digests[3]


def test_the_starting_adapter_is_shipped_with_no_tools_of_its_own(base, tmp_path, monkeypatch):
    monkeypatch.setattr(starter, "RECIPE", replace(starter.RECIPE, steps=2, base=str(base)))
    monkeypatch.setattr(shipped_adapter, "STARTING_ADAPTER", tmp_path / "shipped")
    shipped_adapter.main(["--work", str(tmp_path), "--starter"])
    shipped = read_adapter(tmp_path / "shipped")
    assert shipped.digest == read_adapter(tmp_path / "starter").digest and not shipped.tools


@pytest.mark.parametrize(("after", "says"), [(["4", "."], "2"), (["2", "nowhere"], "nowhere")])
def test_a_round_or_an_adapter_that_is_not_there_is_refused(tmp_path, after, says):
    with pytest.raises(SystemExit, match=says):
        shipped_adapter.main(["--work", str(tmp_path), "--after", *after])
