"""Which tallies no rule reads, and which of them must be known jointly to answer some questions.

Those are kept out of the state, as dense axes, since no journey's course turns on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from simcore.engine import code
from simcore.engine.code import LOCAL, Term, Var, Varying
from simcore.engine.compiling.program import Stage
from simcore.engine.fields import FATE


@dataclass(frozen=True, order=True)
class Count:
    """A maximum; or sums, each so many times over, which can be kept as one."""

    terms: tuple[tuple[str, int], ...]
    is_max: bool = False

    @property
    def name(self) -> str:
        return " ".join(f"{name}*{times}" for name, times in self.terms)


Axis = tuple[Count, ...]


class Axes:
    def __init__(self, stage: Stage, questions: Sequence[Sequence[Term]]) -> None:
        self._kinds = _unread(stage)
        self.axes: list[Axis] = []
        #: For each question: its axis if it has one, and its terms over that axis and the state.
        self.questions: list[tuple[int | None, list[Term]]] = []
        for terms in questions:
            counts: set[Count] = set()
            collapsed = [self._collapsed(term, counts) for term in terms]
            axis = tuple(sorted(counts))
            self.axes += [axis] * (bool(axis) and axis not in self.axes)
            self.questions.append((self.axes.index(axis) if axis else None, collapsed))
        counted = {count for axis in self.axes for count in axis}
        self.maxima = {count.name for count in counted if count.is_max}
        self.names = frozenset(count.name for count in counted)
        #: The counts that each such tally goes into, and how many times over.
        self.into: dict[str, list[tuple[str, int]]] = {name: [] for name in self._kinds}
        for count in sorted(counted):
            for name, times in count.terms:
                self.into[name].append((count.name, times))

    def _collapsed(self, term: Term, counts: set[Count]) -> Term:
        if not isinstance(term, Varying) or term.reads.isdisjoint(self._kinds):
            return term
        sums: dict[str, int] = {}
        rest = self._split(term, 1, sums)
        if sums:
            count = Count(tuple(sorted(sums.items())))
            counts.add(count)
            return code.op("+", Var(count.name), self._collapsed(rest, counts))
        match term:
            case Var():
                counts.add(count := Count(((term.name, 1),), is_max=True))
                return Var(count.name)
            case code.Op():
                parts = (self._collapsed(part, counts) for part in term.parts)
                return code.op(term.sign, *parts, at=term.at)
            case code.Pick():
                parts = (self._collapsed(part, counts) for part in term.parts)
                return code.pick(list(parts), self._collapsed(term.number, counts))
            case code.Lookup():
                return code.lookup(term.numbers, term.first, self._collapsed(term.index, counts))
        assert isinstance(term, code.RowAt)
        return code.RowAt(term.table, term.first, self._collapsed(term.total, counts))

    def _split(self, term: Term, times: int, sums: dict[str, int]) -> Term:
        """Put the sums that the term adds up into `sums`, and give what is left of it."""
        if isinstance(term, Var) and self._kinds.get(term.name) == "+":
            sums[term.name] = sums.get(term.name, 0) + times
            return 0
        if isinstance(term, code.Op) and term.sign in ("+", "-"):
            left = self._split(term.parts[0], times, sums)
            right = self._split(term.parts[1], times if term.sign == "+" else -times, sums)
            return code.op(term.sign, left, right, at=term.at)
        return term


def _unread(stage: Stage) -> dict[str, str]:
    """The names that are only ever added to, or only ever raised from 0, with which it is."""
    changes: dict[str, set[str]] = {}
    read = {FATE, *stage.carried}
    for statement in code.every_statement(stage.start):
        read |= code.reads(*code.terms_in(statement))
    for block in (stage.body, *(procedure.body for procedure in stage.procedures)):
        for statement in code.every_statement(block):
            read |= code.reads(*code.terms_in(statement))
            if isinstance(statement, code.Python):
                read |= statement.state
                for name in statement.tallies:
                    changes.setdefault(name, set()).add("max" if name in statement.maxima else "+")
                continue
            for name in code.targets_of(statement):
                changes.setdefault(name, set()).add(getattr(statement, "how", "="))
    starts = {s.target: s.value for s in stage.start if isinstance(s, code.Set)}
    return {
        name: min(hows)
        for name, hows in changes.items()
        if name not in read
        and LOCAL not in name
        and (hows == {"+"} or (hows == {"max"} and starts.get(name, 0) == 0))
    }
