import errno
import json
import os

import pytest

from varimap.errors import InputError
from varimap.measure import journal

HEADER = {"experiment": "e", "recipe": "0" * 12}


def written(folder, records, make_room=lambda: None):
    writer = journal.Writer(folder, HEADER, make_room)
    for record in records:
        writer.append([record])
    writer.close()
    return journal.files(folder)[0]


def runs(path):
    return [each["run"] for each in journal.read(path) if isinstance(each, dict) and "run" in each]


def test_lines_are_plain_json_that_keep_any_bytes(tmp_path):
    raw = b"caf\xe9 \x00\r\n\xe2\x80\xa8"
    path = written(tmp_path, [{"run": 1, "stdout": raw.decode(errors="surrogateescape")}])
    record = json.loads(path.read_text().splitlines()[1])
    assert record["stdout"].encode(errors="surrogateescape") == raw


def test_a_file_cut_at_any_byte_gives_its_whole_records_and_no_complaint(tmp_path):
    path = written(tmp_path, [{"run": n} for n in range(3)])
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        complete = whole[: size + 1].count(b"\n")
        assert [isinstance(each, dict) for each in journal.read(path)] == [True] * complete


def test_a_changed_digit_is_reported_and_costs_only_its_record(tmp_path):
    path = written(tmp_path, [{"run": n, "seconds": 1.5} for n in range(3)])
    path.write_bytes(path.read_bytes().replace(b'1,"seconds":1.5', b'1,"seconds":7.5'))
    assert runs(path) == [0, 2]
    assert journal.Damage(line=3) in list(journal.read(path))


def test_windows_line_ends_are_no_damage(tmp_path):
    path = written(tmp_path, [{"run": 0}])
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert runs(path) == [0]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "x.jsonl").write_bytes(journal.sealed({"varimap_journal": journal.FORMAT + 1}))
    with pytest.raises(InputError, match="needs a newer varimap"):
        journal.headers(tmp_path)


def test_a_full_disk_still_takes_the_run_in_hand(tmp_path, monkeypatch):
    room, write = [150], os.write

    def limited_write(descriptor, data):
        if not room[0]:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        count = write(descriptor, data[: room[0]])
        room[0] -= count
        return count

    with monkeypatch.context() as patch, pytest.raises(journal.JournalFull, match="No space"):
        patch.setattr(os, "write", limited_write)
        written(tmp_path, [{"run": n} for n in range(9)], lambda: room.insert(0, 1000))
    assert sorted(run for path in journal.files(tmp_path) for run in runs(path)) == [0, 1, 2]
