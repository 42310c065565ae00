"""A rulebook is a game with any house rules laid over it. It gives each setting its value."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from simcore.errors import InputError, canonical, located, marked, pick, unknown
from simcore.model.schema import amended, effects_in, with_wipe_out
from simcore.model.settings import (
    Choice,
    Condition,
    Flag,
    Number,
    Options,
    RouteSetting,
    Setting,
    is_per_traveller,
    written,
)
from simcore.model.system import ARRIVED, PARTY, Derived, Field, Max, Repeat, State, Sum, System
from simcore.syntax.ast import (
    AssignStmt,
    CallExpr,
    CallStmt,
    Formula,
    IndexExpr,
    MemberExpr,
    NameExpr,
    Node,
    NumberExpr,
    OpExpr,
    RollStmt,
    ShuffleStmt,
    StmtList,
    WhileStmt,
    walk,
)
from simcore.syntax.parser import parse_formula, parse_rule
from simcore.syntax.source import Text
from simcore.tables.build import build_table
from simcore.tables.house import HouseRules
from simcore.tables.table import Draft, Row, Table

MAX_TABLES = 500


@dataclass(frozen=True, eq=False)
class Rulebook:
    system: System
    tables: Mapping[str, Table] = field(default_factory=dict)
    #: Defaults that house rules have changed.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: The files laid over the system, and what was assumed in reading them.
    sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: The house rules among those, as they were read.
    layers: tuple[HouseRules, ...] = ()
    #: The tables that have worths, or replace one that had.
    rated: frozenset[str] = frozenset()
    #: For a table whose ranges differ between the scenarios of a batch, each scenario's version.
    versions: Mapping[str, tuple[Table, ...]] = field(default_factory=dict)

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return {setting.name: setting for setting in self.system.settings}

    @cached_property
    def default_values(self) -> dict[str, Any]:
        """Each setting's value where the user names none."""
        return {name: s.default for name, s in self.settings.items()} | dict(self.defaults)

    @cached_property
    def options(self) -> dict[str, Options]:
        """The options of each setting, choice and state that has any. Namesakes pool theirs."""
        found: dict[str, Options] = {}
        for name, options in self._declared_options:
            other = found.get(name, options)
            words = tuple(dict.fromkeys([*other.words, *options.words]))
            found[name] = Options(words, {**other.values, **options.values})
        return found

    @cached_property
    def _declared_options(self) -> list[tuple[str, Options]]:
        declared: list[Setting | Field] = [*self.system.settings, *self.system.fields]
        return [
            (declaration.name, declaration.options)
            for declaration in declared
            if isinstance(declaration, Choice | Condition | State) and declaration.options
        ]

    @cached_property
    def numeric_settings(self) -> list[str]:
        return [s.name for s in self.system.settings if isinstance(s, Number | Flag)]

    @cached_property
    def staged(self) -> list[str]:
        """The settings that can have a value for each stage."""
        return [s.name for s in self.system.settings if s.staged]

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Each field by its name. Where a metric and some state share one, this is the state."""
        fields = {f.name: f for f in self.system.fields if not isinstance(f, Derived)}
        return {f.name: fields.get(f.name, f) for f in self.system.fields}

    @cached_property
    def derived(self) -> dict[str, Derived]:
        return {f.name: f for f in self.system.fields if isinstance(f, Derived)}

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The help of each metric."""
        return {ARRIVED: "1 if the party arrives, or else 0"} | {
            f.name: f.help
            for f in self.system.fields
            if f.help
            and (isinstance(f, Sum | Max | Derived) or (isinstance(f, State) and f.metric))
        }

    @cached_property
    def times(self) -> set[str]:
        """The metrics that are infinite for a journey that never arrives."""
        return {*self.system.times, *(f.name for f in self.derived.values() if f.is_time)}

    @cached_property
    def duration(self) -> str:
        """The metric that `lasted` reads: the foremost time, or else the first headline metric."""
        times = (name for name in (*self.system.headline, *self.metrics) if name in self.times)
        return next(times, self.system.length)

    @cached_property
    def tallies(self) -> tuple[str, ...]:
        """The tallies that house rules have added."""
        shipped = (self.system.original or self.system).fields
        return tuple(f.name for f in self.system.fields if isinstance(f, Sum) and f not in shipped)

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name that text can use."""
        system = self.system
        named = (self.fields, self.settings, self.tables, system.rules, system.actions)
        return frozenset([ARRIVED, *system.fates]).union(*named)

    def statements(self, text: Text, is_effect: bool = False) -> StmtList:
        names = self.names if is_effect else self._names_in_rules.get(text.place, self.names)
        return _parsed(text, text.place, text.after, names, self._table_names, is_effect)

    def effects(self, table: Table) -> list[Text]:
        """The table's own effect, then each row's."""
        file = next((h.text for h in self._files if h.source == table.source), "")
        after = max(0, file.lower().find(f"tables.{table.name}"))
        common = Text(table.effect, f"{table.source}, table {table.name}", file, after)
        return [common, *(Text(row.effect, row.place, file, after) for row in table.rows)]

    @cached_property
    def step(self) -> str:
        """What one round of the main loop is called."""
        named = [s.name for s in self.system.procedure if isinstance(s, Repeat) and s.name]
        named += [n.step for n in self._nodes(" while") if isinstance(n, WhileStmt) and n.step]
        return named[-1] if named else "step"

    @cached_property
    def modified_tables(self) -> set[str]:
        """The tables that a rule can roll on with a modifier, so rows may lie past their dice."""
        nodes = list(self._nodes(""))
        found, plainly = set(self.system.modified_tables), set()
        for node in nodes:
            match node:
                case (
                    RollStmt(table, NumberExpr(0))
                    | ShuffleStmt(table)
                    | CallExpr("draw", (table,))
                    | OpExpr(("in" | "not in",), (_, table))
                    | AssignStmt(table)
                    | CallStmt(table)
                ):
                    plainly.add(table.at)
                case (
                    RollStmt(NameExpr(name))
                    | CallExpr("draw", (NameExpr(name), _))
                    | IndexExpr(NameExpr(name))
                ):
                    found.add(name)
        # A table that is passed as a value could be rolled on with a modifier.
        named = {
            node.name for node in nodes if isinstance(node, NameExpr) and node.at not in plainly
        }
        for node in nodes:
            if isinstance(node, MemberExpr) and node.at not in plainly:
                named.update(table for _, part, table in self._option_tables if part == node.part)
        return found | (named - self.options.keys()) & self.tables.keys()

    @cached_property
    def _option_tables(self) -> list[tuple[str, str, str]]:
        """Each value of an option that names a table: where it stands, its name and the table."""
        return [
            (f"{name}, option {word}", part, value)
            for name, options in self._declared_options
            for word, values in options.values.items()
            for part, value in values.items()
            if isinstance(value, str)
        ]

    def check_option_tables(self) -> None:
        """Call it once every file is in, since a later one may bring the table."""
        for place, part, table in self._option_tables:
            if table not in self.tables:
                raise InputError(
                    f"{place}: {part} is text, and text names a table: "
                    f"{unknown('table', table, self.tables)} A number goes without quotes."
                )

    @cached_property
    def procedure_text(self) -> object:
        """Everything but the settings and tables, to tell whether two rulebooks play alike."""
        system = self.system
        return system.rules, self.fields, self.derived, system.stages, list(system.fates)

    @cached_property
    def shape(self) -> Hashable:
        """The compiler's cache key. Rulebooks that differ only in their tables' ranges share it."""
        return (
            self.system,
            self.rated,
            tuple(self.defaults.items()),
            tuple(
                table
                if table.deck
                else (
                    name,
                    table.effect,
                    not table.dice,
                    table.columns,
                    *((r.result, r.effect, r.worth, r.values) for r in table.rows),
                )
                for name, table in self.tables.items()
            ),
        )

    def with_house_rules(self, house: HouseRules) -> "Rulebook":
        with located(house.source):
            if house.system and canonical(house.system) != canonical(self.system.name):
                raise InputError(f"these rules are for {house.system}, not {self.system.name}.")
            base, house = self._migrated(house)
            system, defaults = amended(base.system, house)
            book = replace(self, system=system, layers=(*self.layers, house))
            restated = house.defaults_set
            kept = {name: value for name, value in base.defaults.items() if name not in restated}
            book = replace(
                book,
                defaults=kept | book.parse_settings(defaults),
                sources=(*self.sources, house.source),
            )
        return book.with_drafts({draft.name: draft for draft in house.tables})

    def with_draft(self, name: str, draft: Draft) -> "Rulebook":
        with located(draft.source):
            base, _ = self._migrated(HouseRules(draft.source, self.tallies, {}, (draft,), None))
        return base.with_drafts({name: draft})

    def _migrated(self, house: HouseRules) -> tuple["Rulebook", HouseRules]:
        system, house = (
            self.system.migrate(self.system, house) if self.system.migrate else (self.system, house)
        )
        if system is self.system:
            return self, house
        book = replace(self, system=system)
        typed = {name: written(value) for name, value in self.defaults.items()}
        return replace(book, defaults=book.parse_settings(typed)), house

    def with_drafts(self, drafts: Mapping[str, Draft]) -> "Rulebook":
        if len(self.tables.keys() | drafts.keys()) > MAX_TABLES:
            raise InputError(f"there are too many tables. The limit is {MAX_TABLES}.")
        # Any table's effect may roll on another with a modifier, so read them all first.
        modified = _modified_with(self, drafts)
        tables, notes = dict(self.tables), list(self.notes)
        for name, draft in drafts.items():
            tables[name], assumed = build_table(
                replace(draft, name=name) if name not in self.tables else draft,
                old=self.tables.get(name),
                takes_modifiers=name in modified,
            )
            notes += assumed
        system, fates = self.system, with_wipe_out(self.system.fates, effects_in(drafts.values()))
        if fates != system.fates:
            system = replace(system, fates=fates, original=system.original or system)
        return replace(
            self,
            system=system,
            tables=tables,
            sources=tuple(dict.fromkeys([*self.sources, *(d.source for d in drafts.values())])),
            notes=tuple(notes),
            rated=self.rated | {name for name, table in tables.items() if table.has_worths},
        )

    def with_metrics_of(self, other: "Rulebook") -> "Rulebook":
        """With the other's metrics added. Any tally or state that they need stays at its start."""
        missing = [name for name in other.metrics if name not in self.metrics]
        if not missing:
            return self
        tallies = tuple(n for n in missing if isinstance(other.fields[n], Sum | Max))
        system = amended(self.system, HouseRules("", tallies, {}, (), None))[0]
        system = merge_metrics(system, other.system, [n for n in missing if n not in tallies])
        defaults = {n: value for n, value in other.defaults.items() if n not in self.settings}
        gained = {s.name: defaults[s.name] for s in system.settings if s.name in defaults}
        return replace(self, system=system, defaults={**self.defaults, **gained})

    def with_table(self, table: Table) -> "Rulebook":
        return replace(self, tables={**self.tables, table.name: table})

    def parse_settings(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Settings with one value each, under their right names."""
        values = {}
        for spelling, value in given.items():
            name = pick("setting", spelling, self.settings)
            with located(name):
                values[name] = self.settings[name].parse(value)
        return values

    @cached_property
    def _names_in_rules(self) -> dict[str, frozenset[str]]:
        """The names in scope in each rule, so that a parameter `t2` is not read as a die."""
        rules = self.system.rules.values()
        return {rule.text.place: self.names.union(rule.takes) for rule in rules if rule.takes}

    @cached_property
    def _table_names(self) -> frozenset[str]:
        return frozenset(self.tables)

    @cached_property
    def _files(self) -> list[HouseRules]:
        tables = self.system.tables
        return [*self.layers[::-1], *([tables] if isinstance(tables, HouseRules) else [])]

    def _nodes(self, holding: str) -> Iterator[Node]:
        """Every syntax node of the rulebook. Rules and effects without `holding` are skipped."""
        declared = (
            vars(declaration).values()
            for declaration in (*self.system.fields, *self.system.settings)
        )
        for value in chain.from_iterable(declared):
            if isinstance(value, Formula):
                yield from walk(value.tree)
            elif isinstance(value, Text) and "draw" in value.words.lower():
                with suppress(InputError):
                    yield from walk(parse_formula(value, self.names).tree)
        sources = [(rule.text, False) for rule in self.system.rules.values()]
        sources += [(text, True) for table in self.tables.values() for text in self.effects(table)]
        for text, is_effect in sources:
            if text.words and holding in text.words.lower():
                with suppress(InputError):  # it is named once every file is in, and checked
                    for statement in self.statements(text, is_effect):
                        yield from walk(statement)


def _modified_with(book: Rulebook, drafts: Mapping[str, Draft]) -> set[str]:
    rough = {
        name: Table(
            name,
            None,
            tuple(Row(None, None, "", row.effect.strip(), place=row.place) for row in draft.rows),
            draft.source,
            draft.effect or "",
        )
        for name, draft in drafts.items()
    }
    return replace(book, tables={**book.tables, **rough}).modified_tables


@lru_cache(maxsize=32_768)
def _parsed(
    text: Text,
    _place: str,
    _after: int,
    names: frozenset[str],
    tables: frozenset[str],
    effect: bool,
) -> StmtList:
    """The place is part of the cache key, because equal texts mark mistakes in different lines."""
    return parse_rule(text, names, tables, effect)


def merge_metrics(system: System, source: System, metrics: Sequence[str]) -> System:
    """`system` with these metrics of `source`, and any state, formulas and settings they need."""
    if not metrics:
        return system
    # A metric, some state and a setting can share a name, so the kind is compared too.
    has = {(type(field), field.name) for field in system.fields}
    settings = {setting.name for setting in system.settings}
    spare: list[Field | Setting] = [f for f in source.fields if (type(f), f.name) not in has]
    spare += [setting for setting in source.settings if setting.name not in settings]
    taken: list[Field | Setting] = []
    needed = list(metrics)
    for name in needed:  # which grows
        for found in [each for each in spare if each.name == name]:
            spare.remove(found)
            taken.append(replace(found, after=None) if isinstance(found, State) else found)
            needed += _named_by(taken[-1])
    shown = {f.name: f for f in source.fields if isinstance(f, State) and f.metric}
    fields = [
        replace(f, metric=True, help=shown[f.name].help)
        if isinstance(f, State) and f.name in shown.keys() & set(metrics)
        else f
        for f in system.fields
    ]
    timed = [f.name for f in taken if isinstance(f, Derived) and f.name in source.times]
    return replace(
        system,
        fields=[*fields, *(f for f in taken if isinstance(f, Field))],
        settings=(*system.settings, *(s for s in taken if isinstance(s, Setting))),
        times=(*system.times, *timed),
        original=system.original or system,
    )


def _named_by(declared: Field | Setting) -> list[str]:
    if isinstance(declared, Setting):
        return [declared.stand_in]
    formulas = " ".join(str(part) for part in vars(declared).values() if isinstance(part, Text))
    return [canonical(word) for word in re.findall(r"\w+", formulas)]


SettingValues = Mapping[str, Any]
#: Among the values: a table, and the row of it that is played without its effect.
MUTED = "_muted"
#: Among a stage's values: each `Override` that applies in it.
OVERRIDES = "_overrides"


@dataclass(frozen=True)
class Override:
    """Values that are put in place just before one test of the game's `each` loop."""

    #: Both count from 0.
    stage: int
    test: int
    #: Each name, with its number or word, or with one for each traveller.
    values: tuple[tuple[str, float | str | tuple[float | str, ...]], ...]


def values_of(rulebook: Rulebook, given: SettingValues) -> dict[str, Any]:
    """A value for every setting: the parsed ones in `given`, or else defaults and stand-ins."""
    system = rulebook.system
    chosen = rulebook.default_values | dict(given)
    values = dict(chosen)
    for setting in system.settings:
        name, lead = setting.name, setting
        while chosen[lead.name] is None and lead.stand_in:
            lead = rulebook.settings[lead.stand_in]
        values[name] = chosen[lead.name]
    if type(values.get(PARTY)) is tuple:
        raise InputError(f"{PARTY}: the same party makes every stage, so give one number for it.")
    for setting in system.settings:
        name, value = setting.name, values[setting.name]
        if value is not None and is_per_traveller(setting):
            values[name] = _for_each(name, value, values[PARTY])
        elif value is not None and isinstance(setting, RouteSetting):
            _check_route(rulebook, setting, value.length, given)
            values[setting.length] = value.length
    if system.prepare:
        values |= system.prepare(values, given.keys())
    return values


def stages_of(rulebook: Rulebook, values: SettingValues) -> list[SettingValues]:
    """The settings of each stage of the trip, with one value for each staged setting."""
    listed = {
        name: value
        for name, value in values.items()
        if type(value) is tuple
        and (setting := rulebook.settings.get(name))
        and not is_per_traveller(setting)
        and (setting.staged or setting.stand_in)
    }
    if not listed:
        return [values]
    longest = max(listed, key=lambda name: len(listed[name]))
    count = len(listed[longest])
    for name, value in listed.items():
        if len(value) < count:
            raise InputError(
                f"{name}: {len(value)} values, but {longest} has {count} stages. Give one value "
                f"for them all, or {count} with / between them."
            )
    first_only = rulebook.system.stages.first_only
    later = {name: rulebook.settings[name].default for name in first_only}
    return [
        {**values, **(later if stage else {}), **{name: v[stage] for name, v in listed.items()}}
        for stage in range(count)
    ]


def _for_each(name: str, value: object, party: int) -> tuple[object, ...]:
    if not isinstance(value, tuple):
        return (value,) * party
    if len(value) != party:
        text = f"{name}={written(value)}"
        at = len(f"{name}={written(value[:party])}") + (len(value) > party)
        problem = f"{len(value)} values for a party of {party}."
        advice = f"Give one value for all, or {party} with / between them."
        raise marked(f"{name}: {problem} {advice}", text, at, len(text))
    return value


def _check_route(
    rulebook: Rulebook, route: RouteSetting, length: int, given: SettingValues
) -> None:
    for name in route.replaces:
        harmless = (rulebook.settings[name].default, *[length] * (name == route.length))
        if name in given and given[name] not in harmless:
            raise InputError(
                f"{name}: a {route.name} takes the place of {name}. Leave {name} out, and put the "
                f"terrain in the {route.name}, as in {route.example}."
            )
