"""All of that as one page to share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from simcore.charts.chart import Chart
from simcore.files import OutputFile, PathLike
from simcore.model.system import Ladder
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted
from simcore.render.blocks import Details, DocumentBlock, Words, sentences, when
from simcore.render.html import Picture, Section, html_page
from simcore.render.words import facets, is_journey, is_timed, noun
from simcore.results.cascades import Cascades
from simcore.results.grid import Grid
from simcore.results.result import Study
from simcore.results.story import chosen_story
from simcore.results.tradeoffs import LadderAdvice
from simcore.results.trip import Trip
from simcore.stats.estimation import Method

Drawer = Callable[[Chart], bytes]
_PICTURE_INCHES = 4.8


@dataclass(frozen=True)
class Part:
    """What matters comes first, with no title. The rest is folded away under its title."""

    title: str
    blocks: Sequence[DocumentBlock]
    charts: Sequence[Chart] = ()


class Report:
    def __init__(self, request: Request, wanted: Wanted) -> None:
        self.request, self.inputs, self.notes = request, request.inputs, Study(request).notes
        scenarios, rulebook = request.sweep.scenarios, request.rulebook
        kind = "cheat sheet" if len(scenarios) > 1 else "report"
        about = "Travel" if is_journey(rulebook) else titled(spaced(rulebook.system.name))
        self.title = request.options["title"] or f"{about} {kind}"
        self.parts = _cheat_sheet(request, wanted) if len(scenarios) > 1 else _trip(request, wanted)
        self.parts += _journeys(request.alone(scenarios[(len(scenarios) - 1) // 2]), wanted.method)

    @cached_property
    def html(self) -> str:
        """The page."""
        from simcore.charts.figure import rendered

        return self.page(lambda chart: rendered(chart, "svg", _PICTURE_INCHES))

    def page(self, draw: Drawer) -> str:
        """The page, with its charts drawn as SVG by `draw`."""
        request = self.request
        sections = [Section("", [Words(request.scene, quiet=True)])] + [
            Section(part.title, part.blocks, _pictures(part.charts, draw), folded=bool(part.title))
            for part in self.parts
        ]
        game_credit = request.rulebook.system.credit
        credit = sentences(request.credit, game_credit.url, game_credit.notice)
        return html_page(self.title, sections, request.command, credit)

    def save(self, path: PathLike, force: bool = False) -> None:
        OutputFile(path, self.inputs, force).write(self.html.encode())

    def __dir__(self) -> list[str]:
        return ["html", "notes", "save", "title"]

    def __repr__(self) -> str:
        return f"<a report of {len(self.html) // 1000} kB: see .html, or .save('trip.html')>"


def _pictures(charts: Iterable[Chart], draw: Drawer) -> list[Picture]:
    """A picture for each panel, so that they stack on a phone."""
    return [
        Picture(draw(replace(chart, panels=[panel], footer="")), f"Chart: {chart.title}")
        for chart in charts
        for panel in chart.panels
    ]


def _trip(request: Request, wanted: Wanted) -> list[Part]:
    trip, cascade = Trip(request, replace(wanted, needs_all=True)), request.rulebook.system.cascade
    charts = [
        trip.chart(name) for name in [trip.length, *when(is_timed(request.rulebook), "arrival")]
    ]
    parts = [
        Part(
            "", [Words(said) for said in (trip.verdict(), trip.turn(), trip.prep()) if said], charts
        ),
        Part("", [trip.listing(), Words(trip.small_print(), quiet=True), Details(trip.details())]),
    ]
    if cascade:
        found = Cascades(request, wanted.method)
        drawn = [found.chart(name) for name in found.worth_drawing() if name != "blunders"]
        said = [Words(words) for words in (found.verdict(), *found.turn().splitlines())]
        parts.append(Part(f"Does bad luck feed itself? {found.answer}", said + found.body(), drawn))
    return [*parts, Part("Everything that was counted", [trip.listing(trip.metrics_seen())])]


def _cheat_sheet(request: Request, wanted: Wanted) -> list[Part]:
    grid, advice = Grid(request, wanted), request.rulebook.system.advice
    sides, cells = grid.sides, len(request.sweep.scenarios)
    charts = when(cells <= 12, "arrival")
    if len(sides) == 1:
        charts.append([*wanted.chances, *wanted.shown[1:], *wanted.shown][0].name)
    elif (
        len(sides) == 2
        or (len(sides) == 3 and len(facets(sides)) <= 9)
        or (len(sides) > 3 and cells <= 40)
    ):
        charts.append([*wanted.chances, *wanted.shown][0].name)
    parts = [Part("", grid.blocks(heading=False, details=True), list(map(grid.chart, charts)))]
    if isinstance(advice, Ladder) and [side.name for side in sides] == [advice.setting]:
        rungs = LadderAdvice(request, wanted.method)
        verdict, thresholds = Words(rungs.verdict()), Words(rungs.thresholds, True)
        parts.insert(0, Part("", [verdict, *rungs.body(), thresholds]))
    return parts


def _journeys(request: Request, method: Method) -> list[Part]:
    rulebook, parts = request.rulebook, []
    length, one = rulebook.system.length, noun(rulebook)
    worst = (
        "The worst journey" if is_timed(rulebook) else f"The {one} with the most {spaced(length)}"
    )
    for title, is_typical in ((f"A typical {one}", True), (worst, False)):
        story = chosen_story(request, method.sampling, length, is_typical)
        parts.append(Part(title, [Words(f"{request.subject}.", quiet=True), *story.body()]))
    return parts
