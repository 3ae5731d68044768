"""Runs the evaluation, and adds its sentence, tables and figures to the result."""

import numpy as np

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import beside
from varimap.analyses.result import Result
from varimap.analyses.tuning.evaluation import Trials, summarised
from varimap.analyses.tuning.evaluation_figures import add_figures, main_case
from varimap.analyses.tuning.model import TuningModel
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.settings import BLACK_BOX, Evaluation
from varimap.analyses.wording import listed, percent
from varimap.counting import counted


def add_evaluation(result: Result, model: TuningModel, plan: Evaluation, inputs: Inputs) -> None:
    problem, role, earlier = model.problem, "evaluate.against", len(inputs.warnings)
    try:
        truth = problem
        if role in problem.settings.experiments():
            truth = Problem.of(problem.settings, inputs, role)
        trials = Trials(problem.judged, truth.judged, model.picks[BLACK_BOX], model.hybrid)
        table = trials.table()
    except NotEnoughData as reason:  # the recommendations stand without an evaluation
        result.warn(str(reason))
        return
    # What was left out of the other experiment is said here, after the warnings on the advice.
    result.warnings += inputs.warnings[earlier:]
    if unknown := int((np.isnan(trials.default) & trials.judged).sum()):
        result.warn(
            f"The default was not measured for {counted(unknown, 'problem')} of the evaluation, "
            "which therefore have a shortfall but no speedup."
        )
    means = summarised(table)
    missed = main_case(means, plan).set_index("approach")["shortfall"]
    if len(missed := missed.dropna().drop("optimal", errors="ignore")):
        size = plan.training[0]
        seen = f"{counted(size, 'setting')} of each problem" if size else "other problems alone"
        parts = [f"{name.replace('_', ' ')} {percent(missed[name])}" for name in missed.index]
        result.say(
            f"Learning from {seen}, the choice falls short of the optimum by, on average: "
            f"{listed(parts)}."
        )
    result.add_table(
        "evaluation",
        means,
        "Each way of choosing, by the settings learned from for each problem and the injected "
        "noise: means over problems and repeats.",
        {"shortfall": "%", "worse_than_default": "%"},
    )
    instances = truth.instances.iloc[table["instance"]]
    result.add_table("trials", beside(instances, table.drop(columns="instance")))
    result.details["trial_numbers"] = table  # for the collective I/O paper
    add_figures(result, trials, table)
