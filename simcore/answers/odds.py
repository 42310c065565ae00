"""What are this table's real chances?"""

from collections.abc import Sequence

from simcore.analysis.summary import Estimates
from simcore.answers.result import Columns, Result, as_columns
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.errors import InputError
from simcore.tables.table import Table
from simcore.views.blocks import Block, Heading, Listing
from simcore.views.rounding import one_in, percent, shortened

_MOST_BARS = 50


class Odds(Result):
    def __init__(self, tables: Sequence[Table], modifier: int, credit: str) -> None:
        self.tables = [table for table in tables if table.dice]
        if not self.tables:
            raise InputError(
                "there are no dice to give odds for. A table of a check's outcomes has none, "
                "since its odds depend on the skill: use run, or --chart rows."
            )
        self._modifier, self._credit = modifier, credit

    def _title(self, table: Table) -> str:
        return f"{table.name}: {table.dice}" + (f" {self._modifier:+}" if self._modifier else "")

    def columns(self) -> Columns:
        rows = [
            (table.name, row.roll, row.result, float(chance))
            for table in self.tables
            for row, chance in zip(table.rows, table.chances(self._modifier), strict=True)
        ]
        columns = as_columns(["table", "roll", "result", "chance"], rows)
        if len(self.tables) == 1:
            del columns["table"]
        return columns

    def body(self) -> list[Block]:
        blocks: list[Block] = []
        for table in self.tables:
            rows = [
                [row.roll, shortened(row.result, 200), percent(chance, 1), one_in(chance)]
                for row, chance in zip(table.rows, table.chances(self._modifier), strict=True)
            ]
            blocks += [
                Heading(self._title(table)),
                Listing(["roll", "result", "chance", "odds"], rows, 2),
            ]
        return blocks

    @property
    def footer(self) -> str:
        return f"Exact odds. {self._credit}"

    def charts(self) -> Charts:
        return {"odds": self._chart}

    def _chart(self) -> Chart:
        longest = max(len(table.rows) for table in self.tables)
        if longest > _MOST_BARS or len(self.tables) > 16:
            raise InputError(
                f"a chart can hold 16 tables of {_MOST_BARS} rows. Name a smaller one."
            )
        panels = []
        for table in self.tables:
            chances = table.chances(self._modifier)
            names = [f"{shortened(row.result, 50)} ({row.roll})" for row in table.rows]
            exact, texts = {"": Estimates.sure(chances)}, list(map(percent, chances))
            x = Axis("chance", is_share=True)
            panels.append(BarPanel(names, exact, texts, x=x, title=self._title(table)))
        return Chart("The chance of each row", panels, (6.4, 1.1 + 0.3 * longest), is_faceted=True)
