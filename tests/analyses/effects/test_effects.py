from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm
from support.analyses import analyse, runs_table

from varimap.analyses.effects.analysis import Effects
from varimap.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def grid(runs, **levels):
    frame = pd.DataFrame(product(*levels.values(), range(runs)), columns=[*levels, "replicate"])
    return frame.assign(noise=np.random.default_rng(0).normal(size=len(frame)))


def effects(frame, factors, response="mean", **settings):
    table = runs_table(frame, list(factors), {"y": {}})
    result = analyse(table, method="effects", **settings)
    rows = result.tables["effects"].query("response == @response")
    return rows.set_index("term"), result


def assert_matches(ours, model):
    theirs = anova_lm(model, typ=2)
    names = theirs.index.str.replace(r"C\((\w+)\)", r"\1", regex=True).str.replace(":", " × ")
    ours = ours.loc[names.str.replace("Residual", "residual")]
    np.testing.assert_allclose(ours[["sum_of_squares", "df", "f", "p"]], theirs, rtol=1e-6)


def test_an_unbalanced_design_matches_statsmodels():
    frame = grid(6, a=[1, 2, 4], b=["x", "y"], c=[1, 2, 3]).sample(frac=0.7, random_state=1)
    frame["y"] = 20 + frame.a * (1 + (frame.b == "x")) + frame.noise
    ours, _ = effects(frame, "abc")
    assert_matches(ours, smf.ols("y ~ (C(a) + C(b) + C(c))**2", frame).fit())
    total = frame.y.var(ddof=0) * len(frame)
    assert ours.eta_squared["a"] == pytest.approx(ours.sum_of_squares["a"] / total)


def test_with_blocks_an_observation_is_a_configuration_in_a_block():
    frame = grid(12, a=[1, 2, 4], b=["x", "y"]).assign(block=lambda f: f.replicate % 3)
    frame["y"] = 20 + frame.a + frame.block + frame.noise
    cells = frame.groupby(["a", "b", "block"], as_index=False).y.mean()
    ours, _ = effects(frame, "ab")
    fixed = anova_lm(smf.ols("y ~ C(a) * C(b) + C(block)", cells).fit(), typ=2)
    mixed = anova_lm(smf.ols("y ~ (C(a) + C(b) + C(block))**2", cells).fit())
    for term in "ab":
        own, across = mixed.loc[f"C({term})"], mixed.loc[f"C({term}):C(block)"]
        p = stats.f.sf(own.mean_sq / across.mean_sq, own.df, across.df)
        assert ours.sum_of_squares[term] == pytest.approx(own.sum_sq)
        assert ours.p[term] == pytest.approx(max(p, fixed["PR(>F)"][f"C({term})"]))
    assert ours.p["a"] > fixed["PR(>F)"]["C(a)"]


def test_variability_matches_statsmodels_and_names_its_driver():
    frame = grid(30, a=[1, 2, 4], b=[1, 3, 9], c=[1, 2, 3])
    frame["y"] = 100 * frame.a + frame.b * frame.noise
    spreads = frame.groupby(["a", "b", "c"], as_index=False).y.std()
    ours, result = effects(frame, "abc", "std")
    assert_matches(ours, smf.wls("np.log(y) ~ (C(a) + C(b) + C(c))**2", spreads, weights=29).fit())
    assert "mean of y depends most on a" in result.findings[0]
    assert "standard deviation of y depends most on b" in result.findings[1]


@pytest.mark.parametrize("blocks", [1, 3])
@pytest.mark.parametrize("growth", [0, 1])
def test_one_factor_is_tested_against_the_sampling_error(blocks, growth):
    frame = grid(30, a=[1, 2, 4, 8]).assign(block=lambda f: f.replicate % blocks)
    frame["y"] = 100 + frame.a**growth * frame.noise
    _, result = effects(frame, "a")
    assert result.findings[1].startswith("The standard" if growth else "No factor")


def test_empty_cells_lose_only_the_degrees_of_freedom_that_they_must():
    frame = grid(4, a=[1, 2, 3], b=[1, 2, 3]).query("b <= a").eval("y = 9 + a * b + noise")
    ours, result = effects(frame, "ab")
    additive = smf.ols("y ~ C(a) + C(b)", frame).fit()
    cells = smf.ols("y ~ C(10 * a + b)", frame).fit()
    assert ours.df["a × b"] == 1
    assert ours.sum_of_squares["a × b"] == pytest.approx(additive.ssr - cells.ssr)
    assert "a × b can be estimated only in part" in result.warnings[0]


def test_aliases_of_a_half_fraction_are_named():
    frame = grid(5, a=[-1, 1], b=[-1, 1], c=[-1, 1]).eval("d = a * b * c")
    ours, result = effects(frame.eval("y = 9 + a + 2 * c * d + noise"), "abcd")
    assert ours.note["a × b"] == "aliased with c × d"
    assert ours.df["c × d"] == 0 and ours.df["a"] == 1 and not ours.note["a"]
    assert "c × d is aliased with a × b" in result.warnings[0]
    assert "a × b (or its alias c × d)" in result.findings[0]


def test_a_factor_that_copies_another_is_not_credited_twice():
    frame = grid(5, a=[1, 2, 3], c=[1, 2]).eval("b = 2 * a").eval("y = 9 + 3 * a + noise")
    ours, _ = effects(frame, "abc")
    assert ours.df["b"] == 0 and ours.note["a"] == "aliased with b"


def test_a_factor_is_not_said_to_set_the_machine_that_it_was_measured_on():
    frame = grid(5, ranks=[1, 2, 3]).eval("machine = 1 * (ranks == 3)")
    _, result = effects(frame.eval("y = 9 + 9 * machine + noise"), ["ranks", "machine"])
    assert "ranks (or its alias machine)" in result.findings[0]
    assert result.warnings[0].startswith("The design cannot tell some effects apart")


@pytest.mark.parametrize("patterns", ["read write", "read write randread", "read write randrw"])
def test_a_result_key_that_a_factor_sets_is_no_alias(patterns):
    frame = grid(5, operation=["read", "write"], rw=patterns.split(), bs=[1, 2])
    frame = frame[[o in rw or rw == "randrw" for o, rw in frame[["operation", "rw"]].to_numpy()]]
    frame = frame.assign(y=50 + 20 * (frame.operation == "read") + frame.noise)
    table = runs_table(frame, ["operation", "bs", "rw"], {"y": {}})
    table.schema.result_keys = ["operation"]
    result = analyse(table, method="effects")
    assert "depends most on rw (which sets operation)" in result.findings[0]
    assert result.warnings == []


def test_with_two_blocks_a_large_share_is_unsure_and_not_none():
    frame = grid(10, a=[1, 2]).assign(block=lambda f: f.replicate % 2)
    frame["y"] = 100 + 10 * frame.a + 1.4 * (frame.a - 1 == frame.block) + frame.noise / 10
    ours, result = effects(frame, "a")
    assert ours.eta_squared["a"] == pytest.approx(0.98, abs=0.01) and ours.verdict["a"] == "unsure"
    assert result.findings[0].startswith("It is unsure whether the mean of y is affected by a (98")


@pytest.mark.parametrize("lost", [8, 20])
def test_a_factor_that_makes_runs_time_out_is_said_first(lost):
    frame = grid(20, a=[1, 2]).eval("y = 100 + noise").assign(status="ok")
    frame.loc[(frame.a == 2) & (frame.replicate < lost), ["status", "y"]] = "timeout", np.nan
    ours, result = effects(frame, "a")
    assert f"a = 2 timed out in {lost} of 20 runs, against 0 of 20" in result.findings[0]
    assert "No factor" not in " ".join(result.findings)
    assert "not seen" not in ours.verdict.tolist()


def test_the_log_scale_is_that_of_the_mean():
    frame = grid(200, a=[1, 100], b=[0, 1]).eval("y = a * (1 + noise / 100)")
    # At b = 1 the mean of the logs is the same, and the mean is 2.8 times as high.
    frame["y"] *= np.where(frame.b == 0, 1, np.where(frame.replicate % 20, 40 ** (-1 / 19), 40))
    ours, _ = effects(frame, "ab")
    logs = np.log(frame.groupby(["a", "b"]).y.mean()).groupby("b").mean()
    assert ours.sum_of_squares["b"] == pytest.approx(200 * (logs[1] - logs[0]) ** 2)
    assert ours.verdict["b"] == "real"


def test_a_rate_that_sometimes_crawls_is_found_by_its_total_time():
    frame = grid(80, a=[1, 2])
    frame["y"] = np.where(frame.a == 1, 124, np.where(frame.replicate % 8, 140, 12)) + frame.noise
    table = runs_table(frame, ["a"], {"y": {"better": "higher"}})
    found = analyse(table, method="effects").findings
    assert found[1].startswith("The harmonic mean (work over total time) of y depends most on a")


def test_blocks_within_systems_leave_the_systems_their_effect():
    frame = grid(6, a=[1, 2], system=["p", "q"]).assign(block=lambda f: f.replicate % 3)
    frame["y"] = 20 + 9 * (frame.system == "q") + frame.noise
    _, result = effects(frame, "a")
    assert "depends most on system" in result.findings[0]


def test_continuous_factors_are_curves():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.uniform(-1, 1, (60, 3)), columns=list("abc"))
    frame["y"] = 3 * frame.a**2 + frame.b * frame.c + rng.normal(0, 0.05, 60)
    ours, result = effects(frame, "abc")
    assert list(ours.omega_squared.nlargest(2).index) == ["a", "b × c"]
    assert "polynomials" in result.figures.drawings["effects"].caption
    assert "nothing can be said of variability" in result.warnings[0]


def test_on_a_log_scale_factors_that_multiply_do_not_interact():
    frame = grid(5, a=[1, 10, 100], b=[1, 5]).eval("y = a * b * (1 + noise / 100)")
    assert effects(frame, "ab")[0].eta_squared["a × b"] < 1e-4
    assert effects(frame, "ab", scale="linear")[0].eta_squared["a × b"] > 0.1


def test_a_saturated_design_keeps_its_interaction_as_the_error():
    frame = grid(1, a=[1, 2, 3], b=[1, 2, 3]).eval("y = 9 + 9 * a + noise")
    ours, result = effects(frame, "ab")
    assert_matches(ours, smf.ols("y ~ C(a) + C(b)", frame).fit())
    assert "a × b" in result.warnings[-1]


def test_what_cannot_apply_is_refused_or_skipped():
    frame = grid(5, a=[1, 2]).assign(y=1.0)
    lone = runs_table(frame, [], {"y": {}})
    assert not Effects.defaults(lone.schema)
    with pytest.raises(InputError, match="needs a factor"):
        analyse(lone, method="effects")
    result = analyse(runs_table(frame, ["a"], {"y": {}}), method="effects")
    assert result.status == "skipped" and "same in every" in result.warnings[0]
