"""A table as it is being typed, which may not be valid yet."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from simcore.engine.rulebook import Rulebook
from simcore.errors import InputError
from simcore.formulas.effects import parse_effect
from simcore.tables.amounts import parse_worth
from simcore.tables.draft import NO_DICE, Draft, DraftRow
from simcore.tables.ranges import parse_range
from simcore.tables.table import Table

CELLS = ("roll", "result", "effect", "worth")
_ids = count()


@dataclass
class SheetRow:
    cells: dict[str, str]
    #: Keeps a row's controls with it as other rows come and go.
    id: int = field(default_factory=_ids.__next__)


@dataclass
class Sheet:
    name: str
    dice: SheetRow
    rows: list[SheetRow]

    @staticmethod
    def of(table: Table) -> "Sheet":
        rows = [SheetRow({cell: str(getattr(row, cell)) for cell in CELLS}) for row in table.rows]
        return Sheet(table.name, SheetRow({"dice": str(table.dice or NO_DICE)}), rows)

    def add_row(self) -> None:
        self.rows.append(SheetRow(dict.fromkeys(CELLS, "")))

    @staticmethod
    def chance(row: SheetRow, table: Table) -> float | None:
        """The row's chance in the table that this sheet made, whose rows are in roll order."""
        if not row.cells["roll"].strip():
            return None
        ranges = [(made.low, made.high) for made in table.rows]
        return float(table.chances()[ranges.index(parse_range(row.cells["roll"]))])

    def laid_over(self, rulebook: Rulebook) -> tuple[Rulebook, dict[int, list[str]]]:
        """The rulebook with this table; or, unchanged, with the problems by row (0 for none)."""
        checks: dict[str, Callable[[str], object]] = {
            "roll": parse_range if rulebook.tables[self.name].dice else str,
            "effect": lambda text: parse_effect(text, rulebook.words),
            "worth": parse_worth,
        }
        filled = [(n, row) for n, row in enumerate(self.rows, start=1) if any(row.cells.values())]
        problems: dict[int, list[str]] = {}
        for number, row in filled:
            for cell, check in checks.items():
                try:
                    check(row.cells[cell])
                except InputError as error:
                    problems.setdefault(number, []).append(f"Row {number}, {cell}: {error}")
        if problems:
            return rulebook, problems
        rows = tuple(DraftRow(place=f"Row {number}", **row.cells) for number, row in filled)
        draft = Draft(self.name, self.dice.cells["dice"].strip() or None, rows, True, True)
        try:
            edited = rulebook.with_draft(self.name, draft).checked()
        except InputError as error:
            row_named = re.match(r"Row (\d+)", str(error))
            return rulebook, {int(row_named[1]) if row_named else 0: [str(error)]}
        return (rulebook if edited.tables == rulebook.tables else edited), {}
