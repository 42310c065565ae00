"""Solving for the best play: on the whole state graph if it is small, or else on a pruned one.

Pruning starts coarse, and is made finer until the bound on the answer is tight or work runs out.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from math import isfinite, log, log10

import numpy as np

from simcore.arrays import Floats, Index
from simcore.compiler import ir
from simcore.compiler.ir import Symbol, Term
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import ROW, Watch
from simcore.errors import InputError
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for
from simcore.solvers.exact.weighted import Budget, TooBigError, ranges
from simcore.solvers.mdp.lumping import Lumping
from simcore.solvers.mdp.state_graph import (
    DecisionNodes,
    NoBestError,
    Policy,
    RewardModel,
    build_graph,
)
from simcore.solvers.mdp.value_iteration import EvaluatedPolicy, Optimum, Performance
from simcore.vector.columns import Value, array_of, gather

#: Limits on work, roughly in nanoseconds: in all, and for the first try, which prunes nothing.
_WORK, _WORK_UNPRUNED = 4.5e9, 0.3e9
#: Once an answer is worth giving, it is made finer only within this much work.
_WORK_TO_REFINE = 3e9
#: While the work so far is below this, pruning is made finer until the answer is all but exact.
_CHEAP = 0.5e9
#: Limits on states, which take about 130 bytes each: in any graph, and in one that is not pruned.
_MAX_STATES, _MAX_STATES_UNPRUNED = 6_750_000, 300_000
#: Relative errors: the largest that is worth giving, one that is small enough, and an exact one.
_WIDEST, _ENOUGH, _EXACT = 1e-2, 1e-4, 1e-11
#: States are pruned at a reach of 10 ** -depth. These are the first depth, and the last.
_FIRST_DEPTH, _LAST_DEPTH = 7, 300
#: Guesses at what one more unit of depth does: it multiplies the work by the first, and takes the
#: second off the error's logarithm.
_WORK_GROWTH, _ERROR_DECAY = 2.2, 0.85


def best_play(scenario: Scenario, measure: Measure, maximize: bool) -> "BestPlay":
    """Raises `TooBigError` if it cannot be found closely enough within a few seconds."""
    program, rulebook = (
        trip_for([scenario], [measure.asked], Watch(choices=True)).program,
        scenario.rulebook,
    )
    model, lumping = (
        RewardModel(program, scenario, measure, maximize),
        Lumping(rulebook, program.stages),
    )
    budget = Budget(_WORK_UNPRUNED)

    def solved(least_reach: float, most_states: int) -> Optimum:
        graph = build_graph(rulebook, model, lumping, least_reach, most_states, budget)
        budget.whole = _WORK
        return Optimum(graph, model, budget)

    try:
        found = solved(0, _MAX_STATES_UNPRUNED)
    except NoBestError:
        raise
    except TooBigError:
        budget.whole = _WORK
        found = _iterative_deepening(lambda least_reach: solved(least_reach, _MAX_STATES), budget)
    if _relative_error(found) > _WIDEST:
        raise TooBigError
    return BestPlay(scenario, model, lumping, found, budget)


def _iterative_deepening(solved: Callable[[float], Optimum], budget: Budget) -> Optimum:
    """Iterative deepening: solve again and again, with less pruned each time."""
    before, depth, growth = budget.spent, float(_FIRST_DEPTH), _WORK_GROWTH
    found = solved(10**-depth)
    cost = budget.spent - before
    while (step := min(_next_step(found, cost, growth, budget), _LAST_DEPTH - depth)) >= 0.5:
        before, depth = budget.spent, depth + step
        try:
            found = solved(10**-depth)
        except NoBestError:
            raise
        except TooBigError:
            break
        growth = max(1.02, ((budget.spent - before) / cost) ** (1 / step))
        cost = budget.spent - before
    return found


def _relative_error(found: Optimum) -> float:
    best = found.best.performance
    return max(found.bound / (max(1, abs(best.score)) if isfinite(best.score) else 1), best.pruned)


def _next_step(found: Optimum, cost: float, growth: float, budget: Budget) -> float:
    """How much deeper to go: as far as the error calls for, if the work that is left allows."""
    error = _relative_error(found)

    def step(wanted: float, work: float) -> float:
        if error <= 2 * wanted or work <= cost:
            return 0
        # Until the error starts to fall, there is no telling how much deeper it has to go.
        needed = log10(error / wanted) / _ERROR_DECAY + 0.5 if error < 0.5 else 40
        return min(needed, log(work / cost, growth))

    allowed = budget.whole if error > _WIDEST else _WORK_TO_REFINE
    left = 0.85 * min(allowed - budget.spent, cost * _MAX_STATES / found.graph.size)
    return max(step(_ENOUGH, left), step(_EXACT, _CHEAP - budget.spent))


@dataclass(frozen=True)
class DecisionPoints:
    """Some states in which one choice is asked. Each array has a column for each of them."""

    #: What the players know. A fact is NaN where it can no longer bear on the goal.
    known: dict[str, Floats]
    #: The answer of the policy in force, and how often in a journey that policy comes here.
    default: Policy
    visits_as_set: Floats
    #: The same for the best play.
    best: Policy
    visits: Floats
    #: A row for each answer: what it loses against the best one, as a negative number.
    advantages: Floats

    def at(self, index: Index) -> "DecisionPoints":
        known = {name: values.take(index) for name, values in self.known.items()}
        arrays = (getattr(self, field.name).take(index, axis=-1) for field in fields(self)[1:])
        return DecisionPoints(known, *arrays)

    def unlumped(self, lumping: Lumping) -> "DecisionPoints":
        """With a point for each of the results that were lumped together."""
        points, order = self, lumping.first.argsort(kind="stable")
        sizes = np.bincount(lumping.first, minlength=len(order))
        for name in (name for name in self.known if name.endswith(ROW)):
            drawn = np.nan_to_num(points.known[name]).astype(np.intp)
            is_lump = (sizes.take(drawn) > 1) & ~np.isnan(points.known[name])
            count = np.where(is_lump, sizes.take(drawn), 1)
            rows = order.take(ranges((sizes.cumsum() - sizes).take(drawn), count), mode="clip")
            points = points.at(index := np.arange(len(drawn)).repeat(count))
            is_lump = is_lump.take(index)
            points.known[name][is_lump] = rows[is_lump]
            for visits in (points.visits, points.visits_as_set):
                visits[is_lump] *= lumping.share.take(rows[is_lump])
        return points


class BestPlay:
    """How the best play does, and what it and the policy in force do at each choice."""

    def __init__(
        self,
        scenario: Scenario,
        model: RewardModel,
        lumping: Lumping,
        optimum: Optimum,
        budget: Budget,
    ) -> None:
        self._scenario, self._model, self._lumping = scenario, model, lumping
        self._optimum, self._budget, self._decisions = optimum, budget, optimum.graph.decisions
        self.best = optimum.best.performance
        #: How far the true optimum can lie from `best.score`.
        self.bound = float(optimum.bound)
        #: The choices that are met, and that can bear on the goal.
        self.choices = list(dict.fromkeys(nodes.choice for nodes in self._decisions))

    @cached_property
    def _as_set(self) -> EvaluatedPolicy:
        self._budget.spent = 0
        return self._optimum.evaluated(self._optimum.graph.default)

    @property
    def as_set(self) -> Performance:
        return self._as_set.performance

    @property
    def bound_as_set(self) -> float:
        """How far pruning can have moved `as_set`. The solver prunes to suit the best play."""
        return self.as_set.pruned * self._optimum.span

    def points(
        self, choice: str, facts: tuple[tuple[str, str], ...] = (), most: int = 20_000
    ) -> DecisionPoints:
        """The `most` points that the two plays visit most often. `facts` is as in a `Watch`."""
        optimum = self._optimum
        groups = [nodes for nodes in self._decisions if nodes.choice == choice]
        states = np.concatenate([nodes.origin for nodes in groups])
        places = np.concatenate([np.r_[nodes.places] for nodes in groups])
        visits, visits_as_set = optimum.best.visits.take(states), self._as_set.visits.take(states)
        weight = visits + visits_as_set
        kept = np.argpartition(-weight, most)[:most] if len(weight) > most else weight.nonzero()[0]
        kept = np.sort(kept[weight.take(kept) > 0])
        starts = np.cumsum([0, *(len(nodes.origin) for nodes in groups[:-1])])
        parts, terms = np.split(kept, kept.searchsorted(starts[1:])), self._terms(choice, facts)
        known = [
            (len(part), self._known(nodes, part - start, terms))
            for nodes, part, start in zip(groups, parts, starts, strict=True)
            if len(part)
        ]
        columns = {
            name: np.concatenate(
                [known_here.get(name, np.full(size, np.nan)) for size, known_here in known]
            )
            for name in dict.fromkeys(name for _, known_here in known for name in known_here)
        }
        places = places.take(kept)
        return DecisionPoints(
            columns,
            optimum.graph.default.take(places),
            visits_as_set.take(kept),
            optimum.best.policy.take(places),
            visits.take(kept),
            optimum.advantages[: groups[0].options].take(places, axis=1),
        ).unlumped(self._lumping)

    def _terms(
        self, choice: str, facts: tuple[tuple[str, str], ...]
    ) -> dict[tuple[int, int | None], dict[str, Term]]:
        """The facts compiled, for each stage and each procedure that asks the choice."""
        asked, watch = [self._model.measure.asked, FATES.asked], Watch(choices=True, facts=facts)
        return {
            (number, statement.target.procedure): {
                text: term for text, term in statement.facts.items() if (choice, text) in facts
            }
            for number, stage in enumerate(
                trip_for([self._scenario], asked, watch).program.stages, 1
            )
            for statement in stage.statements()
            if isinstance(statement, ir.Decide) and statement.choice == choice
        }

    def _known(
        self,
        nodes: DecisionNodes,
        index: Index,
        terms: Mapping[tuple[int, int | None], Mapping[str, Term]],
    ) -> dict[str, Floats]:
        """The choice's own values, and each fact that can be worked out from the live variables."""
        columns = {symbol: gather(value, index) for symbol, value in nodes.columns.items()}
        known: dict[str, Value] = {}
        stage = self._model.stages[nodes.stage - 1]
        for count in (count for axis in stage.axes.axes for count in axis):
            if count.symbol not in stage.rewards:
                value = known[_as_formula(count.weights)] = columns.pop(count.symbol, 0)
                columns[ir.field(_as_formula(count.weights))] = value
        states = Environment(self._scenario.rulebook, len(index), columns)
        for text, term in terms.get((nodes.stage, nodes.target.procedure), {}).items():
            if ir.reads(term) <= columns.keys():
                try:
                    known[text] = evaluator(term)(states)
                except InputError:  # a fact need not make sense wherever the choice is asked
                    continue
        known |= {name: gather(value, index) for name, value in nodes.facts.items()}
        return {
            name: array_of(value, len(index)).astype(np.float64) for name, value in known.items()
        }


def _as_formula(weights: Sequence[tuple[Symbol, int]]) -> str:
    """A weighted sum of tallies, as a goal would write it."""
    terms = (f"{times} * " * (times != 1) + tally.name for tally, times in weights)
    return " + ".join(terms).replace("+ -1 * ", "- ")
