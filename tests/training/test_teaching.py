"""`course train`, on a tiny network."""

import itertools
import re

import pytest
import torch

from course.errors import CourseError
from course.model.adapters import WEIGHTS_FILE, read_adapter
from course.model.chat.format import ChatFormat
from course.training import Recipe, teaching, trainer
from course.training.batches import pack
from course.training.emphasis import EmphaticTrainer, Part, encode
from course.training.examples import read_examples
from course.training.recipe import STARTING_ADAPTER
from course.training.teaching import Teaching
from course_cli.main import main
from grader.engine.catalog import References
from tests.training.shop import TITLES, TOOLS, call, calls, conversation, result, says, user, write

SHORT = [[user(f"hi {number}"), says("ok")] for number in range(12)]


@pytest.fixture
def plan(base, tmp_path):
    return lambda *lines, **options: Teaching(
        read_examples(write(tmp_path / "file", *lines)), base=str(base), **options
    )


@pytest.fixture
def course_train(base, tmp_path, monkeypatch):
    monkeypatch.setattr("course.evals.next_turns.scoring.DEFAULT_MAX_TOKENS", 4)

    def run(out, *options, lines=SHORT):
        file = write(tmp_path / "file", *lines)
        return main(["train", str(file), "--out", str(tmp_path / out), "--base", str(base), *map(str, options)])

    return run


def test_it_learns_and_ends_with_the_held_out_figures(course_train, tmp_path, capsys):
    assert course_train("out", "--steps", 40) == 0
    printed = capsys.readouterr()
    assert re.search(r"held out .* 1 of 1, 100% \(21 to 100%\)", printed.out)
    assert "on 11 conversations, for 40 steps" in printed.err
    assert "calls find, order, so neither" in printed.err
    assert read_adapter(tmp_path / "out").tools == ("find", "order")


def test_it_goes_on_after_an_interrupt_to_the_same_adapter(course_train, tmp_path, monkeypatch, capsys):
    lines = [conversation(number)[:4] for number in range(3)]
    assert course_train("whole", "--steps", 5, lines=lines) == 0
    steps, step = itertools.count(), EmphaticTrainer.step

    def interrupted_step(*arguments):
        if next(steps) == 3:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(EmphaticTrainer, "step", interrupted_step)
    assert course_train("parts", "--steps", 5, lines=lines) == 130
    assert "training is unfinished" in capsys.readouterr().err
    assert course_train("parts", "--steps", 5, lines=lines) == 0
    assert next(steps) == 6
    assert (tmp_path / "parts" / WEIGHTS_FILE).read_bytes() == (tmp_path / "whole" / WEIGHTS_FILE).read_bytes()


def test_it_goes_on_from_an_adapter_which_keeps_its_tools(course_train, tmp_path):
    assert course_train("first", "--steps", 2) == 0
    no_tools = [{"messages": messages} for messages in SHORT]
    assert course_train("second", "--steps", 1, "--start", tmp_path / "first", lines=no_tools) == 0
    first, second = read_adapter(tmp_path / "first"), read_adapter(tmp_path / "second")
    assert second.tools == first.tools
    assert all(torch.allclose(a, second.weights[name][0], atol=0.01) for name, (a, _) in first.weights.items())
    assert course_train("first", "--steps", 2, lines=[*SHORT, [user("more"), says("ok")]]) == 1


def test_a_bad_line_stops_it_before_anything_is_written(course_train, tmp_path, capsys):
    assert course_train("out", lines=[*SHORT, [user("hi")]]) == 1
    assert "Line 13: " in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_no_copy_of_a_held_out_conversation_is_learnt(plan):
    planned = plan(*SHORT, *SHORT)
    [held] = planned.held_out
    assert len(planned.learnt) == 22
    assert all(example.messages != held.messages for example in planned.learnt)
    with pytest.raises(CourseError, match="two different"):
        plan(SHORT[0], SHORT[0])


def test_a_tool_that_few_examples_offer_stays_in_the_prompt(plan):
    rare = [{"messages": messages, "tools": TOOLS[: 1 + (at < 2)]} for at, messages in enumerate(SHORT)]
    assert plan(*rare).recipe.tools == ["find"]


def test_the_length_follows_the_examples_up_to_a_budget(plan, monkeypatch):
    lines = list(map(conversation, range(len(TITLES))))
    assert plan(*lines).recipe.steps == 80
    monkeypatch.setattr(teaching, "TOKEN_BUDGET", 7000)
    assert 7 <= plan(*lines).recipe.steps <= 14


@pytest.mark.model
def test_the_default_base_starts_from_the_starting_adapter_and_takes_none_of_its_tools(tmp_path, plan):
    conversations = [conversation(number) for number in range(len(TITLES))]
    default = Teaching(read_examples(write(tmp_path / "few", *conversations)))
    assert (default.start.folder, sorted(default.recipe.tools)) == (STARTING_ADAPTER, ["find", "order"])
    other = plan(*conversations)
    assert (other.start, other.recipe.learning_rate) == (None, 2 * default.recipe.learning_rate)


def test_a_long_conversation_is_learnt_as_far_as_it_fits(plan):
    long = [[user(f"hi {at}"), says("ok"), user("x " * 2000), says("ok")] for at in range(3)]
    planned = plan(*long)
    assert [len(example.messages) for example in planned.learnt] == [2, 2]
    assert len(planned.cut_short) == 2
    with pytest.raises(CourseError, match=r"Line \d: Its first reply ends after more than 2,048"):
        plan(*([user(f"{at} " * 2000), says("ok")] for at in range(3)))


def test_each_token_is_marked_as_what_it_is(base, tmp_path):
    messages = [says("Hello"), user("Émile?"), says("No", weight=0), user("?"), calls(call("find", title="Émile"))]
    messages += [result({"shelf": "Äb-17"}), says("Yes, it stands on Äb-17 now")]
    [example] = read_examples(write(tmp_path / "file", messages))
    chat = ChatFormat(base, ["find", "order"])
    ids, parts = encode(chat, example.messages, TOOLS)

    def text(*kinds):
        return b"".join(chat.tokens.bytes_of(it) for it, part in zip(ids, parts, strict=True) if part in kinds).decode()

    assert (
        text(Part.FIRST_OF_CALL, Part.CALL)
        == '<tool_call>{"name": "find", "arguments": {"title": "Émile"}}</tool_call><|im_end|>'
    )
    assert text(Part.FIRST_OF_CALL, Part.FIRST_WORD) == "<Y"
    assert text(Part.BEFORE_FACT, Part.LEADS_TO_FACT) == "es, it stands on "
    assert text(Part.VALUE) == "Äb-17"
    assert text(Part.WORDING) == " now<|im_end|>"


@pytest.fixture
def emphatic(base):
    chat = ChatFormat(base)
    return chat, EmphaticTrainer(References(), Recipe(steps=1, tools=(), base=str(base)), chat)


def test_the_loss_weighs_each_token_and_what_it_must_not_be(emphatic):
    chat, learner = emphatic
    ids = [5, 6, 7, 8]
    [batch] = pack([[(ids, [0, Part.FIRST_WORD, Part.BEFORE_FACT, Part.VALUE])]], 32)
    p = learner.network.head(learner.network.states(batch.ids, batch.positions)[:3]).softmax(-1).detach()
    right = 0.2 * p[0, 6].log() + 0.2 * p[1, 7].log() + p[2, 8].log()
    not_wrong = 2 * (1 - p[0, chat.tokens.encode("<")[0]]).log() + (1 - p[1, chat.template.end_of_turn]).log()
    assert learner.loss(batch).item() == pytest.approx(-(right + not_wrong).item() / 1.4, rel=1e-4)


def test_a_long_batch_keeps_less_and_has_nearly_the_same_gradient(emphatic, monkeypatch):
    chat, learner = emphatic
    [batch] = pack([[encode(chat, SHORT[0], [])]], 32)
    gradients = []
    for most in (1024, 0):
        monkeypatch.setattr(trainer, "_MOST_TOKENS_IN_32_BITS", most)
        learner.step(batch, 0)
        gradients.append(torch.cat([weight.grad.flatten() for weight in learner.network.parameters.values()]))
    assert (gradients[0] - gradients[1]).norm() < 0.05 * gradients[0].norm()
