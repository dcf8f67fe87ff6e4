"""What a learner calls from a notebook."""

from grader.learner import edits, tracebacks
from grader.learner.carried import mine
from grader.learner.checking import check, replay
from grader.learner.help import hint, reveal
from grader.learner.notebook import class_mode
from grader.learner.overview import progress

__all__ = ["check", "class_mode", "hint", "mine", "progress", "replay", "reveal"]

edits.of_this_kernel.follow()
tracebacks.shorten_from_now_on()
