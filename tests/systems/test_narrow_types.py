"""The built-in systems keep numbers in narrow types. No setting may make one wrap."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore.engine import Choice, Condition, Flag, Number
from simcore.systems import load_system

#: These are kept small only so that the test is quick.
SHORT = {"max_legs": 6, "max_days": 6, "research": 3, "researchers": 2, "party": 17, "peril": 17}


def values_of(setting):
    if isinstance(setting, Number):
        high = SHORT.get(setting.name, setting.high)
        edges = [n for n in (setting.low, -15, 1, 7, 15, 16, 127, high) if setting.low <= n <= high]
        return st.sampled_from(edges)
    if isinstance(setting, Choice):
        return st.sampled_from(setting.choices)
    return st.booleans() if isinstance(setting, Flag | Condition) else st.none()


@pytest.mark.parametrize("name", ["journeys", "hexcrawl"])
@settings(max_examples=25)
@given(data=st.data())
def test_narrow_and_wide_types_give_the_same_journeys(name, data):
    system = load_system(name)
    strategies = {setting.name: values_of(setting) for setting in system.settings}
    limit = {key: strategies.pop(key) for key in ("max_legs", "max_days") if key in strategies}
    chosen = data.draw(st.fixed_dictionaries(limit, optional=strategies))
    with suppress(simcore.InputError):  # settings that contradict each other
        narrow = simcore.run(system, n=300, **chosen)
        wide = simcore.run(replace(system, compact=False), n=300, **chosen)
        assert narrow.text("csv") == wide.text("csv")
