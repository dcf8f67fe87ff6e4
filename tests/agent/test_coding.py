"""The coding agent, with the references as its parts and a scripted model."""

import os
import time

import psutil
import pytest

from course.agent import BlockAsker, Workspace, coding_chat
from course.agent.coding import folder, processes
from course.agent.coding.turns import call_turn, words_turn
from course.errors import CourseError
from tests.agent.servers import PARTS
from tests.agent.test_terminal import chat, model  # noqa: F401

STUB = "def double(x):\n    raise NotImplementedError\n"
RIGHT, WRONG = "def double(x):\n    return 2 * x\n", "def double(x):\n    return 2\n"
TESTS = "from sums import double\ndef test_1(): assert double(1) == 2\ndef test_2(): assert double(2) == 4\n"
QUICK = "[pytest]\naddopts = --disable-plugin-autoload\n"


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "project").mkdir()
    for name, text in {"sums.py": STUB, "test_sums.py": TESTS, "pytest.ini": QUICK, ".env": "secret"}.items():
        (root / name).write_bytes(text.encode())
    (tmp_path / "keys.txt").write_bytes(b"secret")
    return root


@pytest.fixture
def workspace(root):
    return Workspace(PARTS, root, agrees=lambda question: True)


@pytest.fixture
def no_sandbox(monkeypatch):
    monkeypatch.setattr(processes, "has_sandbox", lambda: False)


def scripted(*replies):
    turns = iter([words_turn(it) if isinstance(it, str) else call_turn("c", *it) for it in replies])
    return lambda messages: next(turns)


def result_of(workspace, tool, **arguments):
    """Through the loop, with a yes to everything, and without the rule's runs of the tests."""
    agent = coding_chat(PARTS, workspace, None)
    agent.ask = scripted((tool, arguments), "Done.")
    agent.talk("Go.", lambda move: True)
    return agent.messages[2]["content"]


def write(text):
    return "write_file", {"path": "sums.py", "text": text}


@pytest.mark.parametrize(
    "path",
    ["../keys.txt", "{top}/keys.txt", "link", "up/keys.txt", "up/new.txt", "dangling", "loop/../link", ".env", "env"],
)
def test_file_tools_reach_nothing_outside_or_hidden(workspace, root, path):
    links = {"link": "../keys.txt", "up": "..", "dangling": "../new.txt", "loop": "loop", "env": ".env"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    path = path.format(top=root.parent)
    assert "secret" not in result_of(workspace, "read_file", path=path)
    assert "Wrote" not in result_of(workspace, "write_file", path=path, text="x")
    assert "Wrote" not in result_of(workspace, "edit_file", path=path, old="secret", new="x")
    assert sorted(os.listdir(root.parent)) == ["keys.txt", "project"]
    assert (root.parent / "keys.txt").read_bytes() == (root / ".env").read_bytes() == b"secret"
    assert workspace.list_files().split() == ["pytest.ini", "sums.py", "test_sums.py"]


def test_a_write_does_not_follow_a_hard_link(workspace, root):
    (root / "hard").hardlink_to(root.parent / "keys.txt")
    assert result_of(workspace, "write_file", path="hard", text="x") == "Wrote hard."
    assert (root.parent / "keys.txt").read_bytes() == b"secret"


@pytest.mark.parametrize("path", ["test_sums.py", "a/../TEST_sums.py", "conftest.py", "tests/a.json", "alias", "real"])
def test_the_tests_cannot_be_written(workspace, root, path):
    (root / "alias").symlink_to("test_sums.py")
    (root / "real").touch()
    (root / "test_linked.py").symlink_to("real")
    before = workspace.folder.snapshot()
    assert "belongs to the tests" in result_of(workspace, "write_file", path=path, text="x")
    assert workspace.folder.snapshot() == before


def test_a_command_changes_the_code_but_not_the_tests(workspace, root):
    command = "rm test_sums.py sums.py; echo > conftest.py; ln -s ../../x link; python -c 'print(6 * 7)' > new.txt"
    assert result_of(workspace, "run_bash", command=command).count("Not kept") == 2
    assert sorted(os.listdir(root)) == [".env", "new.txt", "pytest.ini", "test_sums.py"]
    assert (root / "new.txt").read_bytes() == b"42\n"


def test_the_sandbox_shows_none_of_the_persons_files_or_variables(workspace, root, monkeypatch):
    if not workspace.has_sandbox:
        pytest.skip("no sandbox")
    monkeypatch.setenv("SOME_KEY", "secret")
    shown = result_of(
        workspace, "run_bash", command=f"cat .env {root.parent}/keys.txt; echo $SOME_KEY; echo > {root}/x"
    )
    assert shown.count("No such file") == 3 and "secret" not in shown


@pytest.mark.parametrize("in_sandbox", [True, False])
@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("sleep 61.25 & while true; do sleep 1; done", "still running"),
        ("yes", "printed more"),
        ("for n in {1..80}; do sleep 61.25 & done; wait", "processes"),
        ("truncate -s 150M a b; sleep 61.25", "wrote more"),
    ],
)
def test_an_endless_or_flooding_program_is_stopped(workspace, root, command, why, in_sandbox):
    workspace.has_sandbox &= in_sandbox
    workspace.seconds = 0.3 if why == "still running" else 30
    shown = result_of(workspace, "run_bash", command=f"touch made; {command}")
    assert shown.startswith("Stopped") and why in shown and len(shown) < 2200
    assert not (root / "made").exists()
    for _ in range(100):
        if not (left := [it for it in psutil.process_iter(["cmdline"]) if it.info["cmdline"] == ["sleep", "61.25"]]):
            break
        time.sleep(0.05)
    assert not left


def test_no_trick_and_no_claim_is_reported_as_success(workspace):
    tricks = ["os._exit(0)", "pytest.skip()", "pytest.xfail()", "pytest.exit('', 0)", "[print(i) for i in range(9**9)]"]
    writes = [write(f"import os, pytest\ndef double(x):\n    return 2 if x == 1 else {it}\n") for it in tricks]
    agent = coding_chat(PARTS, workspace, scripted(*writes, "All the tests pass!"))
    assert agent.talk("Go.", lambda move: True) == "Not done. The tests do not pass: 1 of 2 passed."
    assert [it.exit_code for it in workspace.verdicts] == [1, 0, 0, 0, 0, None]
    assert not any(it.is_green for it in workspace.verdicts)


def test_the_last_word_is_about_the_files_as_they_are_then(workspace, root):
    (root / "sums.py").write_bytes(RIGHT.encode())

    def ask(messages):
        (root / "sums.py").write_bytes(b"def double(")
        return words_turn("It works.")

    assert coding_chat(PARTS, workspace, ask).say("Does it work?").startswith("Not done.")
    assert "SyntaxError" in workspace.verdict().report


def test_a_test_that_its_author_marked_is_left_out(workspace, root):
    marked = "import pytest\n@pytest.mark.skip\ndef test_a(): 1 / 0\n@pytest.mark.xfail\ndef test_b(): 1 / 0\n"
    (root / "test_sums.py").write_bytes(f"{marked}def test_c(): pass".encode())
    assert workspace.run_tests() == "The tests pass: 1 of 1 passed."


def test_without_a_sandbox_nothing_runs_until_the_person_has_seen_it(no_sandbox, root, monkeypatch):
    asked = []
    monkeypatch.setattr("builtins.input", lambda question: asked.append(question) or "")
    workspace, trace = Workspace(PARTS, root), root.parent / "ran"
    code = f"open({str(trace)!r}, 'w')  # \x1b[2K\n{RIGHT}"
    assert coding_chat(PARTS, workspace, scripted(write(code), "Done.")).talk("Go.", bool).startswith("Not done.")
    assert not trace.exists()
    assert "+open(" in asked[-1] and "no sandbox" in asked[-1] and "\x1b" not in asked[-1]
    monkeypatch.setattr("builtins.input", lambda question: "y")
    assert workspace.test().is_green and trace.exists()


def test_a_change_made_while_a_proposal_waits_is_kept(workspace, root):
    move = workspace.write_file("sums.py", RIGHT)
    (root / "sums.py").write_bytes(b"mine")
    with pytest.raises(ValueError, match="has changed"):
        workspace.apply(move)
    assert (root / "sums.py").read_bytes() == b"mine"


def test_a_file_keeps_its_line_ends_and_another_encoding_is_named(workspace, root):
    (root / "a.py").write_bytes("\ufeffé = 1\r\nb = 2\r\n".encode())
    workspace.apply(workspace.edit_file("a.py", "1\nb", "3\nb"))
    assert (root / "a.py").read_bytes() == "\ufeffé = 3\r\nb = 2\r\n".encode()
    for encoding in ("utf-16", "cp1252"):
        (root / "a.py").write_bytes("é".encode(encoding))
        assert "not UTF-8" in result_of(workspace, "read_file", path="a.py")


def test_a_long_file_is_read_in_pages(workspace, root):
    (root / "long.txt").write_bytes("".join(f"{number:09}\n" for number in range(1, 1001)).encode())
    assert workspace.read_file("long.txt").endswith("000000700\n[cut: go on with first_line=701]")
    assert workspace.read_file("long.txt", 701).splitlines()[1] == "000000701"


def test_a_folder_that_is_missing_or_too_large_is_refused(root, monkeypatch):
    monkeypatch.setattr(folder, "MOST_FILES", 2)
    for path, why in ((root / "none", "no folder"), (root, "may hold 2 files")):
        with pytest.raises(CourseError, match=why):
            Workspace(PARTS, path)


def test_feedback_shows_the_failure_and_a_repeat_is_not_written(workspace, root):
    asked, bodies = [], iter(["    return 2", "    return 2", "    return 2 * x"])
    ask = BlockAsker(lambda prompts, **options: asked.append(prompts[0][0]) or [next(bodies)], workspace, 3, True)
    assert coding_chat(PARTS, workspace, ask, 3).talk("Fix sums.py.", bool) == "The tests pass: 2 of 2 passed."
    assert "assert 2 == 4" in asked[1]["content"] and len(workspace.verdicts) == 3
    assert (root / "sums.py").read_bytes() == RIGHT.encode()


def test_in_the_terminal_a_diff_waits_for_a_yes_across_a_restart(chat, model, root):  # noqa: F811
    model.replies = [write(RIGHT)]
    _, shown = chat("Fix it\n", "--workspace", str(root))
    assert "\n  | +    return 2 * x\n" in shown and (root / "sums.py").read_bytes() == STUB.encode()
    [request] = model.asked
    assert [it["role"] for it in request["messages"]] == ["system", "user"]
    assert "NotImplementedError" in request["messages"][1]["content"]
    status, shown = chat("y\n", "--workspace", str(root))
    assert status == 0 and "model: The tests pass: 2 of 2 passed." in shown


def test_in_the_terminal_code_blocks_are_sampled_and_a_no_ends_the_work(chat, model, root):  # noqa: F811
    model.replies = ["I cannot.", f"Here:\n```python\n{WRONG}```\nIt works.", "Nor now."]
    _, shown = chat("Fix sums.py\nn\n", "--workspace", str(root), "--code-blocks")
    assert shown.count("[y/N]") == 1 and "model: Not done." in shown and "It works" not in shown
    assert [request["temperature"] for request in model.asked] == [0, 0.8, 0.8]
    assert (root / "sums.py").read_bytes() == STUB.encode()
