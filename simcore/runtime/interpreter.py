"""The one walker of a procedure. The frame that it is given decides what dice and branches do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from simcore.compiler import ir
from simcore.compiler.ir import CELL, LOCAL, Block, Names, Procedure, Statement, TableDice
from simcore.dice.pools import Pool
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.evaluator import evaluator
from simcore.runtime.frame import Branch, Evaluate, Frame, LoopPlan, Play, Routine
from simcore.runtime.sizing import Sizes
from simcore.syntax.source import Span
from simcore.vector.columns import Column, truth_of
from simcore.vector.odds import Odds, dice_odds, pool_odds
from simcore.vector.operations import select, truth
from simcore.vector.rng import within

#: Makes a rule in Python playable. It is handed the walker, for the effects of tables.
Bridge = Callable[[ir.Python, "Interpreter"], Play]


@dataclass(frozen=True)
class _Dice:
    dice: Pool | TableDice
    at: Span

    @property
    def is_one_die(self) -> bool:
        return self.dice == Pool()

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Odds:
        if isinstance(self.dice, TableDice):
            name, first = self.dice.table, self.dice.first
            table = rulebook.versions[name][numbers[0]] if numbers else rulebook.tables[name]
            assert table.dice
            return dice_odds(table.dice, None if first is None else table.cuts, first or 0)
        try:
            return pool_odds(self.dice, numbers)
        except InputError as error:
            raise self.at.error(str(error)) from None


class Interpreter:
    """Turns statements into functions, each when it is first played.

    A rule that plays itself has other locals at each depth, so each depth has its own walker.
    """

    def __init__(self, bridge: Bridge, sizes: Sizes | None = None, depth: int = 0) -> None:
        self._bridge, self._sizes, self._depth = bridge, sizes or Sizes(), depth
        self._routines: dict[Procedure, Routine] = {}
        self.top = self

    def name(self, name: str) -> str:
        return f"{name}/{self._depth}" if self._depth and LOCAL in name else name

    def names(self, names: Names) -> Names:
        return frozenset(map(self.name, names)) if self._depth else names

    def term(self, term: ir.Term) -> Evaluate:
        return evaluator(term, self.name)

    def block(self, block: Block) -> Play:
        plays: list[Play] = []

        def play(frame: Frame, site: int) -> None:
            if not plays:
                runs = groupby(block, lambda s: getattr(s, "among", None) or s)
                plays[:] = [self._run(key, list(run)) for key, run in runs]
            for statement in plays:
                statement(frame, site)

        return play

    def within(self, procedure: Procedure) -> "Interpreter":
        """The walker for a rule that is played from here."""
        return self._deeper if procedure.is_recursive else self.top

    @cached_property
    def _deeper(self) -> "Interpreter":
        deeper = Interpreter(self._bridge, self._sizes, self._depth + 1)
        deeper.top = self.top
        return deeper

    def routine(self, procedure: Procedure) -> Routine:
        if procedure not in self._routines:
            size, own = self._sizes.of(procedure.body), f"{LOCAL}{procedure.number}"
            kept = procedure.reads | procedure.sets
            self._routines[procedure] = Routine(
                procedure.name,
                self.block(procedure.body),
                procedure.steps,
                self.names(procedure.live_in & kept),
                self.names(
                    frozenset(
                        name
                        for name in procedure.live_out & (procedure.sets | procedure.adds)
                        if LOCAL not in name or name.endswith(own)
                    )
                ),
                size.rolls,
                size.is_long,
                self._depth,
                len(procedure.sets),
            )
        return self._routines[procedure]

    def _run(self, key: Statement | ir.RowSums, run: Block) -> Play:
        if isinstance(key, Statement):
            return self._statement(key)
        each, first = [self._statement(statement) for statement in run], run[0]
        assert isinstance(first, ir.Set) and isinstance(first.value, ir.Lookup)
        row = self.term(first.value.index)

        def add(frame: Frame, site: int) -> None:
            if not frame.counts_rows(key, row(frame)):
                for statement in each:
                    statement(frame, site)

        return add

    def _statement(self, statement: Statement) -> Play:
        match statement:
            case ir.Set():
                return self._set(statement)
            case ir.If():
                return self._if(statement)
            case ir.Call():
                return self._call(statement)
            case ir.Draw():
                return self._draw(statement)
            case ir.Put():
                return self._put(statement)
            case ir.Loop():
                return self._loop(statement)
            case ir.Decide():
                name, usual = self.name(statement.target), self.term(statement.usual)
                facts = {fact: self.term(term) for fact, term in statement.facts.items()}
                before = self._before(statement)

                def decide(frame: Frame, site: int) -> None:
                    frame.gather(before)
                    known = {fact: value(frame) for fact, value in facts.items()}
                    frame.decide(name, statement.choice, truth(usual(frame)), known)

                return decide
            case ir.Note(event, about):
                values = {name: self.term(term) for name, term in statement.values.items()}
                return lambda frame, site: frame.note(
                    event, about, {name: value(frame) for name, value in values.items()}
                )
        assert isinstance(statement, ir.Python)
        play, inputs = self._bridge(statement, self), self.names(statement.live_before)

        def python(frame: Frame, site: int) -> None:
            frame.gather(inputs)
            frame.python(play, inputs, within(site, statement.site))

        return python

    def _before(self, statement: Statement) -> Names:
        live = statement.live.difference(ir.targets_of(statement))
        return self.names(live | ir.reads(*ir.terms_in(statement)))

    def _set(self, statement: ir.Set) -> Play:
        name, value = self.name(statement.target), self.term(statement.value)
        if statement.how == "+":
            return lambda frame, site: frame.add(name, value(frame))
        if statement.how == "max":
            return lambda frame, site: frame.raise_to(name, value(frame))
        return lambda frame, site: frame.write(name, value(frame))

    def _put(self, statement: ir.Put) -> Play:
        names, adds = [self.name(target) for target in statement.targets], statement.how == "+"
        number, value = self.term(statement.number), self.term(statement.value)

        def put(frame: Frame, site: int) -> None:
            which, new = number(frame), value(frame)
            if not isinstance(which, Column):
                (frame.add if adds else frame.write)(names[int(which)], new)
                return
            for place in range(max(0, int(which.low)), min(int(which.high) + 1, len(names))):
                is_this, name = truth_of(which.values == place), names[place]
                if adds:
                    frame.add(name, select(is_this, new, 0))
                else:
                    frame.write(name, select(is_this, new, frame.read(name)))

        return put

    def _draw(self, statement: ir.Draw) -> Play:
        name, dice = self.name(statement.target), _Dice(statement.dice, statement.at)
        numbers, before = [self.term(n) for n in statement.numbers], self._before(statement)

        table = statement.dice.table if isinstance(statement.dice, TableDice) else ""

        def draw(frame: Frame, site: int) -> None:
            frame.gather(before)
            is_recut = table in frame.rulebook.versions
            sizes = [frame.read(CELL)] if is_recut else [number(frame) for number in numbers]
            frame.draw(name, dice, sizes, within(site, statement.site))

        return draw

    def _way(self, block: Block) -> Branch:
        size = self._sizes.of(block)
        return Branch(self.block(block), size.cost, size.copying)

    def _if(self, statement: ir.If) -> Play:
        test, live = self.term(statement.test), self.names(statement.live)
        then, otherwise = (self._way(b) if b else None for b in ir.blocks_in(statement))

        def branch(frame: Frame, site: int) -> None:
            held = truth(test(frame))
            if isinstance(held, Column):
                frame.branch(held, then, otherwise, live, site)
            elif way := then if held else otherwise:
                way.play(frame, site)

        return branch

    def _loop(self, loop: ir.Loop) -> Play:
        test = self.term(loop.test)
        rounds = LoopPlan(
            self.block(loop.before),
            lambda rows: truth(test(rows)),
            self._way(loop.body),
            loop.steps,
            loop.at,
            loop.countdown and self.name(loop.countdown),
            self.names(loop.live_within),
            self.names(loop.live),
        )
        return lambda frame, site: frame.loop(rounds, site)

    def _call(self, call: ir.Call) -> Play:
        inner = self.within(call.procedure)
        routine = inner.routine(call.procedure)
        given = [(inner.name(name), self.term(term)) for name, term in call.given]
        taken = [(self.name(ours), inner.name(theirs)) for ours, theirs in call.taken]
        live = self.names(call.live.difference(ir.targets_of(call)))

        def play(frame: Frame, site: int) -> None:
            for name, value in given:
                frame.write(name, value(frame))
            frame.call(routine, live, within(site, call.site), call.at)
            for ours, theirs in taken:
                frame.write(ours, frame.read(theirs))

        return play
