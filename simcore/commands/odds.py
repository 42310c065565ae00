"""What are this table's real chances?"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import command
from simcore.errors import InputError, pick, quoted
from simcore.questions import options as o
from simcore.version import __version__

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.dice_odds import DiceOdds
    from simcore.results.odds import Odds

SOURCE = replace(
    o.SYSTEM,
    name="source",
    value="FILE|SYSTEM|DICE",
    help="Where the table is, or dice such as 3d6.",
)
MODIFIER = o.Option[o.Count]("modifier", "M", "Added to the roll.", 0)
COLUMN = o.Text("column", "NAME", "The column of results.")
DICE = o.Text("dice", "DICE", "Such as 2d6.")


@command(SOURCE, o.TABLE_NAME, MODIFIER, COLUMN, DICE, *o.HOUSE, output=o.CHARTED)
def odds(given: "Given") -> "Odds | DiceOdds":
    """The exact chance of each row of a file's or a system's tables, or of each total of dice."""
    from simcore.dice.distribution import MAX_CONSTANT
    from simcore.model.system import System
    from simcore.questions.method import whole_number
    from simcore.questions.request import request
    from simcore.questions.table_file import tables_in
    from simcore.results.dice_odds import DiceOdds
    from simcore.results.odds import Odds
    from simcore.syntax.lexer import DICE as GROUP
    from simcore.systems import is_game_file, is_python_file
    from simcore.tables.wording import read_dice

    source, name, dice = given[SOURCE], given[o.TABLE_NAME], given[DICE]
    shift = whole_number("modifier", given[MODIFIER], -MAX_CONSTANT, MAX_CONSTANT)
    is_file = not isinstance(source, System) and re.search(r"\.[a-z]+(#|$)", str(source), re.I)
    if isinstance(source, str) and not is_file and GROUP.search(source):
        _refuse(given, "dice, which go in one pair of quotes", o.TABLE_NAME, COLUMN, DICE, *o.HOUSE)
        return DiceOdds(read_dice(source), shift)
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
