"""Studies that choose their own runs, through real Snakemake."""

import os
import signal

from support.sessions import measure
from support.studies import Workspace, wait_until

NOISE = "(VARIMAP_BLOCK * 7919 + VARIMAP_REPLICATE * VARIMAP_REPLICATE * 104729) % 101 - 50"
SLOT = ["a", "block", "replicate"]


def killed_and_resumed(folder, experiment, hang):
    """The slots of a study that is killed when `hang` first holds, and of an unbroken one."""
    held, command = folder / "held", experiment["command"]
    wait = f"if {hang} && [ ! -e {held} ]; then touch {held}; sleep 60; fi"
    experiment = experiment | {"command": f"{wait}; {command}"}
    study = Workspace(folder / "broken").write(e=experiment)
    process = study.start("run", "study.yaml")
    try:
        wait_until(lambda: held.exists() or process.poll() is not None, 600)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    before = len(study.records("ok"))
    study.run()
    assert 0 < before < len(study.runs()) == len(study.records("ok"))
    return [
        sorted(frame[SLOT].to_numpy().tolist())
        for frame in (study.runs(), measure(folder, experiment).frame)
    ]


def test_adaptive_repetition_killed_in_its_second_round(tmp_path):
    experiment = {
        "command": f"echo $((1000 + {{a}} * ({NOISE})))",
        "factors": {"a": [0, 9]},
        "metrics": {"x": r"(\d+)"},
        "repeat": {"precision": "2%", "blocks": 3, "min_runs": 6, "max_runs": 12},
    }
    resumed, unbroken = killed_and_resumed(tmp_path, experiment, "[ $VARIMAP_BLOCK = 5 ]")
    assert resumed == unbroken
    assert len(resumed) == 6 + 12


def test_an_adaptive_design_killed_in_its_second_round(tmp_path):
    experiment = {
        "command": f"echo >> {tmp_path}/count; echo $((100 + {{a}} * {{a}}))",
        "factors": {"a": {"from": 1, "to": 50}},
        "metrics": {"x": r"(\d+)"},
        "design": {"kind": "adaptive", "configurations": 10, "rounds": 3},
        "repeat": 1,
    }
    (tmp_path / "count").touch()
    hang = f"[ $(wc -l < {tmp_path}/count) = 6 ]"
    resumed, unbroken = killed_and_resumed(tmp_path, experiment, hang)
    assert resumed == unbroken
    assert len(resumed) == 10


def test_a_spent_budget_exits_well_and_leaves_nothing_to_do(tmp_path):
    experiment = {"command": "sleep 0.2 # {a}", "factors": {"a": [1, 2]}, "repeat": 50}
    study = Workspace(tmp_path).write(e=experiment | {"budget": "1.5s"})
    study.run()
    made = len(study.records())
    assert 2 <= made <= 8
    assert "The budget of 1.5 s is spent" in (study.results / "report.html").read_text()
    study.run()
    assert len(study.records()) == made
    assert "raise it to measure more" in study.call("status", "study.yaml")
