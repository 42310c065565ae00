"""`compare` with a swept base."""

import numpy as np
import pytest

import simcore
from simcore.stats.paired import Crossing, crossings
from simcore.stats.summary import Estimates
from tests.helpers import every_leg, house

HURRY = {"vs": "move_faster=true", "metric": "days"}


def words(result):
    return " ".join(result.text().split())


def test_each_cell_is_the_comparison_that_it_would_be_alone():
    def rows(**base):
        result = simcore.compare("journeys", vs="research=1,2", metric="days", n=500, **base)
        return result.summary().to_dict("records")

    swept = rows(skill=[10, 14], distance=["nearby", "far"])
    assert list(swept[0])[:4] == ["skill", "distance", "variant", "metric"]
    cells = [{"skill": s, "distance": d} for s in (10, 14) for d in ("nearby", "far")]
    assert swept == [cell | row for cell in cells for row in rows(**cell)]


def test_a_list_of_one_adds_no_column():
    assert next(iter(simcore.compare("journeys", skill=[9], n=9, **HURRY).columns())) == "variant"


def test_it_says_and_draws_where_hurrying_starts_to_pay():
    result = simcore.compare("journeys", skill=[16, 10, 12, 14], n=10_000, **HURRY)
    assert "raises days at skill 10 to 12, and lowers days at skill 14 to 16" in words(result)
    assert "breaks even between skill 12 and 14" in words(result)
    (panel,) = result.chart().panels
    figures = result.summary().sort_values("skill")
    assert list(panel.lines[0].x) == list(figures.skill)
    assert list(panel.lines[0].y.value) == list(figures.difference)
    assert list(panel.lines[0].y.low) == list(figures.low)
    assert 12 < panel.x.marks[0][0] < 14


def test_an_exact_break_even_is_where_the_arithmetic_puts_it():
    toll = house(
        'tallies = ["toll"]\n[tables.true_peril]\n'
        'rows = [{ roll = "any", result = "Toll", effect = "toll += 2 * party - 7", worth = 0 }]'
    )
    trip = {"distance": "here", "exact": True, "metric": "toll"}
    result = simcore.compare("journeys", party="2..6", vs=toll, **trip)
    assert "breaks even between party 3 and 4 (at about 3.5)" in words(result)


def test_a_change_that_never_breaks_even_says_so():
    result = simcore.compare("journeys", peril="2..4", vs=every_leg("delay += 3"), n=500)
    assert "raises days throughout, by" in words(result)
    assert "breaks even" not in words(result)


def test_only_clear_differences_make_a_crossing():
    values = np.array([2, 0.1, -0.1, 0.1, -2, 0.1, -2])
    found = crossings(np.arange(7.0), Estimates(values, values - 0.5, values + 0.5))
    assert found == [Crossing(0, 4, pytest.approx(2.5))]
