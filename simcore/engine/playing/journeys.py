"""Frames whose rows are journeys.

A branch that most take is played for all of them, and its changes are kept only where it was
taken. One that few take is played on a packed copy of those few.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from simcore.engine.code import STEPS, Names
from simcore.engine.columns import (
    Column,
    Value,
    array_of,
    mask_of,
    placed,
    select,
    taken,
    truth_of,
)
from simcore.engine.luck import round_site, within
from simcore.engine.odds import Luck
from simcore.engine.playing.dice import DiceSource
from simcore.engine.playing.frame import (
    MAX_DEPTH,
    MAX_STEPS,
    Frame,
    Play,
    Roll,
    Rounds,
    Routine,
    Way,
    too_deep,
    too_long,
)
from simcore.engine.rulebook import Rulebook
from simcore.engine.watch import Seen, Watcher
from simcore.language.text import NOWHERE, Span
from simcore.whole import Index, Mask

#: In operations on a byte for each row: finding the rows that take a branch, and copying one
#: column of them out and back.
_FINDING, _COPYING = 15, 25
#: Those who have left a loop are carried along until so few are still in it.
_PACK_BELOW = 0.6
_FIRST_LOOK = 60_000


class CountEachError(Exception):
    """The batch has done more than one journey may, so each must keep its own count."""


@dataclass
class Batch:
    """What all the frames of one batch share."""

    dice: DiceSource
    watcher: Watcher = field(default_factory=Watcher)
    #: Plays the journey in one slot alone, which finds an endless loop a hundred times sooner.
    scout: Callable[[int], object] | None = None
    counts_each: bool = False
    #: The steps of all its journeys together, and how many call for a closer look.
    steps: int = 0
    next_look: int = _FIRST_LOOK
    #: The loop that has gone on longest.
    longest: tuple[int, Span] = (0, NOWHERE)


class Journeys(Frame):
    def __init__(
        self, batch: Batch, rulebook: Rulebook, size: int, columns: dict[str, Value], keys: Luck
    ) -> None:
        super().__init__(rulebook, size, columns)
        self.batch, self.count, self._keys = batch, size, keys
        self.written: set[str] = set()

    @property
    def keys(self) -> Luck:
        return self._keys

    @property
    def slots(self) -> Index:
        """Each row's place in the batch."""
        return np.arange(self.size)

    def write(self, name: str, value: Value) -> None:
        self.columns[name] = value
        self.written.add(name)
        self.added.pop(name, None)

    def draw(self, name: str, roll: Roll, numbers: list[Value], site: int) -> None:
        value = self.batch.dice.draw(self, roll, numbers, site)
        self.write(name, value.values.item() if self.size == 1 and type(value) is Column else value)

    def branch(
        self, test: Column, then: Way | None, otherwise: Way | None, live: Names, site: int
    ) -> None:
        taking = mask_of(test) if self.real is None else mask_of(test) & self.real
        count = int(np.count_nonzero(taking))
        if then and count:
            self._play(then, taking, count, live, site)
        if otherwise and count < self.count:
            others = ~taking if self.real is None else self.real ^ taking
            self._play(otherwise, others, self.count - count, live, site)

    def _play(self, way: Way, taking: Mask, count: int, live: Names, site: int) -> None:
        if count == self.count:
            way.play(self, site)
        elif way.cost * self.size < _FINDING * self.size + count * (
            way.cost + _COPYING * way.width
        ):
            overlay = Overlay(self, taking, count)
            way.play(overlay, site)
            overlay.close(live)
        else:
            self.among(taking.nonzero()[0], way.play, live, site)

    def among(self, places: Index, play: Play, live: Names | None, site: int) -> None:
        """Play for these rows alone, and keep the changes to `live`, or to everything."""
        part = Part(self, places)
        play(part, site)
        part.close(live)

    def loop(self, rounds: Rounds, site: int) -> None:
        rows: Journeys = self
        number = 0
        while True:
            here = within(site, round_site(number))
            rounds.before(rows, here)
            going = rounds.test(rows)
            if isinstance(going, Column):
                staying = mask_of(going) if rows.real is None else mask_of(going) & rows.real
                going = int(np.count_nonzero(staying))
                if 0 < going < rows.count:
                    rows = Part(self, None) if rows is self else rows
                    assert isinstance(rows, Part)
                    rows.keep(staying, going, rounds.live, rounds.live_within)
            if not going:
                break
            number += 1
            if number > self.batch.longest[0]:
                self.batch.longest = number, rounds.at
            rows.spend(rounds.steps, rounds.at)
            rounds.body(rows, here)
        if isinstance(rows, Part) and rows is not self:
            rows.close(rounds.live)

    def call(self, routine: Routine, live: Names, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            raise too_deep(routine.name, at)
        self.spend(routine.steps, at)
        routine.play(self, site)

    def python(self, play: Play, inputs: Names, site: int) -> None:
        if self.real is None:
            play(self, site)
        else:
            self.among(self.real.nonzero()[0], play, None, site)

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if type(self.batch.watcher) is not Watcher:
            self.batch.watcher.sees(self._seen(event, about, values))

    def _seen(self, event: str, about: Hashable, values: Mapping[str, Value]) -> Seen:
        real = slice(None) if self.real is None else self.real.nonzero()[0]
        seen = {name: array_of(value, self.size)[real] for name, value in values.items()}
        return Seen(event, about, self.slots[real], seen)

    def decide(self, name: str, choice: str, usual: Value, facts: Mapping[str, Value]) -> None:
        answers = self.batch.watcher.decides(self._seen("decision", choice, {**facts, "": usual}))
        if answers is not None:
            everyone = np.zeros(self.size, np.bool_)
            everyone[slice(None) if self.real is None else self.real] = answers
            usual = truth_of(everyone)
        self.write(name, usual)

    def spend(self, steps: int, at: Span) -> None:
        """The batch's steps are at least any one journey's, so they are all that most need."""
        batch = self.batch
        batch.steps += steps
        if batch.counts_each:
            self.add(STEPS, steps)
        if batch.steps <= batch.next_look:
            return
        if batch.steps > MAX_STEPS:
            if not batch.counts_each:
                raise CountEachError
            used = self.read(STEPS)
            if (used.high if isinstance(used, Column) else used) > MAX_STEPS and (
                array_of(used, self.size)[slice(None) if self.real is None else self.real].max()
                > MAX_STEPS
            ):
                raise too_long(batch.longest[1] if batch.longest[0] > 1_000 else at)
            return
        batch.next_look = min(4 * batch.steps, MAX_STEPS)
        if batch.scout:
            batch.scout(int(self.slots[0 if self.real is None else self.real.argmax()]))


class Overlay(Journeys):
    """All the rows of another frame, of which only some count."""

    def __init__(self, home: Journeys, real: Mask, count: int) -> None:
        self.rulebook, self.size, self.batch, self._home = (
            home.rulebook,
            home.size,
            home.batch,
            home,
        )
        self.columns, self.added, self.written = {}, {}, set()
        self.real, self.count = real, count

    @property
    def keys(self) -> Luck:
        return self._home.keys

    @property
    def slots(self) -> Index:
        return self._home.slots

    def fetch(self, name: str) -> Value:
        return self._home.read(name)

    def close(self, live: Names) -> None:
        home, test = self._home, truth_of(self.real)
        for name in self.written & live:
            home.write(name, select(test, self.columns[name], home.read(name)))
        for name, amount in self.added.items():
            if name in live:
                home.add(name, select(test, amount, 0))


class Part(Journeys):
    """Some rows of another frame, packed together. They go back to it when it closes."""

    def __init__(self, home: Journeys, places: Index | None) -> None:
        """With no `places`, it starts with them all."""
        self.rulebook, self.batch, self._home, self._places = (
            home.rulebook,
            home.batch,
            home,
            places,
        )
        self.columns, self.added, self.written = {}, {}, set()
        self.size = home.size if places is None else len(places)
        self.real, self.count = (home.real, home.count) if places is None else (None, self.size)
        #: For each name, the values of those who have left, and what they added to it.
        self._set: dict[str, list[tuple[Index, Value]]] = {}
        self._sums: dict[str, list[tuple[Index, Value]]] = {}

    @cached_property
    def keys(self) -> Luck:
        return self._home.keys if self._places is None else self._home.keys.take(self._places)

    @cached_property
    def slots(self) -> Index:
        return self._home.slots if self._places is None else self._home.slots.take(self._places)

    def fetch(self, name: str) -> Value:
        value = self._home.read(name)
        if self._places is None or not isinstance(value, Column):
            return value
        return taken(value, self._places) if self.size > 1 else value.values.item(self._places[0])

    def keep(self, staying: Mask, count: int, live: Names, live_within: Names) -> None:
        """The others leave a loop, with what they have of `live`."""
        self._leave((~staying if self.real is None else self.real ^ staying).nonzero()[0], live)
        self.real, self.count = staying, count
        if count < self.size * _PACK_BELOW:
            index = staying.nonzero()[0]
            self.written &= live_within
            self.columns = {n: taken(v, index) for n, v in self.columns.items() if n in live_within}
            self.added = {n: taken(v, index) for n, v in self.added.items() if n in live_within}
            self._places = index if self._places is None else self._places.take(index)
            self.size, self.real = count, None
            vars(self).pop("keys", None)
            vars(self).pop("slots", None)

    def close(self, live: Names | None) -> None:
        self._leave(None if self.real is None else self.real.nonzero()[0], live)
        home = self._home
        for name, parts in self._set.items():
            home.write(name, placed(home.read(name), home.size, parts))
        for name, parts in self._sums.items():
            home.add(name, placed(0, home.size, parts))

    def _leave(self, index: Index | None, live: Names | None) -> None:
        places = self._places
        if index is not None:
            places = index if places is None else places.take(index)
        assert places is not None
        for name in self.written if live is None else self.written & live:
            value = self.columns[name]
            value = value if index is None else taken(value, index)
            self._set.setdefault(name, []).append((places, value))
        for name, value in self.added.items():
            if live is None or name in live:
                value = value if index is None else taken(value, index)
                self._sums.setdefault(name, []).append((places, value))
