"""Frames whose rows are states with a chance. Dice split rows, and equal rows merge again."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Floats, Index
from simcore.compiler.ir import NOTHING, Symbol, Symbols
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.batch import odds_by_row
from simcore.runtime.frame import Branch, Frame, Play, Rollable
from simcore.vector.columns import Column, Value, gather, mask_of, scatter
from simcore.vector.operations import UndefinedError
from simcore.vector.rng import site_of

#: Roughly nanoseconds.
_WORK = 40e9
_MAX_NUMBERS = 40_000_000
MAX_STATES = 400_000
_TOO_BIG = (
    "this is too big to solve exactly: its journeys can be in too many different states. "
    "Sample it instead (leave out --exact; -n or --precision sets how closely), or ask "
    "for one --metric of a shorter trip."
)


class TooBigError(InputError):
    def __init__(self, why: str = _TOO_BIG) -> None:
        super().__init__(why)


class Budget:
    """Limits on a solve. They count work and not time, so every machine gives the same answer."""

    def __init__(self, work: float = _WORK) -> None:
        self.whole, self.spent = work, 0.0

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.whole:
            raise TooBigError

    def expect(self, work: float) -> None:
        """Refuse now what is sure to be refused later."""
        if self.spent + work > self.whole:
            raise TooBigError

    def hold(self, numbers: int) -> None:
        """Call before making an array this big."""
        if numbers > _MAX_NUMBERS:
            raise TooBigError


# Finding equal rows

Hashes = NDArray[np.uint64]


@lru_cache(maxsize=16_384)
def _factor(label: Hashable) -> np.uint64:
    return np.uint64(site_of(repr(getattr(label, "key", label))) | 1)


def hash_rows(columns: Iterable[tuple[Hashable, Value | Array]], size: int) -> Hashes:
    """A 64-bit multilinear hash of each row. A plain number hashes as a column of it would."""
    total, part, shared = np.zeros(size, np.uint64), np.empty(size, np.uint64), 0
    for symbol, value in columns:
        values = value.values if isinstance(value, Column) else value
        if type(values) is int:
            shared += values * int(_factor(symbol))
            continue
        values = np.asarray(values)
        if values.dtype.kind == "f":  # a decimal's bits, folded so that the low ones vary
            bits = (values + 0.0).view(np.uint64)
            values = bits ^ (bits >> np.uint64(31))
        total += np.multiply(values, _factor(symbol), out=part, dtype=np.uint64, casting="unsafe")
    return total + np.uint64(shared % 2**64) if shared else total


def distinct(hashes: Hashes) -> tuple[Index, Index]:
    """As `np.unique`, with no sort: one row for each hash, and which of those each row is like."""
    size = len(hashes)
    like = np.empty(size, np.intp)
    places, factor = np.arange(size), np.uint64(0x9E3779B97F4A7C15)
    # A hash table, filled all at once. Those that clash in it go round again.
    while len(places):
        bits = min(len(places).bit_length() + 1, 22)
        hashes = (hashes ^ (hashes >> np.uint64(29))) * factor
        slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
        table = np.empty(1 << bits, np.int32)
        table[slots] = np.arange(len(places), dtype=np.int32)
        winners = table.take(slots)
        clashed = (hashes.take(winners) != hashes).nonzero()[0]
        if len(places) == size:
            like[:] = winners
        else:
            like[places] = places.take(winners)
        places, hashes = places.take(clashed), hashes.take(clashed)
    examples = (like == np.arange(size)).nonzero()[0]
    rank = np.empty(size, np.intp)
    rank[examples] = np.arange(len(examples))
    return examples, rank.take(like)


def distinct_rows(matrix: Array) -> tuple[Index, Index]:
    return distinct(hash_rows(((str(n), column) for n, column in enumerate(matrix.T)), len(matrix)))


def summed(places: Index, weights: Floats, size: int = 0) -> Floats:
    """The total weight at each place."""
    return np.asarray(np.bincount(places, weights, size), np.float64)


def ranges(first: Index, count: Index) -> Index:
    """`count` numbers up from each `first`, end to end."""
    ends = count.cumsum()
    return np.asarray(np.arange(count.sum()) + (first - ends + count).repeat(count))


class WeightedFrame(Frame):
    """What solving for odds and solving for the best play have in common."""

    def __init__(
        self, rulebook: Rulebook, budget: Budget, columns: dict[Symbol, Value], size: int
    ) -> None:
        super().__init__(rulebook, size, columns)
        self.budget, self.chance = budget, np.ones(size)
        #: What is kept whatever the rule being played may yet read.
        self.held: Symbols = NOTHING
        #: Whether dice have split any row since rows were last merged.
        self.is_split = False

    def is_affected_by(self, error: UndefinedError) -> bool:
        return self.size > 0 and super().is_affected_by(error)

    def rows(self, index: Index) -> Self:
        """A copy with these rows, any of them any number of times."""
        self.budget.hold(len(index) * (4 + len(self.columns) // 4))
        self.budget.spend(15_000 + len(index) * (4 + len(self.columns)))
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.size, twin.chance = len(index), self.chance.take(index)
        twin.columns = {symbol: gather(value, index) for symbol, value in self.columns.items()}
        twin.added = {symbol: gather(value, index) for symbol, value in self.added.items()}
        return twin

    def become(self, other: Self) -> None:
        vars(self).update(vars(other))

    def forget(self, live: Symbols) -> None:
        kept = live | self.held
        self.columns = {symbol: value for symbol, value in self.columns.items() if symbol in kept}
        self.added = {symbol: value for symbol, value in self.added.items() if symbol in kept}

    def unite(self, parts: Sequence[Self]) -> None:
        """Become all the rows of these, in turn."""
        parts = [part for part in parts if part.size] or parts[:1]
        if len(parts) == 1:
            self.become(parts[0])
            return
        symbols = dict.fromkeys(symbol for part in parts for symbol in part.columns)
        for part in parts:
            for symbol in symbols.keys() & part.added.keys():
                part.read(symbol)
        sizes = [part.size for part in parts]
        self.columns = concatenate([part.columns for part in parts], sizes)
        self.added = concatenate([part.added for part in parts], sizes)
        self.size, self.chance = sum(sizes), np.concatenate([part.chance for part in parts])
        self.is_split = True
        self.budget.spend(30_000 + self.size * (4 + len(symbols)))

    def outcomes(self, roll: Rollable, numbers: list[Value]) -> tuple[Index, Column, Floats]:
        """Each way that the dice can fall for each row: the row, the outcome and its chance."""
        rolls, which = odds_by_row(self.rulebook, roll, numbers, self.size, None)
        counts = np.array([len(odds.outcomes) for odds in rolls])
        self.budget.hold(int(counts.take(which).sum()) * 4)
        ways = ranges((counts.cumsum() - counts).take(which), counts.take(which))
        outcomes = np.concatenate([odds.outcomes for odds in rolls]).take(ways)
        low, high = min(odds.low for odds in rolls), max(odds.high for odds in rolls)
        chances = np.concatenate([odds.chances for odds in rolls]).take(ways)
        return np.arange(self.size).repeat(counts.take(which)), Column(outcomes, low, high), chances

    def branch(
        self, test: Column, then: Branch | None, otherwise: Branch | None, live: Symbols, site: int
    ) -> None:
        taking = mask_of(test)
        count = np.count_nonzero(taking)
        if count in (0, self.size):
            if self.size and (way := then if count else otherwise):
                way.play(self, site)
            return
        parts = [self.rows(taking.nonzero()[0]), self.rows((~taking).nonzero()[0])]
        for part, way in zip(parts, (then, otherwise), strict=True):
            if way:
                way.play(part, site)
            part.forget(live)
        self.unite(parts)

    def play_keeping_locals(self, play: Play, live: Symbols, site: int) -> None:
        """A rule knows nothing of what its caller may yet read."""
        held, self.held = (
            self.held,
            self.held | frozenset(symbol for symbol in live if symbol.is_local),
        )
        play(self, site)
        self.held = held


def concatenate(
    parts: Sequence[Mapping[Symbol, Value]], sizes: Iterable[int]
) -> dict[Symbol, Value]:
    """With 0 where a part lacks a column."""
    edges = np.cumsum([0, *sizes]).tolist()
    places = list(map(slice, edges, edges[1:]))
    columns: dict[Symbol, Value] = {}
    for symbol in dict.fromkeys(symbol for part in parts for symbol in part):
        values = [part.get(symbol, 0) for part in parts]
        first = 0 if isinstance(values[0], Column) else values[0]
        if all(value == first for value in values):
            columns[symbol] = first
            continue
        start = next((v for v in values if not isinstance(v, Column)), values[0])
        start = start.values[:1].sum().item() if isinstance(start, Column) else start
        columns[symbol] = scatter(start, edges[-1], [*zip(places, values, strict=True)])
    return columns
