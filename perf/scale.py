"""A study of MOANA's size, 94,770 configurations x 40 runs in 117 maps, and a tenth of it.

The journal is synthetic: records in the real format, with throughputs from a made-up formula.
`python perf/scale.py tenth` leaves the full size out.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import get_args

import numpy as np
import psutil
import yaml
from harness import report

from varimap.benchmarks.fileio import Mode
from varimap.measure import journal
from varimap.measure.site import Site
from varimap.measure.tasks import task_of
from varimap.run.driver import new_session
from varimap.run.progress import ExperimentProgress
from varimap.run.request import Request

VARIMAP = Path(sys.executable).parent / "varimap"
SCHEDULERS = ["cfq", "deadline", "noop"]
GIB = 2**30


def study(modes, host_schedulers):
    factors = {
        "frequency": {"from": "1.2GHz", "to": "2.6GHz", "step": "0.1GHz"},
        "host_scheduler": host_schedulers,
        "guest_scheduler": SCHEDULERS,
        "mode": modes,
        "threads": {"from": 1, "to": 256, "times": 2},
        "file_size": ["64KiB", "256KiB", "1MiB"],
        "record_size": ["32KiB", "128KiB", "512KiB"],
    }
    experiment = {
        "benchmark": "fileio",
        "setup": "echo {frequency} {host_scheduler} {guest_scheduler}",
        "factors": factors,
        "where": "record_size < file_size",
        "repeat": {"runs": 40, "blocks": 4},
    }
    methods = ("summary", "effects", "variability_map")
    analyses = {method: {"method": method, "metric": "throughput"} for method in methods}
    return {"name": "synthetic", "experiments": {"io": experiment}, "analyses": analyses}


def write_journal(folder, short_by):
    """All the study's runs but the last few, a file for each pass."""
    session = new_session(folder / "s.yaml", Request(site=Site(), workdir=folder))
    measured, rng = ExperimentProgress(session, "io"), np.random.default_rng(1)
    ids, frame = list(measured.configurations), measured.columns[0]
    kind = frame.groupby(["mode", "host_scheduler", "guest_scheduler"]).ngroup().to_numpy()
    level = frame["frequency"] * frame["threads"] ** 0.4 * np.log(frame["file_size"]) / 50
    level = level.to_numpy() * rng.lognormal(0, 0.3, kind.max() + 1)[kind]
    spread = 0.02 + 0.02 * np.log2(frame["threads"].to_numpy())
    command = task_of(measured.workload, measured.configurations[ids[0]]).command
    shared = {"experiment": "io", "system": "local", "campaign": "default"}
    session.paths.journal.mkdir(parents=True)
    clock = time.time() - 10**7
    for number in range(40):
        header = shared | {
            "recipe": measured.workload.recipe,
            "id": f"{number:010x}",
            "started": clock,
        }
        writer = journal.Writer(session.paths.journal, header, make_room=lambda: None)
        throughput = (level * rng.lognormal(0, spread)).tolist()
        for count, place in enumerate(
            rng.permutation(len(ids))[short_by * (number == 39) :].tolist()
        ):
            clock += 1
            record = {
                "run": f"{number:010x}-{count}",
                "block": number // 10 + 1,
                "replicate": number % 10 + 1,
            }
            record |= shared | {
                "configuration": ids[place],
                "factors": measured.configurations[ids[place]],
            }
            record |= {"command": command, "elapsed": 1.0, "status": "ok", "reason": "", "exit": 0}
            output = json.dumps({"probe": "fileio", "throughput": throughput[place]})
            record |= {"started": clock, "seconds": 1e9 / throughput[place], "host": "synthetic"}
            writer.append([record | {"stdout": output + "\n", "stderr": ""}])
        writer.close()


def cost(folder, *arguments):
    """Seconds, and the most memory that the command and its jobs held at one time."""
    began, peak = time.perf_counter(), 0
    child = psutil.Popen([VARIMAP, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while child.poll() is None:
        try:
            family = [child, *child.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
        except psutil.Error:
            continue
        time.sleep(0.1)
    if child.returncode:
        raise SystemExit(f"varimap {' '.join(arguments)} exited with {child.returncode}")
    return time.perf_counter() - began, peak


def shown(seconds, memory):
    return f"{seconds:.1f} s, {memory / GIB:.2f} GiB"


def measure(size, written):
    """The seconds and the memory from the journal to the report."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "s.yaml").write_text(yaml.safe_dump(written, sort_keys=False))
        seconds, memory = cost(folder, "plan", "s.yaml")
        report(
            f"{size}: plan", shown(seconds, memory), "10 s, 1 GiB", seconds <= 10 and memory <= GIB
        )
        write_journal(folder, short_by=10)
        steps = [
            cost(folder, "status", "s.yaml"),
            cost(folder, "run", "s.yaml", "--no-measure", "--cores", "2"),
        ]
        seconds, memory = sum(step[0] for step in steps), max(step[1] for step in steps)
        report(f"{size}: status with no cache", shown(*steps[0]))
        met = seconds <= 1800 and memory <= 4 * GIB
        report(
            f"{size}: status, collection, analyses, report",
            shown(seconds, memory),
            "30 min, 4 GiB",
            met,
        )
        megabytes = (folder / "results/synthetic/report.html").stat().st_size / 1e6
        report(f"{size}: the report", f"{megabytes:.1f} MB", "20 MB", megabytes < 20)
        idle = cost(folder, "run", "s.yaml", "--no-measure")[0]
        report(f"{size}: nothing to do", f"{idle:.1f} s", "5 s", idle <= 5)
        more = cost(folder, "run", "s.yaml", "--until", "collect")
        report(f"{size}: ten more runs, measured and collected", shown(*more))
    return seconds, memory


def main():
    modes = list(get_args(Mode))
    tenth = measure("9,720 configurations", study(modes[:4], SCHEDULERS[:1]))
    if "tenth" not in sys.argv:
        whole = measure("94,770 configurations", study(modes, SCHEDULERS))
        growth = [large / small for large, small in zip(whole, tenth, strict=True)]
        figures = f"{growth[0]:.1f} x the time, {growth[1]:.1f} x the memory"
        report("9.75 times the work", figures, "9.75 x", max(growth) <= 9.75)


if __name__ == "__main__":
    main()
