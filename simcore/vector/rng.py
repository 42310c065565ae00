"""Random numbers, and the dice that they roll.

The generator is counter-based (Salmon and others, 2011): a journey's random bits are a hash of the
seed, its number and a site, which is a place in the rules. So no result depends on what else is in
the batch, and two scenarios get common random numbers. Bits become outcomes by inverse transform.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Array, Floats, fitting, reach
from simcore.dice.distribution import Dice
from simcore.dice.pools import Pool
from simcore.vector.columns import FEW_STEPS, Column, Value, step_function, translate_bytes

RandomBits = NDArray[np.uint32]

#: Dice with fewer ways than this go by the top 24 bits, so that 32 can hold their product.
#: No chance is off by more than 6 in 100 million.
_FEW_WAYS = 256
#: A guide has an entry for each value of the top bits.
_GUIDE_BITS = 12
#: For so few rolls, a binary search is quickest.
_FEW_TO_SEARCH = 150
_EIGHT, _TWENTY_FOUR = np.array(8, np.uint32), np.array(24, np.uint32)


class Categorical:
    """Outcomes in the order of the roll, so that common random numbers survive an edited table."""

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
    def edges(self) -> RandomBits:
        """The bits at which each outcome after the first begins."""
        ways, below = self.all_ways, accumulate(self.ways[:-1])
        if ways < _FEW_WAYS:
            return np.array([-(-count * 2**24 // ways) << 8 for count in below], np.uint32)
        return np.array([min(-(-count * 2**32 // ways), 2**32 - 1) for count in below], np.uint32)

    def rolled(self, bits: RandomBits) -> Value:
        """It overwrites `bits`."""
        if self.low == self.high:
            return self.low
        if len(bits) <= _FEW_TO_SEARCH:
            found = self.outcomes.take(self.edges.searchsorted(bits, "right"))
            return Column(found, self.low, self.high)
        return Column(self._quickest(bits), self.low, self.high)

    @cached_property
    def _quickest(self) -> Callable[[RandomBits], Array]:
        """The quickest sampler for this shape. All map the same bits to the same outcome."""
        outcomes, ways = self.outcomes, np.array(min(self.all_ways, _FEW_WAYS), np.uint32)
        rises, start = np.diff(outcomes), np.array(outcomes[0])
        is_few = self.all_ways < _FEW_WAYS
        if len(rises) <= (FEW_STEPS // 2 if is_few else FEW_STEPS + 2):
            steps = list(zip(self.edges, rises, strict=True))
            return lambda bits: step_function(bits, start, steps)
        if not is_few:
            return lambda bits: guide_table((self,)).rolled(bits, None)
        if self.all_ways == len(outcomes) and (rises == 1).all():

            def counted(bits: RandomBits) -> Array:
                faces = _scaled(bits, ways).astype(start.dtype)
                return np.add(faces, start, out=faces) if start else faces

            return counted
        by_way = outcomes.repeat(self.ways)
        if by_way.itemsize > 1:
            return lambda bits: by_way.take(_scaled(bits, ways).view(np.int32))
        table = np.resize(by_way, 256).tobytes()
        return lambda bits: translate_bytes(_scaled(bits, ways).astype(np.uint8), table)


def _scaled(bits: RandomBits, ways: RandomBits) -> RandomBits:
    """One of a few equally likely numbers from 0, by multiply and shift (Lemire, 2019)."""
    bits >>= _EIGHT
    bits *= ways
    bits >>= _TWENTY_FOUR
    return bits


class GuideTable:
    """Several rolls at once.

    A guide table (Chen and Asau, 1974) settles nearly all, and a search the rest.
    """

    def __init__(self, rolls: Sequence[Categorical]) -> None:
        self._starts = np.concatenate(
            [(number << 32) + np.append(0, odds.edges) for number, odds in enumerate(rolls)]
        )
        outcomes = np.concatenate([odds.outcomes for odds in rolls], dtype=np.int64)
        self._outcomes = outcomes.astype(fitting(reach(outcomes) + 1))
        self._unsure = self._outcomes.max() + 1
        self._index_bits = _GUIDE_BITS if len(rolls) <= 256 else 4
        firsts = np.arange(len(rolls) << self._index_bits, dtype=np.int64) << (
            32 - self._index_bits
        )
        low, high = self._place(firsts), self._place(firsts + (2 ** (32 - self._index_bits) - 1))
        self._guide = np.where(low == high, self._outcomes.take(low), self._unsure)

    def _place(self, keys: NDArray[np.int64]) -> NDArray[np.intp]:
        return self._starts.searchsorted(keys, side="right") - 1

    def rolled(self, bits: RandomBits, which: NDArray[np.uint32] | None) -> Array:
        """`which` numbers each journey's roll, and is overwritten."""
        places = bits >> np.uint32(32 - self._index_bits)
        if which is not None:
            places += np.left_shift(which, np.uint32(self._index_bits), out=which)
        found = self._guide.take(places.view(np.int32))
        unsure = (found == self._unsure).nonzero()[0]
        keys = (places.take(unsure).astype(np.int64) >> self._index_bits << 32) + bits.take(unsure)
        found[unsure] = self._outcomes.take(self._place(keys))
        return found


guide_table = lru_cache(maxsize=64)(GuideTable)


def one_die(bits: RandomBits, sides: Column) -> Value:
    """What `Categorical` gives for a plain die, where its size differs from journey to journey."""
    if sides.high < _FEW_WAYS:
        faces = _scaled(bits, sides.values.astype(np.uint32))
    else:
        wide = sides.values.astype(np.int64)
        faces = np.where(wide < _FEW_WAYS, (bits >> _EIGHT) * wide >> 24, bits * wide >> 32)
    found = faces.astype(fitting(sides.high))
    found += 1
    return Column(found, 1, sides.high)


@lru_cache(maxsize=4_096)
def pool_odds(pool: Pool, numbers: tuple[int, ...]) -> Categorical:
    ways = sorted(pool.ways(*numbers).items())
    return Categorical([total for total, _ in ways], [count for _, count in ways])


@lru_cache(maxsize=4_096)
def dice_odds(dice: Dice, cuts: tuple[int, ...] | None = None, first: int = 0) -> Categorical:
    """The totals; or the rows, counted from `first`, given where each but the first begins."""
    if cuts is None:
        return Categorical(dice.totals, dice.ways)
    return Categorical(
        (np.searchsorted(cuts, dice.totals, side="right") + first).tolist(), dice.ways
    )


#: Journey numbers are 32 bits.
MAX_JOURNEYS = 4_000_000_000

_BITS = 2**64 - 1
_SPREAD, _SHIFT = np.array(0x735A2D97, np.uint32), np.array(16, np.uint32)


@lru_cache(maxsize=65_536)
def site_of(label: str, number: int = 0, outer: int = 0) -> int:
    """A place in the rules: 64 well-mixed bits."""
    return _mix64(outer + zlib.crc32(label.encode()) + (number + 1 << 32))


def nested_site(outer: int, site: int) -> int:
    """The place of a call, or of a loop's round, inside another."""
    return (outer * 0xD1342543DE82EF95 + site) & _BITS


def round_site(number: int) -> int:
    return (number + 1) * 0x9E3779B97F4A7C15


def keys_of(seed: int, journeys: range | RandomBits) -> RandomBits:
    """A number for each journey, from which all its random bits are made."""
    if isinstance(journeys, range):
        journeys = np.arange(journeys.start, journeys.stop, dtype=np.uint32)
    return random_bits(random_bits(journeys, site_of("seed", 0, seed)), site_of("keys", 0, seed))


def random_bits(keys: RandomBits, site: int) -> RandomBits:
    """A shuffle of the 32-bit numbers, different for each site."""
    flips, factor = _constants_at(site)
    mixed = keys ^ flips
    mixed *= factor
    mixed ^= mixed >> _SHIFT
    mixed *= _SPREAD
    return mixed


@lru_cache(maxsize=8_192)
def _constants_at(site: int) -> tuple[RandomBits, RandomBits]:
    site = _mix64(site)
    return np.array(site & 0xFFFFFFFF, np.uint32), np.array(site >> 32 | 1, np.uint32)


def _mix64(bits: int) -> int:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> 30)) * factor & _BITS
    return bits ^ (bits >> 31)
