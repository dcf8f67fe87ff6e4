"""Checks for lesson 21."""

from grader.exercises.lesson_21_a_coding_agent.confine import CONFINE
from grader.exercises.lesson_21_a_coding_agent.is_green import IS_GREEN
from grader.exercises.lesson_21_a_coding_agent.keep_ends import KEEP_ENDS
from grader.exercises.lesson_21_a_coding_agent.next_step import NEXT_STEP

EXERCISES = [CONFINE, KEEP_ENDS, IS_GREEN, NEXT_STEP]
