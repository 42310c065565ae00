"""The arithmetic of a goal, over figures that have been found, by the rules' own compiler."""

from collections.abc import Callable

import numpy as np

from simcore.arrays import Floats
from simcore.compiler.base import Learnt
from simcore.compiler.compiler import Compiler
from simcore.compiler.given import Given
from simcore.compiler.ir import Symbol, Term, Var, internal
from simcore.compiler.things import Mode, Scope, TypedValue, number
from simcore.compiler.watch import Watch
from simcore.errors import unknown
from simcore.model.rulebook import Rulebook
from simcore.runtime.frame import Environment
from simcore.runtime.interpreter import evaluator
from simcore.syntax.ast import CallExpr, FigureExpr, MemberExpr, NameExpr, Node
from simcore.vector.columns import array_of, value_of


class _GoalCompiler(Compiler):
    def __init__(self, rulebook: Rulebook) -> None:
        super().__init__(rulebook, Given(rulebook, []), Watch(), Learnt())
        self.leaves: dict[Symbol, FigureExpr | NameExpr] = {}

    def thing(self, node: Node, scope: Scope) -> TypedValue:
        numbers = self.rulebook.numeric_settings
        match node:
            case NameExpr(name) if name not in numbers:
                raise node.at.error(
                    f"{name} differs from journey to journey. Say which figure you mean: "
                    f"mean({name}), p95({name}) or chance({name} <= 7)."
                    if name in self.rulebook.metrics
                    else unknown("name", name, numbers)
                )
            case NameExpr() | FigureExpr():
                self.leaves[internal(repr(node))] = node
                return number(Var(internal(repr(node))))
            case CallExpr(name) if name != "abs":
                known = ["min", "max", "abs", "mean", "chance", "p95"]
                raise node.at.error(unknown("function", name, known))
            case MemberExpr():
                raise node.at.error("a goal can use only figures, and settings that are numbers.")
        return super().thing(node, scope)

    def term(self, node: Node) -> Term:
        still = "dice cannot be rolled here. Use a number."
        return self.number(node, Scope(self.main, [], Mode.SETTINGS, is_still=still))


def check_goal(rulebook: Rulebook, node: Node) -> None:
    _GoalCompiler(rulebook).term(node)


def evaluate(
    rulebook: Rulebook,
    node: Node,
    lookup: Callable[[FigureExpr | NameExpr], Floats],
    shape: tuple[int, ...],
) -> Floats:
    """Whatever rests on a figure that is not known is not known either."""
    compiler = _GoalCompiler(rulebook)
    term, size = compiler.term(node), int(np.prod(shape))
    known = {k: np.broadcast_to(lookup(leaf), shape).ravel() for k, leaf in compiler.leaves.items()}
    rows = Environment(rulebook, size, {name: value_of(values) for name, values in known.items()})
    rows.real = real = np.asarray(~np.isnan([np.zeros(size), *known.values()]).any(axis=0))
    return np.where(real, array_of(evaluator(term)(rows), size), np.nan).reshape(shape)
