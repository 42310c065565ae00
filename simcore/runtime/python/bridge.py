"""Playing a rule in Python as one statement of compiled code."""

from collections.abc import Callable
from functools import partial

import numpy as np

from simcore.compiler import ir
from simcore.compiler.given import NotUniformError
from simcore.errors import InputError
from simcore.runtime.frame import Play
from simcore.runtime.interpreter import Interpreter
from simcore.runtime.journeys import CompactedFrame, CountEachError, Journeys
from simcore.runtime.python.alone import (
    Recorder,
    answer_alone,
    at,
    is_within_a_rule,
    likeliest_to_differ,
    other_luck,
)
from simcore.runtime.python.rows import answer_of
from simcore.runtime.python.turn import Turn
from simcore.runtime.python.values import USE_WHERE
from simcore.vector.columns import Column, Value

#: How many journeys are played again alone: at a rule's first playings, and then at each.
_FIRST_PLAYINGS, _CHECKED_AT_FIRST, _CHECKED = 2, 16, 1
#: After so many playings, only one in so many is checked.
_MANY_PLAYINGS, _SELDOM = 300, 17
_USE_ROLL = "Get all its chance from trip.roll, and keep all that it remembers in fields."


def bridge(statement: ir.Python, walker: Interpreter) -> Play:
    return _Bridge(statement, walker).play


class _Bridge:
    def __init__(self, statement: ir.Python, walker: Interpreter) -> None:
        self._statement, self._walker = statement, walker
        self._who = None if statement.who is None else walker.term(statement.who)
        self._other_luck = other_luck(statement.function)
        self._playings, self._fault = 0, ""

    def play(self, frame: Journeys, site: int) -> None:
        who = self._who(frame) if self._who else None
        if not isinstance(who, Column):
            self._play_for(None if who is None else int(who), frame, site)
            return
        for one in np.unique(who.values).tolist():
            frame.among((who.values == one).nonzero()[0], partial(self._play_for, one), None, site)

    def _play_for(self, who: int | None, frame: Journeys, site: int) -> None:
        def play(rows: Journeys) -> Value:
            return answer_of(Turn(self._statement, self._walker, rows, site), who)

        draft = CompactedFrame(frame, np.arange(frame.size))
        try:
            answer = self._checked(play, frame, draft) if self._is_due(frame) else play(draft)
        except (NotUniformError, CountEachError):
            raise
        except Exception:
            # Python's own `if` or `range` may have met a setting that is swept.
            if (cells := len(self._statement.cells)) > 1:
                raise NotUniformError(range(cells)) from None
            raise
        draft.close(None)
        if self._statement.target:
            frame.write(self._walker.name(self._statement.target), answer)

    def _is_due(self, frame: Journeys) -> bool:
        if is_within_a_rule(frame):
            return False
        self._playings += 1
        return bool(self._fault) or self._playings < _MANY_PLAYINGS or not self._playings % _SELDOM

    def _checked(
        self, play: Callable[[Journeys], Value], frame: Journeys, draft: CompactedFrame
    ) -> Value:
        batch, luck = frame.batch, self._other_luck()
        batch.dice = recorder = Recorder(batch.dice, [])
        try:
            answer = play(draft)
        finally:
            batch.dice = recorder.dice
        most = _CHECKED_AT_FIRST if self._playings <= _FIRST_PLAYINGS else _CHECKED
        if self._other_luck() != luck:
            self._fault = f"takes random numbers from elsewhere. {_USE_ROLL}"
        elif any(
            answer_alone(frame, draft, recorder, row, play) != at(answer, row)
            for row in likeliest_to_differ(frame, draft, recorder, most)
        ):
            self._fault = f"plays a journey differently when it is alone. {USE_WHERE} {_USE_ROLL}"
        if self._fault:
            raise InputError(f"{self._named} {self._fault}")
        return answer

    @property
    def _named(self) -> str:
        function = self._statement.function
        own = getattr(function, "__code__", None)
        return f"{own.co_filename}, line {own.co_firstlineno}: {own.co_name}" if own else "a rule"
