"""The command line's parser, made from the commands' declarations.

It calls a command, and sends its result, notes, errors and progress where they belong.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from simcore.commands import NAMES
from simcore.commands.declaration import Command, declared
from simcore.errors import InputError, quoted
from simcore.files import OutputFile
from simcore.progress import listening
from simcore.questions.options import FlagOption, Option, Repeated, settings_in
from simcore.tables.escaping import printable
from simcore.version import __version__

if TYPE_CHECKING:
    from rich.progress import Progress

    from simcore.results.result import Result


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog='Try: simcore run journeys skill=13 peril=4 --chance "days <= 7"',
)
@click.version_option(__version__, message="simcore %(version)s", help="Show the version.")
def cli() -> None:
    """Simulation and balance analysis for the travel rules of tabletop RPGs."""


def _parameter(option: Option[Any]) -> click.Parameter:
    if option.is_argument:
        many, needed = isinstance(option, Repeated), option.is_required
        shown = option.value if needed or many else f"[{option.value}]"
        return click.Argument([option.name], needed, nargs=-1 if many else 1, metavar=shown)
    names = [option.name, option.flag]
    if isinstance(option, FlagOption):
        return click.Option(names, is_flag=True, help=option.help)
    # Even an option that takes one value is read as a list, so that a second is seen.
    return click.Option(names, multiple=True, metavar=option.value, help=option.help)


def _add(command: Command[Any]) -> None:
    def callback(**given: Any) -> None:
        found = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items()}
        _carry_out(
            command, {name: value for name, value in found.items() if value not in (None, [])}
        )

    options = [*command.options, *command.output]
    arguments = (f"{it.value.strip('[].')}: {it.help}" for it in options if it.is_argument)
    words = "\n\n".join([command.question, *arguments])
    parameters = list(map(_parameter, options))
    cli.add_command(
        click.Command(command.name, None, callback, parameters, words, short_help=command.question)
    )


for _name in NAMES:
    _add(declared(_name))
cli.list_commands = lambda ctx: list(NAMES)  # type: ignore[method-assign]


_MOST_WIDTH = 110


def _carry_out(command: Command[Any], given: dict[str, Any]) -> None:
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
    settings = settings_in(given.pop("settings", []))
    output = {option.name: given.get(option.name) for option in command.output}
    force, document = given.get("force", False), command.document
    if output:
        given["format"] = _checked_format(output, force)
    if document and document.not_on_screen and "out" not in given and sys.stdout.isatty():
        raise InputError(document.not_on_screen)
    with _progress_bar():
        result, text = command.ask(given, settings), ""
        notes = list(getattr(result, "notes", ()))
        if output:
            text = _sent(result, output, given["format"], force)
            notes += result.asides() if given["format"] in ("csv", "json") else []
        elif document and not given.get("out"):
            text = document.text(result)
    for note in notes:
        _tell(f"Note: {note}")
    sys.stdout.write(text)
    if path := result if isinstance(result, os.PathLike) else given.get("out"):
        _tell(f"Wrote {os.fspath(path)}")
    if plot := given.get("plot"):
        from simcore.results.result import caption_path

        _tell(f"Wrote {os.fspath(plot)}, and its caption in {caption_path(plot)}")


def _checked_format(output: dict[str, Any], force: bool) -> str:
    """Any mistake in where the result is to go is refused now, before the work is done."""
    from simcore.results.result import caption_path, chart_format, format_for

    out, plot = output.get("out"), output.get("plot")
    format = format_for(out, output["format"])
    if plot:
        chart_format(plot)
    elif output.get("chart"):
        raise InputError("--chart says what to draw. Add where to: --plot FILE.png.")
    drawn = [plot, caption_path(plot)] if plot else []
    if out and os.path.realpath(out).lower() in [os.path.realpath(p).lower() for p in drawn]:
        raise InputError(f"--out and --plot both name {out}. Give each a file of its own.")
    for path in filter(None, [out, *drawn]):
        OutputFile(path, force=force)
    return format


def _sent(result: "Result", output: dict[str, Any], format: str, force: bool) -> str:
    """Write the files that were asked for, and return what is to be printed."""
    out, plot, details = output.get("out"), output.get("plot"), bool(output.get("details"))
    if plot:
        OutputFile(out or plot, result.inputs, force)
        result.save_plot(plot, output.get("chart"), output.get("title"), force)
    if out:
        result.save(out, format, force, details)
        return ""
    on_screen = sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns, _MOST_WIDTH) if on_screen else None
    return result.text(format, width, on_screen, details)


def _tell(words: str) -> None:
    with suppress(OSError):  # a note that cannot be shown is no reason to lose the result
        print(printable(words), file=sys.stderr)


#: In seconds.
_PATIENCE, _REDRAW = 0.7, 0.1


@contextmanager
def _progress_bar() -> Iterator[None]:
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
