"""The one walker of a procedure. The frame that it is given decides what dice and branches do."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np

from simcore.compiler import ir
from simcore.compiler.ir import (
    CELL,
    Block,
    Operator,
    Procedure,
    Statement,
    Symbol,
    Symbols,
    TableDice,
    Term,
    Update,
)
from simcore.dice.pools import MAX_SPAN, Pool
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import (
    Branch,
    Decision,
    Environment,
    Evaluate,
    Frame,
    LoopPlan,
    Play,
    Routine,
    RowSums,
)
from simcore.syntax.source import Span
from simcore.vector.columns import Column, LookupTable, Value, array_or_number, truth_of, value_of
from simcore.vector.operations import (
    BINARY,
    UNARY,
    UndefinedError,
    add,
    collapse,
    select,
    total,
    truth,
)
from simcore.vector.rng import Categorical, dice_odds, nested_site, pool_odds

#: In operations on a byte for each row.
_DRAW, _LOOKUP, _BRANCH, _COPYING_OUT, _COPYING_BACK = 24, 8, 12, 14, 24
#: A guess at the share of rows that take a branch, and at a loop's rounds.
_TAKEN, _ROUNDS = 0.2, 4
#: It can pay to count the rows of a table so short, if they add to so many tallies.
_MOST_COUNTED, _WORTH_COUNTING = 20, 3


@dataclass
class Size:
    cost: float
    #: The state and tallies that it can read, and change.
    reads: set[Symbol]
    changes: set[Symbol]
    rolls: bool = False
    is_long: bool = False

    @property
    def copying(self) -> float:
        return _COPYING_OUT * (len(self.reads) + self.rolls) + _COPYING_BACK * len(self.changes)

    def take_in(self, other: "Size", cost: float) -> None:
        self.cost += cost
        self.reads |= other.reads
        self.changes |= other.changes
        self.rolls |= other.rolls
        self.is_long |= other.is_long


class Sizes:
    def __init__(self, write_only: Container[Symbol]) -> None:
        self.write_only = write_only
        self._known: dict[int, Size] = {}

    def of(self, block: Block) -> Size:
        if id(block) not in self._known:
            self._known[id(block)] = Size(1_000, set(), set(), rolls=True)  # if it plays itself
            self._known[id(block)] = self._measured(block)
        return self._known[id(block)]

    def _measured(self, block: Block) -> Size:
        size = Size(0, set(), set())
        counted = {s for run in _row_additions(block, self.write_only) if run[1:] for s in run}
        for statement in block:
            terms = statement.terms()
            size.cost += 1 + sum(term.size for term in terms if isinstance(term, ir.Expr))
            size.cost += _LOOKUP * sum(map(_lookups_in, terms))
            size.reads.update(name for name in ir.reads(*terms) if not name.is_local)
            targets = () if statement in counted else statement.writes()
            size.changes.update(name for name in targets if not name.is_local)
            if isinstance(statement, ir.Draw | ir.Python | ir.Decide):
                size.cost, size.rolls = size.cost + _DRAW, True
            elif isinstance(statement, ir.Call):
                size.take_in(inner := self.of(statement.procedure.body), inner.cost)
            is_loop = isinstance(statement, ir.Loop)
            for inner in map(self.of, statement.blocks()):
                apart = _BRANCH + _TAKEN * (inner.cost + inner.copying)
                size.take_in(inner, _ROUNDS * inner.cost if is_loop else min(inner.cost, apart))
                size.is_long |= is_loop and inner.rolls
        return size


def _lookups_in(term: ir.Term) -> int:
    """Those that no few comparisons can stand for."""
    if isinstance(term, ir.Op):
        return sum(map(_lookups_in, term.operands))
    return isinstance(term, ir.Lookup) and len(set(term.numbers)) > 3


#: Makes a rule in Python playable. It is handed the walker, for the effects of tables.
Bridge = Callable[[ir.Python, "Interpreter"], Play]


@dataclass(frozen=True)
class RuleDice:
    dice: Pool | TableDice
    at: Span

    @property
    def is_one_die(self) -> bool:
        return self.dice == Pool()

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        if isinstance(self.dice, TableDice):
            name, first = self.dice.table, self.dice.first
            table = rulebook.versions[name][numbers[0]] if numbers else rulebook.tables[name]
            assert table.dice
            return dice_odds(table.dice, None if first is None else table.cuts, first or 0)
        try:
            return pool_odds(self.dice, numbers)
        except InputError as error:
            raise self.at.error(str(error)) from None


def _row_additions(block: Block, write_only: Container[Symbol]) -> Iterator[Block]:
    """The statements one by one, except that a run of table lookups into tallies stays together."""

    def row_of(statement: Statement) -> object:
        match statement:
            case ir.Assign(tally, ir.Lookup() as by_row, Update.ADD) if tally in write_only:
                is_small = by_row.dtype is ir.DType.INT and max(map(abs, by_row.numbers)) < 10**6
                if is_small and len(by_row.numbers) <= _MOST_COUNTED:
                    return by_row.index, by_row.first, len(by_row.numbers)
        return statement

    for _, group in groupby(block, row_of):
        run = list(group)
        yield from [run] if len(run) >= _WORTH_COUNTING else ([statement] for statement in run)


_row_sums = lru_cache(maxsize=256)(RowSums)


class Interpreter:
    """Turns statements into functions, each when it is first played.

    A rule that plays itself has other locals at each depth, so each depth has its own walker.
    """

    def __init__(self, bridge: Bridge, sizes: Sizes, depth: int = 0) -> None:
        self._bridge, self._sizes, self._depth = bridge, sizes, depth
        self._routines: dict[Procedure, Routine] = {}
        self.top = self

    def name(self, symbol: Symbol) -> Symbol:
        return symbol.at_depth(self._depth)

    def names(self, names: Symbols) -> Symbols:
        return frozenset(map(self.name, names)) if self._depth else names

    def term(self, term: ir.Term) -> Evaluate:
        return evaluator(term, self.name)

    def block(self, block: Block) -> Play:
        plays: list[Play] = []

        def play(frame: Frame, site: int) -> None:
            if not plays:
                plays[:] = map(self._run, _row_additions(block, self._sizes.write_only))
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
            size = self._sizes.of(procedure.body)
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
                        if name.procedure in (None, procedure.number)
                    )
                ),
                size.rolls,
                size.is_long,
                self._depth,
                len(procedure.sets),
            )
        return self._routines[procedure]

    def _run(self, run: Block) -> Play:
        each = [self._statement(statement) for statement in run]
        if len(each) == 1:
            return each[0]
        lookups = [(s.writes()[0], t) for s in run if isinstance(t := s.terms()[0], ir.Lookup)]
        amounts = tuple((tally, tuple(lookup.numbers)) for tally, lookup in lookups)
        key, row = _row_sums(lookups[0][1].first, amounts), self.term(lookups[0][1].index)

        def add(frame: Frame, site: int) -> None:
            if not frame.counts_rows(key, row(frame)):
                for statement in each:
                    statement(frame, site)

        return add

    def _statement(self, statement: Statement) -> Play:
        match statement:
            case ir.Assign():
                return self._set(statement)
            case ir.If():
                return self._if(statement)
            case ir.Call():
                return self._call(statement)
            case ir.Draw():
                return self._draw(statement)
            case ir.AssignAt():
                return self._put(statement)
            case ir.Loop():
                return self._loop(statement)
            case ir.Decide():
                return self._decide(statement)
            case ir.Note(event, about):
                values = {name: self.term(term) for name, term in statement.values.items()}
                return lambda frame, site: frame.note(
                    event, about, {name: value(frame) for name, value in values.items()}
                )
        assert isinstance(statement, ir.Python)
        play, inputs = self._bridge(statement, self), self.names(statement.live_before)

        def python(frame: Frame, site: int) -> None:
            frame.gather(inputs)
            frame.python(play, inputs, nested_site(site, statement.site))

        return python

    def _decide(self, statement: ir.Decide) -> Play:
        target, usual = self.name(statement.target), self.term(statement.usual)
        facts = {fact: self.term(term) for fact, term in statement.facts.items()}
        who = None if statement.who is None else self.term(statement.who)
        before = self._before(statement)

        def decide(frame: Frame, site: int) -> None:
            frame.gather(before)
            decision = Decision(
                statement.choice,
                statement.options,
                usual(frame),
                {fact: value(frame) for fact, value in facts.items()},
                who(frame) if who else None,
                nested_site(site, statement.site),
            )
            frame.decide(target, decision)

        return decide

    def _before(self, statement: Statement) -> Symbols:
        live = statement.live.difference(statement.writes())
        return self.names(live | ir.reads(*statement.terms()))

    def _set(self, statement: ir.Assign) -> Play:
        name, value = self.name(statement.target), self.term(statement.value)
        if statement.update is Update.ADD:
            return lambda frame, site: frame.add(name, value(frame))
        if statement.update is Update.MAX:
            return lambda frame, site: frame.raise_to(name, value(frame))
        if name.kind is ir.Storage.INTERNAL and ir.dtype_of(statement.value) is ir.DType.BOOL:
            # If all journeys agree on a branch's test, all that reads it is cheap.
            return lambda frame, site: frame.write(name, collapse(value(frame)))
        return lambda frame, site: frame.write(name, value(frame))

    def _put(self, statement: ir.AssignAt) -> Play:
        names, adds = (
            [self.name(target) for target in statement.targets],
            statement.update is Update.ADD,
        )
        number, value = self.term(statement.index), self.term(statement.value)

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
        name, dice = self.name(statement.target), RuleDice(statement.dice, statement.at)
        numbers, before = [self.term(n) for n in statement.parameters], self._before(statement)

        table = statement.dice.table if isinstance(statement.dice, TableDice) else ""

        def draw(frame: Frame, site: int) -> None:
            frame.gather(before)
            is_recut = table in frame.rulebook.versions
            sizes = [frame.read(CELL)] if is_recut else [number(frame) for number in numbers]
            frame.draw(name, dice, sizes, nested_site(site, statement.site))

        return draw

    def _way(self, block: Block) -> Branch:
        size = self._sizes.of(block)
        return Branch(self.block(block), size.cost, size.copying)

    def _if(self, statement: ir.If) -> Play:
        test, live = self.term(statement.test), self.names(statement.live)
        then, otherwise = (self._way(b) if b else None for b in statement.blocks())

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
        given = [(inner.name(name), self.term(term)) for name, term in call.arguments]
        taken = [(self.name(ours), inner.name(theirs)) for ours, theirs in call.results]
        live = self.names(call.live.difference(call.writes()))

        def play(frame: Frame, site: int) -> None:
            for name, value in given:
                frame.write(name, value(frame))
            frame.call(routine, live, nested_site(site, call.site), call.at)
            for ours, theirs in taken:
                frame.write(ours, frame.read(theirs))

        return play


Naming = Callable[[Symbol], Symbol]


def evaluator(term: Term, naming: Naming = lambda symbol: symbol) -> Evaluate:
    """`naming` gives the column that stands for each name."""
    if not isinstance(term, ir.Expr):
        return lambda rows: term
    if isinstance(term, ir.Var):
        name = naming(term.symbol)
        return lambda rows: rows.read(name)
    if isinstance(term, ir.Op):
        if term.operator is Operator.ADD and len(addends := _addends(term)) > 2:
            each = [evaluator(part, naming) for part in addends]
            return _summed(term, each)
        parts = [evaluator(part, naming) for part in term.operands]
        if term.operator is Operator.SELECT:
            return _either(*parts)
        if term.operator in (Operator.AND, Operator.OR):
            return _joined(term.operator is Operator.AND, *parts)
        return _operation(term, parts, naming)
    if isinstance(term, ir.Pick):
        return _picked(evaluator(term.index, naming), [evaluator(p, naming) for p in term.options])
    if isinstance(term, ir.Lookup):
        listed, index = LookupTable(term.numbers, term.first), evaluator(term.index, naming)
        return lambda rows: listed.at(index(rows))
    if isinstance(term, ir.RowAt):
        return _row_at(term.table, term.first, evaluator(term.total, naming))
    assert isinstance(term, ir.Fail)

    def fail(rows: Environment) -> Value:
        if rows.size:
            raise term.at.error(term.message)
        return 0

    return fail


def _addends(term: Term) -> list[Term]:
    if isinstance(term, ir.Op) and term.operator is Operator.ADD:
        return [*_addends(term.operands[0]), term.operands[1]]
    return [term]


def _summed(term: ir.Op, parts: list[Evaluate]) -> Evaluate:
    def summed(rows: Environment) -> Value:
        values = [part(rows) for part in parts]
        try:
            return total(values)
        except UndefinedError:
            so_far: Value = 0
            for value in values:
                try:
                    so_far = BINARY[Operator.ADD](so_far, value)
                except UndefinedError as fault:
                    so_far = _mended(term, rows, fault)
            return so_far

    return summed


def _mended(term: ir.Op, rows: Environment, fault: UndefinedError) -> Value:
    if rows.minds(fault):
        raise term.at.error(f"this {fault.message}") from None
    return fault.result


def _operation(term: ir.Op, parts: list[Evaluate], naming: Naming) -> Evaluate:
    first, last = parts[0], parts[-1]
    if term.operator in UNARY:
        unary = UNARY[term.operator]

        def of_one(rows: Environment) -> Value:
            try:
                return unary(first(rows))
            except UndefinedError as fault:
                return _mended(term, rows, fault)

        return of_one
    binary, (left, right) = BINARY[term.operator], term.operands
    if isinstance(left, ir.Var) and not isinstance(right, ir.Expr):
        name = naming(left.symbol)

        def with_number(rows: Environment) -> Value:
            try:
                return binary(rows.read(name), right)
            except UndefinedError as fault:
                return _mended(term, rows, fault)

        return with_number

    def of_two(rows: Environment) -> Value:
        try:
            return binary(first(rows), last(rows))
        except UndefinedError as fault:
            return _mended(term, rows, fault)

    return of_two


def _where(rows: Environment, test: Column, wanted: bool, part: Evaluate) -> Value:
    """Both sides are worked out for every row. A refusal stands only if a row needs its side."""
    try:
        return part(rows)
    except InputError:
        needing = rows.only(test if wanted else truth_of(test.values == 0))
        return part(needing) if needing else 0


def _either(test: Evaluate, then: Evaluate, otherwise: Evaluate) -> Evaluate:
    def either(rows: Environment) -> Value:
        held = truth(test(rows))
        if not isinstance(held, Column):
            return then(rows) if held else otherwise(rows)
        return select(held, _where(rows, held, True, then), _where(rows, held, False, otherwise))

    return either


def _joined(is_and: bool, first: Evaluate, second: Evaluate) -> Evaluate:
    join = np.bitwise_and if is_and else np.bitwise_or

    def joined(rows: Environment) -> Value:
        a = truth(first(rows))
        if not isinstance(a, Column):
            return truth(second(rows)) if a == is_and else a
        b = truth(_where(rows, a, is_and, second))
        if not isinstance(b, Column):
            return a if b == is_and else b
        return Column(join(a.values, b.values), 0, 1)

    return joined


def _picked(number: Evaluate, parts: list[Evaluate]) -> Evaluate:
    def picked(rows: Environment) -> Value:
        which = number(rows)
        if not isinstance(which, Column):
            return parts[min(max(int(which), 0), len(parts) - 1)](rows)
        found = parts[0](rows)
        for place in range(max(1, int(which.low)), min(int(which.high) + 1, len(parts))):
            is_this = truth_of(which.values == place)
            found = select(is_this, _where(rows, is_this, True, parts[place]), found)
        return found

    return picked


def _row_at(name: str, first: int, rolled: Evaluate) -> Evaluate:
    def row_at(rows: Environment) -> Value:
        book, total = rows.rulebook, rolled(rows)
        if name not in book.versions:
            return _row_finder(book.tables[name].cuts, first)(total)
        # Each cut is met or not by each journey's own version of it.
        row: Value = first
        for cuts in zip(*(table.cuts for table in book.versions[name]), strict=True):
            row = add(row, BINARY[Operator.GE](total, _listed(cuts).at(rows.read(ir.CELL))))
        return row

    return row_at


_listed = lru_cache(maxsize=256)(LookupTable)


@lru_cache(maxsize=1_024)
def _row_finder(cuts: tuple[int, ...], first: int) -> Callable[[Value], Value]:
    if not cuts or cuts[-1] - cuts[0] <= MAX_SPAN:
        totals = range(cuts[0] - 1, cuts[-1] + 1) if cuts else range(1)
        return LookupTable((np.searchsorted(cuts, totals, "right") + first).tolist(), totals[0]).at
    edges = np.array(cuts)
    return lambda rolled: value_of(edges.searchsorted(array_or_number(rolled), "right") + first)
