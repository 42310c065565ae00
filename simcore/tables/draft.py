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
