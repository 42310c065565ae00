"""Calling a command's function, and sending its result, notes and errors where they belong."""

import os
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import typer

from simcore.commands.declaration import Command
from simcore.errors import InputError, quoted
from simcore.tables.escaping import printable

_MOST_WIDTH = 110


def carry_out(command: Command[Any], given: dict[str, Any]) -> None:
    try:
        _call(command, given)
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


def _call(command: Command[Any], given: dict[str, Any]) -> None:
    from simcore.answers.result import Result, chart_format, format_for
    from simcore.cli.progress import progress_bar
    from simcore.files import check_output

    names = [option.name for option in (*command.options, *command.output)]
    settings = _settings(given.pop("settings", []), names)
    output = {option.name: given.get(option.name) for option in command.output}
    out, plot = output.get("out"), output.get("plot")
    form = format_for(out, output.get("format"))
    if plot:
        chart_format(plot)
    elif output.get("chart"):
        raise InputError("--chart says what to draw. Add where to: --plot FILE.png.")
    for path in filter(None, [out, plot]):
        check_output(path)

    with progress_bar():
        result = command.ask(given, settings)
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
    elif command.name in ("export", "report") and not given.get("out"):
        if command.name == "report" and sys.stdout.isatty():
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
