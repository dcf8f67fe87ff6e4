from .wishes import HELD_OUT as HELD_OUT, PRACTICE as PRACTICE
from .world import REPLIES as REPLIES, SYSTEM as SYSTEM, play as play
