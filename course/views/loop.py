"""The agent's loop with a person in place of the `while`: one button asks the model, and one runs its calls."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from course.agent.messages import Message, assistant_message
from course.evals.recorder import describe_result, describe_turn
from course.views import parts
from course.views.bookings import bookings_table, describe_change
from course.worlds.flights.airline import Airline

_Function = Callable[..., Any]


def loop_view(
    ask: _Function, executor_for: _Function, run_turn: _Function, write_results: _Function, opening: Sequence[Message]
) -> Any:
    """The last message of `opening` is the request. `executor_for(airline)` gives what runs one call."""
    return _Loop(ask, executor_for, run_turn, write_results, opening).widget


class _Loop:
    def __init__(
        self,
        ask: _Function,
        executor_for: _Function,
        run_turn: _Function,
        write_results: _Function,
        opening: Sequence[Message],
    ) -> None:
        self.ask, self.executor_for, self.run_turn, self.write_results = ask, executor_for, run_turn, write_results
        *self.preamble, request = opening
        self.request = ipywidgets.Text(request["content"], description="Request", layout={"width": "95%"})
        self.screen = parts.Screen(self._draw)
        self.ask_button = self.screen.button("Ask the model", self._ask)
        self.run_button = self.screen.button("Run its calls", self._run)
        buttons = [self.ask_button, self.run_button, self.screen.button("Start again", self._start)]
        self.widget = ipywidgets.VBox([self.request, parts.row(buttons), self.screen.widget])
        self.request.observe(lambda _change: self.screen.refresh(self._start), names="value")
        self.screen.refresh(self._start)

    def _start(self) -> None:
        self.airline = Airline()
        self.before = self.airline.bookings()
        self.history = [*self.preamble, {"role": "user", "content": self.request.value}]
        self.transcript = [parts.panel("person", self.request.value)]
        self.turns: list[dict[str, Any]] = []
        self._allow(ask=True, run=False)

    def _allow(self, ask: bool, run: bool) -> None:
        self.ask_button.disabled, self.run_button.disabled = not ask, not run

    def _ask(self) -> None:
        if self.ask_button.disabled:  # The second click of a double click is sent before the browser knows.
            return
        self.screen.show(self._page(parts.point("The model is writing…", "quiet")))
        turn = self.ask(self.history)
        self.turns.append(turn)
        self.history.append(assistant_message(turn))
        self.transcript.append(parts.panel(f"model, turn {len(self.turns)}", parts.code(describe_turn(turn)), "info"))
        self.before = self.airline.bookings()
        self._allow(ask=False, run=bool(turn["calls"]))

    def _run(self) -> None:
        if self.run_button.disabled:
            return
        results = self.run_turn(self.turns[-1], self.executor_for(self.airline))
        self.history += self.write_results("chat", results)
        for result in results:
            tone: parts.Tone = "bad" if result["is_error"] else "quiet"
            self.transcript.append(parts.panel("tool", parts.code(describe_result(result)), tone))
        self._allow(ask=True, run=False)

    def _point(self) -> parts.Html:
        if not self.turns:
            return parts.point("Nothing happens until you ask the model.")
        if not self.run_button.disabled:
            return parts.point("The model has emitted a call. It is only text until you run it.")
        if self.ask_button.disabled:
            return parts.point(f"Turn {len(self.turns)} has no calls, so the loop ends.")
        if change := describe_change(self.before, self.airline.bookings()):
            return parts.point(f"{change} The model does not know yet.", "good")
        return parts.point("The result is in the history. The model reads it only if you ask again.")

    def _draw(self) -> parts.Html:
        return self._page(self._point())

    def _page(self, point: parts.Html) -> parts.Html:
        history = parts.join(parts.heading("History"), *self.transcript)
        bookings = parts.join(parts.heading("Bookings"), bookings_table(self.airline.bookings(), self.before))
        return parts.join(point, bookings, history)
