"""Where the dice of a batch of journeys come from."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import Protocol

import numpy as np

from simcore.arrays import Index, Mask
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import Roll
from simcore.vector.columns import Column, Value, array_of, truth_of
from simcore.vector.odds import Guide, Luck, Odds, guide_to, one_die
from simcore.vector.operations import select
from simcore.vector.rng import luck_at

#: Up to this many sizes of a roll are all made ready, without looking which of them come up.
_FEW_SIZES = 64
_MOST_SIZES, _MOST_TOTALS = 20_000, 600_000


class Rollers(Protocol):
    """Some journeys of a batch."""

    rulebook: Rulebook
    size: int
    real: Mask | None

    @property
    def keys(self) -> Luck: ...

    @property
    def slots(self) -> Index: ...


class DiceSource(Protocol):
    def draw(self, rows: Rollers, roll: Roll, numbers: list[Value], site: int) -> Value: ...


class SamplingDice:
    def draw(self, rows: Rollers, roll: Roll, numbers: list[Value], site: int) -> Value:
        luck = luck_at(rows.keys, site)
        if Column not in map(type, numbers):
            return roll.odds(rows.rulebook, tuple(numbers)).rolled(luck)  # type: ignore[arg-type]
        count, sides = numbers[0], numbers[-2:][0]
        is_one_die = roll.is_one_die and count == 1 and isinstance(sides, Column)
        if not (is_one_die and 1 <= _span(sides)[0] <= _span(sides)[-1] < 128):
            numbers = [_of_real_rows(number, rows.real) for number in numbers]
        spans = tuple(map(_span, numbers))
        if (
            is_one_die
            and isinstance(numbers[1], Column)
            and 1 <= spans[1][0] <= spans[1][-1] <= MAX_SPAN
        ):
            return one_die(luck, numbers[1])
        if prod(map(len, spans)) <= _FEW_SIZES and (ready := _ready(roll, rows.rulebook, spans)):
            guide, low, high = ready
            return Column(guide.rolled(luck, _numbered(numbers, spans)), low, high)
        rolls, which = sizes_rolled(rows.rulebook, roll, numbers, rows.size, rows.real)
        low, high = min(odds.low for odds in rolls), max(odds.high for odds in rolls)
        return Column(guide_to(rolls).rolled(luck, which.astype(np.uint32)), low, high)


def _of_real_rows(number: Value, real: Mask | None) -> Value:
    """With its bounds measured, and no value that only a row that does not count has."""
    if isinstance(number, Column) and real is not None:
        values = number.values
        number = select(truth_of(real), number, values.item(int(real.argmax())))
    if isinstance(number, Column):
        number.tighten()
    return number


def _span(number: Value) -> range:
    low, high = (number.low, number.high) if isinstance(number, Column) else (number, number)
    return range(int(low), int(high) + 1)


@lru_cache(maxsize=256)
def _ready(
    roll: Roll, rulebook: Rulebook, spans: tuple[range, ...]
) -> tuple[Guide, int, int] | None:
    """None if some size cannot be rolled, which matters only if a journey has it."""
    try:
        rolls = tuple(roll.odds(rulebook, numbers) for numbers in product(*spans))
    except InputError:
        return None
    return guide_to(rolls), min(odds.low for odds in rolls), max(odds.high for odds in rolls)


def _numbered(numbers: Sequence[Value], spans: Sequence[range]) -> Luck | None:
    which = None
    for number, span in zip(numbers, spans, strict=True):
        if isinstance(number, Column):
            own = number.values.astype(np.uint32)
            own -= np.uint32(span[0] % 2**32)
            which = own if which is None else which * np.uint32(len(span)) + own
    return which


def sizes_rolled(
    rulebook: Rulebook, roll: Roll, numbers: Sequence[Value], size: int, real: Mask | None
) -> tuple[tuple[Odds, ...], Index]:
    """The odds of each size of the roll that some row has, and each row's place among them."""
    counting = np.arange(size) if real is None else real.nonzero()[0]
    rank = np.zeros(len(counting), np.intp)
    examples = counting[:1]
    for number in numbers:
        if isinstance(number, Column):
            values, own = np.unique(number.values.take(counting), return_inverse=True)
            _, first, rank = np.unique(rank * len(values) + own, True, True)
            examples = counting.take(first)
    sizes = [array_of(number, size).take(examples).tolist() for number in numbers]
    totals = (min(max(0, prod(own)), MAX_SPAN) for own in zip(*sizes[:2], strict=True) if own[1:])
    if len(examples) > _MOST_SIZES or sum(totals) > _MOST_TOTALS:
        raise InputError("one roll comes in too many sizes. Use fewer or smaller dice.")
    which = np.zeros(size, np.intp)
    which[counting] = rank
    rolls = zip(*sizes, strict=True) if sizes else [()]
    return tuple(roll.odds(rulebook, tuple(map(int, own))) for own in rolls), which
