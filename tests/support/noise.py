"""Small noise traces, and plain simulations to check the fast ones against."""

import numpy as np
import pandas as pd

from support.analyses import runs_table
from varimap.models.noise.trace import Trace
from varimap.tables.runs import Runs


def random_trace(seed, count=200, gap=1e-3, duration=5e-5):
    """Poisson detours with long-tailed lengths."""
    rng = np.random.default_rng(seed)
    durations = duration * rng.lognormal(0, 1, count)
    ends = np.cumsum(rng.exponential(gap, count) + durations)
    return Trace(ends - durations, durations, ends[-1] + gap)


def walked(trace, start, work):
    """When work ends, by stepping from one detour to the next."""
    lap, time = start // trace.span, start
    while True:
        shift = lap * trace.span
        for begin, end in zip(trace.starts + shift, trace.ends + shift, strict=True):
            if end > time:
                if time + work <= begin:
                    return time + work
                work -= max(begin - time, 0)
                time = end
        lap += 1


def interval_times(trace, work, offsets, intervals):
    """A direct simulation that looks at every rank in every interval, with NumPy alone."""
    lost = np.r_[0, np.cumsum(trace.durations)]
    done, free = trace.starts - lost[:-1], trace.span - lost[-1]
    knots = np.r_[0, np.c_[trace.starts, trace.ends].ravel(), trace.span]
    progress = np.r_[0, done.repeat(2), free]
    offsets, now, times = np.sort(offsets), 0.0, []
    for _ in range(intervals):
        phase = (offsets + now) % trace.span
        laps, goal = np.divmod(np.interp(phase, knots, progress) + work, free)
        times.append(np.max(laps * trace.span + goal + lost[np.searchsorted(done, goal)] - phase))
        now += times[-1]
    return np.array(times)


def with_trace(kind, frame):
    runs = runs_table(pd.DataFrame({"overhead": [0.1]}), [], {"overhead": {}}, synthetic=False)
    runs.schema.traces = [kind]
    return Runs(runs.frame, runs.schema, {(kind, "0"): frame})


def noisy(trace, **columns):
    frame = pd.DataFrame({"start": trace.starts, "duration": trace.durations, **columns})
    frame.attrs = {"span": trace.span}
    return with_trace("detours", frame)
