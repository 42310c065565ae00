"""Which sums and maxima must be kept, and which of them jointly, to answer some measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.engine.fields import Field, Max, Sum
from simcore.engine.measure import Measure
from simcore.formulas.tree import Formula, Name, Node, Operation, rewritten
from simcore.whole import Values


@dataclass(frozen=True, order=True)
class Count:
    """A maximum, or sums added and subtracted, which can be kept as one."""

    terms: tuple[tuple[str, int], ...]
    is_max: bool = False

    @property
    def name(self) -> str:
        return str(self.terms)

    def of(self, counts: Mapping[str, Values], size: int) -> Values:
        total = np.zeros(size, np.int64)
        for name, sign in self.terms:
            if name in counts:
                total += counts[name].astype(np.int64) * sign
        return total


#: Counts whose joint values are kept. With none, only the chance of each state is.
Axis = tuple[Count, ...]


def axes_of(
    measures: Sequence[Measure], fields: Mapping[str, Field]
) -> tuple[list[Axis], list[tuple[int, Formula]]]:
    """The axes, the empty one first; and for each measure its axis and its formula over that."""
    axes: list[Axis] = [()]
    answers = []
    for measure in measures:
        counts: set[Count] = set()

        def collapse(node: Node, counts: set[Count] = counts) -> Node | None:
            if isinstance(node, Name) and isinstance(fields.get(node.name), Max):
                count = Count(((node.name, 1),), is_max=True)
            elif terms := _terms(node, fields, 1):
                count = Count(tuple(sorted(terms)))
            else:
                return None
            counts.add(count)
            return Name(count.name)

        tree = rewritten(measure.formula.tree, collapse)
        axis = tuple(sorted(counts))
        if axis not in axes:
            axes.append(axis)
        answers.append((axes.index(axis), Formula(measure.formula.text, tree)))
    return axes, answers


def _terms(node: Node, fields: Mapping[str, Field], sign: int) -> list[tuple[str, int]]:
    """The sums that `node` adds up, or nothing if it does anything else."""
    if isinstance(node, Name) and isinstance(fields.get(node.name), Sum):
        return [(node.name, sign)]
    if isinstance(node, Operation) and node.signs[0] in ("+", "-"):
        left = _terms(node.parts[0], fields, sign)
        right = _terms(node.parts[1], fields, sign if node.signs[0] == "+" else -sign)
        return left + right if left and right else []
    return []
