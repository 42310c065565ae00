"""Changing a local, a tally or state, within its bounds."""

from functools import cached_property

from simcore.compiler import ir, things
from simcore.compiler.base import keys_of, stored
from simcore.compiler.dependencies import bounded_by
from simcore.compiler.ir import Expr, Term
from simcore.compiler.names import bounded, is_tally
from simcore.compiler.telling import Telling
from simcore.compiler.things import Mode, Scope, TypedValue, number
from simcore.errors import canonical, unknown
from simcore.model.system import PARTY, Field, Max, State
from simcore.syntax.ast import AssignStmt, NameExpr, Node
from simcore.syntax.source import Span
from simcore.vector.rng import site_of


class Changes(Telling):
    def change(self, statement: AssignStmt, scope: Scope) -> None:
        target, sign, at = statement.target, statement.sign, statement.at
        name = target.name
        is_local = sign == "let" or name in scope.sure or (name in scope.maybe and sign == "=")
        if not (is_local or name in scope.maybe):
            field = self._changeable(target, scope)
            amount = self.counted(self.number(statement.amount, scope), statement.amount.at)
            if sign == "-=":
                amount = ir.op(ir.Operator.SUB, 0, amount, at=at)
            self.changed_by.add(scope.procedure)
            if isinstance(field, State) and field.per_traveller and scope.who is None:
                amount = self.held(amount, scope)
                for who in self.travellers(at):
                    own = scope.apart(site_of("traveller", who, scope.site))
                    self._change(field, who, sign != "=", amount, target, own)
            else:
                self._change(field, scope.who, sign != "=", amount, target, scope)
            return
        if sign == "let":
            self.check_free(target, scope)
        value = self.thing(statement.amount, scope)
        if sign in ("+=", "-="):
            amount = value.as_a(things.NUMBER, statement.amount.at).parts[0]
            value = number(ir.op(ir.Operator(sign[0]), self.number(target, scope), amount, at=at))
        self.set_local(name, value, statement.amount, scope)

    def check_free(self, name: NameExpr, scope: Scope) -> None:
        field = self.field(name.name, scope)
        if is_tally(field) or isinstance(field, State):
            raise name.at.error(
                f"{name.name} is {'a tally' if is_tally(field) else 'state'} already, so it cannot "
                f"be a local too. To change it, write {name.name} = ..., or use another name."
            )

    def set_local(self, name: str, value: TypedValue, node: Node, scope: Scope) -> None:
        key = (scope.label, name)
        kind = self.kind_of(key, value.kind, node.at, was_read=name in scope.locals)
        scope.locals[name] = local = stored(name, kind, scope.procedure)
        parts = value.as_a(kind.name, node.at).parts
        if len(parts) > 1:
            parts = (parts[0], self.held(parts[1], scope))
        scope.out += map(ir.Assign, keys_of(local), parts)
        scope.sure.add(name)

    def _changeable(self, target: NameExpr, scope: Scope) -> Field:
        name, book = target.name, self.rulebook
        field = self.field(name, scope)
        is_state = isinstance(field, State) and not (field.fixed and scope.mode is Mode.EFFECT)
        if field and (is_state or is_tally(field)):
            return field
        if field:
            words = f"the rules work out {name}, so nothing can change it."
        elif name == PARTY and name in book.settings:
            words = (
                f"{PARTY} is the number who set out, so nothing can change it. To lose one, write "
                "for random traveller: remove traveller."
            )
        elif name in book.settings:
            words = (
                f"{name} is a setting, so nothing can change it. To have it change on the way, add "
                f'{name} = "{name}" under [state].'
            )
        else:
            known = [n for n, f in book.fields.items() if is_tally(f) or isinstance(f, State)]
            known = [*scope.sure, *(n for n in known if book.fields[n].help)]
            words = (
                f"{unknown('name', name, known)} A new count is listed as "
                f'tallies = ["{name}"], and a local starts let {name} = ...'
            )
        raise target.at.error(words)

    def _hook(self, state: State | None) -> str:
        if not (state and state.after):
            return ""
        name, rules = canonical(state.after.words), self.system.rules
        if name not in rules:
            raise Span(state.after, 0, len(state.after.words)).error(unknown("rule", name, rules))
        return name

    def check_bounds(self, state: State, scope: Scope) -> None:
        limits = self.limits(state, None, scope)
        low, high = limits.get("max"), limits.get("min")
        if isinstance(low, int) and isinstance(high, int) and low > high:
            at = self.formula(state.floor or 0).at
            raise at.error(f"the min of {state.name} is more than its max, {high}. Swap them.")
        self._hook(state)

    def _change(
        self, field: Field, who: Term | None, adds: bool, amount: Term, node: NameExpr, scope: Scope
    ) -> None:
        if isinstance(field, Max):
            self._raise(field, adds, amount, node.at, scope)
        was = (
            None
            if isinstance(field, Max)
            else self._store(field, who, adds, amount, node.at, scope)
        )
        moved = self._reclamp(field, (field.name,), node.at, scope)
        if isinstance(field, State) and was is not None:
            self._after(field, who, was, node, scope)
        for state, owner, before, has_moved in moved:
            inner = scope.inner()
            inner.site = site_of(f"bound of {state.name}", owner or 0, scope.site)
            self._after(state, owner if state.per_traveller else who, before, node, inner)
            scope.out.append(ir.If(has_moved, inner.out, []))

    def _after(
        self, state: State, who: Term | None, was: Term, node: NameExpr, scope: Scope
    ) -> None:
        if (hook := self._hook(state)) and hook not in scope.within:
            view = scope.apart(scope.site, who=who)
            self.play(hook, [number(was)][: len(self.system.rules[hook].takes)], node, view, False)

    def _raise(self, peak: Max, adds: bool, amount: Term, at: Span, scope: Scope) -> None:
        """`+=` goes on from the last value that it was given."""
        (key,), last = self.keys(peak, at), ir.field(f"{peak.name} last")
        if last.name not in self.starts:
            self.starts[last.name] = [0]
            self.start.append(ir.Assign(last, 0))
        scope.out.append(ir.Assign(last, amount, ir.Update.ADD if adds else ir.Update.SET))
        raised = _plainest(key, amount, ir.Update.SET)
        if adds or raised.update is not ir.Update.MAX:
            raised = ir.Assign(key, ir.Var(last) if adds else amount, ir.Update.MAX)
        scope.out.append(raised)

    def _reclamp(
        self, changed: Field, chain: tuple[str, ...], at: Span, scope: Scope
    ) -> list[tuple[State, int | None, Term, Term]]:
        """Keep state within the bounds that have moved. Gives that with an `after` rule."""
        moved: list[tuple[State, int | None, Term, Term]] = []
        for state in self._bounded_by.get(changed.name, ()):
            if state.name in chain:
                continue
            for who in self.travellers(at) if state.per_traveller else [None]:
                was = self._store(state, who, False, self.own(state, who or 0, at), at, scope)
                if state.after and was is not None:
                    has_moved = ir.op(ir.Operator.NE, was, self.own(state, who or 0, at))
                    moved.append((state, who, was, self.held(has_moved, scope)))
            moved += self._reclamp(state, (*chain, state.name), at, scope)
        return moved

    @cached_property
    def _bounded_by(self) -> dict[str, list[State]]:
        return bounded_by(self.rulebook)

    def _store(
        self, field: Field, who: Term | None, adds: bool, amount: Term, at: Span, scope: Scope
    ) -> Term | None:
        """Gives the value before, or None if nothing comes of it."""
        state = field if isinstance(field, State) else None
        keys, hook = self.keys(field, at), self._hook(state)
        owner = who if who is not None and state and state.per_traveller else 0
        self.grow(at)
        bounds = self.limits(state, who, scope) if state else {}
        steady = [limit for limit in bounds.values() if not isinstance(limit, Expr)]
        is_within = len(steady) == len(bounds) and steady == sorted(steady, reverse=True)
        if adds and is_within and not isinstance(amount, Expr) and field.name not in self.arriving:
            if amount == 0 and not hook:
                return None
            bounds.pop("max" if amount > 0 else "min", None)  # it moves away from this one
        if self.is_fixed(field):
            old = ir.pick(self.starts[field.name], owner)
            new = bounded(ir.op(ir.Operator.ADD, old, amount, at=at) if adds else amount, bounds)
            if new == old and not isinstance(new, Expr) and not hook:
                self.taken_as_fixed.add(field.name)
                return None
            self.learnt.changing.add(field.name)
            self.learnt.is_stale |= field.name in self.taken_as_fixed
        now = self.own(field, owner, at)
        was = self.held(now, scope) if hook or self.watch.tells else now
        how = ir.Update.ADD if adds else ir.Update.SET
        if bounds:
            raw = ir.pick(list(map(ir.Var, keys)), owner)
            how, amount = (
                ir.Update.SET,
                bounded(ir.op(ir.Operator.ADD, raw, amount, at=at) if adds else amount, bounds),
            )
        if isinstance(owner, Expr):
            scope.out.append(ir.AssignAt(tuple(keys), owner, amount, how))
        else:
            scope.out.append(_plainest(keys[int(owner)], amount, how))
        if field.help:
            whose = {"who": owner} if state and state.per_traveller else {}
            self.tell(scope, "change", field.name, was=was, now=now, **whose)
        return was


def _plainest(key: ir.Symbol, value: Term, how: ir.Update) -> ir.Assign:
    """`x = x + 1` only adds, and `x = max(x, y)` only raises, so neither need know x."""
    inner = value.operands[0] if isinstance(value, ir.Op) and value.operator == "whole" else value
    if how == "=" and isinstance(inner, ir.Op) and inner.operator in ("+", "max"):
        for own, other in (inner.operands, inner.operands[::-1]):
            if isinstance(own, ir.Var) and own.symbol is key and key not in ir.reads(other):
                return ir.Assign(
                    key,
                    ir.op(ir.Operator.WHOLE, other, at=inner.at),
                    ir.Update(f"{inner.operator}="),
                )
    return ir.Assign(key, value, how)
