"""Call graph analysis: which procedures call themselves, and which can stop the journey.

def a(): b()            a and b are recursive, and both may stop
def b(): a(); stop()
"""

from simcore.compiler import ir
from simcore.compiler.ir import Procedure, Stage


def analyse_calls(stage: Stage) -> None:
    callees: dict[Procedure, set[Procedure]] = {}
    for procedure in stage.procedures:
        callees[procedure] = set()
        for statement in ir.walk(procedure.body):
            callees[procedure].update(statement.callees())
            procedure.may_stop |= isinstance(statement, ir.Exit) and statement.stops
    for procedure in stage.procedures:
        reached = ir.reachable(callees[procedure], callees.__getitem__)
        procedure.is_recursive = procedure in reached
        procedure.may_stop |= any(other.may_stop for other in reached)
