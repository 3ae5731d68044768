"""Agents on the nodes of a PBS job, started by a stand-in mpiexec. tests/cluster has Slurm's."""

import os

import pytest
from support.modules import script
from support.sessions import measure, refusal

from varimap.measure import each_node

EXPERIMENT = {"each_node": True, "repeat": {"runs": 2, "blocks": 1}}


@pytest.fixture
def nodes(tmp_path, monkeypatch):
    launch = """export NODE=$4; shift 4
case $NODE in
  refusing) echo "cannot connect to $NODE" >&2; echo "giving up" >&2; exit 1 ;;
  silent) exec sleep 600 ;;
esac
echo "a banner"; exec "$@"
"""
    script(tmp_path / "bin" / "mpiexec", launch)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("PBS_NODEFILE", str(tmp_path / "nodes"))
    return lambda *names: (tmp_path / "nodes").write_text("\n".join(names))


def test_a_laptop_is_one_node(tmp_path):
    frame = measure(tmp_path, EXPERIMENT | {"command": "true"}).frame
    assert frame["status"].tolist() == ["ok"] * 2
    assert frame["node"].nunique() == 1


def test_each_node_has_its_own_row_and_folder(tmp_path, nodes):
    nodes("1", "1", "2", "3")
    (tmp_path / "deck").write_text("")
    experiment = {
        "command": "echo $NODE >> deck; cat deck",
        "files": ["deck"],
        "metrics": {"seen": r"\A(\d)\s*\Z"},
    }
    frame = measure(tmp_path, EXPERIMENT | experiment).frame
    assert sorted(frame["seen"]) == [1, 1, 2, 2, 3, 3]
    assert frame["seen"].tolist() == frame["node"].astype(int).tolist()


def test_lost_nodes_are_named_and_the_others_go_on(tmp_path, nodes):
    nodes("good", "refusing", "dying")
    command = "[ $NODE$VARIMAP_REPLICATE != dying2 ] || kill -9 $PPID"
    frame = measure(tmp_path, EXPERIMENT | {"command": command}).frame
    assert frame.groupby("node")["status"].agg(list).to_dict() == {
        "good": ["ok", "ok"],
        "refusing": ["failed", "failed"],
        "dying": ["ok", "failed"],
    }
    assert "node not reached: cannot connect to refusing" in set(frame["reason"])


def test_a_silent_node_is_given_up(tmp_path, nodes, monkeypatch):
    nodes("silent")
    monkeypatch.setattr(each_node, "REACH_SECONDS", 0.2)
    frame = measure(tmp_path, EXPERIMENT | {"command": "true"}).frame
    assert frame["reason"].tolist() == ["node not reached: no answer"] * 2


def test_it_cannot_have_a_launcher(tmp_path):
    assert "one copy a node" in refusal(tmp_path, EXPERIMENT | {"command": "{launcher} true"})
