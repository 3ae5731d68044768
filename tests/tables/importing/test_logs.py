"""Logs whose columns change, whose cells name themselves, or that a scheduler wrote."""

import pandas as pd
import pytest

from varimap.errors import InputError

EARLY = "threads,time\n1,8.5\n2,4.5\n4,2.5\n"


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "  "])
@pytest.mark.parametrize("repeats", [1, 5])
@pytest.mark.parametrize(
    ("later", "threads", "peak"),
    [
        ("threads,time,peak\n8,1.5,900\n", 8, 900),
        ("peak,Threads,time\n900,8,1.5\n", 8, 900),
        ("\n# restarted\ntime,threads\n1.5,8\n", 8, None),
        ("Again,\n,\ntime,threads\n1.5,8\n", 8, None),
        ("time\n1.5\n", None, None),
    ],
)
def test_columns_are_matched_by_name(read, delimiter, repeats, later, threads, peak):
    text = EARLY + later + later.splitlines(keepends=True)[-1] * (repeats - 1) + EARLY
    table = read(text.replace(",", delimiter), warns="the columns are")
    assert table["time"] == [8.5, 4.5, 2.5, *[1.5] * repeats, 8.5, 4.5, 2.5]
    assert (table["threads"][3], table.get("peak", [None] * 4)[3]) == (threads, peak)


def test_a_change_deep_in_a_large_log(read):
    rows = "1,8.5\n" * 30_000
    text = f"threads,time\n{rows}time,threads\n2.5,4\nthreads,time\n{rows}"
    assert set(read(text, warns="line 30002")["time"]) == {8.5, 2.5}


def test_a_log_of_one_column_gains_another(read):
    assert read("time\n1.5\n2.5\ntime,n\n3.5,1\n", warns="line 4")["n"] == [None, None, 1]


def test_a_column_that_changes_its_unit(read):
    assert read("n,t (s)\n1,2\nn,t (ms)\n1,500\n", warns="line 3")["t"] == [2, 0.5]


@pytest.mark.parametrize("header", ["threads,time", "threads,time,peak"])
def test_rows_that_gain_a_cell_under_one_header(read, header):
    text = f"{header}\n1,8.5\n2,4.5\n4,2.5\n" + "2,4.25,900\n" * 4
    assert read(text, warns="taken to be the last")["time"] == [8.5, 4.5, 2.5, *[4.25] * 4]


def test_a_cell_that_is_gained_in_the_middle_is_refused(read):
    with pytest.raises(InputError, match="from line 5 rows have 3 cells"):
        read(EARLY + "2,900,4.5\n" * 4)


@pytest.mark.parametrize("delimiter", [" ", "|", ", "])
def test_cells_that_name_themselves(read, delimiter):
    lines = [["n=1", "time=2ms", 'mode="a b"'], ["time=3ms", "n=2"]]
    text = "".join(delimiter.join(line) + "\n" for line in lines)
    assert read(text) == {"n": [1, 2], "time": [0.002, 0.003], "mode": ["a b", None]}


def test_flags_under_a_header_stay_values(read):
    assert read("a,b,time\nx=1,y=2,1.5\nx=2,y=2,2.5\n")["a"] == ["x=1", "x=2"]


@pytest.mark.parametrize(
    "line",
    [
        "{}|reframe 3.9.1|Stream on alpha:cpu using gnu|jobid={}|{}={}|ref=0 (l=None, u=None)|{}",
        "{}|reframe 3.12.0|Stream @alpha:cpu+gnu|jobid={}|num_tasks=4|{}={}|ref=9 (l=0, u=1)|{}",
        "{}|reframe 3.1|Stream on alpha:cpu using gnu|jobid={}|{}={}|{}|ref=0 (l=None, u=None)|tag",
    ],
)
def test_reframe_values_of_one_job_make_one_run(imported, line):
    text = "".join(
        line.format(f"2024-05-0{job}T03:10:00+02:00", job, *value) + "\n"
        for job in (1, 2)
        for value in [("copy", job + 0.5, "GB/s"), ("speed", job * 7, "ns/day")]
    )
    runs = imported(text)
    assert runs.schema.units == {"copy": "B/s", "speed": "ns/day"}
    assert runs.frame[["copy", "speed", "system", "test"]].to_numpy().tolist() == [
        [1.5e9, 7, "alpha", "Stream"],
        [2.5e9, 14, "alpha", "Stream"],
    ]
    assert runs.frame["started"][0] == pd.Timestamp("2024-05-01 01:10Z")


STATES = {
    "COMPLETED": "ok",
    "TIMEOUT": "timeout",
    "DEADLINE": "timeout",
    **dict.fromkeys(["CANCELLED by 1001", "CANCELLED+", "OUT_OF_ME+", "NODE_FAIL"], "failed"),
    **dict.fromkeys(["PREEMPTED", "RUNNING", "REQUEUED", "SPECIAL_EXIT"], "failed"),
}


@pytest.mark.parametrize("column", ["State", "status"])
@pytest.mark.parametrize("row", ["{}|{}|{}\n", "{:<8} {:>18} {:>10}\n"])
def test_only_completed_jobs_are_good_runs(imported, column, row):
    text = row.format("JobID", column, "Elapsed")
    text += "".join(row.format(n, state, "00:01:00") for n, state in enumerate(STATES))
    assert list(imported(text, metrics="Elapsed").frame["status"]) == list(STATES.values())


@pytest.mark.parametrize(
    ("column", "values", "second"),
    [
        ("ExitCode", ["0:0", "0:9"], "failed"),
        ("exit_status", [0, 1], "failed"),
        ("STAT", ["DONE", "EXIT"], "failed"),
        ("state", ["warm", "cold"], "ok"),
        ("state", [0, 1], "ok"),
    ],
)
def test_other_columns_that_say_how_a_job_ended(imported, column, values, second):
    text = f"{column},time\n" + "".join(f"{value},1.5\n" for value in values)
    assert list(imported(text, metrics="time").frame["status"]) == ["ok", second]


@pytest.mark.parametrize(
    ("study", "ids"),
    [
        ({"metrics": "Elapsed"}, ["7", "8"]),
        ({"metrics": "RSS"}, ["7.0", "8.batch"]),
        ({"metrics": "Elapsed", "where": "'extern' in JobID"}, ["7.extern", "8.extern"]),
    ],
)
def test_a_job_and_its_steps_count_once(imported, study, ids):
    text = """JobID|Elapsed|RSS|State
7|00:01:00||COMPLETED
7.batch|00:01:00|5|COMPLETED
7.extern|00:01:00|1|COMPLETED
7.0|00:00:58|700|COMPLETED
8|00:10:00||TIMEOUT
8.batch|00:10:01|600|CANCELLED
8.extern|00:10:01|1|COMPLETED
"""
    frame = imported(text, **study).frame
    assert (list(frame["JobID"]), list(frame["status"])) == (ids, ["ok", "timeout"])
