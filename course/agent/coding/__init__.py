"""A coding agent: a folder, its tools, and the rule that the tests decide. docs/coding.md describes it."""
