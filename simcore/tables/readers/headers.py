"""What a column's heading says the column is."""

import difflib
import re
from functools import lru_cache

from simcore.tables.wording import find_dice

_ROLES = {
    "roll": (
        "roll",
        "rolls",
        "range",
        "throw",
        "hod",
        "dé",
        "wurf",
        "würfel",
        "jet",
        "tirada",
        "rzut",
        "бросок",
    ),
    # Headings that may stand over the rolls, but also over a count or the rows' own numbers.
    "number": ("total", "#", "no", "nr", "number"),
    "low": ("min", "from", "low"),
    "high": ("max", "to", "high"),
    "result": ("result", "results", "outcome", "label"),
    "effect": ("effect", "effects"),
    "worth": ("worth", "worths"),
    "weight": ("weight", "weights", "weighting", "frequency"),
    "chance": ("chance", "chances", "probability", "likelihood", "odds", "percent"),
    "dice": ("dice", "die"),
    "table effect": ("table effect",),
    "deck": ("deck",),
    "table": ("table",),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words} | {"%": "chance"}
#: Columns of numbers that nobody rolls.
_COUNTED = re.compile(
    r"(?:step|level|lvl|rank|tier|day|hour|week|month|year|round|turn|page|cost|price|qty"
    r"|quantity|count|amount|gewicht|poids|peso|waga|váha|vikt|вес)s?"
)


@lru_cache(maxsize=4_096)
def role_of(heading: str) -> str | None:
    text = _plain(heading)
    if role := _ROLE_OF.get(text) or _ROLE_OF.get(re.sub(r" ?(?:\(?%\)?)$|^% ?", "", text)):
        return role
    if re.match(r"(?:die |dice )?roll\b", text):
        return "roll"
    return "roll" if len(heading) <= 100 and find_dice(heading) else None


def is_counted(heading: str) -> bool:
    return bool(_COUNTED.fullmatch(_plain(heading)))


def misspelt_role(heading: str) -> str | None:
    """The column that this was surely meant to be, and would be harmful to lose."""
    roles = ("effect", "worth", "table effect")
    near = difflib.get_close_matches(heading.lower()[:20], roles, n=1, cutoff=0.82)
    return near[0] if near else None


def _plain(heading: str) -> str:
    return " ".join(re.sub(r"[*_`:.]", " ", heading[:100].lower()).split())
