"""What are this table's real chances?"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import pick
from simcore.questions import options as o
from simcore.version import __version__

if TYPE_CHECKING:
    from simcore.answers.odds import Odds
    from simcore.questions.given import Given

SOURCE = replace(o.SYSTEM, name="source", value="FILE|SYSTEM", help="Where the table is.")
MODIFIER = o.Option[o.Count]("modifier", "M", "Added to the roll.", 0)
COLUMN = o.Text("column", "NAME", "The column of results.")
DICE = o.Text("dice", "DICE", "Such as 2d6.")


@command(SOURCE, o.TABLE_NAME, MODIFIER, COLUMN, DICE, *o.HOUSE, output=o.CHARTED)
def odds(given: "Given") -> "Odds":
    """The exact chance of each row of a file's tables or a system's, or of the one named."""
    from simcore.answers.odds import Odds
    from simcore.dice import MAX_CONSTANT, parse_dice
    from simcore.engine.system import System
    from simcore.questions.method import whole_number
    from simcore.questions.request import request
    from simcore.questions.table_file import tables_in
    from simcore.systems import is_python_file

    source, name, dice = given[SOURCE], given[o.TABLE_NAME], given[DICE]
    shift = whole_number("modifier", given[MODIFIER], -MAX_CONSTANT, MAX_CONSTANT)
    if isinstance(source, System) or is_python_file(source) or not Path(source).suffix:
        asked = request("odds", source, {}, given[o.RULES], given[o.TABLE])
        known = asked.rulebook.tables
        tables = [known[pick("table", name, known)]] if name else list(known.values())
        tables = [replace(t, dice=parse_dice(dice)) if dice and t.dice else t for t in tables]
        result = Odds(tables, shift, asked.credit)
        result.inputs, result.notes = asked.inputs, asked.rulebook.notes
        return result
    place = f"{source}#{name}" if name else str(source)
    file, tables, notes = tables_in(place, given[COLUMN], dice, shift)
    result = Odds(tables, shift, f"simcore {__version__}.")
    result.inputs, result.notes = [file], notes
    return result
