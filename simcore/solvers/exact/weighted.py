"""Rows that are states with a chance, which dice split and which merge again when they agree."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from simcore.arrays import Floats, Index
from simcore.compiler.ir import LOCAL, NOTHING, Names
from simcore.model.rulebook import Rulebook
from simcore.runtime.dice import sizes_rolled
from simcore.runtime.frame import Branch, Frame, Play, Roll
from simcore.solvers.exact.budget import Budget
from simcore.solvers.exact.distinct import runs
from simcore.vector.columns import Column, Value, mask_of, placed, taken
from simcore.vector.operations import FaultError


class Weighted(Frame):
    """What solving for odds and solving for the best play have in common."""

    def __init__(
        self, rulebook: Rulebook, budget: Budget, columns: dict[str, Value], size: int
    ) -> None:
        super().__init__(rulebook, size, columns)
        self.budget, self.chance = budget, np.ones(size)
        #: What is kept whatever the rule being played may yet read.
        self.held: Names = NOTHING
        #: Whether dice have split any row since rows were last merged.
        self.is_split = False

    def minds(self, fault: FaultError) -> bool:
        return self.size > 0 and super().minds(fault)

    def rows(self, index: Index) -> Self:
        """A copy with these rows, any of them any number of times."""
        self.budget.hold(len(index) * (4 + len(self.columns) // 4))
        self.budget.spend(15_000 + len(index) * (4 + len(self.columns)))
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.size, twin.chance = len(index), self.chance.take(index)
        twin.columns = {name: taken(value, index) for name, value in self.columns.items()}
        twin.added = {name: taken(value, index) for name, value in self.added.items()}
        return twin

    def become(self, other: Self) -> None:
        vars(self).update(vars(other))

    def forget(self, live: Names) -> None:
        kept = live | self.held
        self.columns = {name: value for name, value in self.columns.items() if name in kept}
        self.added = {name: value for name, value in self.added.items() if name in kept}

    def unite(self, parts: Sequence[Self]) -> None:
        """Become all the rows of these, in turn."""
        parts = [part for part in parts if part.size] or parts[:1]
        if len(parts) == 1:
            self.become(parts[0])
            return
        names = dict.fromkeys(name for part in parts for name in part.columns)
        for part in parts:
            for name in names.keys() & part.added.keys():
                part.read(name)
        sizes = [part.size for part in parts]
        self.columns = end_to_end([part.columns for part in parts], sizes)
        self.added = end_to_end([part.added for part in parts], sizes)
        self.size, self.chance = sum(sizes), np.concatenate([part.chance for part in parts])
        self.is_split = True
        self.budget.spend(30_000 + self.size * (4 + len(names)))

    def outcomes(self, roll: Roll, numbers: list[Value]) -> tuple[Index, Column, Floats]:
        """Each way that the dice can fall for each row: the row, the outcome and its chance."""
        rolls, which = sizes_rolled(self.rulebook, roll, numbers, self.size, None)
        counts = np.array([len(odds.outcomes) for odds in rolls])
        self.budget.hold(int(counts.take(which).sum()) * 4)
        ways = runs((counts.cumsum() - counts).take(which), counts.take(which))
        outcomes = np.concatenate([odds.outcomes for odds in rolls]).take(ways)
        low, high = min(odds.low for odds in rolls), max(odds.high for odds in rolls)
        chances = np.concatenate([odds.chances for odds in rolls]).take(ways)
        return np.arange(self.size).repeat(counts.take(which)), Column(outcomes, low, high), chances

    def branch(
        self, test: Column, then: Branch | None, otherwise: Branch | None, live: Names, site: int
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

    def play_holding(self, play: Play, live: Names, site: int) -> None:
        """A rule knows nothing of what its caller may yet read."""
        held, self.held = self.held, self.held | frozenset(filter(is_local, live))
        play(self, site)
        self.held = held


def is_local(name: str) -> bool:
    return LOCAL in name


def end_to_end(parts: Sequence[Mapping[str, Value]], sizes: Iterable[int]) -> dict[str, Value]:
    """With 0 where a part lacks a column."""
    edges = np.cumsum([0, *sizes]).tolist()
    places = list(map(slice, edges, edges[1:]))
    columns: dict[str, Value] = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        values = [part.get(name, 0) for part in parts]
        first = 0 if isinstance(values[0], Column) else values[0]
        if all(value == first for value in values):
            columns[name] = first
            continue
        start = next((v for v in values if not isinstance(v, Column)), values[0])
        start = start.values[:1].sum().item() if isinstance(start, Column) else start
        columns[name] = placed(start, edges[-1], zip(places, values, strict=True))
    return columns
