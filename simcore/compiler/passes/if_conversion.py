"""Turning small branches into arithmetic, and the rows of a table into lookups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from simcore.compiler import ir
from simcore.compiler.ir import Block, Expr, Procedure, Set, Term, Var

#: A branch with no more statements and operations than this costs less than finding who takes it.
_FEW_STATEMENTS, _FEW_OPERATIONS = 6, 60
#: With more rows left than this, they are halved before they are tried in turn.
_FEW_CASES = 12
#: It can pay to count the rows of a table so short, if they add to so many tallies.
_MOST_COUNTED, _WORTH_COUNTING = 20, 3


def flatten(main: Procedure, procedures: Sequence[Procedure], unread: Mapping[str, str]) -> None:
    """`unread` says of each tally that no rule reads whether it is added to, or raised from 0."""
    flattener = _Flattener(unread)
    for procedure in (*procedures, main):
        flattener.procedure(procedure)


class _Flattener:
    def __init__(self, unread: Mapping[str, str]) -> None:
        self._unread = unread
        self._done: set[Procedure] = set()
        self._open: list[Procedure] = []
        self._numbers = count()

    def procedure(self, procedure: Procedure) -> None:
        if procedure not in self._done:
            self._done.add(procedure)
            self._open.append(procedure)
            procedure.body = self.block(procedure.body)
            self._open.pop()

    def _call(self, call: ir.Call) -> Block:
        """A short rule that only does arithmetic is written out where it is played."""
        callee = call.procedure
        self.procedure(callee)
        sets = [own for own in callee.body if isinstance(own, Set | ir.Put)]
        size = sum(1 + own.value.size if isinstance(own.value, Expr) else 1 for own in sets)
        if callee.is_recursive or len(sets) < len(callee.body) or size > _FEW_OPERATIONS:
            return [call]
        given = [Set(name, term) for name, term in call.given]
        taken = [Set(ours, Var(theirs)) for ours, theirs in call.taken]
        return [*given, *map(replace, sets), *taken]

    def block(self, block: Block) -> Block:
        out: Block = []
        for statement in (own for whole in block for own in self._shared_calls(whole)):
            for inner in ir.blocks_in(statement):
                inner[:] = self.block(inner)
            if isinstance(statement, ir.If):
                out += self._branch(statement)
            elif isinstance(statement, ir.Switch):
                out += self._rows(statement)
            elif isinstance(statement, ir.Call):
                out += self._call(statement)
            else:
                out.append(statement)
        return out

    def _local(self) -> str:
        return ir.local_key(f"_flat{next(self._numbers)}", self._open[-1])

    def _shared_calls(self, statement: ir.Statement) -> Block:
        """Branches that end by playing the same rule, on the same luck, can play it together."""
        if isinstance(statement, ir.Switch):
            return self._shared_by_rows(statement)
        if not (isinstance(statement, ir.If) and statement.then and statement.otherwise):
            return [statement]
        first, second = statement.then[-1], statement.otherwise[-1]
        if not (isinstance(first, ir.Call) and _sameness(first) == _sameness(second)):
            return [statement]
        names = [self._local() for _ in first.given]
        for block in (statement.then, statement.otherwise):
            call = block.pop()
            assert isinstance(call, ir.Call)
            block += [Set(name, term) for name, (_, term) in zip(names, call.given, strict=True)]
        given: list[tuple[str, Term]] = [
            (p[0], Var(n)) for p, n in zip(first.given, names, strict=True)
        ]
        return [statement, replace(first, given=given)]

    def _shared_by_rows(self, switch: ir.Switch) -> Block:
        first, last = switch.cases[0][0], switch.cases[-1][1]
        alike: dict[object, list[tuple[int, int, Block]]] = {}
        for case in switch.cases:
            call = case[2][-1] if case[2] else None
            if isinstance(call, ir.Call) and not ir.reads(*ir.terms_in(call)):
                alike.setdefault(_sameness(call), []).append(case)
        out: Block = [switch]
        for cases in (cases for cases in alike.values() if len(cases) > 1):
            calls = {row: block[-1] for low, high, block in cases for row in range(low, high + 1)}
            call = cases[0][2][-1]
            assert isinstance(call, ir.Call)
            rows = [ir.terms_in(calls.get(row, call)) for row in range(first, last + 1)]
            given = [
                (name, ir.lookup([row[place] for row in rows], first, switch.subject))  # type: ignore[misc]
                for place, (name, _) in enumerate(call.given)
            ]
            plays = ir.lookup(
                [int(row in calls) for row in range(first, last + 1)], first, switch.subject
            )
            switch.live |= frozenset(n for n in call.procedure.live_in if ir.LOCAL not in n)
            out.append(ir.If(plays, [replace(call, given=given)], [], switch.live))
            for _, _, block in cases:
                block.pop()
        return out

    def _branch(self, branch: ir.If) -> Block:
        test, both = branch.test, [*branch.then, *branch.otherwise]
        if not isinstance(test, Expr):
            return branch.then if test else branch.otherwise
        sets = [
            s for s in both if isinstance(s, Set) and (s.how != "max" or s.target in self._unread)
        ]
        size = sum(s.value.size for s in sets if isinstance(s.value, Expr))
        if len(sets) < len(both) or len(sets) > _FEW_STATEMENTS or size > _FEW_OPERATIONS:
            return [branch]
        if len(branch.then) == 1 and len(sets) == 2:
            first, second = sets
            if (first.target, first.how) == (second.target, second.how):
                return [Set(first.target, ir.op("if", test, first.value, second.value), first.how)]
        out: Block = []
        if len(sets) > 1:
            name = self._local()
            out.append(Set(name, ir.op("shared" if len(sets) > 3 else "truth", test)))
            test = Var(name)
        known = set(branch.live_before)
        for place, own in enumerate(sets):
            # What was dead must not come to be read, or it would tell states apart.
            old = Var(own.target) if own.how == "=" and own.target in known else 0
            sides = (own.value, old) if place < len(branch.then) else (old, own.value)
            out.append(Set(own.target, ir.op("if", test, *sides), own.how))
            known.add(own.target)
        return out

    def _rows(self, switch: ir.Switch) -> Block:
        first, last = switch.cases[0][0], switch.cases[-1][1]
        amounts: dict[str, list[float]] = {}
        floors: dict[str, float] = {}
        cases = []
        for low, high, block in switch.cases:
            plain = _plain_additions(block)
            for statement, (amount, floor) in plain.items():
                column = amounts.setdefault(statement.target, [0] * (last - first + 1))
                floors |= {} if floor is None else {statement.target: floor}
                for row in range(low - first, high - first + 1):
                    column[row] += amount
            cases += [(low, high, [s for s in block if s not in plain])] * (len(block) > len(plain))
        apart = {n: a for n, a in amounts.items() if n in self._unread and len(set(a)) > 1}
        is_small = all(abs(amount) < 10**6 for own in apart.values() for amount in own)
        if len(apart) < _WORTH_COUNTING or last - first >= _MOST_COUNTED or not is_small:
            apart = {}
        sums = ir.RowSums(first, last - first + 1, apart)
        lookups: Block = [
            Set(
                name,
                ir.lookup(column, first, switch.subject),
                "+",
                sums if name in apart else None,
            )
            for name, column in sorted(amounts.items(), key=lambda pair: pair[0] in apart)
        ]
        lookups += [Set(name, ir.op("max", Var(name), floor)) for name, floor in floors.items()]
        return lookups + self._cases(switch, cases, first, last)

    def _cases(
        self, switch: ir.Switch, cases: list[tuple[int, int, Block]], first: int, last: int
    ) -> Block:
        row = switch.subject
        if len(cases) > _FEW_CASES:
            middle = len(cases) // 2
            edge = cases[middle][0]
            low = self._cases(switch, cases[:middle], first, edge - 1)
            high = self._cases(switch, cases[middle:], edge, last)
            return [ir.If(ir.op("<", row, edge), low, high)]
        out: Block = []
        for start, end, block in cases:
            above: Term = ir.op(">=", row, start) if start > first else 1
            below: Term = ir.op("<=", row, end) if end < last else 1
            test = ir.op("==", row, start) if start == end else ir.op("and", above, below)
            out += self._branch(ir.If(test, block, [], live_before=switch.live))
        return out


def _sameness(statement: ir.Statement) -> object:
    if not isinstance(statement, ir.Call) or statement.taken:
        return statement
    return statement.procedure, statement.site


def _plain_additions(block: Block) -> dict[Set, tuple[float, float | None]]:
    """Those that add a plain number and could as well be done first, with any floor they have."""
    plain: dict[Set, tuple[float, float | None]] = {}
    used: set[str] = set()
    for statement in block:
        match statement:
            case Set(name, int(amount), "+") if name not in used:
                plain[statement] = amount, None
                continue
            case Set(
                name,
                ir.Op(
                    sign="max",
                    parts=(ir.Op(sign="+", parts=(Var() as own, int(amount))), int(floor)),
                ),
                "=",
            ) if own.name == name not in used and ir.LOCAL not in name:
                plain[statement] = amount, floor
        for inner in ir.every_statement([statement]):
            used.update(ir.reads(*ir.terms_in(inner)), ir.targets_of(inner))
            if isinstance(inner, ir.Call):
                used.update(inner.procedure.reads, inner.procedure.sets, inner.procedure.adds)
    return plain
