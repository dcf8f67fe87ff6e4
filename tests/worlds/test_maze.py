from random import Random

import pytest

from benchmarks.maze import compare
from course.errors import CourseError
from course.evals.maze_trials import BUDGET, run_trial
from course.worlds.maze.roles import CodeRoles, ModelRoles
from course.worlds.maze.world import DIRECTIONS, Maze
from course.worlds.turns import facts_in, memory_message
from grader.engine.catalog import reference

legal_moves, play, play_with_memory = map(reference, ["legal_moves", "play", "play_with_memory"])


def rules(maze):
    return legal_moves(maze.position, maze.shape, maze.walls)


def trials(kind, roles):
    return [run_trial(play_with_memory, rules, roles, kind, seed) for seed in range(40)]


def test_a_seed_names_one_maze():
    assert Maze(7).walls == Maze(7).walls != Maze(8).walls


def test_without_branching_a_seed_keeps_its_maze():
    assert sorted(Maze(6, size=3).walls) == [((0, 0), (1, 0)), ((0, 1), (0, 2)), ((1, 0), (1, 1)), ((1, 1), (2, 1))]


@pytest.mark.parametrize("branching", [0, 0.5, 1])
@pytest.mark.parametrize("size", [2, 4, 6])
def test_the_rules_agree_with_the_world_and_the_rooms_form_a_tree(size, branching):
    for seed in range(10):
        maze, reached, waiting = Maze(seed, size, branching=branching), set(), [(0, 0)]
        while waiting:
            reached.add(room := waiting.pop())
            for move in DIRECTIONS:
                maze.trail.append(room)
                is_legal = move in rules(maze)
                maze.apply(move)
                assert is_legal == (maze.position != room)
                waiting += {maze.position} - reached
        assert len(reached) == size * size
        assert 2 * size * (size - 1) - len(maze.walls) == size * size - 1


def test_queries_and_walls_change_nothing_and_a_step_back_is_a_new_version():
    maze = Maze(0, 4)
    assert all(query() for query in maze.queries.values())
    assert maze.apply("north") == "You walk into a wall."
    assert (maze.version, maze.bumps) == (0, 1)
    maze.apply("south"), maze.apply("north")
    assert (maze.position, maze.version) == ((0, 0), 2)


def test_bad_input_is_named():
    with pytest.raises(CourseError, match="from 2 to 6"):
        Maze(size=7)
    with pytest.raises(CourseError, match="no move 'up'"):
        Maze().apply("up")


def test_dice_never_meet_a_wall():
    rng, mazes = Random(0), [Maze(seed) for seed in range(10)]
    moves = [play(maze, rules, lambda _, options: rng.choice(options))["moves"] for maze in mazes]
    assert all(moves) and not any(maze.bumps for maze in mazes)


def test_memory_beats_a_window_within_a_bounded_prompt():
    none, window, memory = (trials(kind, CodeRoles()) for kind in ("no memory", "window", "window and memory"))
    exits = [sum(trial.exited for trial in games) for games in (none, window, memory)]
    assert exits[0] < exits[1] <= exits[2] - 10  # By 25 in 100.
    assert max(max(trial.prompt_sizes) for trial in memory) < BUDGET + 200
    assert max(max(trial.prompt_sizes) for trial in trials("whole history", CodeRoles())) > 3 * BUDGET


def test_the_benchmark_counts_what_the_games_did():
    rows = {row.name: row for row in compare(ModelRoles(Babbler()), range(3))}
    assert rows["code alone, window and memory"].exits == 3 > rows["model, no memory"].exits
    assert [row.illegal_moves for row in rows.values()] == [0] * 7


def test_facts_come_back_out_of_their_message():
    assert facts_in([memory_message(["old gym, east", "attic"])]) == ["old gym, east", "attic"]
    assert facts_in([memory_message([])]) == facts_in([]) == []


class Babbler:
    """A scripted model that picks at random and writes nonsense."""

    def __init__(self):
        self.rng, self.questions = Random(0), []

    def choose(self, prompt, options, prefill):
        self.questions.append(repr((prompt, prefill)))
        return self.rng.choice(options)

    def chat(self, prompt, **options):
        self.questions.append(prompt)
        return "Left the maze (doors to: anywhere); teleport"


def test_a_babbling_model_makes_no_illegal_move_and_no_question_is_asked_twice():
    model = Babbler()
    roles = ModelRoles(model)
    assert not any(trial.illegal_moves for trial in trials("window and memory", roles))
    assert len(set(model.questions)) == len(model.questions) == len(roles.asker.asked)
    assert roles.asker.reused
