import json
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import ROOT

import varimap
from varimap import InputError, Result, analyse
from varimap.analyses.choosing import default_analyses
from varimap.tables.runs import TableSchema

ROLES = {"factors": ["threads", "size"], "metrics": {"bw": {"unit": "MB/s", "better": "higher"}}}


@pytest.fixture
def frame():
    grid = pd.MultiIndex.from_product([[1, 2, 4, 8], ["4KiB", "16KiB", "64KiB"], range(6)])
    frame = grid.to_frame(index=False, name=["threads", "size", "again"])
    return frame.assign(
        bw=100 * frame["threads"] + np.random.default_rng(0).normal(size=len(frame))
    )


def test_a_frame_gives_tables_in_base_units_and_is_left_alone(frame):
    before = frame.copy()
    result = analyse(frame, "summary", **ROLES, quantiles=[0.1])
    found = result.tables["summary"].set_index(["threads", "size"])
    expected = frame.query("threads == 2 and size == '16KiB'")["bw"] * 1e6
    assert found.loc[(2, 16384), "mean"] == pytest.approx(expected.mean())
    assert "q0.1" in found and "12 configurations" in result.findings[0]
    assert all(isinstance(result.figures[name], Figure) for name in list(result.figures)[:1])
    pd.testing.assert_frame_equal(frame, before)


def test_it_starts_no_process_and_writes_no_file(frame):
    analyse(frame, "summary", **ROLES)  # a first import may write Python's own caches
    done, watching = [], True

    def hook(event, arguments):
        writes = event == "open" and isinstance(arguments[1], str) and "w" in arguments[1]
        if watching and (writes or event in ("subprocess.Popen", "os.fork", "os.mkdir")):
            done.append(arguments)

    sys.addaudithook(hook)
    assert analyse(frame, "summary", **ROLES).status == "ok"
    watching = False
    assert done == []


def test_a_file_gives_the_same_and_a_saved_model_still_predicts(frame, tmp_path):
    frame.to_csv(tmp_path / "runs.csv", index=False)
    settings = {"statistic": "mean", "model": "linear", **ROLES}
    result = analyse(tmp_path / "runs.csv", "variability_map", **settings)
    pd.testing.assert_frame_equal(
        result.tables["map"], analyse(frame, "variability_map", **settings).tables["map"]
    )
    answers = result.predict({"threads": [3], "size": ["8KiB"]})
    assert list(answers)[:5] == ["threads", "size", "prediction", "lower", "upper"]
    assert answers["prediction"].item() == pytest.approx(300e6, rel=0.01)
    result.save(tmp_path / "saved")
    Result.load(tmp_path / "saved").save(tmp_path / "copy")
    loaded = Result.load(tmp_path / "copy")
    pd.testing.assert_frame_equal(loaded.predict({"threads": 3, "size": 8192}), answers)
    assert (loaded.findings, set(loaded.tables)) == (result.findings, set(result.tables))
    assert isinstance(loaded.figures[next(iter(result.figures))], Figure)


def test_saving_replaces_a_result_and_nothing_else(tmp_path):
    first = Result(tables={"old": pd.DataFrame({"a": [1]})}, method="x")
    first.save(tmp_path / "out")
    (tmp_path / "out" / "mine.csv").write_text("kept")
    Result(method="y").save(tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").glob("*.csv")) == ["mine.csv"]
    with pytest.raises(InputError, match="holds other files"):
        first.save(tmp_path)


@pytest.mark.parametrize(
    ("method", "changes", "said"),
    [
        ("sumary", {}, "method: unknown method 'sumary'; did you mean 'summary'?"),
        ("summary", {"quantile": 1}, "did you mean 'quantiles'?"),
        ("summary", {"factors": ["thread_count"]}, "thread_count"),
        ("summary", {"metrics": None}, "metrics: name the columns that were measured"),
        ("summary", {"where": "nodes > 1"}, "where: "),
        ("none.py:Mine", {}, "there is no file none.py"),
    ],
)
def test_bad_input_raises_one_line(frame, method, changes, said):
    with pytest.raises(InputError) as caught:
        analyse(frame, method, **ROLES | changes)
    assert said in str(caught.value) and "\n" not in str(caught.value)


def test_too_little_data_gives_a_sentence(frame):
    result = analyse(frame, "summary", **ROLES, where="threads > 99")
    assert (result.status, result.warnings[-1]) == (
        "skipped",
        "There are no successful runs to analyse.",
    )
    with pytest.raises(InputError, match="it has no model"):
        result.predict({"threads": 1})


def test_a_notebook_shows_text_as_text(frame):
    frame["size"] = "<script>" + frame["size"]
    page = analyse(frame, "summary", **ROLES)._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "image/png" in page


def test_an_installed_package_adds_a_method_and_a_default(frame, tmp_path, monkeypatch):
    source = (ROOT / "config/examples/slow_runs.py").read_text()
    offer = "\nSlowRuns.defaults = classmethod(lambda cls, runs: {'slow': {}})\n"
    (tmp_path / "theirs.py").write_text(source + offer)
    (tmp_path / "theirs-1.dist-info").mkdir()
    (tmp_path / "theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    (tmp_path / "theirs-1.dist-info/entry_points.txt").write_text(
        "[varimap.methods]\nslow = theirs:SlowRuns\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    frame["seconds"] = np.where(frame.index == 0, 9, 1)
    result = analyse(frame, "slow", factors="threads", metrics="seconds", times=2)
    assert result.findings == ["1 of 72 runs were slow."]
    assert "e-slow" in default_analyses({"e": TableSchema(factors={}, metrics={"y": {}})})
    result.save(tmp_path / "out")
    assert json.loads((tmp_path / "out/findings.json").read_text())["figures"][0]["name"] == "slow"


def test_every_public_name_loads():
    assert all(getattr(varimap, name) for name in varimap.__all__)
    assert sorted(varimap.__all__) == sorted(sum(varimap._MODULES.values(), ()))
