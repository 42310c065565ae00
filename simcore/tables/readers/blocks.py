"""The lines of one table, and which of its columns gives the rows their chances."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from simcore.tables.ranges import is_in_order, looks_like_roll, spans_of
from simcore.tables.readers.cells import Line
from simcore.tables.readers.headers import role_of


@dataclass(frozen=True)
class Block:
    titles: Sequence[Line]
    #: Empty if there is none.
    header: Sequence[str]
    body: Sequence[Line]

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *(len(line.cells) for line in self.body), 0)

    def heading(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def cells(self, column: int) -> list[str]:
        return [line.at(column) for line in self.body]

    def only(self, columns: Sequence[int]) -> "Block":
        header = [self.header[n] for n in columns if n < len(self.header)]
        body = [part for line in self.body if (part := line.only(columns)).filled]
        return Block(self.titles, header if any(header) else [], body)

    def holds_rolls(self, column: int) -> bool:
        filled = [line.at(column) for line in self.body[:200] if line.at(column)]
        return bool(filled) and 2 * sum(map(looks_like_roll, filled)) >= len(filled)

    def holds_ranges(self, column: int) -> bool:
        """Rolls in order, some of which cover several totals."""
        spans = spans_of(self.cells(column)) if self.holds_rolls(column) else []
        return any(span.low != span.high for span in spans) and is_in_order(spans)

    def _holds_ends(self) -> bool:
        """Whether the first two columns are where each range starts and stops: 1, 3 then 4, 6."""
        pairs = [(line.at(0), line.at(1)) for line in self.body if len(line.filled) > 1]
        is_numbers = all(re.fullmatch(r"-?[0-9]{1,9}", end) for pair in pairs for end in pair)
        if (
            self.width < 3
            or len(pairs) < 2
            or not is_numbers
            or role_of(self.heading(1)) == "result"
        ):
            return False
        ends = [(int(low), int(high)) for low, high in pairs]
        is_unbroken = all(a[1] + 1 == b[0] for a, b in pairwise(ends))
        return is_unbroken and any(low < high for low, high in ends)

    @cached_property
    def key(self) -> tuple[str, int]:
        """The role and the place of the column that gives the rows their chances."""
        roles = [role_of(heading) for heading in self.header]
        rolls = [n for n, role in enumerate(roles) if role == "roll"]
        # A heading such as "1d4 wolves" or "Damage (d6)" may stand over something else.
        if held := [n for n in rolls if self.holds_rolls(n)]:
            return "low" if held[0] == 0 and self._holds_ends() else "roll", held[0]
        if "low" in roles and "high" in roles:
            return "low", roles.index("low")
        if self._holds_ends():
            return "low", 0
        if "weight" in roles and not ("number" in roles or self.holds_ranges(0)):
            return "weight", roles.index("weight")
        for role in ("dice", "number", "weight", "chance"):
            if role in roles and self.holds_rolls(column := roles.index(role)):
                is_weight = role in ("weight", "chance") and not self.holds_ranges(column)
                if not (is_weight and column and self.holds_ranges(0)):
                    return "weight" if is_weight else "roll", column
        if self.holds_rolls(0):
            return "roll", 0
        if weights := [n for n, role in enumerate(roles) if role in ("weight", "chance")]:
            return "weight", weights[0]
        return "roll", next(iter(rolls or filter(self.holds_ranges, range(self.width))), 0)
