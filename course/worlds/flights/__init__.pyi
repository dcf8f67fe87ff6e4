from .agent import (
    LESSON_RECIPE as LESSON_RECIPE,
    SHIPPED_ADAPTER as SHIPPED_ADAPTER,
    TRAINED_PREAMBLE as TRAINED_PREAMBLE,
    connect_trained as connect_trained,
    flight_chat as flight_chat,
)
from .airline import (
    CITIES as CITIES,
    DAYS as DAYS,
    SEATS as SEATS,
    TODAY as TODAY,
    Airline as Airline,
    AirlineError as AirlineError,
)
from .desk import EFFECTS as EFFECTS, Desk as Desk
from .episodes import flight_episodes as flight_episodes
from .practice import damage as damage, practice_airline as practice_airline, run_sql as run_sql
from .reasons import advice as advice
from .toolbox import flight_toolbox as flight_toolbox
from .tools import (
    SYSTEM as SYSTEM,
    booking_examples as booking_examples,
    cancel_example as cancel_example,
    example as example,
    flight_schemas as flight_schemas,
    flight_tools as flight_tools,
)
