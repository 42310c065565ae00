"""`python -m benchmarks` runs every section; `python -m benchmarks loops exact` runs two."""

import os
import platform
import sys

import numpy as np

from benchmarks.first_release import analyses, sampling
from benchmarks.games import games
from benchmarks.page import page
from benchmarks.strategy import strategy
from benchmarks.targets import commands, exact, growth, loops
from benchmarks.wide import wide

SECTIONS = {
    f.__name__: f
    for f in (sampling, analyses, games, loops, growth, commands, page, exact, strategy, wide)
}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"There is no section {min(unknown)}. Choose from: {', '.join(SECTIONS)}.")
print(f"Python {platform.python_version()}, NumPy {np.__version__}, {os.cpu_count()} cores")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n{SECTIONS[name].__doc__}")
    SECTIONS[name]()
