"""Analysis of variance with main effects and pairwise interactions, for any design.

Everything comes from one sparse product X'WX, so the number of rows hardly matters.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from varimap.models.stats.groups import Floats, Ints

Term = tuple[int, ...]
"""The positions of a term's factors: none for the intercept, two for an interaction."""
MOST_COLUMNS = 2500
_TOLERANCE = 1e-9


class Coding(NamedTuple):
    """A factor's columns: for its main effect, and for its interactions (None for a block)."""

    alone: sparse.csr_array
    paired: sparse.csr_array | None


def by_level(codes: Ints) -> Coding:
    """An indicator for each level but the first."""
    levels, codes = np.unique(codes, return_inverse=True)
    columns = sparse.eye_array(len(levels), format="csr")[codes][:, 1:]
    return Coding(columns, columns)


def by_curve(values: Floats, degree: int) -> Coding:
    """A polynomial in a continuous factor. Only its straight part enters interactions."""
    unit = 2 * (values - values.min()) / (np.ptp(values) or 1) - 1
    columns = sparse.csr_array(np.polynomial.legendre.legvander(unit, degree)[:, 1:])
    return Coding(columns, columns[:, :1])


class Repeats(NamedTuple):
    """How the rows move from one block to the next."""

    shifts: sparse.csr_array | None
    """A row for each row, a column for each block. None: each row's residual, in its `block`."""
    block: Ints | None = None


class Error(NamedTuple):
    squares: float
    freedom: float


@dataclass
class Effect:
    term: Term
    columns: int
    """The degrees of freedom that it has in a complete design."""
    freedom: int = 0
    squares: float = np.nan
    f: float = np.nan
    p: float = np.nan
    eta_squared: float = np.nan
    omega_squared: float = np.nan
    block_squares: float = np.nan
    """The part of the `Repeats` that looks like this term, summed over the blocks."""
    aliases: list[Term] = field(default_factory=list)
    """Terms from which the design cannot separate it, wholly or in part."""


@dataclass
class Anova:
    effects: list[Effect]
    residual: Error
    error: Error
    """What the terms were tested against."""
    total: float
    left_out: list[Term]
    """Interactions that are too large to fit, or that would leave nothing to test against."""


def anova(
    factors: Sequence[Coding],
    y: Floats,
    weights: Floats | None = None,
    *,
    within: Error | None = None,
    sampling: Error | None = None,
    repeats: Repeats | None = None,
) -> Anova:
    """Type II sums of squares: what a term adds to all the terms that do not contain it.

    A row may be the mean of `weights` replicates, whose scatter is then `within`. `sampling` is an
    outside estimate of the error, used when the residual has under 5 degrees of freedom.
    eta^2 = SS / SS_total, and omega^2 = (SS - df MSE) / (SS_total + MSE), which is not inflated by
    noise. Of two wholly aliased terms the earlier takes the sum of squares, and names the other.
    """
    weights = np.ones(len(y)) if weights is None else weights
    within = within or Error(0, 0)
    blocks, left_out = _columns(factors, len(y))
    model = _Model(blocks, y, weights)
    kept, aliases = model.estimable()
    mains = [term for term in kept if len(term) < 2]
    if model.fit(kept)[1] == len(y) and not within.freedom and not sampling:
        left_out += [term for term in kept if len(term) == 2]
        kept = mains
    explained, rank = model.fit(kept)
    total = model.total + within.squares
    residual = Error(max(total - explained[0], 0), len(y) - rank + within.freedom)
    error = sampling if sampling and residual.freedom < 5 else residual
    if repeats:
        model.follow(repeats, kept)
    effects = []
    for term in blocks:
        if not term or term in left_out:
            continue
        effect = Effect(term, blocks[term].shape[1], aliases=aliases[term])
        effects.append(effect)
        if term in kept:
            squares, effect.freedom = model.added(term, kept)
            if len(term) == 1 and effect.freedom < effect.columns:
                # This main effect cannot be told from an interaction of other factors. The main
                # effect, as the simpler explanation, gets the credit.
                squares, effect.freedom = model.added(term, mains)
            effect.squares, effect.block_squares = float(squares[0]), float(squares[1])
            _test(effect, error, total)
    return Anova(effects, residual, error, total, left_out)


def _test(effect: Effect, error: Error, total: float) -> None:
    if not effect.freedom or total <= 0:
        effect.squares = np.nan
        return
    effect.eta_squared = effect.squares / total
    if error.freedom > 0:
        # Without noise the residual is rounding, and must not make rounding significant.
        noise = max(error.squares / error.freedom, 1e-12 * total)
        effect.f = effect.squares / effect.freedom / noise
        effect.p = float(special.fdtrc(effect.freedom, error.freedom, effect.f))
        effect.omega_squared = max(effect.squares - effect.freedom * noise, 0) / (total + noise)


def _columns(
    factors: Sequence[Coding], rows: int
) -> tuple[dict[Term, sparse.csr_array], list[Term]]:
    blocks: dict[Term, sparse.csr_array] = {(): sparse.csr_array(np.ones((rows, 1)))}
    blocks |= {(index,): factor.alone for index, factor in enumerate(factors)}
    paired = {i: factor.paired for i, factor in enumerate(factors) if factor.paired is not None}
    widths = {(a, b): paired[a].shape[1] * paired[b].shape[1] for a, b in combinations(paired, 2)}
    room, left_out = MOST_COLUMNS - sum(block.shape[1] for block in blocks.values()), []
    for pair in sorted(widths, key=widths.__getitem__):
        room -= widths[pair]
        if room < 0:
            left_out.append(pair)
    blocks |= {(a, b): _products(paired[a], paired[b]) for a, b in widths if (a, b) not in left_out}
    return blocks, list(left_out)


def _products(first: sparse.csr_array, second: sparse.csr_array) -> sparse.csr_array:
    """Each column of one times each of the other. A row of either has at most one entry."""
    a, b = first.shape[1], second.shape[1]
    values = first.sum(axis=1) * second.sum(axis=1)
    column = first.astype(bool) @ np.arange(0, a * b, b) + second.astype(bool) @ np.arange(b)
    rows = np.flatnonzero(values)
    return sparse.csr_array((values[rows], (rows, column[rows])), shape=(len(values), a * b))


class _Model:
    """The normal equations of all terms, from which any subset of terms is fitted."""

    def __init__(self, blocks: dict[Term, sparse.csr_array], y: Floats, weights: Floats) -> None:
        root = np.sqrt(weights)
        x = sparse.diags_array(root) @ sparse.hstack(list(blocks.values()), format="csr")
        centred = root * (y - np.average(y, weights=weights))
        gram = (x.T @ x).toarray()
        norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        self.gram = gram / np.outer(norms, norms)
        self.x, self.root, self.centred = x @ sparse.diags_array(1 / norms), root, centred
        self.moments = (self.x.T @ centred)[:, None]
        """A column for the response, and after `follow` one for each block."""
        self.total = float(centred @ centred)
        ends = np.cumsum([block.shape[1] for block in blocks.values()])
        self.span = dict(zip(blocks, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
        self._fits: dict[frozenset[Term], tuple[Floats, int]] = {}

    def follow(self, repeats: Repeats, terms: list[Term]) -> None:
        """From now on, fit each block's shifts too. That costs no further factorisation."""
        if repeats.shifts is None:
            factor, columns = self._factored(terms)
            sizes = linalg.cho_solve((factor, True), self.moments[columns, 0])
            residuals = self.centred - self.x[:, columns] @ sizes
            places = np.arange(len(residuals)), np.asarray(repeats.block, dtype=np.intp)
            shifts = sparse.csr_array((residuals, places))
        else:
            shifts = sparse.diags_array(self.root) @ repeats.shifts
        self.moments = np.c_[self.moments, (self.x.T @ shifts).toarray()]
        self._fits.clear()

    def fit(self, terms: Iterable[Term]) -> tuple[Floats, int]:
        """The sums of squares that `terms` explain, of the response and the shifts; their rank."""
        key = frozenset(terms)
        if key not in self._fits:
            factor, columns = self._factored(key)
            squares = linalg.solve_triangular(factor, self.moments[columns], lower=True) ** 2
            self._fits[key] = np.array([squares[:, 0].sum(), squares[:, 1:].sum()]), len(columns)
        return self._fits[key]

    def _factored(self, terms: Iterable[Term]) -> tuple[Floats, Ints]:
        columns = np.concatenate([self.span[term] for term in sorted(terms)])
        factor, chosen = _independent(self.gram[np.ix_(columns, columns)])
        return factor, columns[chosen]

    def added(self, term: Term, among: list[Term]) -> tuple[Floats, int]:
        others = [other for other in among if not set(term) <= set(other)]
        (before, rank), (after, new_rank) = self.fit(others), self.fit([*others, term])
        return np.maximum(after - before, 0), new_rank - rank

    def estimable(self) -> tuple[list[Term], dict[Term, list[Term]]]:
        """The terms that add something to those before them, and every term's aliases."""
        kept: list[Term] = []
        aliases: dict[Term, list[Term]] = {term: [] for term in self.span}
        basis, factor = np.empty(0, dtype=np.intp), np.empty((0, 0))
        for term, columns in self.span.items():
            if len(term) == 2 and any((part,) not in kept for part in term):
                continue
            known = linalg.solve_triangular(factor, self.gram[np.ix_(basis, columns)], lower=True)
            corner, new = _independent(self.gram[np.ix_(columns, columns)] - known.T @ known)
            factor = np.block([[factor, np.zeros((len(basis), len(new)))], [known.T[new], corner]])
            basis = np.r_[basis, columns[new]]
            if len(spare := np.delete(columns, new)):
                recipe = linalg.cho_solve((factor, True), self.gram[np.ix_(basis, spare)])
                used = basis[np.abs(recipe).max(axis=1) > 1e-6]
                found = [other for other in kept if np.isin(self.span[other], used).any()]
                # With 0/1 coding, an aliased interaction also involves its own main effects. Those
                # are not listed as aliases.
                for other in found:
                    if not any(set(other) < set(larger) for larger in [term, *found]):
                        aliases[term].append(other)
                        aliases[other].append(term)
            if len(new):
                kept.append(term)
        return kept, aliases


def _independent(gram: Floats) -> tuple[Floats, Ints]:
    """A pivoted Cholesky factor, and the linearly independent columns that it is of."""
    if gram.diagonal().max(initial=0) <= _TOLERANCE:
        return np.empty((0, 0)), np.empty(0, dtype=np.intp)
    factor, pivots, rank, _ = linalg.lapack.dpstrf(gram, tol=_TOLERANCE, lower=1)
    return np.tril(factor[:rank, :rank]), np.asarray(pivots[:rank] - 1, dtype=np.intp)
