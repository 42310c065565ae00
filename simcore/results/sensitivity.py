"""Which setting or row matters most?"""

from collections.abc import Sequence
from dataclasses import astuple
from functools import cached_property

from simcore.analysis.advice import RELIABLE
from simcore.analysis.sensitivity import REMOVED, Perturbation, influences
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure
from simcore.prose import listed, spaced, titled
from simcore.questions.request import Request
from simcore.render.blocks import DocumentBlock, Listing, sentences, when
from simcore.render.rounding import percent
from simcore.render.verdicts import VERBS, change_cells, from_to, refusal_notes, subject
from simcore.render.words import formula_words, setting_words
from simcore.results.result import Columns, Study, as_columns
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate, Estimates

_SHOWN, _CHARTED = 20, 12
#: A change under this share of the biggest is too slight to draw.
_SLIGHT = 0.04
_KEYS = {"+1": "setting one higher", "-1": "setting one lower", REMOVED: "switched"}


class Sensitivity(Study):
    def __init__(self, request: Request, measure: Measure, method: Method) -> None:
        self._measure, self._what = measure, subject(request.rulebook, measure)
        self._all, self._refused, method = influences(request.scenario, measure, method)
        super().__init__(request.by(method))
        clear = [it for it in self._all if it.difference.is_clear or it.strands_all]
        #: Those that are worth a reader's time.
        self._notable = [it for it in clear if not it.is_tautology] or clear
        self._obvious = [it for it in clear if it not in self._notable]

    @cached_property
    def notes(self) -> Sequence[str]:
        return [*super().notes, *refusal_notes(self._refused)]

    def columns(self) -> Columns:
        rows = []
        for it in self._all:
            sizes = it.difference.base, it.difference.value, *astuple(it.difference.change)
            rows.append((*it.change[:3], self._measure.name, *sizes, it.arrival.variant))
        figures = ["base", "value", "difference", "low", "high", "arrived"]
        return as_columns(["kind", "name", "step", "metric", *figures], rows)

    @property
    def _any_fail(self) -> bool:
        return any(min(it.arrival[:2]) < RELIABLE for it in self._notable[:_SHOWN])

    @property
    def _survivors(self) -> str:
        is_needed = self._any_fail and not self._measure.counts_all
        return "A change in time is over the journeys that arrive with and without it." * is_needed

    def body(self) -> list[DocumentBlock]:
        rows = [
            [
                self._row_words(it.change) if it.change.kind == "row" else str(it.change),
                *change_cells(self._measure, it.difference),
                *when(self._any_fail, percent(it.arrival.variant)),
            ]
            for it in self._notable[:_SHOWN]
        ]
        header = ["change", spaced(self._measure.name), "95% interval"]
        return when(rows, Listing([*header, *when(self._any_fail, "arrive")], rows))

    def _in_words(self, change: Perturbation) -> str:
        if change.kind == "row":
            table, place = change.scenario.muted or ("", 0)
            result = self.request.rulebook.tables[table].rows[place].result
            return f"taking the effect out of “{result}” on the {spaced(table)} table"
        if change.is_numeric:
            return f"{'raising' if change.step == '+1' else 'lowering'} {spaced(change.name)} by 1"
        if isinstance(value := change.scenario.given[change.name], bool):
            return f"turning “{spaced(change.name)}” {'on' if value else 'off'}"
        return f"setting {spaced(change.name)} to {spaced(change.step)}"

    def _row_words(self, change: Perturbation) -> str:
        """Such as "no “Long delay” (mishaps)". Its roll is given if two rows share the name."""
        table, place = change.scenario.muted or ("", 0)
        every = self.request.rulebook.tables[table].rows
        row = every[place]
        is_repeated = sum(other.result == row.result for other in every) > 1
        return f"no “{row.result}” ({spaced(table)}{f' {row.roll}' * is_repeated})"

    def verdict(self) -> str:
        if not (self._measure.counts_all or any(it.arrival.both for it in self._all)):
            return f"No party arrives, so no change in {self._what} can be measured."
        clear = [it for it in self._notable if it.difference.is_clear]
        # Each way, the biggest change after which about as many arrive.
        safe = [it for it in clear if it.arrival.variant >= RELIABLE * it.arrival.base]
        lowering = clear if self._measure.prices_failure else safe
        ends = [
            next((it for it in some if it.difference.change.sign == sign), None)
            for sign, some in ((1, clear), (-1, lowering))
        ]
        said = [
            f"{titled(self._in_words(it.change))} {VERBS[it.difference.change.sign]} "
            f"{'it' if place and self._measure.is_share else self._what} most, "
            f"{from_to(self._measure, it.difference)}."
            for place, it in enumerate(sorted(filter(None, ends), key=lambda it: -it.size))
        ]
        if deadly := [it for it in self._all if it.strands_all]:
            said.append(f"After {self._in_words(deadly[0].change)}, no party arrives.")
        return sentences(*said) or f"No single change clearly moves {self._what}."

    def small_print(self) -> str:
        obvious = list(dict.fromkeys(it.change.name for it in self._obvious))
        named = listed([*obvious[:3], *when(obvious[3:], "others")])
        left_out = when(obvious, f"Left out as true by definition: {named}.")
        return sentences(self.method_words, *left_out, self._survivors)

    def details(self) -> list[str]:
        alone = "Each change is made alone, and plays the same dice as the base."
        return [alone, f"--format csv lists all {len(self._all)} changes.", *super().details()]

    @property
    def reading_words(self) -> str:
        return ""

    def charts(self) -> Charts:
        return {"tornado": self._tornado}

    def _tornado(self) -> Chart:
        clear = [it for it in self._notable if it.difference.is_clear] or self._all[:1]
        rows: dict[str, dict[str, Estimate]] = {}
        for it in clear:
            change, rulebook = it.change, self.request.rulebook
            name, key = formula_words(change.name), _KEYS.get(change.step, "")
            if change.kind == "row":
                name = self._row_words(change)
            elif not change.is_numeric:
                value = change.scenario.given[change.name]
                name, key = setting_words(rulebook, change.name, value), _KEYS[REMOVED]
            if name in rows or not it.size < _SLIGHT * clear[0].size:
                rows.setdefault(name, {})[key] = it.difference.change
        rows = dict(list(rows.items())[:_CHARTED])
        bars = {
            key: Estimates.stacked(row.get(key, Estimate(0, 0, 0)) for row in rows.values())
            for key in _KEYS.values()
            if any(key in row for row in rows.values())
        }
        x = Axis(f"change in {self._what}", self._measure.is_share)
        caption = sentences(
            "Changes that are slight, unclear or true by definition are left out.",
            "Whiskers are 95% intervals of the difference.",
        )
        tornado = BarPanel(list(rows), bars, is_overlaid=True, x=x)
        title = f"What moves {self._what} most"
        return Chart(title, [tornado], subtitle=self._survivors, caption=caption)
