"""Goals: formulas over a scenario's figures, such as `chance(days <= 7) >= 0.8`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from simcore.analysis.goal_arithmetic import check_goal
from simcore.compiler.measure import Measure, chance, quantity
from simcore.errors import InputError, located, quoted
from simcore.model.rulebook import Rulebook
from simcore.runtime.scenario import Scenario
from simcore.syntax.ast import COMPARISONS, FigureExpr, Formula, Node, NumberExpr, OpExpr
from simcore.syntax.parser import parse_formula

MAX_FIGURES = 8


@dataclass(frozen=True)
class Goal:
    formula: Formula
    measures: dict[FigureExpr, Measure]

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def names_arrival(self) -> bool:
        return any(measure.names_arrival for measure in self.measures.values())

    @property
    def flatters_failure(self) -> bool:
        """Whether journeys that never arrive could be left out of it, or look good in it."""
        return any(
            not measure.sees_failure or (figure.kind == "mean" and not measure.counts_all)
            for figure, measure in self.measures.items()
        )

    @property
    def is_share(self) -> bool:
        """Whether it is one chance, and so reads best as a percentage."""
        tree = self.formula.tree
        return (
            isinstance(tree, FigureExpr) and share_at(tree) is None and self.measures[tree].is_share
        )

    def bound_on(self, figure: FigureExpr) -> float | None:
        """The number that it sets this figure against, if it does just that."""
        match self.formula.tree:
            case OpExpr((sign,), (side, NumberExpr(bound)) | (NumberExpr(bound), side)):
                return bound if sign in COMPARISONS and side == figure else None
        return None

    def part(self, node: Node) -> "Goal":
        """One side of a comparison, or any other part of its formula."""
        formula = Formula(str(node) if isinstance(node, FigureExpr) else self.text, node)
        return Goal(formula, {figure: self.measures[figure] for figure in formula.figures})


def share_at(figure: FigureExpr) -> float | None:
    """0.95 for `p95(x)`, and None for a figure that is no percentile."""
    return float(figure.kind[1:]) / 100 if figure.kind.startswith("p") else None


def taken_at(figure: FigureExpr, scenario: Scenario) -> Scenario:
    """The scenario in which a figure such as `mean(mishaps, skill=10)` is to be found."""
    with located(str(figure)):
        return scenario.changed(**dict(figure.settings)) if figure.settings else scenario


def parse_goal(rulebook: Rulebook, text: str) -> Goal:
    formula = parse_formula(text, rulebook.names, goal=True)
    check_goal(rulebook, formula.tree)
    if len(formula.figures) > MAX_FIGURES:
        raise InputError(f"a goal can use at most {MAX_FIGURES} figures.")
    measures = {}
    for figure in formula.figures:
        measures[figure] = (chance if figure.kind == "chance" else quantity)(rulebook, figure.of)
        with located(str(figure)):
            if len(rulebook.parsed(dict(figure.settings))) < len(figure.settings):
                raise InputError("a setting is given twice. Give each once.")
    _check_chances(formula)
    return Goal(formula, measures)


def parse_requirement(rulebook: Rulebook, text: str) -> Goal:
    goal = parse_goal(rulebook, text)
    if not goal.formula.is_condition:
        raise InputError(f'{quoted(text)} compares nothing. Write it like "mean(days) <= 7".')
    return goal


def _check_chances(formula: Formula) -> None:
    """`chance(...) >= 80` can never hold, and surely means 80%."""
    match formula.tree:
        case OpExpr(("<" | "<=" | ">" | ">=" | "==",), (FigureExpr("chance"), NumberExpr(number))):
            if number > 1:
                raise InputError(f"a chance is from 0 to 1. Write {number / 100:g} or {number:g}%.")


def figures_of(goals: Iterable[Goal]) -> dict[FigureExpr, Measure]:
    return {figure: measure for goal in goals for figure, measure in goal.measures.items()}


def settings_read(goals: Sequence[Goal]) -> set[str]:
    """Every name that the goals read, within their figures or outside them."""
    formulas = [*(g.formula for g in goals), *(m.formula for m in figures_of(goals).values())]
    return {name for formula in formulas for name in formula.names}
