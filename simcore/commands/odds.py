"""What are this table's real chances?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from simcore.analysis.summary import Estimate
from simcore.commands.house_rules import Rules, Tables
from simcore.commands.method import Count, whole_number
from simcore.commands.request import SystemName, request
from simcore.commands.result import Charts, Columns, Result, as_columns
from simcore.dice import MAX_CONSTANT, parse_dice
from simcore.engine.rulebook import built_in
from simcore.engine.system import System
from simcore.errors import InputError, canonical, pick
from simcore.plots.chart import Chart, panel
from simcore.systems import BUILT_IN, is_python_file, load_system
from simcore.tables.build import build_table
from simcore.tables.draft import NO_DICE, Draft
from simcore.tables.house import read_house_rules
from simcore.tables.readers import read_drafts
from simcore.tables.table import Table
from simcore.version import __version__
from simcore.views.blocks import Block, Heading, Listing
from simcore.views.rounding import one_in, percent, shortened

_MOST_BARS = 50


def odds(
    source: SystemName,
    name: str | None = None,
    *,
    modifier: Count = 0,
    column: str | None = None,
    dice: str | None = None,
    rules: Rules = None,
    table: Tables = None,
) -> "Odds":
    """The exact chance of each row of a file's tables or a system's, or of the one named."""
    shift = whole_number("modifier", modifier, -MAX_CONSTANT, MAX_CONSTANT)
    is_system = isinstance(source, System) or is_python_file(source) or not Path(source).suffix
    if is_system:
        asked = request("odds", source, {}, rules, table)
        known = asked.rulebook.tables
        tables = [known[pick("table", name, known)]] if name else list(known.values())
        tables = [replace(t, dice=parse_dice(dice)) if dice and t.dice else t for t in tables]
        result = Odds(tables, shift, asked.credit)
        result.inputs, result.notes = asked.inputs, asked.rulebook.notes
        return result
    drafts = read_drafts(f"{source}#{name}" if name else str(source), column)
    systems = _systems_of(drafts[0].source)
    built = [_built(draft, systems, dice, shift) for draft in drafts]
    result = Odds([made for made, _ in built], shift, f"simcore {__version__}.")
    result.inputs, result.notes = [drafts[0].source], [n for _, notes in built for n in notes]
    return result


def _systems_of(source: str) -> list[System]:
    """The systems that a house-rule file could be for."""
    if not source.lower().endswith(".toml"):
        return []
    named = canonical(read_house_rules(source).system or "")
    return [load_system(name) for name in BUILT_IN if named in (name, "")]


def _built(
    draft: Draft, systems: Sequence[System], dice: str | None, modifier: int
) -> tuple[Table, tuple[str, ...]]:
    """In a house-rule file, a table with no dice keeps those of the table that it replaces."""
    old = next(filter(None, (built_in(system).tables.get(draft.name) for system in systems)), None)
    if old and not (draft.dice or draft.weighted):
        draft = replace(draft, dice=str(old.dice or NO_DICE))
    is_modified = any(draft.name in system.modified_tables for system in systems)
    return build_table(draft, dice=dice, takes_modifiers=is_modified or bool(modifier))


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

    def blocks(self) -> list[Block]:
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
            exact, texts = {"": Estimate(chances, chances, chances)}, list(map(percent, chances))
            title = self._title(table)
            panels.append(
                panel("rankings.bars", names, exact, "chance", title, is_share=True, texts=texts)
            )
        return Chart("The chance of each row", panels, (6.4, 1.1 + 0.3 * longest), is_faceted=True)
