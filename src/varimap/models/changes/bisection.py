"""Finds the commit that made a program slower, from noisy timings.

Every suspect is a hypothesis: that it and its descendants are slow, and all else is fast. A probe
is timed beside both ends in random order, so the machine's drift cancels, and is evidence for the
hypotheses that put it at the nearer end. None is ever dropped for that, so a wrong turn is only a
delay. This is Horstein's (1963) probabilistic bisection, on a graph. The winner must then lose a
fresh race against its own parent.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from varimap.models.stats import sequential
from varimap.models.stats.excess import MAD_TO_STD
from varimap.models.stats.groups import Floats
from varimap.models.stats.sequential import PAIRS_FOR_A_VERDICT, Ratio

_SURE = 0.998
_ROUNDS_A_PROBE = 4
"""A build costs more than a run, so each is used a few times."""
_FREEDOM = 4
"""Timings are taken to follow Student's distribution, so that a wild one says little."""
_LEAST_SHARE = 0.25
"""A commit that surely makes less of the whole slowdown than this is not the answer."""
_CONFIRMING_RISK = 0.01
_MOST_REFUTED = 3

Ending = Literal["found", "no different", "better", "too few runs", "rare", "spread", "unsure"]


class Unusable(Exception):
    """The commit does not build, or does not run."""


class _OutOfRuns(Exception):
    pass


class Finding(NamedTuple):
    ending: Ending
    commits: list[int]
    """Where `found`, one commit, or several that unusable ones keep from being told apart."""
    whole: Ratio
    """The bad end's time over the good end's."""
    step: Ratio | None = None
    """The same across `commits`, from runs that played no part in choosing them."""


class Bisection:
    """Commits are numbers, and `parents` lists each after its own. One with none is no suspect."""

    def __init__(
        self,
        parents: Sequence[Sequence[int]],
        ends: tuple[int, int],
        seconds: Callable[[int], float],
        random: np.random.Generator,
        most_runs: int,
    ) -> None:
        self.parents, (self.good, self.bad) = parents, ends
        self._seconds, self._random, self._most_runs = seconds, random, most_runs
        self.runs = 0
        self._has = np.eye(len(parents), dtype=bool)
        """Whether the row's commit has the column's in its history."""
        for commit, own in enumerate(parents):
            self._has[commit] |= self._has[list(own)].any(axis=0)
        self._suspect = np.array([bool(own) for own in parents])
        self._usable = np.ones(len(parents), dtype=bool)
        self._ends: list[Sequence[float]] = []
        self._offsets: dict[int, list[float]] = defaultdict(list)
        """By probe, how far its logarithm lay above the middle of the two ends'."""

    def run(self, tolerance: float) -> Finding:
        verdict = self._race_the_ends(tolerance)
        times = np.array(self._ends)
        whole, typical = sequential.total_ratio(times), self._whole()
        if verdict != "worse":
            return Finding(verdict, [], whole)
        if typical.value - 1 < _LEAST_SHARE * (whole.value - 1):
            return Finding("rare", [], whole)
        try:
            for _ in range(_MOST_REFUTED):
                group, step = self._search()
                if step:
                    return Finding("found", np.flatnonzero(group).tolist(), self._whole(), step)
                self._rule_out(group)
                if not self._suspect.any():
                    break
        except _OutOfRuns:
            belief = self._belief()
            order = np.argsort(-belief)
            likely = order[: np.searchsorted(np.cumsum(belief[order]), 0.95) + 1]
            return Finding("unsure", sorted(likely.tolist()), self._whole())
        return Finding("spread", [], self._whole())

    def _time(self, *commits: int) -> list[float]:
        self.runs += len(commits)
        times = {n: self._seconds(commits[n]) for n in self._random.permutation(len(commits))}
        return [times[n] for n in sorted(times)]

    def _time_if_usable(self, *commits: int) -> list[float] | None:
        if self.runs + len(commits) > self._most_runs:
            raise _OutOfRuns
        try:
            return self._time(*commits)
        except Unusable as unusable:
            self._usable[unusable.args[0]] = False
            return None

    def _race_the_ends(self, tolerance: float) -> "Ending | Literal['worse']":
        verdict = "too few runs"
        while verdict == "too few runs" and (not self._ends or self.runs < self._most_runs / 2):
            self._ends += [self._time(self.good, self.bad) for _ in range(5)]
            verdict = sequential.verdict(np.array(self._ends), tolerance)
        return verdict  # type: ignore[return-value]

    def _gaps(self) -> Floats:
        return sequential.gaps_of(np.array(self._ends))

    def _whole(self) -> Ratio:
        return sequential.typical_ratio(self._gaps(), 0)

    def _belief(self) -> Floats:
        gaps = self._gaps()
        half = max(float(np.median(gaps)), 1e-6) / 2
        # An offset has 3/4 of a gap's variance. Commits also differ a little for other reasons.
        scatter = MAD_TO_STD * np.median(np.abs(gaps - np.median(gaps))) * math.sqrt(0.75)
        width = _FREEDOM * max(scatter, half / 2) ** 2
        logs = np.where(self._suspect, 0, -np.inf)
        for probe, offsets in self._offsets.items():
            fast, slow = (np.log(width + (np.array(offsets) + at) ** 2) for at in (half, -half))
            logs = logs + self._has[probe] * (_FREEDOM + 1) / 2 * (fast - slow).sum()
        belief = np.exp(logs - logs.max())
        return np.asarray(belief / belief.sum())

    def _search(self) -> tuple[NDArray[np.bool_], Ratio | None]:
        """The suspects that the evidence points to, and their step unless a race refutes it."""
        while True:
            belief = self._belief()
            seen_from = self._has[self._usable]
            group = self._suspect & (seen_from == seen_from[:, [belief.argmax()]]).all(axis=0)
            if belief[group].sum() < _SURE:
                self._probe(belief)
            elif (gaps := self._race_across(group)) is not None:
                slower = sequential.is_above(gaps, risk=_CONFIRMING_RISK)
                return group, sequential.typical_ratio(gaps, 0) if slower else None

    def _probe(self, belief: Floats) -> None:
        """Time the commit that is as likely slow as fast. One that is built is preferred."""
        slow = np.einsum("ij,j->i", self._has, belief)
        worth = slow * (1 - slow)
        worth[list(self._offsets)] *= 1.3
        worth[[self.good, self.bad]] = -1
        probe = int(np.where(self._usable, worth, -1).argmax())
        for _ in range(_ROUNDS_A_PROBE):
            if (times := self._time_if_usable(self.good, self.bad, probe)) is None:
                return
            self._ends.append(times[:2])
            self._offsets[probe].append(math.log(times[2] / math.sqrt(times[0] * times[1])))

    def _race_across(self, group: NDArray[np.bool_]) -> Floats | None:
        """The gaps between the commits just after and before it. None if one proves unusable."""
        after = before = int((self._usable & self._has[:, group.argmax()]).argmax())
        while self._has[before, group].any() or not self._usable[before]:
            before = self.parents[before][0] if self.parents[before] else self.good
        least = _LEAST_SHARE * float(np.median(self._gaps()))
        pairs = []
        while (times := self._time_if_usable(before, after)) is not None:
            pairs.append(times)
            gaps = sequential.gaps_of(np.array(pairs))
            if len(gaps) >= PAIRS_FOR_A_VERDICT and (
                sequential.is_above(gaps, risk=_CONFIRMING_RISK)
                or sequential.is_above(-gaps, -least)
            ):
                return gaps
        return None

    def _rule_out(self, group: NDArray[np.bool_]) -> None:
        # A branch that began before the good end may be slow for an old reason. It tells nothing.
        branch = self._has[:, group].any(axis=1) & ~self._has[:, self.good]
        if not branch[self.bad]:
            self._usable &= ~branch
            self._suspect &= ~branch
            for commit in np.flatnonzero(branch):
                self._offsets.pop(int(commit), None)
        self._suspect &= ~group
