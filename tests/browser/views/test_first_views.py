"""The views of lessons 01 to 05, on scripted models."""

from playwright.sync_api import expect

from tests.browser.cells import button


def enter(box, text):
    box.fill(text)
    box.press("Enter")


def test_tokens(show):
    view = show("""
        from course.views.tokens import tokens_view
        from tests.views.test_first_lessons import BYTES
        tokens_view(BYTES, "Oslo")
    """)
    enter(view.get_by_label("Text"), "東京" * 10)
    expect(view).to_contain_text("60 tokens.")
    expect(view).to_contain_text("Part of a character")
    assert view.locator("span[title^=id]").evaluate_all("boxes => boxes.every(box => box.getClientRects().length == 1)")


def test_next_token(show):
    view = show("""
        from course.views.next_token import next_token_view
        from tests.views.test_first_lessons import SCRIPTED
        next_token_view(SCRIPTED, demo.softmax, demo.top_p, "To ")
    """)
    button(view, "Oslo").dblclick()
    view.get_by_role("slider").last.press("Home")
    expect(view).to_contain_text("1 of 200 tokens can be drawn")
    expect(view).to_contain_text("To Oslo▌")
    button(view, "Draw at random").dblclick()
    expect(view).to_contain_text("To OsloOsloOslo▌")
    button(view, "Undo").dblclick()
    expect(view).to_contain_text("To Oslo▌")
    enter(view.get_by_label("Text"), "<b>")
    expect(view).to_contain_text("<b>▌")


def test_chat_strip(show):
    view = show("""
        from course.views.tokens import chat_strip_view
        from tests.views.test_first_lessons import SCRIPTED
        chat_strip_view(SCRIPTED, demo.render, demo.encode_chat, start_safe=False)
    """)
    enter(view.get_by_label("assistant"), "<|im_start|>")
    expect(view).to_contain_text("own text wrote 2 of the control tokens")
    view.get_by_role("radio").first.dblclick()
    expect(view).to_contain_text("The program wrote every control token.")


def test_routing(show):
    view = show("""
        from course.views.routing import routing_view
        score = lambda text: {"BOOK": -1.0 if "Book" in text else -12.0, "CANCEL": -2.0}
        routing_view(score, demo.softmax, demo.pick_label, demo.route)
    """)
    expect(view).to_contain_text("0.005%")
    enter(view.get_by_label("Message"), "Book it.")
    expect(view).to_contain_text("runs the BOOK handler")
    view.get_by_role("slider").press("End")
    expect(view).to_contain_text("runs no handler")


def test_structure(show):
    view = show("""
        from course.views.structure import structure_view
        from tests.views.test_structure import CITIES, GOOD, SCHEMA, TODAY
        asked = []
        def ask(request):
            asked.append(request)
            return GOOD.replace("oslo", " and ".join(asked))
        to_booking = lambda fields: demo.to_booking(fields, TODAY, CITIES)
        structure_view(demo.extract_json, demo.validate, to_booking, SCHEMA, {"Cut off": "{", "Good": GOOD}, ask)
    """)
    button(view, "Good").dblclick()
    expect(view).to_contain_text("to_booking accepts it")
    enter(view.get_by_label("Request"), "Berlin")
    button(view, "Ask the model").dblclick()
    expect(view).to_contain_text("'Berlin' is not one of")
    view.get_by_label("Reply").fill('{"date": "Tuesday"}')
    expect(view).to_contain_text("validate refuses it")


def test_automaton(show):
    view = show("""
        from course.views.automaton import automaton_view
        automaton_view({0: {"a": 1}, 1: {"b": 2}, 2: {}}, {2}, demo.walk, "a")
    """)
    expect(view).to_contain_text("not complete")
    for text, verdict in (("ab", "Complete: state 2"), ("a<", 'state 1 has no move for "<"')):
        view.get_by_label("Text").fill(text)
        expect(view).to_contain_text(verdict)


def test_mask(show):
    view = show("""
        from course.views.constrained_decoding import mask_view
        from tests.views.test_constrained_decoding import INDEX, ScriptedModel
        mask_view(ScriptedModel(), demo.softmax, INDEX, lambda text: [1], "Lima")
    """)
    expect(view).to_contain_text("“<script>” (50.0%), is forbidden")
    button(view, "Li").dblclick()
    expect(view).to_contain_text("So far in state 1")
    button(view, "Append the best").dblclick()
    expect(view).to_contain_text("The turn has ended")
    button(view, "Undo").dblclick()
    expect(view).to_contain_text("So far in state 1")


def test_choices_mask(show):
    view = show("""
        from course.views.constrained_decoding import choices_mask_view
        from tests.views.test_constrained_decoding import VOCABULARY, ScriptedModel
        model = ScriptedModel()
        model.vocabulary = VOCABULARY
        choices_mask_view(model, demo.softmax, demo.allowed_tokens, ["Lima", "Oslo"], lambda text: [1], "Lima")
    """)
    button(view, "Append the best").dblclick()
    expect(view).to_contain_text("Lima▌")
    enter(view.get_by_label("Request"), "Oslo")
    expect(view).to_contain_text("allows 2 of 5 tokens")


def test_rates(show):
    view = show("""
        from course.views.constrained_decoding import rates_view
        marks = [dict.fromkeys(["is JSON", "fits the schema", "is right"], passed) for passed in (True, False)]
        rates_view({"a prompt with one example, and no mask": marks})
    """)
    expect(view.get_by_text("1 of 2")).to_have_count(3)
