"""Give me the tables to edit."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, pick
from simcore.outputs import KnownFile, checksum, csv_bytes
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given

FORMAT = o.Text("format", "FORMAT", "toml, xlsx, csv or markdown.")
_FORMATS = {".toml": "toml", ".xlsx": "xlsx", ".csv": "csv", ".md": "markdown"}


@command(o.SYSTEM, o.TABLE_NAME, o.OUT, FORMAT, o.FORCE, *o.HOUSE)
def export(given: "Given") -> str:
    """The text of a house-rule file, or of one table, written to `out` if given.

    A workbook is only written. Its text is that of the same rules as a house-rule file.
    """
    from simcore.results.exported import exported, exported_workbook

    asked, out, form = given.request, given[o.OUT], given[FORMAT]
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
        KnownFile(out, asked.inputs, given[o.FORCE], [checksum(data)]).write(data)
    return text
