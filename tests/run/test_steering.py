"""Adaptive repetition, adaptive designs and budgets, through the journal and the runner."""

import shutil

import pytest
from support.sessions import measure, planned, refusal

from varimap.cli import status
from varimap.design.adaptive import Adaptive
from varimap.measure import journal
from varimap.measure.site import Site
from varimap.run import forecast

# Synthetic noise that depends only on the slot, so that two studies can be compared.
NOISE = "(VARIMAP_BLOCK * 7919 + VARIMAP_REPLICATE * VARIMAP_REPLICATE * 104729) % 101 - 50"
PRECISE = {
    "command": f"echo $((1000 + {{noise}} * ({NOISE})))",
    "factors": {"noise": [0, 1, 2, 15]},
    "metrics": {"x": r"(\d+)"},
    "repeat": {"precision": "2%", "min_runs": 15, "max_runs": 60},
}
MAPPED = {
    "command": "echo $((100 + {a} * {a} * {b}))",
    "factors": {"a": {"from": 1, "to": 12}, "b": {"from": 1, "to": 8}},
    "where": "a + b < 19",
    "metrics": {"x": r"(\d+)"},
    "design": {"kind": "adaptive", "configurations": 14, "rounds": 3},
    "repeat": {"runs": 2, "blocks": 2},
}
SLEEPY = {"command": "sleep 0.02 # {a}", "factors": {"a": [1, 2, 3, 4]}, "repeat": 60}


def designed(**keys):
    return MAPPED | {"design": MAPPED["design"] | keys}


def slots(table):
    columns = [*table.schema.factors, "block", "replicate"]
    return sorted(table.frame[columns].itertuples(index=False, name=None))


def settings(frame):
    return set(frame[["a", "b"]].itertuples(index=False, name=None))


def cut_after(folder, runs):
    """Leave the journal as a kill after that many runs would have."""
    paths = journal.files(folder / "measurements" / "s")
    for path in sorted(paths, key=lambda path: next(journal.read(path))["started"]):
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(lines[: runs + 1])) if runs > 0 else path.unlink()
        runs -= len(lines) - 1
    shutil.rmtree(folder / "results")


def test_only_noisy_configurations_get_more_runs_and_the_table_says_so(tmp_path):
    table = measure(tmp_path, PRECISE)
    runs = table.frame.groupby("noise").size()
    assert runs[0] == 15 < runs[2]
    assert runs[15] == 60
    assert any("cap of 60 runs" in text and "noise = 15" in text for text in table.schema.warnings)
    assert f"saved {240 - runs.sum()} runs" in " ".join(table.schema.notes)
    assert not planned(tmp_path, PRECISE).missing


@pytest.mark.parametrize(("study", "kills"), [(PRECISE, (37, 60, 75)), (MAPPED, (3, 12, 14, 23))])
def test_a_killed_study_resumes_as_if_unbroken(tmp_path, study, kills):
    whole = slots(measure(tmp_path, study))
    for runs in kills:
        cut_after(tmp_path, runs)
        assert len(planned(tmp_path, study).current) == runs
        assert slots(measure(tmp_path, study)) == whole


def test_raising_the_cap_goes_on_and_a_new_campaign_starts_afresh(tmp_path):
    first = measure(tmp_path, PRECISE)
    raised = PRECISE | {"repeat": {"precision": 0.02, "max_runs": 70}}
    more = measure(tmp_path, raised)
    assert set(first.frame["run"]) < set(more.frame["run"])
    assert (more.frame["noise"] == 15).sum() == 70
    for elsewhere in ({"campaign": "next"}, {"site": Site(system="other")}):
        assert sum(map(len, planned(tmp_path, raised, **elsewhere).missing.values())) == 60


def test_failing_runs_end_and_are_retried_in_their_own_slots(tmp_path):
    command = f"test {{noise}} = 0 -o -e {tmp_path}/mended && echo 5"
    study = PRECISE | {"command": command, "factors": {"noise": [0, 1]}}
    table = measure(tmp_path, study)
    assert len(table.frame) == 30
    assert any("given up: noise = 1" in text for text in table.schema.warnings)
    (tmp_path / "mended").touch()
    again = measure(tmp_path, study, retry_failed=True)
    assert slots(again) == slots(table)
    assert set(again.frame["status"]) == {"ok"}


def test_plan_and_status_give_the_least_and_the_most(tmp_path):
    measured = planned(tmp_path, PRECISE)
    lines = list(forecast._described(measured, []))
    assert lines[0] == "4 configurations x 15 to 60 runs = 60 to 240 runs, in 5 blocks or more"
    assert "after this round: up to 180 more runs" in lines
    assert next(status._described(measured)).startswith("0 of 60 runs planned so far")
    lines = list(forecast._described(planned(tmp_path, MAPPED), []))
    assert lines[0] == "14 configurations x 2 runs = 28 runs, in 2 blocks"
    assert "after this round: up to 16 more runs" in lines


def test_choices_outlast_a_change_of_method_and_serve_the_next_campaign(tmp_path, monkeypatch):
    first = measure(tmp_path, MAPPED).frame
    assert len(settings(first)) == 14
    assert (first["a"] + first["b"] < 19).all()
    assert first.groupby("design_round").size().tolist() == [12, 6, 10]
    monkeypatch.setattr(Adaptive, "next_round", lambda *_: [])
    shutil.rmtree(tmp_path / "results")
    assert settings(measure(tmp_path, designed(configurations=8)).frame) == settings(first)
    assert len(planned(tmp_path, MAPPED, campaign="next").jobs) == 2
    both = measure(tmp_path, MAPPED, campaign="next").frame
    assert settings(both[both["campaign"] == "next"]) == settings(first)


def test_another_designs_runs_count_and_other_systems_stay_in_the_table(tmp_path):
    before = measure(tmp_path, MAPPED | {"design": {"kind": "sobol", "configurations": 7}}).frame
    after = measure(tmp_path, MAPPED).frame
    assert len(settings(after)) == 14
    assert set(before["run"]) < set(after["run"])
    both = measure(tmp_path, MAPPED, site=Site(system="other")).frame
    assert both.groupby("system").size().tolist() == [28, 28]


def test_it_stops_at_the_stated_error(tmp_path):
    table = measure(tmp_path, designed(configurations=60, error="15%", rounds=5))
    assert len(settings(table.frame)) < 60
    assert "meets the 15% asked for" in " ".join(table.schema.notes)


def test_an_adaptive_design_with_adaptive_repetition_and_builds(tmp_path):
    study = designed(configurations=8, rounds=2) | {
        "build": "touch built-{a}",
        "command": f"test -e {tmp_path}/built-{{a}} && echo $((1000 + {{b}} * ({NOISE}) / 3))",
        "repeat": {"precision": "3%", "min_runs": 6, "max_runs": 20, "blocks": 3},
    }
    frame = measure(tmp_path, study).frame
    assert set(frame["status"]) == {"ok"}
    runs = frame.groupby(["a", "b"]).size()
    assert (len(runs), runs.min(), runs.max()) == (8, 6, 20)
    times = frame.groupby("design_round")["started"]
    assert times.max()[1] < times.min()[2]


def test_a_spent_budget_ends_the_study_until_it_is_raised(tmp_path):
    table = measure(tmp_path, SLEEPY | {"budget": "1s"})
    assert any("The budget of 1 s is spent" in text for text in table.schema.warnings)
    assert not any("not been made yet" in text for text in table.schema.warnings)
    assert 4 <= len(table.frame) <= 51
    assert not planned(tmp_path, SLEEPY | {"budget": "1s"}).jobs
    assert planned(tmp_path, SLEEPY | {"budget": "1min"}).jobs
    assert planned(tmp_path, SLEEPY | {"budget": "1s"}, campaign="next").jobs


def test_the_runner_keeps_to_a_budget_that_does_not_pay_for_one_pass(tmp_path):
    study = SLEEPY | {"factors": {"a": {"from": 1, "to": 50}}, "budget": "0.1s"}
    table = measure(tmp_path, study)
    assert 1 <= len(table.frame) <= 6
    assert table.frame["a"].is_unique
    assert "of 50 that have none" in " ".join(table.schema.warnings)


def test_node_hours_count_each_node(tmp_path):
    study = {"command": "sleep 0.01 # {launcher}", "factors": {"nodes": [4]}, "repeat": 2}
    study |= {"budget": "1 node-hour", "launcher": "env"}
    measure(tmp_path, study)
    measured = planned(tmp_path, study)
    assert measured.spending.spent == pytest.approx(4 * measured.current[".elapsed"].sum())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"repeat": {"precision": 2}}, "repeat.precision: expected a share"),
        ({"repeat": {"precision": "2%", "runs": 9}}, "give `min_runs` and `max_runs`"),
        ({"repeat": {"max_runs": 9}}, "repeat.max_runs: this key needs a `precision`"),
        ({"repeat": {"precision": "2%", "min_runs": 9, "max_runs": 8}}, "below `min_runs`"),
        ({"repeat": {"precision": "2%", "blocks": 1}}, "at least 3"),
        ({"repeat": {"precision": "2%", "metric": "y"}}, "repeat.metric: unknown metric"),
        ({"repeat": {"precision": "2%", "statistic": "max"}}, "has no interval"),
        ({"repeat": {"precision": "2%", "rule": "mixture", "statistic": "mean"}}, "a quantile"),
        ({"budget": 100}, "budget: give either a time"),
        ({"budget": "0s"}, "budget"),
        (designed(metric="y"), "design.metric: unknown metric"),
        (designed(goal="min", error="5%"), "either a `goal` or an `error`"),
        (designed(statistic="std") | {"repeat": 1}, "two runs or more"),
        ({"where": "a > 99"}, "no configuration meets"),
        ({"where": "1 / (a - 3) > 0"}, "where"),
    ],
)
def test_bad_keys_are_refused_in_a_line(tmp_path, change, cause):
    assert cause in refusal(tmp_path, MAPPED | change)
