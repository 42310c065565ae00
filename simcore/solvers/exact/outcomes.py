"""What a rule can do, worked out once for each value of what it reads."""

from collections.abc import Mapping

import numpy as np

from simcore.arrays import Floats, Index
from simcore.solvers.exact.budget import Budget
from simcore.solvers.exact.distinct import Codes, runs
from simcore.solvers.exact.weighted import end_to_end
from simcore.vector.columns import Value

#: A case is worked out again, to less likely paths, once it matters this many times more.
_SLACK = 30
#: More than the logarithm of any chance that is kept.
_SPAN = 1_024.0


class Outcomes:
    """Each case has a run of paths, the likeliest first."""

    def __init__(self) -> None:
        #: What each path sets, what it adds, and its chance.
        self.columns: dict[str, Value] = {}
        self.added: dict[str, Value] = {}
        self.chance: Floats = np.empty(0)
        self._keys: Floats = np.empty(0)
        self._codes: Codes = np.empty(0, np.uint64)
        self._weights: Floats = np.empty(0)
        self._firsts = np.zeros(1, np.intp)
        self._order = np.empty(0, np.intp)

    def find(self, codes: Codes, weights: Floats) -> Index:
        """The number of each case, or -1 if it is not known well enough for its weight."""
        if not len(self._codes):
            return np.full(len(codes), -1)
        near = self._order.take(self._codes.searchsorted(codes, "right", self._order) - 1)
        known = (self._codes.take(near) == codes) & (weights <= _SLACK * self._weights.take(near))
        return np.asarray(np.where(known, near, -1))

    def learn(
        self,
        codes: Codes,
        weights: Floats,
        case: Index,
        chance: Floats,
        columns: Mapping[str, Value],
        added: Mapping[str, Value],
    ) -> Index:
        """The paths come in `order_of` their case and chance. Gives the new cases' numbers."""
        known, sizes = len(self._codes), [len(self.chance), len(chance)]
        self.columns = end_to_end([self.columns, columns], sizes) if sizes[0] else dict(columns)
        self.added = end_to_end([self.added, added], sizes) if sizes[0] else dict(added)
        self._firsts = np.append(
            self._firsts, sizes[0] + np.bincount(case, None, len(codes)).cumsum()
        )
        self._keys = np.append(self._keys, _keys_of(case + known, chance))
        self.chance = np.append(self.chance, chance)
        self._codes, self._weights = (
            np.append(self._codes, codes),
            np.append(self._weights, weights),
        )
        self._order = self._codes.argsort(kind="stable")
        return known + np.arange(len(codes))

    def paths(self, case: Index, least: Floats, budget: Budget) -> tuple[Index, Index]:
        """For rows of these cases, each path that is at least so likely: its row, and its place."""
        first = self._firsts.take(case)
        ends = self._keys.searchsorted(_keys_of(case, np.clip(least, 1e-300, 1.5)), "right")
        count = np.maximum(ends - first, 0)
        budget.hold(4 * int(count.sum()))
        return np.arange(len(case)).repeat(count), runs(first, count)


def _keys_of(case: Index, chance: Floats) -> Floats:
    return np.asarray(case * _SPAN - np.log(chance))


def order_of(case: Index, chance: Floats) -> Index:
    return _keys_of(case, chance).argsort()
