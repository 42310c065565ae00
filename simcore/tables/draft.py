"""A table as found in a file, before it is checked."""

from dataclasses import dataclass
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
    dice: str | None
    rows: tuple[DraftRow, ...]
    has_effects: bool
    has_worths: bool
    source: str = ""
    notes: tuple[str, ...] = ()
    #: The rows have weights in place of rolls.
    weighted: bool = False
    #: The headings above the table, outermost first, which tell like-named tables apart.
    headings: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        """The file, and the table's name where that adds something."""
        if self.source and self.name in ("", PurePath(self.source).stem):
            return self.source
        return f"{self.source}, table {self.name}" if self.source else f"table {self.name}"
