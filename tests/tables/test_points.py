import pandas as pd
import pytest

from varimap.errors import InputError
from varimap.tables.points import level_codes, read_points
from varimap.tables.runs import Factor, TableSchema


def test_a_label_keeps_its_spelling(tmp_path):
    factors = {"gcc": Factor(categorical=True), "size": Factor(unit="B", categorical=True)}
    (tmp_path / "p.csv").write_text("GCC,size\n9.10,4KiB\n9.1,1KiB\n")
    _, points = read_points(tmp_path / "p.csv", TableSchema(factors=factors, metrics={}))
    assert level_codes(points["gcc"], ["9.1", "9.10"]) == [1, 0]
    assert points["size"].tolist() == [4096, 1024]


@pytest.mark.parametrize(
    ("cells", "levels", "codes"),
    [
        (["Write", "read"], ["read", "write"], [1, 0]),
        (["yes", "0", "TRUE"], ["false", "true"], [1, 0, 1]),
        (["1KiB", "2.0", "auto"], ["1024", "2", "auto"], [0, 1, 2]),
        (["-C", "-c"], ["-C", "-c"], [0, 1]),
    ],
)
def test_another_spelling_finds_its_level(cells, levels, codes):
    assert level_codes(pd.Series(cells, name="x"), levels) == codes


def test_a_spelling_that_fits_two_levels_is_refused():
    with pytest.raises(InputError, match="unknown x 'AB'"):
        level_codes(pd.Series(["AB"], name="x"), ["Ab", "ab"])
