"""Both analyses, on synthetic runs."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.analyses import analyse, runs_table

from varimap import Mixture
from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.mixtures import each
from varimap.analyses.mixtures.shapes import Family, Mixtures
from varimap.analyses.running import run_analysis, run_part
from varimap.analyses.storage import StoredState, save_state
from varimap.errors import InputError
from varimap.models.distributions.families import FAMILIES

SECONDS = {"seconds": {"unit": "s", "better": "lower"}}


def table_of(samples, factor="case", **columns):
    frame = pd.DataFrame(
        [(name, value) for name, values in samples.items() for value in values],
        columns=[factor, "seconds"],
    )
    return runs_table(frame.assign(**columns), [factor], SECONDS)


def normal(size, mean=100, deviation=5):
    """Evenly spread quantiles in a seeded order, so that no test hangs on the luck of a draw."""
    values = stats.norm(mean, deviation).ppf((np.arange(size) + 0.5) / size)
    return np.random.default_rng(11).permutation(values)


def said(result):
    return " ".join(result.findings + result.warnings)


def test_modes_and_the_factor_behind_them():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"cache": cache, "threads": threads, "seconds": value}
        for cache in ("off", "on")
        for threads in range(1, 7)
        for value in normal(100) + 40 * (cache == "on") * (random.random(100) < 0.3)
    )
    table = runs_table(frame, ["cache", "threads"], SECONDS)
    result = analyse(table, method="mixtures")
    best = result.tables["mixtures"]
    assert list(best["modes"]) == [1] * 6 + [2] * 6
    assert "6 of 12 configurations" in result.findings[0]
    assert "cache: from 0% at off to 100% at on" in result.findings[1]
    assert list(result.tables["multimodal"]["share"]) == [0, 1] + [0.5] * 6
    candidates = result.tables["candidates"].groupby(["cache", "threads"])["bic"]
    assert set(candidates.size()) == {30}
    assert list(candidates.min()) == pytest.approx(list(best["bic"]))
    parts = result.tables["components"].query("cache == 'on' and threads == 6")
    mixture = Mixture(parts["family"].iloc[0], parts["weight"], parts["location"], parts["scale"])
    assert mixture.cdf(120) == pytest.approx((frame["seconds"][-100:] < 120).mean(), abs=0.01)
    assert list(result.figures) == ["fits", "cdfs", "choices", "multimodal"]


def test_what_cannot_be_fitted_gets_a_sentence():
    samples = {
        "constant": [2.0] * 40,
        "lost": [np.nan] * 40,
        "outlier": [*normal(60), 1e6],
        "short": normal(5),
        "signed": normal(40, 0),
    }
    result = analyse(table_of(samples, "family"), method="mixtures")
    best = result.tables["mixtures"].set_index("family_factor")
    assert list(best["modes"].fillna(0)) == [0, 0, 1, 0, 1]
    for cause in ("4 distinct values", "fewer than 20 runs", "Only the normal family"):
        assert cause in said(result)


@pytest.mark.parametrize(
    ("values", "settings", "cause"),
    [
        (normal(8), {"method": "mixtures"}, "fewer than 20 runs"),
        ([1.0] * 50, {"method": "sample_size"}, "distinct values"),
        (normal(40, 0), {"method": "mixtures", "families": "gamma"}, "zero or less"),
        (normal(40, 0), {"method": "sample_size"}, "cross zero"),
    ],
)
def test_with_nothing_to_fit_the_analysis_is_skipped(values, settings, cause):
    result = analyse(table_of({"a": values}), **settings)
    assert result.status == "skipped"
    assert cause in said(result)
    assert not result.tables


@pytest.mark.parametrize("method", ["mixtures", "sample_size"])
def test_tables_do_not_depend_on_the_number_of_jobs(tmp_path, monkeypatch, method):
    random = np.random.default_rng(2)
    table = table_of({size: random.gamma(9, 1, size) for size in (3, 30, 35, 40)})
    one = analyse(table, method=method)
    monkeypatch.setattr(each, "SECONDS_A_JOB", 1e-3)
    analysis, many = find_analysis(one.settings), analyse(table, method=method)
    assert analysis.parts({"runs": table.schema}) == 4
    inputs = Inputs(analysis, {"runs": table}, 1)
    for part in range(4):
        save_state(run_part(inputs, part, 4), tmp_path / str(part))
    stored = run_analysis(inputs, lambda: [StoredState.of(path) for path in tmp_path.iterdir()])
    assert one.tables
    for name, expected in one.tables.items():
        for other in (many, stored):
            pd.testing.assert_frame_equal(other.tables[name], expected, check_exact=True)


def test_mixtures_is_a_default_only_where_it_is_sound_and_cheap():
    schema = table_of({"a": normal(30)}).schema
    assert Mixtures.defaults(schema) == {"mixtures": {}}
    assert not Mixtures.defaults(schema.model_copy(update={"runs": 10}))
    assert not Mixtures.defaults(schema.model_copy(update={"configurations": 5000}))
    assert get_args(Family) == FAMILIES


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "mixtures", "families": ["gauss"]},
        {"method": "mixtures", "metric": "speed"},
        {"method": "sample_size", "quantiles": [90]},
        {"method": "sample_size", "threshold": 0},
    ],
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InputError, match=list(settings)[1]):
        analyse(table_of({"a": normal(30)}), **settings)


def test_sample_size_and_its_cost():
    table = runs_table(pd.DataFrame({"seconds": normal(40)}), [], SECONDS)
    result = analyse(table, method="sample_size", threshold="0.5%")
    (row,) = result.tables["sample_size"].itertuples()
    z = stats.norm.ppf(0.9)
    exact = (1 + z * z / 2) * (normal(40).std() / (100 - 5 * z) / 0.005) ** 2
    assert row.runs_needed == pytest.approx(exact, rel=0.01)
    assert row.runs_lower < row.runs_needed < row.runs_upper
    assert row.more_seconds == pytest.approx(100 * (row.runs_needed - 40))
    errors = result.tables["errors"]
    assert list(errors["error"]) == pytest.approx(list(errors["error_of_one_run"] / 40**0.5))
    assert f"about {row.runs_needed} runs" in result.findings[0]
    assert "machine time" in result.findings[1]
    assert "errors" in result.figures


def test_sample_size_says_when_not_to_trust_the_pilot():
    samples = {
        "a": normal(24),
        "b": normal(8),
        "c": [*normal(35), *normal(5, 300)],
        "d": [*normal(36, 100, 1), *normal(4, 900, 1)],
        "e": [*normal(36, 100, 1), *normal(4, 112, 1)],
    }
    result = analyse(table_of(samples), method="sample_size")
    table = result.tables["sample_size"]
    assert list(table["verdict"][:3]) == ["small pilot", "too few runs", "unstable"]
    assert set(table["verdict"][3:]) == {"between modes"}
    assert list(table["runs_needed"].isna()) == [False, True, False, True, True]
    assert said(result).count("too small to trust") == 2


def test_a_far_quantile_calls_for_a_larger_pilot():
    table = table_of({"a": normal(40)})
    result = analyse(table, method="sample_size", quantiles=[0.99])
    assert "call for 300 runs" in said(result)


@pytest.mark.parametrize("shift", [0, 10])
def test_blocks_that_differ_are_reported(shift):
    block = np.repeat([1, 2, 3], 12)
    table = table_of({"a": normal(36) + shift * block}, block=block)
    result = analyse(table, method="sample_size")
    assert ("The counts allow for that" in said(result)) == bool(shift)
