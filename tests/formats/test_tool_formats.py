"""Each parser on invented output in its tool's layout."""

from datetime import datetime

import pytest
from support import tool_outputs as printed

from varimap.errors import InputError
from varimap.formats.registry import FORMATS

MIB = 2**20


def read(name, text):
    return FORMATS[name]().read(text)


def columns(output, *names):
    return [tuple(row.get(name) for name in names) for run in output.runs for row in run.rows()]


def test_ior_gives_a_row_for_each_operation_of_each_iteration():
    output = read("ior", printed.ior_text())
    assert columns(output, "operation", "iteration", "bandwidth") == [
        ("write", 0, 100.25 * MIB),
        ("read", 0, 105.5 * MIB),
        ("write", 1, 110.25 * MIB),
        ("read", 1, 115.5 * MIB),
    ]
    [run] = output.runs
    assert (run.started, run.host, run.version) == (
        datetime(2025, 3, 4, 10, 0, 1),
        "node7",
        "4.0.0",
    )
    expected = {"transfer_size": 65536, "ranks": 2, "file_per_process": True, "fsync": True}
    assert expected.items() <= run.settings.items()
    assert (output.keys, next(iter(output.metrics))) == (["operation"], "bandwidth")


def test_each_test_of_an_ior_script_has_its_own_settings():
    first, second = printed.ior_text("64 KiB"), printed.ior_text("128 KiB")
    text = first[: first.index("Summary of")] + second[second.index("TestID") :]
    output = read("ior", text)
    assert [(run.settings["transfer_size"], run.host) for run in output.runs] == [
        (65536, "node7"),
        (131072, "node7"),
    ]


def test_ior_2_prints_only_a_summary():
    output = read("ior", printed.IOR_2)
    assert columns(output, "bandwidth", "nodes", "api", "collective", "direct", "segments") == [
        (50.25 * MIB, 4, "MPIIO", True, True, 8)
    ]
    with pytest.raises(InputError, match="only a summary"):
        read("ior", printed.IOR_2.replace("repetitions        = 1", "repetitions        = 5"))


def test_ior_csv_has_exact_sizes_and_drops_infinity():
    assert columns(read("ior", printed.IOR_CSV), "transfer_size", "ranks", "iops") == [
        (2880, 4, 1600),
        (2880, 4, None),
    ]


def test_ior_json_with_hints_printed_into_it():
    hints = "hints passed to MPI_File_open() {\n\tcb_nodes = 4\n}\n"
    hints += "hints returned from opened file {\n\tcb_nodes = 1\n\tstriping_unit = 0\n}\n"
    output = read("ior", printed.ior_json().replace('"Results": [\n', f'"Results": [\n{hints}'))
    assert columns(output, "iteration", "bandwidth", "cb_nodes") == [
        (0, 100.25 * MIB, 1),
        (1, 110.25 * MIB, 1),
    ]
    assert "cb_nodes" in output.factors
    assert "striping_unit" not in output.factors


def test_ior_says_how_much_of_a_run_is_missing():
    text = printed.ior_text()
    output = read("ior", text[: text.index("write     110.25")])
    assert output.skipped == ["the run of 2025-03-04 10:00:01 has only 2 of its 4 results"]
    assert not output.runs[0].complete


def test_an_ior_dry_run_is_no_measurement():
    with pytest.raises(InputError, match="dry run"):
        read("ior", printed.ior_text().replace("\nResults", "dryRun              : 1\nResults"))


@pytest.mark.parametrize("flags", ["-a -i 0 -i 2 -I", "-a -I"])
def test_iozone_columns_left_blank_do_not_shift_the_others(flags):
    output = read("iozone", printed.IOZONE_AUTO.replace("-a -i 0 -i 2 -I", flags))
    assert columns(output, "mode", "record_size", "throughput", "direct")[:4] == [
        ("write", 4096, 100004 * 1024, True),
        ("rewrite", 4096, 200004 * 1024, True),
        ("random_read", 4096, 300004 * 1024, True),
        ("random_write", 4096, 400004 * 1024, True),
    ]


@pytest.mark.parametrize(
    ("line", "metric", "value"),
    [
        ("OPS Mode. Output is in operations per second.", "iops", 100004),
        ("Microseconds/op Mode. Output is in microseconds per operation.", "latency", 0.100004),
    ],
)
def test_iozones_other_units(line, metric, value):
    output = read("iozone", printed.IOZONE_AUTO.replace("Output is in kBytes/sec", line))
    assert list(output.metrics) == [metric]
    assert columns(output, metric)[0] == (value,)


def test_iozone_throughput():
    output = read("iozone", printed.IOZONE_THROUGHPUT)
    assert columns(output, "mode", "threads", "file_size", "throughput", "parent_throughput") == [
        ("write", 2, 4 * MIB, 5000.5 * 1024, 4000.25 * 1024),
        ("mixed", 2, 4 * MIB, 7000.5 * 1024, 6000.25 * 1024),
    ]


def test_iozone_excel_has_no_zeros_or_cpu_figures():
    assert columns(read("iozone", printed.IOZONE_EXCEL), "mode", "record_size", "throughput") == [
        ("write", 4096, 1104 * 1024),
        ("write", 8192, 1108 * 1024),
        ("write", 8192, 1208 * 1024),
        ("write", 16384, 1216 * 1024),
        ("refread", 4096, 2104 * 1024),
        ("refread", 8192, 2108 * 1024),
    ]


def test_iozone_excel_after_a_table_is_not_counted_again():
    assert read("iozone", printed.IOZONE_AUTO + printed.IOZONE_EXCEL) == read(
        "iozone", printed.IOZONE_AUTO
    )


def test_fio_clones_make_one_result():
    output = read("fio", printed.fio_json())
    assert columns(output, "job", "numjobs", "direct", "bandwidth", "latency", "p99_latency") == [
        ("one", 1, True, 409600, 0.001, 9e-6),
        ("pair", 2, True, 819200, pytest.approx(0.00075), None),
    ]


def test_a_failed_fio_job_is_a_failed_run():
    output = read("fio", printed.fio_json().replace('"error": 0', '"error": 28', 1))
    assert [(run.settings["job"], bool(run.failure)) for run in output.runs] == [
        ("one", True),
        ("pair", False),
    ]
    assert output.skipped == ["the job 'one' failed with error 28, so the run counts as failed"]


def test_fio_2_text():
    output = read("fio", printed.FIO_2_TEXT)
    assert columns(output, "bs", "numjobs", "bandwidth", "latency", "p99_latency", "version") == [
        (8192, 4, 2048.5 * 1024, 0.0255, 0.064256, "2.2.10")
    ]


def test_osu():
    output = read("osu", printed.OSU_LATENCY + printed.OSU_BANDWIDTH)
    rows = columns(output, "test", "message_size", "latency", "max_latency", "bandwidth")
    assert rows[0] == ("allreduce", 4, 14.25e-6, 15.75e-6, None)
    assert rows[-1] == ("bw", 2048, None, None, 2250.75e6)
    assert output.runs[1].settings == {"test": "bw", "accelerator": "cuda", "buffers": "D H"}


@pytest.mark.parametrize(
    ("title", "test"),
    [
        ("MPI Latency", "latency"),
        ("MPI-ROCM Latency", "latency"),
        ("MPI Bi-Directional Bandwidth", "bibw"),
        ("MPI All-to-Allv Personalized Exchange Latency", "alltoallv"),
        ("MPI Non-Blocking Broadcast Latency", "ibcast"),
        ("MPI_Put Bandwidth", "put_bw"),
        ("OpenSHMEM Put", "openshmem_put"),
    ],
)
def test_osu_titles(title, test):
    output = read("osu", printed.OSU_LATENCY.replace("MPI Allreduce Latency", title))
    assert output.runs[0].settings["test"] == test


def test_osu_data_that_failed_validation_is_no_result():
    text = "# OSU MPI Latency Test v7.4\n# Size   Avg Latency(us)  Validation\n"
    output = read("osu", text + "1   1.25   Pass\n2   1.50   Fail\n")
    assert columns(output, "message_size") == [(1,)]
    assert "Fail" in output.skipped[0]


@pytest.mark.parametrize(("version", "megabyte"), [("2021.3", 1e6), ("4.1", MIB), ("2017", MIB)])
def test_imb_megabytes_are_told_from_the_data(version, megabyte):
    output = read("imb", printed.imb(version, megabyte))
    assert columns(output, "test", "ranks", "message_size", "latency", "bandwidth")[2:] == [
        ("PingPong", 2, 65536, 20.25e-6, pytest.approx(65536 / 20.25e-6, rel=1e-4)),
        ("Barrier", 4, None, 4.25e-6, None),
    ]


@pytest.mark.parametrize("heading", ["       Overall(us)", "# Overall(us)"])
def test_osu_ibarrier_has_no_sizes(heading):
    text = f"""# OSU MPI Non-blocking Barrier Latency Test v5.8
# Overall = Coll. Init + Compute + MPI_Test + MPI_Wait

{heading}       Compute(us)    Pure Comm.(us)        Overlap(%)
              9.50              6.00              4.00             12.50
"""
    (row,) = read("osu", text).runs[0].rows()
    assert (row["test"], row["latency"], row["overlap"]) == ("ibarrier", 9.5e-6, 12.5)


def test_osu_init():
    text = "# OSU MPI Init Test v7.4\nnprocs: 8, min: 210 ms, max: 250 ms, avg: 230 ms\n"
    (row,) = read("osu", text).runs[0].rows()
    assert (row["ranks"], row["latency"], row["max_latency"]) == (8, 0.23, 0.25)
