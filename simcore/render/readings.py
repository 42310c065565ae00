"""Other readings of the rules, and settings that cannot matter, in words."""

import re
from collections.abc import Iterable, Mapping, Sequence

from simcore.analysis.plans import idle_among, waking
from simcore.analysis.readings import USUAL, Replay
from simcore.model.system import Reading
from simcore.prose import listed, spaced
from simcore.runtime.scenario import Scenario, spelled

DEPENDS = "depends on how the rules are read"
AS_SET = "as set"


def typed(reading: Reading) -> str:
    """What to add to a command to play it."""
    return " ".join(spelled({name: value}) for name, value in reading.settings.items())


def named(readings: Iterable[Reading]) -> str:
    """Such as "detour=true (a lost party goes round) or leg_count=live (...)"."""
    return " or ".join(f"{typed(reading)} ({reading.words})" for reading in readings)


def label(reading: Reading) -> str:
    """For a chart."""
    names = listed(list(map(spaced, reading.settings)))
    return f"{USUAL} of {names}" if reading.words == USUAL else reading.words


def grouped(pairs: Iterable[tuple[Reading, str]]) -> list[str]:
    """A sentence for each thing that happens, naming every reading under which it does."""
    readings: dict[str, list[Reading]] = {}
    for reading, happens in pairs:
        readings.setdefault(happens, []).append(reading)
    return [f"With {named(some)}, {happens}." for happens, some in readings.items()]


def for_a_chart(text: str, replays: Iterable[Replay[object]], names: Mapping[str, str]) -> str:
    """The text with each reading, and each of `names`, in words and not as it is typed."""
    words = dict(names)
    for reading in (replay.reading for replay in replays):
        is_usual = reading.words == USUAL
        words[named([reading])] = (
            label(reading) if is_usual else f"the reading that {reading.words}"
        )
    typings = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return (
        re.sub(rf"(?<!\w)(?:{typings})(?!\w)", lambda found: words[found[0]], text)
        if words
        else text
    )


def checked(replays: Iterable[Replay[object]], is_exact: bool) -> str:
    """For the small print."""
    others = "; ".join(dict.fromkeys(label(replay.reading) for replay in replays))
    return others and f"Other readings checked{', by sampling' * is_exact}: {others}."


def idle_notes(given: Mapping[str, Sequence[object]], scenarios: Sequence[Scenario]) -> list[str]:
    """For each setting that was given other than its usual value, and that matters nowhere."""
    settings = scenarios[0].rulebook.settings
    unusual = [
        name
        for name, values in given.items()
        if name not in settings or any(value != settings[name].default for value in values)
    ]
    return [
        f"{name} does nothing here." + (f" It would with {spelled(wakes)}." if wakes else "")
        for name in idle_among(unusual, scenarios)
        for wakes in [waking(name, scenarios[0])]
    ]
