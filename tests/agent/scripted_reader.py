"""A stand-in for lesson 20's reader."""

import re

import numpy as np


def marks_a_number(question, passage):
    """Its tokens are words. It gives a number a confidence of 2, and any other word -2."""
    words = list(re.finditer(r"\w+", passage))
    logits = np.array([0.0, *(1.0 if word[0].isdigit() else -1.0 for word in words)])
    return logits, logits, np.arange(len(logits)) > 0, [(0, 0), *(word.span() for word in words)]
