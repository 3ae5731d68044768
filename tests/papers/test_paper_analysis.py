from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from support.analyses import analyse, reloaded, runs_table

from varimap.analyses.base import Inputs, NotEnoughData, find_analysis
from varimap.analyses.running import run_analysis
from varimap.errors import InputError
from varimap.papers.base import Item, Paper
from varimap.papers.registry import PAPERS
from varimap.study.fields import Metric


def drawn_from(role):
    def draw(values):
        figure = Figure(figsize=(2, 1))
        figure.subplots().plot(values, color="black")
        return figure

    def make(page):
        page.figure(partial(draw, page.runs(role).frame["y"]), "A line.")
        page.compare("mean", 0.25, page.runs(role).frame["y"].mean() / 100, "%")
        page.say("It rises.")

    return make


def taken(page):
    result = page.result("overview")
    page.take_figure("overview", next(iter(result.figures)))
    page.take_table("overview", result.shown[0].name, part="rows")


def too_little(page):
    raise NotEnoughData("There are too few runs.")


class Example(Paper):
    citation = "An example"
    experiments = ("real", "simulated")
    analyses = {"overview": "summary"}
    items = (
        Item("Figure 1", "real runs", "public data", ["real"], drawn_from("real")),
        Item("Figure 2", "other runs", "public data", ["simulated"], drawn_from("simulated")),
        Item("Figure 5.1", "a summary", "public data", ["overview"], taken),
        Item("Table 1", "a rare event", "public data", ["real"], too_little),
        Item("Table 2", "a machine", "out of reach", note="The machine is gone."),
    )


def table(synthetic):
    frame = pd.DataFrame({"x": np.repeat([1, 2, 3], 6), "y": np.arange(18.0) + 1})
    return runs_table(frame, ["x"], {"y": Metric()}, synthetic=synthetic)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(PAPERS.built_in, "example", f"{__name__}:Example")


@pytest.fixture(scope="module")
def overview(tmp_path_factory):
    return reloaded(analyse(table(False), method="summary"), tmp_path_factory.mktemp("overview"))


def run(path, overview, uses=("real", "simulated", "overview"), real=None, **changes):
    analysis = find_analysis({"method": "paper", "paper": "example", "uses": list(uses)})
    tables = {"real": real or table(False), "simulated": table(True)}
    result = run_analysis(Inputs(analysis, tables, 1, {"overview": replace(overview, **changes)}))
    result.save(path)
    return result, pd.read_csv(path / "contents.csv").set_index("item")


def is_marked(png):
    red, _, blue, _ = np.moveaxis(imread(png), -1, 0)
    return bool((red - blue > 0.5).any())


def test_exhibits_take_the_papers_numbers_and_state_their_source(tmp_path, overview):
    result, contents = run(tmp_path, overview)
    assert result.status == "ok"
    sources = ["public data", "simulation", "public data", "not made", "out of reach"]
    assert list(contents["source"]) == sources
    assert contents["files"]["Figure 5.1"] == "figure-5.1.png figure-5.1-rows.csv"
    original = next(iter(overview.figures.drawings.values())).source.with_suffix(".pdf")
    assert (tmp_path / "figure-5.1.pdf").read_bytes() == original.read_bytes()
    assert result.warnings == ["Table 1 was not made. There are too few runs."]
    first = pd.read_csv(tmp_path / "comparison.csv").iloc[0]
    assert list(first[:6]) == ["Figure 1", "mean", 0.25, 0.095, "%", "public data"]
    assert list(result.details["comparison_in_units"].iloc[0][2:4]) == ["25%", "9.5%"]


def test_only_what_is_drawn_from_synthetic_data_is_marked(tmp_path, overview):
    result, _ = run(tmp_path, overview)
    assert not result.synthetic
    assert not is_marked(tmp_path / "figure-1.png")
    assert is_marked(tmp_path / "figure-2.png")
    assert result.findings[1:] == ["Figure 1: It rises.", "Figure 2 (synthetic data): It rises."]
    assert run(tmp_path, overview, uses=["simulated"])[0].synthetic


def test_a_sites_own_runs_are_not_called_public(tmp_path, overview):
    real = table(False)
    real.schema.measured = True
    assert run(tmp_path, overview, real=real)[1]["source"]["Figure 1"] == "this machine"


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_an_unfinished_analysis_costs_only_its_own_exhibits(tmp_path, overview, status):
    result, contents = run(tmp_path, overview, status=status)
    assert result.status == "ok"
    assert list(result.figures) == ["figure-1", "figure-2"]
    assert status in contents["note"]["Figure 5.1"]


def test_a_failed_item_fails_the_analysis_but_spares_the_others(tmp_path, overview):
    result, _ = run(tmp_path, overview, method="effects")
    assert result.status == "failed"
    assert "takes a summary analysis" in result.warnings[-1]
    assert (tmp_path / "figure-1.png").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"paper": "exampel"}, "paper: unknown paper 'exampel'; did you mean 'example'"),
        ({"uses": ["reel"]}, "uses: unknown role 'reel'; did you mean 'real'"),
        ({"where": "x > 1"}, "where: a paper chooses its own rows"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        find_analysis({"method": "paper", "paper": "example", "uses": [], **settings}).check({})
