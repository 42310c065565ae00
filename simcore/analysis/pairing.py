"""Variants against a base, on the same dice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simcore.analysis.answers import Method, answer, check_size, n_for
from simcore.analysis.summary import Estimate, mean_of
from simcore.engine.histogram import Histogram, merged, tallied
from simcore.engine.measure import FATES, Measure
from simcore.engine.parallel import in_parallel
from simcore.engine.runner import Sampling, blocks_of, play_block
from simcore.engine.scenario import Scenario
from simcore.whole import Values, fitting, reach

#: An exact difference smaller than this is only what pruning left.
_EXACT_NOISE = 1e-8


@dataclass(frozen=True)
class Difference:
    base: float
    value: float
    change: Estimate

    @property
    def is_clear(self) -> bool:
        return bool(self.change.low > 0 or self.change.high < 0)


@dataclass(frozen=True)
class Pairing:
    """One variant against the base."""

    differences: dict[str, Difference]
    #: The share of journeys that arrive under the base, under the variant, and under both.
    arrival: tuple[float, float, float]


@dataclass(frozen=True)
class _Sums:
    """For each measure, the base's total and the changes; and the three counts of arrivals."""

    bases: Values
    changes: list[Histogram]
    arrivals: Values

    def plus(self, other: "_Sums") -> "_Sums":
        changes = [merged(pair) for pair in zip(self.changes, other.changes, strict=True)]
        return _Sums(self.bases + other.bases, changes, self.arrivals + other.arrivals)


def paired(
    base: Scenario,
    variants: Sequence[Scenario],
    measures: Sequence[Measure],
    method: Method,
    to_cut_off: bool = False,
) -> tuple[list[Pairing], Method]:
    """Shares count every journey, and other measures those that arrive under both.

    With `to_cut_off`, every measure counts every journey. The method comes back with its `n`.
    """
    if method.exact:
        return _solved(base, variants, measures, method), method
    n = method.first_n
    while True:
        check_size(n, len(variants) + 1)
        sums = _played(base, variants, measures, replace(method.sampling, n=n), to_cut_off)
        pairings = [
            _pairing(total, measures, n, same=_is_same(base, variant))
            for variant, total in zip(variants, sums, strict=True)
        ]
        needed = max(
            n_for(method, n, {name: p.differences[name].change for name in method.precision})
            for p in pairings
        )
        if needed == n:
            return pairings, method.with_n(n)
        n = needed


def _is_same(base: Scenario, variant: Scenario) -> bool:
    return base.values == variant.values and base.rulebook.tables == variant.rulebook.tables


def _played(
    base: Scenario,
    variants: Sequence[Scenario],
    measures: Sequence[Measure],
    sampling: Sampling,
    to_cut_off: bool,
) -> list[_Sums]:
    latest: dict[range, list[Values]] = {}

    def results(scenario: Scenario, journeys: range) -> list[Values]:
        frame = play_block([scenario], journeys, sampling.seed, measures)
        return [FATES.of(frame) == 0, *(measure.of(frame) for measure in measures)]

    def pair(job: tuple[range, int]) -> _Sums:
        journeys, variant = job
        if (before := latest.get(journeys)) is None:  # the base is played once for a block
            latest.clear()
            before = latest[journeys] = results(base, journeys)
        after = results(variants[variant], journeys)
        both = before[0] & after[0]
        bases, changes = [], []
        for measure, old, new in zip(measures, before[1:], after[1:], strict=True):
            if not (measure.is_share or to_cut_off or both.all()):
                old, new = old[both], new[both]
            is_whole = old.dtype.kind == new.dtype.kind == "i"
            wide = fitting(reach(old) + reach(new)) if is_whole else float
            bases.append(old.sum(dtype=float))
            changes.append(tallied(np.subtract(new, old, dtype=wide), 1))
        arrivals = np.array([np.count_nonzero(some) for some in (before[0], after[0], both)])
        return _Sums(np.array(bases), changes, arrivals)

    blocks = blocks_of([base, *variants], replace(sampling, workers=1, block=2**18))
    jobs = [(journeys, variant) for journeys in blocks for variant in range(len(variants))]
    totals: dict[int, _Sums] = {}
    played = in_parallel(pair, jobs, sampling.n * len(variants), sampling.workers, "Comparing")
    for (_, variant), sums in zip(jobs, played, strict=True):
        totals[variant] = totals[variant].plus(sums) if variant in totals else sums
    return list(totals.values())


def _pairing(sums: _Sums, measures: Sequence[Measure], n: int, same: bool) -> Pairing:
    differences = {}
    for measure, total, changes in zip(measures, sums.bases, sums.changes, strict=True):
        count, change = changes.weight.sum(), mean_of(changes)[0]
        base = float(total / count) if count else float("nan")
        if same and count:
            change = Estimate(0.0, 0.0, 0.0)
        differences[measure.name] = Difference(base, base + change.value, change)
    return Pairing(differences, tuple(sums.arrivals / n))


def _solved(
    base: Scenario, variants: Sequence[Scenario], measures: Sequence[Measure], method: Method
) -> list[Pairing]:
    """There are no dice to share, so each side's mean is over its own arrivals."""
    before = answer([base], measures, method)
    pairings = []
    for variant in variants:
        after = before if _is_same(base, variant) else answer([variant], measures, method)
        differences = {}
        for measure in measures:
            old, new = (side.mean(measure.name)[0].value for side in (before, after))
            change = 0.0 if abs(new - old) < _EXACT_NOISE * max(1, abs(old)) else new - old
            differences[measure.name] = Difference(old, new, Estimate(change, change, change))
        arrivals = before.arrival[0], after.arrival[0]
        pairings.append(Pairing(differences, (*arrivals, min(arrivals))))
    return pairings
