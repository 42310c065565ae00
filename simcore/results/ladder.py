"""A setting's values, labelled from easy to brutal."""

import math
from dataclasses import replace
from functools import cached_property

from simcore.analysis.readings import Replay
from simcore.analysis.tradeoffs import declared_figures, relabelled, rungs
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.model.system import Ladder
from simcore.prose import listed, spaced
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of
from simcore.render import readings
from simcore.render.blocks import Block, Listing, sentences, when
from simcore.render.caveats import SURVIVORS, some_fail
from simcore.render.rounding import column, number, percent
from simcore.results.candidates import Candidates
from simcore.results.figures import after_swept
from simcore.results.result import Columns
from simcore.stats.estimation import Method, answer

_MOST_NAMED = 3
#: The journey's length goes by this name, since a cost may be headed with its own.
_LENGTH = "_length"


class Rungs(Candidates):
    def __init__(self, request: Request, method: Method) -> None:
        super().__init__(request.by(method))
        system = request.rulebook.system
        assert isinstance(system.advice, Ladder)
        self._ladder, self._length = system.advice, system.length
        measures = declared_figures(request.rulebook, self._ladder.figures)
        measures.append(replace(measure_of(request.rulebook, self._length), name=_LENGTH))
        self.answers = answer(self.scenarios, measures, method)
        self.labels = rungs(self.answers, self._ladder)

    @cached_property
    def replays(self) -> list[Replay[dict[int, str]]]:
        return relabelled(self.answers, self._ladder)

    def _names(self) -> list[str]:
        return [", ".join(self.cells(place)) for place in range(len(self.scenarios))]

    def columns(self) -> Columns:
        answers = self.answers
        means = {name: answers.mean(name).value for name in self._ladder.figures}
        means[f"mean({self._length})"] = answers.mean(_LENGTH).value
        means[f"p95({self._length})"] = answers.summary(_LENGTH).p95
        judged = {"meets": [True] * len(self.labels), "label": self.labels}
        swept = self.swept_columns(range(len(self.scenarios)))
        return after_swept(swept, judged | means | {"arrived": answers.arrival})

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
        as_set = f"By {swept[0]}, this trip is {'; '.join(groups)}." if is_simple else ""
        return self._turn(as_set) or as_set

    def turn(self) -> str:
        return self._turn("")

    def _turn(self, as_set: str) -> str:
        def changes(labels: dict[int, str]) -> str:
            said = [f"{self.name(place)} is {label}" for place, label in labels.items()]
            more = len(said) - _MOST_NAMED
            return listed(said if more < 2 else [*said[:_MOST_NAMED], f"{more} more change"])

        said = readings.grouped((r.reading, changes(r.found)) for r in self.replays if r.found)
        return sentences(*when(said, f"How hard it is {readings.DEPENDS}.", as_set), *said)

    def body(self) -> list[Block]:
        answers, names, unit = self.answers, self._names(), spaced(self._length)
        swept, fails = ", ".join(self.request.sweep.swept), some_fail(answers.arrival.min())
        length = answers.summary(_LENGTH)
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
        return sentences(
            self.thresholds,
            self.folded_words,
            survivors,
            self.method_words,
            self.reading_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"ladder": self._chart}

    def _chart(self) -> Chart:
        names = [f"{self.label(place)}: {label}" for place, label in enumerate(self.labels)]
        panels = [
            BarPanel(names, {"": mean}, column(mean), x=Axis(f"mean {name}"))
            for name in self._ladder.figures
            for mean in [self.answers.mean(name)]
        ]
        survivors = SURVIVORS * some_fail(self.answers.arrival.min())
        caption = sentences(self.thresholds, survivors, self.for_a_chart(self.turn()))
        swept = listed(list(map(spaced, self.swept))) or "trip"
        size = (4.6, min(1.2 + 0.28 * len(names), 20))
        return Chart(f"How hard each {swept} is", panels, size, caption=caption)
