"""Give me the tables to edit."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from simcore.commands.house_rules import Rules, Tables
from simcore.commands.request import SystemName, request
from simcore.engine.rulebook import Rulebook, built_in
from simcore.engine.settings import plain
from simcore.errors import InputError, pick
from simcore.files import PathLike, check_output, write_file
from simcore.tables import writers
from simcore.tables.table import Table

_FORMATS = {".toml": "toml", ".csv": "csv", ".md": "markdown"}


def export(
    system: SystemName,
    name: str | None = None,
    *,
    out: PathLike | None = None,
    format: str | None = None,
    force: bool = False,
    rules: Rules = None,
    table: Tables = None,
) -> str:
    """The text of a house-rule file, or of one table, written to `out` if given."""
    asked = request("export", system, {}, rules, table)
    rulebook = asked.rulebook
    suffix = Path(out).suffix.lower() if out else ".toml"
    if not format and suffix not in _FORMATS:
        raise InputError(
            f"cannot export to {out}. Use .toml, .md or .csv, which spreadsheets open."
        )
    kind = pick("format", format, _FORMATS.values()) if format else _FORMATS[suffix]
    if not name and kind != "toml":
        raise InputError(
            f"a {kind} file holds one table. Name one of: {', '.join(rulebook.tables)}."
        )
    tables = (
        [rulebook.tables[pick("table", name, rulebook.tables)]]
        if name
        else rulebook.tables.values()
    )
    if kind == "toml":
        text = house_rules_text(rulebook, tables)
    else:
        (one,) = tables
        old = built_in(rulebook.system).tables.get(one.name)
        with_dice = old is None or old.dice != one.dice
        text = writers.table_csv(one, with_dice) if kind == "csv" else writers.table_markdown(one)
    if out:
        # The mark at the start tells Excel that the file is UTF-8.
        data = text.encode("utf-8-sig" if kind == "csv" and not text.isascii() else "utf-8")
        check_output(out, asked.inputs)
        if not force and Path(out).is_file() and Path(out).read_bytes() not in (b"", data):
            raise InputError(f"{out} may hold your edits. Choose another name, or add --force.")
        write_file(out, data, asked.inputs)
    return text


def changed_tables(rulebook: Rulebook) -> list[Table]:
    shipped = built_in(rulebook.system).tables
    return [table for name, table in rulebook.tables.items() if table != shipped.get(name)]


def house_rules_text(
    rulebook: Rulebook, tables: Iterable[Table], comments: Sequence[str] = ()
) -> str:
    system, shipped = rulebook.system, built_in(rulebook.system)
    return writers.house_rules_text(
        system.name,
        tables,
        [name for name in rulebook.tallies if name not in shipped.tallies],
        {name: plain(value) for name, value in rulebook.defaults.items()},
        [*comments, f"Tables after {system.credit}."],
    )
