# %% [markdown]
# # Welcome
#
# A language model only emits text. Yet programs built around one book flights, edit code and run for hours. This course
# is about the gap between those two facts: **the model emits, and the program acts.** You write that program, a piece
# each lesson, around one small model on your own computer. You need to know Python, and nothing about language models.
#
# {diagram the_whole_agent}
#
# Every picture in the course uses these shapes. The model is round and violet. The program is square and blue. The
# boundary is the dashed line, with the code that guards it. The world, which really changes, is a drum.
#
# ## Try the installation
#
# A notebook is a column of cells. Click the grey cell below and press **Shift+Enter** to run it. `[*]` beside a cell
# means that it is still running. The square button in the toolbar interrupts it.

# %%
from course import load_model
from grader import check, hint, mine, progress, replay, reveal

# %% tags=["live"]
model = load_model()
greeting = [{"role": "user", "content": "Say hello to a new student in one sentence."}]
print(f"{model.name} says:")
for piece in model.stream(greeting, max_tokens=30):
    print(piece, end="", flush=True)

# %% [markdown]
# If a reply appeared, you are ready. If not, run `python start.py course doctor` in a terminal, in the course's folder.
#
# The model is small, and it will often be wrong. That is useful here: every failure that you will see also happens with
# large models, only less often, and each lesson's code removes one of them.
#
# ## The map
#
# {diagram the_map}
#
# | Part I. From a token to an agent | You build |
# | :-- | :-- |
# | [1. The next token](01_next_token.ipynb) | the sampler, and the loop that makes text |
# | [2. Chat templates](02_chat_templates.ipynb) | a conversation as one string |
# | [3. One word](03_one_word.ipynb) | a router: the first reply that causes something |
# | [4. Structure](04_structure.ipynb) | a validator that can refuse a reply |
# | [5. Constrained decoding](05_constrained_decoding.ipynb) | a sampler that cannot leave the format |
# | [6. Function calls](06_function_calls.ipynb) | readers and writers for tool calls |
# | [7. The boundary](07_the_boundary.ipynb) | the gate between a call and its effect |
# | [8. The loop](08_the_loop.ipynb) | an agent that searches, then books |
# | **Part II. An agent that you can trust** | |
# | [9. Streaming](09_streaming.ipynb) | text and calls, sorted as they arrive |
# | [10. Narrow tools](10_narrow_tools.ipynb) | tools that can do one thing only |
# | [11. Approval](11_approval.ipynb) | waiting for a person, and surviving a crash |
# | [12. Capabilities](12_capabilities.ipynb) | a maze in which an illegal move does not exist |
# | [13. Memory](13_memory.ipynb) | a prompt that stays small however long the run |
# | [14. Another world](14_another_world.ipynb) | the same loop on a git repository |
# | [15. Capstone](15_capstone.ipynb) | your own flight assistant, measured |
# | **Part III. An agent of your own** | |
# | [16. Conversations](16_conversations.ipynb) | one agent out of all your parts, and a fair way to measure it |
# | [17. Training](17_training.ipynb) | a model that you have trained to call tools |
# | [18. Real tools](18_real_tools.ipynb) | a client for real tool servers, behind your boundary |
# | [19. Your own agent](19_your_own_agent.ipynb) | the whole method again, for a job that you choose |
# | **Part IV. Agents at work** | |
# | [20. Documents](20_documents.ipynb) | answers that are quotations from your own files |
# | [21. A coding agent](21_a_coding_agent.ipynb) | an agent that writes code, and is done when the tests say so |
# | [22. Untrusted text](22_untrusted_text.ipynb) | defences against orders that are planted in what an agent reads |
# | [23. Learning from reward](23_learning_from_reward.ipynb) | training with no examples, only a check of the result |
#
# Each lesson teaches one mechanism, in a **core** of at most 75 minutes. A section whose heading says *optional* is not
# part of it, and its exercises are called **further**. Skip to the next heading of the same size or larger, and
# everything still works. The core of Parts I to III takes under 18 hours, and Part I alone is a complete short course.
# These times are estimates, and each lesson gives its own at the top.
#
# ## If you have one weekend
#
# This path takes about nine hours, and ends with a model that you have trained. Do the core of these nine lessons.
# Where one needs something from a lesson that you skipped, it says what that is, and the course's own code runs in its
# place. (In a class, follow your instructor's plan.)
#
# | Day | Lesson | You write |
# | :-- | :-- | :-- |
# | first | [1. The next token](01_next_token.ipynb) | `softmax`, `generate` |
# | | [2. Chat templates](02_chat_templates.ipynb) | `render`, `render_tools`, `render_call` |
# | | [4. Structure](04_structure.ipynb) | `extract_json`, `validate` |
# | | [6. Function calls](06_function_calls.ipynb) | `read_call`, `parse_tool_calls` |
# | | [7. The boundary](07_the_boundary.ipynb) | `authorize`, `dispatch` |
# | second | [8. The loop](08_the_loop.ipynb) | `run_turn`, `run_agent` |
# | | [11. Approval](11_approval.ipynb) | `park`, `approve` |
# | | [16. Conversations](16_conversations.ipynb) | `carry_on` |
# | | [17. Training](17_training.ipynb) | `assistant_loss`, `train_step` |
#
# After that, [18. Real tools](18_real_tools.ipynb) and [19. Your own agent](19_your_own_agent.ipynb) take the agent out
# of the course.
#
# ## How exercises work
#
# An exercise is a function for you to finish. Run its cell, then the check below it. The check tries your function on
# many cases and shows the simplest one that goes wrong. It sees the version that you last *ran*.
#
# | Run this in any cell of a lesson | To |
# | :-- | :-- |
# | `check("softmax")` | check your function, and keep it if it passes |
# | `hint("softmax")` | get one more hint each time |
# | `replay("softmax")` | run the failing case in the notebook, with a full traceback |
# | `reveal("softmax")` | see the reference answer (not offered in a class) |
# | `progress()` | see how much of the core you have passed |
#
# Passed answers are kept as Python files in `my_answers/`, and later cells run them as `mine.softmax`. Where you have
# skipped one, the reference answer is used and the cell says so. In a class, that is so for further exercises alone.
# Before an exercise, you often play with what it will do. Those cells run `demo.softmax`, which works and does not show
# its code.
#
# A check that has not passed ends in a one-line error, which also stops **Run All**. Continue from the next cell. A
# further exercise that you have not begun stops nothing.

# %%
progress()

# %% [markdown]
# **Next:** [1. The next token](01_next_token.ipynb), on how the text comes out at all.
