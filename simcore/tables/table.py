"""A checked table, and the draft of one as it was found in a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats
from simcore.dice.distribution import Dice

MAX_ROWS = 10_000

#: What a table names as its dice when a rule, not a roll, picks the row.
NO_DICE = "none"
#: In a table file it follows the name of one of `Table.columns` that could mean something else.
COLUMN_MARK = " (column)"


@dataclass(frozen=True)
class Row:
    """One row. `low` or `high` is None at an open end, as in `5 or less` and `13+`."""

    low: int | None
    high: int | None
    result: str
    effect: str = ""
    worth: float = 0
    #: In a table without dice, the outcome this row stands for, such as "critical success".
    outcome: str = ""
    #: Where the row was read, for messages: "house.toml, table events, row 2".
    place: str = field(default="", compare=False)
    #: The rows of the file that are all drawn on this roll, if its ranges overlap.
    parts: tuple["Row", ...] = field(default=(), compare=False)
    #: Its number in each of the table's `columns`, in their order.
    values: tuple[float, ...] = ()

    @property
    def roll(self) -> str:
        """The roll in words, which no spreadsheet mistakes for a date or a formula."""
        if self.outcome:
            return self.outcome
        if self.low is None:
            return "any" if self.high is None else f"{self.high} or less"
        if self.high is None:
            return f"{self.low} or more"
        return str(self.low) if self.low == self.high else f"{self.low} to {self.high}"


@dataclass(frozen=True)
class Table:
    """Rows in roll order with no gap or overlap. Without `dice`, a rule picks the row."""

    name: str
    dice: Dice | None
    rows: tuple[Row, ...]
    #: The file it was read from, for messages and for `describe`.
    source: str = field(default="", compare=False)
    #: Done before any row's own effect.
    effect: str = ""
    #: No face comes twice until all have.
    deck: bool = False
    #: The names of the numbers that each row gives, which rules read as `today.speed`.
    columns: tuple[str, ...] = ()

    def column(self, name: str) -> tuple[float, ...]:
        """Each row's number in one of `columns`."""
        index = self.columns.index(name)
        return tuple(row.values[index] for row in self.rows)

    @cached_property
    def has_effects(self) -> bool:
        return any(row.effect for row in self.rows)

    @cached_property
    def has_worths(self) -> bool:
        return any(row.worth for row in self.rows)

    @cached_property
    def cuts(self) -> tuple[int, ...]:
        """The total at which each row but the first begins."""
        return tuple(row.low or 0 for row in self.rows[1:])

    def row_at(self, totals: NDArray[np.int64]) -> NDArray[np.intp]:
        """The row that each total lands on. A total past either end takes the end row."""
        return np.searchsorted(self.cuts, totals, side="right")

    def chances(self, modifier: int = 0) -> Floats:
        """The exact chance of each row."""
        assert self.dice is not None
        ways = [0] * len(self.rows)
        landed = self.row_at(np.array(self.dice.totals) + modifier)
        for row, count in zip(landed, self.dice.ways, strict=True):
            ways[row] += count
        return np.array([count / self.dice.all_ways for count in ways])

    def odds(self, modifier: int = 0) -> list[tuple[Row, float]]:
        """The chance of each row as its file has it. Rows that overlap add up to more than 1."""
        found: dict[int, tuple[Row, float]] = {}
        for row, chance in zip(self.rows, self.chances(modifier).tolist(), strict=True):
            for part in row.parts or (row,):
                found[id(part)] = part, found.get(id(part), (part, 0.0))[1] + chance
        return list(found.values())


@dataclass(frozen=True)
class DraftRow:
    roll: str
    result: str
    effect: str = ""
    worth: str | float = ""
    #: Where the row was read, for messages: "house.toml, table events, row 2".
    place: str = ""
    weight: str = ""
    #: Its other cells, by the canonical names of their columns.
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    """`has_effects` and `has_worths` say that the column is there, even if it is blank."""

    name: str
    dice: str | None = None
    rows: tuple[DraftRow, ...] = ()
    has_effects: bool = False
    has_worths: bool = False
    source: str = ""
    notes: tuple[str, ...] = ()
    #: The rows have weights in place of rolls.
    weighted: bool = False
    #: The headings above the table, outermost first, which tell like-named tables apart.
    headings: tuple[str, ...] = ()
    #: Each column that could supply the results, such as one for each season.
    result_columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: As in `Table`. None keeps that of the table being replaced.
    columns: tuple[str, ...] | None = None
    effect: str | None = None
    deck: bool | None = None
    #: Other names that pick it out of its file.
    anchors: tuple[str, ...] = ()
    #: Something is added to the roll, as in `d6 + Terrain`.
    has_modifier: bool = False
    #: Where ranges overlap, every result that holds the roll is drawn.
    shares_rolls: bool = False

    #: The whole refusal, if the table cannot be read. It waits until the table is wanted, so
    #: that the others in the file can still be used.
    problem: str = ""
    #: Why the file does not settle the dice. Only the user's naming them does.
    doubt: str = ""
    #: A line or cell that was not understood, so that the dice must not be inferred.
    unread: str = ""
    #: Why it has odds, but cannot be played.
    first_draw_only: str = ""
    #: It is probably not a random table, so it is only mentioned beside those that are.
    is_aside: bool = False
    is_hidden: bool = False
    #: A list numbered 1, 2, 3 with no dice named, which instructions can be too.
    is_plain_list: bool = False

    def from_column(self, column: str) -> "Draft":
        results = zip(self.rows, self.result_columns[column], strict=True)
        return replace(
            self,
            rows=tuple(replace(row, result=text) for row, text in results),
            notes=tuple(note for note in self.notes if "--column" not in note),
        )

    @property
    def place(self) -> str:
        """The file, and the table's name where that adds something."""
        if self.source and self.name in ("", PurePath(self.source).stem):
            return self.source
        return f"{self.source}, table {self.name}" if self.source else f"table {self.name}"
