"""The lines of cells that every kind of file is reduced to, and what their headings mean."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

from simcore.tables.escaping import from_spreadsheet
from simcore.tables.notation import find_dice, is_in_order, looks_like_roll, spans_of

#: How printed tables leave a cell empty.
NOTHING = ("", "-", "--", "–", "—")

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


class Broken(str):
    """Stands in for a cell that cannot be read, and says why."""


class Merged(str):
    """The text of a merged cell, again in a lower row that it covers."""


@dataclass(frozen=True)
class Line:
    #: Where it is in the file: "row 3".
    place: str
    cells: Sequence[str]
    #: The file marks it as a header, as Markdown and HTML can.
    is_header: bool = False
    #: An empty line comes before it.
    is_apart: bool = False

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def text(self) -> str:
        return " ".join(self.filled)

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def only(self, columns: Iterable[int]) -> "Line":
        return replace(self, cells=[self.cells[n] for n in columns if n < len(self.cells)])


@dataclass(frozen=True)
class Sheet:
    name: str
    lines: Sequence[Line]
    is_hidden: bool


def tidied(lines: Iterable[Line]) -> list[Line]:
    """Without stray spaces or empty lines."""
    kept = []
    is_apart = False
    for line in lines:
        cells = [_tidy(cell) if cell and type(cell) is str else cell for cell in line.cells]
        if any(cells):
            kept.append(replace(line, cells=cells, is_apart=is_apart or line.is_apart))
        is_apart = not any(cells)
    return kept


def spread(rows: list[list[str]], top: int, left: int, height: int, width: int) -> None:
    """Give a merged cell's text to each cell that it covers. A title across a row stays one."""
    if top >= len(rows) or left >= len(rows[top]):
        return
    text = rows[top][left]
    is_title = not any(rows[top][:left])
    for n, row in enumerate(rows[top : top + height]):
        again = Merged(_tidy(text)) if n and type(text) is str else text
        right = min(left + (1 if is_title else width), len(row))
        row[left:right] = [again] * (right - left)


def _tidy(cell: str) -> str:
    return from_spreadsheet(cell.replace("\u200b", "").replace("\u00a0", " ").strip())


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


@dataclass(frozen=True)
class Block:
    titles: Sequence[Line]
    #: Empty if there is none.
    header: Sequence[str]
    body: Sequence[Line]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *(len(line.cells) for line in self.body), 0)

    def heading(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def cells(self, column: int) -> list[str]:
        return [line.at(column) for line in self.body]

    def only(self, columns: Sequence[int]) -> "Block":
        header = [self.header[n] for n in columns if n < len(self.header)]
        body = [part for line in self.body if (part := line.only(columns)).filled]
        return Block(self.titles, header if any(header) else [], body)

    def holds_rolls(self, column: int) -> bool:
        filled = [line.at(column) for line in self.body[:200] if line.at(column)]
        return bool(filled) and 2 * sum(map(looks_like_roll, filled)) >= len(filled)

    def holds_ranges(self, column: int) -> bool:
        """Rolls in order, some of which cover several totals."""
        spans = spans_of(self.cells(column)) if self.holds_rolls(column) else []
        return any(span.low != span.high for span in spans) and is_in_order(spans)

    def _holds_ends(self) -> bool:
        """Whether the first two columns are where each range starts and stops: 1, 3 then 4, 6."""
        pairs = [(line.at(0), line.at(1)) for line in self.body if len(line.filled) > 1]
        is_numbers = all(re.fullmatch(r"-?[0-9]{1,9}", end) for pair in pairs for end in pair)
        if (
            self.width < 3
            or len(pairs) < 2
            or not is_numbers
            or role_of(self.heading(1)) == "result"
        ):
            return False
        ends = [(int(low), int(high)) for low, high in pairs]
        is_unbroken = all(a[1] + 1 == b[0] for a, b in pairwise(ends))
        return is_unbroken and any(low < high for low, high in ends)

    @cached_property
    def key(self) -> tuple[str, int]:
        """The role and the place of the column that gives the rows their chances."""
        roles = [role_of(heading) for heading in self.header]
        rolls = [n for n, role in enumerate(roles) if role == "roll"]
        # A heading such as "1d4 wolves" or "Damage (d6)" may stand over something else.
        if held := [n for n in rolls if self.holds_rolls(n)]:
            return "low" if held[0] == 0 and self._holds_ends() else "roll", held[0]
        if "low" in roles and "high" in roles:
            return "low", roles.index("low")
        if self._holds_ends():
            return "low", 0
        if "weight" in roles and not ("number" in roles or self.holds_ranges(0)):
            return "weight", roles.index("weight")
        for role in ("dice", "number", "weight", "chance"):
            if role in roles and self.holds_rolls(column := roles.index(role)):
                is_weight = role in ("weight", "chance") and not self.holds_ranges(column)
                if not (is_weight and column and self.holds_ranges(0)):
                    return "weight" if is_weight else "roll", column
        if self.holds_rolls(0):
            return "roll", 0
        if weights := [n for n, role in enumerate(roles) if role in ("weight", "chance")]:
            return "weight", weights[0]
        return "roll", next(iter(rolls or filter(self.holds_ranges, range(self.width))), 0)
