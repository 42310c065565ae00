"""The commands that read, write and re-cut random tables."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import Document, command
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.files import OutputFile, checksum, csv_bytes, rules_file
from simcore.questions import options as o
from simcore.version import __version__

if TYPE_CHECKING:
    from simcore.analysis.recutting import TunableTable
    from simcore.model.settings import Number
    from simcore.questions.request import Given
    from simcore.results.odds import DiceOdds, Odds
    from simcore.results.tuned import Tuned

SOURCE = replace(
    o.SYSTEM,
    name="source",
    value="FILE|SYSTEM|DICE",
    help="Where the table is, or dice such as 3d6.",
)
MODIFIER = o.Option[o.Count]("modifier", "M", "Added to the roll.", 0)
COLUMN = o.TextOption("column", "NAME", "The column of results.")
DICE = o.TextOption("dice", "DICE", "Such as 2d6.")


@command(SOURCE, o.TABLE_NAME, MODIFIER, COLUMN, DICE, *o.HOUSE, output=o.CHARTED)
def odds(given: "Given") -> "Odds | DiceOdds":
    """What are this table's real chances?

    The exact chance of each row of a file's or a system's tables, or of each total of dice.
    """
    from simcore.dice.distribution import MAX_CONSTANT
    from simcore.model.system import System
    from simcore.questions.request import request
    from simcore.questions.wanted import whole_number
    from simcore.results.odds import DiceOdds, Odds, tables_in
    from simcore.syntax.lexer import DICE as GROUP
    from simcore.systems import is_game_file, is_python_file
    from simcore.tables.notation import read_dice

    source, name, dice = given[SOURCE], given[o.TABLE_NAME], given[DICE]
    shift = whole_number("modifier", given[MODIFIER], -MAX_CONSTANT, MAX_CONSTANT)
    is_file = not isinstance(source, System) and re.search(r"\.[a-z]+(#|$)", str(source), re.I)
    if isinstance(source, str) and not is_file and GROUP.search(source):
        _refuse(given, "dice, which go in one pair of quotes", o.TABLE_NAME, COLUMN, DICE, *o.HOUSE)
        return DiceOdds(source, shift)
    if not is_file or is_python_file(str(source)) or is_game_file(str(source)):
        _refuse(given, "a system", COLUMN)
        asked = request("odds", source, {}, given[o.RULES], given[o.TABLE])
        known = asked.rulebook.tables
        tables = [known[pick("table", name, known)]] if name else list(known.values())
        tables = [replace(t, dice=read_dice(dice)) if dice and t.dice else t for t in tables]
        result = Odds(tables, shift, asked.credit)
        result.inputs, result.notes = asked.inputs, asked.rulebook.notes
        return result
    _refuse(given, "a file of tables", *o.HOUSE)
    place = f"{source}#{name}" if name else str(source)
    file = tables_in(place, given[COLUMN], dice, shift)
    result = Odds(file.tables, shift, f"simcore {__version__}.", file.refusals)
    result.inputs, result.notes = [file.path], [*file.notes, *file.refusals]
    return result


def _refuse(given: "Given", source: str, *options: o.Option[Any]) -> None:
    for option in options:
        if given[option]:
            what = quoted(given[option]) if option.is_argument else option.flag
            raise InputError(f"{what} has no meaning for {source}. Leave it out.")


EXPORT_FORMAT = o.TextOption("format", "FORMAT", "toml, xlsx, csv or markdown.")
_FORMATS = {".toml": "toml", ".xlsx": "xlsx", ".csv": "csv", ".md": "markdown"}


@command(o.SYSTEM, o.TABLE_NAME, o.OUT, EXPORT_FORMAT, o.FORCE, *o.HOUSE, document=Document(str))
def export(given: "Given") -> str:
    """Give me the tables to edit.

    The text of a house-rule file, or of one table, written to `out` if given.

    A workbook is only written. Its text is that of the same rules as a house-rule file.
    """
    from simcore.results.exported import exported, exported_workbook

    asked, out, form = given.request, given[o.OUT], given[EXPORT_FORMAT]
    suffix = Path(out).suffix.lower() if out else ".toml"
    if not form and suffix not in _FORMATS:
        raise InputError(f"cannot export to {out}. Use .toml, .xlsx, .csv or .md.")
    kind = pick("format", form, _FORMATS.values()) if form else _FORMATS[suffix]
    if (kind == "xlsx") != (bool(out) and suffix == ".xlsx"):
        raise InputError("a workbook goes in a file that ends in .xlsx, as in --out book.xlsx.")
    text = exported(asked.rulebook, given[o.TABLE_NAME], "toml" if kind == "xlsx" else kind)
    if out:
        if kind == "xlsx":
            data = exported_workbook(asked.rulebook, given[o.TABLE_NAME])
        else:
            data = csv_bytes(text) if kind == "csv" else text.encode()
        OutputFile(out, asked.inputs, given[o.FORCE], [checksum(data)]).write(data)
    return text


RETUNE = o.Texts("retune", "NAME", "A table to re-cut, or a setting to change. Repeatable.")
DIE = o.TextOption("die", "DICE", "Put the tables on these dice, such as 2d6.")
KEEP = o.Texts("keep", "ROW", "A row that keeps its chance. Repeatable.")
TARGET = o.Texts("target", "GOAL", 'Such as "mean(mishaps) = 0.8". Repeatable.')
TOLERANCE = o.Option[o.Count | None](
    "tolerance", "SHARE", "How near = must come. The default is 0.02."
)
RULES_OUT = replace(o.OUT, value="FILE.toml", help="Write the house-rule file.")
TUNE_OUTPUT = (o.FORMAT, o.DETAILS, o.PLOT, o.TITLE)


@command(
    *o.SCENARIO,
    RETUNE,
    TARGET,
    DIE,
    KEEP,
    TOLERANCE,
    RULES_OUT,
    o.FORCE,
    *o.SAMPLING,
    output=TUNE_OUTPUT,
)
def tune(given: "Given") -> "Tuned":
    """Which ranges hit my target?

    The least change to tables or settings that hits the targets, written to `out` if given.
    """
    from simcore.analysis.tuning import TOLERANCE as USUAL_TOLERANCE
    from simcore.analysis.tuning import parse_target
    from simcore.model.settings import Number
    from simcore.results.tuned import Tuned

    asked, rulebook, out = given.request, given.request.rulebook, given[RULES_OUT]
    if not given[RETUNE] or not given[TARGET]:
        raise InputError(
            'say which table and what for, as in --retune events --target "mean(mishaps) = 0.8". '
            f"The tables are: {', '.join(rulebook.tables)}."
        )
    with located("tolerance"):
        share = USUAL_TOLERANCE if given[TOLERANCE] is None else given[TOLERANCE]
        tolerance = Number("tolerance", 0, "", high=1, whole=False).parse(share)
    with located("target"):
        targets = [parse_target(rulebook, text, tolerance) for text in given[TARGET]]
    known = [*rulebook.tables, *rulebook.settings]
    names = list(dict.fromkeys(pick("table or setting", name, known) for name in given[RETUNE]))
    tables = _tunable_tables(given, [name for name in names if name in rulebook.tables])
    settings = [_tunable_setting(given, name) for name in names if name not in rulebook.tables]
    file = rules_file(out, asked.inputs, given[o.FORCE]) if out else None
    asked = asked.also(retune=names, target=given[TARGET])
    asked = asked.also(die=given[DIE]) if given[DIE] else asked
    asked = asked.also(keep=given[KEEP]) if given[KEEP] else asked
    asked = asked.also(tolerance=tolerance) if tolerance != USUAL_TOLERANCE else asked
    result = Tuned(asked, tables, settings, targets, given.method(30_000))
    if file:
        file.write(result.house_rules.encode())
        result.written_to = str(out)
    return result


def _tunable_tables(given: "Given", names: list[str]) -> list["TunableTable"]:
    from simcore.analysis.recutting import tunable
    from simcore.tables.notation import read_dice, spans_of

    rulebook = given.request.rulebook
    if not names:
        _refuse(given, "a setting", DIE, KEEP)
    with located("die"):
        die = read_dice(text) if (text := given[DIE]) else None
    rows = [(name, n, row) for name in names for n, row in enumerate(rulebook.tables[name].rows)]
    results = {canonical(row.result): row.result for _, _, row in rows}
    kept = set()
    for wanted in map(str, given[KEEP]):
        # A row is named by its result, or else by its roll.
        rolls = [] if canonical(wanted) in results else spans_of([wanted])
        found = {(name, n) for name, n, row in rows if (row.low, row.high) in rolls}
        if not found:
            result = canonical(pick("row", wanted, results.values()))
            found = {(name, n) for name, n, row in rows if canonical(row.result) == result}
        kept |= found
    return [
        tunable(
            rulebook.tables[name],
            name in rulebook.modified_tables,
            die,
            [n for table, n in kept if table == name],
        )
        for name in names
    ]


def _tunable_setting(given: "Given", name: str) -> "Number":
    from simcore.model.settings import Number

    setting, value = given.request.rulebook.settings[name], given.request.scenario.chosen[name]
    if not isinstance(setting, Number):
        raise InputError(f"{name} is not a number, so it cannot be tuned. Use sweep or advise.")
    if not isinstance(value, int | float):
        raise InputError(f"to tune {name}, give it one number to start from, as in {name}=2.")
    return setting
