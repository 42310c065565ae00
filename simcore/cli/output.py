"""Calling a command's function, and sending its result, notes and errors where they belong."""

import inspect
import os
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import typer

import simcore
from simcore.errors import InputError, quoted
from simcore.tables.escaping import printable

_OUTPUT = ("format", "out", "plot", "chart", "title")
_MOST_WIDTH = 110


def carry_out(context: typer.Context) -> None:
    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    try:
        _call(str(context.info_name), given)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _tell("Stopped.")
        raise typer.Exit(130) from None
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        from simcore.systems import fault_in

        own_fault = fault_in(given.get("system", ""), error)
        if not (own_fault or isinstance(error, InputError)):
            raise
        _tell(f"Error: {own_fault or error}")
        raise typer.Exit(2) from None


def _call(command: str, given: dict[str, Any]) -> None:
    from simcore.cli.progress import progress_bar
    from simcore.commands.result import Result, chart_format, format_for
    from simcore.files import check_output

    function = getattr(simcore, command)
    accepted = inspect.signature(function).parameters
    settings = _settings(given.get("settings", []), [*accepted, *_OUTPUT])
    output = {name: given.get(name) for name in _OUTPUT if name not in accepted}
    out, plot = output.get("out"), output.get("plot")
    form = format_for(out, output.get("format"))
    if plot:
        chart_format(plot)
    elif output.get("chart"):
        raise InputError("--chart says what to draw. Add where to: --plot FILE.png.")
    for path in filter(None, [out, plot]):
        check_output(path)

    options = {
        name: value for name, value in given.items() if name in accepted.keys() - {"settings"}
    }
    with progress_bar():
        result = function(**options, **settings)
        if plot:
            check_output(out or plot, result.inputs)
            result.save_plot(plot, output.get("chart"), output.get("title"))
    for note in getattr(result, "notes", ()):
        _tell(f"Note: {note}")
    if isinstance(result, Result) and out:
        result.save(out, form)
    elif isinstance(result, Result):
        on_screen = sys.stdout.isatty()
        width = min(shutil.get_terminal_size().columns, _MOST_WIDTH) if on_screen else None
        sys.stdout.write(result.text(form, width, on_screen))
    elif command in ("export", "report") and not given.get("out"):
        if command == "report" and sys.stdout.isatty():
            raise InputError("say where to put the page: --out trip.html.")
        sys.stdout.write(getattr(result, "html", result))
    for path in filter(None, [getattr(result, "folder", given.get("out")), plot]):
        _tell(f"Wrote {path}")


def _settings(words: Iterable[str], options: list[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not name.strip():
            raise InputError(
                f"{quoted(word)} is not a setting. Write name=value, with no spaces round the = "
                'and quotes round a value that has any: distance="very far".'
            )
        if name in options:
            raise InputError(
                f"{name} is not a setting. Try {'-' * min(len(name), 2)}{name} {value}."
            )
        if name in settings:
            raise InputError(f"{name} is given twice. For several values, write {name}=a,b.")
        settings[name] = value
    return settings


def _tell(words: str) -> None:
    print(printable(words), file=sys.stderr)
