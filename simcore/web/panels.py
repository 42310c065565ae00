"""What the page shows and downloads: the commands' own results, as HTML and as files."""

import json
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from itertools import product
from typing import Any, TypeAlias

import jinja2
import numpy as np
from markupsafe import Markup

from simcore.analysis.tradeoffs import declared_figures, reliable, rungs
from simcore.charts.chart import Chart
from simcore.charts.svg import svg_file, svg_inline
from simcore.compiler.measure import Measure
from simcore.errors import InputError, located, pick
from simcore.model.settings import Condition, written
from simcore.model.system import Ladder, Policies
from simcore.prose import spaced, titled
from simcore.questions.wanted import measure_of, whole_number
from simcore.render.blocks import sentences
from simcore.render.html import html_fragment, templates_in
from simcore.render.rounding import interval, number, percent, rough, rounded
from simcore.render.verdicts import both_sides
from simcore.render.words import SURVIVORS, measure_words, some_fail
from simcore.results.story import Story, chosen_story
from simcore.runtime.scenario import Scenario, scenario_of
from simcore.runtime.unused_settings import unused_settings
from simcore.stats.estimation import Answers
from simcore.stats.paired import Difference, paired
from simcore.tables.escaping import for_markdown, printable
from simcore.tables.table import Table
from simcore.vector.rng import MAX_JOURNEYS
from simcore.web import rule_file
from simcore.web.catalog import Game
from simcore.web.work import (
    JOURNEYS,
    EditedGame,
    PlannedTrip,
    in_labels,
    label_of,
    method,
    played,
    rules_of,
    when_words,
)


@cache
def macros() -> jinja2.environment.TemplateModule:
    templates = templates_in("simcore.web")
    templates.undefined = jinja2.StrictUndefined
    templates.filters["label"] = lambda name: titled(spaced(name))
    templates.filters["blocks"] = lambda blocks: Markup(html_fragment(blocks))
    return templates.get_template("panels.html").module


def rendered(macro: str, /, **values: object) -> str:
    """The HTML of one macro of templates/panels.html. Whatever a user wrote is escaped."""
    return printable(str(getattr(macros(), macro)(**values))).strip()


#: The chart is drawn for each, so that its words are one size on any screen.
_SIZES = {"narrow": (310, 215), "middling": (520, 250), "wide": (860, 270)}


def _drawn(chart: Chart, description: str) -> dict[str, Markup]:
    (panel, *_) = chart.panels
    return {name: Markup(svg_inline(panel, description, *size)) for name, size in _SIZES.items()}


def plan(trip: PlannedTrip) -> dict[str, object]:
    result, chart = trip.result, trip.result.chart(trip.length)
    in_time = result.estimates(trip.in_time)[0]
    shown = rounded(in_time, True)
    about = f"{chart.title}. The chance of {trip.aim} is {shown}."
    has_bars = np.isfinite(result.answers.distribution(trip.length)[0]).any()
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
        charts=_drawn(chart, about) if has_bars else {},
        assumed=trip.assumed.values(),
    )
    can_choose = any(isinstance(s, Condition) for s in trip.rulebook.settings.values())
    is_followed = not trip.edited.card[0].keys() & trip.scenario.given
    card = trip.edited.card[1] if is_followed else []
    html = {
        "answer": answer,
        "in-words": words,
        "badge": rendered("badge", chance=shown, aim=trip.aim),
        "trouble": rendered("trouble", trip=trip, counts=_counts(trip)),
        "strategy-aim": rendered("strategy_aim", aim=trip.aim, card=card) if can_choose else "",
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
                "is_good": name in system.more_is_better,
                "mean": rounded(summary.estimate[0], is_share),
                "any": percent(min(1, chances[values != 0].sum())),
                "most": number(summary.p95[0]),
            }
        )
    return counts


Steps: TypeAlias = Generator[float, None, str]

_FIRST_LOOK = 1_000
_SECOND_LOOK = 20_000
#: A policy is in the running if its chance is at least this share of the best.
_NEARLY = 0.9


def advice(trip: PlannedTrip) -> Steps:
    declared = trip.rulebook.system.advice
    if isinstance(declared, Ladder):
        return (yield from _ladder(trip, declared))
    if isinstance(declared, Policies):
        return (yield from _policies(trip, declared))
    return ""


def _option(trip: PlannedTrip, answers: Answers, figures: Mapping[str, str]) -> dict[str, object]:
    in_time, arrival = answers.mean(trip.in_time.name)[0], float(answers.arrival[0])
    return {
        "share": in_time.value,
        "chance": rounded(in_time, True),
        "figures": {name: rough(answers.mean(name).value[0]) for name in figures},
        "arrive": percent(arrival) if some_fail(arrival) else "",
    }


def _ladder(trip: PlannedTrip, ladder: Ladder) -> Steps:
    name, rows = ladder.setting, []
    own = trip.scenario.chosen[name]
    measures = [trip.in_time, *declared_figures(trip.rulebook, ladder.figures)]
    for done, (value, scenario) in enumerate(_rungs(trip, ladder, own).items(), start=1):
        answers = played([scenario], measures, JOURNEYS)
        row = {"value": value, "is_now": value == written(own), "feels": rungs(answers, ladder)[0]}
        rows.append(row | _option(trip, answers, ladder.figures))
        yield done / (len(ladder.values) + 2)
    label = label_of(trip.rulebook.settings[name])
    note = SURVIVORS * any(row["arrive"] for row in rows)
    return rendered(
        "ladder", aim=trip.aim, name=name, label=label, rows=rows, n=JOURNEYS, note=note
    )


def _rungs(trip: PlannedTrip, ladder: Ladder, own: object) -> dict[str, Scenario]:
    """A trip in stages moves up and down the ladder as one."""
    values = ladder.values_with(own)
    if isinstance(own, tuple) and (lowest := ladder.steps_for(own)):
        steps = sorted({0, *(value - min(own) for value in lowest)})
        values = [tuple(stage + step for stage in own) for step in steps]
    scenarios = {}
    for value in map(written, values):
        try:
            scenarios[value] = trip.scenario.changed(**{ladder.setting: value})
        except InputError:
            continue  # such as a rung below the least that the other settings allow
    return scenarios


def _policies(trip: PlannedTrip, policies: Policies) -> Steps:
    measures = [trip.in_time, *declared_figures(trip.rulebook, policies.costs)]
    names = list(policies.candidates)
    every = [tuple(map(written, values)) for values in product(*policies.candidates.values())]
    # The simplest first, so that it wins a tie.
    every.sort(key=lambda policy: sum({"false": 0, "true": 2}.get(value, 3) for value in policy))

    def tried(some: Sequence[Sequence[str]], n: int) -> Answers:
        settings = (dict(zip(names, policy, strict=True)) for policy in some)
        return played([trip.scenario.changed(**each) for each in settings], measures, n)

    now = tuple(written(trip.scenario.chosen[name]) for name in names)
    reasons: dict[tuple[str, ...], list[str]] = {now: [], every[0]: []}
    for reason, place in _winners(tried(every, _FIRST_LOOK), measures).items():
        reasons.setdefault(every[place], []).append(reason)
    yield 0.4
    rows: list[dict[str, Any]] = []
    for done, (policy, why) in enumerate(reasons.items(), start=1):
        answers = tried([policy], JOURNEYS if policy == now else _SECOND_LOOK)
        settings = dict(zip(names, policy, strict=True))
        parts = [
            (label_of(trip.rulebook.settings[name]), when_words(value))
            for name, value in settings.items()
            if value != "false"
        ]
        row = {"settings": settings, "parts": parts, "why": why, "is_now": policy == now}
        rows.append(row | _option(trip, answers, policies.costs))
        yield 0.4 + 0.5 * done / len(reasons)
    rows.sort(key=lambda row: -row["share"])
    about = {"tried": len(every), "first": _FIRST_LOOK, "n": _SECOND_LOOK, "policies": policies}
    note = SURVIVORS * any(row["arrive"] for row in rows)
    return rendered("policies", aim=trip.aim, rows=rows, note=note, **about)


def _winners(answers: Answers, measures: Sequence[Measure]) -> dict[str, int]:
    """The policy with the best chance, and of those near it the one with least of each cost."""
    chances, *costs = (answers.mean(measure.name).value for measure in measures)
    running = (chances >= _NEARLY * chances.max()) & reliable(answers.arrival)
    winners = {"best chance": int(chances.argmax())} if chances.any() else {}
    for measure, cost in zip(measures[1:], costs, strict=True):
        if running.any():
            least = "fewest" if measure.name.endswith("s") else "least"
            winners[f"{least} {measure.name}"] = int(np.where(running, cost, np.inf).argmin())
    return winners


@dataclass(frozen=True)
class Diff:
    what: str
    gone: list[str]
    new: list[str]
    table: str = ""


def changes(trip: PlannedTrip) -> str:
    if not trip.edited.is_changed:
        return rendered("unchanged")
    base, book = _as_written(trip), trip.rulebook
    names = dict.fromkeys([*book.system.headline, *book.metrics])
    shared = [name for name in names if name in base.rulebook.metrics]
    measures = [trip.in_time] * (trip.length in shared) + [measure_of(book, n) for n in shared]
    (pairing,), _ = paired(base, [trip.scenario], measures, method())
    moved, unclear = [], []
    for measure in measures:
        difference = pairing.differences[measure.name]
        name = f"Chance of {trip.aim}" if measure is trip.in_time else measure.name
        if difference.is_clear:
            moved.append(_row(name, measure, difference))
        elif abs(difference.change.value) > 0:
            unclear.append(spaced(name).lower())
    new = [measure_of(book, name) for name in names if name not in shared]
    trip.result.play(new)
    both = pairing.arrival.both
    return rendered(
        "changes",
        edits=_edits(trip),
        moved=moved,
        new={m.name: rounded(trip.result.estimates(m)[0], m.is_share) for m in new},
        unclear=unclear,
        both=percent(both) if some_fail(both) else "",
        n=JOURNEYS,
        noun=trip.noun,
        notes=[titled(trip.edited.unnamed(note)) for note in book.notes],
    )


def _as_written(trip: PlannedTrip) -> Scenario:
    """The same trip, but for the settings that the rules as written do not have."""
    book = trip.edited.game.written
    given = {name: written(v) for name, v in trip.scenario.given.items() if name in book.settings}
    with located("the rules as written cannot play this trip, so there is nothing to compare"):
        return scenario_of(book, book.parsed(given))


def _row(name: str, measure: Measure, difference: Difference) -> dict[str, str]:
    change, is_share = difference.change, measure.is_share
    before, after = both_sides(difference, is_share)
    return {
        "name": name,
        "before": before,
        "after": after,
        "change": rounded(change, is_share, "+"),
        "interval": interval(change, is_share, "+"),
    }


def _edits(trip: PlannedTrip) -> list[Diff]:
    game, tables, edits = trip.edited.game, trip.rulebook.tables, []
    for name in {**tables, **game.written.tables}:
        old, new = (_lines(some.get(name)) for some in (game.written.tables, tables))
        edits.append(_change(spaced(name), old, new, name * (name in tables)))
    before, after = _entries_as_written(game), rule_file.entries(trip.edited.text)
    for section, name in {**after, **before} if game.is_whole else after:
        was = before.get((section, name), before.get((section, name.partition("(")[0]), ""))
        old, new = (_text(entry).splitlines() for entry in (was, after.get((section, name), "")))
        if section != "tables":
            edits.append(_change(f"{section}: {name}".rstrip(": "), old, new))
    return [edit for edit in edits if edit.gone or edit.new]


def _entries_as_written(game: Game) -> dict[tuple[str, str], object]:
    if game.is_whole:
        return rule_file.entries(game.text)
    usual = {name: written(value) for name, value in game.written.usual.items()}
    return {
        **{("rules", name): text for name, text in rules_of(game.written).items()},
        **{(kind, name): usual[name] for kind in ("settings", "choices") for name in usual},
    }


def _text(entry: object) -> str:
    if isinstance(entry, dict):
        return "\n".join(f"{key} = {value}" for key, value in entry.items())
    return "\n".join(map(str, entry)) if isinstance(entry, list) else written(entry)


def _lines(table: Table | None) -> list[str]:
    if not table:
        return []
    head = [f"dice: {table.dice}", f"every row: {table.effect}" * bool(table.effect)]
    rows = [
        " · ".join(
            filter(
                None, [row.roll, row.result, row.effect, f"worth {row.worth:g}" * bool(row.worth)]
            )
        )
        for row in table.rows
    ]
    return list(filter(None, [*head, "a deck" * table.deck, *rows]))


def _change(what: str, old: list[str], new: list[str], table: str = "") -> Diff:
    differing = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    gone = [line for _, start, end, _, _ in differing for line in old[start:end]]
    added = [line for _, _, _, start, end in differing for line in new[start:end]]
    return Diff(what, gone, added, table)


def strategy(trip: PlannedTrip) -> str:
    from simcore.results.strategy import Strategy

    request = trip.request("strategy").also(maximize=f"chance({trip.condition})")
    play = Strategy(request, trip.in_time, True, method())
    choices = {name: written(policy) for name, policy in play.policies.items()}
    lines = [*play.lines, play.otherwise]
    return rendered(
        "strategy",
        verdict=in_labels(trip.rulebook, play.verdict()),
        blocks=play.body(),
        card=json.dumps({"choices": choices, "lines": lines}) if play.lines else "",
        small_print=in_labels(trip.rulebook, play.small_print()),
    )


_REPORT_CHART_WIDTH = 440


def story(trip: PlannedTrip, which: str) -> str:
    request, which = trip.request("tell"), which or "typical"
    if which in ("typical", "worst"):
        is_typical, sampling = which == "typical", method().sampling
        told = chosen_story(request, sampling, trip.length, is_typical, lowest=trip.wants_least)
    else:
        number = whole_number("journey", which, 0, MAX_JOURNEYS - 1)
        told = Story(request.also(journey=number, seed=0))
    after = told.journey + 1 if which.isdigit() else 0
    return rendered("story", story=told, which=which, after=after)


def takeaway(trip: PlannedTrip) -> str:
    edited = trip.edited
    needs = edited.game.file_name * edited.needs_file
    result = trip.result
    return rendered("takeaway", needs=needs, credit=result.request.credit, command=result.command)


def _markdown(trip: PlannedTrip) -> str:
    credit = sentences(trip.result.request.credit, trip.rulebook.system.credit.notice)
    return f"{trip.result.text('markdown')}\n{for_markdown(credit)}\n"


def rules_file(edited: EditedGame) -> dict[str, object]:
    """As typed, so that work with a mistake in it can be saved too."""
    text = edited.credited_text if edited.text.strip() else edited.game.heading
    return {"name": edited.game.file_name, "type": "application/toml", "text": text}


def file(trip: PlannedTrip, kind: str) -> dict[str, object]:
    kinds: dict[str, tuple[str, str, Callable[[], str]]] = {
        "svg": ("svg", "image/svg+xml", lambda: svg_file(trip.result.chart(trip.length)).decode()),
        "csv": ("csv", "text/csv", lambda: trip.result.text("csv")),
        "markdown": ("md", "text/markdown", lambda: _markdown(trip)),
        "command": ("txt", "text/plain", lambda: trip.result.command),
        "report": ("html", "text/html", lambda: _report(trip)),
    }
    ending, media, text = kinds[pick("kind of file", kind, kinds)]
    system = trip.rulebook.system
    # A CSV has no place for the credit but its name.
    credit, rules = system.credit, "changed from rules" if trip.edited.is_changed else "rules"
    by = f" - {rules} by {credit.author}" * bool(credit.author)
    by += f" ({credit.licence})" * bool(credit.licence)
    name = re.sub(r"[^\w ().-]", "", system.name + by)[:160].strip(". ")
    return {"name": f"{name}.{ending}", "type": media, "text": text()}


def _report(trip: PlannedTrip) -> str:
    from simcore.results.report import Report

    request = trip.request("report").also(chance=[trip.condition], title=None).by(method())
    return Report(request, trip.wanted()).page(lambda chart: svg_file(chart, _REPORT_CHART_WIDTH))
