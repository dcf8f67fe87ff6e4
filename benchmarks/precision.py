"""What int8 costs: its next-token probabilities against float32's, on the replies of the flight agent's episodes and
on prose.

    python benchmarks/precision.py [MODEL] [--adapter DIR]
"""

import argparse
import itertools
import os
from pathlib import Path

import torch

from course.model.adapters import read_adapter
from course.model.download import fetch_model, model_name
from course.model.local import Model
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References

PROSE = Path(__file__).parents[1] / "docs" / "learner.md"
TOKENS = 400
EPISODES = 3


def log_probabilities(name: str, adapter: str | None, precision: str) -> dict[str, torch.Tensor]:
    os.environ["COURSE_PRECISION"] = precision
    model = Model(name, fetch_model(name), read_adapter(adapter) if adapter else None)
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
    options = parser.parse_args()
    exact, rounded = (log_probabilities(options.model, options.adapter, it) for it in ("float32", "int8"))
    print("| Text | Tokens | Mean KL divergence | Same top token |\n" + "| --- " * 4 + "|")
    for kind, rows in exact.items():
        divergence = (rows.exp() * (rows - rounded[kind])).sum(-1).mean()
        agreement = (rows.argmax(-1) == rounded[kind].argmax(-1)).double().mean()
        print(f"| {kind} | {len(rows)} | {divergence:.4f} | {agreement:.1%} |")


if __name__ == "__main__":
    main()
