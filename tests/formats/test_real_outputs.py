"""Other people's outputs, from many versions of each tool."""

import csv
import re
import tarfile
from pathlib import Path

import pytest
from support import absent, shared_data

from varimap.errors import InputError
from varimap.formats.darshan_log import DarshanOutput, darshan_metrics
from varimap.formats.registry import detect, readers

TOOLS = readers(None, Path(), [])
MIB = 2**20


def read(path):
    text = path.read_text()
    [reader] = detect(text, TOOLS).values()
    return reader.read(text)


def rows_of(output):
    return [row for run in output.runs for row in run.rows()]


def test_vast_agrees_with_its_authors_own_parse():
    with shared_data("vast/ior-out.tgz.csv").open() as file:
        theirs = {(row["filename"], row["access"]): row for row in csv.DictReader(file)}
    ours = {}
    with tarfile.open(shared_data("vast/ior-out.tgz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(member).read().decode()
            output = next(iter(detect(text, TOOLS).values())).read(text)
            assert not output.skipped
            ours |= {(Path(member.name).name, row["operation"]): row for row in rows_of(output)}
    assert ours.keys() == theirs.keys()
    same = {"nodes": "nodes", "ranks": "nproc", "ranks_per_node": "ppn", "iops": "iops"}
    same |= {"transfer_size": "xfersize", "open_time": "open(s)", "total_time": "total(s)"}
    for key, row in ours.items():
        assert row["bandwidth"] == pytest.approx(float(theirs[key]["bw(mib/s)"]) * MIB, rel=1e-12)
        assert [row[name] for name in same] == [float(theirs[key][name]) for name in same.values()]


def test_iors_rows_agree_with_its_own_summaries():
    compared = 0
    for path in shared_data("outputs/ior").iterdir():
        output, text = read(path), path.read_text()
        assert not output.skipped
        summaries = re.findall(r"^(write|read) +(\S+)(?: +\S+){15,}$", text, re.MULTILINE)
        summaries += re.findall(r'"operation": "(\w+)".*?"bwMaxMIB": ([\d.]+)', text, re.DOTALL)
        for operation, best in summaries:
            rates = [row["bandwidth"] for row in rows_of(output) if row["operation"] == operation]
            assert max(rates) == pytest.approx(float(best) * MIB, rel=2e-4)
            compared += 1
    assert compared == 17


@pytest.mark.parametrize(
    ("name", "count", "last"),
    [
        ("ior/text-3.3alpha1.txt", 1, {"block_size": 72000 * MIB, "nodes": 10, "stonewall": 300}),
        ("ior/text-4.0.0-hints.txt", 1, {"cb_nodes": 2, "collective": True}),
        ("iozone/auto-3.327.txt", 163 * 13, {"mode": "refread", "file_size": 2**32}),
        ("iozone/auto-3.434.txt", 8 * 13, {"throughput": 6736193 * 1024}),
        ("iozone/auto-3.465.txt", 126 * 13, {"direct": True}),
        ("iozone/excel-report.txt", 56 * 13, {"mode": "refread", "record_size": 4 * MIB}),
        ("iozone/throughput-t2-3.489.txt", 4, {"mode": "reread", "throughput": 13458300 * 1024}),
        ("iozone/throughput-t4-3.506.txt", 20, {"threads": 4, "record_size": 1024}),
        ("fio/json-2.1.4.json", 5, {"job": "random_read_test_parallel", "iops": 323}),
        ("fio/json-2.17.json", 2, {"bs": 16384, "direct": True, "operation": "write"}),
        ("fio/json-3.15.txt", 1, {"bandwidth": 123491674582, "bs": 4096}),
        ("fio/json-3.26.json", 2, {"size": 2**30}),
        ("osu/Osu_allreduce-5.6.2.txt", 19, {"latency": 7403.33e-6}),
        ("osu/Osu_alltoall-5.6.3.txt", 21, {"test": "alltoall"}),
        ("osu/Osu_bw-5.6.3.txt", 23, {"bandwidth": 12316.84e6}),
        ("osu/pkb-allreduce.txt", 2, {"max_latency": 130.89e-6}),
        ("osu/pkb-barrier.txt", 1, {"latency": 41.14e-6}),
    ],
)
def test_samples(name, count, last):
    rows = rows_of(read(shared_data(f"outputs/{name}")))
    assert len(rows) == count
    assert last.items() <= rows[-1].items()


def test_imb_on_archer2():
    paths = list(shared_data("imb").iterdir())
    assert paths
    for path in paths:
        output, text = read(path), path.read_text()
        test, nodes = re.match(r"IMB_(\w+?)_(\d+)nodes", path.name).groups()
        assert {(row["test"], row["ranks"]) for row in rows_of(output)} == {
            (test, 128 * int(nodes))
        }
        averages = re.findall(r"^ +\d+ +\d+ +\S+ +\S+ +([\d.]+)$", text, re.MULTILINE)
        assert [row["latency"] * 1e6 for row in rows_of(output)] == pytest.approx(
            [float(average) for average in averages]
        )
        assert bool(output.skipped) == bool(
            re.search("out-of-mem|time-out", text) or nodes == "128"
        )


@pytest.fixture
def darshan_log():
    from importlib.util import find_spec

    package = find_spec("darshan") or absent("PyDarshan")
    return Path(package.origin).with_name("examples") / "example_logs" / "example.darshan"


def test_darshan(darshan_log):
    content = darshan_log.read_bytes()
    [reader] = detect(content[:64], TOOLS).values()
    [run] = reader.read_bytes(content).runs
    posix, mpiio, stdio = run.results
    assert run.settings == {"program": "vpicio_uni", "ranks": 2048}
    # VPIC-IO writes eight 4-byte values for each of 2^25 particles on each rank.
    assert posix["bytes_written"] == mpiio["bytes_written"] == pytest.approx(2048 * 2**30, rel=1e-6)
    assert 0 < mpiio["write_time"] < mpiio["io_time"] < mpiio["run_time"]
    assert "write_time" not in stdio  # this log has a negative one
    assert darshan_metrics(content) == mpiio


@pytest.mark.parametrize("kept", [0.02, 0.5])
def test_a_darshan_log_that_is_cut_short_is_refused(darshan_log, kept):
    content = darshan_log.read_bytes()
    with pytest.raises(InputError, match="cannot read this log"):
        DarshanOutput().read_bytes(content[: int(len(content) * kept)])
