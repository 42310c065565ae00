"""Putting a choice to the players: what they know of it, and what their policy answers."""

from collections.abc import Sequence
from contextlib import suppress

from simcore.compiler import ir, things
from simcore.compiler.drawing import Drawing
from simcore.compiler.ir import Term, Var
from simcore.compiler.things import UNKNOWN, Mode, Scope, TypedValue, number, wrong_count
from simcore.compiler.watch import ROW
from simcore.errors import InputError, unknown
from simcore.model.settings import Condition
from simcore.syntax import ast
from simcore.syntax.ast import Formula
from simcore.syntax.source import NOWHERE


class Choosing(Drawing):
    def choose(self, node: ast.ChooseExpr, scope: Scope) -> Term:
        choices = {n: s for n, s in self.rulebook.settings.items() if isinstance(s, Condition)}
        if node.name not in choices:
            raise node.at.error(f"{unknown('choice', node.name, choices)} List it under [choices].")
        if scope.is_still or scope.mode not in (Mode.RULE, Mode.EFFECT):
            raise node.at.error(scope.is_still or "the players choose only in a rule or an effect.")
        choice = choices[node.name]
        if len(node.values) != len(choice.takes):
            raise node.at.error(wrong_count(choice.name, len(choice.takes), len(node.values)))
        values = self.in_turn(node.values, scope)
        answer = self.policy(choice, values, self.site(node, scope), scope)
        if self.watch.choices:
            decided = Var(self.temporary(scope))
            facts = self.facts(choice, values, scope)
            scope.out.append(
                ir.Decide(decided.symbol, choice.name, answer, facts, self.site(node, scope))
            )
            answer = decided
        if self.watch.tells:
            self.tell(scope, "chose", (choice.name, bool(choice.takes)), answer=answer)
        return answer

    def facts(
        self, choice: Condition, values: Sequence[TypedValue], scope: Scope
    ) -> dict[str, Term]:
        """What the players know of a decision, each as a policy would write it.

        A result is known by its `.row`. A formula that rolls dice or plays a rule is left out.
        """
        facts: dict[str, Term] = {}
        for name, thing in zip(choice.takes, values, strict=True):
            kind, own = thing.kind, thing.parts[0]
            if kind.name == things.WORD:
                words = (word for word in sorted(kind.among) if '"' not in word)
                facts |= {
                    f'{name} == "{w}"': ir.op(ir.Operator.EQ, own, self.word(w)) for w in words
                }
            elif kind.name == things.TABLE:
                rows = ((table, self.first_rows[table]) for table in sorted(kind.among))
                facts |= {
                    f"{name} == {table}": ir.op(ir.Operator.EQ, own, row) for table, row in rows
                }
            else:
                facts[name + ROW if kind.name == things.RESULT else name] = own
        for text in (text for name, text in self.watch.facts if name == choice.name):
            inner = scope.apart(0, out=[], is_shipped=False, is_still="it is not a fact.")
            with suppress(InputError):
                term = self.number(self.formula(text), inner)
                if not inner.out:
                    facts.setdefault(text, term)
        return facts

    def policy(
        self, choice: Condition, values: Sequence[TypedValue], site: int, scope: Scope
    ) -> Term:
        """The players' answer, under each scenario's own policy."""
        if choice.name in scope.reading:
            raise InputError(f"{choice.name}: a policy cannot ask its own choice.")
        given = self.given.values(choice.name) or [self.rulebook.usual[choice.name]]
        policies = list(dict.fromkeys(given))
        which = self.given.by_cell([policies.index(policy) for policy in given])
        inner = scope.apart(site, reading=(*(scope.reading or [""]), choice.name), is_shipped=False)
        inner.locals, inner.sure = dict(zip(choice.takes, values, strict=True)), set(choice.takes)

        def one_of(first: int, last: int, scope: Scope) -> TypedValue:
            if first == last:
                policy = policies[first]
                term = (
                    self.number(policy.tree, scope) if isinstance(policy, Formula) else int(policy)
                )
                return number(ir.op(ir.Operator.TRUTH, term))
            middle = (first + last) // 2
            sides = [lambda s: one_of(first, middle, s), lambda s: one_of(middle + 1, last, s)]
            return self.either(ir.op(ir.Operator.LE, which, middle), sides, NOWHERE, scope)

        answer = one_of(0, len(policies) - 1, inner).parts[0]
        return UNKNOWN if self.is_checking else answer
