import re
import subprocess
import sys

import pytest
from support import ROOT

from varimap.papers.registry import PAPERS

LIST = ROOT / "docs" / "papers" / "exhibits.md"


def test_the_list_is_current():
    """`make docs` makes it anew."""
    script = ROOT / "docs" / "generate_exhibits.py"
    assert LIST.read_text() == subprocess.check_output([sys.executable, script], text=True)


def test_every_paper_is_listed_with_all_its_roles_filled():
    text = LIST.read_text()
    assert [name for name in PAPERS if PAPERS[name].citation not in text] == []
    assert "| not made |" not in text


@pytest.mark.parametrize(
    "row",
    [
        "| Figure 5 | the saturation of a server | simulation |",
        "| Figure 9 | the approaches compared | simulation |",
        "| Section 6 | the method on real ROMIO | this machine |",
        "| Table 2 | error against training share | public data |",
    ],
)
def test_a_source_follows_from_the_study(row):
    assert row in LIST.read_text()


@pytest.mark.parametrize(
    ("paper", "figures", "tables"),
    [("moana", 10, 5), ("mixtures", 6, 7), ("titan", 7, 7), ("collective_io", 11, 2)],
)
def test_no_figure_or_table_is_left_out(paper, figures, tables):
    for kind, count in (("Figure", figures), ("Table", tables)):
        labels = " ".join(item.label for item in PAPERS[paper].items if item.label.startswith(kind))
        assert set(map(int, re.findall(r"\d+", labels))) == set(range(1, count + 1))


def test_no_figure_or_table_of_the_dissertations_chapters_is_left_out():
    counts = {
        "Figure 3": 4,
        "Figure 4": 12,
        "Figure 5": 9,
        "Table 3": 1,
        "Table 4": 2,
        "Table 5": 3,
    }
    wanted = {f"{start}.{n + 1}" for start, count in counts.items() for n in range(count)}
    assert wanted <= {item.label for item in PAPERS["interference"].items}


@pytest.mark.parametrize("paper", ["titan", "collective_io"])
def test_a_full_design_measured_for_real_is_not_called_a_simulation(paper):
    sources = {item.source_given(synthetic=False, measured=[True]) for item in PAPERS[paper].items}
    assert "simulation" not in sources
