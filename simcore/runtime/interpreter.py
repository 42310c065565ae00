"""The interpreter, which turns the IR into closures (Feeley and Lapalme, 1987).

There is only this one. The frame that a closure is given decides what dice and branches do, so
sampling, telling and both solvers play the same code.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from simcore.compiler import ir
from simcore.compiler.ir import (
    CELL,
    GLOBALS,
    Block,
    Procedure,
    Statement,
    Symbol,
    Symbols,
    TableDice,
    Term,
    Update,
)
from simcore.dice.pools import Pool
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import (
    Branch,
    Decision,
    Evaluate,
    Frame,
    LoopPlan,
    Play,
    Routine,
    RowSums,
)
from simcore.syntax.source import Span
from simcore.vector.columns import Column
from simcore.vector.operations import collapse, equals, select, truth
from simcore.vector.rng import Categorical, dice_odds, nested_site, pool_odds

#: Makes a rule in Python playable. It is handed the interpreter, for the effects of tables.
MakePythonPlay = Callable[[ir.Python, "Interpreter"], Play]

_PLAIN_DICE = Pool()
_MAX_ODDS_KEPT = 256


@dataclass(frozen=True)
class RuleDice:
    """The dice of one `Draw` statement."""

    dice: Pool | TableDice
    at: Span
    #: By the roll's parameters, or the table's `id`. The table is kept, so its `id` is not reused.
    _known: dict[object, tuple[Categorical, object]] = field(default_factory=dict, compare=False)

    @property
    def is_one_die(self) -> bool:
        return self.dice == _PLAIN_DICE

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        dice, table = self.dice, None
        if isinstance(dice, TableDice):
            name = dice.table
            table = rulebook.versions[name][numbers[0]] if numbers else rulebook.tables[name]
        key = numbers if table is None else id(table)
        if known := self._known.get(key):
            return known[0]
        if isinstance(dice, TableDice):
            assert table and table.dice
            odds = dice_odds(
                table.dice, None if dice.first is None else table.cuts, dice.first or 0
            )
        else:
            try:
                odds = pool_odds(dice, numbers)
            except InputError as error:
                raise self.at.error(str(error)) from None
        if len(self._known) >= _MAX_ODDS_KEPT:
            self._known.clear()
        self._known[key] = odds, table
        return odds


class Interpreter:
    """Each block becomes closures when it is first played, so rare ones cost nothing until then.

    A procedure that calls itself has other locals at each depth, so each depth has an interpreter.
    """

    def __init__(self, bridge: MakePythonPlay, costs: "CostModel", depth: int = 0) -> None:
        self._bridge, self._costs, self._depth = bridge, costs, depth
        self._routines: dict[Procedure, Routine] = {}
        self._top = self

    def symbol(self, symbol: Symbol) -> Symbol:
        return symbol.at_depth(self._depth) if self._depth else symbol

    def symbols(self, symbols: Symbols) -> Symbols:
        if not self._depth:
            return symbols
        return (symbols & GLOBALS).union(map(self.symbol, symbols - GLOBALS))

    def term(self, term: Term) -> Evaluate:
        return evaluator(term, self._depth)

    def block(self, block: Block) -> Play:
        plays: list[Play] = []

        def play(frame: Frame, site: int) -> None:
            if not plays:
                plays[:] = [self._run(run) for run in self._costs.runs(block)]
            for statement in plays:
                statement(frame, site)

        return play

    def for_callee(self, procedure: Procedure) -> "Interpreter":
        return self._deeper if procedure.is_recursive else self._top

    @cached_property
    def _deeper(self) -> "Interpreter":
        deeper = Interpreter(self._bridge, self._costs, self._depth + 1)
        deeper._top = self._top
        return deeper

    def routine(self, procedure: Procedure) -> Routine:
        if procedure not in self._routines:
            cost = self._costs.of(procedure.body)
            changed = procedure.live_out & (procedure.sets | procedure.adds)
            outputs = (symbol for symbol in changed if symbol.procedure in (None, procedure.number))
            self._routines[procedure] = Routine(
                procedure.name,
                self.block(procedure.body),
                procedure.steps,
                self.symbols(procedure.live_in & (procedure.reads | procedure.sets)),
                self.symbols(frozenset(outputs)),
                cost.rolls,
                cost.is_long,
                self._depth,
            )
        return self._routines[procedure]

    def _run(self, run: Block) -> Play:
        """One statement; or lookups into tallies, in place of which the frame may count rows."""
        if len(run) == 1:
            return _BUILDERS[type(run[0])](self, run[0])
        lookups = [(s.writes()[0], t) for s in run if isinstance(t := s.terms()[0], ir.Lookup)]
        amounts = tuple((tally, tuple(lookup.numbers)) for tally, lookup in lookups)
        sums, row = _row_sums(lookups[0][1].first, amounts), self.term(lookups[0][1].index)
        each = [self._run([statement]) for statement in run]

        def add(frame: Frame, site: int) -> None:
            if not frame.counts_rows(sums, row(frame)):
                for statement in each:
                    statement(frame, site)

        return add

    def _live_before(self, statement: Statement) -> Symbols:
        live = statement.live.difference(statement.writes())
        return self.symbols(live | ir.reads(*statement.terms()))

    def _branch(self, block: Block) -> Branch:
        cost = self._costs.of(block)
        return Branch(self.block(block), cost.work, cost.copying)

    # One builder for each kind of statement

    def _assign(self, statement: ir.Assign) -> Play:
        target, term = self.symbol(statement.target), statement.value
        if not isinstance(term, ir.Expr) and statement.update is not Update.MAX:
            if statement.update is Update.ADD:
                return lambda frame, site: frame.add(target, term)
            return lambda frame, site: frame.write(target, term)
        value = self.term(term)
        if statement.update is Update.ADD:
            return lambda frame, site: frame.add(target, value(frame))
        if statement.update is Update.MAX:
            return lambda frame, site: frame.raise_to(target, value(frame))
        if target.kind is ir.Storage.INTERNAL and ir.dtype_of(term) is ir.DType.BOOL:
            # If all journeys agree on a branch's test, all that reads it is cheap.
            return lambda frame, site: frame.write(target, collapse(value(frame)))
        return lambda frame, site: frame.write(target, value(frame))

    def _assign_at(self, statement: ir.AssignAt) -> Play:
        targets = [self.symbol(target) for target in statement.targets]
        index, value = self.term(statement.index), self.term(statement.value)
        adds = statement.update is Update.ADD

        def assign_at(frame: Frame, site: int) -> None:
            which, new = index(frame), value(frame)
            update = frame.add if adds else frame.write
            if not isinstance(which, Column):
                update(targets[int(which)], new)
                return
            for place in range(max(0, int(which.low)), min(int(which.high) + 1, len(targets))):
                is_this, target = equals(which, place), targets[place]
                if isinstance(is_this, Column):
                    update(target, select(is_this, new, 0 if adds else frame.read(target)))
                elif is_this:
                    update(target, new)

        return assign_at

    def _draw(self, statement: ir.Draw) -> Play:
        target, dice = self.symbol(statement.target), RuleDice(statement.dice, statement.at)
        parameters = [self.term(term) for term in statement.parameters]
        constants: list[Any] = [
            parameter for parameter in statement.parameters if not isinstance(parameter, ir.Expr)
        ]
        is_constant = len(constants) == len(parameters)
        table = statement.dice.table if isinstance(statement.dice, TableDice) else ""
        live, own_site = self._live_before(statement), statement.site

        def draw(frame: Frame, site: int) -> None:
            frame.merge_rows(live)
            if table in frame.rulebook.versions:  # each scenario has its own draft of the table
                numbers = [frame.read(CELL)]
            else:
                numbers = (
                    constants if is_constant else [parameter(frame) for parameter in parameters]
                )
            frame.draw(target, dice, numbers, nested_site(site, own_site))

        return draw

    def _decide(self, statement: ir.Decide) -> Play:
        target, default = self.symbol(statement.target), self.term(statement.default)
        facts = {fact: self.term(term) for fact, term in statement.facts.items()}
        who = None if statement.who is None else self.term(statement.who)
        live = self._live_before(statement)

        def decide(frame: Frame, site: int) -> None:
            frame.merge_rows(live)
            unread = frame.unread_facts(statement.choice)
            decision = Decision(
                statement.choice,
                statement.options,
                default(frame),
                {fact: value(frame) for fact, value in facts.items() if fact not in unread},
                who(frame) if who else None,
                nested_site(site, statement.site),
            )
            frame.decide(target, decision)

        return decide

    def _if(self, statement: ir.If) -> Play:
        test, live = self.term(statement.test), self.symbols(statement.live)
        then, otherwise = (self._branch(block) if block else None for block in statement.blocks())

        def branch(frame: Frame, site: int) -> None:
            holds = test(frame)
            if isinstance(holds, Column) and isinstance(holds := truth(holds), Column):
                frame.branch(holds, then, otherwise, live, site)
            elif side := then if holds else otherwise:
                side.play(frame, site)

        return branch

    def _loop(self, loop: ir.Loop) -> Play:
        test = self.term(loop.test)
        plan = LoopPlan(
            self.block(loop.before) if loop.before else _nothing,
            lambda rows: truth(test(rows)),
            self._branch(loop.body),
            loop.steps,
            loop.at,
            loop.countdown and self.symbol(loop.countdown),
            self.symbols(loop.live_within),
            self.symbols(loop.live),
        )
        return lambda frame, site: frame.loop(plan, site)

    def _call(self, call: ir.Call) -> Play:
        callee = self.for_callee(call.procedure)
        routine = callee.routine(call.procedure)
        arguments = [
            (callee.symbol(parameter), self.term(term)) for parameter, term in call.arguments
        ]
        results = [(self.symbol(target), callee.symbol(source)) for target, source in call.results]
        live = self.symbols(call.live.difference(call.writes()))

        def play(frame: Frame, site: int) -> None:
            for parameter, value in arguments:
                frame.write(parameter, value(frame))
            frame.call(routine, live, nested_site(site, call.site), call.at)
            for target, source in results:
                frame.write(target, frame.read(source))

        return play

    def _note(self, note: ir.Note) -> Play:
        values = {name: self.term(term) for name, term in note.values.items()}
        return lambda frame, site: frame.note(
            note.event, note.about, {name: value(frame) for name, value in values.items()}
        )

    def _python(self, statement: ir.Python) -> Play:
        play, live = self._bridge(statement, self), self.symbols(statement.live_before)

        def python(frame: Frame, site: int) -> None:
            frame.merge_rows(live)
            frame.python(play, live, nested_site(site, statement.site))

        return python


def _nothing(frame: Frame, site: int) -> None:
    """An empty block."""


_BUILDERS: dict[type, Callable[[Interpreter, Any], Play]] = {
    ir.Assign: Interpreter._assign,
    ir.AssignAt: Interpreter._assign_at,
    ir.Draw: Interpreter._draw,
    ir.Decide: Interpreter._decide,
    ir.If: Interpreter._if,
    ir.Loop: Interpreter._loop,
    ir.Call: Interpreter._call,
    ir.Note: Interpreter._note,
    ir.Python: Interpreter._python,
}
_row_sums = lru_cache(maxsize=256)(RowSums)


# The cost model, by which a batch decides whether to mask a branch or to compact its rows

#: In operations on a byte for each row.
_DRAW, _LOOKUP, _BRANCH, _COPYING_OUT, _COPYING_BACK = 24, 8, 12, 14, 24
#: A guess at the share of rows that take a branch, and at a loop's rounds.
_TAKEN, _ROUNDS = 0.2, 4
#: `RowCounts` pays for a table of at most so many rows, which add to at least so many tallies.
_MAX_COUNTED, _WORTH_COUNTING = 20, 3


@dataclass(eq=False, repr=False)
class BlockCost:
    work: float
    #: The variables that it can read, and change.
    reads: set[Symbol]
    changes: set[Symbol]
    rolls: bool = False
    #: It has a loop with dice in it.
    is_long: bool = False

    @property
    def copying(self) -> float:
        return _COPYING_OUT * (len(self.reads) + self.rolls) + _COPYING_BACK * len(self.changes)

    def include(self, other: "BlockCost", work: float) -> None:
        self.work += work
        self.reads |= other.reads
        self.changes |= other.changes
        self.rolls |= other.rolls
        self.is_long |= other.is_long


class CostModel:
    def __init__(self, write_only: Container[Symbol]) -> None:
        self._write_only = write_only
        #: By the `id` of each block.
        self._costs: dict[int, BlockCost] = {}
        self._runs: dict[int, list[Block]] = {}

    def runs(self, block: Block) -> list[Block]:
        """Each statement alone, except that one table's additions to tallies form one run."""
        if id(block) not in self._runs:
            runs: list[Block] = []
            for _, group in groupby(block, self._row_added):
                run = list(group)
                runs += [run] if len(run) >= _WORTH_COUNTING else [[statement] for statement in run]
            self._runs[id(block)] = runs
        return self._runs[id(block)]

    def _row_added(self, statement: Statement) -> object:
        if isinstance(statement, ir.Assign) and isinstance(by_row := statement.value, ir.Lookup):
            is_tally = statement.update is Update.ADD and statement.target in self._write_only
            is_small = by_row.dtype is ir.DType.INT and max(map(abs, by_row.numbers)) < 10**6
            if is_tally and is_small and len(by_row.numbers) <= _MAX_COUNTED:
                return by_row.index, by_row.first, len(by_row.numbers)
        return statement

    def of(self, block: Block) -> BlockCost:
        if id(block) not in self._costs:
            self._costs[id(block)] = BlockCost(1_000, set(), set(), rolls=True)  # if it recurses
            self._costs[id(block)] = self._measure(block)
        return self._costs[id(block)]

    def _measure(self, block: Block) -> BlockCost:
        cost = BlockCost(len(block), set(), set())
        for run in self.runs(block):
            if len(run) == 1:
                cost.changes.update(run[0].writes())
        for statement in block:
            for term in statement.terms():
                if isinstance(term, ir.Expr):
                    cost.work += term.size + _LOOKUP * _lookups_in(term)
                    cost.reads |= term.reads
            if isinstance(statement, _ROLLING):
                cost.work, cost.rolls = cost.work + _DRAW, True
            elif isinstance(statement, ir.Call):
                cost.include(inner := self.of(statement.procedure.body), inner.work)
            is_loop = isinstance(statement, ir.Loop)
            for inner in map(self.of, statement.blocks()):
                apart = _BRANCH + _TAKEN * (inner.work + inner.copying)
                cost.include(inner, _ROUNDS * inner.work if is_loop else min(inner.work, apart))
                cost.is_long |= is_loop and inner.rolls
        cost.reads &= GLOBALS
        cost.changes &= GLOBALS
        return cost


_ROLLING = (ir.Draw, ir.Python, ir.Decide)


def _lookups_in(term: Term) -> int:
    """How many of its lookups are too varied to be done by comparisons."""
    if isinstance(term, ir.Op):
        return sum(map(_lookups_in, term.operands))
    return isinstance(term, ir.Lookup) and len(set(term.numbers)) > 3
