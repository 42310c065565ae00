"""The whole compiler: rule text, with the phases of a system in Python among it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from simcore.compiler import ir
from simcore.compiler.ir import CELL, FATE, Procedure, Term, Var
from simcore.compiler.procedures import ROW, Procedures
from simcore.compiler.things import Scope, number
from simcore.model.settings import Condition
from simcore.model.system import JOURNEY, PARTY, Computed, Field, Max, Phase, Repeat, State, Sum
from simcore.syntax.ast import AssignStmt, NameExpr, Node, OpExpr
from simcore.syntax.source import NOWHERE, Span, Text
from simcore.tables.table import Table
from simcore.vector.rng import site_of

#: The local in which Python hands a value to one of its texts.
VALUE = "_value"
#: What a round of phases in Python takes from a journey's allowance, which then has 10,000 or more.
_ROUND_STEPS = 250


class Compiler(Procedures):
    def journey(self) -> ir.Block:
        scope = Scope(self.main, [])
        if self.system.procedure:
            self._steps(self.system.procedure, scope)
            self._make_texts()
        else:
            rule = self.system.rules[JOURNEY]
            self.play(JOURNEY, [], Node(at=Span(rule.text, 0, 0)), scope, False)
        return scope.out

    def python(
        self, function: Callable[..., object], scope: Scope, used: bool, stops: bool = False
    ) -> Term:
        target = self.temporary(scope) if used else None
        name = getattr(function, "__name__", "")
        self._mentions[place := (name, scope.label, scope.site)] += 1
        site = site_of(name, self._mentions[place], scope.site)
        known = self._state, self._texts, self._fields, self.given.cells
        scope.out.append(ir.Python(function, scope.who, site, *known, target, stops))
        return Var(target) if target else 0

    @cached_property
    def _mentions(self) -> Counter[tuple[str, str, int]]:
        return Counter()

    def _steps(self, steps: Sequence[Phase | Repeat], scope: Scope) -> None:
        for place, step in enumerate(steps):
            own = scope.apart(site_of("step", place, scope.site), out=[])
            if isinstance(step, Repeat):
                self._rounds(step, own)
            else:
                self.tell(own, "open", (getattr(step, "__name__", "rule"), False))
                self.python(step, own, used=False, stops=bool(self.system.fates))
                self.tell(own, "close")
                if step in self.watch.after:
                    self.show("after", step, self.watch.then, NOWHERE, own)
            scope.out += own.out

    def _rounds(self, loop: Repeat, scope: Scope) -> None:
        name = loop.name or getattr(loop.steps[0], "__name__", "step")
        at = Span(Text(f"Repeat({name})", self.system.name), 0, len(name) + 8)
        before, body = scope.inner(), scope.inner()
        if loop.name:
            self.tell(body, "step", loop.name)
        self._steps(loop.steps, body)
        self.watch_round("start", loop.name, at, scope)
        self.watch_round("round", loop.name, at, body)
        if loop.until:
            test = ir.op(ir.Operator.NOT, self.python(loop.until, before, used=True))
            scope.out.append(ir.Loop(before.out, test, body.out, _ROUND_STEPS, at))
        else:
            times = (
                self.number(NameExpr(loop.times, at=at), scope)
                if isinstance(loop.times, str)
                else loop.times
            )
            self.count_down(times or 0, body.out, _ROUND_STEPS, at, scope)
        if loop.name:
            self.tell(scope, "end", loop.name)

    # What Python plays, so that bounds, decks and telling are the same as in text

    @cached_property
    def _fields(self) -> dict[str, Field]:
        own = Scope(self.main, [], is_shipped=True)
        return {name: f for name in self.rulebook.fields if (f := self.field(name, own))}

    @cached_property
    def _state(self) -> ir.Symbols:
        state = (f for f in self._fields.values() if isinstance(f, State))
        return frozenset([FATE, CELL, *(key for f in state for key in self.keys(f, NOWHERE))])

    @cached_property
    def _texts(self) -> dict[tuple[str, str, bool], Procedure]:
        return {}

    def _make_texts(self) -> None:
        book = self.rulebook
        for name, field in self._fields.items():
            is_each = isinstance(field, State) and field.per_traveller
            target, value = NameExpr(name), NameExpr(VALUE)
            if isinstance(field, State | Sum):
                self._text(
                    "add", name, is_each, partial(self.change, AssignStmt(target, "+=", value))
                )
            if isinstance(field, State):
                self._text(
                    "set", name, is_each, partial(self.change, AssignStmt(target, "=", value))
                )
            elif isinstance(field, Max):
                raised = AssignStmt(target, "=", OpExpr(("max",), (target, value)))
                self._text("raise", name, False, partial(self.change, raised))
            elif isinstance(field, Computed) and isinstance(field.value, Text):
                self._text("read", name, True, partial(self.number, target))
        for name, table in book.tables.items():
            self._text("apply", name, True, partial(self._apply, table))
            for verb, is_modified in (("draw", False), ("draw with", True)):
                if table.dice and not self.is_checking:
                    self._text(verb, name, True, partial(self._draw_row, table, is_modified))
        for name, choice in book.settings.items():
            if isinstance(choice, Condition) and not choice.takes:
                self._text("decide", name, True, partial(self.policy, choice, [], 0))

    def _text(
        self, verb: str, name: str, is_each: bool, play: Callable[[Scope], Term | None]
    ) -> None:
        def fill(scope: Scope) -> None:
            scope.is_shipped = True
            scope.locals[VALUE] = number(Var(ir.argument_of(scope.procedure)))
            scope.sure.add(VALUE)
            if (answer := play(scope)) is not None:
                scope.out.append(ir.Assign(ir.answer_of(scope.procedure), answer))

        for for_one in {False, is_each and PARTY in self.rulebook.settings}:
            made = self.procedure((verb, name, VALUE), name, for_one, NOWHERE, fill)
            self._texts[verb, name, for_one] = made.procedure

    def _apply(self, table: Table, scope: Scope) -> None:
        effects = self.effects(table, scope.who is not None, NOWHERE)
        row = ir.op(
            ir.Operator.ADD, self.number(NameExpr(VALUE), scope), self.first_rows[table.name]
        )
        self.call(effects, [(ir.internal(ROW, effects), row)], 0, NOWHERE, scope)
        self.tell(scope, "close")

    def _draw_row(self, table: Table, is_modified: bool, scope: Scope) -> Term:
        modifier = self.number(NameExpr(VALUE), scope) if is_modified else 0
        result = self.draw(self.table_named(table.name), modifier, Node(), scope)
        return ir.op(ir.Operator.SUB, result.parts[0], self.first_rows[table.name])
