"""Answering some measures for some scenarios: by sampling, to a precision, or exactly."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from simcore.arrays import Floats, floats
from simcore.compiler.measure import FATES, LEFT_OUT, Measure, only_where
from simcore.errors import InputError, quoted
from simcore.model.system import FATE
from simcore.prose import listed
from simcore.runtime.histogram import Histogram, Spread, merged_spreads
from simcore.runtime.runner import Sampling, sample
from simcore.runtime.scenario import Scenario
from simcore.stats import intervals
from simcore.stats.rare_results import exposure, largest_step
from simcore.stats.summary import (
    TRUSTED,
    Estimates,
    Summary,
    blurred_mean,
    percentiles,
    pruned,
    share_of,
    summarised,
    tidied,
)
from simcore.vector.rng import MAX_JOURNEYS

MAX_JOURNEYS_IN_ALL = 10_000_000_000
_FIRST_TRY = 10_000


@dataclass(frozen=True)
class Method:
    sampling: Sampling
    exact: bool = False
    #: In place of `sampling.n`: the half-width wanted of some measures' intervals.
    precision: Mapping[str, float] = field(default_factory=dict)
    #: The condition that a journey must meet to be counted.
    where: Measure | None = None

    def with_n(self, n: int) -> "Method":
        return replace(self, sampling=replace(self.sampling, n=n), precision={})


@dataclass(frozen=True, eq=False)
class Answers:
    scenarios: Sequence[Scenario]
    measures: Mapping[str, Measure]
    #: The method that gives these answers again, with any precision turned into its `n`.
    method: Method
    spreads: Mapping[str, Spread]
    #: For each scenario, the share of journeys that meet the method's `where`.
    met: Floats
    _summaries: dict[str, Summary] = field(default_factory=dict)

    def summary(self, name: str) -> Summary:
        if name not in self._summaries:
            measure, spread = self.measures[name], self.spreads[name]
            risk = None if self.method.exact else exposure(self.scenarios, measure)
            self._summaries[name] = summarised(spread, len(self.scenarios), measure, risk)
        return self._summaries[name]

    def mean(self, name: str) -> Estimates:
        return self.summary(name).estimate

    def blurred_mean(self, name: str) -> Estimates:
        """The mean, with how far rounding and pruning may have moved it. Closer calls are ties."""
        blurred = blurred_mean(self.spreads[name], len(self.scenarios), self.measures[name])
        return replace(blurred, value=self.mean(name).value)

    @cached_property
    def counted(self) -> Floats:
        """How many journeys each scenario's figures are over. An exact answer counts 1 in all."""
        return (
            np.ones(len(self.met))
            if self.method.exact
            else np.rint(self.met * self.method.sampling.n)
        )

    def percentile(self, name: str, share: float) -> Estimates:
        """Its interval is between two order statistics, by the binomial's normal approximation."""
        n = math.inf if self.method.exact else np.maximum(self.counted, 1)
        doubt = intervals.Z * np.sqrt(share * (1 - share) / n)
        shares = share + np.array([[0], [-1], [1]]) * doubt
        return Estimates(*percentiles(self.spreads[name].every, len(self.scenarios), shares))

    def distribution(self, name: str, scenario: int = 0) -> tuple[Floats, Floats]:
        """The values, and the chance of each, over every journey that is counted."""
        histogram = self.spreads[name].every.of(scenario)
        return histogram.value, histogram.weight / self.counted[scenario]

    def share(self, chance: Floats, scenario: int = 0) -> Estimates:
        """Chances read off a scenario's distribution, with their intervals."""
        n = self.counted[scenario]
        chance = np.clip(chance, 0, 1)
        return Estimates.sure(chance) if self.method.exact else share_of(chance * n, n)

    @cached_property
    def fates(self) -> Floats:
        """For each scenario, the share that arrives, then the share that meets each fate."""
        histogram = self.spreads[FATE].every
        ways = len(self.scenarios[0].rulebook.system.fates) + 1
        shares = np.zeros((len(self.scenarios), ways))
        shares[histogram.scenario, histogram.value.astype(int)] = histogram.weight
        shares[self.met == 0, 0] = 1  # where no journey is counted, none has failed
        return floats(shares / shares.sum(axis=1, keepdims=True))

    @property
    def arrival(self) -> Floats:
        return self.fates[:, 0]

    @property
    def pruned(self) -> float:
        """The most probability that any exact figure leaves out."""
        lost = [
            pruned(spread.every, len(self.met))[self.met > 0] for spread in self.spreads.values()
        ]
        return float(np.max(lost))


def answer(scenarios: Sequence[Scenario], measures: Sequence[Measure], method: Method) -> Answers:
    named = {measure.name: measure for measure in measures}
    measures, where = list(named.values()), method.where
    asked = [only_where(m, where) for m in (*measures, FATES)] if where else measures

    def answers_of(spreads: Mapping[str, Spread], method: Method) -> Answers:
        met = np.ones(len(scenarios))
        if where:
            narrowed = [_narrowed(spreads[m.name], len(scenarios), method.exact) for m in asked]
            spreads = {
                name: spread for name, (spread, _) in zip([*named, FATE], narrowed, strict=True)
            }
            met = narrowed[-1][1]
        return Answers(scenarios, named, method, {k: tidied(s) for k, s in spreads.items()}, met)

    if method.exact:
        from simcore.solvers.exact.solver import solve

        return _unless_empty(answers_of(solve(scenarios, asked, method.sampling.workers), method))
    n = first_n(method, scenarios, measures)
    check_size(n, len(scenarios))
    spreads = sample(scenarios, replace(method.sampling, n=n), asked)
    answers = _unless_empty(answers_of(spreads, method.with_n(n)))
    while (needed := n_for(method, n, _to_narrow(answers, method))) > n:
        check_size(needed, len(scenarios))
        more = sample(scenarios, replace(method.sampling, n=needed - n, first=n), asked)
        spreads = {name: merged_spreads([spreads[name], more[name]]) for name in more}
        answers, n = answers_of(spreads, method.with_n(needed)), needed
    return answers


def _narrowed(spread: Spread, scenarios: int, exact: bool) -> tuple[Spread, Floats]:
    """Without the journeys that are `LEFT_OUT`; and the share that remains of each scenario."""

    def total(part: Histogram) -> Floats:
        return floats(np.bincount(part.scenario, part.weight, scenarios))

    def remaining(part: Histogram) -> Histogram:
        kept = part.value != LEFT_OUT
        return Histogram(part.scenario[kept], part.value[kept], part.weight[kept])

    parts = [remaining(spread.every), remaining(spread.arrivals)]
    met = total(parts[0]) / total(spread.every)
    if exact:  # all that was pruned may have met the condition, so it stays in the whole
        whole = total(parts[0]) + pruned(spread.every, scenarios)
        parts = [replace(part, weight=part.weight / whole[part.scenario]) for part in parts]
    return Spread(*parts), met


def _unless_empty(answers: Answers) -> Answers:
    method = answers.method
    if method.where and not answers.met.any():
        raise none_meet(method.where, None if method.exact else method.sampling.n)
    if method.where and method.exact and answers.pruned > 1 / TRUSTED:
        raise InputError(
            f"where: {quoted(method.where.name)} is too rare to solve exactly, at about "
            f"{answers.met[answers.met > 0].min():.0e} of journeys. Ask for something likelier."
        )
    return answers


def no_interval(names: Sequence[str]) -> str:
    """Why measures with too heavy a tail have none."""
    return (
        f"the mean of {listed(names, 'or')} has no 95% interval, and may be far off: a few huge "
        "results outweigh all the rest. The median and chances can still be trusted."
    )


def none_meet(where: Measure, n: int | None) -> InputError:
    """`n` journeys were tried, or with None all that can happen."""
    which = "no journey" if n is None else f"none of the {n:,} journeys"
    rest = (
        ", or too few to follow. Loosen it." if n is None else ". Loosen it, or play more with -n."
    )
    return InputError(f"where: {which} meets {quoted(where.name)}{rest}")


def _to_narrow(answers: Answers, method: Method) -> dict[str, Estimates]:
    """The means that a precision was set for, in the scenarios that have any."""
    for name in method.precision:
        if answers.summary(name).is_heavy_tailed.any():
            raise InputError(f"precision: {no_interval([name])} Use -n.")
    return {name: answers.mean(name).at(answers.met > 0) for name in method.precision}


def first_n(method: Method, scenarios: Sequence[Scenario], measures: Sequence[Measure]) -> int:
    """How many journeys to play before looking at any precision.

    It is enough that a result too rare to have come up could not spoil it, however big.
    """
    n = _FIRST_TRY if method.precision else method.sampling.n
    for measure in measures:
        if wanted := method.precision.get(measure.name):
            step = largest_step(list(dict.fromkeys(scenarios)), measure)
            needed = intervals.Z**2 * step / wanted
            if needed > MAX_JOURNEYS:
                raise _out_of_reach(measure.name, wanted, needed)
            n = max(n, math.ceil(needed / 1_000) * 1_000)
    return n


def _out_of_reach(name: str, wanted: float, n: float) -> InputError:
    return InputError(
        f"precision: {name}={wanted:g} would take about {n:.0e} journeys, and the limit is "
        f"{MAX_JOURNEYS:,}. Ask for less, or use --exact."
    )


def n_for(method: Method, n: int, estimates: Mapping[str, Estimates]) -> int:
    """How many journeys to have played next for the method's precision: `n` if it is reached."""
    needed = n
    for name, wanted in method.precision.items():
        ratio = float(np.max(estimates[name].half_width)) / wanted
        if math.isnan(ratio):
            raise InputError(
                f"precision: too few journeys arrive for {name} to have an interval. Use -n."
            )
        if ratio > 1:
            guess = n * ratio * ratio * 1.03
            if guess > MAX_JOURNEYS and n * ratio > MAX_JOURNEYS / 1_000:
                raise _out_of_reach(name, wanted, guess)
            # A rare thing's interval narrows faster than the guess, so it is neared in steps.
            needed = max(needed, math.ceil(min(guess, 20 * n, MAX_JOURNEYS) / 1_000) * 1_000)
    return needed


def check_size(n: int, scenarios: int) -> None:
    if n * scenarios > MAX_JOURNEYS_IN_ALL:
        raise InputError(
            f"{scenarios:,} scenarios of {n:,} journeys each are too many. The limit is "
            f"{MAX_JOURNEYS_IN_ALL:,} journeys in all. Lower -n, or sweep fewer values."
        )
