"""The learner's functions that make the agent's decisions. `mine` has them, and so has a learner's package."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol

from course.agent.journal import Entry
from course.agent.messages import Json, Turn


class Parts(Protocol):
    """Each has the signature of the exercise of its name."""

    read_envelope: Callable[..., Turn]  # Lesson 6.
    dispatch: Callable[..., Json]  # Lesson 7.
    shape_result: Callable[..., str]
    needs_approval: Callable[..., bool]  # Lesson 10.
    approve: Callable[..., Entry]  # Lesson 11.
    carry_on: Callable[..., None]  # Lesson 16.

    # Lesson 18. Only MCP servers and the terminal need these.
    read_tool_result: Callable[..., Json]
    call_with_limits: Callable[..., Awaitable[Json]]
    screen_call: Callable[..., dict[str, str]]
    with_budget: Callable[..., Callable[..., Any]]
