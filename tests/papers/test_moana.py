import json

import numpy as np
import pandas as pd
import pytest
import yaml
from support import ROOT, shared_data
from support.analyses import checked, runs_table
from support.studies import Workspace

from varimap.analyses.base import Inputs, find_analysis
from varimap.papers.moana_grid import changes, per_thread
from varimap.papers.page import Origin, Page
from varimap.study.fields import Metric

PAPERS = ROOT / "config" / "papers"


def test_a_reduced_study_runs_through_the_workflow(tmp_path):
    study = yaml.safe_load((PAPERS / "moana.yaml").read_text())
    experiments, analyses = study["experiments"], study["analyses"]
    experiments["grid"]["where"] = "frequency in [1.2GHz, 3GHz] and threads in [1, 64, 256]"
    experiments["sizes"]["where"] += " and mode in ['Fread', 'Rewrite']"
    del experiments["large"]
    for name in ("modes_anova", "maps", "large_convergence"):
        del analyses[name]
        analyses["paper"]["uses"].remove(name)
    workspace = Workspace(tmp_path).write(analyses, **experiments)
    workspace.env["VARIMAP_DATA"] = str(shared_data("varsys/upstream"))
    workspace.run()

    folder = workspace.results / "paper"
    figures = json.loads((folder / "findings.json").read_text())["figures"]
    assert [figure["name"] for figure in figures] == [f"figure-{n}" for n in range(1, 11)]
    assert all((folder / f"{figure['name']}.png").is_file() for figure in figures)
    sources = pd.read_csv(folder / "contents.csv", index_col="item")["source"]
    assert list(sources[["Figure 3", "Figure 4", "Table 2"]]) == [
        "public data",
        "stand-in",
        "not made",
    ]
    ours = pd.read_csv(folder / "comparison.csv", index_col="quantity")["ours"]
    assert float(ours["unseen configurations"]) == 2 * 9 * 5
    assert float(ours["error of linear Shepard"]) == pytest.approx(0.4007, abs=5e-5)
    assert float(ours["error of the best model"]) < 0.2975
    assert float(ours["runs to 90% convergence"]) == pytest.approx(31, abs=3)
    assert 0 < float(ours["error in the runs to 90% convergence, as a share of all runs"]) < 0.05
    assert "Figure 7 (public data)" in (workspace.results / "report.html").read_text()


def test_the_full_design_is_counted(tmp_path):
    output = Workspace(tmp_path).call("plan", PAPERS / "moana-full.yaml")
    assert "94,770 configurations x 40 runs" in output


def test_a_sites_own_grid_needs_no_stand_in():
    levels = {
        "frequency": [1.2e9, 3e9],
        "threads": [64, 256],
        "file_size": [2**16, 2**20],
        "record_size": [2**15],
        "mode": ["fread", "fwrite", "write", "mixed"],
        "vm_scheduler": ["cfq", "noop"],
    }
    frame = (
        pd.MultiIndex.from_product(levels.values(), names=list(levels)).repeat(3).to_frame(False)
    )
    frame["throughput"] = np.random.default_rng(0).lognormal(size=len(frame))
    table = runs_table(frame, list(levels), {"throughput": Metric()}, synthetic=False)
    table.schema.measured = True
    analysis = find_analysis({"method": "paper", "paper": "moana", "uses": ["grid"]})
    origin = Origin("this machine", synthetic=False, note="")
    page = Page("Figure 4", Inputs(analysis, {"grid": table}, 1), analysis.uses, origin)
    captions = []
    for make in (changes, per_thread):
        make(page)
        captions.append(checked(page.made).figures.drawings["figure-4"].caption)
    first, second = captions
    assert "(this machine)" in first and "fwrite" in first and "VM scheduler is noop" in first
    assert "lack" not in second
