"""The command line's parser, made from the commands' declarations."""

from typing import Any

import click

from simcore.cli.output import carry_out
from simcore.commands import NAMES
from simcore.commands.declaration import Command, declared
from simcore.questions.options import FlagOption, Option, Repeated
from simcore.version import __version__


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
        carry_out(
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
