import numpy as np
import pytest

from simcore.stats.intervals import for_mean


@pytest.mark.parametrize(("n", "t"), [(2, 12.7062), (5, 2.7764), (12, 2.2010), (31, 2.0423)])
def test_a_symmetric_sample_gets_students_interval_with_one_degree_fewer(n, t):
    """The t is from a printed table, for n - 1 degrees of freedom."""
    low, high = for_mean(*np.array([[10.0], [4.0], [0.0], [n]]))
    assert (low[0], high[0]) == pytest.approx((10 - t * 2 / n**0.5, 10 + t * 2 / n**0.5), abs=1e-3)
