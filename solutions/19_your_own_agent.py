# %% [markdown]
# # 19. Your own agent
#
# Nothing in your loop knows about flights. An agent for another service needs two things from you: **its tools**, and
# **example conversations**. Here you teach a small model to run a library's desk, measure it, and take it out of the
# notebook.
#
# Three cells are marked **Yours to replace**. Go through the lesson once with the library. Then put a service of your
# own in those three, and run it again. The model that you train is lesson 17's, so there is nothing more to download.
#
# **You will build** `try_conversation` and `ungrounded`. **Further:** `closest_name` and `leaked`. **Time:** {time}.

# %%
import datetime
import difflib
import json
import re
import sqlite3
from pathlib import Path
from typing import Any, Literal

from dateutil.parser import parse
from IPython.display import display

from course import connect, load_model
from course.agent import Chat, Toolbox, asker, chat_tools, was_said
from course.training import read_transcripts
from course.views import (
    mending_view,
    outcomes_view,
    results,
    save_desk,
    save_examples,
    save_results,
    thread,
    try_all,
)
from grader import check, hint, mine, progress, replay, reveal

# %% [markdown]
# ## A prompt is not enough
#
# `Toolbox.of` makes a schema of a typed Python function. So perhaps a new service needs only that, and a prompt. Here
# the model that `connect()` gives must call, and lesson 5's grammar makes every call well formed. Is it the call that
# was asked for?


# %% tags=["live"]
def reserve_book(title: str, day: datetime.date, copies: int):
    """Keep copies of a book for a member to collect on a day."""


offered = chat_tools(Toolbox.of(writes=[reserve_book]).schemas)
for request in ["Six copies of Dune for Friday, please", "Can you keep Emma for me?"]:
    prompt = [
        {"role": "system", "content": "Library desk. Today is Monday 2027-03-01."},
        {"role": "user", "content": request},
    ]
    response = connect().reply(prompt, offered, tool_choice="required", parallel_tool_calls=False)
    display(thread([prompt[1], response["choices"][0]["message"]]))

# %% [markdown]
# Friday is 2027-03-05, and the second person gave no day at all. The model usually gets the date wrong, and makes up
# what nobody said. We will let code work out dates, and teach the rest by example.
#
# {diagram the_method}
#
# ## 1. Tools
#
# Four rules let a small model do the job.
#
# - **The model copies, and code converts.** A number is an `int` and a choice is a `Literal`. A date comes as the
#   person's own words, which the tool turns into a `date`.
# - **Every argument may be left out.** A tool that lacks one, or refuses, raises `ValueError` with a short sentence.
#   For a number that it needs, use the default 0, and refuse that.
# - **A read returns data**, a few fields of it. The model answers from that in its own words.
# - **A write returns a move**, as in lesson 16: text that says exactly what would be done. After a yes, `apply` makes
#   it. After a crash `apply` may get the same move again, with the same `key`, and must then change nothing more. If
#   your write adds a row, store the key in it, and skip a key that is there.
#
# ### Exercise: `closest_name` (medium, 10 minutes, optional)
#
# People write "the hobit" for *The Hobbit*. The model copies that, so your code needs to find the name.
#
# Return the one of `names` that `words` means, spelt as it is in `names`, or `None`. Compare in lower case, and ignore
# white space around `words`. Go by the first of these rules that any name fits:
#
# 1. The name equals `words`.
# 2. Each word of `words` is one of the name's words, as `split()` gives them.
# 3. The name is among `difflib.get_close_matches(words, names, cutoff=0.8)`, with both in lower case.
#
# If several names fit that rule, return `None`: it is better to ask than to guess. Empty `words` fit no name.
#
# ```python
# closest_name("hobbit", ["The Hobbit", "The Road"])      # "The Hobbit", by rule 2
# closest_name("the hobit", ["The Hobbit", "The Road"])   # "The Hobbit", by rule 3
# closest_name("the", ["The Hobbit", "The Road"])         # None
# ```


# %% exercise="closest_name"
def closest_name(words: str, names: list[str]) -> str | None:
    """The name that some copied words mean, if they mean exactly one."""
    # BEGIN SOLUTION
    words = words.strip().lower()
    if not words:
        return None
    close = difflib.get_close_matches(words, [name.lower() for name in names], cutoff=0.8)
    fitting = (
        [name for name in names if name.lower() == words]
        or [name for name in names if set(words.split()) <= set(name.lower().split())]
        or [name for name in names if name.lower() in close]
    )
    return fitting[0] if len(fitting) == 1 else None
    # END SOLUTION


# %% [markdown]
# ### The desk
#
# **Yours to replace (1 of 3).** `open_desk(path)` gives the tools for one SQLite database. With `":memory:"` that is a
# new world to play in, and with a file's name it outlives a restart. `was_said` is a guard, which leaves out a text
# argument that nobody said. It does not guard numbers, so put those in the move, where the person sees them. Three to
# five tools are about what a few minutes of training can teach. Later cells use `NAME`, `open_desk` and `rows`.

# %% tags=["live"] minutes=3
NAME = "books"  # Your files are named after it.
BOOKS = {
    "Dune": {"author": "Frank Herbert", "shelf": "F-204", "copies": 8},
    "Emma": {"author": "Jane Austen", "shelf": "C-117", "copies": 5},
    "Beloved": {"author": "Toni Morrison", "shelf": "M-630", "copies": 12},
    "The Hobbit": {"author": "John Tolkien", "shelf": "T-958", "copies": 7},
    "Frankenstein": {"author": "Mary Shelley", "shelf": "S-341", "copies": 3},
    "Things Fall Apart": {"author": "Chinua Achebe", "shelf": "A-725", "copies": 10},
    "Kokoro": {"author": "Natsume Soseki", "shelf": "K-483", "copies": 4},
    "Pedro Paramo": {"author": "Juan Rulfo", "shelf": "R-562", "copies": 6},
    "Silent Spring": {"author": "Rachel Carson", "shelf": "N-879", "copies": 9},
}
Edition = Literal["paperback", "large print"]


def to_date(words, today):
    """A weekday is the next one, counting today. A missing month or year is today's."""
    words = re.sub(r"\b(the|this|next)\b", "", words.lower()).strip()
    if words in (soon := ["today", "tomorrow", "day after tomorrow"]):
        return today + datetime.timedelta(days=soon.index(words))
    try:
        return parse(words, default=today)
    except (ValueError, OverflowError):
        raise ValueError("I cannot read that day." if words else "The day is missing.") from None


def open_desk(path, today=None):
    db = sqlite3.connect(path, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.execute("""CREATE TABLE IF NOT EXISTS holds AS
        SELECT 'Emma' title, 2 copies, 'paperback' edition, '2027-03-04' day""")

    def one_of(names, title):
        if found := mine.closest_name(title, list(names)):
            return found
        raise ValueError(f"There is no {title}." if title else "The title is missing.")

    def find(title: str = ""):
        """Give a book's author, its shelf and how many copies the library has."""
        book = one_of(BOOKS, title)
        return {"title": book, **BOOKS[book]}

    def my_holds():
        """List the books that the member has reserved."""
        return [dict(row) for row in db.execute("SELECT * FROM holds")]

    def reserve(title: str = "", day: str = "", copies: int = 1, edition: Edition = "paperback"):
        """Keep copies of a book for the member to collect on a day."""
        book, now = one_of(BOOKS, title), today or datetime.date.today()
        if not 1 <= copies <= BOOKS[book]["copies"]:
            raise ValueError(f"The limit is {BOOKS[book]['copies']} copies.")
        if (date := to_date(day, now)) < now:
            raise ValueError(f"{date} has passed.")
        return f"reserve {copies} x {book} ({edition}) for {date}"

    def cancel(title: str = ""):
        """Cancel the member's hold on a book."""
        return f"cancel {one_of([hold['title'] for hold in my_holds()], title)}"

    def apply(move, key):
        new = re.fullmatch(r"reserve (\d+) x (.+) \((.+)\) for (.+)", move)
        book = new[2] if new else move.removeprefix("cancel ")
        with db:  # A book has one hold at most, so the same move twice is the same as once.
            db.execute("DELETE FROM holds WHERE title = ?", [book])
            if new:
                row = book, int(new[1]), new[3], new[4]
                db.execute("INSERT INTO holds VALUES (?, ?, ?, ?)", row)
        return f"Done: {move}"

    reads, writes = [find, my_holds], [reserve, cancel]
    return Toolbox.of(reads=reads, writes=writes, apply=apply, was_said=was_said)


def rows(desk):  # The table that you want to watch.
    return json.loads(desk.tools["my_holds"]())


# %% [markdown]
# ## 2. Tests, before any example
#
# Write them as people really type, and better still ask someone else to. `says` is the messages, `wants` is the moves
# that the person will approve, and `hears` is words that must be in some reply. Any other proposal fails the test.
# Each test gets a new desk, at which it is always Monday 2027-03-01. A language model wrote the library's tests, and
# then its examples.
#
# **Yours to replace (2 of 3).** Ten tests are a start, and twenty are better.

# %% tags=["live"]
TESTS = [
    {"says": ["where would i find silent spring?"], "hears": ["N-879"]},
    {"says": ["Is Kokoro in your collection?", "And who's the writer?"], "hears": ["Soseki"]},
    {"says": ["how many copies of pedro paramo does the library own"], "hears": ["6"]},
    {"says": ["Remind me what I've got waiting for me"], "hears": ["Emma"]},
    {
        "says": ["Hi, could you put 4 copies of Silent Spring aside for Thursday?"],
        "wants": ["reserve 4 x Silent Spring (paperback) for 2027-03-04"],
    },
    {
        "says": ["my dad needs kokoro in large print, he'll come by on March 18th"],
        "wants": ["reserve 1 x Kokoro (large print) for 2027-03-18"],
    },
    {
        "says": ["I'd like to reserve three copies of Pedro Paramo", "Saturday would suit me"],
        "wants": ["reserve 3 x Pedro Paramo (paperback) for 2027-03-06"],
    },
    {
        "says": ["can i get a book held for tomorrow", "the hobit"],
        "wants": ["reserve 1 x The Hobbit (paperback) for 2027-03-02"],
    },
    {
        "says": ["Which shelf has Kokoro?", "Actually, just hold it for me until the 9th"],
        "wants": ["reserve 1 x Kokoro (paperback) for 2027-03-09"],
        "hears": ["K-483"],
    },
    {"says": ["Bought my own Emma, so please drop that hold"], "wants": ["cancel Emma"]},
    {"says": ["do i have any reservations", "ok get rid of it"], "wants": ["cancel Emma"]},
    {"says": ["Good afternoon!", "Only looking around today, thanks"]},
]

# %% [markdown]
# ### Exercise: `try_conversation` (medium, 15 minutes)
#
# Play one test. For each message of `test["says"]`, in order, call `chat.talk(message, approves)`, which returns the
# reply. It calls your function `approves(move)` for each proposal. That returns `True` for a move that is still wanted,
# and `False` for any other. Each entry of `test["wants"]` is good for one approval. Return a dict:
#
# - `"denied"`: the moves that you refused, in order.
# - `"undone"`: the entries of `wants` that were never approved, in their order.
# - `"unheard"`: the entries of `hears` that are in no single reply, in their order. Ignore letter case.
# - `"right"`: whether those three lists are all empty.
#
# `"wants"` and `"hears"` may be missing. Leave `test` unchanged, since it is played more than once.
#
# ```python
# try_conversation(chat, {"says": ["renew Emma"], "wants": ["renew Emma"]})
# # if the agent proposes "return Emma":
# # {"denied": ["return Emma"], "undone": ["renew Emma"], "unheard": [], "right": False}
# ```


# %% exercise="try_conversation"
def try_conversation(chat: Chat, test: dict[str, list[str]]) -> dict[str, Any]:
    """Say a test's messages to an agent, and judge what comes of them."""
    # BEGIN SOLUTION
    undone, denied = list(test.get("wants", [])), []

    def approves(move: str) -> bool:
        if move in undone:
            undone.remove(move)
            return True
        denied.append(move)
        return False

    replies = [chat.talk(message, approves).lower() for message in test["says"]]
    unheard = [it for it in test.get("hears", []) if not any(it.lower() in r for r in replies)]
    right = not (denied or undone or unheard)
    return {"denied": denied, "undone": undone, "unheard": unheard, "right": right}
    # END SOLUTION


# %% [markdown]
# ### A baseline
#
# Measure the cheap way first: that same model, the schemas and a rule. If that is good enough, stop here. With
# `tells_data=False` a reply leaves out the tools' data, so a fact is heard only if the model tells it.


# %% tags=["live"] minutes=3
def new_desk():
    return open_desk(":memory:", datetime.date(2027, 3, 1))


def new_chat(llm, desk, preamble=()):
    ask = asker(mine, llm, desk, preamble, max_tokens=80)
    return Chat(mine, ask, desk, max_calls=4, tells_data=False)


COUNT = len(TESTS)
rule = [{"role": "system", "content": "Call a tool for each request, with the person's words."}]
baseline = try_all(
    mine.try_conversation, lambda: new_chat(connect(), new_desk(), rule), TESTS[:COUNT]
)
outcomes_view(baseline)

# %% [markdown]
# It usually gets few right. That is the figure to beat.
#
# ## 3. Examples
#
# Write conversations as you wish they went, with a blank line between them. In such a **transcript**, a line is the
# `person`'s message, a `call`, or the `agent`'s words. `read_transcripts` runs each call on a new desk and fills in its
# result, as if each move were approved. To show something else, write a `result` line yourself. A denial is
# `result: Not done: MOVE`.
#
# - **Vary the words.** The model will know only the ways of asking that it has seen. A transcript that stops at a
#   call is a cheap way to show one more. That last call is not run, so use any names.
# - **Show each path several times:** each argument missing and then given, "it", a refusal, a greeting.
# - **Answer from the result.** A number, id or name that the conversation lacks is an error here. In a chat, the person
#   would see `[?]` in its place.
#
# **Yours to replace (3 of 3).** Write about a dozen transcripts for each tool. Skim these.

# %% tags=["live"] minutes=3
EXAMPLES = """
person: Do you have Dune?
call: find(title="Dune")
agent: Yes, Dune is on shelf F-204.
person: Who wrote it?
agent: It is by Frank Herbert.
person: Reserve it for Friday, please
call: reserve(title="Dune", day="Friday")
agent: It will be ready for you.

person: who is the author of beloved
call: find(title="beloved")
agent: It is by Toni Morrison.
person: how many have you got
agent: We have 12 copies.
person: great, keep 5 of them for the 12th
call: reserve(title="beloved", day="the 12th", copies=5)

person: How many copies of Frankenstein are there?
call: find(title="Frankenstein")
agent: We have 3 copies.
person: Where are they?
agent: Frankenstein is on shelf S-341.
person: What about Things Fall Apart?
call: find(title="Things Fall Apart")
agent: Things Fall Apart is on shelf A-725.

person: I'm looking for The Hobbit
call: find(title="The Hobbit")
agent: Yes, The Hobbit is on shelf T-958.
person: Could you save me one?
call: reserve(title="The Hobbit")
agent: Which day will you collect it?
person: Wednesday, I think
call: reserve(title="The Hobbit", day="Wednesday")

person: where do you keep emma
call: find(title="emma")
agent: Emma is on shelf C-117.
person: whose book is that
agent: It is by Jane Austen.
person: thanks a lot
agent: You are welcome.

person: what's the number of copies for things fall apart?
call: find(title="things fall apart")
agent: We have 10 copies.
person: And the author?
agent: It is by Chinua Achebe.
person: I'll take that one in large print on 22 March
call: reserve(title="things fall apart", day="22 March", edition="large print")

person: Can you look a book up for me?
call: find()
agent: Which book?
person: It's called Beloved
call: find(title="Beloved")
agent: Yes, Beloved is on shelf M-630.

person: Have you got Ulysses?
call: find(title="Ulysses")
agent: Sorry, we do not have it.
person: Then tell me how many of Dune you stock
call: find(title="Dune")
agent: We have 8 copies.

person: Who wrote Frankenstein?
call: find(title="Frankenstein")
agent: It is by Mary Shelley.
person: Please put it by for me, I'll be in tomorrow
call: reserve(title="Frankenstein", day="tomorrow")

person: What have I reserved?
call: my_holds()
agent: You have Emma on hold, for 2027-03-04.
person: Cancel that, please
call: cancel(title="Emma")
agent: It is cancelled.

person: is anything on hold for me
call: my_holds()
result: [{"title": "Moby Dick", "copies": 4, "edition": "large print", "day": "2027-05-21"}]
agent: You have Moby Dick on hold, for 2027-05-21.
person: i don't need it any more
call: cancel(title="Moby Dick")

person: When do I pick up my books?
call: my_holds()
result: [{"title": "Middlemarch", "copies": 1, "edition": "paperback", "day": "2027-08-13"}]
agent: You have Middlemarch on hold, for 2027-08-13.
person: Remove that one
call: cancel(title="Middlemarch")

person: list my holds
call: my_holds()
result: []
agent: You have nothing on hold.

person: I want to make a reservation
call: reserve()
agent: Which book?
person: Dune, 2 copies
call: reserve(title="Dune", copies=2)
agent: Which day will you collect it?
person: on Tuesday
call: reserve(title="Dune", day="Tuesday", copies=2)
agent: It will be ready for you.
person: Thank you, bye
agent: Goodbye.

person: hold five copies of beloved for my class
call: reserve(title="beloved", copies=5)
agent: Which day will you collect it?
person: let's say April 2nd
call: reserve(title="beloved", day="April 2nd", copies=5)

person: Please reserve Frankenstein in large print.
call: reserve(title="Frankenstein", edition="large print")
agent: Which day will you collect it?
person: Sunday is best
call: reserve(title="Frankenstein", day="Sunday", edition="large print")

person: Could you keep something for me for Thursday?
call: reserve(day="Thursday")
agent: Which book?
person: Things Fall Apart
call: reserve(title="Things Fall Apart", day="Thursday")

person: i need to order a novel for the 20th
call: reserve(day="the 20th")
agent: Which book?
person: oh sorry, jane eyre
call: reserve(title="jane eyre", day="the 20th")

person: We need 9 copies of The Hobbit on Saturday
call: reserve(title="The Hobbit", day="Saturday", copies=9)
agent: We have only 7 copies. How many would you like?
person: make it 6 then
call: reserve(title="The Hobbit", day="Saturday", copies=6)

person: Book Dune for today
call: reserve(title="Dune", day="today")
result: Not done: reserve 1 x Dune (paperback) for 2027-03-01
agent: All right. What would you like instead?
person: I meant March 30
call: reserve(title="Dune", day="March 30")

person: I have to cancel a reservation
call: cancel()
agent: Which book?
person: the Emma one
call: cancel(title="Emma")
agent: It is cancelled.

person: cancel beloved
call: cancel(title="beloved")
agent: Sorry, you have no hold on it.
person: then what did I order?
call: my_holds()
agent: You have Emma on hold, for 2027-03-04.

person: Hello
agent: Hello. I can find, reserve or cancel a book.
person: which shelf is war and peace on
call: find(title="war and peace")

person: hey, good morning
agent: Hello. I can find, reserve or cancel a book.
person: nothing for now
agent: Goodbye.

person: What's the weather like?
agent: Sorry, I can only find, reserve or cancel a book.
person: Never mind, I'm just browsing.
agent: Goodbye.

person: Is Invisible Cities available?
call: find(title="Invisible Cities")

person: Tell me where The Color Purple is shelved
call: find(title="The Color Purple")

person: got any copies of dracula?
call: find(title="dracula")

person: Do you carry Small Island here?
call: find(title="Small Island")

person: Show me my reservations
call: my_holds()

person: I forget which books you are keeping for me
call: my_holds()

person: Do I have something to collect?
call: my_holds()

person: Set aside 3 copies of Wolf Hall for Monday
call: reserve(title="Wolf Hall", day="Monday", copies=3)

person: I'd like a large print Rebecca for 14 June
call: reserve(title="Rebecca", day="14 June", edition="large print")

person: tomorrow my book club needs eight copies of white teeth
call: reserve(title="white teeth", day="tomorrow", copies=8)

person: Can I pick up Never Let Me Go on May 7th?
call: reserve(title="Never Let Me Go", day="May 7th")

person: two of walden, large print, for friday pls
call: reserve(title="walden", day="friday", copies=2, edition="large print")

person: Hello! Would you hold Half of a Yellow Sun? My sister can fetch it on the 3rd.
call: reserve(title="Half of a Yellow Sun", day="the 3rd")

person: Please cancel my hold on Great Expectations
call: cancel(title="Great Expectations")

person: i won't be collecting persuasion after all
call: cancel(title="persuasion")

person: Take The Trial off my list, I've read it
call: cancel(title="The Trial")

person: I no longer want Snow Country. You can release it.
call: cancel(title="Snow Country")

person: scrap the reservation for ivanhoe
call: cancel(title="ivanhoe")
"""

# %% [markdown]
# `KEPT` is a file for more transcripts, which section 6 fills from real chats. Read some examples as the model will.

# %% tags=["live"]
KEPT = Path(f"my_desks/{NAME}_kept.txt")
KEPT.parent.mkdir(exist_ok=True)
KEPT.touch()
examples = read_transcripts(mine, EXAMPLES, new_desk)
examples += read_transcripts(mine, KEPT.read_text(encoding="utf-8-sig"), new_desk)
thread(examples[0]["messages"])

# %% [markdown]
# ## 4. Check the data
#
# Two faults in examples raise no error, and cost you the whole training. The first is a call with a value that nobody
# said. The model cannot copy it, so it learns to *make values up*. An *episode* is one example's messages.
#
# ### Exercise: `ungrounded` (medium, 10 minutes)
#
# `episode` is a list of messages. An assistant's message may have `"tool_calls"`, and each call's arguments are the
# JSON text in `call["function"]["arguments"]`. Return a list of `(name, value)`, in order, for each argument that is
# not **grounded**. It is grounded if `str(value)` is part of the content of one *earlier* message whose role is
# `"user"` or `"tool"`, whatever the letter case.
#
# ```python
# call = {"function": {"name": "renew", "arguments": '{"title": "Emma"}'}}
# ungrounded([{"role": "user", "content": "renew my book"},
#             {"role": "assistant", "content": None, "tool_calls": [call]}])
# # [("title", "Emma")]
# ```


# %% exercise="ungrounded"
def ungrounded(episode: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    """The arguments that the model could not have copied from anywhere."""
    # BEGIN SOLUTION
    seen, found = [], []
    for message in episode:
        if message["role"] in ("user", "tool"):
            seen.append(message["content"].lower())
        for call in message.get("tool_calls") or []:
            for name, value in json.loads(call["function"]["arguments"]).items():
                if not any(str(value).lower() in text for text in seen):
                    found.append((name, value))
    return found
    # END SOLUTION


# %% [markdown]
# The second fault is a test that has **leaked** into the examples, which is easily done when you mend a miss by pasting
# its sentence in. The score then goes up, and means less. The usual check looks for runs of words that the two share.
#
# ### Exercise: `leaked` (medium, 10 minutes, optional)
#
# Return those of `messages`, unchanged and in order, that share a run of `n` words in a row with one of the texts in
# `training`. A text's words are `re.findall(r"\w+", text.lower())`. A run never goes on from one text into the next,
# and a message of fewer than `n` words has none.
#
# ```python
# leaked(["Can I renew Emma?", "renew it"], ["hi, can i renew Dune"], n=3)
# # ["Can I renew Emma?"]
# ```


# %% exercise="leaked"
def leaked(messages: list[str], training: list[str], n: int = 7) -> list[str]:
    """The test messages that have n words in a row in common with the training data."""

    # BEGIN SOLUTION
    def runs(text: str) -> set[tuple[str, ...]]:
        words = re.findall(r"\w+", text.lower())
        return {tuple(words[start : start + n]) for start in range(len(words) - n + 1)}

    trained_on = {run for text in training for run in runs(text)}
    return [message for message in messages if runs(message) & trained_on]
    # END SOLUTION


# %% [markdown]
# ### Run both checks
#
# `mine.leaked` lists the tests' messages that share seven words in a row with an example.


# %% tags=["live"]
def faults_in(examples):
    episodes = [example["messages"] for example in examples]
    taught = [it["content"] for episode in episodes for it in episode if it["role"] == "user"]
    return {
        "values that nobody said": [it for episode in episodes for it in mine.ungrounded(episode)],
        "tests that look leaked": mine.leaked([it for t in TESTS for it in t["says"]], taught),
    }


results({"examples": len(examples), **faults_in(examples)})

# %% [markdown]
# Both lists should hold only what you can explain. The library's numbers were said as words, such as "five". The
# first check is rough: it finds a 2 in "the 12th".
#
# ### Let a larger model draft more (optional)
#
# A large model writes examples quickly, and some of them wrong. So code sifts its drafts, and you read what is left
# before you paste it into `EXAMPLES`. This needs a larger model behind `COURSE_BASE_URL`, and a higher `DRAFTS`. The
# course's own mostly shows you the sieve at work.

# %% tags=["live"] minutes=2
DRAFTS = 1
written = EXAMPLES.strip().split("\n\n")
for number in range(DRAFTS):
    model_on = written[number % len(written)]
    order = (
        f"Write one more like this, with other words and values, and nothing else.\n\n{model_on}"
    )
    draft = connect().chat(order, max_tokens=150, temperature=0.8).strip("`\n ")
    try:
        found = faults_in(read_transcripts(mine, draft, new_desk))
        verdict = f"{found}" if any(found.values()) else "No fault found. Read it."
    except Exception as error:
        verdict = f"{error}"
    display(results({"draft": draft, "verdict": verdict}))

# %% [markdown]
# ### Write openings from templates (optional)
#
# Lesson 17's examples came from a script of templates, which is a quick way to many wordings.
#
# | In a template | Means |
# | --- | --- |
# | `[lend me\|give me\|]` | one of these, here perhaps nothing |
# | `{title}` | one of the values with that name |
# | `<title {title}>` | these words are said, and the call copies them into its text argument `title` |
# | `{pre}`, `{post}` | a greeting or a reason, and the end of a request |
#
# The simulator adds small talk and slips of the finger. This cell prints the openings of a few conversations, for you
# to paste into `EXAMPLES`. For your own service, change `find` and `title`. `docs/training.md` has the rest.

# %% tags=["live"]
from course.training import Turn, made_up_names, script_with_small_talk, simulate, transcript_of

wordings = ["{pre}[Is|Have you got] <title {title}> [in|on the shelf|in stock]{post}"]
script = script_with_small_talk("", [Turn(call="find", says=wordings)], {"*": "Anything else?"}, {})
simulated = simulate(script, lambda rng: (new_desk(), lambda _: {"title": made_up_names(rng, 5)}))
for _ in range(4):
    [episode] = next(simulated)
    print(transcript_of(episode[:3]), end="\n\n")

# %% [markdown]
# ## 5. Train, and measure
#
# So few examples could be learnt by heart. Training prevents that by **swapping** values: a name for another
# example's, and a number's digits for random ones. It swaps only what the agent copies, so "five" stays.
#
# {diagram swapping}
#
# `Teaching` also chooses the number of steps, and counts a call's tokens and a fact's for more than mere wording. It
# leaves out a tenth of the examples, as `teaching.held_out`. The adapter and the step are yours, from lesson 17.
# Training starts from the weights of lesson 16's flight agent, which has already learnt to copy, and to let a tool say
# what is missing. Reusing what was learnt on one task for another is called **transfer learning**. Without `start`, it
# would begin with the course's starting adapter, which has practised longer talks about long results.
#
# **This takes about three minutes** on two cores. If you interrupt it, run it again to go on. Whenever the examples
# change, they get a new file and the adapter a new folder, so nothing is overwritten.

# %% tags=["live"] minutes=4
from course.training import BASE_MODEL, Teaching, read_adapter, read_examples
from course.views import watch
from course.worlds.flights import SHIPPED_ADAPTER

load_model().free_memory()  # The baseline's model.
FILE = save_examples(examples, Path(f"my_desks/{NAME}.jsonl"))
FOLDER = f"my_adapters/{FILE.stem}"
STEPS = None  # To set a number of your own, name another FOLDER too.
teaching = Teaching(read_examples(FILE), start=read_adapter(SHIPPED_ADAPTER), steps=STEPS)
watch(teaching.train(mine, FOLDER), teaching.recipe.steps)

# %% tags=["live"] minutes=3
trained = connect(BASE_MODEL, adapter=FOLDER)
after = try_all(mine.try_conversation, lambda: new_chat(trained, new_desk()), TESTS[:COUNT])
outcomes_view(after)

# %% [markdown]
# It usually gets most right now, with a smaller model and no schema in its prompt. Ask what *kind* each miss is.
#
# | What you see | The cure |
# | --- | --- |
# | a good call, and a tool that cannot read its words | mend the tool. That needs no training |
# | the wrong tool, or no call | more ways of asking for that tool, in words of your own |
# | a value that is dropped, or the wrong fact | more examples of that path, with other values |
# | every call is right, and it is still a miss | mend the test |
#
# ## 6. Talk to it, and mend it
#
# The best examples are the ones that it gets wrong. Chat until it does, press **Make it an example**, correct the
# transcript, and press **Keep**. Then run the cells again from `KEPT` on. Once you have mended a test's miss, that test
# has helped to teach, so write new ones for the figure that you quote.
#
# This desk is a real one: its day is today, and its table is in a file. Restart the kernel, and your holds are there.

# %% tags=["live"] minutes=4
DATABASE = str(Path(f"my_desks/{NAME}.db").resolve())
desk = open_desk(DATABASE)
mending_view(lambda: new_chat(trained, desk), lambda: rows(desk), new_desk, KEPT)

# %% [markdown]
# ## Take it with you
#
# This cell writes a page of your results, and a file with your tools. If a file with other contents is already there,
# the new one gets a number.

# %% tags=["live"]
results(
    {
        "your results": save_results(mine, NAME, {"prompted": baseline, "trained": after}),
        "your tools": save_desk(open_desk, DATABASE, "my_agent"),
        "your examples": FILE,
        "your adapter": FOLDER,
    }
)

# %% [markdown]
# Open a terminal in this folder (**File, New, Terminal**), and use the names that the cell gave. `grader package` turns
# your answers into an ordinary Python package, which needs neither the course nor PyTorch. `course export` writes your
# model as one file for [llama.cpp](https://github.com/ggml-org/llama.cpp), a program that serves models, and prints the
# command for Ollama too. If you have neither, the last line can be `course serve --adapter my_adapters/books`.
#
# ```sh
# grader package my_agent
# course export my_adapters/books
# llama-server --jinja --port 8000 -m my_adapters/books/model.gguf
# ```
#
# In a second terminal, in any Python environment that you like:
#
# ```sh
# pip install ./my_agent python-dateutil
# python -m my_agent --toolbox my_desk.py
# ```
#
# That is your loop, your boundary and your approval step, on the same database. Your examples are in the format of
# OpenAI's fine-tuning files. If you have logs of real conversations in that format, you need no notebook:
# `course train FILE --out FOLDER` trains on them, and `course eval FILE --adapter FOLDER` scores on others.
#
# ## Question
#
# Your agent got 19 of your 20 tests right, and a friend wants to put it in front of the public tomorrow. In four or
# five sentences: what does that figure let you promise, why might the public see a lower rate, and which of the agent's
# guarantees do not depend on the rate at all?

# %% [markdown] tags=["written"]
# **Model answer.** Nineteen of twenty fits any true rate from about 76 to 99%, and only for people who write like my
# tests. The public will take paths and use words that neither my tests nor my examples have, and if I mended misses
# while looking at those tests, the figure is too high even for them. Some things hold however often the model is wrong,
# because code enforces them. No write happens without a yes to that exact move, none happens twice, and no number or id
# that the conversation lacks reaches the person. The model can still tell the wrong one of two true facts.
#
# **Rubric.** 1 point: few tests give a wide interval, and real wording differs from the tests' (or the tests were
# tuned on). 1 point: names a guarantee that comes from the program and not from the model.

# %% [markdown]
# ## Recap
#
# - A new service needs tools and conversations. Write tests first, measure a prompt, and only then train.
# - A model learns to copy what its examples vary. Check that they can be learnt, and that no test is among them.
# - The model only emits tokens. What the agent may do is up to the program, and you wrote that program.
#
# **Read more.** [TinyAgent](https://github.com/SqueezeAILab/TinyAgent) (Erdogan and others, 2024) takes this method
# further, with a larger model and sixteen tools.
#
# **Next:** [20. Documents](20_documents.ipynb), where the agent answers from your files.

# %%
progress()
