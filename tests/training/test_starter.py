"""The made-up conversations must teach only what we want learnt."""

import itertools
import json
import re

import pytest

from course.model.adapters import WEIGHTS_FILE, read_adapter
from course.training.examples import calls_in
from course.training.recipe import BASE_MODEL, STARTING_ADAPTER
from course.training.starter.conversations import conversations
from course.training.starter.services import fields, services
from course.training.values import text_of

SERVICES = services()


def first(count, seed=0):
    return [episode for episodes in itertools.islice(conversations(seed), count) for episode in episodes]


@pytest.fixture(scope="module")
def episodes():
    return first(400)


def test_a_seed_gives_the_same_conversations():
    assert first(10) == first(10) != first(10, seed=1)


def test_every_tool_is_called_and_never_without_what_it_needs(episodes):
    needs = {it.find: set(it.needs or [it.key]) for it in SERVICES}
    needs |= {act.tool: {it.key, *act.needs, *act.defaults} for it in SERVICES for act in it.acts}
    calls = [call for episode in episodes for message in episode for call in calls_in(message)]
    assert {name for name, _ in calls} == needs.keys()
    assert all(needs[name] <= arguments.keys() for name, arguments in calls)


def test_an_argument_has_been_said_or_is_a_default_or_a_choice(episodes):
    unsaid = {value for it in SERVICES for act in it.acts for value in act.defaults.values()}
    unsaid |= {"True", *(value for field in fields().values() for value in field.meanings)}
    for episode in episodes:
        for at, message in enumerate(episode):
            before = " ".join(it["content"] for it in episode[:at]).lower().replace(",", "")
            for _, arguments in calls_in(message):
                for value in {str(it) for it in arguments.values()} - unsaid:
                    assert value.lower() in before or re.fullmatch("[2-9]", value), episode[: at + 1]


def test_a_reply_makes_up_no_long_number(episodes):
    for episode in episodes:
        for at, message in enumerate(episode):
            if message["role"] == "assistant":
                before = " ".join(map(text_of, episode[:at])).replace(",", "")
                assert all(number in before for number in re.findall(r"\d{3,}", message["content"])), episode[: at + 1]


def test_no_mark_of_a_template_is_left_and_results_are_json(episodes):
    for message in itertools.chain.from_iterable(episodes):
        if message["role"] == "tool":
            assert isinstance(json.loads(message["content"]), list | dict)
        else:
            assert not re.search(r"[][{}<>|]", message["content"])


def test_the_shipped_one_is_small_and_for_the_default_base():
    assert read_adapter(STARTING_ADAPTER).base == BASE_MODEL
    assert (STARTING_ADAPTER / WEIGHTS_FILE).stat().st_size < 20e6
