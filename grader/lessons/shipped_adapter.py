"""Trains the adapter that the course ships, with the reference answers. Run it again to go on after an interruption.

python -m grader.lessons.shipped_adapter [--work FOLDER] [--after ROUND ADAPTER]
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from course.errors import CourseError
from course.model.adapters import CONFIG_FILE, WEIGHTS_FILE
from course.training import Recipe, train
from course.worlds.flights.agent import SHIPPED_ADAPTER
from course.worlds.flights.episodes import flight_episodes
from course.worlds.flights.toolbox import TOOLS
from grader.engine.catalog import References


class Round(NamedTuple):
    recipe: Recipe
    extras: dict[str, bool]  # For `flight_script`. Each round keeps the earlier ones, or they would be forgotten.


_EVERY_TURN = {"rare": True, "free": True, "changes": True}
ROUNDS = (
    Round(Recipe(steps=1200, tools=TOOLS, learning_rate=0.014), {"rare": True}),
    Round(Recipe(steps=420, tools=TOOLS, learning_rate=0.007, seed=1), {"rare": True, "free": True}),
    Round(Recipe(steps=260, tools=TOOLS, learning_rate=0.0055, seed=2), _EVERY_TURN),
    Round(Recipe(steps=320, tools=TOOLS, learning_rate=0.0045, seed=3), _EVERY_TURN | {"wary": True}),
)


def train_flight_agent(recipe: Recipe, folder: Path, start: Path | None = None, **extras: bool) -> None:
    parts = References()
    conversations = flight_episodes(parts.choose_seat, recipe.seed, branches=1, **extras)
    with tqdm(total=recipe.steps, unit="step", desc=f"Training {folder.name}", mininterval=5) as bar:
        for losses in train(parts, conversations, recipe, folder, start=start):
            bar.set_postfix(loss=f"{sum(losses[-20:]) / len(losses[-20:]):.4f}", refresh=False)
            bar.update(len(losses) - bar.n)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("my_adapters/shipped"), help="where checkpoints are kept")
    parser.add_argument("--after", nargs=2, metavar=("ROUND", "ADAPTER"), help="go on from a round's finished adapter")
    options = parser.parse_args(arguments)
    done, latest = 0, None
    if options.after:
        if options.after[0] not in map(str, range(1, len(ROUNDS))):
            parser.error(f"ROUND must be from 1 to {len(ROUNDS) - 1}")
        done, latest = int(options.after[0]), Path(options.after[1])
    try:
        for number, (recipe, extras) in enumerate(ROUNDS[done:], done + 1):
            folder = options.work / f"round_{number}"
            train_flight_agent(recipe, folder, latest, **extras)
            latest = folder
    except CourseError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
    SHIPPED_ADAPTER.mkdir(exist_ok=True)
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        shutil.copyfile(folder / name, SHIPPED_ADAPTER / name)
    print(f"The adapter is in {SHIPPED_ADAPTER}. {options.work} can be deleted.")


if __name__ == "__main__":
    main()
