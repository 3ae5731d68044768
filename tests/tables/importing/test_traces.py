import numpy as np
import pytest
from support import shared_data

from varimap import read_runs
from varimap.errors import InputError
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.runs import Runs

NETGAUGE = "# Nodename: n1\n# Time [ns]\tselfish duration [ns]\n"
ROWS = [(1000 * n, 10 + n) for n in range(20)]
SWITCHES = [
    (5.0, "swapper/0", 0, "app", 7),
    (5.4, "app", 7, "kworker/0:1", 9),
    (5.41, "kworker/0:1", 9, "app", 7),
    (5.7, "app", 7, "my daemon", 11),
    (5.73, "my daemon", 11, "app", 7),
    (6.0, "app", 7, "swapper/0", 0),
]
STYLES = [
    "x-1 [000] d..2. {:.6f}: sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state=R "
    "==> next_comm={} next_pid={} next_prio=120\n",
    "x-1 [000] {:.6f}: sched_switch:   {}:{} [120] R ==> {}:{} [120]\n",
]


def imported(folder, text, **keys):
    (folder / "trace.txt").write_text(text)
    experiment = validated(ImportedExperiment, {"data": {"path": "trace.txt", **keys}})
    return import_experiment(experiment, folder)


def table(rows, heading="start (us),duration (us)\n"):
    return heading + "".join(f"{start},{duration}\n" for start, duration in rows)


def test_real_netgauge_traces_have_the_overheads_that_it_printed(tmp_path):
    runs = import_experiment(ImportedExperiment(data=str(shared_data("noise"))), tmp_path)
    assert (100 * runs.frame["overhead"]).round(2).tolist() == [0.11, 0.69, 0.67, 0.67, 0.40]
    assert list(runs.schema.factors) == ["file"] and not runs.schema.warnings


def test_real_ftrace_text_blames_the_task_beside_the_application():
    with pytest.warns(UserWarning) as caught:
        detours = read_runs(shared_data("outputs/ftrace/trace-cmd-report-nas-48threads.txt.gz"))
    assert any("'lu.C.x'" in str(each.message) for each in caught)
    assert detours.groupby("task")["duration"].sum().idxmax() == "stress"


@pytest.mark.parametrize("style", STYLES)
def test_ftrace_in_both_styles(tmp_path, style):
    text = "".join(style.format(*switch) for switch in SWITCHES)
    runs = imported(tmp_path, text)
    trace = runs.traces["detours", "1"]
    assert trace["task"].tolist() == ["kworker/0:1", "my daemon"]
    assert trace["start"].tolist() == pytest.approx([0.4, 0.7])
    assert runs.frame["overhead"].tolist() == pytest.approx([0.04])
    assert imported(tmp_path, text * 2).frame["overhead"].tolist() == pytest.approx([0.04, 0.04])
    with pytest.raises(InputError, match="did you mean 'app'"):
        imported(tmp_path, text, application="apps")


@pytest.mark.parametrize(
    ("heading", "keys"),
    [("start (us),duration (us)\n", {}), ("time_us,length_us\n", {}), ("", {"time_unit": "us"})],
)
def test_a_table_is_stored_in_seconds(tmp_path, heading, keys):
    imported(tmp_path, table(ROWS, heading), **keys).save(tmp_path / "runs.parquet")
    trace = Runs.load(tmp_path / "runs.parquet").traces["detours", "1"]
    assert trace.to_numpy() == pytest.approx(np.array(ROWS) / 1e6)
    assert trace.attrs["span"] == pytest.approx(0.02, rel=0.01)


@pytest.mark.parametrize(
    ("rows", "said", "detours"),
    [
        (ROWS[::-1], "sorted", [20]),
        (ROWS[10:] + ROWS[:10], "sorted", [20]),
        (ROWS[:1] + ROWS[2:9] + ROWS[1:2] + ROWS[9:], "sorted", [20]),
        (np.random.default_rng(1).permutation(ROWS), "sorted", [20]),
        ([*ROWS, (19_001, 5)], "overlapping", [20]),
        (ROWS + ROWS[:12], "restarts", [20, 12]),
    ],
)
def test_what_is_safe_is_mended_and_said(tmp_path, rows, said, detours):
    runs = imported(tmp_path, table(rows))
    assert runs.frame["detours"].tolist() == detours
    assert said in " ".join(runs.schema.warnings)
    assert runs.traces["detours", "1"]["duration"].sum() == pytest.approx(390e-6)


def test_seconds_are_assumed_only_aloud(tmp_path):
    runs = imported(tmp_path, table([(0, 0.001), (1, 0.002), (2, 0.001)], "start,duration\n"))
    assert "taken as seconds" in runs.schema.warnings[0]


@pytest.mark.parametrize("closing", ["", "# Measurement period: 90.00 s\n"])
def test_a_cut_netgauge_trace_is_not_diluted(tmp_path, closing):
    runs = imported(tmp_path, NETGAUGE + table(ROWS, "").replace(",", "\t") + closing)
    assert runs.frame["overhead"].item() == pytest.approx(0.0195, rel=0.01)
    assert runs.schema.warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(ROWS, "start,duration\n"), "no unit"),
        (table(ROWS, "start (us),duration (ms)\n"), "overlap"),
        (table([*ROWS, (30_000, -1)]), "negative"),
        (table(ROWS[:1]), "only one detour"),
        (table([]), "no (detours|rows)"),
        (NETGAUGE, "no detours"),
        ("# tracer: nop\n#\n", "sched_switch"),
        (table(ROWS, "threads,time\n"), "name the columns"),
    ],
)
def test_the_rest_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, text)
