"""What a column's heading says the column is."""

import difflib
import re

from simcore.dice import GROUP

_ROLES = {
    "roll": ("roll", "rolls", "range", "die roll", "dice roll", "total", "#", "no", "number"),
    "low": ("min", "from", "low"),
    "high": ("max", "to", "high"),
    "result": ("result", "results", "outcome", "label"),
    "effect": ("effect", "effects"),
    "worth": ("worth", "worths"),
    "weight": ("weight", "weights"),
    "dice": ("dice", "die"),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words}
_DICE = re.compile(rf"(?<!\w){GROUP}(?: ?[+-] ?(?:{GROUP}|\d+))*(?!\w)", re.ASCII)


def role_of(heading: str) -> str | None:
    text = " ".join(re.sub(r"[*_`:.]", " ", heading.lower()).split())[:100]
    if role := _ROLE_OF.get(text):
        return role
    if _DICE.match(text) or re.match(r"(?:die |dice )?roll\b", text):
        return "roll"
    return None


def misspelt_role(heading: str) -> str | None:
    """The column that this was surely meant to be, and would be harmful to lose."""
    near = difflib.get_close_matches(heading.lower()[:20], ("effect", "worth"), n=1, cutoff=0.82)
    return near[0] if near else None


def dice_in(text: str) -> str | None:
    found = _DICE.search(re.sub("[–−]", "-", text.lower()[:300]))
    return found[0] if found else None
