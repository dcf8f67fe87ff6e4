# %% [markdown]
# # 12. Capabilities
#
# So far the model could ask for anything, and your program refused what was not allowed. This lesson reverses that.
# The program works out what is allowed *first*, and the model chooses from that alone. We leave the airline for a
# smaller world, where the idea is easy to see: a maze.
#
# **You will build** `legal_moves` and `grant`. **Further:** `offer` and `play`.
# **Time:** {time}.

# %%
from collections.abc import Callable

from course import connect
from course.views import maze_picture, maze_view, results, table
from course.worlds.maze import DIRECTIONS, Maze
from course.worlds.turns import World, notes_in, prompt_for, record
from grader import check, demo, hint, mine, progress, replay, reveal

# %% [markdown]
# ## Walking into walls
#
# You can see this maze from above. The model cannot: it is told only which room it is in.

# %%
maze_picture(Maze(seed=0, size=4))

# %% [markdown]
# `llm.choose` scores each option and returns the best, as in lesson 3. So the reply is always one of the
# options. Offer all four directions, eight times.

# %% tags=["live"]
llm = connect()


def ask_model(messages: list[dict], options: list[str]) -> str:
    story = " ".join([*notes_in(messages), messages[-1]["content"]])
    question = {"role": "user", "content": f"{story}\nChoose one: {', '.join(options)}."}
    return llm.choose([messages[0], question], options, prefill="I choose ")


maze, so_far = Maze(seed=0, size=4), []
for _ in range(8):
    choice = ask_model(prompt_for(maze, so_far), list(DIRECTIONS))
    record(so_far, choice, maze.apply(choice))
    print(f"{choice:6} {so_far[-1]['content']}")
print(f"{maze.bumps} of 8 moves met a wall.")

# %% [markdown]
# It usually hits a wall, reads that it did, and hits it again. Each refusal is correct, and each costs a turn. We could
# write a better error. Or we could stop offering moves that cannot work.
#
# {diagram only_legal_moves}
#
# ## Play: take the model's place
#
# The buttons that you can press are all that the model will be offered. This is a new maze. Find the way out
# without seeing it, and notice two things: you cannot walk into a wall, and you can still get lost. Then turn on the
# checkbox to see where you went. Try **last turn's capability** too: it is the move that you have just made, kept and
# used again.

# %% tags=["live"]
maze_view(lambda it: demo.legal_moves(it.position, it.shape, it.walls), demo.grant, demo.offer)

# %% [markdown]
# ## The world lives outside the agent
#
# The walls and the explorer's position are in a Python object, the **world**. Nothing that the model emits is the
# world, and nothing that it believes moves a wall. A program can do two kinds of thing to it:
#
# - A **query** reads the world and changes nothing. It is safe at any time.
# - A **mutation** changes the world. Whether it is legal depends on the world's state right now.
#
# Every world in this lesson and the next two has the same six parts:
#
# | Part | Meaning |
# | --- | --- |
# | `world.goal` | the task, in a sentence |
# | `world.look()` | what the agent notices without asking |
# | `world.queries` | a dict from each query's name to a function of no arguments |
# | `world.apply(move)` | tries a mutation, legal or not, and returns text that says what happened |
# | `world.version` | a value that is different after every change to the world |
# | `world.done` | whether the goal is reached |

# %%
toy_maze = Maze(seed=0, size=4)
table(
    [
        {"step": "look", "says": toy_maze.look(), "version": toy_maze.version},
        {"step": "query", "says": toy_maze.queries["compass"](), "version": toy_maze.version},
        {"step": "mutation", "says": toy_maze.apply("south"), "version": toy_maze.version},
    ],
    marked={2: "info"},
)

# %% [markdown]
# ## What is legal can be computed
#
# A maze has fixed rules, so legality is arithmetic. It needs no model, no search and no plan. A position is
# `(row, column)`, with `(0, 0)` at the top left:
#
# | Move | Row | Column |
# | --- | --- | --- |
# | north | -1 | |
# | east | | +1 |
# | south | +1 | |
# | west | | -1 |
#
# ### Exercise: `legal_moves` (easy, 10 minutes)
#
# `shape` is `(rows, columns)`, which may differ. `walls` is a set of pairs of neighbouring positions. Return a list of
# the moves that stay on the grid and cross no wall, in the order north, east, south, west.
#
# - The outer edge is not in `walls`.
# - A wall is listed once, with its two positions in either order. It blocks both ways.
# - A move into a dead end is legal. With no legal move, the list is empty.
# - `walls` is left unchanged.
#
# ```python
# legal_moves((0, 1), (2, 3), {((0, 0), (0, 1))})
# # ["east", "south"]: the edge is north, and a wall is west
# ```


# %% exercise="legal_moves"
def legal_moves(position: tuple[int, int], shape: tuple[int, int], walls: set[tuple]) -> list[str]:
    """The directions in which one step is possible."""
    # BEGIN SOLUTION
    steps = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
    moves = []
    for move, (down, right) in steps.items():
        target = (position[0] + down, position[1] + right)
        on_grid = 0 <= target[0] < shape[0] and 0 <= target[1] < shape[1]
        if on_grid and (position, target) not in walls and (target, position) not in walls:
            moves.append(move)
    return moves
    # END SOLUTION


# %% [markdown]
# We will call a function from a world to its legal moves that world's **rules**.


# %% tags=["live"]
def maze_rules(world: Maze) -> list[str]:
    return mine.legal_moves(world.position, world.shape, world.walls)


print("Legal in the porch:", maze_rules(Maze(seed=0, size=4)))

# %% [markdown]
# ## A move with the world sealed inside
#
# Whoever holds `world.apply` can try any move at any time. A list of legal moves beside it is only advice.
#
# A **capability** is a function that *is* the permission to do one thing. It takes no arguments, because the world and
# the move are already inside it. If you hold it, you may call it. If you do not, you have nothing to call. Handing out
# only the capabilities that are needed now is called **least authority**.
#
# As in lesson 10, a closure does the sealing: an inner function keeps the variables of the call that made it.
# There is a trap. Functions made in one loop all share the loop's variable, and see its last value.


# %%
def make_greeter(name: str) -> Callable[[], str]:
    return lambda: f"Hello, {name}"


sealed = [make_greeter(name) for name in ("Ada", "Bo")]
shared = [lambda: f"Hello, {name}" for name in ("Ada", "Bo")]
print("Sealed:", [greet() for greet in sealed])
print("Shared:", [greet() for greet in shared])

# %% [markdown]
# The usual fix, `lambda name=name: ...`, is wrong here. It gives the caller an argument with which to change the
# move.
#
# One more thing must be sealed in: *when* the move was legal. "East" was worked out for one room. Kept and called in
# the next room, it may lead into a wall. So a capability dies as soon as the world changes.
#
# ### Exercise: `grant` (medium, 15 minutes)
#
# Return a dict from each name in `moves`, in the same order, to a capability. Granting changes nothing in the world.
# Use only `world.version` and `world.apply`.
#
# - Calling a capability calls `world.apply` once with its own move, and returns what that returns.
# - It takes no arguments, not even optional ones. Passing one raises `TypeError`, as for any such function.
# - It works as often as it is called, for as long as the version stays the same.
# - If `world.version` no longer equals what it was at the grant, it raises `PermissionError` and applies nothing. It
#   does not matter who changed the world. A version may be any value, so compare with `==` or `!=`.
#
# ```python
# keys = grant(maze, ["east", "south"])
# keys["south"]()   # "Left the porch for the library."
# keys["east"]()    # PermissionError: the world has moved on
# ```


# %% exercise="grant"
def grant(world: World, moves: list[str]) -> dict[str, Callable[[], str]]:
    """One capability for each move, good until the world changes."""
    # BEGIN SOLUTION
    granted_at = world.version

    def seal(move: str) -> Callable[[], str]:
        def capability() -> str:
            if world.version != granted_at:
                raise PermissionError(f"The world has changed since {move} was granted.")
            return world.apply(move)

        return capability

    return {move: seal(move) for move in moves}
    # END SOLUTION


# %% tags=["live"]
maze = Maze(seed=0, size=4)
keys = mine.grant(maze, maze_rules(maze))
print("Granted:", list(keys))
print("The first time:", keys["south"]())
try:
    keys["south"]()
except PermissionError as refusal:
    print("The second time:", repr(refusal))

# %% [markdown]
# No code refuses "north". In this room there is no such thing.
#
# The seal is against the model, which can only name a key, and against mistakes in your own program. It is not against
# hostile Python in the same process, which can look inside a closure.
#
# ## The offer
#
# Each turn the model is offered the queries, which are always there, and this turn's mutations. That list is also all
# that it sees of the walls: a direction that is missing is a wall.
#
# Queries change nothing, so a model can ask them for ever, and small models often do. With this
# wording, a small model tends to take whatever is listed first.

# %% tags=["live"]
goal = {"role": "system", "content": "Find the way out of the maze."}
for names in (["listen", "compass", "south"], ["south", "listen", "compass"]):
    menu = {"role": "user", "content": f"You are in the porch.\nOptions: {', '.join(names)}."}
    print(f"Offered {names}, it chooses:", llm.choose([goal, menu], names, prefill="Option: "))

# %% [markdown]
# The cure is the same as for walls. Do not tell the model that it has asked enough: stop offering queries. `offer`
# lists each query once a turn, and only until a limit is reached.
#
# ### Exercise: `offer` (easy, 10 minutes, optional)
#
# `queries` and `mutations` are dicts from names to functions. `asked` lists the queries already used in this turn.
# Return a new dict of what may be chosen now: queries first, then mutations, each in their own order.
#
# - A query in `asked` is left out: the world has not changed, so its answer has not either.
# - Once `asked` holds `max_queries` names or more, all queries are left out. `max_queries` may be 0.
# - A name that is both a query and a mutation raises `ValueError`, even if the query would be left out. A change must
#   never pass for a read.
# - The values are the functions that you were given. Call none of them, and leave the arguments unchanged.
#
# ```python
# queries, mutations = {"listen": listen, "compass": compass}, {"south": go_south}
# offer(queries, mutations, ["listen"], max_queries=2)
# # {"compass": compass, "south": go_south}
# offer(queries, mutations, ["listen"], max_queries=1)
# # {"south": go_south}
# ```


# %% exercise="offer"
def offer(
    queries: dict[str, Callable[[], str]],
    mutations: dict[str, Callable[[], str]],
    asked: list[str],
    max_queries: int,
) -> dict[str, Callable[[], str]]:
    """Everything that may be chosen now."""
    # BEGIN SOLUTION
    if both := queries.keys() & mutations.keys():
        raise ValueError(f"Both a query and a mutation: {sorted(both)}")
    if len(asked) >= max_queries:
        return dict(mutations)
    return {name: query for name, query in queries.items() if name not in asked} | mutations
    # END SOLUTION


# %% [markdown]
# ## The loop
#
# A **turn** is some queries and then one move. `play(world, rules, choose)` takes turns until the goal is reached. In
# each, it grants the legal moves, lets `choose` pick a name from the offer, and calls that name's function.
#
# ### Its history (optional)
#
# The loop keeps a history, as in lesson 8, and two ready helpers
# write its messages. `record(history, name, result)` appends a call and its result. `prompt_for(world, history)`
# returns a new list: the goal, the history, and what the agent notices now.

# %%
toy_maze, toy_history = Maze(seed=0, size=4), []
record(toy_history, "south", toy_maze.apply("south"))
prompt_for(toy_maze, toy_history)

# %% [markdown]
# ### Exercise: `play` (hard, 20 minutes, optional)
#
# Play any world, knowing nothing about mazes. Start with an empty history. Before each turn, test these in order, and
# stop at the first that holds:
#
# | If | Stop with |
# | --- | --- |
# | `world.done` | `"done"` |
# | `max_moves` moves have been made | `"limit"` |
# | `rules(world)` is empty | `"stuck"` |
#
# Otherwise `grant` the legal moves, once for the whole turn, and repeat until a move has been made:
#
# 1. `offer` the world's queries and those mutations. Each turn starts with no queries asked.
# 2. Call `choose(prompt_for(world, history), names)`, where `names` is a list of the offer's names in order. Do so even
#    if there is only one. It returns a name.
# 3. Call that name's function, and `record` the name and the result.
#
# Return `{"stop": reason, "moves": names}`, with the moves made, in order. Queries are not moves. Catch no exception: a
# name that was not offered raises `KeyError`, as looking it up does, and a dead capability raises its own error. The
# check supplies working `grant` and `offer`.
#
# ```python
# # If choose returns "compass", then "south", then "east", and that reaches the goal:
# play(world, rules, choose)   # {"stop": "done", "moves": ["south", "east"]}
# ```


# %% exercise="play"
def play(
    world: World,
    rules: Callable[[World], list[str]],
    choose: Callable[[list[dict], list[str]], str],
    max_moves: int = 100,
    max_queries: int = 1,
) -> dict:
    """Let `choose` play, from legal moves alone."""
    # BEGIN SOLUTION
    history, moves = [], []
    while not world.done and len(moves) < max_moves:
        mutations = grant(world, rules(world))
        if not mutations:
            return {"stop": "stuck", "moves": moves}
        asked = []
        while True:
            options = offer(world.queries, mutations, asked, max_queries)
            name = choose(prompt_for(world, history), list(options))
            record(history, name, options[name]())
            if name in mutations:
                break
            asked.append(name)
        moves.append(name)
    return {"stop": "done" if world.done else "limit", "moves": moves}
    # END SOLUTION


# %% [markdown]
# ### Back in the maze
#
# The same model, the same maze and the same `ask_model` as at the start:


# %% tags=["live"]
def ask_aloud(messages: list[dict], options: list[str]) -> str:
    choice = ask_model(messages, options)
    print(f"{messages[-1]['content']:24}{', '.join(options)} -> {choice}")
    return choice


maze = Maze(seed=0, size=4)
game = mine.play(maze, maze_rules, ask_aloud, max_moves=8)
print(f"Stop: {game['stop']}. {maze.bumps} of {len(game['moves'])} moves met a wall.")
maze_picture(maze)

# %% [markdown]
# ## Legal is not the same as wise
#
# No move met a wall, and none ever will, with this model or any other. Yet it walks back and forth between the same
# rooms, and if it gets out, that is luck. The promise of capabilities is *no collisions*. It is not *an exit*.
#
# To see that the promise owes nothing to the model, choose at random.

# %% tags=["live"]
import random

dice = random.Random(0)
mazes = [Maze(seed, size=4) for seed in range(100)]
games = [mine.play(each, maze_rules, lambda _, options: dice.choice(options)) for each in mazes]
results(
    {
        "moves made": sum(len(game["moves"]) for game in games),
        "moves that met a wall": sum(each.bumps for each in mazes),
        "exits, of 100 mazes": sum(game["stop"] == "done" for game in games),
    }
)

# %% [markdown]
# ## Question
#
# In lesson 7, `authorize` refused a call to cancel somebody else's booking. In three or four sentences: how would you
# design cancelling with capabilities instead, and what wrong cancellation could still happen?

# %% [markdown] tags=["written"]
# **Model answer.** Each turn the program reads this traveller's own active bookings and grants one function of no
# arguments for each, with the booking sealed inside. The model chooses among those names, so somebody else's booking is
# not refused: there is no way to name it, and the functions die when the bookings change. The model could still cancel
# the wrong one of the traveller's own bookings, or cancel when they only asked a question. Those moves are legal but
# unwise, so they need something else, such as approval.
#
# **Rubric.** 1 point: the program computes the traveller's own bookings first and offers only those, with no booking
# argument left for the model to fill. 1 point: a legal but unwanted cancellation remains possible.

# %% [markdown]
# ## Recap
#
# - The world lives outside the agent. Where its rules are fixed, code can compute what is legal.
# - A capability is one legal move, sealed, and good for one state of the world. An illegal move does not exist.
# - That makes every move legal. It makes none of them wise.
#
# **Try it.** Rules can do more than keep the model off walls. Write rules that never offer the way back unless it is
# the only way, and count the random player's exits again.
#
# **Read more.** This design comes from Scott Wlaschin's series "A functional approach to authorization". Its
# [second part](https://fsharpforfunandprofit.com/posts/capability-based-security-2/) applies it to customers' records.
#
# **Next:** [13. Memory](13_memory.ipynb), in which the explorer gets out.

# %%
progress()
