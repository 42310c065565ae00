"""Reading the tables of a file on their own, with no system to lay them over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from simcore.compiler.loading import built_in
from simcore.errors import InputError, canonical
from simcore.model.system import System
from simcore.systems import BUILT_IN, load_system
from simcore.tables.build import build_table
from simcore.tables.readers import LEFT_OUT, read_drafts, system_named
from simcore.tables.table import NO_DICE, Draft, Table

_MOST_REFUSALS = 20


@dataclass
class TableFile:
    path: str
    tables: list[Table] = field(default_factory=list)
    #: What was assumed in reading them.
    notes: list[str] = field(default_factory=list)
    #: Why each of its other tables cannot be used.
    refusals: list[str] = field(default_factory=list)


def tables_in(place: str, column: str | None, dice: str | None, modifier: int) -> TableFile:
    """The file is refused only if none of its tables can be used."""
    drafts = read_drafts(place, column)
    file = TableFile(drafts[0].source)
    named = system_named(file.path)
    # House rules that name no game are taken to be for journeys or hexcrawl.
    names = [] if named is None else [canonical(named)] if named else ["journeys", "hexcrawl"]
    systems = [load_system(name) for name in names if name in BUILT_IN]
    for draft in drafts:
        try:
            table, notes = _built(draft, systems, dice, modifier)
        except InputError as error:
            file.refusals.append(str(error))
            file.notes += [note for note in draft.notes if note.startswith(LEFT_OUT)]
        else:
            file.tables.append(table)
            file.notes += notes
    file.refusals = list(dict.fromkeys(file.refusals))
    if len(file.refusals) > _MOST_REFUSALS:
        more = len(file.refusals) - _MOST_REFUSALS
        file.refusals[_MOST_REFUSALS:] = [f"{file.path}: {more} more tables cannot be used."]
    if file.refusals and not any(table.dice for table in file.tables):
        raise InputError("\n".join(file.refusals))
    return file


def _built(
    draft: Draft, systems: Sequence[System], dice: str | None, modifier: int
) -> tuple[Table, tuple[str, ...]]:
    """In a house-rule file, a table with no dice keeps those of the table that it replaces."""
    old = next(filter(None, (built_in(system).tables.get(draft.name) for system in systems)), None)
    if old and not (draft.dice or draft.weighted):
        draft = replace(draft, dice=str(old.dice or NO_DICE))
    is_modified = any(draft.name in built_in(system).modified_tables for system in systems)
    return build_table(
        draft, dice=dice, takes_modifiers=is_modified, for_odds=True, modifier=modifier
    )
