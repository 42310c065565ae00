"""What a rule in Python is given: `Rows`, some journeys with their dice, and `Values` for them.

Users import these names from `simcore.engine`.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from simcore.arrays import LIMIT, Index
from simcore.compiler import ir
from simcore.compiler.cells import shared
from simcore.compiler.ir import CELL, FATE, Symbol
from simcore.dice.distribution import Dice, parse_dice
from simcore.errors import InputError, pick, unknown
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Choice
from simcore.model.system import PARTY, Computed, State
from simcore.runtime.batch import BatchFrame, CompactedFrame
from simcore.runtime.frame import too_big
from simcore.runtime.interpreter import Interpreter
from simcore.syntax.source import Text
from simcore.vector.columns import Column, Value, array_of, gather, value_of
from simcore.vector.rng import Categorical, RandomBits, random_bits, site_of

# The numbers that a rule is handed. They mean for many journeys what they do for one.

_LOGIC: dict[np.ufunc, np.ufunc] = {
    np.invert: np.logical_not,
    np.bitwise_and: np.logical_and,
    np.bitwise_or: np.logical_or,
    np.bitwise_xor: np.logical_xor,
}
USE_WHERE = (
    "A rule plays many journeys at once, so use trip.where(test) in place of if, any and all; "
    "&, | and ~ in place of and, or and not; and np.maximum(a, b) in place of max."
)


class Values(np.ndarray[Any, Any]):
    """A NumPy array in which true counts as 1, and `&`, `|` and `~` are and, or and not."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **how: Any) -> Any:
        # With a Python whole number, as in roll & 1, the bits are meant.
        has_bits = any(type(value) is int for value in inputs)
        if ufunc is np.bitwise_or:
            inputs = tuple(map(as_test, inputs))
        is_logic = ufunc in _LOGIC and not has_bits
        inputs = tuple(map(_bare if is_logic else _counted, inputs))
        into = how.pop("out", ())
        if into and into[0].ndim and (into[0].dtype != bool or "where" in how):
            how["out"] = tuple(map(_bare, into))
        if "where" in how:
            how["where"] = _bare(how["where"])
        result = getattr(_LOGIC[ufunc] if is_logic else ufunc, method)(*inputs, **how)
        return _wrapped(result)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(func, types, args, kwargs)
        return result.view(Values) if isinstance(result, np.ndarray) else result

    def _shared(self) -> Any:
        """Python's own `if`, `range` and lookups are right while all the journeys agree."""
        values = np.asarray(self).ravel()
        if (values != values[:1]).any():
            raise InputError(f"this differs from one journey to the next. {USE_WHERE}")
        return values.item(0) if values.size else 0

    def __bool__(self) -> bool:
        return bool(_wrapped(np.asarray(self) != 0)._shared())

    def __int__(self) -> int:
        return int(self._shared())

    def __index__(self) -> int:
        return operator.index(self._shared() + 0)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self._shared())

    def __format__(self, spec: str) -> str:
        """Words are only ever shown for one journey."""
        return format(self.item(0) if self.size else 0, spec)

    def __str__(self) -> str:
        return format(self) if self.size == 1 else str(np.asarray(self))


def _bare(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Values) else value


def _counted(value: Any) -> Any:
    value = _bare(value)
    return value.astype(np.int64) if getattr(value, "dtype", None) == np.bool_ else value


def _wrapped(result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(map(_wrapped, result))
    return None if result is None else np.asarray(result).view(Values)


def widened(values: Any) -> Values:
    """A copy, with room for any arithmetic."""
    return np.array(values, np.result_type(values, np.int64)).view(Values)


def as_test(value: Any) -> Any:
    if type(value) is int and value in (-1, -2):
        raise InputError("~ turns Python's own True and False into -2 and -1. Write not there.")
    return value


class Whole(int):
    """A setting, for which `~` is not."""

    def __invert__(self) -> "Truth":
        return Truth(not self)


class Truth(Whole):
    def __repr__(self) -> str:
        return repr(bool(self))

    def __and__(self, other: Any) -> Any:
        return Truth(bool(self and other)) if isinstance(other, int) else NotImplemented

    def __or__(self, other: Any) -> Any:
        return Truth(bool(self or other)) if isinstance(other, int) else NotImplemented


def _as_truth(compare: Callable[[int, Any], Any]) -> Callable[[int, Any], Any]:
    return lambda a, b: held if (held := compare(a, b)) is NotImplemented else Truth(held)


for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(Whole, _name, _as_truth(getattr(int, _name)))


class OptionWord(str):
    """A choice's word. Comparing it with a word that it can never be is a mistake."""

    options: Sequence[str]

    def among(self, options: Sequence[str]) -> Self:
        self.options = options
        return self

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str) and str(other) not in self.options:
            raise InputError(unknown("option", other, self.options))
        return Truth(str(self) == other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    __hash__ = str.__hash__


class Roll:
    """`grade(total, level)` gives the outcome, a whole number, for arrays of both.

    The level is whatever varies between journeys: a skill, a target or a modifier. Sampling
    looks outcomes up instead of calling `grade`, and the exact solver branches once for each
    outcome instead of once for each total. `says(total, level, outcome)` words a told roll.
    """

    is_one_die = False

    def __init__(
        self,
        dice: str | Dice,
        grade: Callable[[Values, Values], Any] | None = None,
        says: Callable[[int, int, int], str] | None = None,
    ) -> None:
        self.dice = parse_dice(dice) if isinstance(dice, str) else dice
        self.says, self._grade = says, grade
        self._odds: dict[int, Categorical] = {}

    def outcomes(self, level: int) -> list[int]:
        """One for each total."""
        totals = widened(np.array(self.dice.totals))
        graded = self._grade(totals, totals * 0 + level) if self._grade else totals
        outcomes = np.broadcast_to(np.asarray(graded), totals.shape)
        if (outcomes != outcomes // 1).any():
            raise InputError("a grade is a whole number. Use // to divide and round down.")
        return list(map(int, outcomes))

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical:
        (level,) = numbers
        if level not in self._odds:
            self._odds[level] = Categorical(self.outcomes(level), self.dice.ways)
        return self._odds[level]


@lru_cache(maxsize=512)
def plain_roll(dice: str | Dice) -> Roll:
    return Roll(dice)


# The journeys that a rule is handed

_KINDS = {
    "add": "State or Sum", "set": "State", "raise": "Max", "apply": "table", "decide": "Condition",
    "draw": "table with dice", "draw with": "table with dice",
}  # fmt: skip
_ROLLED = Symbol("rolled", ir.Storage.INTERNAL, procedure=0)
_STRIDE = np.uint32(0x9E3779B9)


class Invocation:
    """One call of a rule in Python, for some journeys."""

    def __init__(
        self, statement: ir.Python, interpreter: Interpreter, frame: BatchFrame, site: int
    ) -> None:
        self.statement, self.frame, self.site, self._interpreter = (
            statement,
            frame,
            site,
            interpreter,
        )
        self.tells = frame.batch.watcher.watch.tells
        #: For each label, how often each journey has come to it.
        self._visits: dict[int, RandomBits] = {}

    @contextmanager
    def some(
        self, index: Index | None, label: str | None, who: int | None
    ) -> Iterator[CompactedFrame]:
        """A frame of these journeys. A roll's site is its label, and the count of visits to it."""
        part = CompactedFrame(self.frame, np.arange(self.frame.size) if index is None else index)
        if label is not None:
            site, rows = site_of(label, -1 if who is None else who), or_all(index)
            visits = self._visits.setdefault(site, np.zeros(self.frame.size, np.uint32))
            part.own_keys = random_bits(part.keys + visits[rows] * _STRIDE, site)
            visits[rows] += 1
        yield part
        part.close(frozenset(changed(part)))

    def play(
        self, verb: str, name: str, index: Index | None, who: int | None, value: Value
    ) -> Value:
        """Do something to a field, a table or a choice, as rule text would."""
        procedures = self.statement.callbacks
        text = procedures.get((verb, name, who is not None)) or procedures.get((verb, name, False))
        if text is None:
            known = dict.fromkeys(declared for does, declared, _ in procedures if does == verb)
            raise InputError(unknown(_KINDS[verb], str(name), known))
        if index is not None and not len(index):
            return 0
        interpreter = self._interpreter.for_callee(text)
        routine = interpreter.routine(text)
        label = f"{verb.split()[0]} {name}" if routine.rolls else None
        with self.some(index, label, who) as part:
            for local, given in ((ir.argument_of(text), value), (ir.traveller_of(text), who or 0)):
                part.write(interpreter.symbol(local), given)
            routine.play(part, self.site)
            return part.columns.get(interpreter.symbol(ir.answer_of(text)), 0)


def or_all(index: Index | None) -> Index | slice:
    return slice(None) if index is None else index


def changed(frame: BatchFrame) -> Iterable[Symbol]:
    return [name for name in (*frame.written, *frame.added) if not name.is_local]


class _Settings:
    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation

    def __getattr__(self, name: str) -> Any:
        value = _setting(self._invocation, name)
        if isinstance(setting := self._invocation.frame.rulebook.settings.get(name), Choice):
            return OptionWord(value).among(setting.choices) if value in setting.choices else value
        if type(value) is tuple:
            return tuple(Whole(item) if type(item) is int else item for item in value)
        return {bool: Truth, int: Whole}.get(type(value), lambda same: same)(value)


def _setting(invocation: Invocation, name: str) -> Any:
    return shared(_by_cell(invocation, name))


def _by_cell(invocation: Invocation, name: str) -> list[Any]:
    if name in (settings := invocation.statement.cells[0]):
        return [cell[name] for cell in invocation.statement.cells]
    if name in invocation.statement.fields:
        raise InputError(f"{name} is not state, so no rule can read it. Declare a State.")
    raise InputError(unknown("name", str(name), [*invocation.statement.fields, *settings]))


@dataclass(frozen=True, eq=False)
class Rows:
    """Each call acts on every journey in view, so a rule reads like the rulebook."""

    _invocation: Invocation
    #: The traveller in view, from 0, or None for the party.
    who: int | None = None
    #: The journeys' places in the frame, and in the view that this was taken from. None is all.
    _index: Index | None = None
    _picked: Index | None = None
    _outer: int = 0
    _is_quiet: bool = False

    def __len__(self) -> int:
        return self._invocation.frame.size if self._index is None else len(self._index)

    # Picking journeys

    def where(self, test: Any) -> "Rows":
        """The journeys for which `test` is true, or not 0."""
        picked = self._each(as_test(test), "where()").nonzero()[0]
        if len(picked) == len(self):
            return replace(self, _picked=None, _outer=len(self))
        index = picked if self._index is None else self._index.take(picked)
        return replace(self, _index=index, _picked=picked, _outer=len(self))

    def pick(self, values: Any) -> Any:
        """Of values for the view that this one was taken from, those for this one."""
        if not np.ndim(values):
            return values
        if len(values) != (self._outer or len(self)):
            raise InputError("pick() takes values for the journeys that where() was called on.")
        return np.asarray(values)[or_all(self._picked)].copy().view(Values)

    def put(self, values: Any, new: Any) -> Values:
        """Values for the view that this one was taken from, with this one's replaced."""
        values, new = np.asarray(values), self._each(new, "put()")
        merged = np.broadcast_to(values, self._outer or len(self))
        merged = merged.astype(np.result_type(values, new))
        merged[or_all(self._picked)] = new
        return merged.view(Values)

    def traveller(self, who: int) -> "Rows":
        """The same journeys, as one traveller of the party sees them. The first is 0."""
        if int(who) not in range(party := _setting(self._invocation, PARTY)):
            raise InputError(f"there is no traveller {who}. They run from 0 to {party - 1}.")
        return replace(self, who=int(who))

    def travellers(self) -> Iterator["Rows"]:
        return map(self.traveller, range(_setting(self._invocation, PARTY)))

    def party(self) -> "Rows":
        """The same journeys, with no one traveller in view."""
        return replace(self, who=None)

    # Reading

    def __getitem__(self, name: str) -> Values:
        """State, or else a numeric setting. The party reads its highest traveller's."""
        field = self._invocation.statement.fields.get(name)
        if isinstance(field, Computed):
            if isinstance(field.value, Text):
                return self._play("read", name)
            return np.asarray(field.value(self)).view(Values)
        if not isinstance(field, State):
            values = [
                (max(value) if self.who is None else value[self.who])
                if type(value) is tuple
                else value
                for value in _by_cell(self._invocation, name)
            ]
            if not all(isinstance(value, int | float | np.number | np.bool_) for value in values):
                raise InputError(f"the setting {name} is read as a number, but it has none.")
            return widened(self._of_cell(values))
        if field.per_traveller and self.who is None:
            return widened(np.max([traveller[name] for traveller in self.travellers()], axis=0))
        return self._read(ir.field(name, self.who if field.per_traveller else None))

    def _read(self, key: Symbol) -> Values:
        value = self._invocation.frame.read(key)
        return self._handed(value if self._index is None else gather(value, self._index))

    def _of_cell(self, values: list[Any]) -> Values:
        """One value if the scenarios share it, or else each journey's own."""
        is_shared = len(set(values)) == 1
        array = np.array(values[0]) if is_shared else np.array(values).take(self._read(CELL))
        return np.asarray(array).view(Values)

    def has(self, name: str) -> Values:
        """Whether state or a setting is true, or not 0."""
        return np.asarray(self[name] != 0).view(Values)

    @property
    def settings(self) -> Any:
        """The settings as Python values: `trip.settings.pace`."""
        return _Settings(self._invocation)

    def chose(self, setting: str, choice: object) -> Values:
        values = _by_cell(self._invocation, setting)
        declared = self._invocation.frame.rulebook.settings.get(setting)
        if isinstance(declared, Choice) and choice is not None:
            choice = pick("option", choice, declared.choices)
        elif declared and isinstance(choice, str):
            choice = declared.parse(choice)
        return self._of_cell([bool(value == choice) for value in values])

    def decide(self, setting: str) -> Values:
        """Whether a `Condition` setting holds now."""
        return self._play("decide", setting).astype(bool).view(Values)

    # Changing

    def add(self, name: str, amount: Any = 1) -> None:
        """Add to a sum or to state. For the party, state per traveller changes for them all."""
        self._play("add", name, amount)

    def set(self, name: str, value: Any) -> None:
        self._play("set", name, value)

    def raise_to(self, name: str, value: Any) -> None:
        """Raise a maximum to `value`, where it is lower."""
        self._play("raise", name, value)

    def stop(self, fate: str) -> None:
        """These journeys never arrive. They finish this phase and play no other."""
        fates = list(self._invocation.frame.rulebook.system.fates)
        if fate not in fates:
            raise InputError(unknown("fate", fate, fates))
        if len(self):
            with self._invocation.some(self._index, None, None) as part:
                part.write(FATE, fates.index(fate) + 1)
            self._note("stop", fate)

    # Dice and tables

    def roll(self, dice: str | Dice, label: str = "") -> Values:
        """The total of some dice. Journeys get the same dice at a label in every scenario."""
        return self.draw(plain_roll(dice), 0, label)

    def draw(self, roll: Roll, level: Any = 0, label: str = "") -> Values:
        """The outcome of a `Roll` at this level."""
        invocation, label, level = (
            self._invocation,
            label or roll.dice.text,
            self._whole(level, "a level"),
        )
        if not len(self):
            return self._handed(0)
        with invocation.some(self._index, label, self.who) as part:
            part.draw(
                _ROLLED,
                plain_roll(roll.dice) if invocation.tells else roll,
                [level],
                invocation.site,
            )
            outcome = part.read(_ROLLED)
        if invocation.tells:
            total, level = int(self._handed(outcome)), int(self._handed(level))
            outcome = roll.outcomes(level)[roll.dice.totals.index(total)]
            said = roll.says(total, level, outcome) if roll.says else total
            self.say(f"{label.replace('_', ' ')}: {said}")
        return self._handed(outcome)

    def roll_on(self, table: str, modifier: Any = 0) -> None:
        """Roll on a table, and carry out the row's effect."""
        self.apply(table, self.draw_row(table, modifier))

    def draw_row(self, table: str, modifier: Any = 0) -> Values:
        """Roll on a table, to no effect yet. Rows are numbered from 0."""
        is_modified = np.ndim(modifier) or modifier
        return self._play("draw with" if is_modified else "draw", table, modifier)

    def worth(self, table: str, landed: Any) -> Values:
        worths = np.array(self._worths(table, landed))
        return widened(worths.take(np.asarray(landed, np.intp)))

    def apply(self, table: str, landed: Any) -> None:
        """Carry out the effects of these rows of a table, one for each journey."""
        self._worths(table, landed)
        self._play("apply", table, landed)

    def _worths(self, table: str, landed: Any) -> list[float]:
        tables = self._invocation.frame.rulebook.tables
        if table not in tables:
            raise InputError(unknown("table", table, tables))
        rows, landed = tables[table].rows, np.asarray(landed)
        if len(self) and (wrong := landed[(landed < 0) | (landed >= len(rows))]).size:
            raise InputError(f"{table} has no row {wrong[0]}. They run from 0 to {len(rows) - 1}.")
        return [row.worth for row in rows]

    # Telling

    def say(self, words: str, **values: Any) -> None:
        """A line for a told journey. `{names}` in it are filled from `values`."""
        if self._invocation.tells and len(self):
            filled = {name: np.asarray(value).item(0) for name, value in values.items()}
            self._note("say", ((words.format(**filled) if values else words,), frozenset()))

    def quietly(self) -> "Rows":
        """The same journeys, with what is done to them left out of a told journey."""
        return replace(self, _is_quiet=True)

    def _note(self, event: str, about: Any) -> None:
        if self._invocation.tells and not self._is_quiet:
            self._invocation.frame.note(event, about, {} if self.who is None else {"who": self.who})

    @contextmanager
    def _hushed(self) -> Iterator[None]:
        is_hushed = self._invocation.tells and self._is_quiet
        if is_hushed:
            self._invocation.frame.note("hush", 1, {})
        yield
        if is_hushed:
            self._invocation.frame.note("hush", -1, {})

    # Between NumPy's values and the engine's

    def _play(self, verb: str, name: str, values: Any = 0) -> Values:
        with self._hushed():
            answer = self._invocation.play(
                verb, name, self._index, self.who, self._whole(values, name)
            )
        return self._handed(answer)

    def _handed(self, value: Value) -> Values:
        return widened(array_of(value, len(self)))

    def _each(self, values: Any, name: str) -> Any:
        values = np.asarray(values)
        if values.shape not in ((), (len(self),)):
            raise InputError(f"{name} was given values for other journeys. Use pick() on them.")
        return np.broadcast_to(values, len(self))

    def _whole(self, given: Any, name: str) -> Value:
        self._each(given, name)
        values = np.asarray(given)
        if values.dtype.kind not in "biu":
            raise InputError(f"{name} holds whole numbers, but was given something else. Use //.")
        value = value_of(values.astype(np.int64))
        if (max(-value.low, value.high) if isinstance(value, Column) else abs(value)) > LIMIT:
            raise too_big(ir.field(name))
        return value


def invoke(invocation: Invocation, who: int | None) -> Value:
    """Call the rule. A test or a `Computed` gives something back."""
    rows, function = Rows(invocation, who), invocation.statement.function
    try:
        answer = function(rows)
    except RecursionError:
        raise InputError("rules or tables play each other without end.") from None
    if not invocation.statement.target:
        return 0
    name = getattr(function, "__name__", "a test")
    if answer is None:
        raise InputError(f"{name} gives nothing back. End it with return and a value.")
    return rows._whole(answer, name)
