"""A progress bar on standard error, once work has gone on long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

from simcore.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress

#: In seconds.
_PATIENCE, _REDRAW = 0.7, 0.1


@contextmanager
def progress_bar() -> Iterator[None]:
    due = time.monotonic() + _PATIENCE

    @cache
    def started() -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        # No thread of its own, which would make forking workers unsafe.
        bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
        stack.enter_context(bar).add_task("")
        return bar

    def advance(what: str, done: float, total: int) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _REDRAW
        bar = started()
        bar.update(bar.task_ids[0], description=what, completed=done, total=total, refresh=True)

    with ExitStack() as stack, listening(advance if sys.stderr.isatty() else None):
        yield
