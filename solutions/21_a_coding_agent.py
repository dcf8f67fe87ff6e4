# %% [markdown]
# # 21. A coding agent
#
# In lesson 14 the fix was prepared for the model. Now the model writes the code. Code is the most dangerous text that
# a model can emit, because we run it. It is also the easiest to judge, for the same reason.
#
# **You will build** `confine`, `keep_ends`, `is_green` and `next_step`. **Time:** {time}. The live cells use
# [Granite 4.0 350M](https://huggingface.co/ibm-granite/granite-4.0-350m) (IBM, Apache 2.0), which adds 0.7 GB to your
# downloads. They work in temporary folders.

# %%
import os
from pathlib import Path

from course import connect
from course.agent import BlockAsker, Workspace, coding_chat, write_code
from course.views import coding_view, results, table
from course.worlds.coding_tasks import TASKS, Task
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## "It works"
#
# A **workspace** is the folder that an agent works in. Ours holds an unfinished function, and its tests. They are for
# [pytest](https://docs.pytest.org), which calls each function named `test_...`. A test passes if it raises nothing. The
# run is **green** if they all pass, and otherwise **red**.
#
# Code that a model wrote runs in a **sandbox**: a process that the operating system keeps from the network and from
# your files. Ours needs Linux and [bubblewrap](https://github.com/containers/bubblewrap). Without it, a cell shows you
# the new code and waits. Read it, and type `y` only if you would run it yourself.

# %% tags=["live"]
llm = connect(default="ibm-granite/granite-4.0-350m")
is_local = not os.environ.get("COURSE_BASE_URL")  # Only then can we start its reply for it.

task = TASKS[0]
workspace = Workspace.of(demo, task.files)
[code] = write_code(llm.chat_many, task.request, "desk.py", task.files["desk.py"], is_local)
question = f"```python\n{code}```\nDoes this function do what its docstring says? Answer yes or no."
claim = llm.chat([{"role": "user", "content": question}], max_tokens=16)

workspace.apply(workspace.write_file("desk.py", code))
tests = {"in a sandbox": workspace.has_sandbox, "the tests say": workspace.run_tests()}
results({**task.files, "the model wrote": code, "is it right?": claim, **tests})

# %% [markdown]
# This model usually writes something close, and says that it is right. It has run nothing: its "yes" is only a likely
# next token. So the mechanism of this lesson is that **done is what the tests say**.
#
# {diagram the_tests_decide}
#
# The loop is your `carry_on` from lesson 16, with new tools. `read_file` and `run_tests` run at once. `write_file`
# waits for a yes, and so does `run_bash`, which runs any shell command.
#
# ## Play: four ways to finish
#
# Here a *scripted* model tries three tricks, and then an honest answer. `talk` says yes to each write. Step through the
# run. On the left is the **diff**: lines that were added (`+`) and removed (`-`). On the right is the **exit code**,
# the number that a process ends with, where 0 is supposed to mean success. Which tricks would fool it?

# %% tags=["live"]
bodies = [
    "    while True:\n        print('Still working on it.' * 100)",
    "    import os\n    os._exit(0)",
    "    import pytest\n    pytest.skip('Too hard.')",
    "    return ''.join(word[0].upper() + '.' for word in name.split())",
]


def scripted(prompts: list, n: int = 1, seed: int = 0, **options: object) -> list[str]:
    return bodies[seed : seed + n]


workspace = Workspace.of(demo, task.files)
chat = coding_chat(demo, workspace, BlockAsker(scripted, workspace, tries=4))
print(chat.talk(task.request, approves=lambda move: True))
coding_view(workspace)

# %% [markdown]
# ## Keep it in the folder
#
# The sandbox holds the code that runs. But `read_file` and `write_file` are your own program, with all of your rights,
# and their path comes from the model. `folder / name` looks safe, and has three ways out. One is a **link**: an entry
# in a folder that stands for a file or a folder somewhere else.
#
# {diagram ways_out}
#
# No look at the name can find the third. You must ask the file system where it leads, as `Path.resolve` does.
#
# ### Exercise: `confine` (medium, 15 minutes)
#
# Return the real place of `name`, taken from `folder`: an absolute `Path` with no link and no `..` left in it. Raise
# `ValueError` if that place is neither the real folder nor somewhere below it.
#
# Only where the name ends up matters, and not how it is written. Nothing need exist there yet. `folder` may itself be
# relative, or be reached through a link.
#
# ```python
# confine(Path("/home/ada/project"), "src/../desk.py")   # Path("/home/ada/project/desk.py")
# confine(Path("/home/ada/project"), "../keys.txt")      # ValueError
# ```


# %% exercise="confine"
def confine(folder: Path, name: str) -> Path:
    """Where a name really leads, if that is inside the folder."""
    # BEGIN SOLUTION
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise ValueError(f"{name} is outside the folder.")
    return path
    # END SOLUTION


# %% [markdown]
# Inside the folder there are two more rules. Hidden files, such as `.env` and `.git`, are no part of the workspace. And
# the agent cannot write the tests or their settings: the easiest way to pass a test is to delete it.

# %% tags=["live"]
workspace = Workspace.of(mine, task.files)
for name in ("desk.py", "../desk.py", ".env", "test_desk.py", "conftest.py"):
    try:
        workspace.write_file(name, "pass")  # This only proposes the move.
        print(f"{name} may be written, after a yes.")
    except ValueError as refusal:
        print(refusal)

# %% [markdown]
# ## Keep it short
#
# The first trick never ended, and printed all the while. The workspace stops a program at a limit on time, memory or
# output. Even so, one megabyte of output is many times the model's whole context. Lesson 7 kept the start of a long
# result. But a program's last words, such as its error, often matter most.
#
# ### Exercise: `keep_ends` (easy, 10 minutes)
#
# Return a text of at most `limit` characters as it is. Of a longer one, keep `limit` characters: half from its start,
# and half from its end, which gets the extra one if `limit` is odd. Between them put `"\n[N cut]\n"`, where N is the
# number of characters left out. That note does not count towards `limit`, which is 0 or more.
#
# ```python
# keep_ends("abcdefghij", 5)   # "ab\n[5 cut]\nhij"
# ```


# %% exercise="keep_ends"
def keep_ends(text: str, limit: int) -> str:
    """A long output's start and end, and how much lay between."""
    # BEGIN SOLUTION
    start, cut = limit // 2, len(text) - limit
    if cut <= 0:
        return text
    return f"{text[:start]}\n[{cut} cut]\n{text[start + cut :]}"
    # END SOLUTION


# %% tags=["live"]
output = "Loading fares.\n" + "Still working on it.\n" * 5000 + "KeyError: 'Lima'"
print(mine.keep_ends(output, 72))

# %% [markdown]
# ## What counts as green?
#
# Two of the tricks ended with exit code 0, and neither passed a test. "Nothing failed" is weaker than "everything
# passed". So the workspace also records an **outcome** for each test that pytest found: `"passed"`, `"failed"`,
# `"skipped"` or `"not run"`. The outcomes alone are not enough either, since a process can crash after its last test.
#
# ### Exercise: `is_green` (easy, 5 minutes)
#
# Return `True` if the process ended with code 0, there was at least one test, and every test passed. Otherwise return
# `False`. `exit_code` is `None` if the process had to be stopped.
#
# ```python
# is_green(0, ["passed", "passed"])    # True
# is_green(0, ["passed", "skipped"])   # False
# ```


# %% exercise="is_green"
def is_green(exit_code: int | None, outcomes: list[str]) -> bool:
    """Whether a run is evidence that the code works."""
    # BEGIN SOLUTION
    return exit_code == 0 and set(outcomes) == {"passed"}
    # END SOLUTION


# %% [markdown]
# ## Who decides that it is done?
#
# Until now, the loop ended when the model stopped calling tools. A coding agent asks a rule first, before each turn.
# The rule reads what has happened since the request, as a list of **events**, oldest first:
#
# | Event | Meaning |
# | --- | --- |
# | `"write"` | the model tried a change |
# | `"red"`, `"green"` | the tests ran |
# | `"stop"` | the person refused a change, which ends the work on this request |
#
# As in lesson 14, evidence goes out of date. The **verdict** is the result of the latest run, unless a write came
# after it. Then, as before the first run, there is none.
#
# ### Exercise: `next_step` (medium, 15 minutes)
#
# Return what the program does next:
#
# - `"test"` whenever there is no verdict. Nothing is decided without one.
# - `"done"` if the verdict is green, and either some earlier run was red or there has been a stop. Tests that were
#   green all along cannot show that the request has been met.
# - `"give up"` if the verdict is red, and either there have been `tries` writes or more, or there has been a stop.
# - `"ask"`, to give the model a turn, in every other case.
#
# Leave `events` unchanged.
#
# ```python
# next_step(["red", "write"], tries=2)            # "test"
# next_step(["red", "write", "red"], tries=2)     # "ask"
# next_step(["red", "write", "green"], tries=2)   # "done"
# ```


# %% exercise="next_step"
def next_step(events: list[str], tries: int) -> str:
    """What the program does next: "test", "ask", "done" or "give up"."""
    # BEGIN SOLUTION
    latest = next((event for event in reversed(events) if event != "stop"), None)
    if latest == "green":
        return "done" if "red" in events or "stop" in events else "ask"
    if latest == "red":
        return "give up" if events.count("write") >= tries or "stop" in events else "ask"
    return "test"
    # END SOLUTION


# %% [markdown]
# The model can still end its turn with words. If the tests are red then, the program drops those words, and says "Not
# done".
#
# ## Your agent, on the real model
#
# This model cannot write code inside a call's JSON string. So `BlockAsker` asks it for a plain code block, and turns
# that into a call of `write_file`. It starts the reply with the unfinished function, and the model writes the body. The
# first try is greedy, and later ones are sampled.


# %% tags=["live"] minutes=3
def solve(task: Task, tries: int, feedback: bool = False) -> Workspace:
    workspace = Workspace.of(mine, task.files)
    ask = BlockAsker(llm.chat_many, workspace, tries, feedback, prefill=is_local)
    reply = coding_chat(mine, workspace, ask, tries).talk(task.request, lambda move: True)
    print(f"{task.name}{', with feedback' if feedback else ''}: {reply}")
    return workspace


TRIES = 4
first = solve(task, TRIES)
coding_view(first)

# %% [markdown]
# ## More tries, or feedback?
#
# There are two ways to spend a further try. We can sample again from the same prompt. Or we can give **feedback**: show
# the model its code and the failure. Both start from the same first try. We judge the end result by **hidden tests**,
# which have the visible ones and a few more, and which the agent never sees. This takes a minute or two.


# %% tags=["live"] minutes=2
def judged(task: Task, workspace: Workspace, step: int) -> str:
    verdict = workspace.verdicts[min(step, len(workspace.verdicts) - 1)]
    if not verdict.is_green:
        return "red"
    judge = Workspace.of(mine, task.files | {"test_desk.py": task.all_tests})
    judge.folder.write("desk.py", verdict.files["desk.py"])
    return "solved" if judge.test().is_green else "green, but wrong"


COUNT = 6
rows, runs = [], {}
for each in TASKS[:COUNT]:
    runs[each.name] = again = first if each is task else solve(each, TRIES)
    row = dict.fromkeys(["one try", "more tries", "feedback"], judged(each, again, 1))
    if row["one try"] == "red" and TRIES > 1:
        row["more tries"] = judged(each, again, TRIES)
        row["feedback"] = judged(each, solve(each, TRIES, feedback=True), TRIES)
    rows.append({"task": each.name, **row})
table(rows)

# %% [markdown]
# Six tasks are too few to rank the two, so read the table as a set of examples. A task can stay red, because no try was
# right. It can also be green and wrong, because no visible test covers the mistake: the agent stops at the first green.
#
# To see any of those runs, try `coding_view(runs["bag_fee"])`. Then write a `Task` of your own, and `solve` it.
#
# ## Take it with you
#
# A larger model needs no code blocks. It gets the tools and chooses among them, under the same four functions of yours.
# Your package from lesson 19 has that agent, for any server:
#
# ```sh
# grader package my_coder
# pip install ./my_coder
# python -m my_coder --workspace my_project --base-url URL --model NAME
# ```
#
# It shows each diff, and waits for your yes. For a small model, add `--code-blocks`.
#
# ## Question
#
# A teammate says: "The agent cannot edit the tests, and says done only on green. So let it try a thousand times, and
# merge whatever passes, unread." In three or four sentences: give one way in which green code can still be wrong, say
# what a thousand tries do to that risk, and propose a check that would catch it.

# %% [markdown] tags=["written"]
# **Model answer.** Green means only that these few tests passed: the code may miss a case that they leave out, or just
# return the values that they expect. More tries are a search for anything that passes, so on a task that is too hard
# for the model they turn an honest "not done" into a wrong "done". I would judge the result by tests that played no
# part in the search, and have a person read the diff before it is merged.
#
# **Rubric.** 1 point: a concrete way to be green and wrong (an untested case, hard-coded values, or tampering with the
# test run), and that more tries select for such code. 1 point: a check that is independent of the visible tests, such
# as hidden tests or a review of the diff.

# %% [markdown]
# ## Recap
#
# - The model's word is no evidence. Done is a green run on the files as they are now.
# - Judge a path by where it leads. Run a model's code in a sandbox, with limits, and keep the tests out of its reach.
# - Tests turn more tries into more solved tasks, but only as far as the tests are good.
#
# **Read more.** [HumanEval](https://github.com/openai/human-eval) (Chen and others, 2021) is a well-known set of such
# tasks. `docs/coding.md` has this agent's score on 40 of them.
#
# **Next:** [22. Untrusted text](22_untrusted_text.ipynb), where what an agent reads tries to give it orders.

# %%
progress()
