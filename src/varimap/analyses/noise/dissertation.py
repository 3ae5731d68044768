"""The dissertation's estimates of a slowdown, as columns beside the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from varimap.models.noise.intervals import kinds_of
from varimap.models.noise.timeline import Timeline
from varimap.models.noise.trace import Floats
from varimap.models.simulate import extreme_values
from varimap.models.simulate.extreme_values import BLOCK_SIZES, IntervalModel, NoiseProfile


class Case(NamedTuple):
    """One job to estimate."""

    rows: pd.DataFrame
    """A row for each count of ranks."""
    names: dict[str, str]
    """The columns that name the job."""
    work: Floats


def dissertation_tables(
    line: Timeline,
    cases: Sequence[Case],
    seed: int,
    block_size: int | None,
    smooth_below: float | None,
    hybrid_below: float,
    barrier: float,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each job, its rows of the `methods` table and of the `gev` table.

    All the jobs share one block size, and one length below which intervals are smoothed.
    """
    rng = np.random.default_rng(seed)
    most = max(int(case.rows["ranks"].max()) for case in cases)
    sizes = [block_size] if block_size else [n for n in BLOCK_SIZES if 2 * n <= most]
    kinds = [kinds_of(case.work) for case in cases]
    every = [kind for each in kinds for kind in each]
    sizes = sizes or [min(most, BLOCK_SIZES[0])]
    fitted = iter(extreme_values.fit_intervals(line, every, most, rng, sizes, smooth_below))
    models = [[next(fitted) for _ in each] for each in kinds]
    profile = NoiseProfile(line, models[0][0].block_size, rng)
    for (rows, names, work), own in zip(cases, models, strict=True):
        ranks = rows["ranks"].tolist()
        # The expected lengths are summed over the intervals (section 4.2.4).
        total = sum(m.kind.count * _lengths(m, ranks, profile, hybrid_below, rng) for m in own)
        slowdowns = (total + barrier * len(work)) / (work.max(axis=1) + barrier).sum()
        parameters = pd.DataFrame(map(_parameters, own))
        yield rows.join(slowdowns).assign(**names), parameters.assign(**names)


def _lengths(
    model: IntervalModel,
    ranks: list[int],
    profile: NoiseProfile,
    hybrid_below: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    length, direct = model.kind.length, [model.length(count) for count in ranks]
    is_short = length < hybrid_below
    families = extreme_values.assumed_families(profile.line, model.kind, ranks, rng)
    return pd.DataFrame(
        {
            "gev_emma": direct,
            "gev_mean": [model.length(count, exact=True) for count in ranks],
            "hybrid": [length * profile.slowdown(length, n) for n in ranks] if is_short else direct,
            **{f"emma_{name}": lengths for name, lengths in families.items()},
        }
    )


def _parameters(model: IntervalModel) -> dict[str, object]:
    return {
        "interval": model.kind.length,
        "count": model.kind.count,
        "block_size": model.block_size,
        "shape": model.gev.shape,
        "location": model.gev.location,
        "scale": model.gev.scale,
        "converged": model.gev.converged,
        "normality": model.normality,
        "smoothed": model.smoothed,
    }
