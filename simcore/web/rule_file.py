"""The text of a visitor's rules, and what is written into it. Their comments and layout stay."""

import json
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simcore.errors import canonical
from simcore.results.exported import SHORT_FOR
from simcore.tables.house import load_toml
from simcore.tables.table import NO_DICE, Draft, Table

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

CELLS = ("roll", "result", "effect", "worth")


@dataclass(frozen=True)
class EditorTable:
    """A table as it is being typed, which may not be valid yet."""

    dice: str
    effect: str
    deck: bool
    rows: Sequence[Mapping[str, str]]

    @property
    def filled(self) -> list[int]:
        """The places of the rows that are not blank."""
        return [n for n, row in enumerate(self.rows) if any(row[c].strip() for c in CELLS)]


def sheet_of(table: Table) -> EditorTable:
    rows = [{cell: str(getattr(row, cell)) for cell in CELLS} for row in table.rows]
    return EditorTable(str(table.dice or NO_DICE), table.effect, table.deck, rows)


def typed_sheet(draft: Draft, old: EditorTable | None) -> EditorTable:
    """What the draft leaves out is as in the table that it replaces."""
    old = old or EditorTable("", "", False, [])
    return EditorTable(
        draft.dice or old.dice,
        old.effect if draft.effect is None else draft.effect,
        old.deck if draft.deck is None else draft.deck,
        [{cell: str(getattr(row, cell)) for cell in CELLS} for row in draft.rows],
    )


def with_sheets(
    text: str, sheets: Mapping[str, EditorTable | None], written: Mapping[str, Table]
) -> str:
    """Each sheet goes in as it was typed, mistakes and all. None takes a table out."""
    if not sheets:
        return text
    document = _document(text)
    for name in sheets:
        tables = _section(document, "tables")
        tables.pop(_key(tables, name), None)
    kept = document.as_string().rstrip()
    added = [_table_text(n, sheet, written.get(n)) for n, sheet in sheets.items() if sheet]
    return "\n\n".join([kept, *added]) + "\n"


def _table_text(name: str, sheet: EditorTable, old: Table | None) -> str:
    import tomlkit

    head: dict[str, object] = {"dice": sheet.dice} if sheet.dice.strip() else {}
    if sheet.effect or (old and old.effect):
        head["effect"] = sheet.effect
    if sheet.deck or (old and old.deck):
        head["deck"] = sheet.deck
    lines = []
    for place in sheet.filled:
        cells = {cell: tomlkit.string(sheet.rows[place][cell]).as_string() for cell in CELLS}
        if (worth := sheet.rows[place]["worth"]) in map(str, range(-99, 100)):
            cells["worth"] = worth
        lines.append(f"  {{ {', '.join(f'{k} = {v}' for k, v in cells.items())} }},\n")
    heading = f"[tables.{tomlkit.key(name).as_string()}]\n{tomlkit.dumps(head)}"
    return f"{heading}rows = [\n{''.join(lines)}]"


def with_name(text: str, name: str) -> str:
    """A game's text, with this name if it has none."""
    is_named = ("name", "") in entries(text)
    return text if is_named else f"name = {json.dumps(name, ensure_ascii=False)}\n{text}"


def renamed(text: str, name: str) -> str:
    document = _document(with_name(text, name))
    document[_key(document, "name")] = name
    return document.as_string()


def tallies_in(text: str) -> list[str]:
    document = load_toml(text)
    return _names(document.get(_key(document, "tallies")))


def _names(tallies: object) -> list[str]:
    return list(map(str, tallies if isinstance(tallies, list | dict) else filter(None, [tallies])))


def with_tallies(text: str, names: Sequence[str]) -> str:
    document = _document(text)
    _set_tallies(document, names)
    return document.as_string()


def _set_tallies(document: "TOMLDocument", names: Sequence[str], declared: object = None) -> None:
    """They are a list of names, or a section that says more of each."""
    key = _key(document, "tallies")
    old = document.get(key)
    more = {k: v for some in (old, declared) if isinstance(some, dict) for k, v in some.items()}
    if more and not isinstance(old, dict):
        document.pop(key, None)
    unique = dict.fromkeys(names)
    document[key] = {name: more.get(name, name) for name in unique} if more else list(unique)


def with_rule(text: str, name: str, rule: str) -> str:
    """A rule that is there already is left as it is."""
    import tomlkit

    document = _document(text)
    rules = _section(document, "rules", add=True)
    if _key(rules, name) not in rules:
        rules[name] = tomlkit.string(f"\n{rule.strip()}\n", literal=True, multiline=True)
    return document.as_string()


def stacked(text: str, upper: str) -> str:
    """One file that says what these two do, with `upper` laid over `text`."""
    document = _document(text)
    for spelling, value in _document(upper).items():
        key, kind = _key(document, spelling), canonical(spelling)
        if kind == "tallies":
            _set_tallies(document, _names(document.get(key)) + _names(value), value)
        elif isinstance(value, Mapping) and isinstance(document.get(key), Mapping):
            for name, entry in value.items():
                _lay(document[key], name, entry, SHORT_FOR.get(kind))
        elif kind not in ("format", "system"):
            document[key] = value
    return document.as_string()


def _lay(section: MutableMapping[str, Any], name: str, entry: object, short: str | None) -> None:
    key = _key(section, name)
    old = section.get(key)
    if key != name and "(" in name:  # its values have other names now
        section[name], key = section.pop(key), name
    if isinstance(old, MutableMapping) and (short or isinstance(entry, Mapping)):
        given = entry if isinstance(entry, Mapping) else {short: entry}
        section[key].update({_key(old, str(part)): value for part, value in given.items()})
    else:
        section[key] = entry


def entries(text: str) -> dict[tuple[str, str], object]:
    """Everything that a file says, by its section and name."""
    found: dict[tuple[str, str], object] = {}
    for key, value in load_toml(text).items():
        named = value if isinstance(value, dict) else {"": value}
        found |= {(canonical(key), name): entry for name, entry in named.items()}
    return {key: entry for key, entry in found.items() if key[0] not in ("format", "system")}


def _document(text: str) -> "TOMLDocument":
    import tomlkit

    load_toml(text)  # for its message, if the text is not TOML
    return tomlkit.parse(text.rstrip() + "\n")


def _key(section: Mapping[str, object], name: str) -> str:
    """The name as this section spells it, whatever values it takes."""
    bare = canonical(name.partition("(")[0])
    return next((key for key in section if canonical(key.partition("(")[0]) == bare), name)


def _section(document: "TOMLDocument", name: str, add: bool = False) -> MutableMapping[str, Any]:
    key = _key(document, name)
    if add and key not in document:
        document[key] = {}
    section = document.get(key)
    return section if isinstance(section, MutableMapping) else {}
