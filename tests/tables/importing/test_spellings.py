"""Levels that are equal as numbers."""

import pytest

STUDY = {"factors": ["v"], "metrics": ["time"]}


def table(*levels):
    return "v,time\n" + "".join(f"{level},1.5\n" for level in levels)


@pytest.mark.parametrize("levels", [["3.1", "3.10"], ["3.9", "3.10", "3.11"], ["0.2", "0.20"]])
def test_versions_stay_as_written(imported, read, levels):
    runs = imported(table(*levels), **STUDY)
    assert list(runs.frame["v"]) == levels
    assert "read as labels" in runs.schema.warnings[0]
    assert read(table(*levels * 2), warns="read as labels")["v"] == levels * 2


@pytest.mark.parametrize("other", ["3.1", "nightly"])
def test_also_from_file_to_file(imported, saved, other):
    saved(table(other), "old/a.csv")
    saved(table("3.10"), "old/b.csv")
    assert list(imported(data="old", **STUDY).frame["v"]) == [other, "3.10"]


@pytest.mark.parametrize("levels", [["2", "2.0"], ["02", "2"], ["2e0", "2"]])
def test_other_spellings_are_merged_aloud(imported, levels):
    runs = imported(table(*levels), **STUDY)
    assert list(runs.frame["v"]) == [2, 2]
    assert "one number" in runs.schema.warnings[0]


def test_also_where_a_spreadsheet_wrote_commas(imported):
    assert list(imported("v;time\n3,1;1,5\n3,10;2,5\n", **STUDY).frame["v"]) == ["3,1", "3,10"]


def test_numbers_stay_numbers(imported):
    assert list(imported(table("1.10", "1.25"), **STUDY).frame["v"]) == [1.1, 1.25]
    runs = imported(table("3.1", "3.10"), factors={"v": {"categorical": False}}, metrics="time")
    assert (list(runs.frame["v"]), runs.schema.warnings) == ([3.1, 3.1], [])
    assert (
        list(imported("time\n4.1\n4.10\n" + "4.1\n" * 4, metrics="time").frame["time"]) == [4.1] * 6
    )
