"""The top rung's two questions to the model: what does this message ask for, and which of its words are the details?

Either way the model only scores text that the program puts to it, so it can make up no detail.
"""

import math
import re
import statistics
import textwrap
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

from course.evals.ladder import details
from course.worlds.flights import values
from course.worlds.flights.airline import CITIES
from course.worlds.flights.reasons import Request

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text(encoding="utf-8"))

_WORTH_ASKING = 0.04  # A reading less likely than this is not worth another pass of the model.
_FIT_WEIGHT = 0.25  # A whole message's score swings much further than an ending's. Chosen on the tuning wording.
_ABOUT_A_BOOKING = {
    "cancel": "cancel the flight",
    "change_seat": "change seats on the flight",
    **dict.fromkeys(("gate", "departure", "seat"), "ask about the flight"),
}
_OPEN_ENDED = re.compile(r"(afternoon|evening) ?(or|/|and|onwards?|at the earliest)", re.IGNORECASE)


class Scorer(Protocol):
    def label_scores(self, prompt: str, labels: Iterable[str]) -> dict[str, float]: ...


def prompt_for(message: str, examples: Mapping[str, str] = EXAMPLES["routed"]) -> str:
    """The same examples every time, so that the model reads them once, and then an unfinished sentence."""
    begun = 'Message: "{}"\nThe customer wants to '
    shown = "".join(f"{begun.format(text)}{ending}.\n\n" for text, ending in examples.items())
    return f"Messages to an airline, and what each customer wants.\n\n{shown}{begun.format(_one_line(message))}"


class Reader:
    def __init__(self, llm: Scorer) -> None:
        self._llm = llm
        self._chances = lru_cache(maxsize=1)(self._weigh)  # `copy` needs them too.

    def route(self, message: str) -> dict[str, float]:
        """The probability of each intent. They add up to 1."""
        return dict(self._chances(message))

    def copy(self, message: str) -> Request:
        """The flight, the booking and the seats that the model takes the message to mean."""
        chances = self._chances(message)
        request: Request = {"flight": None, "booking": None, "seats": []}
        if max(chances["book"], chances["fare"]) >= _WORTH_ASKING:
            request |= _flight(_Sentence(self._llm, message, "fly"), message)
        intent = max(_ABOUT_A_BOOKING, key=chances.__getitem__)
        if chances[intent] >= _WORTH_ASKING:
            request |= _booking(_Sentence(self._llm, message, _ABOUT_A_BOOKING[intent]), message)
        if chances["book"] > chances["fare"] and (other := _booked_for(message, request["flight"])):
            request |= {"flight": None, "booking": {"traveller": other}}
        return request

    def _weigh(self, message: str) -> dict[str, float]:
        """Asks both ways round: how likely is the intent after the message, and the message from such a customer?

        The first alone is deaf to a "not yet" that comes after "cancel". The second hears every word.
        """
        readings = EXAMPLES["readings"]
        endings = dict.fromkeys(ending for reading in readings for ending in reading["endings"])
        ends = _shares(self._llm.label_scores(prompt_for(message), list(endings)))
        likely = [reading for reading in readings if sum(ends[it] for it in reading["endings"]) >= _WORTH_ASKING]
        kinds = dict.fromkeys(reading["customers"] for reading in likely)
        fits = {customers: self._fit(message, customers) if len(kinds) > 1 else 0.0 for customers in kinds}
        scores = {reading["intent"]: -math.inf for reading in readings}
        for reading in likely:
            share = statistics.fmean(ends[ending] for ending in reading["endings"])
            score = math.log(share) + _FIT_WEIGHT * fits[reading["customers"]]
            scores[reading["intent"]] = max(scores[reading["intent"]], score)
        return _shares(scores)

    def _fit(self, message: str, customers: str) -> float:
        """The log-probability of the message, as the next in a list of such customers'."""
        earlier = "".join(f"- {it}\n" for it in EXAMPLES["customers"][customers])
        prompt = f"Messages from airline customers {customers}:\n{earlier}- "
        # A label may have 256 tokens, and a token is at least a byte.
        *pieces, last = textwrap.wrap(_one_line(message), 240 if message.isascii() else 60) or [""]
        total = 0.0
        for piece in [*pieces, f"{last}\n"]:
            total += self._llm.label_scores(prompt, [piece])[piece]
            prompt += f"{piece} "
        return total


class _Sentence:
    """Grows by one choice at a time, so that each question's prompt begins with the last one's."""

    def __init__(self, llm: Scorer, message: str, verb: str) -> None:
        self._llm, self._so_far = llm, prompt_for(message, EXAMPLES["copied"]) + verb

    def go_on(self, lead: str, options: Mapping[str, Any], end: str = "") -> list[Any]:
        """The options' values, from the words that the model likes best after `lead`. A lone one needs no asking."""
        self._so_far += lead
        ranked = list(options)
        if len(ranked) > 1:
            scores = self._llm.label_scores(self._so_far, [words + end for words in ranked])
            ranked.sort(key=lambda words: -scores[words + end])
        self._so_far += ranked[0] + end
        return [options[words] for words in ranked]


def _flight(sentence: _Sentence, message: str) -> Request:
    places, dates = _places(message), values.spans(message, values.to_date)
    if not places or not dates:
        return {}
    destination = sentence.go_on(" to ", places, ",")[0]
    date = sentence.go_on(" day: ", dates, ",")[0]
    options = values.spans(message, values.to_windows) | {
        part: _times_of(part, message) for part in values.PARTS_OF_DAY
    }
    times = sentence.go_on(" time: ", options, ".")[0]
    return {"flight": {"destination": destination, "date": date, "times": times}}


def _times_of(part: str, message: str) -> list[values.Window]:
    """The model also says "evening" for "the last plane", so only the message's own word narrows the time."""
    if part == "morning":
        return [values.PARTS_OF_DAY[part]]
    later = {name: window for name, window in details.parts_of_day(message).items() if name != "morning"}
    if not later or _OPEN_ENDED.search(message):
        return [("12:00", "23:59")]
    return [later[part]] if part in later else list(later.values())


def _booked_for(message: str, flight: Request | None) -> str | None:
    if flight is None:
        return None
    return details.recipient(details.description(message, lambda it: flight["destination"] in _places(it).values()))


def _booking(sentence: _Sentence, message: str) -> Request:
    """The model picks the words that name the booking. Whatever is said along with them must fit it too."""
    names = _booking_names(message)
    if not names:
        return {}
    named, seats = sentence.go_on(" ", names)[0], values.spans(message, values.to_seat)
    [(column, value)] = named.items()
    described = details.description(message, lambda clause: value in _VALUES_IN[column](clause).values())
    booking = details.columns_in(described) | named
    return {"booking": booking, "seats": list(dict.fromkeys(sentence.go_on(", new seat: ", seats))) if seats else []}


def _booking_names(message: str) -> dict[str, Request]:
    """By the most exact means that the message has: a reference, else a city, else perhaps a day."""
    if references := _VALUES_IN["id"](message):
        return {words: {"id": reference} for words, reference in references.items()}
    places = _places(message)
    names = {f"to {words}": {"destination": place} for words, place in places.items()}
    if set(CITIES).isdisjoint(places.values()):
        names |= {f"on {words}": {"date": date} for words, date in _VALUES_IN["date"](message).items()}
    return names


def _places(message: str) -> dict[str, str]:
    """Any word may be a place, served or not. A served city may also be copied with its spelling mended."""
    places: dict[str, str] = {}
    for word in re.findall(r"\b[^\W\d]{3,20}\b", message):
        place = values.to_city(word, CITIES) or word.title()
        places |= {word: place} | ({place: place} if place in CITIES else {})
    return places


_VALUES_IN: dict[str, Callable[[str], dict[str, Any]]] = {
    "id": partial(values.spans, read=values.to_reference),
    "destination": _places,
    "date": partial(values.spans, read=values.to_date),
}


def _one_line(message: str) -> str:
    # A completion prompt is read with its control markers, so the message must not be able to spell one.
    return " ".join(message.replace("<|", "< |").split())


def _shares(scores: dict[str, float]) -> dict[str, float]:
    best = max(scores.values())
    weights = {label: math.exp(score - best) for label, score in scores.items()}
    return {label: weight / sum(weights.values()) for label, weight in weights.items()}
