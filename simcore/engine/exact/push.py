"""Pushing probability through one phase."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array

from simcore.engine.exact.axes import Axis
from simcore.engine.exact.budget import MOST_STATES, Budget, TooBigError
from simcore.engine.exact.distinct import distinct, distinct_rows, runs
from simcore.engine.exact.states import Joint, States
from simcore.engine.exact.transitions import Edges, Moves
from simcore.errors import InputError
from simcore.whole import LIMIT, Index, Values, reach


def pushed(
    states: States, moves: Moves, case: Index, axes: Sequence[Axis], budget: Budget
) -> States:
    first = moves.first.take(case)
    count = moves.first.take(case + 1) - first
    budget.hold(4 * count.sum())
    budget.spend(80 * count.sum())
    move, source = runs(first, count), np.arange(len(states)).repeat(count)
    codes = states.codes.take(source) + moves.shift.take(move)
    stand, target = distinct(codes)
    if len(stand) > 3 * MOST_STATES:
        raise TooBigError
    budget.hold(len(stand) * len(states.matrix))
    matrix = states.matrix.take(source.take(stand), axis=1)
    for key, by in moves.changes.items():
        matrix[states.places[key]] += by.take(move.take(stand))

    # A state's move number m is entry `offset + m` of `target`.
    offset = count.cumsum() - count - first
    joints: list[Joint] = []
    for axis, joint, edges in zip(axes, states.joints, moves.edges, strict=True):
        joints.append(_pushed(axis, joint, edges, case, offset, target, len(stand), budget))
        budget.hold(sum(joint.chance.size for joint in joints) // 2)
    after = States(states.places, matrix, codes.take(stand), joints).pruned()
    if len(after) > MOST_STATES:
        raise TooBigError
    return after


def _pushed(
    axis: Axis,
    joint: Joint,
    edges: Edges,
    case: Index,
    offset: Index,
    target: Index,
    size: int,
    budget: Budget,
) -> Joint:
    first = edges.first.take(case)
    count = edges.first.take(case + 1) - first
    width = len(joint.values)
    budget.hold(2 * count.sum())
    budget.spend(count.sum() * (20 + width / 2))
    edge = runs(first, count)
    to = target.take(offset.repeat(count) + edges.move.take(edge))
    pointers = np.concatenate([[0], count.cumsum()])

    def spread(rows: Index, height: int) -> Values:
        budget.hold(height * width)
        shape = (height, len(case))
        return csc_array((edges.chance.take(edge), rows, pointers), shape=shape) @ joint.chance

    if not edges.steps.any():
        return Joint(joint.values, spread(to, size))

    # Add up the edges that share a step and a target, then move each total along the axis.
    pair = edges.step.take(edge) * size + to
    if len(edges.steps) * size <= 16 * len(pair):
        used = np.zeros(len(edges.steps) * size, bool)
        used[pair] = True
        pairs, row = used.nonzero()[0], used.cumsum().take(pair) - 1
    else:
        stand, row = distinct(pair)
        pairs = pair.take(stand)
    totals = spread(row, len(pairs))
    steps, step = np.unique(pairs // size, return_inverse=True)
    budget.hold(len(steps) * width * len(axis))
    old, adds = joint.values[None], edges.steps[steps][:, None]
    moved = np.where([c.is_max for c in axis], np.maximum(old, adds), old + adds)
    if reach(moved) > LIMIT:
        raise InputError(f"{axis[0].terms[0][0]} grows too big to count. The limit is {LIMIT:,}.")
    moved = moved.reshape(-1, len(axis))
    stand, column = distinct_rows(moved)
    budget.hold(size * len(stand))
    budget.spend(3 * (totals.size + size * len(stand)) + 50 * len(moved))
    cells = column.reshape(len(steps), width).take(step, axis=0)
    cells += (pairs % size * len(stand))[:, None]
    chance = np.bincount(cells.ravel(), totals.ravel(), size * len(stand))
    return Joint(moved[stand], chance.reshape(size, len(stand)))
