"""What happens on this trip?"""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from simcore.analysis.replay import (
    PERCENTS,
    Bands,
    each_journey,
    record_steps,
    row_rates,
    watchable,
)
from simcore.charts import journeys
from simcore.charts.chart import Chart, Charts
from simcore.compiler import measure as measures
from simcore.errors import InputError, pick
from simcore.model.system import ARRIVED, Max
from simcore.prose import listed, spaced
from simcore.questions.options import Count
from simcore.questions.wanted import whole_number
from simcore.render.blocks import Bars, Block, Listing, sentences, when
from simcore.render.rounding import interval, number, percent, rough, rounded
from simcore.render.words import is_journey, is_timed, measure_words, noun, with_arrival
from simcore.results.figures import Figures
from simcore.runtime.runner import Sampling
from simcore.stats.summary import Estimates, binned

if TYPE_CHECKING:
    import pandas as pd


class Trip(Figures):
    def summary(self) -> "pd.DataFrame":
        """The figures, indexed by metric."""
        return super().summary().set_index("metric")

    def chance(self, condition: str) -> float:
        """The share of all journeys that meet a condition, such as "days <= 7"."""
        return float(self.mean(measures.chance(self.request.rulebook, condition)).value[0])

    def distribution(self, metric: str) -> "pd.Series[float]":
        """The chance of each value. The time of a journey that never arrives is infinite."""
        import pandas as pd

        measure = self.measure(metric)
        values, chances = self.answers_for(measure).distribution(measure.name)
        is_whole = np.isfinite(values).all() and (values == np.round(values)).all()
        index = pd.Index(values.astype(np.int64) if is_whole else values, name=measure.name)
        return pd.Series(chances, index, name="probability", dtype=float)

    def journeys(self, n: Count | None = None) -> "pd.DataFrame":
        """A row for each journey, or for the first `n`. `tell` takes a row's number."""
        import pandas as pd

        sampling = self.sampling("journeys")
        sampling = replace(sampling, n=whole_number("n", n, 1, sampling.n)) if n else sampling
        asked = [*map(self.measure, self.request.rulebook.metrics), *self.wanted.shown]
        columns = each_journey(self.request.scenario, sampling, asked)
        return pd.DataFrame(columns, copy=False).rename_axis("journey")

    def steps(self, state: str) -> "pd.DataFrame":
        """Some state after each leg or day. A journey that has ended keeps its last value."""
        import pandas as pd

        bands = self.bands(state)
        percentiles = {f"p{p}": row for p, row in zip(PERCENTS, bands.percentiles, strict=True)}
        frame = pd.DataFrame({"playing": bands.playing, "mean": bands.mean, **percentiles})
        return frame.rename_axis(self.request.rulebook.step)

    def rows(self) -> "pd.DataFrame":
        """How many times a journey takes each table row, on average."""
        import pandas as pd

        tables = self.request.rulebook.tables
        rates = self._row_rates().items()
        rows = [
            (name, row.roll, row.result, rate.value[i], rate.low[i], rate.high[i])
            for name, rate in rates
            for i, row in enumerate(tables[name].rows)
        ]
        return pd.DataFrame(rows, columns=["table", "roll", "result", "mean", "low", "high"])

    def sampling(self, what: str) -> Sampling:
        if self.answers.method.exact:
            raise InputError(f"an exact answer plays no journeys. For {what}, leave out exact.")
        return self.answers.method.sampling

    def bands(self, state: str) -> Bands:
        name = pick("state", state, watchable(self.request.rulebook))
        return record_steps(self.request.scenario, self.sampling("steps"), name)

    def body(self) -> list[Block]:
        drawn = self.wanted.shown[0]
        return [self.listing()] if drawn.is_share else [self._bars(drawn.name), self.listing()]

    def verdict(self) -> str:
        rulebook, arrival = self.request.rulebook, self.answers.arrival[0]
        said = [
            f"The {measure_words(rulebook, chance)} is {rounded(self.mean(chance)[0], True)}."
            for chance in self.wanted.chances
        ]
        if self.any_fail:
            who = "No party arrives" if arrival == 0 else f"{percent(1 - arrival)} never arrive"
            said.insert(0, f"{who}: {self._why_not(self.answers.fates[0, 1:], 'they')}.")
        return sentences(*said, *([self._likely(), self._on_average()] if arrival else []))

    def _likely(self) -> str:
        if self.length not in [measure.name for measure in self.wanted.shown]:
            return ""
        summary, rulebook = self.answers.summary(self.length), self.request.rulebook
        half, most, unit = summary.p50[0], summary.p95[0], spaced(self.length)
        if not math.isfinite(half):
            return ""
        if not is_timed(rulebook):
            tail = f"19 {noun(rulebook)}s in 20 give {number(most)} or less"
            return (
                f"For {unit}, the median is {number(half)}{f', and {tail}' * math.isfinite(most)}."
            )
        tail = f", and 19 in 20 within {number(most)}" if math.isfinite(most) else ""
        unit = unit.removesuffix("s") if half == 1 else unit
        return f"At least half of all parties arrive within {number(half)} {unit}{tail}."

    def _on_average(self) -> str:
        rulebook = self.request.rulebook
        counts = [
            f"{rough(self.mean(measure).value[0])} {spaced(measure.name)}"
            for measure in self.wanted.shown[is_timed(rulebook) : 4]
            if measure.name in rulebook.system.headline and not self.wanted.metrics
            if not isinstance(rulebook.fields.get(measure.name), Max | None)
        ]
        who = "a party that arrives" if self.any_fail else "a party"
        who = who if is_journey(rulebook) else "a run"
        return f"On average {who} has {listed(counts)}." if counts else ""

    def _bars(self, name: str) -> Bars:
        bins = binned(*self.answers_for(self.measure(name)).distribution(name), 16)
        labels = [
            number(first) if first >= last - 1e-9 else f"{number(first)} to {number(last)}"
            for first, last in zip(bins.first, bins.last, strict=True)
        ]
        if bins.has_tail:
            labels[-1] = f"{number(bins.first[-1])}+"
        rows = [
            *zip(labels, bins.chance, strict=True),
            *when(bins.never > 0, ("never", bins.never)),
        ]
        most = max(chance for _, chance in rows)
        return Bars(
            spaced(name), [(label, chance / most, percent(chance)) for label, chance in rows]
        )

    def metrics_seen(self) -> list[str]:
        """The metrics that were not always 0."""
        self.play(self.wanted.listed)
        spreads = {m.name: self.answers_for(m).spreads[m.name] for m in self.wanted.listed}
        if not is_journey(self.request.rulebook):
            spreads.pop(ARRIVED, None)
        return [name for name, spread in spreads.items() if spread.every.value.any()]

    def listing(self, names: list[str] | None = None) -> Listing:
        rows = []
        for measure in map(self.measure, names) if names else self.wanted.shown:
            summary = self.answers_for(measure).summary(measure.name)
            mean, is_share = summary.estimate[0], measure.is_share
            spread = f"{number(summary.p5[0])} to {number(summary.p95[0])}"
            doubt = when(not self.is_exact, interval(mean, is_share))
            middle = ["", ""] if is_share else [number(summary.p50[0]), spread]
            of_all = self.any_fail and measure.names_arrival and not is_share
            name = spaced(measure.name) + " (of all journeys)" * of_all
            rows.append([name, rounded(mean, is_share), *doubt, *middle])
        header = [
            with_arrival("mean", self.answers.arrival[0]),
            *when(not self.is_exact, "95% interval"),
        ]
        return Listing(["", *header, "median", "9 in 10"], rows)

    def charts(self) -> Charts:
        rulebook, first = self.request.rulebook, self.wanted.shown[0].name
        histograms = {name: partial(self._histogram, name) for name in [first, *rulebook.metrics]}
        usual = {"overview": self._overview} if first == self.length else {first: histograms[first]}
        state = [name for name in watchable(rulebook) if name not in histograms]
        return {
            **usual,
            "arrival": partial(self.arrival_chart, [""]),
            "rows": lambda: journeys.table_rows(rulebook, self._row_rates()),
            **histograms,
            **{name: partial(self._on_the_way, name) for name in state},
        }

    def _overview(self) -> Chart:
        times = self._histogram(self.length)
        return replace(times, panels=[*times.panels, *self.arrival_chart([""]).panels])

    def _histogram(self, name: str) -> Chart:
        return journeys.histogram(self.answers_for(self.measure(name)), name, self.wanted.shown)

    def _on_the_way(self, state: str) -> Chart:
        return journeys.on_the_way(self.bands(state), state, self.request.rulebook.step)

    def _row_rates(self) -> dict[str, Estimates]:
        return row_rates(self.request.scenario, self.sampling("rows"))
