"""Finding the loops whose rounds are known on entering, as in `while done < needed: done += 1`.

Counted down instead, journeys with as many rounds left are alike, however many they have played.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from simcore.compiler import ir
from simcore.compiler.ir import Block, Expr, Procedure, Var


def count_down(start: Block, main: Procedure, procedures: Sequence[Procedure]) -> None:
    statements = [s for own in (main, *procedures) for s in ir.every_statement(own.body)]
    reads = Counter(name for s in statements for name in ir.reads(*ir.terms_in(s)))
    changes = Counter(name for s in statements for name in ir.targets_of(s))
    calls = Counter(s.procedure for s in statements if isinstance(s, ir.Call))
    starts = {s.target: s.value for s in start if isinstance(s, ir.Set)}
    for procedure, block, loop in list(_played_once(main, main.body, calls)):
        match loop.test:
            case ir.Op(sign="<", parts=(Var(name=name), bound)) if not loop.before:
                first = starts.get(name, loop.test)
                if reads[name] == changes[name] == 1 and not isinstance(first, Expr):
                    _rewrite(procedure, block, loop, name, ir.op("-", bound, first))


def _rewrite(procedure: Procedure, block: Block, loop: ir.Loop, name: str, times: ir.Term) -> None:
    steps = [s for s in loop.body if isinstance(s, ir.Set) and s.target == name]
    changed: set[str] = set()
    for statement in ir.every_statement(loop.body):
        changed.update(ir.targets_of(statement))
        if isinstance(statement, ir.Call):
            changed |= statement.procedure.sets | statement.procedure.adds
    if steps and (steps[0].how, steps[0].value) == ("+", 1) and changed.isdisjoint(ir.reads(times)):
        loop.countdown = left = ir.local_key(f"_rounds of {name}", procedure)
        # A bound with decimals is passed only at the next whole number.
        whole = ir.op("whole", ir.op("-", 0, ir.op("//", ir.op("-", 0, times), 1)))
        block.insert(block.index(loop), ir.Set(left, whole))
        loop.test = ir.op(">", Var(left), 0)
        loop.body.insert(0, ir.Set(left, -1, "+"))


def _played_once(
    procedure: Procedure, block: Block, calls: Counter[Procedure]
) -> Iterator[tuple[Procedure, Block, ir.Loop]]:
    for statement in block:
        if isinstance(statement, ir.Loop):
            yield procedure, block, statement
        elif isinstance(statement, ir.Call) and calls[statement.procedure] == 1:
            yield from _played_once(statement.procedure, statement.procedure.body, calls)
        else:
            for inner in ir.blocks_in(statement):
                yield from _played_once(procedure, inner, calls)
