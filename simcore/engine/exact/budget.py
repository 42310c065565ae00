"""Limits on an exact solve. They count work, not time, so every machine gives the same answer."""

from simcore.errors import PlacedError

#: Roughly nanoseconds: for one figure, and more for each further one.
_WORK, _WORK_PER_FIGURE = 9e9, 1e9
_MOST_NUMBERS = 20_000_000
MOST_STATES = 300_000


class TooBigError(PlacedError):
    def __init__(self) -> None:
        super().__init__(
            "this is too big to solve exactly: its journeys can be in too many different states. "
            "Sample it instead (leave out --exact; -n or --precision sets how closely), or ask "
            "for one --metric of a shorter trip."
        )


class Budget:
    def __init__(self, figures: int) -> None:
        self._whole = self._left = _WORK + _WORK_PER_FIGURE * max(0, figures - 1)

    @property
    def share_spent(self) -> float:
        return 1 - self._left / self._whole

    def spend(self, work: float) -> None:
        self._left -= work
        if self._left < 0:
            raise TooBigError

    def hold(self, numbers: int) -> None:
        """Call before making an array this big."""
        if numbers > _MOST_NUMBERS:
            raise TooBigError
