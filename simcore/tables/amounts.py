"""Worths and weights, as people write numbers."""

import math
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError, quoted

MAX_WORTH = 10**9

_NUMBER = re.compile(r"[+-]?(?:\d{1,20}(?:\.\d{0,25})?|\.\d{1,25})(?:e[+-]?\d{1,3})?", re.ASCII)


def parse_number(cell: str | float, column: str) -> float:
    """Read `2`, `0.5`, `0,5` or `1/3`. A whole number comes back as an integer."""
    if ratio := re.fullmatch(r"([+-]?[0-9]{1,9}) ?/ ?([1-9][0-9]{0,8})", str(cell).strip()):
        number = Fraction(int(ratio[1]), int(ratio[2]))
    else:
        number = _fraction(str(cell), column)
    if abs(number) > MAX_WORTH:
        raise InputError(f"the {column} {quoted(cell)} is too big. The limit is {MAX_WORTH:,}.")
    return int(number) if number.denominator == 1 else float(number)


def parse_weight(cell: str) -> Fraction:
    if odds := re.fullmatch(r"([0-9]{1,9}) ?(?:/|in) ?([1-9][0-9]{0,8})", cell.strip()):
        weight = Fraction(int(odds[1]), int(odds[2]))
    else:
        weight = _fraction(cell.strip().removesuffix("%").strip(), "weight")
    # A spreadsheet stores a third as 0.333333333333333.
    near = weight.limit_denominator(MAX_SPAN)
    weight = near if near and abs(near - weight) < 1e-13 else weight
    if weight <= 0:
        raise InputError(
            f"with a weight of {quoted(cell)} this row cannot come up. "
            "Give it a weight above 0, or remove it."
        )
    return weight


def check_points(weights: Sequence[str]) -> None:
    """Beside 30 or 2,5, a weight of 1.200 may be twelve hundred."""
    for cell in weights if any("." not in other for other in weights) else ():
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
            raise InputError(
                f"the weight {quoted(cell)} could be {cell.replace('.', '')} or {cell}0. "
                "Write the one you mean."
            )


def whole_faces(weights: Sequence[Fraction]) -> list[int]:
    """How many faces of one die each weight takes."""
    scale = math.lcm(*(weight.denominator for weight in weights))
    faces = [int(weight * scale) for weight in weights]
    if sum(faces) > MAX_SPAN:
        common = math.gcd(*faces)
        faces = [count // common for count in faces]
    if sum(faces) > MAX_SPAN:
        raise InputError(
            f"the weights need too big a die. Use whole numbers that add up to {MAX_SPAN:,} "
            "or less."
        )
    return faces


def _fraction(cell: str, kind: str) -> Fraction:
    tidy = unicodedata.normalize("NFKC", re.sub("[¹²³⁴-⁹]", "?", cell)).strip().lstrip("'").lower()
    text = re.sub(r"^([+-])\s+", r"\1", re.sub("[‐-―−]", "-", tidy))
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"the {kind} {quoted(cell)} could be {text.replace(',', '')} or "
            f"{text.replace(',', '.')}. Write the one you mean."
        )
    text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text):
        raise InputError(f"the {kind} {quoted(cell)} is not a number. Write it like 2 or 0.5.")
    return Fraction(text)
