"""What a model of a metric does about the tries that failed or timed out."""

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations, Tally
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.wording import bad_runs
from varimap.figures.axes import setting_text
from varimap.models.maps.scales import LogCube
from varimap.models.stats.groups import Floats, ratio
from varimap.models.stats.long_run import charged
from varimap.tables.points import level_texts, point_numbers
from varimap.tables.runs import Runs

RISK = "failure_risk"
_NEIGHBOURS = 8


def with_bad_runs_charged(tries: Runs, metric: str) -> Runs:
    """The good runs, and each bad one as if it had finished with its `charged` value.

    A bad run is left out if the metric has no direction, or its configuration no finished run.
    """
    frame, better = tries.frame, tries.layout.metrics[metric].better
    kept = (frame["status"] == "ok").to_numpy(dtype=bool)
    if better and not kept.all():
        configurations = Configurations(tries)
        kept = kept | (configurations.runs(metric) > 0)[configurations.of_run]
        values = charged(configurations.tries(metric), better)
        frame = frame.assign(**{metric: values}).assign(status="ok")
    return Runs(frame[kept].reset_index(drop=True), tries.layout)


def seconds_a_finished_run(configurations: Configurations) -> Floats:
    """The machine time that one result costs, with the tries that gave none."""
    tries, tally = configurations.tries("seconds"), configurations.tally
    return tries.groups(tries.values).mean * ratio(tally.tried, tally.tried - tally.bad)


def keep_bad_runs(tries: Runs, folder: Folder) -> None:
    """For `state_bad_runs` and `with_risk`."""
    if (tries.frame["status"] != "ok").any():
        configurations = Configurations(tries)
        columns = {**configurations.tally._asdict(), RISK: configurations.risks}
        folder.keep("tried-points", configurations.points)
        folder.keep("tried-counts", pd.DataFrame(columns))


def state_bad_runs(folder: Folder, findings: Findings, charged_metric: str | None = None) -> None:
    """Call it first. Name the metric if the model saw `with_bad_runs_charged`."""
    if not folder.has("tried-counts"):
        return
    counts, factors = folder.read("tried-counts"), folder.layout.factors
    tally = Tally(*(counts[name].to_numpy() for name in Tally._fields))
    text = f"The job {bad_runs(*(int(each.sum()) for each in tally))}"
    if len(counts) > 1:
        worst = int(np.argmax(tally.bad / tally.tried))
        point = folder.read("tried-points").iloc[[worst]].to_dict("records")[0]
        own = bad_runs(*(int(each[worst]) for each in tally))
        text += f"; at {setting_text(point, factors)}, it {own}"
    if charged_metric and folder.layout.metrics[charged_metric].better:
        how = (
            "Each counts below as no better than its configuration's worst run, or its time limit."
        )
    else:
        how = "What follows describes only the runs that finished."
    findings.say(f"{text}. {how}")


def with_risk(answers: pd.DataFrame, folder: Folder, points: pd.DataFrame) -> pd.DataFrame:
    """Where any run was bad, adds the share to expect: that of the nearest configuration tried.

    Of several that are equally near, the worst counts.
    """
    if not folder.has("tried-counts"):
        return answers
    from scipy.spatial import KDTree

    tried, risks = folder.read("tried-points"), folder.read("tried-counts")[RISK].to_numpy()
    columns = [np.zeros(len(tried) + len(points))]
    for name, factor in folder.layout.factors.items():
        if name not in points or tried[name].nunique() < 2:
            continue
        if factor.categorical:
            texts = pd.Series([*level_texts(tried[name]), *level_texts(points[name])])
            columns += list(pd.get_dummies(texts).to_numpy(dtype=float).T)
        else:
            known = tried[name].to_numpy(dtype=float, na_value=np.nan)
            numbers = np.append(known, point_numbers(points[name], may_be_empty=True))[:, None]
            scale = LogCube(known[np.isfinite(known), None])
            columns.append(np.nan_to_num(scale(numbers)[:, 0], nan=-1))
    known, asked = np.split(np.column_stack(columns), [len(tried)])
    distances, rows = KDTree(known).query(asked, list(range(1, min(_NEIGHBOURS, len(known)) + 1)))
    nearest = distances <= np.min(distances, axis=1, keepdims=True) + 1e-9
    return answers.assign(**{RISK: (risks[rows] * nearest).max(axis=1, initial=0)})
