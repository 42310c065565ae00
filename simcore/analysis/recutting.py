"""The ways to share a die's totals among a table's rows, and a search among them.

A cutting is, for each row after the first, the place among the totals at which it starts.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.dice import Dice
from simcore.engine.exact.distinct import distinct_rows
from simcore.tables.table import Table
from simcore.whole import Values

_BEAM_NUMBERS = 300_000
_MOST_MOVES = 40


@dataclass(frozen=True)
class Cuttings:
    table: Table
    dice: Dice

    @cached_property
    def below(self) -> Values:
        """The chance of a total before each place."""
        return np.concatenate([[0], self.dice.chances.cumsum()])

    @cached_property
    def _original(self) -> Values:
        return np.concatenate([[0], self.table.chances().cumsum()])

    @cached_property
    def nearest(self) -> Values:
        """The cutting most like the table as it is."""
        places = np.abs(self.below[:, None] - self._original[1:-1]).argmin(axis=0)
        slack = np.maximum.accumulate(places - np.arange(len(places)))
        return slack.clip(1, self._most_slack) + np.arange(len(places))

    @property
    def _most_slack(self) -> int:
        return len(self.dice.totals) - len(self.table.rows) + 1

    def cut(self, cutting: Values) -> Table:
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

    def distance(self, cuttings: Values) -> Values:
        """How far each cutting's chances are from the table's. Many small changes beat one big."""
        edges = np.pad(self.below[cuttings], [(0, 0), (1, 1)], constant_values=(0, 1))
        new, old = np.diff(edges), np.diff(self._original)
        return ((new - old) ** 2 / np.maximum(new + old, 1e-12)).sum(axis=1)

    def neighbours(self, cuttings: Values) -> Values:
        """Each cutting with one edge moved, pushing others along so that every row stays alive."""
        edges = cuttings.shape[1]
        order, slack = np.arange(edges), cuttings - np.arange(edges)
        found = []
        for step in (4**power for power in range(7) if 4**power < self._most_slack):
            up = np.minimum(slack + step, self._most_slack)[:, :, None]
            down = np.maximum(slack - step, 1)[:, :, None]
            after, before = order >= order[:, None], order <= order[:, None]
            found.append(np.maximum(slack[:, None], up * after))
            found.append(np.where(before, np.minimum(slack[:, None], down), slack[:, None]))
        return np.concatenate(found).reshape(-1, edges) + order if found else cuttings

    def search(self, start: Values, miss: Callable[[Values], Values]) -> Values:
        """Cuttings that change little and miss by little, best first.

        A miss is first cheap and then ever dearer, so the changes made are those that do most.
        """
        edges = len(start)
        width = int(np.clip(_BEAM_NUMBERS // (8 * edges**2), 2, 60))
        beam = seen = start[None]
        for price in np.geomspace(0.003, 3_000, 13) / max(float(miss(beam)[0]), 1):
            best = np.inf
            for _ in range(_MOST_MOVES):
                near = np.concatenate([beam, self.neighbours(beam)])
                near = near[distinct_rows(near)[0]]
                score = self.distance(near) + price * miss(near)
                beam = near[score.argsort(kind="stable")[:width]]
                if score.min() >= best:
                    break
                best = score.min()
            seen = np.concatenate([seen, beam])
        seen = seen[distinct_rows(seen)[0]]
        return seen[np.lexsort((self.distance(seen), miss(seen)))]
