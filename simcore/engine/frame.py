"""A frame: the journeys still in a loop, packed together so that stragglers cost little."""

from collections.abc import Callable, Collection

from simcore.engine.batch import Batch, Key, key_of
from simcore.engine.column import Column
from simcore.engine.fields import FATE, Max
from simcore.whole import Index, Values, reach


class Frame:
    """Columns are fetched from `source` when first used, which also shows what a phase touches."""

    def __init__(self, batch: Batch, source: Callable[[Key], Values] | None = None) -> None:
        self.batch, self.size = batch, batch.size
        self.source = source or batch.start
        self.columns: dict[Key, Column] = {}
        self.seen: set[Key] = set()
        self.changed: set[Key] = set()
        #: Each journey's place in the batch, or None if this is the whole batch.
        self.slots: Index | None = None
        #: The dice's own note on these journeys.
        self.luck: Values = None

    def column(self, key: Key) -> Column:
        self.seen.add(key)
        return self._fetched(key)

    def adding_to(self, key: Key) -> Column:
        """For a change that does not depend on the value."""
        self.changed.add(key)
        return self._fetched(key)

    def _fetched(self, key: Key) -> Column:
        column = self.columns.get(key)
        if column is None:
            column = Column(key.name, self.source(key), self.size, self.batch.room)
            self.columns[key] = column
        return column

    def changing(self, key: Key) -> Column:
        self.changed.add(key)
        return self.column(key)

    def count(self, name: str) -> Column:
        """Where a sum or a maximum takes a change to every journey in the frame."""
        return self.batch.count(name)

    def flush(self) -> None:
        """Bring the batch's sums and maxima up to date with this frame's."""

    def going(self) -> Values:
        """Which journeys have not been stopped."""
        fate = self.columns.get(key_of(FATE))
        return fate is None or fate.values == 0


class Part(Frame):
    """Some journeys of another frame, to which they return as they leave."""

    def __init__(self, home: Frame, places: Index, returning: Collection[str] | None) -> None:
        """Only the state named in `returning` is taken home, or all of it if that is None."""
        super().__init__(home.batch, lambda key: home.column(key).read(self._places))
        self._home, self._returning = home, returning
        self._counts: dict[str, Column] = {}
        self._move_to(places)

    def count(self, name: str) -> Column:
        if name not in self._counts:
            self._counts[name] = Column(name, 0, self.size, 1)
        return self._counts[name]

    def keep(self, staying: Index, leaving: Index) -> None:
        self._send_home(leaving)
        for column in (*self.columns.values(), *self._counts.values()):
            column.keep(staying)
        self._move_to(self._places.take(staying))

    def close(self) -> None:
        self._send_home(None)
        del self.source  # it refers back to this frame, which would keep its arrays alive

    def flush(self) -> None:
        self._send_counts(None, self.slots)
        self._counts = {}

    def _move_to(self, places: Index) -> None:
        slots = self._home.slots
        self._places, self.size, self.luck = places, len(places), None
        self.slots = places if slots is None else slots.take(places)

    def _send_home(self, leaving: Index | None) -> None:
        places = self._places if leaving is None else self._places.take(leaving)
        for key in self.changed:
            if self._returning is None or key.name in self._returning:
                self._home.changing(key).set(places, self.columns[key].read(leaving))
        slots = self._home.slots
        self._send_counts(leaving, places if slots is None else slots.take(places))

    def _send_counts(self, leaving: Index | None, slots: Index | None) -> None:
        for name, column in self._counts.items():
            values = column.read(leaving)
            if isinstance(self.batch.fields[name], Max):
                self.batch.count(name).raise_to(slots, values)
            else:
                self.batch.count(name).add(slots, values, reach(values))
