"""A progress bar on standard error, once work has gone on long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from simcore.engine.progress import listening

_PATIENCE = 0.7


@contextmanager
def progress_bar() -> Iterator[None]:
    started = time.monotonic()
    shown: list[Any] = []

    def advance(what: str, done: int, total: int) -> None:
        if not shown and time.monotonic() - started > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            # No thread of its own, which would make forking workers unsafe.
            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            shown.extend([stack.enter_context(bar), bar.add_task(what)])
        if shown:
            shown[0].update(shown[1], description=what, completed=done, total=total, refresh=True)

    with ExitStack() as stack, listening(advance if sys.stderr.isatty() else None):
        yield
