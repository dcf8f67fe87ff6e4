"""The episodes that `speed.py` times: the lessons' own prompts, worlds and reference answers."""

import copy
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Unpack

from course.agent.messages import chat_tools
from course.evals.ladder.reader import Reader
from course.evals.ladder.tasks import make_tasks
from course.model.chat.messages import Prompt
from course.model.clients.local import LocalConnection
from course.model.local import Model
from course.model.speaker import ReplyOptions
from course.worlds.flights import CITIES, DAYS, Airline
from course.worlds.flights.tools import SYSTEM, booking_examples, flight_schemas, flight_tools
from course.worlds.maze.roles import ModelRoles
from course.worlds.maze.world import Maze
from grader.engine.catalog import reference


@dataclass
class Question:
    ids: list[int]
    new_tokens: int
    seconds: float
    request: dict[str, Any] | None = None


class Recorder(LocalConnection):
    """Notes each question. Where all the labels were scored, `generate` is asked to write only the best one."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.questions: list[Question] = []

    def reply(self, messages: Any, tools: Any = None, **options: Any) -> dict[str, Any]:
        started = time.perf_counter()
        response = super().reply(messages, tools, **options)
        seconds = time.perf_counter() - started
        request = copy.deepcopy({"messages": messages, "tools": tools, **options})
        ids = self._local.prompt_ids(messages, tools)
        self.questions.append(Question(ids, response["usage"]["completion_tokens"], seconds, request))
        return response

    def stream(self, prompt: Prompt, **options: Unpack[ReplyOptions]) -> Iterator[str]:
        started = time.perf_counter()
        text = "".join(super().stream(prompt, **options))
        self._note(started, prompt, options.get("prefill", ""), text)
        return iter([text])

    def label_scores(self, prompt: Prompt, labels: Iterable[str], prefill: str = "") -> dict[str, float]:
        started = time.perf_counter()
        scores = super().label_scores(prompt, labels, prefill)
        self._note(started, prompt, prefill, max(scores, key=scores.__getitem__))
        return scores

    def choose(self, prompt: Prompt, options: Iterable[str], prefill: str = "") -> str:
        started = time.perf_counter()
        chosen = super().choose(prompt, options, prefill)
        self._note(started, prompt, prefill, chosen)
        return chosen

    def _note(self, started: float, prompt: Prompt, prefill: str, reply: str) -> None:
        seconds = time.perf_counter() - started
        ids, (written,) = self._local._ids_and_endings(prompt, [reply], prefill)
        self.questions.append(Question(ids, len(written), seconds))


def book_flights(llm: Recorder, episodes: int) -> None:
    offered = flight_schemas("search_flights", "book_flight")

    def ask(messages: list[dict[str, Any]]) -> Any:
        return reference("read_envelope")(
            "chat", llm.reply(messages, chat_tools(offered), temperature=0, max_tokens=70)
        )

    def book(request: str) -> None:
        airline = Airline()
        tools = flight_tools(airline, "ada")

        def execute(call: dict[str, Any]) -> Any:
            return reference("dispatch")(
                call, offered, tools, lambda call: reference("authorize")("ada", call, airline), [].append
            )

        opening = [{"role": "system", "content": SYSTEM}, *booking_examples(), {"role": "user", "content": request}]
        reference("run_agent")(ask, execute, opening, max_steps=4)

    for city, day in zip(CITIES[:episodes], DAYS, strict=False):
        book(f"Book the evening flight to {city} on {day}.")


def explore_mazes(llm: Recorder, episodes: int) -> None:
    """The roles ask each distinct question once, so `generate` is not charged for repeats."""

    def rules(maze: Maze) -> Any:
        return reference("legal_moves")(maze.position, maze.shape, maze.walls)

    roles = ModelRoles(llm)
    for seed in range(episodes):
        reference("play_with_memory")(
            Maze(seed=seed, signs=True), rules, roles.player, roles.judge, roles.keeper, budget=300
        )


def read_requests(llm: Recorder, episodes: int) -> None:
    reader = Reader(llm)
    for task in make_tasks(episodes):
        reader.route(task.says[0])
        reader.copy(task.says[0])


EPISODES: dict[str, Callable[[Recorder, int], None]] = {"08": book_flights, "13": explore_mazes, "15": read_requests}
