"""Folders, archives and their limits."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from varimap.errors import InputError
from varimap.tables.importing import limits

LOG = b"n,time\n1,1.5\n2,2.5\n"
FILES = {"a.csv": b"n,time\n1,1.5\n", "deep/b.csv": b"N;Time\n2;2,5\n"}


def tar(files, mode="w:gz"):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize("compression", [gzip, bz2, lzma])
def test_compressed_tables(read, compression):
    assert read(compression.compress(FILES["a.csv"])) == {"n": [1], "time": [1.5]}


@pytest.mark.parametrize("pack", [tar, zipped, lambda files: zipped({"in.tgz": tar(files)})])
def test_archives(read, pack):
    table = read(pack(FILES | {"__MACOSX/._a.csv": b"\0\5\26\7"}))
    assert (table["n"], table["time"]) == ([1, 2], [1.5, 2.5])
    assert table["file"][1].endswith("/deep/b.csv")


def test_folders_globs_and_lists_agree(read, saved, tmp_path):
    paths = [saved(content, f"old runs/{name}") for name, content in FILES.items()]
    folder = tmp_path / "old runs"
    assert read(folder) == read(folder / "**/*.csv") == read(paths) == read([folder, *paths])


def test_stray_files_are_named_and_skipped(read, saved, tmp_path):
    saved(FILES["a.csv"], "a.csv")
    saved("#!/bin/sh\nfor n in 1 2; do\n  ./bench $n\ndone\n", "job.sh")
    assert read(tmp_path, warns="job.sh: skipped") == {"n": [1], "time": [1.5]}


def test_files_must_agree_on_units(read, saved):
    paths = [saved("n,time (ms)\n1,5\n", "a.csv"), saved("n,time\n1,5\n", "b.csv")]
    with pytest.raises(InputError, match=r"'time' has s in .*a.csv and no unit in .*b.csv"):
        read(paths)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("old/runs.csv.gz", gzip.compress(LOG)),
        ("old/runs.csv.xz", lzma.compress(LOG)),
        ("old/runs.csv.bz2", bz2.compress(LOG[:-6])),  # made before the last run
        ("old/runs.csv.bak", LOG),
        ("old/runs (1).csv", LOG),
        ("old/runs.jsonl", b'{"n": 1, "time": 1.5}\n{"n": 2, "time": 2.5}\n'),
        ("old/backup.tgz", tar({"runs.csv": LOG})),
        ("old.tar.gz", tar({"runs.csv": LOG})),
        ("all.tgz", tar({"old/runs.csv": LOG})),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_copy_adds_no_runs(read, saved, tmp_path, name, content):
    saved(LOG, "old/runs.csv")
    saved(content, name)
    assert read(tmp_path, warns="its runs are in")["time"] == [1.5, 2.5]


def test_small_files_may_be_alike_and_namesakes_may_differ(read, saved, tmp_path):
    for name in ("monday.tgz", "tuesday.tgz"):
        saved(tar({"out.csv": LOG}), name)
    saved(LOG, "runs.csv")
    saved(gzip.compress(b"n,time\n1,7.5\n"), "runs.csv.gz")
    assert len(read(tmp_path)["time"]) == 7


def test_a_large_file_counts_once_under_any_name(read):
    table = b"n,time\n" + b"1,1.5\n" * 200
    assert len(read(tar({"a.csv": table, "b.csv": table}), warns="its runs are in")["n"]) == 200


@pytest.mark.parametrize("pack", [tar, zipped])
def test_an_archive_writes_nothing(read, saved, tmp_path, pack):
    path = saved(pack({"../out.csv": FILES["a.csv"]}), "inner/runs.archive")
    assert read(path) == {"n": [1], "time": [1.5]}
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_what_is_cut_short_keeps_what_is_whole(read):
    assert read(tar(FILES, "w")[:1540], warns="rest of the archive")["n"] == [1]
    content = gzip.compress(b"n,time\n" + b"".join(b"%d,%d.125\n" % (n, n) for n in range(900)))
    table = read(content[: len(content) // 2], warns="cut short")
    assert table["time"] == [n + 0.125 for n in range(len(table["n"]))]


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("FILE_BYTES", b"time\n" + b"1\n" * 600, "larger than the limit"),
        ("LINE_BYTES", b"time\n" + b"1" * 1200, "line longer than"),
        ("COLUMNS", b"a," * 1200 + b"\n" + b"1," * 1200, "1,000 columns"),
        ("FILES", zipped({f"{n}/": b"" for n in range(1200)}), "1,000 files"),
        ("EXPANSION_FLOOR", gzip.compress(b"1\n" * 2**21), "expands past"),
        ("EXPANSION_FLOOR", zipped({"a.csv": b"1\n" * 2**21}), "expands past"),
        ("FILES", tar({"a": tar({"b": tar({"c": tar(FILES)})})}), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit_it_refuses(read, monkeypatch, limit, content, cause):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match=f"runs.csv.*{cause}"):
        read(content)
