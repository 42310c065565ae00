"""A procedure: rules in text, or phases in Python, some of them repeated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from simcore.errors import InputError
from simcore.syntax.source import Text

#: The rule that a game in text begins with, and the one that is handed each roll on a table.
JOURNEY, ON_ROLL = "journey", "on_roll"

#: A function of some journeys, which it is given as `Rows`.
Phase: TypeAlias = Callable[[Any], object]


@dataclass(frozen=True)
class Rule:
    name: str
    #: The names of the values that it is handed.
    takes: tuple[str, ...]
    text: Text

    @property
    def heading(self) -> str:
        return f"{self.name}({', '.join(self.takes)})" if self.takes else self.name

    @property
    def help(self) -> str:
        """The comment that it opens with."""
        first = self.text.words.lstrip().partition("\n")[0]
        return first.lstrip("# ") if first.startswith("#") else ""


class Repeat:
    """Play `steps` again and again: `times` times (a number or a setting), or `until` a test holds.

    The test comes before each round, and rolls no dice. A `name` such as "day" marks the loop
    whose rounds are the journey's own steps.
    """

    def __init__(
        self,
        *steps: "Phase | Repeat",
        until: Phase | None = None,
        times: int | str | None = None,
        name: str = "",
    ) -> None:
        if (until is None) == (times is None):
            raise InputError("Repeat takes either until= or times=.")
        self.steps, self.until, self.times, self.name = steps, until, times, name
