"""What a formula can give besides a number, and the place in the rules at which it is read."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TypeAlias

from simcore.compiler.ir import Block, Procedure, Term, Var, internal
from simcore.errors import InputError
from simcore.syntax.source import Span

NUMBER, WORD, RESULT, TABLE = "number", "word", "result", "table"
#: A name that is both a number and a table is whichever its use asks for.
NUMBER_OR_TABLE = "number or table"
#: What a rule is handed when nothing plays it, so that the rest of it can still be checked.
ANYTHING = "anything"
WIDTH = {NUMBER: 1, WORD: 1, TABLE: 1, RESULT: 2, NUMBER_OR_TABLE: 2, ANYTHING: 0}
_HINTS = {
    (RESULT, NUMBER): 'Read its .worth, or test it, as in result == "Storm" or result in TABLE.',
    (WORD, NUMBER): 'Only options and results go in quotes, each tested as in pace == "fast".',
    (TABLE, NUMBER): "To roll on it, write roll TABLE, or let result = draw(TABLE).",
    (TABLE, RESULT): "Write draw(TABLE), or TABLE[total].",
    (NUMBER, RESULT): "A result comes from draw(TABLE), or TABLE[total].",
}


@dataclass(frozen=True)
class Kind:
    name: str = NUMBER
    #: The options that a word can be, or the tables that a table or a result can be of.
    among: frozenset[str] = frozenset()

    def joined(self, other: "Kind", at: Span) -> "Kind":
        """What can hold either."""
        names = {self.name, other.name}
        if ANYTHING in names:
            return other if self.name == ANYTHING else self
        if names in ({NUMBER_OR_TABLE, NUMBER}, {NUMBER_OR_TABLE, TABLE}):
            names.remove(NUMBER_OR_TABLE)
        if len(names) > 1:
            raise at.error(
                f"this is a {other.name} here but a {self.name} elsewhere. Use one kind."
            )
        name = names.pop()
        return Kind(name, frozenset() if name == NUMBER else self.among | other.among)


@dataclass(frozen=True)
class TypedValue:
    """A result's parts are its row, among those of all tables, and its roll's modifier."""

    kind: Kind
    parts: tuple[Term, ...]

    def as_a(self, name: str, at: Span) -> "TypedValue":
        own = self.kind
        if own.name == name or name == ANYTHING:
            return self
        if own.name == ANYTHING:
            return TypedValue(Kind(name), (UNKNOWN,) * WIDTH[name])
        if own.name == NUMBER_OR_TABLE and name in (NUMBER, TABLE):
            return (
                number(self.parts[0])
                if name == NUMBER
                else TypedValue(replace(own, name=name), self.parts[1:])
            )
        raise wrong_kind(own.name, name, at)


UNKNOWN = Var(internal("unknown"))
SOMETHING = TypedValue(Kind(ANYTHING), ())
_A_NUMBER = Kind()


def number(term: Term) -> TypedValue:
    return TypedValue(_A_NUMBER, (term,))


def wrong_kind(found: str, wanted: str, at: Span) -> InputError:
    hint = _HINTS.get((found, wanted), "")
    return at.error(f"this is a {found}, where a {wanted} is needed. {hint}".strip())


def wrong_count(name: str, wanted: int, found: int) -> str:
    return f"{name} takes {wanted or 'no'} value{'s' * (wanted != 1)}, not {found}."


class Mode(Enum):
    RULE = auto()
    EFFECT = auto()
    #: A name means the setting, as in a start.
    SETTINGS = auto()
    #: A metric's own formula, once the journey is over.
    END = auto()
    #: What the user asks of a journey that is over; and of a trip of several stages.
    ASKED = auto()
    TRIP = auto()


Locals: TypeAlias = dict[str, TypedValue]


@dataclass
class Scope:
    procedure: Procedure
    out: Block
    mode: Mode = Mode.RULE
    #: The traveller in view, from 0.
    who: Term | None = None
    #: The place in the procedure of the formula being read, for luck.
    site: int = 0
    locals: Locals = field(default_factory=dict)
    #: The locals that are set on every way here, and on some.
    sure: set[str] = field(default_factory=set)
    maybe: set[str] = field(default_factory=set)
    #: Every way here has returned or stopped.
    is_over: bool = False
    #: The text is the system's own, so no tally of a house rule's hides a name from it.
    is_shipped: bool = False
    #: Why nothing can be rolled or played here, if so.
    is_still: str = ""
    #: A journey that never arrives has the time at which it was stopped.
    cut_off: bool = False
    #: The state whose bound this is, and the formulas that are being read.
    reading: tuple[str, ...] = ()
    #: What tells this text's locals from those of other rows of its table.
    label: str = ""
    #: The `after` rules that are being played, and so are not entered again.
    within: frozenset[str] = frozenset()

    def inner(self) -> "Scope":
        """For a block that may not be played."""
        return replace(self, out=[], sure=set(self.sure), maybe=set(self.maybe))

    def apart(self, site: int, **changes: object) -> "Scope":
        """For another text, which has none of these locals."""
        return replace(self, locals={}, sure=set(), maybe=set(), site=site, **changes)  # type: ignore[arg-type]
