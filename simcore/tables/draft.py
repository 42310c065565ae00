"""A table as found in a file, before it is checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath

MAX_ROWS = 10_000

#: What a table names as its dice when a rule, not a roll, picks the row.
NO_DICE = "none"


@dataclass(frozen=True)
class DraftRow:
    roll: str
    result: str
    effect: str = ""
    worth: str | float = ""
    #: Where the row was read, for messages: "house.toml, table events, row 2".
    place: str = ""
    weight: str = ""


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
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: As in `Table`. None keeps that of the table being replaced.
    effect: str | None = None
    deck: bool | None = None

    def from_column(self, column: str) -> "Draft":
        results = zip(self.rows, self.columns[column], strict=True)
        return replace(self, rows=tuple(replace(r, result=text) for r, text in results), notes=())

    @property
    def place(self) -> str:
        """The file, and the table's name where that adds something."""
        if self.source and self.name in ("", PurePath(self.source).stem):
            return self.source
        return f"{self.source}, table {self.name}" if self.source else f"table {self.name}"
