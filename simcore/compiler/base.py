"""What all of compiling shares, and what one pass over the rules learns for the next."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, reduce
from itertools import accumulate

from simcore.compiler import ir
from simcore.compiler.given import Given
from simcore.compiler.ir import Expr, Procedure, Term, Var
from simcore.compiler.things import NUMBER, WIDTH, Kind, Scope, TypedValue, number
from simcore.compiler.watch import Watch
from simcore.errors import canonical
from simcore.model.rulebook import Rulebook
from simcore.syntax.ast import Node
from simcore.syntax.source import Span
from simcore.vector.rng import site_of

MAX_SIZE = 300_000


@dataclass
class Learnt:
    """A pass assumes the least, and is made again for as long as it finds more."""

    #: State that some rule changes. The rest is a plain number, and folds away.
    changing: set[str] = field(default_factory=set)
    #: What each local holds, and what each rule gives back.
    kinds: dict[Hashable, Kind] = field(default_factory=dict)
    #: The tables whose results some rule tells apart by their words.
    named: set[str] = field(default_factory=set)
    is_stale: bool = False


class Compiling(ABC):
    def __init__(self, rulebook: Rulebook, given: Given, watch: Watch, learnt: Learnt) -> None:
        self.rulebook, self.system = rulebook, rulebook.system
        self.given, self.watch, self.learnt = given, watch, learnt
        #: With no settings, every branch is read, to find its mistakes.
        self.is_checking = not given.cells
        self.main = Procedure("", 0, 0)
        self.procedures: list[Procedure] = []
        #: Those that change state or a tally, and the tables that are rolled on or read.
        self.changed_by: set[Procedure] = set()
        self.tables_used: set[str] = set()
        self.main_loops: dict[Span, str] = {}
        self._size = self._temporaries = 0
        #: How much the rule being compiled has come to, without the rules that it plays.
        self.own_size = 0
        self._words: dict[str, int] = {}

    @abstractmethod
    def thing(self, node: Node, scope: Scope) -> TypedValue: ...

    @abstractmethod
    def play(
        self, name: str, values: Sequence[TypedValue], node: Node, scope: Scope, used: bool
    ) -> TypedValue:
        """A rule is played. With `used`, it must give something back."""

    def number(self, node: Node, scope: Scope) -> Term:
        return self.thing(node, scope).as_a(NUMBER, node.at).parts[0]

    @cached_property
    def first_rows(self) -> dict[str, int]:
        """Rows are numbered on from one table to the next."""
        tables = self.rulebook.tables
        return dict(
            zip(tables, accumulate((len(t.rows) for t in tables.values()), initial=0), strict=False)
        )

    def word(self, words: str) -> int:
        return self._words.setdefault(canonical(words), len(self._words))

    def site(self, node: Node, scope: Scope, more: str = "") -> int:
        return site_of(node.site[0] + more, node.site[1], scope.site)

    def grow(self, at: Span, size: int = 1) -> None:
        self._size += size
        self.own_size += size
        if self._size > MAX_SIZE:
            raise at.error(
                f"written out, these rules come to more than {MAX_SIZE:,} parts. Simplify the "
                "formulas that use each other, or take a smaller party."
            )

    def temporary(self, scope: Scope) -> ir.Symbol:
        self._temporaries += 1
        return ir.temporary(self._temporaries, scope.procedure)

    def held(self, term: Term, scope: Scope, place: int | None = None) -> Term:
        """The term's value now, whatever changes after."""
        if not isinstance(term, Expr) or (
            isinstance(term, Var)
            and term.symbol.kind in (ir.Storage.TEMPORARY, ir.Storage.INTERNAL)
        ):
            return term
        name = self.temporary(scope)
        scope.out.insert(len(scope.out) if place is None else place, ir.Assign(name, term))
        return Var(name)

    def all_held(self, thing: TypedValue, scope: Scope, place: int | None = None) -> TypedValue:
        return TypedValue(thing.kind, tuple(self.held(part, scope, place) for part in thing.parts))

    def in_turn(self, nodes: Sequence[Node], scope: Scope) -> list[TypedValue]:
        return self.in_order([partial(self.thing, node, scope) for node in nodes], scope)

    def in_order(
        self, readings: Iterable[Callable[[], TypedValue]], scope: Scope
    ) -> list[TypedValue]:
        """Left to right: a rule that is played for one cannot change what was read before it."""
        things: list[TypedValue] = []
        for read in readings:
            mark = len(scope.out)
            thing = read()
            if not all(isinstance(s, ir.Draw) for s in scope.out[mark:]):
                things = [self.all_held(earlier, scope, mark) for earlier in things]
            elif len(scope.out) > mark:  # so that the solver can forget the dice thrown so far
                things = [self.all_held(t, scope, mark) if _rests_on_dice(t) else t for t in things]
            things.append(thing)
        return things

    def folded(
        self, sign: str, readings: Iterable[Callable[[], Term]], at: Span, scope: Scope
    ) -> Term:
        """The numbers joined by an operator, each as soon as it is read."""

        def joined(first: Term, second: Callable[[], Term]) -> Term:
            both = self.in_order([lambda: number(first), lambda: number(second())], scope)
            return ir.op(ir.Operator(sign), *(thing.parts[0] for thing in both), at=at)

        first, *others = readings
        return reduce(joined, others, first())

    def either(
        self, test: Term, sides: Sequence[Callable[[Scope], TypedValue]], at: Span, scope: Scope
    ) -> TypedValue:
        """The first side where the test holds, and else the second. Only that side is played."""
        if not (isinstance(test, Expr) or self.is_checking):
            return sides[0 if test else 1](scope)
        scopes = [scope.inner(), scope.inner()]
        things = [side(inner) for side, inner in zip(sides, scopes, strict=True)]
        kind = things[0].kind.joined(things[1].kind, at)
        pairs = list(zip(*(thing.as_a(kind.name, at).parts for thing in things), strict=True))
        if not (scopes[0].out or scopes[1].out):
            return TypedValue(kind, tuple(ir.op(ir.Operator.SELECT, test, a, b) for a, b in pairs))
        parts: list[Term] = []
        for pair in pairs:
            if pair[0] == pair[1] and not isinstance(pair[0], Expr):
                parts.append(pair[0])
                continue
            parts.append(name := Var(self.temporary(scope)))
            for inner, term in zip(scopes, pair, strict=True):
                inner.out.append(ir.Assign(name.symbol, term))
        scope.out.append(ir.If(test, scopes[0].out, scopes[1].out))
        return TypedValue(kind, tuple(parts))

    def kind_of(self, key: Hashable, kind: Kind, at: Span, was_read: bool) -> Kind:
        """What can hold all that has been put under this key, in any pass."""
        known = self.learnt.kinds.get(key)
        wider = self.learnt.kinds[key] = known.joined(kind, at) if known else kind
        self.learnt.is_stale |= was_read and wider != known
        return wider


def _rests_on_dice(thing: TypedValue) -> bool:
    return any(name.kind is ir.Storage.TEMPORARY for name in ir.reads(*thing.parts))


def stored(name: str, kind: Kind, procedure: Procedure) -> TypedValue:
    """A local."""
    names = (name + "'" * part for part in range(WIDTH[kind.name]))
    return TypedValue(kind, tuple(Var(ir.local(own, procedure)) for own in names))


def keys_of(thing: TypedValue) -> list[ir.Symbol]:
    return [part.symbol for part in thing.parts if isinstance(part, Var)]
