"""Answering some measures for some scenarios: by sampling, to a precision, or exactly."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from simcore.arrays import Floats, floats
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.system import FATE
from simcore.runtime.histogram import Spread, merged_spreads
from simcore.runtime.runner import Sampling, sample
from simcore.runtime.scenario import Scenario
from simcore.stats import intervals
from simcore.stats.rare_results import largest_step
from simcore.stats.summary import (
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

    def with_n(self, n: int) -> "Method":
        return Method(replace(self.sampling, n=n), self.exact)


@dataclass(frozen=True, eq=False)
class Answers:
    scenarios: Sequence[Scenario]
    measures: Mapping[str, Measure]
    #: The method that gives these answers again, with any precision turned into its `n`.
    method: Method
    spreads: Mapping[str, Spread]
    _summaries: dict[str, Summary] = field(default_factory=dict)

    def summary(self, name: str) -> Summary:
        if name not in self._summaries:
            self._summaries[name] = summarised(
                self.spreads[name],
                len(self.scenarios),
                self.measures[name],
                self.method.exact,
            )
        return self._summaries[name]

    def mean(self, name: str) -> Estimates:
        return self.summary(name).estimate

    def blurred_mean(self, name: str) -> Estimates:
        """The mean, with how far rounding and pruning may have moved it. Closer calls are ties."""
        blurred = blurred_mean(self.spreads[name], len(self.scenarios), self.measures[name])
        return replace(blurred, value=self.mean(name).value)

    def percentile(self, name: str, share: float) -> Estimates:
        n = math.inf if self.method.exact else self.method.sampling.n
        doubt = intervals.Z * math.sqrt(share * (1 - share) / n)
        shares = np.array([[share], [share - doubt], [share + doubt]])
        return Estimates(*percentiles(self.spreads[name].every, len(self.scenarios), shares))

    def distribution(self, name: str, scenario: int = 0) -> tuple[Floats, Floats]:
        """The values, and the chance of each, over every journey."""
        histogram = self.spreads[name].every.of(scenario)
        return histogram.value, histogram.weight / (
            1 if self.method.exact else self.method.sampling.n
        )

    def share(self, chance: Floats) -> Estimates:
        """Chances read off a distribution, with their intervals."""
        n = self.method.sampling.n
        chance = np.clip(chance, 0, 1)
        return Estimates.sure(chance) if self.method.exact else share_of(chance * n, n)

    @cached_property
    def fates(self) -> Floats:
        """For each scenario, the share that arrives, then the share that meets each fate."""
        histogram = self.spreads[FATE].every
        ways = len(self.scenarios[0].rulebook.system.fates) + 1
        shares = np.zeros((len(self.scenarios), ways))
        shares[histogram.scenario, histogram.value.astype(int)] = histogram.weight
        return floats(shares / shares.sum(axis=1, keepdims=True))

    @property
    def arrival(self) -> Floats:
        return self.fates[:, 0]

    @property
    def pruned(self) -> float:
        """The most probability that any exact figure leaves out."""
        return float(np.max([pruned(s.every, len(self.scenarios)) for s in self.spreads.values()]))


def answer(scenarios: Sequence[Scenario], measures: Sequence[Measure], method: Method) -> Answers:
    named = {measure.name: measure for measure in measures}
    measures = list(named.values())

    def answers_of(spreads: Mapping[str, Spread], method: Method) -> Answers:
        return Answers(scenarios, named, method, {k: tidied(s) for k, s in spreads.items()})

    if method.exact:
        from simcore.solvers.exact.solver import solve

        return answers_of(solve(scenarios, measures, method.sampling.workers), method)
    n = first_n(method, scenarios, measures)
    check_size(n, len(scenarios))
    sampling = replace(method.sampling, n=n)
    answers = answers_of(sample(scenarios, sampling, measures), Method(sampling))
    while (needed := n_for(method, n, {m: answers.mean(m) for m in method.precision})) > n:
        check_size(needed, len(scenarios))
        more = sample(scenarios, replace(sampling, n=needed - n, first=n), measures)
        spreads = {name: merged_spreads([answers.spreads[name], more[name]]) for name in more}
        answers, n = answers_of(spreads, method.with_n(needed)), needed
    return answers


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
