"""Name resolution and type checking. Syntax trees go in, and the typed tree comes out.

No setting's value is known here, so every branch is read, and a mistake is found on loading
whatever the settings. `scope.py` has the symbol tables and the type rules; `names.py`,
`expressions.py` and `statements.py` check each kind of node; `functions.py` infers types.
"""

import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import RLock
from typing import TypeVar, cast

from simcore.compiler import tree
from simcore.compiler.check import expressions, functions, names, statements
from simcore.compiler.check.names import formula_tree, rests_on_stage
from simcore.compiler.check.scope import (
    Mode,
    Scope,
    SymbolTables,
    check_statement,
    expression,
    number,
)
from simcore.compiler.tree import NUMBER, Function, Type, TypedExpr, TypedStmt, Variable
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition
from simcore.model.system import JOURNEY, Max, State, Sum
from simcore.syntax.ast import AssignStmt, Formula, NameExpr, Node
from simcore.syntax.source import NOWHERE, Span, Text
from simcore.tables.table import Table

#: The name under which a rule in Python hands a value to one of its texts.
ARGUMENT = "_value"
#: Rules within rules take several Python calls each.
_STACK = 20_000
_MAX_GAMES, _MAX_FORMULAS = 16, 4_096
_NO_DICE = "dice cannot be rolled here, nor rules played. Use a number, or make it a metric."

T = TypeVar("T")


@dataclass(frozen=True)
class Query:
    """A figure that is asked for: a formula that is worked out when a journey ends."""

    formula: Formula
    #: A journey that never arrives has the time at which it was stopped.
    cut_off: bool = False
    #: It is the system's own: it may read private names, and goes over stages as a metric does.
    is_declared: bool = False


class TypedGame:
    """A game's typed tree. Each part is checked when it is first asked for, and then kept.

    Policies and questions are typed by users, so they cannot all be checked with the file.
    """

    def __init__(self, book: Rulebook) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK))
        self.book, self.context = book, SymbolTables(book)
        self._known: dict[Hashable, object] = {}
        self._lock = RLock()
        for field in (*book.fields.values(), *self.context.shipped_fields.values()):
            is_hidden = field.name in book.tallies
            if isinstance(field, State) and (is_hidden or field is book.fields.get(field.name)):
                names.variable_of(field, self.context)
        #: State and tallies, by the names that the user knows them by.
        self.variables = {
            name: names.variable_of(field, self.context)
            for name, field in book.fields.items()
            if isinstance(field, State | Sum | Max)
        }
        self.after_rules = {variable.after for variable in self.context.variables.values()}

    def _once(self, key: Hashable, check: Callable[[], T]) -> T:
        context = self.context
        with self._lock:
            if key not in self._known:
                if len(self._known) > _MAX_FORMULAS:
                    self._known.clear()
                context.size, already_checked = 0, len(context.functions)
                try:
                    self._known[key] = check()
                except BaseException:  # a mistyped policy must leave no half-checked rule behind
                    context.functions = dict([*context.functions.items()][:already_checked])
                    context.stack.clear()
                    context.worklist.clear()
                    raise
            return cast(T, self._known[key])

    def _scope(self, in_view: bool = False, mode: Mode = Mode.RULE, no_dice: str = "") -> Scope:
        return Scope(self.context, mode, None, in_view, no_dice_message=no_dice)

    def journey(self) -> TypedExpr:
        return self.rule(JOURNEY, False)

    def rule(self, name: str, in_view: bool) -> TypedExpr:
        """A call of the rule, with values of no type in particular."""
        rule = self.book.system.rules[name]
        node, values = Node(at=Span(rule.text, 0, 0)), [TypedExpr(tree.ANY, ())] * len(rule.takes)
        return self._once(
            ("rule", name, in_view),
            lambda: functions.call(name, values, node, self._scope(in_view), False),
        )

    def effects(self, table: Table, in_view: bool) -> Function:
        return self._once(
            ("effects", table.name, in_view),
            lambda: functions.effects_for(table, self._scope(in_view), NOWHERE),
        )

    def after_rule(self, variable: Variable, in_view: bool) -> Function:
        return self._once(
            ("after", variable, in_view),
            lambda: statements.after_rule(variable, NOWHERE, self._scope(in_view)),
        )

    def policy(
        self, choice: Condition, answer: object, types: Sequence[Type], in_view: bool
    ) -> TypedExpr:
        return self._once(
            ("policy", choice.name, answer, *types, in_view),
            lambda: expressions.policy(choice, answer, types, self._scope(in_view)),
        )

    def question(self, asked: Query, is_whole_trip: bool = False) -> TypedExpr:
        def check() -> TypedExpr:
            node = asked.formula.tree
            is_joined = is_whole_trip and asked.is_declared and rests_on_stage(self.book, node)
            scope = self._scope(
                False, Mode.METRIC if asked.is_declared else Mode.QUESTION, _NO_DICE
            )
            scope.cut_off, scope.is_whole_trip = asked.cut_off, is_whole_trip and not is_joined
            value = number(node, scope)
            return names.stage_total(repr(asked), value, "+") if is_joined else value

        return self._once((asked, is_whole_trip), check)

    def on_settings(self, text: Text, no_dice: str = "") -> TypedExpr:
        """A formula that reads only settings, such as a refusal's test."""
        scope = self._scope(False, Mode.SETTINGS, no_dice)
        return self._once((text, no_dice), lambda: number(formula_tree(self.book, text), scope))

    def goal(self, node: Node) -> TypedExpr:
        scope = self._scope(False, Mode.GOAL, "dice cannot be rolled here. Use a number.")
        return self._once(("goal", node), lambda: number(node, scope))

    def observation(self, text: Text, in_view: bool) -> TypedExpr:
        """A formula that only looks at the journey as it stands."""
        scope = self._scope(in_view, no_dice="nothing can be rolled here.")
        return self._once(
            ("look", text, in_view), lambda: number(formula_tree(self.book, text), scope)
        )

    def fact(self, text: str, in_view: bool) -> TypedExpr | None:
        """An observation, or None if the text is not one."""

        def check() -> TypedExpr | None:
            with suppress(InputError):
                return self.observation(Text(text), in_view)
            return None

        return self._once(("fact", text, in_view), check)

    def reading(self, name: str, in_view: bool = False, at: Span = NOWHERE) -> TypedExpr:
        """A name's value, as a rule would read it."""
        node = NameExpr(name, at=at)
        return self._once((node, in_view), lambda: expression(node, self._scope(in_view)))

    def python_text(self, node: Node, in_view: bool) -> TypedStmt | TypedExpr:
        """What a rule in Python does through rule text."""
        scope = self._scope(in_view)
        scope.is_shipped, scope.assigned[ARGUMENT] = True, tree.BindingRead(NUMBER, (), ARGUMENT)
        return self._once(
            ("python", node, in_view),
            lambda: (
                check_statement(node, scope)
                if isinstance(node, AssignStmt)
                else number(node, scope)
            ),
        )


_games: dict[Hashable, TypedGame] = {}


def typed_game(book: Rulebook, afresh: bool = False) -> TypedGame:
    """Rulebooks that differ only in the odds of their tables share one."""
    game = _games.pop(book.shape, None)
    _games[book.shape] = game = TypedGame(book) if game is None or afresh else game
    for old in list(_games)[:-_MAX_GAMES]:
        _games.pop(old, None)
    return game
