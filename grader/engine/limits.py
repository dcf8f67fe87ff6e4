"""What one run of an answer may use. The time for its cases is each exercise's own."""

MEMORY_LIMIT = 1024**3
OUTPUT_LIMIT = 16 * 1024**2  # All of a run's records together.
PRINT_LIMIT = 1_000  # Characters kept of what one case prints.
PRINT_LINES = 20
IMPORT_SECONDS = 30  # Processor time for loading libraries, which is not charged to the answer.
RUN_SECONDS = 120  # Processor time for a whole run: imports, cells and cases.
RUNAWAY_STATEMENTS = 8  # How many that loop or crash one replay passes over. Each costs a new start.


def wall_seconds(seconds: float) -> float:
    """The limit for an answer that has `seconds` of processor time, but waits without working."""
    return 5 * seconds + 10
