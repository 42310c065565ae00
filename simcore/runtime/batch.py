"""Frames whose rows are journeys, and the dice that they roll.

A branch that most take is masked: it is played for all, and its changes are kept only where it
was taken. One that few take is played on a compacted copy of those few. Vector machines have done
both since the CDC STAR-100, and here the interpreter's cost model picks between them.
"""

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice, product, takewhile
from math import prod
from typing import Protocol

import numpy as np

from simcore.arrays import Array, Index, Mask, Wholes, fitting
from simcore.compiler.ir import STEPS, Symbol, Symbols
from simcore.compiler.watch import Event, Watcher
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

# Dice

#: Up to this many sizes of a roll are all made ready, without looking which of them come up.
_FEW_SIZES = 64
_MAX_SIZES, _MAX_TOTALS = 20_000, 600_000


class JourneyRows(Protocol):
    """Some journeys of a batch."""

    rulebook: Rulebook
    size: int
    active: Mask | None

    @property
    def keys(self) -> RandomBits: ...

    @property
    def slots(self) -> Index: ...


class DiceSource(Protocol):
    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value: ...


class SamplingDice:
    """The usual source. A roll's size is its parameters, which may differ from row to row."""

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        bits = random_bits(rows.keys, site)
        if Column not in map(type, numbers):
            return roll.odds(rows.rulebook, tuple(numbers)).rolled(bits)  # type: ignore[arg-type]
        count, sides = numbers[0], numbers[-2:][0]
        is_one_die = roll.is_one_die and count == 1 and isinstance(sides, Column)
        if not (is_one_die and 1 <= _span(sides)[0] <= _span(sides)[-1] < 128):
            numbers = [_of_active_rows(number, rows.active) for number in numbers]
        spans = tuple(map(_span, numbers))
        if (
            is_one_die
            and isinstance(numbers[1], Column)
            and 1 <= spans[1][0] <= spans[1][-1] <= MAX_SPAN
        ):
            return one_die(bits, numbers[1])
        if prod(map(len, spans)) <= _FEW_SIZES and (
            ready := _guide_for_sizes(roll, rows.rulebook, spans)
        ):
            guide, low, high = ready
            return Column(guide.rolled(bits, _numbered(numbers, spans)), low, high)
        rolls, which = odds_by_row(rows.rulebook, roll, numbers, rows.size, rows.active)
        low, high = min(odds.low for odds in rolls), max(odds.high for odds in rolls)
        return Column(guide_table(rolls).rolled(bits, which.astype(np.uint32)), low, high)


def _of_active_rows(number: Value, active: Mask | None) -> Value:
    """With its bounds measured, and none of the garbage in inactive rows."""
    if isinstance(number, Column) and active is not None:
        values = number.values
        number = select(truth_of(active), number, values.item(int(active.argmax())))
    if isinstance(number, Column):
        number.tighten()
    return number


def _span(number: Value) -> range:
    low, high = (number.low, number.high) if isinstance(number, Column) else (number, number)
    return range(int(low), int(high) + 1)


@lru_cache(maxsize=256)
def _guide_for_sizes(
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
            offset = number.values.astype(np.uint32)
            offset -= np.uint32(span[0] % 2**32)
            which = offset if which is None else which * np.uint32(len(span)) + offset
    return which


def odds_by_row(
    rulebook: Rulebook, roll: Rollable, numbers: Sequence[Value], size: int, active: Mask | None
) -> tuple[tuple[Categorical, ...], Index]:
    """The odds of each size of the roll that some row has, and each row's place among them."""
    counting = np.arange(size) if active is None else active.nonzero()[0]
    rank = np.zeros(len(counting), np.intp)
    examples = counting[:1]
    for number in numbers:
        if isinstance(number, Column):
            values, codes = np.unique(number.values.take(counting), return_inverse=True)
            _, first, rank = np.unique(rank * len(values) + codes, True, True)
            examples = counting.take(first)
    sizes = [array_of(number, size).take(examples).tolist() for number in numbers]
    totals = (
        min(max(0, prod(count_and_sides)), MAX_SPAN)
        for count_and_sides in zip(*sizes[:2], strict=True)
        if count_and_sides[1:]
    )
    if len(examples) > _MAX_SIZES or sum(totals) > _MAX_TOTALS:
        raise InputError("one roll comes in too many sizes. Use fewer or smaller dice.")
    which = np.zeros(size, np.intp)
    which[counting] = rank
    rolls = zip(*sizes, strict=True) if sizes else [()]
    return tuple(
        roll.odds(rulebook, tuple(map(int, numbers_of_roll))) for numbers_of_roll in rolls
    ), which


# Frames


class RowCounts:
    """How often each journey has landed on each row of a table.

    In a rare branch that is one write, where adding to each tally would be one for each.
    """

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
_FIRST_CHECK, _TRIAL_JOURNEYS = 60_000, 3
#: A loop with no decision in it drops abandoned journeys only after so many rounds.
_LONG_LOOP = 1_000
#: The fewest journeys for which `RowCounts` pays.
_WORTH_COUNTING = 100
#: The most memory for a batch's counts of rows, and for the locals of rules that play themselves.
MAX_BYTES = 2**28
#: When that memory is measured: at these depths, with more than so many journeys.
_DEPTHS_CHECKED = frozenset([2, 3, 4, 6, 8, 12, *range(16, MAX_DEPTH, 8)])
_TOO_FEW_TO_FILL = 100


class OutOfRoomError(Exception):
    """The batch must start again, and be played so many rows at a time."""

    def __init__(self, rows: int) -> None:
        self.rows = rows


class CountEachError(Exception):
    """The batch has done more than one journey may, so each must keep its own count."""


@dataclass(eq=False, repr=False)
class Batch:
    """What all the frames of one batch share."""

    dice: DiceSource
    watcher: Watcher = field(default_factory=Watcher)
    #: Plays the journey in one slot alone, which finds an endless loop a hundred times sooner.
    trial_run: Callable[[int], object] | None = None
    #: Each journey keeps its own count of steps, which is slower.
    counts_each: bool = False
    #: The slots that have been played alone.
    tried: set[int] = field(default_factory=set)
    #: The steps of all its journeys together, and how many call for the next check.
    steps: int = 0
    next_check: int = _FIRST_CHECK
    #: The most rounds that each loop has gone on for.
    longest: dict[LoopPlan, int] = field(default_factory=dict)
    size: int = 0
    #: How many times its watcher has been asked to decide.
    decisions: int = 0
    #: How many of its journeys are being played at a time.
    at_once: int = 0
    rows_taken: dict[RowSums, RowCounts] = field(default_factory=dict)

    def longest_by_text(self) -> dict[Span, int]:
        in_order = sorted(self.longest, key=self.longest.__getitem__)
        return {plan.at: self.longest[plan] for plan in in_order}


class BatchFrame(Frame):
    #: Its rows are some of those who take a branch, and their changes will be copied back.
    is_in_rare_branch = False
    #: The frame whose rows these are, if any.
    _parent: "BatchFrame | None" = None
    _slots: Index | None = None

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
        self._owned: dict[Symbol, Column] = {}

    @property
    def keys(self) -> RandomBits:
        return self._keys

    @property
    def slots(self) -> Index:
        """Each row's place in the batch."""
        if self._slots is None:
            self._slots = np.arange(self.size)
        return self._slots

    @property
    def _active_rows(self) -> Mask | slice:
        """An index that picks out the active rows."""
        return slice(None) if self.active is None else self.active

    def write(self, symbol: Symbol, value: Value) -> None:
        self.columns[symbol] = value
        self.written.add(symbol)
        self.added.pop(symbol, None)

    def add(self, symbol: Symbol, amount: Value) -> None:
        if not amount:
            return
        owned = self._owned.get(symbol)
        if owned and owned is self.added.get(symbol) and owned.makes_room(amount):
            owned.values += with_bounds(amount)[0]
            return
        before = self.added.get(symbol)
        super().add(symbol, amount)
        after = self.added.get(symbol)
        if isinstance(after, Column) and after is not before and after is not amount:
            self._owned[symbol] = after

    def add_at(self, symbol: Symbol, places: Index, amount: Value) -> None:
        owned = self._owned.get(symbol)
        if owned and owned is self.added.get(symbol) and owned.makes_room(amount, to_all=False):
            added = np.asarray(with_bounds(amount)[0], owned.values.dtype)
            np.add.at(owned.values, places, added)
            return
        self.add(symbol, spread := scatter(0, self.size, [(places, amount)]))
        if isinstance(spread, Column) and self.added.get(symbol) is spread:
            self._owned[symbol] = spread

    def counts_rows(self, sums: RowSums, row: Value) -> bool:
        batch = self.batch
        if not (self.is_in_rare_branch and isinstance(row, Column)) or batch.size < _WORTH_COUNTING:
            return False
        if sums not in batch.rows_taken:
            if (len(batch.rows_taken) + 1) * sums.rows * batch.size > MAX_BYTES // 2:
                return False
            batch.rows_taken[sums] = RowCounts(sums, batch.size)
        if self.active is None:
            batch.rows_taken[sums].count(self.slots, row.values)
        else:
            places = nonzero(self.active, self.count)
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
        taking = mask_of(test) if self.active is None else mask_of(test) & self.active
        count = int(np.count_nonzero(taking))
        if then and count:
            self._play(then, taking, count, live, site)
        if otherwise and count < self.count:
            others = ~taking if self.active is None else self.active ^ taking
            self._play(otherwise, others, self.count - count, live, site)

    def _play(self, side: Branch, taking: Mask, count: int, live: Symbols, site: int) -> None:
        if count == self.count:
            side.play(self, site)
        elif side.cost * (self.size - count) < side.compaction_cost(self.size, count):
            masked = MaskedFrame(self, taking, count)
            side.play(masked, site)
            masked.close(live, live)
        else:
            part = CompactedFrame(self, nonzero(taking, count))
            part.is_in_rare_branch = True
            side.play(part, site)
            part.close(live)

    def play_rows(self, places: Index, play: Play, live: Symbols | None, site: int) -> None:
        """Play for these rows alone, and keep the changes to `live`, or to everything."""
        part = CompactedFrame(self, places)
        play(part, site)
        part.close(live)

    def loop(self, plan: LoopPlan, site: int) -> None:
        plan.before(self, nested_site(site, round_site(0)))
        self._iterate(plan, plan.test(self), 0, site)

    def _iterate(self, plan: LoopPlan, going: Value, number: int, site: int) -> None:
        """Rows that have left the loop are masked, until that has cost more than compacting."""
        active, count, wasted = self.active, self.count, 0.0
        body, longest = plan.body, self.batch.longest
        while True:
            if isinstance(going, Column):
                active = mask_of(going) if active is None else mask_of(going) & active
                going = count = int(np.count_nonzero(active))
            if not going:
                return
            rows = self
            if count < self.count:
                assert active is not None
                wasted += body.cost * (self.size - count)
                if 2 * wasted > body.compaction_cost(self.size, count) and count < 0.6 * self.size:
                    rest = partial(_iterate_compacted, plan, number)
                    self.play_rows(nonzero(active, count), rest, plan.live, site)
                    return
                rows = MaskedFrame(self, active, count)
            if number >= longest.get(plan, 0):
                longest[plan] = number + 1
            rows.count_steps(plan.steps, plan.at)
            decisions = self.batch.decisions
            body.play(rows, nested_site(site, round_site(number)))
            number += 1
            plan.before(rows, nested_site(site, round_site(number)))
            going = plan.test(rows)
            abandoned = self.batch.watcher.abandoned
            if abandoned is not None and (self.batch.decisions > decisions or number > _LONG_LOOP):
                going = select(truth_of(abandoned.take(self.slots)), 0, going)
            if isinstance(rows, MaskedFrame) and rows is not self:
                rows.close(plan.live, plan.live_within | plan.live)

    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        if routine.depth > MAX_DEPTH:
            raise too_deep(routine.name, at)
        self.count_steps(routine.steps, at)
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
        if held > MAX_BYTES:
            at_full_depth = held * MAX_DEPTH // (depth - 1)
            raise OutOfRoomError(max(1, self.batch.at_once * MAX_BYTES // at_full_depth))

    def _chain(self) -> Iterator["BatchFrame"]:
        frame: BatchFrame | None = self
        while frame:
            yield frame
            frame = frame._parent

    def in_parts(self, play: Play, rows: int, live: Symbols) -> None:
        """Play no more than this many rows at a time."""
        for places in np.array_split(np.arange(self.size), -(-self.size // rows)):
            self.batch.steps, self.batch.at_once = 0, len(places)
            self.play_rows(places, play, live, 0)

    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        if self.active is None:
            play(self, site)
        else:
            self.play_rows(self.active.nonzero()[0], play, None, site)

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        if type(self.batch.watcher) is not Watcher:
            self.batch.watcher.sees(self._event(event, about, values))

    def _event(self, event: str, about: Hashable, values: Mapping[str, Value]) -> Event:
        active = slice(None) if self.active is None else self.active.nonzero()[0]
        seen = {symbol: array_of(value, self.size)[active] for symbol, value in values.items()}
        return Event(event, about, self.slots[active], seen)

    def unread_facts(self, choice: str) -> Container[str]:
        return self.batch.watcher.unread_facts.get(choice, ())

    def decide(self, symbol: Symbol, decision: Decision) -> None:
        default, who = decision.default, decision.who
        seen = self._event("decision", decision.choice, {**decision.facts, "": default})
        whose = None if who is None else array_of(who, self.size)[self._active_rows]
        seen = replace(seen, site=decision.site, options=decision.options, who=whose)
        self.batch.decisions += 1
        answers = self.batch.watcher.decides(seen)
        if isinstance(answers, int):
            default = answers
        elif answers is not None:
            everyone = np.zeros(self.size, fitting(decision.options))
            everyone[self._active_rows] = answers
            default = Column(everyone, 0, decision.options - 1)
        self.write(symbol, default)

    def count_steps(self, steps: int, at: Span) -> None:
        """The batch's count is an upper bound on each journey's, so it is usually enough."""
        batch = self.batch
        batch.steps += steps
        if batch.counts_each:
            self.add(STEPS, steps)
        if batch.steps <= batch.next_check:
            return
        if batch.steps <= MAX_STEPS:
            batch.next_check = min(4 * batch.steps, MAX_STEPS)
            slots = self.slots[self._active_rows]
            batch.watcher.on_long_run(slots, max(batch.longest.values(), default=0))
            self._trial_run(1 if batch.steps < 2 * _FIRST_CHECK else _TRIAL_JOURNEYS)
        elif not batch.counts_each:
            self._trial_run(_TRIAL_JOURNEYS)
            raise CountEachError
        elif with_bounds(used := self.read(STEPS))[2] > MAX_STEPS:
            most = array_of(used, self.size)[self._active_rows].max()
            if most > MAX_STEPS:
                rounds = {at: 1_000} | batch.longest_by_text()
                raise too_long(max(rounds, key=rounds.__getitem__))

    def _trial_run(self, count: int) -> None:
        """Play a few of these journeys alone, to see whether they ever end."""
        batch = self.batch
        # One that has drifted furthest from its end tends to hold the largest numbers.
        drift = np.zeros(self.size)
        for frame in takewhile(lambda frame: frame.size == self.size, self._chain()):
            for value in frame.columns.values():
                drift += np.abs(value.values) if isinstance(value, Column) else 0
        slots = self.slots[self._active_rows].take((-drift[self._active_rows]).argsort())
        unseen = (slot for slot in map(int, slots) if slot not in batch.tried)
        for slot in islice(unseen, count):
            if batch.trial_run:
                batch.tried.add(slot)
                batch.trial_run(slot)


def _iterate_compacted(plan: LoopPlan, number: int, part: BatchFrame, site: int) -> None:
    part._iterate(plan, 1, number, site)


class MaskedFrame(BatchFrame):
    """All the rows of another frame, of which only some are active."""

    _parent: BatchFrame

    def __init__(self, parent: BatchFrame, active: Mask, count: int) -> None:
        self.rulebook, self.size, self.batch, self._parent = (
            parent.rulebook,
            parent.size,
            parent.batch,
            parent,
        )
        self.columns, self.added, self.written, self._owned = {}, {}, set(), {}
        self.active, self.count, self.is_in_rare_branch = active, count, parent.is_in_rare_branch

    @property
    def keys(self) -> RandomBits:
        return self._parent.keys

    @property
    def slots(self) -> Index:
        return self._parent.slots

    def fetch(self, symbol: Symbol) -> Value:
        return self._parent.read(symbol)

    def close(self, guarded: Symbols, live: Symbols) -> None:
        """Write back `live`. Inactive rows keep their values of `guarded`, and need no others."""
        parent, test = self._parent, truth_of(self.active)
        for symbol in self.written & live:
            value = self.columns[symbol]
            parent.write(
                symbol, select(test, value, parent.read(symbol)) if symbol in guarded else value
            )
        for symbol, amount in self.added.items():
            if symbol in live:
                parent.add(symbol, select(test, amount, 0) if symbol in guarded else amount)


class CompactedFrame(BatchFrame):
    """Some rows of another frame, packed together. They go back to it when it closes."""

    _parent: BatchFrame
    #: Each is copied from the parent when it is first needed.
    own_keys: RandomBits | None = None

    def __init__(self, parent: BatchFrame, places: Index) -> None:
        self.rulebook, self.batch, self._parent = parent.rulebook, parent.batch, parent
        self.columns, self.added, self.written, self._owned = {}, {}, set(), {}
        self._places, self.size, self.count, self.active = places, len(places), len(places), None

    @property
    def keys(self) -> RandomBits:
        if self.own_keys is None:
            self.own_keys = self._parent.keys.take(self._places, mode="wrap")
        return self.own_keys

    @property
    def slots(self) -> Index:
        if self._slots is None:
            parent, places = self._parent, self._places
            self._slots = places if parent.size == self.batch.size else parent.slots.take(places)
        return self._slots

    def fetch(self, symbol: Symbol) -> Value:
        value = self._parent.read(symbol)
        if self.size > 1 or not isinstance(value, Column):
            return gather(value, self._places)
        return value.values.item(self._places[0])

    def close(self, live: Symbols | None) -> None:
        parent, places = self._parent, self._places
        for symbol in self.written if live is None else self.written & live:
            parent.write(
                symbol, scatter(parent.read(symbol), parent.size, [(places, self.columns[symbol])])
            )
        for symbol, amount in self.added.items():
            if live is None or symbol in live:
                parent.add_at(symbol, places, amount)
