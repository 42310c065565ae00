"""What a rule is given: some journeys, with their dice and tables."""

import zlib
from functools import lru_cache
from typing import Any, Self

import numpy as np

from simcore.dice import Dice
from simcore.engine.bookkeeping import Bookkeeping, one
from simcore.engine.fields import Sum
from simcore.engine.roll import Roll, plain_roll
from simcore.engine.ruling import Effect
from simcore.errors import InputError, PlacedError
from simcore.formulas.effects import Change, If, RollOn, Statement
from simcore.formulas.evaluate import Lookup, evaluate, holds
from simcore.formulas.tree import Formula, Literal, Throw
from simcore.tables.table import Table
from simcore.whole import Values, counted

MAX_TABLE_DEPTH = 100
MAX_TABLE_ROLLS = 20_000
#: With more distinct effects than this, one sort beats a search for each.
_MANY_EFFECTS = 24
#: With fewer journeys than this, most rows are not taken, and it pays to see which are.
_FEW_JOURNEYS = 60


class Rows(Bookkeeping):
    """Each call acts on every journey in view, so a rule reads like the rulebook.

    A `label` names a roll. Journeys get the same luck at the same label in every scenario, and
    fresh luck each time they come to it.
    """

    __slots__ = ()

    def roll(self, dice: str | Dice, label: str = "") -> Values:
        """The total of some dice."""
        return self.draw(plain_roll(dice), 0, label)

    def draw(self, roll: Roll, level: Values = 0, label: str = "") -> Values:
        """The outcome of a `Roll` at this level."""
        batch = self.batch
        if not self.size:
            return np.empty(0, np.int8)
        site = sited(self.site, label or roll.dice.text, self.who)
        outcome = batch.dice.draw(self, roll, counted(level), site)
        if self.teller:
            total = batch.dice.last_total  # type: ignore[attr-defined]
            self.teller.rolled(label, self.who, roll, total, one(level), one(outcome))
        return outcome if batch.rulebook.system.compact else outcome.astype(np.int64)

    def under(self, label: str) -> Self:
        """The same journeys, with luck of their own for whatever is rolled next."""
        view = self._copy()
        view.site = sited(self.site, label, None)
        return view

    def decide(self, setting: str) -> Values:
        """Whether a `Condition` setting holds now."""
        decided = self.chose(setting, True)
        for formula in dict.fromkeys(self.batch.values(setting)):
            if isinstance(formula, Formula) and (using := self.where(self.chose(setting, formula))):
                decided = using.put(decided, holds(formula, using._lookup(setting)))
        return decided

    # Tables

    def roll_on(self, table: str, modifier: Values = 0) -> None:
        """Roll on a table, and carry out the row's effect."""
        self.apply(table, self.draw_row(table, modifier))

    def draw_row(self, table: str, modifier: Values = 0) -> Values:
        """Roll on a table, to no effect yet. Rows are numbered from 0."""
        return self.draw(self.batch.rulebook.ruling(table).roll, modifier, table)

    def table(self, name: str) -> Table:
        return self.batch.rulebook.ruling(name).table

    def worth(self, table: str, landed: Values) -> Values:
        return self.batch.rulebook.ruling(table).worths.take(landed)

    def apply(self, table: str, landed: Values) -> None:
        """Carry out the effects of these rows of a table, one for each journey."""
        if not self.size:
            return
        batch = self.batch
        ruling = batch.rulebook.ruling(table)
        if batch.watcher:
            batch.watcher.row_stands(self, table, landed)
        inside = self.under(table)
        batch.table_rolls += 1
        batch.table_depth += 1
        if batch.table_depth > MAX_TABLE_DEPTH or batch.table_rolls > MAX_TABLE_ROLLS:
            raise InputError(
                f"tables roll on each other without end, by way of {table}: more than "
                f"{MAX_TABLE_DEPTH} deep, or {MAX_TABLE_ROLLS:,} rolls in one step. "
                "Give them more rows that do not roll again."
            )
        effects = ruling.effects if self.teller else ruling.rest
        if not (self.teller or ruling.fixed.keys().isdisjoint(batch.tracked)):
            batch.count_rows(ruling, self.slots, landed)
        if len(effects) > _MANY_EFFECTS and np.ndim(landed):
            order = landed.argsort(kind="stable")
            edges = landed.take(order).searchsorted([*(e.first for e in effects), 2**31])
            for run in np.diff(edges).nonzero()[0]:
                inside.at(np.sort(order[edges[run] : edges[run + 1]]))._run(effects[run])
        else:
            taken = set(np.ravel(landed).tolist()) if self.size < _FEW_JOURNEYS else None
            for effect in effects:
                if effect.matters(batch.tracked) and (taken is None or effect.is_among(taken)):
                    inside.where(effect.covers(landed))._run(effect)
        batch.table_depth -= 1

    def _run(self, effect: Effect) -> None:
        if not self.size:
            return
        try:
            for statement in effect.statements:
                self._do(statement)
        except PlacedError:
            raise
        except InputError as error:
            raise PlacedError(f"{effect.place}: {error}") from None

    def _do(self, statement: Statement) -> None:
        if isinstance(statement, Change):
            target, tree = statement.target, statement.amount.tree
            if isinstance(tree, Literal):
                value = tree.value
            elif self.tracks(target) or not isinstance(self.batch.fields[target], Sum):
                # Dice go by their target, so skipping one statement moves no other's luck.
                value = evaluate(statement.amount, self._lookup(target))
            else:
                return
            (self.set if statement.sets else self.add)(target, value)
        elif isinstance(statement, If):
            if chosen := self.where(holds(statement.condition, self._lookup("if"))):
                chosen._do(statement.then)
        elif isinstance(statement, RollOn):
            (self.batch.rulebook.system.roll_on or Rows.roll_on)(self, statement.table)
        else:
            self.batch.rulebook.system.actions[statement.action](self)

    def _lookup(self, label: str) -> Lookup:
        def lookup(node: Any) -> Values:
            if isinstance(node, Throw):
                return self.under(label).roll(node.dice)
            return self[node.name]

        return lookup

    # Telling

    @property
    def telling(self) -> bool:
        """Whether this is one journey being told."""
        return self.teller is not None and self.size > 0

    def say(self, words: str, **values: Values) -> None:
        """A line for a told journey. `{names}` in it are filled from `values`."""
        if self.teller and self.size:
            filled = {name: np.ravel(value)[0] for name, value in values.items()}
            self.teller.said(words.format(**filled))


@lru_cache(maxsize=65_536)
def sited(site: int, label: str, number: int | None) -> int:
    """A place in the rules, within another: 64 well-mixed bits."""
    mixed = site + zlib.crc32(label.encode()) + ((0 if number is None else number + 1) << 32)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        mixed = (mixed ^ (mixed >> 30)) * factor % 2**64
    return mixed ^ (mixed >> 31)
