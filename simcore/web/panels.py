"""What the page shows and downloads: the commands' own results, as HTML and as files."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from markupsafe import Markup

from simcore.charts.chart import Chart
from simcore.charts.svg import svg_file, svg_inline
from simcore.errors import InputError, located, pick
from simcore.model.settings import Condition, written
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.variants import Variant
from simcore.questions.wanted import wanted, whole_number
from simcore.render.blocks import Listing, sentences, when
from simcore.render.html import html_fragment, templates_in
from simcore.render.rounding import interval, number, percent, rounded
from simcore.results.story import Story, chosen_story
from simcore.runtime.scenario import Scenario, Sweep, scenario_of, unused_settings
from simcore.tables.escaping import for_markdown, printable
from simcore.tables.table import Table
from simcore.vector.rng import MAX_JOURNEYS
from simcore.web import rule_file
from simcore.web.catalog import Game
from simcore.web.work import (
    EditedGame,
    PlannedTrip,
    in_labels,
    label_of,
    method,
    rules_of,
)

if TYPE_CHECKING:
    from simcore.results.side_by_side import SideBySide

#: A chart is drawn at each of these sizes, so that its words are as large on any screen.
_SIZES = {"narrow": (310, 215), "middling": (520, 250), "wide": (860, 270)}
_REPORT_CHART_WIDTH = 440
#: For each kind of download, the ending of its name and its media type.
_FILE_TYPES = {
    "svg": ("svg", "image/svg+xml"),
    "csv": ("csv", "text/csv"),
    "markdown": ("md", "text/markdown"),
    "command": ("txt", "text/plain"),
    "report": ("html", "text/html"),
}


@cache
def macros(template: str) -> jinja2.environment.TemplateModule:
    templates = templates_in("simcore.web")
    templates.undefined = jinja2.StrictUndefined
    templates.filters["label"] = lambda name: titled(spaced(name))
    templates.filters["blocks"] = lambda blocks: Markup(html_fragment(blocks))
    return templates.get_template(template).module


def rendered(macro: str, /, template: str = "panels.html", **values: object) -> str:
    """The HTML of one macro of a template. Whatever a user wrote is escaped."""
    return printable(str(getattr(macros(template), macro)(**values))).strip()


def drawn(chart: Chart, description: str) -> dict[str, Markup]:
    (panel, *_) = chart.panels
    return {name: Markup(svg_inline(panel, description, *size)) for name, size in _SIZES.items()}


def plan(trip: PlannedTrip) -> dict[str, object]:
    """`run`: the chance of making it, how long it takes, and what goes wrong."""
    result, chart = trip.result, trip.result.chart(trip.length)
    in_time = result.estimates(trip.in_time)[0]
    shown = rounded(in_time, True)
    about = f"{chart.title}. The chance of {trip.aim} is {shown}."
    has_bars = np.isfinite(result.answers.distribution(trip.length)[0]).any()
    # The chance itself is already in large type.
    verdict = re.sub(
        rf"^The chance [^.]*(\.\d[^.]*)? is {re.escape(shown)}\.", "", result.verdict()
    )
    verdict = in_labels(trip.rulebook, verdict.strip())
    notes = [trip.edited.unnamed(note) for note in result.notes]
    words = rendered(
        "in_words",
        verdict=verdict,
        interval=interval(in_time, True),
        small_print=in_labels(trip.rulebook, sentences(result.small_print(), *notes)),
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
        charts=drawn(chart, about) if has_bars else {},
        assumed=trip.assumed.values(),
    )
    can_choose = any(isinstance(s, Condition) for s in trip.rulebook.settings.values())
    html = {
        "answer": answer,
        "in-words": words,
        "badge": rendered("badge", chance=shown, aim=trip.aim),
        "trouble": rendered("trouble", trip=trip, counts=_counts(trip)),
        "strategy-aim": rendered("strategy_aim", aim=trip.aim, card=trip.card)
        if can_choose
        else "",
    }
    return {
        "html": html,
        "idle": sorted(unused_settings(trip.scenario)),
        "target": trip.deadline,
        "assumed": trip.assumed,
    }


def _counts(trip: PlannedTrip) -> list[dict[str, object]]:
    counts = []
    system = trip.rulebook.system
    for name in system.headline[1:]:
        answers = trip.result.answers_for(trip.result.measure(name))
        values, chances = answers.distribution(name)
        summary, is_share = answers.summary(name), answers.measures[name].is_share
        counts.append(
            {
                "name": name,
                "is_never": not chances[values != 0].any(),
                "is_good": name in system.more_is_better,
                "mean": rounded(summary.estimate[0], is_share),
                "any": percent(min(1, chances[values != 0].sum())),
                "most": number(summary.p95[0]),
            }
        )
    return counts


def advice(trip: PlannedTrip) -> dict[str, str]:
    """The slower half of the plan: `advise` judged by the deadline, and every other metric."""
    from simcore.results.tradeoffs import LadderAdvice, advice_for

    result, book = trip.result, trip.rulebook
    try:
        # With as many journeys as the plan, the row that the trip is on repeats its chance.
        found = advice_for(trip.request("advise"), method(), trip.in_time)
    except InputError as error:
        options = rendered("no_options", why=in_labels(book, titled(str(error))))
    else:
        ladder = next(iter(found.swept)) if isinstance(found, LadderAdvice) else ""
        options = rendered(
            "options",
            aim=trip.aim,
            ladder=label_of(book.settings[ladder]) if ladder else "",
            rows=found.rows(),
            is_by_card=bool(trip.card),
            small_print=in_labels(book, found.small_print()),
        )
    return {
        "advice": options,
        "prep": rendered("prep", words=result.prep()),
        "counted": rendered("counted", listing=result.listing(result.metrics_seen())),
    }


def side_by_side(trips: Mapping[str, PlannedTrip], deadline: PlannedTrip) -> "SideBySide":
    """`compare` over named trips. The first is the base, and `deadline` says what is in time."""
    from simcore.results.side_by_side import SideBySide

    (label, base), *others = trips.items()
    condition = (deadline if deadline.length == base.length else base).condition
    asked = wanted(base.rulebook, [], [condition], method())
    variants = [
        Variant(name, [trip.scenario], name, True, name * (trip.rulebook is not base.rulebook))
        for name, trip in others
    ]
    return SideBySide(base.request("compare"), [base.scenario], variants, asked, label)


def comparison(trips: Mapping[str, PlannedTrip], deadline: PlannedTrip) -> str:
    if len(trips) < 2:
        return rendered("too_few_trips", count=len(trips))
    result = side_by_side(trips, deadline)
    chart = result.chart("arrival")
    return rendered(
        "comparison",
        verdict=result.verdict(),
        turn=result.turn(),
        table=[result.side_by_side()],
        title=chart.title,
        charts=drawn(chart, f"{chart.title}. {result.verdict()}"),
        scenes={
            name: sentences(trip.request("run").scene, *trip.assumed.values())
            for name, trip in trips.items()
        },
        small_print=sentences(result.small_print(), result.credit),
    )


def comparison_file(
    trips: Mapping[str, PlannedTrip], deadline: PlannedTrip, kind: str
) -> dict[str, object]:
    if len(trips) < 2:
        raise InputError("add two trips first.")
    result = side_by_side(trips, deadline)
    kinds: dict[str, Callable[[], str]] = {
        "svg": lambda: svg_file(result.published("arrival")).decode(),
        "csv": lambda: result.text("csv"),
    }
    return download("routes", list(trips.values()), kind, kinds)


@dataclass(frozen=True)
class Diff:
    """The lines of one table, rule or setting that the visitor has taken out and put in."""

    what: str
    gone: list[str]
    new: list[str]
    table: str = ""


def changes(trip: PlannedTrip) -> str:
    """`compare` of the visitor's rules against the rules as written, and what they changed."""
    from simcore.results.comparison import Differences

    if not trip.edited.is_changed:
        return rendered("unchanged")
    base, book = _as_written(trip), trip.rulebook
    conditions = [trip.condition] if trip.length in base.rulebook.metrics else []
    request = Request("compare", trip.edited.game.name, Sweep(base.rulebook, {}, {}, [base]), {})
    asked = wanted(base.rulebook, [], conditions, method())
    name = "your rules"
    result = Differences(request, [base], [Variant(name, [trip.scenario], name, game=name)], asked)
    rows = result.rows(name, every_metric=True)
    return rendered(
        "changes",
        edits=_diffs(trip),
        moved=[row for row in rows if row.sign or bool(row.base) != bool(row.value)],
        unclear=[row.name for row in rows if row.is_unclear],
        method=result.method_words,
        notes=[titled(trip.edited.unnamed(note)) for note in book.notes],
    )


def _as_written(trip: PlannedTrip) -> Scenario:
    """The same trip under the rules as written, without any settings that those lack."""
    book = trip.edited.game.written
    given = {name: written(v) for name, v in trip.scenario.given.items() if name in book.settings}
    with located("the rules as written cannot play this trip, so there is nothing to compare"):
        return scenario_of(book, book.parse_settings(given))


def _diffs(trip: PlannedTrip) -> list[Diff]:
    game, tables, edits = trip.edited.game, trip.rulebook.tables, []
    for name in {**tables, **game.written.tables}:
        old, new = (_lines(some.get(name)) for some in (game.written.tables, tables))
        edits.append(_diff(spaced(name), old, new, name * (name in tables)))
    before, after = _entries_as_written(game), rule_file.entries(trip.edited.text)
    for section, name in {**after, **before} if game.is_whole else after:
        was = before.get((section, name), before.get((section, name.partition("(")[0]), ""))
        old, new = (_text(entry).splitlines() for entry in (was, after.get((section, name), "")))
        if section != "tables":
            edits.append(_diff(f"{section}: {name}".rstrip(": "), old, new))
    return [edit for edit in edits if edit.gone or edit.new]


def _entries_as_written(game: Game) -> dict[tuple[str, str], object]:
    if game.is_whole:
        return rule_file.entries(game.text)
    defaults = {name: written(value) for name, value in game.written.default_values.items()}
    return {
        **{("rules", name): text for name, text in rules_of(game.written).items()},
        **{(kind, name): defaults[name] for kind in ("settings", "choices") for name in defaults},
    }


def _text(entry: object) -> str:
    if isinstance(entry, dict):
        return "\n".join(f"{key} = {value}" for key, value in entry.items())
    return "\n".join(map(str, entry)) if isinstance(entry, list) else written(entry)


def _lines(table: Table | None) -> list[str]:
    if not table:
        return []
    head = [f"dice: {table.dice}", f"every row: {table.effect}" * bool(table.effect)]
    rows = []
    for row in table.rows:
        numbers = [f"{name} {n:g}" for name, n in zip(table.columns, row.values, strict=True)]
        worth = f"worth {row.worth:g}" * bool(row.worth)
        rows.append(" · ".join(filter(None, [row.roll, row.result, *numbers, row.effect, worth])))
    return list(filter(None, [*head, "a deck" * table.deck, *rows]))


def _diff(what: str, old: list[str], new: list[str], table: str = "") -> Diff:
    differing = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    gone = [line for _, start, end, _, _ in differing for line in old[start:end]]
    added = [line for _, _, _, start, end in differing for line in new[start:end]]
    return Diff(what, gone, added, table)


def strategy(trip: PlannedTrip) -> str:
    """`strategy` for the best chance of making it, with a button that adopts its card."""
    from simcore.results.strategy import Strategy

    request = trip.request("strategy").also(maximize=f"chance({trip.condition})")
    play = Strategy(request, trip.in_time, True, method())
    choices = {name: written(policy) for name, policy in play.policies.items()}
    return rendered(
        "strategy",
        verdict=in_labels(trip.rulebook, play.verdict()),
        turn=play.turn(),
        # The other blocks say how to save the card as a file, which the button does here.
        tables=[block for block in play.body() if isinstance(block, Listing)],
        card=json.dumps({"choices": choices, "lines": play.card_text}) if choices else "",
        small_print=in_labels(trip.rulebook, play.small_print()),
    )


def story(trip: PlannedTrip, which: str) -> str:
    """`tell`, of the "typical" journey, the "worst", or one by its number."""
    request, which = trip.request("tell"), which or "typical"
    if which in ("typical", "worst"):
        is_typical, sampling = which == "typical", method().sampling
        told = chosen_story(request, sampling, trip.length, is_typical, lowest=trip.wants_least)
    else:
        number = whole_number("journey", which, 0, MAX_JOURNEYS - 1)
        told = Story(request.also(journey=number, seed=0))
    after = told.journey + 1 if which.isdigit() else 0
    return rendered("story", story=told, which=which, after=after)


def command(trip: PlannedTrip) -> str:
    edited = trip.edited
    needs = edited.game.file_name * edited.needs_file
    result = trip.result
    return rendered("command", needs=needs, credit=result.request.credit, command=result.command)


def _markdown(trip: PlannedTrip) -> str:
    credit = sentences(trip.result.request.credit, trip.rulebook.system.credit.notice)
    return f"{trip.result.text('markdown')}\n{for_markdown(credit)}\n"


def rules_file(edited: EditedGame) -> dict[str, object]:
    """The rules as they were typed, so that work with a mistake in it can be saved too."""
    text = edited.credited_text if edited.text.strip() else edited.game.heading
    if not edited.game.is_whole and str(edited.game.written.system.credit) not in text:
        text = "".join(re.findall(r"^#.*\n", edited.game.heading, re.MULTILINE)) + text
    return {"name": edited.game.file_name, "type": "application/toml", "text": text}


def file(trip: PlannedTrip, kind: str) -> dict[str, object]:
    kinds: dict[str, Callable[[], str]] = {
        "svg": lambda: svg_file(trip.result.published(trip.length)).decode(),
        "csv": lambda: trip.result.text("csv"),
        "markdown": lambda: _markdown(trip),
        "command": lambda: trip.result.command,
        "report": lambda: _report(trip),
    }
    return download(trip.rulebook.system.name, [trip], kind, kinds)


def download(
    subject: str, trips: Sequence[PlannedTrip], kind: str, kinds: Mapping[str, Callable[[], str]]
) -> dict[str, object]:
    """A download. Its name credits the authors, since a CSV has no other place for that."""
    kind, credits = pick("kind of file", kind, kinds), []
    for trip in trips:
        credit = trip.rulebook.system.credit
        rules = "changed from rules" if trip.edited.is_changed else "rules"
        licence = f" ({credit.licence})" * bool(credit.licence)
        credits += when(credit.author, f"{rules} by {credit.author}{licence}")
    name = re.sub(r"[^\w ().-]", "", " - ".join([subject, *dict.fromkeys(credits)]))
    ending, media = _FILE_TYPES[kind]
    return {"name": f"{name[:200].strip('. ')}.{ending}", "type": media, "text": kinds[kind]()}


def _report(trip: PlannedTrip) -> str:
    from simcore.results.report import Report

    request = trip.request("report").also(chance=[trip.condition], title=None).by(method())
    return Report(request, trip.wanted()).page(lambda chart: svg_file(chart, _REPORT_CHART_WIDTH))
