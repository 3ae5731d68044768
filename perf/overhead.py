"""What the workflow itself costs, in CPU time, beside a Snakemake workflow of one Python script."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from harness import report, shared_data, skip

SCRIPTS = Path(sys.executable).parent
ONE_RULE = 'rule one:\n    output: "done"\n    script: "one.py"\n'
TOKIO = {
    "factors": ["file_system", "app", "op", "layout", "ranks"],
    "metrics": {"bandwidth": {"unit": "MiB/s", "better": "higher"}},
}


def cpu_seconds(folder, *command):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run(
        [SCRIPTS / command[0], *command[1:]], cwd=folder, check=True, capture_output=True
    )
    return used() - before


def one_rule(folder):
    (folder / "Snakefile").write_text(ONE_RULE)
    (folder / "one.py").write_text("open(snakemake.output[0], 'w').close()\n")
    return cpu_seconds(folder, "snakemake", "--cores", "1")


def study(folder, experiment, **more):
    written = {"name": "s", "experiments": {"e": experiment}, **more}
    (folder / "study.yaml").write_text(yaml.safe_dump(written, sort_keys=False))
    return cpu_seconds(folder, "varimap", "run", "study.yaml")


def three_runs(folder):
    return study(folder, {"command": "true", "repeat": 3})


def edited_setting(folder):
    def summary(level):
        analyses = {
            "edited": {"method": "summary", "quantiles": [level]},
            "kept": {"method": "summary"},
        }
        return study(folder, {"command": "true", "repeat": 3}, analyses=analyses)

    summary(0.1)
    return summary(0.2)


def least(cost, repeats=3):
    """Each time in a fresh folder."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            costs.append(cost(Path(folder)))
    return min(costs)


def main():
    bare = least(one_rule)
    report("one rule that runs a Python script", f"{bare:.2f} CPU-s")
    for what, cost in (
        ("three runs, to the report", three_runs),
        ("an edited setting", edited_setting),
    ):
        seconds = least(cost)
        report(
            what, f"{seconds:.1f} CPU-s, {seconds / bare:.1f} times", "3 times", seconds <= 3 * bare
        )
    for name, file, roles, most in (
        ("TOKIO", "tokio/daily_bandwidth.csv.gz", TOKIO, 16.3),
        ("VAST", "vast/ior-out.tgz", {}, 43),
    ):
        if not (path := shared_data(file)):
            skip(f"the default report of {name}", file)
            continue
        experiment = {"data": str(path), **roles}
        seconds = least(lambda folder, experiment=experiment: study(folder, experiment), 2)
        figure = f"{seconds:.1f} CPU-s, {seconds / bare:.0f} times"
        report(f"the default report of {name}", figure, f"{most} CPU-s", seconds <= most)


if __name__ == "__main__":
    main()
