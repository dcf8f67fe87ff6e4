"""The one reader of what a person says to a proposal."""

import re
from typing import Literal

_YES = r"y|yes|yeah|yep|yup|ok|okay|sure|fine|alright|all right|correct|confirm(ed)?|approved?|go ahead|do it|please do"
_NO = r"n|no(?! problem| worries)|nope|nah|not now|deny|denied|don'?t|do not|stop|never mind"
_COURTESY = r"please|thanks?|you|great|good|perfect|sounds|it'?s|it|that'?s|that|this|is|one|the|my|and|now|i"


def read_answer(message: str, proposal: str) -> tuple[Literal["yes", "no", "unclear"], bool]:
    """The answer, and whether the message says more than that.

    A yes may add only courtesies and the proposal's own words. So "yes, cancel it" approves a cancellation and not a
    booking, and "yes, but on Friday" approves nothing.
    """
    said = " ".join(_words(message))
    rest = re.sub(rf"\b({_YES}|{_COURTESY})\b", "", said).split()
    if no := re.match(rf"(please )?({_NO})\b", said):
        return "no", bool(re.sub(rf"\b({_NO}|{_YES}|{_COURTESY})\b", "", said[no.end() :]).strip())
    echoes = set(rest) <= set(_words(proposal)) - {"no", "not", "but", "if", "or"}
    if re.match(rf"(({_COURTESY}) )*({_YES})\b", said) and echoes and "?" not in message:
        return "yes", False
    return "unclear", True


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.lower().replace("’", "'"))
