"""Drawing a result from a table, or a card from a deck."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np

from simcore.compiler import ir, things
from simcore.compiler.changes import Changes
from simcore.compiler.ir import Term, Var
from simcore.compiler.things import UNKNOWN, Kind, Scope, TypedValue, number
from simcore.dice.pools import MAX_SPAN, Pool
from simcore.errors import unknown
from simcore.syntax.ast import NameExpr, Node
from simcore.syntax.source import Span
from simcore.tables.table import Row, Table

MAX_CARDS = 1_000
_PARTS_OF_A_PILE = 12


class Drawing(Changes):
    def table(self, node: Node, scope: Scope) -> TypedValue:
        """Where only a table makes sense, its name beats any other but a local's."""
        if isinstance(node, NameExpr) and node.name not in scope.maybe | scope.sure:
            if node.name in self.rulebook.tables:
                return self.table_named(node.name)
            if node.name not in self.rulebook.fields:
                raise node.at.error(unknown("table", node.name, self.rulebook.tables))
        return self.thing(node, scope).as_a(things.TABLE, node.at)

    def table_and_number(self, table: Node, amount: Node, scope: Scope) -> tuple[TypedValue, Term]:
        readings = [partial(self.table, table, scope), partial(self.thing, amount, scope)]
        found, second = self.in_order(readings, scope)
        return found, self.counted(second.as_a(things.NUMBER, amount.at).parts[0], amount.at)

    def for_table(
        self, of: TypedValue, at: Span, scope: Scope, do: Callable[[Table, Scope], TypedValue]
    ) -> TypedValue:
        """`do` for whichever table a table, or a result, turns out to be of."""
        among = sorted(of.kind.among, key=self.first_rows.__getitem__)
        self.tables_used.update(among)

        def one_of(names: list[str], scope: Scope) -> TypedValue:
            if len(names) == 1:
                return do(self.rulebook.tables[names[0]], scope)
            low, high = names[: len(names) // 2], names[len(names) // 2 :]
            is_low = ir.op(ir.Operator.LT, of.parts[0], self.first_rows[high[0]])
            return self.either(
                is_low, [lambda s: one_of(low, s), lambda s: one_of(high, s)], at, scope
            )

        return one_of(among, scope) if among else things.SOMETHING

    def result(self, table: Table, row: Term, modifier: Term = 0) -> TypedValue:
        return TypedValue(Kind(things.RESULT, frozenset([table.name])), (row, modifier))

    def row_for(self, table: Table, total: Term) -> Term:
        first = self.first_rows[table.name]
        if table.dice:
            return ir.RowAt(table.name, first, total)
        place = ir.op(ir.Operator.MAX, ir.op(ir.Operator.MIN, total, len(table.rows)), 1)
        return ir.op(ir.Operator.ADD, place, first - 1)

    def draw(self, of: TypedValue, modifier: Term, node: Node, scope: Scope) -> TypedValue:
        site, at = self.site(node, scope), node.at
        if scope.is_still:
            raise at.error(scope.is_still)
        modifier = self.held(modifier, scope)

        def drawn(table: Table, scope: Scope) -> TypedValue:
            name, first = table.name, self.first_rows[table.name]
            row = Var(self.temporary(scope))
            if not table.dice:
                words = f"{name} has no dice, so it cannot be rolled on. Write take {name}[1]."
                if len(of.kind.among) == 1:
                    raise at.error(words)
                return self.result(table, ir.Fail(words, at))
            if modifier == 0 and not (table.deck or self.watch.tells):
                scope.out.append(ir.Draw(row.symbol, ir.TableDice(name, first), (), site, at))
                return self.result(table, row)
            if table.deck:
                total = self._dealt(table, site, at, scope)
            else:
                total = Var(self.temporary(scope))
                scope.out.append(ir.Draw(total.symbol, ir.TableDice(name), (), site, at))
            scope.out.append(
                ir.Assign(
                    row.symbol, self.row_for(table, ir.op(ir.Operator.ADD, total, modifier, at=at))
                )
            )
            self.tell(
                scope,
                "draw",
                name,
                total=total,
                modifier=modifier,
                row=ir.op(ir.Operator.SUB, row, first),
            )
            return self.result(table, row, modifier)

        return self.for_table(of, at, scope, drawn)

    def shuffle(self, node: Node, scope: Scope) -> None:
        def shuffled(table: Table, scope: Scope) -> TypedValue:
            if not table.deck:
                raise node.at.error(f"{table.name} is not a deck. Add deck = true to the table.")
            scope.out += [ir.Assign(key, 0) for key, _, _ in self._piles(table, node.at)]
            self.tell(
                scope,
                "say",
                ((f"The {table.name.replace('_', ' ')} deck is shuffled",), frozenset()),
            )
            return number(0)

        self.changed_by.add(scope.procedure)
        self.for_table(self.table(node, scope), node.at, scope, shuffled)

    def _piles(self, table: Table, at: Span) -> list[tuple[ir.Symbol, int, int]]:
        """For each run of like cards: what counts those dealt, one's total, and how many."""
        assert table.dice
        is_apart = table.name in self.rulebook.modified_tables or self.watch.tells
        rows = [table.rows[place] for place in table.row_at(np.array(table.dice.totals))]
        cards = _alike_together(list(zip(table.dice.totals, table.dice.ways, rows, strict=True)))
        likeness = [total if is_apart else self._likeness(table, row) for total, _, row in cards]
        runs = [list(run) for _, run in groupby(range(len(cards)), likeness.__getitem__)]
        if len(runs) > MAX_CARDS or table.dice.all_ways > MAX_SPAN:
            raise at.error(f"a deck has at most {MAX_SPAN:,} cards, of {MAX_CARDS:,} kinds.")
        piles = [
            (
                ir.Symbol(f"dealt {table.name} {run[0]}", ir.Storage.DECK),
                cards[run[0]][0],
                sum(cards[i][1] for i in run),
            )
            for run in runs
        ]
        if piles[0][0].name not in self.starts:
            self.starts[piles[0][0].name] = [0]
            self.start += [ir.Assign(key, 0) for key, _, _ in piles]
        self.grow(at, _PARTS_OF_A_PILE * len(piles))
        return piles

    def _likeness(self, table: Table, row: Row) -> object:
        """Cards that no rule can tell apart are counted together, which keeps the states few."""
        is_named = table.name in self.learnt.named
        return (
            row
            if table.name in self.watch.tables
            else (row.result * is_named, row.effect, row.worth)
        )

    def _dealt(self, table: Table, site: int, at: Span, scope: Scope) -> Var:
        """The total of a card, picked evenly from those that are left."""
        assert table.dice
        self.changed_by.add(scope.procedure)
        piles, cards = self._piles(table, at), table.dice.all_ways
        dealt, place, total = (Var(self.temporary(scope)) for _ in range(3))
        out = scope.out
        out.append(ir.Assign(dealt.symbol, 0))
        out += [ir.Assign(dealt.symbol, Var(key), ir.Update.ADD) for key, _, _ in piles]
        again = [ir.Assign(key, 0) for key in (dealt.symbol, *(key for key, _, _ in piles))]
        out.append(ir.If(ir.op(ir.Operator.EQ, dealt, cards), list(again), []))
        out.append(
            ir.Draw(place.symbol, Pool(), (1, ir.op(ir.Operator.SUB, cards, dealt), 1), site, at)
        )
        # The card lies beyond some of the piles, and in the next.
        out.append(ir.Assign(total.symbol, 0))
        beyond_last: Term = 1
        for key, _, count in piles[:-1]:
            out.append(
                ir.Assign(place.symbol, ir.op(ir.Operator.SUB, Var(key), count), ir.Update.ADD)
            )
            beyond = self.held(ir.op(ir.Operator.GT, place, 0), scope)
            out.append(ir.Assign(key, ir.op(ir.Operator.SUB, beyond_last, beyond), ir.Update.ADD))
            out.append(ir.Assign(total.symbol, beyond, ir.Update.ADD))
            beyond_last = beyond
        out.append(ir.Assign(piles[-1][0], beyond_last, ir.Update.ADD))
        out.append(ir.Assign(total.symbol, ir.lookup([face for _, face, _ in piles], 0, total)))
        return total

    def of_rows(self, result: TypedValue, read: Callable[[Table, Row], float]) -> Term:
        """A number that each row has."""
        tables = [t for name, t in self.rulebook.tables.items() if name in result.kind.among]
        if not tables:
            return UNKNOWN
        first = self.first_rows[tables[0].name]
        numbers: list[float] = []
        for table in tables:
            numbers += numbers[-1:] * (self.first_rows[table.name] - first - len(numbers))
            numbers += [read(table, row) for row in table.rows]
        return ir.lookup(numbers, first, result.parts[0])


def _alike_together(cards: list[tuple[int, int, Row]]) -> list[tuple[int, int, Row]]:
    """In one order however finely they are told apart, so that the same luck deals the same."""
    firsts: dict[object, int] = {}

    def place(card: tuple[int, int, Row]) -> list[int]:
        total, _, row = card
        kinds = [(row.effect, row.worth), (row.effect, row.worth, row.result)]
        return [firsts.setdefault(kind, total) for kind in kinds]

    return sorted(cards, key=place)
