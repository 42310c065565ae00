"""The arithmetic of a goal, over figures that have been found, by the rules' own compiler."""

from collections.abc import Callable

import numpy as np

from simcore.arrays import Floats
from simcore.compiler.program import compiled_goal, goal_symbol
from simcore.errors import unknown
from simcore.model.rulebook import Rulebook
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment
from simcore.syntax.ast import CallExpr, FigureExpr, MemberExpr, NameExpr, Node, walk
from simcore.vector.columns import array_of, value_of


def check_goal(rulebook: Rulebook, goal: Node) -> None:
    numbers = rulebook.numeric_settings
    for node in walk(goal):
        match node:
            case NameExpr(name) if name not in numbers:
                raise node.at.error(
                    f"{name} differs from journey to journey. Say which figure you mean: "
                    f"mean({name}), p95({name}) or chance({name} <= 7)."
                    if name in rulebook.metrics
                    else unknown("name", name, numbers)
                )
            case CallExpr(name) if name != "abs":
                known = ["min", "max", "abs", "mean", "chance", "p95"]
                raise node.at.error(unknown("function", name, known))
            case MemberExpr():
                raise node.at.error("a goal can use only figures, and settings that are numbers.")
    compiled_goal(rulebook, goal)


def evaluate(
    rulebook: Rulebook,
    node: Node,
    lookup: Callable[[FigureExpr | NameExpr], Floats],
    shape: tuple[int, ...],
) -> Floats:
    """Whatever rests on a figure that is not known is not known either."""
    term, size = compiled_goal(rulebook, node), int(np.prod(shape))
    leaves = (own for own in walk(node) if isinstance(own, FigureExpr | NameExpr))
    known = {goal_symbol(leaf): np.broadcast_to(lookup(leaf), shape).ravel() for leaf in leaves}
    rows = Environment(rulebook, size, {name: value_of(values) for name, values in known.items()})
    rows.real = real = np.asarray(~np.isnan([np.zeros(size), *known.values()]).any(axis=0))
    return np.where(real, array_of(evaluator(term)(rows), size), np.nan).reshape(shape)
