"""Figures in words, to no more digits than they deserve."""

import math

import numpy as np

from simcore.stats.summary import Estimate, Estimates

UNKNOWN = "–"
#: Rounding may make an interval this many times as wide, and no more.
_MOST_WIDENING = 1.2


def number(value: float, digits: int | None = None, sign: str = "") -> str:
    """To `digits` decimals, or else to about three significant figures with no trailing zeros."""
    if math.isnan(value):
        return UNKNOWN
    if math.isinf(value):
        return "never" if value > 0 else "-inf"
    if digits is not None:
        return f"{round(value, digits) + 0.0:{sign if round(value, digits) else ''},.{digits}f}"
    text = number(value, _decimals(value, 3), sign)
    return text.rstrip("0").rstrip(".") if "." in text else text


def _decimals(size: float, significant: int) -> int:
    is_sized = size and math.isfinite(size)
    return min(12, max(0, significant - 1 - math.floor(math.log10(abs(size))))) if is_sized else 0


def _digits(estimate: Estimate, scale: float = 1) -> int | None:
    """As far as the first digit of the interval's width. An exact figure gets three or so."""
    if not estimate.half_width > 0:
        return None
    digits = _decimals(estimate.half_width * scale * 2, 1)
    is_inside = estimate.low <= round(estimate.value * scale, digits) / scale <= estimate.high
    return digits if is_inside else digits + 1


def percent(share: float, digits: int | None = None) -> str:
    """Never 0% or 100% for what is only nearly so."""
    if math.isnan(share):
        return UNKNOWN
    gap = float(f"{100 * min(share, 1 - share):.2g}")
    if gap < 1e-7:
        return f"{round(100 * share)}%"
    if digits is None:
        digits = _decimals(gap, 2 if gap >= (0.1 if share < 0.5 else 1) else 1)
    return f"{number(100 * share, max(digits, _decimals(gap, 1)))}%"


def rounded(estimate: Estimate, is_share: bool = False, sign: str = "") -> str:
    if is_share and sign:
        points = number(100 * estimate.value, _digits(estimate, 100), sign)
        return points if points == UNKNOWN else f"{points} points"
    if is_share:
        digits = _digits(estimate, 100)
        return percent(estimate.value, 1 if digits is None else digits)
    return number(estimate.value, None if estimate.value % 1 == 0 else _digits(estimate), sign)


def brief(estimate: Estimate, is_share: bool = False) -> str:
    """For a sentence: as `rounded`, but to no more than three significant figures or so."""
    if not estimate.half_width > 0:
        return rounded(estimate, is_share)
    half = max(estimate.half_width, 0.0005 if is_share else abs(estimate.value) / 2_000)
    return rounded(Estimate(estimate.value, estimate.value - half, estimate.value + half), is_share)


def column(estimates: Estimates, is_share: bool = False) -> list[str]:
    """Figures that are read side by side, rounded alike unless one is far less sure."""
    widths = estimates.half_width[np.isfinite(estimates.half_width)]
    half = float(np.median(widths)) if len(widths) else 0
    if not half and not is_share:  # exact
        sizes = np.abs(estimates.value[np.isfinite(estimates.value)])
        half = float(sizes.max(initial=0)) / 200
    return [
        rounded(Estimate(value, value - wide, value + wide), is_share)
        for value, half_width in zip(
            estimates.value.tolist(), estimates.half_width.tolist(), strict=True
        )
        for wide in [max(half, half_width / 5)]
    ]


def interval(estimate: Estimate, is_share: bool = False, sign: str = "") -> str:
    """The ends are rounded outwards, so it never looks tighter than it is."""
    scale, unit = (100, "" if sign else "%") if is_share else (1, "")
    if not 0 < estimate.half_width < math.inf:
        return "exact" if estimate.half_width == 0 else UNKNOWN
    width = 2 * estimate.half_width * scale
    for digits in range(_decimals(width, 1), 16):
        low = math.floor(estimate.low * scale * 10**digits + 1e-9) / 10**digits
        high = math.ceil(estimate.high * scale * 10**digits - 1e-9) / 10**digits
        if high - low <= width * _MOST_WIDENING:
            break
    return f"{number(low, digits, sign)}{unit} to {number(high, digits, sign)}{unit}"


def rough(value: float) -> str:
    """For a sentence: two significant figures."""
    return number(round(value, _decimals(value, 2))) if math.isfinite(value) else number(value)


def one_in(chance: float) -> str:
    return f"1 in {number(1 / chance)}" if chance > 0 else "never"
