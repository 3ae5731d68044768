"""Synthetic grids with cliffs. Each gives its settings and a time with 3% of noise."""

import itertools

import numpy as np


def _grid(*levels):
    return np.array(list(itertools.product(*levels)), dtype=float)


def striped_writes():
    """Unaligned transfers take locks, and writers share targets unevenly."""
    sizes = 2**18 * np.array([1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32])
    X = _grid(
        sizes, 2**20 * np.array([1, 2, 3, 4]), [1, 2, 3, 4, 6, 8, 12], [4, 6, 8, 12, 16, 24, 32]
    )
    size, stripe, targets, writers = X.T
    locks = np.where(size % stripe == 0, 1, 2.2)
    return X, (np.ceil(writers / targets) / writers + 0.05) * locks * (1 + 2**19 / size)


def blocked_loops():
    """The tile passes two caches, and its rows are padded to whole vectors."""
    X = _grid(range(4, 68, 4), range(8, 72, 8), [4, 8, 16, 24, 32, 48], [1, 2, 4], [0, 1])
    i, j, k, unroll, prefetch = X.T
    misses = 1 + 0.8 * (i * j * k > 6000) + (1.5 - prefetch) * (i * j * k > 40000)
    return X, misses * np.ceil(i / 16) * 16 / i * (1 + 4 / j + 1 / k) * (1 + 0.3 / unroll)


def ranks_and_threads():
    """Cores are oversubscribed past 48, and a transform wants a power of two of ranks."""
    X = _grid(range(1, 33), range(1, 9), [96, 128, 192, 256, 384], [0, 1])
    ranks, threads, size, pinned = X.T
    work = np.ceil(size / ranks) * size / threads**0.8
    crowded = np.where(ranks * threads > 48, 2 + pinned, 1)
    return X, work * crowded + size * np.where(np.log2(ranks) % 1, 8, 2)


def waves():
    """Work runs in whole waves, a saw that no quantity of AutoMap's describes."""
    X = _grid(range(32, 544, 32), range(1, 9), range(1, 7), [1, 2, 3, 4])
    block, items, depth, buffers = X.T
    resident = np.floor(9000 / (block * (depth + buffers))).clip(1, 8)
    rounds = np.ceil(60000 / (block * items) / (10 * resident))
    return X, rounds * (items + 2 / depth) * (1 + block * resident / 2000)


def smooth():
    """No cliff, on levels that invite one."""
    X = _grid(range(1, 25), [1, 2, 3, 4, 6, 8, 12], range(10, 110, 10))
    a, b, c = X.T
    return X, c**0.7 / (1 + a * b / 30) + np.sqrt(a)


def synthetic_grids():
    for make in (striped_writes, blocked_loops, ranks_and_threads, waves, smooth):
        X, y = make()
        noise = np.random.default_rng(0).lognormal(0, 0.03, len(y))
        yield make.__name__.replace("_", " "), X, y * noise
