"""The least change to some tables and settings that hits some targets.

1. Each row's chance is raised in turn, to measure its influence on the targets.
2. Rows of like influence form a class, which keeps its proportions.
3. The ideal chances are the old ones, exponentially tilted by influence until the targets hold.
   That is the least change in relative entropy (the I-projection of Csiszár, 1975).
4. The ideal is rounded to each die in turn. The likeliest roundings are played, until one hits.

The search always plays the same dice, so that its answer does not depend on the user's seed.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice

import numpy as np

from simcore.analysis.goals import Goal, evidence_for, parse_requirement
from simcore.analysis.recutting import LADDER, TunableTable
from simcore.analysis.robustness import playable
from simcore.arrays import Floats, Ints, floats, rounding_of, same
from simcore.dice.distribution import Dice
from simcore.errors import InputError, quoted
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Number
from simcore.runtime.runner import Sampling
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import OpExpr
from simcore.tables.table import Table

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


MAX_ROWS = 100
_SEARCH_SEED, _FEWEST_JOURNEYS = 20_011, 5_000
#: The share of all rolls that a row is given to measure its influence. The second is for a game
#: that the first makes endless.
_PROBES = (0.15, 0.02)
#: A row is needed if its influence stands out by this share of the range of all influences, or,
#: if the targets cannot be hit so, by any amount that is not noise.
_NEEDED = (0.2, 0.0)
_REFINEMENTS, _ATTEMPTS, _SWEEPS, _ROUNDINGS = 5, 4, 12, 3_000
_TILTS = 0.02 * np.sinh(np.linspace(-8.3, 8.3, 301))
#: A die of fewer totals than this is coarse: its cuttings are far apart.
_FINE = 100
#: A die is passed over if it hits only by this many times the ideal's change.
_MOST_CONTORTION = 2

#: The dice of each table, or None for one that is left alone.
_Rung = tuple[Dice | None, ...]


@dataclass(frozen=True)
class Tuning:
    #: The old rules on the search's dice, and the new ones on dice that the search never saw.
    before: Trial
    after: Trial
    #: On the search's own dice, it hit the targets.
    is_hit: bool
    #: The search turned down versions that leave more parties on the road.
    has_stranded: bool
    #: For each table that was searched, the place of the row whose change does most.
    main_rows: Mapping[str, int]


def tuned(
    base: Scenario,
    tables: Sequence[TunableTable],
    settings: Sequence[Number],
    targets: Sequence[Target],
    sampling: Sampling,
) -> Tuning:
    """Settings are tried first, since one number is less to change than a table."""
    if sum(len(tunable.table.rows) for tunable in tables) > MAX_ROWS:
        raise InputError(f"the tables to be tuned can have at most {MAX_ROWS} rows in all.")
    n = max(sampling.n, _FEWEST_JOURNEYS)
    judge = Judge(base, targets, replace(sampling, n=n, seed=_SEARCH_SEED))
    before, is_hit = judge.decide(judge.first, is_coarse=True)
    best, main_rows = before, {}
    if settings and not is_hit:
        best, is_hit = _with_best_settings(judge, best, settings)
    has_new_dice = any(tunable.table.dice not in tunable.ladder for tunable in tables)
    if tables and (has_new_dice or not is_hit):
        search = _TableSearch(judge, best, tables)
        best, is_hit = search.best()
        main_rows = search.main_rows(best)
    if not best.method.exact:
        fresh = replace(sampling, n=max(2 * n, best.method.sampling.n), seed=sampling.seed + 1)
        (best,) = trials_of(targets, [best.scenario], Method(fresh))
    return Tuning(before, best, is_hit, judge.has_stranded, main_rows)


def _with_best_settings(
    judge: Judge, start: Trial, settings: Sequence[Number]
) -> tuple[Trial, bool]:
    """A pattern search (Hooke and Jeeves, 1961), in whole numbers and then in ever finer steps."""
    old = start.scenario.chosen
    measures = [measure for t in judge.targets for measure in t.figure.measures.values()]

    def rank(trial: Trial, margin: Floats) -> tuple[float, float]:
        moved = (abs(trial.scenario.chosen[s.name] - old[s.name]) for s in settings)
        return float(judge.miss(trial.gaps, margin)), sum(moved)

    def neighbours(trial: Trial, steps: Floats) -> Iterator[tuple[tuple[float, ...], Scenario]]:
        for setting in settings:
            now = trial.scenario.chosen[setting.name]
            for value in (now + np.append(steps, -steps)).clip(setting.low, setting.high):
                with suppress(InputError):  # the game refuses it
                    scenario = trial.scenario.changed(**{setting.name: round(float(value), 6)})
                    yield tuple(scenario.chosen[s.name] for s in settings), scenario

    tried = {tuple(old[s.name] for s in settings): start}
    best = start
    for unit in (1.0,) if all(s.whole for s in settings) else (1.0, 0.1, 0.01, 0.001):
        for reach in range(3, 20):
            new = {
                k: s for k, s in neighbours(best, unit * 2.0 ** np.arange(reach)) if k not in tried
            }
            if not new:
                break
            with suppress(InputError):  # every one makes the journey endless
                for trial in playable([*new.values()], start.scenario, measures, judge.play)[0]:
                    tried[tuple(trial.scenario.chosen[s.name] for s in settings)] = trial
            last, best = best, min(tried.values(), key=lambda trial: rank(trial, judge.margin))
            if best is last:
                break
        # A value that seems just to miss may be on the very edge, and a smaller change.
        doubt = -judge.first.noise
        for trial in [*sorted(tried.values(), key=lambda trial: rank(trial, doubt))[:2], best]:
            closer, is_hit = judge.decide(trial, is_coarse=unit >= 0.1)
            if is_hit:
                return closer, True
    return best, False


class _Surrogate:
    """A guess at the gaps for any chances: linear, then bent to pass through those played."""

    def __init__(self, centre: Floats, start: Trial, influences: Floats) -> None:
        self._centre, self._start, self._influences = centre, start, influences
        self._known = {centre.tobytes(): (centre, start.gaps)}

    def learn(self, chances: Floats, trial: Trial) -> None:
        self._known[chances.tobytes()] = chances, trial.gaps

    def at(self, chances: Floats) -> Floats:
        known, gaps = map(floats, zip(*self._known.values(), strict=True))
        errors = gaps - self._stretched(known, known, gaps)
        # Inverse distance weighting (Shepard, 1968) spreads what error is left.
        squares = (chances**2).sum(1)[:, None] + (known**2).sum(1) - 2 * chances @ known.T
        weights = 1 / (squares.clip(0) + 1e-9) ** 2
        spread = weights @ errors / weights.sum(axis=1, keepdims=True)
        return floats(self._stretched(chances, known, gaps) + spread)

    def _stretched(self, chances: Floats, known: Floats, gaps: Floats) -> Floats:
        """Each linear guess, times the factor by which like guesses have proved wrong."""
        guesses, past = ((some - self._centre) @ self._influences for some in (chances, known))
        for place, (guessed, real) in enumerate(
            zip(past.T, (gaps - self._start.gaps).T, strict=True)
        ):
            clear = np.flatnonzero(np.abs(guessed) > 2 * self._start.noise[place] + 1e-9)
            if len(order := clear[guessed[clear].argsort()]):
                factors = (real[order] / guessed[order]).clip(0.05, 20)
                guesses[:, place] *= np.interp(guesses[:, place], guessed[order], factors)
        return floats(self._start.gaps + guesses)


class _TableSearch:
    """The chances of all the tables' rows stand end to end in one array."""

    def __init__(self, judge: Judge, start: Trial, tables: Sequence[TunableTable]) -> None:
        self._judge, self._start, self._tables = judge, start, tables
        ends = np.cumsum([0, *(len(tunable.chances) for tunable in tables)])
        self._parts = list(zip(tables, map(slice, ends, ends[1:]), strict=True))
        self._old = np.concatenate([tunable.chances for tunable in tables])
        self._rng = np.random.default_rng(0)
        self._played: dict[tuple[Table, ...], Trial] = {}
        #: On each rung, the version that seems to miss by least.
        self._nearest: dict[_Rung, tuple[float, tuple[Table, ...]]] = {}
        n = judge.first.method.sampling.n
        each = int(np.clip(3 * n / len(self._old), 2_000, n))
        self._influences, self._doubts = self._measured(each)
        if not self._classes(0)[1].any():  # perhaps the figure is too rare to have shown it
            self._influences, self._doubts = self._measured(10 * each)
        self._surrogate = _Surrogate(self._old, start, self._classes(0)[1])

    def best(self) -> tuple[Trial, bool]:
        """The version that hits, or else the nearest."""
        tried: list[Ints] = []
        for share in _NEEDED:
            classes, influences = self._classes(share)
            if any((classes == other).all() for other in tried):
                continue
            tried.append(classes)
            directions = (influences / np.ptp(influences, axis=0).clip(1e-12)).T
            self._refine(directions)
            for rung in self._rungs(classes):
                if hit := self._hit_on(rung, classes, directions):
                    return self._without_needless(hit), True
        return self._judge.decide(self._least_miss(), is_coarse=False)

    def main_rows(self, trial: Trial) -> dict[str, int]:
        moved = np.abs(self._chances(self._version_in(trial)) - self._old)
        influence = (np.abs(self._classes(0)[1]) / self._judge.scales)[:, :-1].sum(axis=1)
        effects = moved * (influence + 1e-9)
        return {t.table.name: t.live.start + int(effects[part].argmax()) for t, part in self._parts}

    def _measured(self, n: int) -> tuple[Floats, Floats]:
        """Each row's influence on each gap, by least squares, and its interval's half-width."""
        for share in _PROBES:
            versions = []
            for place, tunable in enumerate(self._tables):
                probes = tunable.probes(share)
                old = [other.table for other in self._tables]
                versions += [(*old[:place], probe, *old[place + 1 :]) for probe in probes]
            trials = self._judge.play(list(map(self._scenario, versions)), n)
            if len(trials) == len(versions):
                break
        trials = [self._start, *trials]
        shifts = floats([self._chances(self._version_in(trial)) for trial in trials]) - self._old
        solver = np.linalg.pinv(np.column_stack([shifts, np.ones(len(trials))]), rcond=1e-6)[:-1]
        gaps = floats([trial.gaps - self._start.gaps for trial in trials])
        noise = floats([trial.noise for trial in trials])
        noise[:, -1] = 2 * np.sqrt(self._start.gaps[-1] * (1 - self._start.gaps[-1]) / n) + 5 / n
        return solver @ gaps, np.sqrt(solver**2 @ noise**2)

    def _classes(self, share: float) -> tuple[Ints, Floats]:
        """A class for each row, by leader clustering, and its influence beyond the bulk's."""
        is_aimed_at = np.isfinite(self._judge.low) | np.isfinite(self._judge.high)
        widest = np.max([np.ptp(self._influences[part], axis=0) for _, part in self._parts], axis=0)
        classes, pooled = np.zeros(len(self._old), int), np.zeros_like(self._influences)
        for _, part in self._parts:
            influences, doubts = self._influences[part], self._doubts[part]
            limit = np.maximum(1.5 * np.hypot(doubts[:, None], doubts), share * widest) + 1e-9
            is_alike = (np.abs(influences[:, None] - influences) <= limit)[..., is_aimed_at].all(
                axis=2
            )
            spread = (np.abs(influences[:, None] - influences) / limit)[..., is_aimed_at].sum(
                axis=(1, 2)
            )
            is_left = np.ones(len(influences), bool)
            bulk = None
            while is_left.any():
                leader = min(np.flatnonzero(is_left), key=spread.__getitem__)
                members = is_left & is_alike[leader]
                mean = np.average(
                    influences[members], axis=0, weights=self._old[part][members] + 1e-4
                )
                bulk = mean if bulk is None else bulk
                classes[part][members], pooled[part][members] = (
                    part.start + members.argmax(),
                    mean - bulk,
                )
                is_left &= ~members
        return classes, pooled

    def _tilted(self, exponents: Floats) -> Floats:
        return np.hstack([tunable.tilted(exponents[:, part]) for tunable, part in self._parts])

    def _tilts(self, directions: Floats) -> Floats:
        """The least tilt for each target that brings it in, by dual coordinate ascent."""
        judge, margin = self._judge, self._judge.margin
        tilts = np.zeros(len(directions))
        for _ in range(_SWEEPS):
            before = tilts.copy()
            for place in np.flatnonzero(np.isfinite(judge.low) | np.isfinite(judge.high)):
                options = np.tile(tilts, (len(_TILTS), 1))
                options[:, place] = _TILTS
                gaps = self._surrogate.at(self._tilted(options @ directions))[:, place]
                low, high = judge.low[place] + margin[place], judge.high[place] - margin[place]
                short = np.maximum(low - gaps, gaps - high).clip(0) / judge.scales[place]
                tilts[place] = _TILTS[np.argmin(short + 1e-3 * np.abs(_TILTS))]
            if (tilts == before).all():
                break
        return tilts

    def _refine(self, directions: Floats) -> None:
        """Play the ideal chances on the finest dice, until the surrogate foresees their gaps."""
        for _ in range(_REFINEMENTS):
            (ideal,) = self._tilted(self._tilts(directions)[None] @ directions)
            version = tuple(t.nearest(t.ladder[-1], ideal[part]) for t, part in self._parts)
            foreseen = self._surrogate.at(self._chances(version)[None])[0]
            trials = self._play([version])
            enough = np.maximum(self._judge.scales, self._start.noise)
            if not trials or (np.abs(trials[0].gaps - foreseen) <= enough)[:-1].all():
                return

    def _rungs(self, classes: Ints) -> list[_Rung]:
        """The dice to try, in order: the tables' own, and then each size that they can take."""

        def dice(tunable: TunableTable, part: slice, sides: int) -> Dice | None:
            first_dice = tunable.ladder[0]
            if first_dice == tunable.table.dice and len(set(classes[part][~tunable.kept])) < 2:
                return None
            fitting = [die for die in tunable.ladder[1:] if len(die.totals) <= sides]
            return fitting[-1] if fitting else first_dice

        rungs = (tuple(dice(*each, sides) for each in self._parts) for sides in (0, *LADDER))
        return [rung for rung in dict.fromkeys(rungs) if any(rung)]

    def _hit_on(self, rung: _Rung, classes: Ints, directions: Floats) -> Trial | None:
        """The least change on these dice that hits, if one is found."""
        judge, start = self._judge, self._start
        is_coarse = all(len(dice.totals) < _FINE for dice in rung if dice)
        slack = start.noise + 0.1 * np.abs(start.gaps - start.gaps.clip(judge.low, judge.high))
        judged: set[tuple[Table, ...]] = set()
        hit, to_beat = None, np.inf
        for _ in range(_ATTEMPTS):
            cuttings, chances = self._roundings(rung, classes, directions)
            if not len(chances):
                break
            gaps = self._surrogate.at(chances)
            misses, changes = judge.miss(gaps, judge.margin), self._change(chances, gaps)
            ranked = np.lexsort((changes, misses))
            self._nearest[rung] = misses[ranked[0]], self._version(rung, cuttings[ranked[0]])
            is_near = judge.miss(gaps[ranked], 0 if hit else -slack) == 0
            likely = ranked[is_near & (changes[ranked] < to_beat)]
            # On a coarse die, a cutting that seems just to miss may be a far smaller change.
            gentle = likely[changes[likely].argsort(kind="stable")] if is_coarse else likely
            versions: dict[tuple[Table, ...], float] = {}
            for order in (likely, gentle):
                new = ((self._version(rung, cuttings[row]), changes[row]) for row in order)
                versions |= islice((pair for pair in new if pair[0] not in judged), 1 + is_coarse)
            if not versions:
                break
            judged |= versions.keys()
            for trial in self._play(sorted(versions, key=versions.__getitem__)):
                closer, is_hit = judge.decide(trial, is_coarse)
                self._learn(closer)
                if is_hit:
                    hit, to_beat = closer, 0.8 * versions[self._version_in(trial)]
                    break
        return hit

    def _roundings(self, rung: _Rung, classes: Ints, directions: Floats) -> tuple[Ints, Floats]:
        """Distinct cuttings near the ideal, or near a tilt that is somewhat less or more."""
        stretch = self._rng.lognormal(0, self._rng.choice([0.05, 0.3, 1], (_ROUNDINGS, 1)))
        each = self._rng.lognormal(
            0, self._rng.choice([0, 0.1, 0.5], (_ROUNDINGS, 1)), (_ROUNDINGS, len(directions))
        )
        tilts = self._tilts(directions)
        ideals = self._tilted((tilts * stretch * each) @ directions)
        cuttings, chances = np.zeros(ideals.shape, int), np.tile(self._old, (_ROUNDINGS, 1))
        is_fit = np.ones(_ROUNDINGS, bool)
        for (tunable, part), dice in zip(self._parts, rung, strict=True):
            if dice:
                found = tunable.roundings(dice, ideals[:, part], classes[part], self._rng)
                cuttings[:, part], chances[:, part] = found[:2]
                is_fit &= found[2]
        members = classes[:, None] == np.unique(classes)
        is_finest = all(d in (None, t.ladder[-1]) for d, t in zip(rung, self._tables, strict=True))
        if members.shape[1] > len(self._tables) + 1 and not is_finest:
            old, ideal = self._old @ members, self._tilted(tilts[None] @ directions) @ members
            most = _MOST_CONTORTION * _discrimination(ideal, old) + 0.02
            is_fit &= _discrimination(chances @ members, old) <= most
        # A sum that wraps tells cuttings apart far faster than sorting them.
        keys = cuttings[is_fit] @ self._rng.integers(2**62, size=len(self._old))
        firsts = np.flatnonzero(is_fit)[np.sort(np.unique(keys, return_index=True)[1])]
        return cuttings[firsts], chances[firsts]

    def _change(self, chances: Floats, gaps: Floats) -> Floats:
        """How far each is from the old chances, and a little more for being off centre."""
        change = _discrimination(chances, self._old)
        off_centre = np.abs(gaps) / (self._judge.high - self._judge.low).clip(1e-12)
        return floats(change.round(12) * (1 + 0.5 * off_centre.clip(0, 1).max(axis=1)))

    def _without_needless(self, hit: Trial) -> Trial:
        """With each table put back as it was, if the others hit the targets alone."""
        for tunable in self._tables if len(self._tables) > 1 else ():
            version = self._version_in(hit)
            spared = tuple(tunable.table if t.name == tunable.table.name else t for t in version)
            if spared != version and tunable.table.dice in tunable.ladder:
                for trial in self._play([spared]):
                    closer, is_hit = self._judge.decide(trial, is_coarse=False)
                    hit = closer if is_hit else hit
        return hit

    def _least_miss(self) -> Trial:
        """On the first dice that come nearly as close as any."""
        least = min((miss for miss, _ in self._nearest.values()), default=0)
        start = float(self._judge.miss(self._start.gaps, self._judge.margin))
        enough = least + 0.05 * max(start - least, 0)
        versions = [version for miss, version in self._nearest.values() if miss <= enough]
        trials = self._play(versions[:1])
        if all(tunable.table.dice in tunable.ladder for tunable in self._tables) or not trials:
            trials.insert(0, self._start)
        return min(trials, key=lambda trial: float(self._judge.miss(trial.gaps)))

    def _play(self, versions: Sequence[tuple[Table, ...]]) -> list[Trial]:
        new = [self._scenario(version) for version in versions if version not in self._played]
        for trial in self._judge.play(new):
            self._learn(trial)
        return [self._played[version] for version in versions if version in self._played]

    def _learn(self, trial: Trial) -> None:
        version = self._version_in(trial)
        self._played[version] = trial
        self._surrogate.learn(self._chances(version), trial)

    def _version(self, rung: _Rung, cutting: Ints) -> tuple[Table, ...]:
        pairs = zip(self._parts, rung, strict=True)
        return tuple(t.cut(dice, cutting[part]) if dice else t.table for (t, part), dice in pairs)

    def _version_in(self, trial: Trial) -> tuple[Table, ...]:
        return tuple(trial.scenario.rulebook.tables[t.table.name] for t in self._tables)

    def _scenario(self, version: Sequence[Table]) -> Scenario:
        base = self._start.scenario
        return base.under(reduce(Rulebook.with_table, version, base.rulebook))

    def _chances(self, version: Sequence[Table]) -> Floats:
        pairs = zip(version, self._tables, strict=True)
        return np.concatenate([table.chances()[tunable.live] for table, tunable in pairs])


def _discrimination(chances: Floats, old: Floats) -> Floats:
    """Triangular discrimination, by which many small changes count less than one big one."""
    return floats(((chances - old) ** 2 / (chances + old)).sum(axis=1))
