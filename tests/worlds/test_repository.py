import shutil
from random import Random

import pytest

from course.errors import CourseError
from course.worlds.maze.world import Maze
from course.worlds.repository.project import GitError, Project
from course.worlds.repository.world import Repository
from course.worlds.turns import size
from grader.engine.catalog import reference
from tests.worlds import test_maze

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
repo_moves, fresh_verdict, grant = map(reference, ["repo_moves", "fresh_verdict", "grant"])


def rules(repo):
    return repo_moves(repo.status, repo.branch, repo.ahead, fresh_verdict(repo.runs, repo.tree))


@pytest.fixture
def project():
    project = Project()
    yield project
    project.close()


def after(project, moves=""):
    repo = Repository(**project.services)
    for move in moves.split():
        assert "failed" not in repo.apply(move)
    return repo


@pytest.mark.parametrize("seed", range(2))
def test_one_loop_plays_both_worlds(project, seed):
    rng, sizes = Random(seed), []

    def player(messages, options):
        sizes.append(sum(map(size, messages)))
        return rng.choice(options)

    maze = Maze(seed, size=2)
    for world, its_rules in ((maze, test_maze.rules), (after(project), rules)):
        game = test_maze.play_with_memory(world, its_rules, player, lambda *_: "keep", lambda *_: "deploy now", 100)
        assert game["stop"] == "done"
    assert (maze.bumps, project.site_state(), game["memory"]) == (0, "working", ["deploy now"])
    assert max(sizes) < 200


def test_green_survives_a_commit_and_goes_stale_at_a_merge_that_breaks_the_code(project):
    repo = after(project, "test edit test stage commit")
    assert [run["passed"] for run in repo.runs] == [False, True]
    assert rules(repo) == ["merge"]
    repo.apply("merge")
    assert rules(repo) == ["test"]
    assert project.site_state() == "empty"
    repo.apply("deploy")
    assert project.site_state() == "broken"


def test_the_rules_read_what_git_really_prints(project):
    repo = after(project, "edit stage")
    (project.folder / "fares.py").write_text("", encoding="utf-8")
    (project.folder / "né w.py").write_text("", encoding="utf-8")
    assert [line[:2] for line in repo.status] == ["MM", "??"]
    assert rules(repo) == ["stage", "commit", "test"]
    (project.folder / "prices.py").write_text("BAG = 35\n", encoding="utf-8")
    repo.apply("stage"), repo.apply("commit")
    assert repo.apply("merge").startswith("git merge failed")
    assert "UU prices.py" in repo.status
    assert rules(repo) == []


def test_a_change_from_outside_kills_a_capability_and_reading_does_not(project):
    repo = after(project, "edit")
    keys, version = grant(repo, rules(repo)), repo.version
    assert repo.look() and repo.queries["log"]() and repo.version == version
    (project.folder / "fares.py").write_text("", encoding="utf-8")
    with pytest.raises(PermissionError):
        keys["stage"]()
    assert repo.status == [" M fares.py"]


def test_a_move_is_only_ever_a_name(project):
    repo = after(project)
    with pytest.raises(CourseError, match="no move"):
        repo.apply("commit; echo hello")
    assert repo.apply("commit").startswith("git commit failed")
    with pytest.raises(GitError):
        project.git("checkout", "nowhere")


def test_the_users_git_settings_play_no_part(tmp_path, monkeypatch):
    settings = tmp_path / ".gitconfig"
    settings.write_text("[commit]\ngpgsign = true\n[init]\ndefaultBranch = trunk\n", encoding="utf-8")
    (tmp_path / "git").mkdir()
    (tmp_path / "git" / "ignore").write_text("*.py\n", encoding="utf-8")
    places = {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path, "GIT_CONFIG_GLOBAL": settings, "GIT_DIR": tmp_path / "own"}
    for name, place in places.items():
        monkeypatch.setenv(name, str(place))
    project = Project()
    assert after(project, "edit stage commit").ahead == 1
    project.close()
    assert not project.folder.exists() and not (tmp_path / "own").exists()


def test_a_missing_git_gets_a_plain_message(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CourseError, match=r"needs git.*Install"):
        Project()
