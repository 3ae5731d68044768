from pathlib import Path

import numpy as np
import pytest
import yaml
from support import program
from support.analyses import analyse, checked, reloaded
from support.sessions import measure, session_for

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis
from varimap.measure.launchers import Shape
from varimap.papers.titan import EXPERIMENTS
from varimap.run.progress import ExperimentProgress

CONFIG = Path(__file__).parents[2] / "config"


@pytest.mark.parametrize("name", ["titan", "titan-full"])
def test_the_studies_plan_the_papers_counts(tmp_path, name):
    study = yaml.safe_load((CONFIG / "papers" / f"{name}.yaml").read_text())
    study["experiments"].pop("vast", None)
    study["analyses"] = {key: study["analyses"][key] for key in ("search", "relative_search")}
    session = session_for(tmp_path, yaml.safe_dump(study, sort_keys=False))
    sets = {role: len(ExperimentProgress(session, role).configurations) for role in EXPERIMENTS}
    assert sets == {role: count for role, (_, count) in EXPERIMENTS.items()}
    assert sum(sets.values()) == 119
    nodes = ExperimentProgress(session, "samples").columns[0]["nodes"]
    assert (len(nodes), (nodes <= 128).sum()) == (3578, 2720)
    assert nodes[nodes > 128].value_counts().to_dict() == {256: 280, 512: 280, 800: 280, 1000: 18}


def simulated(folder, bursts, **factors):
    program("cc")
    folder.mkdir(exist_ok=True)
    written = {"benchmark": "simulated_titan", "options": {"bursts": bursts}, "repeat": 1}
    return measure(folder, written | {"factors": factors, "keep": "open_time <= 30s"})


def test_the_simulator_is_marked_repeatable_and_needs_no_allocation(tmp_path):
    first, second = (simulated(tmp_path / name, 6000, nodes=[64]) for name in "ab")
    assert first.schema.synthetic and first.frame["synthetic"].all()
    assert first.frame["burst_time"].equals(second.frame["burst_time"])
    assert 5980 < len(first.frame) < 6000 and first.frame["open_time"].max() <= 30
    session = session_for(tmp_path / "a", (tmp_path / "a" / "study.yaml").read_text())
    assert ExperimentProgress(session, "e").shapes == [Shape()]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    path = tmp_path_factory.mktemp("titan")
    factors = {"nodes": [1, 8, 64, 128, 256], "ranks_per_node": [1, 4, 16], "stripe_count": [1, 16]}
    table = simulated(path / "runs", 200, size=["8MiB", "128MiB", "2GiB"], **factors)
    settings = {"metric": "burst_time", "lustre": {"servers": 144, "targets": 1008}}
    return table, analyse(table, method="model_search", test="nodes > 64", **settings)


def test_the_simulator_lies_outside_the_searched_space(searched):
    table, result = searched
    times = table.frame.query("nodes <= 64").groupby(list(table.schema.factors))["burst_time"]
    noise = np.sqrt(np.mean((times.sem() / times.mean()) ** 2))
    assert "135,000 models" in result.findings[0] and result.synthetic
    fitted = result.predict(times.mean().index.to_frame(index=False))["prediction"].to_numpy()
    # Even on the samples that it was fitted to, the best model misses by far more than the noise.
    assert np.sqrt(np.mean((fitted / times.mean().to_numpy() - 1) ** 2)) > 5 * noise


@pytest.mark.parametrize("from_its_folder", [False, True])
def test_the_paper_sets_the_searchs_values_beside_its_own(tmp_path, searched, from_its_folder):
    table, search = searched
    search = reloaded(search, tmp_path) if from_its_folder else search
    paper = find_analysis({"method": "paper", "paper": "titan", "uses": ["samples", "search"]})
    result = checked(run_analysis(Inputs(paper, {"samples": table}, 1, {"search": search})))
    assert result.status == "ok" and result.synthetic
    assert list(result.figures) == ["figure-6", "figure-7"]
    ours = result.details["comparison_in_units"].set_index("quantity")["ours"]
    assert list(ours[["samples", "training samples", "models searched"]]) == ["90", "54", "135,000"]
    dropped = 18_000 - len(table.frame)
    assert ours["instances dropped for an open of over 30 s"] == f"{dropped} of 18,000"
