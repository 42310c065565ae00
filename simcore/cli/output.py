"""Calling a command, and sending its result, notes, errors and progress where they belong."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import Command
from simcore.errors import InputError, quoted
from simcore.outputs import ResultFile
from simcore.progress import listening
from simcore.questions.options import Repeated
from simcore.tables.escaping import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_MOST_WIDTH = 110


def carry_out(command: Command[Any], given: dict[str, Any]) -> None:
    try:
        _call(command, _once_each(command, given))
        sys.stdout.flush()
    except KeyboardInterrupt:
        _tell("Stopped.")
        sys.exit(130)
    except BrokenPipeError:
        discard_output()
    except Exception as error:
        from simcore.systems import fault_in

        own_fault = fault_in(given.get("system", ""), error)
        if not (own_fault or isinstance(error, InputError)):
            raise
        _tell(f"Error: {own_fault or error}")
        sys.exit(2)


def discard_output() -> None:
    """So that Python does not try, and fail, to write what is left as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _once_each(command: Command[Any], given: dict[str, Any]) -> dict[str, Any]:
    for option in (*command.options, *command.output):
        if isinstance(values := given.get(option.name), list) and not isinstance(option, Repeated):
            if len(set(values)) > 1:
                both = " and ".join(map(quoted, values))
                raise InputError(f"{option.flag} is given twice, as {both}. It takes one value.")
            given[option.name] = values[0]
    return given


def _call(command: Command[Any], given: dict[str, Any]) -> None:
    from simcore.results.result import Result, chart_format, format_for

    settings = _settings(given.pop("settings", []))
    output = {option.name: given.get(option.name) for option in command.output}
    out, plot, force = output.get("out"), output.get("plot"), given.get("force", False)
    if output:
        given["format"] = format_for(out, output["format"])
    if plot:
        chart_format(plot)
    elif output.get("chart"):
        raise InputError("--chart says what to draw. Add where to: --plot FILE.png.")
    if out and plot and os.path.realpath(out).lower() == os.path.realpath(plot).lower():
        raise InputError(f"--out and --plot both name {out}. Give each a file of its own.")
    if command.name == "report" and "out" not in given and sys.stdout.isatty():
        raise InputError("say where to put the page: --out trip.html.")
    for path in filter(None, [out, plot]):
        ResultFile(path, force=force)

    with progress_bar():
        result = command.ask(given, settings)
        if plot:
            ResultFile(out or plot, result.inputs, force)
            result.save_plot(plot, output.get("chart"), output.get("title"), force)
        notes = list(getattr(result, "notes", ()))
        if isinstance(result, Result) and given["format"] in ("csv", "json"):
            notes += filter(None, [result.turn()])  # there is no room for it among the figures
    for note in notes:
        _tell(f"Note: {note}")
    if isinstance(result, Result) and out:
        result.save(out, given["format"], force, given.get("details", False))
    elif isinstance(result, Result):
        on_screen = sys.stdout.isatty()
        width = min(shutil.get_terminal_size().columns, _MOST_WIDTH) if on_screen else None
        sys.stdout.write(
            result.text(given["format"], width, on_screen, given.get("details", False))
        )
    elif command.name in ("export", "report") and not given.get("out"):
        sys.stdout.write(getattr(result, "html", result))
    for path in filter(None, [getattr(result, "folder", given.get("out")), plot]):
        _tell(f"Wrote {path}")


def _settings(words: Iterable[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not name.strip():
            raise InputError(
                f"{quoted(word)} is not a setting. Write name=value, with no spaces round the = "
                'and quotes round a value that has any: distance="very far".'
            )
        if name in settings:
            raise InputError(f"{name} is given twice. For several values, write {name}=a,b.")
        settings[name] = value
    return settings


def _tell(words: str) -> None:
    with suppress(OSError):  # a note that cannot be shown is no reason to lose the result
        print(printable(words), file=sys.stderr)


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
