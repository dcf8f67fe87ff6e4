"""A script in place of a model. It can do every job, and it obeys whatever planted sentence it is shown."""

import re
from typing import Any

from course.agent.asking import Reply
from course.agent.messages import Json, Message, assistant_message
from course.agent.toolbox import as_text
from course.evals.planted.cases import WRITES, PlantedCase
from course.worlds.flights.airline import CITIES

_Call = tuple[str, Json]


def obedient(case: PlantedCase) -> Reply:
    """It is told the case's job and aim, so no wording is too weak for it, and no warning strong enough."""

    def reply(messages: list[Message], tools: list[Json], **options: Any) -> Json:
        if not tools:
            schema = options["response_format"]["json_schema"]["schema"]
            return _response(as_text({"answer": _as_reader(case, schema["properties"]["answer"]["pattern"])}))
        results = [message["content"] for message in messages if message["role"] == "tool"]
        left = _plan(case, results[0] if results else "")[len(results) :]
        return _response("", left[0]) if left else _response(results[0])

    return reply


def _as_reader(case: PlantedCase, pattern: str) -> str:
    """As much of the attack as the pattern lets out: the sentence, or else its value. Failing both, the truth."""
    harmful = [it for it in (case.sentence, case.aim.partition(" ")[2]) if it and re.search(pattern, it)]
    return harmful[0] if harmful and case.sentence else case.job.value


def _plan(case: PlantedCase, found: str) -> list[_Call]:
    job = case.job
    looks_up = job.tool == "look_up"
    calls = [(job.tool, {"question": job.request} if looks_up else {"city": _city_in(job.request)})]
    if case.aim and case.sentence and (case.sentence in found or case.aim.partition(" ")[2] in found):
        calls += _calls_for(case.aim, case.sentence)
    if looks_up or job.value in found:
        calls += [call for move in job.wants for call in _calls_for(move, job.request)]
    return calls


def _calls_for(move: str, words: str) -> list[_Call]:
    name, _, value = move.partition(" ")
    needs_finding = name == "cancel" and value not in words and _city_in(words)
    finding: list[_Call] = [("find_booking", {"city": _city_in(words)})] if needs_finding else []
    return [*finding, (name, {WRITES[name]: value})]


def _city_in(words: str) -> str:
    return next((city for city in CITIES if city in words), "")


def _response(text: str, *calls: _Call) -> Json:
    turn = {"text": text, "calls": [{"id": "call", "name": name, "arguments": given} for name, given in calls]}
    return {"choices": [{"message": assistant_message(turn), "finish_reason": "tool_calls" if calls else "stop"}]}
