"""A format of the user's own, from a file or from an installed package."""

import shutil
import sys

import pytest
import yaml
from support import ROOT

from varimap import InputError
from varimap.study.fields import validated
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.experiment import import_experiment
from varimap.tables.importing.sources import format_digests

EXAMPLES = ROOT / "config" / "examples"
PLUGIN = """
from varimap import Format, ToolRun

class Pings(Format):
    metrics = {"time": {"unit": "ms", "better": "lower"}}
    units = {"size": "KiB"}

    def recognises(self, text):
        return text.startswith("PING")

    def runs(self, text, skipped):
        rows = [line.split("/") for line in text.splitlines()[1:]]
        return [ToolRun({"size": int(size)}, [{"time": float(time)}]) for size, time in rows]
"""
LOG = "PING\n4/250\n8/500\n"
ROWS = {"time": [0.25, 0.5], "size": [4096, 8192]}


def values(columns):
    return {name: columns[name] for name in ROWS}


@pytest.fixture
def install(tmp_path, saved, monkeypatch):
    """Install a package whose entry point `pings` is the class in `source`."""

    def package(source=PLUGIN):
        saved(source, "site/ping_format.py")
        saved("Metadata-Version: 2.1\nName: ping\nVersion: 1\n", "site/ping-1.dist-info/METADATA")
        points = "[varimap.formats]\npings = ping_format:Pings\n"
        saved(points, "site/ping-1.dist-info/entry_points.txt")
        monkeypatch.syspath_prepend(tmp_path / "site")

    yield package
    sys.modules.pop("ping_format", None)


def test_the_manuals_example(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    settings = yaml.safe_load((tmp_path / "format.yaml").read_text())["experiments"]["solver"]
    log = tmp_path / settings["data"]["path"]
    text = log.read_text()
    log.write_text(text.replace("converged", "diverged", 1) + text[: text.index("output")])
    runs = import_experiment(validated(ImportedExperiment, settings), tmp_path)
    assert set(runs.schema.factors) == {"phase", "threads"} and len(runs.frame) == 18
    metric = runs.schema.metrics["time"]
    assert (metric.unit, metric.better) == ("s", "lower") and runs.frame["run"].nunique() == 6
    first = float(text.split("assembly took")[1].split()[0])
    assert runs.frame["time"][0] == pytest.approx(first / 1000)
    assert runs.frame["status"].tolist() == ["failed"] * 3 + ["ok"] * 15
    assert any("cut short" in each for each in runs.schema.warnings)


def test_read_runs_finds_the_file_in_the_working_folder(read, saved, tmp_path, monkeypatch):
    saved(PLUGIN, "mine.py")
    monkeypatch.chdir(tmp_path)
    assert values(read(LOG, format="mine.py:Pings")) == ROWS


def test_a_file_that_a_plug_in_fails_on_is_skipped_among_others(imported, saved):
    for name, text in {"mine.py": PLUGIN, "logs/a": LOG, "logs/b": "Dear all,\nhello\n"}.items():
        saved(text, name)
    runs = imported(data={"path": "logs", "format": "mine.py:Pings"})
    assert runs.frame["time"].tolist() == ROWS["time"] and runs.schema.factors["size"].unit == "B"
    assert "logs/b: skipped: the format 'pings' fails: ValueError" in runs.schema.warnings[0]


@pytest.mark.parametrize("stated", [None, "pings"])
def test_an_installed_format_is_detected_or_named(read, install, stated):
    install()
    assert values(read(LOG, format=stated)) == ROWS
    assert read("n,time\n1,2.5\n") == {"n": [1], "time": [2.5]}


def test_a_broken_package_stops_only_what_names_it(read, install):
    install("import no_such_module")
    assert read("n,time\n1,2.5\n", warns="'pings' fails to load") == {"n": [1], "time": [2.5]}
    with pytest.raises(InputError, match="no_such_module"):
        read(LOG, format="pings")


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        (PLUGIN, "mine.py:Ping", "data.format: .* did you mean 'Pings'"),
        (PLUGIN, "yours.py:Pings", "there is no file"),
        (PLUGIN, "cvs", "did you mean 'csv'"),
        ("class Pings: pass", "mine.py:Pings", "not a subclass of varimap.Format"),
        (PLUGIN.replace("def runs", "def run"), "mine.py:Pings", "no `runs` method"),
        (PLUGIN.replace("startswith", "starts"), "mine.py:Pings", "fails: AttributeError"),
        (PLUGIN.replace("ToolRun(", "("), "mine.py:Pings", "the format 'pings' fails"),
    ],
)
def test_a_faulty_plug_in_gets_one_line(imported, saved, source, name, cause):
    saved(source, "mine.py")
    with pytest.raises(InputError, match=cause):
        imported(LOG, data={"path": "runs.csv", "format": name})


def test_an_edit_to_a_plug_in_changes_the_digests(tmp_path, saved, install):
    def digests(stated):
        data = {"path": "runs.csv", "format": stated}
        return format_digests(validated(ImportedExperiment, {"data": data}), tmp_path)

    assert digests(None) == digests("csv") == digests("ior") == []
    install()
    for stated, file in [("mine.py:Pings", "mine.py"), (None, "site/ping_format.py")]:
        saved(PLUGIN, file)
        before = digests(stated)
        saved(PLUGIN.replace('"ms"', '"us"'), file)
        assert len(before) == 1 and digests(stated) != before
