"""The readers against the real tools' output."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from support import absent, program

from varimap.formats.registry import FORMATS

BENCHMARK = r"""
#include <benchmark/benchmark.h>
#include <unistd.h>
static void nap(benchmark::State& state) { for (auto _ : state) usleep(2000); }
static void broken(benchmark::State& state) { state.SkipWithError("wrong answer"); }
BENCHMARK(nap)->Unit(benchmark::kMillisecond)->Iterations(2)->Repetitions(3);
BENCHMARK(nap)->Unit(benchmark::kNanosecond)->Iterations(2);
BENCHMARK(broken);
BENCHMARK_MAIN();
"""


def output(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=True, **options
    )
    return done.stdout


def rows_of(name, text):
    return [row for run in FORMATS[name]().read(text).runs for row in run.rows()]


def test_google_benchmark(tmp_path):
    if not Path("/usr/include/benchmark/benchmark.h").exists():
        absent("Google Benchmark")
    build = ("-xc++", "-", "-o", tmp_path / "bench", "-lbenchmark", "-pthread")
    output(program("g++"), *build, input=BENCHMARK)
    text = output(tmp_path / "bench", "--benchmark_format=json")
    *naps, broken = rows_of("google_benchmark", text)
    assert len(naps) == 4 and all(0.002 <= row["real_time"] < 2 for row in naps)
    assert broken["status"] == "failed" and "wrong answer" in broken["reason"]


@pytest.mark.parametrize(
    ("flags", "directions"),
    [((), ["forward"]), (("-R",), ["reverse"]), (("-u", "--bidir"), ["forward", "reverse"])],
)
def test_iperf3_on_the_loopback(flags, directions):
    with socket.create_server(("127.0.0.1", 0)) as free:
        common = (program("iperf3"), "-p", str(free.getsockname()[1]))
    serve = [*common, "-s", "-1", "-B", "127.0.0.1", "--forceflush"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stdout)
            text = output(*common, "-c", "127.0.0.1", "-J", "-n", "1M", "-b", "100M", *flags)
        finally:
            server.kill()
    rows, received = rows_of("iperf3", text), json.loads(text)["end"]["sum_received"]
    assert [row["direction"] for row in rows] == directions
    assert rows[0]["bandwidth"] == pytest.approx(received["bytes"] / received["seconds"], rel=1e-3)


@pytest.mark.parametrize(("version", "processes"), [(2, 1), (3, 2), (4, 1), (5, 1)])
def test_fios_terse_lines_agree_with_its_json(version, processes, tmp_path):
    job = f"--name=a --rw=randrw --size={processes**3}m --numjobs={processes}"
    flags = (
        "--ioengine=null",
        "--rate=4m",
        "--output-format=terse,json",
        f"--terse-version={version}",
    )
    text = output(program("fio"), *job.split(), *flags, cwd=tmp_path)
    terse = "".join(line for line in text.splitlines(True) if line.startswith(f"{version};"))
    assert FORMATS["fio"]().read(terse).skipped == []
    for ours, exact in zip(rows_of("fio", terse), rows_of("fio", text), strict=True):
        assert (ours["operation"], ours.get("numjobs", 1)) == (exact["operation"], processes)
        for metric in ("bandwidth", "iops", "latency"):
            assert ours[metric] == pytest.approx(exact[metric], rel=0.01)


@pytest.mark.parametrize(("threshold", "status"), [("16.0", None), ("1e-9", "failed")])
def test_hpl_in_hpc_challenge(threshold, status, tmp_path):
    home = Path("/opt/hpcc/usr")
    if not (home.exists() and Path("/opt/lammps/lib").exists()):
        absent("HPC Challenge")
    lines = (home / "share/doc/hpcc/examples/_hpccinf.txt").read_text().splitlines()
    lines[5], lines[10], lines[11], lines[12] = "200", "1", "1", threshold
    (tmp_path / "hpccinf.txt").write_text("\n".join(lines))
    alone = {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1", "OPENBLAS_NUM_THREADS": "1"}
    env = os.environ | alone | {"LD_LIBRARY_PATH": "/opt/lammps/lib"}
    output(home / "bin/hpcc", cwd=tmp_path, env=env)
    text = (tmp_path / "hpccoutf.txt").read_text()
    [row] = rows_of("hpl", text)
    assert (row["n"], row.get("status")) == (200, status)
    if not status:
        teraflops = float(text.split("HPL_Tflops=")[1].split()[0])
        assert row["gflops"] == pytest.approx(1000 * teraflops, rel=1e-3)
        assert FORMATS["hpl"]().read(text).skipped == []
