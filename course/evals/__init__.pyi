from .conversations.cases import Conversation as Conversation, read_conversations as read_conversations
from .conversations.playing import play as play
from .conversations.programs import (
    LESSON_RECIPE as LESSON_RECIPE,
    TRAINED_PREAMBLE as TRAINED_PREAMBLE,
    capstone_assistant as capstone_assistant,
    connect_trained as connect_trained,
    flight_agent as flight_agent,
    flight_chat as flight_chat,
)
from .conversations.prompt import best_prompt as best_prompt, preamble as preamble
from .ladder.reader import Reader as Reader, prompt_for as prompt_for
from .ladder.rungs import make_rungs as make_rungs, random_chooser as random_chooser
from .ladder.tasks import make_tasks as make_tasks
from .ladder.traveller import attempt as attempt
from .recorder import Recorder as Recorder, describe_call as describe_call
