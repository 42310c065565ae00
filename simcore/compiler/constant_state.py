"""Finding, before lowering, which state can change under the settings of some scenarios.

The rest is a plain number, and the branches that test it fold away. With `rush=false`,
`rushing = choose rush` leaves `rushing` at 0, so `if rushing: tired += 1` is dead, so `tired` is
constant too. This is conditional constant propagation (Wegman and Zadeck, 1991) with one fact for
each variable: all state is taken as constant until a reachable statement shows otherwise, and then
only the statements that relied on it are visited again.
"""

from collections.abc import Iterable

from simcore.compiler import ir, tree
from simcore.compiler.cells import UNKNOWN, Cells
from simcore.compiler.check import TypedGame
from simcore.compiler.ir import Expr, Operator, Term
from simcore.compiler.tree import Function, TypedBlock, TypedExpr, TypedStmt, Variable
from simcore.model.system import State


def changing_state(
    game: TypedGame, cells: Cells, assumed: Iterable[Variable], is_decided: bool
) -> set[Variable]:
    """`assumed` is changed from outside. With `is_decided`, a watcher may answer any choice."""
    if game.book.system.procedure:  # Python may change anything
        return set(game.context.variables.values())
    analysis = _Analysis(game, cells, is_decided)
    for variable in assumed:
        analysis.change(variable, False, plays_after=False)
    analysis.pending[tree.Evaluation(None, game.journey())] = False
    while analysis.pending:
        analysis.visit(*analysis.pending.popitem())
    return analysis.changing


#: One known operand can give these a known value.
_HAVE_ABSORBING_VALUE = (Operator.AND, Operator.OR, Operator.MUL)


class _Analysis:
    def __init__(self, game: TypedGame, cells: Cells, is_decided: bool) -> None:
        self.game, self.cells, self.is_decided = game, cells, is_decided
        self.changing: set[Variable] = set()
        #: The statements to visit, each with whether a traveller is in view there.
        self.pending: dict[TypedStmt, bool] = {}
        self._current = TypedStmt(None), False
        self._reached: set[int] = set()
        self._changes: set[tuple[Variable, bool, bool]] = set()
        self._users: dict[Variable, dict[TypedStmt, bool]] = {}
        self._starts: dict[Variable, Term] = {}
        self._policies: set[TypedExpr] = set()

    def reach(self, block: TypedBlock, in_view: bool) -> None:
        if id(block) not in self._reached:
            self._reached.add(id(block))
            self.pending |= dict.fromkeys(reversed(block), in_view)

    def call(self, function: Function) -> None:
        self.reach(function.body, function.in_view)

    def change(self, variable: Variable, in_view: bool, plays_after: bool = True) -> None:
        if (variable, in_view, plays_after) in self._changes:
            return
        self._changes.add((variable, in_view, plays_after))
        self.changing.add(variable)
        self.pending |= self._users.pop(variable, {})
        if variable.after and plays_after:
            self.call(self.game.after_rule(variable, in_view))
        for dependant in variable.dependants:
            self.change(dependant, in_view or variable.each, plays_after)

    def visit(self, node: TypedStmt, in_view: bool) -> None:
        self._current = node, in_view
        match node:
            case tree.VariableStore(variable=variable) if not self._is_constant(variable):
                self.visit_calls(node.value)
                self.change(variable, in_view)
            case tree.VariableStore(variable=variable):
                value = self.value(node.value)
                old = self.read(variable)
                if variable.after or isinstance(old, Expr) or value != (0 if node.adds else old):
                    self.change(variable, in_view)
            case tree.TypedIf() if {id(node.then), id(node.otherwise)} <= self._reached:
                self.visit_calls(node.test)
            case tree.TypedIf():
                test = self.value(node.test)
                if isinstance(test, Expr) or test:
                    self.reach(node.then, in_view)
                if isinstance(test, Expr) or not test:
                    self.reach(node.otherwise, in_view)
            case tree.LocalStore() | tree.Evaluation() | tree.TypedReturn() if node.value:
                self.visit_calls(node.value)
            case tree.TypedWhile():
                if self.value(node.test) != 0:
                    self.reach(node.body, in_view)
            case tree.TypedRepeat():
                if isinstance(times := self.value(node.times), Expr) or times >= 1:
                    self.reach(node.body, in_view)
            case tree.TypedFor():
                for part in filter(None, (node.test, node.key)):
                    self.visit_calls(part)
                self.reach(node.body, True)
            case tree.TypedTake():
                self.visit_calls(node.result)
                for function in node.effects.values():
                    self.call(function)
            case tree.TableEffects():
                for block in (node.common, *(row.body for row in node.rows)):
                    self.reach(block, in_view)
            case tree.TypedShuffle():
                self.visit_calls(node.table)
            case tree.TypedRemove():
                for variable in self.game.context.party_dependants:
                    self.change(variable, True)
            case tree.TypedReturn() | tree.TypedStop() | tree.TypedSay():
                pass
            case _:  # to pass over it would fold away the state that it changes
                raise NotImplementedError(f"constant_state.py has no case for {type(node)}")

    def visit_calls(self, node: TypedExpr) -> None:
        """Reach any rule that it plays. Its value is not needed."""
        if node.may_play:
            self.value(node)

    def _is_constant(self, variable: Variable) -> bool:
        is_state = isinstance(variable.field, State)
        return is_state and variable not in self.changing and not variable.has_moving_bound

    def read(self, variable: Variable) -> Term:
        if not self._is_constant(variable):
            return UNKNOWN
        if variable not in self._starts:
            start = self.value(variable.start)
            for operator, bound in (
                (Operator.MIN, variable.ceiling),
                (Operator.MAX, variable.floor),
            ):
                start = ir.op(operator, start, self.value(bound)) if bound else start
            self._starts[variable] = start
        self._users.setdefault(variable, {}).update([self._current])
        return self._starts[variable]

    def value(self, node: TypedExpr) -> Term:
        """Its value, if that is known. Any rule that it may play is reached."""
        match node:
            case tree.Constant():
                return node.value
            case tree.VariableRead():
                return self.read(node.variable)
            case tree.Operation():
                return self._operation(node)
            case tree.SettingRead():
                values = self.cells.terms(node)
                return values[0] if len(set(values)) == 1 else UNKNOWN
            case tree.WholeCast() | tree.AtSite():
                return self.value(node.operands[0])
            case tree.Conditional(operands=(test, then, otherwise)):
                if not isinstance(holds := self.value(test), Expr):
                    return self.value(then if holds else otherwise)
        values = [self.value(operand) for operand in node.operands]
        match node:
            case tree.FunctionCall():
                self.call(node.function)
            case tree.Subscript() if not isinstance(values[0], Expr):
                return ir.lookup(node.numbers, node.first, values[0])
            case tree.IsGiven():
                return self.cells.is_given(node.name)
            case tree.Along():
                numbers = self.cells.along(node)
                return values[1] if numbers is None else ir.lookup(numbers, 1, UNKNOWN)
            case tree.Aggregate(operator=Operator.MAX | Operator.MIN) if values[0] == 0:
                return 0
            case tree.TypedChoose():
                answers = {
                    self._answer(node, policy) for policy in self.cells.policies(node.choice)
                }
                return answers.pop() if len(answers) == 1 and not self.is_decided else UNKNOWN
        return UNKNOWN

    def _operation(self, node: tree.Operation) -> Term:
        first, *others = node.operands
        so_far, operator = self.value(first), node.operator
        if not others:
            return UNKNOWN if isinstance(so_far, Expr) else ir.op(operator, so_far)
        for operand in others:
            is_known = not isinstance(so_far, Expr)
            if is_known and operator is (Operator.OR if so_far else Operator.AND):
                return int(bool(so_far))
            value = self.value(operand)
            if operator in _HAVE_ABSORBING_VALUE or (is_known and not isinstance(value, Expr)):
                so_far = ir.op(operator, so_far, value)
            else:
                so_far = UNKNOWN
        return UNKNOWN if isinstance(so_far, Expr) else so_far

    def _answer(self, node: tree.TypedChoose, answer: object) -> Term:
        types = [operand.type for operand in node.operands]
        policy = self.game.policy(node.choice, answer, types, node.in_view)
        if policy in self._policies:  # it asks itself, which lowering refuses
            return UNKNOWN
        self._policies.add(policy)
        value = self.value(policy)
        self._policies.remove(policy)
        return value
