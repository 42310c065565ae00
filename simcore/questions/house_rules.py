"""Laying the files that a user names over a system."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from simcore.compiler.checking import checked
from simcore.errors import InputError, canonical, quoted
from simcore.files import PathLike, read_bytes
from simcore.model.rulebook import Rulebook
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
    return rulebook if rulebook is before else checked(rulebook, before)
