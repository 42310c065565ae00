"""Write-only tallies, kept out of the state as axes of a dense array.

No journey's course turns on such a tally. So each state holds a vector of chances, one for each
value of the tally, and a step of the chain is a sparse matrix product and then a shift.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simcore.arrays import LIMIT, Array, Floats, Index, Mask, ends, reach
from simcore.compiler.ir import Stage, Symbol, Term
from simcore.compiler.passes.merge_tallies import Accumulator, find_write_only, over_accumulators
from simcore.runtime.frame import too_big
from simcore.solvers.exact.weighted import Budget, distinct_rows, summed

TallyAxis = tuple[Accumulator, ...]


class TallyAxes:
    """An axis holds the accumulators that one question needs to know jointly."""

    def __init__(self, stage: Stage, questions: Sequence[Sequence[Term]]) -> None:
        write_only = find_write_only(stage)
        self.axes: list[TallyAxis] = []
        #: For each question: its axis if it has one, and its terms over that axis and the state.
        self.questions: list[tuple[int | None, list[Term]]] = []
        for terms in questions:
            counts: set[Accumulator] = set()
            collapsed = [over_accumulators(term, write_only, counts) for term in terms]
            axis = tuple(sorted(counts))
            self.axes += [axis] * (bool(axis) and axis not in self.axes)
            self.questions.append((self.axes.index(axis) if axis else None, collapsed))
        counted = {count for axis in self.axes for count in axis}
        self.maxima = {count.symbol for count in counted if count.is_max}
        self.symbols = frozenset(count.symbol for count in counted)
        #: The accumulators that each write-only tally is added to, and with what weight.
        self.into: dict[Symbol, list[tuple[Symbol, int]]] = {symbol: [] for symbol in write_only}
        for count in sorted(counted):
            for symbol, times in count.weights:
                self.into[symbol].append((count.symbol, times))


_FEW_STEPS = 40


@dataclass(frozen=True)
class JointDistribution:
    """`chance[state, i]` is that of the state with the axis at `values[i]`, which are in order."""

    values: Array
    chance: Floats


@dataclass(frozen=True)
class SparseTransitions:
    """Paths in order of the state that each starts from, with the state that it comes to."""

    firsts: Index
    targets: Index
    chance: Floats
    states: int


def _sparse_product(moves: SparseTransitions, rows: Index, height: int, dense: Floats) -> Floats:
    """The matrix that has each path's chance in its row of `rows`, times `dense`."""
    try:
        from scipy.sparse import csc_array
    except ImportError:  # a published page has no SciPy, and makes do with a column at a time
        starts = np.repeat(np.arange(len(moves.firsts) - 1), np.diff(moves.firsts))
        product = np.zeros((height, dense.shape[1]))
        for place, column in enumerate(dense.T):
            product[:, place] = np.bincount(rows, moves.chance * column[starts], height)
        return product
    shape = (height, len(moves.firsts) - 1)
    return np.asarray(csc_array((moves.chance, rows, moves.firsts), shape=shape) @ dense)


def propagate(
    axis: TallyAxis,
    joint: JointDistribution,
    moves: SparseTransitions,
    adds: Array | None,
    budget: Budget,
) -> JointDistribution:
    """One step of the chain. `adds` has, for each path, what it adds to the axis or raises to."""
    width, states = len(joint.values), moves.states
    budget.spend(60_000 + len(moves.targets) * (8 + width / 3))

    def spread(rows: Index, height: int) -> Floats:
        budget.hold(height * width)
        return _sparse_product(moves, rows, height, joint.chance)

    if adds is None:
        return JointDistribution(joint.values, spread(moves.targets, states))
    # Add up the paths that share a step and a target, then move each total along the axis.
    steps, step = _ranked(adds)
    pair = step * states + moves.targets
    if len(steps) * states <= 16 * len(pair):
        used = np.zeros(len(steps) * states, bool)
        used[pair] = True
        pairs = used.nonzero()[0]
        row = np.empty(len(used), np.intp)
        row[pairs] = np.arange(len(pairs))
        row = row.take(pair)
    else:
        pairs, row = np.unique(pair, return_inverse=True)
    totals = spread(row, len(pairs))
    edges = pairs.searchsorted(np.arange(len(steps) + 1) * states)
    present = np.diff(edges).nonzero()[0]
    budget.hold(len(present) * width * len(axis))
    old, by = joint.values[None], steps[present, None].astype(np.int64)
    moved = np.where([count.is_max for count in axis], np.maximum(old, by), old + by)
    if reach(moved) > LIMIT:
        raise too_big(axis[0].symbol)
    values, column = _ranked(moved.reshape(-1, len(axis)), tightly=True)
    column = column.reshape(len(present), width)
    budget.hold(states * len(values))
    budget.spend(totals.size + states * len(values) + 20 * column.size)
    if len(present) > _FEW_STEPS or not (np.diff(column) == 1).all():
        cells = column.repeat(np.diff(edges)[present], axis=0)
        cells += (pairs % states * len(values))[:, None]
        budget.spend(3 * cells.size)
        flat = summed(cells.ravel(), totals.ravel(), states * len(values))
        return JointDistribution(values, flat.reshape(states, len(values)))
    chance = np.zeros((states, len(values)))
    for place, first in zip(present.tolist(), column[:, 0].tolist(), strict=True):
        span = slice(edges[place], edges[place + 1])
        if span.stop - span.start == states:
            chance[:, first : first + width] += totals[span]
        else:
            chance[pairs[span] - place * states, first : first + width] += totals[span]
    return JointDistribution(values, chance)


def _ranked(rows: Array, tightly: bool = False) -> tuple[Array, Index]:
    """A short list in order that holds all the rows, and each one's place in it."""
    if rows.shape[1] == 1:
        low, high = ends(rows)
        if high - low < (min(len(rows), 256) if tightly else 64):
            return np.arange(low, high + 1)[:, None], np.subtract(rows[:, 0], low, dtype=np.intp)
    examples, rank = distinct_rows(rows)
    order = np.lexsort(rows[examples].T[::-1])
    return rows[examples[order]].astype(np.int64), order.argsort().take(rank)


def trimmed(joint: JointDistribution, most: float) -> JointDistribution:
    """Without its least likely values, of which no more than `most` is lost."""
    chances = np.einsum("ij->j", joint.chance)
    kept = likely(chances, most).nonzero()[0]
    if not len(kept):
        return joint
    span = slice(kept[0], kept[-1] + 1)
    if joint.values.shape[1] == 1 and span.stop - span.start < 2 * len(kept):  # keep it unbroken
        is_worth_it = span.stop - span.start < len(chances) * 0.85
        return (
            JointDistribution(joint.values[span], joint.chance[:, span].copy())
            if is_worth_it
            else joint
        )
    return JointDistribution(joint.values[kept], joint.chance.take(kept, axis=1))


def likely(chances: Floats, most: float) -> Mask:
    """All but the smallest, which add up to no more than `most`."""
    small = np.sort(chances[chances < most])
    dropped = small.cumsum().searchsorted(most)
    return np.asarray(chances >= (small[dropped] if dropped < len(small) else most))


def stacked(parts: Sequence[tuple[JointDistribution, Index]], budget: Budget) -> JointDistribution:
    """These states of each, one after another."""
    values, column = _ranked(np.concatenate([joint.values for joint, _ in parts]), tightly=True)
    height = sum(len(states) for _, states in parts)
    budget.hold(height * len(values))
    budget.spend(2 * height * len(values))
    chance, top, left = np.zeros((height, len(values))), 0, 0
    for joint, states in parts:
        places = column[left : left + len(joint.values)]
        columns = (
            slice(places[0], places[-1] + 1) if places[-1] - places[0] < len(places) else places
        )
        is_all = len(states) == len(joint.chance)
        chance[top : top + len(states), columns] = joint.chance if is_all else joint.chance[states]
        top, left = top + len(states), left + len(places)
    return JointDistribution(values, chance)
