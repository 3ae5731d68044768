"""How wide an interval must be, judged by errors on held-out points."""

import numpy as np
from scipy.special import stdtrit

from varimap.models.maps.scales import Floats


def conformal_quantile(scores: Floats, level: float) -> float:
    """The value that a new absolute error stays under with chance `level`.

    That is the score of rank level (n + 1) among n. Where there are too few to have one, the
    largest is extended along Student's t, as errors of performance models have heavy tails.
    """
    n = len(scores)
    if level * (n + 1) <= n:
        return float(np.interp(level * (n + 1), np.arange(n + 1), np.append(0, np.sort(scores))))
    wanted, reached = stdtrit(min(n, 4), (1 + np.array([level, n / (n + 1)])) / 2)
    return float(scores.max() * wanted / reached)
