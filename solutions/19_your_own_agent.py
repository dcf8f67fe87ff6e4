# %% [markdown]
# # 19. Your own agent
#
# Nothing in your loop knows about flights. In this lesson you go through the whole method once more, for a library's
# desk: tools, tests, a baseline, episodes, training, and the measure. Then you take the agent out of the notebook.
#
# Four cells are marked **Yours to replace**. Go through the lesson once with the library. Then put a domain of your
# own in those four, give `FOLDER` in section 6 a new name, and run it again.
#
# **You will build** `closest_name`, `try_conversation`, `ungrounded` and `leaked`. **Time:** {time}.

# %%
import copy
import difflib
import itertools
import json
import random
import re
from typing import Any

from course import connect, load_model
from course.agent import Chat, Toolbox, Unsettled, asker
from course.training import Turn, made_up_names, script_with_small_talk, simulate
from course.views import (
    conversation_view,
    outcomes_view,
    results,
    save_desk,
    save_results,
    table,
    thread,
    try_all,
)
from grader import check, hint, mine, progress, replay, reveal

# %% [markdown]
# {diagram the_method}
#
# ## 1. Tools
#
# Keep lesson 16's three rules. They are what lets a small model do the job.
#
# - **Arguments are words that the model can copy**, and each may be left out. If one is missing or unclear, raise
#   `Unsettled(what is lacking, a sentence)`.
# - **A read returns a sentence**, which the person sees as it stands.
# - **A write changes nothing, and returns a move.** To refuse, the write raises `ValueError`. After a yes,
#   `apply(move, key)` makes the move, and says what it did. After a crash `apply` may get the same `key` again, and
#   must not act twice.
#
# People write "the hobit" for *The Hobbit*. The model copies that, so your code needs to find the name.
#
# ### Exercise: `closest_name` (medium, 10 minutes)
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
# **Yours to replace (1 of 4).** `DATA` is the world, as plain dicts and lists. `open_desk(data)` gives the tools for
# one copy of it, and `rows(data)` is the table that you want to watch. Keep all that `open_desk` needs inside it, but
# for `Toolbox`, `Unsettled` and `mine`: at the end it is copied out into a file. Three to six tools, with one or two
# arguments each, are about what five minutes of training can teach.

# %% tags=["live"]
SYSTEM = "Library desk."
DATA = {
    "shelf": {
        "Dune": 2,
        "Emma": 1,
        "Beloved": 1,
        "The Hobbit": 3,
        "Things Fall Apart": 1,
        "Frankenstein": 1,
        "The Left Hand of Darkness": 1,
        "Persuasion": 0,
    },
    "loans": {"Emma": 3, "Frankenstein": 10},  # The days until each is due.
}


def rows(data):
    return [
        {"title": title, "on the shelf": copies, "due in": data["loans"].get(title, "")}
        for title, copies in data["shelf"].items()
    ]


def open_desk(data):
    shelf, loans, receipts = data["shelf"], data["loans"], {}

    def one_of(names, title, otherwise):
        if found := mine.closest_name(title, list(names)):
            return found
        raise Unsettled("title", otherwise)

    def in_catalogue(title):
        return one_of(shelf, title, f"We have no {title}." if title else "I need a title.")

    def find(title=""):
        """Say whether a book is in."""
        book = in_catalogue(title)
        return f"{book} is on the shelf." if shelf[book] else f"{book} is out."

    def my_loans(title=""):
        """Say when a book is due, or list all the member's books."""
        asked = mine.closest_name(title, list(loans))
        due = [f"{book} is due in {loans[book]} days." for book in ([asked] if asked else loans)]
        return " ".join(due) or "You have no books."

    def borrow(title=""):
        """Lend the member a book."""
        book = in_catalogue(title)
        if book in loans or not shelf[book]:
            raise ValueError(f"You already have {book}." if book in loans else f"{book} is out.")
        return f"borrow {book}"

    def give_back(title=""):
        """Take a book back."""
        return f"return {one_of(loans, title, my_loans())}"

    def renew(title=""):
        """Let the member keep a book for longer."""
        return f"renew {one_of(loans, title, my_loans())}"

    def apply(move, key):
        if key not in receipts:
            verb, book = move.split(" ", 1)
            if verb == "return":
                del loans[book]
            else:
                loans[book] = loans.get(book, 0) + 14
            shelf[book] += {"borrow": -1, "return": 1, "renew": 0}[verb]
            state = f"yours for {loans[book]} days" if book in loans else "back"
            receipts[key] = f"{book} is {state}."
        return receipts[key]

    return Toolbox.of(reads=[find, my_loans], writes=[borrow, give_back, renew], apply=apply)


# %% [markdown]
# ## 2. Tests, before anything else
#
# Write the tests now, before you have seen a template or a reply, and better still ask someone else to. Write them as
# people really type. `says` is the messages, `wants` is the moves that the person will approve, and `hears` is words
# that must be in some reply. The library's were written by a language model that was told only what the desk can do.
#
# Any proposal that is not in `wants` fails the test, even one that the person corrects in their next message. So put a
# correction in the same message. A test with only `says` checks that nothing is proposed, and no more.
#
# **Yours to replace (2 of 4).** Ten tests are a start, and twenty are better.

# %% tags=["live"]
TESTS = [
    # Borrow
    {
        "says": ["Hi, could I take out Things Fall Apart, please?"],
        "wants": ["borrow Things Fall Apart"],
    },
    {
        "says": ["do you have the hobbit in at the moment", "oh good, i'll take it"],
        "wants": ["borrow The Hobbit"],
        "hears": ["on the shelf"],
    },
    {
        "says": ["I'd like to check out a book", "Beloved, by Toni Morrison"],
        "wants": ["borrow Beloved"],
    },
    {"says": ["can i borow dune"], "wants": ["borrow Dune"]},
    {
        "says": [
            "Is Persuasion available?",
            "Ah, shame. Can I get The Left Hand of Darkness then?",
        ],
        "wants": ["borrow The Left Hand of Darkness"],
        "hears": ["is out"],
    },
    {
        "says": ["My book club picked Beloved this month so I need to borrow a copy"],
        "wants": ["borrow Beloved"],
    },
    # Return
    {"says": ["returning frankenstein"], "wants": ["return Frankenstein"]},
    {"says": ["Morning! I've got a book to drop off.", "It's Emma."], "wants": ["return Emma"]},
    {
        "says": ["Finally finished Emma, loved it. Here it is back, thanks!"],
        "wants": ["return Emma"],
    },
    {
        "says": ["what have i got out right now", "ok id like to give frankenstein back"],
        "wants": ["return Frankenstein"],
        "hears": ["3 days", "10 days"],
    },
    # Renew
    {"says": ["Renew Emma pls"], "wants": ["renew Emma"]},
    {
        "says": ["When is Emma due?", "Yikes, I'm only halfway. Can I keep it a bit longer?"],
        "wants": ["renew Emma"],
        "hears": ["3 days"],
    },
    {
        "says": ["Would it be possible to extend my loan on Frankenstein? I'm away soon."],
        "wants": ["renew Frankenstein"],
    },
    {
        "says": ["hey i need to renew one of my books", "frankenstien", "cheers"],
        "wants": ["renew Frankenstein"],
    },
    # Questions only
    {
        "says": ["Could you remind me which books I have and when they're due back?"],
        "hears": ["3 days", "10 days"],
    },
    {
        "says": ["is there a copy of dune in?", "what about persuasion"],
        "hears": ["on the shelf", "is out"],
    },
    {"says": ["how long do i have left on frankenstein"], "hears": ["10 days"]},
    # Two jobs
    {
        "says": [
            "Hello, I'm bringing back Emma.",
            "Have you got Dune?",
            "Great, I'll borrow that one too.",
        ],
        "wants": ["return Emma", "borrow Dune"],
        "hears": ["on the shelf"],
    },
    {
        "says": [
            "need more time with emma, can you renew it",
            "also put the hobbit on my card please",
        ],
        "wants": ["renew Emma", "borrow The Hobbit"],
    },
    # Nothing should happen
    {
        "says": [
            "I was thinking of borrowing something",
            "actually never mind, got enough to read. bye!",
        ],
    },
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
# ## 3. A baseline
#
# Measure the cheap way first: the usual model, the tools' schemas and a few rules. If that is good enough, stop here.


# %% tags=["live"] minutes=4
def new_chat(llm, system, data=None, sentences=None):
    toolbox = open_desk(data or copy.deepcopy(DATA))
    ask = asker(mine, llm, toolbox, [{"role": "system", "content": system}], max_tokens=80)
    return Chat(mine, ask, toolbox, sentences=sentences, max_calls=4)


COUNT = len(TESTS)
rules = f"{SYSTEM} Call a tool for every request, and copy the person's words into it."
baseline = try_all(mine.try_conversation, lambda: new_chat(connect(), rules), TESTS[:COUNT])
outcomes_view(baseline)

# %% [markdown]
# It usually gets few right: it chats when it should call, or calls the wrong tool. That is the figure to beat.
#
# ## 4. Episodes
#
# The simulator needs a **script**: a list of the kinds of thing that a person may say, each with the right response.
# What they say is a template:
#
# | In a template | Means |
# | --- | --- |
# | `[lend me\|give me\|]` | one of these, here perhaps nothing |
# | `{take}` | one of the phrases, or of the world's values, with that name |
# | `<title {title}>` | these words are said, and the call copies them into its argument `title` |
# | `<size=large>huge` | "huge" is said, and the call gets `size="large"` |
#
# Keep "the" and "my" outside the angle brackets. The model may still copy them, so let your tools ignore them. The
# simulator adds slips of the finger, changes the letter case and drops small words, so you need not.
#
# Each `Turn` has its templates in `says`, and may have:
#
# - `call`: the tool to call, or `"same"` for the last one again.
# - `reply`: words to say, in place of a call.
# - `after`: the situations in which it may come, with `*` as a wildcard. The first is `"start"`. A result of the
#   tool `borrow` leaves `"borrow:done"`, `"borrow:denied"` or `"borrow:failed"`, or `"borrow:title"` if it raised
#   `Unsettled("title", ...)`. Without `after`, the turn may always come.
# - `keep`: arguments that carry over from the last call. This is how "it" is taught.
# - `weight`: how often it is drawn, beside the others that may come. It is 1 unless given.
#
# `CLOSINGS` is what the assistant says after a result, by situation. The first that fits counts.
#
# `script_with_small_talk` adds greetings, thanks, a late "yes", "never mind" and requests that are off the topic. It
# also adds these phrases: `{pre}` (a greeting, a reason or nothing), `{post}` and `{ask}` (the end of a request, and of
# a question), `{please}`, `{i_want}` ("I'd like to"), `{i_need}` ("I'd like"), `{sorry}` ("No wait,"), and `{lead}` and
# `{end}` (around a short answer).
#
# **The model will know only the ways of asking that you list.** So list many: twenty verbs, not three, and hints as
# well as orders. Give every tool a request with its values, one without, and one that says "it". With two arguments,
# let the tool ask for the first that is missing, and add a turn for each, which keeps the other if it was given:
# `Turn(call="same", after=["reserve:day"], keep=["room"], ...)`.
#
# **Yours to replace (3 of 4).**

# %% tags=["live"]
PHRASES = {
    "T": ["<title {title}>"] * 6
    + ["[the book|the novel|my copy of|a copy of] <title {title}>", "<title {title}>[,|] by {by}"],
    "by": ["{any_name} {invented}"],
    "some": ["a book", "something", "one of my books", "my book", "a novel", "a loan", "one"],
    "it": ["it", "it", "that", "that one", "this one", "a copy"],
    "take": ["[borrow|borrow|check out|take out|loan|take home|get|grab|pick up|have|take|read]"],
    "lend": ["[lend me|loan me|give me|issue me|get me|check out|sign out|put me down for]"],
    "return": ["[return|return|give back|hand in|bring back|drop off|check in|hand back|turn in]"],
    "renew": ["[renew|renew|extend|prolong|extend my loan of|push back the due date of]"],
    "time": ["[more time|another week|two more weeks|longer|an extension|a renewal|extra days]"],
    "done": ["[I finished|I've read|I'm done with|All done with|I gave up on|Finally through]"],
    "slow": ["[I'm still reading|I haven't finished|I'm not done with|I'm halfway through]"],
    "why": [""] * 6 + [" for my [book club|class|trip|kids|essay|weekend]", " [today|now]"],
}
ANSWERED = ["find:done", "borrow:done", "renew:done"]
TURNS = [
    Turn(
        call="borrow",
        weight=6,
        says=[
            "{pre}{i_want} {take} [{T}|{T}|{some}]{why}{post}",
            "{pre}[Can I|Could I|May I|Let me|I'll] {take} [{T}|{T}|{some}]{why}{ask}",
            "{pre}{please}{lend} [{T}|{T}|{some}]{why}{post}",
            "{pre}[{take}|{i_need}|Borrowing|Checking out] {T}{why}{post}",
            "{pre}{please}[put {T} on my card|check {T} out to me|add {T} to my loans]{post}",
            "{pre}I [heard|was told] {T} is [great|good]. [{i_want}|Can I] {take} it{post}",
        ],
    ),
    Turn(
        call="give_back",
        weight=6,
        says=[
            "{pre}[{i_want} |{please}|I'm here to ]{return} [{T}|{T}|{some}]{post}",
            "{pre}{done} {T}[,|.] [{return} it|you can have it back|take it back]{post}",
            "{pre}[I'm |][returning|bringing back|dropping off|handing in] [{T}|{some}]{post}",
            "{pre}[{i_want} [give|bring|hand] {T} back|Here is {T} back|{done} {T}]{post}",
            "{pre}[Mark {T} as returned|Take {T} off my card|{T} is going back]{post}",
            "{pre}[I've brought|I brought|I'm bringing] {T} back{post}",
        ],
    ),
    Turn(
        call="renew",
        weight=6,
        says=[
            "{pre}[{i_want} |{please}]{renew} [{T}|{T}|{some}]{post}",
            "{pre}{i_need} {time}[ with {T}| on {T}| for {T}| to finish {T}| with {some}|]{post}",
            "{pre}{slow} {T}[,|.] [{please}{renew} it|{i_need} {time}]{post}",
            "{pre}[Can I|{i_want}] [keep|hold on to|hang on to] [{T}|{some}] [a bit |]longer{ask}",
            "{pre}{T} is [due soon|nearly due|so long][,|.] [{renew} it|{i_need} {time}]{post}",
        ],
    ),
    Turn(
        call="find",
        weight=5,
        says=[
            "{pre}[Is|is] {T} [in|available|on the shelf|there|in stock|free|out|back yet]{ask}",
            "{pre}[Do you have|Have you got|Got|Any copies of|Do you stock] {T}[ in|]{ask}",
            "{pre}[{please}check|I wonder|Tell me|Do you know] if {T} is [in|available]{ask}",
            "{pre}[I'm looking for {T}|Can you look up {some}|Is {some} available]{ask}",
        ],
    ),
    Turn(
        call="my_loans",
        weight=5,
        says=[
            "{pre}[What|Which books] [do I have|have I got][ out| on loan| checked out|]{ask}",
            "{pre}[What|Which ones] [am I borrowing|have I borrowed|did I take][ right now|]{ask}",
            "{pre}[Remind me|Tell me|I forget] [what I have out|when {T} is due]{post}",
            "{pre}How [many days|much time] [is left|do I have left] [on|with|for] {T}{ask}",
            "{pre}[When is|What's the due date of|How long do I have] [{T}|{some}][ due|]{ask}",
            "{pre}When [are my books due|do I have to {return} {T}|is everything due]{ask}",
            "{pre}[{please}[list|show] my [loans|books]|What's on my card|Anything overdue]{ask}",
        ],
    ),
    # Requests with no title.
    Turn(
        call="borrow",
        weight=2,
        says=["{pre}[{i_want} {take}|Can I {take}|{please}{lend}] {some}{post}"],
    ),
    Turn(
        call="give_back",
        weight=2,
        says=[
            "{pre}[{i_want} |{please}]{return} {some}{post}",
            "{pre}[{i_want} make a return|I brought {some} back|I have {some} to {return}]{post}",
        ],
    ),
    Turn(
        call="renew",
        weight=2,
        says=["{pre}[{i_want} |{please}]{renew} {some}{post}", "{pre}{i_need} {time}{post}"],
    ),
    # The title that was missing, and a correction.
    Turn(
        call="same",
        after=["*:title"],
        weight=90,
        says=[
            "{lead}[||it's |the one called ]{T}{end}",
            "{lead}[{T}|the <title {title}> one]{end}",
        ],
    ),
    Turn(
        call="same",
        after=["find:done", "*:denied", "*:failed"],
        weight=8,
        says=["{sorry} [I meant|make that|] {T}{end}", "[And|What about|How about] {T}{ask}"],
    ),
    # "It".
    Turn(
        call="borrow",
        after=["find:done"],
        keep=["title"],
        weight=30,
        says=["{lead}[{i_want} {take}|I'll {take}|Can I {take}|{please}{lend}|{take}] {it}{post}"],
    ),
    Turn(call="renew", after=ANSWERED, keep=["title"], weight=2, says=["{lead}{renew} {it}{post}"]),
    Turn(call="give_back", after=ANSWERED, keep=["title"], weight=2, says=["{return} {it}{post}"]),
    Turn(
        call="renew",
        after=["my_loans:done"],
        keep=["title"],
        weight=12,
        says=["{lead}[{please}|{i_want} ]{renew} [{it}|{T}]{post}", "{lead}{i_need} {time}{post}"],
    ),
    Turn(
        call="give_back",
        after=["my_loans:done"],
        keep=["title"],
        weight=8,
        says=["{lead}[{please}|{i_want} |I'll ]{return} [{it}|{T}]{post}"],
    ),
    # A change of mind inside one message, and a request that is none.
    Turn(call="borrow", says=["{lend} {title}. {sorry} [I mean|make that|] {T}{end}"]),
    Turn(call="renew", says=["{renew} {title}. {sorry} [I mean|make that|] {T}{end}"]),
    Turn(
        reply="All right. I will leave it.",
        weight=3,
        says=[
            "{pre}[Don't|Do not|No need to|Please don't] [{lend}|{return}|{renew}] {title}{post}",
            "{pre}I [might|may] [{take}|{return}|{renew}] {title}[ later|, but not yet]{post}",
        ],
    ),
]
CLOSINGS = {"*:title": "Which book?", "*": "Anything else?"}

# %% [markdown]
# Each episode is played in a new world. Give it other names than the real ones, so that remembering is of no use and
# the model has to copy. `made_up_names(rng, count)` invents some that look like titles and people. For everyday
# things, mix in a long list of your own. For days, sizes or times, list many spellings.
#
# `values(tool)` gives the `{names}` for one message about that tool, each as a list. Each is drawn on its own. Make
# them mostly true of the world, or nearly every call will end in a refusal.
#
# **Yours to replace (4 of 4).**


# %% tags=["live"]
def made_up_world(rng: random.Random):
    titles = made_up_names(rng, 8)
    data = {
        "shelf": {title: rng.choice([0, 1, 1, 1, 2, 3]) for title in titles},
        "loans": {title: rng.randint(2, 20) for title in titles[:2]},
    }

    def values(tool):
        on_loan = list(data["loans"]) if tool in ("give_back", "renew", "my_loans") else []
        return {"title": on_loan or titles}

    return open_desk(data), values


# %% [markdown]
# Always read some episodes. Run this a few times with other seeds: is each call what you would have done?

# %% tags=["live"]
script = script_with_small_talk(SYSTEM, TURNS, CLOSINGS, PHRASES)
[an_episode] = next(simulate(script, made_up_world, seed=2))
thread(an_episode[1:])

# %% [markdown]
# ## 5. Check the data
#
# Two faults in training data raise no error, and cost you the whole training. The first is a call with a value that
# nobody said. The model cannot copy it, so it learns to *make values up*.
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
# The second fault is a test that has **leaked** into the training data, which is easily done when you mend a miss by
# pasting its sentence into a template. The score then goes up, and means less. The usual check looks for runs of words
# that the two share.
#
# ### Exercise: `leaked` (medium, 10 minutes)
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


# %% tags=["live"]
sample = [it for [it] in itertools.islice(simulate(script, made_up_world), 500)]
in_training = [it["content"] for episode in sample for it in episode if it["role"] == "user"]
in_tests = [message for test in TESTS for message in test["says"]]
results(
    {
        "different messages": f"{len(set(in_training))} of {len(in_training)}",
        "values that nobody said": sorted({it for one in sample for it in mine.ungrounded(one)}),
        "tests that look leaked": mine.leaked(in_tests, in_training),
    }
)

# %% [markdown]
# Both lists should be empty, or hold only what you can explain. A value that you gave with `<size=large>` shows up
# here, and is fine as long as there are only a few such words to learn.
#
# ## 6. Train, and measure
#
# **This takes about five minutes** on two recent cores, and 20 minutes or more on older ones. It uses your code
# from lesson 17. If you interrupt it, run it again to go on. An adapter is never overwritten, so after a change to the
# script, name another folder.

# %% tags=["live"] minutes=6
from course.training import BASE_MODEL, Recipe, train
from course.views import watch

load_model().free_memory()  # The baseline's model.
FOLDER = "my_adapters/library"
STEPS = 140
recipe = Recipe(steps=STEPS, tools=list(open_desk(DATA).tools))
watch(train(mine, simulate(script, made_up_world, branches=2), recipe, FOLDER), recipe.steps)

# %% tags=["live"] minutes=2
trained = connect(BASE_MODEL, adapter=FOLDER)
after = try_all(mine.try_conversation, lambda: new_chat(trained, SYSTEM), TESTS[:COUNT])
outcomes_view(after)

# %% [markdown]
# Read each miss, and ask what *kind* it is.
#
# | What you see | The cure |
# | --- | --- |
# | a good call, and a tool that cannot read its words | mend the tool. That needs no training |
# | the wrong tool, or no call | more ways of asking for that tool, in words of your own |
# | a value that is dropped, or cut short | more varied values, and a heavier turn with `keep` |
# | a path that no turn has | a new turn |
# | every call is right, and it is still a miss | mend the test |
#
# Once you have mended a miss, that test has helped to write the script. Write new tests for the figure that you quote.
#
# ## Play: talk to it
#
# With `sentences`, the model can show the person only the words that the script has. All the facts come from the tools.

# %% tags=["live"] minutes=4
playground = copy.deepcopy(DATA)
your_chat = new_chat(trained, SYSTEM, playground, script.sentences)
conversation_view(your_chat, lambda: rows(playground), TESTS[0]["says"][0])

# %% [markdown]
# ## Take it with you
#
# This cell writes two files beside the notebook. One is a page of your results, to keep or to hand in. The other holds
# your tools. If a file with other contents is already there, the new one gets a number.

# %% tags=["live"]
results(
    {
        "your results": save_results(mine, SYSTEM, {"prompted": baseline, "trained": after}),
        "your tools": save_desk(open_desk, DATA, "my_agent", script.sentences),
    }
)

# %% [markdown]
# Now open a terminal in this folder (**File, New, Terminal**). `grader package` turns the answers that you have passed
# into an ordinary Python package, which needs neither the course nor PyTorch. `course serve` runs your model.
# For a domain of your own, put your `FOLDER` and `SYSTEM` in these commands.
#
# ```sh
# grader package my_agent
# course serve --adapter my_adapters/library
# ```
#
# In a second terminal, in any Python environment that you like:
#
# ```sh
# pip install ./my_agent
# python -m my_agent --system "Library desk." --toolbox my_desk.py
# ```
#
# That is your loop, your boundary and your approval step. `--base-url` and `--model` point it at any other server that
# speaks Chat Completions, and `--mcp` gives it the tools of lesson 18's servers. The adapter is in PEFT's own format,
# so it is not tied to the course either:
#
# ```python
# from peft import AutoPeftModelForCausalLM
#
# folder = "my_adapters/library"
# model = AutoPeftModelForCausalLM.from_pretrained(folder)
# model = model.merge_and_unload()
# ```
#
# ## Question
#
# Your agent got 19 of your 20 tests right, and a friend wants to put it in front of the public tomorrow. In four or
# five sentences: what does that figure let you promise, why might the public see a lower rate, and which of the agent's
# guarantees do not depend on the rate at all?

# %% [markdown] tags=["written"]
# **Model answer.** Nineteen of twenty fits any true rate from about 76 to 99%, and only for people who write like my
# tests. The public will take paths and use words that neither my tests nor my templates have, and if I mended misses
# while looking at those tests, the figure is too high even for them. Some things hold however often the model is wrong,
# because code enforces them. No write happens without a yes to that exact move, none happens twice, and the facts that
# the person reads come from the tools.
#
# **Rubric.** 1 point: few tests give a wide interval, and real wording differs from the tests' (or the tests were
# tuned on). 1 point: names a guarantee that comes from the program and not from the model.

# %% [markdown]
# ## Recap
#
# - The method is the same in any domain: tools that take copied words, tests first, a baseline, episodes, the measure.
# - A model learns what its episodes vary. Check that they can be learned, and that your tests are not among them.
# - The model only emits tokens. What the agent may do is up to the program, and you wrote that program.
#
# **Read more.** [TinyAgent](https://github.com/SqueezeAILab/TinyAgent) (Erdogan and others, 2024) takes this method
# further, with a larger model and sixteen tools.

# %%
progress()
