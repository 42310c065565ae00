"""Robustness checks: an analysis is replayed under each other reading of the rules.

A reading or a variant can make rules that cannot be played, so finding those is here too.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from simcore import progress
from simcore.arrays import Index
from simcore.compiler.measure import Measure
from simcore.compiler.watch import Watcher
from simcore.errors import InputError
from simcore.model.system import Reading
from simcore.runtime.parallel import in_parallel
from simcore.runtime.runner import play_together
from simcore.runtime.scenario import Scenario, scenario_of, unused_settings
from simcore.stats.estimation import Method
from simcore.stats.paired import (
    EffectThreshold,
    Matchup,
    Pairing,
    Robustness,
    all_paired,
    robustness_by_measure,
)

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

USUAL = "the usual reading"
#: A change is taken to be endless if one of so many journeys goes on for so many rounds.
_TRIAL_N, _MOST_ROUNDS = 200, 1_000
#: The least change that shows in a chart, and the most scenarios that are checked for one.
VISIBLE, _MOST_CHECKED = EffectThreshold(0.03, 0.05, 0.1), 25


@dataclass(frozen=True)
class Replay(Generic[T_co]):
    reading: Reading
    found: T_co


def other_readings(
    scenarios: Sequence[Scenario], even_if_unused: bool = False
) -> list[Replay[list[Scenario]]]:
    """The scenarios again, under each reading that could make a difference to them.

    Where they already follow a reading, the other one is the system's usual. A reading that they
    differ in is what the question is about, so it is left as they have it. A scenario of a game
    that has no such reading stays as it is.
    """
    books = dict.fromkeys(scenario.rulebook for scenario in scenarios)
    declared = {r.words: r for book in books for r in book.system.readings}
    others = []
    for reading in declared.values():
        readers = [s for s in scenarios if reading in s.rulebook.system.readings]
        first, rulebook = readers[0], readers[0].rulebook
        settings = rulebook.parse_settings(reading.settings)
        if any(s.values[name] != first.values[name] for name in settings for s in readers):
            continue
        words = reading.words
        if all(first.values[name] == value for name, value in settings.items()):
            words, settings = USUAL, {name: rulebook.settings[name].default for name in settings}
        if not even_if_unused and all(unused_settings(s).issuperset(settings) for s in readers):
            continue
        with suppress(InputError):  # the trip cannot be read this way
            reread = {
                s: scenario_of(s.rulebook, {**s.given, **settings}, s.from_text) for s in readers
            }
            others.append(Replay(Reading(words, settings), [reread.get(s, s) for s in scenarios]))
    return others


def replayed(
    scenarios: Sequence[Scenario],
    analysis: Callable[[Sequence[Scenario]], T],
    journeys: int,
    workers: int | None,
) -> list[Replay[T]]:
    """`analysis` under each other reading that can be played. It plays about `journeys` each time.

    It may run in another process, so it must give figures, and no scenarios.
    """

    def replay(other: Replay[list[Scenario]]) -> Replay[T] | None:
        with progress.listening(None), suppress(InputError):
            return Replay(other.reading, analysis(other.found))
        return None

    others = other_readings(scenarios)
    found = in_parallel(replay, others, journeys * len(others), workers, "Checking the readings")
    return list(filter(None, found))


def readings_that_matter(
    scenarios: Sequence[Scenario], measures: Sequence[Measure], method: Method
) -> list[Reading]:
    """The other readings that would visibly change a chart of these figures, the most first."""
    scenarios = scenarios[:: -(-len(scenarios) // _MOST_CHECKED)]
    quick = quick_look(len(scenarios), method)

    def furthest(others: Sequence[Scenario]) -> float:
        matchups = [Matchup(base, [other]) for base, other in zip(scenarios, others, strict=True)]
        moves = (
            abs(found.change.value) / (1 if measure.is_share else abs(found.base) + 1)
            for (pairing,) in all_paired(matchups, measures, quick)[0]
            for measure in measures
            for found in [pairing.differences[measure.name]]
            if found.is_clear and VISIBLE.is_met(measure, found.base, found.value)
        )
        return max(moves, default=0)

    journeys = 2 * quick.sampling.n * len(scenarios)
    replays = replayed(scenarios, furthest, journeys, quick.sampling.workers)
    return [it.reading for it in sorted(replays, key=lambda it: -it.found) if it.found]


def culprit(
    groups: Sequence[Sequence[Scenario]], play: Callable[[Sequence[Scenario]], object]
) -> int:
    """After playing them all was refused: the place of the first group that is refused alone.

    The last is not played, since a rule that never ends takes long to be refused.
    """
    for place, group in enumerate(groups[:-1]):
        try:
            play(group)
        except InputError:
            return place
    return len(groups) - 1


#: Under each reading, the first look shares this many journeys among the candidates, within these
#: bounds for each.
_FIRST_LOOK, _FEWEST, _MOST = 50_000, 500, 10_000
#: A comparison's first look under each reading, as a share of its journeys, and at least.
_SHARE_REPLAYED, _FEWEST_REPLAYED = 1 / 5, 5_000


def quick_look(candidates: int, method: Method) -> Method:
    """The method for a first look at so many candidates, under another reading."""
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


def playable(
    scenarios: Sequence[Scenario],
    as_set: Scenario,
    measures: Sequence[Measure],
    play: Callable[[Sequence[Scenario]], T],
) -> tuple[T, dict[int, InputError]]:
    """`play` on those that can be played, and why each of the others cannot, by its place.

    It is for changes to `as_set` that we thought of, and not the user. Some may never end, and a
    short trial finds those far sooner than the limit on steps would.
    """
    refused = (
        {}
        if _endless([as_set], [0], measures)
        else _endless(scenarios, range(len(scenarios)), measures)
    )

    def rest() -> list[Scenario]:
        if len(refused) == len(scenarios):
            raise refused[0]
        return [scenario for place, scenario in enumerate(scenarios) if place not in refused]

    with suppress(InputError):
        return play(rest()), refused
    for place in set(range(len(scenarios))) - refused.keys():
        try:
            play([scenarios[place]])
        except InputError as error:
            refused[place] = error
    return play(rest()), refused


class _RoundLimit(Watcher):
    def on_long_run(self, slots: Index, rounds: int) -> None:
        if rounds > _MOST_ROUNDS:
            raise InputError(f"some journeys go on for over {_MOST_ROUNDS:,} rounds.")


def _endless(
    scenarios: Sequence[Scenario], places: Sequence[int], measures: Sequence[Measure]
) -> dict[int, InputError]:
    """Those that fail a short trial, found by bisection."""
    try:
        list(play_together(scenarios, places, range(_TRIAL_N), 0, measures, _RoundLimit))
    except InputError as error:
        if len(places) == 1:
            return {places[0]: error}
        halves = places[: len(places) // 2], places[len(places) // 2 :]
        return _endless(scenarios, halves[0], measures) | _endless(scenarios, halves[1], measures)
    return {}
