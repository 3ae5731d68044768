from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from varimap.design.jobs import make_jobs
from varimap.design.slots import Want, open_slots
from varimap.measure.launchers import Shape

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
wants = st.builds(Want, st.integers(1, 40), st.integers(1, 6), st.just(1))


@seeded
@given(wants, st.randoms())
def test_a_resumed_study_fills_the_slots_of_an_unbroken_one(want, rng):
    whole = open_slots(frozenset(), want)
    taken = frozenset(rng.sample(whole, rng.randint(0, len(whole))))
    assert taken | set(open_slots(taken, want)) == set(whole)
    sizes = Counter(block for block, _ in whole).values()
    assert (len(sizes), max(sizes) - min(sizes) <= 1) == (min(want.runs, want.blocks), True)


@seeded
@given(wants, wants)
def test_a_changed_repeat_measures_only_the_difference(before, after):
    taken = frozenset(open_slots(frozenset(), before))
    more = open_slots(taken, after)
    assert len(set(more) - taken) == len(more) == max(0, after.runs - before.runs)


def jobs_for(count, seconds, limit, shapes=None):
    missing = {
        (block, replicate): list(range(count)) for block in (1, 2) for replicate in (1, 2, 3)
    }
    return make_jobs(missing, shapes or [Shape()] * count, np.full(count, seconds), limit, "seed")


def test_every_pass_has_each_configuration_once_in_a_fresh_order():
    orders = [tuple(order) for job in jobs_for(20, np.nan, 100) for _, order in job.passes]
    assert len(set(orders)) == 6
    assert all(sorted(order) == list(range(20)) for order in orders)


def test_a_job_is_one_block_of_one_shape():
    shapes = [Shape(1), Shape(2, 2), Shape(1), Shape(2, 2)]
    jobs = jobs_for(4, 1.0, None, shapes)
    assert [job.block for job in jobs] == [1, 1, 2, 2]
    assert all(shapes[n] == job.shape for job in jobs for _, order in job.passes for n in order)


def test_jobs_are_cut_to_the_time_limit_and_a_long_run_gets_its_own():
    jobs = jobs_for(10, 10.0, 100)
    assert sum(job.runs for job in jobs) == 60
    assert max(job.seconds for job in jobs) == 80
    assert {job.runs for job in jobs_for(2, 500.0, 100)} == {1}
