"""The lines of cells that every kind of file is reduced to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from simcore.tables.escaping import from_spreadsheet

#: How printed tables leave a cell empty.
NOTHING = ("", "-", "--", "–", "—")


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
