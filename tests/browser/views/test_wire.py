"""The view of lesson 18, on the real server."""

from playwright.sync_api import expect


def test_wire(show):
    view = show("""
        from course.views.wire import wire_view
        from course.agent.mcp.client import ToolServer
        from tests.agent.servers import EFFECTS, HOTEL
        hotel = ToolServer(HOTEL)
        wire_view(hotel, EFFECTS, demo.screen_call, demo.call_with_limits, demo.read_tool_result)
    """)

    def emit(example, then):
        view.get_by_label("Example").select_option(example)
        view.page.wait_for_timeout(500)  # Or the click counts as half of a double one.
        view.get_by_role("button", name="Emit the call").dblclick()
        expect(view).to_contain_text(then)

    emit("9999 nights", "greater than the maximum of 14")
    expect(view).not_to_contain_text("tools/call")
    emit("A price in Lima", "Sent 2 times")
    expect(view).to_contain_text("notifications/cancelled")
    emit("A reservation in Lima", "Nothing is sent until you approve")
    view.get_by_role("button", name="Approve").dblclick()
    expect(view).to_contain_text("not sent again. Yet the bill now has: a room in Lima from 2027-03-04 for 2 nights.")
    emit("A reservation", "Nothing is sent until you approve")
    emit("The offers", "The next call took its place")
    expect(view).not_to_contain_text("you denied")
    view.get_by_role("button", name="Deny").click()
    expect(view).to_contain_text("The server never heard of this call")
    view.get_by_role("checkbox").click()
    emit("The offers", "Nobody was asked, and the bill now has: Gold Club")
    expect(view).to_contain_text("The server's own hint says that it only reads")
    view.get_by_label("Arguments").fill("<b>")
    view.page.wait_for_timeout(500)
    view.get_by_role("button", name="Emit the call").click()
    expect(view).to_contain_text("check_offers <b>")
