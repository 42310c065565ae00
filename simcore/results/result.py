"""What every result can do: show itself, turn into a table, and be charted and saved."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.analysis.robustness import Replay
from simcore.charts.chart import FOOTER_LETTERS, Chart, Charts
from simcore.charts.chart import FORMATS as CHART_FORMATS
from simcore.errors import InputError, pick
from simcore.files import OutputFile, PathLike, csv_bytes
from simcore.model.system import Credit, Reading
from simcore.prose import listed, shortened, titled
from simcore.questions.request import Request
from simcore.render import verdicts
from simcore.render.blocks import Details, DocumentBlock, Heading, Words, sentences, when
from simcore.render.words import condition_words, formula_words, left_out_note, noun
from simcore.runtime.runner import left_to_dice
from simcore.runtime.scenario import Scenario
from simcore.tables.writers import csv_text
from simcore.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.typing import ColorType

FORMATS = ("table", "csv", "json", "markdown")
_BY_SUFFIX = {".csv": "csv", ".json": "json", ".md": "markdown", ".markdown": "markdown"}
#: A subtitle longer than this names only the first reading that matters.
_SUBTITLE_LETTERS = 190

#: Each column is a list or an array.
Columns = dict[str, Any]


def format_for(path: PathLike | None, asked: str | None) -> str:
    """The format that was asked for, or else the one that the file's name implies."""
    suffix = Path(path or "").suffix.lower()
    if asked:
        return pick("format", "markdown" if asked == "md" else asked, FORMATS)
    if suffix in (".xlsx", ".ods", ".html", *(f".{kind}" for kind in CHART_FORMATS)):
        raise InputError(
            f"cannot write figures to {path}. Use .csv, .json, .md or .txt; for a chart use "
            "--plot, and for a page use simcore report."
        )
    return _BY_SUFFIX.get(suffix, "table")


def chart_format(path: PathLike) -> str:
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in CHART_FORMATS:
        raise InputError(f"cannot draw a chart in {path}. End its name in .png, .svg or .pdf.")
    return kind


def caption_path(picture: PathLike) -> Path:
    return Path(picture).with_suffix(".caption.txt")


def chart_files(chart: Chart, path: PathLike) -> dict[Path, bytes]:
    """The picture, and its caption beside it."""
    from simcore.charts.figure import rendered

    picture = rendered(chart, chart_format(path))
    return {Path(path): picture, caption_path(path): f"{chart.caption}\n".encode()}


def as_columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> Columns:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


class Result:
    """An answer, shown in order: `verdict`, `turn`, `body`, `small_print`; `details` on request."""

    #: What users may call, and so all that tab-completes. Each subclass lists what it adds.
    _public: tuple[str, ...] = (
        "verdict", "turn", "small_print", "details", "notes", "summary", "text", "save"
    )  # fmt: skip
    #: The files that it came from.
    inputs: Sequence[str] = ()
    #: What it is about.
    subject = ""

    @cached_property
    def notes(self) -> Sequence[str]:
        """What was assumed in reading its files and settings."""
        return ()

    def verdict(self) -> str:
        """The answer first, in three sentences at most."""
        return ""

    def turn(self) -> str:
        """A line for each thing that could change the verdict, such as a reading of the rules."""
        return ""

    def body(self) -> list[DocumentBlock]:
        """The figures behind the verdict."""
        raise NotImplementedError

    def small_print(self) -> str:
        """The method, in a line or two."""
        return ""

    def details(self) -> list[str]:
        """The rest of the method, and the assumptions."""
        return []

    def blocks(self, heading: bool = True, details: bool = False) -> list[DocumentBlock]:
        """What people read."""
        verdict, turn, small_print = self.verdict(), self.turn(), self.small_print()
        more = list(filter(None, self.details())) if details else []
        return [
            *when(heading and self.subject, Heading(self.subject)),
            *when(verdict, Words(verdict)),
            *(Words(line) for line in turn.splitlines() if line not in verdict),
            *self.body(),
            *when(small_print, Words(small_print, quiet=True)),
            *when(more, Details(more)),
        ]

    def asides(self) -> list[str]:
        """What the reader of a CSV or JSON must be told, since it has no room for words."""
        return self.turn().splitlines()

    def columns(self) -> Columns:
        """What programs read: the CSV's columns."""
        raise NotImplementedError

    def charts(self) -> Charts:
        """The charts that can be drawn, the usual one first."""
        return {}

    def files(self) -> dict[str, str]:
        """Texts that an experiment stores beside the figures, by their files' names."""
        return {}

    def summary(self) -> "pd.DataFrame":
        """The figures, with the CSV's columns."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def text(
        self,
        format: str = "table",
        width: int | None = None,
        colour: bool = False,
        details: bool = False,
    ) -> str:
        """The result as a table, csv, json or markdown."""
        format = format_for(None, format)
        if format == "table":
            from simcore.render.terminal import WIDTH, terminal_text

            return terminal_text(self._hinted(self.blocks(details=details)), width or WIDTH, colour)
        if format == "markdown":
            from simcore.render.blocks import markdown_text

            return markdown_text(self.blocks(details=details))
        columns = self.columns()
        rows = zip(*map(plain_column, columns.values()), strict=True)
        if format == "csv":
            return csv_text(columns, rows)
        records = (dict(zip(columns, map(_finite, row), strict=True)) for row in rows)
        return "[\n" + ",\n".join(f"  {json.dumps(record)}" for record in records) + "\n]\n"

    def save(
        self, path: PathLike, format: str | None = None, force: bool = False, details: bool = False
    ) -> None:
        """Write the figures, in the format that the file's name implies.

        It replaces an earlier result, but any other file only with `force`.
        """
        format = format_for(path, format)
        file, text = OutputFile(path, self.inputs, force), self.text(format, details=details)
        file.write(csv_bytes(text) if format == "csv" else text.encode())

    def chart(self, name: str | None = None, title: str | None = None) -> Chart:
        charts = self.charts()
        if not charts:
            raise InputError("this result has no chart.")
        chart = charts[pick("chart", name, charts) if name else next(iter(charts))]()
        return replace(chart, title=title or chart.title, footer=self.footer)

    def published(self, name: str | None = None, title: str | None = None) -> Chart:
        """The chart with its whole caption, and naming any reading that would change it.

        To find those out, it may play the journeys again.
        """
        chart = self.chart(name, title)
        first, *more = self._changed_by(chart) or [""]
        named = sentences(first, *more)
        if len(chart.subtitle + named) > _SUBTITLE_LETTERS and more:
            named = f"{first} Other readings of the rules matter too."
        about = sentences(chart.subtitle, first, *more, chart.caption)
        caption = "\n\n".join(filter(None, [chart.title, about, *self._provenance()]))
        return replace(chart, subtitle=sentences(chart.subtitle, named), caption=caption)

    def _changed_by(self, chart: Chart) -> list[str]:
        """A sentence for each reading of the rules that changes what the chart shows."""
        return self.turn().splitlines()

    def _provenance(self) -> list[str]:
        """The paragraphs that end a caption: where the figures came from."""
        return self.footer.splitlines()

    @property
    def footer(self) -> str:
        """For a chart, two lines at most: what was played, and the credit."""
        return ""

    def plot(
        self,
        chart: str | None = None,
        ax: "Axes | Iterable[Axes] | None" = None,
        title: str | None = None,
        label: str | None = None,
        color: "ColorType | None" = None,
    ) -> "Axes":
        """Draw a chart, on `ax` if given, and return its axes (of several panels, the first).

        Results that are drawn on the same axes get a colour each, and a legend of their labels.
        """
        from simcore.charts.figure import Pen, draw, draw_on

        pen = Pen(label or self.subject, color, bool(label))
        if ax is None:
            from matplotlib import pyplot

            return draw(self.published(chart, title), pyplot.figure(), pen)[0]
        drawing = self.chart(chart, title)
        axes: list[Axes] = list(getattr(ax, "flat", ax)) if isinstance(ax, Iterable) else [ax]
        if chart is None and len(axes) == 1 and not drawing.is_faceted:
            drawing = replace(drawing, panels=drawing.panels[:1])
        if len(axes) != len(drawing.panels):
            raise InputError(f"give {len(drawing.panels)} axes, one for each panel.")
        draw_on(drawing, axes, pen)
        return axes[0]

    def save_plot(
        self,
        path: PathLike,
        chart: str | None = None,
        title: str | None = None,
        force: bool = False,
    ) -> None:
        """Write a chart as PNG, SVG or PDF, and its caption beside it, as NAME.caption.txt."""
        chart_format(path)
        files = [OutputFile(target, self.inputs, force) for target in (path, caption_path(path))]
        contents = chart_files(self.published(chart, title), path).values()
        for file, data in zip(files, contents, strict=True):
            file.write(data)

    def __dir__(self) -> list[str]:
        public = (vars(kind).get("_public", ()) for kind in type(self).__mro__)
        drawing = when(self.charts(), "plot", "save_plot")
        return [*drawing, *(name for names in public for name in names)]

    def _hinted(self, blocks: list[DocumentBlock]) -> list[DocumentBlock]:
        """Small print that ends the answer says how to get the rest."""
        match blocks:
            case [*rest, Words(text, quiet=True)] if type(self).details is not Result.details:
                return [*rest, Words(f"{text} For more, add --details.", quiet=True)]
        return blocks

    def _noted(self, details: bool = False) -> list[DocumentBlock]:
        return [*self.blocks(details=details), *(Words(note, quiet=True) for note in self.notes)]

    def __repr__(self) -> str:
        from simcore.render.terminal import terminal_text

        return terminal_text(self._noted()).rstrip()

    def _repr_html_(self) -> str:
        from simcore.render.html import html_fragment

        return html_fragment(self._noted(details=True))


class Study(Result):
    """A result about a system."""

    _public: tuple[str, ...] = ("command",)

    def __init__(self, request: Request) -> None:
        self.request, self.is_exact = request, bool(request.options.get("exact"))
        self.inputs, self.subject = request.inputs, request.subject
        #: Every scenario in which the user's settings have a chance to matter.
        self.played: Sequence[Scenario] = request.sweep.scenarios

    @cached_property
    def notes(self) -> Sequence[str]:
        sweep = self.request.sweep
        given = {name: [value] for name, value in sweep.fixed.items()} | dict(sweep.swept)
        settings = self.request.rulebook.settings
        notes = [
            left_out_note(sweep),
            _left_to_dice_note(sweep.scenarios),
            _full_deck_note(sweep.scenarios[0]),
            *(settings[name].note for name in given),
        ]
        unused = verdicts.unused_notes(given, self.played)
        return [*self.request.rulebook.notes, *filter(None, notes), *unused]

    @property
    def command(self) -> str:
        """The command line that gives the same numbers."""
        return self.request.command

    @property
    def method_words(self) -> str:
        options = self.request.options
        if self.is_exact:
            return "Solved exactly."
        each = " each" if len(self.request.sweep.scenarios) > 1 else ""
        journeys = noun(self.request.rulebook) + "s" * (options["n"] != 1)
        return f"{options['n']:,} {journeys}{each}, seed {options['seed']}."

    @property
    def reading_words(self) -> str:
        """What became of the other readings of the rules."""
        return self.request.unplayed

    @property
    def credit(self) -> str:
        return self.request.credit

    @property
    def _where_words(self) -> str:
        book, where = self.request.rulebook, self.request.options.get("where")
        return f"Only {noun(book)}s in which {condition_words(book, where)}." if where else ""

    def details(self) -> list[str]:
        asked = self.request
        said = [*asked.assumptions, self.reading_words, f"To repeat it: {self.command}"]
        return [*filter(None, said), self.credit]

    @property
    def scene(self) -> str:
        """What was played, in words."""
        return self.request.scene

    @property
    def _credits(self) -> list[Credit]:
        return list(dict.fromkeys(scenario.rulebook.system.credit for scenario in self.played))

    @property
    def footer(self) -> str:
        """Each line is the fullest that fits. The authors and their licences always stand."""
        scene, credits = self.scene, self._credits
        typed = shortened(titled(formula_words(self.subject)), FOOTER_LETTERS)
        works = f"Rules: {'; '.join(map(str, credits))}."
        authors = "; ".join(str(Credit(c.author or c.work, "", licence=c.licence)) for c in credits)
        version = f"simcore {__version__}"
        lines = [
            [sentences(scene, self.method_words), scene, typed],
            [f"{works} Chart: {version}.", f"Rules: {authors}. {version}.", f"Rules: {authors}."],
        ]
        fitting = ([w for w in forms if len(w) <= FOOTER_LETTERS] or forms[-1:] for forms in lines)
        return "\n".join(" ".join(forms[0].split()) for forms in fitting)

    def chart(self, name: str | None = None, title: str | None = None) -> Chart:
        chart = super().chart(name, title)
        return replace(chart, subtitle=sentences(self._where_words, chart.subtitle))

    def _provenance(self) -> list[str]:
        assumed = dict.fromkeys(words for s in self.played[:200] for words in s.assumptions)
        return [
            sentences(self.scene, self.method_words, *assumed),
            *(sentences(f"Rules: {c}.", c.url, " ".join(c.notice.split())) for c in self._credits),
            f"Made with simcore {__version__}. To repeat it: {self.command}",
        ]


class CheckedStudy(Study):
    """A study whose verdict is checked under each other reading of the rules."""

    @property
    def _replays(self) -> Sequence[Replay[object]]:
        """What is found under each other reading."""
        raise NotImplementedError

    def _outcomes(self) -> Sequence[tuple[Reading, str]]:
        """What becomes of the verdict under each other reading: "" if it stands."""
        raise NotImplementedError

    def turn(self) -> str:
        return verdicts.reading_lines(self._outcomes())

    @property
    def readings(self) -> list[Reading]:
        """The other readings of the rules that change the answer."""
        changing = {verdicts.typed(it): it for it, words in self._outcomes() if words}
        return list(changing.values())

    @property
    def reading_words(self) -> str:
        return verdicts.checked(self._replays, self.is_exact)

    @property
    def _holds_words(self) -> str:
        is_robust = self._replays and not self.readings
        return "No other reading of the rules changes the answer." if is_robust else ""


def _left_to_dice_note(scenarios: Sequence[Scenario]) -> str:
    # Each needs compiling, so of a big sweep only a few are looked at, evenly spread.
    some = [*scenarios[:: 1 + len(scenarios) // 8], scenarios[-1]]
    names = list(dict.fromkeys(name for s in some if s.from_ for name in left_to_dice(s)))
    if not names:
        return ""
    it = "it" if len(names) == 1 else "them"
    return (
        f"--from does not give {listed(names, 'or')}, so the dice of setting out decide {it}. "
        f"If you know {it}, add {it}."
    )


def _full_deck_note(scenario: Scenario) -> str:
    has_deck = any(table.deck for table in scenario.rulebook.tables.values())
    note = (
        "--from cannot say which cards have been dealt, so every deck is as it was on setting "
        "out. The page's Play view keeps track of them."
    )
    return note if scenario.from_ and has_deck else ""


def plain_column(column: Sequence[object]) -> Sequence[object]:
    return column.tolist() if hasattr(column, "tolist") else column


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
