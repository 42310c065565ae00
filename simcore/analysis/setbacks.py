"""Watching a block of journeys for setbacks, their streaks and the results that link them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from simcore.analysis.replay import StepRecorder
from simcore.arrays import Ints
from simcore.compiler.watch import Seen
from simcore.model.rulebook import Rulebook
from simcore.model.system import Cascade
from simcore.solvers.exact.weighted import distinct, hash_rows

#: Counts of earlier setbacks, and streaks, stop here: the last one means "or more".
MOST_SETBACKS = 5
#: A chain is told to this many results.
LINKS = 3
#: A chance that rests on fewer trials than this is too unsure to show.
ENOUGH = 30


class SetbackWatcher(StepRecorder):
    def __init__(self, cascade: Cascade, rulebook: Rulebook, size: int) -> None:
        super().__init__(cascade.pressure, size)
        self._cascade, self._trials = cascade, np.zeros(size, np.int32)
        then = (cascade.setback, *filter(None, [cascade.alike_in]))
        tables = frozenset(cascade.chain_tables)
        self.watch = replace(self.watch, after=tuple(cascade.trials), then=then, tables=tables)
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

    def sees(self, seen: Seen) -> None:
        if seen.event == "row":
            self._link(
                seen.slots, self._link_of_row[str(seen.about)].take(seen.values["row"].astype(int))
            )
        elif seen.event == "after":
            self._trial(seen)
        elif seen.event == "stage":  # each counts its setbacks from 0
            self._total[seen.slots] = 0
        else:
            super().sees(seen)

    def _link(self, slots: Ints, links: Ints) -> None:
        chain = self.chain[slots]
        self.chain[slots] = np.where(self.links[slots] < LINKS, chain * self._base + links, chain)
        self.links[slots] += 1

    def _trial(self, seen: Seen) -> None:
        cascade, slots = self._cascade, seen.slots
        total, before, trial = (
            seen.values[cascade.setback],
            self._before[slots],
            self._trials[slots],
        )
        hit = total > self._total[slots]
        kind = seen.values[cascade.alike_in] if cascade.alike_in else np.zeros(len(slots), int)
        examples, rank = distinct(
            hash_rows([("kind", kind), ("trial", trial), ("before", before)], len(slots))
        )
        trials, setbacks = np.bincount(rank), np.bincount(rank, hit)
        for place, example in enumerate(examples.tolist()):
            key = (int(kind[example]), int(trial[example]), int(before[example]))
            self.trials[key] += int(trials[place])
            self.setbacks[key] += int(setbacks[place])
        self._trials[slots], self._total[slots] = trial + 1, total
        self._before[slots] = before + (hit & (before < MOST_SETBACKS))
        self._streak[slots] = streak = (self._streak[slots] + 1) * hit
        self.longest[slots] = np.maximum(self.longest[slots], streak)
