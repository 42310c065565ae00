"""All of that as one page to share."""

from dataclasses import replace

from simcore.analysis.answers import Method
from simcore.answers.cascades import Cascades
from simcore.answers.grid import Grid
from simcore.answers.ladder import Rungs
from simcore.answers.result import Result, picture
from simcore.answers.story import chosen_story
from simcore.answers.trip import Trip
from simcore.engine.system import Ladder
from simcore.files import PathLike
from simcore.outputs import ResultFile
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted
from simcore.views.blocks import Block, Heading, Words, when
from simcore.views.html import Picture, Section, html_page
from simcore.views.sides import facets


class Report:
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.inputs, self.notes = request.inputs, request.rulebook.notes
        scenarios, credit = request.sweep.scenarios, request.rulebook.system.credit
        is_sheet = len(scenarios) > 1
        sections = _cheat_sheet(request, wanted) if is_sheet else _trip(request, wanted)
        middle = request.alone(scenarios[(len(scenarios) - 1) // 2])
        sections += _journeys(middle, wanted.method, folded=is_sheet)
        title = request.options["title"] or ("Travel cheat sheet" if is_sheet else "Travel report")
        sections.insert(0, Section("", [Heading(request.subject)]))
        #: The page.
        self.html = html_page(title, sections, request.command, f"{request.credit} {credit.url}")

    def save(self, path: PathLike, force: bool = False) -> None:
        ResultFile(path, self.inputs, force).write(self.html.encode())

    def __repr__(self) -> str:
        return f"<a report of {len(self.html) // 1000} kB: see .html, or .save('trip.html')>"


def _pictures(result: Result, *names: str | None) -> list[Picture]:
    """A picture for each panel, so that they stack on a phone."""
    pictures = []
    for chart in map(result.chart, names):
        for panel in chart.panels:
            size = (4.8, min(chart.size[1], 3.2) if chart.size[1] < 4.3 else chart.size[1])
            alone = replace(chart, panels=[panel], size=size, footer="")
            pictures.append(Picture(picture(alone, "svg"), f"Chart: {chart.title}"))
    return pictures


def _trip(request: Request, wanted: Wanted) -> list[Section]:
    trip, system = Trip(request, wanted), request.rulebook.system
    length = system.headline[0]
    lead: list[Block] = [Words(trip.verdict()), trip.listing(), Words(trip.small_print(), True)]
    sections = [Section("", lead, _pictures(trip, length, "arrival"))]
    if system.cascade:
        cascades = Cascades(request, wanted.method)
        pictures = _pictures(cascades, "after", system.cascade.pressure[0])
        blocks: list[Block] = [Words(cascades.verdict()), cascades.caused()]
        sections.append(Section("Does bad luck feed itself?", blocks, pictures))
    return [*sections, Section("Everything that was counted", [trip.listing(trip.metrics_seen())])]


def _cheat_sheet(request: Request, wanted: Wanted) -> list[Section]:
    grid, advice = Grid(request, wanted), request.rulebook.system.advice
    swept = [name for name, values in request.sweep.swept.items() if len(values) > 1]
    cells = len(request.sweep.scenarios)
    charts = when(cells <= 12, "arrival")
    if len(swept) == 1:
        charts.append([*wanted.chances, *wanted.shown[1:], *wanted.shown][0].name)
    elif len(swept) == 2 or (len(swept) == 3 and len(facets(grid.sides)) <= 9) or cells <= 40:
        charts.append(wanted.shown[0].name)
    sections = [Section("", grid.blocks(heading=False), _pictures(grid, *charts))]
    if isinstance(advice, Ladder) and swept == [advice.setting]:
        rungs = Rungs(request, wanted.method)
        sections.insert(
            0,
            Section(
                "", [Words(rungs.verdict()), *rungs.body(), Words(rungs.thresholds, quiet=True)]
            ),
        )
    return sections


def _journeys(request: Request, method: Method, folded: bool) -> list[Section]:
    length, sections = request.rulebook.system.headline[0], []
    for title, is_typical in (("A typical journey", True), ("The worst journey", False)):
        story = chosen_story(request, method.sampling, length, is_typical)
        which = Words(f"Journey {story.journey} of {method.sampling.n:,}; {request.subject}.", True)
        sections.append(Section(title, [which, *story.log()], folded=folded))
    return sections
