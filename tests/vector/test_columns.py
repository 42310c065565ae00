"""A batch keeps numbers in narrow types. No setting may make one wrap."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore.compiler.measure import metric
from simcore.engine import Choice, Condition, Flag, Number
from simcore.runtime.runner import play_block
from simcore.systems import load_system
from tests.helpers import house, scenario

#: These are kept small only so that the test is quick.
SHORT = {"max_legs": 6, "max_days": 6, "research": 3, "researchers": 2, "party": 7, "peril": 17}


def values_of(setting):
    if isinstance(setting, Number):
        high = SHORT.get(setting.name, setting.high)
        edges = [n for n in (setting.low, -15, 1, 7, 15, 16, 127, high) if setting.low <= n <= high]
        return st.sampled_from(edges)
    if isinstance(setting, Choice):
        return st.sampled_from(setting.choices)
    return st.booleans() if isinstance(setting, Flag | Condition) else st.none()


def check_against_lone_journeys(made):
    """A journey that is played alone has Python's own whole numbers, which cannot wrap."""
    measures = [metric(made.rulebook, name) for name in made.rulebook.metrics]
    batch = play_block([made], range(300), 0, measures)
    extremes = {int(batch[measure].argmax()) for measure in measures}
    for number in sorted(extremes)[:8]:
        alone = play_block([made], range(number, number + 1), 0, measures)
        assert [alone[m][0] for m in measures] == [batch[m][number] for m in measures]


@pytest.mark.parametrize("name", ["journeys", "hexcrawl"])
@settings(max_examples=8)
@given(data=st.data())
def test_a_batch_gives_the_same_journeys_as_wide_numbers_do(name, data):
    strategies = {setting.name: values_of(setting) for setting in load_system(name).settings}
    for clashing in ("base_time", "cover", "min_peril"):
        strategies.pop(clashing, None)
    limit = {key: strategies.pop(key) for key in ("max_legs", "max_days") if key in strategies}
    drawn = data.draw(st.fixed_dictionaries(limit, optional=strategies))
    if "water" in drawn:
        drawn["slots"] = max(drawn["water"], drawn.get("slots", 0))
    check_against_lone_journeys(scenario(name, **drawn))


@pytest.mark.parametrize("size", [20, 127, 5_000, 32_767, 400_000_000])
def test_sums_and_products_cross_the_edge_of_each_type(size):
    text = f"repeat 3: gold += 1d6 * {size} - 1d2 * 1d2"
    rules = house(f'tallies = ["gold"]\n[rules]\njourney = "{text}"')
    golds = simcore.run("lantern", rules=rules, n=20_000).journeys().gold
    assert 3 * size - 12 <= golds.min() < 4 * size
    assert 17 * size < golds.max() <= 18 * size - 3
    check_against_lone_journeys(scenario("lantern", rules))
