"""Simulation and balance analysis for the travel rules of tabletop RPGs.

Each command is a function of the same name. They load on first use, to keep start-up quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simcore.errors import InputError
from simcore.version import __version__

if TYPE_CHECKING:
    from simcore.commands.advise import advise
    from simcore.commands.app import app
    from simcore.commands.cascades import cascades
    from simcore.commands.compare import compare
    from simcore.commands.describe import describe
    from simcore.commands.experiment import experiment
    from simcore.commands.export import export
    from simcore.commands.load_results import load_results
    from simcore.commands.odds import odds
    from simcore.commands.report import report
    from simcore.commands.run import run
    from simcore.commands.sensitivity import sensitivity
    from simcore.commands.sweep import sweep
    from simcore.commands.tell import tell
    from simcore.commands.tune import tune

__all__ = [
    "InputError",
    "__version__",
    "advise",
    "app",
    "cascades",
    "compare",
    "describe",
    "experiment",
    "export",
    "load_results",
    "odds",
    "report",
    "run",
    "sensitivity",
    "sweep",
    "tell",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'simcore' has no attribute {name!r}")
    return getattr(import_module(f"simcore.commands.{name}"), name)


def __dir__() -> list[str]:
    return __all__
