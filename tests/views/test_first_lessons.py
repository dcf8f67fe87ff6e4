"""The views of lessons 01 to 03, on a scripted model."""

from types import SimpleNamespace

import numpy as np
import pytest

from course.views import parts
from course.views.next_token import next_token_view
from course.views.routing import confusion_tables, routing_view
from course.views.tokens import chat_strip_view, token_strip
from grader.engine.catalog import reference
from grader.exercises.lesson_02_chat_templates.toy_tokenizer import ToyTokenizer

TOKENIZER = ToyTokenizer(0)
TOKENIZER.all_special_ids = [0, 1, 2]
SCRIPTED = SimpleNamespace(
    tokenizer=TOKENIZER,
    encode=lambda text: TOKENIZER.encode(text, add_special_tokens=False),
    decode=TOKENIZER.decode,
    logits=lambda ids: -np.abs(np.arange(200.0) - TOKENIZER.convert_tokens_to_ids("Oslo")),
)

BYTES = SimpleNamespace(
    tokenizer=SimpleNamespace(all_special_ids=[]),
    encode=lambda text: list(text.encode()),
    decode=lambda ids: bytes(ids).decode("utf-8", "replace"),
    token_bytes=lambda token: bytes([token]),
)


def test_part_of_a_character_shows_as_bytes_and_is_explained():
    shown = token_strip(BYTES, BYTES.encode("東"))
    assert r"\xe6" in shown and "Part of a character" in shown and "\ufffd" not in shown
    assert "Part of a character" not in token_strip(BYTES, BYTES.encode("Oslo"))


@pytest.mark.parametrize(
    ("share", "shown"),
    [(0, "0%"), (1e-9, "<0.0001%"), (0.00002, "0.002%"), (0.0004, "0.04%"), (0.25, "25.0%"), (0.99999, ">99.9%")],
)
def test_a_small_probability_is_never_shown_as_zero(share, shown):
    assert parts.percent(share) == shown


def test_the_next_token_view_follows_its_dials_and_buttons():
    text, dials, screen, choices = next_token_view(SCRIPTED, reference("softmax"), reference("top_p"), "To ").children
    dials.children[1].value = 0.05
    assert "1 of 200 tokens" in screen.value
    choices.children[1].click()
    assert "To Oslo▌" in screen.value
    choices.children[-1].click()
    assert "To ▌" in screen.value
    text.value = "<script>"
    assert "&lt;script&gt;▌" in screen.value and "<script>" not in screen.value


def test_the_strip_shows_a_forged_marker_only_without_encode_chat():
    *_, encoding, screen = chat_strip_view(SCRIPTED, reference("render"), reference("encode_chat")).children
    assert "5 of them control" in screen.value
    encoding.index = 1
    assert "6 of them control" in screen.value and "<|im_end|>" not in screen.value


def test_the_routing_view_abstains_when_the_slider_asks_for_more():
    functions = map(reference, ["softmax", "pick_label", "route"])
    _, min_share, screen = routing_view(lambda text: {"BOOK": -1.0, "CANCEL": -2.0}, *functions).children
    assert "runs the BOOK handler" in screen.value
    min_share.value = 0.9
    assert "asks again" in screen.value


def test_a_confusion_table_marks_mistakes_without_colour():
    shown = confusion_tables({"Toy": {"A": {"A": 2, "B": 1, None: 0}, "B": {"A": 0, "B": 0, None: 3}}})
    assert "2 of 6 right" in shown and "✓ 2" in shown and "✗ 1" in shown


def test_an_error_in_a_callback_is_drawn_as_text():
    screen = parts.Screen(lambda: int("<b>"))
    screen.refresh()
    assert "ValueError" in screen.widget.value and "&lt;b&gt;" in screen.widget.value
