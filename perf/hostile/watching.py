"""`changes` and `varimap check`: false steps and alarms, and real ones found."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from hostile.base import Figure, analysed, case, table
from varimap import find_changes
from varimap.analyses.watch.regressions import RISK, Watch, shared_terms
from varimap.models.changes.latest import Terms, judge, pooled_scatter


def wandering(random, size, correlation):
    """Logarithms whose standard deviation is 5%."""
    shocks = random.normal(0, 0.05 * np.sqrt(1 - correlation**2), size + 100)
    return lfilter([1], [1, -correlation], shocks)[100:]


def nights(random, count, series=1, runs=8, between=0.1, together=False):
    """Costs by night, series and run. Runs scatter by 2%."""
    level = random.lognormal(0, between, (count, 1 if together else series, 1))
    return level * random.lognormal(0, 0.02, (count, series, runs))


def history(costs, late=False, fixed=None):
    """With `fixed`, the metric is a rate."""
    night, series, run = np.indices(costs.shape).reshape(3, -1)
    late = np.broadcast_to(late, costs.shape).ravel()
    frame = pd.DataFrame({"n": series, "block": run % 2, "campaign": night.astype(str)})
    frame["y"] = np.where(late, np.nan, costs.ravel() ** (-1.0 if fixed else 1))
    frame["status"] = np.where(late, "timeout", "ok")
    about = {"better": "higher", "fixed": fixed} if fixed else {"better": "lower"}
    return table(frame, ["n"], {"y": about})


def checked(costs, late=False, fixed=None, baseline=None):
    """The cases of the last night."""
    watch = Watch(history(costs, late, fixed), "y", str(len(costs) - 1), baseline)
    return list(watch.cases(shared_terms([watch]), 0.05))


def alarms(*given, **named):
    return any(each.state == "failed" for each in checked(*given, **named))


def changes(*given, **named):
    tables = analysed(history(*given, **named), method="changes").tables
    return tables["changes"]


@case(trials=400, quick=20)
def steps_in_noise(trials):
    random = np.random.default_rng(1)
    for correlation, size in [(0, 100), (0.5, 100), (0.9, 100), (0.9, 30), (0.9, 365)]:
        found = [find_changes(np.exp(wandering(random, size, correlation))) for _ in range(trials)]
        truth = f"{size} points, neighbours correlated by {correlation}"
        # In a short series a slow swing can have the very shape of a step.
        most = 0.04 if size >= 100 else None
        yield Figure(truth, "a false step", np.mean(list(map(bool, found))), trials, at_most=most)
    for correlation, step in [(0, 0.07), (0.5, 0.15), (0.9, 0.2)]:
        series = (wandering(random, 100, correlation) for _ in range(trials))
        found = [find_changes(np.exp(each + step * (np.arange(100) >= 50))) for each in series]
        share = np.mean([any(abs(cut - 50) <= 5 for cut in cuts) for cuts in found])
        truth = f"a step of {step:.0%} in 5% of noise, correlated by {correlation}"
        yield Figure(truth, "found", share, trials, at_least=0.9)


@case(trials=100, quick=3)
def bad_runs_over_time(trials):
    random = np.random.default_rng(2)
    shape, later = (30, 1, 10), np.arange(30)[:, None, None] >= 15

    def trial(slow=0, late=0, faster=0):
        costs = nights(random, 30, runs=10, between=0.03) * (1 - faster * later)
        costs *= 1 + 9 * (random.random(shape) < slow)
        return changes(costs, random.random(shape) < late)

    share = np.mean([len(trial(slow=0.05, late=0.05)) > 0 for _ in range(trials)])
    yield Figure("5% of runs are slow and 5% time out", "a false change", share, trials, None, 0.08)
    for truth, settings in {
        "15% faster, but a quarter time out": {"late": 0.25 * later},
        "15% faster, but 12% of runs are 10 times slower": {"slow": 0.12 * later},
    }.items():
        found = [set(trial(faster=0.15, **settings)["verdict"]) for _ in range(trials)]
        better, worse = (np.mean([word in each for each in found]) for word in ("better", "worse"))
        yield Figure(truth, "a change called better", better, trials, at_most=0.05)
        yield Figure(truth, "a change called worse", worse, trials, at_least=0.9)


def median_alarms(costs):
    """The test of the medians alone, without the tables, which is quick enough for many weeks."""
    logs = np.log(costs).transpose(1, 0, 2)
    medians, variances = np.median(logs, axis=2), logs.var(axis=2) * np.pi / 2 / logs.shape[2]
    terms = Terms(RISK, len(logs), pooled_scatter(medians[:, :-1]))
    return any(
        judge(*each, terms, np.log(1.05)).streak for each in zip(medians, variances, strict=True)
    )


@case(trials=1000, quick=20)
def first_week(trials):
    random = np.random.default_rng(3)
    for truth, alarm, count, settings in [
        ("nights scatter by 10%", alarms, trials // 10, {}),
        ("nights scatter by 10%, medians only", median_alarms, trials, {}),
        ("nights scatter by 25%, medians only", median_alarms, trials, {"between": 0.25}),
        ("the same in 8 series", median_alarms, 2 * trials, {"between": 0.25, "series": 8}),
        (
            "nights scatter by 15%, 8 series as one, medians only",
            median_alarms,
            trials // 2,
            {"between": 0.15, "series": 8, "together": True},
        ),
    ]:
        weeks = (nights(random, 7, **settings) for _ in range(count))
        share = np.mean([any(alarm(week[:n]) for n in range(2, 8)) for week in weeks])
        yield Figure(truth, "any false alarm in the first week", share, count, at_most=0.02)


@case(trials=100, quick=4)
def slowdowns(trials):
    random = np.random.default_rng(4)

    def slower(night, times, **settings):
        costs = nights(random, night, **settings)
        costs[-1, 0] *= times
        return alarms(costs)

    def spoilt(slow=0, late=0):
        costs = nights(random, 10, runs=25, between=0.02)
        last = np.arange(10)[:, None, None] == 9
        costs *= np.where(last, np.where(np.arange(25) < 25 * slow, 100 / 12, 100 / 140), 1)
        return alarms(costs, last & (np.arange(25) < 25 * late), "work")

    def creeping():
        return alarms(nights(random, 30, between=0.02) * 1.01 ** np.arange(30)[:, None, None])

    for truth, trial in {
        "1% slower each night for 30, nights scatter by 2%": creeping,
        "3 times slower on night 3, nights scatter by 10%": lambda: slower(3, 3),
        "the same in one of 8 series": lambda: slower(3, 3, series=8),
        "15% slower on night 15, nights scatter by 2%": lambda: slower(15, 1.15, between=0.02),
        "rates of 140 with 12% at 12, after a steady 100": lambda: spoilt(slow=0.12),
        "faster, but a fifth time out": lambda: spoilt(late=0.2),
    }.items():
        yield Figure(truth, "an alarm", np.mean([trial() for _ in range(trials)]), trials, 0.95)


@case(trials=400, quick=10)
def sound_nights(trials):
    random = np.random.default_rng(5)

    def usual(count, slow=0, late=0, baseline=None):
        costs = nights(random, count, series=3)
        costs *= 1 + 3 * (random.random(costs.shape) < slow)
        return alarms(costs, random.random(costs.shape) < late, baseline=baseline)

    def steadier():
        costs = nights(random, 10, runs=25, between=0.02)
        costs[:-1] *= np.where(random.random((9, 1, 25)) < 0.12, 100 / 12, 100 / 140)
        return alarms(costs, fixed="work")

    def wanders():
        level = np.exp(wandering(random, 40, 0.9))[:, None, None]
        return alarms(nights(random, 40, between=0) * level)

    for truth, trial in {
        "night 40, neighbours correlated by 0.9": wanders,
        "night 20, nights scatter by 10%": lambda: usual(20),
        "night 20, against the first": lambda: usual(20, baseline="0"),
        "night 4, 5% of runs slow and 5% retried": lambda: usual(4, 0.05, 0.05),
        "night 20, 5% of runs slow and 5% retried": lambda: usual(20, 0.05, 0.05),
        "a steady 100, after rates of 140 with 12% at 12": steadier,
    }.items():
        share = np.mean([trial() for _ in range(trials)])
        yield Figure(truth, "a false alarm", share, trials, at_most=0.02)


CASES = [steps_in_noise, bad_runs_over_time, first_week, slowdowns, sound_nights]
