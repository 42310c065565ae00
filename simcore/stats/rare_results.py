"""How far one rare result could move a journey's figure, going by what the rules say.

Journeys show nothing of a result that has not come up yet, so the compiled rules are read instead.
It is a rough size, and errs on the large side.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite, prod

from simcore.compiler import ir
from simcore.compiler.given import NotUniformError, shared
from simcore.compiler.ir import Block, Term
from simcore.compiler.measure import Measure
from simcore.compiler.program import Program
from simcore.compiler.watch import Watch
from simcore.model.rulebook import Rulebook
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for


def largest_step(scenarios: Sequence[Scenario], measure: Measure) -> float:
    if measure.is_share:
        return 1
    try:
        shared([id(scenario.rulebook) for scenario in scenarios])
        program = trip_for(scenarios, [measure.asked], Watch()).program
    except NotUniformError as differing:
        groups = differing.groups(range(len(scenarios)))
        return max(largest_step([scenarios[place] for place in some], measure) for some in groups)
    return max(1, _Sizes(program, scenarios[0].rulebook).of(program.answers[0]))


class _Sizes:
    def __init__(self, program: Program, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        #: For each name, what can be put in it or added, and the tests of the loops round that.
        self._sources: dict[ir.Symbol, list[tuple[Term, ir.Symbols]]] = defaultdict(list)
        self._known: dict[ir.Symbol, float] = {}
        self._read: set[tuple[int, ir.Symbols]] = set()
        for stage in program.stages:
            for block in (stage.start, stage.body, *(rule.body for rule in stage.procedures)):
                self._note(block, ir.NOTHING)
            for name, term in stage.terms.items():
                self._sources[name].append((term, ir.NOTHING))

    def _note(self, block: Block, loops: ir.Symbols) -> None:
        if (id(block), loops) in self._read:
            return
        self._read.add((id(block), loops))
        for statement in block:
            match statement:
                case ir.Assign(value=value, update=how) | ir.AssignAt(value=value, update=how):
                    for target in statement.writes():
                        self._sources[target].append(
                            (value, loops if how is ir.Update.ADD else ir.NOTHING)
                        )
                case ir.Draw(target):
                    self._sources[target].append((self._highest(statement), ir.NOTHING))
                case ir.Call(procedure, given, taken):
                    for name, term in [*given, *((ours, ir.Var(its)) for ours, its in taken)]:
                        self._sources[name].append((term, ir.NOTHING))
                    self._note(procedure.body, loops)
                case ir.Python(function):  # of which only its numbers can be read
                    written = getattr(getattr(function, "__code__", None), "co_consts", ())
                    numbers = [abs(number) for number in written if type(number) in (int, float)]
                    for target in statement.writes():
                        self._sources[target].append((max(numbers, default=1), ir.NOTHING))
            # Only the innermost loop counts: what is round it repeats a rare thing rarely.
            within = ir.reads(statement.test) if isinstance(statement, ir.Loop) else loops
            for inner in statement.blocks():
                self._note(inner, within)

    def _highest(self, draw: ir.Draw) -> Term:
        if isinstance(draw.dice, ir.TableDice):
            dice = self._rulebook.tables[draw.dice.table].dice
            return max(map(abs, dice.totals)) if dice else 1
        count, sides = draw.parameters[:2]
        return count if draw.dice.counts else ir.op(ir.Operator.MUL, count, sides)

    def _of_name(self, name: ir.Symbol) -> float:
        if name not in self._known:
            self._known[name] = 1  # for one that feeds on itself
            sizes = (
                self.of(term) * max([1, *map(self._of_name, sorted(loops - {name}))])
                for term, loops in self._sources[name]
            )
            self._known[name] = max(sizes, default=1)
        return self._known[name]

    def of(self, term: Term) -> float:
        match term:
            case int() | float():
                return abs(float(term)) if isfinite(term) else 0
            case ir.Var(symbol=name):
                return self._of_name(name)
            case ir.Lookup(numbers=parts) | ir.Pick(options=parts):
                return max(map(self.of, parts))
            case ir.Op(sign, parts) if term.dtype is not ir.DType.BOOL:
                return self._of_operation(sign, parts)
        return 1

    def _of_operation(self, sign: str, parts: Sequence[Term]) -> float:
        sizes = list(map(self.of, parts))
        fixed = [part for part in parts if not isinstance(part, ir.Expr)]
        if sign == "*":
            return prod(sizes)
        if sign in ("/", "//"):
            return sizes[0] / ((sizes[1] or 1) if parts[1] in fixed else 1)
        if fixed and (sign, fixed[0] > 0) in (("min", True), ("max", False)):  # only a bound
            return max(size for size, part in zip(sizes, parts, strict=True) if part not in fixed)
        return max(sizes)
