import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.analyses import analyse, runs_table
from support.browser import opened

from varimap.analyses.result import Result
from varimap.analyses.storage import Exhibit, FindingsFile
from varimap.report import page as report_page
from varimap.report.page import write_report

pytestmark = pytest.mark.xdist_group("page")

MARKUP = '"></pre><script>document.title="ran"</script><img src=x> $\\frac{ {{ 7*7 }}'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with markup wherever a user's text can go, and every kind of trouble."""
    root = tmp_path_factory.mktemp("my results")
    frame = pd.DataFrame(
        product([4096, 2**20], [MARKUP, "w" * 300], range(6)), columns=["size", "<b>", "replicate"]
    )
    frame["<i>"] = np.random.default_rng(0).normal(50, 2, len(frame)) * 2**20
    frame["status"] = ["failed", "failed", "timeout"] + ["ok"] * 21
    frame["reason"] = [MARKUP, MARKUP, "over 5 s"] + [None] * 21
    table = runs_table(frame, ["size", "<b>"], {"<i>": {"unit": "B/s"}}, {"size": "B"})
    table.schema.notes.append(MARKUP)
    for folder in ("io/failed", "broken"):
        (root / folder).mkdir(parents=True)
    table.save(root / "io/runs.parquet")
    (root / "io/failed/0.txt").write_bytes(b"\xff disk full " + MARKUP.encode())
    jobs = [{"kernel": "6.1", "host": host, MARKUP: MARKUP} for host in ("n1", "n1", "n2")]
    (root / "io/provenance.json").write_text(json.dumps(jobs))
    analyse(table, method="summary").save(root / "summary")
    failed = Result(method="effects", experiments=["io"], status="failed", warnings=["It broke."])
    failed.save(root / "broken")
    experiments = {name: root / name for name in ("io", "absent")}
    analyses = {name: root / name for name in ("summary", "broken", "unfinished")}
    write_report(root / "report.html", MARKUP, experiments, analyses, f"name: {MARKUP}")
    return root / "report.html"


@pytest.fixture(scope="module")
def page(browser, report):
    return opened(browser, report)


def test_the_page_needs_nothing_else(page, report):
    assert [url for url in page.requested if not url.startswith("data:")] == [report.as_uri()]
    assert not page.complaints
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 4 and min(widths) > 300


def test_users_text_stays_text(page):
    assert page.inner_text("h1") == MARKUP and page.title().startswith(MARKUP)
    assert page.locator("main script, i, img:not([src^='data:'])").count() == 0
    assert MARKUP in page.inner_text("table") and MARKUP in page.text_content("#provenance pre")


@pytest.mark.parametrize("width", [320, 700, 1280])
def test_nothing_overflows_sideways(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_findings_and_warnings_come_first(page):
    sections = page.evaluate("[...document.querySelectorAll('section')].map(s => s.id)")
    assert sections == ["findings", "wrong", "speed", "explore", "provenance"]
    assert "Synthetic data" in page.inner_text("header")
    for expected in [
        "Of 24 runs, 2 failed and 1 timed out",
        "1 run timed out: over 5 s",
        "io/failed/0.txt",
        "disk full",
        "runs.parquet is missing",
        "It broke.",
        "did not finish",
    ]:
        assert expected in page.text_content("#warnings")


def test_tables_have_units_and_provenance_is_collapsed(page):
    assert "4 KiB" in page.inner_text("table") and "MiB/s" in page.inner_text("table")
    assert "6.1" not in page.inner_text("#provenance")
    provenance = page.text_content("#provenance")
    assert provenance.count("6.1") == 1 and "n1 (2 jobs)" in provenance


def test_figures_that_do_not_fit_become_links(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_BYTES", 200_000)
    rng, figures = np.random.default_rng(0), [Exhibit(name=n, caption=n) for n in "abcdef"]
    for figure in figures:
        noise = rng.integers(256, size=(200, 200, 3), dtype=np.uint8)
        Image.fromarray(noise).save(tmp_path / f"{figure.name}.png")
    Result().save(tmp_path / "empty")
    (tmp_path / "empty" / ".data").rename(tmp_path / ".data")
    results = FindingsFile(method="summary", experiments=[], figures=figures)
    (tmp_path / "findings.json").write_text(results.model_dump_json())
    write_report(tmp_path / "report.html", "big", {}, {"summary": tmp_path}, "")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(html) <= 200_000 and html.count("<img") >= 2 and 'href="./f.png"' in html
