"""A learner's first steps, and the chat, on a real model through `course start` in a real browser."""

import os

import pytest
from playwright.sync_api import expect

from grader.engine import catalog
from tests.browser.lab import find_chromium, open_lab

pytestmark = [
    pytest.mark.model,
    pytest.mark.skipif(
        not find_chromium() and not os.environ.get("CI"), reason="no Chromium: install it, or name it in CHROMIUM"
    ),
]

OVERFLOWS = """def softmax(logits, temperature=1.0):
    print("<b>trying</b>")
    weights = np.exp(logits / temperature)
    return weights / weights.sum()"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("browser")
    with open_lab(scratch / "my lessons", scratch) as lab:
        yield lab


def test_from_a_wrong_answer_to_a_moved_slider(lab):
    lab.run(lab.cell("import load_model"))
    expect(lab.run(lab.cell("model.stream("))).to_contain_text(" ")

    lab.run(lab.cell("def softmax("), OVERFLOWS)
    card = lab.run(lab.cell('check("softmax")'))
    expect(card).to_contain_text("softmax: not yet")
    expect(card).to_contain_text("Subtract the largest logit")
    expect(card).to_contain_text("<b>trying</b>")
    expect(lab.run(lab.cell("toy_logits = "), 'hint("softmax")')).to_contain_text("Hint 1 of 3")

    lab.run(lab.cell("def softmax("), catalog.reference_code("softmax"))
    expect(lab.run(lab.cell('check("softmax")'))).to_contain_text("softmax: passed")

    expect(lab.run(lab.cell("for opening in"))).to_contain_text("the reference stands in: top_p]")

    view = lab.run(lab.cell("next_token_view(model"))
    expect(view).to_contain_text("tokens can be drawn")
    expect(view.get_by_role("cell", name="cut", exact=True)).to_have_count(0)
    view.locator(".widget-slider", has_text="top-p").locator(".noUi-handle").drag_to(view.get_by_text("top-p").first)
    expect(view.get_by_role("cell", name="cut", exact=True).first).to_be_visible()


def test_the_chat_box_answers_and_shows_text_as_text(lab):
    lab.open("15_capstone")
    lab.run(lab.cell("from course.views import"))
    view = lab.run(
        lab.cell("flight_chat_view(mine"), "flight_chat_view(mine.assistant, Reader(connect()))"
    )  # The lesson's own cell, less the long cells before it.
    box = view.get_by_role("textbox")
    box.fill("Book the morning flight to Tokyo on Friday. <i>Thanks</i>")
    box.press("Enter")
    expect(view).to_contain_text("Friday. <i>Thanks</i>")
    expect(view.get_by_text("agent", exact=True)).to_have_count(1)
    expect(view.locator(".view-error")).to_have_count(0)
