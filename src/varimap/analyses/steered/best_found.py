"""What a search's best setting will give when it is run again."""

import numpy as np

from varimap.design.adaptive import Adaptive
from varimap.design.merit import as_stated
from varimap.design.samples import Samples
from varimap.models.maps.scales import Floats, Response

_SCORE = 1.645  # the normal quantile for a 90% interval


def expected_again(
    design: Adaptive, samples: Samples, ids: list[str], held_out: Floats, best: int
) -> Floats:
    """The statistic of configuration `best`, with a lower and an upper bound.

    The best of many noisy values is partly luck, so it is shrunk towards the map's prediction.
    `held_out` has each configuration's prediction from the others. All of `ids` have a value.
    """
    from varimap.models.learning.luck import measured, without_luck

    values = design.values(samples, ids)
    response, noise, freedom = Response(values), np.zeros(len(ids)), 0.0
    if samples.owner.is_unique:
        rows = samples.owner.get_indexer(ids)
        _, noise, each = measured(samples.tries, as_stated(design.statistic), rows)
        freedom = float(each.sum())
    real = without_luck(response(values) - response(held_out), noise, freedom)
    centre = response(held_out)[best] + real.distance[best]
    return response.inverse(centre + _SCORE * np.sqrt(real.variance[best]) * np.array([0, -1, 1]))
