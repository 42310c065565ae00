"""Writing the page's edits into the TOML of a visitor's rules, keeping comments and layout."""

import json
import re
from collections import Counter
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, TypeGuard

from simcore.errors import canonical
from simcore.results.exported import SHORT_FOR
from simcore.tables.house import load_toml
from simcore.tables.table import NO_DICE, Draft, Table

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

CELLS = ("roll", "result", "effect", "worth")
_CHANGED = "A changed version of "
#: A string in any of TOML's four kinds of quotes, or else a comment, which is captured.
_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'{3}.*?\'{3,5}|"(?:\\.|[^"\\])*"|\'[^\']*\'|(#[^\r\n]*)''',
    re.DOTALL,
)
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,8}|-?(0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9]")


@dataclass(frozen=True)
class EditorTable:
    """A table as it is being typed, which may not be valid yet."""

    dice: str
    effect: str
    deck: bool
    #: Each row has the text of its CELLS and of the table's columns.
    rows: Sequence[Mapping[str, str]]
    columns: tuple[str, ...] = ()

    @property
    def filled(self) -> list[int]:
        """The places of the rows that are not blank."""
        return [n for n, row in enumerate(self.rows) if any(map(str.strip, row.values()))]


def sheet_of(table: Table) -> EditorTable:
    rows = [
        {cell: str(getattr(row, cell)) for cell in CELLS}
        | dict(zip(table.columns, map(str, row.values), strict=True))
        for row in table.rows
    ]
    return EditorTable(str(table.dice or NO_DICE), table.effect, table.deck, rows, table.columns)


def typed_sheet(draft: Draft, old: EditorTable | None) -> EditorTable:
    """What the draft leaves out is as in the table that it replaces."""
    old = old or EditorTable("", "", False, [])
    columns = tuple(dict.fromkeys([*old.columns, *(draft.columns or ())]))
    rows = [
        {cell: str(getattr(row, cell)) for cell in CELLS}
        | {column: row.values.get(column, "") for column in columns}
        for row in draft.rows
    ]
    effect = old.effect if draft.effect is None else draft.effect
    deck = old.deck if draft.deck is None else draft.deck
    return EditorTable(draft.dice or old.dice, effect, deck, rows, columns)


def with_sheets(
    text: str, sheets: Mapping[str, EditorTable | None], written: Mapping[str, Table]
) -> str:
    """Each sheet goes in as it was typed, mistakes and all. None takes a table out."""
    if not sheets:
        return text
    document, added = _document(text), []
    for name, sheet in sheets.items():
        tables = _section(document, "tables")
        old = tables.get(_key(tables, name))
        if sheet and _has_rows(old):
            _update_table(old, _head(sheet, written.get(name)), _rows(sheet))
            continue
        tables.pop(_key(tables, name), None)
        if sheet:
            added.append(_table_text(name, _head(sheet, written.get(name)), _rows(sheet)))
    return _with_comments_of(text, "\n\n".join([document.as_string().rstrip(), *added]) + "\n")


def _head(sheet: EditorTable, old: Table | None) -> dict[str, object]:
    """The table's keys besides its rows. A blank effect is written if it must cancel `old`'s."""
    head: dict[str, object] = {"dice": sheet.dice} if sheet.dice.strip() else {}
    if sheet.effect or (old and old.effect):
        head["effect"] = sheet.effect
    if sheet.deck or (old and old.deck):
        head["deck"] = sheet.deck
    return head | ({"columns": list(sheet.columns)} if sheet.columns else {})


def _rows(sheet: EditorTable) -> list[dict[str, object]]:
    def value(cell: str, text: str) -> object:
        is_number = cell not in ("roll", "result", "effect") and _PLAIN_NUMBER.fullmatch(text)
        return json.loads(text) if is_number else text

    return [{cell: value(cell, text) for cell, text in sheet.rows[n].items()} for n in sheet.filled]


def _row_text(row: Mapping[str, object]) -> str:
    import tomlkit

    cells = (
        f"{tomlkit.key(k).as_string()} = {tomlkit.item(v).as_string()}" for k, v in row.items()
    )
    return f"{{ {', '.join(cells)} }}"


def _table_text(name: str, head: Mapping[str, object], rows: Sequence[Mapping[str, object]]) -> str:
    import tomlkit

    lines = "".join(f"  {_row_text(row)},\n" for row in rows)
    return f"[tables.{tomlkit.key(name).as_string()}]\n{tomlkit.dumps(head)}rows = [\n{lines}]"


def _has_rows(table: Any) -> TypeGuard[MutableMapping[str, Any]]:
    """Whether it is a [table] with an array of rows, which can be changed where it stands."""
    from tomlkit import items

    rows = table.get(_key(table, "rows")) if isinstance(table, items.Table) else None
    return isinstance(rows, items.Array) and all(isinstance(row, Mapping) for row in rows)


def _update_table(
    table: MutableMapping[str, Any],
    head: Mapping[str, object],
    rows: Sequence[Mapping[str, object]],
) -> None:
    """Rows are matched by their results, so that each keeps the comments around it."""
    import tomlkit

    for name in ("dice", "effect", "deck", "columns"):
        key = _key(table, name)
        if name not in head:
            table.pop(key, None)
        elif table.get(key) != head[name]:
            table[key] = head[name]
    array = table[_key(table, "rows")]
    old, new = ([str(row.get(_key(row, "result"))) for row in some] for some in (array, rows))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    # From the end, so that the places still to be visited do not move.
    for _, old_start, old_end, new_start, new_end in reversed(blocks):
        pairs = zip_longest(range(old_start, old_end), rows[new_start:new_end])
        for place, row in reversed(list(pairs)):
            if row is None:
                del array[place]
            elif place is None:
                array.insert(old_end, tomlkit.value(_row_text(row)))
            elif _normal_form(array[place]) != _normal_form(row):
                array[place] = tomlkit.value(_row_text(row))


def _normal_form(row: Mapping[str, object]) -> dict[str, str]:
    """A row's cells in one spelling, to tell whether the visitor changed it."""
    cells = {canonical(key): str(value) for key, value in row.items()}
    cells["roll"] = cells.get("roll", "").replace(" to ", "-")
    return {k: text for k, text in cells.items() if text and (k, text) != ("worth", "0")}


def _with_comments_of(old: str, new: str) -> str:
    """The comments that went with a deleted row or table are put back at the end."""
    before, after = (Counter(filter(None, _STRING_OR_COMMENT.findall(t))) for t in (old, new))
    return new + "".join(f"{comment}\n" for comment in (before - after).elements())


def with_changed_credit(text: str) -> str:
    """A game's text, with a credit which says that these are no longer its author's rules."""
    document = _document(text)
    credit = _section(document, "credit")
    work = str(credit.get(_key(credit, "work"), _CHANGED))
    if work.startswith(_CHANGED):
        return text
    credit[_key(credit, "work")] = _CHANGED + work
    return document.as_string()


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
    return _with_comments_of(text, document.as_string())


def _set_tallies(document: "TOMLDocument", names: Sequence[str], declared: object = None) -> None:
    """Tallies are either a list of names, or a section that describes each. The form is kept."""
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
    return _with_comments_of(text, document.as_string())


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
    """The key as this section spells it, ignoring case and any (values) after it."""
    bare = canonical(name.partition("(")[0])
    return next((key for key in section if canonical(key.partition("(")[0]) == bare), name)


def _section(document: "TOMLDocument", name: str, add: bool = False) -> MutableMapping[str, Any]:
    key = _key(document, name)
    if add and key not in document:
        document[key] = {}
    section = document.get(key)
    return section if isinstance(section, MutableMapping) else {}
