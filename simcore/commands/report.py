"""All of that as one page to share."""

from dataclasses import replace
from pathlib import Path

from simcore.analysis.answers import Method
from simcore.analysis.replay import journey_at
from simcore.commands.cascades import Cascades
from simcore.commands.house_rules import Rules, Tables, several
from simcore.commands.ladder import Rungs
from simcore.commands.method import Count, Texts, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Result, Study
from simcore.commands.run import USUAL_N, Trip
from simcore.commands.sweep import Grid
from simcore.commands.tell import Story
from simcore.commands.wanted import Wanted, measure_of, wanted
from simcore.engine.scenario import Scenario, Sweep
from simcore.engine.system import Ladder
from simcore.errors import InputError
from simcore.files import PathLike, check_output, write_file
from simcore.views.blocks import Heading, Words, when
from simcore.views.html import Picture, Section, html_page

MAX_SCENARIOS = 400


def report(
    system: SystemName,
    *,
    out: PathLike | None = None,
    title: str | None = None,
    n: Count | None = None,
    seed: Count = 0,
    metric: Texts = None,
    chance: Texts = None,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Report":
    """One self-contained HTML page about a trip, or a cheat sheet for a sweep."""
    asked = request("report", system, settings, rules, table)
    cells = len(asked.sweep.scenarios)
    if cells > MAX_SCENARIOS:
        raise InputError(f"a report can hold {MAX_SCENARIOS} scenarios, not {cells:,}. Use sweep.")
    if out:
        check_output(out, asked.inputs)
        if Path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"a report is a web page, so {out} must end in .html.")
    method = method_of(USUAL_N if cells == 1 else USUAL_N // 5, n, seed, workers)
    asked = asked.also(metric=several(metric), chance=several(chance), title=title).by(method)
    result = Report(asked, wanted(asked.rulebook, metric, chance, method))
    if out:
        result.save(out)
    return result


class Report:
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.inputs, self.notes = request.inputs, request.rulebook.notes
        scenarios, credit = request.sweep.scenarios, request.rulebook.system.credit
        is_sheet = len(scenarios) > 1
        sections = _cheat_sheet(request, wanted) if is_sheet else _trip(request, wanted)
        middle = _alone(request, scenarios[(len(scenarios) - 1) // 2])
        sections += _journeys(middle, wanted.method, folded=is_sheet)
        title = request.options["title"] or ("Travel cheat sheet" if is_sheet else "Travel report")
        sections.insert(0, Section("", [Heading(request.subject)]))
        #: The page.
        self.html = html_page(title, sections, request.command, f"{request.credit} {credit.url}")

    def save(self, path: PathLike) -> None:
        write_file(path, self.html, self.inputs)

    def __repr__(self) -> str:
        return f"<a report of {len(self.html) // 1000} kB: see .html, or .save('trip.html')>"


def _alone(request: Request, scenario: Scenario) -> Request:
    return replace(request, sweep=Sweep(request.rulebook, scenario.given, {}, [scenario]))


def _pictures(result: Result, *names: str | None) -> list[Picture]:
    """A picture for each panel, so that they stack on a phone."""
    pictures = []
    for chart in map(result.chart, names):
        for panel in chart.panels:
            size = (4.8, min(chart.size[1], 3.2) if chart.size[1] < 4.3 else chart.size[1])
            alone = replace(chart, panels=[panel], size=size, footer="")
            pictures.append(Picture(alone.rendered("svg"), f"Chart: {chart.title}"))
    return pictures


def _body(result: Study) -> Section:
    return Section("", result.blocks()[1:])


def _trip(request: Request, wanted: Wanted) -> list[Section]:
    trip, system = Trip(request, wanted), request.rulebook.system
    length = system.headline[0]
    sections = [
        Section(
            "",
            [trip.in_words(), trip.listing(), trip.small_print()],
            _pictures(trip, length, "arrival"),
        )
    ]
    if system.cascade:
        cascades = Cascades(request, wanted.method)
        pictures = _pictures(cascades, "after", system.cascade.pressure[0])
        sections.append(Section("Does bad luck feed itself?", cascades.headline(), pictures))
    return [*sections, Section("Everything that was counted", [trip.listing(trip.metrics_seen())])]


def _cheat_sheet(request: Request, wanted: Wanted) -> list[Section]:
    grid, advice = Grid(request, wanted), request.rulebook.system.advice
    swept = [name for name, values in request.sweep.swept.items() if len(values) > 1]
    cells = len(request.sweep.scenarios)
    charts = when(cells <= 12, "arrival")
    if len(swept) == 1:
        charts.append([*wanted.chances, *wanted.shown[1:], *wanted.shown][0].name)
    elif (
        len(swept) == 2
        or (len(swept) == 3 and len(request.sweep.swept[swept[2]]) <= 9)
        or cells <= 40
    ):
        charts.append(wanted.shown[0].name)
    sections = [replace(_body(grid), pictures=_pictures(grid, *charts))]
    if isinstance(advice, Ladder) and swept == [advice.setting]:
        rungs = Rungs(request, wanted.method)
        sections.insert(
            0, Section("", [*rungs.blocks()[1:-1], Words(rungs.thresholds, quiet=True)])
        )
    return sections


def _journeys(request: Request, method: Method, folded: bool) -> list[Section]:
    length = measure_of(request.rulebook, request.rulebook.system.headline[0])
    sections = []
    for title, share in (("A typical journey", 0.5), ("The worst journey", 1)):
        number = journey_at(request.scenario, method.sampling, length, share)
        story = Story(request.also(journey=number))
        which = Words(f"Journey {number} of {method.sampling.n:,}; {request.subject}.", quiet=True)
        sections.append(Section(title, [which, *story.log()], folded=folded))
    return sections
