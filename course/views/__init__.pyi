from .approval import approval_view as approval_view
from .automaton import automaton_view as automaton_view
from .bookings import bookings_table as bookings_table
from .capstone import flight_chat_view as flight_chat_view, ladder_view as ladder_view
from .coding import coding_view as coding_view
from .constrained_decoding import (
    choices_mask_view as choices_mask_view,
    mask_view as mask_view,
    rates_view as rates_view,
)
from .conversation import conversation_view as conversation_view, thread as thread
from .deltas import deltas_view as deltas_view
from .documents import documents_view as documents_view
from .envelopes import envelopes_view as envelopes_view
from .episode import episode_view as episode_view
from .gates import gates_view as gates_view
from .keepsakes import save_desk as save_desk, save_examples as save_examples, save_results as save_results
from .loop import loop_view as loop_view
from .maze import maze_picture as maze_picture, maze_view as maze_view
from .memory import memory_view as memory_view
from .memory_replay import memory_replay_view as memory_replay_view
from .mending import mending_view as mending_view
from .next_token import next_token_view as next_token_view
from .outcomes import measure as measure, outcomes_view as outcomes_view, try_all as try_all
from .parts import (
    bar as bar,
    chip as chip,
    code as code,
    join as join,
    mark as mark,
    panel as panel,
    percent as percent,
    point as point,
    results as results,
    table as table,
    visible as visible,
)
from .planted import compare_defences as compare_defences, planted_view as planted_view, trial_story as trial_story
from .reach import damage_report as damage_report, reach_view as reach_view
from .repository import repository_view as repository_view
from .repository_drawing import repository_picture as repository_picture
from .reward import group_view as group_view, watch_reward as watch_reward
from .routing import confusion_tables as confusion_tables, routing_view as routing_view
from .stream import stream_view as stream_view
from .structure import structure_view as structure_view
from .tokens import chat_strip_view as chat_strip_view, token_strip as token_strip, tokens_view as tokens_view
from .training import (
    before_and_after_view as before_and_after_view,
    low_rank_view as low_rank_view,
    scored_tokens as scored_tokens,
    watch as watch,
)
from .wire import bill as bill, wire_messages as wire_messages, wire_view as wire_view
