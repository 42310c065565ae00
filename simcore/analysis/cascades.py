"""How bad luck feeds itself. Every journey counts here, up to its cut-off."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from simcore.analysis.replay import Bands, Steps, bands
from simcore.analysis.setbacks import LINKS, MOST_SETBACKS, SetbackWatcher
from simcore.arrays import Floats, Ints
from simcore.compiler.measure import metric
from simcore.errors import InputError
from simcore.model.system import Cascade
from simcore.runtime.histogram import Histogram, merged
from simcore.runtime.runner import Sampling, each_block, play_block
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.paired import Difference, paired
from simcore.stats.summary import Estimate, Estimates, mean_of, share_of

_CHAINS_SHOWN = 10


@dataclass(frozen=True)
class Chain:
    #: Each result's table and label, in order.
    links: tuple[tuple[str, str], ...]
    goes_on: bool
    share: Estimate
    #: The time that these journeys lost, against the same dice with the chain's tables harmless.
    cost: Estimate


@dataclass(frozen=True)
class Contagion:
    """The chance of a setback at a trial, by how many came before it."""

    trials: Floats
    chance: Estimates
    #: What the same trials would give if each kept its odds but ignored the past.
    independent: Floats
    #: The share of journeys whose longest streak is 1 or more, 2 or more, and so on.
    streaks: Estimates


@dataclass(frozen=True)
class Findings:
    #: Each cost with the loop cut (`base`) and as the rules stand (`value`).
    caused: dict[str, Difference]
    contagion: Contagion
    contagion_when_cut: Contagion
    pressure: dict[str, Bands]
    chains: list[Chain]
    arrival: float
    arrival_when_cut: float


@dataclass
class _Tally:
    """What one world's blocks add up to."""

    trials: Counter[tuple[int, int, int]]
    setbacks: Counter[tuple[int, int, int]]
    streaks: Ints
    steps: dict[str, Steps]
    chains: list[Histogram]

    def add(self, other: "_Tally") -> None:
        self.trials.update(other.trials)
        self.setbacks.update(other.setbacks)
        self.streaks += other.streaks
        self.steps = {name: steps.plus(other.steps[name]) for name, steps in self.steps.items()}
        self.chains = [merged([*self.chains, *other.chains])] if other.chains else []


def cascade_of(scenario: Scenario) -> Cascade:
    system = scenario.rulebook.system
    if system.cascade is None:
        raise InputError(f"{system.name} has no [cascade] section, so there is none to trace.")
    return system.cascade


def traced(scenario: Scenario, sampling: Sampling) -> Findings:
    cascade, rulebook = cascade_of(scenario), scenario.rulebook
    cut = scenario.changed(**cascade.cut)
    costs = [metric(rulebook, name, cut_off=True) for name in cascade.costs]
    (pairing,), _ = paired(cut, [scenario], costs, Method(sampling), to_cut_off=True)
    world, cut_world = _played(scenario, sampling, True), _played(cut, sampling, False)
    return Findings(
        pairing.differences,
        _contagion(world, sampling.n),
        _contagion(cut_world, sampling.n),
        {name: bands(steps, sampling.n) for name, steps in world.steps.items()},
        _chains(scenario, world.chains[0], sampling.n),
        pairing.arrival.variant,
        pairing.arrival.base,
    )


def _played(scenario: Scenario, sampling: Sampling, with_chains: bool) -> _Tally:
    cascade, rulebook = cascade_of(scenario), scenario.rulebook
    time = metric(rulebook, rulebook.system.length, cut_off=True)
    harmless = rulebook
    for name in cascade.chain_tables:
        rows = tuple(replace(row, effect="") for row in rulebook.tables[name].rows)
        harmless = harmless.with_table(replace(rulebook.tables[name], rows=rows))

    def play(journeys: range) -> _Tally:
        watching = partial(SetbackWatcher, cascade, rulebook, len(journeys))
        played = play_block([scenario], journeys, sampling.seed, [time], watching)
        watcher, chains = played.watcher, []
        if with_chains:
            calm = play_block([scenario.under(harmless)], journeys, sampling.seed, [time])
            lost = np.subtract(played[time], calm[time], dtype=float)
            long = (watcher.links > 1).nonzero()[0]
            codes = watcher.chain[long] * 2 + (watcher.links[long] > LINKS)
            chains = [merged([Histogram(codes, lost[long], np.ones(len(long), np.int64))])]
        streaks = np.bincount(watcher.longest.clip(0, MOST_SETBACKS), minlength=MOST_SETBACKS + 1)
        steps = {name: watcher.steps(name) for name in cascade.pressure if with_chains}
        return _Tally(watcher.trials, watcher.setbacks, streaks, steps, chains)

    blocks = each_block(scenario, sampling, play, "Tracing")
    total = next(blocks)
    for block in blocks:
        total.add(block)
    return total


def _contagion(world: _Tally, n: int) -> Contagion:
    trials_at: Counter[tuple[int, int]] = Counter()
    setbacks_at: Counter[tuple[int, int]] = Counter()
    for key, count in world.trials.items():
        trials_at[key[:2]] += count
        setbacks_at[key[:2]] += world.setbacks[key]
    trials, setbacks, expected = np.zeros((3, MOST_SETBACKS + 1))
    for key, count in sorted(world.trials.items()):
        trials[key[2]] += count
        setbacks[key[2]] += world.setbacks[key]
        expected[key[2]] += count * setbacks_at[key[:2]] / trials_at[key[:2]]
    at_least = world.streaks[::-1].cumsum()[::-1][1:]
    with np.errstate(invalid="ignore"):
        return Contagion(
            trials, share_of(setbacks, trials), expected / trials, share_of(at_least, n)
        )


def _chains(scenario: Scenario, losses: Histogram, n: int) -> list[Chain]:
    results = SetbackWatcher.results(cascade_of(scenario), scenario.rulebook)
    codes, rank = np.unique(losses.scenario, return_inverse=True)
    counts = np.bincount(rank, losses.weight)
    chains = []
    for place in np.argsort(-counts, kind="stable")[:_CHAINS_SHOWN]:
        code, goes_on = divmod(int(codes[place]), 2)
        links: list[tuple[str, str]] = []
        while code:
            code, link = divmod(code, len(results) + 1)
            links.insert(0, results[link - 1])
        cost = mean_of(losses.of(codes[place]))[0]
        chains.append(Chain(tuple(links), bool(goes_on), share_of(counts, n)[int(place)], cost))
    return chains
