"""`requirements` on synthetic runs, against SciPy's intervals where those apply."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.analyses import analyse, reloaded, runs_table
from support.sessions import measure, refusal

from varimap.analyses.requirements.hardware import node_list
from varimap.errors import InputError
from varimap.study.fields import Metric

RATE = {"bandwidth": Metric(unit="B/s", better="higher"), "seconds": Metric(unit="s")}


def runs(count=90, factors=(), metrics=RATE, **columns):
    noise = np.random.default_rng(0).normal(1, 0.02, count)
    frame = pd.DataFrame(
        {"bandwidth": 12e9 * noise, "seconds": 1 / noise, "block": np.arange(count) % 9}
    )
    return runs_table(frame.assign(**columns), factors, metrics)


def judged(table, *require):
    return analyse(table, method="requirements", require=list(require)).tables["requirements"]


def test_the_three_verdicts_and_the_runs_that_would_decide(tmp_path):
    require = [
        "mean(bandwidth) >= 10GB/s",
        "quantile(bandwidth, 0.05) >= 8GB/s",
        "cv(seconds) <= 1%",
    ]
    result = reloaded(analyse(runs(30), method="requirements", require=require), tmp_path)
    found = pd.read_csv(tmp_path / "requirements.csv")
    assert list(found)[:6] == ["requirement", "verdict", "value", "lower", "upper", "runs_needed"]
    assert found["verdict"].tolist() == ["pass", "undecided", "fail"]
    assert found["value"][0] == pytest.approx(stats.hmean(runs(30).frame["bandwidth"]))
    assert found["runs_needed"][1] == 72
    assert (
        result.findings[0] == "Not accepted: of 3 requirements, 1 failed, 1 undecided and 1 passed."
    )
    assert " GB/s" in (tmp_path / "acceptance.html").read_text()
    assert judged(runs(72), require[1])["verdict"].item() == "pass"


def test_the_runs_needed_are_enough_but_not_absurd():
    limit = f"mean(seconds) <= {runs(30).frame['seconds'].mean() + 0.003}"
    needed = judged(runs(30), limit)["runs_needed"].item()
    plain = (1.96 * runs(30).frame["seconds"].std() / 0.003) ** 2
    assert plain < needed < 4 * plain


@pytest.mark.parametrize(
    ("fixed", "verdict"), [("work", "fail"), ("duration", "pass"), (None, "undecided")]
)
def test_rates_are_judged_as_in_compare(fixed, verdict):
    rates = np.where(np.arange(900) % 8 == 0, 12e6, 140e6)
    table = runs(
        900,
        metrics={"bandwidth": Metric(unit="B/s", better="higher", fixed=fixed)},
        bandwidth=rates,
    )
    (row,) = judged(table, "mean(bandwidth) >= 100MB/s").itertuples()
    assert (row.verdict, "`fixed`" in row.note) == (verdict, fixed is None)


@pytest.mark.parametrize("status", ["failed", "timeout"])
def test_bad_runs_count_against_it(status):
    table = runs(400, status=np.where(np.arange(400) % 10 == 0, status, "ok"))
    table.frame.loc[table.frame["status"] != "ok", "bandwidth"] = np.nan
    easy = "mean(bandwidth) >= 5GB/s"
    found = judged(
        table,
        easy,
        "mean(bandwidth) >= 11.9GB/s",
        "p5(bandwidth) >= 1GB/s",
        "median(bandwidth) >= 5GB/s",
    )
    assert found["verdict"].tolist() == ["undecided", "fail", "fail", "pass"]
    assert found["runs_needed"].isna().all() and np.isnan(found["value"][2])
    allowed = judged(table, easy, "failed_share <= 20%")
    assert allowed["verdict"].tolist() == ["pass", "pass"]
    assert allowed["upper"][1] == pytest.approx(stats.binomtest(40, 400).proportion_ci().high)


def test_runs_that_all_fail_fail_it_and_equal_runs_can_pass():
    broken = runs(9, status="failed", bandwidth=np.nan)
    assert set(judged(broken, "mean(bandwidth) >= 1B/s", "cv(bandwidth) <= 5%")["verdict"]) == {
        "fail"
    }
    equal = judged(
        runs(20, bandwidth=1e9),
        "mean(bandwidth) >= 1GB/s",
        "mean(bandwidth) > 1GB/s",
        "cv(bandwidth) < 1%",
        "median(bandwidth) ≥ 1 GB/s",
    )
    assert equal["verdict"].tolist() == ["pass", "fail", "pass", "pass"]
    assert judged(runs(1), "mean(bandwidth) >= 1GB/s")["verdict"].item() == "undecided"


def test_a_requirement_may_cover_some_configurations():
    table = runs(factors=["size"], size=np.arange(90) % 2 * 4096)
    long_form = {"that": "mean(bandwidth) >= 13GB/s", "where": "size == 7"}
    found = judged(table, "mean(bandwidth) >= 10GB/s where size >= 4KiB", long_form)
    assert found["size"].tolist() == pytest.approx([4096, np.nan], nan_ok=True)
    assert found["verdict"].tolist() == ["pass", "undecided"]


def test_a_failing_node_is_set_beside_its_peers():
    hosts = np.array(["n1", "n2", "n3", "<b>n4"])[np.arange(160) % 4]
    table = runs(160, host=hosts, run=[f"job-{n}" for n in range(160)])
    table.frame.loc[hosts == "<b>n4", "bandwidth"] *= 0.7
    facts = {"node": hosts[:4], "job": "job", "system": "test", "firmware": ["2.1"] * 3 + ["1.4"]}
    memory = [f"{2**28 + n * 999} kB" for n in range(4)]
    table = replace(table, beside={"hardware": pd.DataFrame(facts | {"memory": memory})})
    each = {"that": "mean(bandwidth) >= 10GB/s", "every_node": True}
    result = analyse(table, method="requirements", require=each)
    assert result.tables["requirements"].query("verdict == 'fail'")["node"].tolist() == ["<b>n4"]
    assert (
        "What is unusual about <b>n4: firmware 1.4, where the others have 2.1." in result.findings
    )
    page = result.files["acceptance.html"]
    assert "n1 to n3" in page and "256 GiB" in page and "<b>" not in page
    assert node_list(["a08", "a09", "a10", "a12", "b"]) == "a08 to a10, a12, b"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("bandwidth is high", "is not a requirement"),
        ("bandwidth >= 1GB/s", r"as in mean\(bandwidth\)"),
        ("mean(bandwith) >= 1GB/s", "did you mean 'bandwidth'"),
        ("mean(bandwidth) >= 500", "give the limit 500 its unit"),
        ("mean(bandwidth) >= 5s", "is not a rate"),
        ("min(bandwidth) >= 1GB/s", "try quantile"),
        ("quantile(bandwidth) >= 1GB/s", "takes a metric and a level"),
        ("quantile(bandwidth, 5) >= 1GB/s", "not a quantile"),
        ("cv(seconds) <= 5", "not a share"),
        ("mean(seconds) <= 5 where bandwidth > 0", "unknown name"),
    ],
)
def test_slips_are_named(written, cause):
    with pytest.raises(InputError, match=cause):
        judged(runs(), written)


STEERED = """name: s
experiments:
  e:
    command: echo $(( {level} + (VARIMAP_REPLICATE + VARIMAP_BLOCK) % 3 * 10 ))
    factors: {level: [50, 90, 150]}
    metrics: {score: {pattern: '(\\d+)', better: lower}}
    repeat: {until: decided, min_runs: 15, max_runs: 60}
analyses:
  accept: {method: requirements, require: mean(score) <= 100}
"""


def test_only_what_is_undecided_is_measured_further(tmp_path):
    table = measure(tmp_path, STEERED)
    found = judged(table, "mean(score) <= 100")
    assert found["verdict"].tolist() == ["pass", "undecided", "fail"]
    assert found["runs"].tolist() == [15, 60, 15]
    assert "hit the cap of 60 runs" in table.schema.warnings[0]
    assert table.beside["hardware"]["kernel"].notna().all()
    once = judged(
        replace(table, schema=table.schema.model_copy(update={"steering": {}})),
        "mean(score) <= 100",
    )
    assert found["upper"][1] > once["upper"][1]
    assert "no analysis with" in refusal(
        tmp_path, STEERED.replace("requirements, require: mean(score) <= 100", "summary")
    )
