"""Files of rules, in TOML: house rules, or a whole game.

Checked by hand, because every command loads the built-in tables through here and importing
pydantic would add a fifth of a second to each.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.files import PathLike, decode, read_bytes
from simcore.tables.notation import parse_range, read_dice
from simcore.tables.table import NO_DICE, Draft, DraftRow

FORMAT = 1

#: The engine reads these. Rule text only adds keys to format 1, and changes the meaning of none.
_SECTIONS = (
    "name", "headline", "times", "more_is_better", "prep",
    "choices", "state", "formulas", "metrics", "fates", "rules",
    "credit", "readings", "refusals", "assumptions", "stages", "telling", "trouble", "cascade",
    "advice",
)  # fmt: skip
_TOP_KEYS = ("format", "system", "tallies", "settings", "tables", *_SECTIONS)
_ROW_KEYS = ("roll", "result", "effect", "worth", "weight")
_ROW_EXAMPLE = '{ roll = "1-3", result = "Storm" }'


@dataclass(frozen=True)
class HouseRules:
    source: str
    tallies: tuple[str, ...]
    settings: dict[str, object]
    tables: tuple[Draft, ...]
    system: str | None
    #: Whatever else it declares, as TOML gives it, and the whole of its text.
    sections: Mapping[str, object] = field(default_factory=dict)
    text: str = ""

    @property
    def defaults_set(self) -> set[str]:
        """The settings and choices to which it gives a value."""
        choices = section(self.sections.get("choices", {}), "choices", "[choices]")
        return {
            canonical(key.partition("(")[0])
            for key, body in (self.settings | choices).items()
            if not isinstance(body, dict) or "default" in map(canonical, body)
        }


def read_house_rules(path: PathLike) -> HouseRules:
    return parse_house_rules(read_bytes(path), str(path))


def parse_house_rules(data: bytes, source: str) -> HouseRules:
    return house_rules_from_text(decode(data, source), source)


def house_rules_from_text(text: str, source: str) -> HouseRules:
    """Table names come back in their canonical spelling, and settings as they are written."""
    with located(source):
        text = _unfenced(text)
        document = load_toml(text)
        top = _keyed(document, _TOP_KEYS, "the file")
        settings = section(top.get("settings", {}), "settings", "[settings]")
        _check_not_misplaced(settings)
        tables = section(top.get("tables", {}), "tables", "[tables.events]")
        sections = {key: value for key, value in top.items() if key in _SECTIONS}
        if isinstance(top.get("tallies"), dict):
            sections["tallies"] = top.pop("tallies")
        for key in ("state", "choices", "formulas", "metrics", "fates", "rules"):
            _check_not_misplaced(section(top.get(key, {}), key, f"[{key}]"))
        tallies = _tallies(top.get("tallies", []))
        system = _text(top.get("system", ""), "system") or None
    drafts = tuple(
        _draft_or_problem(canonical(name), body, source) for name, body in tables.items()
    )
    return HouseRules(
        source, tallies, settings, drafts, system, sections, text.replace("\r\n", "\n")
    )


def _unfenced(text: str) -> str:
    """Without the Markdown fence that it was pasted in. Every line keeps its number."""
    if not text.lstrip().startswith("```"):
        return text
    return re.sub(r"^[ \t]*```.*", "", text, flags=re.MULTILINE)


def load_toml(text: str) -> dict[str, object]:
    """A house-rule or experiment file's keys, if its format is one that this release reads."""
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1].strip() if found else ""
        shown = f"\n    {line[:200]}" if line else ""
        refusal = InputError(
            f"this is not valid TOML: {error}. {_likely_cause(line, str(error))}{shown}"
        )
        refusal.line = int(found[1]) if found else None
        raise refusal from None
    except (RecursionError, ValueError):
        raise InputError("a value is too long or has too many brackets. Simplify it.") from None
    _check_format(document)
    return document


def _likely_cause(line: str, error: str) -> str:
    line = line[:1_000]
    unquoted = re.sub(r'"[^"]*"', '""', line)
    if re.search("[“”„‘’«»]", unquoted):
        return 'The line has curly quotes, as word processors type. Use straight ones: "like this".'
    if re.search("[\u00a0\u202f\u200b]", unquoted):
        return "The line has a non-breaking or invisible space. Type its spaces again."
    if re.search(r"=\s*[–−]", unquoted):
        return "The line has a long dash. Use a plain hyphen for a minus sign."
    if "twice" in error or "overwrite" in error:
        return "This name or [heading] is there already. Keep one, with all its lines together."
    if "'''" in error:
        return "Some rule's text is never closed. End it with ''' on a line of its own."
    if line.count("{") > line.count("}"):
        return "All that is between { and } goes on one line."
    if found := re.fullmatch(r"(\w+) *= *(true|false)", line, re.IGNORECASE):
        return f"Write {found[1]} = {found[2].lower()}, in small letters."
    if found := re.fullmatch(r"(\w+) *= *([a-z\d(][^\"'#]*)", line, re.IGNORECASE):
        return f'Words, dice and formulas go in quotes. Write {found[1]} = "{found[2]}".'
    if re.match(r"\w+\(.*\)\s*=", line):
        return 'A name that takes values goes in quotes, as in "burn(risk)" = ...'
    if not line or re.search(r'= *("[^"]*|\'[^\']*)?$', line) or "=" not in line.replace("+=", ""):
        return "Each line is name = value. Rule text goes between ''' and ''', over several lines."
    return 'Check that text and ranges are in quotes ("1-3"), and that a comma follows each row.'


def _check_format(document: dict[str, object]) -> None:
    """Before all else, since a later format may have keys that this one lacks."""
    version = next((v for key, v in document.items() if canonical(key) == "format"), FORMAT)
    if type(version) is int and version > FORMAT:
        raise InputError(
            f"this file is in format {version}, and this simcore reads format {FORMAT}. "
            "Install a newer simcore."
        )
    if str(version) != str(FORMAT):
        raise InputError(f"format cannot be {quoted(version)}. Write format = {FORMAT}.")


def section(value: object, what: str, example: str) -> dict[str, object]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be written like {example}, not as {quoted(value)}.")
    seen: dict[str, str] = {}
    for key in value:
        if seen.setdefault(canonical(key), key) != key:
            raise InputError(
                f"{quoted(seen[canonical(key)])} and {quoted(key)} are the same name. Keep one."
            )
    return value


def _keyed(value: object, keys: Sequence[str], what: str) -> dict[str, object]:
    return {pick("key", key, keys): item for key, item in section(value, what, "").items()}


def _check_not_misplaced(listed: dict[str, object]) -> None:
    """TOML gives a line to the [heading] above it, which surprises people."""
    for key in listed:
        if canonical(key) in ("tallies", "format", "system", "headline"):
            raise InputError(f"move the {key} line to the top of the file, above any [heading].")


def _tallies(value: object) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(n, str) and n.strip() for n in names):
        raise InputError('tallies must be a list of names, like tallies = ["storms", "omens"].')
    return tuple(name.strip() for name in names)


def _text(value: object, key: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{key} must be text in quotes or a number, not {quoted(value)}.")
    return str(value).strip()


def _draft_or_problem(name: str, body: object, source: str) -> Draft:
    """A bad table is refused when it is used, so that `odds` can still show the others."""
    try:
        return _draft(name, body, source)
    except InputError as error:
        return Draft(name, source=source, problem=str(error))


def _is_range(roll: str) -> bool:
    with suppress(InputError):
        parse_range(roll)
        return True
    return any(map(str.isdigit, roll))


def _draft(name: str, body: object, source: str) -> Draft:
    place = f"{source}, table {name}"
    with located(place):
        if not name:
            raise InputError("a table needs a name, like [tables.events].")
        _check_not_misplaced(section(body, "a table", "[tables.events]"))
        table = _keyed(body, ("dice", "rows", "effect", "deck", "columns"), "a table")
        columns = _columns(table["columns"]) if "columns" in table else None
        effect = _text(table["effect"], "effect") if "effect" in table else None
        deck = table.get("deck")
        if not isinstance(deck, bool | None):
            raise InputError("deck must be true or false, with no quotes.")
        dice = _text(table.get("dice", ""), "dice") or None
        listed = table.get("rows")
        if not isinstance(listed, list) or not listed:
            raise InputError(f"a table needs rows, like rows = [ {_ROW_EXAMPLE} ].")
    rows = []
    keys: set[str] = set()
    for number, item in enumerate(listed, start=1):
        row_place = f"{place}, row {number}"
        with located(row_place):
            given = section(item, "a row", _ROW_EXAMPLE)
            cells = {canonical(key): _text(value, key) for key, value in given.items()}
            for key in cells if columns is not None else ():
                check_row_key(key, columns or ())
            others = [key for key in cells if key in (columns or ()) or key not in _ROW_KEYS]
            values = {key: cells.pop(key) for key in others}
            keys |= cells.keys()
            if {"roll", "weight"} <= keys:
                raise InputError("this table has both rolls and weights. Use one or the other.")
        known = {key: cells.get(key, "") for key in _ROW_KEYS}
        rows.append(DraftRow(place=row_place, values=values, **known))
    if not keys & {"roll", "weight"}:
        with located(place):
            totals = _one_total_each(dice, len(rows))
        rows = [replace(row, roll=str(total)) for total, row in zip(totals, rows, strict=True)]
    elif not dice and all(row.roll and not _is_range(row.roll) for row in rows):
        dice = NO_DICE
    draft = Draft(
        name, dice, tuple(rows), "effect" in keys, "worth" in keys, source, (), "weight" in keys
    )
    return replace(draft, effect=effect, deck=deck, columns=columns)


def _one_total_each(dice: str | None, rows: int) -> Sequence[int]:
    """The rolls of rows that give none."""
    if not dice or canonical(dice) == NO_DICE:
        return range(1, rows + 1)
    totals = read_dice(dice).totals
    if len(totals) != rows:
        raise InputError(
            f"{dice} has {len(totals)} totals, but there are {rows} rows. Give each row its "
            'roll, like roll = "1-3", or leave the dice out to make the rows equally likely.'
        )
    return totals


def _columns(listed: object) -> tuple[str, ...]:
    names = [listed] if isinstance(listed, str) else listed
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError('columns must be a list of names, like columns = ["speed"].')
    columns = tuple(dict.fromkeys(map(canonical, names)))
    for column in columns:
        if column in ("roll", "result", "effect", "worth"):
            raise InputError(f"every row has a {column} already. Take it out of columns.")
        if not column.isidentifier():
            raise InputError(f"{quoted(column)} cannot name a column. Use a word, like speed.")
    return columns


def check_row_key(key: str, columns: Sequence[str]) -> None:
    try:
        pick("key", key, [*_ROW_KEYS, *columns])
    except InputError as error:
        listed = ", ".join(f'"{name}"' for name in (*columns, key))
        raise InputError(
            f"{error} For a number of your own, write columns = [{listed}] above the rows."
        ) from None
