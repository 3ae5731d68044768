"""Tuning of measured experiments: the advice, the study that verifies it, and the hybrid."""

import itertools
import json
import shlex

import pandas as pd
import pytest
import yaml
from support import ROOT, benchmarks
from support.analyses import reloaded, runs_table
from support.sessions import measure, refusal, session_for

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.benchmarks.burst import Burst
from varimap.models.collective.two_phase import PHASES
from varimap.run.progress import ExperimentProgress
from varimap.study.loading import StudyFile

SOLVER = """
name: s
experiments:
  e:
    command: sh ./solver.sh {size} {cb_nodes} {stripe_count} {stripe_size} {cb_buffer_size} {tag}
    options: {cb_buffer_size: 1MiB, stripe_size: 4MiB}
    factors: {size: [1KiB, 2KiB], cb_nodes: [1, 2], stripe_count: [1, 2, 4], tag: ['1e3']}
    where: cb_nodes * stripe_count * 512 <= size * 1.5
    metrics: {time: 'took (\\d+)'}
    repeat: 1
analyses:
  best: {method: tuning, tune: [cb_nodes, stripe_count], goal: min, default: {cb_nodes: 1}}
"""
# Each operation has a fixed price, so the hybrid's total is known exactly.
HYBRID = {
    "e": {
        "command": "echo {size} {cb_buffer_size} {cb_nodes}",
        "options": {"cb_nodes": 1},
        "factors": {"size": [5, 16], "cb_buffer_size": [2, 4, 8]},
        "metrics": {"time": {"pattern": r" (\d+) ", "unit": "s", "better": "lower"}},
        "repeat": 1,
    },
    "network": {
        "command": "echo 1 {message_size} {senders} {receivers}",
        "options": {"senders": 1, "receivers": 1},
        "factors": {"message_size": [2, 16]},
        "metrics": {"latency": r"^(\d+)"},
        "repeat": 1,
    },
    "disk": {
        "command": "echo 100 20 7 {size} {writers} {partial_writers}",
        "options": {"writers": 1, "partial_writers": 1},
        "factors": {"size": [2, 8]},
        "metrics": {
            "first_round_time": r"^(\d+)",
            "full_round_time": r"^\d+ (\d+)",
            "partial_round_time": r"^\d+ \d+ (\d+)",
        },
        "repeat": 1,
    },
}
ROLES = dict.fromkeys(["allreduce", "alltoall", "alltoallv"], "network") | {"storage": "disk"}


def hybrid_study(**roles):
    best = {"method": "tuning", "experiment": "e", "tune": "cb_buffer_size"}
    analyses = {"best": best | {"hybrid": ROLES | roles, "learners": "nearest"}}
    return yaml.safe_dump({"name": "s", "experiments": HYBRID, "analyses": analyses})


def analysed(folder, study, name):
    session = session_for(folder, study)
    outline = session.outline.analyses[name]
    tables = {each: measure(folder, study, each) for each in outline.experiments}
    saved = session.paths.results / name
    analysis = find_analysis(outline.settings)
    result = run_analysis(Inputs(analysis, tables, 0, source=session.source, destination=saved))
    assert result.status == "ok", result.warnings
    return saved, reloaded(result, saved)


@pytest.fixture(scope="module")
def solver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solver")
    (folder / "solver.sh").write_text('[ "$6" = 1e3 ] && echo took $(($1 / $2 / ($3 + 1)))')
    return analysed(folder, SOLVER, "best")


def test_advice_stays_within_the_experiments_where(solver):
    found = solver[1].tables["recommendations"]
    assert found[["size", "cb_nodes", "stripe_count"]].values.tolist() == [
        [1024, 2, 1],
        [2048, 2, 2],
    ]
    advice = solver[1].tables["advice"]
    assert advice["setstripe"].tolist() == [
        f"lfs setstripe -c {n} -S 4194304 FOLDER" for n in (1, 2)
    ]
    assert set(advice["hints_file"]) == {"romio-hints.txt"}


def test_romio_takes_the_hints_file(solver, tmp_path):
    hints = shlex.quote(str(solver[0] / "romio-hints.txt"))
    line = benchmarks.shell_line(Burst(layout="collective", size=4096, cb_config_list="*:*"))
    taken = json.loads(benchmarks.shell(f"ROMIO_HINTS={hints} {line}", tmp_path).stdout)["hints"]
    assert (taken["cb_nodes"], taken["cb_buffer_size"]) == ("2", "1048576")


def test_the_written_study_measures_the_gain(solver):
    folder, result = solver
    assert "varimap run results/s/best/verify.yaml" in " ".join(result.findings)
    _, gain = analysed(folder, (folder / "verify.yaml").read_text(), "gain")
    assert gain.tables["comparison"]["ratio"].tolist() == pytest.approx([1 / 2, 1 / 3], rel=0.01)


def test_reads_and_writes_that_want_different_settings_are_verified_apart(tmp_path):
    factors = {"fsync": [False, True], "transfer_size": [2**10, 2**12, 2**14]}
    best = {"method": "tuning", "tune": list(factors), "default": {"fsync": True}}
    experiment = {"benchmark": "ior", "factors": factors}
    study = {"name": "s", "experiments": {"e": experiment}, "analyses": {"best": best}}
    session = session_for(tmp_path, yaml.safe_dump(study))
    factors["operation"] = ["read", "write"]
    frame = pd.DataFrame(itertools.product(*factors.values()), columns=list(factors))
    power = frame["operation"].map({"read": 0.5, "write": -0.5})
    frame["bandwidth"] = frame["transfer_size"] ** power * (2 - frame["fsync"])
    table = runs_table(frame, list(factors), {"bandwidth": {"better": "higher"}})
    analysis = find_analysis(session.outline.analyses["best"].settings)
    inputs = Inputs(analysis, {"e": table}, 0, source=session.source)
    result = run_analysis(inputs)
    assert result.status == "ok"
    assert "save this result in FOLDER and run: varimap run FOLDER/verify.yaml" in str(result)

    verifying = session_for(tmp_path, result.files["verify.yaml"](tmp_path)).source.written
    for number, operation, size in ((1, "read", 2**14), (2, "write", 2**10)):
        assert verifying["analyses"][f"gain-{number}"]["where"] == f"`operation` == '{operation}'"
        assert verifying["experiments"][f"trial-{number}"]["design"] == [
            {"fsync": True, "transfer_size": 2**10, "settings": "default"},
            {"fsync": False, "transfer_size": size, "settings": "recommended"},
        ]


def test_the_hybrid_adds_up_its_microbenchmarks(tmp_path):
    _, result = analysed(tmp_path, hybrid_study(), "best")
    phases = result.tables["phases"].set_index(["size", "settings"])
    assert phases.loc[5, "default"][list(PHASES)].tolist() == pytest.approx([5, 6, 100, 20, 7])
    found = result.tables["recommendations"]
    assert found["cb_buffer_size"].tolist() == [8, 8]
    assert found["prediction"].tolist() == pytest.approx([107, 129])
    assert result.predict({"size": [5, 16]})["prediction"].tolist() == pytest.approx([107, 129])
    # The application's runs, which are made up otherwise, contradict both gains.
    assert found["within_noise"].all()
    assert "explain the application's time poorly" in str(result.warnings)
    assert "extrapolates its microbenchmarks, to partial_round at size = 1 B" in str(
        result.warnings
    )


def test_the_hybrid_learns_of_the_cache_from_the_rounds_and_keeps_it_when_saved(tmp_path):
    study = hybrid_study()
    session = session_for(tmp_path, study)
    tables = {name: measure(tmp_path, study, name) for name in HYBRID}
    tables["disk"].frame["round_times"] = json.dumps([100, 2, 2, 20, 20, 20, 20, 7])
    analysis = find_analysis(session.outline.analyses["best"].settings)
    result = reloaded(run_analysis(Inputs(analysis, tables, source=session.source)), tmp_path / "r")
    # Of the seven later rounds, two are quick, and the cache drains during all their shuffles.
    expected = [5 + 6 + 100 + 1.5 * 2, 5 + 2 + 100 + 2 * 2 + 5 * 20]
    found = result.predict({"size": [5, 16], "cb_buffer_size": [2, 2]})["prediction"]
    assert found.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"storage": "network"}, "hybrid.storage: 'network' has no metric 'first_round_time'"),
        ({"alltoall": "netwrok"}, "did you mean 'network'"),
        ({"aggregators": "writers"}, "hybrid.aggregators: unknown name 'writers'"),
        ({"ranks": "cb_nodes"}, "hybrid.allreduce: 'network' must set nodes, ranks and"),
    ],
)
def test_a_hybrid_that_cannot_work_is_refused_before_measuring(roles, cause, tmp_path):
    assert cause in refusal(tmp_path, hybrid_study(**roles))


def test_a_study_must_start_from_a_folder_that_exists(tmp_path):
    assert "folder: there is no folder" in refusal(tmp_path, f"folder: gone{SOLVER}")


@pytest.mark.parametrize("name", ["collective-io", "collective-io-full"])
def test_the_papers_design_has_its_counts(name, tmp_path):
    session = session_for(tmp_path, StudyFile.read(ROOT / f"config/papers/{name}.yaml").text)
    grid, sample = (ExperimentProgress(session, each).columns[0] for each in ("grid", "sample"))
    instance = list(grid)[:2]
    assert (len(grid), len(grid.groupby(instance)), len(sample)) == (297, 33, 99)
    assert set(sample.groupby(instance).size()) == {3}
