"""Exit elimination: `return` and `stop` become flags and branches, as a batch cannot jump.

    if a:                   if a:
        if b: return   =>       if b: _returned = 1
    x += 1                  if not _returned: x += 1

A journey's fate is the flag for `stop`. This is the goto elimination of Erosa and Hendren (1994).
"""

from functools import partial, reduce
from typing import NamedTuple

from simcore.compiler import ir
from simcore.compiler.ir import FATE, NOTHING, Block, Operator, Stage, Symbol, Symbols, Term

#: Notes that are still made for a journey that has just returned or stopped.
_CLOSING_EVENTS = ("round", "after")


class _Guarded(NamedTuple):
    block: Block
    #: The flags that it may raise.
    flags: Symbols
    always_exits: bool


def eliminate_exits(stage: Stage) -> None:
    for procedure in (stage.main, *stage.procedures):
        returned = ir.internal("returned", procedure)
        guarded = _guard_block(procedure.body, returned)
        procedure.body = [ir.Assign(returned, 0)] * (returned in guarded.flags) + guarded.block
    stage.main.body += stage.finish
    stage.finish = []


def _guard_block(block: Block, returned: Symbol) -> _Guarded:
    last = block[-1] if block else None
    if isinstance(last, ir.Note) and last.event in _CLOSING_EVENTS:
        guarded = _guard_block(block[:-1], returned)
        return guarded._replace(block=[*guarded.block, last])
    out: Block = []
    for place, statement in enumerate(block):
        if isinstance(statement, ir.Exit):
            out += [] if statement.stops else [ir.Assign(returned, 1)]
            return _Guarded(out, frozenset([FATE if statement.stops else returned]), True)
        out.append(statement)
        flags, open_side = _guard_statement(statement, returned)
        if flags:
            rest = _guard_block(block[place + 1 :], returned)
            if open_side is not None:
                open_side += rest.block
            elif rest.block:
                out.append(ir.If(_none_raised(flags), rest.block, []))
            return _Guarded(out, flags | rest.flags, rest.always_exits)
    return _Guarded(out, NOTHING, False)


def _guard_statement(statement: ir.Statement, returned: Symbol) -> tuple[Symbols, Block | None]:
    """The flags that it may raise, and the block, if any, that all who go on have just played.

    That is one side of a branch whose other side always exits. What follows can move into it.
    """
    flags = NOTHING
    match statement:
        case ir.Call() if statement.procedure.may_stop:
            flags = frozenset([FATE])
        case ir.Python() if statement.stops:
            flags = frozenset([FATE])
        case ir.If():
            then = _guard_block(statement.then, returned)
            otherwise = _guard_block(statement.otherwise, returned)
            statement.then, statement.otherwise = then.block, otherwise.block
            flags = then.flags | otherwise.flags
            if then.always_exits and not otherwise.flags:
                return flags, otherwise.block
            if otherwise.always_exits and not then.flags:
                return flags, then.block
        case ir.Switch():
            for block in statement.blocks():
                block[:], raised, _ = _guard_block(block, returned)
                flags |= raised
        case ir.Loop():
            before = _guard_block(statement.before, returned)
            body = _guard_block(statement.body, returned)
            statement.before, statement.body = before.block, body.block
            if body.flags and before.block:
                statement.before = [ir.If(_none_raised(body.flags), before.block, [])]
            if flags := before.flags | body.flags:
                statement.test = ir.op(Operator.AND, _none_raised(flags), statement.test)
    return flags, None


def _none_raised(flags: Symbols) -> Term:
    tests = (ir.op(Operator.NOT, ir.Var(flag)) for flag in sorted(flags))
    return reduce(partial(ir.op, Operator.AND), tests)
