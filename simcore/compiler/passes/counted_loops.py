"""Counted loops: a loop whose number of rounds is known on entering counts them down.

    while done < needed:        _left = needed - done
        done += 1          =>   while _left > 0: _left -= 1; done += 1

The test no longer reads the induction variable, so the exact solver can merge journeys that have
as many rounds left, however many they have played. This is linear function test replacement
(Allen, Cocke and Kennedy, 1981). A loop that already counts down is only marked as one that does.
"""

from collections import Counter
from collections.abc import Iterator

from simcore.compiler import ir
from simcore.compiler.ir import Block, Expr, Operator, Procedure, Stage, Symbol, Term, Update, Var


def count_loops(stage: Stage) -> bool:
    """Gives whether any test was replaced."""
    is_changed = False
    statements = list(stage.statements())
    reads = Counter(symbol for s in statements for symbol in ir.reads(*s.terms()))
    writes = Counter(symbol for s in statements for symbol in s.writes())
    calls = Counter(s.procedure for s in statements if isinstance(s, ir.Call))
    starts = {s.target: s.value for s in stage.start if isinstance(s, ir.Assign)}
    for procedure, block, loop in list(_entered_once(stage.main, stage.body, calls)):
        match None if loop.before else loop.test:
            case ir.Op(Operator.GT, (Var(counter) as left, 0)) if left.dtype is ir.DType.INT:
                if _only_steps_by(loop, counter, -1):
                    loop.countdown = counter
            case ir.Op(Operator.LT, (Var(counter), bound)):
                first = starts.get(counter, loop.test)
                if reads[counter] == writes[counter] == 1 and not isinstance(first, Expr):
                    rounds = ir.op(Operator.SUB, bound, first)
                    if _only_steps_by(loop, counter, 1) and ir.reads(rounds).isdisjoint(
                        _changed(loop.body)
                    ):
                        countdown = ir.internal(f"left_of_{counter.name}", procedure)
                        _count_down(block, loop, countdown, rounds)
                        is_changed = True
    return is_changed


def _entered_once(
    procedure: Procedure, block: Block, calls: Counter[Procedure]
) -> Iterator[tuple[Procedure, Block, ir.Loop]]:
    for statement in block:
        if isinstance(statement, ir.Loop):
            yield procedure, block, statement
        elif isinstance(statement, ir.Call) and calls[statement.procedure] == 1:
            yield from _entered_once(statement.procedure, statement.procedure.body, calls)
        else:
            for inner in statement.blocks():
                yield from _entered_once(procedure, inner, calls)


def _only_steps_by(loop: ir.Loop, counter: Symbol, step: int) -> bool:
    """Whether every round adds `step` to the counter, and nothing else in it changes that."""
    changing = [statement for statement in loop.body if counter in _changed([statement])]
    match changing:
        case [ir.Assign(_, amount, Update.ADD)]:
            return amount == step
    return False


def _changed(block: Block) -> set[Symbol]:
    changed: set[Symbol] = set()
    for statement in ir.walk(block):
        changed.update(statement.writes())
        for callee in statement.callees():
            changed |= callee.sets | callee.adds
    return changed


def _count_down(block: Block, loop: ir.Loop, left: Symbol, rounds: Term) -> None:
    if ir.dtype_of(rounds) is ir.DType.REAL:  # a bound of 2.5 is passed after 3 rounds
        floor = ir.op(Operator.FLOOR_DIV, ir.op(Operator.SUB, 0, rounds), 1)
        rounds = ir.op(Operator.WHOLE, ir.op(Operator.SUB, 0, floor))
    block.insert(block.index(loop), ir.Assign(left, rounds))
    loop.countdown, loop.test = left, ir.op(Operator.GT, Var(left, ir.DType.INT), 0)
    loop.body.insert(0, ir.Assign(left, -1, Update.ADD))
