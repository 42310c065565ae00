"""The exact chance of each row of a game's or a file's tables, or of each total of some dice."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.charts.journeys import binned_panel
from simcore.compiler.loading import built_in
from simcore.dice.distribution import dice_notes
from simcore.errors import InputError, canonical, quoted
from simcore.model.system import System
from simcore.prose import shortened
from simcore.render.blocks import DocumentBlock, Heading, Listing, Words
from simcore.render.rounding import number, one_in, percent
from simcore.results.result import Columns, Result, as_columns
from simcore.stats.summary import Estimates, binned
from simcore.systems import BUILT_IN, load_system
from simcore.tables.build import build_table
from simcore.tables.notation import read_dice
from simcore.tables.readers import LEFT_OUT, read_drafts, system_named
from simcore.tables.table import NO_DICE, Draft, Table
from simcore.version import __version__

_MOST_REFUSALS = 20


@dataclass
class TableFile:
    """The tables of a file on their own, with no game to lay them over."""

    path: str
    tables: list[Table] = field(default_factory=list)
    #: What was assumed in reading them.
    notes: list[str] = field(default_factory=list)
    #: Why each of its other tables cannot be used.
    refusals: list[str] = field(default_factory=list)


def tables_in(place: str, column: str | None, dice: str | None, modifier: int) -> TableFile:
    """The file is refused only if none of its tables can be used."""
    drafts = read_drafts(place, column)
    file = TableFile(drafts[0].source)
    named = system_named(file.path)
    # House rules that name no game are taken to be for journeys or hexcrawl.
    names = [] if named is None else [canonical(named)] if named else ["journeys", "hexcrawl"]
    systems = [load_system(name) for name in names if name in BUILT_IN]
    for draft in drafts:
        try:
            table, notes = _built(draft, systems, dice, modifier)
        except InputError as error:
            file.refusals.append(str(error))
            file.notes += [note for note in draft.notes if note.startswith(LEFT_OUT)]
        else:
            file.tables.append(table)
            file.notes += notes
    file.refusals = list(dict.fromkeys(file.refusals))
    if len(file.refusals) > _MOST_REFUSALS:
        more = len(file.refusals) - _MOST_REFUSALS
        file.refusals[_MOST_REFUSALS:] = [f"{file.path}: {more} more tables cannot be used."]
    if file.refusals and not any(table.dice for table in file.tables):
        raise InputError("\n".join(file.refusals))
    return file


def _built(
    draft: Draft, systems: Sequence[System], dice: str | None, modifier: int
) -> tuple[Table, tuple[str, ...]]:
    """In a house-rule file, a table with no dice keeps those of the table that it replaces."""
    old = next(filter(None, (built_in(system).tables.get(draft.name) for system in systems)), None)
    if old and not (draft.dice or draft.weighted):
        draft = replace(draft, dice=str(old.dice or NO_DICE))
    is_modified = any(draft.name in built_in(system).modified_tables for system in systems)
    return build_table(
        draft, dice=dice, takes_modifiers=is_modified, for_odds=True, modifier=modifier
    )


_MOST_BARS = 50
#: Rarer totals are left to the CSV, since big or exploding dice have thousands of them.
_RAREST = 1e-6


class Odds(Result):
    _public = ("tables", "refusals")

    def __init__(
        self, tables: Sequence[Table], modifier: int, credit: str, refusals: Sequence[str] = ()
    ) -> None:
        self.tables = [table for table in tables if table.dice]
        if not self.tables:
            raise InputError(
                "there are no dice to give odds for. A table of a check's outcomes has none, "
                "since its odds depend on the skill: use run, or --chart rows."
                if tables
                else "there is no table to give odds for. Use run, or name dice, as in odds 3d6."
            )
        #: Why each of the file's other tables has no odds here.
        self.refusals = list(refusals)
        self._modifier, self._credit = modifier, credit

    def _title(self, table: Table) -> str:
        return f"{table.name}: {table.dice}" + (f" {self._modifier:+}" if self._modifier else "")

    def columns(self) -> Columns:
        rows = [
            (table.name, row.roll, row.result, chance)
            for table in self.tables
            for row, chance in table.odds(self._modifier)
        ]
        columns = as_columns(["table", "roll", "result", "chance"], rows)
        if len(self.tables) == 1 and not self.refusals:
            del columns["table"]
        return columns

    def body(self) -> list[DocumentBlock]:
        blocks: list[DocumentBlock] = []
        for table in self.tables:
            rows = [
                [row.roll, shortened(row.result, 200), percent(chance, 1), one_in(chance)]
                for row, chance in table.odds(self._modifier)
            ]
            blocks += [
                Heading(self._title(table)),
                Listing(["roll", "result", "chance", "odds"], rows, 2),
            ]
            if any(len(row.parts) > 1 for row in table.rows):
                blocks.append(Words("Results that share a roll all come up together.", quiet=True))
        if self.refusals:
            blocks.append(Words("Other tables in this file were refused. The notes say why."))
        return blocks

    @property
    def footer(self) -> str:
        return f"Exact odds. {self._credit}"

    def charts(self) -> Charts:
        return {"odds": self._chart}

    def _chart(self) -> Chart:
        odds = [(table, table.odds(self._modifier)) for table in self.tables]
        # Among several, a table whose rows are all equally likely shows nothing.
        uneven = [(t, rows) for t, rows in odds if len({round(c, 12) for _, c in rows}) > 1]
        drawn = uneven or odds
        longest = max(len(rows) for _, rows in drawn)
        if longest > _MOST_BARS or len(drawn) > 16:
            raise InputError(
                f"a chart can hold 16 tables of {_MOST_BARS} rows. Name a smaller one."
            )
        panels = []
        for table, rows in drawn:
            chances = np.array([chance for _, chance in rows])
            names = [f"{shortened(row.result, 50)} ({row.roll})" for row, _ in rows]
            exact, labels = {"": Estimates.sure(chances)}, list(map(percent, chances))
            x = Axis("chance", is_share=True)
            panels.append(BarPanel(names, exact, labels, x=x, title=self._title(table)))
        title = "The chance of each row"
        title += ", in the tables where they differ" if len(drawn) < len(odds) else ""
        return Chart(title, panels, is_faceted=True)


class DiceOdds(Result):
    _public = ("totals", "mean", "sd")

    def __init__(self, text: str, modifier: int) -> None:
        dice = read_dice(text)
        with suppress(InputError):  # dice in words have no other meaning
            self.notes = dice_notes(text)
        if self.notes and len(dice.totals) == 1:
            raise InputError(f"{quoted(text)} always gives the same answer. {self.notes[0]}")
        self.subject = str(dice) + (f" {modifier:+}" if modifier else "")
        self._dice, self.totals = dice, [total + modifier for total in dice.totals]
        self.mean = float(dice.chances @ self.totals)
        self.sd = math.sqrt(dice.chances @ (np.array(self.totals) - self.mean) ** 2)
        self._rarest = min(_RAREST, dice.chances.max())

    def columns(self) -> Columns:
        totals = list(map(str, self.totals))
        return {"roll": totals, "result": totals, "chance": self._dice.chances}

    def verdict(self) -> str:
        return (
            f"The mean is {number(self.mean, 2)}, and the standard deviation {number(self.sd, 2)}."
        )

    def body(self) -> list[DocumentBlock]:
        dice, rows = self._dice, []
        for total, ways, up_to in zip(self.totals, dice.ways, accumulate(dice.ways), strict=True):
            shares = [
                count / dice.all_ways for count in (ways, dice.all_ways - up_to + ways, up_to)
            ]
            if shares[0] >= self._rarest:
                rows.append(
                    [str(total), *(percent(share, 1) for share in shares), one_in(shares[0])]
                )
        return [Listing(["total", "chance", "or more", "or less", "odds"], rows, 0)]

    def small_print(self) -> str:
        rare = np.count_nonzero(self._dice.chances < self._rarest)
        return f"Totals rarer than {one_in(self._rarest)} are only in --format csv." if rare else ""

    @property
    def footer(self) -> str:
        return f"Exact odds. simcore {__version__}."

    def charts(self) -> Charts:
        return {"odds": self._chart}

    def _chart(self) -> Chart:
        bins = binned(np.array(self.totals, float), self._dice.chances, 102)
        panel = binned_panel(bins, Estimates.sure(bins.chance), "total", "chance")
        return Chart(f"The chance of each total of {self.subject}", [panel])
