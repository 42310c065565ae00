"""A group of like dice, and the ways to throw each total."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import product
from math import ceil, comb, gcd, log

import numpy as np

from simcore.errors import InputError
from simcore.syntax.ast import DIGIT_DICE, OPERATORS, Reroll

MAX_DICE = 100
MAX_SPAN = 10_000
MAX_KEPT_SIDES = 300
#: A die stops exploding once going on is less likely than this.
LAST_EXPLOSION = 1e-13
_MAX_PAIRS = 100 * MAX_SPAN

Ways = dict[int, int]


@dataclass(frozen=True)
class Pool:
    """How a group of dice is read, whatever their number and size."""

    kind: str = "plain"
    explodes: bool = False
    keep: str = ""
    #: A comparison, if the dice that meet it are counted and not added.
    counts: str = ""
    #: As in `DiceExpr`.
    compounds: bool = False
    reroll: Reroll | None = None
    faces: tuple[int, ...] = ()

    def written(self, count: object, sides: object, extra: object) -> str:
        if self.kind == "digits":
            return "d" + "6" * int(str(count))
        # A die with 66 sides is written d066, since d66 is two d6 read as digits.
        size = "0" * (str(sides) in DIGIT_DICE) + f"{sides}"
        if self.faces in DIGIT_DICE.values():
            size = str(self.faces[-1])
        elif self.faces or self.kind == "fate":
            size = f"{{{','.join(map(str, self.faces))}}}" if self.faces else "F"
        explosion = "!" * (self.explodes + self.compounds)
        dice = f"{count}d{size}{self.reroll or ''}{explosion}{self.keep and self.keep + str(extra)}"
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
        die = self._die(name, sides)
        kept = min(count, {"k": extra, "d": count - extra, "": count}[self.keep[:1]])
        if self.explodes:
            self._check_explosion(name, sides)
            if not self.counts and kept == count:
                return _exploded(count, sides)
            die = _exploded(1, sides)
        if self.counts:
            hits = sum(ways for face, ways in die.items() if OPERATORS[self.counts](face, extra))
            misses = sum(die.values()) - hits
            binomial = (comb(count, n) * hits**n * misses ** (count - n) for n in range(count + 1))
            return _nonzero(dict(enumerate(binomial)))
        if not self.keep:
            if self.faces or self.reroll:
                return _convolved(name, count, die)
            return {total + count * (min(die) - 1): n for total, n in _summed(count, sides).items()}
        if kept * sides > MAX_KEPT_SIDES:
            raise InputError(
                f"{name} cannot be rolled. The dice that are kept can have at most "
                f"{MAX_KEPT_SIDES} sides in all."
            )
        if (self.faces or self.explodes) and _work_to_keep(die, kept) > _MAX_PAIRS * 3:
            raise InputError(f"{name} has too many totals. Keep fewer dice, or smaller ones.")
        return _kept(count, sorted(die.items(), reverse=self.keep in ("kh", "dl")), kept)

    def _die(self, name: str, sides: int) -> Ways:
        """The ways for one die to end on each face, after any reroll."""
        die = Counter(self.faces or (range(-1, 2) if self.kind == "fate" else range(1, sides + 1)))
        if not self.reroll:
            return die
        sign, target, once = self.reroll
        standing = {face: n for face, n in die.items() if not OPERATORS[sign](face, target)}
        if once:
            rerolled = sides - sum(standing.values())
            return {face: standing.get(face, 0) * sides + rerolled * n for face, n in die.items()}
        if not standing:
            raise InputError(f"{name} rerolls every face for ever. Leave some face to stand.")
        return standing

    def _check_explosion(self, name: str, sides: int) -> None:
        if sides < 2 or self.kind == "fate" or self.faces:
            raise InputError(
                f"{name} cannot be rolled. Only numbered dice of 2 sides or more explode."
            )
        if self.reroll:
            raise InputError(
                f"{name} is unclear: games differ on whether an extra die is rerolled. Leave out "
                "the ! or the reroll, or play the extra dice with a rule."
            )
        if (self.keep or self.counts) and not self.compounds:
            raise InputError(
                f"{name} is unclear: games differ on whether an extra die joins the pool. If it "
                f"adds to the die that made it, write {name.replace('!', '!!', 1)}. If not, play "
                "the extra dice with a rule."
            )


def combined(sign: str, first: Ways, second: Ways) -> Ways:
    """The ways of two separate rolls, joined by an operator."""
    if len(first) * len(second) > _MAX_PAIRS:
        raise InputError("these dice have too many totals. Use fewer or smaller ones.")
    ways: Counter[int] = Counter()
    operator = OPERATORS[sign]
    for (a, a_ways), (b, b_ways) in product(first.items(), second.items()):
        ways[int(operator(a, b))] += a_ways * b_ways
    return ways


def _nonzero(ways: Ways) -> Ways:
    return {total: count for total, count in ways.items() if count}


def _summed(count: int, sides: int) -> Ways:
    """Convolution with a plain die, as a difference of running sums."""
    # Python integers, since 100d100 has far more ways than 64 bits hold.
    ways = np.array([1], dtype=object)
    for _ in range(count):
        running = np.cumsum(np.array([*[0] * sides, *ways, *[0] * (sides - 1)], dtype=object))
        ways = running[sides:] - running[:-sides]
    return dict(enumerate(ways.tolist(), start=count))


def _convolved(name: str, count: int, die: Ways) -> Ways:
    """The sum of dice whose faces are not all equally likely."""
    step = gcd(*(face - min(die) for face in die)) or 1
    totals = min(count * (max(die) - min(die)) // step + 1, comb(count + len(die) - 1, count))
    if count * len(die) * totals > 3 * _MAX_PAIRS and count > 1:
        raise InputError(f"{name} has too many totals. Use fewer or smaller dice.")
    return reduce(partial(combined, "+"), [die] * count)


def _exploded(count: int, sides: int) -> Ways:
    """The explosions in all are negative binomial, and each die then ends below its top face."""
    most = ceil(log(LAST_EXPLOSION, 1 / sides))
    while comb(most + count - 1, most) * (1 - 1 / sides) ** count > LAST_EXPLOSION * sides**most:
        most += 1
    most = max(most, 3 * count // (sides - 1) + 10)
    bursts = {n * sides: comb(n + count - 1, n) * sides ** (most - n) for n in range(most + 1)}
    return combined("+", bursts, _summed(count, sides - 1))


def _work_to_keep(die: Ways, keep: int) -> int:
    """About how many steps `_kept` takes."""
    totals = min(keep * (max(die) - min(die) + 1), comb(keep + len(die), max(keep - 1, 0)))
    return len(die) * totals * keep * keep // 12


def _kept(count: int, die: list[tuple[int, int]], keep: int) -> Ways:
    """The sum of the best `keep` dice. `die` lists each face and its ways, best first.

    Dynamic programming over the faces in order, as in Liu, "Icepool: Efficient Computation of
    Dice Pool Probabilities" (AIIDE 2022). A state is the number of dice placed and their total.
    """
    if keep <= 0:
        return {0: 1}
    totals: Counter[int] = Counter()
    pools: Counter[tuple[int, int]] = Counter({(0, 0): 1})
    worse = sum(weight for _, weight in die)
    for face, weight in die:
        worse -= weight
        # For each number placed: the ways for this face to fill the hand, and the rest to be worse.
        filling = [
            sum(
                comb(left, n) * weight**n * worse ** (left - n)
                for n in range(keep - count + left, left + 1)
            )
            for left in range(count, count - keep, -1)
        ]
        showing = [[comb(count - p, n) * weight**n for n in range(keep - p)] for p in range(keep)]
        dealt: Counter[tuple[int, int]] = Counter()
        for (placed, total), ways in pools.items():
            totals[total + face * (keep - placed)] += ways * filling[placed]
            for more, choices in enumerate(showing[placed]):
                dealt[placed + more, total + face * more] += ways * choices
        pools = dealt
    return _nonzero(totals)
