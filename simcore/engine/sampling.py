"""Sampling dice. Each draw is a hash of the seed, the journey's number and the place in the rules.

So no result depends on what else is in the batch, and two scenarios share their luck.
"""

from functools import lru_cache
from itertools import accumulate

import numpy as np

from simcore.dice import Dice
from simcore.engine.roll import Roll
from simcore.engine.rows import Rows, sited
from simcore.whole import Index, Values, counted, ends, or_all

#: Journey numbers are 32 bits.
MAX_JOURNEYS = 4_000_000_000

#: Dice with no more ways than this get an equal slice of the 32 bits for each way. The last
#: slice falls short, by less than 3 in 10 million.
_FEW_WAYS = 1_296
_MAX_LOOKUP = 2**16
_FEW_OUTCOMES = 8
#: Draws go this many at a time, which keeps their arrays in the processor's cache.
_IN_CACHE = 2**16
_U32 = np.uint32


class SamplingDice:
    def __init__(self, seed: int, journeys: Values, copies: int = 1, tells: bool = False) -> None:
        """Dice for the journeys with these numbers, repeated for `copies` scenarios."""
        self._seed = sited(seed, "seed", None)
        keys = _mixed(_mixed(journeys.astype(_U32), self._seed), sited(self._seed, "keys", None))
        self._keys = np.tile(keys, copies) if copies > 1 else keys
        self._tells = tells
        self.last_total = 0
        self._first_visit: dict[int, Rows] = {}
        self._visits: dict[int, Values] = {}

    def end_phase(self) -> None:
        self._first_visit.clear()
        self._visits.clear()

    def draw(self, rows: Rows, roll: Roll, level: Values, site: int) -> Values:
        keys, site = self._luck(rows, site), site ^ self._seed
        if self._tells:
            self.last_total = int(_totals(roll, _mixed(keys, site))[0])
        low, high = ends(level)
        if len(keys) <= _IN_CACHE:
            return _outcomes(roll, _mixed(keys, site), level, low, high)
        parts = (slice(first, first + _IN_CACHE) for first in range(0, len(keys), _IN_CACHE))
        return np.concatenate(
            [
                _outcomes(roll, _mixed(keys[p], site), level[p] if low < high else low, low, high)
                for p in parts
            ]
        )

    def _luck(self, rows: Rows, site: int) -> Values:
        """The journeys' keys, moved on for each time they have been at this site before."""
        if rows.luck is None:
            frame = rows.frame
            if frame.luck is None:
                frame.luck = _of(self._keys, frame.slots)
            rows.luck = _of(frame.luck, rows.index)
        first = self._first_visit.setdefault(site, rows)
        if site not in self._visits:
            self._visits[site] = None
            return rows.luck
        if self._visits[site] is None:
            self._visits[site] = np.zeros(rows.frame.size, np.uint16)
            self._visits[site][or_all(first.index)] = 1
        visits = self._visits[site]
        before = _of(visits, rows.index).copy()
        visits[or_all(rows.index)] = before + 1
        if not before.any():
            return rows.luck
        again = _mixed(rows.luck + before * _U32(0x9E3779B9), sited(site, "again", None))
        return np.where(before, again, rows.luck)


def _outcomes(roll: Roll, luck: Values, level: Values, low: int, high: int) -> Values:
    """The quickest of several ways, which all give the same. The levels run `low` to `high`."""
    ways = roll.dice.all_ways
    if low == high:
        first, steps, is_plain = _steps(roll, low)
        if is_plain:
            luck //= _U32(2**32 // ways + 1)
            return luck.astype(first.dtype) + first
        if len(steps) < _FEW_OUTCOMES:
            return _climbed(luck, first, steps)
    else:  # rounded out, so that a few lookups serve a whole run
        low, high = low // 8 * 8, high // 8 * 8 + 7
    if ways > _FEW_WAYS or (high - low + 1) * ways > _MAX_LOOKUP:
        return roll.outcomes(_totals(roll, luck), level)
    luck //= _U32(2**32 // ways + 1)
    if low < high:
        place = luck.astype(np.uint16)
        row = level.astype(np.uint16)  # any wrap here is undone by the next line
        row -= np.uint16(low % 2**16)
        row *= np.uint16(ways)
        luck = np.add(place, row, out=place)
    return _lookup(roll, low, high).take(luck)


def _of(values: Values, index: Index | None) -> Values:
    return values if index is None else values.take(index)


def _mixed(keys: Values, site: int) -> Values:
    """A shuffle of the 32-bit numbers, different for each site."""
    mixed = keys ^ _U32(site % 2**32)
    mixed *= _U32(site >> 32 | 1)
    mixed ^= mixed >> _U32(16)
    mixed *= _U32(0x735A2D97)
    return mixed


@lru_cache(maxsize=512)
def _edges(dice: Dice) -> Values:
    """The luck at which each total after the first begins."""
    ways = dice.all_ways
    below = list(accumulate(dice.ways[:-1]))
    if ways <= _FEW_WAYS:
        return np.array([count * (2**32 // ways + 1) for count in below], _U32)
    return np.array([min((count * 2**32 + ways // 2) // ways, 2**32 - 1) for count in below], _U32)


def _totals(roll: Roll, luck: Values) -> Values:
    return roll.totals.take(_edges(roll.dice).searchsorted(luck, side="right"))


@lru_cache(maxsize=1_024)
def _steps(roll: Roll, level: int) -> tuple[Values, list[tuple[Values, Values]], bool]:
    """The lowest outcome, then each luck at which the outcome changes, and by how much.

    Last, whether it is a plain die: one whose outcome rises by 1 with each face.
    """
    outcomes = roll.outcomes(roll.totals, level)
    rises = np.diff(outcomes)
    changes = rises.nonzero()[0]
    steps = list(zip(_edges(roll.dice)[changes], rises[changes], strict=True))
    is_plain = 3 < roll.dice.all_ways == len(outcomes) <= 100 and bool((rises == 1).all())
    return outcomes[0], steps, is_plain


def _climbed(luck: Values, first: Values, steps: list[tuple[Values, Values]]) -> Values:
    """Comparisons, which for a few outcomes beat a lookup."""
    result = np.full(len(luck), first)
    for edge, rise in steps:
        past = counted(luck >= edge)
        result += past if rise == 1 else past * rise
    return result


@lru_cache(maxsize=256)
def _lookup(roll: Roll, low: int, high: int) -> Values:
    """The outcome of each way that the dice can fall, at each level in turn."""
    totals = roll.totals.repeat(roll.dice.ways)
    return roll.outcomes(totals, np.arange(low, high + 1)[:, None]).ravel()
