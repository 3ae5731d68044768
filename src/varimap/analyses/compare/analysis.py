"""Two campaigns, two systems or two levels of a factor, configuration by configuration."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import model_validator

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.compare.findings import labelled, state_verdicts, tabulate
from varimap.analyses.compare.sentences import SIDES, Sentences
from varimap.analyses.compare.sides import PAIR, RISK, Pair, Sides
from varimap.analyses.configurations import Configurations, beside
from varimap.analyses.result import Result
from varimap.analyses.watch.campaigns import campaign_order
from varimap.analyses.wording import listed, spoken
from varimap.errors import InputError, unknown
from varimap.figures.labels import level_text, levels_of
from varimap.study.fields import Names, Tolerance
from varimap.study.statistic import SPREADS, Statistic, statistic_name, statistic_unit
from varimap.study.units import Value, quantity
from varimap.tables.runs import Runs, TableSchema


class Compare(Analysis):
    """The ratio between two campaigns, systems or levels, with its interval and a verdict."""

    between: str = "campaign"
    """`campaign`, `system`, or a factor."""
    baseline: Value | None = None
    """The level to compare against. Left out: the campaign before the candidate, or the first."""
    candidate: Value | None = None
    """The level to judge. Left out: the latest campaign, or every other level."""
    match: Names | None = None
    """The factors held equal. Left out: all, except those that a level of `between` fixes."""
    metric: str | None = None
    """The metric to compare. Left out: the experiment's first."""
    statistic: Statistic = "mean"
    """`mean`, `median`, a quantile such as `p90`, `std` or `cv`."""
    tolerance: Tolerance = 0.05
    """`no different` means surely within this share of the baseline."""

    report_section = "speed"

    @model_validator(mode="before")
    @classmethod
    def _see_every_campaign(cls, written: Any) -> Any:
        if isinstance(written, Mapping) and written.get("between", "campaign") == "campaign":
            return {"campaign": "all", **written}
        return written

    quick_up_to = 1000

    @classmethod
    def defaults(cls, schema: TableSchema) -> dict[str, dict[str, Any]]:
        counts = {"campaign": schema.campaigns, "system": schema.systems}
        return {f"{name}s": {"between": name} for name, count in counts.items() if count > 1}

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        schema = schemas[self.experiment]
        schema.metric(self.metric)
        known = ["campaign", "system", *schema.factors]
        for key, names in (("between", [self.between]), ("match", self.match or [])):
            for name in names:
                if name not in known:
                    raise InputError(unknown("factor", name, known), key=key)
        if self.between in (self.match or []):
            raise InputError(f"'{self.between}' is what differs between the sides", key="match")
        if self.between == "campaign" and self.campaign != "all":
            raise InputError("name the campaigns as `baseline` and `candidate`", key="campaign")
        if self.statistic in ("min", "max", "iqr"):
            cause = f"'{self.statistic}' has no interval; use mean, std, cv or a quantile"
            raise InputError(cause, key="statistic")
        if self.baseline is not None and self.baseline == self.candidate:
            raise InputError("it is the same as the baseline", key="candidate")

    def run(self, inputs: Inputs) -> Result:
        from varimap.analyses.compare.figure import ratio_chart  # loads Matplotlib
        from varimap.analyses.compare.judging import judged  # loads scipy.stats
        from varimap.analyses.compare.other_campaigns import OtherCampaigns

        tries = inputs.tries()
        schema, metric = tries.schema, tries.schema.metric(self.metric)
        matched, configurations = self._matched(tries), Configurations(tries)
        frame = tries.frame.assign(**{RISK: configurations.risks[configurations.of_run]})
        pairs = list(self._pairs(frame, inputs.tables[self.experiment].frame))
        sides = self._sides(pairs, matched, tries, metric)
        by_campaign = self.between == "campaign"
        others = OtherCampaigns(pairs, sides, matched, tries) if by_campaign else None
        numbers, confidence = judged(sides, self.statistic, self.tolerance, others)
        for place, side in enumerate(SIDES):
            numbers.insert(place, side, [getattr(pairs[n], side) for n in sides.points[PAIR]])

        result, points = Result(), sides.points[matched]
        table = beside(points, numbers)
        result.add_table("comparison", table)
        unmatched = [name for name in schema.factors if name not in (*matched, self.between)]
        if alongside := [name for name in unmatched if frame[name].nunique(dropna=False) > 1]:
            result.warn(f"The sides differ in {listed(alongside)} as well.")
        what = f"{statistic_name(self.statistic)} {'of ' * (self.statistic in SPREADS)}"
        sentences = Sentences(self.between, what + spoken(metric), self.tolerance, confidence)
        rows = labelled(numbers, points, self.between, schema)
        state_verdicts(result, rows, sentences, has_blocks=bool(frame["block"].notna().any()))
        if chart := ratio_chart(rows, sentences):
            result.add_figure("ratios", *chart)
        unit = statistic_unit(self.statistic, schema.metrics[metric].unit)
        tabulate(result, table, sentences.what, unit)
        return result

    def _sides(self, pairs: list[Pair], matched: list[str], tries: Runs, metric: str) -> Sides:
        """Raises `NotEnoughData` unless some configuration was tried on both sides."""
        if not pairs and self.between == "campaign" and tries.frame["campaign"].nunique() > 1:
            raise NotEnoughData(
                "No system has both sides. The candidate is the latest campaign and the baseline "
                "the one before it, unless `candidate` and `baseline` name others."
            )
        if not pairs:
            raise NotEnoughData(f"There is only one {self.between}, so nothing to compare.")
        sides = Sides(pairs, self.between, matched, tries.schema, metric)
        if not (sides.tallies[0].tried.any() and sides.tallies[1].tried.any()):
            names = [level_text(level) for level in pairs[0][1:]]
            raise NotEnoughData(f"Of {listed(names)}, one has no runs.")
        if not any(each.count.any() for each in sides.finished):
            raise NotEnoughData(f"No run gave a value for {metric}.")
        if not (sides.tallies[0].tried * sides.tallies[1].tried).any():
            raise NotEnoughData("No configuration was measured on both sides; see the key `match`.")
        return sides

    def _matched(self, runs: Runs) -> list[str]:
        """The factors that are held equal on the two sides."""
        others = [name for name in runs.schema.factors if name != self.between]
        frame = runs.frame
        if self.match is None:
            if self.between in ("campaign", "system"):
                return others
            most = frame.groupby(self.between)[others].nunique(dropna=False).max()
            return [n for n in others if most[n] > 1 or frame[n].nunique(dropna=False) == 1]
        held = [name for name in others if name in (*self.match, "system", "campaign")]
        most = frame.groupby([self.between, *held], dropna=False)[others].nunique().max()
        if pooled := [name for name in others if most[name] > 1]:
            raise InputError(
                f"{listed(pooled)} would be pooled; add it or use `where`", key="match"
            )
        return held

    def _pairs(self, frame: pd.DataFrame, tried: pd.DataFrame) -> Iterator[Pair]:
        """`frame` has the rows to analyse. A level may be named if it is anywhere in `tried`."""
        if self.between not in tried:
            return
        levels = levels_of(tried[self.between])
        baseline = _level(self.baseline, levels, "baseline")
        candidate = _level(self.candidate, levels, "candidate")
        if self.between != "campaign":
            left = [each for each in levels_of(frame[self.between]) if each != candidate]
            baseline = left[0] if baseline is None and left else baseline
            for level in left if candidate is None else [candidate]:
                if baseline is not None and level != baseline:
                    yield Pair(frame, baseline, level)
            return
        for system, rows in frame.groupby("system"):
            order = campaign_order(tried[tried["system"] == system])
            last = order[-1] if candidate is None else candidate
            if last in order:
                good = set(rows["campaign"][rows["status"] == "ok"])
                earlier = [label for label in order[: order.index(last)] if label in good]
                first = earlier[-1] if baseline is None and earlier else baseline
                if first in order and first != last:
                    yield Pair(rows, first, last)


def _level(written: Value | None, levels: list[Any], key: str) -> Any:
    """The level that was meant. YAML reads the label 2026.10 as the number 2026.1."""
    if written is None:
        return None
    amount = quantity(written) if isinstance(written, str) else None

    def is_meant(level: Any) -> bool:
        if level == written or (amount and level == amount.value):
            return True
        if isinstance(written, bool) or isinstance(level, bool | np.bool_):
            return str(level).lower() == str(written).lower()
        try:
            return type(level) is not type(written) and float(level) == float(written)
        except ValueError:
            return False

    found = [level for level in levels if is_meant(level)]
    if len(found) > 1:
        raise InputError(f"{written} could be {' or '.join(map(str, found))}; quote it", key=key)
    if not found:
        raise InputError(unknown("level", str(written), map(str, levels)), key=key)
    return found[0]
