"""Isaila et al., "Collective I/O tuning using analytical and machine learning models", 2014.

`grid` is the full design, and `tuned` a `tuning` analysis with a hybrid model and an evaluation.
`real` is another, of a small real system. For `placements`, see `collective_io_storage`.
"""

from functools import partial

import pandas as pd

from varimap.analyses.base import NotEnoughData
from varimap.analyses.tuning.searching import Errors
from varimap.analyses.tuning.settings import BLACK_BOX, HYBRID
from varimap.analyses.wording import listed, percent
from varimap.figures.labels import level_text, levels_of
from varimap.papers import collective_io_storage as storage
from varimap.papers.base import Item, Paper
from varimap.papers.page import Page

_TABLE_2 = pd.DataFrame(
    [
        [BLACK_BOX, "svm", 0.85, 17.9],
        ["alltoall", "svm", 0.89, 0.358],
        ["alltoallv", "svm", 0.88, 67.3],
        ["allreduce", "cubist", 0.84, 4.58e-4],
        ["full_round", "nearest", 0.57, 1.89],
        ["first_round", "nearest", 0.79, 0.285],
        ["partial_round", "nearest", 0.83, 0.249],
    ],
    columns=["term", "paper_learner", "paper_r2", "paper_rmse"],
)


def _parameters(page: Page) -> None:
    runs, tuned = page.runs("grid"), page.result("tuned")
    factors = runs.schema.factors
    rows = [
        [name, ", ".join(level_text(level, factor.unit) for level in levels_of(runs.frame[name]))]
        for name, factor in factors.items()
    ]
    page.table(pd.DataFrame(rows, columns=["factor", "levels"]), "The factors and their levels.")
    describing = [name for name in factors if name not in tuned.settings["tune"]]
    page.compare("configurations", 297, len(runs.frame.drop_duplicates(list(factors))))
    page.compare("instances", 33, len(runs.frame.drop_duplicates(describing)))
    points = tuned.tables["learners"].groupby("term")["points"].first()
    page.compare("configurations that the black box learns from", 99, points[BLACK_BOX])


def _learners(page: Page) -> None:
    learners = page.result("tuned").tables["learners"]
    table = _TABLE_2.merge(learners[learners["chosen"]])
    order = ["term", "points", "learner", "paper_learner", "r2", "paper_r2", "rmse", "paper_rmse"]
    caption = "The best learner for the black box and for each term of the hybrid."
    page.table(table[order], caption, {"rmse": "s", "paper_rmse": "s"})
    page.take_table("tuned", "learners", part="all learners")
    for row in table.to_dict("records"):
        page.compare(f"R squared, {row['term'].replace('_', ' ')}", row["paper_r2"], row["r2"])


def _trials(page: Page, role: str = "tuned") -> pd.DataFrame:
    """The trials at the first size of training set."""
    if "trial_numbers" not in page.result(role).details:
        raise NotEnoughData("The tuning analysis has no evaluation.")
    trials = page.result(role).details["trial_numbers"]
    first = int(trials["training"].dropna().iloc[0])
    return trials[trials["training"].fillna(first) == first]


def _mean_speedups(page: Page) -> pd.DataFrame:
    return _trials(page).query("noise == 0").pivot_table("speedup", "instance", "approach")


def _potential(page: Page) -> None:
    page.take_figure("tuned", "speedups")
    best = _mean_speedups(page)["optimal"]
    near = int((best <= 1.05).sum())
    page.compare("instances whose default is near the optimum", 12, near, note="Ours: within 5%.")
    page.compare("instances that can gain over 1.5 times", 8, int((best > 1.5).sum()))


def _averages(page: Page) -> None:
    page.take_figure("tuned", "mean_speedups")
    means = _mean_speedups(page)
    for approach, worse in {"random": 18, BLACK_BOX: 5, HYBRID: 2}.items():
        if approach in means:
            name = f"instances slower than the default, {approach.replace('_', ' ')}"
            page.compare(name, worse, int((means[approach] < 1).sum()))


def _shortfalls(page: Page, role: str) -> str:
    means = _trials(page, role).query("noise == 0").groupby("approach")["shortfall"].mean()
    names = [name for name in (HYBRID, BLACK_BOX, "random", "default") if name in means]
    parts = [f"{name.replace('_', ' ')} {percent(means[name])}" for name in names]
    return f"The mean shortfall from the optimum is: {listed(parts)}."


def _approaches(page: Page) -> None:
    page.take_figure("tuned", "approaches")
    page.take_table("tuned", "evaluation", part="means")
    page.say(_shortfalls(page, "tuned"))
    order = _mean_speedups(page).mean().sort_values(ascending=False).index
    ours = [name.replace("_", " ") for name in order if name in (HYBRID, BLACK_BOX, "random")]
    page.compare("approaches, the best first", "hybrid, black box, random", ", ".join(ours))


def _training(page: Page) -> None:
    page.take_figure("tuned", "training_sizes")
    trials = page.result("tuned").details["trial_numbers"]
    fewest = trials[(trials["approach"] == BLACK_BOX) & trials["training"].isin([1])]
    if len(speedups := fewest.query("noise == 0")["speedup"]):
        better = float((speedups > 1).mean())
        page.compare("choices that beat the default, from 33 points", 0.5, better, "%")


def _noise(page: Page) -> None:
    page.take_figure("tuned", "noise")
    means = _trials(page).pivot_table("speedup", "noise", "approach")
    for approach, paper in {HYBRID: "0.5", BLACK_BOX: "under 0.001"}.items():
        if approach in means:
            kept = (means[approach] >= 0.98 * means[approach].iloc[0]).cummin()
            name = f"most noise that does no harm, {approach.replace('_', ' ')}"
            note = "Ours: the mean speedup falls by under 2%."
            page.compare(name, paper, f"{means.index[kept].max():g}", note=note)


def _phases(page: Page, role: str, part: str = "") -> None:
    page.take_figure(role, "phases", part)


def _real(page: Page) -> None:
    _phases(page, "real", "phases")
    page.take_figure("real", "held_out", "predictions")
    page.take_table("real", "recommendations")
    held_out = page.result("real").tables["held_out"]
    off = percent(Errors.of(*held_out[["measured", "prediction"]].to_numpy().T).relative_error)
    page.say(f"The hybrid's times are off by {off} on average. {_shortfalls(page, 'real')}")


_tuned = partial(Item, source="this machine", needs=["tuned"])
_storage = partial(Item, source="this machine", needs=["placements"])


class CollectiveIO(Paper):
    citation = (
        'Isaila et al., "Collective I/O tuning using analytical and machine learning models", '
        "Argonne preprint ANL/MCS-P5264-1214, 2014"
    )
    experiments = ("grid", "placements")
    analyses = {"tuned": "tuning", "real": "tuning"}
    items = (
        _tuned("Table 1", "the design", needs=["grid", "tuned"], make=_parameters),
        Item("Figure 1", "a diagram of the black-box model", "no data"),
        Item("Figure 2", "a diagram of the hybrid model", "no data"),
        Item("Figure 3", "a diagram of two-phase I/O", "no data"),
        _tuned("Table 2", "the learners' cross-validated errors", make=_learners),
        _storage("Figure 4", "throughput from round to round", make=storage.rounds),
        _storage("Figure 5", "later rounds against the first", make=storage.locking),
        _storage("Figure 6", "placement by topology against uniform", make=storage.placement),
        _tuned("Figure 7", "the speedup of every setting", make=_potential),
        _tuned("Figure 8", "the mean speedup of each approach", make=_averages),
        _tuned("Figure 9", "the approaches compared", make=_approaches),
        _tuned("Figure 10", "the black box by training size", make=_training),
        _tuned("Figure 11", "both models under noise", make=_noise),
        _tuned("Section 5", "the time by phase", make=partial(_phases, role="tuned")),
        Item("Section 6", "the method on real ROMIO", "this machine", ["real"], _real),
    )
