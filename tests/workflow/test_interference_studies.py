import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import ROOT, absent, shared_data
from support.sessions import measure
from support.studies import Workspace

PAPERS = ROOT / "config" / "papers"
RING = "num_ranks 2\n" + "".join(
    f"rank {n} {{\na: calc 9000000\nb: send 8b to {1 - n}\nc: recv 8b from {1 - n}\n"
    "b requires a\nc requires a\n}\n"
    for n in (0, 1)
)


def paper_study():
    return yaml.safe_load((PAPERS / "interference.yaml").read_text())


def test_the_paper_falls_back_on_synthetic_jobs_without_lammps(tmp_path):
    study = paper_study() | {"name": "s"}
    for name in ("lammps", "crack"):
        study["experiments"][name]["if_installed"] = "no-such-lammps"
    study["experiments"]["node"] |= {"options": {"duration": "1s"}}
    analyses = study["analyses"]
    for name in ("benchmark", "synthetic_costs", "synthetic_policies", "reservations"):
        analyses[name] |= {"ranks": 512, "intervals": ["100ms"]}
    analyses["benchmark"] |= {"intervals": ["100us", "100ms"], "profile": "gaussian"}
    analyses["synthetic_policies"]["skews"] = [0, "10ms"]
    analyses["reservations"]["intervals"] += ["1ms"]
    analyses["real_benchmark"] |= {"ranks": 512, "intervals": ["100us", "100ms"]}
    analyses["real_benchmark"]["where"] = "file == 'gcp.out'"
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    workspace = Workspace(tmp_path)
    workspace.env |= {"VARIMAP_DATA": str(shared_data("noise"))}
    workspace.env |= {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert "lammps: not measured here" in workspace.run()
    folder = workspace.results / "paper"
    contents = pd.read_csv(folder / "contents.csv").set_index("item")
    assert contents.index[contents["source"] == "not made"].tolist() == ["Section 2.2.3"]
    assert "The applications are synthetic" in (folder / "findings.json").read_text()
    assert "no-such-lammps is not on the PATH" in (workspace.results / "report.html").read_text()
    values = (
        pd.read_csv(folder / "comparison.csv").set_index("item").loc[["Table 4.1", "Table 5.3"]]
    )
    values = values[values["quantity"].str.endswith("location")][["paper", "ours"]].astype(float)
    assert values["ours"].tolist() == pytest.approx(values["paper"].tolist(), rel=0.02)
    real = pd.read_csv(folder / "table-3.1-on-real-traces.csv", index_col="noise")["overhead"]
    printed = {"alps.out": 0.11, "daint.out": 0.67, "daint-march.out": 0.69, "gcp.out": 0.40}
    assert (100 * real).to_dict() == pytest.approx(printed, abs=0.01)
    # Each interval of 1 ms waits out one budget of 0.3 ms, and now and then a second.
    spacing = pd.read_csv(folder / "section-5.2.1.csv").query("policy == 'deadline'")
    assert spacing["lost"].tolist() == pytest.approx([0.3, 0.03], rel=0.2)
    made = (workspace.results / "report.html").stat().st_mtime
    workspace.run()
    assert (workspace.results / "report.html").stat().st_mtime == made


def test_real_lammps_is_recorded(tmp_path, monkeypatch):
    found = shutil.which("lmp", path=f"/opt/lammps/bin:{os.environ['PATH']}") or absent("LAMMPS")
    monkeypatch.setenv("PATH", f"{Path(found).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("OMPI_CC", "cc")
    for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"):
        monkeypatch.setenv(name, "1")
    shutil.copytree(PAPERS / "interference", tmp_path / "interference")
    own = {"factors": {"deck": ["crack"]}, "launcher_args": "--oversubscribe"}
    runs = measure(tmp_path, paper_study()["experiments"]["lammps"] | own)
    (run,) = runs.frame.query("status == 'ok'")["run"]
    # The deck has 4,000 steps, with a collective in each.
    assert 4000 < runs.traces["intervals", run]["interval"].max() < 4500
    assert {"send", "irecv", "wait", "allreduce"} <= set(runs.traces["calls", run]["call"])


def test_goal_files_are_simulated_and_a_stuck_one_names_its_line(tmp_path):
    (tmp_path / "ring.goal").write_text(RING)
    (tmp_path / "stuck.goal").write_text(RING.replace("to 1", "to 1 tag 7"))
    noise = {"method": "interference", "profile": {"duration": "1ms", "period": "10ms"}}
    analyses = {f"{n}_cost": noise | {"application": n} for n in ("ring", "stuck")}
    workspace = Workspace(tmp_path)
    workspace.write(analyses, ring={"data": "ring.goal"}, stuck={"data": "stuck.goal"}).run()
    (row,) = pd.read_csv(workspace.results / "ring_cost" / "slowdown.csv").itertuples()
    assert row.ranks == 2 and row.slowdown == pytest.approx(10 / 9, rel=0.02)
    assert "(line 12) has no matching send" in (workspace.results / "report.html").read_text()


def test_imported_traces_reach_their_analyses(tmp_path):
    files = {name: {"data": str(shared_data(f"noise/{name}.out.gz"))} for name in ("gcp", "alps")}
    analyses = {f"{name}_noise": {"method": "noise", "experiment": name} for name in files}
    workspace = Workspace(tmp_path)
    workspace.write(analyses, **files).run()
    first, second = (pd.read_csv(workspace.results / name / "noise.csv") for name in analyses)
    assert 0 < first["overhead"].item() != second["overhead"].item()
