"""What a `tuning` analysis says and shows."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.tuning import evaluation_figures, figures
from varimap.analyses.tuning.problem import Problem
from varimap.analyses.tuning.recommending import BAD_RUNS
from varimap.analyses.tuning.settings import BLACK_BOX, HYBRID
from varimap.analyses.tuning.verification import FILE
from varimap.analyses.wording import bad_runs, listed, percent, spoken
from varimap.counting import counted
from varimap.figures.axes import setting_text, shown, shown_apart
from varimap.figures.prediction import predicted_against_measured
from varimap.figures.views import Surface
from varimap.models.collective.two_phase import PHASES
from varimap.study.statistic import statistic_name, statistic_unit

_LEVEL = 0.9


class Report:
    def __init__(self, problem: Problem, folder: Folder, findings: Findings) -> None:
        self.problem, self.folder, self.findings = problem, folder, findings
        self.settings, self.factors = problem.settings, problem.layout.factors
        metric, statistic = problem.layout.metric(self.settings.metric), self.settings.statistic
        of = " " if statistic in ("mean", "median") else " of "
        self.name = f"{statistic_name(statistic)}{of}{spoken(metric)}"
        self.unit = statistic_unit(statistic, problem.layout.metrics[metric].unit)
        self.points, self.numbers = folder.read("recommended"), folder.read("numbers")

    def write(self) -> None:
        for sentence in (*self._passed_over(), *self._still_failing()):
            self.findings.say(sentence)
        self._recommendations()
        self._next_steps()
        self._accuracy()
        if self.folder.has("phases"):
            self._phases()
        for warning in self.folder.facts("evaluation_warnings"):
            self.findings.warn(warning)
        if self.folder.has("evaluation"):
            self._evaluation()

    def _passed_over(self) -> Iterator[str]:
        if not self.folder.has("passed_over"):
            return
        table, names = self.folder.read("passed_over"), list(self.factors)
        # The factors come first, though a clash may have renamed them.
        points = table.iloc[:, : len(names)].set_axis(names, axis=1)
        row = table.sort_values("failure_risk", ascending=False, kind="stable").iloc[0]
        where, setting = self._texts(points, int(str(row.name)))
        if row["reason"] != BAD_RUNS:
            why = f"its slow runs bring it to {shown(row['long_run'], self.unit)} by total time"
        elif row["failed"] + row["timed_out"]:
            why = f"it {bad_runs(row['tried'], row['failed'], row['timed_out'])}"
        else:
            why = f"settings like it failed or timed out in {percent(row['failure_risk'])} of runs"
        others = f" The best-looking setting is passed over for {len(table):,} problems in all."
        yield (
            f"{f'At {where}, ' if where else 'The setting '}{setting} is not recommended: {why}. "
            f"By the {self.name} of finished runs alone, {shown(row['prediction'], self.unit)}, "
            f"it would have won.{others * (len(table) > 1)}"
        )
        units = dict.fromkeys(["prediction", "long_run"], self.unit) | {"failure_risk": "%"}
        caption = "Settings that look best until their failed, timed-out and slow runs are counted."
        self.findings.table("passed_over", caption, units)

    def _still_failing(self) -> Iterator[str]:
        if (risks := self.numbers["failure_risk"]).any():
            where, _ = self._texts(self.points, int(risks.argmax()))
            yield (
                f"No setting is free of bad runs{f' at {where}' if where else ''}: expect "
                f"{percent(risks.max())} of runs to fail or time out even with the advice."
            )

    def _texts(self, points: pd.DataFrame, row: int) -> tuple[str, str]:
        """A point's problem, and its settings."""
        point: dict[Any, Any] = points.iloc[[row]].to_dict("records")[0]
        varying = [name for name in self.problem.describing if self.points[name].nunique() > 1]
        where, setting = (
            setting_text({name: point[name] for name in names}, self.factors)
            for names in (varying, self.settings.tune)
        )
        return where, setting

    def _recommendations(self) -> None:
        numbers, findings, tune = self.numbers, self.findings, self.settings.tune
        gains = numbers["gain"].dropna()
        sure = ~numbers["within_noise"].fillna(True).astype(bool)
        # The example is a typical gain: the largest is the likeliest to be wrong.
        ranked = numbers["gain"].fillna(0)[sure | (not sure.any())].sort_values(kind="stable")
        row = int(ranked.index[len(ranked) // 2])
        if len(numbers) > 1 and len(gains):
            findings.say(
                f"Tuning {listed(tune)} gains more than the noise for {sure.sum():,} of "
                f"{counted(len(gains), 'problem')}. The median predicted gain over the default is "
                f"{percent(gains.median())}."
            )
        findings.say(self._advice(row))
        if unset := [name for name in tune if name not in self.settings.default]:
            first = self.problem.defaults(self.problem.instances)[unset].to_dict("records")[0]
            findings.warn(
                f"Gains are over the first level, {setting_text(first, self.factors)}. "
                "Give `default` to compare with the settings that you use."
            )
        if outside := int(numbers["extrapolated"].sum()):
            findings.warn(
                f"The recommendation lies outside the measured region for "
                f"{counted(outside, 'problem')}; verify it before you rely on it."
            )
        units = dict.fromkeys(["prediction", "lower", "upper", "default"], self.unit)
        units |= dict.fromkeys(["long_run", "default_long_run"], self.unit)
        units |= dict.fromkeys(["gain_lower", "gain_upper"], "%")
        units |= dict.fromkeys(["failure_risk", "default_failure_risk"], "%")
        caption = f"The best settings for each problem, and the {self.name} with 90% intervals."
        findings.table("recommendations", caption, units | {"gain": "%"})
        if len(gains):
            findings.figure("gains", *figures.gains(self.points, numbers, tune, self.factors))

    def _advice(self, row: int) -> str:
        found, (where, best) = self.numbers.iloc[row], self._texts(self.points, row)
        value, low, high = shown_apart(list(found[["prediction", "lower", "upper"]]), self.unit)
        text = f"At {where}, use {best}" if where else f"Use {best}"
        text += f": the predicted {self.name} is {value}" + f" ({low} to {high})" * (low != high)
        if pd.isna(found["gain"]):
            return f"{text}."
        if found["gain"] == 0:
            return f"{text}. That is the default: no setting as reliable should do better."
        text += f", against {shown(found['default'], self.unit)} by default"
        gain, low, high = shown_apart(list(found[["gain", "gain_lower", "gain_upper"]]), "%")
        if pd.notna(found["gain_lower"]) and low != high:
            gain += f" ({low} to {high})"
        if (risk := found["default_failure_risk"]) > found["failure_risk"]:
            return (
                f"{text}. But the default fails or times out in {percent(risk)} of runs; with "
                f"the time that those took, the gain is {gain}."
            )
        doubt = " That is within the noise." if found["within_noise"] else ""
        by_mean = self.problem.sign * (found["prediction"] - found["default"])
        if by_mean >= 0:
            return f"{text}, a gain of {gain}.{doubt}"
        if self.problem.reads_two_ways:
            doubt = (
                " It is a loss if every run lasts equally long: give the metric `fixed: work` or "
                "`fixed: duration` to say which holds."
            )
        return f"{text}. But by total time, slow runs included, the gain is {gain}.{doubt}"

    def _next_steps(self) -> None:
        path = "/".join(self.folder.path.parts[-3:])
        if self.folder.facts("verifiable"):
            self.findings.say(f"To measure the gain, run: varimap run {path}/{FILE}")
        elif not self.problem.layout.measured and (self.numbers["gain"] != 0).any():
            self.findings.warn(
                "These runs were imported, so there is no study that verifies the gain. Measure "
                "the advice beside the default before you rely on it."
            )
        if self.folder.has("advice"):
            self.findings.table(
                "advice",
                f"Ready to use: point ROMIO_HINTS at a hints file in {path}, and run a setstripe "
                "line on the output folder before any file is made in it.",
            )

    def _accuracy(self) -> None:
        accuracy, findings = self.folder.facts("accuracy"), self.findings
        own = accuracy[HYBRID if self.settings.hybrid else BLACK_BOX]
        off = shown(own["rmse"], self.unit)
        off = off if pd.isna(own["relative_error"]) else percent(own["relative_error"])
        if self.settings.hybrid:
            findings.say(
                f"The hybrid model, which learned from microbenchmarks alone, is off by {off} on "
                f"the application's runs; the black box, by "
                f"{percent(accuracy[BLACK_BOX]['relative_error'])} on held-out ones."
            )
        else:
            learner = self.folder.facts(f"search-{BLACK_BOX}")["pick"][0]
            learner = "AutoMap" if learner == "auto" else learner.replace("_", " ")
            findings.say(
                f"On held-out configurations the model ({learner}) is off by {off} on average, "
                f"and {percent(own['covered'])} lie within their 90% intervals."
            )
        self._doubts(own, accuracy[BLACK_BOX])
        self._checks()

    def _doubts(self, own: dict[str, Any], black_box: dict[str, Any]) -> None:
        choice, rival, findings = own["choice"], black_box["choice"], self.findings
        if self.settings.hybrid and own["relative_error"] > 0.5:
            findings.warn(
                "The microbenchmarks explain the application's time poorly, so the split by phase "
                "is a guess. Were both measured under the same conditions?"
            )
        if choice and rival and choice["model"] > max(2 * rival["model"], rival["model"] + 0.03):
            findings.warn(
                f"Among measured settings the hybrid chose {percent(choice['model'])} short of the "
                f"best, and the black box {percent(rival['model'])}. Leave out `hybrid` to take "
                "the black box's advice."
            )
        if choice and choice["instances"] >= 5 and choice["model"] >= choice["random"] > 0:
            findings.warn(
                "Among measured settings, the model's held-out predictions chose no better than "
                f"chance ({percent(choice['model'])} short of the best, against "
                f"{percent(choice['random'])}). Measure more before you follow its advice."
            )
        elif not self.settings.hybrid and own["r2"] <= 0:
            findings.warn(
                "The model predicts held-out configurations no better than their mean does, so "
                "trust only settings that were measured."
            )

    def _checks(self) -> None:
        checked, findings = self.folder.read("checked"), self.findings
        predicted, lower, upper, measured = checked.to_numpy().T
        surface = Surface(checked, {}, predicted, self.name, self.unit, lower, upper)
        drawing = predicted_against_measured(surface, measured, _LEVEL)
        findings.figure("held_out", *drawing, kind="prediction")
        findings.table(
            "learners",
            "Each learner's best setting, and its errors in folds that did not choose it.",
            {"rmse": self.unit, "relative_error": "%"},
        )

    def _phases(self) -> None:
        instances, times = self.points[self.problem.describing], self.folder.read("phase_times")
        self.findings.figure("phases", *figures.phases(instances, times, self.factors))
        units = dict.fromkeys([*PHASES, "total"], "s")
        self.findings.table("phases", "The hybrid model's time by phase.", units)

    def _evaluation(self) -> None:
        plan = self.settings.evaluate
        assert plan
        main = evaluation_figures.main_case(self.folder.read("evaluation"), plan)
        missed = main.set_index("approach")["shortfall"].dropna().drop("optimal", errors="ignore")
        if len(missed):
            size = plan.training[0]
            seen = f"{counted(size, 'setting')} of each problem" if size else "other problems alone"
            parts = [f"{name.replace('_', ' ')} {percent(missed[name])}" for name in missed.index]
            self.findings.say(
                f"Learning from {seen}, the choice falls short of the optimum by, on average: "
                f"{listed(parts)}."
            )
        self.findings.table(
            "evaluation",
            "Each way of choosing, by the settings learned from for each problem and the injected "
            "noise: means over problems and repeats.",
            {"shortfall": "%", "worse_than_default": "%"},
        )
        for name, drawing in evaluation_figures.drawings(self.folder, plan):
            self.findings.figure(name, *drawing)
