import numpy as np
import pytest

from varimap.models.stats.pareto import pareto_front


@pytest.mark.parametrize("size", [0, 1, 5, 20, 60])
def test_the_front_matches_its_definition_with_ties_and_gaps(size):
    costs = np.random.default_rng(size).choice([0, 1, 2, 3, 4, np.nan], (size, 2))
    expected = [
        index
        for index, point in enumerate(costs)
        if np.isfinite(point).all() and not ((costs <= point).all(1) & (costs < point).any(1)).any()
    ]
    assert sorted(pareto_front(*costs.T)) == expected
