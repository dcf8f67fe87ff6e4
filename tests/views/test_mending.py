import pytest

from course.agent import Chat
from course.views.mending import _Mending
from grader.engine.catalog import References
from tests.conversations.scripted import calls, says
from tests.training.test_transcripts import new_shop


@pytest.fixture
def view(tmp_path):
    turns = iter([calls("order", title="Emma", copies=9), says("Sorry.")])
    chat = Chat(References(), lambda messages: next(turns), new_shop())
    view = _Mending(lambda: chat, list, new_shop, tmp_path / "kept.txt")
    chat.talk("Two of Emma", lambda move: True)
    view._write_down()
    return view


def test_a_mended_call_loses_its_old_result_and_earlier_transcripts_stay(view):
    view.file.write_text("person: é\nagent: Hello", encoding="utf-8")
    view.box.value = view.box.value.replace("9", "2").replace("Sorry", "Done")
    view._keep()
    assert view.file.read_text(encoding="utf-8") == (
        'person: é\nagent: Hello\n\nperson: Two of Emma\ncall: order(title="Emma", copies=2)\nagent: Done.\n'
    )


def test_a_call_that_stands_keeps_its_result(view):
    view._keep()
    assert "result: Not done: Too many." in view.file.read_text(encoding="utf-8")


def test_a_bad_transcript_is_neither_kept_nor_lost(view):
    view.box.value = mended = view.box.value.replace("order(", "sell(")
    view._keep()
    assert "not among the tools" in view.note
    view._write_down()
    assert view.box.value == mended
    assert not view.file.exists()
