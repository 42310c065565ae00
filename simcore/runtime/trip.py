"""A program ready to play, stage after stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from simcore.compiler.check import Query
from simcore.compiler.ir import CELL, FATE, STEPS, Program, Python, Stage, Symbol, Symbols
from simcore.compiler.program import compiled
from simcore.compiler.watch import Watch
from simcore.runtime.expressions import evaluator
from simcore.runtime.frame import Branch, Environment, Evaluate, Frame, Play
from simcore.runtime.interpreter import CostModel, Interpreter
from simcore.runtime.scenario import Scenario
from simcore.vector.columns import Column, Value
from simcore.vector.operations import maximum, negation

_KEPT = 24
_known: dict[object, "CompiledTrip"] = {}


@dataclass(eq=False, repr=False)
class CompiledStage:
    stage: Stage
    start: Play
    body: Play
    terms: dict[Symbol, Evaluate]


def _bridge(statement: Python, interpreter: Interpreter) -> Play:
    from simcore.runtime.python_bridge import bridge  # most games never need it

    return bridge(statement, interpreter)


def _compile_stage(stage: Stage) -> CompiledStage:
    interpreter = Interpreter(_bridge, CostModel(stage.write_only))
    terms = {total: evaluator(term) for total, term in stage.terms.items()}
    return CompiledStage(
        stage, interpreter.block(stage.start), interpreter.block(stage.body), terms
    )


class CompiledTrip:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.answers = [evaluator(term) for term in program.answers]
        self.stages = [_compile_stage(stage) for stage in program.stages]

    @cached_property
    def kept(self) -> Symbols:
        """What lasts from one stage to the next."""
        carried = (stage.carried for stage in self.program.stages)
        return frozenset([FATE, CELL, STEPS, *self.program.joins]).union(*carried)

    @cached_property
    def width(self) -> int:
        """How many columns a batch can come to hold."""
        played = (s for stage in self.program.stages for s in stage.statements(with_start=True))
        return len({symbol for statement in played for symbol in statement.writes()})

    def play(self, frame: Frame) -> list[Value]:
        """The answers, once every stage has been played."""
        for number, compiled_stage in enumerate(self.stages):
            branch = Branch(self._stage(compiled_stage, is_first=not number), 10**6, 0)
            going = negation(frame.read(FATE))
            if isinstance(going, Column):
                frame.branch(going, branch, None, self.kept, compiled_stage.stage.site)
            elif going:
                branch.play(frame, compiled_stage.stage.site)
        return [answer(frame) for answer in self.answers]

    def _stage(self, compiled_stage: CompiledStage, is_first: bool) -> Play:
        def play(frame: Frame, site: int) -> None:
            if len(self.stages) > 1:
                frame.note("stage", self.stages.index(compiled_stage) + 1, {})
            compiled_stage.start(frame, site)
            compiled_stage.body(frame, site)
            frame.add_rows()
            for symbol, term in compiled_stage.terms.items():
                value = term(frame)
                frame.write(
                    symbol,
                    value if is_first else self.joined(frame, symbol, frame.read(symbol), value),
                )

        return play

    def joined(self, rows: Environment, symbol: Symbol, so_far: Value, value: Value) -> Value:
        how = self.program.joins[symbol]
        if how == "+":
            return rows.summed(symbol, so_far, value)
        if how == "highest":
            return maximum(so_far, value)
        return so_far if how == "first" else value


def trip_for(scenarios: Sequence[Scenario], asked: Sequence[Query], watch: Watch) -> CompiledTrip:
    """Compiling takes as long as playing thirty thousand journeys, so the last few are kept."""
    book = scenarios[0].rulebook
    settings = tuple(
        (scenario.muted, scenario.overrides, *scenario.given.items()) for scenario in scenarios
    )
    key = (book.shape, settings, tuple(asked), watch)
    trip = _known.pop(key, None) or CompiledTrip(
        compiled(book, [s.stages for s in scenarios], asked, watch)
    )
    _known[key] = trip
    for old in list(_known)[:-_KEPT]:
        _known.pop(old, None)
    return trip
