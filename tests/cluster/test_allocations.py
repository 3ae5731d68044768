"""Studies run inside the user's own allocation, and on each of its nodes."""

import json
import shlex

import pandas as pd
import pytest
from support.slurm import ON_SLURM
from support.studies import SCRIPTS, wait_until

pytestmark = pytest.mark.xdist_group("slurm")

RUN = [str(SCRIPTS / "varimap"), "run", "study.yaml"]
ONCE = {"runs": 1}


@pytest.mark.parametrize("way", ["sbatch", "salloc", "srun"])
def test_the_allocation_is_used(slurm, workspace, way):
    spread = {"command": "{launcher} printenv SLURMD_NODENAME", "repeat": ONCE}
    workspace.write(
        e=spread | {"factors": {"nodes": [1, 2], "ranks_per_node": [2]}},
        serial={"command": "printenv SLURMD_NODENAME", "repeat": ONCE},
    )
    allocation = ["--nodes=2", "--ntasks-per-node=2", "--nodelist=n[2-3]"]
    line = {
        "sbatch": ["sbatch", "--wait", *allocation, "-o", "out", "--wrap", shlex.join(RUN)],
        "salloc": ["salloc", *allocation, *RUN],
        "srun": ["salloc", *allocation, "srun", "-N1", "-n1", "--mpi=none", *RUN],
    }[way]
    output = workspace.call(*line, program="/usr/bin/env")
    if way == "sbatch":
        output = (workspace.folder / "out").read_text()
    assert "its blocks will share nodes" in output
    seen = {
        each["factors"].get("nodes"): sorted(each["stdout"].split()) for each in workspace.records()
    }
    assert seen[2] == ["n2", "n2", "n3", "n3"]
    assert seen[1] in (["n2", "n2"], ["n3", "n3"])
    assert seen[None] == ["n2"] == workspace.runs("serial")["host"].tolist()
    assert set(workspace.runs()["system"]) == {"test"}
    assert "their blocks share nodes" in (workspace.results / "report.html").read_text()
    assert len(wait_until(lambda: slurm.submissions(workspace.folder))) == 1


def test_a_submitted_job_runs_on_each_node_at_once(workspace):
    # No node gets past this barrier unless all are in the same run.
    meet = "r=$VARIMAP_REPLICATE; touch $r.$SLURMD_NODENAME; until [ $(ls $r.n* | wc -l) = 4 ]"
    experiment = {"command": f"{meet}; do sleep 0.1; done", "each_node": True, "timeout": "2min"}
    workspace.write(e=experiment | {"options": {"nodes": 4}, "repeat": {"runs": 2, "blocks": 1}})
    workspace.run(*ON_SLURM)
    runs = workspace.runs()
    assert runs["node"].value_counts().to_dict() == {"n1": 2, "n2": 2, "n3": 2, "n4": 2}
    assert set(runs["status"]) == {"ok"}
    hardware = pd.read_parquet(workspace.results / "e" / "hardware.parquet")
    assert hardware.dropna(subset="kernel")["node"].tolist() == ["n1", "n2", "n3", "n4"]


def test_the_report_names_a_slow_node_and_one_not_reached(slurm, workspace):
    # Synthetic timings, so that the load on this machine cannot change the verdict.
    timing = "[ $SLURMD_NODENAME = n2 ] && base=20 || base=10; echo took $base.0$VARIMAP_REPLICATE"
    workspace.write(
        {"nodes": {"method": "nodes", "metric": "took"}},
        e={
            "command": timing,
            "each_node": True,
            "metrics": {"took": {"pattern": r"took (\S+)", "unit": "s", "better": "lower"}},
            "repeat": {"runs": 6, "blocks": 1},
        },
    )
    script = f"touch allocated; until [ -e go ]; do sleep 0.1; done; exec {shlex.join(RUN)}"
    job = workspace.start("salloc", "--nodes=4", "sh", "-c", script, program="/usr/bin/env")
    try:
        wait_until((workspace.folder / "allocated").exists)
        slurm.crash("n4")
        (workspace.folder / "go").touch()
        output = "".join(job.communicate(timeout=600))
    finally:
        job.kill()
    assert "node not reached" in output
    verdicts = pd.read_csv(workspace.results / "nodes" / "nodes.csv").set_index("node")["verdict"]
    assert verdicts.to_dict() == {"n1": "ok", "n2": "high", "n3": "ok", "n4": "not reached"}
    findings = json.loads((workspace.results / "nodes" / "findings.json").read_text())
    assert "Not reached: 1 node, n4." in findings["warnings"]
    assert "n2 (" in (workspace.results / "report.html").read_text()
