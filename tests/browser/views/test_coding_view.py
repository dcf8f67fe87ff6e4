from playwright.sync_api import expect

from tests.browser.cells import button


def test_each_steps_diff_stands_beside_its_verdict(show):
    view = show("""
        from types import SimpleNamespace
        from course.agent.coding.workspace import Verdict
        from course.views import coding_view
        runs = [(b"todo", 1, False), (b"exit('<b>')", 0, False), (b"done" * 60, 0, True)]
        verdicts = [Verdict({"a.py": code}, exit, [], green, "A report.") for code, exit, green in runs]
        coding_view(SimpleNamespace(verdicts=verdicts))
    """)
    expect(view).to_contain_text("The exit code is 0, but")
    expect(view).to_contain_text("+exit('<b>')")
    button(view, "Back").dblclick()
    expect(view).to_contain_text("before any change")
    button(view, "Forward").dblclick()
    expect(view).to_contain_text("Step 2 is green")
    expect(view).to_contain_text("-exit('<b>')")
