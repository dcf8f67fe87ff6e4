# %% [markdown]
# # 14. Another world
#
# Lesson 13's `play_with_memory` knows nothing about mazes. In this lesson it runs, unchanged, on a real git repository,
# and takes a bug from a failing test to a deploy. The loop is the easy half. The hard half is working out what is
# legal, from evidence that goes out of date.
#
# **You will build** `fresh_verdict`. **Further:** `repo_moves` and `provide`.
# **Time:** {time}. The live cells need
# [git](https://git-scm.com/downloads). They work in a temporary folder, and touch neither your files nor your settings.

# %%
import inspect
from collections.abc import Callable
from typing import Any

from course import connect
from course.views import repository_picture, repository_view, results, table
from course.worlds.repository import MOVES, Project, Repository, RepositoryRoles
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## The same loop, a new world
#
# The project calculates fares, and forgets to charge for bags. We are on a **branch** named `fix`: a line of work apart
# from the shared one, `main`. There are six moves.
#
# | Move | What it does |
# | --- | --- |
# | `edit` | applies a prepared fix to `fares.py` (this model is too small to write one) |
# | `stage` | marks the changed files to go into the next commit |
# | `commit` | saves what is staged as a step in the branch's history |
# | `test` | runs the tests: **green** if they pass, **red** if they fail |
# | `merge` | brings the branch's commits into `main`, and goes there |
# | `deploy` | copies the code to the "site", a folder that stands in for your customers, and ends the game |
#
# The model only ever picks one of these names. No text of its own reaches git or a shell. Start with the simplest
# rules: everything is always legal.

# %% tags=["live"]
llm = connect()
roles = RepositoryRoles(llm)


def player_aloud(messages: list[dict], options: list[str]) -> str:
    choice = roles.player(messages, options)
    print(f"{choice:7} from: {', '.join(options)}")
    return choice


def run(rules: Callable, max_moves: int):
    project = Project()
    world, judge, keeper = Repository(**project.services), roles.judge, roles.keeper
    game = mine.play_with_memory(world, rules, player_aloud, judge, keeper, 200, 5, max_moves)
    print(f"Stop: {game['stop']}. The site is {project.site_state()}.")
    return repository_picture(project, world)


run(lambda world: list(MOVES), max_moves=4)

# %% [markdown]
# The picture shows the commits, newest first. Beside each is its **tree**: git's fingerprint of all its files. The same
# files give the same tree, and any change gives another.
#
# The loop ran without a change, and achieved nothing. This model usually repeats one useless move, such as staging
# nothing: the walls of lesson 12 again. It could just as well have deployed the bug. (`log` is this world's one query.)
# So the loop stays as it is, and this world gets rules of its own:
#
# {diagram rules_from_evidence}
#
# ## Play: deploy it yourself
#
# Only legal moves can be pressed. Get to a working site, and notice how often you have to test. Then start again, turn
# on **Trust the latest run**, and break the site with legal moves alone. Which tree was green, and which did you
# deploy?

# %% tags=["live"] minutes=5
repository_view(demo.repo_moves, demo.fresh_verdict, demo.grant)

# %% [markdown]
# ## Rules for a repository
#
# A maze's rules were a few lines of arithmetic. Here you must decide the rules, and then gather evidence for them from
# other programs. `repo_moves` takes what git says, and the tests' **verdict**: green, red, or `None` when it is not
# known. It allows `test` only when the verdict is not known, `edit` only on red, and `deploy` only on green, from
# `main`, with everything committed.
#
# ### Reading git's status (optional)
#
# `git status --porcelain` prints a line for each changed file: two characters, a space, and its name.

# %% tags=["live"]
project = Project()
repo = Repository(**project.services)
for move in ("edit", "stage", "commit"):
    repo.apply(move)
    print(f"After {move:7} status={repo.status!s:17} ahead={repo.ahead}")

# %% [markdown]
# The first character is about what is staged, and the second about what is not. A space means no change there.
#
# | Line&nbsp;of&nbsp;the&nbsp;status | Meaning |
# | --- | --- |
# | `"M  a.py"` | **staged**: any letter in the first place (`M` modified, `A` added, `D` deleted, `R` renamed...) |
# | `" M a.py"` | **unstaged**: any letter in the second place |
# | `"MM a.py"` | both: staged, and then changed again |
# | `"?? a.py"` | a new file that git does not track yet. It counts as unstaged, and not as staged |
# | `"UU a.py"` | a **conflict**, left by a failed merge: a `U` in either place, or the pair `AA` or `DD` |
#
# With no lines at all, the repository is **clean**.
#
# ### Exercise: `repo_moves` (medium, 20 minutes, optional)
#
# `status` is a list of such lines, and `branch` is the current branch's name. `ahead` counts its commits that `main`
# lacks. `verdict` is `"green"`, `"red"`, or `None` when it is not known. Return a list of the legal moves, in this
# order:
#
# | Move | Legal when |
# | --- | --- |
# | `"edit"` | the verdict is red |
# | `"stage"` | something is unstaged |
# | `"commit"` | something is staged |
# | `"test"` | the verdict is not known |
# | `"merge"` | it is clean, the branch is not `"main"`, and `ahead` is above 0 |
# | `"deploy"` | it is clean, the branch is `"main"`, and the verdict is green |
#
# If any line is a conflict, nothing is legal: that needs a person. Leave `status` unchanged.
#
# ```python
# repo_moves([" M fares.py"], "fix", 0, None)   # ["stage", "test"]
# repo_moves([], "main", 0, "green")            # ["deploy"]
# ```


# %% exercise="repo_moves"
def repo_moves(status: list[str], branch: str, ahead: int, verdict: str | None) -> list[str]:
    """The moves that this state of a repository allows."""
    # BEGIN SOLUTION
    codes = [line[:2] for line in status]
    if any("U" in code or code in ("AA", "DD") for code in codes):
        return []
    legal = {
        "edit": verdict == "red",
        "stage": any(code[1] != " " for code in codes),
        "commit": any(code[0] not in " ?" for code in codes),
        "test": verdict is None,
        "merge": not status and branch != "main" and ahead > 0,
        "deploy": not status and branch == "main" and verdict == "green",
    }
    return [move for move, allowed in legal.items() if allowed]
    # END SOLUTION


# %% [markdown]
# ## Slow evidence goes out of date
#
# Where does the verdict come from? Asking git is quick, so we ask on every turn. Real tests take minutes, so we run
# them once and keep the result. The obvious choice is the latest result. Watch it, on a scripted list of moves.
# After the fix is committed, each move is legal by those rules.


# %% tags=["live"]
def trusting_rules(world: Repository) -> list[str]:
    latest = ("green" if world.runs[-1]["passed"] else "red") if world.runs else None
    return mine.repo_moves(world.status, world.branch, world.ahead, latest)


project = Project()
repo = Repository(**project.services)
for move in ("edit", "stage", "commit"):
    repo.apply(move)
for move in ("test", "merge", "deploy"):
    print(mine.grant(repo, trusting_rules(repo))[move]())
print(f"The site is {project.site_state()}.")
repository_picture(project, repo)

# %% [markdown]
# Green tests, a merge with no conflict, and a broken site. While we worked, a colleague renamed a constant on `main`,
# and our fix uses its old name. The tests did pass, on files that are not the ones we deployed.
#
# The picture shows it: the green tree is not the one at the top. So each test run stores the tree that it ran on. A run
# is slow, and files can change while it runs, so it stores the tree both before and after:

# %% tags=["live"]
table(repo.runs)

# %% [markdown]
# ### Exercise: `fresh_verdict` (easy, 10 minutes)
#
# `runs` is a list of such dicts, oldest first, and `tree` is the tree now. A run **counts** if its `"before"` and its
# `"after"` both equal `tree`, and it finished: `"passed"` is `True` or `False`, and not `None`.
#
# - Return `"green"` if the newest run that counts passed, and `"red"` if it failed. If none counts, return `None`.
# - A run that does not count is ignored, and hides no older one. Undo an edit, and the old result is good again.
# - Leave `runs` unchanged.
#
# ```python
# runs = [{"before": "a1", "after": "a1", "passed": False}, {"before": "b2", "after": "b2", "passed": True}]
# fresh_verdict(runs, "b2")   # "green"
# fresh_verdict(runs, "a1")   # "red"
# fresh_verdict(runs, "c3")   # None
# ```


# %% exercise="fresh_verdict"
def fresh_verdict(runs: list[dict], tree: str) -> str | None:
    """What the tests say about these very files, if anything."""
    # BEGIN SOLUTION
    for test_run in reversed(runs):
        if test_run["before"] == test_run["after"] == tree and test_run["passed"] is not None:
            return "green" if test_run["passed"] else "red"
    return None
    # END SOLUTION


# %% [markdown]
# It is the idea of `grant` again: evidence, like a capability, is good for one state of the world. Now the model plays
# under the full rules.


# %% tags=["live"]
def repo_rules(world: Repository) -> list[str]:
    verdict = mine.fresh_verdict(world.runs, world.tree)
    return mine.repo_moves(world.status, world.branch, world.ahead, verdict)


run(repo_rules, max_moves=20)

# %% [markdown]
# After the merge, the only legal move was to test again. That found the break, and reopened `edit`. The player's notes
# may well have said "The tests pass." at that moment. It made no difference, because the rules read no notes.
#
# Notice how few real choices were left: these rules are so tight that any player ends with a working site. The
# knowledge of how to deploy is in `repo_moves`. Looser rules would leave more to the model, and allow more mistakes.
#
# ## The outer boundary
#
# Capabilities limit what the *model* can choose. What limits the *program*, if the rules have a bug?
#
# `Repository` holds no folder and starts no process by itself. It is built from four **services**, functions that
# reach the outside: `git`, `editor`, `tester` and `publisher`. A program can declare which services it needs, and the
# **runtime**, the code that starts it, can provide those alone. Some languages check that in their types, before
# anything runs, and call it an **effect system**. `provide(program, services)` does it at run time, with parameter
# names as the declaration.
#
# ### Reading a function's parameters (optional)


# %%
def toy_program(clock: Callable, *extras: Any, printer: Callable = print, **rest: Any) -> None: ...


for parameter in inspect.signature(toy_program).parameters.values():
    is_catch_all = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    has_default = parameter.default is not parameter.empty
    print(f"{parameter.name:8} catch-all: {is_catch_all!s:6} has a default: {has_default}")

# %% [markdown]
# ### Exercise: `provide` (medium, 15 minutes, optional)
#
# `services` is a dict from names to services. Call the function `program` once, passing by keyword the services that
# its parameters name, and no others. Return what it returns.
#
# - If any is missing, raise `LookupError` *before* calling it. The message names every missing service, and none that
#   is supplied.
# - A parameter with a default is optional: pass its service if there is one, and otherwise leave it out.
# - A name is supplied if it is a key of `services`, whatever its value, even `None` or an empty list.
# - `*args` and `**kwargs` declare nothing, and get nothing, whatever they are called.
# - Pass the services themselves and not copies, leave the dict unchanged, and let the program's exceptions through.
#
# ```python
# def report(git):
#     return git("log")
#
# provide(report, {"git": git, "publisher": publisher})
# # report(git=git)
# provide(report, {"publisher": publisher})
# # LookupError: missing services: git
# ```


# %% exercise="provide"
def provide(program: Callable[..., Any], services: dict[str, Any]) -> Any:
    """Run a program with the services that it declares, and no others."""
    # BEGIN SOLUTION
    parameters = inspect.signature(program).parameters.values()
    needs = [it for it in parameters if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]
    required = [need.name for need in needs if need.default is need.empty]
    missing = [name for name in required if name not in services]
    if missing:
        raise LookupError(f"missing services: {', '.join(missing)}")
    return program(**{need.name: services[need.name] for need in needs if need.name in services})
    # END SOLUTION


# %% [markdown]
# ### A reckless program
#
# Here is a program with the worst bug that we can give it: its rules allow `deploy` at once, and a scripted player
# takes it. We start it with no publisher, and then with one that only pretends.


# %% tags=["live"]
def reckless(git: Callable, editor: Callable, tester: Callable, publisher: Callable) -> dict:
    world = Repository(git, editor, tester, publisher)
    return mine.play(world, lambda world: ["deploy"], lambda messages, options: "deploy")


project = Project()
no_publisher = {name: service for name, service in project.services.items() if name != "publisher"}
try:
    mine.provide(reckless, no_publisher)
except LookupError as refusal:
    print("It never started:", refusal)

game = mine.provide(reckless, no_publisher | {"publisher": lambda: print("Nothing is copied.")})
results({"moves made": game["moves"], "the site": project.site_state()})

# %% [markdown]
# The inner boundary failed, and the outer one held. They work together:
#
# | Boundary | Limits | Is decided | By |
# | --- | --- | --- | --- |
# | inner: `grant` and `offer` | what the model may choose | every turn | the rules, from the world's state |
# | outer: `provide` | what the program can reach | once, at the start | whoever runs it |
#
# An effect happens only if both allow it. But `provide` binds only code that keeps to its arguments: any Python
# function can still `import os`. To hold code that you do not trust, the operating system must draw the outer boundary,
# with a container or an account that has few rights.

# %% [markdown]
# ## Question
#
# A teammate says: "`deploy` is only offered on green, so there is no need to hold back the real publisher when we try
# out new rules." In three or four sentences: give one way in which "only on green" can still deploy broken code, and
# say what the outer boundary adds.

# %% [markdown] tags=["written"]
# **Model answer.** "Only on green" is as good as the rules and their evidence. The verdict may be from another tree,
# the new rules may have a bug, or the tests may not cover what broke. The outer boundary does not depend on any of
# those: a program that was given no real publisher cannot deploy, whatever it offers and whatever the model picks. So
# the two fail for different reasons, and a wrong deploy needs both to let it through.
#
# **Rubric.** 1 point: a concrete way in which the inner boundary fails (stale evidence, a bug in the rules, or weak
# tests). 1 point: the outer boundary limits the program itself, whether or not its rules are right.

# %% [markdown]
# ## Recap
#
# - One loop runs any world. The work of a new world is its rules, and the evidence for them.
# - Slow evidence counts only for the state that it was gathered on.
# - Capabilities bound the model, and provided services bound the program. Use both.
#
# **Try it.** Loosen the rules: let `merge` happen on red, or `test` at any time. Which changes can break the site, and
# which only waste moves?
#
# **Read more.** git's manual has the [status format](https://git-scm.com/docs/git-status#_short_format).
# [Koka](https://github.com/koka-lang/koka) is a language whose types list a function's effects.
#
# **Next:** [15. Capstone](15_capstone.ipynb), where your parts become the flight assistant.

# %%
progress()
