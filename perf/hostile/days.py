"""`bad_days`: days, patterns and changes named where none was planted, and planted ones found."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from hostile.base import Figure, analysed, case, table

MONDAY = pd.Timestamp("2024-01-01", tz="UTC")
SIZES = [(1, 60), (4, 120), (12, 60), (1, 365), (4, 30), (12, 365)]
"""Configurations and days."""


def lasting(random, shape, correlation):
    noise = random.normal(size=(*shape[:-1], shape[-1] + 100))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)[..., 100:]


def plain(random, size, correlation=0.0):
    """Logarithms of cost. Runs scatter by 5%, and whole days by 3%."""
    return random.normal(0, 0.05, size) + 0.03 * lasting(random, size[1:], correlation)


def drifting(random, size):
    return plain(random, size) + np.linspace(0, 0.3, size[1])


TRUTHS = {
    "plain noise": plain,
    "skewed runs and days": lambda random, size: (
        random.exponential(0.08, size) + random.exponential(0.05, size[1])
    ),
    "days correlated by 0.8": lambda random, size: (
        random.normal(0, 0.04, size) + 0.08 * lasting(random, size[1:], 0.8)
    ),
    "runs and days scatter by 20%": lambda random, size: (
        random.normal(0, 0.2, size) + 0.2 * lasting(random, size[1:], 0.5)
    ),
    "a drift of 35%": drifting,
    "a step of 50%": lambda random, size: (
        plain(random, size) + 0.4 * (np.arange(size[1]) >= size[1] // 2)
    ),
    "one run in 30 takes twice as long": lambda random, size: (
        plain(random, size) + 0.7 * (random.random(size) < 1 / 30) * (size[0] > 1)
    ),
}


def history(costs, hours=9, failed=False, *, rate=False):
    """A run for each configuration (row) and day (column), from a Monday on."""
    series, day = np.indices(costs.shape).reshape(2, -1)
    hours, failed = (np.broadcast_to(each, costs.shape).ravel() for each in (hours, failed))
    frame = pd.DataFrame(
        {
            "app": [f"a{n}" for n in series],
            "y": np.where(failed, np.nan, (1 + series) * np.exp(costs.ravel() * (1 - 2 * rate))),
            "started": MONDAY + pd.to_timedelta(24 * day + hours, "h"),
            "status": np.where(failed, "failed", "ok"),
        }
    )
    return table(frame, ["app"], {"y": {"better": "higher" if rate else "lower"}})


def found(costs, hours=9, failed=False, *, rate=False, **settings):
    return analysed(history(costs, hours, failed, rate=rate), method="bad_days", **settings).tables


def date(day):
    return f"{MONDAY + pd.Timedelta(days=int(day)):%Y-%m-%d}"


@case(trials=240, quick=6)
def nothing_planted(trials):
    random = np.random.default_rng(1)
    for truth, draw in [*TRUTHS.items(), ("one run in 10 fails", plain)]:
        named, patterns, days = [], [], 0
        for n in range(trials):
            size = SIZES[n % 6]
            failed = random.random(size) < 0.1 * ("fails" in truth and size[0] > 1)
            tables = found(draw(random, size), random.integers(24, size=size[1]), failed)
            named.append(len(tables["bad_days"]))
            patterns.append(len(tables["patterns"]) > 0)
            days += size[1]
        yield Figure(truth, "any bad day", np.mean(np.array(named) > 0), trials, at_most=0.1)
        yield Figure(truth, "days called bad", sum(named) / days, days, at_most=0.003)
        yield Figure(truth, "any pattern", np.mean(patterns), trials, at_most=0.05)


@case(trials=100, quick=2)
def hourly_runs(trials):
    random = np.random.default_rng(5)
    for truth, drift in {
        "hours correlated by 0.95": 0,
        "the same, with a drift of 65%": 0.5,
    }.items():
        days, patterns = [], []
        for n in range(trials):
            hours = 24 * (14, 56)[n % 2]
            costs = 0.08 * lasting(random, (1, hours), 0.95) + random.exponential(0.03, (2, hours))
            costs += np.linspace(0, drift, hours)
            tables = found(costs, -23 * np.arange(hours))
            days.append(len(tables["bad_days"]) > 0)
            patterns.append(len(tables["patterns"]) > 0)
        truth = f"a run every hour, {truth}"
        yield Figure(truth, "any bad day", np.mean(days), trials, at_most=0.1)
        yield Figure(truth, "any pattern", np.mean(patterns), trials, at_most=0.05)


@case(trials=200, quick=2)
def planted_days(trials):
    random, size = np.random.default_rng(2), (8, 120)
    for truth, (series, days, times, least) in {
        "all 8 are 1.5 times as slow for a day": (8, 1, 1.5, 0.95),
        "all 8 are 1.25 times as slow for a day": (8, 1, 1.25, None),
        "3 of 8 are twice as slow for a day": (3, 1, 2, 0.95),
        "all 8 are 1.5 times as slow for a week": (8, 7, 1.5, 0.9),
        "1 of 8 is twice as slow for 5 days": (1, 5, 2, 0.9),
    }.items():
        right = []
        for n in range(trials):
            costs, first = plain(random, size, 0.5), random.integers(size[1] - days + 1)
            costs[:series, first : first + days] += np.log(times)
            tables = found(costs, rate=n % 2)
            spans = set(zip(tables["spells"]["start"], tables["spells"]["end"], strict=True))
            right.append(
                (date(first), date(first + days - 1)) in spans
                if days > 1
                else date(first) in set(tables["bad_days"]["day"])
            )
        yield Figure(truth, "found, to the day", np.mean(right), trials, at_least=least)


@case(trials=200, quick=2)
def planted_patterns(trials):
    random, size = np.random.default_rng(3), (8, 182)
    weekday = np.arange(size[1]) % 7
    for truth, when in {
        "Tuesdays cost 10% more, for half a year": "Tuesdays",
        "weekends cost 10% less": "Saturdays and Sundays",
        "Tuesdays cost 20% more in 1 of 8": "Tuesdays",
        "01:00 to 03:59 costs 10% more": "01:00 to 03:59",
    }.items():
        right, held = [], []
        times = 0.9 if "less" in truth else 1.2 if "20%" in truth else 1.1
        for _ in range(trials):
            hours = random.integers(24, size=size)
            inside = {"T": weekday == 1, "S": weekday > 4, "0": np.isin(hours, (1, 2, 3))}[when[0]]
            inside = inside & (np.arange(8)[:, None] < (1 if "1 of 8" in truth else 8))
            rows = found(drifting(random, size) + np.log(times) * inside, hours)["patterns"]
            rows = rows[rows["when"] == when]
            right.append(len(rows) > 0)
            if "1 of 8" not in truth:
                held += list((rows["lower"] <= times) & (times <= rows["upper"]))
        yield Figure(truth, "found, with its exact times", np.mean(right), trials, at_least=0.9)
        if held:
            yield Figure(truth, "its interval held", np.mean(held), len(held), at_least=0.9)


@case(trials=100, quick=2)
def before_and_after(trials):
    random, size = np.random.default_rng(4), (4, 57)
    for truth, draw in TRUTHS.items():
        if "step" in truth:
            continue
        held, alarms, sure = [], [], []
        for _ in range(trials):
            costs = draw(random, size)
            rows = found(costs, before_after=date(28))["before_after"]
            held += list((rows["lower"] <= 1) & (rows["upper"] >= 1))
            alarms.append(rows["verdict"].isin(["better", "worse"]).any())
            costs[:, 28:] += np.log(1.2)
            sure += list(found(costs, before_after=date(28))["before_after"]["verdict"] == "worse")
        truth = f"28 days a side, {truth}"
        yield Figure(truth, "the 95% interval held", np.mean(held), trials, at_least=0.92)
        yield Figure(truth, "any of 4 said to change", np.mean(alarms), trials, at_most=0.07)
        least = 0.9 if "plain" in truth else None
        yield Figure(truth, "20% worse, found", np.mean(sure), trials, at_least=least)


CASES = [nothing_planted, hourly_runs, planted_days, planted_patterns, before_and_after]
