"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT
from support.studies import SCRIPTS

from varimap.analyses.registry import find_analysis
from varimap.study.loading import StudyFile

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_tutorial(tmp_path):
    page = ROOT / "docs" / "tutorial.md"
    script = re.findall(r"^\$ (.*)", "".join(blocks(page, "console")), re.MULTILINE)
    env = os.environ | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}"}
    options = {"cwd": tmp_path, "env": env, "text": True}
    said = subprocess.check_output(["sh", "-ec", "\n".join(script)], **options)
    assert "Report: results/my-study/report.html" in said
    assert re.search(r"^9,1000000,.*True", said, re.MULTILINE)
    assert "To measure: 72 runs" in said
    (notebook,) = blocks(page, "python")
    assert "'size': 'B'" in subprocess.check_output([sys.executable, "-c", notebook], **options)


def test_every_study_in_the_manual_is_valid(tmp_path):
    texts = [text for page in PAGES for text in blocks(page, "yaml") if "\nexperiments:" in text]
    assert len(texts) >= 2
    for text in texts:
        study = StudyFile(path=tmp_path / "study.yaml", text=text).study
        for settings in (study.analyses or {}).values():
            find_analysis(settings)


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
