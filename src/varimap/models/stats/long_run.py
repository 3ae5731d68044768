"""What a job gives when it is run many times, its bad runs included."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from varimap.models.stats.groups import Floats, Groups, Ints, ratio


@dataclass(frozen=True)
class Tries:
    """Every try at a run. Each array has an entry for each."""

    values: Floats
    """For a bad run NaN, or how far it had come when it was ended."""
    bad: NDArray[np.bool_]
    """Whether it failed or timed out."""
    seconds: Floats
    """Its wall time, or NaN."""
    group: Ints
    size: int
    block: Ints | None = None

    def groups(self, values: Floats) -> Groups:
        return Groups(values, self.group, self.size, self.block)

    @property
    def least(self) -> float:
        """The floor of a long run. Its terms can be negative where no run was."""
        return -np.inf if (self.values < 0).any() else 0.0

    def finished(self, values: Floats) -> Groups:
        return self.groups(np.where(self.bad, np.nan, values))


class LongRun(NamedTuple):
    terms: Groups
    """A term for each try. Their mean is the figure, and their scatter gives its error."""
    inverted: bool
    """Whether the terms are times for a unit of work, so that the figure is 1 / their mean."""

    @property
    def value(self) -> Floats:
        return ratio(1, self.terms.mean) if self.inverted else self.terms.mean


def charged(tries: Tries, better: str, contenders: Ints | None = None) -> Floats:
    """The values, with each bad run as bad as the worst finished run, or worse if it took longer.

    `alike` numbers the groups that do the same work, and so share their worst run. A run that
    took k times the usual wall time is k times the usual cost, which makes a timeout's run time its
    limit. A bad run stays NaN if no rival finished.
    """
    if not tries.bad.any():
        return tries.values
    contenders = np.arange(tries.size) if contenders is None else contenders
    good = tries.finished(tries.values)
    worse, end = (np.fmax, 1) if better == "lower" else (np.fmin, 0)
    worst = Groups(good.quantile(end), contenders, int(contenders.max()) + 1).quantile(end)[
        contenders
    ]
    usual, longer = good.quantile(0.5)[tries.group], _times_as_long(tries)
    scaled = np.where(usual > 0, usual * longer if better == "lower" else usual / longer, np.nan)
    return np.where(tries.bad, worse(worse(worst[tries.group], scaled), tries.values), tries.values)


def long_run(
    tries: Tries, better: str, *, fixed_work: bool = True, contenders: Ints | None = None
) -> LongRun:
    """The metric over many tries, where a bad run takes its time and gives nothing.

    - A cost, such as a time, is the total for each finished run.
    - A rate of fixed work is the total work over the total time: the harmonic mean.
    - A rate over a fixed duration is the plain mean, in which a bad run counts as 0.
    - A metric that can be negative is the plain mean of its `charged` values.

    Each is a ratio of two totals R = sum(a) / sum(b), whose terms are R + (a - R b) / mean(b).
    """
    good = tries.finished(tries.values)
    if good.values.min(initial=0) < 0 or not good.values.any():
        return LongRun(tries.groups(charged(tries, better, contenders)), False)
    if better == "lower":
        return LongRun(_terms(tries, charged(tries, better, contenders), ~tries.bad), False)
    if not fixed_work:
        lasted = np.where(tries.bad, _times_as_long(tries), 1)
        return LongRun(_terms(tries, np.where(tries.bad, 0, tries.values), lasted), False)
    # A rate of 0 never finishes its work.
    stalled = tries.bad | (tries.values == 0)
    times = Tries(ratio(1, tries.values), stalled, tries.seconds, tries.group, tries.size)
    return LongRun(_terms(tries, charged(times, "lower", contenders), ~stalled), True)


def _times_as_long(tries: Tries) -> Floats:
    usual = tries.finished(tries.seconds).quantile(0.5)[tries.group]
    return np.fmax(ratio(tries.seconds, usual), 1)


def _terms(tries: Tries, top: Floats, bottom: Floats | NDArray[np.bool_]) -> Groups:
    if (bottom == 1).all():
        return tries.groups(top)
    below = tries.groups(np.where(np.isfinite(top), bottom, np.nan)).mean[tries.group]
    figure = ratio(tries.groups(top).mean[tries.group], below)
    return tries.groups(figure + ratio(top - figure * bottom, below))
