"""What the adapters ask of their tools, and which outputs they accept."""

import shlex

import pytest
from support import tool_outputs as printed
from support.benchmarks import PATH, shell

from varimap.benchmarks.burst import Burst
from varimap.benchmarks.fio import Fio
from varimap.benchmarks.imb import IMB
from varimap.benchmarks.ior import IOR
from varimap.benchmarks.iozone import IOzone
from varimap.benchmarks.osu import OSU
from varimap.errors import InputError
from varimap.study.fields import validated


@pytest.mark.parametrize(
    ("adapter", "flags"),
    [
        (IOR(transfer_size="4KiB", block_size="1MiB"), "-t 4096 -b 1048576"),
        (IOR(direct=True), "--posix.odirect"),
        (IOR(direct=True, legacy_flags=True), "-O useO_DIRECT=1"),
        (IOR(api="MPI-IO", collective=True), "-c --mpiio.showHints"),
        (IOR(stonewall="1min"), "-D 60 -O stoneWallingWearOut=1"),
        (IOR(file_per_process=True, ranks=2, start_targets=[0, 1]), "-F -E"),
        (IOR(flags="-Q 2 -l 'a b'"), "-Q 2 -l 'a b'"),
        (IOR(flags=["-Q", 2, "; true"]), "-Q 2 '; true'"),
        (IOzone(mode="pread"), "-i 0 -i 9 -i 10"),
        (IOzone(mode="mixed"), "-T -t 1"),
        (Fio(runtime="1.5s"), "--runtime=1500ms --time_based=1"),
        (OSU(test="bw", program="/opt/osu/", message_size="1KiB"), "/opt/osu/osu_bw -m 1024:1024"),
        (IMB(min_size="1KiB", max_size="5KiB"), "-msglog 10:12"),
    ],
)
def test_settings_become_flags(adapter, flags):
    assert flags in adapter.command()


def test_hints_reach_ior_through_its_environment():
    assert IOR(api="MPIIO", cb_nodes=2, hints={"romio_no_indep_rw": True}).environment() == {
        "IOR_HINT__MPI__romio_lustre_co_ratio": "2",
        "IOR_HINT__MPI__cb_config_list": "*:*",
        "IOR_HINT__MPI__romio_no_indep_rw": "true",
        "IOR_HINT__MPI__cb_nodes": "2",
    }


@pytest.mark.parametrize(
    ("adapter", "settings", "cause"),
    [
        (IOR, {"block_size": "1MiB", "transfer_size": "3KiB"}, "not a multiple of a transfer"),
        (IOR, {"collective": True}, "collective: POSIX has no"),
        (IOR, {"api": "MPIIO", "direct": True}, "direct: IOR has direct I/O only"),
        (IOR, {"stonewall": "500ms"}, "whole seconds"),
        (IOR, {"stripe_size": "4KiB"}, "stripe_size: 4096 is not a multiple of 64KiB"),
        (IOR, {"start_targets": "0-3", "ranks": 2}, "a shared file starts on just one"),
        (IOR, {"start_targets": "0-3", "file_per_process": True}, "need `ranks`"),
        (IOR, {"start_targets": "3-1"}, "expected targets such as"),
        (IOR, {"flags": "-o 'open"}, "flags: cannot split"),
        (IOR, {"hints": {"a": "b c"}}, "cannot be passed as a hint"),
        (Burst, {"start_targets": "0-3", "ranks": 2, "bursts": 2}, "would lose their start"),
        (IOzone, {"record_size": "4kB"}, "record_size: IOzone takes whole KiB"),
        (IOzone, {"mode": "refread", "threads": 2}, "no refread test with `threads`"),
        (Fio, {"bs": "1GiB"}, "where: bs <= size"),
        (Fio, {"iodepht": 4}, "did you mean 'iodepth'"),
        (IMB, {"message_size": 1000}, "message_size: IMB's sizes are powers of two"),
    ],
)
def test_bad_settings(adapter, settings, cause):
    with pytest.raises(InputError, match=cause):
        validated(adapter, settings)


@pytest.mark.parametrize(
    ("adapter", "warning"),
    [
        (IOR(fsync=True), "Reads are of data just written"),
        (IOR(fsync=True, reorder=True, nodes=2), None),
        (IOR(direct=True, stonewall=1, wear_out=False), "hides slow ranks"),
        (IOR(direct=True, cb_nodes=2), "hints do nothing"),
        (IOzone(direct=True, mode="fread"), "ignore `direct`"),
        (IOzone(direct=True, mode="mixed"), "a lone thread only reads"),
        (Fio(direct=True, iodepth=8), "does nothing with the synchronous engine"),
        (Fio(direct=True, size="1MiB"), "whole milliseconds"),
        (Burst(fsync=False), "page cache"),
    ],
)
def test_warnings(adapter, warning):
    assert [warning in text for text in adapter.warnings()] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("adapter", "output", "cause"),
    [
        (IOR(), printed.ior_text().partition("write     110")[0], "only 2 of its 4"),
        (IOR(), printed.ior_text() * 2, "2 tests at once"),
        (IOR(api="MPIIO", cb_nodes=2), printed.ior_text(), "ignored the hint cb_nodes"),
        (IOzone(), printed.IOZONE_THROUGHPUT.partition("iozone test")[0], "cut short"),
        (IOzone(mode="read"), printed.IOZONE_THROUGHPUT, "one throughput for read"),
        (Fio(), printed.fio_json()[:300], "cut short"),
        (OSU(), printed.OSU_LATENCY, "last message size is 16 bytes, not 1048576"),
        (IMB(), printed.imb().partition("# All")[0], "cut short"),
    ],
)
def test_incomplete_output_fails_the_run(adapter, output, cause):
    with pytest.raises(ValueError, match=cause):
        adapter.parse(output)


def test_imb_counts_the_ranks_that_wait():
    output = printed.imb().partition("# Benchmarking Barrier")[0] + "entering MPI_Finalize"
    rows = IMB(max_size="64KiB").parse(output)
    assert [(row["message_size"], row["ranks"]) for row in rows] == [(1024, 4), (65536, 4)]


@pytest.fixture
def stripe(tmp_path):
    """Runs an adapter's set-up with an `lfs` that only logs its arguments."""

    def run(adapter, status=0):
        (tmp_path / "lfs").write_text(f'#!/bin/sh\necho "$@"; exit {status}\n')
        (tmp_path / "lfs").chmod(0o755)
        return shell(adapter.hooks()["before_run"], tmp_path, PATH=f"{tmp_path}:{PATH}")

    return run


def test_files_inherit_their_striping_from_a_folder(stripe, tmp_path):
    adapter = IOR(stripe_count=4, stripe_size="1MiB", start_targets=0)
    assert stripe(adapter).stdout == "setstripe -c 4 -S 1048576 -i 0 ./varimap-test\n"
    assert shlex.split(adapter.command())[-1] == "./varimap-${VARIMAP_RUN:?}/data"
    shell(adapter.hooks()["after_run"], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["lfs"]


@pytest.mark.parametrize("size", [{"nodes": 16}, {"ranks": 256, "ranks_per_node": 16}])
def test_aggregators_are_spread_over_the_nodes(size):
    assert (
        IOR(api="MPIIO", cb_nodes=40, **size).environment()["IOR_HINT__MPI__cb_config_list"]
        == "*:3"
    )


def test_a_random_start_keeps_the_targets_in_turn(stripe, tmp_path):
    adapter, firsts = (
        IOR(file_per_process=True, ranks=3, start_targets="0-99", random_start=True),
        set(),
    )
    for _ in range(8):
        first, *rest = (int(line.split()[2]) for line in stripe(adapter).stdout.splitlines())
        assert rest == [(first + 1) % 100, (first + 2) % 100]
        firsts.add(first)
        shell(adapter.hooks()["after_run"], tmp_path)
    assert len(firsts) > 1


def test_each_file_takes_the_next_starting_target(stripe):
    adapter = Burst(nodes=2, ranks_per_node=2, stripe_count=1, start_targets="4-5,9")
    assert stripe(adapter).stdout.splitlines() == [
        f"setstripe -c 1 -i {target} ./varimap-test/data.0000000{rank}"
        for rank, target in enumerate([4, 5, 9, 4])
    ]


def test_striping_that_fails_stops_the_run(stripe):
    assert stripe(Burst(ranks=2, start_targets="0,1"), status=3).returncode == 3


def test_cleaning_up_spares_other_runs(tmp_path):
    for name in ("varimap-test", "varimap-test.00000001", "varimap-test2", "data"):
        (tmp_path / name).touch()
    assert shell(IOR().hooks()["after_run"], tmp_path, VARIMAP_RUN="").returncode
    assert shell(IOR().hooks()["after_run"], tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "varimap-test2"]
