"""One playing of a rule in Python, for some journeys: its luck, and the texts that it can play."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from simcore.arrays import Index
from simcore.compiler import ir
from simcore.compiler.compiler import VALUE
from simcore.compiler.ir import LOCAL
from simcore.compiler.procedures import ANSWER, WHO
from simcore.errors import InputError, unknown
from simcore.runtime.interpreter import Interpreter
from simcore.runtime.journeys import CompactedFrame, Journeys
from simcore.vector.columns import Value
from simcore.vector.odds import Luck
from simcore.vector.rng import luck_at, site_of

_KINDS = {
    "add": "State or Sum", "set": "State", "raise": "Max", "apply": "table", "decide": "Condition",
    "draw": "table with dice", "draw with": "table with dice",
}  # fmt: skip
_STRIDE = np.uint32(0x9E3779B9)


class Turn:
    def __init__(
        self, statement: ir.Python, walker: Interpreter, frame: Journeys, site: int
    ) -> None:
        self.statement, self.frame, self.site, self._walker = statement, frame, site, walker
        self.tells = frame.batch.watcher.watch.tells
        #: For each label, how often each journey has come to it.
        self._visits: dict[int, Luck] = {}

    @contextmanager
    def some(
        self, index: Index | None, label: str | None, who: int | None
    ) -> Iterator[CompactedFrame]:
        """These journeys. Luck goes by the label, and by each one's own count of visits to it."""
        part = CompactedFrame(self.frame, np.arange(self.frame.size) if index is None else index)
        if label is not None:
            site, own = site_of(label, -1 if who is None else who), or_all(index)
            visits = self._visits.setdefault(site, np.zeros(self.frame.size, np.uint32))
            part.keys = luck_at(part.keys + visits[own] * _STRIDE, site)
            visits[own] += 1
        yield part
        part.close(frozenset(changed(part)))

    def play(
        self, verb: str, name: str, index: Index | None, who: int | None, value: Value
    ) -> Value:
        """Do something to a field, a table or a choice, as rule text would."""
        texts = self.statement.texts
        text = texts.get((verb, name, who is not None)) or texts.get((verb, name, False))
        if text is None:
            known = dict.fromkeys(own for does, own, _ in texts if does == verb)
            raise InputError(unknown(_KINDS[verb], str(name), known))
        if index is not None and not len(index):
            return 0
        walker = self._walker.within(text)
        routine = walker.routine(text)
        label = f"{verb.split()[0]} {name}" if routine.rolls else None
        with self.some(index, label, who) as part:
            for local, given in ((VALUE, value), (WHO, who or 0)):
                part.write(walker.name(ir.local_key(local, text)), given)
            routine.play(part, self.site)
            return part.columns.get(walker.name(ir.local_key(ANSWER, text)), 0)


def or_all(index: Index | None) -> Index | slice:
    return slice(None) if index is None else index


def changed(frame: Journeys) -> Iterable[str]:
    return [name for name in (*frame.written, *frame.added) if LOCAL not in name]
