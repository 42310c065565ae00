"""The blocks that a result is shown in, and their Markdown. All their text is plain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from simcore.tables.escaping import for_markdown
from simcore.tables.writers import markdown_table

T = TypeVar("T")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Words:
    text: str
    #: Small print: method, assumptions and credit.
    quiet: bool = False


@dataclass(frozen=True)
class Listing:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: How many columns are text. The rest are figures, and line up on the right.
    left: int = 1


@dataclass(frozen=True)
class Bars:
    """A histogram in text: each bar's label, length from 0 to 1, and figure."""

    title: str
    bars: Sequence[tuple[str, float, str]]


@dataclass(frozen=True)
class Lines:
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Details:
    """The small print in full. A page folds it away."""

    lines: Sequence[str]


DocumentBlock = Heading | Words | Listing | Bars | Lines | Details


def when(condition: object, *items: T) -> list[T]:
    """The items if the condition holds, or else none: for a column or a line that is optional."""
    return list(items) if condition else []


def sentences(*some: str) -> str:
    return " ".join(filter(None, some))


def markdown_text(blocks: Iterable[DocumentBlock]) -> str:
    return "\n".join(map(_written, blocks))


def _written(block: DocumentBlock) -> str:
    match block:
        case Heading(text):
            return f"**{for_markdown(text)}**\n"
        case Words(text, quiet):
            return f"*{for_markdown(text)}*\n" if quiet else f"{for_markdown(text)}\n"
        case Lines(title, lines):
            items = "".join(f"- {for_markdown(line)}\n" for line in lines)
            return f"**{for_markdown(title)}**\n\n{items}"
        case Details(lines):
            return _written(Lines("Details", lines))
        case Bars(title, bars):
            return markdown_table([title, "chance"], [(bar[0], bar[2]) for bar in bars], 0)
        case Listing(header, rows, left):
            return markdown_table(header, rows, left)
