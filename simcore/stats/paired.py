"""Paired differences between a base and its variants, by common random numbers.

Both sides play each journey on the same dice, so the interval is that of the difference, journey
by journey (Law, Simulation Modeling and Analysis, "Common Random Numbers").
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from simcore.arrays import Array, Floats, Mask, fitting, floats, reach, same
from simcore.compiler.measure import FATES, Measure
from simcore.errors import InputError
from simcore.runtime.histogram import Histogram, merged, tallied
from simcore.runtime.parallel import in_parallel
from simcore.runtime.runner import Sampling, blocks_of, most_at_once, play_together
from simcore.runtime.scenario import Scenario, unused_among
from simcore.stats.estimation import (
    Answers,
    Method,
    answer,
    check_size,
    first_n,
    n_for,
    no_interval,
)
from simcore.stats.intervals import widening
from simcore.stats.rare_results import Exposure, Tail, exposure, tail_of
from simcore.stats.summary import Estimate, Estimates, mean_of

#: The most journeys of one scenario that are played at once.
_BLOCK = 2**18
#: A difference vanishes if less than this share of it is left.
_LEFT = 1 / 4
#: Intervals get a Bonferroni correction for this many differences under other readings.
_LOOKS = 20

_ScenarioPair = tuple[Scenario, Scenario]


class EffectThreshold(NamedTuple):
    """The least change: in a chance, in any other figure, and as a share of that figure."""

    chance: float
    absolute: float
    relative: float

    def is_met(self, measure: Measure, before: float, after: float) -> bool:
        least = max(self.absolute, self.relative * max(abs(before), abs(after)))
        return abs(after - before) >= (self.chance if measure.is_share else least)


#: A change under the first is trivia. One over the second is named even if nobody asked about it.
NOTABLE, LARGE = EffectThreshold(0.005, 0.01, 0.02), EffectThreshold(0.1, 0.1, 0.25)


class Matchup(NamedTuple):
    base: Scenario
    variants: Sequence[Scenario]


class Arrival(NamedTuple):
    """The share of journeys that arrive under each side, and under both."""

    base: float
    variant: float
    both: float


class _Results(NamedTuple):
    arrived: Mask
    #: For each measure.
    values: list[Array]


@dataclass(frozen=True)
class Difference:
    base: float
    value: float
    change: Estimate
    #: Every journey that was played changed by the same amount.
    is_constant: bool = False

    @property
    def is_clear(self) -> bool:
        return bool(self.change.sign)

    @property
    def is_unbounded(self) -> bool:
        """Its tail is too heavy for an interval."""
        return math.isinf(self.change.half_width) and math.isfinite(self.change.value)


@dataclass(frozen=True)
class Pairing:
    """One variant against the base."""

    differences: dict[str, Difference]
    arrival: Arrival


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


def pairing_of(
    base: Scenario,
    variant: Scenario,
    measures: Sequence[Measure],
    method: Method,
    to_cut_off: bool = False,
) -> Pairing:
    """`all_paired`, for one base and one variant."""
    ((pairing,),), _ = all_paired([Matchup(base, [variant])], measures, method, to_cut_off)
    return pairing


def all_paired(
    matchups: Sequence[Matchup],
    measures: Sequence[Measure],
    method: Method,
    to_cut_off: bool = False,
) -> tuple[list[list[Pairing]], Method]:
    """For each base, its pairing with each of its variants; and the method, with the `n` used.

    A time is compared over the journeys that arrive under both sides, unless `to_cut_off` says to
    count every journey. All matchups have the same number of variants.
    """
    if method.exact:
        return [_solved(*matchup, measures, method) for matchup in matchups], method
    # Variant by variant, since the cells of one can most often be played together.
    sides = zip(*(variants for _, variants in matchups), strict=True)
    pairs = [(m.base, variant) for side in sides for m, variant in zip(matchups, side, strict=True)]
    alike = [_is_same(*pair) for pair in pairs]
    # A variant under the same rules, with only unused settings changed, need not be played.
    pairs = [
        (base, base if is_same and variant.rulebook is base.rulebook else variant)
        for (base, variant), is_same in zip(pairs, alike, strict=True)
    ]
    n = first_n(method, [side for pair in pairs for side in pair], measures)
    every = list(dict.fromkeys(chain(*pairs)))
    risks = [exposure(every, measure) for measure in measures]
    numbers = {side: number for number, side in enumerate(every)}
    places = [[numbers[side] for side in pair] for pair in pairs]
    while True:
        check_size(n, len(pairs) + len(matchups))
        sums = _played(pairs, measures, replace(method.sampling, n=n), to_cut_off)
        pairings = [
            _pairing(pair_sums, measures, n, is_same, [risk.at(both) for risk in risks])
            for pair_sums, is_same, both in zip(sums, alike, places, strict=True)
        ]
        for name in method.precision:
            if any(pairing.differences[name].is_unbounded for pairing in pairings):
                raise InputError(f"precision: {no_interval([name])} Use -n.")
        changes = {
            name: Estimates.stacked(pairing.differences[name].change for pairing in pairings)
            for name in method.precision
        }
        if (needed := n_for(method, n, changes)) == n:
            return [pairings[m :: len(matchups)] for m in range(len(matchups))], method.with_n(n)
        n = needed


def _is_same(base: Scenario, variant: Scenario) -> bool:
    """Whether they differ in nothing that can matter."""

    def rules(side: Scenario) -> tuple[object, ...]:
        book = side.rulebook
        tables = [(t.name, t.dice, t.deck, t.effect, t.rows) for t in book.tables.values()]
        return (
            tables,
            book.procedure_text,
            book.options,
            len(side.stages),
            side.muted,
            side.overrides,
        )

    differing = [k for k in base.rulebook.settings if base.values[k] != variant.values.get(k)]
    return rules(base) == rules(variant) and unused_among(differing, [base]) == differing


def _played(
    pairs: Sequence[_ScenarioPair],
    measures: Sequence[Measure],
    sampling: Sampling,
    to_cut_off: bool,
) -> list[_Sums]:
    latest: dict[range, dict[Scenario, _Results]] = {}

    def play(job: tuple[list[int], range]) -> list[_Sums]:
        some, journeys = [pairs[place] for place in job[0]], job[1]
        known = dict(latest.get(journeys, {}))
        new = [side for side in dict.fromkeys(chain(*some)) if side not in known]
        batches = play_together(new, range(len(new)), journeys, sampling.seed, measures)
        for cells, played in batches if new else ():
            columns = [played[measure].reshape(len(cells), -1) for measure in (FATES, *measures)]
            for cell, fates, *values in zip(cells, *columns, strict=True):
                known[new[cell]] = _Results(fates == 0, values)
        latest.clear()
        latest[journeys] = {base: known[base] for base, _ in some}  # the next job may share them
        return [_summed(known[base], known[other], measures, to_cut_off) for base, other in some]

    one_block, sides = replace(sampling, workers=1, block=_BLOCK), list(chain(*pairs))
    blocks = blocks_of(sides, one_block)
    bases = {base: number for number, base in enumerate(dict.fromkeys(b for b, _ in pairs))}
    # Scenarios are played together, as compiling each can take longer than playing it.
    room = 2 * most_at_once(sides, one_block) // len(blocks[0])
    each = max(1, room - 1 if len(bases) == 1 else room // 2)
    order = sorted(range(len(pairs)), key=lambda place: bases[pairs[place][0]] // each)
    chunks = [order[first : first + each] for first in range(0, len(order), each)]
    jobs = [(chunk, journeys) for journeys in blocks for chunk in chunks]
    journeys = sampling.n * (len(pairs) + len(bases))
    totals: dict[int, _Sums] = {}
    played = in_parallel(play, jobs, journeys, sampling.workers, "Comparing")
    for (places, _), found in zip(jobs, played, strict=True):
        for place, sums in zip(places, found, strict=True):
            totals[place] = totals[place].plus(sums) if place in totals else sums
    return [totals[place] for place in range(len(pairs))]


def _summed(
    before: _Results, after: _Results, measures: Sequence[Measure], to_cut_off: bool
) -> _Sums:
    both = before.arrived & after.arrived
    everyone = to_cut_off or both.all()
    sides = [
        (old, new) if everyone or measure.counts_all else (old[both], new[both])
        for measure, old, new in zip(measures, before.values, after.values, strict=True)
    ]
    return _Sums(
        floats([[side.sum(dtype=float) for side in two] for two in sides]).T,
        [tallied(_change(*two), 1) for two in sides],
        floats([float(min(map(np.min, two))) if len(two[0]) else np.inf for two in sides]),
        floats([float(max(map(np.max, two))) if len(two[0]) else -np.inf for two in sides]),
        floats([np.count_nonzero(some) for some in (before.arrived, after.arrived, both)]),
    )


def _change(old: Array, new: Array) -> Array:
    change: Array
    if old.dtype.kind == new.dtype.kind == "i":
        change = np.subtract(new, old, dtype=fitting(reach(old) + reach(new)))
        return change
    with np.errstate(invalid="ignore"):
        change = np.subtract(new, old, dtype=float)
    moved = change.nonzero()[0]
    change[moved[same(old[moved], new[moved])]] = 0
    return change


def _pairing(
    sums: _Sums, measures: Sequence[Measure], n: int, is_same: bool, risks: Sequence[Exposure]
) -> Pairing:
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
        # A result far bigger than the span of all those seen cannot have been among them.
        jump = float(risks[place].jump.max())
        step = jump if jump > 2 * span else span / math.sqrt(1 + unusual)
        change = mean_of(changes, step=step)[0]
        if count and risks[place].compounds.any() and tail_of(changes, True) is Tail.HEAVY:
            # The variance may be infinite, so only the direction of the change can be known.
            low = -math.inf if changes.value.min() < 0 else change.low
            change = replace(
                change, low=low, high=math.inf if changes.value.max() > 0 else change.high
            )
        if is_same and count and not changes.value.any():
            change = Estimate(0.0, 0.0, 0.0)
        differences[measure.name] = Difference(base, value, change, len(changes.value) == 1)
    return Pairing(differences, Arrival(*(sums.arrivals / n).tolist()))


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
        pairings.append(Pairing(differences, Arrival(*arrivals, min(arrivals))))
    return pairings


class Robustness(Enum):
    """What becomes of a finding under another reading of the rules."""

    HOLDS = auto()
    #: The dice could not settle whether it holds.
    UNSETTLED = auto()
    REVERSES = auto()
    VANISHES = auto()
    APPEARS = auto()

    @property
    def is_clear(self) -> bool:
        return self not in (Robustness.HOLDS, Robustness.UNSETTLED)


def robustness_by_measure(as_set: Pairing, other: Pairing) -> dict[str, Robustness]:
    return {
        name: robustness_of(as_set.differences[name].change, difference.change)
        for name, difference in other.differences.items()
    }


def are_apart(one: Estimate, other: Estimate) -> bool:
    """Whether two figures clearly differ, where they were not played as a pair."""
    return (one.high < other.low or other.high < one.low) and not same(one.value, other.value)


def robustness_of(as_set: Estimate, other: Estimate) -> Robustness:
    wide_as_set, wide = (change.widened(widening(_LOOKS)) for change in (as_set, other))
    if not as_set.sign:
        reach = max(-as_set.low, as_set.high)
        return (
            Robustness.APPEARS
            if wide.sign and min(map(abs, (wide.low, wide.high))) > reach
            else Robustness.HOLDS
        )
    if as_set.sign < 0:
        as_set, other, wide_as_set, wide = -as_set, -other, -wide_as_set, -wide
    if wide.high < 0 < wide_as_set.low:
        return Robustness.REVERSES
    if other.high < as_set.low * _LEFT:
        return Robustness.VANISHES
    # One that is hardly clear as it is cannot be expected to show again.
    return Robustness.HOLDS if other.low > 0 or wide_as_set.low <= 0 else Robustness.UNSETTLED


@dataclass(frozen=True)
class Crossing:
    #: The places, on either side, at which the difference is clear and of opposite signs.
    before: int
    after: int
    #: Where it is likeliest to be 0, drawing straight lines between the values.
    at: float


def crossings(values: Floats, changes: Estimates) -> list[Crossing]:
    """`values` rise, and each has its change."""
    clear = [place for place in range(len(values)) if changes[place].sign]
    found = []
    for before, after in pairwise(clear):
        if (sign := changes[after].sign) != changes[before].sign:
            rising = np.sort(sign * changes.value[before : after + 1])
            at = float(np.interp(0, rising, values[before : after + 1]))
            found.append(Crossing(before, after, at))
    return found
