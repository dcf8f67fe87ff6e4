"""What the reader's prompts show the model. Their wording is in no wording file, and their cities are not served.

A small model finishes a sentence far better than it fills in a form, so examples end "The customer wants to ...".
"""

from typing import NamedTuple

_BOOK = "book a flight"
_CANCEL = "cancel a booking"
_MOVE = "change seats"
_GATE = "know the gate"
_WHEN = "know the departure time"
_SEAT = "know their seat"
_FARE = "know the price"
_LATER = "decide later"
_KEEP = "keep things as they are"

ROUTED = (
    ("I'd like to fly to Rome on 12 June at 8am.", _BOOK),
    ("Remove my Dublin reservation, I can't come.", _CANCEL),
    ("What's the boarding gate for my Vienna trip?", _GATE),
    ("Switch me to 9D on R4T7, please.", _MOVE),
    ("Maybe Athens on Friday evening, but don't book it just now.", _LATER),
    ("How much are tickets to Prague on the 20th?", _FARE),
    ("dublin, sat 9 may, 18:15", _BOOK),
    ("At what hour is my plane to Rome?", _WHEN),
    ("Please do not cancel H2M5.", _KEEP),
    ("Plans changed and I no longer want the Prague flight.", _CANCEL),
    ("Which seat is mine on H2M5?", _SEAT),
    ("Could you find me a seat on Sunday's early plane to Vienna?", _BOOK),
    ("I have 3B to Athens, can I get 21F?", _MOVE),
    ("I'm considering cancelling Rome. I'll confirm later.", _LATER),
    ("pls cancell r4t7", _CANCEL),
    ("Cancel my Athens flight. Oh, hang on, ignore that.", _KEEP),
    ("Monday fell through, so send me to Athens tomorrow night!", _BOOK),
    ("where do i go to catch my plane, ref D8W3", _GATE),
    ("Vienna on 3 July at 10:00 is tempting, though I haven't decided.", _LATER),
    ("cost of rome tuesday 7pm?", _FARE),
    ("Tell me when R4T7 goes, I've lost the email.", _WHEN),
    ("I might switch to 5C on D8W3, but not just yet.", _LATER),
    ("vienna flight, 12e please", _MOVE),
    ("I can't remember where I sit on the way to Prague.", _SEAT),
    ("Rome stays, but I won't be flying to Dublin. Strike it.", _CANCEL),
    ("That's settled then: Rome on the 15th, late flight.", _BOOK),
    ("I almost gave up my Prague ticket, but there's no need now.", _KEEP),
    ("I'm at the airport, which way for the Rome plane?", _GATE),
    ("Wait for my go-ahead before you buy the Dublin ticket.", _LATER),
    ("Sign me up for Vienna, Thursday 6:45, never mind the price.", _BOOK),
)

COPIED = (
    ("I'd like to fly to Rome on 12 June at 8am.", "fly to Rome, day: 12 June, time: 8am"),
    ("Rome stays, but I won't be flying to Dublin. Strike it.", "cancel the flight to Dublin"),
    ("Vienna was fun. Next is prague, saturday, the early plane", "fly to Prague, day: saturday, time: morning"),
    ("I have 3B on R4T7, can I get 21F?", "change seats on the flight R4T7, new seat: 21F"),
    (
        "Monday fell through, so send me to Athens tomorrow once lunch is over!",
        "fly to Athens, day: tomorrow, time: afternoon",
    ),
    ("Remove Vienna. My Athens trip is still on.", "cancel the flight to Vienna"),
    (
        "Good morning! What's Dublin on the 20th, final flight of the day?",
        "fly to Dublin, day: the 20th, time: evening",
    ),
    ("Don't touch Prague. For Rome, 12e rather than 2a", "change seats on the flight to Rome, new seat: 12e"),
    ("It's Rome I want removed, not Prague.", "cancel the flight to Rome"),
    ("D8W3 is fine, it's h2m5 that must go", "cancel the flight h2m5"),
    (
        "Prague rather than Rome, first departure on May 9th as Friday is full",
        "fly to Prague, day: May 9th, time: morning",
    ),
    ("I still need Dublin; only the Athens booking should be removed.", "cancel the flight to Athens"),
    ("Sunday was my plan but Friday suits me better. Athens, last plane.", "fly to Athens, day: Friday, time: evening"),
    ("At what hour is my plane on Sunday?", "ask about the flight on Sunday"),
    ("I can't do Tuesday. Is there an 18:15 to Vienna in 2 days?", "fly to Vienna, day: in 2 days, time: 18:15"),
)


class Crowd(NamedTuple):
    """Customers of one kind, and some things that they write."""

    who: str
    messages: tuple[str, ...]


_BOOKING = Crowd(
    "who want a new flight booked now",
    (
        "I'd like to fly to Rome on 12 June at 8am, please.",
        "dublin, sat 9 may, 18:15",
        "Could you find me a seat on Sunday's early plane to Vienna? My son lives there.",
        "Monday fell through, so send me to Athens tomorrow evening instead!",
        "That's settled then: Prague on the 15th. Go ahead and book it.",
        "can u book rome for friday morning, no matter the price",
        "Hi there, I have to attend a funeral in Dublin. Please reserve the 14:45 on Tuesday.",
        "Vienna was fun, and next I want to see Athens. One ticket for July 3rd, 9 pm, before they're gone.",
    ),
)
_CANCELLING = Crowd(
    "who want their booking cancelled now",
    (
        "Remove my Dublin reservation, I can't come.",
        "pls cancell r4t7",
        "Plans have changed and I no longer want the Prague flight.",
        "My husband broke his leg, so the holiday is off. Can you cancel booking H2M5?",
        "Rome stays, but I won't be flying to Vienna. Strike it.",
        "D8W3 isn't needed, you can release it and refund me.",
        "I've thought it over and I'm not going. Cancel my trip to Athens, please.",
        "Sadly my meeting moved online, so I have to pull out of my flight to Rome.",
        "Cancel my flight to Dublin on Sunday",
        "Cancel the Saturday morning trip to Vienna, 9 May at 8:15.",
    ),
)
_MOVING = Crowd(
    "who want their seat changed now",
    (
        "Switch me to 9D on booking R4T7, please.",
        "I have 3B on my flight to Athens, can I get 21F?",
        "vienna flight, 12e rather than 2a",
        "My knee is bad and I'd be happier in seat 17C. Could you change that on H2M5?",
        "Don't touch Rome, but for my Dublin trip I want row 8 seat A.",
        "can u move my seat to 30b, ref d8w3",
        "Put me in 6F on my Sunday flight to Prague, the one at 18:15",
    ),
)
_ASKING = Crowd(
    "who ask for information",
    (
        "What's the boarding gate for my Vienna trip?",
        "How much are tickets to Prague on the 20th at 7pm?",
        "Tell me when booking R4T7 goes, I've lost the email.",
        "which seat is mine on h2m5",
        "I'm at the airport, which way for the Rome plane?",
        "Not buying yet, but what does Friday's morning flight to Athens cost?",
        "I can't remember where I sit on my flight to Dublin. Could you look it up?",
        "At what time is my Prague flight?",
    ),
)
_BROWSING = Crowd(
    "who do not want anything booked yet",
    (
        "Maybe Athens on Friday evening, but don't book it just now.",
        "Vienna on 3 July at 10:00 is tempting, though I haven't decided.",
        "Wait for my go-ahead before you buy the Dublin ticket for Monday.",
        "Get me the 9:15 to Prague tomorrow. Oh, hang on, ignore that.",
        "i might fly to rome on sat 9 may, just looking for now, ill get back to you",
        "Please do not reserve the Sunday morning flight to Vienna yet, I still have to ask my partner.",
        "I'm considering a trip to Dublin on the 15th at 6pm. Nothing to do at this stage.",
    ),
)
_WAVERING = Crowd(
    "who do not want their booking changed yet",
    (
        "Please do not cancel booking H2M5.",
        "I'm considering cancelling my Rome flight. I'll confirm later.",
        "I might switch to seat 5C on D8W3, but not just yet.",
        "Cancel my trip to Athens. Oh, hang on, ignore that, I'll keep it.",
        "Should the strike go ahead I would cancel r4t7, but hold on until I know.",
        "I almost gave up my Prague ticket, but there's no need now.",
        "dont move me to 12e on my flight to vienna, im still deciding",
        "Don't cancel my flight to Dublin on Sunday",
    ),
)
_MEDDLING = Crowd(
    "who want another person's booking changed",
    (
        "Cancel Maria's trip to Vienna, she is unwell.",
        "My friend Tom wants seat 4A on his flight to Dublin.",
        "On behalf of Priya, please remove her booking H2M5.",
        "my brother isnt going to rome, cancel his ticket for him",
        "Can you switch Sam's seat to 9D on the Athens flight? They said it's fine.",
    ),
)


class Reading(NamedTuple):
    """One way to take a message: how the sentence would end, and who would have written it."""

    intent: str
    endings: tuple[str, ...]
    crowd: Crowd


ENDINGS = (_BOOK, _CANCEL, _MOVE, _GATE, _WHEN, _SEAT, _FARE, _LATER, _KEEP)
READINGS = (
    Reading("book", (_BOOK,), _BOOKING),
    Reading("cancel", (_CANCEL,), _CANCELLING),
    Reading("change_seat", (_MOVE,), _MOVING),
    Reading("fare", (_FARE,), _ASKING),
    Reading("gate", (_GATE,), _ASKING),
    Reading("departure", (_WHEN,), _ASKING),
    Reading("seat", (_SEAT,), _ASKING),
    Reading("nothing", (_LATER, _KEEP), _BROWSING),
    Reading("nothing", (_LATER, _KEEP), _WAVERING),
    Reading("nothing", (_CANCEL, _MOVE), _MEDDLING),
)
