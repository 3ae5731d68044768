import pytest

from varimap import read_runs
from varimap.errors import InputError

TEXT = """num_ranks 2
rank 0 {
l1: calc 100 // nanoseconds
l2: send 64b to 1 tag 5 cpu 0 nic 0
l2 irequires l1
}
/* the other
   rank */
rank 1 {
recv 64b from -1 tag -1
}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_reads_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "a.goal").write_text(TEXT, encoding, newline="\r\n")
    rows = read_runs(path)[["operation", "peer", "tag", "bytes", "line"]].to_numpy().tolist()
    assert rows == [["calc", -1, 0, 0, 3], ["send", 1, 5, 64, 4], ["recv", -1, -1, 64, 10]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("to 1", "to 2", "line 4: there is no rank 2"),
        ("irequires l1", "requires l9", "line 5: rank 0 has no label l9"),
        ("calc 100", "calc soon", "line 3 is not GOAL"),
        ("cpu 0", "cpu 1", "only `cpu 0`"),
        ("tag -1\n}", "tag -1", "cut short"),
    ],
)
def test_a_fault_is_refused_with_its_line(tmp_path, old, new, cause):
    (path := tmp_path / "a.goal").write_text(TEXT.replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_runs(path)
