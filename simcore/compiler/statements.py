"""From a rule's statements to code."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from simcore.compiler import ir, things
from simcore.compiler.formulas import Formulas
from simcore.compiler.ir import FATE, Expr, Term, Var
from simcore.compiler.things import Scope, TypedValue
from simcore.errors import unknown
from simcore.model.system import ON_ROLL
from simcore.syntax import ast
from simcore.syntax.ast import CallExpr, CountExpr, DiceExpr, NameExpr, Node, NumberExpr, walk
from simcore.syntax.source import Span

#: A roll, and playing a rule, each take about as long as this many statements.
_STEPS_FOR_DICE, _STEPS_FOR_A_RULE = 8, 4


class Statements(Formulas):
    @abstractmethod
    def take(self, result: TypedValue, node: Node, scope: Scope) -> None: ...

    @abstractmethod
    def give_back(self, value: TypedValue | None, at: Span, scope: Scope) -> None: ...

    def block(self, block: ast.Block, scope: Scope) -> None:
        for statement in block:
            if scope.is_over and not self.is_checking:
                return
            self.tell_statement(statement, scope)
            self._statement(statement, scope)
            self.tell(scope, "done")

    def _statement(self, node: Node, scope: Scope) -> None:
        match node:
            case ast.AssignStmt():
                self.change(node, scope)
            case ast.IfStmt():
                self._if(node, scope)
            case ast.CallStmt(NameExpr(name), values):
                self.play(name, self.in_turn(values, scope), node, scope, False)
            case ast.ReturnStmt(value):
                self.give_back(self.thing(value, scope) if value else None, node.at, scope)
            case ast.RollStmt():
                self._roll(node, scope)
            case ast.TakeStmt(result):
                self.take(self.thing(result, scope).as_a(things.RESULT, result.at), node, scope)
            case ast.WhileStmt():
                self._while(node, scope)
            case ast.RepeatStmt():
                self._repeat(node, scope)
            case ast.ForStmt():
                self._for_travellers(node, scope)
            case ast.ShuffleStmt(table):
                self.shuffle(table, scope)
            case ast.SayStmt():
                self.say(node, scope)
            case ast.StopStmt(fate):
                fates = list(self.system.fates)
                if fate.name not in fates:
                    words = f'List it under [fates], as {fate.name} = "what befell them".'
                    raise fate.at.error(f"{unknown('fate', fate.name, fates)} {words}")
                self.changed_by.add(scope.procedure)
                self.tell(scope, "stop", fate.name)
                scope.out += [ir.Assign(FATE, fates.index(fate.name) + 1), ir.Exit(stops=True)]
                scope.is_over = True

    def _roll(self, node: ast.RollStmt, scope: Scope) -> None:
        table, modifier = self.table_and_number(node.table, node.modifier, scope)
        result = self.draw(table, modifier, node, scope).as_a(things.RESULT, node.at)
        if ON_ROLL in self.system.rules:
            self.play(ON_ROLL, [result], node, scope, False)
        else:
            self.take(result, node, scope)

    def _if(self, node: ast.IfStmt, scope: Scope) -> None:
        test = self.number(node.test, scope)
        if not (isinstance(test, Expr) or self.is_checking):
            self.block(node.then if test else node.otherwise, scope)
            scope.maybe |= _locals_in(node.otherwise if test else node.then) - self.rulebook.names
            return
        sides = [scope.inner(), scope.inner()]
        self.block(node.then, sides[0])
        self.block(node.otherwise, sides[1])
        scope.out.append(ir.If(test, sides[0].out, sides[1].out))
        going = [side for side in sides if not side.is_over]
        scope.is_over = not going
        for side in going or sides:
            scope.maybe |= side.sure | side.maybe
        scope.sure = set.intersection(*(side.sure for side in going or sides))

    def steps(self, block: Sequence[Node], size_before: int) -> int:
        """What playing these statements, just compiled, takes from a journey's allowance.

        It rests on the text alone, unless formulas, travellers or decks make that much longer.
        """
        nodes = [node for statement in block for node in walk(statement)]
        rolls = sum(isinstance(node, DiceExpr | CountExpr | ast.RollStmt) for node in nodes)
        plays = sum(isinstance(node, ast.CallStmt | ast.TakeStmt | CallExpr) for node in nodes)
        as_written = len(nodes) // 5 + _STEPS_FOR_DICE * rolls + _STEPS_FOR_A_RULE * plays
        written_out = (self.own_size - size_before) // 4
        return 1 + max(as_written, written_out)

    # Loops

    def _looping(self, body: ast.Block, scope: Scope) -> Scope:
        """A local of a later line is still there in the next round."""
        scope.maybe |= _locals_in(body)
        return scope.inner()

    def _while(self, node: ast.WhileStmt, scope: Scope) -> None:
        before, size = self._looping(node.body, scope), self.own_size
        test = self.number(node.test, before)
        if test == 0 and not self.is_checking:
            self.watch_round("start", node.step, node.at, scope)
            scope.out += before.out
            return
        body = scope.inner()
        if node.step:
            self.main_loops[node.at] = node.step
            self.tell(body, "step", node.step)
        self.block(node.body, body)
        self.watch_round("start", node.step, node.at, scope)
        self.watch_round("round", node.step, node.at, body)
        scope.out.append(
            ir.Loop(before.out, test, body.out, self.steps([node], size), node.at, step=node.step)
        )
        if node.step:
            self.tell(scope, "end", node.step)
        scope.is_over |= not isinstance(test, Expr) and bool(test)

    def watch_round(self, event: str, step: str, at: Span, scope: Scope) -> None:
        if step and self.watch.each_round:
            self.show(event, step, self.watch.each_round, at, scope)

    def show(
        self, event: str, about: object, names: tuple[str, ...], at: Span, scope: Scope
    ) -> None:
        party = scope.apart(0, who=None, is_shipped=False, reading=())
        values = {name: self.number(NameExpr(name, at=at), party) for name in names}
        scope.out.append(ir.Note(event, about, values))

    def _repeat(self, node: ast.RepeatStmt, scope: Scope) -> None:
        times = ir.op(
            ir.Operator.WHOLE, ir.op(ir.Operator.FLOOR_DIV, self.number(node.times, scope), 1)
        )
        body, size = self._looping(node.body, scope), self.own_size
        if not (isinstance(times, Expr) or self.is_checking) and times < 1:
            return
        self.block(node.body, body)
        self.count_down(times, body.out, self.steps([node], size), node.at, scope)
        if isinstance(node.times, NumberExpr) and node.times.value >= 1:
            scope.sure |= body.sure
            scope.is_over |= body.is_over

    def count_down(self, times: Term, body: ir.Block, steps: int, at: Span, scope: Scope) -> None:
        left = Var(self.temporary(scope))
        scope.out.append(ir.Assign(left.symbol, times))
        body = [ir.Assign(left.symbol, -1, ir.Update.ADD), *body]
        scope.out.append(ir.Loop([], ir.op(ir.Operator.GT, left, 0), body, steps, at, left.symbol))

    def _for_travellers(self, node: ast.ForStmt, scope: Scope) -> None:
        party = self.travellers(node.at)
        places = self._places(node.by, scope) if node.by else list(party)
        turn: Term = 0
        body, size = scope, self.own_size
        if node.which == "each":
            body, turn = self._looping(node.body, scope), Var(self.temporary(scope))
            scope.out.append(ir.Assign(turn.symbol, -1))
            body.out.append(ir.Assign(turn.symbol, 1, ir.Update.ADD))
        who = turn
        if places != list(party):
            who = 0
            for traveller in party[1:]:
                own = ir.op(
                    ir.Operator.SELECT, ir.op(ir.Operator.EQ, places[traveller], turn), traveller, 0
                )
                who = ir.op(ir.Operator.ADD, who, own)
        outer, body.who = scope.who, self.held(who, body)
        self.block(node.body, body)
        body.who = outer
        if body is not scope:
            self.count_down(len(party), body.out, self.steps([node], size), node.at, scope)
            scope.sure |= body.sure
            scope.is_over |= body.is_over

    def _places(self, by: Node, scope: Scope) -> list[Term]:
        """How many come before each traveller: those with more, and those level but earlier."""
        keys = [
            self.held(
                self.number(by, replace(scope, who=who, site=self.site(by, scope, f"by {who}"))),
                scope,
            )
            for who in self.travellers(by.at)
        ]
        self.grow(by.at, len(keys) ** 2)
        places: list[Term] = []
        for who, own in enumerate(keys):
            ahead: Term = 0
            for other, key in enumerate(keys):
                if other != who:
                    ahead = ir.op(
                        ir.Operator.ADD,
                        ahead,
                        ir.op(ir.Operator.GE if other < who else ir.Operator.GT, key, own),
                    )
            places.append(self.held(ahead, scope))
        return places


def _locals_in(block: ast.Block) -> set[str]:
    changes = (n for statement in block for n in walk(statement) if isinstance(n, ast.AssignStmt))
    return {change.target.name for change in changes if change.sign == "let"}
