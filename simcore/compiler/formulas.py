"""From a formula's tree to a term, and to the statements that its dice and rules need."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from simcore.compiler import ir, things
from simcore.compiler.choosing import Choosing
from simcore.compiler.ir import Expr, Term, Var
from simcore.compiler.things import UNKNOWN, Kind, Mode, Scope, TypedValue, number, wrong_count
from simcore.dice.distribution import pool_of
from simcore.errors import InputError, canonical, quoted, unknown
from simcore.model.settings import Choice, Condition, RouteSetting, Setting
from simcore.model.system import PARTY
from simcore.syntax import ast
from simcore.syntax.ast import COMPARISONS, NameExpr, Node

#: Each function, with the least and most values that it takes.
FUNCTIONS = {
    "abs": (1, 1), "total": (1, 1), "highest": (1, 1), "lowest": (1, 1), "given": (1, 1),
    "draw": (1, 2), "redraw": (1, 1), "along": (2, 2), "count": (1, 1),
}  # fmt: skip
_NO_SUCH = {
    **dict.fromkeys(("floor", "int"), "to divide and round down, write //, as in x // 2."),
    **dict.fromkeys(("ceil", "round"), "to halve and round up, write (x + 1) // 2."),
    **dict.fromkeys(("chance", "random"), "luck comes from dice. For 25%, write 1d100 <= 25."),
    "sum": "to add up over the travellers, write total(x).",
}
_OVER_TRAVELLERS = {"total": "+", "highest": "max", "lowest": "min"}


class Formulas(Choosing):
    def thing(self, node: Node, scope: Scope) -> TypedValue:
        self.grow(node.at)
        match node:
            case NameExpr():
                return self.named(node, scope)
            case ast.NumberExpr(value):
                return number(value)
            case ast.OpExpr():
                return self._operation(node, scope)
            case ast.StringExpr(words):
                return TypedValue(Kind(things.WORD, frozenset([words])), (self.word(words),))
            case ast.DiceExpr() | ast.CountExpr():
                return number(self._throw(node, scope))
            case ast.MemberExpr():
                return number(self._dotted(node, scope))
            case ast.IndexExpr():
                table, total = self.table_and_number(node.table, node.total, scope)
                at = node.at
                return self.for_table(
                    table, at, scope, lambda t, _: self.result(t, self.row_for(t, total))
                )
            case ast.ChooseExpr():
                return number(self.choose(node, scope))
        assert isinstance(node, ast.CallExpr)
        return self._call(node, scope)

    # Operators

    def _operation(self, node: ast.OpExpr, scope: Scope) -> TypedValue:
        sign, parts, at = node.signs[0], node.parts, node.at
        if sign == "if":
            sides = [partial(self.thing, part) for part in parts[1:]]
            return self.either(self.number(parts[0], scope), sides, at, scope)
        if sign in ("and", "or"):
            so_far = self.number(parts[0], scope)
            for part in parts[1:]:
                so_far = self._joined(sign, so_far, partial(self.number, part), node, scope)
            return number(so_far)
        if sign in (*COMPARISONS, "in", "not in"):
            return number(self._chain(node, 0, None, scope))
        if sign == "not":
            return number(ir.op(ir.Operator.NOT, self.number(parts[0], scope)))
        return number(self.folded(sign, [partial(self.number, p, scope) for p in parts], at, scope))

    def numbers(self, nodes: Sequence[Node], scope: Scope) -> list[Term]:
        found = zip(self.in_turn(nodes, scope), nodes, strict=True)
        return [thing.as_a(things.NUMBER, node.at).parts[0] for thing, node in found]

    def _joined(
        self, sign: str, first: Term, second: Callable[[Scope], Term], node: Node, scope: Scope
    ) -> Term:
        settled = int(sign == "or")
        if not (isinstance(first, Expr) or self.is_checking) and bool(first) == settled:
            return settled
        inner = scope.inner()
        term = second(inner)
        if not inner.out:
            return ir.op(ir.Operator(sign), first, term)

        def played(side: Scope) -> TypedValue:
            side.out += inner.out
            return number(ir.op(ir.Operator.TRUTH, term))

        sides = [played, lambda _: number(settled)]
        return self.either(first, sides[:: -1 if settled else 1], node.at, scope).parts[0]

    def _chain(self, node: ast.OpExpr, link: int, left: TypedValue | None, scope: Scope) -> Term:
        sign, (first, second) = node.signs[link], node.parts[link : link + 2]
        if sign in ("in", "not in"):
            result = (left or self.thing(first, scope)).as_a(things.RESULT, first.at)
            right = self.table(second, scope)
            self.tables_used.update(right.kind.among)
            own = self.of_rows(result, lambda table, _: self.first_rows[table.name])
            is_one = len(right.kind.among) == 1
            table = self.first_rows[min(right.kind.among)] if is_one else right.parts[0]
            held = ir.op(ir.Operator.EQ if sign == "in" else ir.Operator.NE, own, table)
        else:
            if left is None:
                left, right = self.in_turn([first, second], scope)
            else:
                right = self.thing(second, scope)
            held = self._compared(sign, [(left, first), (right, second)])
        if link + 1 == len(node.signs):
            return held
        if scope.mode in (Mode.RULE, Mode.EFFECT):  # what comes next may play a rule
            held, right = self.held(held, scope), self.all_held(right, scope)
        self.grow(second.at, sum(part.size for part in right.parts if isinstance(part, Expr)))
        return self._joined(
            "and", held, lambda s: self._chain(node, link + 1, right, s), node, scope
        )

    def _compared(self, sign: str, sides: list[tuple[TypedValue, Node]]) -> Term:
        kinds = {thing.kind.name for thing, _ in sides}
        if things.ANYTHING in kinds:
            return UNKNOWN
        if sign in ("==", "!=") and kinds <= {things.WORD, things.RESULT}:
            for (thing, _), (_, other) in (sides, sides[::-1]):
                if isinstance(other, ast.StringExpr):
                    self._check_option(thing, other)
            return ir.op(ir.Operator(sign), *(self._label(thing) for thing, _ in sides))
        if sign in ("==", "!=") and kinds == {things.TABLE}:
            return ir.op(ir.Operator(sign), *(thing.parts[0] for thing, _ in sides))
        return ir.op(
            ir.Operator(sign), *(thing.as_a(things.NUMBER, n.at).parts[0] for thing, n in sides)
        )

    def _label(self, thing: TypedValue) -> Term:
        if thing.kind.name == things.WORD:
            return thing.parts[0]
        decks = {name for name in thing.kind.among if self.rulebook.tables[name].deck}
        self.learnt.is_stale |= not decks <= self.learnt.named
        self.learnt.named |= decks
        return self.of_rows(thing, lambda _, row: self.word(row.result))

    def _check_option(self, thing: TypedValue, words: ast.StringExpr) -> None:
        # One rule can be handed the results of several tables, and so can ask for any of them.
        tables = self.rulebook.tables.values()
        is_word = thing.kind.name == things.WORD
        known = thing.kind.among if is_word else {r.result for t in tables for r in t.rows}
        is_declared = not is_word or any(known == {*s.choices} for s in self._choices())
        if self.is_checking and is_declared and canonical(words.words) not in map(canonical, known):
            kind = "option" if is_word else "result"
            raise words.at.error(unknown(kind, words.words, sorted(known)[:200]))

    def _choices(self) -> list[Choice]:
        return [s for s in self.rulebook.settings.values() if isinstance(s, Choice)]

    # Dice

    def _throw(self, node: ast.DiceExpr | ast.CountExpr, scope: Scope) -> Term:
        if scope.is_still:
            raise node.at.error(scope.is_still)
        try:
            pool, sizes = pool_of(node)
            known = [int(size.value) for size in sizes if isinstance(size, ast.NumberExpr)]
            if len(known) == len(sizes):
                pool.ways(*known)
        except InputError as error:
            raise node.at.error(str(error)) from None
        terms = zip(self.numbers(sizes, scope), sizes, strict=True)
        numbers = tuple(self.counted(term, size.at) for term, size in terms)
        total = Var(self.temporary(scope))
        scope.out.append(ir.Draw(total.symbol, pool, numbers, self.site(node, scope), node.at))
        if self.watch.tells:
            size = dict(zip(("count", "sides", "extra"), numbers, strict=True))
            purpose = node.site[0].removeprefix("dice for ")
            self.tell(scope, "roll", (pool, purpose), total=total, **size)
        return total

    # Names with more to them

    def _dotted(self, node: ast.MemberExpr, scope: Scope) -> Term:
        of, part = node.of, node.part
        own = (
            isinstance(of, NameExpr)
            and of.name not in scope.sure
            and self.rulebook.settings.get(of.name)
        )
        if isinstance(own, Choice) and not (
            self.field(own.name, scope) and scope.mode is not Mode.SETTINGS
        ):
            self._check_part(own, node)
            return self.setting_term(own, node.at, scope, lambda word: own.numbers[word][part] + 0)
        thing = self.thing(of, scope)
        if thing.kind.name == things.WORD:
            fitting = [s for s in self._choices() if thing.kind.among <= {*s.choices}]
            fitting.sort(key=lambda s: part not in s.numbers.get(s.choices[0], ()))
            for setting in fitting[:1]:
                self._check_part(setting, node)
                numbers = {self.word(word): own[part] + 0 for word, own in setting.numbers.items()}
                listed = [numbers.get(word, 0) for word in range(max(numbers) + 1)]
                return ir.lookup(listed, 0, thing.parts[0])
        if thing.kind.name == things.ANYTHING:
            return UNKNOWN
        if thing.kind.name == things.NUMBER and of.at.words.lower() == "traveller":
            raise node.at.error(f"write {part} alone. With a traveller in view, it is theirs.")
        result = thing.as_a(things.RESULT, of.at)
        if part == "worth":
            return self.of_rows(result, lambda _, row: row.worth)
        if part == "has_worth":
            return self.of_rows(result, lambda table, _: int(table.name in self.rulebook.rated))
        raise node.at.error(unknown("part of a result", part, ["worth", "has_worth"]))

    def _check_part(self, setting: Choice, node: ast.MemberExpr) -> None:
        parts = setting.numbers.get(setting.choices[0], {})
        if node.part not in parts:
            raise node.at.error(unknown(f"number of {setting.name}", node.part, parts))

    def _call(self, node: ast.CallExpr, scope: Scope) -> TypedValue:
        name, values, at = node.name, node.values, node.at
        if name in self.system.rules:
            return self.play(name, self.in_turn(values, scope), node, scope, True)
        if name not in FUNCTIONS:
            if isinstance(self.rulebook.settings.get(name), Condition):
                raise at.error(f"{name} is a choice. To ask the players, write choose {at.words}.")
            known = ["min", "max", *FUNCTIONS, *self.system.rules]
            raise at.error(_NO_SUCH.get(name) or unknown("rule or function", name, known))
        least, most = FUNCTIONS[name]
        if name == "count":
            raise at.error("count takes dice and a test, as in count(5d6 >= 5).")
        if not least <= len(values) <= most:
            raise at.error(wrong_count(name, most, len(values)))
        first = values[0]
        if name in _OVER_TRAVELLERS:
            if scope.mode is Mode.TRIP:
                raise at.error(f"{name} cannot be asked of a trip in stages. Make it a metric.")

            if isinstance(first, ast.DiceExpr) and PARTY not in self.rulebook.settings:
                dice = first.at.words + ("" if name == "total" else f"k{name[0]}1")
                raise at.error(f"{name} is over travellers. For these dice, write {dice}.")

            def own(who: Term) -> Term:
                return self.number(
                    first, replace(scope, who=who, site=self.site(node, scope, f"{who}"))
                )

            return number(self.over_travellers(_OVER_TRAVELLERS[name], scope, at, own))
        match name:
            case "abs":
                return number(ir.op(ir.Operator.ABS, self.number(first, scope), at=at))
            case "given":
                return number(self.given.is_given(self._setting_named(first).name))
            case "along":
                return self._along(
                    self._setting_named(first), self.number(values[1], scope), node, scope
                )
            case "redraw":
                result = self.thing(first, scope).as_a(things.RESULT, first.at)
                return self.draw(result, result.parts[1], node, scope)
        amount = values[1] if values[1:] else ast.NumberExpr(0)
        return self.draw(*self.table_and_number(first, amount, scope), node, scope)

    def _setting_named(self, node: Node) -> Setting:
        name = node.name if isinstance(node, NameExpr) else node.at.words
        if name not in self.rulebook.settings:
            raise node.at.error(unknown("setting", name, self.rulebook.settings))
        return self.rulebook.settings[name]

    def _along(self, setting: Setting, step: Term, node: Node, scope: Scope) -> TypedValue:
        """A setting's value at one step of the route, from 1; with no route, its own."""
        settings = self.rulebook.settings.values()
        routes = [s for s in settings if isinstance(s, RouteSetting) and setting.name in s.replaces]
        if not routes:
            raise node.at.error(f"{quoted(setting.name)} is not the terrain of any route.")
        route = routes[0]
        if self.is_checking or not self.given.is_given(route.name):
            return self.setting(setting, node.at, scope)
        is_word = isinstance(setting, Choice)
        values = route.along(self.given.one(route.name), setting.name, setting.default)
        numbers = [self.word(str(value)) if is_word else int(bool(value)) for value in values]
        term = ir.lookup(numbers, 1, ir.op(ir.Operator.WHOLE, step, at=node.at))
        if isinstance(setting, Choice):
            return TypedValue(Kind(things.WORD, frozenset(setting.choices)), (term,))
        return number(term)
