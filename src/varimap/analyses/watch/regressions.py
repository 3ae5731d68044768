"""Each configuration's newest campaign, judged against its earlier ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from varimap.analyses.alarms import Alarm, Case, factor_texts
from varimap.analyses.selection import selected
from varimap.analyses.watch.campaigns import History, campaign_numbers
from varimap.analyses.watch.commits import between
from varimap.analyses.wording import bad_runs, percent, spoken
from varimap.counting import counted
from varimap.figures.labels import setting_text, shown_apart
from varimap.models.changes.latest import (
    REMEMBERED,
    Judgement,
    Terms,
    creep,
    judge,
    judge_against,
    pooled_scatter,
    rebased,
    streak_of_excess,
)
from varimap.models.stats.groups import Floats, Ints
from varimap.tables.runs import Runs, TableSchema

RISK = 0.01
"""The chance of a false alarm in one check, however many series it has."""
_TOO_SOON = "cannot tell yet"


def watched_metrics(schema: TableSchema) -> list[str]:
    """The metrics with a direction. Wall time includes set-up, so it is only a last resort."""
    ranked = [name for name, metric in schema.metrics.items() if metric.better]
    return [name for name in ranked if name != "seconds"] or ranked


class Watch:
    """One metric of a table that holds one system, and no campaign after the one to judge."""

    def __init__(
        self, table: Runs, metric: str, campaign: str, baseline: str | None = None
    ) -> None:
        tries = selected(table, campaign="all", with_bad=True)[0]
        self.schema, self.metric, self.campaign = tries.schema, metric, campaign
        self.baseline, self.about = baseline, tries.schema.metrics[metric]
        self.sign = 1 if self.about.better == "lower" else -1
        moment = campaign_numbers(tries.frame)
        # A baseline that the user names may have begun later.
        moment = np.where(tries.frame["campaign"] == campaign, len(moment), moment)
        self.history = history = History(tries, metric, moment)
        self.labels = history.points["campaign"].to_numpy()
        self.values, self.errors = (history.points[n].to_numpy() for n in ("value", "error"))
        self.bad_or_slow = history.bad + history.slow()
        """How many of each point's tries were bad or slow."""

    def __len__(self) -> int:
        return len(self.history.settings)

    def earlier_logs(self) -> list[Floats]:
        earlier = (
            self.values[part][self.labels[part] != self.campaign] for part in self.history.parts
        )
        return [np.log(values[values > 0]) for values in earlier]

    def cases(
        self, terms: Terms, tolerance: float, acknowledged: Sequence[Alarm] = ()
    ) -> Iterator[Case]:
        settings, history = self.history.settings, self.history
        records = settings.to_dict("records") if len(settings.columns) else [{}] * len(self)
        now = self.labels == self.campaign
        earlier = int(self.bad_or_slow[~now].sum()), int(history.tried[~now].sum())
        for part, setting in zip(history.parts, records, strict=True):
            name = spoken(self.metric)
            name += f" at {setting_text(setting, self.schema.factors)}" if setting else ""
            if self.labels[part][-1] != self.campaign or np.isnan(self.values[part][-1]):
                yield Case(name, "skipped", "it has no value in this campaign")
                continue
            system, labels = history.points["system"].iloc[part.start], self.labels[part].tolist()
            accepted = [
                alarm
                for alarm in acknowledged
                if alarm.is_about(system, self.metric, setting) and alarm.since in labels
            ]
            if covering := [alarm for alarm in accepted if alarm.until not in labels[:-1]]:
                alarm = covering[-1]
                yield Case(name, "passed", f"worse since {alarm.since}, acknowledged: {alarm.why}")
                continue
            case = self._by_median(name, part, terms, tolerance, accepted)
            if case.state != "failed":
                others = earlier[0], earlier[1] - int(history.tried[part][:-1].sum())
                rest = part
                if (
                    accepted
                    and self.bad_or_slow[first := part.start + labels.index(accepted[-1].since)]
                ):
                    rest, others = slice(first, part.stop), (0, 0)
                case = self._by_total(name, rest, terms, tolerance, others) or case
            if case.since is not None:
                alarm = Alarm(system, self.metric, factor_texts(setting), case.since, self.campaign)
                case = case._replace(alarm=alarm)
            yield case

    def _commits(self, part: slice, before: str, after: str) -> str:
        points = self.history.points.iloc[part].set_index("campaign")
        where = between(*points["commit"][[before, after]]) if "commit" in points else ""
        return f", {where}" * bool(where)

    def _by_median(
        self, name: str, part: slice, terms: Terms, tolerance: float, accepted: list[Alarm]
    ) -> Case:
        known = np.isfinite(self.values[part])
        values, errors, labels = (x[part][known] for x in (self.values, self.errors, self.labels))
        if len(values) < 2 or (self.baseline is not None and self.baseline not in labels):
            return Case(name, "skipped", f"{_TOO_SOON}: there is no earlier campaign to judge by")
        # The newest value may be 0, as a rate is when nothing got through.
        sign, relative = self.sign, values[:-1].min() > 0
        if relative:
            floored = np.maximum(values, 1e-300)
            scaled, errors = np.log(floored), np.minimum(errors, floored) / floored
            margin, unit = sign * np.log1p(sign * tolerance), 1.0
        else:
            scaled, unit = values, float(np.abs(values[:-1]).mean())
            margin = tolerance * abs(np.median(values[:-1]))
        places = {label: place for place, label in enumerate(labels)}
        named, costs, level = places.get(self.baseline), sign * scaled, slice(0, 0)
        for alarm in accepted:
            if {alarm.since, alarm.until} <= places.keys():
                level = slice(places[alarm.since], places[alarm.until] + 1)
                costs = rebased(costs, level, named)

        def judged(margin: float) -> Judgement:
            given = costs, errors**2, terms, margin, unit
            return judge(*given) if named is None else judge_against(named, *given)

        verdict = judged(margin)
        is_rebased = bool(level.start) and verdict.baseline >= len(costs) - level.start
        if is_rebased and verdict.streak:
            # The acknowledged level rests on few campaigns, and has their error.
            widening = np.sqrt(1 + 1 / (level.stop - level.start))
            reach = verdict.limit - verdict.usual
            verdict = judged(reach * widening) if reach > margin * 1.001 else verdict
        back = np.exp if relative else np.asarray
        usual, limit = (
            float(back(min(sign * v, 700) if relative else sign * v)) for v in verdict[:2]
        )
        now, was, most = shown_apart([values[-1], usual, limit], self.about.unit)
        moved = is_rebased or (named is not None and named < level.start)
        source = "as acknowledged" if moved else f"in {self._earlier(verdict)}"
        text = f"{now}, against {was} {source} (limit {most})"
        if verdict.streak and self._costs_nothing(part, verdict):
            return Case(name, "passed", f"no worse over all its runs, though its median is {text}")
        if verdict.streak:
            size = f" by {percent(abs(values[-1] / usual - 1))}" if relative else ""
            since = f", since {labels[-verdict.streak]}" * (verdict.streak > 1)
            first = labels[-verdict.streak]
            since += self._commits(part, self.baseline or labels[-verdict.streak - 1], first)
            return Case(name, "failed", f"worse{size}{since}: {text}", since=first)
        if self.baseline is None and (crept := creep(costs[level.start :], terms, margin)):
            now, was = shown_apart([values[-1], float(back(sign * crept[0]))], self.about.unit)
            over = counted(crept[1], "campaign")
            over += self._commits(part, labels[-crept[1]], labels[-1])
            text = f"worse little by little over {over}: {now}, from {was}"
            return Case(name, "failed", text, since=labels[-1])
        looks_worse = bool(sign * scaled[-1] > verdict.usual + margin)
        if verdict.early and (looks_worse or verdict.limit > verdict.usual + 2 * margin):
            why = "too few campaigns show how far they scatter"
            return Case(name, "skipped", f"{_TOO_SOON}, as {why}: {text}", looks_worse)
        return Case(name, "passed", text)

    def _costs_nothing(self, part: slice, verdict: Judgement) -> bool:
        """Whether the total time is no worse than before, as when slow runs have gone."""
        rows = np.arange(part.start, part.stop)[np.isfinite(self.values[part])]
        before = rows[: -verdict.streak][-verdict.baseline :]
        if self.baseline is not None:
            before = rows[self.labels[rows] == self.baseline]
        if not self.bad_or_slow[before].any():
            return False
        return bool((self.sign * (self._total(rows[-1:]) - self._total(before)) <= 0).any())

    def _total(self, rows: Ints) -> Floats:
        """The median of these campaigns' long-run values. One old hang would inflate a mean."""
        totals = [self.sign * self.history.overall(slice(row, row + 1)) for row in rows]
        ranked = np.sort(np.nan_to_num(totals, nan=np.inf, posinf=np.inf), axis=0)
        return np.asarray(self.sign * ranked[(len(rows) - 1) // 2])

    def _earlier(self, verdict: Judgement) -> str:
        if self.baseline is None:
            return counted(verdict.baseline, "earlier campaign")
        return f"campaign {self.baseline}"

    def _by_total(
        self, name: str, part: slice, terms: Terms, tolerance: float, others: tuple[int, int]
    ) -> Case | None:
        """A failure, if surely more runs than before were bad, or were slow and the total suffers.

        What a run that timed out would have cost is not known, so no gain makes up for it.
        """
        history, rows = self.history, np.arange(part.start, part.stop)
        if not self.bad_or_slow[rows[-1]] or len(rows) < 2:
            return None
        if self.baseline is not None:
            # If the baseline had no bad or slow run, leave out the campaigns from the first later
            # one that had any, so that they do not pass for normal.
            named = self.labels[rows] == self.baseline
            if not named.any():
                return None
            since = np.cumsum(self.bad_or_slow[rows] * (np.cumsum(named) > 0))
            rows = rows[
                named | (rows == rows[-1]) | (since == 0) | self.bad_or_slow[rows][named].any()
            ]
        risk, tried = terms.risk / terms.series / 2, history.tried[rows]
        failing = streak_of_excess(history.bad[rows], tried, risk, others)
        streak = streak_of_excess(self.bad_or_slow[rows], tried, risk, others) or failing
        if not streak:
            return None
        last, before = rows[-1], rows[:-streak][-REMEMBERED:]
        now, was = self._total(rows[-1:]), self._total(before)
        costly = not (self.sign * (now - was) <= tolerance * np.abs(was)).any()
        if not costly and not failing:
            return None
        point = history.points.iloc[last]
        counts = int(tried[-1]), int(point["failed"]), int(point["timed_out"])
        causes = [f"it {bad_runs(*counts)}"] if history.bad[last] else []
        if slow := self.bad_or_slow[last] - history.bad[last]:
            causes.append(f"{slow:,} of {counted(counts[0], 'run')} were far slower than the rest")
        has_size = costly and was[0] > 0 and np.isfinite(now[0])
        size = f" by {percent(abs(now[0] / was[0] - 1))}" if has_size else ""
        since_label = f", since {self.labels[rows[-streak]]}" * (streak > 1)
        first = self.labels[rows[-streak]]
        since_label += self._commits(part, self.labels[before[-1]], first)
        usual = f"{self.bad_or_slow[before].sum():,} of {history.tried[before].sum():,} before"
        text = (
            f"worse{size} over all its runs{since_label}: {' and '.join(causes)}, against {usual}"
        )
        return Case(name, "failed", text, since=first)


def shared_terms(watches: Sequence[Watch]) -> Terms:
    logs = [each for watch in watches for each in watch.earlier_logs()]
    return Terms(RISK, max(len(logs), 1), pooled_scatter(logs))
