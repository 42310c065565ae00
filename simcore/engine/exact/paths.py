"""Exhaustive dice: a phase is played down every path that its rolls can take.

Each row of a batch follows a script of outcomes. Past the script's end it takes one outcome and
leaves a longer script for each of the others, to be played in the next pass.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from simcore.engine.batch import Batch, Key
from simcore.engine.exact.budget import Budget
from simcore.engine.frame import Frame
from simcore.engine.play import play_phase
from simcore.engine.procedure import Phase
from simcore.engine.roll import Roll
from simcore.engine.rows import Rows
from simcore.engine.scenario import Scenario
from simcore.whole import Index, Values, fitting, ranked, reach

#: A path through one phase that is less likely than this is left out, and counts as pruned.
_LEAST_CHANCE = 1e-14
_WORK_PER_PATH, _WORK_PER_PASS = 500, 1e6

K = TypeVar("K")


@dataclass
class _Scripts:
    outcomes: Values
    length: Index
    #: The state that each started from, and its chance so far.
    origin: Index
    chance: Values


class _PathDice:
    def __init__(self, scripts: _Scripts, budget: Budget, rng: np.random.Generator) -> None:
        self.scripts, self._budget, self._rng = scripts, budget, rng
        self._next = np.zeros(len(scripts.length), np.intp)
        self._left: list[_Scripts] = []
        self._waiting = 0

    def end_phase(self) -> None:
        pass

    def draw(self, rows: Rows, roll: Roll, level: Values, site: int) -> Values:
        scripts = self.scripts
        who = np.arange(len(rows)) if rows.slots is None else rows.slots
        at = self._next.take(who)
        self._next[who] = at + 1
        fresh = (at >= scripts.length.take(who)).nonzero()[0]
        if len(fresh):
            levels = level.take(fresh) if np.ndim(level) else np.full(len(fresh), level)
            self._branch(roll, levels, who.take(fresh), at.take(fresh))
        outcome = scripts.outcomes[who, at]
        return outcome.astype(fitting(reach(outcome)))

    def _branch(self, roll: Roll, levels: Values, who: Index, at: Index) -> None:
        scripts = self.scripts
        known, rank = ranked(levels)
        self._budget.hold(len(known) * len(roll.totals))
        outcomes, chances = _branches(roll, tuple(map(int, known)))
        depth = max(scripts.outcomes.shape[1], int(at.max()) + 1)
        self._budget.hold(max(len(who) * chances.shape[1], len(scripts.length) * depth))
        scripts.outcomes = _padded(scripts.outcomes, depth, outcomes.dtype)

        # A random choice, since the likeliest outcome could be to roll again for ever.
        below = chances.cumsum(axis=1).take(rank, axis=0)
        taken = (below < self._rng.random((len(who), 1)) * below[:, -1:]).sum(axis=1)
        others = chances.take(rank, axis=0) * scripts.chance.take(who)[:, None]
        scripts.chance[who] = others[np.arange(len(who)), taken]
        scripts.outcomes[who, at] = outcomes[rank, taken]
        others[np.arange(len(who)), taken] = 0

        row, branch = (others >= _LEAST_CHANCE).nonzero()
        self._waiting += len(row)
        self._budget.spend(len(row) * _WORK_PER_PATH)
        self._budget.hold(self._waiting * max(depth, 8))
        parent, place = who.take(row), at.take(row)
        longer = scripts.outcomes.take(parent, axis=0)
        longer[np.arange(len(row)), place] = outcomes[rank.take(row), branch]
        self._left.append(
            _Scripts(longer, place + 1, scripts.origin.take(parent), others[row, branch])
        )

    def left(self) -> _Scripts | None:
        if not self._waiting:
            return None
        last = self.scripts.outcomes
        return _Scripts(
            np.concatenate([_padded(s.outcomes, last.shape[1], last.dtype) for s in self._left]),
            *(
                np.concatenate([getattr(s, name) for s in self._left])
                for name in ("length", "origin", "chance")
            ),
        )


def _padded(outcomes: Values, depth: int, dtype: Any) -> Values:
    dtype = np.result_type(outcomes.dtype, dtype)
    if outcomes.shape[1] == depth and outcomes.dtype == dtype:
        return outcomes
    wider = np.zeros((len(outcomes), depth), dtype)
    wider[:, : outcomes.shape[1]] = outcomes
    return wider


@lru_cache(maxsize=256)
def _branches(roll: Roll, levels: tuple[int, ...]) -> tuple[Values, Values]:
    """For each level, the outcomes in roll order and their chances, padded with chances of 0."""
    graded = roll.outcomes(roll.totals, np.array(levels)[:, None])
    branch = np.zeros(graded.shape, np.intp)
    branch[:, 1:] = (graded[:, 1:] != graded[:, :-1]).cumsum(axis=1)
    level = np.arange(len(levels))[:, None]
    outcomes = np.zeros((len(levels), branch.max() + 1), graded.dtype)
    outcomes[level, branch] = graded
    chances = np.zeros(outcomes.shape)
    np.add.at(chances, (level, branch), np.broadcast_to(roll.dice.chances, graded.shape))
    return outcomes, chances


@dataclass
class Paths:
    """Every path from some states through a phase, and what the phase looked at on the way."""

    origin: Values = None
    chance: Values = None
    #: What each path adds to state and to sums, and what it raises maxima to.
    changes: dict[Key, Values] = field(default_factory=dict)
    counts: dict[str, Values] = field(default_factory=dict)
    state_read: set[Key] = field(default_factory=set)
    settings_read: set[str] = field(default_factory=set)
    round_read: bool = False


def every_path(
    phase: Phase,
    scenario: Scenario,
    round_number: int,
    start: Callable[[Key], Values],
    size: int,
    tracked: Collection[str],
    budget: Budget,
) -> Paths:
    """`start` gives a column of the `size` states to start from."""
    rng = np.random.default_rng(0)
    found = Paths()
    passes: list[tuple[_Scripts, dict[Key, Values], dict[str, Values]]] = []
    scripts: _Scripts | None = _Scripts(
        np.zeros((size, 1), np.int8), np.zeros(size, np.intp), np.arange(size), np.ones(size)
    )
    while scripts:
        budget.spend(_WORK_PER_PASS)
        dice = _PathDice(scripts, budget, rng)
        batch = Batch([scenario], len(scripts.origin), dice, tracked)

        def source(key: Key, batch: Batch = batch, origin: Index = scripts.origin) -> Values:
            values = batch.start(key) if key.is_setting else start(key)
            return values.take(origin) if np.ndim(values) else values

        frame = Frame(batch, source)
        play_phase(frame, phase, 0, round_number)
        batch.settle()
        changes = {
            key: np.subtract(frame.columns[key].values, source(key), dtype=np.int64)
            for key in frame.changed
        }
        changes = {key: by.astype(fitting(reach(by))) for key, by in changes.items()}
        passes.append((scripts, changes, batch.counted()))
        budget.hold(sum(len(s.origin) for s, _, _ in passes) * 4)
        found.state_read |= {key for key in frame.seen if not key.is_setting}
        found.settings_read |= batch.settings_read
        found.round_read |= batch.round_read
        scripts, passes[-1][0].outcomes = dice.left(), None
    sizes = [len(s.origin) for s, _, _ in passes]
    found.origin = np.concatenate([s.origin for s, _, _ in passes])
    found.chance = np.concatenate([s.chance for s, _, _ in passes])
    found.changes = joined([changes for _, changes, _ in passes], sizes)
    found.counts = joined([counts for _, _, counts in passes], sizes)
    return found


def joined(parts: list[Mapping[K, Values]], sizes: list[int]) -> dict[K, Values]:
    """Columns end to end, with 0 where a part lacks one."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate(
            [
                np.broadcast_to(part.get(name, np.int8(0)), size)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name in names
    }
