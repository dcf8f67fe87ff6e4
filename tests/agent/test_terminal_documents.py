"""The chat with --documents, on a scripted server."""

from types import SimpleNamespace

import pytest

from course.agent.terminal.documents import open_documents
from course.errors import CourseError
from tests.agent.servers import DESK
from tests.agent.test_documents import pdf
from tests.agent.test_terminal import chat as chat, model as model

SEARCH = ("search_documents", {"query": "dog"})


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "papers").mkdir()
    (folder / "pets.pdf").write_bytes(pdf("Contents", "A dog costs 48 euros."))
    (folder / "broken\x85.pdf").write_bytes(b"Not a PDF")
    return str(folder)


def test_it_names_what_it_cannot_read_and_answers_with_a_quotation(chat, model, folder):
    model.replies = ["Dogs are free.", "They are free.", "<think>Contents, perhaps?</think>a dog costs 48 euros"]
    status, shown = chat("How much is a dog?\n", "--documents", folder)
    assert status == 0
    assert r"Not read: broken\x85.pdf: it cannot be read as a PDF" in shown
    assert "model: “A dog costs 48 euros.” (pets.pdf, page 2)\n" in shown
    assert "free" not in shown
    assert not {"tools", "parallel_tool_calls"} & model.asked[-1].keys()
    assert "You were here" not in chat("")[1]


def test_with_any_words_the_model_answers_in_its_own(chat, model, folder):
    model.replies = [SEARCH, "About fifty."]
    assert "model: About fifty." in chat("A dog?\n", "--documents", folder, "--any-words")[1]


def test_search_is_one_more_tool_beside_a_toolbox(chat, model, folder, tmp_path):
    (desk := tmp_path / "desk.py").write_text(DESK, encoding="utf-8")
    model.replies = [SEARCH, ("book", {"city": "Lima", "day": "Friday", "which": "cheaper"}), "Done."]
    shown = chat("A dog? And Lima on Friday\nyes\n", "--documents", folder, "--toolbox", str(desk))[1]
    assert "48 euros" in shown and "tool: Booked" in shown
    desk.write_text(f"{DESK}\nsentences = ['Done.']", encoding="utf-8")
    assert "would hide every quotation" in chat("", "--documents", folder, "--toolbox", str(desk))[1]


def test_a_folder_with_nothing_to_search_is_an_error(chat, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, cause in {"empty": "holds no text", "absent": "no folder"}.items():
        status, shown = chat("", "--documents", str(tmp_path / name))
        assert status == 1 and cause in shown


def test_a_package_without_the_lessons_answers_says_so(tmp_path):
    with pytest.raises(CourseError, match="needs your bm25, find_quote"):
        open_documents(SimpleNamespace(), tmp_path)
