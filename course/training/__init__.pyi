from .examples import read_examples as read_examples
from .policy import Policy as Policy
from .recipe import BASE_MODEL as BASE_MODEL, Recipe as Recipe
from .reward import train_by_example as train_by_example, train_by_reward as train_by_reward
from .scripts.simulator import Turn as Turn, simulate as simulate
from .scripts.small_talk import made_up_names as made_up_names, script_with_small_talk as script_with_small_talk
from .teaching import Teaching as Teaching
from .trainer import read_adapter as read_adapter, train as train
from .transcripts import read_transcripts as read_transcripts, transcript_of as transcript_of
