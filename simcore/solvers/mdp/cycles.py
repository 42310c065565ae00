"""Summing what goes round a graph's cycles, when all that can be done is to go round once."""

from collections.abc import Callable

import numpy as np

from simcore.arrays import Floats

#: What may be left over, as a share of the answer's size.
_CLOSE = 1e-14
#: The same, once it is only rounding that is left.
_ROUNDING = 1e-11
_MOST_DIRECTIONS, _MOST_NUMBERS = 300, 10_000_000


def settled(start: Floats, once_round: Callable[[Floats], Floats]) -> Floats:
    """The x that equals `start + once_round(x)`, by restarted GMRES.

    It stays 0 wherever going round from `start` never reaches, so a cycle with no way out is safe.
    """
    found, left = np.zeros(len(start)), start
    while (size := np.linalg.norm(left)) > 10 * _CLOSE * np.linalg.norm(found):
        found = found + _step(left, once_round, float(np.linalg.norm(found)))
        left = start + once_round(found) - found
        if np.linalg.norm(left) > size / 2:
            if size < _ROUNDING * np.linalg.norm(found):
                break
            for _ in range(_MOST_DIRECTIONS):  # it has stalled, but plain rounds always get nearer
                found, left = found + left, once_round(left)
    return found


def _step(left: Floats, once_round: Callable[[Floats], Floats], so_far: float) -> Floats:
    most = min(len(left), _MOST_DIRECTIONS, max(10, _MOST_NUMBERS // len(left)))
    size = float(np.linalg.norm(left))
    basis, moved = np.empty((most, len(left))), np.zeros((most + 1, most))
    # `unmet` is at right angles to every column of `moved`, so its length gives what is left over.
    direction, unmet = left / size, np.ones(most + 1)
    for last in range(most):
        basis[last] = direction
        direction = direction - once_round(direction)
        for _ in range(2):  # once leaves too much rounding
            along = basis[: last + 1] @ direction
            direction -= along @ basis[: last + 1]
            moved[: last + 1, last] += along
        moved[last + 1, last] = length = np.linalg.norm(direction)
        if length < _CLOSE:
            break
        unmet[last + 1] = -(unmet[: last + 1] @ moved[: last + 1, last]) / length
        if size / np.linalg.norm(unmet[: last + 2]) < _CLOSE * max(size, so_far):
            break
        direction /= length
    wanted = np.append(size, np.zeros(last + 1))
    shares = np.linalg.lstsq(moved[: last + 2, : last + 1], wanted)[0]
    return np.asarray(shares @ basis[: last + 1], np.float64)
