"""How much work some compiled statements are, which decides how a branch is best played."""

from dataclasses import dataclass

from simcore.engine import code
from simcore.engine.code import LOCAL, Block, Procedure

#: In operations on a byte for each row.
_DRAW = 40
#: A guess at the share of rows that take a branch, and at a loop's rounds.
_TAKEN, _ROUNDS = 0.4, 4


@dataclass
class Size:
    cost: float
    #: The state and tallies that it can read or change.
    touched: set[str]
    rolls: bool = False
    is_long: bool = False

    def take_in(self, other: "Size", share: float) -> None:
        self.cost += other.cost * share
        self.touched |= other.touched
        self.rolls |= other.rolls
        self.is_long |= other.is_long


class Sizes:
    def __init__(self) -> None:
        self._known: dict[int, Size] = {}

    def of_procedure(self, procedure: Procedure) -> Size:
        return self.of(procedure.body)

    def of(self, block: Block) -> Size:
        if id(block) not in self._known:
            self._known[id(block)] = Size(1_000, set(), rolls=True)  # if it plays itself
            self._known[id(block)] = self._measured(block)
        return self._known[id(block)]

    def _measured(self, block: Block) -> Size:
        size = Size(0, set())
        for statement in block:
            terms = code.terms_in(statement)
            size.cost += 1 + sum(term.size for term in terms if isinstance(term, code.Varying))
            names = (*code.reads(*terms), *code.targets_of(statement))
            size.touched.update(name for name in names if LOCAL not in name)
            if isinstance(statement, code.Draw | code.Python | code.Decide):
                size.cost, size.rolls = size.cost + _DRAW, True
            elif isinstance(statement, code.Call):
                size.take_in(self.of(statement.procedure.body), 1)
            is_loop = isinstance(statement, code.Loop)
            for inner in map(self.of, code.blocks_in(statement)):
                size.take_in(inner, _ROUNDS if is_loop else _TAKEN)
                size.is_long |= is_loop and inner.rolls
        return size
