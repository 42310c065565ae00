"""What `tune` aims at, and how near some version of the rules comes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.analysis.goals import Goal, evidence_for, parse_requirement
from simcore.arrays import Floats, floats, rounding_of, same
from simcore.errors import InputError, quoted
from simcore.model.rulebook import Rulebook
from simcore.runtime.runner import Sampling
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import OpExpr

#: A target written with `=` is hit within this share of its value, unless the user says otherwise.
TOLERANCE = 0.02
#: The share of journeys that arrive may fall by this much, where falling could hit a target.
_STRANDED = 0.01
#: A close look plays this many times as many journeys, and for a rare figure up to this many more.
_CLOSER, _CLOSER_STILL = 10, 4
#: A figure this many half-widths from the edge of its target needs no closer look.
_SURE = 1.75
#: Stands for a figure that is infinite, or that no journey gives.
_FAR_OFF = 1e9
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


@dataclass(frozen=True)
class Trial:
    """How one version of the rules does."""

    scenario: Scenario
    method: Method
    #: Each target's figure, and what it is set against.
    figures: list[Estimate]
    marks: list[Estimate]
    #: The share that arrives, at each of the settings that figures are taken at.
    arrivals: Floats

    @cached_property
    def gaps(self) -> Floats:
        """Each figure less its mark, and last the least share that arrives."""
        sides = zip(self.figures, self.marks, strict=True)
        gaps = floats([*(figure.value - mark.value for figure, mark in sides), self.arrivals.min()])
        return np.nan_to_num(gaps, nan=_FAR_OFF, posinf=_FAR_OFF, neginf=-_FAR_OFF)

    @cached_property
    def noise(self) -> Floats:
        """The half-width of each gap's 95% interval."""
        sides = zip(self.figures, self.marks, strict=True)
        widths = [np.hypot(figure.half_width, mark.half_width) for figure, mark in sides]
        return np.nan_to_num(floats([*widths, 0]), posinf=0)

    def hits(self, targets: Sequence[Target]) -> bool:
        sides = zip(targets, self.figures, self.marks, strict=True)
        return all(target.holds(figure.value, mark.value) for target, figure, mark in sides)


def trials_of(
    targets: Sequence[Target], scenarios: Sequence[Scenario], method: Method
) -> list[Trial]:
    sides = [*(target.figure for target in targets), *(target.mark for target in targets)]
    evidence = evidence_for(sides, scenarios, method)
    figures = [evidence.estimate(side) for side in sides]
    if method.exact:  # pruning turns 3 into 2.99999999999, which must not count as less than 3
        figures = [Estimates.sure(figure.value.round(8)) for figure in figures]
    count = len(targets)
    return [
        Trial(scenario, method, found[:count], found[count:], evidence.arrivals[:, place])
        for place, scenario in enumerate(scenarios)
        for found in [[figure[place] for figure in figures]]
    ]


class Judge:
    """Plays versions of the rules on the same dice, and decides whether they hit the targets."""

    def __init__(self, base: Scenario, targets: Sequence[Target], sampling: Sampling) -> None:
        self.targets, self._sampling = targets, sampling
        (self.first,) = trials_of(targets, [base], Method(sampling))
        marks = np.nan_to_num([mark.value for mark in self.first.marks], posinf=0, neginf=0)
        windows = [np.subtract(t.window(m), m) for t, m in zip(targets, marks, strict=True)]
        arrival = self.first.gaps[-1]
        #: The least and most that each of a trial's gaps may be.
        self.low, self.high = floats([*windows, (-np.inf, np.inf)]).T
        if self._could_win_by_failing():
            self.low[-1] = arrival - _STRANDED
        #: The size of a miss that counts as 1. Stranding parties is never worth it.
        self.scales = floats([*(size_of(marks) * TOLERANCE), _STRANDED / 1_000])
        with np.errstate(all="ignore"):
            shortage = (4 * self.first.noise / (self.high - self.low)) ** 2 / _CLOSER
        times = _CLOSER * int(np.ceil(np.nan_to_num(shortage).max().clip(1, _CLOSER_STILL)))
        self.close_look = replace(sampling, n=sampling.n * times)
        #: How far inside its target to aim each gap, so that fresh dice agree.
        self.margin = np.minimum(1.5 * self.first.noise / times**0.5, (self.high - self.low) / 4)
        #: Some version hit the targets, but only by leaving more parties on the road.
        self.has_stranded = False
        self._can_solve = any(t.sign != "==" and not t.mark.measures for t in targets)

    def _could_win_by_failing(self) -> bool:
        """Journeys that end early count less of everything, and drop out of a mean time."""
        if any(target.figure.names_arrival for target in self.targets):
            return False
        sides = zip(self.targets, self.first.gaps, self.high, strict=False)
        return any(
            (gap > high and target.figure.rewards_failure(maximize=False))
            or (bool(target.mark.measures) and target.mark.rewards_failure(maximize=False))
            for target, gap, high in sides
        )

    def play(self, scenarios: Sequence[Scenario], n: int | None = None) -> list[Trial]:
        """Those that can be played: a row that rolls again can make a table endless."""
        try:
            method = Method(replace(self._sampling, n=n or self._sampling.n))
            trials = trials_of(self.targets, scenarios, method) if scenarios else []
        except InputError:
            alone = scenarios if len(scenarios) > 1 else []
            return [trial for scenario in alone for trial in self.play([scenario], n)]
        self.has_stranded |= any(trial.gaps[-1] < self.low[-1] for trial in trials)
        return trials

    def miss(self, gaps: Floats, margin: Floats | float = 0) -> Floats:
        """How far each row of gaps is from lying `margin` inside every target."""
        short = np.maximum(self.low + margin - gaps, gaps - self.high + margin)
        return floats((short.clip(0) / self.scales).sum(axis=-1))

    def decide(self, trial: Trial, is_coarse: bool) -> tuple[Trial, bool]:
        """The closest look that it takes, and whether the trial hits.

        A coarse die can land on the very edge of a target such as `<= 3`, where only solving tells.
        """
        if self._is_unsure(trial):
            trial = next(iter(self.play([trial.scenario], self.close_look.n)), trial)
        if self._is_unsure(trial) and is_coarse and self._can_solve:
            self._can_solve = False
            with suppress(InputError):
                (trial,) = trials_of(self.targets, [trial.scenario], Method(self._sampling, True))
                self._can_solve = True
        elif self._is_unsure(trial) and is_coarse and trial.hits(self.targets):
            trial = next(
                iter(self.play([trial.scenario], _CLOSER_STILL * self.close_look.n)), trial
            )
        margin = np.minimum(trial.noise / 2, self.margin)
        is_inside = trial.method.exact or not self.miss(trial.gaps, margin)
        return trial, is_inside and trial.hits(self.targets) and trial.gaps[-1] >= self.low[-1]

    def _is_unsure(self, trial: Trial) -> bool:
        doubt = _SURE * trial.noise
        return bool(self.miss(trial.gaps, doubt) and not self.miss(trial.gaps, -doubt))
