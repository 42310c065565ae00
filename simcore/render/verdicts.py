"""The wording of verdicts: what a change does, and which readings of the rules alter that."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from simcore.analysis.robustness import USUAL, Replay
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.settings import written
from simcore.model.system import ARRIVED, Reading
from simcore.prose import listed, spaced
from simcore.render.blocks import when
from simcore.render.rounding import percent, rounded
from simcore.render.words import formula_words, some_fail
from simcore.runtime.scenario import Scenario, spelled
from simcore.runtime.unused_settings import unused_among, unused_settings
from simcore.stats.paired import Difference, Pairing, Robustness
from simcore.stats.summary import Estimate

VERBS = {1: "raises", -1: "lowers"}


def subject(measure: Measure) -> str:
    if measure.name == ARRIVED:
        return "the chance of arriving"
    return "the chance of " * measure.is_share + formula_words(measure.name)


def size(measure: Measure, change: Estimate) -> str:
    return rounded(change, measure.is_share, "+").lstrip("+-")


def both_sides(difference: Difference, is_share: bool) -> list[str]:
    """Each side alone is less sure than the difference, so it never gets more digits than usual."""
    half = max(difference.change.half_width, 0.001 if is_share else abs(difference.base) / 300)
    sides = (difference.base, difference.value)
    return [rounded(Estimate(side, side - half, side + half), is_share) for side in sides]


def effect(measure: Measure, change: Estimate) -> str:
    """Such as "raises days by 1.2"."""
    return f"{VERBS[change.sign]} {subject(measure)} by {size(measure, change)}"


def effects(measures: Sequence[Measure], pairing: Pairing) -> str:
    """Those that are clear."""
    changes = [(measure, pairing.differences[measure.name].change) for measure in measures]
    return listed([effect(measure, change) for measure, change in changes if change.sign])


def among_arrivals(pairing: Pairing) -> str:
    both = pairing.arrival.both
    return f" (means are over the {percent(both)} that arrive under both)" * some_fail(both)


def verdict_on(measures: Sequence[Measure], pairing: Pairing, is_exact: bool) -> str:
    changes = {subject(m): pairing.differences[m.name].change for m in measures}
    same = [name for name, change in changes.items() if change.low == change.high == 0]
    unclear = [
        name
        for name, change in changes.items()
        if not (change.sign or name in same or math.isnan(change.value))
    ]
    said = when(clear := effects(measures, pairing), f"It {clear}.")
    said += when(unclear, f"For {listed(unclear)} it is too close to call.")
    said += when(same, f"It makes no difference to {listed(same)}.")
    before, after, both = pairing.arrival
    if some_fail(both):
        over = f"the {percent(both)} that arrive under both"
        over = "the journeys that arrive on each side" if is_exact else over
        said.insert(0, f"{percent(after)} arrive, against {percent(before)}.")
        said.append(f"Means are over {over}.")
    return " ".join(said)


def turn_words(measure: Measure, turn: Robustness, usual: Estimate, other: Estimate) -> str:
    """What follows "it" when a difference turns."""
    if turn is Robustness.REVERSES:
        return f"{effect(measure, other)} instead"
    if turn is Robustness.APPEARS:
        return effect(measure, other)
    if turn is Robustness.VANISHES:
        hardly = "hardly" if other.sign == usual.sign else "no longer"
        return f"{hardly} {VERBS[usual.sign]} {subject(measure)}"
    return f"is too close to call for {subject(measure)}"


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


def unused_notes(given: Mapping[str, Sequence[object]], scenarios: Sequence[Scenario]) -> list[str]:
    """For each setting that was given other than its usual value, and that matters nowhere."""
    settings = scenarios[0].rulebook.settings
    unusual = [
        name
        for name, values in given.items()
        if name not in settings or any(value != settings[name].default for value in values)
    ]
    return [
        f"{name} does nothing here." + (f" It would with {spelled(wakes)}." if wakes else "")
        for name in unused_among(unusual, scenarios)
        for wakes in [waking(name, scenarios[0])]
    ]


def waking(name: str, scenario: Scenario) -> dict[str, object]:
    """One other setting that would make an idle one matter, if there is such."""
    for other, setting in scenario.rulebook.settings.items():
        value = scenario.values[other]
        tries = [setting.default, *getattr(setting, "choices", ())]
        tries += [not value] if isinstance(value, bool) else [1] if value == 0 else []
        for tried in (tried for tried in tries if tried != value and other != name):
            with suppress(InputError):
                if name not in unused_settings(scenario.changed(**{other: written(tried)})):
                    return {other: tried}
    return {}
