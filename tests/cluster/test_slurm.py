"""One MPI study on four nodes, then unchanged on a laptop."""

import argparse
import itertools
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml
from support import ROOT
from support.slurm import ON_SLURM
from support.studies import Workspace, wait_until

from varimap.measure import journal

pytestmark = pytest.mark.xdist_group("slurm")

SHAPES = [(1, 1, 1), (2, 4, 1), (4, 4, 2)]
CENSUS = {
    "command": "{launcher} ./census && echo scratch={scratch} && env",
    "build": "mpicc census.c -o census",
    "factors": {"nodes": [1, 2, 4], "ranks": [1, 4], "threads": [1, 2]},
    "design": [dict(zip(("nodes", "ranks", "threads"), each, strict=True)) for each in SHAPES],
    "metrics": {f"seen_{name}": rf"{name}=(\d+)" for name in ("nodes", "ranks", "threads")},
    "repeat": {"runs": 4, "blocks": 2},
}
FOR_MEASURING = {
    "runtime": "1h",
    "constraint": "fast",
    "qos": "benchmarking",
    "gres": "gpu:1",
    "slurm_extra": "'--exclusive --reservation=acceptance'",
}


@pytest.fixture(scope="module")
def measured(cluster, tmp_path_factory):
    cluster.reset()
    cluster("sacctmgr", "--immediate", "add", "qos", "benchmarking")
    cluster("sacctmgr", "--immediate", "add", "account", "physics")
    cluster("sacctmgr", "--immediate", "add", "user", "root", "account=physics")
    reservation = "ReservationName=acceptance StartTime=now Duration=60 Users=root Nodes=n4"
    cluster("scontrol", "create", "reservation", *reservation.split(), "Flags=flex")
    workspace = Workspace(tmp_path_factory.mktemp("slurm") / "my work", cluster.prefix)
    workspace.env |= {"SCRATCH": "/lustre", "MKL_NUM_THREADS": "7"}
    workspace.env.pop("OPENBLAS_NUM_THREADS", None)
    summary = {"method": "summary", "metric": "seconds"}
    workspace.write({"sum": summary, "count": workspace.analysis_with_a_job()}, e=CENSUS)
    shutil.copy(Path(__file__).with_name("census.c"), workspace.folder)
    workspace.call("init", "--profile", "slurm")
    path = workspace.folder / "profiles" / "slurm" / "config.yaml"
    profile = yaml.safe_load(path.read_text())
    profile["default-resources"] |= {"slurm_account": "physics", "slurm_partition": "debug"}
    profile["set-resources"] = {"measure": FOR_MEASURING}
    profile["config"] = {"variables": {"scratch": "$SCRATCH/me"}}
    path.write_text(yaml.safe_dump(profile))
    workspace.plan = workspace.call("plan", "study.yaml", *ON_SLURM)
    workspace.run(*ON_SLURM)
    wait_until(lambda: len(cluster.submissions(workspace.folder)) > 6)
    lines = cluster.submissions(workspace.folder).items()
    workspace.measuring = {job: asked(line) for job, line in lines if "rule_measure" in line}
    workspace.analysing = {job: asked(line) for job, line in lines if "rule_measure" not in line}
    return workspace


def asked(line):
    """An sbatch line's options, however they were spelt."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flags in ("-A --account", "-p --partition", "-t --time", "-C --constraint", "--qos"):
        parser.add_argument(*flags.split())
    for flag in ("nodes", "ntasks", "ntasks-per-node", "cpus-per-task", "mem", "gres"):
        parser.add_argument(f"--{flag}")
    parser.add_argument("--reservation")
    parser.add_argument("--exclusive", action="store_true")
    options = parser.parse_known_args(shlex.split(line.partition("--wrap")[0]))[0]
    return {name: value for name, value in vars(options).items() if value}


def headers(workspace):
    return [next(journal.read(path)) for path in journal.files(workspace.journal)]


def test_the_factors_took_effect(measured):
    runs = measured.runs()
    assert Counter(runs[["nodes", "ranks", "threads"]].itertuples(index=False)) == dict.fromkeys(
        SHAPES, 4
    )
    assert set(runs["status"]) == {"ok"} and set(runs["system"]) == {"test"}
    for name in ("nodes", "ranks", "threads"):
        assert runs[f"seen_{name}"].tolist() == runs[name].tolist()


def test_a_run_has_the_users_variables_and_the_schedulers(measured):
    assert measured.records()
    for record in measured.records():
        env = dict(re.findall(r"^(\w+)=(.*)$", record["stdout"], re.MULTILINE))
        assert env["SLURM_JOB_NUM_NODES"] == str(record["factors"]["nodes"])
        assert env["SLURM_JOB_NODELIST"] and env["scratch"] == "/lustre/me"
        assert env["MKL_NUM_THREADS"] == "7" and "OPENBLAS_NUM_THREADS" not in env
        ours = {name for name in env if name.startswith(("VARIMAP", "SNAKEMAKE"))}
        assert ours - set(measured.env) == {"VARIMAP_RUN", "VARIMAP_BLOCK", "VARIMAP_REPLICATE"}


def test_a_job_for_each_block_and_shape_and_one_at_a_time(measured, cluster):
    assert sorted(each["provenance"]["job"] for each in headers(measured)) == sorted(
        measured.measuring
    )
    assert len(measured.measuring) == 2 * len(SHAPES)
    jobs = [cluster.job(number) for number in sorted(measured.measuring, key=int)]
    assert all(one["EndTime"] <= then["SubmitTime"] for one, then in itertools.pairwise(jobs))


def test_options_for_measuring_reach_no_analysis(measured):
    everywhere = {"account": "physics", "partition": "debug"}
    only = {"constraint": "fast", "qos": "benchmarking", "gres": "gpu:1", "exclusive": True}
    only |= {"reservation": "acceptance"}
    assert measured.measuring
    for options in measured.measuring.values():
        assert options.items() >= (everywhere | only | {"time": "60"}).items()
    assert measured.analysing
    for options in measured.analysing.values():
        assert options.items() >= (everywhere | {"time": "30"}).items()
        assert not options.keys() & only


def test_the_plan_foretells_what_is_submitted(measured):
    foretold = re.findall(r"(\d+) jobs?: (sbatch .*)", measured.plan)
    planned = [asked(line) for count, line in foretold for _ in range(int(count))]
    submitted = list(measured.measuring.values())
    assert sorted(map(str, planned)) == sorted(map(str, submitted))
    hours = sum(int(each["nodes"]) * int(each["time"]) / 60 for each in submitted)
    assert f"node-hours: {hours:g} if every job" in measured.plan


def test_the_same_study_on_a_laptop_merges_into_one_report(measured, tmp_path):
    laptop = Workspace(tmp_path)
    for name in ("study.yaml", "census.c", "count.py"):
        shutil.copy(measured.folder / name, tmp_path)
    settings = ("--config", "variables={scratch: /home/me}")
    laptop.run(*settings, "--until", "collect")
    assert laptop.runs()["seen_ranks"].tolist() == laptop.runs()["ranks"].tolist()
    shutil.copytree(measured.journal, laptop.journal, dirs_exist_ok=True)
    laptop.run(*settings, "--no-measure")
    runs = laptop.runs()
    assert runs[runs["status"] == "ok"]["system"].value_counts().to_dict() == {
        "local": 12,
        "test": 12,
    }
    assert {(each["system"], each["variables"]["scratch"]) for each in headers(laptop)} == {
        ("local", "/home/me"),
        ("test", "$SCRATCH/me"),
    }
    assert (
        "runs that asked for several nodes shared it"
        in (laptop.results / "report.html").read_text()
    )


def test_plain_snakemake_runs_a_probe_with_the_profile_as_it_comes(workspace):
    options = {"ranks": 3, "layout": "collective", "size": "1MiB", "bursts": 1}
    workspace.write(e={"benchmark": "burst", "options": options, "repeat": 1})
    workflow = ["--snakefile", ROOT / "Snakefile", "--profile", ROOT / "profiles" / "slurm"]
    workspace.call(*workflow, "--configfile", "study.yaml", program="snakemake")
    assert set(workspace.runs()["status"]) == {"ok"}
    assert set(workspace.runs()["actual_ranks"]) == {3}
    assert len(headers(workspace)[0]["provenance"]["nodes"].split()) > 1


@pytest.mark.parametrize(
    ("factors", "resources", "cause"),
    [
        ({"nodes": [2, 8]}, "runtime=5", "8 nodes, 8 ranks can never start"),
        ({"threads": [3]}, "runtime=5", "has 4 nodes of up to 2 CPUs"),
        ({"nodes": [1]}, "measure:slurm_partition=short", "partition short allows 10"),
        ({"nodes": [1]}, "measure:constraint=slow", "Invalid feature specification"),
    ],
)
def test_a_job_that_could_never_start_is_refused(workspace, factors, resources, cause):
    workspace.write(e={"command": "{launcher} true", "factors": factors})
    option = "--set-resources" if ":" in resources else "--default-resources"
    assert cause in workspace.run(*ON_SLURM, option, resources, status=2)
