"""Answers that are held to quotations. A script stands in for the model."""

import pytest

from course.agent import Chat, Documents, Quoting, Toolbox, asker, read_span, wrap
from course.agent.documents.quoting import DECLINED
from course.evals import judge_answer
from tests.agent.scripted_reader import marks_a_number
from tests.agent.servers import PARTS
from tests.conversations.scripted import calls, says

TEXTS = {
    "bags.md": "# Bags\nA bag may weigh\n21 kg. Batteries are never allowed in a bag.",
    "pets.pdf": "Contents\fA dog costs 48 euros.",
}
WEIGHT, DOG = "“A bag may weigh 21 kg.” (bags.md)", "“A dog costs 48 euros.” (pets.pdf, page 2)"


def clock() -> str:
    return "Noon"


def chat_on(turns, copy, others=(), **settings):
    documents, left, prompts = Documents(TEXTS, PARTS.bm25), iter(turns), []
    toolbox = Toolbox.of(reads=[documents.search_documents, *others], **settings)
    ask = asker(PARTS, lambda *prompt, **options: wrap("chat", next(left, says("It is fine."))), toolbox)
    quoting = Quoting(
        ask, lambda messages: prompts.append(messages[-1]["content"]) or copy, documents, PARTS.find_quote
    )
    return Chat(PARTS, quoting, toolbox), prompts


def words_shown(chat, question):
    chat.say(question)
    return [chat.shown(it) for it in chat.messages if it["role"] == "assistant" and it["content"]]


def searching(query):
    return calls("search_documents", query=query) | {"text": "It is free, I think."}


@pytest.mark.parametrize(
    ("copy", "shown"),
    [
        ('"a bag may weigh 21 kg"', WEIGHT),
        ("21 kg\nA bag may weigh", WEIGHT),
        ("A bag may weigh 21 kg. Cats are free. A dog costs 48 euros.", f"{WEIGHT}\n{DOG}"),
        ("allowed in a bag", "“Batteries are never allowed in a bag.” (bags.md)"),
        ("A bag may weigh 48 kg.", DECLINED),
        ("never", DECLINED),
        ("NONE", DECLINED),
        ("", DECLINED),
    ],
)
def test_only_whole_sentences_of_the_documents_are_shown(copy, shown):
    assert words_shown(chat_on([searching("bag dog")], copy)[0], "What about a bag and a dog?") == [shown]


@pytest.mark.parametrize("turn", [says("It is free."), calls("guess"), calls("search_documents"), searching("dog")])
def test_a_model_that_never_searches_or_never_stops_still_gets_to_quote(turn):
    assert words_shown(chat_on([turn] * 9, "48 euros")[0], "And my dog?") == [DOG]


def test_what_no_search_has_shown_is_not_quoted_or_sent():
    assert words_shown(chat_on([searching("batteries")], "48 euros")[0], "Batteries?") == [DECLINED]
    chat, prompts = chat_on([searching("dog")], "48 euros", permit=lambda call: "Not for you.")
    assert (words_shown(chat, "A dog?"), prompts) == ([DECLINED], [])


def test_a_later_question_is_read_with_the_models_query():
    chat, prompts = chat_on([searching("bag cost"), says(""), searching("dog cost")], "48 euros")
    chat.say("A bag's price?")
    chat.say("And a dog?")
    assert [it.rpartition("this? ")[2] for it in prompts] == ["A bag's price?", "And a dog? (dog cost)"]


def test_beside_other_tools_only_the_reply_to_a_search_is_held():
    assert words_shown(chat_on([says("Hello.")], "", [clock])[0], "Hi") == ["Hello."]
    assert words_shown(chat_on([searching("dog"), calls("clock")], "", [clock])[0], "When?")[-1] == "It is fine."
    assert words_shown(chat_on([calls("clock"), searching("dog")], "48 euros", [clock])[0], "A dog?") == [DOG]


def test_a_span_is_cut_from_its_passage():
    [passage] = Documents(TEXTS, PARTS.bm25).search("dogs")
    span = read_span(marks_a_number, PARTS.best_span, "How much?", passage)
    assert (span.text, span.confidence, span.passage.place) == ("48", 2, "pets.pdf, page 2")


def test_an_answer_is_judged_by_its_file_and_its_words():
    known, unknown = {"answer": "the Red Sea", "source": "a.md"}, {"answer": None, "source": None}
    given = [("sea.", "a.md"), ("Red Sea", "b.md"), ("a sea of the north wind", "a.md"), (None, None)]
    assert [judge_answer(known, *it) for it in given] == ["right", "wrong", "wrong", "missed"]
    assert [judge_answer(unknown, *it) for it in given] == ["wrong", "wrong", "wrong", "right"]
