"""The outcomes of a roll and their chances, and how 32 bits of luck pick one."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Floats, fitting, reach
from simcore.dice.distribution import Dice
from simcore.dice.pools import Pool
from simcore.vector.columns import Column, Value
from simcore.vector.lookups import FEW_STEPS, climbed, translated

Luck = NDArray[np.uint32]

#: Dice with fewer ways than this go by the luck's top 24 bits, so that 32 can hold their product.
#: No chance is off by more than 6 in 100 million.
_FEW_WAYS = 256
#: A guide has an entry for each value of the luck's top bits.
_GUIDE_BITS = 12
_EIGHT, _TWENTY_FOUR = np.uint32(8), np.uint32(24)


class Odds:
    """Outcomes in the order of the roll, so that shared luck survives an edited table."""

    def __init__(self, outcomes: Sequence[int], ways: Sequence[int]) -> None:
        pairs = groupby(zip(outcomes, ways, strict=True), key=lambda pair: pair[0])
        runs = [(outcome, sum(count for _, count in run)) for outcome, run in pairs]
        self.ways = [count for _, count in runs]
        self.all_ways = sum(self.ways)
        numbers = np.array([outcome for outcome, _ in runs])
        self.outcomes = numbers.astype(fitting(reach(numbers)))
        self.low, self.high = int(numbers.min()), int(numbers.max())

    @cached_property
    def chances(self) -> Floats:
        return np.array([ways / self.all_ways for ways in self.ways])

    @cached_property
    def edges(self) -> Luck:
        """The luck at which each outcome after the first begins."""
        ways, below = self.all_ways, accumulate(self.ways[:-1])
        if ways < _FEW_WAYS:
            return np.array([-(-count * 2**24 // ways) << 8 for count in below], np.uint32)
        return np.array([min(-(-count * 2**32 // ways), 2**32 - 1) for count in below], np.uint32)

    def rolled(self, luck: Luck) -> Value:
        """This uses up `luck`."""
        if self.low == self.high:
            return self.low
        return Column(self._quickest(luck), self.low, self.high)

    @cached_property
    def _quickest(self) -> Callable[[Luck], Array]:
        """One of several ways, which all give the same."""
        outcomes, ways = self.outcomes, np.uint32(min(self.all_ways, _FEW_WAYS))
        rises, start = np.diff(outcomes), outcomes[0]
        is_few = self.all_ways < _FEW_WAYS
        if len(rises) <= (FEW_STEPS // 2 if is_few else FEW_STEPS + 2):
            steps = list(zip(self.edges, rises, strict=True))
            return lambda luck: climbed(luck, start, steps)
        if not is_few:
            return lambda luck: guide_to((self,)).rolled(luck, None)
        if self.all_ways == len(outcomes) and (rises == 1).all():

            def counted(luck: Luck) -> Array:
                faces = _way(luck, ways).astype(start.dtype)
                return np.add(faces, start, out=faces) if start else faces

            return counted
        by_way = outcomes.repeat(self.ways)
        if by_way.itemsize > 1:
            return lambda luck: by_way.take(_way(luck, ways).view(np.int32))
        table = np.resize(by_way, 256).tobytes()
        return lambda luck: translated(_way(luck, ways).astype(np.uint8), table)


def _way(luck: Luck, ways: np.uint32 | Luck) -> Luck:
    """Which of a few equal ways the dice fall, from 0."""
    luck >>= _EIGHT
    luck *= ways
    luck >>= _TWENTY_FOUR
    return luck


class Guide:
    """Several rolls at once. The top bits of the luck settle nearly all; a search, the rest."""

    def __init__(self, rolls: Sequence[Odds]) -> None:
        self._starts = np.concatenate(
            [(number << 32) + np.append(0, odds.edges) for number, odds in enumerate(rolls)]
        )
        outcomes = np.concatenate([odds.outcomes for odds in rolls], dtype=np.int64)
        self._outcomes = outcomes.astype(fitting(reach(outcomes) + 1))
        self._unsure = self._outcomes.max() + 1
        self._bits = _GUIDE_BITS if len(rolls) <= 256 else 4
        firsts = np.arange(len(rolls) << self._bits, dtype=np.int64) << (32 - self._bits)
        low, high = self._place(firsts), self._place(firsts + (2 ** (32 - self._bits) - 1))
        self._guide = np.where(low == high, self._outcomes.take(low), self._unsure)

    def _place(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        return self._starts.searchsorted(keys, side="right") - 1

    def rolled(self, luck: Luck, which: NDArray[np.uint32] | None) -> Array:
        """`which` numbers each journey's roll, and is used up."""
        places = luck >> np.uint32(32 - self._bits)
        if which is not None:
            places += np.left_shift(which, np.uint32(self._bits), out=which)
        found = self._guide.take(places.view(np.int32))
        unsure = (found == self._unsure).nonzero()[0]
        keys = (places.take(unsure).astype(np.int64) >> self._bits << 32) + luck.take(unsure)
        found[unsure] = self._outcomes.take(self._place(keys))
        return found


guide_to = lru_cache(maxsize=64)(Guide)


def one_die(luck: Luck, sides: Column) -> Value:
    """What `Odds` gives for a plain die, where its size differs from journey to journey."""
    if sides.high < _FEW_WAYS:
        faces = _way(luck, sides.values.astype(np.uint32))
    else:
        wide = sides.values.astype(np.int64)
        faces = np.where(wide < _FEW_WAYS, (luck >> _EIGHT) * wide >> 24, luck * wide >> 32)
    found = faces.astype(fitting(sides.high))
    found += 1
    return Column(found, 1, sides.high)


@lru_cache(maxsize=4_096)
def pool_odds(pool: Pool, numbers: tuple[int, ...]) -> Odds:
    ways = sorted(pool.ways(*numbers).items())
    return Odds([total for total, _ in ways], [count for _, count in ways])


@lru_cache(maxsize=4_096)
def dice_odds(dice: Dice, cuts: tuple[int, ...] | None = None, first: int = 0) -> Odds:
    """The totals; or the rows, counted from `first`, given where each but the first begins."""
    if cuts is None:
        return Odds(dice.totals, dice.ways)
    return Odds((np.searchsorted(cuts, dice.totals, side="right") + first).tolist(), dice.ways)
