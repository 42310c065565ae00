"""`python -m benchmarks` runs the usual sections; `python -m benchmarks page wide` runs two."""

import os
import platform
import sys

import numpy as np

from benchmarks.last_release import SEED, commands, runs
from benchmarks.loops import icepool, loops, memory
from benchmarks.page import page
from benchmarks.strategy import strategy
from benchmarks.wide import wide

USUAL = (runs, commands, loops, icepool, memory)
SECTIONS = {section.__name__: section for section in (*USUAL, page, strategy, wide)}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"There is no section {min(unknown)}. Choose from: {', '.join(SECTIONS)}.")
versions = f"Python {platform.python_version()}, NumPy {np.__version__}"
print(f"{versions}, {os.cpu_count()} cores, SEED={SEED}")
for section in [SECTIONS[name] for name in sys.argv[1:]] or USUAL:
    print(f"\n{section.__doc__}")
    section()
