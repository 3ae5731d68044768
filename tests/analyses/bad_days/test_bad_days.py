"""What `bad_days` says of synthetic histories, which start on Monday 2024-01-01."""

import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
from hostile.days import history, plain
from support.journals import rewrite
from support.sessions import measure, session_for

from varimap import InputError, Result, analyse
from varimap.analyses.choosing import default_analyses
from varimap.measure import journal


def noise(configurations=4, days=70):
    return plain(np.random.default_rng(0), (configurations, days)) / 2


def frame(costs, **how):
    return history(costs, **how).frame[["app", "y", "started", "status"]]


def judged(rows, better="lower", **settings):
    metrics = {"y": {"better": better}}
    return analyse(rows, "bad_days", factors=["app"], metrics=metrics, **settings)


@pytest.mark.parametrize(
    ("better", "size"), [("lower", "3.0 times as high as"), ("higher", "67% lower than")]
)
def test_a_day_and_a_spell_are_named_with_who_suffered(better, size, tmp_path):
    costs = noise() / 10
    costs[:, 10] += np.log(3)
    costs[1:, 40:44] += np.log(2)
    result = judged(frame(costs, rate=better == "higher"), better)
    assert result.findings[0] == (
        "5 of 70 days were bad; the worst was 2024-01-11, when 4 of 4 configurations suffered "
        f"(their y was {size} usual)."
    )
    (spell,) = result.tables["spells"].itertuples()
    assert (spell.start, spell.end, spell.bad_days) == ("2024-02-10", "2024-02-13", 4)
    assert sorted(spell.which.split("; ")) == ["app = a1", "app = a2", "app = a3"]
    assert len(result.tables["suffered"]) == 4 + 3 * 4
    if better == "lower":
        result.save(tmp_path)
        assert Result.load(tmp_path).tables["bad_days"]["day"].iloc[0] == "2024-01-11"
        assert {path.stem for path in tmp_path.glob("*.png")} == {"calendar", "together"}


def test_a_fast_day_and_a_lasting_step_are_not_bad():
    costs = noise()
    costs[:, 10] -= 1
    costs[:, 35:] += 1
    assert judged(frame(costs)).findings[0] == "None of the 70 days stands out as bad in y."


def test_trouble_that_has_not_ended_says_so():
    costs = noise(1)
    costs[:, -3:] += 1
    assert "2024-03-08 to 2024-03-10 (the last day with runs)" in judged(frame(costs)).findings[1]


@pytest.mark.parametrize("how", ["failed", "timeout", "zero"])
def test_a_day_on_which_nothing_finished_is_bad(how):
    rows = frame(noise(), failed=np.arange(70) == 20, rate=True)
    rows = rows.fillna({"y": 0}) if how == "zero" else rows
    rows["status"] = rows["status"].replace("failed", "ok" if how == "zero" else how)
    result = judged(rows, "higher")
    assert result.findings[0] == (
        "1 of 70 days was bad: 2024-01-21, when 4 of 4 configurations suffered "
        "(4 runs did not finish)."
    )
    assert result.tables["bad_days"]["timed_out" if how == "timeout" else "failed"].item() == 4


def test_systems_are_judged_apart():
    slow = noise()
    slow[:, 10] += 1
    rows = pd.concat([frame(slow).assign(system="a"), frame(noise() + 1).assign(system="b")])
    result = judged(rows)
    assert result.findings[0].startswith("1 of 70 days on a and 0 of 70 days on b were bad")
    assert result.tables["bad_days"][["system", "day"]].to_numpy().tolist() == [["a", "2024-01-11"]]


def test_campaigns_are_one_history_unless_they_run_side_by_side():
    rows = frame(noise())
    nights = judged(rows.assign(campaign=rows["started"].dt.strftime("%F")))
    assert set(nights.tables["days"]["configurations"]) == {4}
    rivals = pd.concat([rows.assign(campaign="gcc"), rows.assign(campaign="clang")])
    assert set(judged(rivals).tables["days"]["configurations"]) == {8}


def test_weekdays_and_hours_are_those_of_the_time_zone():
    rows = frame(noise() + 0.1 * (np.arange(70) % 7 == 0), hours=23)
    for zone, day in {"UTC": "Mondays", "Asia/Tokyo": "Tuesdays"}.items():
        result = judged(rows, time_zone=zone)
        assert result.tables["patterns"]["when"].tolist() == [day]
        assert f"On {day} ({zone}), y is 1" in result.findings[1]
        assert "Patterns by hour cannot be tested" in result.findings[2]
    hourly = [frame(noise(1, 20) + 0.1 * (hour in (23, 0)), hours=hour) for hour in range(24)]
    rows = pd.concat(hourly, ignore_index=True)
    rows["y"] *= np.random.default_rng(1).lognormal(0, 0.02, len(rows))
    (row,) = judged(rows, time_zone="Europe/Berlin").tables["patterns"].itertuples()
    assert row.when == "00:00 to 01:59" and row.lower < np.exp(0.1) < row.upper


def test_a_configuration_with_its_own_hour_makes_no_pattern():
    costs = noise(2, 140)
    costs[0] = np.random.default_rng(1).exponential(0.5, 140)
    assert judged(frame(costs, hours=np.array([[2], [14]]))).tables["patterns"].empty


def test_failures_on_one_weekday_are_a_pattern():
    failed = (np.arange(140) % 7 == 2) & (np.random.default_rng(1).random((4, 140)) < 0.4)
    (row,) = judged(frame(noise(4, 140), failed=failed)).tables["patterns"].itertuples()
    assert (row.when, row.what, row.verdict) == ("Wednesdays", "bad runs", "worse")
    assert row.ratio == pytest.approx(1 - failed.sum() / 80)


def test_before_against_after():
    costs, failed = noise(5) / 2, np.zeros((5, 70), dtype=bool)
    costs[:, 36:] += np.log([[1.3], [0.7], [1], [1], [0.9]])
    costs[:, 35] += 5  # the day of the upgrade is on neither side
    failed[3, 36:], failed[4, 36::3] = True, True
    result = judged(frame(costs, failed=failed), before_after="2024-02-05")
    table = result.tables["before_after"]
    assert table["verdict"][:4].tolist() == ["worse", "better", "no different", "failing more"]
    assert table["verdict"][4] in ("undecided", "failing more")
    assert table["ratio"][0] == pytest.approx(
        np.exp(costs[0, 36:64].mean() - costs[0, 7:35].mean())
    )
    assert table["ratio"][0] == pytest.approx(table["after"][0] / table["before"][0])
    assert "app = a3, where the runs that did not finish went from 0 to 28" in result.findings[2]
    assert result.figures["before_after"].axes
    outside = judged(frame(costs), before_after="2025-01-01")
    assert "The runs are from 2024-01-01 to 2024-03-10" in outside.findings[1]


def test_values_that_never_vary():
    result = judged(frame(np.zeros((2, 60))), before_after="2024-01-30")
    assert result.tables["bad_days"].empty and result.tables["patterns"].empty
    assert set(result.tables["before_after"]["verdict"]) == {"no different"}


def test_too_little_gives_a_sentence():
    assert "and the most here is 13" in judged(frame(noise(days=13))).warnings[-1]
    assert "have no dates" in judged(frame(noise()).drop(columns="started")).warnings[-1]
    rows = frame(noise())
    assert "not always above 0" in judged(rows.assign(y=rows["y"] - 4)).warnings[-1]
    rows.loc[:4, "app"] = "rare"
    assert "under 14 days: 1 configuration, with 5 runs" in judged(rows).warnings[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"better": None}, "give 'y' a `better"),
        ({"time_zone": "Mars/Olympus"}, "not a time zone"),
        ({"before_after": "01/02/2024"}, "a date such as 2024-03-01"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        judged(frame(noise()), **settings)


def test_it_is_a_default_with_four_weeks_and_a_direction():
    def is_default(days, better):
        schema = history(noise()).schema.model_copy(update={"runs": 28})
        metrics = {"y": schema.metrics["y"].model_copy(update={"better": better})}
        schemas = {"e": schema.model_copy(update={"days": days, "metrics": metrics})}
        return "e-bad-days" in default_analyses(schemas)

    assert is_default(28, "lower") and not is_default(27, "lower") and not is_default(28, None)


def test_a_nightly_study_gets_it_after_four_weeks(tmp_path):
    study = "name: s\nexperiments: {e: {command: 'true', repeat: {runs: 1}}}"
    measure(tmp_path, study, campaign="a")
    folder = tmp_path / "measurements" / "s"
    (first,) = journal.files(folder)
    for night in range(27):
        shutil.copy(first, first.with_suffix(f".{night}.jsonl"))
    assert "e-bad-days" not in session_for(tmp_path, study, campaign="b").outline.analyses
    nights = itertools.count()
    rewrite(folder, lambda header: header | {"started": 86400.0 * next(nights)})
    assert "e-bad-days" in session_for(tmp_path, study, campaign="b").outline.analyses
