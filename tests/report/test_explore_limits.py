"""A page with too little room, a fault in one part, and the text of numbers. All synthetic."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.analyses import runs_table
from support.browser import facts, opened, read_csv, saved, traces, visit

from varimap.analyses.result import Result
from varimap.report import tables
from varimap.report.explore import explorer, pack, scripts
from varimap.report.explore.thinning import Ranked, most_of_each
from varimap.report.page import write_report

pytestmark = pytest.mark.xdist_group("explore limits")

RUNS = 40


def many_runs():
    frame = pd.DataFrame(
        product(range(20), range(30), range(RUNS)), columns=["a", "b", "replicate"]
    )
    frame["y"] = np.random.default_rng(0).lognormal(3, 0.3, len(frame))
    return runs_table(frame, ["a", "b"], {"y": {}})


def awkward_numbers():
    """Exact halves, the edges of units, and the very small and large, with every kind of bound."""
    rng = np.random.default_rng(0)
    edges = [0, 0.5, 2.125, 2.375, 2.675, 100.5, 101.5, 99.96, 999.6, 1023.9, 1024, 119, 120, 7200]
    edges += [1e-4, 9.996e-5, 5e-7, 1e15, 1.5e300, -3.125, np.nan, np.inf]
    values = np.r_[edges, 10 ** rng.uniform(-10, 17, 150)]
    reach = np.abs(values) * 10 ** rng.uniform(-7, 0.5, len(values))
    lower, upper = (
        np.where(rng.random(len(values)) < 0.2, np.nan, values + way * np.nan_to_num(reach))
        for way in (-1e-3, 1e-3)
    )
    units = dict(zip("abcdefg", ["", "s", "B", "B/s", "%", "1/s", "constructor"], strict=True))
    columns = {"p": values, "count": pd.array([None, *range(len(values) - 1)], dtype="Int64")}
    columns |= {"yes": values > 1, "when": pd.date_range("2024", periods=len(values), tz="UTC")}
    for name in units:
        columns |= {
            name: values,
            f"{name}2": values,
            f"{name}2_lower": lower,
            f"{name}2_upper": upper,
        }
    return pd.DataFrame(columns), units | {f"{name}2": unit for name, unit in units.items()}


def written(folder, experiments, result):
    for name, table in experiments.items():
        (folder / name).mkdir()
        table.save(folder / name / "runs.parquet")
    result.save(folder / "own")
    places = {name: folder / name for name in experiments}
    write_report(folder / "report.html", "s", places, {"own": folder / "own"}, "")
    return folder / "report.html"


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    result, (frame, units) = Result(), awkward_numbers()
    result.add_table("numbers", frame, "Awkward numbers.", units)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(explorer, "MOST_BYTES", 70_000)
        patch.setattr(pack, "MOST_EXACT", 500)
        report = written(tmp_path_factory.mktemp("crowded"), {"many": many_runs()}, result)
    page = opened(browser, report)
    yield page
    assert not page.complaints


def test_the_script_writes_numbers_as_python_does(page, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 1000)
    frame, units = awkward_numbers()
    expected = tables.tabulated(frame, "", units, {}).columns
    page.get_by_role("button", name="Show more").click()
    cells = page.locator("[data-table] tbody td").all_text_contents()
    for place, column in enumerate(expected):
        assert cells[place :: len(expected)] == [" ".join(cell).strip() for cell in column.cells]


def test_thinned_runs_keep_their_extremes_and_true_ranks_and_say_so(page):
    visit(page, "explore?configuration=7")
    runs = many_runs().frame.query("a == 0 and b == 7")["y"].to_numpy()
    kept = np.array(traces(page, "runs")[0]["y"])
    assert 2 <= len(kept) < RUNS
    assert [kept.min(), kept.max()] == pytest.approx([runs.min(), runs.max()], rel=1e-5)
    assert f"has {len(kept)} of its 40 runs" in page.inner_text(".runs figcaption")
    curve = traces(page, "distribution")[0]
    assert curve["y"] == pytest.approx([100 * np.mean(runs <= x * 1.00001) for x in curve["x"]])


def test_a_crowded_chart_keeps_its_extremes_and_its_file_has_every_row(page):
    visit(page, "explore?axis=a&colour=&all.b=")
    means = many_runs().frame.groupby(["a", "b"])["y"].mean()
    drawn = next(t["y"] for t in traces(page, "overview") if t.get("hoverinfo") == "text")
    assert len(drawn) < len(means)
    for extreme in means.groupby("a").agg(["min", "max"]).to_numpy().ravel():
        assert np.isclose(drawn, extreme, rtol=1e-5).any()
    caption = page.inner_text(".overview figcaption")
    assert f"Of 600 configurations, {len(drawn)} are drawn" in caption and "five digits" in caption
    assert list(read_csv(saved(page.locator(".overview"), "CSV"))["mean"]) == pytest.approx(
        list(means), rel=6e-5
    )


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_even_ranks_within_the_allowance(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 60, 30)
    group = rng.permutation(np.repeat(np.arange(30), counts))
    values, allowed = rng.normal(size=len(group)), int(rng.integers(100, len(group)))
    most = most_of_each(counts, allowed)
    assert np.minimum(counts, most).sum() <= allowed < np.minimum(counts, most + 1).sum()
    kept = Ranked(values, group, 30).evenly(most)
    for number, count in enumerate(counts):
        own = np.sort(values[group == number])
        ranks = np.searchsorted(own, np.sort(values[kept & (group == number)]))
        assert len(ranks) == min(count, most) and (ranks[0], ranks[-1]) == (0, count - 1)
        assert count == 1 or np.ptp(np.diff(ranks)) <= 1


@pytest.mark.parametrize(
    ("owner", "name", "what"),
    [(explorer, "Source", "the runs of &#39;e&#39;"), (scripts, "chart_library", "the scripts")],
)
def test_a_fault_in_the_explorer_costs_nothing_else(tmp_path, monkeypatch, owner, name, what):
    monkeypatch.setattr(owner, name, lambda *_: 1 / 0)
    table = runs_table(pd.DataFrame({"y": [1.0, 2.0]}), [], {"y": {}})
    html = written(tmp_path, {"e": table}, Result(findings=["It is fine."])).read_text("utf-8")
    assert "It is fine." in html and f"An error kept out {what}: ZeroDivisionError" in html


def test_one_configuration_or_one_run_is_shown_at_once(browser, tmp_path):
    experiments = {
        "few": runs_table(pd.DataFrame({"y": [1.0, 2.0, 6.0]}), [], {"y": {}}),
        "once": runs_table(pd.DataFrame({"y": [7.0], "host": "n1"}), [], {"y": {}}),
    }
    with opened(browser, written(tmp_path, experiments, Result())) as page:
        assert traces(page, "runs")[0]["y"] == [1, 2, 6]
        assert facts(page.locator(".configuration dl"))["mean"].startswith("3 (")
        page.get_by_label("Experiment").select_option("once")
        assert facts(page.locator(".run")) == {"y": "7", "node": "n1", "id": "0"}
        assert not page.locator(".chart:visible").count() and not page.complaints
