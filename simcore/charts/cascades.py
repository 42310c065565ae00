"""The charts of a cascade."""

from collections.abc import Sequence

import numpy as np

from simcore.analysis.cascades import Chain, Findings
from simcore.analysis.setbacks import ENOUGH, MOST_SETBACKS
from simcore.analysis.summary import Estimates
from simcore.charts.chart import Axis, BarPanel, Chart, Line, LinePanel, Panel
from simcore.charts.grids import named_axis
from simcore.engine.system import Cascade
from simcore.views.blocks import when
from simcore.views.rounding import figure, spaced


def count_words(count: int) -> str:
    return f"{count}+" if count == MOST_SETBACKS else str(count)


def chain_words(chain: Chain) -> str:
    return " → ".join([result for _, result in chain.links] + when(chain.goes_on, "…"))


def together(title: str, panels: Sequence[Panel], cascade: Cascade) -> Chart:
    caption = (
        f"'Loop cut' is the same dice with {cascade.cut_means}. Whiskers are "
        "95% intervals. Every journey counts, up to its cut-off."
    )
    return Chart(title, panels, (6.2, 3.7), caption=caption)


def after(found: Findings, cascade: Cascade) -> Chart:
    world, cut, setbacks = found.contagion, found.contagion_when_cut, spaced(cascade.setback)
    counts, few = (world.trials >= ENOUGH).nonzero()[0], np.where(cut.trials >= ENOUGH, 1, np.nan)
    curves = {
        "as written": world.chance,
        "loop cut": Estimates(cut.chance.value * few, cut.chance.low, cut.chance.high),
        "if independent": Estimates.sure(world.independent),
    }
    panel = LinePanel(
        [
            Line(name, np.arange(len(counts), dtype=float), c.at(counts))
            for name, c in curves.items()
        ],
        x=named_axis(f"{setbacks} so far", list(map(count_words, counts.tolist()))),
        y=Axis(f"chance per {cascade.trial}", is_share=True),
        title="The chance of another",
    )
    return together(f"Do {setbacks} bring on more?", [panel], cascade)


def streaks(found: Findings, cascade: Cascade) -> Chart:
    world, cut = found.contagion.streaks, found.contagion_when_cut.streaks
    panel = BarPanel(
        [f"{n + 1} or more in a row" for n in range(MOST_SETBACKS)],
        {"as written": world, "loop cut": cut},
        [figure(world[n], True) for n in range(MOST_SETBACKS)],
        x=Axis("share of journeys", is_share=True),
        title="The longest streak",
    )
    return together(f"Streaks of {spaced(cascade.setback)}", [panel], cascade)


def chains(found: Findings, cascade: Cascade, unit: str) -> Chart:
    shown = found.chains[:8]
    panel = BarPanel(
        list(map(chain_words, shown)),
        {"": Estimates.stacked([chain.share for chain in shown])},
        [f"{figure(chain.cost, sign='+')} {unit}" for chain in shown],
        x=Axis("share of journeys", is_share=True),
        title="Chains and their cost",
    )
    return together("The commonest chains of results", [panel], cascade)
