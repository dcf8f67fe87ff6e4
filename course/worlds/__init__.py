"""What agents act on. Checks build these worlds too, so none loads a model until it is asked to."""
