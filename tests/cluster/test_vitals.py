"""The vitals of ranks that Slurm starts on several nodes, and a node that is avoided."""

import sys

import pandas as pd
import pytest
from support.slurm import ON_SLURM
from support.studies import SCRIPTS

pytestmark = pytest.mark.xdist_group("slurm")

RANK = """import os, time
rank = int(os.environ["SLURM_PROCID"])
held = b"x" * (rank == 3 and 200 << 20)
while time.process_time() < 0.3: pass
time.sleep(3 if rank == 2 else 0.3)
"""


def test_vitals_are_the_ranks_by_node(workspace):
    (workspace.folder / "rank.py").write_text(RANK)
    experiment = {
        "command": f"{{launcher}} {sys.executable} -S rank.py",
        "options": {"nodes": 2, "ranks_per_node": 2},
        "repeat": {"runs": 2, "blocks": 1},
    }
    workspace.write(e=experiment).run(*ON_SLURM)
    runs, nodes = (
        pd.read_parquet(workspace.results / "e" / f"{name}.parquet")
        for name in ("vitals", "node_vitals")
    )
    assert nodes["ranks"].tolist() == [2] * 4
    assert (nodes["user"] + nodes["system"]).between(0.5, 1.5).all()
    second = nodes["node"].max()
    assert ((nodes["max_rss"] > 200 * 2**20) == (nodes["node"] == second)).all()
    assert (
        runs[["ranks", "straggler", "straggler_rank"]].to_numpy().tolist() == [[4, second, 2]] * 2
    )


def test_a_straggling_node_is_found_and_avoided(workspace):
    naps = "[ $SLURMD_NODENAME$((VARIMAP_REPLICATE % 3)) = n20 ] && sleep 0.7; sleep 0.15"
    (workspace.folder / "naps.sh").write_text(naps)
    experiment = {
        "command": "{launcher} sh naps.sh",
        "options": {"nodes": 2},
        "repeat": {"runs": 9, "blocks": 1},
    }
    workspace.write({"why": {"method": "causes"}}, e=experiment)
    run = [SCRIPTS / "varimap", "run"]
    said = workspace.call("salloc", "-N2", "-wn[1-2]", *run, "study.yaml", program="/usr/bin/env")
    assert "The straggler was rank 1 on n2, in 3 of those 3" in said
    study = workspace.results / "why" / "confirm.yaml"
    text = study.read_text()
    assert "salloc --nodes=3 --nodelist=n2 varimap run" in text
    study.write_text(text.replace("{runs: 40, blocks: 4}", "{runs: 8, blocks: 1}"))
    said = workspace.call("salloc", "-N3", "-wn2", *run, study, program="/usr/bin/env")
    assert "with n2 avoided in a random half of 16 more runs" in said
    trial = workspace.folder / "results" / "s-why-confirm" / "trial"
    seen = pd.read_parquet(trial / "runs.parquet").merge(
        pd.read_parquet(trial / "node_vitals.parquet"), on="run"
    )
    assert seen.query("node == 'n2'")["remedied"].tolist() == [False] * 8
