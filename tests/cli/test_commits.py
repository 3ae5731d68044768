"""Commits in the journal and in alarms, acknowledged changes, and `check --markdown`."""

import numpy as np
import pandas as pd
import pytest
from support.repositories import Project
from support.studies import Workspace
from typer.testing import CliRunner

from varimap import analyse, markdown
from varimap.cli.app import app
from varimap.measure import git

METRICS = {"cost": {"better": "lower"}}


def test_runs_record_their_commit_which_is_no_part_of_their_identity(tmp_path):
    project = Project(tmp_path).write(e={"command": "true", "repeat": {"runs": 2, "blocks": 1}})
    first = project.commit(0)
    project.run()
    project.commit()  # with the results and the journal
    (project.folder / "source").write_text("edited")
    project.run("--campaign", "next")
    assert len({record["configuration"] for record in project.records()}) == 1
    seen = project.runs().drop_duplicates("campaign")[["commit", "dirty"]].to_numpy().tolist()
    assert seen == [[first, False], [project.git("rev-parse", "HEAD"), True]]
    project.git("checkout", "source")
    ours = [project.folder / name for name in ("results", "measurements", ".snakemake")]
    assert git.is_dirty(project.folder) and not git.is_dirty(project.folder, ours)
    assert git.state(project.temporary) == {}


def history(*levels):
    """Synthetic: five runs of two cases at each commit. Only the case `a|b` follows `levels`."""
    random = np.random.default_rng(0)
    rows = [
        (f"{n:02}c0ffee", name, (level if name == "a|b" else 1) * random.lognormal(0, 0.01))
        for n, level in enumerate(levels)
        for name in ("a|b", "other")
        for _ in range(5)
    ]
    return pd.DataFrame(rows, columns=["commit", "case", "cost"])


@pytest.mark.parametrize("dated", [False, True])
def test_changes_names_the_commits_of_an_imported_table(dated):
    frame = history(*[1] * 8, *[1.3] * 6)
    if dated:
        frame["started"] = pd.date_range("2024-03-01", periods=len(frame), freq="h")
    result = analyse(frame, "changes", factors=["case"], metrics=METRICS)
    found = result.tables["changes"][["previous_commit", "commit"]]
    assert found.to_numpy().tolist() == [["07c0ffee", "08c0ffee"]]
    assert "between commits 07c0ffee and 08c0ffee" in result.findings[0]


def test_an_acknowledged_change_is_quiet_until_it_grows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Workspace(tmp_path).write(
        {"history": {"method": "changes"}},
        e={"data": "runs.csv", "factors": ["case"], "metrics": METRICS},
    )

    def check(*levels, options=()):
        history(*[1] * 8, *levels).to_csv("runs.csv", index=False)
        return CliRunner().invoke(app, ["check", "study.yaml", *options])

    alarm = check(1.3, 1.3, options=["--markdown", "out.md"])
    assert alarm.exit_code == 1 and "between commits 07c0ffee and 08c0ffee" in alarm.output
    assert r"a\|b | **failed** | worse by" in (tmp_path / "out.md").read_text()
    done = CliRunner().invoke(app, ["acknowledge", "study.yaml", "--why", "bounds checks"])
    assert "Acknowledged 1 change" in done.output
    for count in (2, 3, 6, 12):
        assert check(*[1.3] * count).exit_code == 0
    assert check(1.3, 1.3, 1.3, options=["--baseline", "02c0ffee"]).exit_code == 0
    assert "between commits 09c0ffee and 10c0ffee" in check(1.3, 1.3, 1.6).output
    check(*[1.3] * 6)
    study.run()
    changes = pd.read_csv(study.results / "history" / "changes.csv")
    assert changes["acknowledged"].tolist() == ["bounds checks"]


def test_users_text_stays_text_in_markdown():
    assert markdown.text("*a*\n[b](c) | @all <b>") == r"\*a\* \[b\](c) \| `@all` `<b>`"


def test_markdown_shows_requirements_beside_slowdowns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history(*[1] * 8, 1.3).to_csv("runs.csv", index=False)
    Workspace(tmp_path).write(
        {"limits": {"method": "requirements", "require": ["mean(cost) <= 0.5"]}},
        e={"data": "runs.csv", "factors": ["case"], "metrics": METRICS},
    )
    assert CliRunner().invoke(app, ["check", "study.yaml", "--markdown", "out.md"]).exit_code == 1
    page = (tmp_path / "out.md").read_text()
    assert "| limits | mean(cost) `<=` 0.5 at case = other | **failed** | fail: " in page
    assert "**failed** | worse by" in page
