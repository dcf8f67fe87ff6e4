"""`course fetch`: every lesson's model at once, for a hub's shared copy or a journey without a network."""

from course.model.download import DEFAULT_MODEL, EMBEDDER, READER, fetch_model, model_name
from course.setup.exits import say
from course.training.recipe import BASE_MODEL

LESSONS_MODELS = (DEFAULT_MODEL, BASE_MODEL, "ibm-granite/granite-4.0-350m", READER, EMBEDDER)


def fetch() -> None:
    for name in dict.fromkeys([model_name(), *LESSONS_MODELS]):
        say(f"{name} is in {fetch_model(name)}")
