"""What a journey is worth to the players. A play never wins by failing to arrive."""

from dataclasses import dataclass, replace

import numpy as np

from simcore.arrays import Array, Floats, Mask, floats
from simcore.compiler.measure import Measure

#: A journey that never arrives is first charged this many times the usual size of a mean.
_FORFEIT = 10


@dataclass(frozen=True)
class Objective:
    measure: Measure
    maximize: bool
    #: The score of a journey that never arrives, or that a play would keep going for ever.
    forfeit: float = 0

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    def scores(self, values: Array, arrived: Mask) -> Floats:
        """Higher is better. A goal that names `arrived` says for itself what failing is worth."""
        scores = self.sign * floats(values)
        counts = np.isfinite(scores) & (arrived | self.measure.names_arrival)
        return np.where(counts, scores, self.forfeit)

    def sized_by(self, values: Array) -> "Objective":
        """With a forfeit to suit these journeys. For a chance, it is a miss."""
        if self.measure.is_share:
            return replace(self, forfeit=min(0, self.sign))
        scores = self.sign * floats(values)
        scores = scores[np.isfinite(scores)]
        size = max(1.0, float(np.sqrt(np.mean(scores**2)))) if len(scores) else 100.0
        return replace(self, forfeit=float(np.floor(scores.min(initial=0) - _FORFEIT * size)))

    def stricter(self) -> "Objective":
        return replace(self, forfeit=self.forfeit * _FORFEIT)
