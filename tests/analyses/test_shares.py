"""A share or a quantile is spelt in the same ways under every key."""

import pytest

from varimap.analyses.base import find_analysis
from varimap.analyses.wording import percent
from varimap.design.fractional import Fractional
from varimap.errors import InputError
from varimap.study.fields import validated


@pytest.mark.parametrize("method", ["nodes", "compare", "changes"])
def test_a_tolerance_may_be_a_percentage(method):
    for written, share in (("7%", 0.07), (0.07, 0.07), ("0%", 0), (0, 0)):
        assert find_analysis({"method": method, "tolerance": written}).tolerance == share
    for written in ("100%", 5, "-1%", "little"):
        with pytest.raises(InputError, match="tolerance"):
            find_analysis({"method": method, "tolerance": written})


@pytest.mark.parametrize("method", ["sample_size", "distribution_map"])
def test_quantiles_take_every_spelling_and_a_single_one(method):
    spelt = find_analysis({"method": method, "quantiles": [0.1, "25%", "median", "q0.75", "p99"]})
    assert spelt.quantiles == [0.1, 0.25, 0.5, 0.75, 0.99]
    assert find_analysis({"method": method, "quantiles": "p90"}).quantiles == [0.9]
    for written in (90, 0, "p100", "mean"):
        with pytest.raises(InputError, match="quantiles"):
            find_analysis({"method": method, "quantiles": [written]})


def test_other_shares_may_be_percentages():
    tuning = find_analysis({"method": "tuning", "tune": "x", "evaluate": {"noise": [0.1, "200%"]}})
    assert tuning.evaluate.noise == [0.1, 2]
    code = {"iterations": 9, "iteration_time": 1, "writes": {"w": {"at": {}}}, "io_share": "5%"}
    assert (
        find_analysis({"method": "model_search", "application": code}).application.io_share == 0.05
    )
    assert validated(Fractional, {"kind": "fractional", "fraction": "25%"}).fraction == 0.25


def test_rounding_error_is_not_shown_as_a_percentage():
    assert [percent(x) for x in (2.2e-16, -1e-9, 3e-6, 0.042)] == ["0%", "0%", "0.0003%", "4.2%"]
