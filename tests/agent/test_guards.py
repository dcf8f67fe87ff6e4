import pytest

from course.agent import Toolbox, Unsettled, was_said
from course.agent.guards import held_to_facts
from course.views.conversation import thread
from tests.agent.test_functions import chat_on
from tests.conversations.scripted import calls


def desk(*bookings):
    def cancel(city: str = "", day: str = "") -> str:
        found = [it for it in bookings if city in it and day in it]
        if len(found) != 1:
            raise Unsettled("booking", "Which one?")
        return f"cancel {found[0]}"

    return Toolbox.of(writes=[cancel], apply=lambda move, key: "Done.", was_said=was_said)


@pytest.mark.parametrize(
    ("bookings", "said", "move", "reply"),
    [
        (["Lima Wednesday"], "cancel my Lima flight on Sat", None, "Which one?"),
        (["Lima Wednesday", "Lima Saturday"], "cancel my Lima flight on Sat", "cancel Lima Saturday", ""),
        (["Lima Wednesday"], "cancel my Lima flight at the weekend", None, 'I did not hear "Saturday"'),
        (["Lima Saturday"], "cancel Lima", "cancel Lima Saturday", ""),
        (["Lima Wednesday", "Lima Saturday"], "cancel Lima", None, "Which one?"),
    ],
)
def test_leaving_a_value_out_never_widens_a_write(bookings, said, move, reply):
    chat = chat_on(desk(*bookings), calls("cancel", city="Lima", day="Saturday"))
    assert chat.say(said).startswith(reply)
    assert (chat.proposal and chat.proposal["call"]["name"]) == move


def test_an_edited_call_is_shown_beside_what_the_model_emitted():
    chat = chat_on(desk("Lima Monday", "Lima Saturday"), calls("cancel", city="Lima", day="Saturday"))
    chat.say("cancel Lima")
    emitted, _, edited = str(thread(chat.messages[1:2])).partition("less what nobody said")
    assert "the model emits" in emitted and "Saturday" in emitted
    assert "Lima" in edited and "Saturday" not in edited


FACTS = '{"to": "Xiaoxue Li", "balance": "16104.40", "phone": "408-247-8880", "at": "2027-03-04 17:30", "id": "ZX41"}'


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("You have $16,104.40, and I paid Xiaoxue.", None),
        ("Call 408-247-8880 about ZX41 on 4 March at 5:30 pm.", None),
        ("Two things:\n1. Pay.\n2. Wait. Anything else?", None),
        ("You have $16,104.50.", "You have $[?]."),
        ("Call 408-247-8881 about ZX42, seat 14C.", "Call 408-247-[?] about [?], seat [?]."),
        ("I paid Maria in April.", "I paid [?] in [?]."),
    ],
)
def test_no_number_id_or_name_that_the_conversation_lacks_is_shown(reply, shown):
    assert held_to_facts(reply, FACTS) == (shown or reply)
