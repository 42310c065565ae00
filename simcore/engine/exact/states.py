"""The chance of each state that a journey can be in, jointly with each axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array

from simcore.engine.batch import Key
from simcore.engine.exact.budget import Budget
from simcore.engine.exact.distinct import distinct, distinct_rows, hashed
from simcore.whole import Index, Values

#: The most probability that one pruning drops.
_PRUNED = 1e-11


@dataclass(frozen=True)
class Joint:
    """`chance[state, i]` is that of the state with the axis at `values[i]`."""

    values: Values
    chance: Values


@dataclass(frozen=True)
class States:
    #: The row of `matrix` that holds each piece of state. A column is one state.
    places: dict[Key, int]
    matrix: Values
    codes: Values
    joints: list[Joint]

    def __len__(self) -> int:
        return len(self.codes)

    def column(self, key: Key) -> Values:
        return self.matrix[self.places[key]]

    def hashed(self, keys: Iterable[Key]) -> Values:
        return hashed(
            ((self.places[k], self.column(k)) for k in keys if k in self.places), len(self)
        )

    def where(self, mask: Values) -> "States":
        mask = np.broadcast_to(mask, len(self))
        if mask.all():
            return self
        kept = mask.nonzero()[0]
        joints = [Joint(j.values, j.chance.take(kept, axis=0)) for j in self.joints]
        return States(self.places, self.matrix.take(kept, axis=1), self.codes.take(kept), joints)

    def pruned(self) -> "States":
        """Without the least likely states, and the least likely values of each axis."""
        states = self.where(_likely(self.joints[0].chance[:, 0]))
        joints = states.joints[:1]
        for joint in states.joints[1:]:
            kept = _likely(joint.chance.sum(axis=0))
            is_whole = kept.all() or not kept.any()
            joints.append(
                joint if is_whole else Joint(joint.values[kept], joint.chance.compress(kept, 1))
            )
        return replace(states, joints=joints)


def _likely(chances: Values) -> Values:
    small = np.sort(chances[chances < _PRUNED])
    dropped = small.cumsum().searchsorted(_PRUNED)
    return chances >= (small[dropped] if dropped < len(small) else _PRUNED)


def summed_rows(matrix: Values, into: Index, rows: int) -> Values:
    """Each row of `matrix` added into the row that `into` names."""
    size = len(into)
    return csc_array((np.ones(size), into, np.arange(size + 1)), shape=(rows, size)) @ matrix


def merged(parts: Sequence[States], budget: Budget) -> States:
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    codes = np.concatenate([part.codes for part in parts])
    stand, rank = distinct(codes)
    ranks = np.split(rank, np.cumsum([len(part) for part in parts])[:-1])
    joints = []
    for alike in zip(*(part.joints for part in parts), strict=True):
        values = np.concatenate([joint.values for joint in alike])
        example, place = distinct_rows(values)
        budget.hold(len(stand) * len(example))
        budget.spend(len(codes) * (50 + 3 * len(example)))
        chance = np.zeros((len(stand), len(example)))
        places = np.split(place, np.cumsum([len(joint.values) for joint in alike])[:-1])
        for joint, rows, columns in zip(alike, ranks, places, strict=True):
            if np.array_equal(columns, np.arange(len(example))):
                chance[rows] += joint.chance
            else:
                chance[np.ix_(rows, columns)] += joint.chance
        joints.append(Joint(values[example], chance))
    matrix = np.concatenate([part.matrix for part in parts], axis=1).take(stand, axis=1)
    return States(parts[0].places, matrix, codes.take(stand), joints)
