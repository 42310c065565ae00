"""Candidates by their costs, two at a time, with the Pareto front marked."""

from collections.abc import Mapping

import numpy as np

from simcore.analysis.tradeoffs import TradeOff, reliable
from simcore.arrays import Floats
from simcore.charts.chart import Axis, Chart, Dots, KeyPanel, ScatterPanel
from simcore.prose import listed, spaced
from simcore.render.blocks import sentences


def trade_offs(
    trade: TradeOff,
    front: Mapping[int, str],
    named: Mapping[int, str],
    formulas: Mapping[str, str],
    turn: str,
) -> Chart:
    """Those on the `front` are numbered in its order. Those `named` are pointed out."""
    first, *others = trade.costs
    panels = [_scatter(trade, first, other, list(front), named) for other in others]
    key = KeyPanel("On the front", [f"{n}. {name}" for n, name in enumerate(front.values(), 1)])
    meanings = [
        f"{spaced(k).capitalize()} is {f.replace('_', ' ')}." for k, f in formulas.items() if k != f
    ]
    caption = sentences(
        f"The front is taken over {listed(list(trade.costs))} together; lower is better.",
        *meanings,
        "Means are over the journeys that arrive, with 95% intervals.",
        "Policies far behind the front are out of the frame.",
        turn,
    )
    return Chart("What each policy costs", [*panels, key], (4.6, 4.4), 3, caption)


def _scatter(
    trade: TradeOff, across: str, up: str, front: list[int], named: Mapping[int, str]
) -> ScatterPanel:
    x, y, sure = trade.costs[across], trade.costs[up], reliable(trade.arrival)
    on_front = np.isin(np.arange(len(sure)), front)
    known = np.isfinite(x.value) & np.isfinite(y.value)
    behind, stranded = known & sure & ~on_front, known & ~sure
    groups = [
        Dots("little or no better", x.at(behind), y.at(behind), "plain"),
        Dots("too many never arrive", x.at(stranded), y.at(stranded), "warning"),
        Dots("Pareto front", x.at(on_front), y.at(on_front), "chosen"),
    ]
    labels = {place: str(number) for number, place in enumerate(front, 1)} | dict(named)
    return ScatterPanel(
        [dots for dots in groups if len(dots.x.value)],
        [(x.value[place], y.value[place], label) for place, label in labels.items()],
        x=_axis(across, x.value, front, list(named)),
        y=_axis(up, y.value, front, list(named)),
    )


def _axis(name: str, costs: Floats, front: list[int], named: list[int]) -> Axis:
    if not front:
        return Axis(f"{name} (mean)")
    reach = max([1.5 * costs[front].max(), *costs[named]])
    low, high = np.nanmin(costs), min(np.nanmax(costs), reach) + 1e-3
    return Axis(f"{name} (mean)", limits=(low - 0.12 * (high - low), high + 0.12 * (high - low)))
