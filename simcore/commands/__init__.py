"""Each command, declared once in the module of its name. Nothing heavy loads until one runs."""

#: In the order of the help.
NAMES = (
    "run",
    "sweep",
    "tell",
    "describe",
    "cascades",
    "report",
    "experiment",
    "odds",
    "export",
    "compare",
    "sensitivity",
    "tune",
    "advise",
    "strategy",
    "app",
    "site",
)
