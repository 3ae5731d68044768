import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, runs_table

from varimap.tables.runs import Runs


def recorded(work, *, probe):
    """`work` is runs x intervals x ranks."""
    runs = runs_table(pd.DataFrame({"interval": np.ones(len(work))}), [], {"interval": {}})
    runs.schema.traces = ["intervals", "barriers"] if probe else ["intervals"]
    traces, (interval, rank) = {}, np.indices(work.shape[1:]).reshape(2, -1)
    for run, own in zip(runs.frame["run"], work, strict=True):
        columns = {"rank": rank, "interval": interval, "duration": own.ravel()}
        traces["intervals", run] = pd.DataFrame(columns)
        traces["barriers", run] = pd.DataFrame({"duration": own.max(axis=1)})
    return Runs(runs.frame, runs.schema, traces)


def harmonic(count):
    return np.sum(1 / np.arange(1, count + 1))


@pytest.mark.parametrize(("probe", "shape"), [(True, (2, 1000, 512)), (False, (300, 3, 512))])
def test_exponential_work_grows_as_the_harmonic_numbers(probe, shape):
    work = np.random.default_rng(1).exponential(0.01, shape)
    work *= 1 if probe else np.array([[1], [10], [100]])
    settings = {"method": "interval_scaling", "ranks": [64, 16384]}
    result = analyse(recorded(work, probe=probe), **settings)
    first, last = result.tables["scaling"].itertuples()
    assert (first.ranks, first.slowdown) == (512, 1) and first.interval == work.max(axis=2).mean()
    assert last.lower < harmonic(16384) / harmonic(512) < last.upper < 1.25 * last.lower
    assert "16,384 ranks" in result.findings[0]


@pytest.mark.parametrize(
    ("shape", "power", "cause"),
    [((1, 99, 2), 0.3, "16 or more"), ((1, 9, 64), 0.3, "needs 30"), ((1, 500, 64), 2, "finite")],
)
def test_what_cannot_be_extrapolated_says_why(shape, power, cause):
    work = np.random.default_rng(1).random(shape) ** -power
    result = analyse(recorded(work, probe=True), method="interval_scaling")
    assert result.status == "skipped" and cause in result.warnings[0]
