"""Rules and the effects of tables, each compiled once for each kind of value that it is handed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from simcore.compiler import ir, things
from simcore.compiler.base import Learnt, keys_of, stored
from simcore.compiler.given import Given
from simcore.compiler.ir import Expr, Procedure, Term, Var
from simcore.compiler.statements import Statements
from simcore.compiler.things import Kind, Mode, Scope, TypedValue, number, wrong_count
from simcore.compiler.watch import Watch
from simcore.errors import unknown
from simcore.model.rulebook import Rulebook
from simcore.model.system import Rule, State
from simcore.syntax.ast import NameExpr, Node
from simcore.syntax.parser import FORMS
from simcore.syntax.source import Span, Text
from simcore.tables.table import Table
from simcore.vector.rng import site_of

MAX_PROCEDURES, MAX_NESTING = 3_000, 250
_INSTEAD = {
    "break": "Test for it in the loop's while, or leave the whole rule with return.",
    "continue": "Put the rest of the round under an if.",
    "pass": "Leave out a branch that does nothing.",
    "print": 'Write say "some words".',
    **dict.fromkeys(("end", "endif"), "A block ends where its indent does. Leave this out."),
}
ROW, ANSWER = "row", "return"


@dataclass
class Compiled:
    procedure: Procedure
    key: Hashable
    #: What each of its returns gives back; None for one that gives nothing, or for running out.
    answers: list[TypedValue | None] = field(default_factory=list)
    is_done: bool = False
    #: Where its answer is used from within itself, before all its returns are known.
    used_at: Span | None = None

    def check_answers(self, at: Span) -> None:
        if None in self.answers:
            raise at.error(
                f"{self.procedure.name} can end without giving a value. End every way through it "
                "with return and a value."
            )


class Procedures(Statements):
    def __init__(self, rulebook: Rulebook, given: Given, watch: Watch, learnt: Learnt) -> None:
        super().__init__(rulebook, given, watch, learnt)
        self.compiled: dict[Hashable, Compiled] = {}
        self.rules_played: set[str] = set()
        self._open: list[Compiled] = []

    def procedure(
        self,
        key: Hashable,
        name: str,
        for_one: bool,
        at: Span,
        fill: Callable[[Scope], None],
        within: frozenset[str] = frozenset(),
    ) -> Compiled:
        key = (key, for_one, within)
        if key in self.compiled:
            return self.compiled[key]
        if len(self.compiled) >= MAX_PROCEDURES or len(self._open) >= MAX_NESTING:
            raise at.error(
                f"rules and tables play each other more than {MAX_NESTING} deep, or in more than "
                f"{MAX_PROCEDURES:,} ways. Simplify them."
            )
        procedure = Procedure(name, len(self.procedures) + 1, 1)
        self.procedures.append(procedure)
        compiled = self.compiled[key] = Compiled(procedure, key)
        who = Var(ir.traveller_of(procedure)) if for_one else None
        scope = Scope(procedure, procedure.body, who=who, label=str(key), within=within)
        self._open.append(compiled)
        size = self.own_size
        fill(scope)
        self.own_size = size
        self._open.pop()
        compiled.answers += [None] * (not scope.is_over)
        compiled.is_done = True
        if compiled.used_at:
            compiled.check_answers(compiled.used_at)
        return compiled

    def call(
        self,
        procedure: Procedure,
        given: list[tuple[ir.Symbol, Term]],
        site: int,
        at: Span,
        scope: Scope,
    ) -> ir.Call:
        if scope.who is not None:
            given.append((ir.traveller_of(procedure), scope.who))
        if procedure in self.changed_by:
            self.changed_by.add(scope.procedure)
            if scope.mode not in (Mode.RULE, Mode.EFFECT):
                raise at.error(f"{procedure.name} changes things, so only a rule can play it.")
        scope.out.append(call := ir.Call(procedure, given, [], site, at))
        return call

    # Rules

    def play(
        self, name: str, values: Sequence[TypedValue], node: Node, scope: Scope, used: bool
    ) -> TypedValue:
        rules, actions, at = self.system.rules, self.system.actions, node.at
        if name in actions and name not in rules and not values:
            return number(self.python(actions[name], scope, used=False))
        if name not in rules:
            raise at.error(self._why_no_rule(name))
        rule = rules[name]
        if len(values) != len(rule.takes):
            raise at.error(
                f"{wrong_count(name, len(rule.takes), len(values))} Write {rule.heading}."
            )
        if scope.is_still or scope.mode is Mode.SETTINGS:
            raise at.error(scope.is_still or "here a formula can use only settings.")
        self.rules_played.add(name)
        kinds = tuple(value.kind for value in values)
        hooks = {self._hook(f) for f in self.rulebook.fields.values() if isinstance(f, State)}
        compiled = self.procedure(
            (name, kinds),
            name,
            scope.who is not None,
            at,
            lambda own: self._rule(rule, kinds, own),
            scope.within | (hooks & {name}),
        )
        procedure = compiled.procedure
        given = [
            pair
            for own, value in zip(rule.takes, values, strict=True)
            for pair in zip(
                keys_of(stored(f"{own} given", value.kind, procedure)), value.parts, strict=True
            )
        ]
        self.tell(scope, "open", (name, used))
        call = self.call(procedure, given, self.site(node, scope, " played"), at, scope)
        self.tell(scope, "close")
        return self._answer(compiled, call, scope) if used else things.SOMETHING

    def _why_no_rule(self, name: str) -> str:
        if name in self.rulebook.tables:
            return f"{name} is a table. Write roll {name}."
        if name in self.rulebook.fields:
            return f"this changes nothing. Write {name} += 1, or {name} = 1."
        if name in _INSTEAD:
            return f"there is no {name}. {_INSTEAD[name]}"
        known = [*self.system.rules, *self.system.actions]
        return f"{unknown('rule', name, known)} A statement can be {FORMS}."

    def _rule(self, rule: Rule, kinds: Sequence[Kind], scope: Scope) -> None:
        statements, procedure = self.rulebook.statements(rule.text), scope.procedure
        size, scope.is_shipped = self.own_size, self.is_shipped(rule.text)
        at = Span(rule.text, 0, 0)
        for name, kind in zip(rule.takes, kinds, strict=True):
            self.check_free(NameExpr(name, at=at), scope)
            self.set_local(name, stored(f"{name} given", kind, procedure), Node(at=at), scope)
        self.block(statements, scope)
        procedure.steps = self.steps(statements, size)
        if rule.name in self.watch.after:
            self.show("after", rule.name, self.watch.then, at, scope)

    def give_back(self, value: TypedValue | None, at: Span, scope: Scope) -> None:
        compiled = self._open[-1]
        compiled.answers.append(value)
        if value:
            was_read = bool(compiled.used_at) or any(compiled.answers[:-1])
            kind = self.kind_of(compiled.key, value.kind, at, was_read)
            answer = stored(ANSWER, kind, scope.procedure)
            scope.out += map(ir.Assign, keys_of(answer), value.as_a(kind.name, at).parts)
        scope.out.append(ir.Exit(stops=False))
        scope.is_over = True

    def _answer(self, compiled: Compiled, call: ir.Call, scope: Scope) -> TypedValue:
        answers, kind = compiled.answers, self.learnt.kinds.get(compiled.key)
        compiled.check_answers(call.at)
        if not compiled.is_done:
            compiled.used_at = call.at
        if kind is None:
            return things.SOMETHING
        only = answers[0] if compiled.is_done and len(set(answers)) == 1 else None
        if only and not (self.is_checking or any(isinstance(p, Expr) for p in only.parts)):
            return only
        ours = tuple(Var(self.temporary(scope)) for _ in range(things.WIDTH[kind.name]))
        theirs = keys_of(stored(ANSWER, kind, compiled.procedure))
        call.results = [(var.symbol, key) for var, key in zip(ours, theirs, strict=True)]
        return TypedValue(kind, ours)

    # Tables

    def take(self, result: TypedValue, node: Node, scope: Scope) -> None:
        def taken(table: Table, scope: Scope) -> TypedValue:
            procedure = self.effects(table, scope.who is not None, node.at, scope.within)
            row = (ir.internal(ROW, procedure), result.parts[0])
            self.call(procedure, [row], self.site(node, scope, " taken"), node.at, scope)
            self.tell(scope, "close")
            return number(0)

        self.for_table(result, node.at, scope, taken)

    def effects(
        self, table: Table, for_one: bool, at: Span, within: frozenset[str] = frozenset()
    ) -> Procedure:
        def fill(scope: Scope) -> None:
            scope.mode, first = Mode.EFFECT, self.first_rows[table.name]
            row = Var(ir.internal(ROW, scope.procedure))
            if table.name in self.watch.tables:
                scope.out.append(
                    ir.Note("row", table.name, {"row": ir.op(ir.Operator.SUB, row, first)})
                )
            self.tell(scope, "take", table.name, row=ir.op(ir.Operator.SUB, row, first))
            own, *texts = self.rulebook.effects(table)
            scope.out += self._effect(own, site_of("any row"), scope)
            cases = []
            for text, run in groupby(range(len(texts)), texts.__getitem__):
                places = list(run)
                cases.append((first + places[0], first + places[-1], self._effect(text, 0, scope)))
            subject: Term = row
            if (muted := self.given.muted_row(table.name)) != -1:
                past = first + len(texts)
                is_muted = ir.op(ir.Operator.EQ, ir.op(ir.Operator.SUB, row, first), muted)
                subject = self.held(ir.op(ir.Operator.SELECT, is_muted, past, row), scope)
                cases.append((past, past, []))
            scope.out.append(ir.Switch(subject, cases))

        return self.procedure(
            ("table", table.name), table.name, for_one, at, fill, within
        ).procedure

    def _effect(self, text: Text, site: int, outer: Scope) -> ir.Block:
        if not text.words:
            return []
        scope = outer.apart(site, out=[], label=f"{outer.label} {text}")
        statements = self.rulebook.statements(text, is_effect=True)
        size = self.own_size
        self.block(statements, scope)
        outer.procedure.steps = max(outer.procedure.steps, self.steps(statements, size))
        return scope.out
