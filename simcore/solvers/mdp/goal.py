"""A goal, as the search keeps it: a reward on the way where it is a plain sum, or else state."""

from dataclasses import dataclass, replace
from functools import cached_property

from simcore.arrays import Floats
from simcore.compiler import ir
from simcore.compiler.ir import FATE, Expr, Program, Stage, Symbol, Term, Var
from simcore.compiler.measure import Measure
from simcore.runtime.frame import Environment
from simcore.runtime.trip import CompiledTrip
from simcore.solvers.exact.joints import TallyAxes
from simcore.solvers.mdp.range_analysis import rising, score_at_most

ANSWER = ir.internal("answer")


@dataclass(frozen=True)
class Counting:
    """How one stage keeps the tallies that no rule reads, and which of its rules ask choices."""

    axes: TallyAxes
    #: The counts that are rewards, with what one more adds to the goal.
    rewards: dict[Symbol, float]
    deciding: frozenset[str]


class Goal:
    """A score is the goal's value, turned so that more is better."""

    def __init__(self, program: Program, measure: Measure, maximize: bool) -> None:
        self.measure, self.sign = measure, 1 if maximize else -1
        totals = self._summed(
            {ANSWER: program.answers[0]}, {ANSWER: 1} if not measure.is_share else {}
        )
        totals = {name: times for name, times in totals.items() if program.joins.get(name) == "+"}
        self.counting: list[Counting] = []
        stages = []
        for stage in program.stages:
            axes = TallyAxes(stage, [list(stage.terms.values())])
            terms = dict(zip(stage.terms, axes.questions[0][1], strict=True))
            sums, counts = self._summed(terms, totals), axes.symbols - axes.maxima
            rewards = {name: sums[name] for name in counts & sums.keys()}
            self.counting.append(Counting(axes, rewards, _deciding(stage)))
            stages.append(replace(stage, terms=terms))
        #: Its answer leaves the rewards out.
        self.trip = CompiledTrip(replace(program, stages=stages))

    def _summed(
        self, terms: dict[Symbol, Term], weights: dict[Symbol, float]
    ) -> dict[Symbol, float]:
        """The names that are only added up, by the terms that have a weight, and how many times."""
        times: dict[Symbol, float] = {}
        others: set[Symbol] = set()

        def add(term: Term, weight: float) -> None:
            match term:
                case Var():
                    times[term.symbol] = times.get(term.symbol, 0) + weight
                case ir.Op(operator=ir.Operator.ADD | ir.Operator.SUB, operands=(left, right)):
                    add(left, weight)
                    add(right, weight if term.operator == "+" else -weight)
                case ir.Op(
                    operator=ir.Operator.MUL,
                    operands=(int(n) | float(n), part) | (part, int(n) | float(n)),
                ):
                    add(part, weight * n)
                case ir.Op(operator=ir.Operator.DIV, operands=(part, int(n) | float(n))) if n:
                    add(part, weight / n)
                case ir.Op(operator=ir.Operator.SELECT, operands=(Var(symbol=test), _, part)) if (
                    test == FATE and not self.measure.names_arrival
                ):
                    add(part, weight)
                case Expr():
                    others.update(term.reads)

        for name, term in terms.items():
            add(term, weights[name]) if name in weights else others.update(ir.reads(term))
        return {name: count for name, count in times.items() if name not in others}

    @cached_property
    def _floors(self) -> frozenset[Symbol]:
        """The names that never fall."""
        (stage,), (counting,) = self.trip.program.stages, self.counting
        names = rising(stage)
        falling = {
            count
            for tally, counts in counting.axes.into.items()
            for count, times in counts
            if times < 0 or tally not in names
        }
        return (names | counting.axes.symbols) - falling - {FATE}

    def hope(self, rows: Environment) -> Floats | float:
        """A score that no end from these states can beat, rewards apart."""
        if len(self.counting) > 1:
            return float("inf")
        (term,) = self.trip.program.stages[0].terms.values()
        return score_at_most(term, self.sign, rows, self._floors, not self.measure.names_arrival)


def _deciding(stage: Stage) -> frozenset[str]:
    """The rules that ask a choice, or play one that does."""
    found: set[str] = set()
    while (
        more := {
            procedure.name
            for procedure in stage.procedures
            for own in ir.walk(procedure.body)
            if isinstance(own, ir.Decide) or any(other.name in found for other in own.callees())
        }
        - found
    ):
        found |= more
    return frozenset(found)
