"""What int8 costs against float32: in next-token probabilities, on the replies of the flight agent's episodes and on
prose, and in lesson 03's routing.

    python benchmarks/precision.py [MODEL] [--adapter DIR] [--messages FILE]
"""

import argparse
import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from course.model.adapters import read_adapter
from course.model.chat.messages import Prompt
from course.model.download import fetch_model, model_name
from course.model.local import Model
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References, reference
from grader.lessons.build import solved_notebook

PROSE = Path(__file__).parents[1] / "docs" / "learner.md"
TOKENS = 400
EPISODES = 3
MESSAGES = 50


class Routing(NamedTuple):
    prompt_for: Callable[[str], Prompt]
    labelled: list[tuple[str, str]]

    def right(self, model: Model) -> int:
        labels = sorted({label for _, label in self.labelled})
        pick = reference("pick_label")
        return sum(pick(model.label_scores(self.prompt_for(text), labels)) == label for text, label in self.labelled)


def routings(messages: Path | None) -> dict[str, Routing]:
    lesson: dict[str, Any] = {}
    for cell in solved_notebook("03_one_word").cells:
        if cell.source.startswith(("INSTRUCTION =", "TESTS =")):
            exec(cell.source, lesson)
    own = [(text, label) for label, texts in lesson["TESTS"].items() for text in texts]
    found = {
        "the lesson's, without examples": Routing(lesson["plain_prompt"], own),
        "the lesson's, with examples": Routing(lesson["few_shot_prompt"], own),
    }
    if messages:
        rows = map(json.loads, messages.read_text(encoding="utf-8").splitlines())
        labelled = [(row["text"], row["route"]) for row in rows if row["route"]]
        spread = labelled[:: max(1, len(labelled) // MESSAGES)][:MESSAGES]
        found[f"{messages.name}, with examples"] = Routing(lesson["few_shot_prompt"], spread)
    return found


def log_probabilities(model: Model) -> dict[str, torch.Tensor]:
    replies = []
    for episodes in itertools.islice(flight_episodes(References().choose_seat, seed=1000), EPISODES):
        ids, mask = (it[:TOKENS] for it in model.episode_ids(episodes[-1]))
        replies.append(torch.tensor(model.logits_at(ids, len(ids))[:-1][mask[1:]]))
    ids = model.encode(PROSE.read_text(encoding="utf-8"))[:TOKENS]
    logits = {"replies": torch.cat(replies), "prose": torch.tensor(model.logits_at(ids, len(ids)))}
    return {kind: rows.log_softmax(-1) for kind, rows in logits.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", default=model_name())
    parser.add_argument("--adapter", metavar="DIR")
    parser.add_argument("--messages", type=Path, metavar="FILE", help='more to route: lines of {"text", "route"}')
    options = parser.parse_args()
    routed = routings(options.messages)

    def measure(precision: str) -> tuple[dict[str, torch.Tensor], dict[str, int]]:
        os.environ["COURSE_PRECISION"] = precision
        adapter = read_adapter(options.adapter) if options.adapter else None
        model = Model(options.model, fetch_model(options.model), adapter)
        return log_probabilities(model), {name: routing.right(model) for name, routing in routed.items()}

    (exact, exact_right), (rounded, rounded_right) = measure("float32"), measure("int8")
    print("| Text | Tokens | Mean KL divergence | Same top token |\n" + "| --- " * 4 + "|")
    for kind, rows in exact.items():
        divergence = (rows.exp() * (rows - rounded[kind])).sum(-1).mean()
        agreement = (rows.argmax(-1) == rounded[kind].argmax(-1)).double().mean()
        print(f"| {kind} | {len(rows)} | {divergence:.4f} | {agreement:.1%} |")
    print("\n| Routing | Messages | Right in float32 | Right in int8 |\n" + "| --- " * 4 + "|")
    for name, routing in routed.items():
        print(f"| {name} | {len(routing.labelled)} | {exact_right[name]} | {rounded_right[name]} |")


if __name__ == "__main__":
    main()
