"""What `tune` aims at: a figure against a number, or against another figure."""

from dataclasses import dataclass

import numpy as np

from simcore.analysis.goals import Goal, parse_requirement
from simcore.arrays import Floats, floats, rounding_of, same
from simcore.errors import InputError, quoted
from simcore.model.rulebook import Rulebook
from simcore.stats.summary import Estimate
from simcore.syntax.ast import OpExpr

#: A target written with `=` is hit within this share of its value, unless the user says otherwise.
TOLERANCE = 0.02
_MIRRORED = str.maketrans("<>", "><")


@dataclass(frozen=True)
class Target:
    text: str
    figure: Goal
    sign: str
    #: What the figure is set against.
    mark: Goal
    tolerance: float

    def window(self, mark: Floats | float) -> tuple[Floats, Floats]:
        """The least and most that the figure may be."""
        slack = size_of(mark) * self.tolerance * (self.sign == "==")
        low = np.where("<" in self.sign, -np.inf, mark - slack)
        return low, np.where(">" in self.sign, np.inf, mark + slack)

    def holds(self, figure: float, mark: float) -> bool:
        low, high = self.window(mark)
        if same(figure, [low, high]).any():
            return "=" in self.sign
        return bool(low < figure < high)

    def could_hold(self, figure: Estimate, mark: Estimate) -> bool:
        low, high = self.window(mark.low)[0], self.window(mark.high)[1]
        return bool(figure.high + rounding_of(figure.high) > low and figure.low < high)


def size_of(mark: Floats | float) -> Floats:
    """What a tolerance is a share of."""
    return floats(np.where(mark, np.abs(mark), 0.1))


def parse_target(rulebook: Rulebook, text: str, tolerance: float) -> Target:
    goal = parse_requirement(rulebook, text)
    match goal.formula.tree:
        case OpExpr(("==" | "<" | "<=" | ">" | ">=" as sign,), (left, right)) if goal.measures:
            if goal.part(left).measures:
                return Target(text, goal.part(left), sign, goal.part(right), tolerance)
            mirrored = sign.translate(_MIRRORED)
            return Target(text, goal.part(right), mirrored, goal.part(left), tolerance)
    raise InputError(
        f"{quoted(text)} must set a figure against a number or another figure, as in "
        "mean(mishaps) = 0.8 or chance(days <= 7) >= 0.9. Give each target on its own."
    )
