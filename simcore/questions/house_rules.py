"""Laying the files that a user names over a system."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeAlias

from simcore.engine.rulebook import Rulebook
from simcore.errors import InputError, canonical, quoted
from simcore.files import PathLike, read_bytes
from simcore.formulas.effects import If, RollOn, Statement
from simcore.questions.options import check_once, several
from simcore.tables.house import HouseRules
from simcore.tables.readers import only_draft, parse_rules, read_drafts

#: A house-rule file, or several, which stack in order.
Rules: TypeAlias = PathLike | HouseRules | Iterable[PathLike | HouseRules] | None
#: Table files: `{"events": "mine.csv"}`, or `"events=mine.csv"`, or several of those.
Tables: TypeAlias = Mapping[str, PathLike] | str | Iterable[str] | None


def table_files(tables: Tables) -> list[str]:
    """Each as NAME=FILE."""
    if isinstance(tables, Mapping):
        return [f"{name}={path}" for name, path in tables.items()]
    return several(tables)


def read_rules(house: PathLike | HouseRules, rulebook: Rulebook) -> HouseRules:
    if isinstance(house, HouseRules):
        return house
    return parse_rules(read_bytes(house), str(house), rulebook.tables)


def laid_over(rulebook: Rulebook, rules: Rules, tables: Tables) -> Rulebook:
    before = rulebook
    for house in several(rules):
        rulebook = rulebook.with_house_rules(read_rules(house, rulebook))
    check_once(f"the table {canonical(item.partition('=')[0])}" for item in table_files(tables))
    for item in table_files(tables):
        name, _, place = item.partition("=")
        if not (name.strip() and place):
            raise InputError(
                f"table: {quoted(item)} must be NAME=FILE, as in events=mine.csv. "
                f"The tables are: {', '.join(rulebook.tables)}."
            )
        name = canonical(name)
        rulebook = rulebook.with_draft(name, only_draft(read_drafts(place), name))
    return rulebook if rulebook is before else _with_unused_noted(rulebook.checked(), before)


def _with_unused_noted(rulebook: Rulebook, before: Rulebook) -> Rulebook:
    """A new table that nothing rolls on changes no result, which its author cannot have meant."""
    effects = (effect for ruling in rulebook.rulings.values() for effect in ruling.effects)
    rolled = {_rolled(statement) for effect in effects for statement in effect.statements}
    notes = []
    for name, table in rulebook.tables.items():
        if name in before.tables or name in rolled:
            continue
        problem = f"{table.source}: nothing rolls on the new table {name}, so it changes nothing."
        if near := difflib.get_close_matches(name, before.tables, n=1, cutoff=0.8):
            raise InputError(f"{problem} Did you mean '{near[0]}'?")
        notes.append(f"{problem} Put 'roll {name}' in another row's effect.")
    return replace(rulebook, notes=(*rulebook.notes, *notes)) if notes else rulebook


def _rolled(statement: Statement) -> str | None:
    if isinstance(statement, If):
        return _rolled(statement.then)
    return statement.table if isinstance(statement, RollOn) else None
