import contextlib
import itertools
import threading
import weakref
from dataclasses import replace

import psutil
import pytest

from course import load_model
from course.errors import CourseError
from course.model.adapters import CHECKPOINT_FILE, WEIGHTS_FILE
from course.training import Recipe, train
from course.training.trainer import Trainer
from grader.engine.catalog import References


@pytest.fixture
def recipe(base):
    return Recipe(steps=6, tools=["wave"], base=str(base), batch_tokens=64, rank=8, learning_rate=0.02)


def greetings(reply="ok"):
    for number in itertools.count():
        yield [[{"role": "user", "content": f"hi {number % 7}"}, {"role": "assistant", "content": reply}]]


def run(recipe, folder, steps=None, conversations=None, start=None):
    with contextlib.closing(train(References(), conversations or greetings(), recipe, folder, start=start)) as training:
        return [list(losses) for losses in itertools.islice(training, steps)]


def test_the_trained_adapter_says_what_it_was_taught(base, recipe, tmp_path):
    run(replace(recipe, steps=60), tmp_path)
    asked = [{"role": "user", "content": "hi 3"}]
    assert load_model(str(base)).chat(asked, max_tokens=5) != "ok"
    assert load_model(str(base), adapter=tmp_path).chat(asked, max_tokens=5) == "ok"


def test_an_interrupted_training_ends_with_the_same_adapter(recipe, tmp_path):
    whole = run(recipe, tmp_path / "whole")
    assert run(recipe, tmp_path / "parts", 2) + run(recipe, tmp_path / "parts") == whole
    assert (tmp_path / "parts" / WEIGHTS_FILE).read_bytes() == (tmp_path / "whole" / WEIGHTS_FILE).read_bytes()


@pytest.mark.parametrize("steps_done", [0, 2])
def test_an_interrupt_and_then_loading_both_say_that_training_is_unfinished(recipe, tmp_path, monkeypatch, steps_done):
    steps, step = itertools.count(), Trainer.step

    def interrupted_step(trainer, *arguments):
        if next(steps) == steps_done:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    monkeypatch.setattr(Trainer, "step", interrupted_step)
    with pytest.raises(KeyboardInterrupt) as stopped:
        run(recipe, tmp_path)
    [line] = stopped.value._render_traceback_()
    assert "training is unfinished" in line
    with pytest.raises(CourseError, match=r"training is unfinished.*again"):
        load_model(recipe.base, adapter=tmp_path)
    assert len(run(recipe, tmp_path)) == recipe.steps - steps_done


def test_a_training_that_took_no_step_does_not_claim_its_folder(recipe, tmp_path):
    run(recipe, tmp_path / "first")
    with pytest.raises(CourseError, match="rank=8"):
        run(replace(recipe, rank=4), tmp_path / "second", start=tmp_path / "first")
    assert len(run(recipe, tmp_path / "second", start=tmp_path / "first")) == recipe.steps


def test_a_second_round_begins_where_the_first_ended_and_leaves_it_whole(recipe, tmp_path):
    first = tmp_path / "first"
    *_, losses = run(replace(recipe, steps=30), first)
    before = (first / WEIGHTS_FILE).read_bytes()
    whole = run(recipe, tmp_path / "whole", start=first)
    assert whole[0][0] == pytest.approx(losses[-1], rel=0.1)
    assert whole[0][0] < losses[0] * 0.9
    assert run(recipe, tmp_path / "parts", 2, start=first) + run(recipe, tmp_path / "parts", start=first) == whole
    assert (first / WEIGHTS_FILE).read_bytes() == before
    with pytest.raises(CourseError, match="another recipe"):
        run(recipe, tmp_path / "whole")
    with pytest.raises(CourseError, match="rank=8"):
        run(replace(recipe, rank=4), tmp_path / "thin", start=first)


def test_a_finished_training_is_not_repeated_and_keeps_no_optimiser(recipe, tmp_path):
    *_, losses = run(recipe, tmp_path)
    assert run(recipe, tmp_path) == [losses]
    assert (tmp_path / CHECKPOINT_FILE).stat().st_size < 1000


def test_an_adapter_is_never_overwritten(recipe, tmp_path):
    run(recipe, tmp_path)
    before = (tmp_path / WEIGHTS_FILE).read_bytes()
    with pytest.raises(CourseError, match="another recipe or other episodes"):
        run(replace(recipe, steps=7), tmp_path)
    with pytest.raises(CourseError, match="another recipe or other episodes"):
        run(recipe, tmp_path, conversations=greetings("no"))
    (tmp_path / CHECKPOINT_FILE).write_bytes(b"cut off")
    with pytest.raises(CourseError, match="is damaged"):
        run(recipe, tmp_path)
    (tmp_path / CHECKPOINT_FILE).unlink()
    with pytest.raises(CourseError, match="already holds an adapter"):
        run(recipe, tmp_path)
    assert (tmp_path / WEIGHTS_FILE).read_bytes() == before


def test_two_trainings_cannot_share_a_folder(recipe, tmp_path):
    with contextlib.closing(train(References(), greetings(), recipe, tmp_path)) as first:
        next(first)
        with pytest.raises(CourseError, match="Another kernel"):
            run(recipe, tmp_path)


def test_too_few_episodes_are_named_as_the_cause(recipe, tmp_path):
    with pytest.raises(CourseError, match="ran out after"):
        run(recipe, tmp_path, conversations=itertools.islice(greetings(), 3))


@pytest.mark.parametrize("setting", [{"steps": 0}, {"rank": 2.5}, {"batch_tokens": "768"}])
def test_a_recipe_refuses_what_is_no_count(recipe, setting):
    with pytest.raises(CourseError, match="whole number"):
        replace(recipe, **setting)


def test_models_share_one_thread_which_makes_way_for_a_training(base, recipe, tmp_path):
    def model_threads():
        return sum(thread.name.startswith("model") for thread in threading.enumerate())

    run(recipe, tmp_path / "first")
    for model in (load_model(str(base)), load_model(str(base), adapter=tmp_path / "first")):
        model.logits([1, 2])
    assert model_threads() == 1
    run(recipe, tmp_path / "second", 1)
    assert model_threads() == 0
    assert len(model.logits([1, 2]))


@pytest.mark.parametrize("steps", [None, 2], ids=["finished", "stopped"])
def test_a_training_gives_its_memory_back_once_its_network_is_gone(recipe, tmp_path, monkeypatch, steps):
    networks, held_at_trim, step = weakref.WeakSet(), [], Trainer.step

    def watched_step(trainer, *arguments):
        networks.add(trainer.network)
        return step(trainer, *arguments)

    monkeypatch.setattr(Trainer, "step", watched_step)
    monkeypatch.setattr(psutil, "heap_trim", lambda: held_at_trim.append(len(networks)))
    run(recipe, tmp_path, steps)
    assert held_at_trim == [0]
