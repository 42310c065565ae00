"""A rule must do for a journey in a batch what it does for that journey alone.

Python cannot be stopped from looking across the batch, or from finding luck of its own, so it is
checked as it plays: a few of its journeys are played again, alone and on the same dice.
"""

import pickle
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from simcore.arrays import Array, Index
from simcore.compiler.ir import STEPS
from simcore.model.system import Phase
from simcore.runtime.dice import DiceSource, Rollers
from simcore.runtime.frame import Roll
from simcore.runtime.journeys import Batch, CompactedFrame, Journeys
from simcore.runtime.python.turn import changed
from simcore.vector.columns import Column, Value, array_of

#: A lone journey is played again this often, to see whether the same dice give the same.
_TRIES = 4


class _OtherDiceError(Exception):
    pass


@dataclass
class Recorder:
    """Dice that remember what each journey threw."""

    dice: DiceSource
    throws: list[tuple[Index, Array]]

    def draw(self, rows: Rollers, roll: Roll, numbers: list[Value], site: int) -> Value:
        value = self.dice.draw(rows, roll, numbers, site)
        real = slice(None) if rows.real is None else rows.real
        self.throws.append((rows.slots[real], array_of(value, rows.size)[real]))
        return value


@dataclass
class _Again:
    left: list[float]

    def draw(self, rows: Rollers, roll: Roll, numbers: list[Value], site: int) -> Value:
        if not self.left:
            raise _OtherDiceError
        return self.left.pop(0)


def is_within_a_rule(frame: Journeys) -> bool:
    return isinstance(frame.batch.dice, Recorder | _Again)


def likeliest_to_differ(home: Journeys, together: Journeys, dice: Recorder, most: int) -> list[int]:
    """The rows with the highest and lowest of each roll and state."""
    if home.batch.watcher.watch.tells:
        return []
    if most == 1 or home.size == 1:
        return [home.size // 2] * min(most, _TRIES)
    slots = home.slots
    rows = [
        int(slots.searchsorted(own[place]))
        for own, thrown in dice.throws
        if len(own)
        for place in (thrown.argmin(), thrown.argmax())
    ]
    for name in together.columns:
        if isinstance(read := home.columns.get(name), Column):
            rows += [int(read.values.argmin()), int(read.values.argmax())]
    rows += np.linspace(0, home.size - 1, most // 2).astype(int).tolist()
    return list(dict.fromkeys(rows))[:most]


def answer_alone(
    home: Journeys, together: Journeys, dice: Recorder, row: int, play: Callable[[Journeys], Value]
) -> Value | None:
    """What the rule gives back for this journey alone, or None if it does anything else."""
    slot = home.slots[row]
    again = _Again(
        [
            thrown.item(place)
            for slots, thrown in dice.throws
            if (place := int(slots.searchsorted(slot))) < len(slots) and slots[place] == slot
        ]
    )
    alone = CompactedFrame(home, np.array([row]))
    alone.batch = Batch(again, counts_each=True)
    try:
        answer = play(alone)
    except _OtherDiceError:
        return None
    for name in {*changed(together), *changed(alone)} - {STEPS}:
        is_read = name in together.columns or name in alone.columns
        ours, theirs = (
            f.read(name) if is_read else f.added.get(name, 0) for f in (together, alone)
        )
        if at(ours, row) != at(theirs, 0):
            return None
    return None if again.left else at(answer, 0)


def at(value: Value, row: int) -> float:
    return float(value.values[row] if isinstance(value, Column) else value)


def other_luck(function: Phase) -> Callable[[], bytes]:
    """The state of each source of random numbers that the function can be seen to reach."""
    cells = (cell.cell_contents for cell in getattr(function, "__closure__", None) or ())
    named: Iterable[object] = [*getattr(function, "__globals__", {}).values(), *cells]
    kinds = (random.Random, np.random.Generator, np.random.RandomState)
    own = [v for v in named if isinstance(v, kinds) and not isinstance(v, random.SystemRandom)]
    return lambda: pickle.dumps([random.getstate(), np.random.get_state(), own])  # noqa: NPY002
