"""The adapters against the real tools, where those are installed."""

import json
import os
import subprocess
import time
from typing import get_args

import pytest
from support import program
from support.benchmarks import measure, shell, shell_line, site_program

from varimap.benchmarks.fio import Fio
from varimap.benchmarks.imb import IMB
from varimap.benchmarks.ior import IOR
from varimap.benchmarks.iozone import IOzone
from varimap.benchmarks.osu import OSU
from varimap.formats.fio import FioOutput

THROUGHPUT_MODE = ("mixed", "pwrite", "pread")
MODES = get_args(IOzone.model_fields["mode"].annotation)


@pytest.fixture
def awkward(tmp_path):
    folder = tmp_path / "it's a: $folder"
    folder.mkdir()
    yield folder
    assert [path.name for path in tmp_path.rglob("*")] == [folder.name]


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode not in THROUGHPUT_MODE])
def test_iozone_measures_the_mode_that_was_asked_for(mode, awkward):
    tool = IOzone(program=program("iozone"), mode=mode, file_size="256KiB", folder=str(awkward))
    row = measure(tool, awkward.parent)
    assert (row["mode"], row["file_size"], row["record_size"]) == (mode, 256 * 1024, 65536)
    assert row["throughput"] > 0
    assert row["version"].startswith("3.")


def test_iozone_with_threads(awkward):
    tool = IOzone(
        program=program("iozone"), threads=2, file_size="256KiB", fsync=True, folder=str(awkward)
    )
    row = measure(tool, awkward.parent)
    assert (row["threads"], row["fsync"], row["direct"]) == (2, True, False)


def test_fio_reports_each_operation_and_its_settings(awkward):
    tool = Fio(
        program=program("fio"), rw="randrw", size="1MiB", bs="8KiB", numjobs=2, folder=str(awkward)
    )
    rows = measure(tool, awkward.parent)
    assert [row["operation"] for row in rows] == ["read", "write"]
    for row in rows:
        assert (row["bs"], row["size"], row["numjobs"], row["direct"]) == (8192, 2**20, 2, False)
        assert row["bandwidth"] == pytest.approx(row["iops"] * 8192, rel=1e-3)
        assert 1e-8 < row["latency"] < 10


@pytest.mark.parametrize(
    "size", ["4k", "4KB", "4KiB", "4ki", "4KiB --kb_base=1000", "4k --kb_base=1000"]
)
def test_fio_sizes_are_read_as_fio_reads_them(size, tmp_path):
    size, *base = size.split()
    line = f"{program('fio')} --name=a {' '.join(base)} --bs={size} --size=1m --ioengine=null"
    output = shell(f"{line} --output-format=json", tmp_path).stdout
    moved = json.loads(output)["jobs"][0]["read"]
    [run] = FioOutput().read(output).runs
    assert run.settings["bs"] == moved["io_bytes"] / moved["total_ios"]


def test_fios_text_agrees_with_its_json_and_is_not_counted_twice(tmp_path):
    line = (
        f"{program('fio')} --name=a --size=4m --rw=randrw --name=b --stonewall --size=4m --bs=16k"
    )
    output = shell(f"{line} --output-format=normal,json", tmp_path).stdout
    start, end = output.index("{\n"), output.index("\n}\n") + 3
    exact, rounded, both = (
        [row for run in FioOutput().read(text).runs for row in run.rows()]
        for text in (output[start:end], output[:start] + output[end:], output)
    )
    assert both == exact
    assert len(rounded) == len(exact) == 3
    for ours, theirs in zip(rounded, exact, strict=True):
        for name in ("job", "operation", "rw", "bs", "iodepth", "numjobs"):
            assert ours[name] == theirs[name]
        for name in ("bandwidth", "iops", "latency"):
            assert ours[name] == pytest.approx(theirs[name], rel=0.02)
        assert ours["p99_latency"] == pytest.approx(theirs["p99_latency"], rel=0.5)


def test_a_flag_that_overrides_a_setting_shows_in_the_result(tmp_path):
    [row] = measure(Fio(program=program("fio"), size="1MiB", flags="--bs=16k"), tmp_path)
    assert row["bs"] == 16384


@pytest.mark.parametrize("tool", [Fio, IOzone])
def test_what_a_killed_run_leaves_is_removed(tool, awkward):
    sizes = {"runtime": "30s", "flags": "--thread"} if tool is Fio else {"file_size": "1GiB"}
    adapter = tool(program=program(tool.__name__.lower()), folder=str(awkward), **sizes)
    with subprocess.Popen(
        f"exec {shell_line(adapter)}",
        shell=True,
        cwd=awkward.parent,
        env=os.environ | {"VARIMAP_RUN": "test"},
        stdout=subprocess.DEVNULL,
    ) as running:
        while running.poll() is None and not list(awkward.iterdir()):
            time.sleep(0.002)
        running.kill()
    assert list(awkward.iterdir())
    assert shell(adapter.hooks()["after_run"], awkward.parent).returncode == 0


def test_ior_posix(awkward):
    settings = {"block_size": 3 * 2880, "transfer_size": 2880, "segments": 2, "stonewall": 5}
    settings |= {"file_per_process": True, "fsync": True, "reorder": True, "random": True}
    tool = IOR(program=site_program("ior"), iterations=2, folder=str(awkward), **settings)
    rows = measure(tool, awkward.parent)
    assert [row["operation"] for row in rows] == ["write", "read"] * 2
    assert (settings | {"ranks": 2, "wear_out": True}).items() <= rows[0].items()


def test_ior_mpiio_with_hints(tmp_path):
    settings = {"api": "mpiio", "collective": True, "cb_nodes": 2, "romio_cb_write": "enable"}
    [row] = measure(IOR(program=site_program("ior"), read=False, **settings), tmp_path)
    assert settings.items() <= row.items()


@pytest.mark.parametrize(
    ("test", "metric"), [("latency", "latency"), ("bw", "bandwidth"), ("allreduce", "latency")]
)
def test_osu(test, metric, tmp_path):
    site_program(f"osu_{test}")
    rows = measure(
        OSU(test=test, min_size=8, max_size=40, iterations=2, warmup_iterations=0), tmp_path
    )
    assert [(row["message_size"], row["reported_test"]) for row in rows] == [
        (size, test) for size in (8, 16, 32)
    ]
    assert all(metric in row for row in rows)


@pytest.mark.parametrize(("test", "sizes"), [("PingPong", [8, 16]), ("Barrier", [None])])
def test_imb(test, sizes, tmp_path):
    tool = IMB(program=site_program("IMB-MPI1"), test=test, min_size=8, max_size=16, iterations=2)
    rows = measure(tool, tmp_path)
    assert [(row.get("message_size"), row["ranks"]) for row in rows] == [(n, 2) for n in sizes]
