"""The command line's parser, made from the commands' declarations."""

from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from simcore.cli.output import carry_out
from simcore.commands import NAMES
from simcore.commands.declaration import Command, declared
from simcore.questions.options import Flag, Option, Repeated
from simcore.version import __version__

cli = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog='Try: simcore run journeys skill=13 peril=4 --chance "days <= 7"',
)


def _version(asked: bool) -> None:
    if asked:
        print(f"simcore {__version__}")
        raise typer.Exit


@cli.callback()
def simcore(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Simulation and balance analysis for the travel rules of tabletop RPGs."""


def _parameter(option: Option[Any]) -> Parameter:
    # Even an option that takes one value is read as a list, so that a second is seen.
    is_one = option.is_argument and not isinstance(option, Repeated)
    kind = bool if isinstance(option, Flag) else str if is_one else list[str]
    look: dict[str, Any] = {"metavar": option.value, "help": option.help, "show_default": False}
    if option.is_argument:
        default = typer.Argument(... if option.is_required else None, **look)
    else:
        default = typer.Option(False if kind is bool else None, option.flag, **look)
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _add(command: Command[Any]) -> None:
    def typed(**given: Any) -> None:
        carry_out(command, {name: value for name, value in given.items() if value is not None})

    parameters = list(map(_parameter, [*command.options, *command.output]))
    vars(typed)["__signature__"] = Signature(parameters)
    cli.command(command.name, help=command.question)(typed)


for _name in NAMES:
    _add(declared(_name))
