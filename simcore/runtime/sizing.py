"""How much work some compiled statements are, which decides how a branch is best played."""

from dataclasses import dataclass

from simcore.compiler import ir
from simcore.compiler.ir import LOCAL, Block

#: In operations on a byte for each row.
_DRAW, _LOOKUP, _BRANCH, _COPYING_OUT, _COPYING_BACK = 24, 8, 12, 14, 24
#: A guess at the share of rows that take a branch, and at a loop's rounds.
_TAKEN, _ROUNDS = 0.2, 4


@dataclass
class Size:
    cost: float
    #: The state and tallies that it can read, and change.
    reads: set[str]
    changes: set[str]
    rolls: bool = False
    is_long: bool = False

    @property
    def copying(self) -> float:
        return _COPYING_OUT * (len(self.reads) + self.rolls) + _COPYING_BACK * len(self.changes)

    def take_in(self, other: "Size", cost: float) -> None:
        self.cost += cost
        self.reads |= other.reads
        self.changes |= other.changes
        self.rolls |= other.rolls
        self.is_long |= other.is_long


class Sizes:
    def __init__(self) -> None:
        self._known: dict[int, Size] = {}

    def of(self, block: Block) -> Size:
        if id(block) not in self._known:
            self._known[id(block)] = Size(1_000, set(), set(), rolls=True)  # if it plays itself
            self._known[id(block)] = self._measured(block)
        return self._known[id(block)]

    def _measured(self, block: Block) -> Size:
        size = Size(0, set(), set())
        for statement in block:
            terms = ir.terms_in(statement)
            size.cost += 1 + sum(term.size for term in terms if isinstance(term, ir.Expr))
            size.cost += _LOOKUP * sum(map(_lookups_in, terms))
            size.reads.update(name for name in ir.reads(*terms) if LOCAL not in name)
            targets = () if getattr(statement, "among", None) else ir.targets_of(statement)
            size.changes.update(name for name in targets if LOCAL not in name)
            if isinstance(statement, ir.Draw | ir.Python | ir.Decide):
                size.cost, size.rolls = size.cost + _DRAW, True
            elif isinstance(statement, ir.Call):
                size.take_in(inner := self.of(statement.procedure.body), inner.cost)
            is_loop = isinstance(statement, ir.Loop)
            for inner in map(self.of, ir.blocks_in(statement)):
                apart = _BRANCH + _TAKEN * (inner.cost + inner.copying)
                size.take_in(inner, _ROUNDS * inner.cost if is_loop else min(inner.cost, apart))
                size.is_long |= is_loop and inner.rolls
        return size


def _lookups_in(term: ir.Term) -> int:
    """Those that no few comparisons can stand for."""
    if isinstance(term, ir.Op):
        return sum(map(_lookups_in, term.parts))
    return isinstance(term, ir.Lookup) and len(set(term.numbers)) > 3
