"""What the interpreter plays on: rows of variables, which can part ways and come together again.

A row is a journey when sampling, and a state with its chance when solving.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from simcore.arrays import LIMIT, Mask
from simcore.compiler.ir import Symbol, Symbols
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.syntax.source import Span
from simcore.vector.columns import Column, Value, mask_of
from simcore.vector.operations import UndefinedError, add, maximum
from simcore.vector.rng import Categorical

#: The most that one journey may do: rules within rules, and steps, which are roughly statements.
MAX_DEPTH, MAX_STEPS = 200, 3_000_000

#: The cost of finding the rows that take a branch, in operations on a byte for each row.
_FINDING = 12

#: Some compiled statements. They are handed a frame, and the site of the call or round.
Play: TypeAlias = Callable[[Any, int], None]
Evaluate: TypeAlias = Callable[["Environment"], Value]


class Environment:
    """Variables for some rows. If `active` is a mask, the other rows hold garbage."""

    def __init__(self, rulebook: Rulebook, size: int, columns: dict[Symbol, Value]) -> None:
        self.rulebook, self.size, self.columns = rulebook, size, columns
        self.active: Mask | None = None

    def read(self, symbol: Symbol) -> Value:
        return self.columns.get(symbol, 0)

    def only(self, truth: Column) -> "Environment | None":
        """The same variables with fewer rows active, or None if none would be."""
        active = mask_of(truth) if self.active is None else mask_of(truth) & self.active
        return _Narrowed(self, active) if active.any() else None

    def is_affected_by(self, error: UndefinedError) -> bool:
        """Whether it befalls an active row."""
        return error.where is None or self.active is None or bool(np.any(error.where & self.active))

    def summed(self, symbol: Symbol, a: Value, b: Value) -> Value:
        try:
            return add(a, b)
        except UndefinedError as error:
            if self.is_affected_by(error):
                raise too_big(symbol) from None
            return error.result


class _Narrowed(Environment):
    def __init__(self, whole: Environment, active: Mask) -> None:
        super().__init__(whole.rulebook, whole.size, {})
        self._whole, self.active = whole, active

    def read(self, symbol: Symbol) -> Value:
        return self._whole.read(symbol)


class Rollable(Hashable, Protocol):
    """Dice whose odds may rest on some numbers."""

    def odds(self, rulebook: Rulebook, numbers: tuple[int, ...]) -> Categorical: ...

    @property
    def is_one_die(self) -> bool:
        """Whether they are plain dice, with none dropped, counted or rolled again."""


@dataclass(eq=False, repr=False)
class Branch:
    """One side of a branch, or the body of a loop."""

    play: Play
    #: In operations on a byte for each row: playing it; and copying out and back what it uses.
    cost: float
    copying: float

    def compaction_cost(self, size: int, count: int) -> float:
        """What it costs to find so many rows among `size`, and to play them apart."""
        return _FINDING * size + self.copying * count


@dataclass(eq=False, repr=False)
class LoopPlan:
    before: Play
    test: Evaluate
    body: Branch
    steps: int
    at: Span
    countdown: Symbol | None
    #: What may yet be read at the start of a round, and after the last.
    live_within: Symbols
    live: Symbols


@dataclass(eq=False, repr=False)
class Routine:
    """A rule ready to play, at one depth of playing itself."""

    name: str
    play: Play
    steps: int
    #: What it needs on starting, besides what it only adds to; and what it can leave behind.
    inputs: Symbols
    outputs: Symbols
    rolls: bool
    #: It has a loop with dice in it, or plays a rule that has.
    is_long: bool
    #: 0 for a rule that never plays itself.
    depth: int


@dataclass(eq=False, repr=False)
class RowSums:
    """What each row of a table, counted from `first`, adds to some tallies that no rule reads."""

    first: int
    amounts: tuple[tuple[Symbol, tuple[float, ...]], ...]

    @property
    def rows(self) -> int:
        return len(self.amounts[0][1])


@dataclass(eq=False, repr=False)
class Decision:
    """A `Decide` statement, with its terms worked out for each row."""

    choice: str
    options: int
    default: Value
    facts: Mapping[str, Value]
    who: Value | None
    site: int


class Frame(Environment, ABC):
    """Each kind of play says how rows are split by dice and by branches."""

    def __init__(self, rulebook: Rulebook, size: int, columns: dict[Symbol, Value]) -> None:
        super().__init__(rulebook, size, columns)
        #: Pending additions to variables that have not been read here. They save a fetch.
        self.added: dict[Symbol, Value] = {}

    def read(self, symbol: Symbol) -> Value:
        value = self.columns.get(symbol)
        if value is None:
            value = self.columns[symbol] = self.fetch(symbol)
            if symbol in self.added:
                self.add(symbol, self.added.pop(symbol))
                return self.columns[symbol]
        return value

    def fetch(self, symbol: Symbol) -> Value:
        """A column that has not been read here yet."""
        return 0

    def write(self, symbol: Symbol, value: Value) -> None:
        self.columns[symbol] = value
        self.added.pop(symbol, None)

    def add(self, symbol: Symbol, amount: Value) -> None:
        if symbol in self.columns:
            self.write(symbol, self.summed(symbol, self.columns[symbol], amount))
        elif symbol in self.added:
            self.added[symbol] = self.summed(symbol, self.added[symbol], amount)
        elif amount:
            self.added[symbol] = amount

    def raise_to(self, symbol: Symbol, value: Value) -> None:
        self.write(symbol, maximum(self.read(symbol), value))

    @abstractmethod
    def draw(self, symbol: Symbol, roll: Rollable, numbers: list[Value], site: int) -> None: ...

    @abstractmethod
    def branch(
        self, test: Column, then: Branch | None, otherwise: Branch | None, live: Symbols, site: int
    ) -> None: ...

    @abstractmethod
    def loop(self, plan: LoopPlan, site: int) -> None: ...

    @abstractmethod
    def call(self, routine: Routine, live: Symbols, site: int, at: Span) -> None:
        """Its arguments have been written. `live` is what the caller may yet read."""

    @abstractmethod
    def python(self, play: Play, inputs: Symbols, site: int) -> None:
        """A rule in Python, which keeps values of its own while it rolls."""

    def counts_rows(self, sums: RowSums, row: Value) -> bool:
        """Whether it has taken note of these rows, to add their amounts at `add_rows`."""
        return False

    def add_rows(self) -> None:
        """The stage is over, so any rows that were counted are added to their tallies."""

    def merge_rows(self, live: Symbols) -> None:
        """A roll or a decision comes next, so a solver merges the rows that agree in `live`."""

    def unread_facts(self, choice: str) -> Container[str]:
        """The facts of a decision that need not be worked out."""
        return ()

    def decide(self, symbol: Symbol, decision: Decision) -> None:
        self.write(symbol, decision.default)

    def note(self, event: str, about: Hashable, values: Mapping[str, Value]) -> None:
        """Something for a watcher."""


def too_big(symbol: Symbol) -> InputError:
    return InputError(f"{symbol.name} grows too big to count. The limit is {LIMIT:,}.")


def too_deep(name: str, at: Span) -> InputError:
    return at.error(
        f"rules or tables play each other without end, by way of {name}: more than {MAX_DEPTH} "
        "deep. Give them a way out, such as rows that do not roll again."
    )


def too_long(at: Span) -> InputError:
    return at.error(
        f"this goes on without end: one journey took more than {MAX_STEPS:,} steps. Make sure "
        "that something in the loop changes what it tests, or add a stop."
    )
