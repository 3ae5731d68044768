"""The benchmarks that centres run: the right values, failures, and every cut."""

import json
import random

import pytest
from support import centre_outputs as made
from support.centre_outputs import SAMPLES, fio_terse, iperf3_parts

from varimap.errors import InputError
from varimap.formats.registry import FORMATS, detect
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment

each_sample = pytest.mark.parametrize(("name", "text"), SAMPLES.values(), ids=SAMPLES)
GIB = 2**30
COLUMNS = {
    "stream": {"bandwidth": [40000.5e6, 32000.5e6, 48000.5e6, 60000.5e6], "threads": [12] * 4},
    "stream fortran": {"mean_time": [0.011, 0.0111, 0.013, 0.0131], "threads": [2] * 4},
    "hpl": {"gflops": [106.15, 130.89], "time": [50.25, 40.75], "nb": [192, 256], "q": [4, 4]},
    "hpcg": {"gflops": [12.375], "bandwidth": [96.25e9], "nx": [104], "version": ["3.1"]},
    "hpcg yaml": {"gflops": [12.375], "ranks": [16], "nx": [104], "version": ["3.0"]},
    "mdtest": {"rate": [2000.375, 200.375], "flags": ["-F -P"] * 2, "nodes": [2, 2]},
    "mdtest 1": {"rate": [1500.5, 2500.5], "ranks": [4, 8]},
    "mdtest by rank": {"rate": [95], "min_rate": [80], "operation": ["File stat"]},
    "io500": {"bandwidth": [4 * GIB, None, 4 * GIB], "iops": [None, 25500, 25500]},
    "io500 script": {
        "phase": ["ior-easy-write", "mdtest-easy-write", "total"],
        "score": [None, None, 10.0995],
    },
    "nccl": {
        "busbw": [None, None, 15e9, 12e9],
        "time": [20.25e-6, 20.5e-6, 104.9e-6, 131.1e-6],
        "placement": ["out-of-place", "in-place"] * 2,
        "collective": ["all_reduce"] * 4,
        "iterations": [20] * 4,
        "nodes": [2] * 4,
    },
    "nccl 2019": {"algbw": [10e9, 8e9], "message_size": [2**20] * 2},
    "iperf3": {"bandwidth": [1e9], "retransmits": [17], "direction": ["forward"]},
    "iperf3 stream": {"bandwidth": [1e9], "streams": [2]},
    "google": {"real_time": [250e-6, 750e-6, 2e-3], "swaps": [12, 14, None]},
    "google 1.4": {"cpu_time": [125e-9]},
    **{
        f"fio terse {n}": {"bandwidth": [2048000], "latency": [250e-6], "p99_latency": [800e-6]}
        for n in (2, 3, 4, 5)
    },
}


def read(name, text):
    """The rows, and what is said of them."""
    try:
        output = FORMATS[name]().read(text)
    except InputError as error:
        return [], [str(error)]
    return [row for run in output.runs for row in run.rows()], output.skipped


def column(name, text, heading):
    return [row.get(heading) for row in read(name, text)[0]]


def imported(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.out").write_text(text)
    return import_experiment(validated(ImportedExperiment, {"data": "*.out"}), folder)


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_values_are_in_base_units(sample):
    name, text = SAMPLES[sample]
    assert list(detect(text, {each: FORMATS[each]() for each in FORMATS})) == [name]
    assert read(name, text)[1] == [] and not any(column(name, text, "status"))
    for heading, values in COLUMNS[sample].items():
        expected = [pytest.approx(v, rel=1e-9) if isinstance(v, float) else v for v in values]
        assert column(name, text, heading) == expected


@each_sample
def test_every_cut_keeps_what_is_whole_and_says_so(name, text):
    truth, most = read(name, text)[0], 0
    for end in range(len(text)):
        rows, said = read(name, text[:end])
        place = text[:end][-80:]
        assert all(any(row.items() <= whole.items() for whole in truth) for row in rows), place
        assert len(rows) >= most, place
        most = len(rows)
        # Only the rest of the closing line may go unnoticed.
        assert said or (rows == truth and "\n" not in text[end:].strip()), place
    assert most == len(truth)


@each_sample
def test_a_run_cut_short_does_not_spoil_the_next(name, text):
    truth = read(name, text)[0]
    for end in random.Random(1).sample(range(len(text)), 60):
        rows = read(name, f"{text[:end]}slurmstepd: error: JOB 7 CANCELLED\n{text}")[0]
        place = text[:end][-80:]
        assert all(any(row.items() <= whole.items() for whole in truth) for row in rows), place
        assert rows[-len(truth) :] == truth, place


@each_sample
def test_joined_runs_with_rank_labels_and_windows_line_ends(name, text):
    joined = f"{text}srun: job 4242 has been allocated resources\n{text}"
    labelled = "".join(f" 0: {line}\r\n" for line in joined.splitlines())
    assert read(name, labelled) == (read(name, text)[0] * 2, [])


@each_sample
def test_garbled_bytes_never_give_a_traceback(name, text):
    garbler = random.Random(4)
    for _ in range(200):
        letters = list(text)
        for _ in range(3):
            junk = garbler.choice(['"', "-", ".", " ", "\n", "9" * 30, "e999", "²", "}", "0", ";"])
            letters[garbler.randrange(len(letters))] = junk
        assert any(read(name, "".join(letters)))


@pytest.mark.parametrize(
    ("sample", "good", "bad", "failed"),
    [
        ("stream", "Solution Validates", "Failed Validation on array a[]", 4),
        ("hpl", "3.50000000e-03 ...... PASSED", "nan ...... FAILED", 1),
        ("hpcg", " VALID with a GFLOP/s rating of=12.375", "=INVALID.", 1),
        ("hpcg yaml", " VALID with a GFLOP/s rating of: 12.375", ": INVALID.", 1),
        ("mdtest", "-- finished", "ERROR: verifying the data on read (3 errors)!\n-- finished", 2),
        ("mdtest 1", "8 tasks,", "WARNING: unable to stat file a\n8 tasks,", 1),
        ("io500", "10.099505", "10.099505 [INVALID]", 3),
        ("io500", "320.250 seconds", "320.250 seconds [INVALID]", 1),
        ("io500 script", "[RESULT] IOPS", "[RESULT-invalid] IOPS", 3),
        ("nccl", "15.00      0", "15.00      7", 4),
        ("nccl 2019", "0 OK", "2 FAILED", 2),
        ("iperf3", '"intervals"', '"error": "interrupt", "intervals"', 1),
        ("google", '"swaps": 14', '"error_occurred": true, "error_message": "unsorted"', 1),
        ("fio terse 3", "job;0;0", "job;0;84", 1),
    ],
)
def test_a_run_that_fails_its_own_validation_is_a_failed_run(sample, good, bad, failed, tmp_path):
    text = SAMPLES[sample][1]
    frame = imported(tmp_path, text.replace(good, bad)).frame
    assert (frame["status"] == "failed").sum() == frame["reason"].count() == failed
    frame = imported(tmp_path, text.replace(good, bad), text).frame
    assert (frame["status"] == "failed").sum() == failed


def test_a_test_that_never_connected_adds_no_level(tmp_path):
    refused = {"start": {"connected": []}, "end": {}, "error": "unable to connect to server"}
    tests = [refused, iperf3_parts(num_streams=1), iperf3_parts(num_streams=4)]
    runs = imported(tmp_path, *map(json.dumps, tests))
    assert runs.frame["status"].tolist() == ["failed", "ok", "ok"]
    assert {n: f.categorical for n, f in runs.schema.factors.items()} == {"streams": False}
    assert runs.schema.metrics["bandwidth"].fixed == "duration"
    assert len(runs.schema.warnings) == 1


def test_a_rate_is_of_fixed_work_only_if_every_run_says_so(tmp_path):
    sized = json.dumps(iperf3_parts(bytes=10**9))
    assert imported(tmp_path, sized).schema.metrics["bandwidth"].fixed == "work"
    assert imported(tmp_path, made.IPERF3, sized).schema.metrics["bandwidth"].fixed is None


def test_iperf3_counts_what_arrived_once():
    udp = {"sum": {"seconds": 10, "bits_per_second": 8e6, "lost_percent": 25, "jitter_ms": 2}}
    parts = iperf3_parts(udp, protocol="UDP", reverse=1) | {"server_output_json": iperf3_parts()}
    [row], said = read("iperf3", json.dumps(parts))
    assert (row["direction"], row["bandwidth"], row["jitter"]) == ("reverse", 750_000, 0.002)
    assert not said


def test_json_with_sorted_keys_and_lines_with_spaces_after_them():
    for name, text in (("iperf3", made.IPERF3), ("google_benchmark", made.GOOGLE)):
        resaved = json.dumps(json.loads(text), sort_keys=True)
        assert FORMATS[name]().recognises(resaved) and read(name, resaved) == read(name, text)
    assert read("hpcg", made.HPCG.replace("\n", "  \n")) == read("hpcg", made.HPCG)


def test_an_event_stream_that_never_started_is_a_run_of_its_own():
    refused = '{"event":"error","data":"unable to connect"}\n{"event":"end","data":{}}\n'
    assert column("iperf3", made.IPERF3_STREAM + refused, "status") == [None, "failed"]


def test_nothing_received_is_a_result_unless_the_server_says_it():
    text = made.IPERF3.replace("8000000000.0", "0")
    assert column("iperf3", text, "bandwidth") == [0]
    rows, [said] = read("iperf3", text.replace('"version"', '"accepted_connection": {}, "version"'))
    assert not rows and "client's JSON" in said


def test_nccls_log_may_break_into_a_row():
    logged = made.NCCL.replace("-1   104.9", "-1gpu-a:101:140 [0] NCCL INFO Connected\n   104.9")
    assert read("nccl", logged) == read("nccl", made.NCCL)


def test_aggregates_alone_are_no_runs():
    text = made.google_benchmark(made.timed("a_mean", 1, "ns", run_type="aggregate", run_name="a"))
    rows, [said] = read("google_benchmark", text)
    assert not rows and "only aggregates" in said


def test_fios_processes_add_up_and_its_launches_do_not():
    launch = fio_terse(1000, share=25) + fio_terse(3000, share=75)
    assert column("fio", launch * 2, "bandwidth") == [4000 * 1024] * 2
    assert column("fio", fio_terse() * 2, "bandwidth") == [2000 * 1024] * 2
    assert read("fio", launch[:-200])[0] == []
    assert "cut short" in read("fio", fio_terse(1000, share=25))[1][0]
    assert "could be the processes" in read("fio", fio_terse(share=0) * 2)[1][0]
