"""Lowering overrides: the values of a journey under way are put in place at its `each` loop.

No `after` rule is played for them, and they are not told.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from simcore.compiler import ir
from simcore.compiler.cells import Cells, shared
from simcore.compiler.check import TypedGame
from simcore.compiler.ir import DType, Expr, Operator, Term, Update, Var, op
from simcore.compiler.lower import state
from simcore.compiler.lower.builder import Builder, Emitter, only_if
from simcore.compiler.overrides import OVERRIDES, Override
from simcore.compiler.tree import Variable
from simcore.errors import InputError
from simcore.model.system import TRAVELLERS, Max, State
from simcore.syntax.source import NOWHERE

#: Whether the loop has been come to, and how often it has been tested.
_ENTERED = Var(ir.internal("entered"), DType.BOOL)
_TESTS = Var(ir.internal("tests"), DType.INT)


def overrides_of(cells: Cells) -> tuple[Override, ...]:
    found: tuple[Override, ...] = shared([own.get(OVERRIDES, ()) for own in cells.settings])
    return found


def overridden(game: TypedGame, cells: Cells) -> Iterator[Variable]:
    """What must not be taken for a constant."""
    for name, _ in (pair for override in overrides_of(cells) for pair in override.values):
        yield from (
            [game.variables[name]] if name in game.variables else game.context.party_dependants
        )


def lower_overrides(step: str, emit: Emitter, before_test: Emitter) -> dict[str, Term]:
    """At the `each` loop. Gives the values for its "step" note: any count of rounds gone by."""
    builder = emit.builder
    overrides = overrides_of(builder.cells)
    if not overrides:
        return {}
    builder.declare([_ENTERED.symbol, _TESTS.symbol])
    for override in (own for own in overrides if not own.test):
        values = _start_tallies_at(dict(override.values), emit)
        only_if(op(Operator.NOT, _ENTERED), partial(_put_in_place, values), emit)
    emit.assign(_ENTERED, 1)
    if later := [own for own in overrides if own.test]:
        for override in later:
            is_due = op(Operator.EQ, _TESTS, override.test)
            only_if(is_due, partial(_put_in_place, dict(override.values)), before_test)
        # It stops counting after the last, so that the solvers can merge states again.
        before_test.assign(_TESTS, op(Operator.LE, _TESTS, max(o.test for o in later)), Update.ADD)
    given = {name: value for own in overrides if not own.test for name, value in own.values}
    gone_by = given.get(step, given.get(f"{step}s"))
    return {"gone_by": gone_by} if isinstance(gone_by, int) else {}


def check_overrides_were_lowered(builder: Builder) -> None:
    if overrides_of(builder.cells) and _ENTERED.symbol not in builder.declared:
        raise InputError(
            "from: this journey has no rounds to take up. Write its main loop as, for example, "
            "each day while miles_left > 0:"
        )


def _start_tallies_at(values: dict[str, object], emit: Emitter) -> dict[str, object]:
    """A tally that nothing touches before the loop can just start at its value. Gives the rest.

    It is then still only added to, which keeps it out of the exact solver's states.
    """
    builder = emit.builder
    is_always_reached = (
        len(builder.stack) == 1
        and emit.out is emit.procedure.body
        and not any(isinstance(own, ir.Exit) for own in ir.walk(emit.out))
        and not any(ir.FATE in s.writes() for own in builder.procedures for s in ir.walk(own.body))
    )
    rest = dict(values)
    for name in values if is_always_reached else ():
        variable = builder.game.variables.get(name)
        if not variable or isinstance(variable.field, State) or variable.dependants:
            continue
        if variable not in builder.symbols:
            _put_in_place({name: rest.pop(name)}, builder.emitter(builder.start))
    return rest


def _put_in_place(values: dict[str, object], emit: Emitter) -> None:
    builder, emit = emit.builder, emit.view(None, emit.site)
    emit.is_told = False
    variables = {
        builder.game.variables[n]: v for n, v in values.items() if n in builder.game.variables
    }
    given = [
        (variable, who, _as_number(variable, own))
        for variable, value in variables.items()
        for who, own in enumerate(value if isinstance(value, tuple) else [value])
    ]
    for variable, who, number in given:
        emit.assign(state.symbols_of(variable, builder)[who], number)
        if isinstance(variable.field, Max):
            emit.assign(state.last_given(variable, builder), number)
    moved = [dependant for variable in variables for dependant in variable.dependants]
    if len(variables) < len(values):
        left = values[TRAVELLERS]
        assert isinstance(left, int | tuple)
        state.set_presence((1,) * left if isinstance(left, int) else left, emit)
        moved += builder.game.context.party_dependants
    state.clamp_all(moved, tuple(variables), NOWHERE, emit)
    _check_bounds(given, emit)


def _as_number(variable: Variable, value: object) -> float:
    if isinstance(variable.field, State) and variable.field.options:
        return variable.field.options.words.index(str(value))
    assert isinstance(value, int | float)
    return value


def _check_bounds(given: Iterable[tuple[Variable, int, float]], emit: Emitter) -> None:
    for variable, who, number in given:
        for operator, bound in state.bounds_of(variable, who, emit).items():
            is_ceiling = operator is Operator.MIN
            side = "more than its max" if is_ceiling else "less than its min"
            message = f"from: {variable.name} cannot be {number}, which is {side}"
            is_outside = op(Operator.GT if is_ceiling else Operator.LT, number, bound)
            if isinstance(bound, Expr):
                names = sorted({own.name for own in bound.reads if own.kind is ir.Storage.FIELD})
                advice = f" That rests on {' and '.join(names)}, which you can give too."
                refusal = ir.Fail(f"{message}.{advice * bool(names)}", NOWHERE)
                emit.out.append(ir.If(is_outside, [ir.Note("refused", None, {"": refusal})], []))
            elif is_outside:
                raise InputError(f"{message}, {bound}.")
