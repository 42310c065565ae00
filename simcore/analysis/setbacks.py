"""Watching a block of journeys for setbacks, their streaks and the results that link them."""

from collections import Counter

import numpy as np

from simcore.analysis.steps import StepRecorder
from simcore.engine.procedure import Phase
from simcore.engine.rows import Rows
from simcore.engine.rulebook import Rulebook
from simcore.engine.system import Cascade
from simcore.engine.watch import so_far
from simcore.whole import Values, or_all, ranked

#: Counts of earlier setbacks, and streaks, stop here: the last one means "or more".
MOST_SETBACKS = 5
#: A chain is told to this many results.
LINKS = 3
#: A chance that rests on fewer trials than this is too unsure to show.
ENOUGH = 30


class SetbackWatcher(StepRecorder):
    def __init__(self, cascade: Cascade, rulebook: Rulebook, size: int) -> None:
        super().__init__(cascade.pressure, size)
        self._cascade, self._trial = cascade, 0
        results = self.results(cascade, rulebook)
        self._base = len(results) + 1
        self._link_of_row = {
            name: np.array(
                [results.index((name, r.result)) + 1 for r in rulebook.tables[name].rows]
            )
            for name in cascade.chain_tables
        }
        self._total = np.zeros(size, np.int64)
        self._before, self._streak, self.longest, self.links = np.zeros((4, size), np.int32)
        #: Each journey's first results, as the digits of one number.
        self.chain = np.zeros(size, np.int64)
        #: By how the journey set out, the trial's number and the setbacks before it.
        self.trials: Counter[tuple[int, int, int]] = Counter()
        self.setbacks: Counter[tuple[int, int, int]] = Counter()

    @staticmethod
    def results(cascade: Cascade, rulebook: Rulebook) -> list[tuple[str, str]]:
        rows = ((t, row.result) for t in cascade.chain_tables for row in rulebook.tables[t].rows)
        return list(dict.fromkeys(rows))

    def row_stands(self, rows: Rows, table: str, landed: Values) -> None:
        if table in self._link_of_row:
            slots = or_all(rows.slots)
            chain = self.chain[slots]
            longer = chain * self._base + self._link_of_row[table].take(landed)
            self.chain[slots] = np.where(self.links[slots] < LINKS, longer, chain)
            self.links[slots] += 1

    def phase_ends(self, rows: Rows, phase: Phase) -> None:
        cascade = self._cascade
        if phase not in cascade.trials:
            return
        slots = or_all(rows.slots)
        total = so_far(rows, cascade.setback)
        hit = total > self._total[slots]
        kinds, kind = ranked(rows[cascade.alike_in] if cascade.alike_in else np.int8(0))
        before = self._before[slots]
        codes = (np.multiply(kind, MOST_SETBACKS + 1, dtype=np.intp) + before) * 2 + hit
        counts: Values = np.bincount(codes, minlength=len(kinds) * (MOST_SETBACKS + 1) * 2)
        counts = counts.reshape(len(kinds), -1, 2)
        for place, earlier in zip(*counts.any(axis=2).nonzero(), strict=True):
            key = (int(kinds[place]), self._trial, int(earlier))
            self.trials[key] += int(counts[place, earlier].sum())
            self.setbacks[key] += int(counts[place, earlier, 1])
        self._trial += 1
        self._total[slots] = total
        self._before[slots] = before + (hit & (before < MOST_SETBACKS))
        self._streak[slots] = streak = (self._streak[slots] + 1) * hit
        self.longest[slots] = np.maximum(self.longest[slots], streak)
