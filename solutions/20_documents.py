# %% [markdown]
# # 20. Documents
#
# The model has never read your files. In this lesson the program finds the right paragraph in a folder, and lets the
# answer be nothing but a quotation from it. If there is none to give, it says so.
#
# **You will build** `bm25`, `best_span` and `find_quote`. **Further:** `pick_threshold`.
# **Time:** {time}.
# **Download:** two more small models, 420 MB in all, when they are first used.

# %%
import math
import re
from collections import Counter

import numpy as np
from IPython.display import display

from course import connect, load_embedder, load_reader
from course.agent import Chat, Documents, Quoting, Toolbox, asker, read_folder, read_span, terms
from course.evals import judge_answer
from course.views import documents_view, results, table
from course.worlds.handbook import HANDBOOK, QUESTIONS
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## An answer out of nowhere
#
# The airline has a handbook: a folder of Markdown files. It comes with 30 questions and their known answers. A third of
# them have no answer in the handbook, as happens with people's real questions.

# %%
texts, _ = read_folder(HANDBOOK)
COUNT = 30
questions = QUESTIONS[:COUNT]
results({"files": ", ".join(texts), "changes.md": texts["changes.md"]})

# %% tags=["live"]
llm = connect()
desk = {"role": "system", "content": "You are our airline's help desk. Answer in one sentence."}
for known in questions[:2]:
    said = llm.chat([desk, {"role": "user", "content": known["question"]}], max_tokens=40)
    display(results({"asked": known["question"], "model": said, "handbook": known["answer"]}))

# %% [markdown]
# The model usually gives a number, in a sure voice, and the number is made up. A larger model could not know this
# airline's rules either. Nor can the whole folder go into every prompt, once it has a thousand pages.
#
# So the program searches first, and a model reads only what was found. This is called **retrieval-augmented
# generation**, or RAG. What is searched is **passages**, also called chunks: here, a paragraph each. A shorter piece
# would lose what its "it" refers to, and a longer one would bury the answer.
#
# {diagram from_question_to_quotation}
#
# ## Play: ask the handbook
#
# The **reader** is a small model that marks a **span** of a passage: some tokens in a row. Here it reads the first
# passage. Its **confidence** is a score, and below the **threshold** the program **declines** to answer.
#
# 1. Ask "What does it cost to bring a bicycle?". Then write "bike". Which step failed?
# 2. Ask "What is the fee for a horse in the hold?", and lower the threshold until you get an answer. Is it a true
#    quotation? Is it a true answer?

# %% tags=["live"]
reader = load_reader()
documents_view(Documents(texts, demo.bm25), reader, demo.best_span, questions[0]["question"])

# %% [markdown]
# ## Search by words
#
# The search needs no model. The program cuts each passage, with its headings, into **terms**: words in lower case and
# without their endings. It then notes, for each term, which passages have it and how often. These **postings** are like
# the index of a book, so a search need not read the passages again. What you search for is the **query**.

# %%
toy_postings = {"dog": {0: 1}, "bag": {1: 1}, "fee": {0: 1, 1: 1}}  # Of "dog fee" and "bag fee".
toy_lengths = [2, 2]
results({"the terms of 'Checked bags?'": terms("Checked bags?")})

# %% [markdown]
# **BM25** is the usual way to score a passage for a query. It has three ideas. A rare term says more than a common one.
# The tenth use of a term adds less than the second. And a long passage has many terms by chance, so each counts less.
#
# ### Exercise: `bm25` (medium, 15 minutes)
#
# `postings[term][passage]` is a term's `count` in the passage with that number, and is there only if it is 1 or more.
# `lengths[passage]` is the passage's `length` in terms. There are `N` passages, at least one, and `average` is their
# mean length. For a term that `n` passages have:
#
# ```
# rarity = ln(1 + (N - n + 0.5) / (n + 0.5))
# weight = count / (count + k1 * (1 - b + b * length / average))
# ```
#
# Return a dict from a passage's number to its score: the sum of `rarity * weight` over the terms of `query` that it
# has. Leave out passages that have none. A term that the query repeats counts once, and one that is not in `postings`
# adds nothing. Leave the arguments unchanged.
#
# ```python
# bm25(["dog", "fee", "horse"], toy_postings, toy_lengths)
# # about {0: 0.398, 1: 0.083}
# ```


# %% exercise="bm25"
def bm25(
    query: list[str],
    postings: dict[str, dict[int, int]],
    lengths: list[int],
    k1: float = 1.2,
    b: float = 0.75,
) -> dict[int, float]:
    """The score of each passage that shares a term with the query."""
    # BEGIN SOLUTION
    average = sum(lengths) / len(lengths)
    scores = {}
    for term in dict.fromkeys(query):
        counts = postings.get(term, {})
        n = len(counts)
        rarity = math.log(1 + (len(lengths) - n + 0.5) / (n + 0.5))
        for passage, count in counts.items():
            weight = count / (count + k1 * (1 - b + b * lengths[passage] / average))
            scores[passage] = scores.get(passage, 0.0) + rarity * weight
    return scores
    # END SOLUTION


# %% [markdown]
# ## Measure the search before anything reads
#
# No reader can quote a passage that it was not given. So measure the search alone. Its **recall** is the share of the
# questions with an answer for which it found the passage that holds the answer.
#
# Beside BM25 is search by meaning. An **embedding** is a list of numbers that a model gives a text. That model was
# trained so that texts of similar meaning get similar lists. Multiply two lists number by number and add up: the larger
# the sum, the closer the texts.

# %% tags=["live"] minutes=2
documents = Documents(texts, mine.bm25)
embed = load_embedder()
embeddings = embed([f"{passage.heading} {passage.text}" for passage in documents.passages])


def search_by_meaning(query: str, limit: int) -> list:
    closeness = embeddings @ embed([query])[0]
    return [documents.passages[number] for number in np.argsort(-closeness)[:limit]]


answerable = [known for known in questions if known["answer"]]
recalls = []
for way, search in {"BM25": documents.search, "embeddings": search_by_meaning}.items():
    lost = [
        known["question"]
        for known in answerable
        if not any(known["answer"] in passage.text for passage in search(known["question"], 1))
    ]
    recall = f"{len(answerable) - len(lost)} of {len(answerable)}"
    recalls.append({"search": way, "first passage right": recall, "not found": " ".join(lost)})
table(recalls)

# %% [markdown]
# BM25 fails where the question has other words than the handbook: "puppy" for "dog". Five questions were written that
# way on purpose, and embeddings find them. But a model must first read every passage, and it can blur exact names, such
# as `ZX41` and `ZX14`. Large systems often use both. We go on with BM25, which indexes 10,000 paragraphs in seconds.
#
# ## Hold the answer to the passage
#
# Given the right passage, a model can still change a number. Lesson 5 has the cure: a mask. Let the choices be the
# passage's own sentences, and the model can emit nothing else.

# %% tags=["live"]
for known in questions[1:3]:
    found = documents.search(known["question"], 1)[0]
    prompt = [{"role": "user", "content": f"{found.text}\n\n{known['question']}"}]
    said = llm.chat(prompt, choices=re.split(r"(?<=\.) ", found.text))
    display(results({"asked": known["question"], "under the mask": said}))

# %% [markdown]
# Both replies are quotations. But the handbook says nothing of surfboards, and the mask left no way to say so.
#
# The reader was trained for this one job, on questions with an answer and without. It takes in the question and the
# passage as one list of tokens. It emits no text, but two logits for each token: that the answer starts there, and that
# it ends there. Token 0 is a marker that stands for "no answer". The program masks all but the passage, and picks.
#
# {diagram start_and_end}
#
# ### Exercise: `best_span` (medium, 10 minutes)
#
# The three arrays have an entry for each token. `allowed` is `True` for the passage's tokens, which are one or more in
# a row and never include token 0. A span runs from token `first` to token `last`, both included, and has from 1 to
# `longest` tokens, all allowed. Its score is `starts[first] + ends[last]`.
#
# Return `(first, last, confidence)` for the span with the highest score, or for any of them if several tie. The
# confidence is its score less that of no answer, `starts[0] + ends[0]`, and may be below zero. Leave the arrays
# unchanged.
#
# ```python
# starts, ends = np.array([1.0, 9.0, 5.0, 0.0]), np.array([2.0, 0.0, 0.0, 4.0])
# best_span(starts, ends, np.array([False, False, True, True]))
# # (2, 3, 6.0)
# ```


# %% exercise="best_span"
def best_span(
    starts: np.ndarray, ends: np.ndarray, allowed: np.ndarray, longest: int = 30
) -> tuple[int, int, float]:
    """The best span's first and last token, and by how much it beats no answer."""
    # BEGIN SOLUTION
    tokens = np.flatnonzero(allowed).tolist()
    spans = [
        (first, last) for first in tokens for last in tokens if first <= last < first + longest
    ]
    first, last = max(spans, key=lambda span: starts[span[0]] + ends[span[1]])
    return first, last, float(starts[first] + ends[last] - starts[0] - ends[0])
    # END SOLUTION


# %% [markdown]
# ## When to decline
#
# Now every question gets a span and a confidence. `judge_answer` calls an answer *right* if it names the known file and
# shares about half of its words with the known answer, and otherwise *wrong*. Declining is *right* if the handbook has
# no answer. If it has one, the question is *missed*.

# %% tags=["live"] minutes=2
readings = []
for known in questions:
    found = documents.search(known["question"], 1)[0]
    readings.append((known, read_span(reader, mine.best_span, known["question"], found)))


def verdict_at(threshold: float, known: dict, span) -> str:
    if span.confidence < threshold:
        return judge_answer(known, None, None)
    return judge_answer(known, span.text, span.passage.source)


trades = []
for threshold in (-math.inf, -15, -10, 0, 10, 15, math.inf):
    verdicts = Counter(verdict_at(threshold, known, span) for known, span in readings)
    counts = {kind: verdicts[kind] for kind in ("right", "wrong", "missed")}
    trades.append({"threshold": threshold} | counts)
table(trades)

# %% [markdown]
# The first row never declines, and every one of its wrong answers is a true quotation. The last row always declines: it
# is never wrong, and of no use. In between, a higher threshold turns wrong answers into declines, and then right ones
# too. This handbook is short and plain, so one threshold can get rid of every wrong answer. On harder text none can.
#
# ### Exercise: `pick_threshold` (easy, 10 minutes, optional)
#
# Which row is best depends on what a wrong answer costs you. `tries` has a pair `(confidence, is_right)` for each
# question's span, in any order. An answer is given if its confidence is at least the threshold. Then a right one gains
# 1, and a wrong one loses `cost`. Declining gains and loses nothing.
#
# Return the threshold that gains most in all: one of the confidences, or `math.inf` to decline everything. Of those
# that gain the same, take the highest. `tries` may be empty. Leave it unchanged.
#
# ```python
# tries = [(9.0, True), (6.0, False), (4.0, True), (3.0, True)]
# pick_threshold(tries, cost=1)   # 3.0
# pick_threshold(tries, cost=3)   # 9.0
# ```


# %% exercise="pick_threshold"
def pick_threshold(tries: list[tuple[float, bool]], cost: float) -> float:
    """The lowest confidence at which to answer."""

    # BEGIN SOLUTION
    def gain(threshold: float) -> float:
        given = [is_right for confidence, is_right in tries if confidence >= threshold]
        return sum(1 if is_right else -cost for is_right in given)

    candidates = [math.inf, *sorted((confidence for confidence, _ in tries), reverse=True)]
    return max(candidates, key=gain)
    # END SOLUTION


# %% [markdown]
# A threshold always looks good on the questions that chose it. So choose on one half, and measure on the other.

# %% tags=["live"]
halves = {"first half, which chose it": readings[:15], "second half": readings[15:]}
tried = [
    (span.confidence, verdict_at(-math.inf, known, span) == "right")
    for known, span in readings[:15]
]
chosen = mine.pick_threshold(tried, cost=2)
outcomes = {
    half: dict(Counter(verdict_at(chosen, known, span) for known, span in some))
    for half, some in halves.items()
}
results({"threshold": round(chosen, 1)} | outcomes)

# %% [markdown]
# ## A citation that code checks
#
# An agent's model may be on a server that gives you no logits, and takes no mask. Then ask it to copy the sentence that
# answers, and check afterwards, as lesson 4 did. The program looks for the copy in the passages. If it is there, the
# program writes the **citation**, which is the file's name. The model is never trusted with that.
#
# `quote in text` will not do. It refuses a true copy that lacks a line break, and it finds "1 kg" in "21 kg".
#
# ### Exercise: `find_quote` (medium, 10 minutes)
#
# A word is what the regular expression `\w+` matches. Find the first place where `text` has the words of `quote`,
# whole, in order and with no other word between them. Letter case plays no part, nor does anything that is not a word.
#
# Return `(start, end)`, such that `text[start:end]` runs from the start of the first word to the end of the last.
# Return `None` if there is no such place, or if `quote` has no words.
#
# ```python
# find_quote("Weigh 21 kg.", "It may weigh\n**21** kg")   # (7, 22)
# find_quote("1 kg", "It may weigh 21 kg")                # None
# ```


# %% exercise="find_quote"
def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """Where the text says these very words, or None if it does not."""
    # BEGIN SOLUTION
    wanted = [word.lower() for word in re.findall(r"\w+", quote)]
    if not wanted:
        return None
    matches = list(re.finditer(r"\w+", text))
    words = [match[0].lower() for match in matches]
    for at in range(len(words) - len(wanted) + 1):
        if words[at : at + len(wanted)] == wanted:
            return matches[at].start(), matches[at + len(wanted) - 1].end()
    return None
    # END SOLUTION


# %% [markdown]
# ## Search as one more tool
#
# This is lesson 16's agent, with one tool and one rule. The tool, `search_documents`, gives your three best passages.
# The rule, `Quoting`, stands around `ask`. If the model would answer without a search, the program searches for the
# person's words. It then asks the model for a copy, and shows the whole sentence in which your `find_quote` finds it.
# Anything else is declined.

# %% tags=["live"] minutes=4
FOLDER = HANDBOOK  # Or one of your own, such as "~/notes", with .txt, .md and .pdf files.
my_questions = [known["question"] for known in questions[:3]]

my_texts, unread = read_folder(FOLDER)
for name, why in unread.items():
    print(f"Not read: {name}: {why}.")
my_documents = Documents(my_texts, mine.bm25)
toolbox = Toolbox.of(reads=[my_documents.search_documents])
ask = Quoting(asker(mine, llm, toolbox, max_tokens=40), llm.chat, my_documents, mine.find_quote)
for question in my_questions:
    chat = Chat(mine, ask, toolbox)
    chat.say(question)
    display(results({"asked": question, "reply": chat.shown(chat.messages[-1])}))

# %% [markdown]
# Whatever the model emits, no number here is made up. But the 360M model reads less well than the reader, which was
# trained for this. It may quote a true sentence about something else. The person can at least see that.
#
# Now try a folder and questions of your own. If you have set `COURSE_BASE_URL`, the passages go to that server. Outside
# the notebook, `grader package my_agent` writes this agent, and `python -m my_agent --documents FOLDER` runs it.
#
# ## Question
#
# A colleague says: "Code checks every quotation, so our help desk can no longer give a wrong answer." In three or four
# sentences: describe two different ways in which it still can, and say what you would measure to tell whether the
# search or the reading is at fault.

# %% [markdown] tags=["written"]
# **Model answer.** The check shows only that the words are in the file. The search may bring the wrong passage, or the
# handbook may have no answer, and a true sentence about dogs is then given for a horse. The reader may also mark the
# wrong words of the right passage, or the file itself may be out of date. I would measure the search's recall alone, on
# questions with known answers: if the right passage was found and the answer is wrong, the reading is at fault.
#
# **Rubric.** 1 point: two different ways in which a true quotation is a wrong answer, such as a wrong passage, a wrong
# span, a question with no answer, or a false document. 1 point: measures the search apart from the reading, by recall
# or by giving the reader the right passage.

# %% [markdown]
# ## Recap
#
# - Search first, and measure the search alone. A passage that is not found cannot be read.
# - A mask or a check makes every answer a quotation, and the program names its source. It can still be the wrong one.
# - A threshold trades wrong answers for missed ones. Measure both, with some questions that have no answer.
#
# **Read more.** The constants of `bm25` are the defaults of Lucene's
# [BM25Similarity](https://lucene.apache.org/core/9_12_3/core/org/apache/lucene/search/similarities/BM25Similarity.html),
# which credits Robertson and others (1994). The reader is deepset's
# [tinyroberta-squad2](https://huggingface.co/deepset/tinyroberta-squad2) (CC BY 4.0), trained on SQuAD 2.0, and the
# embeddings come from [all-MiniLM-L6-v2](https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2).
#
# **Next:** [21. A coding agent](21_a_coding_agent.ipynb), where the model writes code, and the tests judge it.

# %%
progress()
