"""Which tallies no rule reads, and which of them must be known jointly to answer some questions.

Those are kept out of the state, as dense axes, since no journey's course turns on them.
"""

from collections.abc import Sequence

from simcore.compiler.ir import Term
from simcore.compiler.passes.merge_tallies import Count, Sums
from simcore.compiler.program import Stage

Axis = tuple[Count, ...]


class Axes:
    def __init__(self, stage: Stage, questions: Sequence[Sequence[Term]]) -> None:
        sums = Sums(stage.start, stage.body, stage.procedures, stage.carried)
        self.axes: list[Axis] = []
        #: For each question: its axis if it has one, and its terms over that axis and the state.
        self.questions: list[tuple[int | None, list[Term]]] = []
        for terms in questions:
            counts: set[Count] = set()
            collapsed = [sums.collapsed(term, counts) for term in terms]
            axis = tuple(sorted(counts))
            self.axes += [axis] * (bool(axis) and axis not in self.axes)
            self.questions.append((self.axes.index(axis) if axis else None, collapsed))
        counted = {count for axis in self.axes for count in axis}
        self.maxima = {count.name for count in counted if count.is_max}
        self.names = frozenset(count.name for count in counted)
        #: The counts that each such tally goes into, and how many times over.
        self.into: dict[str, list[tuple[str, int]]] = {name: [] for name in sums.kinds}
        for count in sorted(counted):
            for name, times in count.terms:
                self.into[name].append((count.name, times))
