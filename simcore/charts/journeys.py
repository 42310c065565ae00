"""Charts of how journeys go: distributions, arrival, state on the way, and table rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from simcore.analysis.replay import Bands
from simcore.arrays import Floats
from simcore.charts.chart import (
    Axis,
    BarPanel,
    Callout,
    Chart,
    FanPanel,
    HistogramPanel,
    LinePanel,
    Series,
)
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.prose import listed, spaced, titled
from simcore.render.blocks import sentences, when
from simcore.render.rounding import number, percent, rough, rounded
from simcore.render.words import (
    amount,
    are_tied,
    bound_in,
    formula_words,
    is_timed,
    limit_in,
    noun,
    some_fail,
    whiskers,
)
from simcore.stats.estimation import Answers
from simcore.stats.summary import Bins, Estimates, binned
from simcore.tables.table import Table

#: Rows shown of one table, and tables shown.
_MOST_ROWS, _MOST_TABLES = 12, 18
_FEWEST_BARS = 7
_SIGN_WORDS = {"<=": "within", "<": "under", ">=": "at least", ">": "over"}
_MEETS = {"<=": np.less_equal, "<": np.less, ">=": np.greater_equal, ">": np.greater}


def _caption(answers: Answers, name: str) -> str:
    least, rulebook = answers.arrival.min(), answers.scenarios[0].rulebook
    if not some_fail(least):
        return whiskers(answers)
    if _is_time(rulebook, name):
        who = "As few as" if len(answers.scenarios) > 1 else "Only"
        return f"{whiskers(answers)} {who} {percent(least)} arrive; shares are of all."
    return f"{whiskers(answers)} Those that never arrive count up to their cut-off."


def _is_time(rulebook: Rulebook, name: str) -> bool:
    return is_timed(rulebook) and name == rulebook.system.length


def _limits(
    answers: Answers,
    name: str,
    asked: Sequence[Measure],
    nudge: float = 0,
    with_chance: bool = False,
) -> list[tuple[float, str]]:
    """A line for each limit asked about, moved by `nudge` into the gap between two bars."""
    marks, rulebook = [], answers.scenarios[0].rulebook
    for measure in asked:
        if (found := bound_in(measure)) and found[0] == name:
            _, sign, limit = found
            words = f"{_SIGN_WORDS[sign]} {amount(limit, name)}"
            words = f"deadline: {words}" if _is_time(rulebook, name) and "<" in sign else words
            if with_chance and measure.name in answers.measures:
                words += f" ({rounded(answers.mean(measure.name)[0], True)})"
            is_on_a_bar = nudge and (limit / (2 * nudge)).is_integer()
            shift = nudge if sign in ("<=", ">") else -nudge
            marks.append((limit + shift * bool(is_on_a_bar), words))
    return marks


def _missed(answers: Answers, name: str, asked: Sequence[Measure], bins: Bins) -> Floats | None:
    """For each bar, the chance of the values in it that miss the first limit asked about."""
    bounds = [found for found in map(bound_in, asked) if found and found[0] == name]
    if not bounds or not len(bins.last):
        return None
    _, sign, limit = bounds[0]
    values, chances = answers.distribution(name)
    misses = np.isfinite(values) & ~_MEETS[sign](values, limit)
    bars = bins.last[:-1].searchsorted(values[misses] - 1e-9 * bins.width)
    return np.bincount(bars, chances[misses], len(bins.last)).astype(float)


def _around(places: Sequence[float], width: float) -> tuple[float, float] | None:
    """Limits that hold these places, and are wide enough that no bar looks like a wall."""
    if not places:
        return None
    low, high = min(places), max(places)
    room = max(0.7 * width, (_FEWEST_BARS * width - (high - low)) / 2)
    start = max(low - room, -0.7 * width) if low >= 0 else low - room
    return start, start + high - low + 2 * room


def binned_panel(bins: Bins, heights: Estimates, across: str, up: str) -> HistogramPanel:
    middles, width = (bins.first + bins.last) / 2, bins.width
    middles[:1] = middles[1:2] - width if len(middles) > 1 else middles[:1]
    is_sparse = width > 1 and len(middles) and (bins.first == bins.last).all()
    tail = f" (the last bar is {number(bins.first[-1])} or more)" if bins.has_tail else ""
    x = Axis(
        across + tail,
        is_whole=width >= 1,
        ticks=[(m, f"{m:g}") for m in middles[:: -(-len(middles) // 10)]] if is_sparse else (),
        limits=_around(list(middles), width),
    )
    note = f"{percent(bins.never)} never arrive, and are not shown" if bins.never else ""
    return HistogramPanel(middles, width, heights, note, x=x, y=Axis(up, is_share=True))


def distribution(answers: Answers, name: str, scenario: int = 0) -> HistogramPanel:
    """A count's histogram in one of the scenarios."""
    bins, one = (
        binned(*answers.distribution(name, scenario), 20),
        noun(answers.scenarios[0].rulebook),
    )
    heights = answers.share(bins.chance, scenario)
    return binned_panel(bins, heights, formula_words(name), f"share of {one}s")


def histogram(answers: Answers, name: str, asked: Sequence[Measure] = ()) -> Chart:
    furthest = max((place for place, _ in _limits(answers, name, asked)), default=-np.inf)
    rulebook, bins = (
        answers.scenarios[0].rulebook,
        binned(*answers.distribution(name), 45, furthest),
    )
    up, words = f"share of {noun(rulebook)}s", formula_words(name)
    panel = binned_panel(bins, answers.share(bins.chance), words, up)
    step = bins.width - float(np.max(bins.last - bins.first, initial=0))
    marks = _limits(answers, name, asked, step / 2, with_chance=True)
    places = [*panel.middles, *(place for place, _ in marks)]
    x = replace(panel.x, marks=marks, limits=_around(places, bins.width))
    is_time = _is_time(rulebook, name)
    title = "How long the journey takes" if is_time else f"{titled(words)} in one {noun(rulebook)}"
    panel = replace(panel, x=x, missed=_missed(answers, name, asked, bins))
    shown = _rests_on(answers, name, asked)
    return Chart(title, [panel], caption=_caption(answers, name), measures=shown)


def _rests_on(answers: Answers, name: str, asked: Sequence[Measure]) -> list[Measure]:
    """A figure, and the chances of the limits on it that were asked about."""
    limits = [measure for measure in asked if (bound_in(measure) or [""])[0] == name]
    return [answers.measures[name], *limits]


def _at_limits(curve: Series, name: str, asked: Sequence[Measure]) -> list[Callout]:
    """The chance of keeping within each limit that was asked about."""
    callouts = []
    for metric, limit, is_within in filter(None, map(limit_in, asked)):
        if metric == name:
            edge = limit + (1e-9 if is_within else -1e-9)
            chance = curve.y[max(0, int(curve.x.searchsorted(edge)) - 1)].value
            words = f"{chance:.0%}" if 0.01 <= chance <= 0.99 else percent(chance)
            callouts.append(Callout(limit, chance, words))
    return callouts


def arrival(
    answers: Answers,
    length: str,
    names: Sequence[str],
    asked: Sequence[Measure],
    more: Sequence[Answers] = (),
) -> Chart:
    """A curve for each scenario: the chance of having arrived by each time, or of no more.

    The scenarios of `more`, which may be of other games, follow those of `answers`.
    """
    places = [(some, n) for some in (answers, *more) for n in range(len(some.scenarios))]
    marks = _limits(answers, length, asked)
    curves = []
    for some, scenario in places[: len(names)]:
        times, chances = some.distribution(length, scenario)
        curves.append((times[np.isfinite(times)], chances[np.isfinite(times)].cumsum()))
    end = 1.05 * max((t[c.searchsorted(0.995 * c[-1])] for t, c in curves if len(t)), default=1)
    end = max([end, *(1.08 * place for place, _ in marks)]) or 1
    start = min([0, *(times[0] for times, _ in curves if len(times))])
    lines = []
    for name, (some, scenario), (times, chances) in zip(names, places, curves, strict=False):
        share = some.share(chances, scenario)
        ends = (np.r_[0, y, y[-1:] if len(y) else 0] for y in (share.value, share.low, share.high))
        curve = Series(name, np.r_[float(start), times, max([end, *times])], Estimates(*ends))
        lines.append(replace(curve, callouts=_at_limits(curve, length, asked)))
    up, title = "chance of having arrived", "The chance of arriving in time"
    if not _is_time(answers.scenarios[0].rulebook, length):
        up, title = "chance of this or less", f"The chance of at most so many {spaced(length)}"
    x = Axis(spaced(length), is_whole=True, limits=(start, end), marks=marks)
    panel = LinePanel(lines, is_stepped=True, x=x, y=Axis(up, is_share=True, limits=(0, 1.03)))
    caption = whiskers(answers) if more else _caption(answers, length)
    return Chart(title, [panel], caption=caption, measures=_rests_on(answers, length, asked))


def is_flat(bands: Bands) -> bool:
    """Whether neither the mean nor the likely extremes move to speak of."""
    spread, later = np.ptp(bands.percentiles), bands.percentiles[:, 1:]
    return not (np.ptp(bands.mean) > 0.05 * spread or (later != later[:, :1]).any())


def on_the_way(bands: Bands, state: str, step: str) -> Chart:
    p5, p25, p50, p75, p95 = bands.percentiles
    name = spaced(state)
    panel = FanPanel(
        {"9 trips in 10": (p5, p95), "middle half": (p25, p75)},
        {"median": p50, "mean": bands.mean},
        x=Axis(f"{step}s done", is_whole=True),
        y=Axis(name, is_whole=True),
    )
    caption = "A journey that has ended keeps its last value. The bands hold that share of them."
    return Chart(f"{titled(name)}, {step} by {step}", [panel], caption=caption)


def table_rows(rulebook: Rulebook, rates: Mapping[str, Estimates]) -> Chart:
    if not rates:
        raise InputError("no table is ever rolled on here, so there is nothing to draw.")
    x = Axis(f"times per {noun(rulebook)}")
    results = {name: _by_result(rulebook.tables[name], rate) for name, rate in rates.items()}
    even = [name for name, rate in rates.items() if _follows_the_dice(rulebook.tables[name], rate)]
    even = even if len(even) < len(results) else []
    panels = []
    for name, (names, rate) in results.items():
        rows = np.argsort(-rate.value, kind="stable")[:_MOST_ROWS]
        title = titled(spaced(name)) + f" (the top {_MOST_ROWS})" * (len(names) > _MOST_ROWS)
        labels = list(map(rough, rate.value[rows]))
        bars = BarPanel([names[i] for i in rows], {"": rate.at(rows)}, labels, x=x, title=title)
        panels += when(name not in even, bars)
    alike = listed([f"{spaced(n)} ({rough(rates[n].value.sum())})" for n in even])
    is_merged = any(len(names) < len(rates[n].value) for n, (names, _) in results.items())
    caption = sentences(
        *when(
            even, f"Left out, since their results come as their dice say, with {x.label}: {alike}."
        ),
        "Whiskers are 95% intervals"
        + ", or wider where rows of one name are added" * is_merged
        + ".",
        *when(rulebook.system.fates, "Every journey counts, up to its cut-off."),
    )
    return Chart("How often each result comes", panels[:_MOST_TABLES], caption=caption)


def _follows_the_dice(table: Table, rate: Estimates) -> bool:
    """Whether a chart of its rows would show no more than the table's own odds."""
    if table.dice is None:
        return are_tied(rate)
    off = np.abs(rate.value - table.chances() * rate.value.sum())
    return bool((off <= 1.75 * rate.half_width).all())


def _by_result(table: Table, rate: Estimates) -> tuple[list[str], Estimates]:
    """Rows with one name are one result."""
    names, which = np.unique([row.result for row in table.rows], return_inverse=True)
    sums = (np.bincount(which, end).astype(float) for end in (rate.value, rate.low, rate.high))
    return names.tolist(), Estimates(*sums)
