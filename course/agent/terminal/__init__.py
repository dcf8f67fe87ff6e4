"""The chat of a learner's package, in a terminal. docs/package.md describes it."""
