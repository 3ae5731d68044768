"""Random splits into training and held-out points that treat every category alike."""

import numpy as np

from varimap.models.maps.scales import Floats, Indices

FOLDS = 10


def groups_of(codes: Floats) -> Indices:
    """Each row's rank among the distinct rows."""
    if not codes.size:
        return np.zeros(len(codes), dtype=np.intp)
    return np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def folds(groups: Indices, random: np.random.Generator) -> list[Indices]:
    """The rows of ten folds, or of one fold a row, with each group dealt out over them in turn."""
    order = np.lexsort([random.random(len(groups)), groups])
    return [order[fold::FOLDS] for fold in range(min(FOLDS, len(order)))]


def split(groups: Indices, share: float, random: np.random.Generator) -> list[Indices]:
    """The training rows, which are about `share` of each group, and the others."""
    order = np.lexsort([random.random(len(groups)), groups])
    sizes, in_order = np.bincount(groups), groups[order]
    ranks = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    position = (ranks + random.random(len(sizes))[in_order]) / sizes[in_order]
    training = min(round(share * len(order)), len(order) - 1)
    return np.split(order[np.argsort(position)], [training])
