"""Lowering state and tallies: starts, bounds, `after` rules, who is in the party, and `--from`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import zip_longest
from typing import NamedTuple

from simcore.compiler import ir, tree
from simcore.compiler.cells import Cells, shared
from simcore.compiler.check import TypedGame
from simcore.compiler.ir import DType, Expr, Operator, Term, Update, Var, op
from simcore.compiler.lower.builder import (
    Builder,
    Emitter,
    Terms,
    emit_if,
    lower_expression,
    lower_statement,
    play,
    scalar,
)
from simcore.compiler.tree import Variable
from simcore.errors import InputError
from simcore.model.rulebook import OVERRIDES, Override
from simcore.model.system import TRAVELLERS, WIPED_OUT, Max, State
from simcore.syntax.ast import Site
from simcore.syntax.source import NOWHERE, Span
from simcore.vector.rng import site_of

# Reading


def symbols_of(variable: Variable, builder: Builder) -> list[Var]:
    """Its one symbol, or each traveller's. They are given their starts on first use."""
    if variable in builder.symbols:
        return builder.symbols[variable]
    owners = _owners(variable, builder)
    storage = ir.Storage.HOUSE_TALLY if variable.is_house_tally else ir.Storage.FIELD
    dtype = DType.REAL if variable.field.decimals else DType.INT
    symbols = [Var(ir.Symbol(variable.name, storage, None, who), dtype) for who in owners]

    def start_at(values: list[Term]) -> None:
        builder.symbols[variable], builder.starts[variable] = symbols, values
        builder.start += map(ir.Assign, [var.symbol for var in symbols], values)

    sites = (site_of(f"start of {variable.name}", who or 0) for who in owners)
    emitters = [
        builder.emitter(builder.start, *owner_and_site)
        for owner_and_site in zip(owners, sites, strict=True)
    ]
    start_at([scalar(variable.start, emit) for emit in emitters])
    # Only now, since a bound can read other state, whose own bound reads this.
    if variable.floor or variable.ceiling:
        starts = zip(builder.starts[variable], emitters, strict=True)
        start_at([_clamp(start, _bounds_of(variable, emit.who, emit)) for start, emit in starts])
    return symbols


def _owners(variable: Variable, builder: Builder) -> list[int | None]:
    return list(builder.cells.party) if variable.each else [None]


def _bounds_of(variable: Variable, who: Term | None, emit: Emitter) -> dict[Operator, Term]:
    """Its ceiling under `MIN`, and then its floor under `MAX`."""
    bounds = ((Operator.MIN, variable.ceiling), (Operator.MAX, variable.floor))
    view = emit.view(who if variable.each else None, 0)
    return {operator: scalar(bound, view) for operator, bound in bounds if bound}


def _clamp(term: Term, bounds: dict[Operator, Term]) -> Term:
    for operator, bound in bounds.items():
        term = op(operator, term, bound)
    return term


def _is_constant(variable: Variable, builder: Builder) -> bool:
    return isinstance(variable.field, State) and variable not in builder.changing


def _owner(variable: Variable, who: Term | None) -> Term:
    return who if variable.each and who is not None else 0


@contextmanager
def _as_stored(variable: Variable, builder: Builder) -> Iterator[None]:
    """Meanwhile, state that was carried in is read with any surplus over its bounds."""
    carried = builder.carried_in & {variable}
    builder.carried_in -= carried
    yield
    builder.carried_in |= carried


def read(variable: Variable, who: Term | None, emit: Emitter) -> Term:
    builder, owner = emit.builder, _owner(variable, who)
    symbols = symbols_of(variable, builder)
    starts = builder.starts[variable]
    if _is_constant(variable, builder) and not any(isinstance(start, Expr) for start in starts):
        return ir.pick(starts, owner)
    term = ir.pick(symbols, owner)
    if variable in builder.carried_in:
        with _as_stored(variable, builder):  # its bounds may read it in turn
            term = _clamp(term, _bounds_of(variable, who, emit))
    return term


@lower_expression.register
def _read(node: tree.VariableRead, emit: Emitter) -> Terms:
    return (read(node.variable, emit.who, emit),)


# Changing


class _Clamped(NamedTuple):
    """State with an `after` rule, whose bound has moved."""

    variable: Variable
    #: None for the party's state, or that of the traveller in view.
    who: int | None
    was: Term
    has_moved: Term


@lower_statement.register
def _store(node: tree.VariableStore, emit: Emitter) -> None:
    variable, builder = node.variable, emit.builder
    value = scalar(node.value, emit)
    if _is_constant(variable, builder):
        return  # it is known to leave the state as it was
    if emit.who is not None or not variable.each:
        _change(node, value, emit)
        return
    value, removals = emit.hold(value), builder.removals
    for who in builder.cells.party:
        turn = partial(take_turn, who, partial(_change, node, value), node.at)
        emit_if(
            is_present(who, builder), turn, emit.view(None, site_of("traveller", who, emit.site))
        )
    if builder.removals > removals:
        stop_if_wiped_out(emit)


def _change(node: tree.VariableStore, value: Term, emit: Emitter) -> None:
    variable, site, at = node.variable, node.site, node.at
    bounded = partial(
        _bounded_by, variable.dependants, (variable,), emit.builder, is_own=variable.each
    )
    _drop_surplus(bounded(), emit)
    if isinstance(variable.field, Max):
        was = _raise_peak(variable, node.adds, value, emit)
    else:
        was = _write(variable, emit.who, node.adds, value, at, emit)
    clamped = _clamp_all(bounded(), at, emit)
    _play_after(variable, was, site, at, emit)
    _play_after_clamping(clamped, site, at, emit)


def _write(
    variable: Variable, who: Term | None, adds: bool, value: Term, at: Span, emit: Emitter
) -> Term:
    """Gives the old value."""
    builder, owner = emit.builder, _owner(variable, who)
    builder.grow(at)
    symbols, now = symbols_of(variable, builder), read(variable, who, emit)
    bounds = _bounds_of(variable, who, emit)
    steady = [bound for bound in bounds.values() if not isinstance(bound, Expr)]
    is_within = len(steady) == len(bounds) and steady == sorted(steady, reverse=True)
    if adds and is_within and not isinstance(value, Expr) and variable not in builder.carried_in:
        if value == 0:
            return now
        bounds.pop(Operator.MAX if value > 0 else Operator.MIN, None)  # it moves away from that one
    was = emit.hold(now) if variable.after or emit.is_told else now
    if bounds and adds:
        adds, value = False, op(Operator.ADD, ir.pick(symbols, owner), value, at=at)
    _assign(symbols, owner, _clamp(value, bounds), Update.ADD if adds else Update.SET, emit)
    if variable.field.help:
        whose = {"who": owner} if variable.each else {}
        emit.tell("change", variable.name, was=was, now=now, **whose)
    return was


def _assign(symbols: list[Var], owner: Term, value: Term, update: Update, emit: Emitter) -> None:
    if isinstance(owner, Expr):
        emit.out.append(ir.AssignAt(tuple(var.symbol for var in symbols), owner, value, update))
    else:
        emit.out.append(_as_update(symbols[int(owner)], value, update))


def _as_update(target: Var, value: Term, update: Update) -> ir.Assign:
    """`x = x + 1` only adds, and `x = max(x, y)` only raises, so neither need know x."""
    is_cast = isinstance(value, ir.Op) and value.operator is Operator.WHOLE
    inner = value.operands[0] if is_cast and isinstance(value, ir.Op) else value
    if update is Update.SET and isinstance(inner, ir.Op) and inner.operator in _UPDATES:
        for operand, other in (inner.operands, inner.operands[::-1]):
            if operand is target and target.symbol not in ir.reads(other):
                other = op(Operator.WHOLE, other, at=inner.at) if is_cast else other
                return ir.Assign(target.symbol, other, _UPDATES[inner.operator])
    return ir.Assign(target.symbol, value, update)


_UPDATES = {Operator.ADD: Update.ADD, Operator.MAX: Update.MAX}


def _raise_peak(variable: Variable, adds: bool, value: Term, emit: Emitter) -> Term:
    """`+=` adds to the last value given, not to the peak. So that value is kept too."""
    (peak,) = symbols_of(variable, emit.builder)
    last = _last_given(variable, emit.builder)
    raised = _as_update(peak, value, Update.SET)
    if adds:
        emit.assign(last, value, Update.ADD)
        emit.assign(peak, last, Update.MAX)
    else:
        emit.assign(last, value)
        emit.assign(peak, raised.value if raised.update is Update.MAX else value, Update.MAX)
    return peak


def _last_given(peak: Variable, builder: Builder) -> Var:
    last = Var(ir.field(f"last {peak.name}"), symbols_of(peak, builder)[0].dtype)
    builder.declare([last.symbol])
    return last


#: State, and whose it is, as in `_Clamped`.
_ToClamp = Iterator[tuple[Variable, int | None]]


def _bounded_by(
    variables: Iterable[Variable],
    chain: tuple[Variable, ...],
    builder: Builder,
    is_own: bool = False,
) -> _ToClamp:
    """This state, whose bounds move, and then the state that it bounds in turn.

    With `is_own`, only the traveller in view changes, so the others' own bounds do not move.
    """
    for variable in (variable for variable in variables if variable not in chain):
        reads_party = variable in builder.game.context.party_dependants
        is_only_own = is_own and variable.each and not reads_party
        for who in [None] if is_only_own else _owners(variable, builder):
            yield variable, who
        yield from _bounded_by(variable.dependants, (*chain, variable), builder, is_only_own)


def _drop_surplus(bounded: _ToClamp, emit: Emitter) -> None:
    """Before a bound moves: state that was carried in above it must not rise with it."""
    for variable, other in bounded if emit.builder.carried_in else ():
        if variable in emit.builder.carried_in:
            who = emit.who if other is None else other
            symbols, owner = symbols_of(variable, emit.builder), _owner(variable, who)
            _assign(symbols, owner, read(variable, who, emit), Update.SET, emit)


def _clamp_all(bounded: _ToClamp, at: Span, emit: Emitter) -> list[_Clamped]:
    """Bring state back within bounds that have moved."""
    clamped: list[_Clamped] = []
    for variable, other in bounded:
        who = emit.who if other is None else other
        with _as_stored(variable, emit.builder):
            was = _write(variable, who, False, read(variable, who, emit), at, emit)
        if variable.after:
            has_moved = op(Operator.NE, was, read(variable, who, emit))
            clamped.append(_Clamped(variable, other, was, emit.hold(has_moved)))
    return clamped


def _play_after(variable: Variable, was: Term, site: Site, at: Span, emit: Emitter) -> None:
    if variable.after and variable.after not in emit.open_after_rules:
        game, field = emit.builder.game, variable.field
        rule = game.after_rule(variable, emit.who is not None)
        if isinstance(field, State) and field.options:
            was = ir.lookup([game.context.word(word) for word in field.options.words], 0, was)
        play(rule, [(was,)] * len(rule.parameters), emit.site_for(site, " played"), at, emit, False)


def _play_after_clamping(clamped: list[_Clamped], site: Site, at: Span, emit: Emitter) -> None:
    builder, removals = emit.builder, emit.builder.removals
    for variable, who, was, has_moved in clamped:
        if variable.after in emit.open_after_rules:
            continue
        after = partial(_play_after, variable, was, site, at)
        view = emit.view(emit.who, site_of(f"bound of {variable.name}", who or 0, emit.site))
        if who is None:
            emit_if(has_moved, after, view)
        else:
            test = op(Operator.AND, has_moved, is_present(who, builder))
            emit_if(test, partial(take_turn, who, after, at, ending=variable.after), view)
    if builder.removals > removals:
        stop_if_wiped_out(emit)


# Who is in the party

#: A traveller who is removed is leaving until their turn ends.
_PRESENT, _LEAVING, _GONE = range(3)


def departures(builder: Builder) -> list[Var]:
    """For each traveller, one of the three values above."""
    symbols = [ir.field("has left", who) for who in builder.cells.party]
    builder.declare(symbols)
    return [Var(symbol, DType.INT) for symbol in symbols]


def _set_presence(is_there: Sequence[int], emit: Emitter) -> None:
    """Any traveller past the end of the list is gone."""
    for departure, is_in_party in zip_longest(departures(emit.builder), is_there):
        emit.assign(departure, _PRESENT if is_in_party else _GONE)


def is_present(who: Term, builder: Builder) -> Term:
    return op(Operator.LT, ir.pick(departures(builder), who), _GONE) if builder.removes else 1


def is_anyone_left(builder: Builder) -> Term:
    everyone = (is_present(who, builder) for who in builder.cells.party)
    return reduce(partial(op, Operator.OR), everyone)


@lower_statement.register
def _remove(node: tree.TypedRemove, emit: Emitter) -> None:
    assert emit.who is not None
    emit.builder.removals += 1
    symbols = departures(emit.builder)
    departure = ir.pick(symbols, emit.who)
    if emit.is_told:
        emit_if(op(Operator.EQ, departure, _PRESENT), lambda inner: inner.tell("removed"), emit)
    _assign(symbols, emit.who, op(Operator.MAX, departure, _LEAVING), Update.SET, emit)


def take_turn(
    who: Term, body: Callable[[Emitter], None], at: Span, emit: Emitter, ending: str = ""
) -> None:
    """Play `body` with a traveller in view. If it removes them, they are gone once it ends.

    `ending` names an `after` rule that their going must not set off, or this would never end.
    """
    builder, view = emit.builder, emit.view(who, emit.site)
    if not builder.removes:
        body(view)
        emit.has_exited = view.has_exited
        return
    symbols, removals = departures(builder), builder.removals
    departure = ir.pick(symbols, who)
    # One who was leaving already has an outer turn to finish.
    was_present = emit.hold(op(Operator.EQ, departure, _PRESENT))

    def end(last: Emitter) -> None:
        last = last.view(who, last.site)
        last.open_after_rules |= {ending} - {""}
        goes = last.hold(op(Operator.AND, was_present, op(Operator.EQ, departure, _LEAVING)))
        bounded = partial(_bounded_by, builder.game.context.party_dependants, (), builder)
        _drop_surplus(bounded(), last)
        _assign(symbols, who, op(Operator.SELECT, goes, _GONE, departure), Update.SET, last)
        if emit.who is None:  # or else they may have an outer turn to finish
            _forget(who, goes, last)
        clamped = _clamp_all(bounded(), at, last)
        _play_after_clamping(clamped, ("removal", 0), at, last)

    view.cleanups += (end,)
    body(view)
    emit.has_exited = view.has_exited
    if builder.removals > removals and not view.has_exited:
        end(emit)


def _forget(who: Term, goes: Term, emit: Emitter) -> None:
    """Nothing reads the state of one who is gone. Made 0, it no longer tells states apart."""
    builder = emit.builder
    if not (builder.watch.tells or builder.watch.standing):
        for variable in builder.game.variables.values():
            if variable.each and variable in builder.changing and not variable.has_moving_bound:
                symbols = symbols_of(variable, builder)
                kept = op(Operator.SELECT, goes, 0, ir.pick(symbols, who))
                _assign(symbols, who, kept, Update.SET, emit)


def stop_if_wiped_out(emit: Emitter) -> None:
    if emit.builder.removes:
        is_wiped_out = op(Operator.NOT, is_anyone_left(emit.builder))
        emit_if(is_wiped_out, partial(stop, WIPED_OUT), emit.view(None, emit.site))


def stop(fate: str, emit: Emitter) -> None:
    emit.tell("stop", fate)
    number = [*emit.builder.book.system.fates].index(fate) + 1
    emit.out += [ir.Assign(ir.FATE, number), ir.Exit(stops=True)]
    emit.has_exited = True


def finish_stage(carried: Iterable[Variable], emit: Emitter) -> None:
    """At the end of a stage: no turn is left to finish, and what is handed on is within bounds."""
    builder = emit.builder
    for target in departures(builder) if builder.removes else ():
        emit.assign(target, op(Operator.MUL, op(Operator.TRUTH, target), _GONE))
    for variable in carried:
        symbols = symbols_of(variable, builder)
        for who, target in enumerate(symbols if variable in builder.carried_in else ()):
            emit.assign(target, read(variable, who, emit))


def note_standing(emit: Emitter) -> None:
    """A note of all state and tallies, each under its symbol's name, such as `hp[0]`."""
    builder = emit.builder
    values: dict[str, Term] = {}
    for variable in builder.game.variables.values():
        for who in _owners(variable, builder):
            values[repr(ir.field(variable.name, who))] = read(variable, who, emit)
    for who in builder.cells.party if builder.removes else ():
        values[repr(ir.field("has left", who))] = op(Operator.NOT, is_present(who, builder))
    emit.out.append(ir.Note("standing", None, values))


# A journey under way. Its values are put in place at the `each` loop, untold and with no `after`.

#: Whether the loop has been come to, and how often it has been tested.
_ENTERED = Var(ir.internal("entered"), DType.BOOL)
_TESTS = Var(ir.internal("tests"), DType.INT)


def _overrides_of(cells: Cells) -> tuple[Override, ...]:
    found: tuple[Override, ...] = shared([cell.get(OVERRIDES, ()) for cell in cells.settings])
    return found


def overridden(game: TypedGame, cells: Cells) -> Iterator[Variable]:
    """What must not be taken for a constant."""
    for name, _ in (pair for override in _overrides_of(cells) for pair in override.values):
        yield from (
            [game.variables[name]] if name in game.variables else game.context.party_dependants
        )


def lower_overrides(step: str, emit: Emitter, before_test: Emitter) -> dict[str, Term]:
    """At the `each` loop. Gives the values for its "step" note: any count of rounds gone by."""
    builder = emit.builder
    overrides = _overrides_of(builder.cells)
    if not overrides:
        return {}
    builder.declare([_ENTERED.symbol, _TESTS.symbol])
    for override in (override for override in overrides if not override.test):
        values = _start_tallies_at(dict(override.values), emit)
        emit_if(op(Operator.NOT, _ENTERED), partial(_put_in_place, values), emit)
    emit.assign(_ENTERED, 1)
    if later := [override for override in overrides if override.test]:
        for override in later:
            is_due = op(Operator.EQ, _TESTS, override.test)
            emit_if(is_due, partial(_put_in_place, dict(override.values)), before_test)
        # It stops counting after the last, so that the solvers can merge states again.
        before_test.assign(_TESTS, op(Operator.LE, _TESTS, max(o.test for o in later)), Update.ADD)
    given = {
        name: value
        for override in overrides
        if not override.test
        for name, value in override.values
    }
    gone_by = given.get(step, given.get(f"{step}s"))
    return {"gone_by": gone_by} if isinstance(gone_by, int) else {}


def check_overrides_were_lowered(builder: Builder) -> None:
    if _overrides_of(builder.cells) and _ENTERED.symbol not in builder.declared:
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
        and not any(isinstance(statement, ir.Exit) for statement in ir.walk(emit.out))
        and not any(
            ir.FATE in s.writes()
            for procedure in builder.procedures
            for s in ir.walk(procedure.body)
        )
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
        (variable, who, _as_number(variable, initial))
        for variable, value in variables.items()
        for who, initial in enumerate(value if isinstance(value, tuple) else [value])
    ]
    for variable, who, number in given:
        emit.assign(symbols_of(variable, builder)[who], number)
        if isinstance(variable.field, Max):
            emit.assign(_last_given(variable, builder), number)
    moved = [dependant for variable in variables for dependant in variable.dependants]
    if len(variables) < len(values):
        left = values[TRAVELLERS]
        assert isinstance(left, int | tuple)
        _set_presence((1,) * left if isinstance(left, int) else left, emit)
        moved += builder.game.context.party_dependants
    _clamp_all(_bounded_by(moved, tuple(variables), builder), NOWHERE, emit)
    _check_bounds(given, emit)


def _as_number(variable: Variable, value: object) -> float:
    if isinstance(variable.field, State) and variable.field.options:
        return variable.field.options.words.index(str(value))
    assert isinstance(value, int | float)
    return value


def _check_bounds(given: Iterable[tuple[Variable, int, float]], emit: Emitter) -> None:
    for variable, who, number in given:
        for operator, bound in _bounds_of(variable, who, emit).items():
            is_ceiling = operator is Operator.MIN
            side = "more than its max" if is_ceiling else "less than its min"
            message = f"from: {variable.name} cannot be {number}, which is {side}"
            is_outside = op(Operator.GT if is_ceiling else Operator.LT, number, bound)
            if isinstance(bound, Expr):
                names = sorted(
                    {symbol.name for symbol in bound.reads if symbol.kind is ir.Storage.FIELD}
                )
                advice = f" That rests on {' and '.join(names)}, which you can give too."
                refusal = ir.Fail(f"{message}.{advice * bool(names)}", NOWHERE)
                emit.out.append(ir.If(is_outside, [ir.Note("refused", None, {"": refusal})], []))
            elif is_outside:
                raise InputError(f"{message}, {bound}.")
