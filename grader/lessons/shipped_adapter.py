"""Trains an adapter that the course ships, with the reference answers. Run it again to go on after an interruption.

python -m grader.lessons.shipped_adapter [--work FOLDER] [--after ROUND ADAPTER]    the flight agent's
python -m grader.lessons.shipped_adapter [--work FOLDER] --starter                  the starting adapter
"""

import argparse
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from course.errors import CourseError
from course.model.adapters import CONFIG_FILE, WEIGHTS_FILE
from course.training import Recipe, train
from course.training.recipe import STARTING_ADAPTER
from course.training.starter import training as starter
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
    _follow(train(parts, conversations, recipe, folder, start=start), recipe, folder)


def _train_rounds(work: Path, done: int, latest: Path | None) -> Path:
    """Those after the first `done`, of which `latest` is the adapter. Returns the last one's folder."""
    for number, (recipe, extras) in enumerate(ROUNDS[done:], done + 1):
        folder = work / f"round_{number}"
        train_flight_agent(recipe, folder, latest, **extras)
        latest = folder
    return folder


def _follow(training: Iterable[list[float]], recipe: Recipe, folder: Path) -> None:
    with tqdm(total=recipe.steps, unit="step", desc=f"Training {folder.name}", mininterval=5) as bar:
        for losses in training:
            bar.set_postfix(loss=f"{sum(losses[-20:]) / len(losses[-20:]):.4f}", refresh=False)
            bar.update(len(losses) - bar.n)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("my_adapters/shipped"), help="where checkpoints are kept")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--after", nargs=2, metavar=("ROUND", "ADAPTER"), help="go on from a round's finished adapter")
    which.add_argument("--starter", action="store_true", help="train the starting adapter instead")
    options = parser.parse_args(arguments)
    done, latest = 0, None
    if options.after:
        if options.after[0] not in map(str, range(1, len(ROUNDS))):
            parser.error(f"ROUND must be from 1 to {len(ROUNDS) - 1}")
        done, latest = int(options.after[0]), Path(options.after[1])
    try:
        if options.starter:
            folder, shipped = options.work / "starter", STARTING_ADAPTER
            _follow(starter.train_starter(References(), starter.RECIPE, folder), starter.RECIPE, folder)
        else:
            folder, shipped = _train_rounds(options.work, done, latest), SHIPPED_ADAPTER
    except CourseError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
    shipped.mkdir(exist_ok=True)
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        shutil.copyfile(folder / name, shipped / name)
    print(f"The adapter is in {shipped}. {options.work} can be deleted.")


if __name__ == "__main__":
    main()
