"""The arguments and options that commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def option(flag: str, value: str, help: str) -> Any:
    return Option(flag, metavar=value, help=help, show_default=False)


Text = str | None
Texts = list[str] | None

System = Annotated[
    str, Argument(metavar="SYSTEM", help="journeys, hexcrawl, or a Python file that defines one.")
]
Settings = Annotated[
    Texts,
    Argument(
        metavar="[SETTING=VALUE]...",
        help="See `simcore describe SYSTEM`. 2..6 is a range and a,b a list.",
        show_default=False,
    ),
]
TableName = Annotated[Text, Argument(metavar="[TABLE]", help="One table.", show_default=False)]
N = Annotated[Text, option("-n", "N", "Journeys per scenario, such as 1e6.")]
Seed = Annotated[Text, option("--seed", "S", "Another set of dice. The default is 0.")]
Workers = Annotated[Text, option("--workers", "W", "Cores to use. It never changes a result.")]
Precision = Annotated[
    Texts, option("--precision", "METRIC=HALFWIDTH", "Play until the 95% interval is this tight.")
]
Exact = Annotated[bool, Option("--exact", help="Solve instead of sampling.")]
Metric = Annotated[Texts, option("--metric", "M", "Show this metric, or all. Repeatable.")]
Chance = Annotated[Texts, option("--chance", "CONDITION", 'Such as "days <= 7". Repeatable.')]
Rules = Annotated[Texts, option("--rules", "FILE.toml", "House rules. They stack.")]
Table = Annotated[Texts, option("--table", "NAME=FILE", "One table from a file. Repeatable.")]
Format = Annotated[Text, option("--format", "FORMAT", "table, csv, json or markdown.")]
Out = Annotated[Text, option("--out", "FILE", "Write to this file.")]
Force = Annotated[bool, Option("--force", help="Let --out replace a file of your own.")]
Plot = Annotated[Text, option("--plot", "FILE", "Draw a chart: .png, .svg or .pdf.")]
Chart = Annotated[Text, option("--chart", "NAME", "Which chart --plot draws.")]
Title = Annotated[Text, option("--title", "TEXT", "Your own title.")]
