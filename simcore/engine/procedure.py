"""A procedure: small phases, some of them repeated."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from simcore.errors import InputError
from simcore.whole import Values

if TYPE_CHECKING:
    from simcore.engine.rows import Rows

Phase: TypeAlias = "Callable[[Rows], None]"
Step: TypeAlias = "Phase | Repeat"


class Repeat:
    """Play `steps` again and again: `times` times (a number or a setting), or `until` a test holds.

    The test comes before each round, and rolls no dice. A `name` such as "day" marks the loop
    whose rounds are the journey's own steps. Rounds past `limit` are an error, not an ending.
    """

    def __init__(
        self,
        *steps: Step,
        until: "Callable[[Rows], Values] | None" = None,
        times: int | str | None = None,
        name: str = "",
        limit: int = 10_000,
    ) -> None:
        if (until is None) == (times is None):
            raise InputError("Repeat takes either until= or times=.")
        self.steps, self.until, self.times = steps, until, times
        self.name, self.limit = name, limit

    def goes_on(self, trip: "Rows") -> Values:
        """Which journeys play another round."""
        if self.until:
            going = np.logical_not(self.until(trip))
        else:
            times: Values = trip[self.times] if isinstance(self.times, str) else self.times
            going = trip.round < times
        if (unstopped := trip.frame.going()) is not True:
            going = going & unstopped
        if trip.round >= self.limit and trip.where(going):
            what = self.name or getattr(self.steps[0], "__name__", "step").replace("_", " ")
            raise InputError(
                f"one {what} follows another without end: more than {self.limit:,} in a row. "
                "Change the rule or table that keeps it going."
            )
        return going
