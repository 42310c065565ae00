"""The kinds of setting that a game can declare, and how each reads a typed value."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from simcore.errors import InputError, canonical, marked, pick, quoted, unknown
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

MAX_STAGES = 20
#: The limit, either side of 0, of a number that a game gives no limits.
WIDEST = 10**9
TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Options:
    """The words that a setting, a choice or some state can be."""

    words: tuple[str, ...]
    #: For each word, what rules read as `pace.miles`: a number, or a table's name.
    values: Mapping[str, Mapping[str, float | str]] = field(default_factory=dict, hash=False)

    def find(self, text: str) -> str | None:
        """The word that `text` spells, with or without quotes."""
        spelt = canonical(re.sub(r"""^\s*(['"])([^'"]*)\1\s*$""", r"\2", text))
        return next((word for word in self.words if canonical(word) == spelt), None)


@dataclass(frozen=True)
class Setting:
    """Subclass it, with `read` and `allowed`, for a kind of your own."""

    name: str
    default: Any
    help: str
    _: KW_ONLY
    #: Told to whoever sets or sweeps it.
    note: str = ""
    #: The heading that it is listed under.
    group: str = "Trip"
    #: It matters enough to be shown up front.
    main: bool = False
    #: Its name and unit on the page.
    label: str = ""
    unit: str = ""
    #: The setting that stands in for it when it has no value.
    stand_in: str = ""
    #: It can have a value for each stage of a trip.
    staged: bool = False

    @property
    def allowed(self) -> str:
        """The values that would be right, in words."""
        raise NotImplementedError

    def read(self, text: str) -> Any:
        raise NotImplementedError

    def parse(self, value: object) -> Any:
        text = str(value).strip()
        if self.staged and self.lists_stages(text):
            if text.count("/") >= MAX_STAGES:
                raise InputError(f"a trip has at most {MAX_STAGES} stages.")
            return tuple(map(self.parse, text.split("/")))
        if self.default is None and text.lower() in ("none", ""):
            return None
        return self.read(text)

    def lists_stages(self, text: str) -> bool:
        return "/" in text

    def refusal(self, text: str) -> InputError:
        return InputError(f"{quoted(text)} is not allowed. Use {self.allowed}.")


@dataclass(frozen=True)
class Number(Setting):
    _: KW_ONLY
    low: float = 0
    high: float = 1_000
    whole: bool = True
    #: The stretch that a slider covers, where that is less than `low` to `high`.
    usual: tuple[int, int] | None = None

    @property
    def allowed(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        if self.high == WIDEST:
            return kind if self.low == -WIDEST else f"{kind} of {self.low:,} or more"
        if self.low == -WIDEST:
            return f"{kind} of {self.high:,} or less"
        return f"{kind} from {self.low:,} to {self.high:,}"

    def read(self, text: str) -> Any:
        try:
            value = float(text.replace("−", "-"))
        except ValueError:
            is_truth = (self.low, self.high) == (0, 1)
            value = float(TRUTHS.get(text.lower(), math.nan)) if is_truth else math.nan
        if value > self.high == WIDEST or value < self.low == -WIDEST:
            raise InputError(f"{quoted(text)} is not allowed. The limit is {WIDEST:,} from 0.")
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
        if text.lower() not in TRUTHS:
            raise self.refusal(text)
        return TRUTHS[text.lower()]


@dataclass(frozen=True)
class Choice(Setting):
    """One of some words."""

    _: KW_ONLY
    choices: Sequence[str]
    #: As `Options.values`.
    numbers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    per_traveller: bool = False

    @property
    def options(self) -> Options:
        return Options(tuple(self.choices), self.numbers)

    @property
    def allowed(self) -> str:
        return ", ".join(self.choices)

    def read(self, text: str) -> Any:
        if self.per_traveller and "/" in text:
            return tuple(map(self.read, text.split("/")))
        return pick("option", text, self.choices)


@dataclass(frozen=True)
class Condition(Setting):
    """A decision of the players. Its value is a fixed answer, or a formula that gives one."""

    _: KW_ONLY
    #: The state and settings that the formula may name.
    names: Sequence[str]
    #: The names of the values that it is handed.
    takes: tuple[str, ...] = ()
    #: The possible answers. Without them, the answer is yes or no.
    options: Options | None = None

    @property
    def allowed(self) -> str:
        given = f" on {', '.join(self.takes)}" * bool(self.takes)
        if self.options:
            return f"{', '.join(self.options.words)}, or a formula{given} that gives one"
        return f"true, false, or a condition{given}"

    def fixed_answer(self, text: str) -> bool | str | None:
        if self.options:
            return self.options.find(text)
        return None if text.startswith("-") else TRUTHS.get(canonical(text))

    def read(self, text: str | Text) -> Any:
        words = str(text).strip()
        if (answer := self.fixed_answer(words)) is not None:
            return answer
        if not words.replace("/", "").isdigit() and all(
            self.fixed_answer(part.strip()) is not None for part in words.split("/")
        ):
            raise InputError(
                f"give one answer, or a formula. {self.name} cannot have a list with / in it, "
                "unless the game gives it staged = true."
            )
        names = {*self.names, *self.takes}
        is_one_word = re.fullmatch(r"""['"]?\w+['"]?""", words)
        if self.options and is_one_word and canonical(words) not in names:
            raise InputError(unknown("option", words.strip("'\""), self.options.words))
        return parse_formula(text, names)

    def lists_stages(self, text: str) -> bool:
        """A / in a formula divides, so stages are told by fixed answers, or tests in brackets."""
        parts = [part.strip() for part in text.split("/")]
        if len(parts) == 1:
            return False
        if all(map(_is_whole_test, parts)):
            if all(part[0] + part[-1] == "()" for part in parts):
                return True
            raise InputError(
                "this / could part stages, or divide. For stages, write "
                f"{'/'.join(f'({part})' for part in parts)}. To divide, write ({text})."
            )
        fixed = [part for part in parts if self.fixed_answer(part) is not None]
        return fixed == parts or not all(map(str.isdigit, fixed))


def _is_whole_test(text: str) -> bool:
    """Whether it compares some name, and closes each bracket that it opens."""
    compares = re.search(r"[<>=]", text) and re.search(r"[^\W\d]", text)
    return bool(compares) and text.count("(") == text.count(")")


def is_per_traveller(setting: Setting) -> bool:
    return isinstance(setting, PerTraveller) or (
        isinstance(setting, Choice) and setting.per_traveller
    )


def written(value: object) -> str:
    """A setting's value as it is typed."""
    if type(value) is tuple:
        return "/".join(map(written, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def plain(value: object) -> Any:
    """A setting's value as a number, a truth or text, for tables and files."""
    return value if isinstance(value, int | float) else written(value)


MAX_ROUTE_LENGTH = 10_000


@dataclass(frozen=True)
class Route:
    #: Each stretch's length, and its words.
    stretches: tuple[tuple[int, tuple[str, ...]], ...]

    @property
    def length(self) -> int:
        return sum(length for length, _ in self.stretches)

    def __str__(self) -> str:
        return "/".join(f"{n}:{'+'.join(words)}".rstrip(":") for n, words in self.stretches)


@dataclass(frozen=True)
class RouteSetting(Setting):
    _: KW_ONLY
    #: The setting that a route's whole length takes the place of.
    length: str
    #: For each word that a stretch can have, the setting and the value that it stands for.
    words: Mapping[str, tuple[str, object]]

    @property
    def replaces(self) -> list[str]:
        return list(dict.fromkeys([self.length, *(name for name, _ in self.words.values())]))

    @property
    def example(self) -> str:
        first, *others = [*self.words, ""]
        return f"4:{first}/6:{'+'.join(filter(None, others[:2])) or first}/3"

    @property
    def allowed(self) -> str:
        return f"stretches of {self.length}, such as {self.example}"

    def along(self, route: Route, name: str, unsaid: object) -> list[object]:
        """A setting's value at each step of the route."""
        return [
            value
            for length, words in route.stretches
            for value in [dict(map(self.words.__getitem__, words)).get(name, unsaid)] * length
        ]

    def read(self, text: str) -> Route:
        stretches, start, length = [], 0, 0
        for part in text.split("/"):
            stretches.append(self._stretch(text, start, part))
            length += stretches[-1][0]
            if length > MAX_ROUTE_LENGTH:
                problem = f"a route has at most {MAX_ROUTE_LENGTH:,} {self.length}."
                raise marked(problem, text[:200], min(start, 199))
            start += len(part) + 1
        return Route(tuple(stretches))

    def _stretch(self, text: str, start: int, part: str) -> tuple[int, tuple[str, ...]]:
        length, colon, terrain = part.partition(":")
        if not re.fullmatch(r"0*[1-9][0-9]{0,8}", length.strip()):
            problem = f"a stretch starts with its number of {self.length}, 1 or more, as in"
            raise marked(f"{problem} {self.example}.", text, start, start + len(length))
        chosen: dict[str, str] = {}
        start += len(length) + 1
        for typed in terrain.split("+") if colon else []:
            word, end = canonical(typed), start + len(typed)
            if word not in self.words:
                raise marked(unknown("terrain", typed.strip(), self.words), text, start, end)
            setting = self.words[word][0]
            if chosen.setdefault(setting, word) != word:
                rivals = ", ".join(w for w, (name, _) in self.words.items() if name == setting)
                raise marked(f"a stretch has only one of {rivals}.", text, start, end)
            start = end + 1
        return int(length), tuple(word for word in self.words if word in chosen.values())


def fixed_values(setting: Setting) -> Sequence[str]:
    """Every plain value of a yes-or-no setting or choice, or of one with options."""
    if isinstance(setting, Choice | Condition) and setting.options:
        return setting.options.words
    return ("false", "true") if isinstance(setting, Flag | Condition) else ()
