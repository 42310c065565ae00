"""Each command's arguments. `carry_out` passes them to the function of the same name."""

from typing import Annotated

import typer

from simcore.cli import options as o
from simcore.cli.options import option
from simcore.cli.output import carry_out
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


def _figures(
    context: typer.Context, system: o.System, settings: o.Settings = None, n: o.N = None,
    precision: o.Precision = None, exact: o.Exact = False, seed: o.Seed = None,
    metric: o.Metric = None, chance: o.Chance = None, rules: o.Rules = None, table: o.Table = None,
    format: o.Format = None, out: o.Out = None, plot: o.Plot = None, chart: o.Chart = None,
    title: o.Title = None, workers: o.Workers = None,
) -> None:  # fmt: skip
    carry_out(context)


cli.command("run", help="What happens on this trip?")(_figures)
cli.command("sweep", help="How does that change across a grid?")(_figures)


@cli.command()
def tell(
    context: typer.Context, system: o.System, settings: o.Settings = None,
    journey: Annotated[o.Text, option("--journey", "K", "This journey. The first is 0.")] = None,
    worst: Annotated[o.Text, option("--worst", "METRIC", "The one with the highest.")] = None,
    typical: Annotated[o.Text, option("--typical", "METRIC", "One with the median.")] = None,
    n: o.N = None, seed: o.Seed = None, rules: o.Rules = None, table: o.Table = None,
    format: o.Format = None, out: o.Out = None, workers: o.Workers = None,
) -> None:  # fmt: skip
    """What does one journey look like, roll by roll?"""
    carry_out(context)


@cli.command()
def describe(
    context: typer.Context, system: o.System, settings: o.Settings = None, rules: o.Rules = None,
    table: o.Table = None, format: o.Format = None, out: o.Out = None,
) -> None:  # fmt: skip
    """What can I set and measure? Which tables are in force?"""
    carry_out(context)


@cli.command()
def cascades(
    context: typer.Context, system: o.System, settings: o.Settings = None, n: o.N = None,
    seed: o.Seed = None, rules: o.Rules = None, table: o.Table = None, format: o.Format = None,
    out: o.Out = None, plot: o.Plot = None, chart: o.Chart = None, title: o.Title = None,
    workers: o.Workers = None,
) -> None:  # fmt: skip
    """How often does bad luck feed itself, and along which paths?"""
    carry_out(context)


@cli.command()
def report(
    context: typer.Context, system: o.System, settings: o.Settings = None, out: o.Out = None,
    title: o.Title = None, n: o.N = None, seed: o.Seed = None, metric: o.Metric = None,
    chance: o.Chance = None, rules: o.Rules = None, table: o.Table = None,
    workers: o.Workers = None,
) -> None:  # fmt: skip
    """All of that as one page to share."""
    carry_out(context)


@cli.command()
def experiment(
    context: typer.Context,
    file: Annotated[str, typer.Argument(metavar="FILE", help="An experiment file.")],
    out: Annotated[o.Text, option("--out", "FOLDER", "In place of results/NAME.")] = None,
    run_python: Annotated[
        bool, typer.Option("--run-python", help="Let it run a system's Python file.")
    ] = False,
    workers: o.Workers = None,
) -> None:
    """Rebuild a study from its file."""
    carry_out(context)


@cli.command()
def odds(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="FILE|SYSTEM", help="Where the table is.")],
    name: o.TableName = None,
    modifier: Annotated[o.Text, option("--modifier", "M", "Added to the roll.")] = None,
    column: Annotated[o.Text, option("--column", "NAME", "The column of results.")] = None,
    dice: Annotated[o.Text, option("--dice", "DICE", "Such as 2d6.")] = None,
    rules: o.Rules = None, table: o.Table = None, format: o.Format = None, out: o.Out = None,
    plot: o.Plot = None, title: o.Title = None,
) -> None:  # fmt: skip
    """What are this table's real chances?"""
    carry_out(context)


@cli.command()
def export(
    context: typer.Context, system: o.System, name: o.TableName = None, out: o.Out = None,
    format: Annotated[o.Text, option("--format", "FORMAT", "toml, csv or markdown.")] = None,
    force: o.Force = False, rules: o.Rules = None, table: o.Table = None,
) -> None:  # fmt: skip
    """Give me the tables to edit."""
    carry_out(context)


@cli.command()
def compare(
    context: typer.Context, system: o.System, settings: o.Settings = None,
    vs: Annotated[
        o.Texts, option("--vs", "VARIANT", 'house.toml, events=mine.csv or "research=2".')
    ] = None,
    n: o.N = None, precision: o.Precision = None, exact: o.Exact = False, seed: o.Seed = None,
    metric: o.Metric = None, chance: o.Chance = None, rules: o.Rules = None, table: o.Table = None,
    format: o.Format = None, out: o.Out = None, plot: o.Plot = None, chart: o.Chart = None,
    title: o.Title = None, workers: o.Workers = None,
) -> None:  # fmt: skip
    """Did my change matter?"""
    carry_out(context)


@cli.command()
def sensitivity(
    context: typer.Context, system: o.System, settings: o.Settings = None, metric: o.Metric = None,
    chance: o.Chance = None, n: o.N = None, precision: o.Precision = None, seed: o.Seed = None,
    rules: o.Rules = None, table: o.Table = None, format: o.Format = None, out: o.Out = None,
    plot: o.Plot = None, title: o.Title = None, workers: o.Workers = None,
) -> None:  # fmt: skip
    """Which setting or row matters most?"""
    carry_out(context)


@cli.command()
def tune(
    context: typer.Context, system: o.System, settings: o.Settings = None,
    retune: Annotated[o.Text, option("--retune", "TABLE", "The table to re-cut.")] = None,
    target: Annotated[
        o.Texts, option("--target", "GOAL", 'Such as "mean(mishaps) = 0.8". Repeatable.')
    ] = None,
    tolerance: Annotated[
        o.Text, option("--tolerance", "SHARE", "How near = must come. The default is 0.02.")
    ] = None,
    out: Annotated[o.Text, option("--out", "FILE.toml", "Write the house-rule file.")] = None,
    force: o.Force = False, n: o.N = None, seed: o.Seed = None, rules: o.Rules = None,
    table: o.Table = None, format: o.Format = None, plot: o.Plot = None, title: o.Title = None,
    workers: o.Workers = None,
) -> None:  # fmt: skip
    """Which ranges hit my target?"""
    carry_out(context)


@cli.command()
def advise(
    context: typer.Context, system: o.System, settings: o.Settings = None,
    require: Annotated[
        o.Texts, option("--require", "GOAL", 'Such as "chance(days <= 7) >= 0.8". Repeatable.')
    ] = None,
    maximize: Annotated[o.Text, option("--maximize", "GOAL", "Such as peril.")] = None,
    minimize: Annotated[o.Text, option("--minimize", "GOAL", 'Such as "mean(days)".')] = None,
    n: o.N = None, exact: o.Exact = False, seed: o.Seed = None, rules: o.Rules = None,
    table: o.Table = None, format: o.Format = None, out: o.Out = None, plot: o.Plot = None,
    title: o.Title = None, workers: o.Workers = None,
) -> None:  # fmt: skip
    """Which Peril, or which travel options, should I choose?"""
    carry_out(context)


@cli.command()
def app(
    context: typer.Context,
    system: Annotated[
        o.Text, typer.Argument(metavar="[SYSTEM]", help="The system to open.", show_default=False)
    ] = None,
    port: Annotated[o.Text, option("--port", "PORT", "The default is 8501, if it is free.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open it.")] = False,
    rules: o.Rules = None,
    table: o.Table = None,
) -> None:
    """The same, with sliders."""
    carry_out(context)
