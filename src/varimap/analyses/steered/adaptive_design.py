"""How an adaptive design went: what each round bought, and where its map is still unsure."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.configurations import beside
from varimap.analyses.findings import Findings
from varimap.analyses.folder import Folder
from varimap.analyses.steered import adaptive_design_report
from varimap.analyses.steered.base import metric_of, settings_of, with_configurations
from varimap.design.adaptive import FEWEST_TO_VALIDATE, ROUND, Adaptive
from varimap.design.base import Space
from varimap.design.configurations import Choice
from varimap.design.samples import SLOT, Samples
from varimap.errors import InputError
from varimap.models.stats.groups import Floats, ratio
from varimap.tables.runs import Layout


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
        samples = Samples(frame, metric_of(layout, design.metric), layout.steering["keys"])
        values = design.values(samples, list(tried.index))
        if not np.isfinite(values).any():
            raise NotEnoughData("No configuration has enough good runs for the statistic.")
        seconds, numbers = slots.groupby(level=0).sum().to_numpy(), tried[ROUND].to_numpy(int)
        measured: list[Any] = tried[choice.names].to_dict("records")
        rows = []
        for number in np.unique(numbers):
            so_far = np.where(numbers <= number, values, np.nan)
            row = {
                "round": number,
                "configurations": (numbers <= number).sum(),
                "failed": np.isnan(values[numbers <= number]).sum(),
                "seconds": seconds[numbers <= number].sum(),
            }
            if design.goal:
                row["best"] = pd.Series(so_far).agg(design.goal)
            else:
                row["error"] = design.cross_validated_error(space, measured, so_far)
            rows.append(row)
        folder.write("rounds", pd.DataFrame(rows))
        chosen = pd.DataFrame({"round": numbers, "measured": values})
        chosen = beside(tried[choice.names], chosen)
        order = "measured" if design.goal else "round"
        folder.write(
            "chosen", chosen.sort_values(order, ascending=design.goal != "max", kind="stable")
        )
        if np.isfinite(values).sum() >= FEWEST_TO_VALIDATE:
            _keep_unsure(choice, design, space, measured, values, folder)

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
    space: Space,
    measured: list[Any],
    values: Floats,
    folder: Folder,
) -> None:
    """The map's 90% interval at each candidate that was not measured, and would probably run."""
    from varimap.models.maps import AutoMap
    from varimap.models.maps.acquisition import chance_of_working

    candidates, good, count = design.candidates(space), np.isfinite(values), len(values)
    X, numeric = candidates.encoded([*measured, *design.choose(space)]), len(candidates.numeric)
    seen = set(map(tuple, X[:count]))
    new = np.array([tuple(row) not in seen for row in X[count:]])
    works = chance_of_working(candidates.in_unit_cube(X), numeric, good)[count:] >= 0.5
    folder.keep_facts("avoided", (new & ~works).sum())
    if not (asked := np.flatnonzero(new & works)).size:
        return
    model = AutoMap(range(numeric, X.shape[1]), space.seed).fit(X[:count][good], values[good])
    prediction = model.predict(X[count + asked])
    lower, upper = model.predict_interval(X[count + asked], 0.9).T
    doubt = ratio(upper - lower, 2 * np.abs(prediction))
    table = pd.DataFrame({"prediction": prediction, "lower": lower, "upper": upper, "doubt": doubt})
    points = choice.columns({str(n): each for n, each in enumerate(design.choose(space))})[0]
    order = {None: -doubt, "min": lower, "max": -upper}[design.goal]
    ranked = np.argsort(order, kind="stable")
    folder.keep("unsure-points", points.iloc[asked[ranked]])
    folder.write("unsure", beside(points.iloc[asked], table).iloc[ranked])
