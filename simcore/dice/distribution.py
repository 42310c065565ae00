"""What a roll is: a formula of dice, and the exact chance of each total."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial, reduce
from itertools import product
from math import lcm, prod

import numpy as np

from simcore.arrays import LIMIT, Floats
from simcore.dice.pools import MAX_SPAN, Pool, Ways, combined
from simcore.errors import InputError, quoted
from simcore.syntax.ast import (
    COMPARISONS,
    CallExpr,
    CountExpr,
    DiceExpr,
    Node,
    NumberExpr,
    OpExpr,
    walk,
)
from simcore.syntax.lint import lint_node, translation
from simcore.syntax.parser import parse_formula

MAX_CONSTANT = 1_000_000
_MAX_LENGTH = 400
_MAX_POOLS = 200
_TIGHT = {"+": 1, "-": 1, "*": 2, "//": 2, "%": 2}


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
    def chances(self) -> Floats:
        """The chance of each of `totals`."""
        return np.array([ways / self.all_ways for ways in self.ways])


@lru_cache(maxsize=512)
def parse_dice(text: str) -> Dice:
    """Read any formula of dice and whole numbers, such as `d66`, `4d6dl1` or `1d6*10+1d6`."""
    tree = _tree(text)
    try:
        ways = _ways(tree)
    except ZeroDivisionError:
        raise InputError(f"{quoted(text)} can divide by zero.") from None
    if len(ways) > 10 * MAX_SPAN or max(map(abs, ways)) > LIMIT:
        raise InputError(f"{quoted(text)} has too many totals. Use fewer or smaller dice.")
    totals = tuple(sorted(ways))
    return Dice(_written(tree), totals, tuple(ways[total] for total in totals))


def _tree(text: str) -> Node:
    advice = "Write it like d6, 3d6+1, d%, d66, 1d6!, 4dF, 4d6dl1, 2d6r1 or d{1,1,2}."
    if len(text) <= _MAX_LENGTH:
        try:
            tree = parse_formula(text).tree
        except InputError as error:
            if re.search(r"\dro?[<>]|d\{", text, re.IGNORECASE):
                raise InputError(f"{quoted(text)}: {error}") from None
        else:
            if _is_roll(tree):
                return tree
        starts = [0, *(found.start() for found in re.finditer(r"(?<![\w{])\d*d\d|\{", text))]
        if other := next(filter(None, (translation(text[n:], not n) for n in starts)), ""):
            advice = other[0].upper() + other[1:]
    raise InputError(f"{quoted(text)} is not a roll of dice. {advice}")


def dice_notes(text: str) -> list[str]:
    """What a reader who knows other dice rollers may have meant by this roll."""
    nodes = list(walk(_tree(text)))
    notes = [lint_node(node) or _total_or_count(node) for node in nodes]
    return [note[0].upper() + note[1:] for note in dict.fromkeys(notes) if note]


def _total_or_count(node: Node) -> str:
    match node:
        case OpExpr((sign,), (DiceExpr(NumberExpr(n), NumberExpr(sides)) as dice, NumberExpr(to))):
            if sign in COMPARISONS and n > 1 and to <= sides and not dice.keep:
                return (
                    "this compares the total. To count the dice that pass, write "
                    f"count({dice.at.words} {sign} {to})."
                )
    return ""


def plain_die(sides: int) -> Dice:
    """One die numbered from 1, whatever its size."""
    return parse_dice(Pool().written(1, sides, 0))


def pool_of(node: DiceExpr | CountExpr) -> tuple[Pool, tuple[Node, Node, Node]]:
    """The kind of pool, and the formulas for the three numbers that `Pool.ways` takes."""
    throw, sign = (node.throw, node.sign) if isinstance(node, CountExpr) else (node, "")
    extra = node.target if isinstance(node, CountExpr) else throw.kept
    match throw:
        case DiceExpr(NumberExpr(count), keep=keep, kept=NumberExpr(kept)) if keep:
            if not 1 <= (kept if keep[0] == "k" else count - kept) <= count:
                raise InputError(
                    f"{throw.at.words} cannot be rolled. Keep from 1 die to all of them."
                )
    pool = Pool(
        throw.kind, throw.explodes, throw.keep, sign, throw.compounds, throw.reroll, throw.faces
    )
    return pool, (throw.count, throw.sides, extra)


def _is_roll(tree: Node) -> bool:
    for node in walk(tree):
        match node:
            case NumberExpr(int(value)) if abs(value) > MAX_CONSTANT:
                raise InputError(f"{value} is too much for dice. The most is {MAX_CONSTANT:,}.")
            case DiceExpr(NumberExpr(0)) | OpExpr(("/" | "in" | "not in",)):
                return False
            case (
                NumberExpr(int()) | DiceExpr() | CountExpr() | OpExpr((_,)) | CallExpr("abs", (_,))
            ):
                pass
            case _:
                return False
    return any(isinstance(node, DiceExpr) for node in walk(tree))


def _ways(node: Node) -> Ways:
    match node:
        case NumberExpr(value):
            return {int(value): 1}
        case DiceExpr() | CountExpr():
            pool, numbers = pool_of(node)
            sizes = [_ways(number) for number in numbers]
            if prod(map(len, sizes)) > _MAX_POOLS:
                raise InputError("these dice come in too many sizes. Use fewer or smaller ones.")
            return _mixed(
                [
                    (prod(ways for _, ways in size), pool.ways(*(number for number, _ in size)))
                    for size in product(*(size.items() for size in sizes))
                ]
            )
        case CallExpr(_, (part,)):
            return _mixed([(ways, {abs(total): 1}) for total, ways in _ways(part).items()])
        case OpExpr(("not",), (part,)):
            return combined("==", _ways(part), {0: 1})
        case OpExpr(("if",), (test, *answers)):
            held = combined("==", _ways(test), {0: 1})
            return _mixed([(ways, _ways(answers[fails])) for fails, ways in held.items()])
    assert isinstance(node, OpExpr)
    return reduce(partial(combined, node.signs[0]), map(_ways, node.parts))


def _mixed(rolls: list[tuple[int, Ways]]) -> Ways:
    """One of several rolls, each made in so many ways."""
    common = lcm(*(sum(roll.values()) for _, roll in rolls))
    mixed: Counter[int] = Counter()
    for weight, roll in rolls:
        scale = weight * common // sum(roll.values())
        mixed.update({total: ways * scale for total, ways in roll.items()})
    return mixed


def _written(node: Node, tightness: int = 0) -> str:
    """One spelling for each roll, so that `D6` and `1d6` are the same dice."""
    match node:
        case NumberExpr(value):
            return f"({value})" if value < 0 and tightness else str(value)
        case DiceExpr() | CountExpr():
            pool, numbers = pool_of(node)
            return pool.written(
                *(n.value if isinstance(n, NumberExpr) else f"({_written(n)})" for n in numbers)
            )
        case CallExpr(name, parts) | OpExpr(("min" | "max" as name,), parts):
            return f"{name}({','.join(map(_written, parts))})"
        case OpExpr((sign,), (left, right)) if sign in _TIGHT:
            precedence = _TIGHT[sign]
            text = _written(left, precedence) + sign + _written(right, precedence + 1)
            return f"({text})" if precedence < tightness else text
    assert isinstance(node, OpExpr)
    sign, words = node.signs[0], [_written(part, 1) for part in node.parts]
    if sign == "if":
        text = "{1} if {0} else {2}".format(*words)
    else:
        text = f"not {words[0]}" if sign == "not" else f" {sign} ".join(words)
    return f"({text})" if tightness else text
