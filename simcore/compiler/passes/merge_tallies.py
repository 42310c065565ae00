"""Tallies that no rule reads. Those that are only wanted added together can be kept as one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simcore.compiler import ir
from simcore.compiler.ir import Block, Expr, Names, Procedure, Term, Var
from simcore.model.system import FATE


@dataclass(frozen=True, order=True)
class Count:
    """A maximum; or sums, each so many times over, which can be kept as one."""

    terms: tuple[tuple[str, int], ...]
    is_max: bool = False

    @property
    def name(self) -> str:
        return " ".join(f"{name}*{times}" for name, times in self.terms)


class Sums:
    def __init__(
        self, start: Block, body: Block, procedures: Sequence[Procedure], carried: Names
    ) -> None:
        self._start, self._blocks = start, [body, *(procedure.body for procedure in procedures)]
        self.kinds = _unread(start, self._blocks, carried)

    def merge(self, terms: Iterable[Term]) -> None:
        """Add to one in place of each that always stands beside it, which then stays at 0."""
        counts: set[Count] = set()
        for term in terms:
            self.collapsed(term, counts)
        is_plain = {s.target for s in self._start if isinstance(s, ir.Set) and s.value == 0}
        statements = [s for block in self._blocks for s in ir.every_statement(block)]
        for statement in statements:
            if not isinstance(statement, ir.Set):
                is_plain.difference_update(ir.targets_of(statement))
        first: dict[object, str] = {}
        instead = {}
        for name in sorted(is_plain):
            uses = frozenset((c, times) for c in counts for own, times in c.terms if own == name)
            if self.kinds.get(name) == "+" and first.setdefault(uses, name) != name:
                instead[name] = first[uses]
        for statement in statements:
            if isinstance(statement, ir.Set):
                statement.target = instead.get(statement.target, statement.target)

    def collapsed(self, term: Term, counts: set[Count]) -> Term:
        if not isinstance(term, Expr) or term.reads.isdisjoint(self.kinds):
            return term
        sums: dict[str, int] = {}
        rest = self._split(term, 1, sums)
        if sums:
            count = Count(tuple(sorted(sums.items())))
            counts.add(count)
            return ir.op("+", Var(count.name), self.collapsed(rest, counts))
        match term:
            case Var():
                counts.add(count := Count(((term.name, 1),), is_max=True))
                return Var(count.name)
            case ir.Op():
                parts = (self.collapsed(part, counts) for part in term.parts)
                return ir.op(term.sign, *parts, at=term.at)
            case ir.Pick():
                parts = (self.collapsed(part, counts) for part in term.parts)
                return ir.pick(list(parts), self.collapsed(term.number, counts))
            case ir.Lookup():
                return ir.lookup(term.numbers, term.first, self.collapsed(term.index, counts))
        assert isinstance(term, ir.RowAt)
        return ir.RowAt(term.table, term.first, self.collapsed(term.total, counts))

    def _split(self, term: Term, times: int, sums: dict[str, int]) -> Term:
        """Put the sums that the term adds up into `sums`, and give what is left of it."""
        if isinstance(term, Var) and self.kinds.get(term.name) == "+":
            sums[term.name] = sums.get(term.name, 0) + times
            return 0
        if isinstance(term, ir.Op) and term.sign in ("+", "-"):
            left = self._split(term.parts[0], times, sums)
            right = self._split(term.parts[1], times if term.sign == "+" else -times, sums)
            return ir.op(term.sign, left, right, at=term.at)
        return term


def _unread(start: Block, blocks: Sequence[Block], carried: Names) -> dict[str, str]:
    """The names that are only ever added to, or only ever raised from 0, with which it is."""
    changes: dict[str, set[str]] = {}
    read = {FATE, *carried}
    for statement in ir.every_statement(start):
        read |= ir.reads(*ir.terms_in(statement))
    for block in blocks:
        for statement in ir.every_statement(block):
            read |= ir.reads(*ir.terms_in(statement))
            if isinstance(statement, ir.Python):
                read |= statement.state
                continue
            for name in ir.targets_of(statement):
                changes.setdefault(name, set()).add(getattr(statement, "how", "="))
    starts = {s.target: s.value for s in start if isinstance(s, ir.Set)}
    return {
        name: min(hows)
        for name, hows in changes.items()
        if name not in read
        and name in starts  # what is carried over from an earlier stage has no start
        and (hows == {"+"} or (hows == {"max"} and starts[name] == 0))
    }
