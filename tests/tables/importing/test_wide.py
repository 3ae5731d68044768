import pytest
from support import shared_data

from varimap.errors import InputError

WIDE = "threads,run 1,run 2,run 3\n1,1.5,2.5,3.5\n2,4.5,5.5\n"
LONG = {"threads": [1, 1, 1, 2, 2], "replicate": [1, 2, 3, 1, 2]}
VALUES = [1.5, 2.5, 3.5, 4.5, 5.5]


def test_a_column_for_each_run_becomes_a_row_for_each(read):
    assert read(WIDE, warns="`wide`") == LONG | {"value": VALUES}
    assert read(WIDE.replace("run ", ""), warns="`wide`") == LONG | {"value": VALUES}
    assert read(WIDE, wide={"time": "run *"}) == LONG | {"time": VALUES}
    assert list(read(WIDE, wide=False)) == ["threads", "run 1", "run 2", "run 3"]


def test_the_study_names_the_metric_and_its_unit(imported):
    runs = imported(WIDE, factors="threads", metrics={"time": {"unit": "min"}})
    assert list(runs.frame["time"]) == [60 * value for value in VALUES]
    assert not runs.schema.warnings


def test_several_metrics_are_matched_run_by_run(imported):
    table = "n,read_1,read_2,write_1,write_2\n1,10,11,20,21\n"
    frame = imported(table, factors="n", metrics=["read", "write"]).frame
    assert frame[["read", "write"]].to_numpy().tolist() == [[10, 20], [11, 21]]


def test_numbered_settings_stay_columns(read):
    names = [f"x{n}" for n in range(1, 13)]
    assert list(read(",".join(names) + "\n" + ",".join("1" * 12) + "\n")) == names


def test_a_pattern_that_matches_nothing_is_refused(read):
    with pytest.raises(InputError, match="wide: unknown column 'trial"):
        read(WIDE, wide="trial *")


def test_real_wide_runs_with_blocks(imported):
    runs = imported(
        data=str(shared_data("varsys/initial_writers_10200.csv.gz")),
        factors=["freq", "fsize", "rsize", "threads"],
        metrics="throughput",
        derived={"block": "(replicate - 1) // 600 + 1"},
    )
    assert (runs.schema.configurations, runs.schema.runs) == (43, 10_200)
    assert runs.frame["block"].value_counts().to_dict() == dict.fromkeys(range(1, 18), 43 * 600)
