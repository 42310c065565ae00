from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simcore.charts.labels import Label, along, place_labels, spread

SIZE = np.array([40.0, 12.0])


def test_labels_of_one_point_keep_clear_of_each_other_of_a_line_and_of_the_edge():
    line = along(np.array([[0.0, 100], [200, 100]]))
    labels = [Label(text, np.array([[195.0, 100]])) for text in "abc"]
    placed = place_labels(labels, lambda _: SIZE, line, np.array([[0, 0], [200, 200]]))
    for one, other in combinations(placed, 2):
        assert (abs(one.centre - other.centre) >= SIZE).any()
    for it in placed:
        assert abs(it.centre[1] - 100) > 6
        assert it.centre[0] + 20 <= 200


def test_names_move_only_as_far_as_they_must():
    assert list(spread(np.array([50.0, 90, 50]), np.full(3, 10.0), 0, 100)) == [45, 90, 55]


@given(st.lists(st.floats(0, 100), min_size=1, max_size=9))
def test_spread_names_keep_their_order_and_room(wanted):
    places = spread(np.array(wanted), np.full(len(wanted), 10.0), 0, 100)
    assert (np.diff(places[np.argsort(wanted, kind="stable")]) > 10 - 1e-9).all()
    assert places.min() > 5 - 1e-9
    assert places.max() < 95 + 1e-9
