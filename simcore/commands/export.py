"""Give me the tables to edit."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, pick
from simcore.files import check_output, write_file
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
        # The mark at the start tells Excel that the file is UTF-8.
        data = text.encode("utf-8-sig" if kind == "csv" and not text.isascii() else "utf-8")
        check_output(out, asked.inputs)
        if not given[o.FORCE] and Path(out).is_file() and Path(out).read_bytes() not in (b"", data):
            raise InputError(f"{out} may hold your edits. Choose another name, or add --force.")
        write_file(out, data, asked.inputs)
    return text
