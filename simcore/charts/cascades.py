"""The charts of a cascade."""

from collections.abc import Sequence

import numpy as np

from simcore.analysis.cascades import Chain, Findings
from simcore.analysis.setbacks import ENOUGH, MOST_SETBACKS
from simcore.charts.chart import Axis, BarPanel, Chart, Line, LinePanel, Panel
from simcore.charts.grids import named_axis
from simcore.charts.journeys import is_flat
from simcore.errors import InputError
from simcore.model.system import Cascade
from simcore.prose import spaced
from simcore.render.blocks import when
from simcore.render.rounding import percent, rounded
from simcore.render.words import are_tied
from simcore.stats.summary import Estimates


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


def _differ(one: Estimates, other: Estimates) -> bool:
    gap = np.abs(one.value - other.value)
    doubt = 1.5 * np.hypot(one.half_width, other.half_width)
    return bool((gap > np.maximum(doubt, 0.1 * one.value)).any())


def worth_drawing(found: Findings) -> list[str]:
    """The charts that would show more than flat lines and ties."""
    world, cut = found.contagion, found.contagion_when_cut
    seen = (world.trials >= ENOUGH).nonzero()[0]
    costs = Estimates.stacked(chain.cost for chain in found.chains)
    return [
        *when(_differ(world.chance.at(seen), world.chance.at(np.zeros_like(seen))), "after"),
        *when(_differ(world.streaks, cut.streaks), "streaks"),
        *(name for name, bands in found.pressure.items() if not is_flat(bands)),
        *when(found.chains and costs.low.max() > 0 and not are_tied(costs), "chains"),
    ]


def caused(found: Findings, cascade: Cascade) -> Chart:
    changes = [difference.change for difference in found.caused.values()]
    panel = BarPanel(
        list(map(spaced, found.caused)),
        {"": Estimates.stacked(changes)},
        [rounded(change, sign="+") for change in changes],
        x=Axis("extra, against the same dice with the loop cut"),
        title="What the loop adds",
    )
    return together("What the cascade costs", [panel], cascade)


def after(found: Findings, cascade: Cascade) -> Chart:
    world, cut, setbacks = found.contagion, found.contagion_when_cut, spaced(cascade.setback)
    counts, few = (world.trials >= ENOUGH).nonzero()[0], np.where(cut.trials >= ENOUGH, 1, np.nan)
    if not len(counts):
        raise InputError(f"too few {cascade.trial}s are played here to draw the chance of more.")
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
        [
            f"{rounded(world[n], True)}, against {rounded(cut[n], True)}"
            for n in range(MOST_SETBACKS)
        ],
        x=Axis("share of journeys", is_share=True),
        title="The longest streak",
    )
    return together(f"Streaks of {spaced(cascade.setback)}", [panel], cascade)


def chains(found: Findings, cascade: Cascade, unit: str) -> Chart:
    shown = sorted(found.chains, key=lambda chain: -chain.cost.value)[:8]
    panel = BarPanel(
        [f"{chain_words(chain)} ({percent(chain.share.value)})" for chain in shown],
        {"": Estimates.stacked([chain.cost for chain in shown])},
        [rounded(chain.cost, sign="+") for chain in shown],
        x=Axis(f"extra {unit} when it happens"),
        title="Common chains (and their chance)",
    )
    return together("What the commonest chains of results cost", [panel], cascade)
