"""The view of lesson 20, with a scripted reader."""

from playwright.sync_api import expect


def test_documents(show):
    view = show("""
        from course.agent import Documents
        from course.views import documents_view
        from tests.agent.scripted_reader import marks_a_number
        texts = {"<i>.md": "# Bags\\nA <b>bag</b> may weigh 21 kg.", "pets.txt": "A dog may fly."}
        documents_view(Documents(texts, demo.bm25), marks_a_number, demo.best_span, "What may a bag weigh?")
    """)
    expect(view).to_contain_text("“21” (<i>.md)")
    expect(view).to_contain_text("A <b>bag</b> may weigh 21 kg.")
    expect(view).to_contain_text("A dog may fly.")
    expect(view.locator("td span", has_text="21").last).to_have_css("font-weight", "700")
    for _ in range(3):
        view.get_by_role("slider").press("ArrowRight")
    expect(view).to_contain_text("The program declines.")
    expect(view).to_contain_text("is 2.0, and the threshold is 3")
    view.get_by_label("Question").fill("horse")
    view.get_by_label("Question").press("Enter")
    expect(view).to_contain_text("No passage has any of those words")
