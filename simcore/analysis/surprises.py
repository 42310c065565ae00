"""How far one rare result could move a journey's figure, going by what the rules say.

Journeys show nothing of a result that has not come up yet, so the compiled rules are read instead.
It is a rough size, and errs on the large side.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite, prod

from simcore.engine import code
from simcore.engine.code import Block, Term
from simcore.engine.compiling.given import NotUniformError, shared
from simcore.engine.compiling.program import Program
from simcore.engine.measure import Measure
from simcore.engine.playing.trip import trip_for
from simcore.engine.rulebook import Rulebook
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Watch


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
        self._sources: dict[str, list[tuple[Term, code.Names]]] = defaultdict(list)
        self._known: dict[str, float] = {}
        self._read: set[tuple[int, code.Names]] = set()
        for stage in program.stages:
            for block in (stage.start, stage.body, *(rule.body for rule in stage.procedures)):
                self._note(block, code.NOTHING)
            for name, term in stage.terms.items():
                self._sources[name].append((term, code.NOTHING))

    def _note(self, block: Block, loops: code.Names) -> None:
        if (id(block), loops) in self._read:
            return
        self._read.add((id(block), loops))
        for statement in block:
            match statement:
                case code.Set(value=value, how=how) | code.Put(value=value, how=how):
                    for target in code.targets_of(statement):
                        self._sources[target].append((value, loops if how == "+" else code.NOTHING))
                case code.Draw(target):
                    self._sources[target].append((self._highest(statement), code.NOTHING))
                case code.Call(procedure, given, taken):
                    for name, term in [*given, *((ours, code.Var(its)) for ours, its in taken)]:
                        self._sources[name].append((term, code.NOTHING))
                    self._note(procedure.body, loops)
                case code.Python(function):  # of which only its numbers can be read
                    written = getattr(getattr(function, "__code__", None), "co_consts", ())
                    numbers = [abs(number) for number in written if type(number) in (int, float)]
                    for target in code.targets_of(statement):
                        self._sources[target].append((max(numbers, default=1), code.NOTHING))
            # Only the innermost loop counts: what is round it repeats a rare thing rarely.
            within = code.reads(statement.test) if isinstance(statement, code.Loop) else loops
            for inner in code.blocks_in(statement):
                self._note(inner, within)

    def _highest(self, draw: code.Draw) -> Term:
        if isinstance(draw.dice, code.TableDice):
            dice = self._rulebook.tables[draw.dice.table].dice
            return max(map(abs, dice.totals)) if dice else 1
        count, sides = draw.numbers[:2]
        return count if draw.dice.counts else code.op("*", count, sides)

    def _of_name(self, name: str) -> float:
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
            case code.Var(name=name):
                return self._of_name(name)
            case code.Lookup(numbers=parts) | code.Pick(parts=parts):
                return max(map(self.of, parts))
            case code.Op(sign=sign, parts=parts) if not code.is_truth(term):
                return self._of_operation(sign, parts)
        return 1

    def _of_operation(self, sign: str, parts: Sequence[Term]) -> float:
        sizes = list(map(self.of, parts))
        fixed = [part for part in parts if not isinstance(part, code.Varying)]
        if sign == "*":
            return prod(sizes)
        if sign in ("/", "//"):
            return sizes[0] / ((sizes[1] or 1) if parts[1] in fixed else 1)
        if fixed and (sign, fixed[0] > 0) in (("min", True), ("max", False)):  # only a bound
            return max(size for size, part in zip(sizes, parts, strict=True) if part not in fixed)
        return max(sizes)
