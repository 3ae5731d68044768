"""The grid of predictions behind the report's sliders, on synthetic runs."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.analyses import runs_table

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.result import Result
from varimap.analyses.running import run_analysis
from varimap.analyses.sweep import SWEEP, add_sweep
from varimap.models.maps.per_category import PerCategory
from varimap.models.maps.regressor import Plane

THREADS, SIZES = [1, 2, 4, 8, 16], [10.0, 20.0, 30.0, 40.0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"method": "variability_map", "model": "shepard"},
        {"method": "distribution_map"},
        {"method": "convergence", "model": "shepard"},
        {"method": "model_search"},
        {"method": "tuning", "tune": ["threads"]},
    ],
    ids=lambda settings: settings["method"],
)
def test_the_grid_holds_what_the_saved_model_predicts(tmp_path, settings):
    frame = pd.DataFrame(
        product(THREADS, SIZES, range(20)), columns=["threads", "size", "replicate"]
    )
    noise = np.random.default_rng(0).lognormal(0, 0.05, len(frame))
    frame["wall"] = (1 + frame["size"] / frame["threads"]) * noise
    table = runs_table(frame, ["threads", "size"], {"wall": {"unit": "s", "better": "lower"}})
    result = run_analysis(Inputs(find_analysis({"experiment": "e", **settings}), {"e": table}))
    result.figures.drawings.clear()
    add_sweep(result)
    result.save(tmp_path)
    saved = Result.load(tmp_path)
    grid = saved.details[SWEEP]
    assert grid["measured"].count() == len(THREADS) * len(SIZES)
    inside = grid["threads"].between(1, 16) & grid["size"].between(10, 40)
    assert grid["extrapolated"][~inside].all() and not inside.all()
    between = grid[inside & ~grid["threads"].isin(THREADS) & ~grid["size"].isin(SIZES)]
    assert not between["extrapolated"].all() and (between["threads"] % 1 == 0).all()
    answers = saved.predict(between[["threads", "size"]])
    for name in ("prediction", "lower", "upper"):
        assert list(between[name]) == pytest.approx(list(answers[name]), rel=1e-6)


def test_a_map_of_one_point_has_no_bound_on_its_error():
    model = PerCategory(Plane, numeric=1, seed=0).fit(np.array([[1.0, 0]]), np.array([5.0]))
    assert model.predict_interval(np.array([[2.0, 0]]), 0.9).tolist() == [[0, np.inf]]
