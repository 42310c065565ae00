"""Reading the tables of a file on their own, with no system to lay them over."""

from collections.abc import Sequence
from dataclasses import replace

from simcore.engine.rulebook import built_in
from simcore.engine.system import System
from simcore.errors import canonical
from simcore.systems import BUILT_IN, load_system
from simcore.tables.build import build_table
from simcore.tables.draft import NO_DICE, Draft
from simcore.tables.house import read_house_rules
from simcore.tables.readers import read_drafts
from simcore.tables.table import Table


def tables_in(
    place: str, column: str | None, dice: str | None, modifier: int
) -> tuple[str, list[Table], list[str]]:
    """The file, its tables, and what was assumed in reading them."""
    drafts = read_drafts(place, column)
    systems = _systems_of(drafts[0].source)
    built = [_built(draft, systems, dice, modifier) for draft in drafts]
    return drafts[0].source, [made for made, _ in built], [n for _, notes in built for n in notes]


def _systems_of(source: str) -> list[System]:
    """The systems that a house-rule file could be for."""
    if not source.lower().endswith(".toml"):
        return []
    named = canonical(read_house_rules(source).system or "")
    return [load_system(name) for name in BUILT_IN if named in (name, "")]


def _built(
    draft: Draft, systems: Sequence[System], dice: str | None, modifier: int
) -> tuple[Table, tuple[str, ...]]:
    """In a house-rule file, a table with no dice keeps those of the table that it replaces."""
    old = next(filter(None, (built_in(system).tables.get(draft.name) for system in systems)), None)
    if old and not (draft.dice or draft.weighted):
        draft = replace(draft, dice=str(old.dice or NO_DICE))
    is_modified = any(draft.name in system.modified_tables for system in systems)
    return build_table(draft, dice=dice, takes_modifiers=is_modified or bool(modifier))
