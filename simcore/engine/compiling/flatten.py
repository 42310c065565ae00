"""Turning small branches into arithmetic, and the rows of a table into lookups."""

from itertools import count, takewhile

from simcore.engine import code
from simcore.engine.code import Block, Procedure, Set, Term, Var, Varying

#: A branch with no more statements and operations than this costs less than finding who takes it.
_FEW_STATEMENTS, _FEW_OPERATIONS = 6, 60
#: With more rows left than this, they are halved before they are tried in turn.
_FEW_CASES = 12


def flattened(block: Block, procedure: Procedure) -> Block:
    return _Flattener(procedure).block(block)


class _Flattener:
    def __init__(self, procedure: Procedure) -> None:
        self._names = (code.local_key(f"_test{number}", procedure) for number in count())

    def block(self, block: Block) -> Block:
        out: Block = []
        for statement in block:
            for inner in code.blocks_in(statement):
                inner[:] = self.block(inner)
            if isinstance(statement, code.If):
                out += self._branch(statement)
            elif isinstance(statement, code.Switch):
                out += self._rows(statement)
            else:
                out.append(statement)
        return out

    def _branch(self, branch: code.If) -> Block:
        test, both = branch.test, [*branch.then, *branch.otherwise]
        if not isinstance(test, Varying):
            return branch.then if test else branch.otherwise
        sets = [s for s in both if isinstance(s, Set) and s.how != "max"]
        size = sum(s.value.size for s in sets if isinstance(s.value, Varying))
        if len(sets) < len(both) or len(sets) > _FEW_STATEMENTS or size > _FEW_OPERATIONS:
            return [branch]
        if len(branch.then) == 1 and len(sets) == 2:
            first, second = sets
            if (first.target, first.how) == (second.target, second.how):
                return [
                    Set(first.target, code.op("if", test, first.value, second.value), first.how)
                ]
        out: Block = []
        if len(sets) > 1:
            out.append(Set(name := next(self._names), code.op("truth", test)))
            test = Var(name)
        known = set(branch.live_before)
        for place, own in enumerate(sets):
            # What was dead must not come to be read, or it would tell states apart.
            old = Var(own.target) if own.how == "=" and own.target in known else 0
            sides = (own.value, old) if place < len(branch.then) else (old, own.value)
            out.append(Set(own.target, code.op("if", test, *sides), own.how))
            known.add(own.target)
        return out

    def _rows(self, switch: code.Switch) -> Block:
        first, last = switch.cases[0][0], switch.cases[-1][1]
        amounts: dict[str, list[float]] = {}
        cases = []
        for low, high, block in switch.cases:
            plain = list(takewhile(_adds_a_number, block))
            for statement in plain:
                assert isinstance(statement, Set) and not isinstance(statement.value, Varying)
                column = amounts.setdefault(statement.target, [0] * (last - first + 1))
                for row in range(low - first, high - first + 1):
                    column[row] += statement.value
            cases += [(low, high, block[len(plain) :])] * (len(block) > len(plain))
        lookups: Block = [
            Set(name, code.lookup(column, first, switch.subject), "+")
            for name, column in amounts.items()
        ]
        return lookups + self._cases(switch, cases, first, last)

    def _cases(
        self, switch: code.Switch, cases: list[tuple[int, int, Block]], first: int, last: int
    ) -> Block:
        row = switch.subject
        if len(cases) > _FEW_CASES:
            middle = len(cases) // 2
            edge = cases[middle][0]
            low = self._cases(switch, cases[:middle], first, edge - 1)
            high = self._cases(switch, cases[middle:], edge, last)
            return [code.If(code.op("<", row, edge), low, high)]
        out: Block = []
        for start, end, block in cases:
            above: Term = code.op(">=", row, start) if start > first else 1
            below: Term = code.op("<=", row, end) if end < last else 1
            test = code.op("==", row, start) if start == end else code.op("and", above, below)
            out += self._branch(code.If(test, block, [], live_before=switch.live))
        return out


def _adds_a_number(statement: code.Statement) -> bool:
    return (
        isinstance(statement, Set)
        and statement.how == "+"
        and not isinstance(statement.value, Varying)
    )
