"""ROMIO's Lustre driver, as its source has it. `lfs`, IOR and what they print are synthetic."""

import contextlib
import os

import pytest
from support.journals import as_first_released, rewrite
from support.modules import script
from support.sessions import measure
from support.studies import Workspace
from support.tool_outputs import ior_text

from varimap.benchmarks.hints import Aggregation, on_lustre
from varimap.errors import InputError

RETURNED = """hints returned from opened file {
\tcb_nodes = $IOR_HINT__MPI__cb_nodes
\tcb_buffer_size = 16777216
\tstriping_factor = 4
\tstriping_unit = 1048576
\tromio_lustre_co_ratio = $IOR_HINT__MPI__romio_lustre_co_ratio
\tromio_lustre_coll_threshold = 0
}
"""


@pytest.fixture
def ior(tmp_path, monkeypatch):
    """A study of IOR on a file system with four targets."""
    text = ior_text(iterations=1).replace("POSIX", "MPIIO").replace("independent", "collective")
    passed = "hints passed to MPI_File_open() {\n\tcb_nodes = 1\n\tcb_buffer_size = 1\n}\n"
    text = text.replace("Results:", f"{passed}{RETURNED}Results:")
    script(tmp_path / "bin" / "ior", f"cat <<END\n{text}\nEND")
    script(tmp_path / "bin" / "lfs", '[ "$1$2" != getstripe-c ] || { test -f "$3" && echo 4; }')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda **options: {
        "benchmark": "ior",
        "launcher": "env",
        "options": options,
        "repeat": 1,
    }


@pytest.mark.parametrize(
    ("cb_nodes", "stripes", "ratio", "writers"),
    [(42, 20, 3, 40), (8, 60, 1, 6), (64, 4, 1, 4), (64, 4, 64, 64), (6, 7, 6, 1)],
)
def test_how_many_ranks_write(cb_nodes, stripes, ratio, writers):
    assert Aggregation(cb_nodes, stripes, 2**20, ratio).writers == writers


def test_only_romios_own_driver_is_second_guessed():
    printed = (
        '{"cb_nodes": "9", "striping_factor": "4", "striping_unit": "65536", '
        '"romio_lustre_co_ratio": "1", "romio_lustre_coll_threshold": "0", '
        '"romio_filesystem_type": "LUSTRE:"}'
    )
    assert on_lustre(printed, writes=True)["cb_nodes"] == 4
    assert on_lustre(printed.replace("LUSTRE:", "CRAY ADIO:"), writes=True) == {}


def test_the_table_has_what_took_effect(tmp_path, ior):
    experiment = ior(api="MPIIO", collective=True, cb_nodes=9, cb_buffer_size="16MiB")
    frame = measure(tmp_path, experiment).frame.set_index("operation")
    assert frame["actual_cb_nodes"].to_dict() == {"write": 8, "read": 9}
    assert frame["actual_cb_buffer_size"].to_dict() == {"write": 2**20, "read": 2**24}


def test_the_stripe_count_is_read_back_with_any_api(tmp_path, ior):
    table = measure(tmp_path, ior(stripe_count=16))
    assert table.frame["actual_stripe_count"].tolist() == [4, 4]
    assert "stripe_count = 16, but 4 took effect" in " ".join(table.schema.warnings)


@pytest.mark.parametrize(("cb_nodes", "stops"), [(7, False), (8, True)])
def test_released_runs_with_an_aggregator_a_stripe(tmp_path, ior, cb_nodes, stops):
    experiment = ior(api="MPIIO", collective=True, cb_nodes=cb_nodes)
    measure(tmp_path, experiment)
    folder, ratio = Workspace(tmp_path).journal, f"ratio = {cb_nodes}"
    as_first_released(folder)
    rewrite(folder, run=lambda run: run | {"stdout": run["stdout"].replace(ratio, "ratio = 1")})
    with (
        pytest.raises(InputError, match="fewer aggregators") if stops else contextlib.nullcontext()
    ):
        assert len(measure(tmp_path, experiment).frame) == 2
