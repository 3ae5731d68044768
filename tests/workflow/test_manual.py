"""The manual's examples run, and its links lead somewhere."""

import io
import re
import shutil
from collections import Counter

import pandas as pd
import pytest
from support import ROOT, program, shared_data
from support.manual import BLOCK, PICTURE, blocks, follow

from varimap.analyses.base import find_analysis
from varimap.models.stats.groups import Groups
from varimap.models.stats.intervals import Intervals
from varimap.study.loading import StudyFile

PAGES = [*ROOT.glob("*.md"), ROOT / "config" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_tutorial(tmp_path):
    said = follow("tutorial.md", tmp_path)
    assert "Report: results/my-study/report.html" in said
    assert re.search(r"^9,1000000,.*True", said, re.MULTILINE)
    assert "To measure: 72 runs" in said and "'size': 'B'" in said


@pytest.mark.parametrize(
    ("page", "patterns"),
    [
        ("faster", [r"faster", r"^100000,general-numeric,numeric,better,"]),
        ("why", [r"^40 runs: ", r"^cause,share,", r"^Report: "]),
        ("accept", [r"Not accepted: of 3 requirements, 1 failed", r"^exit status 1"]),
        ("noise", [r"^0\.001,100000,\d"]),
        ("gate", [r"^verdict: worse.*\nexit 1", r"Change 11\n[0-9a-f]{40}$"]),
        ("module", [r"^\d+,\d+,"]),
        ("nightly-check", [r"^0 2 \* \* \* "]),
        ("paper-and-notebook", [r"speed/.*\.pdf", r"^36 runs"]),
    ],
)
def test_a_how_to(tmp_path, page, patterns):
    # The commits of a nightly study have a test of their own.
    said = follow(f"how-to/{page}.md", tmp_path, until="Watch every night")
    assert [each for each in patterns if not re.search(each, said, re.MULTILINE)] == [], said


def test_the_python_page(tmp_path):
    said = follow("python.md", tmp_path)
    assert "Across 6 configurations" in said and "6 runs to make" in said and "prediction" in said


def test_the_plugin_page_shows_the_examples_as_they_are():
    examples = {path.read_text() for path in (ROOT / "config" / "examples").glob("*.py")}
    shown = {text for kind, text in blocks(ROOT / "docs" / "plugins.md") if kind == "python"}
    assert shown and shown <= examples


def test_finding_fio_settings(tmp_path):
    program("fio")
    said = follow("how-to/fast-and-steady.md", tmp_path)
    assert re.search(r"^\d+,\d+,[\d.]+,", said, re.M) and said.count("Report: ") == 2
    verified = tmp_path / "results" / "disk-best-verify"
    runs = pd.read_parquet(verified / "trial" / "runs.parquet")
    sides = Groups(runs["bandwidth"], runs["settings"] == "recommended", 2, runs["block"])
    lower, upper = Intervals(sides).quantile(0.1)
    assert pd.notna([*lower, *upper]).all()
    # On a noisy disk a side's bound can fall below zero, which bounds no ratio.
    gain = pd.read_csv(verified / "gain" / "comparison.csv")
    assert gain[["upper", "lower"]].notna().to_numpy().tolist() == [(lower > 0).tolist()]
    assert gain["ratio"].item() > 0


def test_predicting_from_old_outputs(tmp_path):
    shutil.unpack_archive(shared_data("vast/ior-out.tgz"), tmp_path / "ior-outputs")
    said = follow("how-to/old-outputs.md", tmp_path)
    (row,) = pd.read_csv(io.StringIO(said[said.index("operation,") :])).itertuples()
    assert row.extrapolated and 1e9 < row.lower < row.prediction < row.upper < 1e11


def test_finding_the_bad_days(tmp_path):
    shutil.copy(shared_data("tokio/daily_bandwidth.csv.gz"), tmp_path / "daily.csv.gz")
    said = follow("how-to/bad-days.md", tmp_path)
    assert re.search(r"^cori,2017-04-.*^mira,2017-11-", said, re.MULTILINE | re.DOTALL)


def test_every_study_in_the_manual_is_valid(tmp_path):
    texts = [text for page in PAGES for kind, text in blocks(page) if kind == "yaml"]
    texts = [text for text in texts if re.search(r"^name: ", text, re.MULTILINE)]
    assert len(texts) >= 2
    for text in texts:
        study = StudyFile(path=tmp_path / "study.yaml", text=text).study
        for settings in (study.analyses or {}).values():
            find_analysis(settings)


def anchors(page):
    """Its headings, as GitHub names them in an address. A repeated one gets a number."""
    seen, names = Counter(), set()
    for heading in re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        names.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


@each_page
def test_links_lead_to_files_and_headings(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)", page.read_text())
    assert [link for link in links if not leads_somewhere(link)] == []


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.parent.name in ("how-to", "methods")],
    ids=lambda page: page.stem,
)
def test_a_page_shows_output_and_a_figure(page):
    shown = "".join(text for kind, text in blocks(page) if kind == "console")
    assert re.search(r"^\$ .*\n(?!\$ )\S", shown, re.MULTILINE)
    assert PICTURE.search(page.read_text()) or page.stem == "module"  # it draws nothing
