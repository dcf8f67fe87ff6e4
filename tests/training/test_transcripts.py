import pytest

from course.agent import Chat, Toolbox, was_said
from course.errors import CourseError
from course.training.transcripts import read_transcripts, transcript_of
from grader.engine.catalog import References
from tests.conversations.scripted import calls, says

WRITTEN = """person: 2 of Émile: the "new" one
call: order(title="Émile", copies=2)
agent: That is order 1.
person: And my account?
call: account()
agent: You have 1."""


def new_shop():
    orders = []

    def order(title: str, copies: int = 1):
        if copies > 5:
            raise ValueError("Too many.")
        orders.append(title)
        return {"order": len(orders), "each": 10 / copies}

    def account():
        return {"orders": len(orders), "pin": "7351"}

    return Toolbox.of(reads=[account], writes=[order], secret_keys=["pin"], was_said=was_said)


def read(text):
    return read_transcripts(References(), text, new_shop)


def contents(messages):
    return [(it["role"], it["content"], [call["function"] for call in it.get("tool_calls", [])]) for it in messages]


def test_an_example_is_what_a_chat_would_have_stored():
    turns = iter(
        [calls("order", title="Émile", copies=2), says("That is order 1."), calls("account"), says("You have 1.")]
    )
    chat = Chat(References(), lambda messages: next(turns), new_shop())
    for message in ('2 of Émile: the "new" one', "And my account?"):
        chat.talk(message, lambda move: True)
    first, second = read(f"{WRITTEN}\n\n{WRITTEN}")
    assert contents(first["messages"]) == contents(chat.messages)
    assert second == first
    assert "7351" not in str(first)
    assert read(transcript_of(chat.messages)) == [first]


@pytest.mark.parametrize(
    "typed",
    [
        WRITTEN.replace("\n", "\r\n"),
        f"\n \n{WRITTEN}\n\t\n\n",
        WRITTEN.replace("\n", "  \n    "),
        WRITTEN.replace("person:", "Person :").replace('"Émile"', "'Émile'"),
        WRITTEN.replace("\n", "\n# A remark.\n"),
    ],
)
def test_how_it_is_typed_changes_nothing(typed):
    assert read(typed) == read(WRITTEN)


@pytest.mark.parametrize(
    ("rest", "last"),
    [
        ('call: order(title="Emma", copies=9)\nagent: Sorry.', "Not done: Too many."),
        ('call: order(title="Emma", copies=0)\nresult: Not done: order', "Not done: order"),
        ('call: order(title="Unsaid")\nagent: Done.', '{"order": 1, "each": 10.0}'),
        ('call: order(title="Emma", copies=0)', None),
    ],
)
def test_a_result_is_the_tools_or_the_writers_and_a_last_call_has_none(rest, last):
    [example] = read(f"person: Emma\n{rest}")
    assert next((it["content"] for it in example["messages"] if it["role"] == "tool"), None) == last


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("agent: Hello", "Line 1: 'agent: Hello' cannot come here. Write person:"),
        ("person: Hi\n\nagent: Hello", "Line 1: Nothing answers 'Hi'"),
        ("person: Hi\nand more\nagent: Hello", "Line 2: 'and more' cannot come here"),
        ("person: Hi\nagent:", "Line 2: 'agent' cannot come here"),
        ("person: Hi\ncall: account()\nperson: Well?", "Line 3: .* Write result: or call: or agent:"),
        ("person: Hi\ncall: sell()", "Line 2: sell.* not among the tools"),
        ('person: Hi\ncall: order(title="a", copies="2")', "Line 2: .* does not fit order: copies"),
        *(
            (f"person: Hi\ncall: order({arguments})", "Line 2: .* is no call")
            for arguments in ('"a"', "title=“a”", "title=open('x')", "title='a', title='b'", "**{}", "copies=1e999")
        ),
        ('person: Hi\ncall: order(title="a", copies=0)\nagent: Done.', "Line 2: order failed. Mend the tool"),
        ("person: Hi\ncall: account()\nagent: You have 7351.", r"Line 3: .*'You have \[\?\].'.*\"orders\": 0"),
        ("Hi\n\nperson: Hi\nagent: Hello\n\nBye", r"(?s)Line 1: .*\nLine 6: "),
    ],
)
def test_a_fault_is_told_with_its_line(text, says):
    with pytest.raises(CourseError, match=says):
        read(text)
