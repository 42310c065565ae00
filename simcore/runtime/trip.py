"""A program ready to play, stage after stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from simcore.compiler.ir import CELL, STEPS, Names, targets_of
from simcore.compiler.program import Asked, Program, Stage, compiled
from simcore.compiler.watch import Watch
from simcore.model.system import FATE
from simcore.runtime.frame import Branch, Environment, Evaluate, Frame, Play
from simcore.runtime.interpreter import Interpreter, evaluator
from simcore.runtime.python.bridge import bridge
from simcore.runtime.scenario import Scenario
from simcore.vector.columns import Column, Value
from simcore.vector.operations import OPERATIONS, negation

_KEPT = 24
_known: dict[object, "CompiledTrip"] = {}


@dataclass(frozen=True)
class CompiledStage:
    stage: Stage
    start: Play
    body: Play
    terms: dict[str, Evaluate]


class CompiledTrip:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.answers = [evaluator(term) for term in program.answers]
        self.stages = [
            CompiledStage(
                stage,
                (walker := Interpreter(bridge)).block(stage.start),
                walker.block(stage.body),
                {name: evaluator(term) for name, term in stage.terms.items()},
            )
            for stage in program.stages
        ]

    @cached_property
    def kept(self) -> Names:
        """What lasts from one stage to the next."""
        carried = (stage.carried for stage in self.program.stages)
        return frozenset([FATE, CELL, STEPS, *self.program.joins]).union(*carried)

    @cached_property
    def width(self) -> int:
        """How many columns a batch can come to hold."""
        played = (s for stage in self.program.stages for s in stage.statements(with_start=True))
        return len({name for statement in played for name in targets_of(statement)})

    def play(self, frame: Frame) -> list[Value]:
        """The answers, once every stage has been played."""
        for number, ready in enumerate(self.stages):
            way = Branch(self._stage(ready, is_first=not number), 10**6, 0)
            going = negation(frame.read(FATE))
            if isinstance(going, Column):
                frame.branch(going, way, None, self.kept, ready.stage.site)
            elif going:
                way.play(frame, ready.stage.site)
        return [answer(frame) for answer in self.answers]

    def _stage(self, ready: CompiledStage, is_first: bool) -> Play:
        def play(frame: Frame, site: int) -> None:
            if len(self.stages) > 1:
                frame.note("stage", self.stages.index(ready) + 1, {})
            ready.start(frame, site)
            ready.body(frame, site)
            frame.add_rows()
            for name, term in ready.terms.items():
                value = term(frame)
                frame.write(
                    name, value if is_first else self.joined(frame, name, frame.read(name), value)
                )

        return play

    def joined(self, rows: Environment, name: str, so_far: Value, value: Value) -> Value:
        how = self.program.joins[name]
        if how == "+":
            return rows.summed(name, so_far, value)
        if how == "highest":
            return OPERATIONS["max"](so_far, value)
        return so_far if how == "first" else value


def trip_for(scenarios: Sequence[Scenario], asked: Sequence[Asked], watch: Watch) -> CompiledTrip:
    """Compiling takes as long as playing thirty thousand journeys, so the last few are kept."""
    book = scenarios[0].rulebook
    settings = tuple((scenario.muted, *scenario.given.items()) for scenario in scenarios)
    key = (book.shape, settings, tuple(asked), watch)
    trip = _known.pop(key, None) or CompiledTrip(
        compiled(book, [s.stages for s in scenarios], asked, watch)
    )
    _known[key] = trip
    for old in list(_known)[:-_KEPT]:
        _known.pop(old, None)
    return trip
