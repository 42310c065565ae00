"""A program: the rules compiled for some scenarios, with only what some measures need."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from simcore.compiler import ir
from simcore.compiler.base import Learnt
from simcore.compiler.compiler import Compiler
from simcore.compiler.given import Given, shared
from simcore.compiler.ir import Program as Program
from simcore.compiler.ir import Stage as Stage
from simcore.compiler.ir import Term, Var
from simcore.compiler.names import stage_total
from simcore.compiler.passes import optimize
from simcore.compiler.things import Mode, Scope
from simcore.compiler.watch import Watch
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook, Values
from simcore.model.system import Max, State, Sum
from simcore.syntax.ast import Formula, NameExpr
from simcore.syntax.source import NOWHERE
from simcore.vector.rng import site_of

#: Rules within rules take several Python calls each.
_STACK = 20_000
_FEW_PASSES = 8
_STILL = "dice cannot be rolled here, nor rules played. Use a number, or make it a metric."

T = TypeVar("T")


@dataclass(frozen=True)
class Asked:
    """A formula over a journey that is over."""

    formula: Formula
    #: A journey that never arrives has the time at which it was stopped.
    cut_off: bool = False
    #: It is the system's own: it may read private names, and is added up over stages.
    is_declared: bool = False


def passes(
    rulebook: Rulebook,
    cells: Sequence[Values],
    watch: Watch,
    work: Callable[[Compiler], T],
    changing: Sequence[str] = (),
) -> T:
    """Compile again until nothing more is learnt."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK))
    learnt = Learnt(set(changing))
    done = 0
    while True:
        if (done := done + 1) > _FEW_PASSES:  # or a chain of state would take a pass for each link
            learnt.changing.update(rulebook.fields)
        learnt.is_stale = False
        made = work(Compiler(rulebook, Given(rulebook, cells), watch, learnt))
        if not learnt.is_stale:
            return made


def asked_term(compiler: Compiler, asked: Asked, mode: Mode = Mode.ASKED) -> Term:
    scope = Scope(compiler.main, compiler.finish, Mode.END if asked.is_declared else mode)
    scope.cut_off, scope.is_still = asked.cut_off, _STILL
    return compiler.number(asked.formula.tree, scope)


def compiled(
    rulebook: Rulebook, trips: Sequence[Sequence[Values]], asked: Sequence[Asked], watch: Watch
) -> Program:
    """`trips` has each scenario's settings, stage by stage."""
    count = shared([len(trip) for trip in trips])
    by_stage = list(zip(*trips, strict=True))
    needs = {stage_total(str(place)): own for place, own in enumerate(asked)}
    answers: list[Term] = list(map(Var, needs))
    joins = dict.fromkeys(needs, "+")
    if count > 1:
        needs, answers, joins = _over_stages(rulebook, by_stage, asked)
    read: set[str] = set()
    stages = []
    for number, cells in enumerate(by_stage):
        carried = rulebook.system.stages.carried if count > 1 else ()

        def work(
            compiler: Compiler, carried: Sequence[str] = carried, number: int = number
        ) -> tuple[Compiler, Stage]:
            compiler.arriving = set(carried if number else ())
            compiler.main.body = compiler.journey()
            terms = {name: asked_term(compiler, own) for name, own in needs.items()}
            fields = [rulebook.fields[name] for name in carried]
            keys = frozenset(key for field in fields for key in compiler.keys(field, NOWHERE))
            for field in fields if number else ():
                for who, key in enumerate(compiler.keys(field, NOWHERE)):
                    if not isinstance(kept := compiler.own(field, who, NOWHERE), Var):
                        compiler.finish.append(ir.Assign(key, kept))
            return compiler, Stage(
                [], compiler.main, compiler.procedures, terms, keys, compiler.finish
            )

        compiler, stage = passes(rulebook, cells, watch, work, carried)
        read |= compiler.given.read
        stages.append(_finished(compiler, stage, number, is_last=number == count - 1))
    return Program(stages, joins, answers, frozenset(read))


def _over_stages(
    rulebook: Rulebook, by_stage: Sequence[Sequence[Values]], asked: Sequence[Asked]
) -> tuple[dict[ir.Symbol, Asked], list[Term], dict[ir.Symbol, str]]:
    compiler = Compiler(rulebook, Given(rulebook, by_stage[0]), Watch(), Learnt())
    compiler.given.hoists, compiler.is_whole_trip = False, True
    needs = {stage_total(str(place)): own for place, own in enumerate(asked) if own.is_declared}
    joins = dict.fromkeys(needs, "+")
    answers = [
        Var(stage_total(str(place))) if own.is_declared else asked_term(compiler, own, Mode.TRIP)
        for place, own in enumerate(asked)
    ]
    for name in sorted(compiler.given.read):
        if any([c[name] for c in cells] != [c[name] for c in by_stage[0]] for cells in by_stage):
            raise InputError(f"{name} differs from stage to stage, so a figure cannot use it.")
    for name in compiler.stage_names:
        needs[stage_total(name)] = Asked(Formula(name, NameExpr(name)), True, is_declared=True)
        field = rulebook.derived.get(name, rulebook.fields[name])
        is_carried = isinstance(field, State) and name in rulebook.system.stages.carried
        is_added = isinstance(field, Sum) or (name in rulebook.metrics and not is_carried)
        usual = "+" if is_added else "last"
        usual = "highest" if isinstance(rulebook.fields.get(name), Max) else usual
        joins[stage_total(name)] = rulebook.system.stages.joined.get(name, usual)
    return needs, answers, joins


def _finished(compiler: Compiler, stage: Stage, number: int, is_last: bool) -> Stage:
    """With its exits guarded, its dead code dropped and its small branches flattened."""
    stage.start = [*compiler.given.start, *compiler.start]
    if number:
        stage.start = [s for s in stage.start if stage.carried.isdisjoint(s.writes())]
        stage.site = site_of("stage", number)
    if is_last:
        stage.carried = ir.NOTHING
    optimize(stage, keep_tallies=compiler.watch.choices)
    return stage
