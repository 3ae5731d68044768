"""Each configuration's newest campaign, judged against its earlier ones."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from varimap.analyses.selection import selected
from varimap.analyses.watch.campaigns import History, campaign_numbers
from varimap.analyses.wording import percent, spoken
from varimap.counting import counted
from varimap.figures.axes import setting_text, shown
from varimap.models.changes.latest import judge
from varimap.tables.runs import Layout, Runs

RISK = 0.01
"""Of a false alarm in one check, however many series it has."""


class Case(NamedTuple):
    name: str
    state: str
    """`passed`, `failed` or `skipped`."""
    message: str


def watched_metrics(layout: Layout) -> list[str]:
    """Those with a direction. Wall time holds set-up too, so it counts only if it is alone."""
    ranked = [name for name, metric in layout.metrics.items() if metric.better]
    return [name for name in ranked if name != "seconds"] or ranked


class Watch:
    """One metric of a table that holds one system, and no campaign after the one to judge."""

    def __init__(self, table: Runs, metric: str, campaign: str) -> None:
        runs = selected(table, campaign="all")[0]
        self.layout, self.metric, self.campaign = runs.layout, metric, campaign
        moment = campaign_numbers(runs.frame)
        # A baseline that the user names may have begun later.
        moment = np.where(runs.frame["campaign"] == campaign, len(moment), moment)
        self.history = History(runs, metric, moment)

    def __len__(self) -> int:
        return len(self.history.settings)

    def cases(self, risk: float, tolerance: float) -> Iterator[Case]:
        settings = self.history.settings
        records = settings.to_dict("records") if len(settings.columns) else [{}] * len(self)
        for series, setting in enumerate(records):
            name = spoken(self.metric)
            name += f" at {setting_text(setting, self.layout.factors)}" if setting else ""
            yield Case(name, *self._judged(series, risk, tolerance))

    def _judged(self, series: int, risk: float, tolerance: float) -> tuple[str, str]:
        points, metric = (
            self.history.points[self.history.rows(series)],
            self.layout.metrics[self.metric],
        )
        if points["campaign"].iloc[-1] != self.campaign:
            return "skipped", "it has no value in this campaign"
        values, errors = points["value"].to_numpy(), points["error"].to_numpy()
        sign = 1 if metric.better == "lower" else -1
        # The newest value may be 0, as a rate is when nothing got through.
        relative = values[:-1].min(initial=1) > 0
        if relative:
            floored = np.maximum(values, 1e-300)
            scaled, errors = np.log(floored), np.minimum(errors, floored) / floored
            margin = sign * np.log1p(sign * tolerance)
        else:
            scaled, margin = values, tolerance * abs(np.median(values[:-1]))
        verdict = judge(sign * scaled, errors**2, risk, margin)
        if np.isnan(verdict.limit):
            return "skipped", "there are too few earlier campaigns to judge by"
        back = np.exp if relative else np.asarray
        usual, limit = (
            float(back(min(sign * v, 700) if relative else sign * v)) for v in verdict[:2]
        )
        now, was, most = (shown(value, metric.unit) for value in (values[-1], usual, limit))
        earlier = counted(verdict.baseline, "earlier campaign")
        text = f"{now}, against {was} in {earlier} (limit {most})"
        if not verdict.streak:
            return "passed", text
        size = f" by {percent(abs(values[-1] / usual - 1))}" if relative else ""
        since = f", since {points['campaign'].iloc[-verdict.streak]}" * (verdict.streak > 1)
        return "failed", f"worse{size}{since}: {text}"
