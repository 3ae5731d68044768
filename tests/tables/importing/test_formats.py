import hashlib
import io
import json
import pickle
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import shared_data

from varimap import read_runs
from varimap.errors import InputError

TABLE = {"mode": ["write", "read"], "threads": [1, 2], "time": [1.234, 2.5]}


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]
LINES = pd.DataFrame(TABLE).to_json(orient="records", lines=True)


@pytest.mark.parametrize(
    "content",
    [
        pd.DataFrame(TABLE).astype({"mode": "category"}).to_parquet(),
        LINES,
        "# exported today\n" + LINES,
        pd.DataFrame(TABLE).to_json(orient="records", indent=2),
        workbook(notes=[["Measured in March"], ["on scratch"]], runs=[["Title"], [], *ROWS]),
    ],
    ids=["parquet", "json lines", "commented json lines", "json", "xlsx"],
)
def test_the_contents_decide_the_format_and_not_the_name(read, content):
    assert read(content) == TABLE


def test_json_may_nest_and_list_its_runs(read):
    text = '{"set": {"size": "4KiB"}, "times": [1.5, 2.5]}\n{"set": {"size": "8KiB"}, "times": [3]}'
    assert read(text) == {"set.size": [4096, 4096, 8192], "times": [1.5, 2.5, 3]}


def test_a_torn_json_line_is_skipped(read):
    assert read(LINES + '{"mode": "write", "thr', warns="line 3") == TABLE


def test_parquet_keeps_its_text_as_text(read):
    stored = pd.DataFrame({"gcc": ["9.1", "9.10"], "took": pd.to_timedelta([1.5, 90], unit="s")})
    assert read(stored.to_parquet()) == {"gcc": ["9.1", "9.10"], "took": [1.5, 90]}


def test_two_sheets_with_tables_name_the_key(read):
    content = workbook(old=ROWS[:2], new=ROWS)
    with pytest.raises(InputError, match="set `sheet` to one of old, new"):
        read(content)
    assert read(content, sheet="New") == TABLE


def test_a_workbook_keeps_its_dates(read):
    content = workbook(runs=[["day", "time"], [datetime(2024, 2, 1), 1.5]])
    assert read(content)["day"] == [pd.Timestamp("2024-02-01", tz="UTC")]


def test_our_own_runs_table_reads_back(imported, tmp_path):
    runs = imported("size,time\n4KiB,5ms\n8KiB,7ms\n", factors="size", metrics="time")
    runs.schema.synthetic = True
    runs.save(tmp_path / "runs.parquet")
    frame = read_runs(tmp_path / "runs.parquet")
    pd.testing.assert_frame_equal(frame, runs.frame)
    assert frame.attrs["units"] == {"size": "B", "time": "s", "seconds": "s"}
    again = imported(data="runs.parquet").schema
    assert (again.factors, again.metrics) == (runs.schema.factors, runs.schema.metrics)
    assert again.synthetic


def test_an_unknown_format_suggests_a_known_one(read):
    with pytest.raises(InputError, match="did you mean 'iozone'"):
        read(LINES, format="iozon")


def pickled(saved, value):
    path = saved(pickle.dumps(value, protocol=4), "runs.pkl")
    return {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_a_pickle_needs_its_digest(saved, imported):
    records = np.array([(b"write", 1.5), (b"read", 2.5)], dtype=[("mode", "S5"), ("time", ">f8")])
    source = pickled(saved, records)
    frame = imported(data=source, factors="mode", metrics="time").frame
    assert frame[["mode", "time"]].to_numpy().tolist() == [["write", 1.5], ["read", 2.5]]
    with pytest.raises(InputError, match="only when its `sha256` is given"):
        imported(data=source["path"], metrics="time")
    with pytest.raises(InputError, match="its SHA-256 is"):
        imported(data=source | {"sha256": "0" * 64}, metrics="time")


def test_a_pickle_holds_only_an_array(saved, imported):
    with pytest.raises(InputError, match=r"not datetime\.datetime"):
        imported(data=pickled(saved, datetime(2024, 1, 1)), metrics="time")
    with pytest.raises(InputError, match="not a NumPy record array"):
        imported(data=pickled(saved, [1, 2]), metrics="time")


def test_the_authors_pickle_is_the_converted_table(imported):
    path = shared_data("varsys/upstream/CFQ_NOOP_Fread.pkl")
    source = {"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    factors = ["F_Size", "R_Size", "Threads", "Freq"]
    runs = imported(data=source, factors=factors, metrics="Throughput")
    expected = pd.read_csv(shared_data("varsys/fread_runs.csv.gz"))[[*factors, "Throughput"]]
    pd.testing.assert_frame_equal(runs.frame[expected.columns], expected)
    assert (runs.schema.configurations, runs.schema.runs, runs.schema.warnings) == (864, 40, [])


def test_json_may_hold_a_list_for_each_column(read):
    assert read(json.dumps(TABLE)) == TABLE


def test_half_an_escaped_pair_is_replaced(read):
    assert read('{"mode": "a\\ud800", "n": 1}')["mode"] == ["a\N{REPLACEMENT CHARACTER}"]


def test_json_lines_may_change_type_and_keys_far_down(read, monkeypatch):
    monkeypatch.setattr("varimap.tables.importing.records._PIECE", 1)
    assert read('{"time": 1}\n{"time": 2.5, "n": 4}\n') == {"time": [1, 2.5], "n": [None, 4]}
    assert read('{"size": 512}\n{"size": "1KiB"}\n', warns="`unit`") == {"size": [512, 1024]}


@pytest.mark.parametrize("heading", ["eff (%)", "eff"])
def test_a_workbook_reads_as_it_shows(saved, heading):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append([heading, "python"])
    cells = [(0.95, "0%"), (1, "0.0%"), (0.01234, "0.00%;[Red]-0.00%"), (7, '0"%"'), (8, r"0\%")]
    for row, (value, style) in enumerate(cells * 2, start=2):
        book.active.cell(row, 1, value).number_format = style
        book.active.cell(row, 2, 3.1).number_format = "0.00" if row % 2 else "General"
    book.save(content)
    with pytest.warns(UserWarning, match="3.1 and 3.10"):
        runs = read_runs(saved(content.getvalue(), "runs.xlsx"))
    assert list(runs["eff"]) == [95, 100, 1.234, 7, 8] * 2
    assert runs.attrs["units"] == {"eff": "%"}
    assert set(runs["python"]) == {"3.1", "3.10"}
