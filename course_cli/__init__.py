"""The `course` command. It stands above `course` and `grader`, and neither imports it."""
