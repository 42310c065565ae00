"""The commands, each declared once for Python, the command line, experiments and the page.

A command is a function from what it was `Given` to a result. Its module imports nothing heavy until
it is called, so `--help` never loads NumPy.
"""

#: The module of each command, in the order of the help.
MODULES = {
    **dict.fromkeys(["run", "sweep", "tell", "describe", "cascades"], "playing"),
    **dict.fromkeys(["report", "experiment"], "publishing"),
    **dict.fromkeys(["odds", "export", "tune"], "tables"),
    **dict.fromkeys(["compare", "sensitivity", "advise", "strategy"], "comparing"),
    **dict.fromkeys(["app", "site"], "publishing"),
}
NAMES = tuple(MODULES)
