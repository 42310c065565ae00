"""Tables written out for editing, in forms that read back the same."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence

from simcore.errors import InputError
from simcore.tables.draft import NO_DICE
from simcore.tables.escaping import for_markdown, for_spreadsheet, printable
from simcore.tables.house import FORMAT
from simcore.tables.table import Table


def house_rules_text(
    system: str,
    tables: Iterable[Table],
    sections: Mapping[str, object] | None = None,
    rules: Mapping[str, str] | None = None,
    comments: Sequence[str] = (),
    shipped: Mapping[str, Table] | None = None,
) -> str:
    import tomlkit

    document = tomlkit.document()
    for comment in comments:
        document.add(tomlkit.comment(printable(" ".join(comment.split()))))
    document.update({"format": FORMAT, "system": system})
    texts = {heading: rule_text(text) for heading, text in (rules or {}).items()}
    listed = {**(sections or {}), "rules": texts}
    document.update(
        sorted(((k, v) for k, v in listed.items() if v), key=lambda p: type(p[1]) is dict)
    )
    parts = [tomlkit.dumps(document)]
    for table in tables:
        # A row to a line, joined here since tomlkit's arrays slow down as they grow.
        rows = []
        for cells in _rows(table):
            row = tomlkit.inline_table()
            row.update(cells)
            rows.append(f"  {{ {row.as_string()[1:-1].strip()} }},\n")
        facts = {"dice": str(table.dice or NO_DICE)} | _facts(
            table, (shipped or {}).get(table.name)
        )
        columns = {"columns": list(table.columns)} if table.columns else {}
        heading = tomlkit.dumps({"tables": {table.name: {**facts, **columns}}})
        parts.append(f"{heading}rows = [\n{''.join(rows)}]\n")
    return "\n".join(parts)


def rule_text(text: str) -> object:
    import tomlkit

    if "\n" not in text or "'''" in text or not text.replace("\n", "").isprintable():
        return text
    return tomlkit.value(f"'''\n{text}'''")


def table_csv(table: Table, old: Table | None) -> str:
    """The dice are left out where `old`, the table that this will replace, has the same."""
    rows = rows_of(table, old, with_dice=old is None or old.dice != table.dice)
    return csv_text(rows[0], [row.values() for row in rows])


def table_markdown(table: Table, old: Table | None) -> str:
    if any("\n" in effect for effect in (table.effect, *(row.effect for row in table.rows))):
        raise InputError(
            f"{table.name} has an effect of several lines, which Markdown cannot hold. "
            "Export it as .toml, .xlsx or .csv."
        )
    rows = rows_of(table, old, with_dice=old is None and table.dice is None)
    header = [str(table.dice or "roll"), *list(rows[0])[1:]]
    cells = [[str(cell) for cell in row.values()] for row in rows]
    return f"## {for_markdown(table.name)}\n\n{markdown_table(header, cells)}"


def rows_of(table: Table, old: Table | None, with_dice: bool) -> list[dict[str, str | float]]:
    """What is true of the whole table is in every row, so that no edit to the rows loses it."""
    facts = {"dice": str(table.dice or NO_DICE)} if with_dice else {}
    for name, value in _facts(table, old).items():
        facts |= (
            {"table effect": value} if isinstance(value, str) else {name: "yes" if value else "no"}
        )
    return [row | facts for row in _rows(table)]


def _facts(table: Table, old: Table | None) -> dict[str, str | bool]:
    """The table's own effect and whether it is a deck, if it or the one it replaces has either."""
    return {
        name: getattr(table, name)
        for name in ("effect", "deck")
        if getattr(table, name) or getattr(old, name, None)
    }


def _rows(table: Table) -> list[dict[str, str | float]]:
    return [
        {"roll": row.roll, "result": row.result, "effect": row.effect, "worth": row.worth}
        | dict(zip(table.columns, row.values, strict=True))
        for row in table.rows
    ]


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in [header, *rows])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return for_spreadsheet(printable(value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0:.12g}"  # adding 0 turns -0 into 0
    return value


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], left: int = 99) -> str:
    """The first `left` columns are text, and the others are figures."""
    rule = ["---" if n < left else "---:" for n in range(len(header))]
    header, *body = ([for_markdown(cell) for cell in row] for row in [header, *rows])
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])
