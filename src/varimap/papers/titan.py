"""Xie et al., "Predicting output performance of a petascale supercomputer", HPDC 2017."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from varimap.analyses.base import NotEnoughData
from varimap.analyses.configurations import Configurations
from varimap.analyses.model_search.figures import signed_errors
from varimap.analyses.model_search.fitting import UNTRAINED
from varimap.analyses.model_search.model import FormulaModel
from varimap.analyses.model_search.tables import LONG_SECONDS, SHARES, Score, tests_in
from varimap.analyses.wording import percent
from varimap.errors import InputError
from varimap.figures.axes import level_axis, value_axis
from varimap.figures.grids import panels
from varimap.figures.labels import level_labels, level_text, levels_of, shown
from varimap.figures.style import COLOURS
from varimap.papers.base import Item, Paper
from varimap.papers.page import Page
from varimap.tables.runs import Runs

EXPERIMENTS = {
    "client": ("Saturation of a client", 36),
    "target": ("Saturation of an OST", 21),
    "server": ("Saturation of an OSS", 27),
    "striping": ("Performance of striping", 27),
    "pairs_1": ("Client-OST pairs 1", 5),
    "pairs_2": ("Client-OST pairs 2", 3),
}
"""By role: the paper's name for it, and its number of configuration sets."""
_EFFECTIVE = "effective_bandwidth"
_INSTANCES = 30


def _table_2(page: Page) -> None:
    rows = []
    for role, (name, _) in EXPERIMENTS.items():
        runs = page.runs(role)
        varied = "; ".join(
            f"{key}: {', '.join(level_text(v, factor.unit) for v in levels_of(runs.frame[key]))}"
            for key, factor in runs.schema.factors.items()
        )
        sets = len(Configurations(runs))
        rows.append({"experiment": name, "varied": varied, "sets": sets, "runs": len(runs.frame)})
    table = pd.DataFrame(rows)
    page.table(table, "The six experiments.")
    published = sum(sets for _, sets in EXPERIMENTS.values())
    page.compare("configuration sets", published, table["sets"].sum())


def _sets(runs: Runs) -> Iterator["pd.Series[float]"]:
    """Each configuration's effective bandwidths, in the order of measurement."""
    if _EFFECTIVE not in runs.schema.metrics:
        raise InputError(f"it needs the metric {_EFFECTIVE}: bandwidth / highest(bandwidth)")
    for _, values in runs.frame[_EFFECTIVE].groupby(Configurations(runs).of_run):
        yield values.dropna()


def _figure_4(page: Page) -> None:
    experiments = [list(_sets(page.runs(role))) for role in EXPERIMENTS]
    means = [values.mean() for sets in experiments for values in sets]
    page.figure(
        partial(_running_means, experiments),
        f"A line for each of {len(means)} configuration sets: the mean of its first instances, "
        "each as a share of the set's highest bandwidth.",
    )
    page.compare("lowest mean effective bandwidth", 0.52, min(means))
    page.compare("highest mean effective bandwidth", 0.89, max(means))


def _running_means(experiments: "list[list[pd.Series[float]]]") -> Figure:
    figure, (plot,) = panels(1)
    for colour, sets in zip(COLOURS, experiments, strict=False):
        for values in sets:
            running = values.head(_INSTANCES).expanding().mean().to_numpy()
            plot.plot(np.arange(len(running)) + 1, running, color=colour, lw=0.7, alpha=0.6)
    value_axis(plot.xaxis, "instances so far", "", [1, _INSTANCES], log=False)
    value_axis(plot.yaxis, "mean effective bandwidth", "", [0, 1], log=False)
    plot.set(xlim=(1, _INSTANCES), ylim=(0, 1.02))
    keys = [Line2D([], [], color=colour) for colour in COLOURS[: len(EXPERIMENTS)]]
    plot.legend(keys, [name for name, _ in EXPERIMENTS.values()], loc="lower right", ncols=2)
    return figure


def _figure_5(page: Page) -> None:
    runs = page.runs("server")
    if not {"nodes", "total_size"} <= runs.schema.factors.keys():
        raise InputError("it needs the factors `nodes` and `total_size`")
    if "bandwidth" not in runs.schema.metrics:
        raise InputError("it needs the metric `bandwidth`")
    caption = "Bandwidth into one server's targets, as more nodes share a burst."
    page.figure(partial(_saturation, runs), caption)


def _saturation(runs: Runs) -> Figure:
    frame, factors = runs.frame, runs.schema.factors
    figure, (plot,) = panels(1)
    nodes, sizes = levels_of(frame["nodes"]), levels_of(frame["total_size"])[: len(COLOURS)]
    step = 0.8 / len(sizes)
    for index, size in enumerate(sizes):
        some, colour = frame[frame["total_size"] == size], COLOURS[index]
        plot.boxplot(
            [some.loc[some["nodes"] == count, "bandwidth"] for count in nodes],
            positions=np.arange(len(nodes)) + step * (index - (len(sizes) - 1) / 2),
            widths=0.8 * step,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": colour, "lw": 0.5},
            whiskerprops={"lw": 0.6},
            capprops={"lw": 0.6},
            medianprops={"color": "white"},
            flierprops={"ms": 2, "mfc": colour, "mew": 0},
        )
    level_axis(plot.xaxis, "nodes", factors["nodes"], nodes, evenly=True)
    value_axis(plot.yaxis, "bandwidth", "B/s", frame["bandwidth"], log=False)
    plot.set_ylim(bottom=0)
    keys = [Patch(color=colour) for colour in COLOURS[: len(sizes)]]
    plot.legend(keys, level_labels(sizes, "B"), title="size of the burst", loc="lower right")
    return figure


def _tables_5_and_6(page: Page) -> None:
    runs = page.runs("samples")
    counts = Configurations(runs).frame.groupby("nodes").size().reset_index(name="samples")
    page.table(counts, "The samples at each scale.")
    page.compare("samples", 3578, len(Configurations(runs)))
    dropped = [note for note in runs.schema.notes if note.startswith("Dropped")]
    ours = dropped[0].removeprefix("Dropped ").partition(" results")[0] if dropped else None
    note = "The simulator stalls an open at the paper's rate." if runs.schema.synthetic else ""
    page.compare("instances dropped for an open of over 30 s", "17 of 35,404", ours, note=note)


def _larger_scales(page: Page, role: str) -> dict[str, pd.DataFrame]:
    tested = page.result(role).details["tested"]
    if tested["group"].nunique() > 1:
        raise InputError(f"'{role}' models several categories; choose one with `where`")
    if not (tested["test"] == UNTRAINED).any():
        raise NotEnoughData("No larger scale was held out.")
    return tests_in(tested)


def _best(rows: pd.DataFrame, *, least: float = 0) -> Score:
    return Score.of(rows[(rows["model"] == "best") & (rows["measured"] >= least)])


def _errors(page: Page, *, largest: bool, published: tuple[str, str]) -> None:
    """Figure 7 has the largest scale, and Figure 6 the others."""
    every = list(_larger_scales(page, "search").items())
    if not (tests := dict(every[-1:] if largest else every[:-1])):
        raise NotEnoughData("Only one larger scale was held out, and Figure 7 shows it.")
    page.figure(*signed_errors(tests, "burst time", "s"))
    scores = [_best(rows, least=LONG_SECONDS) for rows in tests.values()]
    within = {20: [each.within_20 for each in scores], 30: [each.within_30 for each in scores]}
    for (limit, shares), value in zip(within.items(), published, strict=True):
        ends = [min(shares), max(shares)] if np.isfinite(shares).all() else []
        ours = " to ".join(dict.fromkeys(map(percent, ends))) or None
        page.compare(f"best model, writes of {LONG_SECONDS} s or more within {limit}%", value, ours)


def _table_7(page: Page) -> None:
    page.take_table("search", "models")
    model = page.result("search").fitted_model()
    assert isinstance(model, FormulaModel)
    group = model.formulas.groups[0]
    page.compare("models searched", 135_000, group.space)
    page.compare("training samples", 2720, group.samples)
    for name, features in (("best", 7), ("local", 4)):
        ours = len(group.models[name].coefficients) - 1
        page.compare(f"features of the {name} model", features, ours)


def _losses(page: Page) -> None:
    rows: list[dict[str, Any]] = []
    for loss, role in (("squared", "search"), ("relative", "relative_search")):
        tested = pd.concat(_larger_scales(page, role).values())
        for writes, least in (("all", 0), (f"{LONG_SECONDS} s or more", LONG_SECONDS)):
            rows.append({"loss": loss, "writes": writes, **_best(tested, least=least)._asdict()})
    page.table(pd.DataFrame(rows), "The best model at the larger scales, under each loss.", SHARES)
    squared, squared_long, relative, relative_long = (shown(r["within_20"], "%", 2) for r in rows)
    page.say(
        f"of all larger writes, {squared} are predicted within 20% under the paper's squared "
        f"loss, and {relative} under a relative one; of those of {LONG_SECONDS} s or more, "
        f"{squared_long} and {relative_long}."
    )


def _vast(page: Page) -> None:
    tests = _larger_scales(page, "vast_search")
    page.figure(*signed_errors(tests, "burst time", "s"))
    page.take_table("vast_search", "models", "models")
    share = _best(pd.concat(tests.values())).within_20
    note = "The paper's is for writes of 5 s or more on Titan; these are far shorter."
    page.compare("best model, writes within 20%", "83% to 97%", percent(share), note=note)
    page.say(f"trained on fewer nodes, {percent(share)} of the write times are within 20%.")


class Titan(Paper):
    citation = 'Xie et al., "Predicting Output Performance of a Petascale Supercomputer", HPDC 2017'
    experiments = (*EXPERIMENTS, "samples")
    analyses = dict.fromkeys(("search", "relative_search", "vast_search"), "model_search")
    items = (
        Item("Figure 1", "a diagram of XGC's decomposition", "no data"),
        Item("Figure 2", "a diagram of the write path", "no data"),
        Item("Figure 3", "a diagram of striping", "no data"),
        Item(
            "Table 1",
            "the load on the metadata servers",
            "out of reach",
            note="It comes from logs of Spider 2's servers, which we do not have.",
        ),
        Item("Table 2", "the six experiments", "this machine", list(EXPERIMENTS), _table_2),
        Item(
            "Figure 4", "means reach a steady state", "this machine", list(EXPERIMENTS), _figure_4
        ),
        Item("Figure 5", "the saturation of a server", "this machine", ["server"], _figure_5),
        Item("Table 3", "the features", "no data", note="`lustre` adds them to a `model_search`."),
        Item("Table 4", "the five transforms", "no data", note="`model_search` tries them all."),
        Item(
            "Tables 5 and 6", "the semi-random design", "this machine", ["samples"], _tables_5_and_6
        ),
        Item(
            "Table 7", "the best, local and original models", "this machine", ["search"], _table_7
        ),
        Item(
            "Figure 6",
            "errors at medium scales",
            "this machine",
            ["search"],
            partial(_errors, largest=False, published=("83% to 97%", "90% to 99%")),
        ),
        Item(
            "Figure 7",
            "errors at the largest scale",
            "this machine",
            ["search"],
            partial(_errors, largest=True, published=("56%", "75%")),
        ),
        Item(
            "Section 5.2",
            "a squared loss neglects short writes",
            "this machine",
            ["search", "relative_search"],
            _losses,
        ),
        Item(
            "Figure 6 on VAST",
            "the same method on real runs",
            "stand-in",
            ["vast_search"],
            _vast,
            note="Public IOR runs on a VAST file system at NERSC stand in for Titan's.",
        ),
    )
