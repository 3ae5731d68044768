"""The study that switches a remedy on in a random half of further runs."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from varimap.analyses.causes.confirming import AVOID, Remedy
from varimap.analyses.causes.explanation import Explanation
from varimap.analyses.causes.findings import Example
from varimap.analyses.follow_up import follow_up_study, listed_experiment
from varimap.benchmarks.registry import BENCHMARKS
from varimap.design.configurations import Choice
from varimap.study.experiment import MeasuredExperiment
from varimap.study.loading import StudyFile
from varimap.study.remedy import SWITCH

FILE = "confirm.yaml"
_PAIRS, _BLOCKS = 40, 4


def confirming_study(
    found: Explanation, cause: str, example: Example, remedy: Remedy, source: StudyFile, name: str
) -> Callable[[Path], str] | None:
    """Its text, given the folder that it is saved in. None if the remedy cannot be applied."""
    experiment = source.study.experiments[name]
    assert isinstance(experiment, MeasuredExperiment)
    settable = Choice(experiment, source.study.seed, source.folder).names
    point = found.points.iloc[[example.number] * 2]
    rows = point[settable].assign(**{SWITCH: [False, True]})
    keys = listed_experiment(source, name, rows) | {"repeat": {"runs": _PAIRS, "blocks": _BLOCKS}}
    keys.pop("budget", None)
    how = f"varimap run {FILE}"
    if node := remedy.get(AVOID):
        if not (launch := _avoiding(node, keys, experiment, source.folder)):
            return None
        keys |= launch
        nodes = int(found.seen["nodes"].iloc[example.rows].max()) if "nodes" in found.seen else 1
        how = f"salloc --nodes={nodes + 1} --nodelist={shlex.quote(node)} {how}"
    else:
        keys["remedy"] = remedy
    reported = point.drop(columns=[*settable, "system", "campaign"], errors="ignore")
    first = next(iter(reported.to_dict("records")), {})
    where = " and ".join(f"`{key}` == {value!r}" for key, value in first.items())
    analysis = {"method": "causes", "metric": found.metric, "confirm": cause}
    analysis |= {"where": where} if where else {}
    heading = f"Tests a cause by a remedy in a random half of the runs: {how}"
    return follow_up_study(source, "confirm", heading, {"trial": keys}, {"proof": analysis})


def _avoiding(
    node: str, keys: dict[str, Any], experiment: MeasuredExperiment, folder: Path
) -> dict[str, Any]:
    """Keys with which srun takes the node in one half of the runs, and leaves it in the other."""
    benchmark = experiment.benchmark and BENCHMARKS.find(experiment.benchmark, folder)
    if experiment.each_node or experiment.container or (benchmark and not benchmark.mpi):
        return {}
    flags = f"{f'--exclude={node}'!r} if {SWITCH} else {f'--nodelist={node}'!r}"
    launch = {
        "derived": keys.get("derived", {}) | {"node_choice": flags},
        "launcher_args": f"{keys.get('launcher_args', '')} {{node_choice}}".strip(),
    }
    if experiment.command and "{launcher}" not in experiment.command:
        launch["command"] = f"{{launcher}} bash -c {shlex.quote(experiment.command)}"
    return launch


def avoided_node(experiment: MeasuredExperiment) -> str:
    return experiment.derived.get("node_choice", "").partition("=")[2].partition("'")[0]
