"""The wording of verdicts: what a change does, and which readings of the rules alter that."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from simcore.analysis.robustness import USUAL, Replay
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.system import Reading
from simcore.prose import listed, spaced
from simcore.render.blocks import when
from simcore.render.rounding import UNKNOWN, column, interval, number, percent, rounded
from simcore.render.words import formula_words, measure_words
from simcore.runtime.scenario import (
    Scenario,
    enabling_change,
    spelled,
    unused_among,
)
from simcore.stats.paired import LARGE, NOTABLE, Difference, EffectThreshold, Pairing, Robustness
from simcore.stats.summary import Estimate, Estimates

VERBS = {1: "raises", -1: "lowers"}
#: The most changes that one sentence names, and the most readings that follow a verdict.
MOST_NAMED = 3


#: Two figures move in step if they are multiplied by factors this close.
_IN_STEP = 0.15


def subject(rulebook: Rulebook, measure: Measure) -> str:
    """Such as "drain hits" or "the chance of arriving within 7 days"."""
    if measure.is_share:
        return f"the {measure_words(rulebook, measure)}"
    return formula_words(measure.name)


def superlative(name: str, is_most: bool = False) -> str:
    """Such as "fewest days" or "least danger"."""
    is_plural = re.search(r"[^su]s\b", spaced(name))
    return f"{'most' if is_most else 'fewest' if is_plural else 'least'} {spaced(name)}"


def figure_words(measure: Measure, *values: float) -> list[str]:
    """Figures for a sentence: short, but with enough digits to tell the first two apart."""

    def decimals(size: float) -> int:
        return max(0, -math.floor(math.log10(size))) if 1e-7 < size < math.inf else 0

    gap = abs(values[0] - values[1]) if len(values) > 1 else 0
    if measure.is_share:
        return [percent(value, decimals(100 * gap)) for value in values]
    return [
        number(value, 0 if abs(value - np.round(value)) < 1e-9 else max(places, decimals(gap)))
        for value in values
        for places in [
            0 if abs(value) >= 100 else 1 if abs(value) >= 1 else max(2, decimals(abs(value)))
        ]
    ]


def from_to(measure: Measure, difference: Difference) -> str:
    sides = difference.base, difference.value
    is_far = not measure.is_share and max(map(abs, sides)) >= 0.1
    worded = zip(sides, figure_words(measure, *sides), strict=True)
    before, after = (
        "almost 0" if is_far and 0 < abs(side) < 0.01 else text for side, text in worded
    )
    return f"from {before} to {after}"


def clauses(verbs_and_objects: Iterable[tuple[str, str]]) -> str:
    """Each verb once, as in "lowers a and b, and raises c"."""
    by_verb: dict[str, list[str]] = {}
    for verb, words in verbs_and_objects:
        by_verb.setdefault(verb, []).append(words)
    return ", and ".join(f"{verb} {listed(some)}" for verb, some in by_verb.items())


def changes_words(rulebook: Rulebook, measures: Sequence[Measure], pairing: Pairing) -> str:
    """Such as "lowers days from 7.1 to 5.2, and raises drain hits from 1.6 to 4.7"."""
    return clauses(
        (VERBS[found.change.sign], f"{subject(rulebook, measure)} {from_to(measure, found)}")
        for measure in measures
        for found in [pairing.differences[measure.name]]
    )


def notable(
    measures: Sequence[Measure], pairing: Pairing, threshold: EffectThreshold = NOTABLE
) -> list[Measure]:
    """Those whose change is clear, and no trivia."""
    found = ((measure, pairing.differences[measure.name]) for measure in measures)
    return [m for m, d in found if d.is_clear and threshold.is_met(m, d.base, d.value)]


def largest_first(measures: Sequence[Measure], pairing: Pairing) -> list[Measure]:
    found = pairing.differences
    return sorted(measures, key=lambda m: -relative_change(found[m.name].base, found[m.name].value))


def relative_change(before: float, after: float) -> float:
    """The change over the smaller figure, damped so that a rise from nothing is not infinite."""
    return abs(after - before) / (min(abs(before), abs(after)) + 0.2)


def are_in_step(pairing: Pairing, one: Measure, other: Measure) -> bool:
    """Whether one figure's change only echoes another's."""
    a, b = pairing.differences[one.name], pairing.differences[other.name]
    is_scaled = math.isclose(a.value * b.base, b.value * a.base, rel_tol=_IN_STEP)
    is_shifted = math.isclose(a.change.value, b.change.value, rel_tol=0.05)
    is_part = other.is_time and (one.is_time or one.name in other.reads)
    return is_part or is_shifted or (is_scaled and bool(a.value * b.base))


def side_effects(
    measures: Sequence[Measure],
    pairing: Pairing,
    said: Sequence[Measure] = (),
    headline: Collection[str] = (),
) -> list[Measure]:
    """The two largest changes not yet `said`, less any that only moves in step with another.

    One of the `headline` metrics comes first, if any changes much.
    """

    in_step = partial(are_in_step, pairing)
    found: list[Measure] = []
    large = largest_first(notable(measures, pairing, LARGE), pairing)
    main = [measure for measure in large if measure.name in headline]
    for measure in [*main[:1], *(next((m for m in main if in_step(m, it)), it) for it in large)]:
        if not any(measure == other or in_step(measure, other) for other in (*said, *found)):
            found.append(measure)
    return found[:2]


def under_reading(
    rulebook: Rulebook, measure: Measure, outcome: Robustness, as_set: Difference, other: Difference
) -> tuple[str, str]:
    """The verb and object that follow "it", where another reading alters a difference."""
    what = subject(rulebook, measure)
    if outcome is Robustness.VANISHES:
        hardly = "hardly" if other.change.sign == as_set.change.sign else "no longer"
        return f"{hardly} {VERBS[as_set.change.sign]}", what
    if outcome is Robustness.UNSETTLED:
        return "is too close to call for", what
    instead = "instead " * (outcome is Robustness.REVERSES)
    return instead + VERBS[other.change.sign], f"{what} {from_to(measure, other)}"


def figures_differ(readings: Sequence[Reading]) -> list[str]:
    """For a chart: a sentence for the first reading that changes it, and one for the rest."""
    first, *more = [*map(condition, readings)] or [""]
    return [
        *when(first, f"The figures differ if {first}."),
        *when(more, f"They also differ if {', or if '.join(more)}."),
    ]


def reading_lines(outcomes: Iterable[tuple[Reading, str]]) -> str:
    """A line for each thing that happens, such as "If Peril can fall to 0, it is easy."."""
    readings: dict[str, list[str]] = {}
    for reading, happens in outcomes:
        if happens:
            readings.setdefault(happens, []).append(condition(reading))
    lines = [f"If {', or if '.join(some)}, {happens}." for happens, some in readings.items()]
    more = when(len(lines) > MOST_NAMED, "Still other readings of the rules change the answer.")
    return "\n".join([*lines[:MOST_NAMED], *more])


def size(measure: Measure, change: Estimate) -> str:
    return rounded(change, measure.is_share, "+").lstrip("+-")


def change_cells(measure: Measure, difference: Difference) -> tuple[str, str]:
    """A change and its interval, for a table. Both are blank if it is not known."""
    change, is_share = difference.change, measure.is_share
    if math.isnan(change.value):
        return "", ""
    if difference.is_constant and change.half_width:
        return rounded(Estimate(*[change.value] * 3), is_share, "+"), "in every one played"
    return rounded(change, is_share, "+"), interval(change, is_share, "+")


def short_column(measure: Measure, figures: Estimates) -> list[str]:
    """Figures that are read side by side, to three digits or so. An unknown one is blank."""
    known = np.abs(figures.value[np.isfinite(figures.value)])
    half = np.fmax(figures.half_width, 0 if measure.is_share else known.max(initial=0) / 500)
    cells = column(
        Estimates(figures.value, figures.value - half, figures.value + half), measure.is_share
    )
    return [text * (text != UNKNOWN) for text in cells]


def both_sides(difference: Difference, is_share: bool) -> list[str]:
    """Each side alone is less sure than the difference, so it never gets more digits than usual."""
    half = max(difference.change.half_width, 0.001 if is_share else abs(difference.base) / 300)
    sides = (difference.base, difference.value)
    return [rounded(Estimate(side, side - half, side + half), is_share) for side in sides]


AS_SET = "as set"


def typed(reading: Reading) -> str:
    """What to add to a command to play it."""
    return " ".join(spelled({name: value}) for name, value in reading.settings.items())


def label(reading: Reading) -> str:
    """For a chart."""
    names = listed(list(map(spaced, reading.settings)))
    return f"{USUAL} of {names}" if reading.words == USUAL else reading.words


def unused_notes(given: Mapping[str, Sequence[object]], scenarios: Sequence[Scenario]) -> list[str]:
    """For each setting that was given other than its usual value, and that matters nowhere."""
    settings = scenarios[0].rulebook.settings
    unusual = [
        name
        for name, values in given.items()
        if name not in settings or any(value != settings[name].default for value in values)
    ]
    return [
        f"{name} does nothing here." + (f" It would with {'='.join(change)}." if change else "")
        for name in unused_among(unusual, scenarios)
        for change in [enabling_change(name, scenarios[0])]
    ]


def checked(replays: Iterable[Replay[object]], is_exact: bool) -> str:
    others = "; ".join(dict.fromkeys(label(replay.reading) for replay in replays))
    return others and f"Other readings checked{', by sampling' * is_exact}: {others}."


def how_to_play(readings: Iterable[Reading]) -> list[str]:
    """For the details."""
    return [f"If {condition(reading)}, add {typed(reading)}." for reading in readings]


def condition(reading: Reading) -> str:
    """What follows "if"."""
    return f"you play {label(reading)}" if reading.words == USUAL else reading.words


def refusal_notes(refused: Mapping[str, InputError]) -> list[str]:
    """For what we tried unasked, and could not play."""
    return [f"{name} is left out: {str(why).splitlines()[0]}" for name, why in refused.items()][:5]
