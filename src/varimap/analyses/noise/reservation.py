"""Which period and budget to recommend, as a command that Linux accepts."""

import pandas as pd

from varimap.analyses.wording import percent
from varimap.study.units import show

# Linux's least budget, and its default limits on the period and on the share that can be reserved.
LEAST_BUDGET, PERIODS, MOST_UTILISATION = 1024e-9, (100e-6, 4.194304), 0.9
# Run times within this ratio count as equal.
_ALIKE = 1.01


def chrt_line(period: float, budget: float) -> str:
    """Put it before a command. Without `--reset-on-fork`, that could start no process or thread."""
    runtime, every = round(budget * 1e9), round(period * 1e9)
    times = f"--sched-runtime {runtime} --sched-deadline {every} --sched-period {every}"
    return f"chrt --deadline --reset-on-fork {times} 0"


def choose(
    settings: pd.DataFrame, best_effort_lower: float, overhead: float, max_wait: float | None
) -> tuple[int | None, str]:
    """The position of the setting to use; or of the nearest miss, if any, and why not to use it.

    `settings` has a row for each reservation under which the co-located work keeps up, with the
    application's slowdown and the work's waits.
    """
    if settings.empty:
        return None, f"none keeps up; raise `utilisations` above the work's {percent(overhead)}"
    rows = settings.reset_index(drop=True)
    rows = rows[(rows["budget"] >= LEAST_BUDGET) & rows["period"].between(*PERIODS)]
    if rows.empty:
        return None, (
            "Linux would refuse those that keep up, as it needs a budget of 1,024 ns or more and "
            "a period of 100 µs to 4.19 s"
        )
    if max_wait is not None:
        least, rows = rows["max_wait"].min(), rows[rows["max_wait"] <= max_wait]
        if rows.empty:
            return None, (
                f"the work would wait for {show(least, 's')} or more, and `max_wait` is "
                f"{show(max_wait, 's')}; try a greater utilisation"
            )
    helping = rows[rows["upper"] * _ALIKE < best_effort_lower]
    if helping.empty:
        return int(
            rows.sort_values("slowdown").index[0]
        ), "none surely saves 1% of best effort's run time"
    alike = helping[helping["slowdown"] <= helping["slowdown"].min() * _ALIKE]
    # Prefer a long period: each one costs two context switches, which the model leaves out.
    return int(alike.sort_values(["period", "max_wait"], ascending=[False, True]).index[0]), ""
