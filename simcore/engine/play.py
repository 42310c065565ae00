"""Playing a procedure over a batch."""

from collections.abc import Collection, Sequence

import numpy as np

from simcore.engine.batch import Batch
from simcore.engine.frame import Frame, Part
from simcore.engine.procedure import Phase, Repeat, Step
from simcore.engine.rows import Rows, sited
from simcore.errors import InputError


def play(batch: Batch, wanted: Collection[str]) -> Frame:
    """Play every journey to its end. Only the state in `wanted` is sure to be there after."""
    frame = Frame(batch)
    _play_steps(frame, batch.rulebook.system.procedure, 0, 0, 0, wanted)
    batch.settle()
    return frame


def play_phase(frame: Frame, phase: Phase, site: int, round_number: int) -> None:
    batch = frame.batch
    batch.table_rolls = 0
    rows = Rows(frame, site, round_number)
    try:
        phase(rows)
    except RecursionError:
        raise InputError("rules or tables call on each other without end.") from None
    finally:
        batch.dice.end_phase()
    if batch.watcher:
        batch.watcher.phase_ends(rows, phase)


def _play_steps(
    frame: Frame,
    steps: Sequence[Step],
    first: int,
    site: int,
    round_number: int,
    wanted: Collection[str] | None,
) -> None:
    for place in range(first, len(steps)):
        going = frame.going()
        if going is not True and not np.all(going):
            if np.any(going):
                part = Part(frame, going.nonzero()[0], wanted)
                _play_steps(part, steps, place, site, round_number, wanted)
                part.close()
            return
        step, here = steps[place], sited(site, "step", place)
        if isinstance(step, Repeat):
            _play_loop(frame, step, here, wanted if place == len(steps) - 1 else None)
        else:
            play_phase(frame, step, here, round_number)


def _play_loop(home: Frame, loop: Repeat, site: int, wanted: Collection[str] | None) -> None:
    watcher = home.batch.watcher if loop.name else None
    frame = home
    if watcher:
        watcher.loop_begins(Rows(home, site), loop.name)
    for round_number in range(loop.limit + 1):
        rows = Rows(frame, site, round_number)
        staying = loop.goes_on(rows)
        count = np.count_nonzero(staying) * (1 if np.ndim(staying) else frame.size)
        if not count:
            break
        if count < frame.size and isinstance(frame, Part) and frame is not home:
            frame.keep(staying.nonzero()[0], (~staying).nonzero()[0])
        elif count < frame.size:
            frame = Part(home, staying.nonzero()[0], wanted)
        if watcher:
            watcher.round_begins(Rows(frame, site, round_number), loop.name)
        _play_steps(frame, loop.steps, 0, sited(site, "round", round_number), round_number, None)
        if watcher:
            watcher.round_ends(Rows(frame, site, round_number), loop.name)
    if isinstance(frame, Part) and frame is not home:
        frame.close()
    if watcher:
        watcher.loop_ends(loop.name)
