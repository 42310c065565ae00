"""A system made ready: its tables read, and its rules checked."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from simcore.compiler.checking import checked
from simcore.errors import InputError, canonical, located, quoted
from simcore.model.rulebook import Rulebook
from simcore.model.system import ARRIVED, System
from simcore.syntax.lexer import RESERVED
from simcore.tables.house import HouseRules, house_rules_from_text


def built_in(system: System) -> Rulebook:
    """The system as its author ships it."""
    return _ready(system.original or system)


@lru_cache(maxsize=16)
def _ready(system: System) -> Rulebook:
    own = system.tables
    if isinstance(own, HouseRules):
        book = Rulebook(system).with_drafts({draft.name: draft for draft in own.tables})
        book = replace(book, sources=())
        return replace(book, notes=()) if system.is_tested else checked(book)
    with located(system.name):
        _check_names(system)
    text = own.read_text("utf-8") if isinstance(own, Path) else own
    book = Rulebook(system).with_house_rules(house_rules_from_text(text, system.name))
    shipped = replace(book.system, original=None) if book.system is not system else system
    return checked(replace(book, system=shipped, sources=(), notes=(), layers=()))


def _check_names(system: System) -> None:
    """Those of a system in Python."""
    for declared in (system.fields, system.settings):
        names = [item.name for item in declared]
        for name in names:
            if names.count(name) > 1 or name == ARRIVED:
                raise InputError(f"{name} is declared twice. Give each its own name.")
            if name != canonical(name) or not name.isidentifier() or name in RESERVED:
                raise InputError(f"{quoted(name)} cannot be a name. Write it like max_days.")
    if not system.headline:
        raise InputError("headline needs a metric, first the one for the journey's length.")
