"""What a table is: rows over the totals of a roll, or over outcomes with names."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats
from simcore.dice.distribution import Dice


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
