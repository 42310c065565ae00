"""The kinds of option, and the options that commands share. It loads nothing heavy."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

from simcore.errors import InputError, quoted
from simcore.files import PathLike

T = TypeVar("T")
Count: TypeAlias = int | float | str


def several(given: Any) -> list[Any]:
    """None, one thing or many, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def flag_of(name: str) -> str:
    """An option as the command line spells it: `-n`, `--no-browser`, or `--from` for `from_`."""
    return "-" * min(len(name), 2) + name.rstrip("_").replace("_", "-")


def check_once(names: Iterable[str]) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{name} is given twice. Give it once.")


def settings_in(words: Iterable[str]) -> dict[str, str]:
    """Each word is NAME=VALUE."""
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


@dataclass(frozen=True)
class Option(Generic[T]):
    """One value, of whatever type its reader takes."""

    name: str
    #: What stands for its value in the help.
    value: str
    help: str
    default: object = None
    #: Given by its place, not by its name.
    is_argument: bool = False
    is_required: bool = False
    #: It says where or how to work, so an experiment file may not hold it.
    is_local: bool = False

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    def read(self, given: Any) -> T:
        value: T = given
        return value


class TextOption(Option[str | None]):
    def read(self, given: Any) -> str | None:
        if not isinstance(given, str | None):
            raise InputError(f"{self.name} must be text in quotes.")
        return given


class Repeated(Option[T]):
    """It may be given several times."""


class Texts(Repeated[list[str]]):
    def read(self, given: Any) -> list[str]:
        items = several(given)
        if not all(isinstance(text, str) for text in items):
            raise InputError(f"{self.name} must be text in quotes, or a list of them.")
        return items


class FlagOption(Option[bool]):
    def read(self, given: Any) -> bool:
        if given not in (True, False, None):
            raise InputError(f"{self.name} must be true or false, without quotes.")
        return bool(given)


SYSTEM = Option[Any](
    "system", "SYSTEM",
    "journeys, hexcrawl, srd5, wwn, cairn, mausritter, or the .toml or .py file of a game.",
    is_argument=True, is_required=True,
)  # fmt: skip
SETTINGS = Texts(
    "settings",
    "[SETTING=VALUE]...",
    "See `simcore describe SYSTEM`. 2..6 is a range and a,b a list.",
    is_argument=True,
)
TABLE_NAME = TextOption("name", "[TABLE]", "One table.", is_argument=True)
N = Option[Count | None]("n", "N", "Journeys per scenario, such as 1e6.")
SEED = Option[Count]("seed", "S", "Another set of dice. The default is 0.", 0)
WORKERS = Option[Count | None](
    "workers", "W", "Cores to use. It never changes a result.", is_local=True
)
PRECISION = Repeated[Any](
    "precision", "METRIC=HALFWIDTH", "Play until the 95% interval is this tight."
)
EXACT = FlagOption("exact", "", "Solve instead of sampling.", False)
READINGS = FlagOption("readings", "", "Give each figure under every other reading too.", False)
METRIC = Texts("metric", "M", "Show this metric, or all. Repeatable.")
PREP = FlagOption("prep", "", "Say how much a GM should have ready for nine trips in ten.", False)
CHANCE = Texts("chance", "CONDITION", 'Such as "days <= 7". Repeatable.')
WHERE = TextOption("where", "CONDITION", 'Count only the journeys that meet it, as in "days > 9".')
SCENARIOS = Repeated[Any](
    "scenarios", "SETTINGS", 'One scenario, as in "skill=12 peril=4". Repeatable.'
)
FROM = Option[Any]("from_", "STATE", 'A journey under way, as in "day=2 rations=4".')
RULES = Repeated[Any]("rules", "FILE", "House rules, as .toml or a workbook. They stack.")
TABLE = Repeated[Any]("table", "NAME=FILE", "One table from a file. Repeatable.")
FORMAT = TextOption("format", "FORMAT", "table, csv, json or markdown.")
OUT = Option[PathLike | None]("out", "FILE", "Write to this file.", is_local=True)
DETAILS = FlagOption("details", "", "Add the method, the assumptions and the rest in full.", False)
FORCE = FlagOption(
    "force", "", "Replace a file even if it may hold your own work.", False, is_local=True
)
PLOT = TextOption("plot", "FILE", "Draw a chart: .png, .svg or .pdf.")
CHART = TextOption("chart", "NAME", "Which chart --plot draws.")
TITLE = TextOption("title", "TEXT", "Your own title.")

HOUSE = (RULES, TABLE)
GAME = (SYSTEM, SETTINGS, *HOUSE)
SCENARIO = (*GAME, FROM)
SAMPLING = (N, SEED, WORKERS)
FIGURES = (METRIC, CHANCE, PRECISION)
#: What the command line can do with a result. In Python, the result's methods do it.
PRINTED = (FORMAT, DETAILS, OUT, FORCE)
CHARTED = (*PRINTED, PLOT, CHART, TITLE)
