"""Which ranges hit my target?"""

from simcore.analysis.answers import Method
from simcore.analysis.summary import Estimate
from simcore.analysis.tuning import TOLERANCE, Target, tuned
from simcore.answers.exported import changed_tables, house_rules_text
from simcore.answers.result import Columns, Study, as_columns
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.questions.request import Request
from simcore.views.blocks import Block, Listing, when
from simcore.views.caveats import SURVIVORS, some_fail
from simcore.views.rounding import figure, interval, listed, percent


class Tuned(Study):
    def __init__(self, request: Request, name: str, targets: list[Target], method: Method) -> None:
        super().__init__(request.by(method))
        self._targets, self._name = targets, name
        self.tuning = tuned(request.scenario, name, targets, method.sampling)
        self.written_to = ""

    @property
    def reached(self) -> bool:
        """Whether every target holds on fresh dice."""
        after = self.tuning.after.figures
        return all(t.holds(f.value) for t, f in zip(self._targets, after, strict=True))

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with the tuned table, and any rules that were in force."""
        table = self.tuning.after.table
        rulebook = self.request.rulebook.with_table(table)
        tables = {t.name: t for t in [*changed_tables(rulebook), table]}.values()
        return house_rules_text(rulebook, tables, [f"Made by: {self.command}", self._outcome()])

    def files(self) -> dict[str, str]:
        return {"tuned.toml": self.house_rules}

    def _rows(self) -> list[tuple[str, str, float, str, float]]:
        old, new = self.tuning.before.table, self.tuning.after.table
        sides = zip(old.rows, old.chances().tolist(), new.rows, new.chances().tolist(), strict=True)
        return [(was.result, was.roll, then, row.roll, now) for was, then, row, now in sides]

    def columns(self) -> Columns:
        return as_columns(["result", "old_roll", "old_chance", "roll", "chance"], self._rows())

    @staticmethod
    def _is_share(target: Target) -> bool:
        return getattr(target.figure.formula.tree, "kind", "") == "chance"

    def _outcome(self) -> str:
        tuning, name = self.tuning, self._name
        pairs = list(zip(self._targets, tuning.after.figures, strict=True))
        got = listed([figure(value, self._is_share(target)) for target, value in pairs])
        if self.reached and tuning.after.table == tuning.before.table:
            return f"{name} hits the target as it is, with {got}, so nothing is changed."
        if self.reached:
            return (
                f"The target is reached, with {got} on fresh dice, by moving "
                f"{percent(tuning.moved)} of the chances in {name} from some rows to others."
            )
        if all(value.low <= target.high and value.high >= target.low for target, value in pairs):
            return (
                f"The target is all but reached: fresh dice give {got}, which is too close to call."
            )
        return f"The target cannot be reached by re-cutting {name}. The nearest found gives {got}."

    def verdict(self) -> str:
        if self.written_to:
            return f"{self._outcome()} Use it with --rules {self.written_to}."
        return f"{self._outcome()} To keep it, add --out tuned.toml."

    @property
    def _any_fail(self) -> bool:
        return some_fail(min(self.tuning.before.arrival, self.tuning.after.arrival))

    def body(self) -> list[Block]:
        before, after = self.tuning.before, self.tuning.after
        figures = [
            [t.text, figure(old, share), figure(new, share), interval(new, share)]
            for t, old, new in zip(self._targets, before.figures, after.figures, strict=True)
            for share in [self._is_share(t)]
        ]
        fails = self._any_fail
        figures += when(fails, ["arrive", percent(before.arrival), percent(after.arrival), ""])
        ranges = [
            [result, was, percent(then, 1), roll, percent(now, 1)]
            for result, was, then, roll, now in self._rows()
        ]
        was, now = f"was ({before.table.dice})", f"now ({after.table.dice})"
        return [
            Listing([self._name, was, "chance", now, "chance"], ranges),
            Listing(["target", "before", "after", "95% interval"], figures),
        ]

    def small_print(self) -> str:
        fresh, tolerance = (
            self.tuning.confirmation,
            self.request.options.get("tolerance", TOLERANCE),
        )
        return (
            f"A target with = is hit within {percent(tolerance)} of its value. Confirmed on "
            f"{fresh.n:,} journeys of seed {fresh.seed}, which the search never saw. "
            f"{SURVIVORS * self._any_fail}"
        )

    def charts(self) -> Charts:
        return {"ranges": self._chart}

    def _chart(self) -> Chart:
        names = [f"{result} ({was} → {roll})" for result, was, _, roll, _ in self._rows()]
        sides = {"before": self.tuning.before, "after": self.tuning.after}
        bars = {key: Estimate(*[trial.table.chances()] * 3) for key, trial in sides.items()}
        drawn = BarPanel(names, bars, x=Axis("chance, with no modifier", is_share=True))
        size = (7.0, 1.2 + 0.4 * len(names))
        return Chart(f"Tuning the {self._name} table", [drawn], size, caption=self._outcome())
