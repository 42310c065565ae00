"""Robustness checks: an analysis is replayed under each other reading of the rules."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from simcore import progress
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.system import Reading
from simcore.runtime.parallel import in_parallel
from simcore.runtime.scenario import Scenario, scenario_of
from simcore.runtime.unused_settings import unused_settings
from simcore.stats.estimation import Method
from simcore.stats.paired import Matchup, Pairing, Robustness, all_paired, robustness_by_measure

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

USUAL = "the usual reading"


@dataclass(frozen=True)
class Replay(Generic[T_co]):
    reading: Reading
    found: T_co


def other_readings(
    scenarios: Sequence[Scenario], even_if_idle: bool = False
) -> list[Replay[list[Scenario]]]:
    """The scenarios again, under each reading that could make a difference to them.

    Where they already follow a reading, the other one is the system's usual. A reading that they
    differ in is what the question is about, so it is left as they have it.
    """
    first, rulebook = scenarios[0], scenarios[0].rulebook
    others = []
    for reading in rulebook.system.readings:
        settings = rulebook.parsed(reading.settings)
        if any(s.values[name] != first.values[name] for name in settings for s in scenarios):
            continue
        words = reading.words
        if all(first.values[name] == value for name, value in settings.items()):
            words, settings = USUAL, {name: rulebook.settings[name].default for name in settings}
        if not even_if_idle and all(unused_settings(s).issuperset(settings) for s in scenarios):
            continue
        with suppress(InputError):  # the trip cannot be read this way
            reread = [scenario_of(s.rulebook, {**s.given, **settings}) for s in scenarios]
            others.append(Replay(Reading(words, settings), reread))
    return others


def replayed(
    scenarios: Sequence[Scenario],
    verdict: Callable[[Sequence[Scenario]], T],
    journeys: int,
    workers: int | None,
) -> list[Replay[T]]:
    """`verdict` under each other reading. It plays about `journeys` each time.

    It may run in another process, so it must give figures, and no scenarios.
    """

    def replay(other: Replay[list[Scenario]]) -> Replay[T]:
        with progress.listening(None):
            return Replay(other.reading, verdict(other.found))

    others = other_readings(scenarios)
    what = "Checking the readings"
    return list(in_parallel(replay, others, journeys * len(others), workers, what))


#: Under each reading, the first look shares this many journeys among the candidates, within these
#: bounds for each.
_FIRST_LOOK, _FEWEST, _MOST = 50_000, 500, 10_000
#: A comparison's first look under each reading, as a share of its journeys, and at least.
_SHARE_REPLAYED, _FEWEST_REPLAYED = 1 / 5, 5_000


def quick_look(candidates: int, method: Method) -> Method:
    """How each candidate is first played under another reading."""
    n = int(np.clip(round(_FIRST_LOOK / candidates, -2), _FEWEST, _MOST))
    return Method(replace(method.sampling, n=n))


def recompared(
    bases: Sequence[Scenario],
    variants: Sequence[Scenario],
    pairings: Sequence[Pairing],
    measures: Sequence[Measure],
    method: Method,
) -> list[Replay[list[Pairing]]]:
    """Each base against its variant under each other reading. They are always sampled."""
    n = method.sampling.n
    first = min(n, max(_FEWEST_REPLAYED, int(n * _SHARE_REPLAYED)))

    def recompare(others: Sequence[Scenario]) -> list[Pairing]:
        matchups = [Matchup(others[i], [others[len(bases) + i]]) for i in range(len(bases))]

        def play(places: Sequence[int], n: int) -> dict[int, Pairing]:
            some = [matchups[place] for place in places]
            played, _ = all_paired(some, measures, Method(replace(method.sampling, n=n)))
            return {place: pairing for place, (pairing,) in zip(places, played, strict=True)}

        found = play(range(len(bases)), first)
        unsettled = [
            place
            for place, other in found.items()
            if Robustness.UNSETTLED in robustness_by_measure(pairings[place], other).values()
        ]
        return list((found | (play(unsettled, n) if unsettled and n > first else {})).values())

    journeys = 4 * first * len(bases)
    return replayed([*bases, *variants], recompare, journeys, method.sampling.workers)
