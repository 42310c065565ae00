"""The pieces that a result is shown in. Each face draws them its own way. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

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


Block = Heading | Words | Listing | Bars | Lines


def when(condition: object, *items: T) -> list[T]:
    """The items if the condition holds, or else none: for a column or a line that is optional."""
    return list(items) if condition else []


def sentences(*some: str) -> str:
    return " ".join(filter(None, some))
