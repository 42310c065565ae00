"""A group of like dice, and the ways to throw each total."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import ceil, comb, log

import numpy as np

from simcore.errors import InputError
from simcore.syntax.ast import OPERATORS

MAX_DICE = 100
MAX_SPAN = 10_000
MAX_KEPT_SIDES = 300
#: A die stops exploding once going on is less likely than this.
_LAST_EXPLOSION = 1e-13
_MOST_PAIRS = 100 * MAX_SPAN

Ways = dict[int, int]


@dataclass(frozen=True)
class Pool:
    """How a group of dice is read, whatever their number and size."""

    kind: str = "plain"
    explodes: bool = False
    keep: str = ""
    #: A comparison, if the dice that meet it are counted and not added.
    counts: str = ""

    def written(self, count: object, sides: object, extra: object) -> str:
        if self.kind == "digits":
            return "d" + "6" * int(str(count))
        # A die with 66 sides is written d066, since d66 is two d6 read as digits.
        size = (
            "F" if self.kind == "fate" else "0" * (count == 1 and sides in (66, 666)) + f"{sides}"
        )
        dice = f"{count}d{size}{'!' * self.explodes}{self.keep and self.keep + str(extra)}"
        return f"count({dice} {self.counts} {extra})" if self.counts else dice

    @lru_cache(maxsize=64)  # noqa: B019 (there are few kinds of pool)
    def ways(self, count: int, sides: int, extra: int) -> Ways:
        """`extra` is how many are kept or dropped, or what a counted die is compared with."""
        if count <= 0:
            return {0: 1}
        name = self.written(count, sides, extra)
        if count > MAX_DICE or not 1 <= sides <= MAX_SPAN // count:
            raise InputError(
                f"{name} cannot be rolled. Use 1 to {MAX_DICE} dice "
                f"whose highest total is from 1 to {MAX_SPAN:,}."
            )
        if self.kind == "digits":
            throws = product("123456", repeat=count)
            return {int("".join(throw)): 1 for throw in throws}
        if self.explodes and (sides < 2 or self.kind == "fate"):
            raise InputError(f"{name} cannot be rolled. Only dice of 2 sides or more explode.")
        if self.explodes and (self.keep or self.counts):
            raise InputError(
                f"{name} is unclear: games differ on whether an extra die joins the pool. "
                "Leave out the !, or play the extra dice with a rule."
            )
        faces = range(-1, 2) if self.kind == "fate" else range(1, sides + 1)
        if self.counts:
            hits = sum(OPERATORS[self.counts](face, extra) for face in faces)
            return _nonzero(
                {
                    n: comb(count, n) * hits**n * (sides - hits) ** (count - n)
                    for n in range(count + 1)
                }
            )
        if self.explodes:
            return _exploded(count, sides)
        if not self.keep:
            return {total + count * (faces[0] - 1): n for total, n in _summed(count, sides).items()}
        kept = min(count, extra if self.keep[0] == "k" else count - extra)
        if kept * sides > MAX_KEPT_SIDES:
            raise InputError(
                f"{name} cannot be rolled. The dice that are kept can have at most "
                f"{MAX_KEPT_SIDES} sides in all."
            )
        return _kept(count, faces[::-1] if self.keep in ("kh", "dl") else faces, kept)


def combined(sign: str, first: Ways, second: Ways) -> Ways:
    """The ways of two separate rolls, joined by an operator."""
    if len(first) * len(second) > _MOST_PAIRS:
        raise InputError("these dice have too many totals. Use fewer or smaller ones.")
    ways: Counter[int] = Counter()
    operator = OPERATORS[sign]
    for (a, a_ways), (b, b_ways) in product(first.items(), second.items()):
        ways[int(operator(a, b))] += a_ways * b_ways
    return ways


def _nonzero(ways: Ways) -> Ways:
    return {total: count for total, count in ways.items() if count}


def _summed(count: int, sides: int) -> Ways:
    # Python integers, since 100d100 has far more ways than 64 bits hold.
    ways = np.array([1], dtype=object)
    for _ in range(count):
        running = np.cumsum(np.array([*[0] * sides, *ways, *[0] * (sides - 1)], dtype=object))
        ways = running[sides:] - running[:-sides]
    return dict(enumerate(ways.tolist(), start=count))


def _exploded(count: int, sides: int) -> Ways:
    """Each die ends on a face below its highest, after some number of explosions in all."""
    most = ceil(log(_LAST_EXPLOSION, 1 / sides))
    while comb(most + count - 1, most) * (1 - 1 / sides) ** count > _LAST_EXPLOSION * sides**most:
        most += 1
    most = max(most, 3 * count // (sides - 1) + 10)
    bursts = {n * sides: comb(n + count - 1, n) * sides ** (most - n) for n in range(most + 1)}
    return combined("+", bursts, _summed(count, sides - 1))


def _kept(count: int, faces: range, keep: int) -> Ways:
    """Deal the faces best first, tracking how many dice are placed, until enough are kept."""
    if keep <= 0:
        return {0: 1}
    totals: Counter[int] = Counter()
    pools: Counter[tuple[int, int]] = Counter({(0, 0): 1})
    for worse, face in zip(range(len(faces) - 1, -1, -1), faces, strict=True):
        # With so many placed, the ways for this face to fill the hand and the rest to be worse.
        filling = [
            sum(comb(left, n) * worse ** (left - n) for n in range(keep - count + left, left + 1))
            for left in range(count, count - keep, -1)
        ]
        dealt: Counter[tuple[int, int]] = Counter()
        for (placed, total), ways in pools.items():
            totals[total + face * (keep - placed)] += ways * filling[placed]
            for more in range(keep - placed):
                dealt[placed + more, total + face * more] += ways * comb(count - placed, more)
        pools = dealt
    return _nonzero(totals)
