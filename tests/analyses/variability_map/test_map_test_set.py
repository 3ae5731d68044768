import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, runs_table

from varimap.errors import InputError
from varimap.study.fields import Metric


def test_the_test_set_stays_out_of_the_map():
    frame = pd.DataFrame({"n": np.arange(1, 9)}).eval("y = 3.0 * n * (1 + (n > 6))")
    table = runs_table(frame, ["n"], {"y": Metric()})
    settings = {"method": "variability_map", "statistic": "mean"}
    result = analyse(table, test="n > 6", **settings)
    assert list(result.tables["map"]["n"]) == [1, 2, 3, 4, 5, 6]
    assert list(result.tables["test"]["measured"]) == [42, 48]
    assert list(result.tables["test"]["prediction"]) == pytest.approx([21, 24], rel=0.01)
    assert "was 50%, and the 90% intervals held 0%" in result.findings[-1]
    with pytest.raises(InputError, match="test: unknown name 'y'"):
        analyse(table, test="y > 6", **settings)
