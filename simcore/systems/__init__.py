"""The games that ship with simcore, in rule text.

A game's name, or the path of a .toml or .py file, goes in. A `System` comes out.
"""

import os
import runpy
import traceback
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeAlias

from simcore.errors import InputError, canonical, unknown
from simcore.files import PathLike
from simcore.model.schema import system_of
from simcore.model.system import JOURNEY, System
from simcore.prose import spaced, titled
from simcore.systems.migrations import migrate_journeys
from simcore.tables.house import HouseRules, house_rules_from_text, read_house_rules, section

BUILT_IN = ("journeys", "hexcrawl", "srd5", "wwn", "cairn", "mausritter")
_TITLES = {"srd5": "5th edition SRD", "wwn": "Worlds Without Number"}
#: Small games to start from.
EXAMPLES = ("lantern", "usage_die", "hex_flower", "cards", "ironsworn")

#: A system, its name, its file, or its text once read.
SystemName: TypeAlias = System | HouseRules | PathLike


def is_python_file(system: object) -> bool:
    return isinstance(system, str | os.PathLike) and str(system).lower().endswith(".py")


def title_of(name: str) -> str:
    """What people call a game."""
    return _TITLES.get(name) or titled(spaced(name))


def is_file(system: object) -> bool:
    """Whether the system is named by its path."""
    return isinstance(system, str | os.PathLike) and str(system).lower().endswith((".py", ".toml"))


def is_game_file(system: object) -> bool:
    """Whether it is a whole game in rule text, and not house rules for one."""
    if not is_file(system) or is_python_file(system):
        return False
    house = read_house_rules(str(system))
    return not house.system and JOURNEY in map(
        canonical, section(house.sections.get("rules", {}), "rules", "[rules]")
    )


def shipped_text(name: str) -> str:
    folder = Path(__file__).parent / ("" if name in BUILT_IN else "examples")
    return (folder / f"{name}.toml").read_text("utf-8")


def load_system(system: SystemName) -> System:
    if isinstance(system, System):
        return system
    if isinstance(system, HouseRules):
        return system_of(system)
    if is_file(system):
        return (
            _from_python(Path(system))
            if is_python_file(system)
            else system_of(read_house_rules(system))
        )
    name = canonical(str(system))
    if name not in (*BUILT_IN, *EXAMPLES):
        if Path(system).suffix[1:].isalpha():
            raise InputError(
                f"{system} is not a game. If it holds a table, see its odds with simcore odds. To "
                "play or tune the table, put it in a game, as in docs/for-designers.md."
            )
        known = unknown("system", str(system), (*BUILT_IN, *EXAMPLES))
        raise InputError(f"{known} Or name a .toml or .py file of your own.")
    return _shipped(name)


@cache
def _shipped(name: str) -> System:
    system = system_of(house_rules_from_text(shipped_text(name), name))
    return replace(system, is_tested=True, migrate=migrate_journeys if name == "journeys" else None)


def _from_python(path: Path) -> System:
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file.")
    try:
        names = runpy.run_path(str(path), run_name=f"simcore_system_{path.stem}")
    except Exception as error:
        raise InputError(fault_in(path, error) or f"{path}: {error}") from None
    systems = {value for value in names.values() if isinstance(value, System)}
    chosen = names.get("system") if len(systems) != 1 else systems.pop()
    if not isinstance(chosen, System):
        raise InputError(f"{path} must define one system, as in: system = System(...)")
    return chosen


def fault_in(path: PathLike, error: BaseException) -> str | None:
    """The error with the line of this file at which it arose, if it arose there."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f.lineno for f in frames if Path(f.filename).resolve() == Path(path).resolve()]
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return f"{path}, line {lines[-1]}: {kind}{error}" if lines else None
