from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.analyses import analyse, runs_table

from varimap.analyses.nodes.analysis import Nodes
from varimap.errors import InputError
from varimap.models.stats.outliers import compare_units

METRICS = {"y": {"better": "higher"}}


def cluster(nodes, slow=()):
    names = [f"n{number}" for number in range(1, nodes + 1)]
    frame = pd.DataFrame(product(names, [1, 100], range(5)), columns=["node", "a", "replicate"])
    noise = np.random.default_rng(0).normal(1, 0.01, len(frame))
    return frame.assign(y=frame.a * noise * np.where(frame.node.isin(slow), 0.8, 1), status="ok")


def compared(frame):
    result = analyse(runs_table(frame, ["node", "a"], METRICS), method="nodes")
    return result.tables["nodes"], result


@pytest.mark.parametrize(("nodes", "slow"), [(4, ["n2"]), (40, ["n3", "n9", "n10"]), (12, [])])
def test_slow_nodes_are_named_with_their_difference(nodes, slow):
    # The first node lacks the large setting, which must not make it look slow.
    table, result = compared(cluster(nodes, slow).query("node != 'n1' or a == 1"))
    odd = table.query("verdict != 'ok'")
    assert odd.node.tolist() == slow
    np.testing.assert_allclose(odd.difference, -0.2, atol=0.015)
    assert all(f"{name} (" in result.findings[0] for name in slow)
    assert ("lower, so worse" if slow else "None of the 12 nodes") in result.findings[0]


def test_nodes_not_reached_are_told_from_nodes_that_failed():
    frame = cluster(4)
    for node, reason in {"n3": "node not reached: it is down", "n4": "exit 1"}.items():
        frame.loc[frame.node == node, ["status", "reason", "y"]] = "failed", reason, np.nan
    table, result = compared(frame)
    assert table.verdict.tolist() == ["not compared", "not compared", "not reached", "no result"]
    assert result.warnings[0] == "Not reached: 1 node, n3."


def test_each_systems_nodes_are_compared_among_themselves():
    first, second = cluster(5, ["n1"]).assign(system="p"), cluster(5).eval("y = 3 * y")
    _, result = compared(pd.concat([first, second.assign(system="q")]))
    assert "Of 10 nodes, 1 stands out" in result.findings[0] and "p/n1" in result.findings[0]


@pytest.mark.parametrize("nodes", [4, 30])
@pytest.mark.parametrize("between_nodes", [0, 3])
def test_sound_nodes_raise_few_alarms(nodes, between_nodes):
    rng, node = np.random.default_rng(1), np.repeat(range(nodes), 5)
    studies = [rng.normal(rng.normal(0, between_nodes, nodes)[node]) for _ in range(200)]
    standings = (compare_units(x, node, 0 * node, nodes) for x in studies)
    assert sum((abs(each.offset) > each.limit).any() for each in standings) <= 9


def test_it_needs_a_node_factor():
    assert Nodes.defaults(runs_table(cluster(3), ["node"], METRICS).schema)
    without = runs_table(cluster(3), ["a"], METRICS)
    assert not Nodes.defaults(without.schema)
    with pytest.raises(InputError, match="no factor 'node'"):
        analyse(without, method="nodes")


def test_a_faster_node_that_times_out_is_worse_and_the_reason_is_given():
    frame = cluster(6).eval("y = y * (1 + 0.3 * (node == 'n2'))")
    frame.loc[(frame.node == "n2") & (frame.replicate > 0), ["status", "y"]] = "timeout", np.nan
    table, result = compared(frame)
    assert table.loc[1, ["verdict", "share_timed_out"]].tolist() == ["low", 0.8]
    assert "n2 (timed out in 8 of 10 runs, so worse)" in result.findings[0]


def test_slow_runs_count_by_their_total_time():
    frame = cluster(6)
    frame.loc[(frame.node == "n2") & (frame.replicate < 2), "y"] /= 4
    table, result = compared(frame)
    assert table.overall[1] == pytest.approx(5 / (3 + 2 * 4) - 1, abs=0.01)
    assert "n2 (4.0 times lower than usual in 4 of 10 runs, so worse)" in result.findings[0]


def test_a_node_is_not_better_if_one_run_takes_its_gain_away():
    frame = cluster(12).eval("y = y * (1 + 0.2 * (node == 'n2'))")
    frame.loc[(frame.node == "n2") & (frame.replicate == 0), "y"] /= 10
    assert "high" not in compared(frame)[0].verdict.tolist()


def test_where_half_of_the_nodes_are_slow_they_are_not_called_alike():
    _, result = compared(cluster(6, ["n1", "n2", "n3"]))
    assert result.findings[0].startswith("The nodes are not alike")
