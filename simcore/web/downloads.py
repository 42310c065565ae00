"""Told journeys, and the files that a visitor takes away."""

import re
from collections.abc import Callable

from simcore.charts.svg import svg_file
from simcore.errors import pick
from simcore.questions.wanted import whole_number
from simcore.results.story import Story, chosen_story
from simcore.tables.escaping import for_markdown
from simcore.vector.rng import MAX_JOURNEYS
from simcore.web.html import rendered
from simcore.web.plan import days_chart
from simcore.web.trip import SetTrip, method
from simcore.web.work import Edited

_REPORT_CHART_WIDTH = 440


def story(trip: SetTrip, which: str) -> str:
    request, which = trip.request("tell"), which or "typical"
    if which in ("typical", "worst"):
        told = chosen_story(request, method().sampling, trip.length, which == "typical")
    else:
        number = whole_number("journey", which, 0, MAX_JOURNEYS - 1)
        told = Story(request.also(journey=number, seed=0))
    after = told.journey + 1 if which.isdigit() else 0
    return rendered("story", story=told, which=which, after=after)


def takeaway(trip: SetTrip) -> str:
    edited = trip.edited
    needs = edited.game.file_name * edited.needs_file
    result = trip.result
    return rendered("takeaway", needs=needs, credit=result.request.credit, command=result.command)


def _markdown(trip: SetTrip) -> str:
    return f"{trip.result.text('markdown')}\n{for_markdown(trip.result.request.credit)}\n"


def rules_file(edited: Edited) -> dict[str, object]:
    """As typed, so that work with a mistake in it can be saved too."""
    text = edited.text if edited.text.strip() else edited.game.heading
    return {"name": edited.game.file_name, "type": "application/toml", "text": text}


def file(trip: SetTrip, kind: str) -> dict[str, object]:
    kinds: dict[str, tuple[str, str, Callable[[], str]]] = {
        "svg": ("svg", "image/svg+xml", lambda: svg_file(days_chart(trip)).decode()),
        "csv": ("csv", "text/csv", lambda: trip.result.text("csv")),
        "markdown": ("md", "text/markdown", lambda: _markdown(trip)),
        "command": ("txt", "text/plain", lambda: trip.result.command),
        "report": ("html", "text/html", lambda: _report(trip)),
    }
    ending, media, text = kinds[pick("kind of file", kind, kinds)]
    system = trip.rulebook.system
    # A CSV has no place for the credit but its name.
    by = f" - rules by {system.credit.author}" if system.credit.author else ""
    name = re.sub(r"[^\w ()-]", "", system.name + by)[:120]
    return {"name": f"{name}.{ending}", "type": media, "text": text()}


def _report(trip: SetTrip) -> str:
    from simcore.results.report import Report

    request = trip.request("report").also(chance=[trip.condition], title=None).by(method())
    return Report(request, trip.wanted()).page(lambda chart: svg_file(chart, _REPORT_CHART_WIDTH))
