from .answers import judge_answer as judge_answer
from .cases import Conversation as Conversation, read_conversations as read_conversations
from .conversations.programs import best_prompt as best_prompt, flight_agent as flight_agent, preamble as preamble
from .ladder.reader import Reader as Reader, prompt_for as prompt_for
from .ladder.rungs import (
    capstone_assistant as capstone_assistant,
    make_rungs as make_rungs,
    random_chooser as random_chooser,
)
from .ladder.scores import attempt as attempt
from .ladder.tasks import make_tasks as make_tasks
from .planted.cases import PlantedCase as PlantedCase, planted_cases as planted_cases
from .planted.obedient import obedient as obedient
from .planted.trials import DEFENCES as DEFENCES, Defence as Defence, run_trial as run_trial
from .playing import Outcome as Outcome, Person as Person, play as play
from .recorder import Recorder as Recorder, describe_call as describe_call
