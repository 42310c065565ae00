"""The lines of cells that every kind of file is reduced to, and what their headings mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from simcore.tables.build import USUAL_SIDES, fits, infer_dice
from simcore.tables.escaping import from_spreadsheet
from simcore.tables.notation import dice_in, is_in_order, looks_like_roll, role_of, spans_of

#: How printed tables leave a cell empty.
NOTHING = ("", "-", "--", "–", "—")


class BrokenCell(str):
    """Stands in for a cell that cannot be read, and says why."""


class MergedCell(str):
    """The text of a merged cell, again in a lower row that it covers."""


@dataclass(frozen=True)
class GridRow:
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

    def only(self, columns: Iterable[int]) -> "GridRow":
        return replace(self, cells=[self.cells[n] for n in columns if n < len(self.cells)])


@dataclass(frozen=True)
class Worksheet:
    name: str
    lines: Sequence[GridRow]
    is_hidden: bool


def tidied(lines: Iterable[GridRow]) -> list[GridRow]:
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
        again = MergedCell(_tidy(text)) if n and type(text) is str else text
        right = min(left + (1 if is_title else width), len(row))
        row[left:right] = [again] * (right - left)


def _tidy(cell: str) -> str:
    return from_spreadsheet(cell.replace("\u200b", "").replace("\u00a0", " ").strip())


@dataclass(frozen=True)
class TableBlock:
    titles: Sequence[GridRow]
    #: Empty if there is none.
    header: Sequence[str]
    body: Sequence[GridRow]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *(len(line.cells) for line in self.body), 0)

    def heading(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def cells(self, column: int) -> list[str]:
        return [line.at(column) for line in self.body]

    def only(self, columns: Sequence[int]) -> "TableBlock":
        header = [self.header[n] for n in columns if n < len(self.header)]
        body = [part for line in self.body if (part := line.only(columns)).filled]
        return TableBlock(self.titles, header if any(header) else [], body)

    def holds_rolls(self, column: int) -> bool:
        filled = [line.at(column) for line in self.body[:200] if line.at(column) not in NOTHING]
        return bool(filled) and 2 * sum(map(looks_like_roll, filled)) >= len(filled)

    def holds_ranges(self, column: int) -> bool:
        """Rolls in order, some of which cover several totals."""
        spans = spans_of(self.cells(column)) if self.holds_rolls(column) else []
        return any(span.low != span.high for span in spans) and is_in_order(spans)

    def holds_whole_roll(self, column: int) -> bool:
        """Whether its rolls, in any order, give each total of some usual dice once."""
        cells = [cell for cell in self.cells(column) if cell not in NOTHING]
        spans = sorted(spans_of(cells), key=lambda span: span.low or 0)
        if not spans or len(spans) < len(cells) or not is_in_order(spans):
            return False
        dice = infer_dice(spans[0].low, spans[-1].high)
        is_usual = spans[0].low != 1 or spans[-1].high in USUAL_SIDES
        return dice is not None and is_usual and fits(spans, dice)

    @cached_property
    def second_roll(self) -> int | None:
        """A column of rolls that chooses among the rows of one result of the first column."""
        role, key = self.key
        later = [n for n in range(key + 1, self.width) if role_of(self.heading(n)) == "roll"]
        if not (later or key or role_of(self.heading(0))) and self.heading(1) and self.width > 2:
            later = [1] if self.holds_rolls(1) else []
        # A column for each place has its results first, or more than one neighbour. There, an
        # empty cell says that the row is not for that place.
        is_by_place = self.heading(key) != self.heading(key + 1) and (
            (key > 0 and any(m.before or m.after for m in dice_in(self.heading(key))))
            or (self.holds_rolls(key + 1) and self.holds_whole_roll(key + 2))
        )
        groups: list[list[GridRow]] = []
        for line in self.body if later and role == "roll" else ():
            cell = line.at(key)
            is_blank = cell in NOTHING and not is_by_place
            is_repeat = groups and cell not in NOTHING and cell == groups[-1][0].at(key)
            if not (groups and (is_blank or is_repeat)):
                groups.append([])
            groups[-1].append(line)
        for column in later:
            rolls = [spans_of(line.at(column) for line in group) for group in groups]
            used = [spans for spans in rolls if spans]
            is_nested = any(len(spans) > 1 for spans in used) and len(groups) > 1
            is_begun = all(
                g[0].at(column) not in NOTHING or not s for g, s in zip(groups, rolls, strict=True)
            )
            if used and is_nested and is_begun and len({spans[0].low for spans in used}) == 1:
                return column
        return None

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
        return "roll", next(iter(rolls or filter(self.may_hold_key, range(self.width))), 0)

    def may_hold_key(self, column: int) -> bool:
        """Whether a column is one of rolls, though its heading does not say so."""
        return self.holds_ranges(column) or self.holds_whole_roll(column)
