"""Switch lowering: a table's rows become lookups, and branches for whatever is left.

match row:                          delay += [1, 2][row]
    case 0: delay += 1         =>   if row == 1: fight()
    case 1: delay += 2; fight()
"""

from collections.abc import Callable

from simcore.compiler import ir
from simcore.compiler.ir import Assign, Block, Case, Operator, Symbol, Term, Update, Var

#: More cases than this are split by binary search before they are tried in turn.
_MAX_IN_TURN = 12


def lower_switch(switch: ir.Switch, simplify: Callable[[ir.If], Block]) -> Block:
    """`simplify` is applied to each branch that is made for a case."""
    row, first, last = switch.subject, switch.cases[0][0], switch.cases[-1][1]
    amounts: dict[Symbol, list[float]] = {}
    floors: dict[Symbol, float] = {}
    remaining: list[Case] = []
    for low, high, block in switch.cases:
        hoisted = _constant_additions(block)
        for assign, (amount, floor) in hoisted.items():
            by_row = amounts.setdefault(assign.target, [0] * (last - first + 1))
            for place in range(low - first, high - first + 1):
                by_row[place] += amount
            if floor is not None:
                floors[assign.target] = floor
        if len(block) > len(hoisted):
            remaining.append((low, high, [s for s in block if s not in hoisted]))

    def branches(cases: list[Case], first: int, last: int) -> Block:
        if len(cases) > _MAX_IN_TURN:
            middle = len(cases) // 2
            edge = cases[middle][0]
            halves = branches(cases[:middle], first, edge - 1), branches(cases[middle:], edge, last)
            return [ir.If(ir.op(Operator.LT, row, edge), *halves)]
        out: Block = []
        for low, high, block in cases:
            above: Term = ir.op(Operator.GE, row, low) if low > first else 1
            below: Term = ir.op(Operator.LE, row, high) if high < last else 1
            test = (
                ir.op(Operator.EQ, row, low) if low == high else ir.op(Operator.AND, above, below)
            )
            out += simplify(ir.If(test, block, [], live_before=switch.live))
        return out

    additions = [
        Assign(symbol, ir.lookup(by, first, row), Update.ADD) for symbol, by in amounts.items()
    ]
    additions.sort(key=lambda assign: isinstance(assign.value, ir.Lookup))  # lookups stay together
    return [
        *additions,
        *(
            Assign(symbol, ir.op(Operator.MAX, Var(symbol), floor))
            for symbol, floor in floors.items()
        ),
        *branches(remaining, first, last),
    ]


def _constant_additions(block: Block) -> dict[Assign, tuple[float, float | None]]:
    """Those that add a constant and could as well come first: the amount, and any lower bound."""
    found: dict[Assign, tuple[float, float | None]] = {}
    used: set[Symbol] = set()
    for statement in block:
        match statement:
            case Assign(target, int(amount), Update.ADD) if target not in used:
                found[statement] = amount, None
                continue
            case Assign(
                target,
                ir.Op(Operator.MAX, (ir.Op(Operator.ADD, (Var(old), int(amount))), int(floor))),
                Update.SET,
            ) if old is target and target not in used and not target.is_local:
                found[statement] = amount, floor
        for inner in ir.walk([statement]):
            used.update(ir.reads(*inner.terms()), inner.writes())
            for callee in inner.callees():
                used.update(callee.reads, callee.sets, callee.adds)
    return found
