"""A batch: the journeys played together, of one scenario or several, and their running counts."""

from collections.abc import Collection, Hashable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from simcore.engine.column import Column
from simcore.engine.fields import FATE, State
from simcore.engine.roll import Roll
from simcore.engine.ruling import Ruling
from simcore.errors import InputError, unknown
from simcore.whole import LIMIT, Index, Values, fitting, reach

if TYPE_CHECKING:
    from simcore.engine.rows import Rows
    from simcore.engine.scenario import Scenario
    from simcore.engine.watch import Watcher

#: Room for a sum of eight values in a compact system. Any other always gets 64 bits.
_COMPACT_ROOM, _FULL_ROOM = 8, 2**32


class Key(NamedTuple):
    """Names a column: a piece of state, or a setting."""

    name: str
    traveller: int | None = None
    is_setting: bool = False
    #: For a setting, the column says whether it has this choice.
    choice: Hashable = None


#: Rules name the same few columns over and over.
key_of = lru_cache(maxsize=4_096)(Key)


class DiceSource(Protocol):
    """Every random draw goes through one of these."""

    def draw(self, rows: "Rows", roll: Roll, level: Values, site: int) -> Values: ...

    def end_phase(self) -> None: ...


class NotUniformError(Exception):
    """A rule wants one value of a setting on which the batch's scenarios differ."""

    def __init__(self, name: str) -> None:
        self.name = name


class Batch:
    """`each` journeys of the first scenario, then as many of the next, and so on."""

    def __init__(
        self,
        scenarios: Sequence["Scenario"],
        each: int,
        dice: DiceSource,
        tracked: Collection[str],
        watcher: "Watcher | None" = None,
    ) -> None:
        self.scenarios, self.each, self.size = scenarios, each, each * len(scenarios)
        self.rulebook = scenarios[0].rulebook
        self.fields = self.rulebook.fields
        self.dice, self.tracked, self.watcher = dice, tracked, watcher
        self.teller = watcher if watcher and watcher.tells else None
        self.room = _COMPACT_ROOM if self.rulebook.system.compact else _FULL_ROOM
        #: The settings that rules have read, and whether they have asked for the round.
        self.settings_read: set[str] = set()
        self.round_read = False
        self.table_rolls = self.table_depth = 0
        self._uniform: dict[str, Any] = {}
        self._counts: dict[str, Column] = {}
        self._row_counts: dict[Ruling, Column] = {}

    def count(self, name: str) -> Column:
        """A sum or a maximum, with an entry for each journey in its first order."""
        if name not in self._counts:
            self._counts[name] = Column(name, 0, self.size, 1)
        return self._counts[name]

    def counted(self) -> dict[str, Values]:
        """The sums and maxima that anything has changed."""
        return {name: column.values for name, column in self._counts.items()}

    def count_rows(self, ruling: Ruling, slots: Index | None, landed: Values) -> None:
        """Note the row that each of these journeys took, for `settle`."""
        if ruling not in self._row_counts:
            cells = len(ruling.table.rows) * self.size
            self._row_counts[ruling] = Column(ruling.table.name, 0, cells, 1)
        places = np.multiply(landed, self.size, dtype=np.intp)
        places += np.arange(self.size) if slots is None else slots
        self._row_counts[ruling].add(places, 1, 1)

    def settle(self) -> None:
        """Add to the sums the fixed amounts of the rows that were only counted."""
        while self._row_counts:
            ruling, column = self._row_counts.popitem()
            times = column.values.reshape(-1, self.size)
            most = reach(times)
            for name, amounts in ruling.fixed.items():
                for row, amount in amounts if name in self.tracked else ():
                    step = most * abs(amount)
                    wide = np.float64 if step > LIMIT else fitting(max(step, most, abs(amount)))
                    total = np.multiply(times[row], amount, dtype=wide)
                    self.count(name).add(None, total, reach(total) if step > LIMIT else step)

    def uniform(self, name: str) -> Any:
        """The value of a setting that all the scenarios share."""
        if name not in self._uniform:
            first, *others = self.values(name)
            if any(other != first for other in others):
                raise NotUniformError(name)
            self._uniform[name] = first
        return self._uniform[name]

    def start(self, key: Key) -> Values:
        """A column as it is before any rule has run."""
        if key.is_setting:
            return self.numbers(key)
        field = self.fields[key.name]
        assert isinstance(field, State)
        if isinstance(field.start, str):
            return self.numbers(Key(field.start, key.traveller))
        return field.start

    def numbers(self, key: Key) -> Values:
        """A setting as a number, or as one for each journey where the scenarios differ."""
        values = self.values(key.name)
        if key.choice is not None:
            values = [value == key.choice for value in values]
        if type(values[0]) is tuple:
            if len({len(value) for value in values}) > 1:
                raise NotUniformError(key.name)
            who = key.traveller
            values = [max(value) if who is None else value[who] for value in values]
        distinct = set(values)
        if not all(isinstance(value, int | float) for value in distinct):
            raise InputError(f"the setting {key.name} is read as a number, but it has none.")
        numbers = np.array(values[:1] if len(distinct) == 1 else values) + 0
        if numbers.dtype.kind == "i":
            numbers = numbers.astype(fitting(reach(numbers)))
        return numbers[0] if len(distinct) == 1 else numbers.repeat(self.each)

    def fate(self, name: str) -> tuple[str, int]:
        fates = list(self.rulebook.system.fates)
        if name not in fates:
            raise InputError(unknown("fate", name, fates))
        return FATE, fates.index(name) + 1

    def values(self, name: str) -> list[Any]:
        """A setting's value in each scenario."""
        first = self.scenarios[0].values
        if name not in first:
            if name in self.fields:
                raise InputError(f"{name} is not state, so no rule can read it. Declare a State.")
            raise InputError(unknown("name", name, [*self.fields, *first]))
        self.settings_read.add(name)
        return [scenario.values[name] for scenario in self.scenarios]
