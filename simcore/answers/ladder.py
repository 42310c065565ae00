"""A setting's values, labelled from easy to brutal."""

import math

from simcore.analysis.answers import Method, answer
from simcore.analysis.tradeoffs import declared_figures, rungs
from simcore.answers.figures import swept_columns
from simcore.answers.result import Columns, Study
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.engine.settings import written
from simcore.engine.system import Ladder
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.views.blocks import Block, Listing, sentences, when
from simcore.views.caveats import SURVIVORS, some_fail
from simcore.views.rounding import column, listed, number, percent, spaced


class Rungs(Study):
    def __init__(self, request: Request, method: Method) -> None:
        system = request.rulebook.system
        assert isinstance(system.advice, Ladder)
        self._ladder, self._length = system.advice, system.headline[0]
        measures = declared_figures(request.rulebook, self._ladder.figures)
        measures.append(measure_of(request.rulebook, self._length))
        self.answers = answer(request.sweep.scenarios, measures, method)
        self.labels = rungs(self.answers, self._ladder)
        super().__init__(request.by(method))

    def _names(self) -> list[str]:
        swept = self.request.sweep.swept
        return [", ".join(written(s.given[name]) for name in swept) for s in self.answers.scenarios]

    def columns(self) -> Columns:
        answers = self.answers
        means = {name: answers.mean(name).value for name in self._ladder.figures}
        means[f"mean({self._length})"] = answers.mean(self._length).value
        means[f"p95({self._length})"] = answers.summary(self._length).p95
        judged = {"meets": [True] * len(self.labels), "label": self.labels}
        swept = swept_columns(self.request, answers.scenarios)
        return swept | judged | means | {"arrived": answers.arrival}

    @property
    def thresholds(self) -> str:
        rungs = [
            f"{label} up to {' and '.join(map(number, most))}"
            for label, most in self._ladder.rungs.items()
            if all(map(math.isfinite, most))
        ]
        return (
            f"Labels go by mean {listed(list(self._ladder.figures))}: {'; '.join(rungs)}. Beyond "
            f"that, or if over 1% never arrive, it is {list(self._ladder.rungs)[-1]}."
        )

    def verdict(self) -> str:
        names, swept = self._names(), list(self.request.sweep.swept)
        groups = [
            f"{label} at {listed([names[i] for i, at in enumerate(self.labels) if at == label])}"
            for label in self._ladder.rungs
            if label in self.labels
        ]
        is_simple = len(swept) == 1 and len(names) <= 20
        return f"By {swept[0]}, this trip is {'; '.join(groups)}." if is_simple else ""

    def body(self) -> list[Block]:
        answers, names, unit = self.answers, self._names(), spaced(self._length)
        swept, fails = ", ".join(self.request.sweep.swept), some_fail(answers.arrival.min())
        length = answers.summary(self._length)
        columns = [column(answers.mean(heading)) for heading in self._ladder.figures]
        rows = [
            [
                name,
                self.labels[place],
                *(texts[place] for texts in columns),
                number(length.p50[place]),
                number(length.p95[place]),
                *when(fails, percent(answers.arrival[place])),
            ]
            for place, name in enumerate(names)
        ]
        header = [swept, "feels", *self._ladder.figures, f"median {unit}", "19 in 20 by"]
        return [Listing([*header, *when(fails, "arrive")], rows, 2)]

    def small_print(self) -> str:
        survivors = SURVIVORS * some_fail(self.answers.arrival.min())
        return sentences(self.thresholds, survivors, self.method_words, *self.request.assumptions)

    def charts(self) -> Charts:
        return {"ladder": self._chart}

    def _chart(self) -> Chart:
        swept = ", ".join(self.request.sweep.swept)
        names = [
            f"{swept} {n}: {label}" for n, label in zip(self._names(), self.labels, strict=True)
        ]
        panels = [
            BarPanel(names, {"": self.answers.mean(name)}, x=Axis(f"mean {name}"))
            for name in self._ladder.figures
        ]
        caption = f"{self.thresholds} {SURVIVORS * some_fail(self.answers.arrival.min())}"
        size = (4.6, min(1.2 + 0.28 * len(names), 20))
        return Chart(f"How hard each {swept} is", panels, size, caption=caption)
