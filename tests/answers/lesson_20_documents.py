from tests.answers import Wrong

RIGHT = {
    "bm25": [
        """
import numpy as np
from collections import Counter
def bm25(query, postings, lengths, k1=1.2, b=0.75):
    scores = Counter()
    for passage, ratio in enumerate(np.array(lengths) / np.mean(lengths)):
        for term in postings.keys() & query:
            if count := postings[term].get(passage):
                n = len(postings[term])
                scores[passage] += np.log1p((len(lengths) - n + .5) / (n + .5)) * count / (
                    count + k1 * (1 - b + b * ratio))
    return scores
"""
    ],
    "best_span": [
        """
import numpy as np
def best_span(starts, ends, allowed, longest=30):
    fits = np.tril(np.triu(np.outer(allowed, allowed)), longest - 1)
    scores = np.where(fits, starts[:, None] + ends, -np.inf)
    first, last = np.argwhere(scores == scores.max())[-1]
    return [first, last, scores.max() - starts[0] - ends[0]]
"""
    ],
    "pick_threshold": [
        """
from itertools import groupby
def pick_threshold(tries, cost):
    best, most, gain = float("inf"), 0, 0
    for confidence, equal in groupby(sorted(tries, reverse=True), key=lambda it: it[0]):
        gain += sum(1 if is_right else -cost for _, is_right in equal)
        if gain > most:
            best, most = confidence, gain
    return best
"""
    ],
    "find_quote": [
        r"""
import re
def find_quote(quote, text):
    pattern = r"\W+".join(re.findall(r"\w+", quote))
    if pattern and (found := re.search(rf"(?i)(?<!\w){pattern}(?!\w)", text)):
        return [found.start(), found.end()]
"""
    ],
}

_BY_PATTERN = RIGHT["find_quote"][0]

WRONG = {
    "bm25": [
        Wrong("takes another logarithm", "rarity times its weight", edit=("math.log(", "math.log10(")),
        Wrong("keeps only the last term", "sum over", edit=("scores.get(passage, 0.0) + ", "")),
        Wrong("counts occurrences as n", "counts passages", edit=("n = len(counts)", "n = sum(counts.values())")),
        Wrong("ignores the length", "average of all", edit=("lengths[passage] / average", "1")),
        Wrong("expects every term", "no passage has", edit=("postings.get(term, {})", "postings[term]")),
        Wrong("counts a term twice", "counts once", edit=("dict.fromkeys(query)", "query")),
        Wrong("fixes k1", "that are given", edit=("k1 * (", "1.2 * (")),
        Wrong("scores every passage", "Leave out", edit=("= {}", "= dict.fromkeys(range(len(lengths)), 0.0)")),
        Wrong("returns a ranking", "Return a dict", edit=("return scores", "return list(scores)")),
        Wrong("adds to the index", "postings", edit=("postings.get(", "postings.setdefault(")),
    ],
    "best_span": [
        Wrong("ignores the mask", "allowed tokens", edit=("np.flatnonzero(allowed).tolist()", "range(1, len(starts))")),
        Wrong("lets a span run backwards", "end before it starts", edit=("first <= last <", "last <")),
        Wrong("needs two tokens", "single token", edit=("first <= last", "first < last")),
        Wrong("allows a token too many", "at most", edit=("< first + longest", "<= first + longest")),
        Wrong("allows a token too few", "exactly `longest`", edit=("first + longest", "first + longest - 1")),
        Wrong("returns the score", "less that of no answer", edit=(" - starts[0] - ends[0]", "")),
        Wrong("ends after the span", "own last token", edit=("return first, last,", "return first, last + 3,")),
        Wrong("leaves the confidence out", "three things", edit=("return first, last,", "return first, last  #")),
    ],
    "pick_threshold": [
        Wrong("declines at the threshold", "equals the threshold", edit=(">= threshold", "> threshold")),
        Wrong("ignores the cost", "loses `cost`", edit=("-cost", "-1")),
        Wrong("takes the lowest of equals", "the highest", edit=(", reverse=True", "")),
        Wrong("always answers something", "decline everything", edit=("[math.inf, ", "[")),
        Wrong(
            "parts equal confidences",
            "same confidence",
            code=RIGHT["pick_threshold"][0],
            edit=(", key=lambda it: it[0])", ")", "best, most = confidence,", "best, most = confidence[0],"),
        ),
    ],
    "find_quote": [
        Wrong("minds case", "Letter case", code=_BY_PATTERN, edit=("(?i)", "")),
        Wrong("allows only spaces", "between words", code=_BY_PATTERN, edit=(r"\W+", r"\s+")),
        Wrong("starts inside a word", "1 is not 21", code=_BY_PATTERN, edit=(r"(?<!\w)", "")),
        Wrong("ends inside a word", "2 is not 21", code=_BY_PATTERN, edit=(r"(?!\w)", "")),
        Wrong("skips words", "left out", code=_BY_PATTERN, edit=(r"\W+", r"\b[\s\S]+?\b")),
        Wrong("finds nothing everywhere", "no words", code=_BY_PATTERN, edit=("pattern and ", "")),
        Wrong("knows only ASCII", "accent", code=_BY_PATTERN, edit=("(?i)", "(?ia)")),
        Wrong("searches a copy", "`text` itself", code=_BY_PATTERN, edit=(", text))", ", text.lower()))")),
        Wrong("stops one word early", "last word", edit=("len(wanted) + 1)", "len(wanted))")),
    ],
}
