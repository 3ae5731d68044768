"""Cameron et al., "MOANA: Modeling and Analyzing I/O Variability in Parallel System Experimental
Design", IEEE TPDS 2019.

The runs have the factors `frequency`, `threads`, `file_size`, `record_size`, `mode`,
`host_scheduler` and `vm_scheduler`, and the metric `throughput`.
"""

from functools import partial

import numpy as np
import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.convergence.analysis import Convergence
from varimap.analyses.convergence.figures import typical_bands
from varimap.analyses.convergence.model import ConvergenceModel
from varimap.analyses.variability_map.model import NAMES
from varimap.analyses.wording import spoken
from varimap.figures.labels import level_text, levels_of
from varimap.papers import moana_grid as grid
from varimap.papers import moana_unseen as unseen
from varimap.papers.base import Item, Paper, Source
from varimap.papers.page import Page

# Table 2: the average relative error in per cent, by the share trained on.
_ERRORS = pd.DataFrame(
    {
        "linear": [323.09, 323.47, 324.00, 324.58, 324.59, 325.82, 327.02, 329.56, 339.32],
        "shepard": [11.13, 11.27, 11.47, 11.72, 12.22, 13.25, 15.44, 19.33, 30.44],
        "mars": [56.61, 57.59, 58.35, 59.94, 62.35, 66.52, 71.49, 79.27, 100.14],
        "delaunay": [9.97, 10.19, 10.48, 10.88, 11.42, 12.22, 13.56, 16.13, 23.39],
    },
    index=[0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1],
)
_LEVELS = {"frequency": 15, "host_scheduler": 3, "vm_scheduler": 3, "threads": 9}
_LEVELS |= {"file_size": 3, "record_size": 3, "mode": 13}
_MARKS = (0.75, 0.9)


def _parameters(page: Page) -> None:
    runs = page.runs("grid")
    rows = []
    for name, factor in runs.schema.factors.items():
        levels = [level_text(level, factor.unit) for level in levels_of(runs.frame[name])]
        rows.append([name, _LEVELS.get(name), len(levels), ", ".join(levels)])
    table = pd.DataFrame(rows, columns=["factor", "paper_count", "count", "levels"])
    page.table(table, "The factors and their levels in these runs.")
    count = len(runs.frame.drop_duplicates(list(runs.schema.factors)))
    page.compare("configurations", 94_770, count, note="The paper has 117 maps of 810.")


def _anova(page: Page, role: str) -> None:
    effects = page.result(role).tables["effects"]
    terms = effects[(effects["response"] == "std") & (effects["order"] > 0) & effects["p"].notna()]
    if terms.empty:
        raise NotEnoughData("There is no ANOVA of the standard deviation.")
    terms = terms.sort_values("eta_squared", ascending=False, kind="stable")
    page.table(
        terms[["term", "eta_squared", "omega_squared", "df", "f", "p"]],
        "First- and second-order effects on the logarithm of throughput's standard deviation. "
        "Eta squared is a term's share of the variation, which the paper does not give.",
        {"eta_squared": "%", "omega_squared": "%"},
    )
    significant = f"{(terms['p'] < 0.05).sum()} of {len(terms)}"
    page.compare("factors and pairs with p < 0.05", "nearly all", significant)


def _errors(page: Page) -> None:
    tables = page.result("maps").tables
    if "relative_errors" not in tables:
        raise NotEnoughData("Some configurations do not vary, so there are no relative errors.")
    ours, published = tables["relative_errors"].set_index("training_share"), _ERRORS / 100
    table = ours.join(published.round(4).add_suffix("_paper"))
    table = table[[name for kind in NAMES for name in (f"{kind}_paper", kind) if name in table]]
    page.table(
        table.reset_index(),
        "The average relative error of the standard deviation at held-out configurations. The "
        "paper's columns average its 117 maps, over 200 splits each.",
        dict.fromkeys(["training_share", *table.columns], "%"),
    )
    for share in ours.index.intersection([0.9, 0.1]):
        for kind in NAMES:
            if kind in published:
                quantity = f"error of {NAMES[kind]}, trained on {share:.0%}"
                page.compare(quantity, round(published[kind][share], 4), ours[kind][share], "%")


def _convergence(
    page: Page, role: str, measured: tuple[int, int], predicted: int, error: str
) -> None:
    result = page.result(role)
    assert result.model and result.schema
    analysis = Convergence.model_validate(result.settings)
    model = analysis.restore(result.model.state(), result.schema)
    metric = result.schema.metric(analysis.metric)
    unit = result.schema.metrics[metric].unit
    page.figure(*typical_bands(model, _MARKS, spoken(metric), unit, statistics=[1]))
    note = "The paper shows one configuration; ours is the median."
    for mark, runs in zip(_MARKS, measured, strict=True):
        ours = np.nanmedian(model.measured.runs_to_converge(1, mark))
        page.compare(f"runs to {mark:.0%} convergence", runs, ours, note=note)
    if model.held_out:
        ours = np.nanmedian(model.held_out.bands.runs_to_converge(1, _MARKS[0]))
        page.compare("runs to 75% convergence, predicted", predicted, ours, note=note)
        _errors_of_convergence(page, model, error, 0.04 if role == "convergence" else None)


def _errors_of_convergence(
    page: Page, model: ConvergenceModel, *published: float | str | None
) -> None:
    """The authors' script calls a miscount of the runs, as a share of all the runs, the error."""
    assert model.held_out
    rows, predicted = model.held_out
    note = f"Ours is the mean over {len(rows):,} held-out configurations."
    for mark, value in zip(_MARKS, published, strict=True):
        truth = model.measured.of(rows).runs_to_converge(1, mark)
        error = (
            np.nanmean(np.abs(predicted.runs_to_converge(1, mark) - truth)) / predicted.sizes[-1]
        )
        quantity = f"error in the runs to {mark:.0%} convergence, as a share of all runs"
        page.compare(quantity, value, error, "%", note)
    ends = float(np.nanmean(model.errors(1)))
    page.compare("error of the predicted band's ends", None, ends, "%", note)


_small_files = partial(
    _convergence, role="convergence", measured=(24, 31), predicted=24, error="under 3%"
)
_large_files = partial(
    _convergence, role="large_convergence", measured=(36, 57), predicted=35, error="under 2.5%"
)
_grid_anova, _modes_anova = partial(_anova, role="anova"), partial(_anova, role="modes_anova")
_PUBLIC: Source = "public data"
_GRID, _BOTH = ["grid"], ["unseen", "authors"]


class Moana(Paper):
    citation = 'Cameron et al., "MOANA", IEEE TPDS 2019'
    experiments = ("grid", "authors")
    analyses = {
        "anova": "effects",
        "modes_anova": "effects",
        "maps": "variability_map",
        "unseen": "variability_map",
        "convergence": "convergence",
        "large_convergence": "convergence",
    }
    items = (
        Item("Table 1", "the factors", _PUBLIC, _GRID, _parameters),
        Item("Figure 1", "the effect of threads", _PUBLIC, _GRID, grid.by_threads),
        Item("Figure 2", "the effect of file size", _PUBLIC, _GRID, grid.by_file_size),
        Item("Figure 3", "the effect of record size", _PUBLIC, _GRID, grid.by_record_size),
        Item(
            "Figure 4",
            "changes in variability",
            _PUBLIC,
            _GRID,
            grid.changes,
            note="Where the runs have no fwrite, as in the public map, another mode stands in.",
        ),
        Item("Figure 5", "throughput per thread", _PUBLIC, _GRID, grid.per_thread),
        Item("ANOVA", "what affects variability", _PUBLIC, ["anova"], _grid_anova),
        Item("ANOVA of modes", "the same, at 2.5 GHz", _PUBLIC, ["modes_anova"], _modes_anova),
        Item("Table 2", "error against training share", _PUBLIC, ["maps"], _errors),
        Item("Figure 6", "training and test sizes", _PUBLIC, ["unseen"], unseen.sizes),
        Item("Table 3", "the unseen configurations", _PUBLIC, ["unseen"], unseen.configurations),
        Item("Figure 7", "predictions at unseen sizes", _PUBLIC, _BOTH, unseen.overall),
        Item("Figure 8", "the same, by mode", _PUBLIC, _BOTH, unseen.by_mode),
        Item("Figure 9", "the same, by sizes", _PUBLIC, _BOTH, unseen.by_sizes),
        Item("Table 4", "acronyms", "no data"),
        Item("Table 5", "notation", "no data"),
        Item("Figure 10", "convergence", _PUBLIC, ["convergence"], _small_files),
        Item(
            "Section 6", "convergence on large files", _PUBLIC, ["large_convergence"], _large_files
        ),
    )
