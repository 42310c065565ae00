"""What a name means where it stands: a local, state, a tally, a formula, a setting or a table."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from simcore.compiler import dependencies, ir, things
from simcore.compiler.base import Compiling, Learnt
from simcore.compiler.dependencies import is_by_stage, parsed
from simcore.compiler.given import Given
from simcore.compiler.ir import FATE, Block, Expr, Term, Var
from simcore.compiler.things import Kind, Mode, Scope, TypedValue, number
from simcore.compiler.watch import Watch
from simcore.errors import canonical, quoted, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Choice, Condition, RouteSetting, Setting, is_per_traveller
from simcore.model.system import ARRIVED, LASTED, PARTY, Computed, Derived, Field, Max, State, Sum
from simcore.syntax.ast import NameExpr, Node
from simcore.syntax.parser import MAX_DEPTH
from simcore.syntax.source import Span, Text
from simcore.vector.rng import site_of

_OVER = (Mode.END, Mode.ASKED, Mode.TRIP)


class Names(Compiling):
    """Reading. `changes.py` has the writing."""

    def __init__(self, rulebook: Rulebook, given: Given, watch: Watch, learnt: Learnt) -> None:
        super().__init__(rulebook, given, watch, learnt)
        #: What sets up the state that is used, and what works out the metrics.
        self.start: Block = []
        self.finish: Block = []
        #: For each piece of state that has been used, its start for each traveller.
        self.starts: dict[str, list[Term]] = {}
        self.taken_as_fixed: set[str] = set()
        #: What a trip in stages needs from each of them.
        self.stage_names: dict[str, NameExpr] = {}
        self._metrics: dict[str, Term] = {}
        #: State from an earlier stage, which may lie outside this one's bounds.
        self.arriving: set[str] = set()
        self.is_whole_trip = False

    def python(self, function: Callable[..., object], scope: Scope, used: bool) -> Term:
        raise NotImplementedError

    def formula(self, text: Text | str | int, place: str = "") -> Node:
        return parsed(self.rulebook, text, place)

    @cached_property
    def _shipped(self) -> tuple[set[object], dict[str, Field]]:
        system = self.system.original or self.system
        texts: set[object] = {rule.text for rule in system.rules.values()}
        texts.update(v for f in system.fields for v in vars(f).values() if isinstance(v, Text))
        return texts, {f.name: f for f in system.fields}

    def is_shipped(self, text: object) -> bool:
        return bool(self.rulebook.tallies) and text in self._shipped[0]

    def field(self, name: str, scope: Scope) -> Field | None:
        if scope.is_shipped and name in self.rulebook.tallies:
            return self._shipped[1].get(name)
        return self.rulebook.fields.get(name)

    def key(self, field: Field) -> str:
        """A house rule's tally is kept apart from anything of the system's with that name."""
        is_added = isinstance(field, Sum) and field.name in self.rulebook.tallies
        return "+" * is_added + field.name

    def named(self, node: NameExpr, scope: Scope) -> TypedValue:
        name = node.name
        if name in scope.sure:
            return scope.locals[name]
        if name in scope.maybe:
            raise node.at.error(
                f"{name} may not be set here, since its let is not on every way to this line. "
                f"Write let {name} = 0 before the if or the loop, or give the local another name."
            )
        found = self._declared(node, scope)
        if name in self.rulebook.tables and scope.mode in (Mode.RULE, Mode.EFFECT):
            table = self.table_named(name)
            if found is None:
                return table
            if found.kind.name == things.NUMBER:
                kind = replace(table.kind, name=things.NUMBER_OR_TABLE)
                return TypedValue(kind, found.parts + table.parts)
        if found is None:
            raise node.at.error(self._why_unknown(name, scope))
        return found

    def table_named(self, name: str) -> TypedValue:
        return TypedValue(Kind(things.TABLE, frozenset([name])), (self.first_rows[name],))

    def _declared(self, node: NameExpr, scope: Scope) -> TypedValue | None:
        name, mode = node.name, scope.mode
        field = self.field(name, scope)
        is_formula = isinstance(field, Computed) and isinstance(field.value, Text)
        if mode is Mode.SETTINGS and (
            scope.is_still or name in self.rulebook.settings or not is_formula
        ):
            field = None
        if mode in _OVER:
            if name == ARRIVED:
                return number(ir.op(ir.Operator.EQ, Var(FATE), 0))
            if name == repr(FATE):
                return number(Var(FATE))
            if name not in scope.reading:
                field = self.rulebook.derived.get(name, field)
            if field and (field.help or mode is Mode.END):
                return number(self._at_end(field, node, scope))
            field = None
        is_own_bound = name in scope.reading[:1] and isinstance(field, State)
        if field and not isinstance(field, Derived) and not is_own_bound:
            return self.read(field, node, scope)
        setting = self.rulebook.settings.get(name)
        if setting and not isinstance(setting, Condition | RouteSetting):
            return self.setting(setting, node.at, scope)
        if self.system.prepare and name in self.given.prepared:
            return number(self.given.term(name, 0, node.at))
        if name in ("traveller", "traveler") and PARTY in self.rulebook.settings:
            return number(
                self.for_anyone(scope, node.at, lambda who: ir.op(ir.Operator.ADD, who, 1))
            )
        if mode in _OVER and name in self.system.fates:
            return number(ir.op(ir.Operator.EQ, Var(FATE), [*self.system.fates].index(name) + 1))
        if mode in _OVER and name == LASTED and name not in self.rulebook.names:
            length = replace(node, name=self.rulebook.duration)
            return self._declared(length, replace(scope, cut_off=True))
        return None

    def _why_unknown(self, name: str, scope: Scope) -> str:
        book = self.rulebook
        if scope.mode is Mode.SETTINGS and name in book.fields:
            return f"{name} changes as the journey goes on. Here a formula can use only settings."
        if name in book.metrics:
            return f"{name} is a result, worked out at the end, so no rule can read it."
        if isinstance(book.settings.get(name), Condition):
            return f"{name} is a choice. To ask the players, write choose {name}."
        if name in book.system.rules and scope.mode not in _OVER:
            return f"{name} is a rule. For what it gives back, write {name}()."
        if name in book.system.fates:
            return f"{name} is a fate, which no rule can read. To end so, write stop {name}."
        options = (w for s in book.settings.values() if isinstance(s, Choice) for w in s.choices)
        if name in map(canonical, options):
            return f'unknown name {quoted(name)}. An option goes in quotes: "{name}".'
        if name in (canonical(row.result) for table in book.tables.values() for row in table.rows):
            return f'unknown name {quoted(name)}. A result goes in quotes: "{name}".'
        if re.fullmatch(r"\w+d\d+", name) and name.rpartition("d")[0] in {*book.names, *scope.sure}:
            return "to count dice by a name, put it in brackets: ({})d{}.".format(
                *name.rsplit("d", 1)
            )
        numbers = [n for n, s in book.settings.items() if not isinstance(s, Condition)]
        fields = [
            f.name for f in book.fields.values() if f.help and scope.mode is not Mode.SETTINGS
        ]
        known = [*scope.sure, *(book.metrics if scope.mode in _OVER else ()), *fields, *numbers]
        return unknown("name", name, dict.fromkeys(known))

    # Travellers

    def travellers(self, at: Span) -> range:
        if PARTY not in self.rulebook.settings:
            raise at.error(f"travellers need a setting {PARTY}. Add {PARTY} = 4 under [settings].")
        if isinstance(self.rulebook.fields.get(PARTY), State):
            raise at.error(
                f"{PARTY} is the number who set out, so it cannot be state too. Take it out of "
                "[state], and write remove traveller for one who leaves: travellers is how many "
                "are left."
            )
        return range(self.given.party)

    def for_anyone(self, scope: Scope, at: Span, own: Callable[[Term], Term]) -> Term:
        """The value for the traveller in view, or else the highest."""
        if scope.who is not None:
            return own(scope.who)
        return self.over_travellers("max", scope, at, own)

    def over_travellers(
        self, sign: str, scope: Scope, at: Span, own: Callable[[Term], Term]
    ) -> Term:
        party = self.travellers(at)
        self.grow(at, len(party))
        return self.folded(sign, [partial(own, who) for who in party], at, scope)

    # Settings

    def setting(self, setting: Setting, at: Span, scope: Scope) -> TypedValue:
        if isinstance(setting, Choice):
            kind = Kind(things.WORD, frozenset(setting.choices))
            return TypedValue(kind, (self.setting_term(setting, at, scope, self.word),))
        return number(self.setting_term(setting, at, scope, lambda value: value + 0))

    def setting_term(
        self, setting: Setting, at: Span, scope: Scope, read: Callable[..., float]
    ) -> Term:
        if not is_per_traveller(setting):
            return self.given.term(setting.name, 0, at, read)
        if scope.who is None and read == self.word:
            raise at.error(f"each traveller has their own {setting.name}. Use for each traveller:.")
        each = [self.given.term(setting.name, who, at, read) for who in self.travellers(at)]
        return self.for_anyone(scope, at, lambda who: ir.pick(each, who))

    # Fields

    def read(self, field: Field, node: Node, scope: Scope) -> TypedValue:
        if isinstance(field, Computed):
            return self._computed(field, node, scope)
        if isinstance(field, State) and field.per_traveller:
            return number(
                self.for_anyone(scope, node.at, lambda who: self.own(field, who, node.at))
            )
        return number(self.own(field, 0, node.at))

    def keys(self, field: Field, at: Span) -> list[ir.Symbol]:
        """The field's columns, which are set up on first use."""
        key = self.key(field)
        is_each = isinstance(field, State) and field.per_traveller
        kind = ir.Storage.FIELD if key == field.name else ir.Storage.HOUSE_TALLY
        keys = (
            [ir.field(key, who) for who in self.travellers(at)]
            if is_each
            else [ir.Symbol(field.name, kind)]
        )
        if key not in self.starts:
            owners = list(self.travellers(at)) if is_each else [None]
            self.starts[key] = [self._start(field, who) for who in owners]
            self.start += map(ir.Assign, keys, self.starts[key])
            # Only now, since a bound can read other state, whose own bound reads this.
            if isinstance(field, State) and (field.floor, field.ceiling) != (None, None):
                scope = Scope(self.main, self.start)
                self.starts[key] = [
                    bounded(start, self.limits(field, who, scope))
                    for start, who in zip(self.starts[key], owners, strict=True)
                ]
                self.start += map(ir.Assign, keys, self.starts[key])
        return keys

    def own(self, field: Field, who: Term, at: Span) -> Term:
        keys = self.keys(field, at)
        if self.is_fixed(field):
            self.taken_as_fixed.add(field.name)
            return ir.pick(self.starts[field.name], who)
        term = ir.pick(list(map(Var, keys)), who) if isinstance(who, Expr) else Var(keys[int(who)])
        if isinstance(field, State) and field.name in self.arriving:
            self.arriving.remove(field.name)  # its bounds may read it in turn
            term = bounded(term, self.limits(field, who, Scope(self.main, [])))
            self.arriving.add(field.name)
        return term

    def is_fixed(self, field: Field) -> bool:
        return (
            isinstance(field, State)
            and not (
                self.is_checking or self.system.procedure or field.name in self.learnt.changing
            )
            and not any(isinstance(start, Expr) for start in self.starts[field.name])
        )

    def _start(self, field: Field, who: int | None) -> Term:
        if not isinstance(field, State):
            return 0
        site = site_of(f"start of {field.name}", who or 0)
        node = self.formula(field.start, f"the start of {field.name}")
        scope = Scope(self.main, self.start, Mode.SETTINGS, who, site)
        return self.counted(self.number(node, scope), node.at)

    def limits(self, state: State, who: Term | None, scope: Scope) -> dict[str, Term]:
        """What holds it down, under "min", and then what holds it up, under "max"."""
        inner = scope.apart(0, who=who if state.per_traveller else None, reading=(state.name,))
        inner.is_still = "a bound cannot roll dice, or play a rule."
        limits = {}
        for sign, bound in (("min", state.ceiling), ("max", state.floor)):
            if bound is not None:
                node = self.formula(bound, f"a bound of {state.name}")
                inner.is_shipped = self.is_shipped(bound)
                limits[sign] = self.counted(self.number(node, inner), node.at)
        return limits

    def counted(self, term: Term, at: Span) -> Term:
        """State and tallies are whole numbers."""
        if _has_fraction(term):
            raise at.error("counts are whole numbers. Use // to divide and round down.")
        return ir.op(ir.Operator.WHOLE, term, at=at)

    def _computed(self, field: Computed, node: Node, scope: Scope) -> TypedValue:
        text = field.value
        if not isinstance(text, Text):
            return number(self.python(text, scope, used=True))
        if field.name in scope.reading or len(scope.reading) > MAX_DEPTH:
            raise node.at.error(f"the formula {field.name} is worked out from itself. Use a rule.")

        def read(who: Term | None) -> TypedValue:
            site = self.site(node, scope, f" {who}" if scope.who is None else "")
            inner = scope.apart(site, who=who, is_shipped=self.is_shipped(text))
            inner.reading = (*(scope.reading or [""]), field.name)
            inner.mode = Mode.END if scope.mode is Mode.ASKED else scope.mode
            return self.thing(self.formula(text), inner)

        if not field.per_traveller or scope.who is not None:
            return read(scope.who)
        return number(
            self.for_anyone(
                scope, node.at, lambda who: read(who).as_a(things.NUMBER, node.at).parts[0]
            )
        )

    def _at_end(self, field: Field, node: NameExpr, scope: Scope) -> Term:
        name = field.name
        if self.is_whole_trip and not self._is_worked_out_once(field):
            self.stage_names[name] = node
            term: Term = Var(stage_total(name))
        elif isinstance(field, Derived):
            term = self._metric(field, node, scope)
        else:
            term = self.read(field, node, scope).as_a(things.NUMBER, node.at).parts[0]
        if name in self.rulebook.times and self.system.fates and not scope.cut_off:
            return ir.op(ir.Operator.SELECT, Var(FATE), float("inf"), term)
        return term

    def _is_worked_out_once(self, field: Field) -> bool:
        text = getattr(field, "formula", getattr(field, "value", None))
        if not isinstance(text, str | Text) or field.name in self.system.stages.joined:
            return False
        tree = self.formula(text)
        is_played = any(map(dependencies.is_played, dependencies.expanded(self.rulebook, tree)))
        return not (is_played or is_by_stage(self.rulebook, tree, field.name))

    def _metric(self, field: Derived, node: NameExpr, scope: Scope) -> Term:
        """Any dice in it are rolled once, however many figures read it."""
        name = field.name
        if name not in self._metrics:
            if len(scope.reading) > MAX_DEPTH:
                raise node.at.error(f"metrics rest on each other more than {MAX_DEPTH} deep.")
            inner = Scope(self.main, self.finish, Mode.END, site=site_of(f"metric {name}"))
            inner.reading, inner.cut_off = (
                (*(scope.reading or [""]), name),
                name in self.rulebook.times,
            )
            inner.is_shipped = self.is_shipped(field.formula)
            self._metrics[name] = self.number(
                self.formula(field.formula, f"the metric {name}"), inner
            )
        term = self._metrics[name]
        self.grow(node.at, term.size if isinstance(term, Expr) else 0)
        return term


def bounded(term: Term, limits: dict[str, Term]) -> Term:
    for sign, limit in limits.items():
        term = ir.op(ir.Operator(sign), term, limit)
    return term


def stage_total(name: str) -> ir.Symbol:
    return ir.internal(f"total_{name}")


def is_tally(field: Field | None) -> bool:
    return isinstance(field, Sum | Max)


def _has_fraction(term: Term) -> bool:
    if not isinstance(term, ir.Op):
        return isinstance(term, float) and not term.is_integer()
    parts = term.operands[term.operator == "if" :]
    return term.operator == "/" or (
        term.operator in ("+", "-", "*", "min", "max", "abs", "if")
        and any(map(_has_fraction, parts))
    )
