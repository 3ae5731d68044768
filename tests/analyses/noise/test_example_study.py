"""config/examples/interference.yaml measures nothing, so its analyses are run here."""

import pytest
import yaml
from support import ROOT
from support.analyses import checked

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.running import run_analysis

STUDY = yaml.safe_load((ROOT / "config/examples/interference.yaml").read_text())


def answer(name, **smaller):
    find_analysis(STUDY["analyses"][name]).check({})
    analysis = find_analysis(STUDY["analyses"][name] | smaller)
    result = checked(run_analysis(Inputs(analysis, {}, 1)))
    assert result.status == "ok" and result.synthetic and result.findings
    return result.tables


def test_the_sources_have_their_published_overhead():
    overhead = answer("sources")["noise"].set_index("noise")["overhead"]
    assert list(overhead.index) == ["gaussian", "checkpoint", "predata"]
    assert overhead["predata"] == pytest.approx(0.0244, rel=0.01)


@pytest.mark.parametrize(
    ("name", "ranks", "cases"), [("cost", [64, 256], 3 * 3 * 2), ("halo", [8, 27], 2)]
)
def test_every_case_is_slowed_and_more_so_at_scale(name, ranks, cases):
    table = answer(name, ranks=ranks)["slowdown"]
    assert len(table) == cases and (table["slowdown"] > 1).all()
    by_size = table.groupby("ranks")["slowdown"].mean()
    assert by_size.is_monotonic_increasing


def test_a_reservation_is_advised():
    (advice,) = answer("policies")["advice"].itertuples()
    assert advice.command.startswith("chrt") and advice.slowdown < advice.best_effort
