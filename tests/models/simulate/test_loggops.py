import json
import re

import numpy as np
import pandas as pd
import pytest
from support import shared_data
from support.noise import random_trace

from varimap.analyses.noise.job_kinds import schedule_of
from varimap.errors import InputError
from varimap.formats.goal import GoalSchedule
from varimap.models.noise.timeline import timeline
from varimap.models.noise.trace import Trace
from varimap.models.simulate import patterns, sampling
from varimap.models.simulate.bulk_synchronous import long_run_slowdown
from varimap.models.simulate.expansion import expanded
from varimap.models.simulate.loggops import prepared, simulate
from varimap.models.simulate.program import CALLS, COLLECTIVES, SYNCHRONISING
from varimap.models.simulate.schedule import Network

FREE = Network(0, 0, 0, 0)


def goal(*ranks):
    blocks = (f"rank {n} {{\n{body.replace(';', chr(10))}\n}}" for n, body in enumerate(ranks))
    (run,) = GoalSchedule().runs("\n".join([f"num_ranks {len(ranks)}", *blocks]), [])
    operations, links = (pd.DataFrame(each.columns) for each in run.recordings.values())
    operations.attrs = {"ranks": len(ranks)}
    return schedule_of(operations, links)


def nanoseconds(*arguments, **options):
    return np.rint(simulate(*arguments, **options) * 1e9).tolist()


def dissemination(ranks, iterations, work, size):
    rounds = (ranks - 1).bit_length()
    for rank in range(ranks):
        stages = []
        for turn in range(iterations):
            stages.append([f"calc {work}"])
            for k in range(rounds):
                ahead, behind, tag = (rank + 2**k) % ranks, (rank - 2**k) % ranks, turn * rounds + k
                stages.append(
                    [f"send {size}b to {ahead} tag {tag}", f"recv {size}b from {behind} tag {tag}"]
                )
        yield ";".join(
            f"l{s}_{n}: {text}"
            + "".join(f";l{s}_{n} requires l{s - 1}_{m}" for m in range(s and len(stages[s - 1])))
            for s, stage in enumerate(stages)
            for n, text in enumerate(stage)
        )


def test_every_case_of_loggopsim_is_matched_to_the_nanosecond():
    text = shared_data("reference/loggops.md").read_text()
    rows = [line.strip("| ").split(" | ") for line in re.findall(r"^\| [AB] \| \d.*", text, re.M)]
    networks = {"A": Network(), "B": Network(5.3e-6, 2.3e-6, 20e-6, 2e-9)}
    trace = Trace(50e-6 + 100e-6 * np.arange(1000), np.full(1000, 10e-6), 0.1)
    assert len(rows) == 17
    for name, *sizes, noise, last, events, _, _, each in rows:
        ranks, iterations, work, size = map(int, sizes)
        under = (
            ()
            if noise == "none"
            else (prepared(trace), np.arange(ranks) * 13e-6 * ("stag" in noise))
        )
        written = goal(*dissemination(ranks, iterations, work, size))
        made = expanded(patterns.collective("allreduce", work / 1e9, size, iterations), ranks)
        for schedule in (written, made):
            ends = nanoseconds(schedule, networks[name], *under, like_loggopsim=True)
            assert (max(ends), schedule.events) == (int(last), int(events))
            assert not each.startswith("[") or ends == json.loads(each)


def test_a_message_takes_the_models_time():
    network = Network(L=1e-6, o=2e-7, g=0, G=1e-9)
    ends = nanoseconds(goal("send 101b to 1", "recv 101b from 0"), network)
    assert ends == [200, 200 + 1000 + 200 + 100]


def test_only_a_large_send_waits_for_its_receive():
    def sender_ends(size):
        sender = f"a: send {size}b to 1;b: calc 1;b requires a"
        return nanoseconds(goal(sender, f"a: calc 9000;b: recv {size}b from 0;b requires a"), FREE)[
            0
        ]

    assert (sender_ends(65535), sender_ends(65536)) == (1, 9001)


def test_work_that_a_detour_pushes_back_meets_the_next_detour():
    line = prepared(Trace(np.array([5e-6, 12e-6]), np.array([4e-6, 3e-6]), 1e-3))
    assert nanoseconds(goal("calc 10000"), FREE, line) == [17000]
    assert nanoseconds(goal("calc 10000"), FREE, line, like_loggopsim=True) == [14000]


@pytest.mark.parametrize("name", COLLECTIVES)
@pytest.mark.parametrize("ranks", [1, 2, 7, 16])
def test_a_collective_holds_up_those_who_need_the_late_rank(name, ranks):
    schedule = expanded(patterns.collective(name, 1e-6, 8, 1), ranks)
    line = prepared(Trace(np.array([0.0]), np.array([1e-3]), 1.0))
    for late in {0, ranks // 2, ranks - 1}:
        held = simulate(schedule, FREE, line, np.where(np.arange(ranks) == late, 0, 0.5)) > 1e-3
        if CALLS.index(name) in SYNCHRONISING or (name in ("bcast", "scatter") and not late):
            assert held.all()
        elif name in ("reduce", "gather"):
            assert held[0] and held.sum() <= ranks.bit_length()
        elif name == "scan":
            assert held.tolist() == [rank >= late for rank in range(ranks)]
        else:
            assert not held[0]


def test_a_delay_spreads_through_a_stencil_by_one_rank_an_iteration():
    schedule = expanded(patterns.stencil(15, 1, 1e-6, 8, 3))
    line = prepared(Trace(np.array([0.0]), np.array([1e-3]), 1.0))
    held = simulate(schedule, FREE, line, np.where(np.arange(15) == 7, 0, 0.5)) > 1e-3
    assert np.flatnonzero(held).tolist() == list(range(4, 11))


@pytest.mark.parametrize(("work", "ranks"), [(2e-5, 8), (2e-4, 256), (5e-3, 64)])
def test_free_barriers_cost_what_the_bulk_synchronous_path_says(work, ranks):
    trace, rng = random_trace(3), np.random.default_rng(1)
    source = sampling.windows(patterns.collective("barrier", work, 8, 20), ranks)
    found = sampling.slowdown(source, FREE, prepared(trace), rng).estimate
    direct = long_run_slowdown(timeline(trace), np.array([[work]]), ranks, rng, budget=2e7)
    assert found.slowdown - 1 == pytest.approx(direct.slowdown - 1, rel=0.1)


@pytest.mark.parametrize(
    ("ranks", "cause"),
    [
        (["recv 8b from 1 tag 3", "send 8b to 0 tag 4"], "receive from rank 1 with tag 3 has no"),
        (["send 8b to 1", "calc 1"], "has no matching receive"),
        (["a: calc 1;b: calc 1;a requires b;b requires a"], "in a circle"),
        (
            [f"a: send 99999b to {n};b: recv 99999b from {n};b requires a" for n in (1, 0)],
            "deadlock.*more than S = 65,535",
        ),
    ],
)
def test_a_schedule_that_never_ends_says_why(ranks, cause):
    with pytest.raises(InputError, match=cause):
        simulate(goal(*ranks), Network())


def test_detours_that_outlast_the_schedule_are_not_overcharged():
    trace, rng = Trace(np.array([0.0]), np.array([0.1]), 5.0), np.random.default_rng(1)
    source = sampling.windows(patterns.collective("barrier", 1e-3, 8, 20), 64)
    found = sampling.slowdown(source, FREE, prepared(trace), rng, budget=1e7).estimate
    direct = long_run_slowdown(timeline(trace), 1e-3, 64, rng).slowdown
    assert found.lower < direct < found.upper < 2 * found.lower
