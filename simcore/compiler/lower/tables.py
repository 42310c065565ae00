"""Lowering tables: drawing a result, dealing a card from a deck, and doing a row's effect."""

from collections.abc import Callable, Hashable
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from simcore.compiler import ir, tree
from simcore.compiler.check.expressions import no_dice
from simcore.compiler.ir import DType, Operator, Term, Update, Var, op
from simcore.compiler.lower.builder import (
    Builder,
    Emitter,
    Terms,
    emit_binary_search,
    emit_call,
    lower,
    lower_block,
    lower_expression,
    lower_in_order,
    lower_statement,
    procedure_for,
    scalar,
)
from simcore.compiler.tree import Function, Type, TypedBlock
from simcore.dice.pools import MAX_SPAN, Pool
from simcore.syntax.source import Span
from simcore.tables.table import Row, Table
from simcore.vector.rng import site_of

MAX_CARDS = 1_000
_NODES_PER_PILE = 12


def _for_table(
    row: Term, type: Type, do: Callable[[Table, Emitter], Terms], emit: Emitter
) -> Terms:
    """`do` for whichever of the type's tables has this row."""
    tables = emit.builder.game.context.tables_of(type)
    cases = [(emit.builder.first_rows[table.name], partial(do, table)) for table in tables]
    return emit_binary_search(row, cases, emit) if cases else (0, 0)


def _row_for(table: Table, total: Term, builder: Builder) -> Term:
    first = builder.first_rows[table.name]
    if table.dice:
        return ir.RowAt(table.name, first, total)
    place = op(Operator.MAX, op(Operator.MIN, total, len(table.rows)), 1)
    return op(Operator.ADD, place, first - 1)


@lower_expression.register
def _index(node: tree.TableIndex, emit: Emitter) -> Terms:
    (of,), (index,) = lower_in_order(node.operands, emit)

    def result(table: Table, emit: Emitter) -> Terms:
        if node.rows is None:
            return _row_for(table, index, emit.builder), 0
        rows, first = node.rows[table.name], emit.builder.first_rows[table.name]
        words = range(min(rows, default=0), max(rows, default=0) + 1)
        return ir.lookup([first + rows.get(word, 0) for word in words], words[0], index), 0

    return _for_table(of, node.type, result, emit)


@lower_expression.register
def _draw(node: tree.TableDraw, emit: Emitter) -> Terms:
    of, modifier = (term for value in lower_in_order(node.operands, emit) for term in value)
    drawn = partial(draw, emit.hold(modifier), emit.site_for(node.site), node.at)
    return _for_table(of, node.type, drawn, emit)


def draw(modifier: Term, site: int, at: Span, table: Table, emit: Emitter) -> Terms:
    name, first, row = table.name, emit.builder.first_rows[table.name], emit.temporary()
    if not table.dice:
        return ir.Fail(no_dice(name), at), 0
    if modifier == 0 and not (table.deck or emit.builder.watch.tells):
        emit.out.append(ir.Draw(row.symbol, ir.TableDice(name, first), (), site, at))
        return row, 0
    if table.deck:
        total = _deal(table, site, at, emit)
    else:
        total = emit.temporary()
        emit.out.append(ir.Draw(total.symbol, ir.TableDice(name), (), site, at))
    emit.assign(row, _row_for(table, op(Operator.ADD, total, modifier, at=at), emit.builder))
    emit.tell("draw", name, total=total, modifier=modifier, row=op(Operator.SUB, row, first))
    return row, modifier


# Effects


@lower_statement.register
def _take(node: tree.TypedTake, emit: Emitter) -> None:
    row, site = lower(node.result, emit)[0], emit.site_for(node.site, " taken")

    def taken(table: Table, emit: Emitter) -> Terms:
        take(node.effects[table.name], row, site, node.at, emit)
        return ()

    _for_table(row, node.result.type, taken, emit)


def take(effects: Function, row: Term, site: int, at: Span, emit: Emitter) -> None:
    callee = procedure_for(effects, at, emit)
    emit_call(callee, [(ir.internal("row", callee.procedure), row)], site, at, emit)
    emit.tell("close")


@lower_statement.register
def _effects(node: tree.TableEffects, emit: Emitter) -> None:
    builder, name, first = emit.builder, node.table, emit.builder.first_rows[node.table]
    row: Term = Var(ir.internal("row", emit.procedure), DType.INT)
    place = op(Operator.SUB, row, first)

    def effect(block: TypedBlock, site: int) -> ir.Block:
        inner, size = emit.copy([], emit.who, site), builder.own_size
        outer, builder.current_effect = builder.current_effect, id(block)
        lower_block(block, inner)
        builder.current_effect = outer
        emit.procedure.steps = builder.cost(emit.procedure.steps, size)
        return inner.out

    if name in builder.watch.tables:
        emit.out.append(ir.Note("row", name, {"row": place}))
    emit.tell("take", name, row=place)
    emit.out += effect(node.common, site_of("any row"))
    cases = [(first + row.first, first + row.last, effect(row.body, 0)) for row in node.rows]
    if (muted := builder.cells.muted_row(name)) != -1:
        past = cases[-1][1] + 1
        row = emit.hold(op(Operator.SELECT, op(Operator.EQ, place, muted), past, row))
        cases.append((past, past, []))
    emit.out.append(ir.Switch(row, cases))


# Decks


class _Pile(NamedTuple):
    """Cards that no rule can tell apart. Counting them together keeps the states few."""

    dealt: Var
    #: The total of one of them.
    total: int
    size: int


def _piles(table: Table, at: Span, builder: Builder) -> list[_Pile]:
    assert table.dice
    is_by_total = table.name in builder.book.modified_tables or builder.watch.tells
    is_by_words = table.name in builder.tables_read_as_words or bool(builder.book.system.procedure)
    rows = [table.rows[place] for place in table.row_at(np.array(table.dice.totals))]
    cards = _sorted_by_mechanics(list(zip(table.dice.totals, table.dice.ways, rows, strict=True)))

    def likeness(place: int) -> Hashable:
        total, _, row = cards[place]
        if is_by_total or table.name in builder.watch.tables:
            return total if is_by_total else row
        return _mechanics(row), row.result * is_by_words

    runs = [list(run) for _, run in groupby(range(len(cards)), likeness)]
    if len(runs) > MAX_CARDS or table.dice.all_ways > MAX_SPAN:
        raise at.error(f"a deck has at most {MAX_SPAN:,} cards, of {MAX_CARDS:,} kinds.")
    symbols = [ir.Symbol(f"dealt {table.name} {run[0]}", ir.Storage.DECK) for run in runs]
    builder.declare(symbols)
    builder.grow(at, _NODES_PER_PILE * len(runs))
    return [
        _Pile(Var(symbol, DType.INT), cards[run[0]][0], sum(cards[place][1] for place in run))
        for symbol, run in zip(symbols, runs, strict=True)
    ]


def _mechanics(row: Row) -> Hashable:
    """All of a row but its words and its roll."""
    return row.effect, row.worth, row.values


def _sorted_by_mechanics(cards: list[tuple[int, int, Row]]) -> list[tuple[int, int, Row]]:
    """The order is the same for any grouping into piles, so one seed deals the same cards."""
    firsts: dict[Hashable, int] = {}

    def place(card: tuple[int, int, Row]) -> list[int]:
        total, _, row = card
        return [
            firsts.setdefault(key, total)
            for key in (_mechanics(row), (_mechanics(row), row.result))
        ]

    return sorted(cards, key=place)


def _deal(table: Table, site: int, at: Span, emit: Emitter) -> Var:
    """The total of a card, picked evenly from those that are left."""
    assert table.dice
    piles, cards = _piles(table, at, emit.builder), table.dice.all_ways
    dealt, place, total = (emit.temporary() for _ in range(3))
    emit.assign(dealt, 0)
    for pile in piles:
        emit.assign(dealt, pile.dealt, Update.ADD)
    reshuffle: ir.Block = [
        ir.Assign(counter.symbol, 0) for counter in (dealt, *(p.dealt for p in piles))
    ]
    emit.out.append(ir.If(op(Operator.EQ, dealt, cards), reshuffle, []))
    emit.out.append(ir.Draw(place.symbol, Pool(), (1, op(Operator.SUB, cards, dealt), 1), site, at))
    # The card lies beyond some of the piles, and in the next.
    emit.assign(total, 0)
    beyond_last: Term = 1
    for pile in piles[:-1]:
        emit.assign(place, op(Operator.SUB, pile.dealt, pile.size), Update.ADD)
        beyond = emit.hold(op(Operator.GT, place, 0))
        emit.assign(pile.dealt, op(Operator.SUB, beyond_last, beyond), Update.ADD)
        emit.assign(total, beyond, Update.ADD)
        beyond_last = beyond
    emit.assign(piles[-1].dealt, beyond_last, Update.ADD)
    emit.assign(total, ir.lookup([pile.total for pile in piles], 0, total))
    return total


@lower_statement.register
def _shuffle(node: tree.TypedShuffle, emit: Emitter) -> None:
    def shuffled(table: Table, emit: Emitter) -> Terms:
        for pile in _piles(table, node.at, emit.builder):
            emit.assign(pile.dealt, 0)
        emit.tell("say", ((f"The {table.name.replace('_', ' ')} deck is shuffled",), frozenset()))
        return ()

    _for_table(scalar(node.table, emit), node.table.type, shuffled, emit)
