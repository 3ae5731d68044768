"""Whether `compare`, `summary` and `varimap compare` side with what many runs would give."""

import numpy as np
import pandas as pd

from hostile.base import Figure, analysed, case, table
from hostile.truths import TRUTHS, clean
from varimap.models.stats import sequential

TIME = {"y": {"unit": "s", "better": "lower"}}
DIFFERENT = ("better", "worse")


def two_sides(old, new, metrics=TIME, **columns):
    """Each side's runs have the shape (blocks, runs in a block)."""
    side, block, _ = np.indices((2, *old.shape)).reshape(3, -1)
    values = np.ravel([old, new])
    frame = pd.DataFrame({"code": np.array(["a", "b"])[side], "block": block, "y": values})
    return table(frame.assign(**columns), ["code"], metrics)


def verdict_on(runs, between="code"):
    tables = analysed(runs, method="compare", between=between).tables
    return tables["comparison"]["verdict"].item()


def share(trials, happens):
    random = np.random.default_rng(0)
    return np.mean([happens(random) for _ in range(trials)], axis=0)


@case(trials=200, quick=6)
def bad_runs(trials):
    for status, seconds in (("timeout", 200), ("timeout", np.nan), ("failed", 1)):

        def wins(random, status=status, seconds=seconds):
            old, new = clean(random, (2, 4, 10))
            bad = np.r_[np.zeros(40, dtype=bool), random.random(40) < 0.25]
            runs = two_sides(old, 0.85 * new, status=np.where(bad, status, "ok"))
            runs.frame["seconds"] = np.where(bad, seconds, runs.frame["y"])
            runs.frame.loc[bad, "y"] = np.nan
            tables = analysed(runs, method="summary").tables
            listed = "b" in set(tables["shortlist"]["code"])
            return verdict_on(runs) == "better", listed

        ending = {200: "time out", 1: "fail"}.get(seconds, "time out at an unknown limit")
        for measure, value in zip(("better", "shortlisted"), share(trials, wins), strict=True):
            yield Figure(f"15% faster, but a quarter {ending}", measure, value, trials, at_most=0)


@case(trials=400, quick=12)
def slow_rates(trials):
    for fixed in (None, "work"):

        def wins(random, fixed=fixed):
            old, new = clean(random, (2, 4, 10))
            new *= np.where(random.random(new.shape) < 0.12, 0.12, 1.4)
            metrics = {"y": {"better": "higher", "fixed": fixed}}
            return verdict_on(two_sides(old, new, metrics)) == "better"

        what = f"rates of 140 with 12% at 12, against 100; fixed: {fixed or 'not said'}"
        yield Figure(what, "better", share(trials, wins), trials, at_most=0.05)


@case(trials=400, quick=12)
def power(trials):
    def found(random):
        old, new = clean(random, (2, 4, 10))
        return verdict_on(two_sides(old, 0.85 * new)) == "better"

    yield Figure("15% faster, 3% noise, 40 runs", "better", share(trials, found), trials, 0.95)


@case(trials=200, quick=4)
def equal_sides(trials):
    for name, truth in TRUTHS.items():

        def differs(random, truth=truth):
            return verdict_on(two_sides(*truth(random, (2, 4, 10)))) in DIFFERENT

        # Sides that each drift their own way do differ while they are measured.
        most = None if name == "drift" else 0.07
        value = share(trials, differs)
        yield Figure(name, "equal sides called different", value, trials, at_most=most)


@case(trials=300, quick=10)
def nights(trials):
    """Nights differ by 5%, and the runs of one night by 3%."""

    def last_night(random, count, slowdown):
        levels = np.exp(0.05 * random.normal(size=count))
        levels[-1] *= slowdown
        night, block, _ = np.indices((count, 3, 5)).reshape(3, -1)
        frame = pd.DataFrame({"campaign": [f"night-{n:02}" for n in night], "block": block})
        frame["started"] = pd.to_datetime(night, unit="D", utc=True)
        frame["y"] = levels[night] * clean(random, night.shape)
        return verdict_on(table(frame, [], TIME, campaigns=count), "campaign")

    for count in (4, 12):
        value = share(trials, lambda random, n=count: last_night(random, n, 1) in DIFFERENT)
        yield Figure(f"{count} like nights", "called different", value, trials, at_most=0.05)
    value = share(trials, lambda random: last_night(random, 12, 1.5) == "worse")
    yield Figure("the twelfth night is half as slow again", "worse", value, trials, 0.95)


def race(old, new):
    """The verdict and the pairs that it took, looking as often as `varimap compare` does."""
    times = np.column_stack([old, new])
    for count in range(1, len(times) + 1):
        looks = count % (1 + count // 25) == 0
        if looks and (verdict := sequential.verdict(times[:count], 0.05)) != "too few runs":
            return verdict, count
    return "too few runs", len(times)


@case(trials=400, quick=12)
def two_commands(trials):
    """A race has 250 pairs at most: a minute, at a tenth of a second a run."""

    def wins(random, at_random):
        old, new = clean(random, (2, 250)) / 1000
        slow = random.random(250) < 1 / 8 if at_random else np.arange(250) % 8 == 7
        return race(old, new * np.where(slow, 5, 0.7))[0] == "better"

    for which, at_random in (("every eighth", False), ("one in eight at random", True)):
        value = share(trials, lambda random, at_random=at_random: wins(random, at_random))
        yield Figure(f"0.07 s, {which} 0.5 s, against 0.1 s", "better", value, trials, None, 0.05)
    value = share(trials, lambda random: race(*clean(random, (2, 250)))[0] in DIFFERENT)
    yield Figure("equal commands", "called different", value, trials, at_most=0.05)

    def is_found_soon(random):
        verdict, pairs = race(*clean(random, (2, 250)) * [[1], [0.85]])
        return verdict == "better" and pairs <= 30

    yield Figure("15% faster", "better in 30 pairs", share(trials, is_found_soon), trials, 0.95)


CASES = [bad_runs, slow_rates, power, equal_sides, nights, two_commands]
