"""How an adaptive design went: what each round bought, and where its map is still unsure."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import beside
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.steered import adaptive_design_report
from varimap.analyses.steered.base import metric_of, settings_of, with_configurations
from varimap.analyses.steered.best_found import without_its_luck
from varimap.design.adaptive import FEWEST_TO_VALIDATE, ROUND, Adaptive
from varimap.design.configurations import Choice
from varimap.design.samples import SLOT
from varimap.errors import InputError
from varimap.models.maps.scales import Flags
from varimap.models.stats.groups import ratio
from varimap.tables.runs import Layout

if TYPE_CHECKING:
    from varimap.models.maps import AutoMap


class AdaptiveDesign(Analysis):
    """An adaptive design's error against the machine time spent, and where it is still unsure."""

    @classmethod
    def defaults(cls, layout: Layout) -> dict[str, dict[str, Any]]:
        adaptive = layout.steering and settings_of(layout).design.kind == "adaptive"
        return {"design": {}} if adaptive else {}

    def check(self, layouts: Mapping[str, Layout]) -> None:
        super().check(layouts)
        if not self.defaults(layouts[self.experiment]):
            raise InputError(f"'{self.experiment}' does not have an adaptive design")
        if self.campaign == "all":
            raise InputError("a design runs its course in one campaign; name it", key="campaign")

    def fit(self, inputs: Inputs, folder: Folder) -> None:
        layout = inputs.runs().layout
        choice = Choice(settings_of(layout), inputs.seed, Path())
        design, space = choice.design, choice.space
        assert isinstance(design, Adaptive)
        frame = with_configurations(self._tries(inputs), choice.names)
        slots = frame.groupby(SLOT)["seconds"].max()
        tried = frame.drop_duplicates(SLOT[0]).set_index(SLOT[0]).sort_index()
        metric, ids = metric_of(layout, design.metric), list(tried.index)
        samples = design.samples(frame, metric, layout.steering["keys"])
        values = design.values(samples, ids)
        if not np.isfinite(values).any():
            raise NotEnoughData("No configuration has enough good runs for the statistic.")
        seconds, numbers = slots.groupby(level=0).sum().to_numpy(), tried[ROUND].to_numpy(int)
        measured: list[Any] = tried[choice.names].to_dict("records")
        by_id, rows = dict(zip(ids, measured, strict=True)), []
        standing = design.standing(space, samples, by_id, layout.metrics[metric])
        for number in np.unique(numbers):
            so_far = np.where(numbers <= number, values, np.nan)
            row = {
                "round": number,
                "configurations": (numbers <= number).sum(),
                "failed": np.isnan(values[numbers <= number]).sum(),
                "seconds": seconds[numbers <= number].sum(),
            }
            if design.goal:
                row["best"] = next(so_far[n] for n in standing.order if numbers[n] <= number)
            else:
                row["error"] = design.cross_validated_error(space, measured, so_far)
            rows.append(row)
        folder.write("rounds", pd.DataFrame(rows))
        chosen = pd.DataFrame({"round": numbers, "measured": values})
        order = np.argsort(numbers, kind="stable")
        if design.goal:
            chosen = chosen.assign(long_run=standing.long_run, failure_risk=standing.risks)
            order = standing.order
        folder.write("chosen", beside(tried[choice.names], chosen).iloc[order])
        if (good := np.isfinite(values)).sum() < FEWEST_TO_VALIDATE:
            return
        from varimap.models.maps import AutoMap

        candidates = design.candidates(space)
        X = candidates.encoded(measured)[good]
        model = AutoMap(range(len(candidates.numeric), X.shape[1]), space.seed).fit(X, values[good])
        _keep_unsure(choice, design, model, measured, good, folder)
        if design.goal:
            known, best = list(tried.index[good]), int(good[: order[0]].sum())
            again = without_its_luck(design, samples, known, model.held_out_, best)
            folder.keep_facts("again", again)

    def _tries(self, inputs: Inputs) -> pd.DataFrame:
        """The design's runs on one system, with those that failed: they cost time too."""
        good, every = inputs.runs().frame, inputs.tables[self.experiment].frame
        last = good.iloc[good["started"].argmax()]
        if good["system"].nunique() > 1:
            inputs.warnings.append(
                f"Each system has its own design. This is that of {last['system']}; choose "
                "another with `where`."
            )
        frame = pd.concat([good, every[every["status"] != "ok"]], ignore_index=True)
        here = (frame["system"] == last["system"]) & (frame["campaign"] == last["campaign"])
        return pd.DataFrame(frame[here & frame[ROUND].notna()])

    def plot(self, folder: Folder, findings: Findings) -> None:
        adaptive_design_report.Report(folder, findings).write()


def _keep_unsure(
    choice: Choice,
    design: Adaptive,
    model: "AutoMap",
    measured: list[Any],
    good: Flags,
    folder: Folder,
) -> None:
    """The map's 90% interval at each candidate that was not measured, and would probably run."""
    from varimap.models.maps.acquisition import chance_of_working

    space, count = choice.space, len(good)
    candidates = design.candidates(space)
    X, numeric = candidates.encoded([*measured, *design.choose(space)]), len(candidates.numeric)
    seen = set(map(tuple, X[:count]))
    new = np.array([tuple(row) not in seen for row in X[count:]])
    works = chance_of_working(candidates.in_unit_cube(X), numeric, good)[count:] >= 0.5
    folder.keep_facts("avoided", (new & ~works).sum())
    if not (asked := np.flatnonzero(new & works)).size:
        return
    prediction = model.predict(X[count + asked])
    lower, upper = model.predict_interval(X[count + asked], 0.9).T
    doubt = ratio(upper - lower, 2 * np.abs(prediction))
    table = pd.DataFrame({"prediction": prediction, "lower": lower, "upper": upper, "doubt": doubt})
    points = choice.columns({str(n): each for n, each in enumerate(design.choose(space))})[0]
    order = {None: -doubt, "min": lower, "max": -upper}[design.goal]
    ranked = np.argsort(order, kind="stable")
    folder.keep("unsure-points", points.iloc[asked[ranked]])
    folder.write("unsure", beside(points.iloc[asked], table).iloc[ranked])
