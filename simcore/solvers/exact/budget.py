"""Limits on an exact solve. They count work, not time, so every machine gives the same answer."""

from simcore.errors import InputError

#: Roughly nanoseconds.
_WORK = 40e9
_MOST_NUMBERS = 40_000_000
MOST_STATES = 400_000
_TOO_BIG = (
    "this is too big to solve exactly: its journeys can be in too many different states. "
    "Sample it instead (leave out --exact; -n or --precision sets how closely), or ask "
    "for one --metric of a shorter trip."
)


class TooBigError(InputError):
    def __init__(self, why: str = _TOO_BIG) -> None:
        super().__init__(why)


class Budget:
    def __init__(self, work: float = _WORK) -> None:
        self.whole, self.spent = work, 0.0

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.whole:
            raise TooBigError

    def expect(self, work: float) -> None:
        """Refuse now what is sure to be refused later."""
        if self.spent + work > self.whole:
            raise TooBigError

    def hold(self, numbers: int) -> None:
        """Call before making an array this big."""
        if numbers > _MOST_NUMBERS:
            raise TooBigError
