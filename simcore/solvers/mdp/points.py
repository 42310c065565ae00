"""The points at which the players face a choice: what they know there, and what rides on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from simcore.arrays import Floats, Index, Mask
from simcore.compiler import ir
from simcore.compiler.ir import Program, Symbol, Term
from simcore.compiler.watch import ROW
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import Environment
from simcore.runtime.interpreter import evaluator
from simcore.solvers.exact.weighted import ranges
from simcore.solvers.mdp.goal import Goal
from simcore.solvers.mdp.graph import Fork
from simcore.solvers.mdp.lumping import Alike
from simcore.vector.columns import Value, array_of, gather

STAGE = "_stage"


@dataclass(frozen=True)
class Points:
    #: Each is NaN where it can no longer bear on the goal.
    known: dict[str, Floats]
    #: The answers as set, and under the best play; and how often in a journey each play is here.
    usual: Mask
    best: Mask
    met_as_set: Floats
    met: Floats
    #: How much better yes is than no, with the best play after it.
    advantage: Floats

    def at(self, index: Index) -> "Points":
        known = {name: values.take(index) for name, values in self.known.items()}
        return Points(known, *(getattr(self, own.name).take(index) for own in fields(self)[1:]))

    def spelt_out(self, alike: Alike) -> "Points":
        """With a point for each of the results that were drawn as one."""
        points, order = self, alike.first.argsort(kind="stable")
        sizes = np.bincount(alike.first, minlength=len(order))
        for name in (name for name in self.known if name.endswith(ROW)):
            drawn = np.nan_to_num(points.known[name]).astype(np.intp)
            is_many = (sizes.take(drawn) > 1) & ~np.isnan(points.known[name])
            count = np.where(is_many, sizes.take(drawn), 1)
            rows = order.take(ranges((sizes.cumsum() - sizes).take(drawn), count), mode="clip")
            points = points.at(index := np.arange(len(drawn)).repeat(count))
            is_many = is_many.take(index)
            points.known[name][is_many] = rows[is_many]
            for met in (points.met, points.met_as_set):
                met[is_many] *= alike.share.take(rows[is_many])
        return points


class Knowing:
    """Reads what the players know from the states of a fork. `asking` has some further facts."""

    def __init__(
        self, rulebook: Rulebook, goal: Goal, asking: Program, facts: Sequence[str]
    ) -> None:
        self._book, self._goal = rulebook, goal
        self._terms: dict[tuple[int, str, int | None], Mapping[str, Term]] = {
            (number, own.choice, own.target.procedure): {
                text: own.facts[text] for text in facts if text in own.facts
            }
            for number, stage in enumerate(asking.stages, 1)
            for own in stage.statements()
            if isinstance(own, ir.Decide)
        }

    def known(self, fork: Fork, index: Index) -> dict[str, Floats]:
        columns = {name: gather(value, index) for name, value in fork.columns.items()}
        for axis in self._goal.counting[fork.stage - 1].axes.axes:
            for count in axis:
                if count.symbol not in self._goal.counting[fork.stage - 1].rewards:
                    columns[ir.field(_written(count.weights))] = columns.pop(count.symbol, 0)
        known: dict[str, Value] = {STAGE: fork.stage}
        known |= {
            repr(n): value
            for n, value in columns.items()
            if not (n.is_local or n.kind is ir.Storage.INTERNAL)
        }
        rows = Environment(self._book, len(index), columns)
        for text, term in self._terms.get(
            (fork.stage, fork.choice, fork.name.procedure), {}
        ).items():
            if ir.reads(term) <= columns.keys():
                try:
                    known[text] = evaluator(term)(rows)
                except InputError:  # it need not make sense wherever the choice is met
                    continue
        known |= {name: gather(value, index) for name, value in fork.facts.items()}
        return {n: array_of(value, len(index)).astype(np.float64) for n, value in known.items()}


def joined(parts: Sequence[Mapping[str, Floats]]) -> dict[str, Floats]:
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate([part.get(name, part[STAGE] * np.nan) for part in parts])
        for name in names
    }


def _written(terms: Sequence[tuple[Symbol, int]]) -> str:
    parts = (f"{times} * " * (times != 1) + name.name for name, times in terms)
    return " + ".join(parts).replace("+ -1 * ", "- ")
