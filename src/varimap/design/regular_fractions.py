"""Classical fractions, built from their generators and not picked from the full grid.

A column of a two-level design is a number whose bits name the base factors that it multiplies.
Users have stored runs of pyDOE's designs, so `classical` and `in_subset` give exactly its rows.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int64]
MOST_CLASSICAL_FACTORS = 20
_ATTEMPTS = 20
_LONGEST_WORD = 6


def classical(factors: int, base: int) -> Codes | None:
    """The design of pyDOE's `fracfact_opt` with 20 attempts, which lists each of 2^k effects."""
    if base < 2 or factors > min(MOST_CLASSICAL_FACTORS, 2**base - 1):
        return None
    products = (
        sum(1 << factor for factor in chosen)
        for order in range(base, 1, -1)
        for chosen in reversed(list(itertools.combinations(range(base), order)))
    )
    erased = factors - base
    tried = itertools.combinations(itertools.islice(products, erased + _ATTEMPTS), erased)
    mains = [1 << factor for factor in range(base)]
    designs = [[*mains, *more] for more in itertools.islice(tried, _ATTEMPTS)]
    return _rows(min(designs, key=lambda columns: _aliased_pairs(columns, base)), base)


def _aliased_pairs(columns: list[int], base: int) -> list[int]:
    """How many pairs of effects are aliased, by their orders, the lowest first."""
    classes = np.arange(2**base)
    # How many effects of each order there are in each class of aliases.
    effects = np.zeros((len(columns) + 1, 2**base), dtype=np.float64)
    effects[np.bitwise_count(classes), classes] = 1
    for column in columns[base:]:
        effects[1:] += effects[:-1, classes ^ column]
    effects = effects[1:]
    pairs = effects @ effects.T
    np.fill_diagonal(pairs, (pairs.diagonal() - effects.sum(axis=1)) / 2)
    return [int(count) for count in pairs[np.tril_indices(len(columns))]]


def in_subset(sizes: list[int], reduction: int) -> NDArray[np.bool_] | None:
    """Which rows of the grid are in the first generalized subset design, as pyDOE's `gsd` has it.

    Surowiec and others, Analytical Chemistry 89 (2017).
    """
    if len(sizes) < 2 or not 1 < reduction <= sum(min(size, reduction) - 1 for size in sizes) + 1:
        return None
    total = np.zeros(1, dtype=np.int32)
    for size in sizes[:-1]:
        total = np.add.outer(total, np.arange(size, dtype=np.int32)).ravel()
    return np.equal.outer(total % reduction, np.arange(sizes[-1]) % reduction).ravel()


def two_level(factors: int, size: int) -> Codes | None:
    """An orthogonal design of `size` rows: a regular fraction, or Plackett and Burman's."""
    if size <= factors or size % 4:
        return None
    if size.bit_count() == 1:
        base = size.bit_length() - 1
        classes = np.arange(size)
        # Products of an odd number of factors never alias a main effect with a pair.
        pools = [classes[1:], classes[np.bitwise_count(classes) % 2 == 1]]
        # Weighing the longer words too is usually better, but can lead into a dead end.
        found = [
            _greedy(factors, base, pool, longest)
            for pool in pools
            for longest in (4, _LONGEST_WORD)
            if len(pool) >= factors
        ]
        return _rows(min(found)[1], base)
    import pydoe

    try:
        design = (pydoe.pbdesign(size - 1)[:, :factors] > 0).astype(np.int64)
    except (ValueError, AssertionError):
        return None
    return design if len(np.unique(design, axis=0)) == size else None


def _greedy(factors: int, base: int, pool: Codes, longest: int) -> tuple[list[int], list[int]]:
    """Adds the column that makes the fewest short words. Gives their counts and the columns."""
    classes = np.arange(2**base)
    effects = np.zeros((_LONGEST_WORD + 1, 2**base), dtype=np.int64)
    effects[0, 0] = 1
    columns: list[int] = []
    for position in range(factors):
        best = pool
        for order in range(1, longest) if position >= base else ():
            best = best[effects[order, best] == effects[order, best].min()]
        columns.append(int(best[0]) if position >= base else 1 << position)
        effects[1:] += effects[:-1, classes ^ columns[-1]]
    return effects[1:, 0].tolist(), columns


def _rows(columns: list[int], base: int) -> Codes:
    """A product is at its high level where an even number of its factors are low."""
    low = np.arange(2**base, dtype=np.int32)[:, None] & np.array(columns, dtype=np.int32)
    return np.asarray(np.bitwise_count(low) % 2 == 0, dtype=np.int64)
