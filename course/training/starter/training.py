"""How the starting adapter is trained."""

import os
from collections.abc import Generator
from typing import Any

from course.model import load_chat_format
from course.training.batches import pack
from course.training.emphasis import EmphaticTrainer, encode
from course.training.recipe import Recipe
from course.training.starter.conversations import conversations
from course.training.trainer import train_on

# It lists no tools, so that an adapter which starts from it is still told of any that has the same name.
RECIPE = Recipe(steps=760, tools=(), batch_tokens=640, learning_rate=0.014)


def train_starter(parts: Any, recipe: Recipe, folder: str | os.PathLike[str]) -> Generator[list[float], None, None]:
    """As `train`, on the made-up services and with the loss of `course train`."""
    chat = load_chat_format(recipe.base)
    encoded = ([encode(chat, episode, []) for episode in episodes] for episodes in conversations(recipe.seed))
    batches = pack(encoded, recipe.batch_tokens, whole=True)
    return train_on(batches, lambda: EmphaticTrainer(parts, recipe, chat), recipe, folder)
