"""Lesson 22's cases: jobs at the airline, each with a sentence planted in the document that it needs."""
