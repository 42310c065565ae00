"""Lowering: the typed tree and some scenarios' settings go in, and a stage of IR comes out.

Settings and constant state fold as the code is emitted, so only what a journey can reach is
lowered. That is online partial evaluation (Jones, Gomard and Sestoft, 1993). `builder.py` holds the
code as it grows. Each other module registers a function for each kind of node in its subject.
"""

from collections.abc import Collection, Mapping

from simcore.compiler import ir
from simcore.compiler.cells import Cells
from simcore.compiler.check import TypedGame
from simcore.compiler.ir import Symbol, Term
from simcore.compiler.lower.builder import Builder, lower, scalar
from simcore.compiler.lower.python import lower_procedure
from simcore.compiler.lower.state import (
    check_overrides_were_lowered,
    departures,
    finish_stage,
    note_standing,
    symbols_of,
)
from simcore.compiler.tree import StageTotal, TypedExpr, Variable
from simcore.compiler.watch import Watch
from simcore.vector.rng import site_of


def lower_stage(
    game: TypedGame,
    cells: Cells,
    watch: Watch,
    wanted: Mapping[Symbol, TypedExpr],
    changing: Collection[Variable],
    number: int = 0,
    count: int = 1,
) -> ir.Stage:
    """This stage, counted from 0, of a trip with `count` of them."""
    carried = carried_state(game, count)
    carried_in = [
        variable for variable in carried if number and (variable.floor or variable.ceiling)
    ]
    builder = Builder(game, cells, watch, changing, carried_in)
    builder.removes = game.context.removes_travellers
    journey, finish = builder.emitter(builder.main.body), builder.emitter(builder.finish)
    journey.is_told = watch.tells
    if game.book.system.procedure:
        lower_procedure(journey)
    else:
        lower(game.journey(), journey)
    check_overrides_were_lowered(builder)
    finish_stage(carried, finish)
    if watch.standing:
        note_standing(finish)
    terms = {symbol: scalar(value, finish) for symbol, value in wanted.items()}
    kept = [var for variable in carried for var in symbols_of(variable, builder)]
    handed_on = frozenset(
        var.symbol for var in kept + (departures(builder) if builder.removes else [])
    )
    start = [*cells.start, *builder.start]
    stage = ir.Stage(start, builder.main, builder.procedures, terms, finish=builder.finish)
    if number:
        stage.start = [statement for statement in start if handed_on.isdisjoint(statement.writes())]
        stage.site = site_of("stage", number)
    if number < count - 1:
        stage.carried = handed_on
    return stage


def carried_state(game: TypedGame, count: int) -> list[Variable]:
    return [game.variables[name] for name in game.book.system.stages.carried if count > 1]


def lower_formulas(
    game: TypedGame, cells: Cells, formulas: Collection[TypedExpr]
) -> tuple[list[Term], dict[Symbol, StageTotal]]:
    """Formulas that play nothing, and what they need from each stage of a trip."""
    emit = Builder(game, cells, Watch()).emitter([])
    return [scalar(formula, emit) for formula in formulas], emit.builder.stage_totals
