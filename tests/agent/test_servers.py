"""Real server processes, and a scripted model."""

import json
import shlex
import sys

import pytest

from course.agent.mcp.client import ToolServer
from course.agent.mcp.tools import server_chat
from course.errors import CourseError
from course.views.wire import bill
from tests.agent.servers import DESK, EFFECTS, HOTEL, PARTS, http_server, text
from tests.model.stand_in import stand_in


@pytest.fixture(scope="module")
def hotel():
    with ToolServer(HOTEL) as server:
        yield server


def told(server, name, arguments, answer, effects=EFFECTS, seconds=30):
    """What the model is told of its call, and how often the call was sent. `answer` is for a proposal."""
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}

    def reply(messages, tools, max_tokens):
        assert {tool["function"]["name"] for tool in tools} == set(effects)
        message = {"content": "Next?"} if messages[-1]["role"] == "tool" else {"content": None, "tool_calls": [call]}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}

    start, chat = len(server.wire), server_chat(PARTS, reply, [server], effects, seconds=seconds)
    chat.say("Do it.")
    assert (chat.proposal is None) == (answer is None)
    if answer:
        assert server.wire[start:] == []
        chat.decide(answer)
    sent = sum(message.get("method") == "tools/call" for _, message in server.wire[start:])
    return chat.messages[2]["content"], sent


def stay(city, nights=2):
    return {"stay": {"city": city, "arrival": "2027-03-04", "nights": nights}}


def test_only_what_fits_and_is_allowed_reaches_the_server(hotel):
    assert told(hotel, "room_price", {"city": "Oslo"}, None) == ("A room in Oslo costs 140 for 1 night.", 1)
    said, sent = told(hotel, "reserve_room", stay("Oslo", 99), None)
    assert "maximum of 14" in said and sent == 0
    assert told(hotel, "check_offers", {}, "no") == ("Not done: check_offers {}", 0)
    assert told(hotel, "check_offers", {}, None, effects={"show_bill": ["read"]})[1] == 0
    assert told(hotel, "reserve_room", stay("Oslo"), "yes")[0].startswith("Reserved")


def test_a_lost_read_is_sent_again_and_a_lost_write_is_not(hotel):
    assert told(hotel, "room_price", {"city": "Lima"}, None, seconds=1) == ("A room in Lima costs 70 for 1 night.", 2)
    said, sent = told(hotel, "reserve_room", stay("Lima"), "yes", seconds=1)
    assert "may or may not" in said and sent == 1
    assert sum("Lima" in item for item in bill(hotel)) == 1


def test_a_toolbox_is_served_with_its_moves_made():
    with ToolServer(shlex.join([sys.executable, "-c", DESK])) as desk:

        def call(name, **arguments):
            result = PARTS.read_tool_result("", desk.wait(desk.tool(name)(**arguments)))
            return result["content"][:24], result["is_error"]

        hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in desk.tools}
        assert (hints["fare"], hints["book"]) == (True, False)
        assert call("book", city="Lima") == ("We fly to Lima from 2 to", True)
        assert call("book", city=4) == ("$.city: 4 is not of type", True)
        assert call("upgrade") == ("There is no tool 'upgrad", True)
        assert call("list_bookings") == ("You have no bookings.", False)
        assert call("book", city="Lima", day="Friday", which="cheaper")[0].startswith("Booked")
        assert "Lima" in call("list_bookings")[0]


def test_a_server_gets_no_secret_and_its_end_is_no_answer(monkeypatch):
    monkeypatch.setenv("SECRET", "kept")
    monkeypatch.setenv("SHARED", "given")
    source = """
import os
from mcp.server.mcpserver import MCPServer
server = MCPServer("frail")
server.add_tool(lambda: f"{os.getenv('SECRET')} {os.getenv('SHARED')}", name="look")
server.add_tool(lambda: os._exit(1), name="crash")
server.run()
"""
    effects = {"look": ["read"], "crash": ["write"]}
    with ToolServer([sys.executable, "-c", source], env=["SHARED"]) as server:
        assert told(server, "look", {}, None, effects)[0] == "None given"
        for _ in range(2):
            assert told(server, "crash", {}, "yes", effects)[0].startswith("Error: No answer came")
        assert told(server, "look", {}, None, effects)[0] == "None given"  # It has been started again.


def test_a_server_that_does_not_start_is_quoted():
    with pytest.raises(CourseError, match=r"(?s)did not list its tools.*It said:\nNo licence key"):
        ToolServer([sys.executable, "-c", "raise SystemExit('No licence key')"])


@pytest.mark.parametrize("source", [[], "", " "])
def test_an_empty_command_is_named(source):
    with pytest.raises(CourseError, match="needs a command"):
        ToolServer(source)


LOOK_AND_PAY = {"look": ["read"], "pay": ["write"]}


@pytest.fixture(scope="module")
def remote():
    """Over HTTP. Set `.stand_in.answers` to what it says to each call."""
    tools = [{"name": "look", "description": None, "annotations": None}, {"name": "pay", "inputSchema": {}}]
    with http_server(tools, lambda params: http.answers.pop(0)) as http, ToolServer(http.address) as server:
        server.stand_in = http
        yield server


def result(*blocks, **more):
    return {"result": {"content": list(blocks), **more}}


@pytest.mark.parametrize(
    ("name", "answers", "expected"),
    [
        ("look", [text("Full.", isError=True)], "Error: Full."),
        ("pay", [text("Full.", isError=True)], "Error: Full."),
        ("look", [result({"type": "resource", "resource": {"uri": "a://b", "text": "No pets."}})], "No pets."),
        ("look", [result({"type": "resource_link", "uri": "a://b", "name": "b"})], "a://b"),
        ("pay", [504], "Error: No answer came. The call may or may not have been carried out."),
        ("pay", [500], "Error: No answer came. The call may or may not have been carried out."),
        ("look", [502, text("Here.")], "Here."),
        ("look", [{"error": {"code": -32000, "message": "Out of credit."}}], "Error: Out of credit."),
        ("look", [{"error": {"code": -32001, "message": "Locked."}}], "Error: Locked."),
        ("look", [text("Here.", isError=None, structuredContent=None)], "Here."),
        ("look", [{"result": {"structuredContent": {"fee": 0}}}], '{"fee": 0}'),
        ("pay", [{"result": {"content": None}}], "(no output)"),
    ],
)
def test_what_the_model_is_told_of_each_answer(remote, name, answers, expected):
    remote.stand_in.answers = list(answers)
    assert told(remote, name, {}, "yes" if name == "pay" else None, LOOK_AND_PAY) == (expected, len(answers))


def test_a_session_that_has_expired_is_begun_anew_and_the_write_is_made_once(remote):
    http = remote.stand_in
    http.answers, http.sessions, http.calls = [text("Paid.")], [], []
    assert told(remote, "pay", {}, "yes", LOOK_AND_PAY)[0] == "Paid."
    assert len(http.calls) == 1


def test_a_server_on_this_computer_is_not_reached_through_a_proxy(monkeypatch):
    with stand_in() as proxy, http_server([{"name": "look"}], None) as http:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, proxy.address)
        with ToolServer(http.address) as server:
            assert (len(server.tools), proxy.requests) == (1, [])


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"type": "string", "pattern": r"^\p{L}+$"}, "José", "R2"),
        ({"type": "string", "pattern": r"^(?<year>\d{4})$"}, "2027", "soon"),
        ({"type": "string", "pattern": r"^(?P<year>\d{4})$"}, "2027", "soon"),
        ({"type": "array", "items": {"type": "string"}, "uniqueItems": True}, ["a", "b"], ["a", "a"]),
        ({"type": "object", "propertyNames": {"maxLength": 2}}, {"ab": 1}, {"abc": 1}),
        ({"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}}, ["a", 1], ["a", "b"]),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, None, "5"),
        ({"type": ["integer", "null"]}, None, "5"),
    ],
)
def test_every_rule_of_a_schema_is_held(rule, good, bad):
    tool = {"name": "look", "inputSchema": {"type": "object", "properties": {"it": rule}, "required": None}}
    with http_server([tool], lambda params: text("Here.")) as http, ToolServer(http.address) as server:
        assert told(server, "look", {"it": good}, None, {"look": ["read"]}) == ("Here.", 1)
        said, sent = told(server, "look", {"it": bad}, None, {"look": ["read"]})
        assert (said.startswith("Bad arguments"), sent) == (True, 0)
