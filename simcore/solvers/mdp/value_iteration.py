"""Passes over a graph: back from its ends for what states are worth, and on for how often met.

A play is an answer for each decision. `gains` is what each state itself adds to the worth.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from simcore.arrays import Floats, Index, Mask
from simcore.solvers.exact.weighted import Budget, summed
from simcore.solvers.mdp.cycles import settled
from simcore.solvers.mdp.graph import Fork, Graph, Moves, Return
from simcore.vector.columns import array_of

#: Answers that differ by less than this share of the stakes are as good as each other.
TIE = 1e-10
#: How often to look for better answers before working out in full what they are worth.
_LOOKS = 20


@dataclass(frozen=True)
class Improving:
    #: An answer is changed only for more than this, and only where `is_free`.
    margin: float
    is_free: Mask | None = None


class Sweeps:
    def __init__(self, graph: Graph, budget: Budget) -> None:
        self.graph, self._budget = graph, budget
        self._work = sum(3_500 + 6 * len(step.origin) for step in graph.steps)

    def placed(self, *parts: tuple[Index, Floats | Mask | float]) -> Floats:
        """Numbers for some states, and 0 for the rest."""
        numbers = np.zeros(self.graph.size)
        for states, own in parts:
            numbers[states] = own
        return numbers

    def rewards(self, counted: Floats) -> Floats:
        """What each state's moves add to the goal, given each one's chance of coming to count."""
        gains = self.placed()
        for moves in self.graph.rewarding:
            reward = array_of(moves.reward, len(moves.origin))
            np.add.at(gains, moves.origin, reward * moves.chance * counted.take(moves.target))
        return gains

    def worth(self, play: Mask, gains: Floats) -> Floats:
        earlier = self.graph.earlier
        worth = self._back(play, gains.copy(), np.zeros(len(earlier)))
        if not self.graph.has_cycles:
            return worth
        returns = settled(worth[earlier], lambda x: self._back(play, self.placed(), x)[earlier])
        return self._back(play, gains.copy(), returns)

    def bettered(
        self, play: Mask, gains: Floats, how: Improving, check: Callable[[Mask], None] | None = None
    ) -> tuple[Mask, Floats]:
        """The best play and its worths. Ties keep their answers, so it never idles in a cycle."""
        play, earlier = play.copy(), self.graph.earlier
        if not self.graph.has_cycles:
            return play, self._back(play, gains.copy(), np.zeros(0), how)
        so_far: Floats | float = -np.inf
        while True:
            worth, was = self.worth(play, gains), play.copy()
            # A better play is worth no less anywhere, so any fall is rounding, not to be chased.
            how = replace(how, margin=max(how.margin, 4 * float((so_far - worth).max())))
            so_far = worth
            for _ in range(_LOOKS):
                before = play.copy()
                worth = self._back(play, gains.copy(), worth[earlier], how)
                if (play == before).all():
                    break
            if (play == was).all():
                return play, worth
            if check:
                check(play)

    def _back(
        self, play: Mask, worth: Floats, returns: Floats, how: Improving | None = None
    ) -> Floats:
        self._budget.spend(self._work)
        for step in reversed(self.graph.steps):
            if isinstance(step, Moves):
                np.add.at(worth, step.origin, worth.take(step.target) * step.chance)
            elif isinstance(step, Return):
                worth[step.origin] = returns[step.places]
            else:
                yes, no, answers = worth[step.yes], worth[step.no], play[step.places]
                if how:
                    changes = np.where(answers, no - yes, yes - no) > how.margin
                    answers ^= (
                        changes if how.is_free is None else changes & how.is_free[step.places]
                    )
                worth[step.origin] = np.where(answers, yes, no)
        return worth

    def ending(self, play: Mask) -> Floats:
        """Each state's chance of not going on for ever."""
        return self.worth(play, self.placed((self.graph.ends, 1), (self.graph.cuts, 1)))

    def met(self, play: Mask) -> Floats:
        """How often each state is met. Play that can no longer end is not followed round."""
        graph, start = self.graph, self.placed((np.zeros(1, np.intp), 1))
        met, returning = self._on(play, start.copy())
        if not graph.has_cycles:
            return met
        can_end = self.ending(play)[graph.earlier] > TIE

        def again(returning: Floats) -> Floats:
            return summed(graph.earlier, returning, graph.size)

        returns = settled(returning * can_end, lambda x: self._on(play, again(x))[1] * can_end)
        return self._on(play, start + again(returns))[0].clip(0)

    def _on(self, play: Mask, met: Floats) -> tuple[Floats, Floats]:
        self._budget.spend(self._work)
        returning = np.zeros(len(self.graph.earlier))
        for step in self.graph.steps:
            here = met.take(step.origin)
            if isinstance(step, Moves):
                np.add.at(met, step.target, here * step.chance)
            elif isinstance(step, Return):
                returning[step.places] = here
            else:
                met[step.yes], met[step.no] = here * play[step.places], here * ~play[step.places]
        return met, returning

    def sides(self, numbers: Floats) -> tuple[Floats, Floats]:
        """For each decision, the numbers of the states that yes and no lead to."""
        forks: list[Fork] = self.graph.forks
        return (
            np.concatenate([numbers[:0], *(numbers[fork.yes] for fork in forks)]),
            np.concatenate([numbers[:0], *(numbers[fork.no] for fork in forks)]),
        )
