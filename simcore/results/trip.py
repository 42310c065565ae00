"""What happens on this trip?"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from simcore.analysis.replay import (
    MAX_LISTED,
    PERCENTS,
    Bands,
    each_journey,
    joint_limits,
    record_steps,
    row_rates,
    watchable,
)
from simcore.charts import journeys
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.errors import InputError, pick
from simcore.model.rulebook import Rulebook
from simcore.model.system import ARRIVED, Max, Sum
from simcore.prose import listed, singular, spaced, titled
from simcore.questions.options import Count
from simcore.questions.wanted import unique, whole_number
from simcore.render.blocks import Bars, DocumentBlock, Listing, Words, sentences, when
from simcore.render.rounding import brief, interval, number, percent, rough, rounded
from simcore.render.words import (
    amount,
    is_journey,
    is_timed,
    noun,
    where_words,
    with_arrival,
)
from simcore.results.figures import NEGLIGIBLE, Figures
from simcore.runtime.runner import Sampling
from simcore.stats.summary import Estimates, binned

if TYPE_CHECKING:
    import pandas as pd


#: If this share of parties never arrive, that is the news.
_MANY = 0.05
#: A prep list is worked out from at most this many journeys.
_PREP_JOURNEYS = 50_000


class Trip(Figures):
    _public: tuple[str, ...] = ("mean", "percentile", "chance", "distribution", "prep")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *when(not self.is_exact, "journeys", "steps", "rows")]

    def summary(self) -> "pd.DataFrame":
        """The figures, indexed by metric."""
        return super().summary().set_index("metric")

    def mean(self, metric: str) -> float:
        """Of a metric or a formula. A mean time is over the journeys that arrive."""
        return float(self._means(metric)[0])

    def percentile(self, metric: str, percent: float) -> float:
        """The least value that this many journeys in 100 do not exceed."""
        return float(self._percentiles(metric, percent)[0])

    def chance(self, condition: str) -> float:
        """The share of journeys that meet a condition, such as "days <= 7"."""
        return float(self._chances(condition)[0])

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
        where, first = (
            self._method.where,
            None if n is None else whole_number("n", n, 1, sampling.n),
        )
        sampling = replace(sampling, n=first) if first and not where else sampling
        asked = [*map(self.measure, self.request.rulebook.metrics), *self.wanted.shown]
        numbers, columns = each_journey(self.request.scenario, sampling, asked, where)
        return pd.DataFrame(columns, pd.Index(numbers, name="journey"), copy=False).iloc[:first]

    def prep(self, share: float = 0.9) -> str:
        """How much a GM should have ready, so that this share of trips need no more of anything."""
        if not (isinstance(share, Real) and 0 < share < 1):
            raise InputError("give the share of trips between 0 and 1, as in prep(0.9).")
        if not (names := _to_prepare(self.request.rulebook)):
            return ""
        sampling, where = self._method.sampling, self._method.where
        n = min(max(sampling.n, _PREP_JOURNEYS), MAX_LISTED) if where else _PREP_JOURNEYS
        asked = list(map(self.measure, names))
        numbers, columns = each_journey(self.request.scenario, replace(sampling, n=n), asked, where)
        # Three standard errors more, so that it holds of all journeys and not only of these.
        margin = 3 * math.sqrt(share * (1 - share) / len(numbers))
        return _prep_words(
            self.request.rulebook, joint_limits(columns, min(share + margin, 1)), share
        )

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
        if self.is_exact:
            raise InputError(f"an exact answer plays no journeys. For {what}, leave out exact.")
        return self._method.sampling

    def bands(self, state: str) -> Bands:
        name = pick("state", state, watchable(self.request.rulebook))
        return record_steps(self.request.scenario, self.sampling("steps"), name, self._method.where)

    def body(self) -> list[DocumentBlock]:
        drawn, blocks = self.wanted.shown[0], list[DocumentBlock]()
        if self.request.options.get("prep"):
            blocks.append(Words(self.prep() or "This game counts nothing to prepare."))
        return [*blocks, *([] if drawn.is_share else [self._bars(drawn.name)]), self.listing()]

    def asides(self) -> list[str]:
        return [*super().asides(), *([self.prep()] if self.request.options.get("prep") else [])]

    def verdict(self) -> str:
        """What was asked about, or else how long it takes and what happens on the way."""
        lost = 1 - self.answers.arrival[0]
        is_said = any(
            m.name in self.request.rulebook.system.fates
            and math.isclose(self.estimates(m).value[0], lost)
            for m in self.wanted.chances
        )
        is_news = lost >= NEGLIGIBLE and not is_said
        typical = [self._likely(), self._on_average()]
        typical = typical if is_timed(self.request.rulebook) else typical[::-1]
        typical.insert(0 if lost >= _MANY else 1, self._never() if is_news else "")
        first, *rest = [*filter(None, [self._asked(), *typical, self._uneventful()])][:3] or [""]
        if only := where_words(self.answers):
            first = f"In {only}, {first[:1].lower()}{first[1:]}" if first else ""
        return sentences(first, *rest)

    def _asked(self) -> str:
        wanted = self.wanted
        asked = (
            unique([*wanted.chances, *wanted.metrics[:3]])
            if len(wanted.metrics) <= 3
            else wanted.chances
        )
        if not (asked or self._likely() or self._on_average()):
            asked = wanted.shown[:1]
        said = [
            f"{self._figure_words(measure)} is {brief(mean, measure.is_share)}"
            for measure in asked[:3]
            if not math.isnan((mean := self.estimates(measure)[0]).value)
        ]
        return f"{titled(listed(said))}." if said else ""

    def _never(self) -> str:
        arrival = self.answers.arrival[0]
        none = "None of them arrives" if self._method.where else "No party arrives"
        who = none if arrival == 0 else f"{percent(1 - arrival)} never arrive"
        return f"{who}: {self._why_not(self.answers.fates[0, 1:], 'they')}."

    def _likely(self) -> str:
        if self.length not in [
            measure.name for measure in self.wanted.shown if not measure.is_share
        ]:
            return ""
        summary, rulebook = self.answers.summary(self.length), self.request.rulebook
        half, most, unit = summary.p50[0], summary.p95[0], spaced(self.length)
        if not math.isfinite(half):
            return ""
        if half == most and summary.sd[0] == 0 and is_timed(rulebook):
            who = "Those who arrive take" if self.any_fail else "The journey takes"
            return f"{who} {amount(half, self.length)}."
        if not is_timed(rulebook):
            tail = f"19 {noun(rulebook)}s in 20 give {number(most)} or less"
            return (
                f"For {unit}, the median is {number(half)}{f', and {tail}' * math.isfinite(most)}."
            )
        if half == most:
            return f"At least 19 parties in 20 arrive within {amount(most, self.length)}."
        tail = f", and 19 in 20 within {number(most)}" if math.isfinite(most) else ""
        unit = singular(unit) if half == 1 else unit
        return f"At least half of all parties arrive within {number(half)} {unit}{tail}."

    def _on_average(self) -> str:
        rulebook = self.request.rulebook
        counts = [
            amount(1, measure.name)
            if rough(mean) == "1"
            else f"{rough(mean)} {spaced(measure.name)}"
            for measure in self.wanted.shown[:4]
            if measure.name in rulebook.system.headline and not self.wanted.metrics
            if measure.name not in (ARRIVED, *rulebook.times)
            if not isinstance(rulebook.fields.get(measure.name), Max | None)
            if abs(mean := self.estimates(measure).value[0]) >= 0.01
        ]
        who = "a party" if is_journey(rulebook) else "a run"
        return f"On average {who} has {listed(counts)}." if counts else ""

    def _uneventful(self) -> str:
        """For a trip on which the game's own bad luck never comes, and the time never varies."""
        cascade, shown = self.request.rulebook.system.cascade, self.wanted.shown
        names = [measure.name for measure in shown if not measure.is_share]
        if not cascade or self.any_fail or self._method.where or self.wanted.metrics:
            return ""
        absent = [name for name in names if not self.answers.mean(name).value[0]]
        if self.length not in names or self.answers.summary(self.length).sd[0]:
            return ""
        none = listed(list(map(spaced, absent)), "or")
        return f"No party has any {none}: for those, try a longer or harder trip." * (
            cascade.setback in absent
        )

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
            is_steady = not is_share and summary.sd[0] == 0 and mean.half_width < 0.005
            doubt = when(
                not self.is_exact, "never varied" if is_steady else interval(mean, is_share)
            )
            middle = ["", ""] if is_share else [number(summary.p50[0]), spread]
            name = spaced(measure.name)
            name = with_arrival(name, self.answers.arrival[0]) if measure.is_time else name
            rows.append([name, rounded(mean, is_share), *doubt, *middle])
        header = ["", "mean", *when(not self.is_exact, "95% interval"), "median", "9 in 10"]
        return Listing(header, rows)

    def charts(self) -> Charts:
        rulebook, first = self.request.rulebook, self.wanted.shown[0].name
        histograms = {name: partial(self._histogram, name) for name in [first, *rulebook.metrics]}
        main = {"overview": self._overview} if first == self.length else {first: histograms[first]}
        state = [name for name in watchable(rulebook) if name not in histograms]
        return {
            **main,
            "arrival": partial(self.arrival_chart, [""]),
            "rows": lambda: journeys.table_rows(rulebook, self._row_rates()),
            **({"rates": self._rates} if rulebook.system.trouble else {}),
            **histograms,
            **{name: partial(self._on_the_way, name) for name in state},
        }

    def _overview(self) -> Chart:
        times = self._histogram(self.length)
        return replace(times, panels=[*times.panels, *self.arrival_chart([""]).panels])

    def _rates(self) -> Chart:
        """How the count of trouble is spread, and how much there is of each thing to prepare."""
        rulebook = self.request.rulebook
        trouble, _ = rulebook.system.trouble or ("", "")
        kinds = list(map(self.measure, dict.fromkeys([trouble, *_to_prepare(rulebook)])))
        self.play(kinds)
        means = Estimates.stacked(self.estimates(kind)[0] for kind in kinds)
        names, labels = [spaced(kind.name) for kind in kinds], list(map(rough, means.value))
        bars = BarPanel(names, {"": means}, labels, x=Axis(f"mean per {noun(rulebook)}"))
        chart = self._histogram(trouble)
        return replace(chart, title="How often trouble comes", panels=[*chart.panels, bars])

    def _histogram(self, name: str) -> Chart:
        return journeys.histogram(self.answers_for(self.measure(name)), name, self.wanted.shown)

    def _on_the_way(self, state: str) -> Chart:
        return journeys.on_the_way(self.bands(state), state, self.request.rulebook.step)

    def _row_rates(self) -> dict[str, Estimates]:
        return row_rates(self.request.scenario, self.sampling("rows"), self._method.where)


def _to_prepare(rulebook: Rulebook) -> list[str]:
    """The game's own list, or else its headline tallies that are no length of time."""
    system = rulebook.system
    tallies = [name for name in system.headline if isinstance(rulebook.fields.get(name), Sum)]
    counts = [name for name in tallies if name not in (*rulebook.times, f"{rulebook.step}s")]
    return counts if system.prep is None else list(system.prep)


def _prep_words(rulebook: Rulebook, limits: Mapping[str, float], share: float) -> str:
    trips = "trip" if is_journey(rulebook) else "run"
    who = f"Nine {trips}s in ten" if share == 0.9 else f"{100 * share:g}% of {trips}s"
    ranked = sorted(limits.items(), key=lambda item: -item[1])
    some = [amount(limit, name) for name, limit in ranked if limit]
    none = listed([spaced(name) for name, limit in ranked if not limit], "or")
    if not some:
        return f"{who} need nothing prepared."
    needs = [f"no more than {listed(some)}", *when(none, f"no {none}")]
    return f"{who} need {', and '.join(needs)}."
