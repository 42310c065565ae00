"""Replaying a verdict under each other fair reading of the rules."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from simcore import progress
from simcore.analysis.unused_settings import idle_settings
from simcore.errors import InputError
from simcore.model.system import Reading
from simcore.runtime.parallel import in_parallel
from simcore.runtime.scenario import Scenario, scenario_of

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
        if not even_if_idle and all(idle_settings(s).issuperset(settings) for s in scenarios):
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
