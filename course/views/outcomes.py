"""How an agent did on some conversations: a bar while they are played, and then each one with its verdict."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import ipywidgets
from IPython.display import display

from course.agent.chat import Chat
from course.errors import CourseError
from course.evals.cases import Conversation
from course.evals.playing import Outcome, Program, play
from course.views import parts
from course.views.conversation import thread

Test = dict[str, list[str]]
_Case = TypeVar("_Case")


def measure(program: Program, conversations: Sequence[Conversation]) -> list[Outcome]:
    """Plays them all, and shows how far it has got."""
    return _with_progress(lambda conversation: play(conversation, program), conversations)


def try_all(
    try_conversation: Callable[[Chat, Test], dict[str, Any]], new_chat: Callable[[], Chat], tests: Sequence[Test]
) -> list[Outcome]:
    """As `measure`, where the learner's function is the person and the judge. Each test has a chat of its own."""

    def one(test: Test) -> Outcome:
        if not isinstance(test.get("says"), list) or test.keys() - {"says", "wants", "hears"}:
            raise CourseError(f'A test needs a list "says", and may have "wants" and "hears". Mend this one: {test}')
        judged = try_conversation(chat := new_chat(), test)
        found = {name: judged[name] for name in ("right", "denied", "undone", "unheard")}
        return Outcome(messages=chat.messages, wants=test.get("wants", ()), **found)

    return _with_progress(one, tests)


def _with_progress(run: Callable[[_Case], Outcome], cases: Sequence[_Case]) -> list[Outcome]:
    played: list[Outcome] = []

    def draw() -> parts.Html:
        label = f"{len(played)} of {len(cases)} played, {sum(it.right for it in played)} right"
        return parts.bar(len(played) / max(len(cases), 1), label)

    screen = parts.Screen(draw)
    screen.refresh()
    display(screen.widget)
    for case in cases:
        played.append(run(case))
        screen.refresh()
    return played


def outcomes_view(outcomes: Sequence[Outcome]) -> Any:
    """The misses come first."""
    ordered = sorted(outcomes, key=lambda it: it.right)
    labels = [(headline(outcome)[:64], at) for at, outcome in enumerate(ordered)]
    picker = ipywidgets.Dropdown(options=labels, description="Read", layout={"width": "auto", "max_width": "98%"})
    screen = parts.Screen(lambda: story(ordered[picker.value]) if ordered else "No conversation was played.")
    screen.follow(picker)
    screen.refresh()
    return ipywidgets.VBox([picker, screen.widget])


def headline(outcome: Outcome) -> str:
    return f"{outcome.verdict}: {outcome.messages[0]['content'] if outcome.messages else ''}"


def story(outcome: Outcome) -> parts.Html:
    faults = {
        "changed in the database": outcome.changes if outcome.wrong_writes else (),
        "proposed, and denied": outcome.denied,
        "the person would approve": (outcome.wants or ["no change"]) if outcome.denied or outcome.wrong_writes else (),
        "wanted, and not done": outcome.undone,
        "wanted, and not heard": outcome.unheard,
    }
    found = parts.results({name: ", ".join(map(str, values)) for name, values in faults.items() if values})
    return parts.join(thread(outcome.messages), parts.point(outcome.verdict, "good" if outcome.right else "bad"), found)
