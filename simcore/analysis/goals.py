"""Goals: formulas over a scenario's figures, such as `chance(days <= 7) >= 0.8`."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simcore.analysis.answers import Answers
from simcore.analysis.summary import Estimate
from simcore.engine.fields import FATE
from simcore.engine.measure import Measure, chance, end_language, quantity
from simcore.engine.rulebook import ARRIVED, Rulebook
from simcore.errors import InputError, quoted
from simcore.formulas.evaluate import evaluate
from simcore.formulas.parse import Language, parse_formula
from simcore.formulas.tree import Figure, Formula, Literal, Operation
from simcore.whole import Values

MAX_FIGURES = 8


@dataclass(frozen=True)
class Goal:
    formula: Formula
    measures: dict[Figure, Measure]

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def names_arrival(self) -> bool:
        return any(ARRIVED in figure.of for figure in self.measures)

    @property
    def flatters_failure(self) -> bool:
        """Whether journeys that never arrive could be left out of it, or look good in it."""
        return any(
            FATE not in measure.formula.names or (figure.kind == "mean" and not measure.is_share)
            for figure, measure in self.measures.items()
        )

    def figures(self, answers: Answers) -> dict[Figure, Estimate]:
        return {
            figure: answers.percentile(measure.name, float(figure.kind[1:]) / 100)
            if figure.kind.startswith("p")
            else answers.mean(measure.name)
            for figure, measure in self.measures.items()
        }

    def estimate(self, answers: Answers) -> Estimate:
        """Its value in each scenario, and the least and most that the figures' intervals allow."""
        figures = self.figures(answers)
        settings = {
            name: np.array([np.max(s.values[name]) for s in answers.scenarios], float)
            for name in self.formula.names
        }

        def at(values: Iterable[Values]) -> Values:
            known: dict[Any, Values] = dict(zip(figures, values, strict=True))
            result = evaluate(
                self.formula, lambda node: known[node] if node in known else settings[node.name]
            )
            return np.broadcast_to(result, len(answers.scenarios)).astype(float)

        value = at(figure.value for figure in figures.values())
        corners = [at(ends) for ends in product(*((f.low, f.high) for f in figures.values()))]
        return Estimate(value, np.min([value, *corners], axis=0), np.max([value, *corners], axis=0))

    def part(self, side: int) -> "Goal":
        """One side of a comparison."""
        assert isinstance(self.formula.tree, Operation)
        formula = Formula(self.text, self.formula.tree.parts[side])
        return Goal(formula, {figure: self.measures[figure] for figure in formula.figures})


def parse_goal(rulebook: Rulebook, text: str) -> Goal:
    barred = {
        name: f"{name} differs from journey to journey. Say which figure you mean: mean({name}), "
        f"p95({name}) or chance({name} <= 7)."
        for name in rulebook.metrics
    }
    language = Language(rulebook.numeric_settings, figures=end_language(rulebook), barred=barred)
    formula = parse_formula(text, language)
    if len(formula.figures) > MAX_FIGURES:
        raise InputError(f"a goal can use at most {MAX_FIGURES} figures.")
    measures = {
        figure: (chance if figure.kind == "chance" else quantity)(rulebook, figure.of)
        for figure in formula.figures
    }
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
        case Operation(("<" | "<=" | ">" | ">=" | "==",), (Figure("chance"), Literal(number))):
            if number > 1:
                raise InputError(f"a chance is from 0 to 1. Write {number / 100:g} or {number:g}%.")


def measures_of(goals: Iterable[Goal]) -> list[Measure]:
    return [measure for goal in goals for measure in goal.measures.values()]
