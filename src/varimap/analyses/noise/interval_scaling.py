"""A GEV fitted to a real job's intervals, extrapolated to more ranks (Mondragon, 2016, 4.2)."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.noise.job_wording import cost, first_warnings
from varimap.analyses.noise.jobs import Ranks
from varimap.analyses.noise.sources import traces_by_configuration
from varimap.analyses.result import Result
from varimap.errors import InputError
from varimap.formats.recording import BARRIERS, INTERVALS
from varimap.models.noise.trace import Floats
from varimap.tables.runs import TableSchema

_FEWEST_RANKS, _GOOD_RANKS, _FEWEST_VALUES = 16, 512, 30
_RESAMPLES, _MOST_POSITIONS, _MOST_SAID = 200, 200, 4


class IntervalScaling(Analysis):
    """How long a measured job's intervals would be on more ranks, each waiting for the slowest."""

    ranks: Ranks = [10**power for power in range(2, 6)]
    """The sizes to predict. Those below the measured size are left out."""

    report_section = "predict"

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        super().check(schemas)
        if INTERVALS not in schemas[self.experiment].traces:
            cause = f"'{self.experiment}' records no intervals; use `bsp`, or `record_mpi: true`"
            raise InputError(cause, key="experiment")

    def run(self, inputs: Inputs) -> Result:
        # Matplotlib loads only now, not when a study is checked.
        from varimap.analyses.noise.scaling_figure import scaling_curves

        rng, said, tables = np.random.default_rng(inputs.seed), [], []
        for label, measured, lengths in _samples(inputs):
            try:
                tables.append(self._extrapolated(measured, lengths, rng).assign(job=label))
            except NotEnoughData as cause:
                said.append(f"{label}: {cause}")
            else:
                said += [f"{label}: {doubt}" for doubt in _doubts(tables[-1])]
        if not tables:
            raise NotEnoughData(" ".join(said[:3]))
        table = pd.concat(tables, ignore_index=True)

        result = Result(warnings=list(first_warnings(said)))
        for _, row in table.groupby("job", sort=False).tail(1).head(_MOST_SAID).iterrows():
            result.say(
                f"{row['job']}: on {row['ranks']:,} ranks, with the same work on each, it takes "
                f"{cost(row)} against the {row['measured_ranks']:,} that were measured."
            )
        caption = "The mean interval, and its ratio to the measured one."
        result.add_table("scaling", table, caption, {"interval": "s"})
        caption = "The mean interval by the GEV, with 95% bounds. Each line starts as measured."
        result.add_figure("scaling", partial(scaling_curves, table), caption, "prediction")
        return result

    def _extrapolated(
        self, measured: int, lengths: Floats, rng: np.random.Generator
    ) -> pd.DataFrame:
        if measured < _FEWEST_RANKS:
            raise NotEnoughData(
                f"the slowest of {measured} ranks follows no GEV; measure {_FEWEST_RANKS} or more."
            )
        if len(lengths) < _FEWEST_VALUES:
            raise NotEnoughData(
                f"each interval was measured {len(lengths)} times, and needs {_FEWEST_VALUES}."
            )
        ranks = np.array(sorted({measured, *(n for n in self.ranks if n > measured)}))
        mean = lengths.mean()
        if lengths.shape[1] > _MOST_POSITIONS:
            lengths = lengths[:, rng.choice(lengths.shape[1], _MOST_POSITIONS, replace=False)]
        exact, emma, shape = _ratios(lengths, ranks / measured)
        if shape >= 1:
            raise NotEnoughData(f"a GEV has a shape of {shape:.2f}, and so no finite mean.")
        draws = rng.integers(len(lengths), size=(_RESAMPLES, len(lengths)))
        again = [_ratios(lengths[rows], ranks / measured)[0] for rows in draws]
        lower, upper = np.quantile(again, [0.025, 0.975], axis=0, method="nearest")
        return pd.DataFrame(
            {"measured_ranks": measured, "ranks": ranks, "interval": exact * mean}
            | {"slowdown": exact, "lower": lower, "upper": upper, "emma": emma, "shape": shape}
        )


def _samples(inputs: Inputs) -> Iterator[tuple[str, int, Floats]]:
    """Each job's label, its ranks, and its intervals' lengths, a column for each kind."""
    is_probe = BARRIERS in inputs.tables[inputs.analysis.experiment].schema.traces
    barriers = dict(traces_by_configuration(inputs, BARRIERS)) if is_probe else {}
    for label, runs in traces_by_configuration(inputs, INTERVALS):
        ranks = runs[0].attrs.get("ranks") or runs[0]["rank"].nunique()
        if is_probe:
            yield label, ranks, pd.concat(barriers[label])[["duration"]].to_numpy()
            continue
        # A real program's intervals are not alike, so each gets its own GEV, fitted over the runs.
        longest = [run.groupby("interval")["duration"].max().to_numpy() for run in runs]
        if len(set(map(len, longest))) > 1 or not len(longest[0]):
            raise NotEnoughData(f"The runs of {label} have no intervals, or differ in how many.")
        yield label, ranks, np.array(longest)


def _ratios(lengths: Floats, blocks: Floats) -> tuple[Floats, Floats, float]:
    """The slowdown on `blocks` times as many ranks, by the GEV's exact mean and by EMMA.

    The third value is the greatest shape among the fitted GEVs.
    """
    # Numba loads only now, not when a study is checked.
    from varimap.models.distributions.gev import fit_gev

    totals, shapes = np.zeros((2, len(blocks))), [-1.0]
    for values in lengths.T:
        if np.ptp(values) <= 1e-9 * values.max():
            totals += values.mean()
            continue
        fit = fit_gev(values)
        shapes.append(fit.shape)
        totals[0] += [fit.expected_max(m) if fit.shape < 1 else np.nan for m in blocks]
        totals[1] += [fit.emma(m) for m in blocks]
    exact = np.nan_to_num(totals[0] / totals[0, 0], nan=np.inf)
    return exact, totals[1] / lengths.mean(axis=0).sum(), max(shapes)


def _doubts(table: pd.DataFrame) -> Iterator[str]:
    row: pd.Series[Any] = table.iloc[0]
    if row["measured_ranks"] < _GOOD_RANKS:
        yield (
            f"the slowest of {row['measured_ranks']} ranks follows a GEV only roughly, which the "
            f"bounds leave out. The method was validated from {_GOOD_RANKS}."
        )
    if row["shape"] < -0.5:
        yield "the shape is below -0.5, where the fit and its bounds are not regular."
