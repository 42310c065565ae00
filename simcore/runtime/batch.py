"""Frames whose rows are journeys.

A branch that most take is played for all of them, and its changes are kept only where it was
taken. One that few take is played on a packed copy of those few.
"""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice, product
from math import prod
from typing import Protocol

import numpy as np

from simcore.arrays import Array, Index, Mask, Wholes, fitting
from simcore.compiler.ir import STEPS, Symbol, Symbols
from simcore.compiler.watch import Seen, Watcher
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import (
    MAX_DEPTH,
    MAX_STEPS,
    Branch,
    Decision,
    Frame,
    LoopPlan,
    Play,
    Rollable,
    Routine,
    RowSums,
    too_deep,
    too_long,
)
from simcore.syntax.source import Span
from simcore.vector.columns import (
    Column,
    Value,
    array_of,
    gather,
    mask_of,
    nonzero,
    scatter,
    truth_of,
    value_of,
    with_bounds,
)
from simcore.vector.operations import add, multiply, select
from simcore.vector.rng import (
    Categorical,
    GuideTable,
    RandomBits,
    guide_table,
    nested_site,
    one_die,
    random_bits,
    round_site,
)

#: Up to this many sizes of a roll are all made ready, without looking which of them come up.
_FEW_SIZES = 64
_MOST_SIZES, _MOST_TOTALS = 20_000, 600_000


class JourneyRows(Protocol):
    """Some journeys of a batch."""

    rulebook: Rulebook
    size: int
    real: Mask | None

    @property
    def keys(self) -> RandomBits: ...

    @property
    def slots(self) -> Index: ...


class DiceSource(Protocol):
    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value: ...


class SamplingDice:
    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        bits = random_bits(rows.keys, site)
        if Column not in map(type, numbers):
            return roll.odds(rows.rulebook, tuple(numbers)).rolled(bits)  # type: ignore[arg-type]
        count, sides = numbers[0], numbers[-2:][0]
        is_one_die = roll.is_one_die and count == 1 and isinstance(sides, Column)
        if not (is_one_die and 1 <= _span(sides)[0] <= _span(sides)[-1] < 128):
            numbers = [_of_real_rows(number, rows.real) for number in numbers]
        spans = tuple(map(_span, numbers))
        if (
            is_one_die
            and isinstance(numbers[1], Column)
            and 1 <= spans[1][0] <= spans[1][-1] <= MAX_SPAN
        ):
            return one_die(bits, numbers[1])
        if prod(map(len, spans)) <= _FEW_SIZES and (ready := _ready(roll, rows.rulebook, spans)):
            guide, low, high = ready
            return Column(guide.rolled(bits, _numbered(numbers, spans)), low, high)
        rolls, which = odds_by_row(rows.rulebook, roll, numbers, rows.size, rows.real)
        low, high = min(odds.low for odds in rolls), max(odds.high for odds in rolls)
        return Column(guide_table(rolls).rolled(bits, which.astype(np.uint32)), low, high)


def _of_real_rows(number: Value, real: Mask | None) -> Value:
    """With its bounds measured, and no value that only a row that does not count has."""
    if isinstance(number, Column) and real is not None:
        values = number.values
        number = select(truth_of(real), number, values.item(int(real.argmax())))
    if isinstance(number, Column):
        number.tighten()
    return number


def _span(number: Value) -> range:
    low, high = (number.low, number.high) if isinstance(number, Column) else (number, number)
    return range(int(low), int(high) + 1)


@lru_cache(maxsize=256)
def _ready(
    roll: Rollable, rulebook: Rulebook, spans: tuple[range, ...]
) -> tuple[GuideTable, int, int] | None:
    """None if some size cannot be rolled, which matters only if a journey has it."""
    try:
        rolls = tuple(roll.odds(rulebook, numbers) for numbers in product(*spans))
    except InputError:
        return None
    return guide_table(rolls), min(odds.low for odds in rolls), max(odds.high for odds in rolls)


def _numbered(numbers: Sequence[Value], spans: Sequence[range]) -> RandomBits | None:
    which = None
    for number, span in zip(numbers, spans, strict=True):
        if isinstance(number, Column):
            own = number.values.astype(np.uint32)
            own -= np.uint32(span[0] % 2**32)
            which = own if which is None else which * np.uint32(len(span)) + own
    return which


def odds_by_row(
    rulebook: Rulebook, roll: Rollable, numbers: Sequence[Value], size: int, real: Mask | None
) -> tuple[tuple[Categorical, ...], Index]:
    """The odds of each size of the roll that some row has, and each row's place among them."""
    counting = np.arange(size) if real is None else real.nonzero()[0]
    rank = np.zeros(len(counting), np.intp)
    examples = counting[:1]
    for number in numbers:
        if isinstance(number, Column):
            values, own = np.unique(number.values.take(counting), return_inverse=True)
            _, first, rank = np.unique(rank * len(values) + own, True, True)
            examples = counting.take(first)
    sizes = [array_of(number, size).take(examples).tolist() for number in numbers]
    totals = (min(max(0, prod(own)), MAX_SPAN) for own in zip(*sizes[:2], strict=True) if own[1:])
    if len(examples) > _MOST_SIZES or sum(totals) > _MOST_TOTALS:
        raise InputError("one roll comes in too many sizes. Use fewer or smaller dice.")
    which = np.zeros(size, np.intp)
    which[counting] = rank
    rolls = zip(*sizes, strict=True) if sizes else [()]
    return tuple(roll.odds(rulebook, tuple(map(int, own))) for own in rolls), which


class RowCounts:
    def __init__(self, sums: RowSums, journeys: int) -> None:
        self._sums, self._times = sums, 0
        self._counts: Wholes = np.zeros((sums.rows, journeys), np.int8)

    def count(self, slots: Index, rows: Array) -> None:
        self._times += 1
        if not self._times % 100:
            self._counts = self._counts.astype(fitting(int(self._counts.max()) + 100), copy=False)
        places = np.subtract(rows, self._sums.first, dtype=np.intp, casting="unsafe")
        places *= self._counts.shape[1]
        places += slots
        np.add.at(self._counts.ravel(), places, self._counts.dtype.type(1))

    def totals(self, slots: Index | None) -> Iterator[tuple[Symbol, Value]]:
        """What each tally gains, for the journeys in these slots or for all."""
        times = [value_of(row if slots is None else row.take(slots)) for row in self._counts]
        for symbol, amounts in self._sums.amounts:
            total: Value = 0
            for row, amount in zip(times, amounts, strict=True):
                total = add(total, multiply(row, amount))
            yield symbol, total


#: After so many steps a batch is checked for journeys without end, by playing a few alone.
_FIRST_LOOK, _SCOUTS = 60_000, 3
_LONG_LOOP = 1_000
_WORTH_COUNTING = 100
#: The most memory for a batch's counts of rows, and for the locals of rules that play themselves.
MOST_BYTES = 2**28
_DEPTHS_CHECKED = frozenset([2, 3, 4, 6, 8, 12, *range(16, MAX_DEPTH, 8)])
_TOO_FEW_TO_FILL = 100


class OutOfRoomError(Exception):
    """The batch must start again, and be played so many rows at a time."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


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
    scouted: set[int] = field(default_factory=set)
    #: The steps of all its journeys together, and how many call for a closer look.
    steps: int = 0
    next_look: int = _FIRST_LOOK
    #: The most rounds that each loop has gone on for.
    longest: dict[Span, int] = field(default_factory=dict)
    size: int = 0
    #: How many times its watcher has been asked to decide.
    decisions: int = 0
    #: How many of its journeys are being played at a time.
    at_once: int = 0
    rows_taken: dict[RowSums, RowCounts] = field(default_factory=dict)


class BatchFrame(Frame):
    #: Its rows are some of those who take a branch, and their changes will be copied back.
    is_apart = False
    #: The frame whose rows these are, if any.
    _home: "BatchFrame | None" = None

    def __init__(
        self,
        batch: Batch,
        rulebook: Rulebook,
        size: int,
        columns: dict[Symbol, Value],
        keys: RandomBits,
    ) -> None:
        super().__init__(rulebook, size, columns)
        self.batch, self.count, self._keys = batch, size, keys
        self.written: set[Symbol] = set()
        batch.size = batch.at_once = max(batch.size, size)
        #: Those of `added` whose arrays nothing else holds, and so can be changed in place.
        self._own: dict[Symbol, Column] = {}

    @property
    def keys(self) -> RandomBits:
        return self._keys

    @property
    def slots(self) -> Index:
        """Each row's place in the batch."""
        return np.arange(self.size)

    @property
    def _counted(self) -> Mask | slice:
        """An index that picks out the rows that count."""
        return slice(None) if self.real is None else self.real

    def write(self, symbol: Symbol, value: Value) -> None:
        self.columns[symbol] = value
        self.written.add(symbol)
        self.added.pop(symbol, None)

    def add(self, symbol: Symbol, amount: Value) -> None:
        if not amount:
            return
        own = self._own.get(symbol)
        if own and own is self.added.get(symbol) and own.makes_room(amount):
            own.values += with_bounds(amount)[0]
            return
        before = self.added.get(symbol)
        super().add(symbol, amount)
        after = self.added.get(symbol)
        if isinstance(after, Column) and after is not before and after is not amount:
            self._own[symbol] = after

    def add_at(self, symbol: Symbol, places: Index, amount: Value) -> None:
        own = self._own.get(symbol)
        if own and own is self.added.get(symbol) and own.makes_room(amount, to_all=False):
            added = np.asarray(with_bounds(amount)[0], own.values.dtype)
            np.add.at(own.values, places, added)
            return
        self.add(symbol, spread := scatter(0, self.size, [(places, amount)]))
        if isinstance(spread, Column) and self.added.get(symbol) is spread:
            self._own[symbol] = spread

    def counts_rows(self, sums: RowSums, row: Value) -> bool:
        batch = self.batch
        if not (self.is_apart and isinstance(row, Column)) or batch.size < _WORTH_COUNTING:
            return False
        if sums not in batch.rows_taken:
            if (len(batch.rows_taken) + 1) * sums.rows * batch.size > MOST_BYTES // 2:
                return False
            batch.rows_taken[sums] = RowCounts(sums, batch.size)
        if self.real is None:
            batch.rows_taken[sums].count(self.slots, row.values)
        else:
            places = nonzero(self.real, self.count)
            batch.rows_taken[sums].count(self.slots.take(places), row.values.take(places))
        return True

    def add_rows(self) -> None:
        while self.batch.rows_taken:
            _, counts = self.batch.rows_taken.popitem()
            for symbol, total in counts.totals(
                None if self.size == self.batch.size else self.slots
            ):
                self.add(symbol, total)

    def draw(self, symbol: Symbol, roll: Rollable, numbers: list[Value], site: int) -> None:
        value = self.batch.dice.draw(self, roll, numbers, site)
        self.write(
            symbol, value.values.item() if self.size == 1 and type(value) is Column else value
        )

    def branch(
        self, test: Column, then: Branch | None, otherwise: Branch | None, live: Symbols, site: int
    ) -> None:
        taking = mask_of(test) if self.real is None else mask_of(test) & self.real
        count = int(np.count_nonzero(taking))
        if then and count:
            self._play(then, taking, count, live, site)
        if otherwise and count < self.count:
            others = ~taking if self.real is None else self.real ^ taking
            self._play(otherwise, others, self.count - count, live, site)

    def _play(self, way: Branch, taking: Mask, count: int, live: Symbols, site: int) -> None:
        if count == self.count:
            way.play(self, site)
        elif way.cost * (self.size - count) < way.packing(self.size, count):
            overlay = MaskedFrame(self, taking, count)
            way.play(overlay, site)
            overlay.close(live, live)
        else:
            part = CompactedFrame(self, nonzero(taking, count))
            part.is_apart = True
            way.play(part, site)
            part.close(live)

    def among(self, places: Index, play: Play, live: Symbols | None, site: int) -> None:
        """Play for these rows alone, and keep the changes to `live`, or to everything."""
        part = CompactedFrame(self, places)
        play(part, site)
        part.close(live)

    def loop(self, rounds: LoopPlan, site: int) -> None:
        rounds.before(self, nested_site(site, round_site(0)))
        self._go_on(rounds, rounds.test(self), 0, site)

    def _go_on(self, rounds: LoopPlan, going: Value, number: int, site: int) -> None:
        """Those who have left are carried along, until that has cost more than packing would."""
        real, count, wasted = self.real, self.count, 0.0
        body, longest = rounds.body, self.batch.longest
        while True:
            if isinstance(going, Column):
                real = mask_of(going) if real is None else mask_of(going) & real
                going = count = int(np.count_nonzero(real))
            if not going:
                return
            rows = self
            if count < self.count:
                assert real is not None
                wasted += body.cost * (self.size - count)
                if 2 * wasted > body.packing(self.size, count) and count < 0.6 * self.size:
                    rest = partial(_go_on_apart, rounds, number)
                    self.among(nonzero(real, count), rest, rounds.live, site)
                    return
                rows = MaskedFrame(self, real, count)
            longest[rounds.at] = max(number + 1, longest.get(rounds.at, 0))
            rows.spend(rounds.steps, rounds.at)
            decisions = self.batch.decisions
            body.play(rows, nested_site(site, round_site(number)))
            number += 1
            rounds.before(rows, nested_site(site, round_site(number)))
            going = rounds.test(rows)
            abandoned = self.batch.watcher.abandoned
            if abandoned is not None and (self.batch.decisions > decisions or number > _LONG_LOOP):
                going = select(truth_of(abandoned.take(self.slots)), 0, going)
            if isinstance(rows, MaskedFrame) and rows is not self:
                rows.close(rounds.live, rounds.live_within | rounds.live)

    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            raise too_deep(routine.name, at)
        self.spend(routine.steps, at)
        if routine.depth in _DEPTHS_CHECKED and self.batch.at_once > _TOO_FEW_TO_FILL:
            self._check_memory(routine.depth)
        routine.play(self, site)

    def _check_memory(self, depth: int) -> None:
        """A rule that plays itself keeps its locals at every depth, so they can fill the memory."""
        held = sum(
            value.values.nbytes
            for frame in self._chain()
            for symbol, value in frame.columns.items()
            if symbol.depth and isinstance(value, Column)
        )
        if held > MOST_BYTES:
            at_full_depth = held * MAX_DEPTH // (depth - 1)
            raise OutOfRoomError(max(1, self.batch.at_once * MOST_BYTES // at_full_depth))

    def _chain(self) -> Iterator["BatchFrame"]:
        frame: BatchFrame | None = self
        while frame:
            yield frame
            frame = frame._home

    def in_parts(self, play: Play, rows: int, live: Symbols) -> None:
        """Play no more than this many rows at a time."""
        for places in np.array_split(np.arange(self.size), -(-self.size // rows)):
            self.batch.steps, self.batch.at_once = 0, len(places)
            self.among(places, play, live, 0)

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        if self.real is None:
            play(self, site)
        else:
            self.among(self.real.nonzero()[0], play, None, site)

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if type(self.batch.watcher) is not Watcher:
            self.batch.watcher.sees(self._seen(event, about, values))

    def _seen(self, event: str, about: Hashable, values: Mapping[str, Value]) -> Seen:
        real = slice(None) if self.real is None else self.real.nonzero()[0]
        seen = {symbol: array_of(value, self.size)[real] for symbol, value in values.items()}
        return Seen(event, about, self.slots[real], seen)

    def unread_facts(self, choice: str) -> Container[str]:
        return self.batch.watcher.unread_facts.get(choice, ())

    def decide(self, symbol: Symbol, decision: Decision) -> None:
        usual, who = decision.usual, decision.who
        seen = self._seen("decision", decision.choice, {**decision.facts, "": usual})
        whose = None if who is None else array_of(who, self.size)[self._counted]
        seen = replace(seen, site=decision.site, options=decision.options, who=whose)
        self.batch.decisions += 1
        answers = self.batch.watcher.decides(seen)
        if isinstance(answers, int):
            usual = answers
        elif answers is not None:
            everyone = np.zeros(self.size, fitting(decision.options))
            everyone[self._counted] = answers
            usual = Column(everyone, 0, decision.options - 1)
        self.write(symbol, usual)

    def spend(self, steps: int, at: Span) -> None:
        """The batch's steps are at least any one journey's, so they are all that most need."""
        batch = self.batch
        batch.steps += steps
        if batch.counts_each:
            self.add(STEPS, steps)
        if batch.steps <= batch.next_look:
            return
        if batch.steps <= MAX_STEPS:
            batch.next_look = min(4 * batch.steps, MAX_STEPS)
            slots = self.slots[self._counted]
            batch.watcher.lingers(slots, max(batch.longest.values(), default=0))
            self._scout(1 if batch.steps < 2 * _FIRST_LOOK else _SCOUTS)
        elif not batch.counts_each:
            self._scout(_SCOUTS)
            raise CountEachError
        elif with_bounds(used := self.read(STEPS))[2] > MAX_STEPS:
            most = array_of(used, self.size)[self._counted].max()
            if most > MAX_STEPS:
                rounds = {at: 1_000} | batch.longest
                raise too_long(max(rounds, key=rounds.__getitem__))

    def _scout(self, count: int) -> None:
        """Play a few of these journeys alone, to see whether they ever end."""
        batch = self.batch
        unseen = (slot for slot in map(int, self.slots[self._counted]) if slot not in batch.scouted)
        for slot in islice(unseen, count):
            if batch.scout:
                batch.scouted.add(slot)
                batch.scout(slot)


def _go_on_apart(rounds: LoopPlan, number: int, part: BatchFrame, site: int) -> None:
    part._go_on(rounds, 1, number, site)


class MaskedFrame(BatchFrame):
    """All the rows of another frame, of which only some count."""

    _home: BatchFrame

    def __init__(self, home: BatchFrame, real: Mask, count: int) -> None:
        self.rulebook, self.size, self.batch, self._home = (
            home.rulebook,
            home.size,
            home.batch,
            home,
        )
        self.columns, self.added, self.written, self._own = {}, {}, set(), {}
        self.real, self.count, self.is_apart = real, count, home.is_apart

    @property
    def keys(self) -> RandomBits:
        return self._home.keys

    @property
    def slots(self) -> Index:
        return self._home.slots

    def fetch(self, symbol: Symbol) -> Value:
        return self._home.read(symbol)

    def close(self, guarded: Symbols, live: Symbols) -> None:
        """The rows that do not count keep their values of `guarded`. They need no others."""
        home, test = self._home, truth_of(self.real)
        for symbol in self.written & live:
            value = self.columns[symbol]
            home.write(
                symbol, select(test, value, home.read(symbol)) if symbol in guarded else value
            )
        for symbol, amount in self.added.items():
            if symbol in live:
                home.add(symbol, select(test, amount, 0) if symbol in guarded else amount)


class CompactedFrame(BatchFrame):
    """Some rows of another frame, packed together. They go back to it when it closes."""

    _home: BatchFrame
    #: Each is copied from the home frame when it is first needed.
    own_keys: RandomBits | None = None
    _slots: Index | None = None

    def __init__(self, home: BatchFrame, places: Index) -> None:
        self.rulebook, self.batch, self._home = home.rulebook, home.batch, home
        self.columns, self.added, self.written, self._own = {}, {}, set(), {}
        self._places, self.size, self.count, self.real = places, len(places), len(places), None

    @property
    def keys(self) -> RandomBits:
        if self.own_keys is None:
            self.own_keys = self._home.keys.take(self._places, mode="wrap")
        return self.own_keys

    @property
    def slots(self) -> Index:
        if self._slots is None:
            home, places = self._home, self._places
            self._slots = places if home.size == self.batch.size else home.slots.take(places)
        return self._slots

    def fetch(self, symbol: Symbol) -> Value:
        value = self._home.read(symbol)
        if self.size > 1 or not isinstance(value, Column):
            return gather(value, self._places)
        return value.values.item(self._places[0])

    def close(self, live: Symbols | None) -> None:
        home, places = self._home, self._places
        for symbol in self.written if live is None else self.written & live:
            home.write(
                symbol, scatter(home.read(symbol), home.size, [(places, self.columns[symbol])])
            )
        for symbol, amount in self.added.items():
            if live is None or symbol in live:
                home.add_at(symbol, places, amount)
