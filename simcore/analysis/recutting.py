"""The ways to share dice totals among the rows of tables, and a search among them.

A table's cutting is, for each row after the first, the place among the totals at which it starts.
A cutting of several tables is theirs, end to end.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.arrays import Floats, Ints, Mask, floats
from simcore.dice.distribution import Dice
from simcore.tables.table import Table

_BEAM_NUMBERS = 300_000
_MOST_MOVES = 40
#: An edge moves over at least this share of rolls when its effect is measured.
_NUDGE = 0.04


@dataclass(frozen=True)
class TableCuttings:
    table: Table
    dice: Dice

    @cached_property
    def below(self) -> Floats:
        """The chance of a total before each place."""
        return np.concatenate([[0], self.dice.chances.cumsum()])

    @cached_property
    def _original(self) -> Floats:
        return np.concatenate([[0], self.table.chances().cumsum()])

    @cached_property
    def nearest(self) -> Ints:
        """The cutting most like the table as it is."""
        places = np.abs(self.below[:, None] - self._original[1:-1]).argmin(axis=0)
        slack = np.maximum.accumulate(places - np.arange(len(places)))
        return np.asarray(slack.clip(1, self._most_slack) + np.arange(len(places)))

    @property
    def _most_slack(self) -> int:
        return len(self.dice.totals) - len(self.table.rows) + 1

    def cut(self, cutting: Ints) -> Table:
        totals, rows = self.dice.totals, self.table.rows
        starts = [totals[place] if place < len(totals) else totals[-1] + 1 for place in cutting]
        ends = [totals[max(place, 1) - 1] for place in cutting]
        if self.dice == self.table.dice:  # ends that reach past the dice stay, for modifiers
            low = None if rows[0].low is None else min(rows[0].low, totals[0])
            high = None if rows[-1].high is None else max(rows[-1].high, totals[-1])
        else:
            low, high = totals[0], totals[-1]
        ranges = zip(rows, [low, *starts], [*ends, high], strict=True)
        new = tuple(replace(row, low=first, high=last) for row, first, last in ranges)
        return replace(self.table, dice=self.dice, rows=new)

    def alive(self, cuttings: Ints) -> Mask:
        """Whether each cutting leaves every row a total."""
        sizes = np.diff(cuttings, prepend=0, append=len(self.dice.totals))
        return np.asarray(sizes.min(axis=1) > 0)

    def distance(self, cuttings: Ints) -> Floats:
        """How far each cutting's chances are from the table's. Many small changes beat one big."""
        edges = np.pad(self.below[cuttings], [(0, 0), (1, 1)], constant_values=(0, 1))
        new, old = np.diff(edges), np.diff(self._original)
        return floats(((new - old) ** 2 / np.maximum(new + old, 1e-12)).sum(axis=1))

    def neighbours(self, cuttings: Ints) -> Ints:
        """For each cutting, those with one edge moved, pushing others so that rows stay alive."""
        edges = cuttings.shape[1]
        order, slack = np.arange(edges), cuttings - np.arange(edges)
        found = [slack[:, None]]
        for step in (4**power for power in range(7) if 4**power < self._most_slack):
            up = np.minimum(slack + step, self._most_slack)[:, :, None]
            down = np.maximum(slack - step, 1)[:, :, None]
            after, before = order >= order[:, None], order <= order[:, None]
            found.append(np.maximum(slack[:, None], up * after))
            found.append(np.where(before, np.minimum(slack[:, None], down), slack[:, None]))
        return np.concatenate(found, axis=1) + order

    def nudges(self, cutting: Ints) -> tuple[Ints, Ints]:
        """Where each edge goes, up and down, to have its effect measured."""
        below, fences = self.below, np.concatenate([[0], cutting, [len(self.below) - 1]])
        up = below.searchsorted(below[cutting] + _NUDGE)
        down = below.searchsorted(below[cutting] - _NUDGE, side="right") - 1
        return np.minimum(up, fences[2:]), np.maximum(down, fences[:-2])


class Cuttings:
    """Of one table or more, all at once."""

    def __init__(self, tables: Sequence[TableCuttings]) -> None:
        ends = np.cumsum([0, *(len(table.nearest) for table in tables)])
        self._parts = list(zip(tables, map(slice, ends, ends[1:]), strict=True))
        self.nearest: Ints = np.concatenate([table.nearest for table in tables])

    def cut(self, cutting: Ints) -> tuple[Table, ...]:
        return tuple(table.cut(cutting[part]) for table, part in self._parts)

    def below(self, cuttings: Ints) -> Floats:
        """The chance of a total before each edge."""
        return np.concatenate([t.below[cuttings[..., part]] for t, part in self._parts], axis=-1)

    def alive(self, cuttings: Ints) -> Mask:
        return np.asarray(np.all([t.alive(cuttings[:, part]) for t, part in self._parts], axis=0))

    def distance(self, cuttings: Ints) -> Floats:
        return floats(sum(table.distance(cuttings[:, part]) for table, part in self._parts))

    def nudged(self, cutting: Ints) -> tuple[Ints, Ints]:
        """The cutting with each edge in turn moved up, and with each moved down."""
        moves = np.concatenate([t.nudges(cutting[part]) for t, part in self._parts], axis=1)
        up, down = (np.where(np.eye(len(cutting), dtype=bool), move, cutting) for move in moves)
        return up, down

    def _neighbours(self, cuttings: Ints) -> Ints:
        found = []
        for table, part in self._parts:
            moved = table.neighbours(cuttings[:, part])
            whole = cuttings[:, None].repeat(moved.shape[1], axis=1)
            whole[:, :, part] = moved
            found.append(whole.reshape(-1, cuttings.shape[1]))
        return np.concatenate(found)

    def _varied(self, ranked: Ints, width: int) -> Ints:
        """The best few, without letting the many cuts of a fine die crowd out those of another."""
        share = max(1, width // len(self._parts))
        kept = [np.sort(_firsts(ranked[:, part]))[:share] for _, part in self._parts]
        return ranked[np.unique(np.concatenate(kept))]

    def search(self, start: Ints, miss: Callable[[Ints], Floats]) -> Ints:
        """Cuttings that change little and miss by little, best first.

        A miss is first cheap and then ever dearer, so the changes made are those that do most.
        """
        width = int(np.clip(_BEAM_NUMBERS // (8 * len(start) ** 2), 2, 60))
        beam = seen = start[None]
        for price in np.geomspace(0.003, 3_000, 13) / max(float(miss(beam)[0]), 1):
            best = np.inf
            for _ in range(_MOST_MOVES):
                near = _distinct(self._neighbours(beam))
                score = self.distance(near) + price * miss(near)
                beam = self._varied(near[score.argsort(kind="stable")], width)
                if score.min() >= best:
                    break
                best = score.min()
            seen = np.concatenate([seen, beam])
        seen = _distinct(seen)
        return seen[np.lexsort((self.distance(seen), miss(seen)))]


def _distinct(cuttings: Ints) -> Ints:
    return cuttings[_firsts(cuttings)]


def _firsts(cuttings: Ints) -> Ints:
    """Where each first stands. A sum that wraps tells them apart far faster than sorting rows."""
    factors = np.random.default_rng(0).integers(2**62, size=cuttings.shape[1])
    return np.unique(cuttings @ factors, return_index=True)[1]
