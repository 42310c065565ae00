"""Simulation and balance analysis for the travel rules of tabletop RPGs.

Each command is a function of the same name. They load on first use, to keep start-up quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from simcore.commands import MODULES, NAMES
from simcore.errors import InputError
from simcore.version import __version__

if TYPE_CHECKING:
    from simcore.commands.comparing import advise as advise
    from simcore.commands.comparing import compare as compare
    from simcore.commands.comparing import sensitivity as sensitivity
    from simcore.commands.comparing import strategy as strategy
    from simcore.commands.playing import cascades as cascades
    from simcore.commands.playing import describe as describe
    from simcore.commands.playing import run as run
    from simcore.commands.playing import sweep as sweep
    from simcore.commands.playing import tell as tell
    from simcore.commands.publishing import app as app
    from simcore.commands.publishing import experiment as experiment
    from simcore.commands.publishing import report as report
    from simcore.commands.publishing import site as site
    from simcore.commands.tables import export as export
    from simcore.commands.tables import odds as odds
    from simcore.commands.tables import tune as tune
    from simcore.results.stored import load_results as load_results

__all__ = ["InputError", "__version__", "load_results", *NAMES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'simcore' has no attribute {name!r}")
    module = f"commands.{MODULES[name]}" if name in NAMES else "results.stored"
    return getattr(import_module(f"simcore.{module}"), name)


def __dir__() -> list[str]:
    return __all__
