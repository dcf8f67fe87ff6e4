"""Trains the adapter that the course ships, with the reference answers. Run it again to go on after an interruption.

python -m grader.lessons.shipped_adapter [--work FOLDER]
"""

import argparse
import shutil
import sys
from pathlib import Path

from tqdm import tqdm

from course.errors import CourseError
from course.evals.conversations.programs import SECOND_ROUND_RECIPE, SHIPPED_ADAPTER, SHIPPED_RECIPE
from course.model.adapters import CONFIG_FILE, WEIGHTS_FILE
from course.training import Recipe, train
from course.worlds.flights.episodes import flight_episodes
from grader.engine.catalog import References


def train_flight_agent(
    recipe: Recipe, folder: Path, *, rare: bool = False, free: bool = False, start: Path | None = None
) -> None:
    parts = References()
    conversations = flight_episodes(parts.choose_seat, recipe.seed, branches=1, rare=rare, free=free)
    with tqdm(total=recipe.steps, unit="step", desc="Training", mininterval=5) as bar:
        for losses in train(parts, conversations, recipe, folder, start=start):
            bar.set_postfix(loss=f"{sum(losses[-20:]) / len(losses[-20:]):.4f}", refresh=False)
            bar.update(len(losses) - bar.n)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path("my_adapters/shipped"), help="where the checkpoint is kept")
    work = parser.parse_args().work
    second = work / "second_round"
    try:
        train_flight_agent(SHIPPED_RECIPE, work, rare=True)
        train_flight_agent(SECOND_ROUND_RECIPE, second, rare=True, free=True, start=work)
    except CourseError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. The same command goes on from here.")
    SHIPPED_ADAPTER.mkdir(exist_ok=True)
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        shutil.copyfile(second / name, SHIPPED_ADAPTER / name)
    print(f"The adapter is in {SHIPPED_ADAPTER}. {work} can be deleted.")


if __name__ == "__main__":
    main()
