"""The pipeline, from a game's text to a program for some scenarios and some questions."""

from collections.abc import Mapping, Sequence

from simcore.compiler import ir
from simcore.compiler.cells import Cells, shared
from simcore.compiler.check import Query, TypedGame, typed_game
from simcore.compiler.constant_state import changing_state
from simcore.compiler.ir import Program, Symbol, Term, Var
from simcore.compiler.lower import carried_state, lower_formulas, lower_stage
from simcore.compiler.lower.state import overridden
from simcore.compiler.passes import optimize
from simcore.compiler.tree import TypedExpr
from simcore.compiler.watch import Watch
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook, SettingValues
from simcore.syntax.ast import Formula, NameExpr, Node
from simcore.syntax.source import Text


def compiled(
    rulebook: Rulebook,
    trips: Sequence[Sequence[SettingValues]],
    asked: Sequence[Query],
    watch: Watch,
) -> Program:
    """`trips` has each scenario's settings, stage by stage."""
    game = typed_game(rulebook)  # 1. parse, and 2. resolve and type-check: once for a game
    count = shared([len(trip) for trip in trips])
    by_stage = list(zip(*trips, strict=True))
    answers, wanted, joins = _plan_answers(game, by_stage, asked)
    stages, settings_read = [], set()
    has_decimals = not rulebook.system.procedure and any(
        variable.field.decimals for variable in game.variables.values()
    )
    for number, settings in enumerate(by_stage):
        carried, cells = carried_state(game, count), Cells(settings, hoists=True)
        assumed = [*carried, *overridden(game, cells)]
        changing = changing_state(game, Cells(settings), assumed, watch.choices)  # 3. analyse
        stage = lower_stage(game, cells, watch, wanted, changing, number, count)  # 4. lower
        optimize(stage, watch.choices, has_decimals)  # 5. the passes
        stages.append(stage)
        settings_read |= cells.names_read
    return Program(stages, joins, answers, frozenset(settings_read))


def _plan_answers(
    game: TypedGame, by_stage: Sequence[Sequence[SettingValues]], asked: Sequence[Query]
) -> tuple[list[Term], Mapping[Symbol, TypedExpr], Mapping[Symbol, str]]:
    """The answers; what each stage must work out for them; and how the stages' values join."""
    if len(by_stage) == 1:
        wanted = {
            ir.internal(f"total_{n}"): game.question(question) for n, question in enumerate(asked)
        }
        return list(map(Var, wanted)), wanted, dict.fromkeys(wanted, "+")
    first = Cells(by_stage[0])
    questions = [game.question(query, is_whole_trip=True) for query in asked]
    answers, totals = lower_formulas(game, first, questions)
    for name in sorted(first.names_read):
        if any(Cells(settings).values(name) != first.values(name) for settings in by_stage):
            raise InputError(f"{name} differs from stage to stage, so a figure cannot use it.")
    wanted = {symbol: total.value for symbol, total in totals.items()}
    return answers, wanted, {symbol: total.join for symbol, total in totals.items()}


def settings_that_matter(rulebook: Rulebook, settings: SettingValues, stages: int) -> set[str]:
    """Those that a rule or a metric comes to read, in one stage of a trip that has so many."""
    game, cells = typed_game(rulebook), Cells([settings])
    asked = [Query(Formula(name, NameExpr(name))) for name in rulebook.metrics]
    _, wanted, _ = _plan_answers(game, [[settings]], asked)
    changing = changing_state(game, Cells([settings]), carried_state(game, stages), False)
    lower_stage(game, cells, Watch(), wanted, changing)
    return cells.names_read


def compiled_condition(rulebook: Rulebook, text: Text, settings: SettingValues) -> Term:
    """A formula that reads only settings."""
    game = typed_game(rulebook)
    return lower_formulas(game, Cells([settings]), [game.on_settings(text)])[0][0]


def compiled_goal(rulebook: Rulebook, goal: Node) -> Term:
    """It reads each of its figures and settings from a `goal_symbol`."""
    game = typed_game(rulebook)
    return lower_formulas(game, Cells([]), [game.goal(goal)])[0][0]
