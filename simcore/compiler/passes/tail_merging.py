"""Tail merging, or cross-jumping: branches that end in the same call make it together.

    if rain: hazard(dc=15)          if rain: _argument1 = 15
    else: hazard(dc=10)        =>   else: _argument1 = 10
                                    hazard(dc=_argument1)

A batch then plays the procedure once, and not once for each branch. Calls are the same only if
they have the same site, and so the same random numbers.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from simcore.compiler import ir
from simcore.compiler.ir import Block, Call, Case, Procedure, Stage, Symbol, Term


def merge_tails(stage: Stage) -> None:
    numbers = count(1)
    for procedure in (*stage.procedures, stage.main):
        _merge_in(procedure.body, procedure, numbers)


def _merge_in(block: Block, procedure: Procedure, numbers: Iterator[int]) -> None:
    out: Block = []
    for statement in block:
        out.append(statement)
        if isinstance(statement, ir.If):
            out += _merge_sides(statement, procedure, numbers)
        elif isinstance(statement, ir.Switch):
            out += _merge_cases(statement)
        for inner in statement.blocks():
            _merge_in(inner, procedure, numbers)
    block[:] = out


def _tail_call(block: Block) -> Call | None:
    last = block[-1] if block else None
    return last if isinstance(last, Call) and not last.results else None


def _merge_sides(branch: ir.If, procedure: Procedure, numbers: Iterator[int]) -> Block:
    """Take a shared call out of both sides, and give what must follow the branch."""
    first, second = map(_tail_call, branch.blocks())
    if not (first and second and (first.procedure, first.site) == (second.procedure, second.site)):
        return []
    held = {
        parameter: ir.internal(f"argument{next(numbers)}", procedure)
        for parameter, _ in first.arguments
    }
    for block, call in ((branch.then, first), (branch.otherwise, second)):
        block[-1:] = [ir.Assign(held[parameter], term) for parameter, term in call.arguments]
    arguments: list[tuple[Symbol, Term]] = [(symbol, ir.Var(held[symbol])) for symbol in held]
    return [replace(first, arguments=arguments)]


def _merge_cases(switch: ir.Switch) -> Block:
    """The same for the cases of a switch, where the arguments are constants to be looked up."""
    groups: dict[tuple[Procedure, int], list[tuple[Case, Call]]] = {}
    for case in switch.cases:
        if (call := _tail_call(case[2])) and not any(isinstance(t, ir.Expr) for t in call.terms()):
            groups.setdefault((call.procedure, call.site), []).append((case, call))
    rows = range(switch.cases[0][0], switch.cases[-1][1] + 1)
    out: Block = []
    for group in (group for group in groups.values() if len(group) > 1):
        shared = group[0][1]
        calls = {row: call for (low, high, _), call in group for row in range(low, high + 1)}
        by_parameter = zip(*(calls.get(row, shared).terms() for row in rows), strict=True)
        arguments = [
            (parameter, ir.lookup(by_row, rows[0], switch.subject))
            for (parameter, _), by_row in zip(shared.arguments, by_parameter, strict=True)
        ]
        is_called = ir.lookup([int(row in calls) for row in rows], rows[0], switch.subject)
        switch.live |= {symbol for symbol in shared.procedure.live_in if not symbol.is_local}
        out.append(ir.If(is_called, [replace(shared, arguments=arguments)], [], switch.live))
        for (_, _, block), _ in group:
            block.pop()
    return out
