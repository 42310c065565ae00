"""Which settings cannot matter under the others: those that no rule comes to read."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

from simcore.compiler.cells import SOME
from simcore.compiler.program import settings_that_matter
from simcore.model.rulebook import Rulebook
from simcore.model.settings import RouteSetting
from simcore.model.system import PARTY
from simcore.runtime.scenario import Scenario


def unused_settings(scenario: Scenario) -> set[str]:
    book = scenario.rulebook
    if book.system.procedure:
        return set()
    read = {PARTY}
    for values in scenario.stages:
        blurred = tuple((name, v if name == PARTY else _blurred(v)) for name, v in values.items())
        read |= _read(book, blurred, len(scenario.stages))
    own = scenario.chosen
    for setting in [*book.system.settings] * 2:
        if setting.name in read and own[setting.name] is None:
            read.add(setting.stand_in)
        if isinstance(setting, RouteSetting) and own[setting.name]:
            read.difference_update(setting.replaces)
    return book.settings.keys() - read


def _blurred(value: object) -> Hashable:
    """Any number but 0 is taken as unknown, so that a whole sweep needs few compilings."""
    if type(value) is tuple:
        return tuple(map(_blurred, value))
    return SOME if type(value) in (int, float) and value else value


@lru_cache(maxsize=1_024)
def _read(book: Rulebook, values: tuple[tuple[str, Hashable], ...], stages: int) -> set[str]:
    return settings_that_matter(book, dict(values), stages)


def unused_among(names: Sequence[str], scenarios: Sequence[Scenario]) -> list[str]:
    """Those of the settings that matter in none of the scenarios."""
    idle = set(names)
    for scenario in scenarios:
        if idle:
            idle &= unused_settings(scenario)
    return [name for name in names if name in idle]
