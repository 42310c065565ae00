"""The command line: words go in, and a result's text, its files and an exit code come out.

`commands` builds the parser from the commands' declarations, calls one and prints its result.
Nothing heavy is loaded until a command needs it.
"""

import gc
import os
import sys


def main() -> None:
    # Our matrices are small, and the cores are for our own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Start-up makes many objects and no garbage, so collecting then is a tenth of its time wasted.
    gc.set_threshold(100_000)
    # Writing to a closed standard output must fail, as it does on a full disk.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    from simcore.cli.commands import cli, discard_output

    try:
        try:
            cli(prog_name="simcore")
        finally:
            sys.stdout.flush()
    except OSError as error:
        discard_output()
        place = error.filename or "standard output"
        print(f"Error: cannot use {place}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
