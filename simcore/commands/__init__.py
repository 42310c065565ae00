"""The commands, each declared once for Python, the command line, experiments and the page.

A command is a function from what it was `Given` to a result. Its module imports nothing heavy until
it is called, so `--help` never loads NumPy.
"""

_BY_MODULE = {
    "playing": ("run", "sweep", "tell", "describe", "cascades"),
    "publishing": ("report", "experiment"),
    "tables": ("odds", "export", "tune"),
    "comparing": ("compare", "sensitivity", "advise"),
    "strategy": ("strategy",),
    "web": ("app", "site"),
}
#: The module of each command, in the order of the help.
MODULES = {name: module for module, names in _BY_MODULE.items() for name in names}
NAMES = tuple(MODULES)
