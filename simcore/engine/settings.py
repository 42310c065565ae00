"""The kinds of setting that a system can declare, and how each reads a value."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from simcore.errors import InputError, canonical, pick, quoted
from simcore.formulas.parse import Language, parse_formula

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Setting:
    """Subclass it, with `read` and `allowed`, for a kind of your own."""

    name: str
    default: Any
    help: str
    _: KW_ONLY
    #: The heading that it is listed under.
    group: str = "Trip"
    #: It matters enough to be shown up front.
    main: bool = False

    @property
    def allowed(self) -> str:
        """The values that would be right, in words."""
        raise NotImplementedError

    def read(self, text: str) -> Any:
        raise NotImplementedError

    def parse(self, value: object) -> Any:
        text = str(value).strip()
        if self.default is None and text.lower() in ("none", ""):
            return None
        return self.read(text)

    def refusal(self, text: str) -> InputError:
        return InputError(f"{quoted(text)} is not allowed. Use {self.allowed}.")


@dataclass(frozen=True)
class Number(Setting):
    _: KW_ONLY
    low: int = 0
    high: int = 1_000
    whole: bool = True
    #: The stretch that a slider covers, where that is less than `low` to `high`.
    usual: tuple[int, int] | None = None

    @property
    def allowed(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        return f"{kind} from {self.low:,} to {self.high:,}"

    def read(self, text: str) -> Any:
        try:
            value = float(text.replace("−", "-"))
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high or (self.whole and not value.is_integer()):
            raise self.refusal(text)
        return int(value) if value.is_integer() else value


@dataclass(frozen=True)
class PerTraveller(Number):
    """One number for all, or one each. Rules see a value for every traveller."""

    @property
    def allowed(self) -> str:
        return f"{super().allowed}, or one per traveller with / between them"

    def read(self, text: str) -> Any:
        each = tuple(Number.read(self, part.strip()) for part in text.split("/"))
        return each if len(each) > 1 else each[0]


@dataclass(frozen=True)
class Flag(Setting):
    @property
    def allowed(self) -> str:
        return "true or false"

    def read(self, text: str) -> Any:
        if text.lower() not in _TRUTHS:
            raise self.refusal(text)
        return _TRUTHS[text.lower()]


@dataclass(frozen=True)
class Choice(Setting):
    _: KW_ONLY
    choices: Sequence[str]

    @property
    def allowed(self) -> str:
        return ", ".join(self.choices)

    def read(self, text: str) -> Any:
        return pick("choice", text, self.choices)


@dataclass(frozen=True)
class Condition(Setting):
    """True, false, or a formula that `Rows.decide` works out for each journey."""

    _: KW_ONLY
    #: The state and settings that the formula may name.
    names: Sequence[str]

    @property
    def allowed(self) -> str:
        return "true, false, or a condition"

    def read(self, text: str) -> Any:
        if canonical(text) in _TRUTHS and not text.startswith("-"):
            return _TRUTHS[canonical(text)]
        return parse_formula(text, Language(self.names, dice=True))


def written(value: object) -> str:
    """A setting's value as it is typed."""
    if type(value) is tuple:
        return "/".join(map(str, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def plain(value: object) -> Any:
    """A setting's value as a number, a truth or text, for tables and files."""
    return value if isinstance(value, int | float) else written(value)
