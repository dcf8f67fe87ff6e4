"""What training makes of a conversation is still a true conversation."""

import json
from random import Random

import pytest

from course.training.examples import calls_in, read_examples
from course.training.questions import Questions
from course.training.refinements import Refinements
from course.training.swaps import Swaps
from course.training.values import Mentions, facts_by_reply, rows_in, text_of, with_numbers_as_given
from tests.training.shop import TITLES, call, calls, conversation, result, says, user, write


@pytest.fixture
def read(tmp_path):
    return lambda *conversations: read_examples(write(tmp_path / "file", *conversations))


@pytest.fixture
def examples(read):
    return read(*map(conversation, range(len(TITLES))))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("$1,700.00 in LOS GATOS.", ["1700", "los gatos"]),
        ("Katsu Los Gatos, 4,847.20", ["katsu los gatos", "4847.2"]),
        ('17000, 1700.5, 21,700, 9:1700, {"1700": 1}', []),
    ],
)
def test_a_value_is_found_as_people_write_it_and_never_inside_another(text, found):
    assert [value for value, _ in Mentions(["1700", "Los Gatos", "Katsu Los Gatos", "4847.2"]).find(text)] == found


def test_a_result_of_any_shape_has_rows():
    assert rows_in('{"ok": true, "a": [{"b": {"c": 1.50}}, {"b": {"c": 2}}]}') == [
        {"ok": "true", "a.b.c": "1.50"},
        {"ok": "true", "a.b.c": "2"},
    ]
    assert [*rows_in("Booked for Ada Byron, as K7Q2.")[0].values()] == ["Ada Byron", "K7Q2"]


def test_a_fact_is_what_a_reply_is_the_first_to_tell(examples):
    facts = facts_by_reply(examples[0].messages)
    assert {at: it.values for at, it in facts.items() if it.values} == {3: ["1200"], 5: ["B-417"], 11: ["May 11"]}


def test_a_swap_reaches_every_mention_and_leaves_choices_alone(examples):
    swaps, titles, prices = Swaps(examples), set(), set()
    for seed in range(30):
        [messages] = swaps.applied([examples[0].messages], Random(seed))
        [book] = json.loads(messages[2]["content"])["rows"]
        assert messages[0]["content"] == f"Have you {book['title'].lower()}, in soft covers?"
        assert calls_in(messages[1]) == [("find", {"title": book["title"], "cover": "soft"})]
        assert messages[3]["content"] == f"Yes, {book['title']} costs ${book['price']:,}."
        assert messages[5]["content"] == f"It is on {book['shelf']}."
        titles.add(book["title"])
        prices.add(book["price"])
    assert titles > {"Dracula", "Walden"}
    assert titles - set(TITLES)
    assert len(prices) > 15


@pytest.mark.parametrize(
    "messages",
    [
        [user("The whale one."), calls(call("find", title="Moby Dick"))],
        [user("Have you Moby Dick?"), calls(call("find", title="Moby Dick")), result(1), says("Moby and Dick are in.")],
        [user("Have you Émile?"), calls(call("find", title="Émile")), result(["Émile"]), says("Émile is in.")],
        [{"role": "system", "content": "Sell Dracula."}, user("Any."), calls(call("find", title="Dracula"))],
    ],
    ids=["worked out", "a short form", "escaped in a result", "from the system message"],
)
def test_a_value_stays_if_a_swap_would_make_the_conversation_false(messages, examples, read):
    [example] = read(messages)
    assert all(Swaps(examples).applied([example.messages], Random(it)) == [example.messages] for it in range(10))


def test_a_borrowed_question_is_answered_from_the_result_at_hand(examples):
    questions, messages = Questions(examples), examples[1].messages
    assert questions.branches(messages, Random(0)) == [[*messages[:4], user("Which shelf?"), says("It is on B-418.")]]
    asking = questions.with_last_yes(messages, Random(0))
    assert asking == [*messages[:6], user("Yes. When will it come?"), *messages[7:9], says("It comes on May 12.")]


def test_a_question_is_not_borrowed_where_a_yes_or_no_differs(examples, read):
    [signed] = read(conversation(1, signed=True))
    assert Questions(examples).branches(signed.messages, Random(0)) == []


def test_an_answer_with_a_number_that_is_worked_out_is_not_lent(read):
    lender, borrower = read([*conversation(1)[:4], user("Where?"), says("On B-418, 2 floors up.")], conversation(3))
    assert Questions([lender]).branches(borrower.messages, Random(0)) == []


@pytest.mark.parametrize(
    ("asked", "changes", "wanted"),
    [
        ("Two copies, bound?", {"cover": "hard", "copies": 2}, {"title": "Middlemarch", "cover": "hard", "copies": 2}),
        ("And Walden?", {"title": "Walden"}, {"title": "Walden", "cover": "soft"}),
        ("Dracula, bound?", {"cover": "hard"}, {"title": "Dracula", "cover": "hard"}),
        ("And its sequel?", {"title": "Walden"}, None),
        ("Any more?", {}, None),
    ],
)
def test_a_borrowed_change_keeps_the_other_arguments(read, asked, changes, wanted):
    again = calls(call("find", 2, **{"title": "Dracula", "cover": "soft"} | changes))
    lender, borrower = read([*conversation(3)[:4], user(asked), again], conversation(1))
    branches = Refinements([lender]).branches(borrower.messages, Random(0))
    expected = [([*borrower.messages[:4], user(asked)], [("find", wanted)])] if wanted else []
    assert [(branch[:-1], calls_in(branch[-1])) for branch in branches] == expected


def test_branches_share_their_conversations_swaps(examples):
    messages = examples[1].messages
    branch, whole = Swaps(examples).applied([*Questions(examples).branches(messages, Random(0)), messages], Random(0))
    assert branch[:4] == whole[:4] != messages[:4]
    assert json.loads(whole[2]["content"])["rows"][0]["shelf"] in text_of(branch[-1])


def test_a_reply_is_taught_to_spell_a_number_as_its_result_does():
    said = [user("Is it 12,500?"), calls(call("find", title="Emma")), result({"price": "12500.40"})]
    messages = [it | {"content": it["content"] or ""} for it in [*said, says("It is $12,500.40, of 1,000 in all.")]]
    assert with_numbers_as_given(messages) == [*messages[:3], says("It is $12500.40, of 1,000 in all.")]


def test_a_number_that_a_call_will_copy_keeps_its_comma():
    said = [user("Many."), says("1,700 copies?"), user("Yes."), calls(call("find", copies=1700)), result({"n": 1700})]
    messages = [it | {"content": it["content"] or ""} for it in said]
    assert with_numbers_as_given(messages) == messages


def on_floor(floor, copies):
    found = result({"title": "Walden", "floor": floor, "copies": copies})
    return [user("Walden?"), calls(call("find", title="Walden")), found, says("Yes."), user("Where?")]


@pytest.mark.parametrize(("floor", "copies", "told"), [(7, 3, ["7"]), (7, 7, []), (7, "7 left", []), (1, 3, [])])
def test_a_small_number_is_a_fact_if_only_one_field_has_it(read, floor, copies, told):
    [example] = read([*on_floor(floor, copies), says(f"On floor {floor}.")])
    assert facts_by_reply(example.messages)[5].values == told


def test_a_small_number_is_borrowed_and_swapped_like_any_value(read):
    lender, borrower = read([*on_floor(7, 3), says("On floor 7.")], [*on_floor(4, 9), says("Upstairs.")])
    [branch] = Questions([lender]).branches(borrower.messages, Random(0))
    assert branch[-1] == says("On floor 4.")
    floors = set()
    for seed in range(30):
        [messages] = Swaps([lender]).applied([branch], Random(seed))
        row = json.loads(messages[2]["content"])
        assert (messages[-1], row["copies"]) == (says(f"On floor {row['floor']}."), 9)
        floors.add(row["floor"])
    assert floors == {2, 3, 4, 5, 6, 7, 8}


def test_a_small_number_that_was_said_in_words_stays(read):
    [example] = read([user("Two, please."), calls(call("find", title="any", copies=2))])
    assert all(Swaps([example]).applied([example.messages], Random(it)) == [example.messages] for it in range(10))
