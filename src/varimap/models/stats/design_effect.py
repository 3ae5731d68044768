"""How many runs in blocks are worth one independent run."""

import numpy as np

from varimap.models.stats.blocks import Blocks
from varimap.models.stats.groups import Floats, Groups, ratio
from varimap.models.stats.stretches import in_batches

_RISK = 0.01


def design_effect(groups: Groups, terms: Floats | None = None) -> Floats:
    """Each group's variance of the mean of `terms`, over what independent runs would give.

    `terms` has an entry for each value, and is by default the value. A few blocks say little, so
    the groups share one figure, unless one's own blocks surely differ and give more. It is 1
    unless the F test finds that the values differ from block to block. Where a group has no
    blocks, batches of consecutive runs stand in for them.
    """
    from scipy.special import fdtrc

    groups = in_batches(groups)[0]
    blocks = Blocks(groups)
    within = blocks.total(blocks.cells.total(blocks.cells.residuals**2))
    spare, between = groups.count - blocks.count, blocks.count - 1
    f = ratio((groups.total(groups.residuals**2) - within) * spare, within * between)
    if not (known := np.isfinite(f) & (spare > 0)).any():
        return np.ones(groups.size)
    if terms is not None:
        groups = Groups(terms, groups.group, groups.size, groups.block)
        blocks = Blocks(groups)
    own = ratio(blocks.variance_of_average(blocks.cells.mean) * groups.count, groups.std**2)
    own = np.nan_to_num(own, nan=1)
    # With few runs in a block, the F statistic averages over 1 even if blocks are alike. So the
    # groups' p-values are pooled, and not their F.
    chances = np.where(known, fdtrc(between, spare, f), 1)
    shared = np.average(own[known], weights=between[known]) if _too_small(chances[known]) else 1
    return np.asarray(np.maximum(np.where(chances < _RISK / known.sum(), own, 1), max(shared, 1)))


def _too_small(chances: Floats) -> bool:
    """Stouffer's test."""
    from scipy.special import ndtri

    scores = ndtri(chances.clip(1e-6, 1 - 1e-6))
    return bool(scores.sum() / np.sqrt(len(scores)) < ndtri(_RISK))
