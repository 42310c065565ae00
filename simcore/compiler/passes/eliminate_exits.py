"""Turning `return` and `stop` into branches, so that the walker never has to jump."""

from collections.abc import Iterable, Sequence

from simcore.compiler import ir
from simcore.compiler.ir import Block, Procedure, Term, Var
from simcore.model.system import FATE

#: Notes that are still made for a journey that has just returned or stopped.
_LAST_WORDS = ("round", "after")


def link(procedures: Sequence[Procedure]) -> None:
    """Find which rules play themselves, and which can stop the journey."""
    plays: dict[Procedure, set[Procedure]] = {}
    for procedure in procedures:
        plays[procedure] = set()
        for statement in ir.every_statement(procedure.body):
            plays[procedure].update(played_by(statement))
            procedure.may_stop |= isinstance(statement, ir.Exit) and statement.stops
    for procedure in procedures:
        reached, waiting = set(), [*plays[procedure]]
        while waiting:
            if (other := waiting.pop()) not in reached:
                reached.add(other)
                waiting += plays[other]
        procedure.is_recursive = procedure in reached
        procedure.may_stop |= any(other.may_stop for other in reached)


def played_by(statement: ir.Statement) -> Iterable[Procedure]:
    if isinstance(statement, ir.Python):
        return statement.texts.values()
    return [statement.procedure] if isinstance(statement, ir.Call) else ()


def guarded(procedure: Procedure) -> Block:
    guards = _Guards(ir.local_key("returned ", procedure))
    return [ir.Set(guards.returned, 0), *guards.whole(procedure.body)[0]]


class _Guards:
    """Each method gives the code, the flags that it may have raised, and whether it surely has."""

    def __init__(self, returned: str) -> None:
        self.returned = returned

    def whole(self, block: Block) -> tuple[Block, set[str], bool]:
        last = block[-1] if block else None
        if isinstance(last, ir.Note) and last.event in _LAST_WORDS:
            rest, flags, is_sure = self.whole(block[:-1])
            return [*rest, last], flags, is_sure
        out: Block = []
        for place, statement in enumerate(block):
            if isinstance(statement, ir.Exit):
                out += [] if statement.stops else [ir.Set(self.returned, 1)]
                return out, {FATE if statement.stops else self.returned}, True
            out.append(statement)
            flags, open_side = self._within(statement)
            if flags:
                rest, more, is_sure = self.whole(block[place + 1 :])
                if open_side is not None:
                    open_side += rest
                elif rest:
                    out.append(ir.If(_going(flags), rest, []))
                return out, flags | more, is_sure
        return out, set(), False

    def _within(self, statement: ir.Statement) -> tuple[set[str], Block | None]:
        """The flags; and, if one side of a branch always leaves and the other never, that other."""
        flags: set[str] = set()
        match statement:
            case ir.Call() if statement.procedure.may_stop:
                flags = {FATE}
            case ir.Python() if statement.stops:
                flags = {FATE}
            case ir.If():
                statement.then, first, first_leaves = self.whole(statement.then)
                statement.otherwise, second, second_leaves = self.whole(statement.otherwise)
                if first_leaves and not second:
                    return first, statement.otherwise
                return first | second, statement.then if second_leaves and not first else None
            case ir.Switch():
                for _, _, block in statement.cases:
                    block[:], own, _ = self.whole(block)
                    flags |= own
            case ir.Loop():
                statement.before, first, _ = self.whole(statement.before)
                statement.body, second, _ = self.whole(statement.body)
                if second and statement.before:
                    statement.before = [ir.If(_going(second), statement.before, [])]
                if flags := first | second:
                    statement.test = ir.op("and", _going(flags), statement.test)
        return flags, None


def _going(flags: set[str]) -> Term:
    first, *others = (ir.op("not", Var(flag)) for flag in sorted(flags))
    return ir.op("and", first, others[0]) if others else first
