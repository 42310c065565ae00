"""Playing a rule in Python as one statement of compiled code.

A rule must do for a journey in a batch what it does for that journey alone. Python cannot be
stopped from looking across the batch, or from finding random numbers of its own. So the rule is
checked as it plays: a few of its journeys are played again, alone and on the same dice.
"""

import pickle
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from simcore.arrays import Array, Index
from simcore.compiler import ir
from simcore.compiler.cells import NotUniformError
from simcore.compiler.ir import STEPS
from simcore.errors import InputError
from simcore.model.system import Phase
from simcore.runtime.batch import (
    Batch,
    BatchFrame,
    CompactedFrame,
    CountEachError,
    DiceSource,
    JourneyRows,
    OutOfRoomError,
)
from simcore.runtime.frame import Play, Rollable
from simcore.runtime.interpreter import Interpreter
from simcore.runtime.python_api import USE_WHERE, Invocation, changed, invoke
from simcore.vector.columns import Column, Value, array_of

#: How many journeys are played again alone: at a rule's first playings, and then at each.
_FIRST_PLAYINGS, _CHECKED_AT_FIRST, _CHECKED = 2, 16, 1
#: After so many playings, only one in so many is checked.
_MANY_PLAYINGS, _SELDOM = 300, 17
_USE_ROLL = "Get all its chance from trip.roll, and keep all that it remembers in fields."


def bridge(statement: ir.Python, interpreter: Interpreter) -> Play:
    return _Bridge(statement, interpreter).play


class _Bridge:
    def __init__(self, statement: ir.Python, interpreter: Interpreter) -> None:
        self._statement, self._interpreter = statement, interpreter
        self._who = None if statement.who is None else interpreter.term(statement.who)
        self._foreign_rng_state = foreign_rng_state(statement.function)
        self._calls, self._error_message = 0, ""

    def play(self, frame: BatchFrame, site: int) -> None:
        who = self._who(frame) if self._who else None
        if not isinstance(who, Column):
            self._play_for(None if who is None else int(who), frame, site)
            return
        for one in np.unique(who.values).tolist():
            frame.play_rows(
                (who.values == one).nonzero()[0], partial(self._play_for, one), None, site
            )

    def _play_for(self, who: int | None, frame: BatchFrame, site: int) -> None:
        def play(rows: BatchFrame) -> Value:
            return invoke(Invocation(self._statement, self._interpreter, rows, site), who)

        draft = CompactedFrame(frame, np.arange(frame.size))
        try:
            answer = self._checked(play, frame, draft) if self._is_due(frame) else play(draft)
        except (NotUniformError, CountEachError, OutOfRoomError):
            raise
        except Exception:
            # Python's own `if` or `range` may have met a setting that is swept.
            if (cells := len(self._statement.cells)) > 1:
                raise NotUniformError(range(cells)) from None
            raise
        draft.close(None)
        if self._statement.target:
            frame.write(self._interpreter.symbol(self._statement.target), answer)

    def _is_due(self, frame: BatchFrame) -> bool:
        if _is_within_a_rule(frame):
            return False
        self._calls += 1
        return (
            bool(self._error_message) or self._calls < _MANY_PLAYINGS or not self._calls % _SELDOM
        )

    def _checked(
        self, play: Callable[[BatchFrame], Value], frame: BatchFrame, draft: CompactedFrame
    ) -> Value:
        batch, rng_state = frame.batch, self._foreign_rng_state()
        batch.dice = recorder = _Recorder(batch.dice, [])
        try:
            answer = play(draft)
        finally:
            batch.dice = recorder.dice
        most = _CHECKED_AT_FIRST if self._calls <= _FIRST_PLAYINGS else _CHECKED
        if self._foreign_rng_state() != rng_state:
            self._error_message = f"takes random numbers from elsewhere. {_USE_ROLL}"
        elif any(
            _answer_alone(frame, draft, recorder, row, play) != _value_at(answer, row)
            for row in _likeliest_to_differ(frame, draft, recorder, most)
        ):
            self._error_message = (
                f"plays a journey differently when it is alone. {USE_WHERE} {_USE_ROLL}"
            )
        if self._error_message:
            raise InputError(f"{self._named} {self._error_message}")
        return answer

    @property
    def _named(self) -> str:
        function = self._statement.function
        code = getattr(function, "__code__", None)
        return (
            f"{code.co_filename}, line {code.co_firstlineno}: {code.co_name}" if code else "a rule"
        )


#: A lone journey is played again this often, to see whether the same dice give the same.
_TRIES = 4


class _ReplayError(Exception):
    pass


@dataclass
class _Recorder:
    """Dice that remember what each journey threw."""

    dice: DiceSource
    throws: list[tuple[Index, Array]]

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        value = self.dice.draw(rows, roll, numbers, site)
        active = slice(None) if rows.active is None else rows.active
        self.throws.append((rows.slots[active], array_of(value, rows.size)[active]))
        return value


@dataclass
class _Replayer:
    left: list[float]

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        if not self.left:
            raise _ReplayError
        return self.left.pop(0)


def _is_within_a_rule(frame: BatchFrame) -> bool:
    return isinstance(frame.batch.dice, _Recorder | _Replayer)


def _likeliest_to_differ(
    parent: BatchFrame, together: BatchFrame, dice: _Recorder, most: int
) -> list[int]:
    """The rows with the highest and lowest of each roll and state."""
    if parent.batch.watcher.watch.tells:
        return []
    if most == 1 or parent.size == 1:
        return [parent.size // 2] * min(most, _TRIES)
    slots = parent.slots
    rows = [
        int(slots.searchsorted(thrown_for[place]))
        for thrown_for, thrown in dice.throws
        if len(thrown_for)
        for place in (thrown.argmin(), thrown.argmax())
    ]
    for symbol in together.columns:
        if isinstance(read := parent.columns.get(symbol), Column):
            rows += [int(read.values.argmin()), int(read.values.argmax())]
    rows += np.linspace(0, parent.size - 1, most // 2).astype(int).tolist()
    return list(dict.fromkeys(rows))[:most]


def _answer_alone(
    parent: BatchFrame,
    together: BatchFrame,
    dice: _Recorder,
    row: int,
    play: Callable[[BatchFrame], Value],
) -> Value | None:
    """What the rule gives back for this journey alone, or None if it does anything else."""
    slot = parent.slots[row]
    again = _Replayer(
        [
            thrown.item(place)
            for slots, thrown in dice.throws
            if (place := int(slots.searchsorted(slot))) < len(slots) and slots[place] == slot
        ]
    )
    alone = CompactedFrame(parent, np.array([row]))
    alone.batch = Batch(again, counts_each=True)
    try:
        answer = play(alone)
    except _ReplayError:
        return None
    for symbol in {*changed(together), *changed(alone)} - {STEPS}:
        is_read = symbol in together.columns or symbol in alone.columns
        ours, theirs = (
            f.read(symbol) if is_read else f.added.get(symbol, 0) for f in (together, alone)
        )
        if _value_at(ours, row) != _value_at(theirs, 0):
            return None
    return None if again.left else _value_at(answer, 0)


def _value_at(value: Value, row: int) -> float:
    return float(value.values[row] if isinstance(value, Column) else value)


def foreign_rng_state(function: Phase) -> Callable[[], bytes]:
    """The state of each source of random numbers that the function can be seen to reach."""
    cells = (cell.cell_contents for cell in getattr(function, "__closure__", None) or ())
    named: Iterable[object] = [*getattr(function, "__globals__", {}).values(), *cells]
    kinds = (random.Random, np.random.Generator, np.random.RandomState)
    generators = [
        v for v in named if isinstance(v, kinds) and not isinstance(v, random.SystemRandom)
    ]
    return lambda: pickle.dumps([random.getstate(), np.random.get_state(), generators])  # noqa: NPY002
