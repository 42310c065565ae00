"""Solving a rule in Python, which keeps values of its own and so cannot be split at a roll.

It is played down every path instead. Each row follows a script of outcomes. Past the script's end
it takes one outcome, and leaves a longer script for each of the others, for the next pass.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats, Index
from simcore.compiler.ir import NOTHING, STEPS, Symbol, Symbols
from simcore.runtime.batch import Batch, BatchFrame, JourneyRows, odds_by_row
from simcore.runtime.frame import Play, Rollable
from simcore.solvers.exact.paths import PathFrame
from simcore.solvers.exact.weighted import Budget, ranges
from simcore.vector.columns import Value, gather, value_of

_WORK_PER_PATH, _WORK_PER_PASS = 500, 3e6


class _UnforeseenError(BaseException):
    """The rule wants a name that its cases were not told apart by. No rule may catch this."""

    def __init__(self, symbol: Symbol) -> None:
        self.symbol = symbol


def replayed(paths: PathFrame, play: Play, live: Symbols, site: int) -> None:
    """What a rule reads shows only as it is played, so it starts again whenever it reads more."""
    tried = (key for key in reversed(paths.context.known) if isinstance(key, tuple))
    reads: Symbols = next((key[1] for key in tried if key[0] is play), NOTHING)
    live = live.difference(paths.context.axes.into, [STEPS])
    while True:
        every = partial(_every_path, play, live - reads, site)
        try:
            return paths.through((play, reads), every, reads, reads, 1)
        except _UnforeseenError as unforeseen:
            reads |= {unforeseen.symbol}


@dataclass
class _Scripts:
    outcomes: NDArray[np.int64]
    length: Index
    #: The case that each starts from, and its chance so far.
    case: Index
    chance: Floats


class _Pass(BatchFrame):
    unforeseen: Symbols = NOTHING

    def fetch(self, symbol: Symbol) -> Value:
        if symbol in self.unforeseen:
            raise _UnforeseenError(symbol)
        return 0

    def write(self, symbol: Symbol, value: Value) -> None:
        self.fetch(symbol)  # the paths that leave it alone must know what it was
        super().write(symbol, value)


def _every_path(play: Play, unforeseen: Symbols, site: int, cases: PathFrame) -> None:
    size, parts, rng = cases.size, [], np.random.default_rng(0)
    scripts: _Scripts | None = _Scripts(
        np.zeros((size, 1), np.int64), np.zeros(size, np.intp), np.arange(size), np.ones(size)
    )
    while scripts:
        cases.budget.spend(_WORK_PER_PASS)
        dice = _PathDice(
            scripts, cases.weights / cases.context.pruning.least_path, cases.budget, rng
        )
        part = cases.rows(scripts.case)
        keys = np.zeros(part.size, np.uint32)
        batch = Batch(dice, counts_each=True)
        played = _Pass(batch, cases.rulebook, part.size, dict(part.columns), keys)
        played.unforeseen = unforeseen
        play(played, site)
        part.chance = scripts.chance
        for symbol in played.written - {STEPS}:
            part.write(symbol, played.columns[symbol])
        for symbol in played.added.keys() - {STEPS}:
            part.add(symbol, played.added[symbol])
        part.held |= {*part.added, *(symbol for symbol in part.columns if symbol.is_local)}
        part.merge()
        parts.append(part)
        cases.budget.hold(4 * sum(own.size for own in parts))
        scripts = dice.left()
    cases.unite(parts)
    cases.held = cases.held.union(*(part.held for part in parts))


class _PathDice:
    """Scripted dice. `weights` has each case's chance, in units of the least likely path kept."""

    def __init__(
        self, scripts: _Scripts, weights: Floats, budget: Budget, rng: np.random.Generator
    ) -> None:
        self._scripts, self._weights, self._budget, self._rng = scripts, weights, budget, rng
        self._next = np.zeros(len(scripts.length), np.intp)
        self._left: list[_Scripts] = []
        self._waiting = 0

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        scripts, slots = self._scripts, rows.slots
        active = np.arange(rows.size) if rows.active is None else rows.active.nonzero()[0]
        who = slots.take(active)
        at = self._next.take(who)
        self._next[who] += 1
        if len(fresh := (at >= scripts.length.take(who)).nonzero()[0]):
            own = [gather(number, active.take(fresh)) for number in numbers]
            self._branch(rows, roll, own, who.take(fresh), at.take(fresh))
        thrown = np.full(rows.size, scripts.outcomes[who[0], at[0]])
        thrown[active] = scripts.outcomes[who, at]
        return value_of(thrown)

    def _branch(
        self, rows: JourneyRows, roll: Rollable, numbers: list[Value], who: Index, at: Index
    ) -> None:
        scripts = self._scripts
        rolls, which = odds_by_row(rows.rulebook, roll, numbers, len(who), None)
        sizes = np.array([len(odds.outcomes) for odds in rolls])
        firsts, counts = (sizes.cumsum() - sizes).take(which), sizes.take(which)
        depth = max(scripts.outcomes.shape[1], int(at.max()) + 1)
        self._budget.hold(max(int(counts.sum()) * 4, len(scripts.length) * depth))
        scripts.outcomes = _padded(scripts.outcomes, depth)
        outcomes = np.concatenate([odds.outcomes for odds in rolls])
        chances = np.concatenate([odds.chances for odds in rolls])

        # A random choice, since the likeliest outcome could be to roll again for ever.
        chosen = chances.cumsum().searchsorted(which + self._rng.random(len(who)))
        chosen = chosen.clip(firsts, firsts + counts - 1)
        way, parent = ranges(firsts, counts), who.repeat(counts)
        chance = scripts.chance.take(parent) * chances.take(way)
        mass = chance * self._weights.take(scripts.case.take(parent))
        others = ((way != chosen.repeat(counts)) & (mass >= 1)).nonzero()[0]
        self._waiting += len(others)
        self._budget.spend(len(others) * _WORK_PER_PATH)
        self._budget.hold(self._waiting * max(depth, 8))
        parent, place = parent.take(others), at.repeat(counts).take(others)
        longer = scripts.outcomes.take(parent, axis=0)
        longer[np.arange(len(others)), place] = outcomes.take(way.take(others))
        self._left.append(_Scripts(longer, place + 1, scripts.case.take(parent), chance[others]))
        scripts.outcomes[who, at] = outcomes.take(chosen)
        scripts.chance[who] *= chances.take(chosen)

    def left(self) -> _Scripts | None:
        if not self._waiting:
            return None
        depth = self._scripts.outcomes.shape[1]
        return _Scripts(
            np.concatenate([_padded(own.outcomes, depth) for own in self._left]),
            np.concatenate([own.length for own in self._left]),
            np.concatenate([own.case for own in self._left]),
            np.concatenate([own.chance for own in self._left]),
        )


def _padded(outcomes: NDArray[np.int64], depth: int) -> NDArray[np.int64]:
    short = depth - outcomes.shape[1]
    return np.pad(outcomes, ((0, 0), (0, short))) if short else outcomes
