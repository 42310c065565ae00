"""Which ranges hit my target?"""

from collections.abc import Sequence

from simcore.analysis.goals import figures_of, taken_at
from simcore.analysis.targets import TOLERANCE, Target
from simcore.analysis.tuning import Trial, tuned, with_tables
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.prose import listed, spaced
from simcore.questions.request import Request
from simcore.render.blocks import Block, Listing, when
from simcore.render.rounding import interval, percent, rounded
from simcore.render.words import SURVIVORS, formula_words, noun, some_fail
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.result import Columns, Study, as_columns
from simcore.stats.estimation import Method
from simcore.stats.summary import Estimate, Estimates
from simcore.tables.table import Table


class Tuned(Study):
    def __init__(
        self, request: Request, names: Sequence[str], targets: Sequence[Target], method: Method
    ) -> None:
        super().__init__(request.by(method))
        self._targets, self._names = targets, listed(names)
        self.tuning = tuned(request.scenario, names, targets, method.sampling)
        self._tables = list(zip(self.tuning.before.tables, self.tuning.after.tables, strict=True))
        self.written_to = ""
        figures = figures_of(side for target in targets for side in (target.figure, target.mark))
        self.played = [taken_at(asked, request.scenario) for asked in figures]

    @property
    def reached(self) -> bool:
        """Whether every target holds on fresh dice."""
        return self.tuning.after.hits(self._targets)

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with the tuned tables, and any rules that were in force."""
        rulebook = with_tables(self.request.rulebook, self.tuning.after.tables)
        tables = {t.name: t for t in [*changed_tables(rulebook), *self.tuning.after.tables]}
        comments = [f"Made by: {self.command}", self._outcome()]
        return house_rules_text(rulebook, tables.values(), comments)

    def files(self) -> dict[str, str]:
        return {"tuned.toml": self.house_rules}

    def columns(self) -> Columns:
        rows = [(old.name, *row) for old, new in self._tables for row in _rows(old, new)]
        columns = as_columns(["table", "result", "old_roll", "old_chance", "roll", "chance"], rows)
        if len(self._tables) == 1:
            del columns["table"]
        return columns

    def _sides(self, trial: Trial) -> list[tuple[Target, Estimate, Estimate]]:
        return list(zip(self._targets, trial.figures, trial.marks, strict=True))

    def _outcome(self) -> str:
        tuning, sides = self.tuning, self._sides(self.tuning.after)
        got = listed([_found(*side) for side in sides])
        if self.reached and tuning.after.tables == tuning.before.tables:
            return f"The target is hit as it is, with {got}, so nothing is changed."
        if self.reached:
            moved = [f"{percent(p)} of the chances in {t}" for t, p in tuning.moved.items() if p]
            return (
                f"The target is reached, with {got} on fresh dice, by moving {listed(moved)} "
                "from some rows to others."
            )
        if all(target.could_hold(value, mark) for target, value, mark in sides):
            return (
                f"The target is all but reached: fresh dice give {got}, which is too close to call."
            )
        if tuning.is_near:
            return f"The target is all but reached: fresh dice give {got}. A larger -n aims better."
        return (
            f"The target cannot be reached by re-cutting {self._names}. The nearest found gives "
            f"{got}."
        )

    def verdict(self) -> str:
        if self.written_to:
            return f"{self._outcome()} Use it with --rules {self.written_to}."
        return f"{self._outcome()} To keep it, add --out tuned.toml."

    @property
    def _arrivals(self) -> list[float]:
        """Before and after, if some never arrive."""
        least = [float(trial.arrivals.min()) for trial in (self.tuning.before, self.tuning.after)]
        return when(some_fail(min(least)), *least)

    def body(self) -> list[Block]:
        ranges: list[Block] = [
            Listing(
                [old.name, f"was ({old.dice})", "chance", f"now ({new.dice})", "chance"],
                [
                    [result, was, percent(then, 1), roll, percent(now, 1)]
                    for result, was, then, roll, now in _rows(old, new)
                ],
            )
            for old, new in self._tables
        ]
        figures = []
        trials = self._sides(self.tuning.before), self._sides(self.tuning.after)
        for before, (target, value, mark) in zip(*trials, strict=True):
            doubts = [interval(value, target.figure.is_share)]
            doubts += when(target.mark.measures, interval(mark, target.mark.is_share))
            figures.append(
                [target.text, _found(*before), _found(target, value, mark), "; ".join(doubts)]
            )
        figures += when(self._arrivals, ["arrive", *map(percent, self._arrivals), ""])
        return [*ranges, Listing(["target", "before", "after", "95% interval"], figures)]

    def small_print(self) -> str:
        fresh = self.tuning.confirmation
        tolerance = self.request.options.get("tolerance", TOLERANCE)
        return (
            f"A target with = is hit within {percent(tolerance)} of its value. Confirmed on "
            f"{fresh.n:,} {noun(self.request.rulebook)}s of seed {fresh.seed}, which the "
            f"search never saw. {SURVIVORS * bool(self._arrivals)}"
        )

    def charts(self) -> Charts:
        return {"ranges": self._chart}

    def _chart(self) -> Chart:
        is_one = len(self._tables) == 1
        panels = [
            BarPanel(
                [f"{result} ({was} → {roll})" for result, was, _, roll, _ in _rows(old, new)],
                {"before": Estimates.sure(old.chances()), "after": Estimates.sure(new.chances())},
                x=Axis("chance, with no modifier", is_share=True),
                title="" if is_one else spaced(old.name),
            )
            for old, new in self._tables
        ]
        size = (7.0, 1.2 + 0.4 * max(len(panel.names) for panel in panels))
        title = f"Tuning the {formula_words(self._names)} table{'s' * (not is_one)}"
        return Chart(title, panels, size, caption=self._outcome(), is_faceted=True)


def _rows(old: Table, new: Table) -> list[tuple[str, str, float, str, float]]:
    sides = zip(old.rows, old.chances().tolist(), new.rows, new.chances().tolist(), strict=True)
    return [(was.result, was.roll, then, row.roll, now) for was, then, row, now in sides]


def _found(target: Target, value: Estimate, mark: Estimate) -> str:
    """Such as "0.81", or "0.81 against 0.80" where both sides are figures."""
    against = when(target.mark.measures, rounded(mark, target.mark.is_share))
    return " against ".join([rounded(value, target.figure.is_share), *against])
