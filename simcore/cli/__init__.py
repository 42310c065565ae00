"""The command line. It loads nothing heavy until a command needs it."""

import os
import sys


def main() -> None:
    # Our matrices are small, and the cores are for our own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    from simcore.cli.commands import cli

    cli(prog_name="simcore")
