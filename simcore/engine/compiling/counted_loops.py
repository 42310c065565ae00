"""Finding the loops whose rounds are known on entering, as in `while done < needed: done += 1`.

Counted down instead, journeys with as many rounds left are alike, however many they have played.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from simcore.engine import code
from simcore.engine.code import Block, Procedure, Var, Varying


def count_down(start: Block, main: Procedure, procedures: Sequence[Procedure]) -> None:
    statements = [s for own in (main, *procedures) for s in code.every_statement(own.body)]
    reads = Counter(name for s in statements for name in code.reads(*code.terms_in(s)))
    changes = Counter(name for s in statements for name in code.targets_of(s))
    calls = Counter(s.procedure for s in statements if isinstance(s, code.Call))
    starts = {s.target: s.value for s in start if isinstance(s, code.Set)}
    for procedure, block, loop in list(_played_once(main, main.body, calls)):
        match loop.test:
            case code.Op(sign="<", parts=(Var(name=name), bound)) if not loop.before:
                first = starts.get(name, loop.test)
                if reads[name] == changes[name] == 1 and not isinstance(first, Varying):
                    _rewrite(procedure, block, loop, name, code.op("-", bound, first))


def _rewrite(
    procedure: Procedure, block: Block, loop: code.Loop, name: str, times: code.Term
) -> None:
    steps = [s for s in loop.body if isinstance(s, code.Set) and s.target == name]
    changed: set[str] = set()
    for statement in code.every_statement(loop.body):
        changed.update(code.targets_of(statement))
        if isinstance(statement, code.Call):
            changed |= statement.procedure.sets | statement.procedure.adds
    if (
        steps
        and (steps[0].how, steps[0].value) == ("+", 1)
        and changed.isdisjoint(code.reads(times))
    ):
        loop.countdown = left = code.local_key(f"_rounds of {name}", procedure)
        # A bound with decimals is passed only at the next whole number.
        whole = code.op("whole", code.op("-", 0, code.op("//", code.op("-", 0, times), 1)))
        block.insert(block.index(loop), code.Set(left, whole))
        loop.test = code.op(">", Var(left), 0)
        loop.body.insert(0, code.Set(left, -1, "+"))


def _played_once(
    procedure: Procedure, block: Block, calls: Counter[Procedure]
) -> Iterator[tuple[Procedure, Block, code.Loop]]:
    for statement in block:
        if isinstance(statement, code.Loop):
            yield procedure, block, statement
        elif isinstance(statement, code.Call) and calls[statement.procedure] == 1:
            yield from _played_once(statement.procedure, statement.procedure.body, calls)
        else:
            for inner in code.blocks_in(statement):
                yield from _played_once(procedure, inner, calls)
