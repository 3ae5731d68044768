"""Formulas with no features, as release 0.1 saved them: by the numbers of their columns."""

import itertools
from collections.abc import Iterator

from varimap.models.search.costs import Costs, Law
from varimap.models.search.monomials import monomials
from varimap.models.search.search import Model
from varimap.models.search.space import CONSTANT, POWERS, term_of

_GROWTHS = ((0.5, 0), (-0.5, 0), (2, 0), (3, 0), (0, 1), (1, 1))
_MOST_PAIRED = 4


def as_costs(model: Model, factors: int) -> Costs:
    features, none = list(_features(factors)), (0,) * factors
    terms = []
    for column, coefficient in zip(model.columns, model.coefficients, strict=True):
        feature, transform = term_of(column)
        powers, logarithms = features[feature]
        if column == CONSTANT:
            terms.append((Law(none, none), coefficient))
        elif power := POWERS[transform]:
            terms.append((Law(tuple(power * p for p in powers), logarithms), coefficient))
        else:  # the logarithm of a product is a sum
            alone = [tuple(int(i == j) for i in range(factors)) for j in range(factors)]
            terms += [
                (Law(none, a), coefficient * p) for a, p in zip(alone, powers, strict=True) if p
            ]
    return Costs([law for law, _ in terms], [weight for _, weight in terms], model.floor)


def _features(factors: int) -> Iterator[Law]:
    yield from (Law(powers, (0,) * factors) for powers in monomials(factors))
    for own, (power, log) in itertools.product(range(factors), _GROWTHS):
        others = [i for i in range(factors) if i != own and factors <= _MOST_PAIRED]
        for other, sign in [(own, 0), *itertools.product(others, (1, -1))]:
            if (power, sign) != (0, 0):
                powers = (power * (i == own) + sign * (i == other) for i in range(factors))
                yield Law(tuple(powers), tuple(log * (i == own) for i in range(factors)))
