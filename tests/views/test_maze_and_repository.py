"""The views of lessons 12 to 14."""

import shutil

import ipywidgets
import pytest

from course.views.maze import maze_picture, maze_view
from course.views.memory import memory_view
from course.views.memory_replay import memory_replay_view
from course.views.repository import repository_view
from course.worlds.maze.roles import CodeRoles
from course.worlds.maze.world import Maze
from grader.engine.catalog import reference
from tests.worlds.test_maze import Babbler, play_with_memory, rules

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def widgets_in(view):
    return [view, *(widget for child in getattr(view, "children", ()) for widget in widgets_in(child))]


def control(view, label):
    return next(widget for widget in widgets_in(view) if getattr(widget, "description", "") == label)


def page(view):
    return "".join(widget.value for widget in widgets_in(view) if isinstance(widget, ipywidgets.HTML))


def press(view, *labels):
    for label in labels:
        assert not control(view, label).disabled
        control(view, label).click()
        assert "view-error" not in page(view)
    return page(view)


@pytest.fixture
def maze_game():
    return maze_view(rules, reference("grant"), reference("offer"))


def test_the_maze_is_played_blind_and_shown_at_the_end(maze_game):
    roles = CodeRoles()
    way_out = play_with_memory(Maze(1, 4, signs=True), rules, roles.player, roles.judge, roles.keeper, 5000)["moves"]
    assert "museum" not in page(maze_game)
    shown = press(maze_game, *way_out)
    assert f"Out in {len(way_out)} moves" in shown and "⚑" in shown
    assert "playing blind" in press(maze_game, "New maze")
    control(maze_game, "Show the maze from above").value = True
    assert "⚑" in page(maze_game)


def test_queries_run_out_and_an_old_capability_is_dead(maze_game):
    assert "Offered: listen, compass, east<" in page(maze_game)
    assert "Offered: east<" in press(maze_game, "compass")
    assert "Offered: listen, compass" in press(maze_game, "east")
    shown = press(maze_game, "Try last turn's capability")
    assert "It is dead" in shown and "You are in the hall" in shown


def test_a_second_click_on_a_move_that_has_closed_changes_nothing(maze_game):
    shown = press(maze_game, "compass")
    control(maze_game, "compass").click()
    assert page(maze_game) == shown


def test_the_replay_shows_the_memory_change_and_a_window_fail():
    view = memory_replay_view(play_with_memory, rules, seed=3)
    assert "Window alone: still inside, 8 rooms seen. With memory: out in 28 moves." in page(view)
    pages = [press(view, "Start"), *(press(view, "Forward") for _ in range(28))]
    assert "✗</text>" not in pages[0] and sum("(new)" in shown for shown in pages) >= 4


def test_the_picture_draws_every_wall():
    maze = Maze(3)
    assert maze_picture(maze).count('class="wall"') == len(maze.walls)


def test_a_learners_text_stays_text():
    shown = page(maze_view(lambda maze: ["<script>"], reference("grant"), reference("offer")))
    assert "&lt;script&gt;" in shown and "<script>" not in shown


def test_the_memory_view_follows_its_sliders_and_asks_the_model_only_on_request():
    model = Babbler()
    view = memory_view(play_with_memory, rules, model)
    first = page(view)
    assert "with a window alone" in first and "<img" in first
    control(view, "Budget").value = 100
    assert page(view) != first and not model.questions
    shown = press(view, "Play the next maze with the model")
    assert f"asked {len(model.questions)} times" in shown and model.questions


@pytest.fixture
def shipping():
    return repository_view(*map(reference, ["repo_moves", "fresh_verdict", "grant"]))


@needs_git
def test_a_colleagues_change_makes_green_stale(shipping):
    assert control(shipping, "deploy").disabled
    assert "Legal now: merge<" in press(shipping, "test", "edit", "test", "stage", "commit")
    assert "Legal now: stage, test<" in press(shipping, "A colleague changes a file")
    assert "fares.py is unstaged" in page(shipping) and "✓ green" in page(shipping)
    assert "✓ green" not in press(shipping, "Start again")


@needs_git
def test_trusting_the_latest_run_breaks_the_site(shipping):
    press(shipping, "test", "edit", "test", "stage", "commit", "merge")
    assert control(shipping, "deploy").disabled
    control(shipping, "Trust the latest run").value = True
    assert "The site is broken" in press(shipping, "deploy")


@needs_git
def test_a_trusted_verdict_can_always_be_tested_again(shipping):
    control(shipping, "Trust the latest run").value = True
    assert "Legal now: stage, test<" in press(shipping, "test", "edit", "test")
