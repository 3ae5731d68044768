"""Finding good sets of terms for many subsets of the samples at once.

Formulas grow a term at a time. After each, any term is exchanged, or one of its shapes is, for as
long as that helps. All subsets and all moves share a few matrix products, so nested
cross-validation costs little more than one search.
"""

from typing import NamedTuple

import numpy as np

from varimap.models.maps.scales import Indices
from varimap.models.search.shapes import A_TERM, Shapes, Terms
from varimap.models.search.space import Floats

_KEPT, _ADDED, _MOST_MOVES = 2, 2, 8
_ALIASED = 1e-9
_MOST_INDEPENDENT = 40
"""A formula's misses on a grid follow a pattern, so more samples than this are no more proof."""
_NOISE_FREEDOM, _LEAST_NOISE = 4, 1e-10


class Subsets(NamedTuple):
    roots: Floats
    """Subsets x samples: the square root of each weight, or 0 for a sample that is left out."""
    noise: Floats
    """The variance of a sample's relative error, by its runs. NaN if they do not show it."""

    def misfit(self, subset: Indices, squares: Floats, terms: int) -> Floats:
        """Minus the log likelihood, with the errors' size integrated out. `squares` is 2-D."""
        count = np.count_nonzero(self.roots, axis=1)[subset, None]
        proof, noise = np.minimum(count, _MOST_INDEPENDENT), self.noise[subset, None]
        # With no known noise, half as much is kept for the belief that a formula fits closely.
        freedom = _NOISE_FREEDOM * np.where(np.isfinite(noise), 1, 0.5)
        total = squares * (proof / count) + freedom * np.nan_to_num(noise) + _LEAST_NOISE
        return np.asarray((proof - terms + freedom) / 2 * np.log(total))


class Found(NamedTuple):
    """Formulas with equally many terms. The lower its score, the likelier a formula is."""

    subset: Indices
    terms: Terms
    scores: Floats

    def take(self, rows: Indices) -> "Found":
        return Found(self.subset[rows], self.terms[rows], self.scores[rows])

    def best(self, count: int) -> "Found":
        """Of each subset, with formulas that score the same taken for the same."""
        rounded = self.scores.round(6)
        order = np.lexsort([rounded, self.subset])
        subset, rounded = self.subset[order], rounded[order]
        new = np.ones(len(order), dtype=bool)
        new[1:] = (subset[1:] != subset[:-1]) | (rounded[1:] != rounded[:-1])
        order = order[new & np.isfinite(rounded)]
        ranks = np.arange(len(order)) - np.searchsorted(self.subset[order], self.subset[order])
        return self.take(order[ranks < count])


def joined(parts: list[Found]) -> Found:
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _without_each(terms: Terms) -> Terms:
    """Each formula without its first term, without its second, and so on."""
    count, size, factors = terms.shape
    others = np.array([np.delete(np.arange(size), term) for term in range(size)], dtype=np.intp)
    return terms[:, others].reshape(count * size, size - 1, factors)


class Climb:
    """y^sharpness is linear in the coefficients^sharpness, and its relative errors are fitted."""

    def __init__(self, shapes: Shapes, y: Floats, subsets: Subsets, sharpness: int) -> None:
        self.shapes, self.subsets, self.sharpness = shapes, subsets, sharpness
        self.y, self.scaled = y, subsets.roots / y**sharpness
        self.starts = shapes.columns(shapes.starts), shapes.surprise(shapes.starts)
        self.tried = 0
        """How many formulas were scored for the first subset."""

    def grown(self, most_terms: Indices) -> list[Found]:
        """For each count of terms, each subset's best formulas. A subset ends when none helps."""
        subset, factors = np.arange(len(most_terms)), len(self.shapes.factors)
        kept = Found(subset, np.zeros((len(subset), 0, factors), np.intp), np.zeros(len(subset)))
        least, found = np.full(len(subset), np.inf), []
        for count in range(1, most_terms.max() + 1):
            # A constant seldom helps until the other terms make room for it, so it is always tried.
            bare = kept.take(np.flatnonzero(np.all(kept.terms.any(axis=2), axis=1)))
            terms = np.concatenate(
                [bare.terms, np.zeros((len(bare.subset), 1, factors), np.intp)], 1
            )
            constant = Found(bare.subset, terms, np.full(len(terms), np.inf))
            added = self._with_one_more(kept.subset, kept.terms, None, _ADDED).best(_KEPT + 1)
            sloped = (
                [self._sloped(np.unique(kept.subset))] if count == 2 and self.sharpness == 1 else []
            )
            kept = self._climbed(joined([added, constant, *sloped])).best(_KEPT)
            found.append(kept)
            before = least.copy()
            np.minimum.at(least, kept.subset, kept.scores)
            goes_on = ((least < before) | (count < 3)) & (count < most_terms)
            kept = kept.take(np.flatnonzero(goes_on[kept.subset]))
            if not len(kept.subset):
                break
        return self._pruned(found)

    def _sloped(self, subset: Indices) -> Found:
        """A law that is steep in two factors cannot be reached by changing one at a time."""
        terms = np.array([self.shapes.of_slopes(self.y, r > 0) for r in self.subsets.roots[subset]])
        return Found(subset, np.stack([terms, 0 * terms], axis=1), np.full(len(subset), np.inf))

    def _pruned(self, found: list[Found]) -> list[Found]:
        """A late term can make an early one needless, so each best formula tries losing one."""
        for size in range(len(found), 2, -1):
            least = np.full(len(self.scaled), np.inf)
            for each in found:
                np.minimum.at(least, each.subset, each.scores)
            large = found[size - 1]
            large = large.take(np.flatnonzero(large.scores <= least[large.subset]))
            if len(large.subset):
                subset = np.repeat(large.subset, size)
                fewer = Found(subset, _without_each(large.terms), np.full(len(subset), np.inf))
                fewer = self._climbed(self.neighbours(fewer, 1)[0].best(_KEPT))
                found[size - 2] = joined([found[size - 2], fewer]).best(_KEPT)
        return found

    def neighbours(self, found: Found, count: int) -> tuple[Found, Indices]:
        """The `count` best changes to each term but a constant, and the row that each came from."""
        _, size, factors = found.terms.shape
        changed = found.terms.reshape(-1, factors)
        free = np.flatnonzero(changed.any(axis=1))
        if not len(free):
            return found.take(free), free
        rest, rows = _without_each(found.terms)[free], free // size
        near = self._with_one_more(found.subset[rows], rest, changed[free], count)
        return near, np.repeat(rows, len(near.subset) // len(rows))

    def _climbed(self, found: Found) -> Found:
        moving = np.arange(len(found.subset))
        for _ in range(_MOST_MOVES):
            near, rows = self.neighbours(found.take(moving), 1)
            order = np.lexsort([near.scores, rows])
            best = order[np.unique(rows[order], return_index=True)[1]]
            best = best[near.scores[best] < found.scores[moving[rows[best]]] - 1e-6]
            moving = moving[rows[best]]
            if not len(moving):
                break
            found.terms[moving], found.scores[moving] = near.terms[best], near.scores[best]
        return found

    def _with_one_more(
        self, subset: Indices, rest: Terms, changed: Terms | None, count: int
    ) -> Found:
        """The `count` best terms to add to each of `rest`: a start, or `changed` in one shape."""
        shapes, scaled, goal = self.shapes, self.scaled[subset], self.subsets.roots[subset]
        basis, triangle = np.linalg.qr((shapes.columns(rest) * scaled[:, None]).swapaxes(1, 2))
        basis, size = basis.swapaxes(1, 2), rest.shape[1]
        fitted = basis @ goal[..., None]
        left = goal - (fitted * basis).sum(axis=1)
        probes = np.concatenate([basis, left[:, None]], axis=1)

        groups = [(scaled, *self.starts)]
        for factor in shapes.factors if changed is not None else ():
            others = changed * (shapes.factors != factor)
            surprises = shapes.surprise(others)[:, None] + shapes.surprises[factor]
            surprises[:, 1:] += A_TERM * ~others.any(axis=1, keepdims=True)
            groups.append((scaled * shapes.columns(others), shapes.values[factor], surprises))
        products = np.hstack(
            [(probes * by[:, None]).reshape(-1, by.shape[1]) @ c.T for by, c, _ in groups]
        ).reshape(len(subset), size + 1, -1)
        squares = np.hstack([by**2 @ (columns**2).T for by, columns, _ in groups])
        surprises = np.hstack([np.broadcast_to(s, (len(subset), len(c))) for _, c, s in groups])

        along, gain = products[:, :size], products[:, size]
        own = squares - np.einsum("btc,btc->bc", along, along)
        usable = (own > _ALIASED * squares) & (gain > 0)
        weight = gain / np.where(usable, own, np.inf)
        triangle += 1e-100 * np.eye(size)  # the terms that stay may depend on each other
        usable &= (np.linalg.inv(triangle) @ (fitted - along * weight[:, None]) > 0).all(axis=1)
        errors = np.maximum((left**2).sum(axis=1)[:, None] - gain * weight, 0) / self.sharpness**2
        scores = self.subsets.misfit(subset, errors, size + 1) + surprises
        scores = np.where(usable, scores + shapes.surprise(rest).sum(axis=1)[:, None], np.inf)
        self.tried += np.count_nonzero(subset == 0) * scores.shape[1]

        ranked = scores.argmin(axis=1)[:, None] if count == 1 else scores.argsort(axis=1)[:, :count]
        rows, picks = np.repeat(np.arange(len(subset)), ranked.shape[1]), ranked.ravel()
        term = shapes.starts[picks.clip(max=len(shapes.starts) - 1)]
        if changed is not None:
            moved = np.flatnonzero(picks >= len(shapes.starts))
            where, shape = np.divmod(picks[moved] - len(shapes.starts), len(shapes.powers))
            term[moved] = changed[rows[moved]]
            term[moved, where] = shape
        terms = np.concatenate([rest[rows], term[:, None]], axis=1)
        return Found(subset[rows], terms, scores[rows, picks])
