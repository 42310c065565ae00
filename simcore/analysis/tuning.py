"""Re-cutting a table's ranges to hit targets.

Moving each edge in turn, on the same dice, shows how the targets respond. A search over that
model proposes cuttings, which are then played, and the model is made again round the best.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simcore.analysis.answers import Method, answer
from simcore.analysis.goals import Goal, measures_of, parse_requirement
from simcore.analysis.recutting import Cuttings
from simcore.analysis.summary import Estimate
from simcore.dice import plain_die
from simcore.engine import progress
from simcore.engine.parallel import in_parallel
from simcore.engine.rulebook import Rulebook
from simcore.engine.runner import Sampling
from simcore.engine.scenario import Scenario
from simcore.errors import InputError, quoted
from simcore.formulas.evaluate import evaluate
from simcore.formulas.tree import Operation
from simcore.tables.table import Table
from simcore.whole import Values

#: A target written with `=` is hit within this share of its value, unless the user says otherwise.
TOLERANCE = 0.02
MAX_ROWS = 100
_ROUNDS, _TRIES, _FINALISTS, _CLOSER_LOOK = 4, 8, 5, 10
_MOST_PLAYS = 130
#: A finer die is taken only if it keeps this many times nearer the original.
_FINER_DIE_COST = 2
#: An edge moves over at least this share of rolls when its effect is measured.
_NUDGE = 0.04


@dataclass(frozen=True)
class Target:
    text: str
    figure: Goal
    #: The figure hits the target anywhere from `low` to `high`.
    low: float
    high: float
    #: The size of a miss that counts as 1.
    scale: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def parse_target(rulebook: Rulebook, text: str, tolerance: float) -> Target:
    goal = parse_requirement(rulebook, text)
    tree = goal.formula.tree
    assert isinstance(tree, Operation)
    sign = tree.signs[0] if len(tree.signs) == 1 else ""
    sides = [goal.part(0), goal.part(1)] if sign in ("==", "<", "<=", ">", ">=") else []
    if sides and not sides[0].measures:
        sides, sign = sides[::-1], sign.translate(str.maketrans("<>", "><"))
    if not sides or not sides[0].measures or sides[1].measures or sides[1].formula.names:
        raise InputError(
            f"{quoted(text)} must set a figure against a number, as in mean(mishaps) = 0.8 or "
            "chance(days <= 7) >= 0.9. Give each target on its own."
        )
    aim = float(evaluate(sides[1].formula, float))
    scale = (abs(aim) or 0.1) * TOLERANCE
    slack = scale * tolerance / TOLERANCE
    low = aim - slack if sign == "==" else np.nextafter(aim, np.inf) if sign == ">" else aim
    high = aim + slack if sign == "==" else np.nextafter(aim, -np.inf) if sign == "<" else aim
    return Target(
        text, sides[0], -np.inf if "<" in sign else low, np.inf if ">" in sign else high, scale
    )


@dataclass(frozen=True)
class Trial:
    """How one table does."""

    table: Table
    figures: list[Estimate]
    arrival: float


@dataclass(frozen=True)
class Tuning:
    #: The old and new tables, both on dice that the search never saw.
    before: Trial
    after: Trial
    #: The probability that has moved from some rows to others.
    moved: float
    confirmation: Sampling


def tuned(base: Scenario, name: str, targets: Sequence[Target], sampling: Sampling) -> Tuning:
    table = base.rulebook.tables[name]
    closer = replace(sampling, n=sampling.n * _CLOSER_LOOK)
    fresh = replace(closer, seed=sampling.seed + 1)
    tuner = _Tuner(base, targets)
    best = (tuner.miss_of(tuner.play([table], closer)[0]), 0.0, table)
    dice_to_try = _dice_to_try(table, name in base.rulebook.system.modified_tables)
    for fineness, cuttings in enumerate(dice_to_try if best[0] else []):
        finalists = tuner.finalists(cuttings, sampling)
        trials = tuner.play([cuttings.cut(cutting) for cutting in finalists], closer)
        distances = cuttings.distance(finalists) * _FINER_DIE_COST**fineness
        for trial, distance in zip(trials, distances, strict=True):
            best = min(best, (tuner.miss_of(trial), distance, trial.table), key=lambda b: b[:2])
    before, after = tuner.play([table, best[2]], fresh)
    moved = float(np.abs(best[2].chances() - table.chances()).sum() / 2)
    return Tuning(before, after, moved, fresh)


def _dice_to_try(table: Table, takes_modifiers: bool) -> list[Cuttings]:
    rows = len(table.rows)
    if table.dice is None:
        raise InputError(f"{table.name} has no ranges to cut, since a rule picks its row.")
    if not 2 <= rows <= MAX_ROWS:
        raise InputError(f"only a table of 2 to {MAX_ROWS} rows can be tuned.")
    if rows < len(table.dice.totals):
        return [Cuttings(table, table.dice)]
    if takes_modifiers:
        raise InputError(
            f"every total of {table.name} has its own row, and a finer die would weaken the "
            "modifiers that it takes. Merge some rows first."
        )
    finer = [20, 100] if rows <= 8 else [100] if rows <= 40 else [1000]
    return [Cuttings(table, plain_die(sides)) for sides in finer]


class _Tuner:
    def __init__(self, base: Scenario, targets: Sequence[Target]) -> None:
        self._base, self._targets = base, targets
        self._low, self._high, self._scale = np.array([(t.low, t.high, t.scale) for t in targets]).T
        self._margin = np.zeros(len(targets))
        self._arrival = 0.0

    def play(self, tables: Sequence[Table], sampling: Sampling) -> list[Trial]:
        measures = measures_of(target.figure for target in self._targets)

        def trial(table: Table) -> tuple[list[Estimate], float]:
            scenario = self._base.under(self._base.rulebook.with_table(table))
            with progress.listening(None):
                answers = answer([scenario], measures, Method(replace(sampling, workers=1)))
            return [t.figure.estimate(answers)[0] for t in self._targets], answers.arrival[0]

        played = in_parallel(trial, tables, sampling.n * len(tables), sampling.workers, "Tuning")
        trials = [Trial(table, *result) for table, result in zip(tables, played, strict=True)]
        if not self._arrival:
            # Aim inside the target by the noise of a close look, so that fresh dice agree.
            noise = np.nan_to_num([f.half_width for f in trials[0].figures], posinf=0)
            self._margin = np.minimum(noise, (self._high - self._low) / 4)
            self._arrival = trials[0].arrival
        return trials

    def miss(self, values: Values) -> Values:
        short = np.maximum(self._low + self._margin - values, values - self._high + self._margin)
        return (np.maximum(short, 0) / self._scale).sum(axis=-1)

    def miss_of(self, trial: Trial) -> float:
        """A table must not hit its target by leaving more parties on the road."""
        stranded = max(0, self._arrival - trial.arrival - 0.01)
        return float(self.miss(_values(trial)) + 1_000 * stranded)

    def finalists(self, cuttings: Cuttings, sampling: Sampling) -> Values:
        trials: dict[tuple[int, ...], Trial] = {}

        def play(some: Sequence[Values]) -> Values:
            new = [c for c in dict.fromkeys(map(tuple, some)) if c not in trials]
            trials.update(
                zip(new, self.play([cuttings.cut(c) for c in new], sampling), strict=True)
            )
            return np.array([_values(trials[tuple(cutting)]) for cutting in some])

        def ranking() -> Values:
            tried = np.array(list(trials))
            alive = (np.diff(tried, prepend=0, append=len(cuttings.dice.totals)) > 0).all(axis=1)
            misses = np.array([self.miss_of(trial) for trial in trials.values()])[alive]
            return tried[alive][np.lexsort((cuttings.distance(tried[alive]), misses))]

        best = cuttings.nearest
        for turn in range(_ROUNDS):
            if not turn or len(trials) + 2 * len(best) < _MOST_PLAYS:
                nudged = _nudged(cuttings, best)
                here, *there = play([best, *nudged])
                moved = (cuttings.below[nudged] - cuttings.below[best]).sum(axis=1)[:, None]
                slopes = (np.array(there) - here) / np.where(moved, moved, np.inf)
                rising, falling = np.split(slopes, 2) if len(slopes) > len(best) else [slopes] * 2
            here, at = play([best])[0], cuttings.below[best]

            def modelled(
                some: Values,
                known: tuple[Values, ...] = (here, at, rising, falling),
            ) -> Values:
                shift = cuttings.below[some] - known[1]
                return self.miss(
                    known[0] + shift.clip(0) @ known[2] + shift.clip(None, 0) @ known[3]
                )

            proposed = [c for c in cuttings.search(best, modelled) if tuple(c) not in trials]
            play(proposed[:_TRIES])
            leader = ranking()[0]
            if (leader == best).all():
                break
            best = leader
        return ranking()[:_FINALISTS]


def _values(trial: Trial) -> Values:
    return np.nan_to_num([figure.value for figure in trial.figures], nan=1e9, posinf=1e9)


def _nudged(cuttings: Cuttings, cutting: Values) -> Values:
    """The cutting with each edge moved up, then, in a small table, with each moved down."""
    below, edges = cuttings.below, np.arange(len(cutting))
    fences = np.concatenate([[0], cutting, [len(below) - 1]])
    up, down = np.tile(cutting, (2, len(cutting), 1))
    up[edges, edges] = np.minimum(below.searchsorted(below[cutting] + _NUDGE), fences[2:])
    lower = below.searchsorted(below[cutting] - _NUDGE, side="right") - 1
    down[edges, edges] = np.maximum(lower, fences[:-2])
    return np.concatenate([up, down]) if len(cutting) <= 12 else up
