"""`causes` on synthetic runs whose parts are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, checked, reloaded, runs_table

import varimap
from varimap.study.fields import Metric

TIME = {"seconds": Metric(unit="s", better="lower")}
RUNS = 60


def strikes(seed, rate=0.3, runs=RUNS):
    return 1.0 * (np.random.default_rng(seed).random(runs) < rate)


def with_vitals(seconds, columns=None, factors=(), metrics=TIME, **vitals):
    frame = pd.DataFrame({"seconds": seconds, **(columns or {})})
    frame["seconds"] += np.random.default_rng(9).normal(0, 0.005, len(frame))
    table = runs_table(frame, factors, metrics)
    usual = {"user": 1.0, "system": 0.1, "cpu_wait": 0.0, "blocked": 0.0, "storage_wait": 0.0}
    seen = table.frame[["run"]].assign(**usual | {"threads": 1.0} | vitals)
    return replace(table, beside={"vitals": seen})


def shares(result):
    return result.tables["causes"].set_index("cause")["share"]


def oracle(part, seconds):
    return np.cov(part, seconds)[0, 1] / np.var(seconds, ddof=1)


A, B = strikes(1), strikes(2)
PLANTED = {
    "more_work": {"user": 1 + A},
    "cpu_contention": {"cpu_wait": A},
    "page_faults": {"system": 0.1 + A, "minor_faults": 100 + 5e5 * A},
    "cold_cache": {"blocked": A, "storage_wait": A, "read_bytes": 1e9 * A, "asked_bytes": 1e9},
    "storage_wait": {"blocked": A, "storage_wait": A},
    "waiting": {"blocked": A},
    "steal": {"blocked": A, "steal": A / (1.1 + A)},
    "clock": {"user": 1 + A, "clock": 3e9 / (1 + A)},
    "memory_pressure": {"system": 0.1 + A, "memory_pressure": A / 2},
    "unexplained": {"user": 1 + A, "instructions": 3e9},
}


@pytest.mark.parametrize("cause", PLANTED)
def test_the_counters_name_the_part(cause):
    result = analyse(with_vitals(1.1 + A, **PLANTED[cause]), method="causes")
    assert shares(result)[cause] > 0.95
    assert shares(result).sum() == pytest.approx(1)
    assert set(result.tables["slowest"]["reason"]) == {cause}
    assert result.tables["modes"]["cause"].tolist() == [cause]
    assert result.tables["modes"]["slow_share"].tolist() == [A.mean()]
    assert "proven" not in " ".join(result.findings)


@pytest.mark.parametrize("threads", [1, 4])
def test_two_causes_get_their_covariances(threads):
    seconds = 1.1 + 0.6 * A + B
    table = with_vitals(seconds, user=threads * (1 + 0.6 * A), blocked=B, threads=threads)
    found = shares(analyse(table, method="causes"))
    assert found["more_work"] == pytest.approx(oracle(0.6 * A, seconds), abs=0.02)
    assert found["waiting"] == pytest.approx(oracle(B, seconds), abs=0.02)


def test_more_work_on_crowded_cpus_is_not_taken_for_contention():
    table = with_vitals(2.1 + 2 * A, user=4 + 4 * A, cpu_wait=4.1 + 4 * A, threads=4)
    assert shares(analyse(table, method="causes"))["more_work"] > 0.95


def test_counters_that_only_move_with_the_slow_runs_get_nothing():
    decoys = {"read_bytes": 4096 * A, "minor_faults": 100 + 9 * A, "other_load": A}
    found = shares(analyse(with_vitals(1.1 + A, blocked=A, **decoys), method="causes"))
    assert list(found.index) == ["waiting", "unexplained"]


def test_a_rank_that_spins_for_a_sleeping_one_is_not_more_work():
    ranks = {"ranks": 2, "nodes": 2, "rank_seconds": 1 + A, "rank_asleep": A}
    late = {"straggler": np.where(A, "n2", None), "straggler_rank": np.where(A, 1, np.nan)}
    result = analyse(with_vitals(1.1 + A, user=2 + A, blocked=A, **ranks, **late), method="causes")
    assert shares(result)["waiting"] > 0.95
    assert "The straggler was rank 1 on n2" in result.findings[1]


@pytest.mark.parametrize(("visits", "named"), [(4, True), (1, False)])
def test_a_node_is_named_only_if_it_was_slow_in_several_jobs(visits, named):
    block = np.arange(RUNS) * 3 * visits // RUNS
    user = 1 + 0.5 * (block % 3 == 1) + np.random.default_rng(0).normal(0, 0.02, RUNS)
    columns = {"block": block, "host": [f"n{each % 3}" for each in block]}
    result = analyse(with_vitals(user + 0.1, columns, user=user), method="causes")
    assert shares(result).idxmax() == ("node" if named else "more_work")
    assert ("Runs on n1 were" in result.findings[1]) == named


def test_shares_are_within_a_configuration_and_survive_saving(tmp_path):
    cause = np.arange(RUNS) % 2
    table = with_vitals(
        1.1 + 9 * cause + A,
        {"cause": cause},
        ["cause"],
        user=1 + 9 * cause + A * cause,
        blocked=A * (1 - cause),
    )
    result = reloaded(analyse(table, method="causes"), tmp_path)
    found = result.tables["causes"]
    assert list(found) == ["cause_factor", "cause", "share", "lower", "upper", "evidence"]
    assert found.query("share > 0.9")["cause"].tolist() == ["waiting", "more_work"]
    assert (found["lower"] <= found["share"]).all()
    assert (found["share"] <= found["upper"]).all()


@pytest.mark.parametrize("follows", [True, False])
def test_another_metric_is_explained_as_far_as_it_follows_the_time(follows):
    rate = 100 / (1.1 + (A if follows else B))
    metrics = {"rate": Metric(unit="B/s", better="higher")} | TIME
    table = with_vitals(1.1 + A, {"rate": rate}, metrics=metrics, cpu_wait=A)
    assert (
        shares(analyse(table, method="causes"))["cpu_contention" if follows else "unexplained"]
        > 0.95
    )


@pytest.mark.parametrize(("cures", "evidence"), [(True, "confirmed"), (False, "refuted")])
def test_a_remedy_that_removes_the_cause_proves_or_refutes_it(cures, evidence):
    remedied, slow = np.arange(120) % 2 == 1, strikes(3, runs=120)
    stalled = slow * ~remedied
    other = 0 * slow if cures else slow * remedied
    columns = {"remedied": remedied, "block": 1, "replicate": np.arange(120) // 2}
    vitals = {"blocked": stalled + other, "storage_wait": stalled, "read_bytes": 1e9 * stalled}
    table = with_vitals(1.1 + stalled + other, columns, ["remedied"], **vitals)
    result = analyse(table, method="causes", confirm="cold_cache")
    assert result.tables["causes"]["evidence"].iloc[0] == evidence
    assert result.findings[0].startswith(evidence.title())


def test_too_little_gets_a_sentence():
    assert "takes 8 runs" in analyse(with_vitals(1 + A[:5]), method="causes").warnings[0]
    bare = runs_table(pd.DataFrame({"seconds": 1 + A}), [], TIME)
    assert "no vitals and no signals" in analyse(bare, method="causes").warnings[0]


def test_signals_are_held_out_grouped_and_checked_for_leaks():
    rng = np.random.default_rng(4)
    size, load = np.arange(400) % 2, rng.normal(size=400)
    time = np.exp(0.1 * (load + rng.normal(size=400)) + size)
    frame = pd.DataFrame({"size": size, "time": time, "load": load + 3 * size, "rate": 7 / time})
    frame = frame.assign(queue=load + rng.normal(0, 0.2, 400), walk=rng.normal(size=400).cumsum())
    result = varimap.analyse(
        frame,
        "causes",
        factors="size",
        metrics={"time": {"unit": "s"}},
        derived={"cost": "2 * time + walk"},
        signals=["load", "queue", "rate", "walk", "cost"],
    )
    overall = checked(result).tables["overall"].set_index("cause")
    assert set(overall.index) == {"load", "queue", "unexplained"}
    assert overall["share"]["load"] == overall["share"]["queue"] == pytest.approx(0.22, abs=0.06)
    assert overall["evidence"]["load"] == "associated"
    assert "may drive load," in result.findings[0]
    assert [each.rpartition(": ")[2] for each in result.warnings] == ["cost.", "rate."]


def test_the_users_own_busy_program_is_named():
    table = with_vitals(1.1 + A, cpu_wait=A, neighbour=np.where(A, "rsync", None))
    assert (
        "Your own `rsync` was running on the node." in analyse(table, method="causes").findings[1]
    )


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_causes_gaps_and_sizes_gives_shares_that_add_up(seed):
    rng = np.random.default_rng(seed)
    runs = int(rng.choice([16, 18, 30]))
    vitals = {
        "neighbour": rng.choice(np.array(["a", None]), runs),
        "other_reads": 0,
        "other_writes": 0,
    }
    for planted in rng.choice(list(PLANTED.values()), 3):
        vitals |= {name: np.broadcast_to(values, RUNS)[:runs] for name, values in planted.items()}
    vitals |= {
        name: np.where(rng.random(runs) < 0.3, np.nan, 0)
        for name in rng.choice(["steal", "clock"], 1)
    }
    columns = {"size": np.arange(runs) % 2, "score": rng.normal(seed % 2 * 9, 1, runs) + A[:runs]}
    metrics = (
        {"score": Metric(better=[None, "lower", "higher"][seed % 3])} if seed % 4 == 0 else TIME
    )
    table = with_vitals(
        1.1 + A[:runs] * rng.random(), columns, ["size"][: seed % 2], metrics, **vitals
    )
    found = analyse(table, method="causes").tables["causes"]
    assert found["share"].sum() == pytest.approx((found["cause"] == "unexplained").sum())


def test_one_freak_run_does_not_hide_what_slows_the_others():
    freak = 9.0 * (np.arange(RUNS) == 7)
    result = analyse(with_vitals(1.1 + A + freak, user=1 + freak, blocked=A), method="causes")
    assert shares(result).idxmax() == "more_work"
    assert "the others' variance, 100% went to sleeping or waiting." in " ".join(result.findings)


def test_a_rank_that_always_waits_for_storage_is_not_blamed_for_anothers_work():
    ranks = {"ranks": 2, "nodes": 1, "rank_seconds": 1 + A, "rank_storage_wait": 0.5}
    late = {"straggler": "n1", "straggler_rank": 0.0, "straggler_storage_wait": "rank 0 on n1"}
    result = analyse(with_vitals(1.1 + A, user=2 + 2 * A, **ranks, **late), method="causes")
    assert "more CPU time" in result.findings[1]
    assert ["straggler" in each for each in result.findings[1:4]] == [False, False, True]


def test_what_takes_both_a_cold_cache_and_a_busy_disk_is_shared():
    stalled = 0.1 * A + 0.1 * B + 3 * A * B
    disk = {"read_bytes": 1e8 * A, "other_reads": 0, "other_writes": 1e9 * B}
    table = with_vitals(1.1 + stalled, blocked=stalled, storage_wait=stalled, **disk)
    found = shares(analyse(table, method="causes"))
    assert found[["cold_cache", "storage_wait"]].tolist() == pytest.approx([0.5, 0.5], abs=0.03)


def test_a_very_slow_first_read_is_the_cold_cache_too():
    first = 1.0 * (np.cumsum(A) <= 2) * A
    vitals = {"system": 0.1 + 2 * first, "blocked": 0.1 * A, "storage_wait": 0.1 * A}
    table = with_vitals(1.1 + 2 * first + 0.1 * A, read_bytes=1e9 * A, **vitals)
    assert shares(analyse(table, method="causes"))["cold_cache"] > 0.95


def test_a_metric_that_ignores_the_whole_run_is_said_to():
    metrics = {"rate": Metric(unit="B/s", better="higher"), **TIME}
    table = with_vitals(1.1 + A, {"rate": 5 + B}, metrics=metrics, blocked=A)
    assert (
        "hardly follows the time of the whole run"
        in analyse(table, method="causes").answers[0].text
    )
