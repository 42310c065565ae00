"""The IR as text, for people and for tests. It reads like Python.

`t3` is a temporary, `_fate` is the engine's own, `fatigue[1]` is the second traveller's, and
`grade.dice` is another procedure's local.
"""

from collections.abc import Iterator, Mapping

from simcore.compiler import ir
from simcore.compiler.ir import Block, Operator, Procedure, Stage, Symbol, Term, Update

_INDENT = "    "
_FUNCTIONS = (Operator.MIN, Operator.MAX, Operator.ABS, Operator.TRUTH, Operator.WHOLE)


def show(code: Stage | Block | Term) -> str:
    if isinstance(code, Stage):
        return "\n".join(_stage(code))
    printer = _Printer({}, None)
    return "\n".join(printer.block(code)) if isinstance(code, list) else printer.term(code)


def _stage(stage: Stage) -> Iterator[str]:
    """Procedures that are left empty, or that nothing calls, are not shown."""
    names = {stage.main.number: "main"}
    for procedure in stage.procedures:
        is_taken = procedure.name in names.values()
        names[procedure.number] = procedure.name + f"_{procedure.number}" * is_taken
    main = _Printer(names, stage.main)
    yield from main.block(stage.start)
    for procedure in ir.reachable([stage.main], ir.callees_of):
        yield f"def {names[procedure.number]}():"
        yield from _Printer(names, procedure).indented(procedure.body)
    yield from main.block(stage.finish)
    yield f"want({', '.join(map(main.term, stage.terms.values()))})"


class _Printer:
    def __init__(self, names: Mapping[int, str], procedure: Procedure | None) -> None:
        self._names, self._procedure = names, procedure

    def symbol(self, symbol: Symbol) -> str:
        owner = symbol.procedure
        if owner is None or self._procedure is None or owner == self._procedure.number:
            return repr(symbol)
        return f"{self._names[owner]}.{symbol}"

    def term(self, term: Term) -> str:
        match term:
            case ir.Var(symbol):
                return self.symbol(symbol)
            case ir.Op(operator, operands) if operator in _FUNCTIONS:
                return f"{operator}({', '.join(map(self.term, operands))})"
            case ir.Op(Operator.SELECT, operands):
                return "{1} if {0} else {2}".format(*map(self._operand, operands))
            case ir.Op(Operator.NOT, (operand,)):
                return f"not {self._operand(operand)}"
            case ir.Op(operator, operands):
                return f" {operator} ".join(map(self._operand, operands))
            case ir.Pick():
                return f"({', '.join(map(self.term, term.options))})[{self.term(term.index)}]"
            case ir.Lookup():
                place = ir.op(Operator.SUB, term.index, term.first)
                return f"{list(term.numbers)}[{self.term(place)}]"
            case ir.RowAt():
                return f"row_at({term.table}, {self.term(term.total)})"
            case ir.Fail():
                return f"fail({term.message!r})"
        return str(term)

    def _operand(self, term: Term) -> str:
        is_infix = isinstance(term, ir.Op) and term.operator not in _FUNCTIONS
        return f"({self.term(term)})" if is_infix else self.term(term)

    def _named(self, terms: Mapping[str, Term]) -> list[str]:
        return [f"{name}={self.term(term)}" for name, term in terms.items()]

    def block(self, block: Block) -> Iterator[str]:
        for statement in block:
            if statement.blocks():
                yield from self._compound(statement)
            else:
                yield self._simple(statement)

    def indented(self, block: Block) -> list[str]:
        return [_INDENT + line for line in self.block(block)] or [_INDENT + "pass"]

    def _compound(self, statement: ir.Statement) -> Iterator[str]:
        match statement:
            case ir.If(test, then, otherwise):
                yield from [f"if {self.term(test)}:", *self.indented(then)]
                yield from ["else:", *self.indented(otherwise)] if otherwise else []
            case ir.Switch(subject, cases):
                yield f"match {self.term(subject)}:"
                for first, last, block in cases:
                    values = first if first == last else f"between({first}, {last})"
                    yield from (
                        _INDENT + line for line in [f"case {values}:", *self.indented(block)]
                    )
            case ir.Loop(before, test, body, countdown=countdown):
                comment = f"  # counted by {self.symbol(countdown)}" if countdown else ""
                yield f"while {True if before else self.term(test)}:{comment}"
                if before:
                    yield from self.indented(before)
                    yield f"{_INDENT}if not {self._operand(test)}: break"
                yield from self.indented(body)

    def _simple(self, statement: ir.Statement) -> str:
        targets = ", ".join(map(self.symbol, statement.writes()))
        match statement:
            case ir.Assign(_, value, Update.MAX):
                return f"raise_to({targets}, {self.term(value)})"
            case ir.Assign(_, value, update):
                return f"{targets} {update} {self.term(value)}"
            case ir.AssignAt(_, index, value, update):
                return f"({targets})[{self.term(index)}] {update} {self.term(value)}"
            case ir.Draw(_, ir.TableDice(table, first)):
                return f"{targets} = {'roll' if first is None else 'draw'}({table})"
            case ir.Draw(_, _, parameters):
                return f"{targets} = roll({', '.join(map(self.term, parameters))})"
            case ir.Decide(_, choice, default, facts):
                values = [choice, self.term(default), *self._named(facts)]
                return f"{targets} = decide({', '.join(values)})"
            case ir.Call(callee, arguments, results):
                values = self._named({repr(symbol): term for symbol, term in arguments})
                call = f"{self._names.get(callee.number, callee.name)}({', '.join(values)})"
                return f"{targets} = {call}" if results else call
            case ir.Exit(stops):
                return "stop()" if stops else "return"
            case ir.Note(event, _, shown):
                return f"note({', '.join([repr(event), *self._named(shown)])})"
        assert isinstance(statement, ir.Python)
        return f"python({getattr(statement.function, '__name__', 'rule')})"
