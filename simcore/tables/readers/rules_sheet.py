"""A workbook as house rules: its sheet of settings and tallies, and the tables on the others."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import tomlkit

from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.tables.build import refusal
from simcore.tables.draft import Draft
from simcore.tables.escaping import from_spreadsheet
from simcore.tables.house import HouseRules, house_rules_from_text, load_toml
from simcore.tables.readers.cells import Broken, Sheet, tidied
from simcore.tables.readers.gathering import gathered
from simcore.tables.readers.grid import grid_drafts

SHEET_NAME = "settings"
HEADER = ("kind", "name", "value")
_KINDS = ("note", "format", "system", "tally", "setting", "table", "toml")


def is_rules_sheet(sheet: Sheet) -> bool:
    return _header_at(sheet) is not None


def workbook_rules(sheets: Sequence[Sheet], source: str, known: Collection[str]) -> HouseRules:
    """`known` are the names of the system's tables. No sheet is passed over in silence."""
    house, listed = rules_beside_tables(sheets, source)
    tables: dict[str, Draft] = {}
    notes, strangers = [], []
    for sheet in (sheet for sheet in sheets if not is_rules_sheet(sheet)):
        name = canonical(sheet.name)
        blank = Draft(sheet.name, source=source, headings=(sheet.name,))
        found = gathered(grid_drafts(sheet.lines, blank))
        is_expected = name in known or name in listed
        drafts = [
            d
            for d in found
            if not d.is_aside
            and (is_expected or not sheet.is_hidden or canonical(d.name) in listed)
        ]
        if not drafts and (is_expected or (name == SHEET_NAME and found)):
            wanted = "a table" if is_expected else f"the headings {', '.join(HEADER)}"
            why = f" {refusal(found[0])}" if found and is_expected else ""
            raise InputError(f"{source}: the sheet {quoted(sheet.name)} needs {wanted}.{why}")
        if not drafts and found:
            why = "is hidden" if sheet.is_hidden else "holds no table"
            notes.append(f"{source}: the sheet {quoted(sheet.name)} {why}, so it is not used.")
        if found and not any(canonical(d.name) in listed for d in drafts):
            strangers.append(sheet.name)
        if is_expected and len(drafts) > 1 and not any(canonical(d.name) == name for d in drafts):
            raise InputError(
                f"{source}: the sheet {quoted(sheet.name)} holds {len(drafts)} tables. "
                "Give each a sheet of its own."
            )
        for draft in drafts:
            own = canonical(draft.name)
            if own in tables:
                raise InputError(f"{source} has the table {own} twice. Keep one.")
            tables[own] = replace(draft, name=own)
    missing = [name for name in listed if name not in tables]
    if missing and strangers:
        raise InputError(
            f"{source} has no sheet for the table {missing[0]}, but has one called "
            f"{quoted(strangers[0])}. If it was renamed, name it {missing[0]} again. If not, "
            f"delete the row for {missing[0]} on the sheet {SHEET_NAME}."
        )
    if missing:
        notes.append(
            f"{source} has no sheet for {', '.join(missing)}, so it changes nothing there."
        )
    if not tables and (notes or not any(map(is_rules_sheet, sheets))):
        raise InputError(
            f"{source} holds no table. Start from: simcore export SYSTEM --out book.xlsx"
        )
    drafts = list(tables.values())
    drafts[:1] = [replace(first, notes=(*notes, *first.notes)) for first in drafts[:1]]
    return replace(house, tables=tuple(drafts))


def rules_beside_tables(sheets: Sequence[Sheet], source: str) -> tuple[HouseRules, list[str]]:
    """All but the tables, and the names of the tables that were exported."""
    rows: dict[str, list[tuple[str, str]]] = {kind: [] for kind in _KINDS}
    for sheet in sheets:
        top, left = _header_at(sheet) or (len(sheet.lines), 0)
        for line in (line for line in sheet.lines[top + 1 :] if line.text.strip()):
            kind, name, value = (line.at(left + n) for n in range(len(HEADER)))
            with located(f"{source}, sheet {sheet.name}, {line.place}"):
                kind = pick("kind", kind, _KINDS)
                if broken := [cell for cell in line.cells if isinstance(cell, Broken)]:
                    raise InputError(str(broken[0]))
                if kind != "note" and any(
                    cell.strip() for cell in line.cells[left + len(HEADER) :]
                ):
                    raise InputError("there are more cells than headings.")
                if kind == "setting" and canonical(name) in (canonical(n) for n, _ in rows[kind]):
                    raise InputError(f"{quoted(name)} is set twice. Keep one.")
            rows[kind].append((name.strip(), from_spreadsheet(value)))
    with located(source):
        document = load_toml("\n".join(value for _, value in rows["toml"]))
    for key in ("format", "system"):
        for name, value in rows[key]:
            text = (value or name).strip()
            document[key] = int(text) if key == "format" and text.isdecimal() else text
    if rows["tally"]:
        document["tallies"] = [name or value for name, value in rows["tally"]]
    if isinstance(settings := document.setdefault("settings", {}), dict):
        settings.update(rows["setting"])
    house = house_rules_from_text(tomlkit.dumps(document), source)
    return house, [canonical(name or value) for name, value in rows["table"]]


def _header_at(sheet: Sheet) -> tuple[int, int] | None:
    for top, line in enumerate(sheet.lines[:20]):
        for header in tidied([line]):
            if tuple(map(canonical, header.filled)) == HEADER:
                return top, header.cells.index(header.filled[0])
    return None
