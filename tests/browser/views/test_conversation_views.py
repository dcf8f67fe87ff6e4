"""The views of lessons 16, 17 and 19. A script stands in for the model."""

from playwright.sync_api import expect


def button(view, name):
    return view.get_by_role("button", name=name, exact=True)


def test_a_conversation_in_which_a_double_click_approves_one_move(show):
    view = show("""
        from course.views.conversation import conversation_view
        from course.worlds.flights import Airline
        from tests.conversations.scripted import calls, scripted_chat
        airline = Airline()
        turns = [calls("book", city=city, day="Friday", which="earlier") for city in ("Tokyo", "Oslo")]
        conversation_view(scripted_chat(airline, turns), airline.bookings, "Say something")
    """)
    box = view.get_by_placeholder("Say something")
    box.fill("<b>Tokyo</b> and Oslo on Friday")
    box.press("Enter")
    expect(view.get_by_role("log")).to_contain_text("<b>Tokyo</b> and Oslo")
    expect(view).to_contain_text("Waiting for you")
    button(view, "Approve").dblclick()
    expect(view.get_by_role("log")).to_contain_text("Booked")
    expect(view.get_by_role("row").filter(has_text="Tokyo")).to_have_css("font-weight", "700")
    view.page.wait_for_timeout(1000)  # Sooner, it would be taken for the rest of the double click.
    button(view, "Deny").dblclick()
    expect(view.get_by_role("log")).to_contain_text("Not done: book")
    expect(view.get_by_role("row")).to_have_count(2)
    box.fill("thank you")
    button(view, "Send").dblclick()
    expect(view.get_by_role("log").get_by_text("thank you")).to_have_count(1)
    expect(button(view, "Approve")).to_be_hidden()


def test_outcomes(show):
    view = show("""
        from course.views.outcomes import measure, outcomes_view
        from course.evals.cases import Conversation
        cases = [Conversation(says=["hello"]), Conversation(says=["a flight"], wants=["book ZX1"])]
        outcomes_view(measure(lambda *world: str.upper, cases))
    """)
    expect(view).to_contain_text("2 of 2 played, 1 right")
    expect(view).to_contain_text("wanted, and not done")
    view.get_by_role("combobox").select_option(index=1)
    expect(view).to_contain_text("HELLO")


def test_trials(show):
    view = show("""
        from course.views.outcomes import outcomes_view, try_all
        from course.worlds.flights import Airline
        from grader.engine.catalog import reference
        from tests.conversations.scripted import scripted_chat
        tests = [{"says": ["hello"]}, {"says": ["my gate?"], "hears": ["B2"]}]
        outcomes_view(try_all(reference("try_conversation"), lambda: scripted_chat(Airline(), []), tests))
    """)
    expect(view).to_contain_text("not heard")
    view.get_by_role("combobox").select_option(index=1)
    expect(view).not_to_contain_text("not heard")


def test_low_rank(show):
    view = show("from course.views.training import low_rank_view\nlow_rank_view()")
    expect(view).to_contain_text("192 numbers")
    view.get_by_role("slider").press("ArrowRight")
    expect(view).to_contain_text("288 numbers")


def test_before_and_after(show):
    view = show("""
        from types import SimpleNamespace
        import numpy as np
        from course.views.training import before_and_after_view
        def scripted(chance):
            return SimpleNamespace(
                prompt_ids=list, encode=lambda text: [0], logits=lambda ids: np.log([chance, 1 - chance]),
                chat=lambda messages, max_tokens: messages[-1]["content"].upper(),
            )
        before_and_after_view(scripted(0.01), scripted(0.98))
    """)
    expect(view).to_contain_text("98.0% for a call")
    view.get_by_role("textbox").fill("<tool_call>")
    view.get_by_role("textbox").press("Enter")
    expect(view).to_contain_text("<TOOL_CALL>")


def test_mending(show, tmp_path):
    view = show(f"""
        from pathlib import Path
        from course.agent import Chat
        from course.views.mending import mending_view
        from grader.engine.catalog import References
        from tests.conversations.scripted import says
        from tests.training.test_transcripts import new_shop
        new_chat = lambda: Chat(References(), lambda messages: says("Goodbye."), new_shop())
        mending_view(new_chat, list, new_shop, Path({str(tmp_path / "kept.txt")!r}))
    """)
    view.get_by_placeholder("Say something").fill("<b>My account?")
    button(view, "Send").click()
    expect(view.get_by_role("log")).to_contain_text("Goodbye.")
    button(view, "Make it an example").click()
    box = view.get_by_placeholder("The transcript")
    expect(box).to_have_value("person: <b>My account?\nagent: Goodbye.")
    box.fill("person: <b>My account?\ncall: account()\nagent: You have 0.")
    button(view, "Keep").click()
    expect(view).to_contain_text('"orders": 0')
    assert (tmp_path / "kept.txt").read_text(encoding="utf-8").endswith("call: account()\nagent: You have 0.\n")
    button(view, "New chat").click()
    expect(view.get_by_role("log")).not_to_contain_text("Goodbye.")
