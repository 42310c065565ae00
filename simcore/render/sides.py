"""A sweep laid out as tables: down one setting, across another, and one for each of a third."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from numpy.typing import NDArray

from simcore.model.settings import plain, written
from simcore.prose import spaced
from simcore.render.words import settings_words, value_words
from simcore.runtime.scenario import Scenario, Sweep


@dataclass(frozen=True)
class Side:
    name: str
    values: Sequence[object]

    @property
    def is_numeric(self) -> bool:
        return all(type(plain(value)) in (int, float) for value in self.values)

    @property
    def typed(self) -> list[str]:
        return list(map(written, self.values))

    @property
    def words(self) -> list[str]:
        return list(map(value_words, self.values))


def sides_of(sweep: Sweep) -> list[Side]:
    return [Side(name, values) for name, values in sweep.swept.items() if len(values) > 1]


def facets(sides: Sequence[Side]) -> list[tuple[str, NDArray[np.intp]]]:
    """Each table's name, and the number of the scenario in each of its cells."""
    shape = [len(side.values) for side in sides]
    places = np.arange(prod(shape)).reshape(shape)
    if len(sides) < 3:
        return [("", places.reshape(len(places), -1))]
    return [
        (f"{spaced(sides[2].name)}: {v}", places[:, :, n]) for n, v in enumerate(sides[2].words)
    ]


def labels(sides: Sequence[Side]) -> list[tuple[str, ...]]:
    """For each scenario, its value on each side."""
    return list(product(*(side.typed for side in sides)))


def scenario_words(sides: Sequence[Side], scenario: Scenario) -> str:
    return settings_words(scenario.rulebook, {s.name: scenario.given[s.name] for s in sides})
