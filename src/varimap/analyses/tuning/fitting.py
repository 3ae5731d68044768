"""The steps that fit the models and publish their tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from varimap.analyses.base import Inputs, NotEnoughData
from varimap.analyses.configurations import beside
from varimap.analyses.folder import Folder
from varimap.analyses.tuning import black_box, evaluation, soundness
from varimap.analyses.tuning.advice import write_advice
from varimap.analyses.tuning.black_box import BOUNDS, BlackBox
from varimap.analyses.tuning.hybrid import HybridModel, keep_term
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import Model, Models, Recommendations, recommend
from varimap.analyses.tuning.settings import BLACK_BOX, HYBRID
from varimap.analyses.tuning.verification import write_study
from varimap.counting import counted


def search_terms(problem: Problem, inputs: Inputs, folder: Folder, terms: Sequence[str]) -> None:
    soundness.require_enough(problem)
    for term in terms:
        before = len(inputs.warnings)
        own = term == BLACK_BOX
        data = black_box.data_of(problem) if own else keep_term(problem, inputs, folder, term)
        black_box.search(data, problem.settings.competitors(), problem.seed, folder, term)
        folder.keep_facts(f"warnings-{term}", inputs.warnings[before:])  # a part's would be lost


def publish(problem: Problem, inputs: Inputs, folder: Folder, terms: Sequence[str]) -> None:
    problem.save(folder)
    learners = [row for term in terms for row in folder.facts(f"search-{term}")["learners"]]
    folder.write("learners", pd.DataFrame(learners))
    models = Models.of(problem, folder)
    model, found = models.stated, recommend(problem, models, problem.instances)
    if found.points.empty:
        raise NotEnoughData("`where` allows no setting for any problem.")
    folder.write("recommendations", beside(found.points, found.numbers))
    if len(found.passed_over):
        folder.write("passed_over", found.passed_over)
    folder.keep("numbers", found.numbers)
    folder.keep("recommended", found.points)
    warnings = [each for term in terms for each in folder.facts(f"warnings-{term}")]
    warnings += [*soundness.cautions(problem), *found.warnings]
    if without := len(found.points) - len(found.defaults):
        warnings.append(
            f"The default fails or lies outside `where` for {counted(without, 'problem')}, "
            "which therefore show no gain."
        )
    if len(found.defaults) and (outside := int(model.extrapolates(found.defaults).sum())):
        warnings.append(
            f"The default lies outside the measured region for {counted(outside, 'problem')}, so "
            "the gain over it is a guess. Measure the default too."
        )
    if isinstance(model, HybridModel):
        _publish_phases(model, found, folder)
        warnings += model.gaps(pd.concat([found.points, found.defaults]))
    inputs.warnings += [each for each in dict.fromkeys(warnings) if each not in inputs.warnings]
    advice = write_advice(problem, found.points, folder.path)
    if len(advice.columns):
        folder.write("advice", beside(found.points[problem.describing], advice))
    verifiable = inputs.source and write_study(problem, found, inputs.source, folder.path)
    folder.keep_facts("verifiable", bool(verifiable))


def _publish_phases(model: HybridModel, found: Recommendations, folder: Folder) -> None:
    sides = {"default": found.defaults, "recommended": found.points}
    points = pd.concat(sides).sort_index(level=1, kind="stable")
    phases = model.phases(points.reset_index(drop=True))
    phases["total"] = phases.sum(axis=1)
    phases.insert(0, "settings", points.index.get_level_values(0))
    folder.write("phases", beside(points, phases))
    folder.keep("phase_times", phases.assign(row=points.index.get_level_values(1)))


def publish_held_out(problem: Problem, folder: Folder) -> None:
    models: dict[str, Model] = {BLACK_BOX: BlackBox(problem, folder)}
    if problem.settings.hybrid:
        models[HYBRID] = HybridModel(problem, folder)
    facts = {}
    for name, model in models.items():
        table = model.held_out
        numbers = table[["prediction", *BOUNDS]].assign(measured=problem.values[table["row"]])
        errors = black_box.errors(numbers["measured"].to_numpy(), table["prediction"].to_numpy())
        covered = numbers["measured"].between(numbers["lower"], numbers["upper"]).mean()
        choice = evaluation.held_out_choice(problem, table)
        facts[name] = errors | {"covered": covered, "choice": choice}
    # The last is the one that recommends.
    folder.write("held_out", beside(problem.points.iloc[table["row"]], numbers))
    folder.keep("checked", numbers)
    folder.keep_facts("accuracy", facts)


def publish_evaluation(problem: Problem, inputs: Inputs, folder: Folder) -> list[str]:
    """Gives its warnings."""
    settings, role = problem.settings, "evaluate.against"
    before = len(inputs.warnings)
    truth = Problem.of(settings, inputs, role) if role in settings.experiments() else problem
    hybrid = HybridModel(problem, folder) if settings.hybrid else None
    pick = black_box.kept_pick(folder, BLACK_BOX)
    trials = evaluation.Trials(problem.judged, truth.judged, pick, hybrid)
    table = trials.table()
    folder.write("evaluation", evaluation.summarised(table))
    instances = truth.instances.iloc[table["instance"]]
    folder.write("trials", beside(instances, table.drop(columns="instance")))
    folder.keep("trial_numbers", table)
    folder.keep("speedups", trials.speedups())
    folder.keep("judged", truth.instances.assign(**{".row": range(len(truth.instances))}))
    warnings = inputs.warnings[before:]
    if unknown := int((np.isnan(trials.default) & trials.judged).sum()):
        warnings.append(
            f"The default was not measured for {counted(unknown, 'problem')} of the evaluation, "
            "which therefore have a shortfall but no speedup."
        )
    return warnings
