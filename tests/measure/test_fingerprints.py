import hashlib
import os
from pathlib import Path

from varimap.measure.fingerprints import Fingerprints


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


def test_a_small_file_has_its_sha256_even_when_edited_within_a_tick(tmp_path):
    fingerprint, path = Fingerprints(), tmp_path / "deck"
    for text in (b"100", b"200"):
        path.write_bytes(text)
        os.utime(path, (1, 1))
        assert fingerprint(str(path)) == hashlib.sha256(text).hexdigest()[:16]


def test_a_huge_input_is_sampled(tmp_path):
    path, size, seen = tmp_path / "mesh", 100 * 10**9, set()
    with path.open("wb", buffering=0) as stream:
        stream.truncate(size)
        before = bytes_read()
        seen.add(Fingerprints()(str(path)))
        assert bytes_read() - before < 20 * 2**20
        for place in (0, size - 1, size):
            stream.seek(place)
            stream.write(b"x")
            seen.add(Fingerprints()(str(path)))
    path.touch()
    assert len(seen) == 4
    assert Fingerprints()(str(path)) in seen


def test_a_pipe_or_a_folder_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert [Fingerprints()(str(tmp_path / name)) for name in ("pipe", ".", "none")] == [None] * 3
