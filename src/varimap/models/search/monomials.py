"""Where a search with no features starts: products and ratios of the factors."""

import itertools
from collections.abc import Iterator

MOST_FEATURES = 130


def monomials(factors: int) -> list[tuple[int, ...]]:
    """Exponents of -1, 0 and 1, the simplest first.

    Amounts of work are products (nodes x size) and their shares are ratios (size / nodes). Past
    `MOST_FEATURES` the most tangled go, but never the product of all, nor its reciprocal.
    """

    def by_complexity() -> Iterator[tuple[int, ...]]:
        for count in range(1, factors + 1):
            for divisors in range(count + 1):
                for chosen in itertools.combinations(range(factors), count):
                    for below in itertools.combinations(chosen, divisors):
                        yield tuple((i in chosen) - 2 * (i in below) for i in range(factors))

    simplest = itertools.islice(by_complexity(), max(MOST_FEATURES, 2 * factors))
    return list(dict.fromkeys([*simplest, (1,) * factors, (-1,) * factors]))
