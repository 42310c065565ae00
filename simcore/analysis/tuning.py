"""Re-cutting the ranges of tables to hit targets.

Moving each edge in turn, on the same dice, shows how the targets respond. A search over that
model proposes cuttings, which are then played, and the model learns from where it was wrong.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from simcore.analysis.goals import evidence_for
from simcore.analysis.recutting import Cuttings, TableCuttings
from simcore.analysis.response import Response
from simcore.analysis.targets import TOLERANCE, Target, size_of
from simcore.arrays import Floats, Ints, floats
from simcore.dice.distribution import plain_die
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.runner import Sampling
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate
from simcore.tables.table import Table

MAX_ROWS = 100
_TRIES, _FINALISTS, _CLOSER_LOOK = 5, 5, 10
#: Rounds of the search once it hits, and while it misses; and rounds in a row that gain nothing.
_ROUNDS, _MOST_ROUNDS, _PATIENCE = 4, 10, 3
_MOST_PLAYS, _CORRECTIONS = 130, 2
#: A rare figure gets a closer look still, by up to this many times.
_MOST_CLOSER = 4
#: With more edges than this, each is moved only one way to have its effect measured.
_FEW_EDGES = 16
#: A finer die is taken only if it keeps this many times nearer the original.
_FINER_DIE_COST = 2
#: Stands for a figure that is infinite, or that no journey gives.
_FAR_OFF = 1e9


@dataclass(frozen=True)
class Trial:
    """How one version of the tables does."""

    tables: tuple[Table, ...]
    #: Each target's figure, and what it is set against.
    figures: list[Estimate]
    marks: list[Estimate]
    #: The share that arrives, at each of the settings that figures are taken at.
    arrivals: Floats

    @property
    def values(self) -> Floats:
        values = [estimate.value for estimate in (*self.figures, *self.marks)]
        return np.nan_to_num(floats(values), nan=_FAR_OFF, posinf=_FAR_OFF, neginf=-_FAR_OFF)

    def hits(self, targets: Sequence[Target]) -> bool:
        sides = zip(targets, self.figures, self.marks, strict=True)
        return all(target.holds(figure.value, mark.value) for target, figure, mark in sides)


@dataclass(frozen=True)
class Tuning:
    #: The old and new tables, both on dice that the search never saw.
    before: Trial
    after: Trial
    confirmation: Sampling
    #: On the search's own dice, it hit the targets.
    is_near: bool

    @property
    def moved(self) -> dict[str, float]:
        """For each table, the probability that has moved from some rows to others."""
        return {
            old.name: float(np.abs(new.chances() - old.chances()).sum() / 2)
            for old, new in zip(self.before.tables, self.after.tables, strict=True)
        }


def with_tables(rulebook: Rulebook, tables: Iterable[Table]) -> Rulebook:
    return reduce(Rulebook.with_table, tables, rulebook)


def tuned(
    base: Scenario, names: Sequence[str], targets: Sequence[Target], sampling: Sampling
) -> Tuning:
    tables = tuple(base.rulebook.tables[name] for name in names)
    if single := [table.name for table in tables if len(table.rows) < 2]:
        raise InputError(f"{single[0]} has one row, and a table needs 2 rows to be tuned.")
    if sum(len(table.rows) for table in tables) > MAX_ROWS:
        raise InputError(f"the tables to be tuned can have at most {MAX_ROWS} rows in all.")
    dice = [_dice_to_try(t, t.name in base.rulebook.modified_tables) for t in tables]
    closer = replace(sampling, n=sampling.n * _CLOSER_LOOK)
    (first,) = _played(base, targets, [tables], closer)
    if (more := _too_noisy_by(first, targets)) > 1:
        closer = replace(closer, n=closer.n * more)
        (first,) = _played(base, targets, [tables], closer)
    fresh = replace(closer, seed=sampling.seed + 1)
    tuner = _Tuner(base, targets, first)
    best = (tuner.miss_of(first), 0.0, tables)
    for fineness in range(max(map(len, dice)) if best[0] else 0):
        cuttings = Cuttings([some[min(fineness, len(some) - 1)] for some in dice])
        rough: dict[tuple[int, ...], Trial] = {}
        luck = np.zeros(2 * len(targets))
        for _ in range(_CORRECTIONS + 1):
            finalists = tuner.finalists(cuttings, sampling, rough, luck)
            trials = _played(base, targets, list(map(cuttings.cut, finalists)), closer)
            distances = cuttings.distance(finalists) * _FINER_DIE_COST**fineness
            for trial, distance in zip(trials, distances, strict=True):
                best = min(
                    best, (tuner.miss_of(trial), distance, trial.tables), key=lambda b: b[:2]
                )
            # The search's few dice may run high or low. If that misled it, it is told by how much.
            leader = rough[tuple(finalists[0])]
            if not best[0] or tuner.miss_of(leader, luck) >= tuner.miss_of(trials[0]) / 2:
                break
            luck = leader.values - trials[0].values
    miss, _, chosen = best
    for place in range(len(tables) if len(tables) > 1 and chosen != tables else 0):
        spared = (*chosen[:place], tables[place], *chosen[place + 1 :])  # if it is not needed
        if tuner.miss_of(_played(base, targets, [spared], closer)[0]) <= miss:
            chosen = spared
    before, after = _played(base, targets, [tables, chosen], fresh)
    return Tuning(before, after, fresh, is_near=not miss)


def _too_noisy_by(trial: Trial, targets: Sequence[Target]) -> int:
    """How many times as many journeys it takes to tell a hit from a miss, within reason."""
    windows = [np.ptp(t.window(mark.value)) for t, mark in zip(targets, trial.marks, strict=True)]
    with np.errstate(all="ignore"):
        times = (4 * floats([figure.half_width for figure in trial.figures]) / windows) ** 2
    return int(np.ceil(np.nan_to_num(times).max().clip(1, _MOST_CLOSER)))


def _dice_to_try(table: Table, takes_modifiers: bool) -> list[TableCuttings]:
    rows = len(table.rows)
    if table.dice is None:
        raise InputError(f"{table.name} has no ranges to cut, since a rule picks its row.")
    if rows < len(table.dice.totals):
        return [TableCuttings(table, table.dice)]
    if takes_modifiers:
        raise InputError(
            f"every total of {table.name} has its own row, and a finer die would weaken the "
            "modifiers that it takes. Merge some rows first."
        )
    finer = [20, 100] if rows <= 8 else [100] if rows <= 40 else [1000]
    return [TableCuttings(table, plain_die(sides)) for sides in finer]


def _played(
    base: Scenario,
    targets: Sequence[Target],
    versions: Sequence[tuple[Table, ...]],
    sampling: Sampling,
) -> list[Trial]:
    sides = [*(target.figure for target in targets), *(target.mark for target in targets)]

    if not versions:
        return []
    scenarios = [base.under(with_tables(base.rulebook, tables)) for tables in versions]
    evidence = evidence_for(sides, scenarios, Method(sampling))
    figures = [evidence.estimate(side) for side in sides]
    return [
        Trial(tables, found[: len(targets)], found[len(targets) :], evidence.arrivals[:, place])
        for place, tables in enumerate(versions)
        for found in [[figure[place] for figure in figures]]
    ]


class _Tuner:
    def __init__(self, base: Scenario, targets: Sequence[Target], first: Trial) -> None:
        """`first` is a close look at the tables as they are."""
        self._base, self._targets, self._arrivals = base, targets, first.arrivals
        #: The size of a miss that counts as 1.
        self._scales = size_of(first.values[len(targets) :]) * TOLERANCE
        sides = zip(first.figures, first.marks, strict=True)
        noise = [np.hypot(figure.half_width, mark.half_width) for figure, mark in sides]
        self._noise = np.nan_to_num(floats(noise), posinf=0)

    def _miss(self, values: Floats) -> Floats:
        """Of rows like `Trial.values`."""
        misses = []
        for place, target in enumerate(self._targets):
            figure = values[..., place]
            low, high = target.window(values[..., len(self._targets) + place])
            # Aim inside the target by the noise of a close look, so that fresh dice agree.
            margin = np.minimum(self._noise[place], (high - low) / 4)
            short = np.maximum(low + margin - figure, figure - high + margin)
            misses.append(np.maximum(short, 0) / self._scales[place])
        return floats(sum(misses))

    def miss_of(self, trial: Trial, luck: Floats | float = 0) -> float:
        """A table must not hit its target by leaving more parties on the road."""
        is_on_edge = not np.any(luck) and not trial.hits(self._targets)  # of a < or >
        stranded = max(0, (self._arrivals - trial.arrivals).max() - 0.01)
        return float(self._miss(trial.values - luck) + 1_000 * stranded + 1e-9 * is_on_edge)

    def finalists(
        self,
        cuttings: Cuttings,
        sampling: Sampling,
        trials: dict[tuple[int, ...], Trial],
        luck: Floats,
    ) -> Ints:
        """`trials` are those played so far, on dice that add `luck` to their values."""

        def play(some: Sequence[Ints] | Ints) -> Floats:
            new = [c for c in dict.fromkeys(map(tuple, some)) if c not in trials]
            versions = [cuttings.cut(np.array(cutting)) for cutting in new]
            played = _played(self._base, self._targets, versions, sampling)
            trials.update(zip(new, played, strict=True))
            return floats([trials[tuple(cutting)].values - luck for cutting in some])

        def ranking() -> Ints:
            tried: Ints = np.array(list(trials))
            alive = cuttings.alive(tried)
            misses = floats([self.miss_of(trial, luck) for trial in trials.values()])[alive]
            return tried[alive][np.lexsort((cuttings.distance(tried[alive]), misses))]

        best = ranking()[0] if trials else cuttings.nearest
        guesses, stuck = [best], 0
        ways = 2 if len(best) <= _FEW_EDGES else 1
        for turn in range(_MOST_ROUNDS):
            if not turn or (turn % 2 and len(trials) + ways * len(best) < _MOST_PLAYS):
                nudged = np.concatenate(cuttings.nudged(best)[:ways])
                values = play([best, *nudged])
                moved = (cuttings.below(nudged) - cuttings.below(best)).sum(axis=1)[:, None]
                slopes = np.split((values[1:] - values[0]) / np.where(moved, moved, np.inf), ways)
                centre = cuttings.below(best)
            known = np.array([best, *guesses])
            model = Response(
                centre, slopes, np.tile(self._scales, 2), cuttings.below(known), play(known)
            )
            found = cuttings.search(best, partial(self._modelled_miss, cuttings, model))
            proposed = [cutting for cutting in found[: 2 * _TRIES] if tuple(cutting) not in trials]
            guesses += proposed[:_TRIES]
            play(guesses)
            leader = ranking()[0]
            stuck = stuck + 1 if (leader == best).all() else 0
            best, hits = leader, not self.miss_of(trials[tuple(leader)], luck)
            if (
                not proposed
                or stuck >= (1 if hits else _PATIENCE)
                or (hits and turn >= _ROUNDS - 1)
            ):
                break
        return ranking()[:_FINALISTS]

    def _modelled_miss(self, cuttings: Cuttings, model: Response, some: Ints) -> Floats:
        return self._miss(model.at(cuttings.below(some)))
