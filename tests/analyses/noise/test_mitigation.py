import subprocess

import pytest
from support import program, sessions
from support.analyses import analyse, checked
from support.noise import noisy, random_trace

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.noise.reservation import chrt_line
from varimap.analyses.running import run_analysis


def mitigated(**settings):
    usual = {"profile": "analytics", "intervals": "10ms", "ranks": 4096, "skews": [], "tick": 0}
    analysis = find_analysis({"method": "mitigation", **usual, **settings})
    result = checked(run_analysis(Inputs(analysis, {}, 1)))
    assert result.status == "ok", result.warnings
    return result.tables["policies"], result.tables["advice"].iloc[0], result


def test_each_policy_costs_what_arithmetic_says():
    settings = {"periods": "10ms", "utilisations": ["1%", "5%"], "space_shared": 16}
    table, advice, result = mitigated(**settings, skews=0, intervals="9ms")
    assert table.set_index("policy")["slowdown"].to_dict() == pytest.approx(
        {
            "best_effort": 109 / 9,
            "space_shared": 16 / 15,
            "deadline": 9.5 / 9,
            "gang": 1 / 0.98,
            "gang_deadline": 1 / 0.98,
        },
        rel=0.005,
    )
    assert result.tables["gev"]["location"].tolist() == pytest.approx([0.109, 0.0095], rel=0.06)
    assert advice["max_wait"] == pytest.approx(199 * 0.0095)
    assert "--sched-runtime 500000 --sched-deadline 10000000" in advice["command"]
    assert advice["command"] in result.findings[1] and result.synthetic
    assert any("1 of the 4 settings" in each for each in result.warnings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"utilisations": "1%"}, "none keeps up"),
        ({"max_wait": "1ms"}, "`max_wait` is 1 ms"),
        ({"periods": "10us"}, "Linux would refuse"),
        ({"intervals": "100s", "periods": "1s"}, "none surely saves"),
    ],
)
def test_advice_is_withheld_with_the_cause(settings, cause):
    _, advice, result = mitigated(ranks=64, **settings)
    assert advice["command"] == "" and cause in result.findings[1]


def test_a_schedule_gains_from_a_reservation_too():
    table, advice, _ = mitigated(schedule="allreduce", ranks=128, periods="1ms")
    assert advice["slowdown"] < 1.1 < 5 < advice["best_effort"]
    assert table.query("space_shared == 16")["slowdown"].item() == pytest.approx(16 / 15, rel=1e-3)


def test_close_intervals_are_told_apart():
    *_, result = mitigated(ranks=64, intervals=["10ms", "10.001ms"], periods="10ms")
    assert "10.001 ms intervals" in " ".join(result.findings)


def test_a_short_trace_is_said_to_be_extrapolated():
    settings = {"method": "mitigation", "periods": "1ms", "skews": [], "ranks": 1000}
    result = analyse(noisy(random_trace(1)), **settings)
    assert result.tables["advice"]["extrapolated"].item() and "`extrapolated`" in result.warnings[0]


def test_chrt_takes_the_line():
    program("chrt")
    # A budget that the kernel refuses is also "not permitted", so ask with a line of our own.
    probe = "chrt --deadline --sched-runtime 3000000 --sched-period 10000000 0 true"
    if subprocess.run(probe.split(), capture_output=True).returncode:
        pytest.skip("this user may not make a deadline reservation")
    # The pipe needs a fork, which a reserved task may make only with `--reset-on-fork`.
    line = f"{chrt_line(0.01, 0.003)} sh -c 'chrt --pid $$ | cat'"
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert "3000000/10000000/10000000" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("utilisations: 3", "utilisations"),
        ("schedule: recorded", "`recorded` goes with `application`"),
        ("schedule: {kind: bcast, dimensions: 2}", "does not apply to 'bcast'"),
        ("network: {L: 1us}", "only a `schedule`"),
        ("ranks: 1e8", "skews"),
    ],
)
def test_bad_settings_are_refused(tmp_path, settings, cause):
    study = f"name: s\nanalyses: {{a: {{method: mitigation, profile: analytics, {settings}}}}}"
    assert cause in sessions.refusal(tmp_path, study)
