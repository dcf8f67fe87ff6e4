import itertools
import json
import random

import pytest

from course.agent.toolbox import Toolbox, Unsettled
from course.errors import CourseError
from course.training.scripts.simulator import Script, Turn, simulate
from course.training.scripts.small_talk import made_up_names, script_with_small_talk
from course.training.scripts.templates import expand
from course.worlds.flights.episodes import flight_episodes, flight_script
from course.worlds.flights.toolbox import traveller_said
from grader.engine.catalog import reference

ORDER = Turn(call="order", says=["a <dish {dish}>", "some food"])
CLOSINGS = {"*:dish": "What?", "*": "More?"}


def cafe(rng):
    def order(dish=""):
        if not dish:
            raise Unsettled("dish", "We have soup.")
        return f"order {dish}"

    toolbox = Toolbox.of(reads=[], writes=[order], apply=lambda move, key: f"Done: {move}")
    return toolbox, lambda tool: {"dish": made_up_names(rng, 3)}


def first(conversations, count):
    return list(itertools.islice(conversations, count))


def calls_in(episode):
    for at, message in enumerate(episode):
        for call in message.get("tool_calls", ()):
            yield at, call["function"]["name"], json.loads(call["function"]["arguments"])


@pytest.mark.parametrize("rare", [False, True])
def test_the_flight_episodes_are_seeded_varied_and_only_copy(rare):
    extras = {"rare": rare, "free": rare, "changes": rare}
    conversations = first(flight_episodes(reference("choose_seat"), 1, branches=1, **extras), 120)
    assert conversations[:3] == first(flight_episodes(reference("choose_seat"), 1, branches=1, **extras), 3)
    sentences = flight_script(rare=True, changes=True).sentences
    cities = set()
    for episode in itertools.chain(*conversations):
        for at, _, arguments in calls_in(episode):
            cities.add(arguments.get("city", "").lower())
            assert all(traveller_said(value, episode[:at]) for value in arguments.values()), episode[: at + 1]
        assert {it["content"] for it in episode if it["role"] == "assistant"} <= {None, "", *sentences}
    assert len(cities) > 60


def test_a_new_domain_gets_small_talk_and_real_results():
    script = script_with_small_talk("Cafe.", [ORDER], CLOSINGS, {})
    episodes = [episode for [episode] in first(simulate(script, cafe), 200)]
    for episode in episodes:
        assert reference("ungrounded")(episode) == []
        for at, _, arguments in calls_in(episode):
            assert episode[at + 1]["content"].endswith(arguments.get("dish", "We have soup."))
            assert episode[at + 2]["content"] == ("More?" if arguments else "What?")
    assert {it["content"] for episode in episodes for it in episode} >= script.sentences


def test_a_job_may_repeat_its_call_and_a_turn_may_preface_the_closing():
    def next_course(call, outcome, subject):
        return {"dish": "tea"} if call[1]["dish"] == "soup" else None

    turns = [Turn(call="order", says=["the menu<dish=soup>"], preface="Enjoy.")]
    script = Script(system="", turns=turns, closings=CLOSINGS, denials=0, lengths=[1], repeat=next_course)
    [episode] = next(simulate(script, cafe))
    assert [arguments["dish"] for *_, arguments in calls_in(episode)] == ["soup", "tea"]
    assert episode[-1]["content"] == "Enjoy. More?" and "Enjoy. More?" in script.sentences


def test_after_an_aside_the_interrupted_job_goes_on():
    turns = [
        Turn(call="order", says=["<dish soup>"], after=["start"]),
        Turn(call="order", says=["<dish tea>"], after=["order:done"], aside=True),
        Turn(call="order", says=["again"], after=["order:done"], keep=["dish"]),
    ]
    script = Script(system="", turns=turns, closings=CLOSINGS, denials=0, lengths=[3])
    orders = {tuple(it["dish"].lower() for *_, it in calls_in(one)) for [one] in first(simulate(script, cafe), 40)}
    assert {it for it in orders if it[1] == "tea"} == {("soup", "tea", "soup")}


@pytest.mark.parametrize(
    ("turn", "closings", "message"),
    [
        ({"call": "order", "says": ["{drink}"]}, CLOSINGS, "needs {drink}"),
        ({"call": "pay", "says": ["the bill"]}, CLOSINGS, "no tool has that name"),
        ({"call": "order", "says": ["<size big>"]}, CLOSINGS, "those arguments"),
        ({"call": "order", "says": ["food"], "after": ["order:done"]}, CLOSINGS, "can come after 'start'"),
        ({"call": "order", "says": ["food"]}, {}, "no closing for 'order:dish'"),
        ({"call": "order", "says": ["[food|drink"]}, CLOSINGS, "has no partner"),
        ({"call": "order", "says": "food"}, CLOSINGS, "must be a list"),
        ({"call": "order", "says": ["food"], "after": "start"}, CLOSINGS, "must be a list"),
        ({"says": ["food"]}, CLOSINGS, "a call or a reply"),
    ],
)
def test_a_faulty_script_is_told_its_fault(turn, closings, message):
    with pytest.raises(CourseError, match=message):
        next(simulate(Script(system="", turns=[Turn(**turn)], closings=closings), cafe))


def test_a_phrase_that_holds_itself_is_refused():
    with pytest.raises(CourseError, match="never ends"):
        expand("{more}", {"more": ["{more}!"]}, random.Random(0))


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        *((it, True) for it in ("Tokyo", "March 3rd", "09:30", "cheaper", "window", "not K7Q2", "day after March 3rd")),
        *((it, False) for it in ("Lisbon", "Monday", "March 4th", "19:30", "K7Q3", "14C")),
    ],
)
def test_an_argument_that_nobody_said_is_left_out(value, kept):
    messages = [
        {"role": "user", "content": "tokio on the 3rd of march at 9.30"},
        {"role": "tool", "content": "You have K7Q2 to Lisbon, Monday 8 March, seat 14C."},
    ]
    assert traveller_said(value, messages) == kept
