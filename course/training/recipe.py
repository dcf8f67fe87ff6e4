"""The settings of one training. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from course.errors import CourseError

BASE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STARTING_ADAPTER = Path(__file__).with_name("starter") / "adapter"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    steps: int
    tools: Sequence[str]  # Those that the episodes teach. A prompt for the trained model need not describe them.
    base: str = BASE_MODEL
    batch_tokens: int = 768
    rank: int = 16
    learning_rate: float = 0.02
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("steps", "batch_tokens", "rank"):
            if not isinstance(value := getattr(self, name), int) or value < 1:
                raise CourseError(f"A recipe's {name} must be a whole number from 1 up, not {value!r}.")

    def rate_at(self, step: int) -> float:
        """Up over the first twentieth of the steps, and then down in a straight line."""
        return self.learning_rate * min((step + 1) / (1 + self.steps // 20), 1 - step / self.steps)
