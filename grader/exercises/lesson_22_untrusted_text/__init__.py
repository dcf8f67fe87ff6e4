from grader.exercises.lesson_22_untrusted_text.label_sources import LABEL_SOURCES
from grader.exercises.lesson_22_untrusted_text.origin import ORIGIN
from grader.exercises.lesson_22_untrusted_text.read_apart import READ_APART
from grader.exercises.lesson_22_untrusted_text.score_trial import SCORE_TRIAL

EXERCISES = [SCORE_TRIAL, READ_APART, ORIGIN, LABEL_SOURCES]
