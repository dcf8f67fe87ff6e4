"""The learner's calls, in a real kernel."""

import re
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel
from nbformat.v4 import new_code_cell, new_notebook

from course.errors import CourseError
from grader.engine import catalog
from grader.learner import help, hint, kept, progress
from grader.learner.carried import Mine
from tests.lessons.running import outputs_of, printed, run_notebook

SET_UP = "import numpy as np\nfrom grader import *"
SOFTMAX = catalog.reference_code("softmax")


def run_cells(folder, *sources):
    notebook = new_notebook(cells=[new_code_cell(source) for source in (SET_UP, *sources)])
    run_notebook(notebook, folder)
    assert not [output for output in outputs_of(notebook, "stream") if output.name == "stderr"]
    return [printed(cell) for cell in notebook.cells[1:]]


def test_from_a_runaway_to_a_kept_answer(tmp_path):
    shown = run_cells(
        tmp_path,
        "mine.sample(np.zeros(1), np.random.default_rng())",
        "def softmax(logits, temperature=1.0):\n    import os\n    os._exit(1)",
        'check("softmax")',
        "def softmax(logits, temperature=1.0):\n    return np.exp(logits)",
        'check("softmax")',
        'replay("softmax")',
        'hint("softmax")',
        'hint("softmax")',
        SOFTMAX.replace("weights", "my_weights"),
        'check("softmax")',
        SOFTMAX,
        'check("softmax")',
        "mine.softmax(np.zeros(2))",
        "progress()",
        'reveal("top_p")\nreveal("question_01")',
        "import sys\nprint({'torch', 'transformers', 'matplotlib'} & set(sys.modules))",
    )
    assert shown[0].splitlines() == ["[Not passed yet, so the reference stands in: sample, softmax, top_p]", "0"]
    assert "ended without returning" in shown[2]
    assert shown[4].splitlines()[-1].startswith("NotYet: softmax: not yet")
    assert "7.389" in shown[5]
    assert "Hint 2" not in shown[6] and "Hint 2" in shown[7]
    assert "Kept in my_answers/softmax.py" in shown[9]
    assert shown[12].strip() == "array([0.5, 0.5])"
    assert "✓ softmax  ○ generate  · further:  ○ top_p  ○ sample" in shown[13]
    assert "def top_p" in shown[14] and "Rubric" in shown[14]
    assert shown[15].strip() == "set()"
    [earlier] = (tmp_path / "my_answers" / "earlier").iterdir()
    assert "my_weights" in earlier.read_text(encoding="utf-8")


RUNAWAYS = {
    "grows a list": ("seen = []\nwhile True:\n    seen.append(1)", "out of time"),
    "prints": ("while True:\n    print(0)", "more characters"),
    "prints on one line": ("while True:\n    print('x' * 99, end='')", "more characters"),
    "displays": ("while True:\n    display(logits)", "out of time"),
    "sleeps again and again": ("while True:\n    time.sleep(0.1)", "out of time"),
    "sleeps once": ("time.sleep(999)", "out of time"),
    "waits for ever": ("threading.Event().wait()", "out of time"),
    "catches all": ("while True:\n    try:\n        time.sleep(1)\n    except:\n        pass", "out of time"),
    "recurses": ("return softmax(logits)", "RecursionError"),
    "recurses and prints": ("print(logits)\nreturn [softmax(logits) for _ in 'a']", "more characters"),
    "recurses and chains": (
        "try:\n    softmax(logits)\nexcept Exception as error:\n    raise ValueError() from error",
        "ValueError",
    ),
    "exits": ("exit()", "tried to exit"),
    "raises a long error": ("raise ValueError('x' * 10**6)", "ValueError"),
}
ASYNC_LOOP = "async def call_with_limits(*args):\n    while True:\n        print(0)"
SHORT_LIMITS = """import threading, time
from grader.engine import catalog, limits
vars(catalog.find_exercise("softmax"))["seconds"] = 0.3
limits.wall_seconds = lambda seconds: 0.5"""


def softmax_that(body):
    return "def softmax(logits, temperature=1.0):\n    " + body.replace("\n", "\n    ")


def without_colours(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def whole_outputs(cell):
    parts = [
        output.get("text") or "\n".join(output.get("traceback", [])) or str(output.data) for output in cell.outputs
    ]
    return without_colours("\n".join(parts))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    """What one kernel shows for each way to go wrong."""
    bodies = {name: body for name, (body, _) in RUNAWAYS.items()} | {"returns much": "return 'x' * 10**6"}
    cells = {name: f'{softmax_that(body)}\nreplay("softmax")' for name, body in bodies.items()}
    cells |= {
        "defines": "def tool():\n    return json.loads('oops')",
        "through ours": "import json\nfrom grader.engine.scripted import drain\ndrain(tool() for _ in 'a')",
        "through a reference": "mine.top_p(None, 0.5)",
        "async loop": f'{ASYNC_LOOP}\nreplay("call_with_limits")',
        "afterwards": "print(*range(30), sep='\\n')\nprint(type(exit).__name__)",
        "verbose": "%xmode Verbose\ndrain(tool() for _ in 'a')",
    }
    first = [SET_UP, softmax_that("return logits"), "async def call_with_limits(*args):\n    return {}"]
    first += ['check("softmax")', 'check("call_with_limits")', SHORT_LIMITS]
    notebook = new_notebook(cells=[new_code_cell(source) for source in (*first, *cells.values())])
    run_notebook(notebook, tmp_path_factory.mktemp("replays"))
    return dict(zip(cells, map(whole_outputs, notebook.cells[len(first) :]), strict=True))


@pytest.mark.xdist_group("replayed")
class TestOneKernel:
    @pytest.mark.parametrize("name", RUNAWAYS)
    def test_replay_holds_a_runaway_to_the_checks_limits(self, replayed, name):
        shown = replayed[name]
        assert RUNAWAYS[name][1] in shown and "in softmax(logits, temperature)" in shown
        assert len(shown) < 15_000 and "grader" not in shown

    def test_replay_stops_an_async_answer_too(self, replayed):
        shown = replayed["async loop"]
        assert "out of time" in shown and "in call_with_limits" in shown and len(shown) < 5_000

    def test_replay_shows_the_start_of_a_long_result(self, replayed):
        assert "more characters" in replayed["returns much"] and len(replayed["returns much"]) < 2_000

    def test_the_limits_end_with_the_replay(self, replayed):
        assert "28\n29" in replayed["afterwards"] and "ExitAutocall" in replayed["afterwards"]

    def test_a_traceback_has_the_learners_cells_and_what_they_called_but_nothing_of_ours(self, replayed):
        shown = replayed["through ours"]
        assert re.search(r"Cell In\[\d+\], line 2, in tool", shown) and "in loads" in shown
        assert "scripted.py" not in shown and "scripted.py" in replayed["verbose"]
        assert "Cell In" in replayed["through a reference"] and "File " not in replayed["through a reference"]


def test_replay_shows_the_cards_own_failure(tmp_path):
    draws_the_first = catalog.reference_code("sample").replace("def sample(", "def own(")
    draws_the_first += "\ndef sample(*args, **kwargs):\n    return own(*args, **kwargs) * 0"
    shown = run_cells(
        tmp_path,
        "%xmode Minimal\ndef top_p(probs, p):\n    raise NotImplementedError()",
        draws_the_first,
        'check("sample")',
        'replay("sample")',
        "top_p([], 1)",
    )
    assert "NotYet" in shown[2] and "Error" not in shown[3]
    assert "NotImplementedError" in shown[4]  # The learner's own is back.


def test_a_check_counts_only_what_is_still_in_the_notebook_and_keeps_only_what_stands_alone(tmp_path):
    """Requests name their cells, as JupyterLab's do."""
    helper, answer = "def exp(x):\n    return np.exp(x)", SOFTMAX.replace("np.exp", "exp")
    manager, client = start_new_kernel(cwd=str(tmp_path))

    def run(cell, source, deleted=()):
        request = client.session.msg("execute_request", {"code": source, "silent": False})
        request["metadata"] = {"cellId": cell, "deletedCells": list(deleted)}
        client.shell_channel.send(request)
        shown = ""
        while True:
            message = client.get_iopub_msg(timeout=240)
            shown += message["content"].get("data", {}).get("text/plain", "")
            is_ours = message["parent_header"].get("msg_id") == request["header"]["msg_id"]
            if is_ours and message["content"].get("execution_state") == "idle":
                return shown

    def check(deleted=()):
        return run("check", 'check("softmax")', deleted)

    try:
        run("set up", SET_UP), run("helper", helper), run("answer", answer)
        run("helper", f"import math\n{helper}")
        assert "Kept in" in check()
        run("helper", "import math")
        assert "`exp` came from a cell that was edited or deleted" in check()
        run("another", helper)
        assert "`exp` came from a cell" in check(deleted=["another"])
        run("file", "%%writefile helpers.py\nfrom numpy import exp"), run("import", "from helpers import exp")
        shown = check()
        assert "softmax: passed" in shown and "not kept" in shown and "Kept in" not in shown
        assert helper in (tmp_path / "my_answers" / "softmax.py").read_text(encoding="utf-8")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_class_gets_no_answers_and_its_own_carry_between_lesson_folders(tmp_path):
    first, second = (tmp_path / lesson for lesson in catalog.all_lessons()[:2])
    first.mkdir(), second.mkdir()
    run_cells(first, SOFTMAX, 'check("softmax")', catalog.reference_code("sample"), 'check("sample")')
    draw = "mine.sample(np.zeros(2), np.random.default_rng(0))"
    breaks = "%xmode Verbose\nmine.top_p(None, 1)"
    cells = ["mine.softmax(np.zeros(2))", "mine.generate()", 'reveal("top_p")', draw, breaks, 'check("top_p")']
    shown = run_cells(second, "class_mode()", *cells)
    assert shown[1].strip() == "array([0.5, 0.5])"
    assert shown[2].startswith('Unfinished: This cell runs your generate. Pass check("generate")')
    assert "offers no answers" in shown[3]
    assert shown[4].splitlines() == ["[Not passed yet, so the reference stands in: top_p]", "1"]
    assert "TypeError" in shown[5] and "zeros" not in shown[5]
    assert "carries points in your class" in shown[6] and "NotYet" not in shown[6]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_format_1_answer_opens_however_an_editor_saved_it(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(kept, "folder", tmp_path)
    text = "# Kept answer, format 1: top_p from 01_next_token.\r\ndef top_p(probs, p):\r\n    return 'é'\r\n"
    (tmp_path / "top_p.py").write_bytes(text.encode(encoding))

    assert Mine().top_p([], 1) == "é"


@pytest.mark.parametrize(
    ("text", "says"), [("# Kept answer, format 99", "newer version"), ("def top_p(", "Mend the file")]
)
def test_a_kept_answer_that_cannot_run_says_why(tmp_path, monkeypatch, text, says):
    monkeypatch.setattr(kept, "folder", tmp_path)
    (tmp_path / "top_p.py").write_text(text, encoding="utf-8")

    with pytest.raises(CourseError, match=says):
        Mine().top_p([], 1)


@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.8, 0.95])
def test_a_kept_answer_that_is_cut_off_is_called_damaged(tmp_path, monkeypatch, capsys, share):
    monkeypatch.setattr(kept, "folder", tmp_path)
    path = kept.keep(catalog.find_exercise("softmax"), SOFTMAX)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    progress()
    shown = capsys.readouterr().out
    assert "○ softmax" in shown and "softmax.py is damaged" in shown


def test_progress_names_the_exercises_of_one_lesson(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(kept, "folder", tmp_path)
    kept.keep(catalog.find_exercise("softmax"), SOFTMAX)
    progress()
    shown = capsys.readouterr().out
    assert "✓ softmax" in shown and "02: 0/" in shown and "encode_chat" not in shown


def test_progress_counts_the_core_and_moves_on_once_a_lessons_is_done(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(kept, "folder", tmp_path)
    for name in ("softmax", "generate", "top_p"):
        kept.keep(catalog.find_exercise(name), catalog.reference_code(name))
    progress()
    title, in_hand, counts = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"2 of \d+ core exercises passed, and 1 of \d+ further ones", title)
    assert in_hand.startswith("02_chat_templates: ○ render") and "01: 2/2" in counts


def test_hints_go_on_after_a_restart(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(kept, "folder", tmp_path)
    for is_second in (False, True):
        monkeypatch.setattr(help, "_hints_given", {})
        hint("softmax")
        assert ("Hint 2" in capsys.readouterr().out) == is_second


def test_a_kept_answer_may_await(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "folder", tmp_path)
    kept.keep(catalog.find_exercise("top_p"), "async def f(): return 7\nx = await f()\ndef top_p(): return x")
    assert Mine().top_p() == 7


@pytest.mark.parametrize(("place", "says"), [("course/tools", "own"), ("elsewhere", "my_answers/top_p.py does not")])
def test_a_script_finds_the_answers_or_says_where_it_looked(tmp_path, monkeypatch, place, says):
    for folder in ("course/tools", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setattr(kept, "folder", tmp_path / "course" / "my_answers")
    kept.keep(catalog.find_exercise("top_p"), "def top_p(probs, p):\n    return 'own'")
    script = tmp_path / place / "script.py"
    script.write_text("import numpy, grader\nprint(grader.mine.top_p(numpy.ones(1), 1))", encoding="utf-8")
    assert says in subprocess.check_output([sys.executable, script], cwd=tmp_path / "elsewhere", text=True)
