"""The command line. It loads nothing heavy until a command needs it."""

import os
import sys


def main() -> None:
    # NumPy's linear algebra is unused here, and starting its threads takes a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    from simcore.cli.commands import cli

    cli(prog_name="simcore")
