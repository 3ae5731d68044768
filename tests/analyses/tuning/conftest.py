import itertools

import numpy as np
import pandas as pd
import pytest
from support.analyses import runs_table


@pytest.fixture
def bowl():
    """Makes runs whose time is least at tile = size, and 1.5 times longer in the `safe` mode."""

    def make(keep=lambda frame: frame, noise=0.01, repeats=3):
        levels = [4, 16, 64], [2, 4, 8, 16, 32, 64, 128], ["fast", "safe"], range(repeats)
        frame = pd.DataFrame(itertools.product(*levels), columns=["size", "tile", "mode", "block"])
        away = np.log2(frame["tile"] / frame["size"])
        time = frame["size"] * (1 + away**2 / 4) * np.where(frame["mode"] == "safe", 1.5, 1)
        time *= np.exp(noise * np.random.default_rng(0).normal(size=len(frame)))
        metrics = {"time": {"unit": "s", "better": "lower"}, "score": {}}
        frame = keep(frame.assign(time=time, score=1 / time)).reset_index(drop=True)
        return runs_table(frame, ["size", "tile", "mode"], metrics)

    return make
