"""The workbench in the browser. A visitor can choose only among what `simcore app` loaded."""

from simcore.engine.rulebook import Rulebook

#: By system name, the one to open first.
rulebooks: dict[str, Rulebook] = {}
#: How a command line names a system, where that is not by its own name.
names: dict[str, str] = {}
