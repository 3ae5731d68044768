import pandas as pd
import pytest
import yaml
from support import ROOT, shared_data
from support.studies import Workspace

PAPERS = ROOT / "config" / "papers"


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.env["VARIMAP_DATA"] = str(shared_data("varsys/upstream"))
    return workspace


def test_a_reduced_study_runs_through_the_workflow(workspace):
    study = yaml.safe_load((PAPERS / "mixtures.yaml").read_text())
    study["experiments"]["stand_in_runs"]["where"] = "variant == 'rt-kernel' and threads == 24"
    workspace.write(study["analyses"], **study["experiments"]).run()

    folder = workspace.results / "paper"
    assert {path.stem for path in folder.glob("*.png")} == {f"figure-{n}" for n in (1, 2, 3, 5, 6)}
    sources = pd.read_csv(folder / "contents.csv", index_col="item")["source"]
    assert set(sources[["Figure 1", "Figure 5", "Table 3", "Table 4", "Table 5"]]) == {"stand-in"}
    assert sources["Figure 3"] == "simulation"
    values = pd.read_csv(folder / "comparison.csv", index_col="quantity")
    exact = values[values["source"] == "public data"].dropna(subset="paper")
    exact = exact.drop("components that BIC chooses")
    assert set(exact["item"]) == {"Figure 6", "Table 1", "Table 6", "Table 7"}
    assert list(exact["ours"]) == pytest.approx(list(exact["paper"]), rel=1e-3)


def test_the_full_design_is_counted(workspace):
    # Without IOzone it counts, and then stops at the missing program.
    plan = workspace.start("plan", PAPERS / "mixtures-full.yaml")
    assert "22,734 configurations x 150 runs" in plan.communicate(timeout=300)[0]
