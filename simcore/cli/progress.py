"""A progress bar on standard error, once work has gone on long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from simcore.engine.progress import listening

#: In seconds.
_PATIENCE, _REDRAW = 0.7, 0.1


@contextmanager
def progress_bar() -> Iterator[None]:
    due = time.monotonic() + _PATIENCE
    shown: list[Any] = []

    def advance(what: str, done: float, total: int) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW
        if not shown:
            from rich.console import Console
            from rich.progress import Progress

            # No thread of its own, which would make forking workers unsafe.
            bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            shown.extend([stack.enter_context(bar), bar.add_task(what)])
        shown[0].update(shown[1], description=what, completed=done, total=total, refresh=True)

    with ExitStack() as stack, listening(advance if sys.stderr.isatty() else None):
        yield
