"""Inlining: a short procedure that only does arithmetic is written out where it is called.

    def tire(): fatigue += by           tire.by = 2
    tire(by=2)                     =>   fatigue += tire.by

Nothing needs renaming, as every procedure's locals have symbols of their own.
"""

from dataclasses import replace

from simcore.compiler import ir
from simcore.compiler.ir import Assign, AssignAt, Block, Var

_MAX_OPERATIONS = 60


def inline(call: ir.Call) -> Block:
    callee = call.procedure
    body = [statement for statement in callee.body if isinstance(statement, Assign | AssignAt)]
    if callee.is_recursive or len(body) < len(callee.body):
        return [call]
    if sum(1 + ir.size_of(statement.value) for statement in body) > _MAX_OPERATIONS:
        return [call]
    arguments = [Assign(parameter, term) for parameter, term in call.arguments]
    results = [Assign(target, Var(source)) for target, source in call.results]
    return [*arguments, *map(replace, body), *results]
