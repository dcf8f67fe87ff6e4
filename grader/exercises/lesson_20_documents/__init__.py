"""The checks of lesson 20, one file an exercise."""

from grader.exercises.lesson_20_documents.best_span import BEST_SPAN
from grader.exercises.lesson_20_documents.bm25 import BM25
from grader.exercises.lesson_20_documents.find_quote import FIND_QUOTE
from grader.exercises.lesson_20_documents.pick_threshold import PICK_THRESHOLD

EXERCISES = [BM25, BEST_SPAN, PICK_THRESHOLD, FIND_QUOTE]
