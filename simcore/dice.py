"""What a roll is: dice notation, and the exact chance of each total."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from math import comb

import numpy as np
from numpy.typing import NDArray

from simcore.errors import InputError, quoted

MAX_DICE = 100
MAX_KEPT_POOL = 20
MAX_KEPT_SIDES = 200
MAX_SPAN = 10_000
MAX_CONSTANT = 1_000_000

#: One group of like dice, such as `3d6`, `d%` or `2d6kh1`.
GROUP = r"(\d*)d(\d+|%)(?:k([hl]?)(\d*))?"
_TERM = re.compile(rf"([+-]?)(?:{GROUP}|(\d+))", re.ASCII)
_DIGIT_DICE = {"66": (2, 6), "666": (3, 6)}


@dataclass(frozen=True)
class Dice:
    """A roll such as `3d6+1`: its possible totals, rising, and the ways to throw each."""

    text: str
    totals: tuple[int, ...] = field(repr=False, compare=False)
    ways: tuple[int, ...] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    @cached_property
    def all_ways(self) -> int:
        return sum(self.ways)

    @cached_property
    def chances(self) -> NDArray[np.float64]:
        """The chance of each of `totals`."""
        return np.array([ways / self.all_ways for ways in self.ways])


@lru_cache(maxsize=512)
def parse_dice(text: str) -> Dice:
    """Read `d6`, `2D6`, `d%`, `d66`, `3d6+1`, `2d6kh1` or `1d8+1d4`."""
    tidy = re.sub(r"\s*([+-])\s*", r"\1", re.sub("[–−]", "-", text.strip().lower()))
    terms = list(_TERM.finditer(tidy)) if len(tidy) <= 40 else []
    if (
        "".join(term[0] for term in terms) != tidy
        or not any(term[3] for term in terms)
        or not all(term[1] for term in terms[1:])
    ):
        raise InputError(
            f"{quoted(text)} is not a roll of dice. Write it like d6, 3d6+1, d%, d66 or 2d6kh1."
        )
    ways = {0: 1}
    written = ""
    for term in terms:
        name, faces = _constant(term[6]) if term[6] else _group(term)
        sign = -1 if term[1] == "-" else 1
        if len(ways) * len(faces) > 100 * MAX_SPAN:
            raise InputError(f"{quoted(text)} has too many totals. Use fewer or smaller dice.")
        ways = _added(ways, {sign * face: count for face, count in faces.items()})
        written += term[1] + name
    totals = tuple(sorted(ways))
    return Dice(written.lstrip("+"), totals, tuple(ways[total] for total in totals))


def plain_die(sides: int) -> Dice:
    """One die numbered from 1, whatever its size."""
    return parse_dice(f"1d{_size(1, sides)}")


def _size(count: int, sides: int) -> str:
    """A die with 66 sides is written `d066`, since `d66` is two d6 read as digits."""
    return f"0{sides}" if count == 1 and str(sides) in _DIGIT_DICE else str(sides)


def _constant(digits: str) -> tuple[str, dict[int, int]]:
    if int(digits) > MAX_CONSTANT:
        raise InputError(f"{digits} is too much to add to dice. The most is {MAX_CONSTANT:,}.")
    return str(int(digits)), {int(digits): 1}


def _group(term: re.Match[str]) -> tuple[str, dict[int, int]]:
    count, size, end, keep = int(term[2] or 1), term[3], term[4], term[5]
    if size in _DIGIT_DICE and count == 1 and end is None:
        digits, sides = _DIGIT_DICE[size]
        throws = product(range(1, sides + 1), repeat=digits)
        return f"d{size}", {int("".join(map(str, throw))): 1 for throw in throws}
    sides = 100 if size in ("%", "00") else int(size)
    name = f"{count}d{_size(count, sides)}"
    if not (1 <= count <= MAX_DICE and 1 <= count * sides <= MAX_SPAN):
        raise InputError(
            f"{name} cannot be rolled. Use 1 to {MAX_DICE} dice "
            f"whose highest total is from 1 to {MAX_SPAN:,}."
        )
    if end is None:
        return name, _summed(count, sides)
    kept = int(keep or 1)
    if not (1 <= kept <= count <= MAX_KEPT_POOL and count * sides <= MAX_KEPT_SIDES):
        raise InputError(
            f"{quoted(term[0])} cannot be rolled. Keep from 1 die to all of them, in a pool of "
            f"at most {MAX_KEPT_POOL} dice and {MAX_KEPT_SIDES} sides in all."
        )
    return f"{name}k{end or 'h'}{kept}", _kept(count, sides, kept, highest=end != "l")


def _added(first: dict[int, int], second: dict[int, int]) -> dict[int, int]:
    ways: Counter[int] = Counter()
    for (a, a_ways), (b, b_ways) in product(first.items(), second.items()):
        ways[a + b] += a_ways * b_ways
    return ways


def _summed(count: int, sides: int) -> dict[int, int]:
    # Python integers, since 100d100 has far more ways than 64 bits hold.
    ways = np.array([1], dtype=object)
    for _ in range(count):
        running = np.cumsum(np.array([*[0] * sides, *ways, *[0] * (sides - 1)], dtype=object))
        ways = running[sides:] - running[:-sides]
    return dict(enumerate(ways.tolist(), start=count))


def _kept(count: int, sides: int, keep: int, highest: bool) -> dict[int, int]:
    """Deal the faces best first, tracking how many dice are placed and their kept total."""
    pools: Counter[tuple[int, int]] = Counter({(0, 0): 1})
    for face in range(sides, 0, -1) if highest else range(1, sides + 1):
        dealt: Counter[tuple[int, int]] = Counter()
        for (placed, total), ways in pools.items():
            for showing in range(count - placed + 1):
                gain = face * min(showing, max(0, keep - placed))
                dealt[placed + showing, total + gain] += ways * comb(count - placed, showing)
        pools = dealt
    return {total: ways for (placed, total), ways in pools.items() if placed == count}
