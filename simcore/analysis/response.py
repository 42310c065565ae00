"""A guess at how figures respond to moving a table's edges, from the few cuts that were played."""

from collections.abc import Sequence

import numpy as np

from simcore.arrays import Floats, floats

#: How far what was learnt from one cut reaches, as a chance moved across the weightiest edge.
_REACH = 0.3


class Response:
    """Straight slopes from a centre, bent to pass through every cut that is known.

    A cut is a row that holds the chance of a total below each edge.
    """

    def __init__(
        self, centre: Floats, slopes: Sequence[Floats], scales: Floats, known: Floats, found: Floats
    ) -> None:
        """`slopes` are for edges that rise, then for those that fall. `scales` size the figures."""
        self._centre, self._rising, self._falling = centre, slopes[0], slopes[-1]
        # Cuts count as near when they differ only in edges that do little.
        weights = np.linalg.norm((abs(self._rising) + abs(self._falling)) / scales, axis=1)
        self._weights = floats(weights / (weights.max() or 1) + 0.01)
        self._known = known * self._weights
        errors = found - self._straight(known)
        self._level = errors[0]
        self._pulls = np.linalg.lstsq(self._nearness(known), errors - self._level, rcond=1e-6)[0]

    def at(self, cuts: Floats) -> Floats:
        return floats(self._straight(cuts) + self._level + self._nearness(cuts) @ self._pulls)

    def _straight(self, cuts: Floats) -> Floats:
        shift = cuts - self._centre
        return floats(shift.clip(0) @ self._rising + shift.clip(None, 0) @ self._falling)

    def _nearness(self, cuts: Floats) -> Floats:
        some, known = cuts * self._weights, self._known
        squares = (some**2).sum(axis=1)[:, None] + (known**2).sum(axis=1) - 2 * some @ known.T
        return floats(np.exp(-np.sqrt(squares.clip(0)) / _REACH))
