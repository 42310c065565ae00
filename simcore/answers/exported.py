"""The rules in force, as the text of a file to edit."""

from collections.abc import Iterable, Sequence

from simcore.engine.rulebook import Rulebook, built_in
from simcore.engine.settings import plain
from simcore.errors import InputError, pick
from simcore.tables import writers
from simcore.tables.table import Table


def exported(rulebook: Rulebook, name: str | None, kind: str) -> str:
    """A house-rule file, or one table as toml, csv or markdown."""
    if not name and kind != "toml":
        raise InputError(
            f"a {kind} file holds one table. Name one of: {', '.join(rulebook.tables)}. "
            "For all of them, export to .xlsx or .toml."
        )
    if not name:
        return house_rules_text(rulebook, rulebook.tables.values())
    one = rulebook.tables[pick("table", name, rulebook.tables)]
    if kind == "toml":
        return house_rules_text(rulebook, [one])
    old = built_in(rulebook.system).tables.get(one.name)
    return writers.table_csv(one, old) if kind == "csv" else writers.table_markdown(one, old)


def exported_workbook(rulebook: Rulebook, name: str | None) -> bytes:
    """Every table, or the one named, with the rest of the house rules in force."""
    from simcore.tables.workbook import workbook_bytes

    names = [pick("table", name, rulebook.tables)] if name else rulebook.tables
    tables = [rulebook.tables[name] for name in names]
    return workbook_bytes(house_rules_text(rulebook, []), tables, built_in(rulebook.system).tables)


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
        shipped.tables,
    )
