import io

import pandas as pd
import pytest

from varimap import read_runs
from varimap.errors import InputError
from varimap.tables.csv_output import write_csv


def test_units_in_cells_and_headings_become_base_units(saved):
    frame = read_runs(
        saved(
            "size,clock [GHz],Rate (MiB/s),wait,power (W),Node(s),grid\n"
            "4KiB,1.1,2,9ms,80,1,2d\n1.5 MiB,2.4,0.5,2min,95,2,3d\n"
        )
    )
    assert frame.to_dict("list") == {
        "size": [4096, 1572864],
        "clock": [1_100_000_000, 2_400_000_000],
        "Rate": [2097152, 524288],
        "wait": [0.009, 120],
        "power": [80, 95],
        "Node(s)": [1, 2],
        "grid": ["2d", "3d"],
    }
    units = {"size": "B", "clock": "Hz", "Rate": "B/s", "wait": "s", "power": "W"}
    assert frame.attrs["units"] == units


def test_a_row_of_units_belongs_to_the_header(read):
    assert read("size,time\nKiB,ms\n4,250\n8,500\n") == {"size": [4096, 8192], "time": [0.25, 0.5]}


def test_sizes_that_could_be_decimal_or_binary_stay_labels(read):
    assert read("size,time\n4k,1\n1m,2\n")["size"] == ["4k", "1m"]


def test_a_bare_number_among_units_is_pointed_out(read):
    assert read("size,time\n512,1\n4KiB,2\n", warns="`unit`")["size"] == [512, 4096]


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "NaN", "-", "#DIV/0!", "#N/A"])
def test_a_missing_number_leaves_the_column_numeric(read, cell):
    assert read(f"time,n\n1.5,1\n{cell},2\n2.5,3\n")["time"] == [1.5, None, 2.5]


def test_none_is_a_level(read):
    assert read("scheduler,time\nnone,1\nNA,2\nbfq,3\n")["scheduler"] == ["none", "NA", "bfq"]


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_number_that_reads_two_ways_names_the_key(read, cell, with_point, with_comma):
    text = f"n;time\n1;{cell}\n2;987\n"
    with pytest.raises(InputError, match=f"'time', '{cell}' could be 1.234 or 1234; set `decimal`"):
        read(text)
    assert read(text, decimal=".")["time"] == [with_point, 987]
    assert read(text, decimal=",")["time"] == [with_comma, 987]


def test_other_columns_show_the_decimal_mark(read):
    assert read("a;b\n0,5;1,234\n")["b"] == [1.234]
    assert read("a;b\n0,5;1.234\n", warns="thousands")["b"] == [1234]
    with pytest.raises(InputError, match="`decimal`"):
        read("cores\ttime\n0,1\t1.234\n")


def test_a_list_of_cores_is_not_a_decimal(read):
    assert read('cores,time\n"0,1",1.5\n"0,2",2.5\n')["cores"] == ["0,1", "0,2"]


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-14 15:30",
        "2024-03-14T17:30:00+0200",
        "2024/03/14 15:30:00",
        "14.03.2024 15:30",
        "3/14/24 15:30",
        "2024-03-14 16:30 UTC+01:00",
        "2024-03-14 10:30:00 GMT-5",
        "14.03.2024 21:00 utc+5:30",
        "2024-03-14 17:30 UTC +2",
        "2024-03-14 15:30 UTC",
        "Thu Mar 14 2024 16:30:00 GMT+0100 (Central European Standard Time)",
        "3/14/2024 3:30 PM",
        "14 Mar 2024 15:30",
        "Thu Mar 14 15:30:00 2024",
    ],
)
def test_dates_in_any_spelling(read, written):
    assert read(f"when,n\n{written},1\n")["when"] == [pd.Timestamp("2024-03-14 15:30", tz="UTC")]


def test_a_date_that_reads_two_ways_names_the_key(read):
    text = "when,n\n01/02/2024,1\n"
    with pytest.raises(InputError, match="`dates`"):
        read(text)
    assert read(text, dates="day_first")["when"][0].month == 2
    assert read(text, dates="month_first")["when"][0].month == 1


@pytest.mark.parametrize("written", ["24/03/01", "24-03-01 00:00", "24.03.01 00:00"])
def test_two_digits_may_be_the_year_at_either_end(read, written):
    text = f"when,n\n{written},1\n"
    with pytest.raises(InputError, match=r"2001-03-24 or 2024-03-01.*day_first or year_first"):
        read(text)
    assert str(read(text, dates="year_first")["when"][0].date()) == "2024-03-01"
    assert str(read(text, dates="day_first")["when"][0].date()) == "2001-03-24"


def test_a_short_year_is_read_where_only_one_order_fits(read):
    assert str(read("when,n\n99/03/01,1\n")["when"][0].date()) == "1999-03-01"
    assert str(read("when,n\n03/14/24,1\n")["when"][0].date()) == "2024-03-14"


def test_versions_are_not_dates(read):
    assert read("gcc,n\n4.8.5,1\n3.1.12,2\n")["gcc"] == ["4.8.5", "3.1.12"]


def test_text_protected_from_spreadsheets_reads_back(read):
    table = {"=flags": ["-O2", "=1+1", "'-O3", "it's"], "direct": [True, False, True, True]}
    written = io.StringIO()
    write_csv(pd.DataFrame(table), written)
    assert "'-O2" in written.getvalue()
    assert read(written.getvalue()) == table


def test_a_long_column_reads_as_a_short_one(saved):
    moments = pd.date_range("2024-03-14", periods=12_000, freq="min", tz="UTC", unit="us")
    numbers = range(len(moments))
    table = pd.DataFrame({"id": [f"job-{n}" for n in numbers], "when": moments})
    table["time"] = [n + 0.25 for n in numbers]
    frame = read_runs(saved(table.to_csv(index=False, sep=";", decimal=",")))
    pd.testing.assert_frame_equal(frame, table)


def test_a_campaign_is_a_label(read):
    assert read("campaign,n\n2024.1,1\n2024.10,2\n")["campaign"] == ["2024.1", "2024.10"]
