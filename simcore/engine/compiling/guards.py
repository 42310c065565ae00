"""Turning `return` and `stop` into branches, so that the walker never has to jump."""

from collections.abc import Iterable, Sequence

from simcore.engine import code
from simcore.engine.code import Block, Procedure, Term, Var
from simcore.engine.fields import FATE

#: Notes that are still made for a journey that has just returned or stopped.
_LAST_WORDS = ("round", "after")


def link(procedures: Sequence[Procedure]) -> None:
    """Find which rules play themselves, and which can stop the journey."""
    plays: dict[Procedure, set[Procedure]] = {}
    for procedure in procedures:
        plays[procedure] = set()
        for statement in code.every_statement(procedure.body):
            plays[procedure].update(played_by(statement))
            procedure.may_stop |= isinstance(statement, code.Exit) and statement.stops
    for procedure in procedures:
        reached, waiting = set(), [*plays[procedure]]
        while waiting:
            if (other := waiting.pop()) not in reached:
                reached.add(other)
                waiting += plays[other]
        procedure.is_recursive = procedure in reached
        procedure.may_stop |= any(other.may_stop for other in reached)


def played_by(statement: code.Statement) -> Iterable[Procedure]:
    if isinstance(statement, code.Python):
        return statement.texts.values()
    return [statement.procedure] if isinstance(statement, code.Call) else ()


def guarded(procedure: Procedure) -> Block:
    guards = _Guards(code.local_key("returned ", procedure))
    return [code.Set(guards.returned, 0), *guards.whole(procedure.body)[0]]


class _Guards:
    """Each method gives the code, the flags that it may have raised, and whether it surely has."""

    def __init__(self, returned: str) -> None:
        self.returned = returned

    def whole(self, block: Block) -> tuple[Block, set[str], bool]:
        last = block[-1] if block else None
        if isinstance(last, code.Note) and last.event in _LAST_WORDS:
            rest, flags, is_sure = self.whole(block[:-1])
            return [*rest, last], flags, is_sure
        out: Block = []
        for place, statement in enumerate(block):
            if isinstance(statement, code.Exit):
                out += [] if statement.stops else [code.Set(self.returned, 1)]
                return out, {FATE if statement.stops else self.returned}, True
            out.append(statement)
            flags, open_side = self._within(statement)
            if flags:
                rest, more, is_sure = self.whole(block[place + 1 :])
                if open_side is not None:
                    open_side += rest
                elif rest:
                    out.append(code.If(_going(flags), rest, []))
                return out, flags | more, is_sure
        return out, set(), False

    def _within(self, statement: code.Statement) -> tuple[set[str], Block | None]:
        """The flags; and, if one side of a branch always leaves and the other never, that other."""
        flags: set[str] = set()
        match statement:
            case code.Call() if statement.procedure.may_stop:
                flags = {FATE}
            case code.Python() if statement.stops:
                flags = {FATE}
            case code.If():
                statement.then, first, first_leaves = self.whole(statement.then)
                statement.otherwise, second, second_leaves = self.whole(statement.otherwise)
                if first_leaves and not second:
                    return first, statement.otherwise
                return first | second, statement.then if second_leaves and not first else None
            case code.Switch():
                for _, _, block in statement.cases:
                    block[:], own, _ = self.whole(block)
                    flags |= own
            case code.Loop():
                statement.before, first, _ = self.whole(statement.before)
                statement.body, second, _ = self.whole(statement.body)
                if second and statement.before:
                    statement.before = [code.If(_going(second), statement.before, [])]
                if flags := first | second:
                    statement.test = code.op("and", _going(flags), statement.test)
        return flags, None


def _going(flags: set[str]) -> Term:
    first, *others = (code.op("not", Var(flag)) for flag in sorted(flags))
    return code.op("and", first, others[0]) if others else first
