"""Lesson 17 promises that its training cell can be interrupted, and run again after a restart."""

import pytest

import course.training
from course.views import training
from grader.lessons.build import solved_notebook


def test_the_training_cell_needs_no_other_cell_and_an_interrupt_is_one_line(monkeypatch, tmp_path):
    closed = []

    def train(parts, conversations, recipe, folder):
        try:
            assert next(conversations)
            yield [1.0]
        finally:
            closed.append(folder)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(course.training, "train", train)
    monkeypatch.setattr(training, "_loss_curve", interrupt)
    [cell] = [cell for cell in solved_notebook("17_training").cells if "watch(train(" in cell.source]
    with pytest.raises(KeyboardInterrupt) as stopped:
        exec(cell.source, {})
    assert stopped.value._render_traceback_() == ["Training is unfinished. Run this cell again to go on."]
    assert closed == ["my_adapters/flights"]
