"""The passes over the IR, one to a file. A lowered stage goes in, and comes out ready to play.

No pass changes what a journey does, or which random numbers it gets.
"""

from simcore.compiler import ir
from simcore.compiler.ir import Block, Procedure, Stage
from simcore.compiler.passes.call_graph import analyse_calls
from simcore.compiler.passes.counted_loops import count_loops
from simcore.compiler.passes.dead_code import eliminate_dead_code
from simcore.compiler.passes.eliminate_exits import eliminate_exits
from simcore.compiler.passes.fixed_point import convert_to_fixed_point
from simcore.compiler.passes.if_conversion import IfConverter
from simcore.compiler.passes.inlining import inline
from simcore.compiler.passes.merge_tallies import merge_tallies
from simcore.compiler.passes.switch_lowering import lower_switch
from simcore.compiler.passes.tail_merging import merge_tails


def optimize(stage: Stage, keep_tallies: bool = False, has_decimals: bool = False) -> None:
    """With `keep_tallies`, each variable keeps its own meaning, for players who decide by it."""
    analyse_calls(stage)
    eliminate_exits(stage)
    eliminate_dead_code(stage)
    if has_decimals and not keep_tallies:
        convert_to_fixed_point(stage)
    has_fewer_reads = not keep_tallies and count_loops(stage)
    if not keep_tallies:
        merge_tallies(stage)
    merge_tails(stage)
    flatten(stage)
    eliminate_dead_code(stage, is_warm=not has_fewer_reads)


def flatten(stage: Stage) -> None:
    """Inlining, switch lowering and if-conversion each open the way for the others.

    So they share one walk, which takes callees before callers and inner blocks before outer ones.
    """
    converter = IfConverter(stage.write_only)
    seen: set[Procedure] = set()

    def visit(procedure: Procedure) -> None:
        if procedure not in seen:
            seen.add(procedure)
            procedure.body = flattened(procedure.body, procedure)

    def flattened(block: Block, procedure: Procedure) -> Block:
        out: Block = []
        for statement in block:
            for inner in statement.blocks():
                inner[:] = flattened(inner, procedure)
            if isinstance(statement, ir.If):
                out += converter.convert(statement, procedure)
            elif isinstance(statement, ir.Switch):
                out += lower_switch(statement, lambda branch: converter.convert(branch, procedure))
            elif isinstance(statement, ir.Call):
                visit(statement.procedure)
                out += inline(statement)
            else:
                out.append(statement)
        return out

    for procedure in (*stage.procedures, stage.main):
        visit(procedure)
