"""Luck is a hash of the seed, the journey's number and a place in the rules.

So no result depends on what else is in the batch, and two scenarios share their luck.
"""

import zlib
from functools import lru_cache

import numpy as np

from simcore.vector.odds import Luck

#: Journey numbers are 32 bits.
MAX_JOURNEYS = 4_000_000_000

_BITS = 2**64 - 1
_SPREAD, _SHIFT = np.uint32(0x735A2D97), np.uint32(16)


@lru_cache(maxsize=65_536)
def site_of(label: str, number: int = 0, outer: int = 0) -> int:
    """A place in the rules: 64 well-mixed bits."""
    return _stirred(outer + zlib.crc32(label.encode()) + (number + 1 << 32))


def within(outer: int, site: int) -> int:
    """The place of a call, or of a loop's round, inside another."""
    return (outer * 0xD1342543DE82EF95 + site) & _BITS


def round_site(number: int) -> int:
    return (number + 1) * 0x9E3779B97F4A7C15


def keys_of(seed: int, journeys: range | Luck) -> Luck:
    """A number for each journey, from which all its luck is made."""
    if isinstance(journeys, range):
        journeys = np.arange(journeys.start, journeys.stop, dtype=np.uint32)
    return luck_at(luck_at(journeys, site_of("seed", 0, seed)), site_of("keys", 0, seed))


def luck_at(keys: Luck, site: int) -> Luck:
    """A shuffle of the 32-bit numbers, different for each site."""
    site = _stirred(site)
    mixed = keys ^ np.uint32(site & 0xFFFFFFFF)
    mixed *= np.uint32(site >> 32 | 1)
    mixed ^= mixed >> _SHIFT
    mixed *= _SPREAD
    return mixed


def _stirred(bits: int) -> int:
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> 30)) * factor & _BITS
    return bits ^ (bits >> 31)
