import shutil

import pandas as pd
import pytest
from support import ROOT

from varimap import InputError, Study, analyse


def test_a_study_in_python_with_plugins_from_plan_to_results(tmp_path, capsys):
    for name in ("slow_runs.py", "one_at_a_time.py"):
        shutil.copy(ROOT / "config" / "examples" / name, tmp_path)
    experiment = {
        "command": "echo {a}{b}",
        "factors": {"a": range(1, 4), "b": [1, 2]},
        "design": "one_at_a_time.py:OneAtATime",
        "metrics": {"both": r"(\d+)"},
        "repeat": 3,
    }
    analyses = {"sums": {"method": "summary"}, "slow": {"method": "slow_runs.py:SlowRuns"}}
    study = Study(
        {"name": "s", "experiments": {"e": experiment}, "analyses": analyses}, workdir=tmp_path
    )
    assert study.plan().runs == 12 and "To measure: 12 runs" in str(study.plan())
    with pytest.raises(InputError, match="run the study"):
        study.runs()
    page = study.run().read_text()
    assert "of 12 runs were slow" in page and "The share of slow runs." in page
    *answers, last = capsys.readouterr().out.splitlines()
    assert last == "Report: results/s/report.html" and "of 12 runs were slow" in answers[-1]
    assert sorted(set(study.runs("e")["both"])) == [11, 12, 21, 31] and study.plan().runs == 0
    for runs in (study.runs(), tmp_path / "results/s/e/runs.parquet"):
        again = analyse(runs, "summary").tables["summary"]
        pd.testing.assert_frame_equal(again, study.result("sums").tables["summary"])

    made = (tmp_path / "results/s/sums/findings.json").stat().st_mtime_ns
    plugin = tmp_path / "slow_runs.py"
    plugin.write_text(plugin.read_text().replace("result = Result()", "result = 1 / 0"))
    with pytest.warns(UserWarning, match="slow: The analysis failed: ZeroDivisionError"):
        study.run()
    assert (tmp_path / "results/s/sums/findings.json").stat().st_mtime_ns == made


def test_bad_input_raises_the_commands_line(tmp_path):
    with pytest.raises(InputError, match="did you mean 'repeat'"):
        Study({"name": "s", "experiments": {"e": {"command": "true", "repaet": 3}}})
    (tmp_path / "s.yaml").write_text("name: s\nexperiments: {e: {command: ./absent}}\n")
    study = Study.load(tmp_path / "s.yaml", workdir=tmp_path)
    for step in (study.plan, study.run):
        with pytest.raises(InputError, match="command: there is no program"):
            step()
