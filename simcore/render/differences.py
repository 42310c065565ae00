"""What a change does, in words."""

import math
from collections.abc import Sequence

from simcore.analysis.pairing import Difference, Pairing
from simcore.analysis.robustness import Turn
from simcore.compiler.measure import Measure
from simcore.model.system import ARRIVED
from simcore.prose import listed
from simcore.render.blocks import when
from simcore.render.caveats import some_fail
from simcore.render.rounding import percent, rounded
from simcore.render.words import formula_words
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


def turn_words(measure: Measure, turn: Turn, usual: Estimate, other: Estimate) -> str:
    """What follows "it" when a difference turns."""
    if turn is Turn.REVERSES:
        return f"{effect(measure, other)} instead"
    if turn is Turn.APPEARS:
        return effect(measure, other)
    if turn is Turn.VANISHES:
        hardly = "hardly" if other.sign == usual.sign else "no longer"
        return f"{hardly} {VERBS[usual.sign]} {subject(measure)}"
    return f"is too close to call for {subject(measure)}"
