"""Tools' output as an experiment, with no factors or metrics named."""

import json

import numpy as np
import pandas as pd
import pytest
from support import shared_data

from varimap import read_runs
from varimap.errors import InputError

EXTRAP = "PARAMETER n\nPOINTS 1 2\nMETRIC time\nREGION a\nDATA 1 2\nDATA 3 4\n"


def launches(*points):
    return "".join(json.dumps({"params": point, "value": 1.5}) + "\n" for point in points)


def test_the_vast_outputs_agree_with_their_authors_parse():
    ours = read_runs(shared_data("vast/ior-out.tgz"))
    ours["filename"] = ours["file"].str.rpartition("/")[2]
    theirs = pd.read_csv(shared_data("vast/ior-out.tgz.csv")).rename(
        columns={"access": "operation"}
    )
    both = ours.merge(
        theirs, on=["filename", "operation"], suffixes=("", " theirs"), validate="1:1"
    )
    assert len(both) == len(ours) == len(theirs) == 1400
    assert ours.attrs["units"]["bandwidth"] == "B/s"
    for our, their, scale in [
        ("bandwidth", "bw(mib/s)", 2**20),
        ("nodes", "nodes theirs", 1),
        ("ranks", "nproc", 1),
        ("ranks_per_node", "ppn", 1),
        ("transfer_size", "xfersize", 1),
        ("total_time", "total(s)", 1),
    ]:
        np.testing.assert_allclose(both[our], both[their] * scale, rtol=1e-12)


def test_a_folder_of_ior_outputs_needs_no_other_key(imported):
    runs = imported(data=str(shared_data("vast")))
    schema = runs.schema
    assert set(schema.factors) == {"operation", "nodes", "ranks_per_node", "transfer_size"}
    assert schema.metric(None) == "bandwidth" and schema.metrics["bandwidth"].better == "higher"
    assert (schema.configurations, schema.runs) == (280, 5)
    assert runs.frame["started"].is_monotonic_increasing
    assert any("ior-out.tgz.csv: skipped" in warning for warning in schema.warnings)


def test_a_product_of_factors_is_no_factor(imported):
    grid = [{"nodes": n, "ppn": p, "tasks": n * p} for n in (1, 2) for p in (4, 8)]
    schema = imported(launches(*grid)).schema
    assert list(schema.factors) == ["nodes", "ppn"]
    assert "tasks" in schema.notes[-1] and not schema.warnings


def test_settings_that_changed_together_are_pointed_out(imported):
    schema = imported(launches({"nodes": 1, "api": "posix"}, {"nodes": 2, "api": "mpiio"})).schema
    assert list(schema.factors) == ["nodes"]
    assert schema.warnings[0].endswith("an effect may be theirs: api.")


def test_one_runs_results_share_its_id_and_are_never_pooled(imported):
    runs = imported(EXTRAP + "REGION b\nDATA 5 6\nDATA 7 8\n", factors="n")
    assert list(runs.schema.factors) == ["n", "callpath"]
    assert (len(runs.frame), runs.frame["run"].nunique(), runs.schema.runs) == (8, 4, 2)


def test_a_setting_left_out_of_the_factors_is_pointed_out(imported):
    assert "'n' varies" in imported(EXTRAP, factors=[]).schema.warnings[0]


def test_an_experiment_has_one_tool(imported, saved):
    saved(EXTRAP, "old/a.txt")
    result = {"command": "true", "stddev": None, "times": [0.5]}
    saved(json.dumps({"results": [result]}), "old/b.json")
    with pytest.raises(InputError, match=r"extrap and hyperfine .* `format`"):
        imported(data="old")
    assert list(imported(data={"path": "old", "format": "hyperfine"}).frame["seconds"]) == [0.5]
