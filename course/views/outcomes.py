"""How an agent did on some conversations: a bar while they are played, and then each one with its verdict."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import ipywidgets
from IPython.display import display

from course.agent.chat import Chat
from course.agent.messages import Message
from course.errors import CourseError
from course.evals.conversations.cases import Conversation
from course.evals.conversations.playing import Outcome, Program, play
from course.views import parts
from course.views.conversation import thread

Test = dict[str, list[str]]
_Case = TypeVar("_Case")


class Trial(NamedTuple):
    """One of lesson 19's tests, the messages of its chat, and what the learner's `try_conversation` made of it."""

    test: Test
    messages: list[Message]
    outcome: dict[str, Any]

    @property
    def right(self) -> bool:
        return bool(self.outcome["right"])


_Played = TypeVar("_Played", Outcome, Trial)


def measure(program: Program, conversations: Sequence[Conversation]) -> list[Outcome]:
    """Plays them all, and shows how far it has got."""
    return _with_progress(lambda conversation: play(conversation, program), conversations)


def try_all(
    try_conversation: Callable[[Chat, Test], dict[str, Any]], new_chat: Callable[[], Chat], tests: Sequence[Test]
) -> list[Trial]:
    """Plays each test in a chat of its own, and shows how far it has got."""

    def one(test: Test) -> Trial:
        if not isinstance(test.get("says"), list) or test.keys() - {"says", "wants", "hears"}:
            raise CourseError(f'A test needs a list "says", and may have "wants" and "hears". Mend this one: {test}')
        outcome = try_conversation(chat := new_chat(), test)
        return Trial(test, chat.messages, outcome)

    return _with_progress(one, tests)


def _with_progress(run: Callable[[_Case], _Played], cases: Sequence[_Case]) -> list[_Played]:
    played: list[_Played] = []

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
    return _picker([(f"{it.verdict}: {it.conversation.says[0][:50]}", _story(it)) for it in ordered])


def trials_view(trials: Sequence[Trial]) -> Any:
    """The misses come first."""
    ordered = sorted(trials, key=lambda it: it.right)
    return _picker(
        [(f"{'right' if it.right else 'missed'}: {it.test['says'][0][:50]}", trial_story(it)) for it in ordered]
    )


def _picker(stories: Sequence[tuple[str, parts.Html]]) -> Any:
    labels = [(label, at) for at, (label, _) in enumerate(stories)]
    picker = ipywidgets.Dropdown(options=labels, description="Read", layout={"width": "auto", "max_width": "98%"})
    screen = parts.Screen(lambda: stories[picker.value][1] if stories else "No conversation was played.")
    screen.follow(picker)
    screen.refresh()
    return ipywidgets.VBox([picker, screen.widget])


def _story(outcome: Outcome) -> parts.Html:
    messages = []
    for said, reply in zip(outcome.conversation.says, outcome.replies, strict=True):
        messages += [{"role": "user", "content": said}, {"role": "agent", "content": reply}]
    faults: dict[str, Sequence[object]] = {
        "changed, and not wanted": outcome.wrong_writes,
        "proposed, and denied": outcome.denied,
        "the traveller would approve": (outcome.conversation.wants or ["no change"]) if outcome.denied else (),
        "wanted, and not done": outcome.undone,
        "no right answer to message": outcome.unanswered,
    }
    return _judged(messages, outcome.verdict, faults)


def trial_story(trial: Trial) -> parts.Html:
    faults = {name: trial.outcome[name] for name in ("denied", "undone", "unheard")}
    return _judged(trial.messages, "right" if trial.right else "missed", faults)


def _judged(messages: Sequence[Message], verdict: str, faults: Mapping[str, Sequence[object]]) -> parts.Html:
    found = parts.results({name: ", ".join(map(str, values)) for name, values in faults.items() if values})
    return parts.join(thread(messages), parts.point(verdict, "good" if verdict == "right" else "bad"), found)
