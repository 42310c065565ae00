"""A rulebook: a system with any house rules laid over it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from simcore.dice import GROUP
from simcore.engine.fields import FATE, Computed, Derived, Field, Max, State, Sum
from simcore.engine.ruling import Ruling
from simcore.engine.settings import Flag, Number, Setting
from simcore.engine.system import System
from simcore.errors import InputError, canonical, located, pick, quoted, unknown
from simcore.formulas.effects import Vocabulary, names_read
from simcore.formulas.parse import RESERVED, Language
from simcore.tables.build import build_table
from simcore.tables.draft import Draft
from simcore.tables.house import HouseRules, house_rules_from_text
from simcore.tables.table import Table

ARRIVED = "arrived"
MAX_TALLIES = 200
MAX_TABLES = 500


@dataclass(frozen=True, eq=False)
class Rulebook:
    system: System
    tables: Mapping[str, Table] = field(default_factory=dict)
    tallies: tuple[str, ...] = ()
    #: Defaults that house rules have changed.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: The files laid over the system, and what was assumed in reading them.
    sources: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return {setting.name: setting for setting in self.system.settings}

    @cached_property
    def usual(self) -> dict[str, Any]:
        """Each setting's value where the user names none."""
        return {name: s.default for name, s in self.settings.items()} | dict(self.defaults)

    @cached_property
    def fields(self) -> dict[str, Field]:
        added = [Sum(name, "a house rule's tally") for name in self.tallies]
        return {f.name: f for f in [*self.system.fields, *added, State(FATE)]}

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The help of each metric."""
        return {ARRIVED: "1 if the party arrives, or else 0"} | {
            f.name: f.help
            for f in self.fields.values()
            if f.help
            and (isinstance(f, Sum | Max | Derived) or (isinstance(f, State) and f.metric))
        }

    @cached_property
    def numeric_settings(self) -> list[str]:
        return [s.name for s in self.system.settings if isinstance(s, Number | Flag)]

    @cached_property
    def words(self) -> Vocabulary:
        public = [f for f in self.fields.values() if f.help]
        readable = [f.name for f in public if isinstance(f, State | Computed)]
        whole = [n for n in self.numeric_settings if getattr(self.settings[n], "whole", True)]
        barred = {
            name: f"{name} is a result, so effects cannot read it. "
            f"They can read settings, and: {', '.join(readable)}."
            for name in self.metrics
        }
        fixed = {n: f"{n} is a setting, so no effect can change it." for n in self.settings}
        fixed |= {
            f.name: f"the rules work out {f.name}, so no effect can change it." for f in public
        }
        return Vocabulary(
            Language(list(dict.fromkeys([*readable, *whole])), True, False, barred=barred),
            state=[f.name for f in public if isinstance(f, State) and not f.fixed],
            sums=[f.name for f in public if isinstance(f, Sum)],
            tables=[name for name, table in self.tables.items() if table.dice],
            actions=list(self.system.actions),
            fixed=fixed,
        )

    @cached_property
    def rulings(self) -> dict[str, Ruling]:
        return {name: Ruling(table, self.words) for name, table in self.tables.items()}

    @cached_property
    def names_in_effects(self) -> set[str]:
        effects = [effect for ruling in self.rulings.values() for effect in ruling.effects]
        return {name for e in effects for s in e.statements for name in names_read(s)}

    def ruling(self, table: str) -> Ruling:
        try:
            return self.rulings[table]
        except KeyError:
            raise InputError(unknown("table", table, self.tables)) from None

    def checked(self) -> "Rulebook":
        """Parse every effect now. It waits until all files are in, since they name each other."""
        _ = self.rulings
        return self

    def with_house_rules(self, house: HouseRules) -> "Rulebook":
        with located(house.source):
            if house.system and canonical(house.system) != canonical(self.system.name):
                raise InputError(f"these rules are for {house.system}, not {self.system.name}.")
            book = replace(
                self,
                tallies=self._with_tallies(house.tallies),
                defaults={**self.defaults, **self.parsed(house.settings)},
                sources=(*self.sources, house.source),
            )
        for draft in house.tables:
            book = book.with_draft(draft.name, draft)
        return book

    def with_draft(self, name: str, draft: Draft) -> "Rulebook":
        table, notes = build_table(
            replace(draft, name=name) if name not in self.tables else draft,
            old=self.tables.get(name),
            takes_modifiers=name in self.system.modified_tables,
        )
        if len(self.tables) >= MAX_TABLES:
            raise InputError(f"{draft.place}: too many tables. The limit is {MAX_TABLES}.")
        sources = tuple(dict.fromkeys([*self.sources, draft.source]))
        return replace(self.with_table(table), sources=sources, notes=(*self.notes, *notes))

    def with_table(self, table: Table) -> "Rulebook":
        return replace(self, tables={**self.tables, table.name: table})

    def parsed(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Settings with one value each, under their right names."""
        values = {}
        for spelling, value in given.items():
            name = pick("setting", spelling, self.settings)
            with located(name):
                values[name] = self.settings[name].parse(value)
        return values

    def _with_tallies(self, names: Iterable[str]) -> tuple[str, ...]:
        tallies = dict.fromkeys(self.tallies)
        for spelling in names:
            name = canonical(spelling)
            if not re.fullmatch(r"[^\W\d_]\w{0,49}", name) or re.fullmatch(GROUP, name):
                raise InputError(
                    f"{quoted(spelling)} cannot name a tally. Use up to 50 letters, digits and "
                    "underscores, starting with a letter."
                )
            if isinstance(self.fields.get(name), Sum) and self.fields[name].help:
                continue
            if name in (*self.fields, *self.settings, *self.system.actions, *RESERVED, ARRIVED):
                raise InputError(f"{quoted(name)} means something already. Rename the tally.")
            tallies[name] = None
        if len(tallies) > MAX_TALLIES:
            raise InputError(f"too many tallies. The limit is {MAX_TALLIES}.")
        return tuple(tallies)


def _check_declared(system: System) -> None:
    for declared in (system.fields, system.settings):
        names = [item.name for item in declared]
        for name in names:
            if names.count(name) > 1 or name == ARRIVED:
                raise InputError(f"{name} is declared twice. Give each its own name.")
            if name != canonical(name) or not name.isidentifier() or name in RESERVED:
                raise InputError(f"{quoted(name)} cannot be a name. Write it like max_days.")
    if not system.headline:
        raise InputError("headline needs a metric, first the one for the journey's length.")
    for name in system.headline:
        pick("headline metric", name, Rulebook(system).metrics)


@lru_cache(maxsize=16)
def built_in(system: System) -> Rulebook:
    """The system as its author ships it."""
    with located(system.name):
        _check_declared(system)
    text = system.tables if isinstance(system.tables, str) else system.tables.read_text("utf-8")
    book = Rulebook(system).with_house_rules(house_rules_from_text(text, system.name))
    return replace(book, sources=(), notes=()).checked()
