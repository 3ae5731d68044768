"""Synthetic machines. Each draws run times of the shape (samples, blocks, runs in a block)."""

import numpy as np


def _each_block(draw, shape):
    return draw(size=(*shape[:-1], 1))


def clean(random, shape):
    return 100 + 3 * random.normal(size=shape)


def block_noise(random, shape):
    return clean(random, shape) + 6 * _each_block(random.normal, shape)


def skewed_blocks(random, shape):
    return clean(random, shape) * np.exp(0.6 * _each_block(random.normal, shape))


def skewed(random, shape):
    """Lognormal with sigma 1."""
    return random.lognormal(size=shape)


def heavy_tail(random, shape):
    """A fixed part, and a wait that is lognormal with sigma 1."""
    return 100 + 5 * random.lognormal(size=shape)


def rare_slow_runs(random, shape):
    """3% of runs take three times as long."""
    return clean(random, shape) * np.where(random.random(shape) < 0.03, 3, 1)


def three_modes(random, shape):
    return clean(random, shape) * random.choice([1, 1.4, 2.5], shape, p=[0.6, 0.3, 0.1])


def drift(random, shape):
    """The level wanders from run to run, with a correlation of 0.9."""
    steps = random.normal(size=(shape[0], np.prod(shape[1:])))
    for run in range(1, steps.shape[1]):
        steps[:, run] = 0.9 * steps[:, run - 1] + np.sqrt(1 - 0.9**2) * steps[:, run]
    return clean(random, shape) + 2 * steps.reshape(shape)


def ties(random, shape):
    """A timer whose tick is as long as the noise."""
    return 3 * np.round(clean(random, shape) / 3)


TRUTHS = {
    each.__name__.replace("_", " "): each
    for each in (
        *(clean, block_noise, skewed_blocks, skewed, heavy_tail),
        *(rare_slow_runs, three_modes, drift, ties),
    )
}
