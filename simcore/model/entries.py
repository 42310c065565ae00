"""One entry of a file of rules, read key by key, with messages that say where it stands."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from simcore.errors import InputError, canonical, pick, quoted
from simcore.model.system import ARRIVED
from simcore.syntax.lexer import RESERVED
from simcore.syntax.source import Text
from simcore.tables.house import HouseRules, section

#: The most settings, state, formulas, metrics and rules together.
MAX_NAMES = 1_000
_KINDS: dict[type, str] = {
    bool: "true or false", str: "text in quotes", int: "a whole number", float: "a number",
    list: "a list in square brackets", dict: "a table in braces",
}  # fmt: skip
_HEADING = re.compile(r"([^()]*)(?:\((.*)\))?\s*")
_KEY = re.compile(
    r"""^[ \t]*(?:\[+(?P<part>\w+)(?:\.["']?(?P<inner>[^\]"'.]+))?"""
    r"""|["'](?P<quoted>[^"'\n]+)["'] *=|(?P<plain>[\w-]+) *[=.])"""
    r"""|'''(?s:.*?)'''""",
    re.MULTILINE,
)

T = TypeVar("T")


class Entry:
    def __init__(
        self, house: HouseRules, part: str, key: str, body: object, keys: Sequence[str]
    ) -> None:
        """A `body` that is not a table is short for the first of `keys`."""
        self._house, self.key = house, key
        self.place = f"{house.source}, {part.removesuffix('s').replace('tallie', 'tally')} {key}"
        self._after = _places(house.text).get((part, key), 0)
        with self.reading():
            listed = section(body, key, "{ }") if isinstance(body, dict) else {keys[0]: body}
            self.given = {pick("key", name, keys): value for name, value in listed.items()}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Name this entry, and its line, in any refusal."""
        try:
            yield
        except InputError as error:
            error.line = self.text("").line_in_file(0)
            where = self.place.removeprefix(f"{self._house.source}, ").strip()
            error.args = (f"{where}{f', line {error.line}' if error.line else ''}: {error}",)
            raise

    def get(self, key: str, kind: type[T], otherwise: T) -> T:
        value: Any = self.given.get(key, otherwise)
        fits = type(value) is kind or (kind is float and type(value) is int)
        if key in self.given and not (fits and value == value):
            raise InputError(f"{key} must be {_KINDS[kind]}, not {quoted(value)}.")
        found: T = value
        return found

    def names(self, key: str) -> list[str]:
        one = self.given.get(key)
        listed: list[object] = [one] if isinstance(one, str) else self.get(key, list, [])
        if not all(isinstance(name, str) for name in listed):
            raise InputError(f'{key} must be a list of names, like {key} = ["days", "storms"].')
        return [canonical(str(name)) for name in listed]

    def formula(self, key: str) -> Text | None:
        value = self.given.get(key)
        if value is None:
            return None
        if not isinstance(value, str | int | float):
            raise InputError(f"{key} must be a number, or a formula in quotes.")
        return self.text(str(value))

    def needs(self, key: str) -> Text:
        if (text := self.formula(key)) is None:
            raise InputError(f'it needs a {key}, as in {key} = "...".')
        return text

    def text(self, words: str) -> Text:
        return Text(words.replace("\r\n", "\n"), self.place, self._house.text, self._after)

    def heading(self) -> tuple[str, tuple[str, ...]]:
        """The name and the parameters in a key such as `burn(risk)`."""
        found = _HEADING.fullmatch(self.key)
        if not found:
            raise InputError('the brackets do not pair up. Write it like "burn(risk, size)".')
        spellings = found[2].split(",") if (found[2] or "").strip() else []
        takes = tuple(new_name(spelling, is_local=True) for spelling in spellings)
        if len(set(takes)) < len(takes):
            raise InputError("two of its values have the same name. Give each its own.")
        return new_name(found[1]), takes


@lru_cache(maxsize=8)
def _places(text: str) -> dict[tuple[str, str], int]:
    """Where each key of each section stands, since TOML keeps no positions."""
    places: dict[tuple[str, str], int] = {}
    part = ""
    for found in _KEY.finditer(text):
        if found["part"]:
            part = canonical(found["part"])
        if key := found["inner"] or found["quoted"] or found["plain"]:
            places.setdefault((part, key), found.end())
    return places


def new_name(spelling: str, is_local: bool = False) -> str:
    name = canonical(spelling)
    if re.fullmatch(r"d\d+(k[hl]?\d*)?", name) and not is_local:
        raise InputError(f"{quoted(spelling)} cannot be a name, since it is a roll. Rename it.")
    if "(" in name:
        raise InputError("only a rule or a choice takes values. Make it a rule, with a return.")
    if not re.fullmatch(r"[^\W\d_]\w{0,49}", name):
        raise InputError(
            f"{quoted(spelling)} cannot be a name. Use up to 50 letters, digits and "
            "underscores, starting with a letter."
        )
    if name in (*RESERVED, ARRIVED):
        raise InputError(f"{quoted(name)} means something already. Rename it.")
    return name


def entries(house: HouseRules, part: str, keys: Sequence[str]) -> Iterator[Entry]:
    listed = house.settings if part == "settings" else house.sections.get(part, {})
    if len(listed := section(listed, part, f"[{part}]")) > MAX_NAMES:
        raise InputError(f"there are too many names in [{part}]. The limit is {MAX_NAMES:,}.")
    for key, body in listed.items():
        yield Entry(house, part, key, body, keys)
