"""The rule systems. Each uses only what is open to a system of your own."""

import runpy
import traceback
from importlib import import_module
from pathlib import Path

from simcore.engine import InputError, System
from simcore.errors import canonical, unknown
from simcore.files import PathLike

BUILT_IN = ("journeys", "hexcrawl")


def is_python_file(system: object) -> bool:
    return not isinstance(system, System) and str(system).lower().endswith(".py")


def load_system(system: System | PathLike) -> System:
    """A built-in system by its name, or the one that a Python file defines."""
    if isinstance(system, System):
        return system
    if is_python_file(system):
        return _from_file(Path(system))
    if canonical(str(system)) not in BUILT_IN:
        raise InputError(
            f"{unknown('system', str(system), BUILT_IN)} Or name a .py file of your own."
        )
    found: System = import_module(f"simcore.systems.{canonical(str(system))}").system
    return found


def _from_file(path: Path) -> System:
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
