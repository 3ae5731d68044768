"""`causes` in a study: the diagnosis, the study that would prove it, and that one's verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.causes import answers, findings, trial_study
from varimap.analyses.causes.confirming import (
    AVOID,
    FEWEST_PAIRS,
    WORTH_A_TRIAL,
    Trial,
    remedies_for,
    remedy_words,
)
from varimap.analyses.causes.diagnosis import Diagnosis
from varimap.analyses.causes.explanation import seen_in
from varimap.analyses.causes.kinds import kind_of
from varimap.analyses.configurations import group_numbers
from varimap.analyses.result import Result
from varimap.analyses.wording import bad_runs
from varimap.measure.environment import user_environment
from varimap.measure.named_files import inputs_named
from varimap.study.experiment import MeasuredExperiment
from varimap.study.remedy import SWITCH, Remedy
from varimap.tables.runs import Runs


def _vitals(inputs: Inputs) -> pd.DataFrame | None:
    return inputs.tables[inputs.analysis.experiment].beside.get("vitals")


def _experiment(inputs: Inputs) -> MeasuredExperiment | None:
    found = inputs.source and inputs.source.study.experiments[inputs.analysis.experiment]
    return found if isinstance(found, MeasuredExperiment) else None


def _bad_runs(tries: pd.DataFrame) -> Iterator[str]:
    failed, late = (int((tries["status"] == word).sum()) for word in ("failed", "timeout"))
    if failed or late:
        yield f"It {bad_runs(len(tries), failed, late)}. The shares are of the others alone."


def of_a_study(metric: str | None, own_remedy: Remedy | None, inputs: Inputs) -> Result:
    runs = inputs.runs()
    diagnosis = Diagnosis(runs, runs.schema.metric(metric), _vitals(inputs), inputs.seed)
    result = diagnosis.result()
    result.warnings += _bad_runs(inputs.tries().frame)
    first_cause, diagnosis = next(iter(diagnosis.leading["cause"]), ""), diagnosis.of_the_rest
    experiment, source, found = _experiment(inputs), inputs.source, diagnosis.found
    leading = diagnosis.leading.query(f"share >= {WORTH_A_TRIAL}")
    if not (experiment and source and len(leading)) or SWITCH in runs.schema.factors:
        return result
    cause = leading["cause"].iloc[0]
    example = findings.example_of(found, cause)
    named = inputs_named(experiment.command or "", str(source.folder), user_environment())
    remedies = remedies_for(found, cause, example, named)
    if own_remedy:
        remedies = [own_remedy.model_dump(exclude_defaults=True)]
    on_slurm = any("partition" in job for job in inputs.jobs.get(inputs.analysis.experiment, []))
    for remedy in [each for each in remedies if on_slurm or AVOID not in each][:1]:
        name = inputs.analysis.experiment
        if text := trial_study.confirming_study(found, cause, example, remedy, source, name):
            result.files[trial_study.FILE] = text
            result.say(
                f"No experiment has tested this. `{trial_study.FILE}`, in this analysis's "
                f"folder, tests {kind_of(cause).words}, with {remedy_words(remedy)} in a random "
                "half of its runs."
            )
            if inputs.destination and cause == first_cause:
                path = "/".join([*inputs.destination.parts[-3:], trial_study.FILE])
                result.answers = answers.with_proof(result.answers, path)
    return result


def of_a_trial(cause: str, metric: str | None, inputs: Inputs) -> Result:
    """The shares are those of the runs without the remedy."""
    runs, vitals = inputs.runs(), _vitals(inputs)
    frame, metric = runs.frame, runs.schema.metric(metric)
    factors = {name: factor for name, factor in runs.schema.factors.items() if name != SWITCH}
    if group_numbers(frame, list(factors)).any():
        raise NotEnoughData("A remedy is judged at one configuration; choose it with `where`.")
    schema = runs.schema.model_copy(update={"factors": factors})
    remedied = frame[SWITCH].astype(str).str.lower().isin(["true", "1"])
    diagnosis = Diagnosis(
        replace(runs, frame=frame[~remedied], schema=schema), metric, vitals, inputs.seed
    )
    seen = seen_in(Runs(frame, schema), vitals).assign(value=frame[metric])
    seen = seen.set_axis(group_numbers(frame, ["block", "replicate"]).tolist())
    halves = [seen[side.to_numpy()].dropna(subset="value") for side in (~remedied, remedied)]
    without, treated = halves[0].align(halves[1], join="inner", axis=0)
    if len(without) < FEWEST_PAIRS or not without.index.is_unique:
        raise NotEnoughData(f"To judge a remedy takes {FEWEST_PAIRS} pairs of good runs.")
    remedy: dict[str, Any] = {}
    if experiment := _experiment(inputs):
        avoided = {AVOID: node} if (node := trial_study.avoided_node(experiment)) else {}
        remedy = (
            experiment.remedy.model_dump(exclude_defaults=True) if experiment.remedy else avoided
        )
    shares = diagnosis.overall.set_index("cause")["share"]
    trial = Trial(cause, float(shares.get(cause, 0)), remedy, without, treated)
    about, tries = schema.metrics[metric], inputs.tries().frame
    verdict = trial.verdict(diagnosis.rng, better=about.better)
    bad = (tries["status"] != "ok").groupby(tries[SWITCH]).sum()
    if verdict == "confirmed" and bad.iloc[-1] > bad.iloc[0]:  # its slow runs may be the lost ones
        verdict = "undecided"
    if verdict in ("confirmed", "refuted"):
        diagnosis.mark(cause, verdict)
    result = diagnosis.result()
    result.findings.insert(0, trial.sentence(verdict, about.unit))
    result.answers = answers.after_trial(result.answers, result.findings[0], verdict)
    result.warnings += _bad_runs(tries)
    return result
