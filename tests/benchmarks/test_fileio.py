import os
import signal
import subprocess
import time
from typing import get_args

import psutil
import pytest
from support.benchmarks import measure, preloadable, shell, shell_line

from varimap.benchmarks.fileio import FileIO, Mode
from varimap.errors import InputError
from varimap.study.fields import validated

# Logs each transfer on a test file as "call offset length", and moves at most $MOST bytes.
SPY = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define SPY(name, at, extra, ...) { \
    size_t most = atol(getenv("MOST")); \
    if (fd > 2) { size = size < most ? size : most; \
        fprintf(stderr, #name " %ld %zu\n", (long)(at), size); } \
    return ((ssize_t (*)(int, const void *, size_t, off_t))dlsym(RTLD_NEXT, #name))( \
        fd, data, size, extra); }
ssize_t read(int fd, void *data, size_t size) SPY(read, lseek(fd, 0, SEEK_CUR), 0)
ssize_t write(int fd, const void *data, size_t size) SPY(write, lseek(fd, 0, SEEK_CUR), 0)
"""


@pytest.fixture(scope="module")
def spy(tmp_path_factory):
    return preloadable(SPY, tmp_path_factory.mktemp("spy"))


def transfers(spy, folder, most=2**20, **settings):
    line = f"MOST={most} LD_PRELOAD={spy} {shell_line(FileIO(**settings))}"
    done = shell(line, folder)
    assert done.returncode == 0, done.stderr
    return [(call, int(at), int(n)) for call, at, n in map(str.split, done.stderr.splitlines())]


@pytest.mark.parametrize("mode", get_args(Mode))
def test_every_mode_moves_the_whole_file_and_leaves_nothing(mode, tmp_path):
    probe = FileIO(mode=mode, threads=2, file_size=100_000, record_size=4096, fsync=True)
    result = measure(probe, tmp_path)
    assert result["bytes"] == 200_000
    assert result["throughput"] == pytest.approx(200_000 / result["io_seconds"], rel=1e-6)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("mode", ["write", "random_read", "fwrite", "fread"])
def test_direct_io(mode, tmp_path):
    probe = FileIO(mode=mode, file_size="260KiB", direct=True)
    if "cannot use direct I/O" in shell(shell_line(probe), tmp_path).stderr:
        pytest.skip("this file system has no direct I/O")
    assert measure(probe, tmp_path)["bytes"] == 260 * 1024
    assert not probe.warnings()


def test_each_mode_visits_every_record_once_in_its_own_order(spy, tmp_path):
    def timed(mode):
        calls = transfers(spy, tmp_path, mode=mode, file_size=40 * 512, record_size=512)[-40:]
        return [call for call, _, _ in calls], [at // 512 for _, at, _ in calls]

    forward = list(range(40))
    assert timed("write") == timed("rewrite") == (["write"] * 40, forward)
    assert timed("read") == timed("reread") == (["read"] * 40, forward)
    assert timed("reverse_read")[1] == forward[::-1]
    assert timed("stride_read")[1][:5] == [0, 17, 34, 1, 18]
    for mode in ("random_read", "random_write", "mixed", "stride_read"):
        assert forward == sorted(timed(mode)[1]) != timed(mode)[1]
    assert timed("mixed")[0] == ["write", "read"] * 20


def test_a_short_write_is_continued(spy, tmp_path):
    calls = transfers(spy, tmp_path, most=300, file_size=1024, record_size=512)
    assert [(at, n) for _, at, n in calls] == [(0, 300), (300, 212), (512, 300), (812, 212)]


@pytest.mark.parametrize("mode", ["write", "pwrite", "fwrite", "read"])
def test_a_full_disk_fails_the_run(mode, tmp_path):
    done = shell(f"ulimit -f 8; {shell_line(FileIO(mode=mode))}", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "cannot write in .: File too large" in done.stderr


def test_a_missing_folder_is_named(tmp_path):
    done = shell(shell_line(FileIO(folder="no such")), tmp_path)
    assert "cannot create a file in no such: No such file" in done.stderr


def test_a_killed_run_leaves_no_file(tmp_path):
    line = shell_line(FileIO(file_size="256MiB", record_size=8))
    with subprocess.Popen(f"exec {line}", shell=True, cwd=tmp_path) as running:
        while psutil.Process(running.pid).io_counters().write_count < 10:
            time.sleep(0.005)
        os.kill(running.pid, signal.SIGKILL)
    assert running.returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "subjects"),
    [
        ({"mode": "write"}, ["Writes"]),
        ({"mode": "write", "fsync": True}, []),
        ({"mode": "fread", "fsync": True}, ["Reads"]),
        ({"mode": "mixed"}, ["Writes", "Reads"]),
    ],
)
def test_it_warns_of_the_page_cache(settings, subjects):
    warnings = FileIO(**settings).warnings()
    assert [warning.split()[0] for warning in warnings] == subjects
    assert all("page cache" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"file_size": "4KiB", "record_size": "8KiB"}, "where: record_size <= file_size"),
        ({"direct": True, "record_size": "4kB"}, "record_size: direct I/O needs a multiple"),
        ({"threads": 0}, "threads: expected greater"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        validated(FileIO, settings)


@pytest.mark.parametrize("output", ["", '{"probe": "fileio", "throughput": 12'])
def test_incomplete_output_is_no_result(output):
    with pytest.raises(ValueError, match="fileio"):
        FileIO().parse(output)
