"""Goals: formulas over a scenario's figures, such as `chance(days <= 7) >= 0.8`.

A figure has two kinds of error. Its interval is the sampling error, which more journeys shrink.
Its blur is the numerical error of rounding and pruning, and two sides within that are equal.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product

import numpy as np

from simcore.arrays import Floats, Mask, floats, rounding_of
from simcore.compiler.check.names import goal_symbol
from simcore.compiler.measure import Measure, chance, quantity
from simcore.compiler.program import compiled_goal
from simcore.errors import InputError, located, quoted, unknown
from simcore.model.rulebook import Rulebook
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method, answer
from simcore.stats.summary import Estimates
from simcore.syntax.ast import (
    COMPARISONS,
    OPERATORS,
    CallExpr,
    FigureExpr,
    Formula,
    MemberExpr,
    NameExpr,
    Node,
    NumberExpr,
    OpExpr,
    walk,
)
from simcore.syntax.parser import parse_formula
from simcore.vector.columns import array_of, value_of

MAX_FIGURES = 8


@dataclass(frozen=True)
class Goal:
    formula: Formula
    measures: dict[FigureExpr, Measure]
    rulebook: Rulebook

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def names_arrival(self) -> bool:
        return any(measure.names_arrival for measure in self.measures.values())

    def rewards_failure(self, maximize: bool = True) -> bool:
        """Whether a play could do better by it through failing to arrive.

        A party that dies early has few mishaps, and is left out of a mean time. A requirement is
        to be made true, which is as if it were maximized.
        """
        directions = _directions(self.formula.tree, 1 if maximize else -1)
        return not all(self._prices_failure(figure, sign) for figure, sign in directions)

    def _prices_failure(self, figure: FigureExpr, sign: int) -> bool:
        """Whether a journey that never arrives has the worst value that it could have."""
        measure = self.measures[figure]
        if measure.names_arrival:
            return True
        if not measure.sees_failure or not (measure.is_share or share_at(figure)):
            return False
        if not measure.is_share:
            return sign <= 0
        holds = _holds_if_never(measure.formula.tree, self.rulebook)
        return holds is not None and (not sign or holds == (sign < 0))

    @property
    def failures_allowed(self) -> float:
        """The share of journeys that it allows to meet a fate, as `chance(starved) <= 0.1` does."""
        fates = (f for f, m in self.measures.items() if m.name in self.rulebook.system.fates)
        return sum(self.bound_on(figure) or 0 for figure in fates)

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
        return Goal(
            formula, {figure: self.measures[figure] for figure in formula.figures}, self.rulebook
        )


def _directions(node: Node, sign: int) -> Iterator[tuple[FigureExpr, int]]:
    """Each figure, with 1 if more of it is wanted, -1 if less, and 0 if that cannot be told."""
    signs: Sequence[int]
    match node:
        case FigureExpr():
            yield node, sign
            return
        case OpExpr(("and" | "or" | "+", *_), parts):
            signs = [sign] * len(parts)
        case OpExpr((">" | ">=" | "-",), (_, _) as parts):
            signs = [sign, -sign]
        case OpExpr(("<" | "<=",), parts):
            signs = [-sign, sign]
        case OpExpr(("not" | "-",), parts):
            signs = [-sign]
        case _:
            yield from ((part, 0) for part in walk(node) if isinstance(part, FigureExpr))
            return
    for part, part_sign in zip(parts, signs, strict=True):
        yield from _directions(part, part_sign)


def _holds_if_never(node: Node, rulebook: Rulebook) -> bool | None:
    """A condition's truth for a journey whose times are infinite, or None if that depends."""

    def is_time(side: Node) -> bool:
        names = [name for name in Formula("", side).names if name in rulebook.metrics]
        return any(quantity(rulebook, name).is_time for name in names)

    match node:
        case OpExpr(("not",), (part,)):
            holds = _holds_if_never(part, rulebook)
            return None if holds is None else not holds
        case OpExpr(("and" | "or" as joint, *_), parts):
            each = [_holds_if_never(part, rulebook) for part in parts]
        case OpExpr(signs, parts) if signs[0] in COMPARISONS:
            joint, each = (
                "and",
                [
                    bool(OPERATORS[sign](is_time(a), is_time(b)))
                    if is_time(a) != is_time(b)
                    else None
                    for sign, (a, b) in zip(signs, pairwise(parts), strict=True)
                ],
            )
        case _:
            return None
    deciding = joint == "or"
    return deciding if deciding in each else None if None in each else not deciding


def share_at(figure: FigureExpr) -> float | None:
    """0.95 for `p95(x)`, and None for a figure that is no percentile."""
    return float(figure.kind[1:]) / 100 if figure.kind.startswith("p") else None


def taken_at(figure: FigureExpr, scenario: Scenario) -> Scenario:
    """The scenario in which a figure such as `mean(mishaps, skill=10)` is to be found."""
    with located(str(figure)):
        return scenario.changed(**dict(figure.settings)) if figure.settings else scenario


def parse_goal(rulebook: Rulebook, text: str) -> Goal:
    formula = parse_formula(text, rulebook.names, goal=True)
    _check_names(rulebook, formula.tree)
    if len(formula.figures) > MAX_FIGURES:
        raise InputError(f"a goal can use at most {MAX_FIGURES} figures.")
    measures = {}
    for figure in formula.figures:
        measures[figure] = (chance if figure.kind == "chance" else quantity)(rulebook, figure.of)
        with located(str(figure)):
            if len(rulebook.parse_settings(dict(figure.settings))) < len(figure.settings):
                raise InputError("a setting is given twice. Give each once.")
    _check_chances(formula)
    return Goal(formula, measures, rulebook)


def parse_requirement(rulebook: Rulebook, text: str) -> Goal:
    goal = parse_goal(rulebook, text)
    if not goal.formula.is_condition:
        raise InputError(f'{quoted(text)} compares nothing. Write it like "mean(days) <= 7".')
    return goal


def _check_names(rulebook: Rulebook, goal: Node) -> None:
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


@dataclass(frozen=True)
class Feasibility:
    """Whether a requirement is met, in each scenario."""

    holds: Mask
    #: Whether it holds anywhere within the figures' intervals, and whether everywhere.
    could: Mask
    must: Mask
    #: How far it falls short, as a share of what it asks.
    shortfall: Floats

    def __and__(self, other: "Feasibility") -> "Feasibility":
        both = self.holds & other.holds, self.could & other.could, self.must & other.must
        return Feasibility(*both, self.shortfall + other.shortfall)

    def __or__(self, other: "Feasibility") -> "Feasibility":
        either = self.holds | other.holds, self.could | other.could, self.must | other.must
        return Feasibility(*either, np.minimum(self.shortfall, other.shortfall))

    def __invert__(self) -> "Feasibility":
        return Feasibility(~self.holds, ~self.must, ~self.could, floats(self.holds))


@dataclass(frozen=True)
class Evidence:
    """The figures of some goals, in each of some scenarios."""

    scenarios: Sequence[Scenario]
    figures: Mapping[FigureExpr, Estimates]
    blurs: Mapping[FigureExpr, Estimates]
    #: The share that arrives: a row for each of the settings that figures are taken at.
    arrivals: Floats
    #: The least of those.
    arrival: Estimates

    def estimate(self, goal: Goal) -> Estimates:
        """Its value, and the least and most that the figures' intervals allow."""
        return _spanning(self._at_corners(goal, goal.formula.tree, self.figures))

    def blur(self, goal: Goal) -> Estimates:
        return _spanning(self._at_corners(goal, goal.formula.tree, self.blurs))

    def judged(self, requirement: Goal, widening: float = 1) -> Feasibility:
        """`widening` stretches the intervals, for a caller who looks more than once."""
        figures = {
            figure: found if share_at(figure) else found.widened(widening)
            for figure, found in self.figures.items()
        }
        judged = self._judged(requirement, requirement.formula.tree, figures)
        known = ~np.any([np.isnan(figures[f].value) for f in requirement.measures], axis=0)
        holds, could, must = (some & known for some in (judged.holds, judged.could, judged.must))
        return Feasibility(holds, could, must, np.where(known, judged.shortfall, np.inf))

    def _judged(
        self, goal: Goal, node: Node, figures: Mapping[FigureExpr, Estimates]
    ) -> Feasibility:
        match node:
            case OpExpr(("and" | "or" as sign, *_), parts):
                each = (self._judged(goal, part, figures) for part in parts)
                return reduce(operator.and_ if sign == "and" else operator.or_, each)
            case OpExpr(("not",), (part,)):
                return ~self._judged(goal, part, figures)
            case OpExpr(signs, parts) if signs[0] in COMPARISONS:
                links = zip(signs, pairwise(parts), strict=True)
                return reduce(
                    operator.and_, (self._compared(goal, s, two, figures) for s, two in links)
                )
        return self._compared(goal, "!=", (node, NumberExpr(0)), figures)

    def _compared(
        self,
        goal: Goal,
        sign: str,
        sides: tuple[Node, Node],
        figures: Mapping[FigureExpr, Estimates],
    ) -> Feasibility:
        def gap_between(left: Floats, right: Floats) -> Estimates:
            with np.errstate(invalid="ignore"):
                return _spanning(np.where(left == right, 0, left - right))

        left, right = (self._at_corners(goal, side, self.blurs) for side in sides)
        blur = gap_between(left, right)
        slack = rounding_of(left[0]) + rounding_of(right[0])
        gap = np.where((blur.low <= slack) & (blur.high >= -slack), 0, blur.value)
        interval = gap_between(*(self._at_corners(goal, side, figures) for side in sides))
        low, high = (
            np.where(end == interval.value, gap, end) for end in (interval.low, interval.high)
        )
        outcomes = OPERATORS[sign](floats([gap, low, high, np.clip(0, low, high)]), 0)
        with np.errstate(invalid="ignore"):
            short = np.nan_to_num(np.abs(gap / np.where(right[0], right[0], 1)), nan=np.inf)
        holds = outcomes[0]
        could, must = np.logical_or.reduce(outcomes), np.logical_and.reduce(outcomes)
        return Feasibility(holds, could, must, np.where(holds, 0, short))

    def _at_corners(
        self, goal: Goal, node: Node, figures: Mapping[FigureExpr, Estimates]
    ) -> Floats:
        """Interval arithmetic by the vertex method.

        The first row is the node's value. Each other row puts every figure at one end or the
        other of its interval.
        """
        used = [figures[figure] for figure in goal.measures]
        rows = [[f.value for f in used], *product(*((f.low, f.high) for f in used))]
        columns = dict(zip(goal.measures, map(floats, zip(*rows, strict=True)), strict=True))

        def lookup(leaf: FigureExpr | NameExpr) -> Floats:
            if isinstance(leaf, FigureExpr):
                return columns[leaf]
            return floats([np.max(floats(s.values[leaf.name])) for s in self.scenarios])

        shape = (len(rows), len(self.scenarios))
        return _evaluate(self.scenarios[0].rulebook, node, lookup, shape)


def _evaluate(
    rulebook: Rulebook,
    node: Node,
    lookup: Callable[[FigureExpr | NameExpr], Floats],
    shape: tuple[int, ...],
) -> Floats:
    """A goal's arithmetic, by the rules' own compiler. What rests on an unknown figure is NaN."""
    term, size = compiled_goal(rulebook, node), int(np.prod(shape))
    leaves = (part for part in walk(node) if isinstance(part, FigureExpr | NameExpr))
    known = {goal_symbol(leaf): np.broadcast_to(lookup(leaf), shape).ravel() for leaf in leaves}
    rows = Environment(rulebook, size, {name: value_of(values) for name, values in known.items()})
    rows.active = real = np.asarray(~np.isnan([np.zeros(size), *known.values()]).any(axis=0))
    return np.where(real, array_of(evaluator(term)(rows), size), np.nan).reshape(shape)


def _spanning(rows: Floats) -> Estimates:
    return Estimates(rows[0], rows.min(axis=0), rows.max(axis=0))


def evidence_for(goals: Sequence[Goal], scenarios: Sequence[Scenario], method: Method) -> Evidence:
    asked = figures_of(goals)
    figures: dict[FigureExpr, Estimates] = {}
    blurs: dict[FigureExpr, Estimates] = {}
    arrivals = []
    for at in dict.fromkeys(figure.settings for figure in asked) or [()]:
        here = {figure: measure for figure, measure in asked.items() if figure.settings == at}
        there = [taken_at(next(iter(here)), s) for s in scenarios] if at else scenarios
        answers = answer(there, list(here.values()), method)
        arrivals.append(answers.arrival)
        for figure, measure in here.items():
            if share := share_at(figure):
                figures[figure] = answers.percentile(measure.name, share)
                blurs[figure] = Estimates.sure(figures[figure].value)
            else:
                figures[figure] = answers.mean(measure.name)
                blurs[figure] = answers.blurred_mean(measure.name)
    return Evidence(
        scenarios, figures, blurs, floats(arrivals), answers.share(np.min(arrivals, axis=0))
    )
