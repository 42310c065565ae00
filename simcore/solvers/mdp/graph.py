"""Every way that a game can go: numbered states, with the dice and decisions between them.

States are numbered as they are met, so only a `Return` leads to a lower number.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from simcore.arrays import Floats, Index, Mask
from simcore.compiler.ir import Symbol
from simcore.solvers.exact.weighted import TooBigError
from simcore.vector.columns import Value

States = NDArray[np.int32]


class NoBestError(TooBigError):
    """The best play cannot be given, for some other reason than the number of states."""


@dataclass(frozen=True)
class Moves:
    origin: States
    target: States
    chance: Floats
    #: What each adds to the goal.
    reward: Value


@dataclass(frozen=True)
class Fork:
    """One `choose`, in each of some states."""

    origin: States
    #: The states that its answers lead to, and its place among all of the graph's decisions.
    yes: slice
    no: slice
    places: slice
    choice: str
    stage: int
    #: The local that takes the answer.
    name: Symbol
    #: The choice's own values, and all else that can still matter.
    facts: Mapping[str, Value]
    columns: Mapping[Symbol, Value]


@dataclass(frozen=True)
class Return:
    """States that a loop has been in before. `places` is among all of the graph's returns."""

    origin: States
    places: slice


@dataclass
class Graph:
    """Play sets out from state 0. One that leads nowhere, and is no end or cut, never ends."""

    size: int = 1
    steps: list[Moves | Fork | Return] = field(default_factory=list)
    #: Each decision's answer under the policy as set.
    usual: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    #: The earlier state that each return comes back to.
    earlier: Index = field(default_factory=lambda: np.empty(0, np.intp))
    #: Where journeys end, with what the goal then comes to, rewards apart.
    ends: Index = field(default_factory=lambda: np.empty(0, np.intp))
    values: Floats = field(default_factory=lambda: np.empty(0))
    arrived: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    #: States too unlikely to follow, each with a score that its end could not beat.
    cuts: Index = field(default_factory=lambda: np.empty(0, np.intp))
    hopes: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def forks(self) -> list[Fork]:
        return [step for step in self.steps if isinstance(step, Fork)]

    @property
    def rewarding(self) -> list[Moves]:
        return [step for step in self.steps if isinstance(step, Moves) and step.reward]

    @property
    def has_cycles(self) -> bool:
        return len(self.earlier) > 0
