import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from varimap.models.maps.regressor import Plane


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_a_plane_is_scikit_learns_even_where_the_points_do_not_determine_it(rows):
    random = np.random.default_rng(rows)
    X, y, queries = random.random((rows, 5)), random.normal(size=rows), random.random((9, 5))
    X[:, 3], X[:, 4] = 0, X[:, 0]
    expected = LinearRegression().fit(X, y).predict(queries)
    assert Plane().fit(X, y).predict(queries) == pytest.approx(expected)
