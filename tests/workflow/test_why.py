"""From "why?" to proof, with real programs: in one command, and through two studies."""

import pandas as pd
from support.studies import Workspace

import varimap

# Every third run sleeps, unless it was told not to.
NAPS = """n=$(cat count 2>/dev/null || echo 0); echo $((n + 1)) > count
if ! rm awake 2>/dev/null && [ $((n % 3)) = 0 ]; then sleep 0.2; fi"""


def test_why_names_a_cause_proves_it_and_keeps_its_runs(tmp_path):
    space = Workspace(tmp_path)
    said = space.call("why", NAPS, "--runs", 21, "--remedy", "touch awake", "--save", "why.csv")
    assert "21 runs: 14 took about" in said
    assert "So sleeping or waiting is a proven cause." in said
    causes, runs = (pd.read_csv(tmp_path / name) for name in ("why.csv", "why-runs.csv"))
    assert list(causes) == ["cause", "share", "lower", "upper", "evidence"]
    assert causes.iloc[0][["cause", "evidence"]].tolist() == ["waiting", "confirmed"]
    assert causes["cause"].iloc[-1] == "unexplained"
    assert len(runs) == int((tmp_path / "count").read_text()) - 1
    assert "exists already" in space.call("why", "true", "--save", "why.csv", status=2)
    assert "exit status 3" in space.call("why", "exit 3", status=1)


def test_the_analysis_writes_the_study_that_proves_it(tmp_path):
    (tmp_path / "naps.sh").write_text(NAPS)
    experiment = {"command": "sh naps.sh {size}", "factors": {"size": ["1KiB"]}, "repeat": 12}
    space = Workspace(tmp_path).write(
        {"why": {"method": "causes", "remedy": "touch awake"}}, e=experiment
    )
    space.run()
    study = varimap.Study.load(tmp_path / "study.yaml", workdir=tmp_path)
    assert set(study.vitals()["run"]) == set(study.runs()["run"])
    causes = varimap.analyse(study.runs(), "causes").tables["causes"]
    assert causes.iloc[0][["size", "cause", "evidence"]].tolist() == [1024, "waiting", "accounted"]
    assert "Confirmed: with `touch awake`" in space.call("run", "results/s/why/confirm.yaml")
    proof = pd.read_csv(tmp_path / "results" / "s-why-confirm" / "proof" / "causes.csv")
    assert proof.iloc[0][["cause", "evidence"]].tolist() == ["waiting", "confirmed"]
