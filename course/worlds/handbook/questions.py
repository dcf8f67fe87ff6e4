"""Questions about the handbook. A model wrote and labelled them, as it did the pages."""

from pathlib import Path

HANDBOOK = Path(__file__).with_name("pages")

_ANSWERED = [
    ("How much may a checked bag weigh?", "21 kg", "baggage.md"),
    ("What is the fee to change a booking?", "35 euros", "changes.md"),
    ("When does online check-in open?", "30 hours before departure", "check_in.md"),
    ("Can my puppy sit with me?", "may travel in the cabin", "pets.md"),
    ("How long does a refund take?", "nine working days", "refunds.md"),
    ("Which rows have extra legroom?", "12 and 13", "seats.md"),
    ("What does it cost to bring a bike?", "55 euros", "baggage.md"),
    ("Where do I report a lost bag?", "the baggage desk in the arrivals hall", "baggage.md"),
    ("How early must I order a special meal?", "at least 36 hours before departure", "on_board.md"),
    ("How late in pregnancy may I fly?", "until the end of week 35", "assistance.md"),
    ("When does the gate close?", "20 minutes before departure", "check_in.md"),
    ("How old must my son be to go by himself?", "14", "children.md"),
    ("How long is a voucher valid?", "18 months", "refunds.md"),
    ("What do I get after a delay of two hours?", "a meal voucher worth 12 euros", "delays.md"),
    ("What is the price of going on the internet?", "6 euros", "on_board.md"),
    ("How much does an infant pay?", "15 percent of the adult fare", "children.md"),
    ("What is the maximum weight of a cabin bag?", "7 kg", "baggage.md"),
    ("Who pays for the hotel if I am stuck overnight?", "the airline", "delays.md"),
    ("What if there is a typo in my surname?", "corrected free of charge", "changes.md"),
    ("How many points do I need for Silver?", "4,000", "loyalty.md"),
]
_UNANSWERED = [
    "What does it cost to bring a surfboard?",
    "When does the lounge open?",
    "How many points do I need for Platinum?",
    "What is the fee for parking at the airport?",
    "How much may a wheelchair weigh?",
    "Which films are shown on board?",
    "How much does a student pay?",
    "How long does the flight to Lima take?",
    "What is the fee for a horse in the hold?",
    "Who founded the airline?",
]

# Every third has no answer in the handbook, so any slice holds both kinds.
QUESTIONS: list[dict[str, str | None]] = [
    {"question": question, "answer": answer, "source": source}
    for at, unanswered in enumerate(_UNANSWERED)
    for question, answer, source in [*_ANSWERED[2 * at : 2 * at + 2], (unanswered, None, None)]
]
