"""If-conversion: a small branch becomes arithmetic (Allen, Kennedy, Porterfield and Warren, 1983).

    if roll > 4:            _test1 = roll > 4
        lost = 1       =>   lost = 1 if _test1 else lost
        delay += 2          delay += 2 if _test1 else 0

Working out both sides for every journey costs less than finding the journeys that take each.
"""

from collections.abc import Container
from itertools import count

from simcore.compiler import ir
from simcore.compiler.ir import Assign, Block, Expr, Operator, Procedure, Symbol, Update, Var

_MAX_STATEMENTS, _MAX_OPERATIONS = 6, 60


class IfConverter:
    def __init__(self, write_only: Container[Symbol]) -> None:
        #: Any of these that is raised starts at 0, so raising it to 0 changes nothing.
        self._write_only = write_only
        self._numbers = count(1)

    def convert(self, branch: ir.If, procedure: Procedure) -> Block:
        test, both = branch.test, [*branch.then, *branch.otherwise]
        if not isinstance(test, Expr):
            return branch.then if test else branch.otherwise
        assigns = [
            s
            for s in both
            if isinstance(s, Assign)
            and (s.update is not Update.MAX or s.target in self._write_only)
        ]
        is_plain = len(both) == len(assigns) <= _MAX_STATEMENTS
        if not is_plain or sum(ir.size_of(s.value) for s in assigns) > _MAX_OPERATIONS:
            return [branch]
        if len(branch.then) == len(branch.otherwise) == 1:
            then, otherwise = assigns
            if (then.target, then.update) == (otherwise.target, otherwise.update):
                value = ir.op(Operator.SELECT, test, then.value, otherwise.value)
                return [Assign(then.target, value, then.update)]
        out: Block = []
        if len(assigns) > 1:  # the first assignment may change what the test reads
            predicate = ir.internal(f"test{next(self._numbers)}", procedure)
            out.append(Assign(predicate, ir.op(Operator.TRUTH, test)))
            test = Var(predicate, ir.DType.BOOL)
        assigned: set[Symbol] = set()
        for place, assign in enumerate(assigns):
            target = assign.target
            # A dead variable must stay unread, or the exact solver would tell states apart by it.
            is_live = target in branch.live_before or target in assigned
            old = Var(target) if assign.update is Update.SET and is_live else 0
            sides = (assign.value, old) if place < len(branch.then) else (old, assign.value)
            out.append(Assign(target, ir.op(Operator.SELECT, test, *sides), assign.update))
            assigned.add(target)
        return out
