"""Variants against a base, on the same dice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from simcore.analysis.answers import Answers, Method, answer, check_size, n_for
from simcore.analysis.arrays import Floats, Numbers, Truths, floats, same
from simcore.analysis.plans import idle_among
from simcore.analysis.summary import Estimate, Estimates, mean_of
from simcore.engine.histogram import Histogram, merged, tallied
from simcore.engine.measure import FATES, Measure
from simcore.engine.parallel import in_parallel
from simcore.engine.runner import Sampling, blocks_of, most_at_once, play_together
from simcore.engine.scenario import Scenario
from simcore.whole import fitting, reach


#: Which journeys arrived, and each measure's values.
_Results = tuple[Truths, list[Numbers]]


class Matchup(NamedTuple):
    base: Scenario
    variants: Sequence[Scenario]


@dataclass(frozen=True)
class Difference:
    base: float
    value: float
    change: Estimate

    @property
    def is_clear(self) -> bool:
        return bool(self.change.sign)


@dataclass(frozen=True)
class Pairing:
    """One variant against the base."""

    differences: dict[str, Difference]
    #: The share of journeys that arrive under the base, under the variant, and under both.
    arrival: tuple[float, float, float]


@dataclass(frozen=True)
class _Sums:
    """What blocks add up to: for each measure, and then the three counts of arrivals."""

    #: A row for the base's totals, and one for the variant's.
    totals: Floats
    changes: list[Histogram]
    #: The lowest and highest values on either side.
    least: Floats
    most: Floats
    arrivals: Floats

    def plus(self, other: "_Sums") -> "_Sums":
        return _Sums(
            self.totals + other.totals,
            [merged(pair) for pair in zip(self.changes, other.changes, strict=True)],
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
            self.arrivals + other.arrivals,
        )


def paired(
    base: Scenario,
    variants: Sequence[Scenario],
    measures: Sequence[Measure],
    method: Method,
    to_cut_off: bool = False,
) -> tuple[list[Pairing], Method]:
    """`all_paired`, for one base."""
    (pairings,), method = all_paired([Matchup(base, variants)], measures, method, to_cut_off)
    return pairings, method


def all_paired(
    matchups: Sequence[Matchup],
    measures: Sequence[Measure],
    method: Method,
    to_cut_off: bool = False,
) -> tuple[list[list[Pairing]], Method]:
    """A measure that does not count every journey counts those that arrive under both sides.

    With `to_cut_off`, every measure counts every journey. The method comes back with its `n`.
    """
    if method.exact:
        return [_solved(*matchup, measures, method) for matchup in matchups], method
    pairs = [(base, variant) for base, variants in matchups for variant in variants]
    n = method.first_n
    while True:
        check_size(n, len(pairs) + len(matchups))
        sums = _played(matchups, measures, replace(method.sampling, n=n), to_cut_off)
        pairings = [
            _pairing(total, measures, n, is_same=_is_same(*pair))
            for pair, total in zip(pairs, sums, strict=True)
        ]
        changes = {
            name: Estimates.stacked(pairing.differences[name].change for pairing in pairings)
            for name in method.precision
        }
        if (needed := n_for(method, n, changes)) == n:
            rest = iter(pairings)
            return [list(islice(rest, len(m.variants))) for m in matchups], method.with_n(n)
        n = needed


def _is_same(base: Scenario, variant: Scenario) -> bool:
    """Whether they differ in nothing that can matter."""
    ours, theirs = base.rulebook, variant.rulebook
    if variant.muted or (ours.tables, ours.procedure_text) != (theirs.tables, theirs.procedure_text):
        return False
    differing = [k for k in base.rulebook.settings if base.values[k] != variant.values.get(k)]
    return idle_among(differing, [base, variant]) == differing


def _played(
    matchups: Sequence[Matchup], measures: Sequence[Measure], sampling: Sampling, to_cut_off: bool
) -> list[_Sums]:
    """The sums for each variant of each matchup in turn."""
    latest: dict[tuple[int, range], _Results] = {}

    def pair(job: tuple[int, range, range]) -> list[_Sums]:
        matchup, journeys, some = job
        base, variants = matchups[matchup]
        before = latest.get(job[:2])  # the base is played once for a block
        cells = [*some, *[len(variants)] * (before is None)]
        results: dict[int, _Results] = {}
        for group, played in play_together([*variants, base], cells, journeys, sampling.seed, measures):
            fates, *values = (played[m].reshape(len(group), -1) for m in [FATES, *measures])
            results |= {c: (fates[n] == 0, [v[n] for v in values]) for n, c in enumerate(group)}
        if before is None:
            latest.clear()
            before = latest[job[:2]] = results[len(variants)]
        return [summed(before, results[variant]) for variant in some]

    def summed(before: _Results, after: _Results) -> _Sums:
        both = before[0] & after[0]
        everyone = to_cut_off or both.all()
        sides = [
            (old, new) if everyone or measure.counts_all else (old[both], new[both])
            for measure, old, new in zip(measures, before[1], after[1], strict=True)
        ]
        return _Sums(
            floats([[side.sum(dtype=float) for side in two] for two in sides]).T,
            [tallied(_change(*two), 1) for two in sides],
            floats([float(min(map(np.min, two))) if len(two[0]) else np.inf for two in sides]),
            floats([float(max(map(np.max, two))) if len(two[0]) else -np.inf for two in sides]),
            floats([np.count_nonzero(some) for some in (before[0], after[0], both)]),
        )

    one_block = replace(sampling, workers=1, block=2**18)
    jobs = [
        (matchup, journeys, range(len(variants))[first : first + together])
        for matchup, (base, variants) in enumerate(matchups)
        for journeys in blocks_of([base, *variants], one_block)
        for together in [max(1, 2 * most_at_once([base, *variants], one_block) // len(journeys) - 1)]
        for first in range(0, len(variants), together)
    ]
    journeys = sampling.n * sum(len(variants) + 1 for _, variants in matchups)
    totals: dict[tuple[int, int], _Sums] = {}
    played = in_parallel(pair, jobs, journeys, sampling.workers, "Comparing")
    for (matchup, _, some), found in zip(jobs, played, strict=True):
        for variant, sums in zip(some, found, strict=True):
            key = matchup, variant
            totals[key] = totals[key].plus(sums) if key in totals else sums
    return list(totals.values())


def _change(old: Numbers, new: Numbers) -> Numbers:
    change: Numbers
    if old.dtype.kind == new.dtype.kind == "i":
        change = np.subtract(new, old, dtype=fitting(reach(old) + reach(new)))
        return change
    with np.errstate(invalid="ignore"):
        change = np.subtract(new, old, dtype=float)
    moved = change.nonzero()[0]
    change[moved[same(old[moved], new[moved])]] = 0
    return change


def _pairing(sums: _Sums, measures: Sequence[Measure], n: int, is_same: bool) -> Pairing:
    differences = {}
    for place, (measure, changes) in enumerate(zip(measures, sums.changes, strict=True)):
        count = int(changes.weight.sum())
        base, value = (
            float(total) / count if count else math.nan for total in sums.totals[:, place]
        )
        # Few journeys may play differently, and one that does can land anywhere in the measure's
        # range. The more that were seen to, the better their own spread speaks for the rest.
        unusual = count - changes.weight.max(initial=0)
        span = max(1.0, float(sums.most[place]) - float(sums.least[place]))
        change = mean_of(changes, step=span / math.sqrt(1 + unusual))[0]
        if is_same and count and not changes.value.any():
            change = Estimate(0.0, 0.0, 0.0)
        differences[measure.name] = Difference(base, value, change)
    before, after, both = (sums.arrivals / n).tolist()
    return Pairing(differences, (before, after, both))


def _solved(
    base: Scenario, variants: Sequence[Scenario], measures: Sequence[Measure], method: Method
) -> list[Pairing]:
    """There are no dice to share, so each side's mean is over its own arrivals."""
    before = answer([base], measures, method)

    def difference(after: Answers, name: str) -> Difference:
        old, new = (side.blurred_mean(name)[0] for side in (before, after))
        change = new.value - old.value
        change = 0.0 if new.low <= old.high and old.low <= new.high and change else change
        return Difference(old.value, new.value, Estimate(change, change, change))

    pairings = []
    for variant in variants:
        after = answer([variant], measures, method)
        differences = {measure.name: difference(after, measure.name) for measure in measures}
        arrivals = float(before.arrival[0]), float(after.arrival[0])
        pairings.append(Pairing(differences, (*arrivals, min(arrivals))))
    return pairings
