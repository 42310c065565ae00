"""Give me the tables to edit."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, pick
from simcore.outputs import KnownFile, checksum, csv_bytes
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given

FORMAT = o.Text("format", "FORMAT", "toml, csv or markdown.")
_FORMATS = {".toml": "toml", ".csv": "csv", ".md": "markdown"}


@command(o.SYSTEM, o.TABLE_NAME, o.OUT, FORMAT, o.FORCE, *o.HOUSE)
def export(given: "Given") -> str:
    """The text of a house-rule file, or of one table, written to `out` if given."""
    from simcore.answers.exported import exported

    asked, out, form = given.request, given[o.OUT], given[FORMAT]
    suffix = Path(out).suffix.lower() if out else ".toml"
    if not form and suffix not in _FORMATS:
        raise InputError(
            f"cannot export to {out}. Use .toml, .md or .csv, which spreadsheets open."
        )
    kind = pick("format", form, _FORMATS.values()) if form else _FORMATS[suffix]
    text = exported(asked.rulebook, given[o.TABLE_NAME], kind)
    if out:
        data = csv_bytes(text) if kind == "csv" else text.encode()
        KnownFile(out, asked.inputs, given[o.FORCE], [checksum(data)]).write(data)
    return text
