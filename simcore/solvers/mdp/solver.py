"""Solving for the best play: on the whole state graph if it is small, or else on a pruned one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from math import isfinite, log, log10

import numpy as np

from simcore.arrays import Floats, Index, Mask
from simcore.compiler import ir
from simcore.compiler.ir import Program, Symbol, Term
from simcore.compiler.measure import Measure
from simcore.compiler.watch import ROW, Watch
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Environment
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for
from simcore.solvers.exact.weighted import Budget, TooBigError, ranges
from simcore.solvers.mdp.lumping import Lumping
from simcore.solvers.mdp.state_graph import DecisionNodes, NoBestError, RewardModel, build_graph
from simcore.solvers.mdp.value_iteration import EvaluatedPolicy, Optimum, Performance
from simcore.vector.columns import Value, array_of, gather

STAGE = "_stage"


@dataclass(frozen=True)
class DecisionPoints:
    #: Each is NaN where it can no longer bear on the goal.
    known: dict[str, Floats]
    #: The answers as set, and under the best play; and how often in a journey each play is here.
    usual: Mask
    best: Mask
    met_as_set: Floats
    met: Floats
    #: How much better yes is than no, with the best play after it.
    advantage: Floats

    def at(self, index: Index) -> "DecisionPoints":
        known = {name: values.take(index) for name, values in self.known.items()}
        return DecisionPoints(
            known, *(getattr(self, own.name).take(index) for own in fields(self)[1:])
        )

    def spelt_out(self, lumping: Lumping) -> "DecisionPoints":
        """With a point for each of the results that were drawn as one."""
        points, order = self, lumping.first.argsort(kind="stable")
        sizes = np.bincount(lumping.first, minlength=len(order))
        for name in (name for name in self.known if name.endswith(ROW)):
            drawn = np.nan_to_num(points.known[name]).astype(np.intp)
            is_many = (sizes.take(drawn) > 1) & ~np.isnan(points.known[name])
            count = np.where(is_many, sizes.take(drawn), 1)
            rows = order.take(ranges((sizes.cumsum() - sizes).take(drawn), count), mode="clip")
            points = points.at(index := np.arange(len(drawn)).repeat(count))
            is_many = is_many.take(index)
            points.known[name][is_many] = rows[is_many]
            for met in (points.met, points.met_as_set):
                met[is_many] *= lumping.share.take(rows[is_many])
        return points


class _FactReader:
    """Reads what the players know from the states of a fork. `asking` has some further facts."""

    def __init__(
        self, rulebook: Rulebook, goal: RewardModel, asking: Program, facts: Sequence[str]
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

    def known(self, fork: DecisionNodes, index: Index) -> dict[str, Floats]:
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


#: Roughly nanoseconds: for everything; for a try with nothing cut; and for a graph so cheap that
#: it may as well be all but exact.
_WORK, _WORK_UNCUT, _CHEAP = 3e9, 0.3e9, 0.5e9
#: In any graph, at about 130 bytes each once solved; and in one with nothing cut.
_MOST_STATES, _FEW_STATES = 4_500_000, 300_000
#: Bounds, as shares of the figure: the widest worth giving, one that is enough, and an exact one.
_WIDEST, _ENOUGH, _EXACT = 1e-2, 1e-4, 1e-11
#: The reach at which the first graph is cut, and how many tens it can fall in all.
_FIRST, _LAST = 7, 300
#: Guesses at what cutting ten times finer does to the work, and to the logarithm of the bound.
_GROWTH, _GAIN = 2.2, 0.85


def best_play(scenario: Scenario, measure: Measure, maximize: bool) -> "BestPlay":
    """Raises `TooBigError` if it cannot be found closely enough within a few seconds."""
    program = _program(scenario, measure)
    goal, lumping = (
        RewardModel(program, measure, maximize),
        Lumping(scenario.rulebook, program.stages),
    )
    budget = Budget(_WORK_UNCUT)

    def solved(least: float, most: int) -> Optimum:
        graph = build_graph(scenario.rulebook, goal, lumping, least, most, budget)
        budget.whole = _WORK
        return Optimum(graph, goal, budget)

    try:
        found = solved(0, _FEW_STATES)
    except NoBestError:
        raise
    except TooBigError:
        budget.whole = _WORK
        found = _refined(lambda least: solved(least, _MOST_STATES), budget)
    if _looseness(found) > _WIDEST:
        raise TooBigError
    return BestPlay(scenario, goal, lumping, found, budget)


def _refined(solved: Callable[[float], Optimum], budget: Budget) -> Optimum:
    before, tens, growth = budget.spent, float(_FIRST), _GROWTH
    found = solved(10**-tens)
    cost = budget.spent - before
    while (step := min(_finer(found, cost, growth, budget), _LAST - tens)) >= 0.5:
        before, tens = budget.spent, tens + step
        try:
            found = solved(10**-tens)
        except NoBestError:
            raise
        except TooBigError:
            break
        growth = max(1.02, ((budget.spent - before) / cost) ** (1 / step))
        cost = budget.spent - before
    return found


def _looseness(found: Optimum) -> float:
    score = found.best.standing.score
    return max(
        found.bound / (max(1, abs(score)) if isfinite(score) else 1), found.best.standing.pruned
    )


def _finer(found: Optimum, cost: float, growth: float, budget: Budget) -> float:
    """By how many tens to cut finer next time."""
    looseness = _looseness(found)

    def step(wanted: float, work: float) -> float:
        if looseness <= 2 * wanted or work <= cost:
            return 0
        # Until the bound starts to fall there is no telling how far it is to go.
        needed = log10(looseness / wanted) / _GAIN + 0.5 if looseness < 0.5 else 40
        return min(needed, log(work / cost, growth))

    left = 0.85 * min(budget.whole - budget.spent, cost * _MOST_STATES / found.graph.size)
    return max(step(_ENOUGH, left), step(_EXACT, _CHEAP - budget.spent))


def _program(
    scenario: Scenario, measure: Measure, facts: tuple[tuple[str, str], ...] = ()
) -> Program:
    return trip_for([scenario], [measure.asked], Watch(choices=True, facts=facts)).program


class BestPlay:
    """`facts` are formulas, to be known at each point besides the state and the choice's values."""

    def __init__(
        self,
        scenario: Scenario,
        goal: RewardModel,
        lumping: Lumping,
        optimum: Optimum,
        budget: Budget,
    ) -> None:
        self._scenario, self._goal, self._lumping = scenario, goal, lumping
        self._optimum, self._budget, self._forks = optimum, budget, optimum.graph.forks
        self.best, self.pruned = optimum.best.standing, optimum.best.standing.pruned
        #: How far the true optimum can lie from `best.score`.
        self.bound = optimum.bound
        #: Those that are met, and that can bear on the goal.
        self.choices = list(dict.fromkeys(fork.choice for fork in self._forks))

    @cached_property
    def _as_set(self) -> EvaluatedPolicy:
        self._budget.spent = 0
        return self._optimum.played(self._optimum.graph.usual)

    @property
    def as_set(self) -> Performance:
        return self._as_set.standing

    def _knowing(self, facts: Sequence[str]) -> _FactReader:
        pairs = tuple((choice, text) for choice in self.choices for text in facts)
        asking = _program(self._scenario, self._goal.measure, pairs)
        return _FactReader(self._scenario.rulebook, self._goal, asking, facts)

    def points(self, choice: str, facts: Sequence[str] = (), most: int = 20_000) -> DecisionPoints:
        """Those that the two plays meet most. Results drawn as one count as one."""
        optimum, knowing = self._optimum, self._knowing(facts)
        forks = [fork for fork in self._forks if fork.choice == choice]
        none = np.empty(0, np.intp)
        states = np.concatenate([none, *(fork.origin for fork in forks)])
        places = np.concatenate([none, *(np.r_[fork.places] for fork in forks)])
        met, met_as_set = optimum.best.met.take(states), self._as_set.met.take(states)
        weight = met + met_as_set
        kept = np.argpartition(-weight, most)[:most] if len(weight) > most else weight.nonzero()[0]
        kept = np.sort(kept[weight.take(kept) > 0])
        edges = np.cumsum([0, *(len(fork.origin) for fork in forks)])
        parts = np.split(kept, kept.searchsorted(edges[1:-1]))
        known = [
            knowing.known(f, p - e) for f, p, e in zip(forks, parts, edges, strict=False) if len(p)
        ]
        places = places.take(kept)
        return DecisionPoints(
            joined(known),
            optimum.graph.usual.take(places),
            optimum.best.play.take(places),
            met_as_set.take(kept),
            met.take(kept),
            optimum.advantage.take(places),
        ).spelt_out(self._lumping)
