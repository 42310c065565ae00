"""Blocks as text for a terminal."""

import io
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from simcore.render.blocks import Bars, Details, DocumentBlock, Heading, Lines, Listing, Words
from simcore.tables.escaping import printable

WIDTH = 100
_BAR = 40
#: Past this many cells, a listing is padded plainly, which is many times faster.
_MANY_CELLS = 600


def terminal_text(blocks: Iterable[DocumentBlock], width: int = WIDTH, colour: bool = False) -> str:
    out = io.StringIO()
    for place, block in enumerate(blocks):
        wide = max(width, _least_width(block)) if isinstance(block, Listing) else width
        if isinstance(block, Listing) and len(block.rows) * len(block.header) > _MANY_CELLS:
            out.write(_padded(block))
        else:
            console = Console(file=out, width=wide, force_terminal=colour, force_jupyter=False)
            console.print(_drawn(block, width))
        out.write("" if isinstance(block, Heading) and place else "\n")
    return "\n".join(line.rstrip() for line in out.getvalue().rstrip().split("\n")) + "\n"


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)


def _widths(listing: Listing) -> list[int]:
    return [
        max(map(cell_len, column)) for column in zip(listing.header, *listing.rows, strict=True)
    ]


def _least_width(listing: Listing) -> int:
    """Text may wrap, but a figure is never cut short."""
    widths = _widths(listing)
    return sum(min(w, 22) + 2 if n < listing.left else w + 2 for n, w in enumerate(widths))


def _padded(listing: Listing) -> str:
    widths = _widths(listing)
    rows = [listing.header, ["─" * width for width in widths], *listing.rows]
    return "".join(
        "  ".join(
            printable(cell).ljust(width) if n < listing.left else printable(cell).rjust(width)
            for n, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        + "\n"
        for row in rows
    )


def _drawn(block: DocumentBlock, width: int) -> RenderableType:
    match block:
        case Heading(text):
            return _text(text, "bold")
        case Words(text, quiet):
            return _text(text, "dim" if quiet else "")
        case Lines(title, lines):
            table = Table.grid()
            table.add_row(_text(title, "bold"))
            table.add_row(Padding(_text("\n".join(lines)), (0, 0, 0, 2), expand=False))
            return table
        case Details(lines):
            return _drawn(Lines("Details", lines), width)
        case Bars(title, bars):
            labels = max(len(label) for label, _, _ in [*bars, (title, 0, "")])
            full = max(5, min(_BAR, width - labels - 12))
            rows = [
                f"{label:>{labels}} {'█' * round(length * full) or ('▏' if length else '')} {share}"
                for label, length, share in bars
            ]
            return Text("\n").join([_text(f"{title:>{labels}}", "bold"), *map(_text, rows)])
        case Listing(header, rows, left):
            table = Table(
                box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
            )
            for n, (heading, wide) in enumerate(zip(header, _widths(block), strict=True)):
                is_text = n < left
                table.add_column(
                    _text(heading),
                    justify="left" if is_text else "right",
                    no_wrap=not is_text or wide <= 22,
                    overflow="fold",
                )
            for row in rows:
                table.add_row(*map(_text, row))
            return table
