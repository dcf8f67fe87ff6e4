"""The views of lessons 11 to 15, with a double click on every button."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.cells import button

RULES = "rules = lambda maze: demo.legal_moves(maze.position, maze.shape, maze.walls)\n"


def test_approval(show):
    view = show("""
        from course.views.approval import approval_view
        approval_view(demo.park, demo.approve, demo.resume)
    """)
    button(view, "Approve").dblclick()
    expect(view).to_contain_text("Answers given: 2. Calls of the tool: 1.")
    button(view, "New request").dblclick()
    button(view, "Deny").dblclick()
    expect(view).to_contain_text("approve returned: denied")
    view.get_by_role("checkbox").uncheck()
    for name in ("New request", "Approve, then crash", "Resume"):
        button(view, name).dblclick()
    expect(view).to_contain_text("Double booking: one request, 2 seats")
    expect(view).not_to_contain_text("run 4")


def test_the_maze(show):
    view = show(RULES + "from course.views.maze import maze_view\nmaze_view(rules, demo.grant, demo.offer)")
    expect(button(view, "north")).to_be_disabled()
    place = button(view, "east").bounding_box()
    button(view, "compass").dblclick()
    expect(view).to_contain_text("Offered: east")
    button(view, "east").dblclick()
    expect(view).to_contain_text("Left the")
    button(view, "Try last turn's capability").dblclick()
    expect(view).to_contain_text("It is dead")
    view.get_by_role("checkbox").check()
    expect(view.get_by_role("img", name="A maze of 16 rooms")).to_be_visible()
    assert button(view, "east").bounding_box() == place
    button(view, "New maze").dblclick()
    expect(view).to_contain_text("Maze 3 from above")


def test_the_memory_replay(show):
    view = show(
        RULES + "from course.views.memory_replay import memory_replay_view\n"
        "memory_replay_view(demo.play_with_memory, rules, seed=3)"
    )
    expect(view).to_contain_text("With memory: out in 28 moves")
    for name, moves in (("Start", 0), ("Forward", 2), ("Forward", 4), ("Back", 2)):
        button(view, name).dblclick()
        expect(view.get_by_role("img", name=f"After {moves} moves")).to_have_count(2)
    view.get_by_role("slider").press("End")
    expect(view.get_by_role("img", name="After 100 moves")).to_have_count(1)


def test_the_memory_trials(show):
    view = show(
        RULES + "from course.views.memory import memory_view\nfrom tests.worlds.test_maze import Babbler\n"
        "memory_view(demo.play_with_memory, rules, Babbler())"
    )
    before = view.get_by_text("Exits of 30").inner_text()
    view.get_by_role("slider").last.press("Home")
    expect(view.get_by_text("Exits of 30")).not_to_have_text(before)
    button(view, "Play the next maze with the model").dblclick()
    expect(view.get_by_text("(budget 300, 1 facts)")).to_have_count(1)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_repository(show):
    view = show("""
        from course.views.repository import repository_view
        repository_view(demo.repo_moves, demo.fresh_verdict, demo.grant)
    """)
    button(view, "A colleague changes a file").dblclick()
    expect(view).to_contain_text("fares.py is unstaged")
    button(view, "Start again").dblclick()
    view.get_by_role("checkbox").check()
    said = {"edit": "Edited", "test": "The tests pass", "stage": "Staged", "commit": "Committed", "merge": "Merged"}
    for move, words in [("test", "The tests fail"), *said.items(), ("deploy", "The site is broken")]:
        button(view, move).dblclick()
        expect(view).to_contain_text(words)
    expect(view).to_contain_text("Deployed.")
    expect(view.get_by_role("img", name="not tested")).to_be_visible()


def test_the_chat(show):
    view = show("""
        from course.views.capstone import flight_chat_view
        from tests.views.test_capstone import BooksOslo
        flight_chat_view(demo.assistant, BooksOslo())
    """)
    box = view.get_by_role("textbox")
    box.fill("Oslo")
    button(view, "Send").dblclick()
    button(view, "Deny").dblclick()
    expect(view.get_by_text("Not done: book")).to_have_count(1)
    box.fill("Oslo after all")
    box.press("Enter")
    expect(button(view, "Approve")).to_be_visible()
    box.fill("yes")
    box.press("Enter")
    expect(view.get_by_text("Done: Booked")).to_have_count(1)
    expect(view.get_by_role("cell", name="booked", exact=True)).to_have_count(5)


def test_a_double_click_on_approve_in_the_chat_books_once(show):
    view = show("""
        from course.views.capstone import flight_chat_view
        from tests.views.test_capstone import BooksOslo
        flight_chat_view(demo.assistant, BooksOslo())
    """)
    view.get_by_role("textbox").fill("Oslo")
    button(view, "Send").click()
    button(view, "Approve").dblclick()
    expect(view.get_by_role("cell", name="booked", exact=True)).to_have_count(5)
    expect(view.get_by_text("Done: Booked")).to_have_count(1)


def test_the_ladder(show):
    view = show("""
        from course.views.capstone import ladder_view
        from course.evals.ladder.tasks import make_tasks
        ladder_view({"a program that does nothing": lambda *_: str.upper}, make_tasks(5), demo.score_run)
    """)
    expect(view).to_contain_text("1 of 5")
    view.get_by_role("combobox").select_option(label="5. not_yet_book")
    expect(view).to_contain_text("Wanted: no change.")
