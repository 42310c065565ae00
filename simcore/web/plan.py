"""The first answer: the chance of making it, how long it takes, and what goes wrong."""

from dataclasses import replace

from simcore.charts.chart import Chart, HistogramPanel
from simcore.charts.svg import svg_inline
from simcore.model.settings import Condition
from simcore.render.rounding import interval, number, percent, rounded
from simcore.render.words import measure_words
from simcore.runtime.unused_settings import unused_settings
from simcore.web.form import in_labels
from simcore.web.html import rendered
from simcore.web.trip import SetTrip

#: The chart is drawn for each, so that its words are one size on any screen.
_SIZES = {"narrow": (310, 215), "middling": (520, 250), "wide": (860, 270)}


def plan(trip: SetTrip) -> dict[str, object]:
    result, chart = trip.result, days_chart(trip)
    in_time = result.mean(trip.in_time)[0]
    shown = rounded(in_time, True)
    about = f"{chart.title}. The chance of {trip.aim} is {shown}."
    # The chance itself is already in large type.
    verdict = result.verdict().replace(
        f"The {measure_words(trip.rulebook, trip.in_time)} is {shown}.", ""
    )
    small_print = [
        in_labels(trip.rulebook, words) for words in (result.small_print(), *result.notes)
    ]
    words = rendered(
        "in_words", verdict=verdict, interval=interval(in_time, True), small_print=small_print
    )
    answer = rendered(
        "answer",
        trip=trip,
        chance=shown,
        share=in_time.value,
        verdict=verdict,
        words=words,
        scene=result.request.scene,
        title=chart.title,
        charts={name: svg_inline(chart.panels[0], about, *size) for name, size in _SIZES.items()},
    )
    can_choose = any(isinstance(s, Condition) for s in trip.rulebook.settings.values())
    html = {
        "answer": answer,
        "in-words": words,
        "badge": rendered("badge", chance=shown, aim=trip.aim),
        "trouble": rendered("trouble", trip=trip, counts=_counts(trip)),
        "play-for": rendered("play_for", aim=trip.aim) if can_choose else "",
    }
    return {"html": html, "idle": sorted(unused_settings(trip.scenario)), "target": trip.deadline}


def days_chart(trip: SetTrip) -> Chart:
    """The command line's chart, which rules a line at a most but not at a least."""
    chart = trip.result.chart(trip.length)
    if not trip.wants_least:
        return chart
    (panel,) = chart.panels
    assert isinstance(panel, HistogramPanel)
    is_on_a_bar = trip.deadline in panel.middles
    mark = (trip.deadline - is_on_a_bar * panel.width / 2, trip.aim)
    return replace(chart, panels=[replace(panel, x=replace(panel.x, marks=[mark]))])


def _counts(trip: SetTrip) -> list[dict[str, str]]:
    counts = []
    for name in trip.rulebook.system.headline[1:]:
        answers = trip.result.answers_for(trip.result.measure(name))
        values, chances = answers.distribution(name)
        summary, is_share = answers.summary(name), answers.measures[name].is_share
        counts.append(
            {
                "name": name,
                "mean": rounded(summary.estimate[0], is_share),
                "any": percent(min(1, chances[values != 0].sum())),
                "most": number(summary.p95[0]),
            }
        )
    return counts
