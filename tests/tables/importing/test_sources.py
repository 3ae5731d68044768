import gzip
import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from varimap.errors import InputError
from varimap.study.imports import ImportedExperiment
from varimap.tables.importing.sources import source_files

TABLE = b"n,time\n1,1.5\n2,2.5\n"
SHA256 = hashlib.sha256(TABLE).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A web server of our own on the loopback interface, with one file."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            started.asked.append(self.path)
            self.send_response(200 if self.path == "/old%20runs.csv" else 404)
            self.end_headers()
            self.wfile.write(started.content)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("VARIMAP_DATA", raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as started:
        started.asked, started.content = [], TABLE
        url = f"http://127.0.0.1:{started.server_port}/old%20runs.csv"
        started.source = {"url": url, "sha256": SHA256}
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        yield started
        started.shutdown()


def test_a_file_is_downloaded_once(server, imported):
    for _ in range(2):
        runs = imported(data=server.source | {"credit": "A. Lab"}, factors="n", metrics="time")
        assert list(runs.frame["time"]) == [1.5, 2.5]
    assert len(server.asked) == 1
    assert runs.schema.notes == [f"Imported from {server.source['url']}.", "Data: A. Lab."]


def test_a_damaged_copy_is_downloaded_again(server, tmp_path):
    experiment = ImportedExperiment(data=server.source)
    source_files(experiment, tmp_path)[0].write_text("n,time\n")
    assert source_files(experiment, tmp_path)[0].read_bytes() == TABLE


def test_other_contents_are_refused_and_not_kept(server, imported, tmp_path):
    with pytest.raises(InputError, match="does not have the sha256"):
        imported(data=server.source | {"sha256": "0" * 64})
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_failed_download_says_what_to_do(server, imported):
    with pytest.raises(InputError, match=r"404 Not Found.*VARIMAP_DATA"):
        imported(data=server.source | {"url": server.source["url"] + "x"})


def test_the_data_folder_is_searched_first(server, saved, tmp_path, monkeypatch):
    saved("another file of that name", "data/a/old runs.csv")
    right = saved(TABLE, "data/b/c/old runs.csv")
    monkeypatch.setenv("VARIMAP_DATA", str(tmp_path / "data"))
    assert source_files(ImportedExperiment(data=server.source), tmp_path) == [right]
    assert not server.asked


def archived(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(f"day/{name}.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize("local", [None, "old runs.csv", "site.csv", "site.csv.gz"])
def test_one_file_is_taken_from_an_archive(server, saved, tmp_path, monkeypatch, local):
    server.content = archived(other=b"n,time\n1,9\n", runs=TABLE)
    copies = {
        "old runs.csv": server.content,
        "site.csv": TABLE,
        "site.csv.gz": gzip.compress(TABLE),
    }
    saved(copies.get(local, b"other contents"), f"data/{local or 'site.csv'}")
    monkeypatch.setenv("VARIMAP_DATA", str(tmp_path / "data"))
    source = server.source | {"member": "day/runs.csv", "save_as": "site.csv"}
    for _ in range(2):
        (file,) = source_files(ImportedExperiment(data=source), tmp_path)
        assert (file.name, file.read_bytes()) == ("site.csv", TABLE)
    assert len(server.asked) == (local is None)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"member": "runs.csv"}, "data.member: old runs.csv holds no file 'runs.csv'"),
        ({"member": "day/other.csv"}, "does not have the sha256"),
        ({"member": "day/runs.csv", "save_as": "sub/runs.csv"}, "data.save_as"),
    ],
)
def test_the_wrong_member_is_refused_and_not_kept(server, imported, tmp_path, keys, cause):
    server.content = archived(other=b"n,time\n1,9\n", runs=TABLE)
    with pytest.raises(InputError, match=cause):
        imported(data=server.source | keys)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_folder_leaves_out_hidden_files_and_our_own_results(saved, tmp_path):
    wanted = saved(TABLE, "results/2019/a.csv")
    for name in (".git/config", "~$book.xlsx", "study/old/runs.parquet", "study/report.html"):
        saved(TABLE, f"results/{name}")
    (tmp_path / "results/2019/loop").symlink_to(tmp_path / "results")
    assert source_files(ImportedExperiment(data="results"), tmp_path) == [wanted]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("rusn.csv", "data: no such file or folder: 'rusn.csv'; did you mean 'runs.csv'"),
        ("*.tsv", "data: no file matches"),
        ({"url": "http://127.0.0.1/a.csv"}, "data.sha256: this key is required"),
        ({"path": "runs.csv", "delimitter": ";"}, "did you mean 'delimiter'"),
        ({"path": "runs.csv", "encoding": "latin-99"}, "data.encoding: unknown encoding"),
    ],
)
def test_a_bad_source_is_one_line(imported, data, cause):
    with pytest.raises(InputError, match=cause):
        imported(TABLE, data=data)


def test_listing_files_needs_no_pandas():
    script = (
        "import sys, varimap.tables.importing.sources, varimap.cli.read; "
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("data", ["results/s", "results/s/e", "results/s/*", "results/s/**"])
def test_of_our_own_results_only_the_runs_are_read(saved, tmp_path, data):
    runs = saved(TABLE, "results/s/e/runs.parquet")
    summary = saved(TABLE, "results/s/overview/summary.csv")
    saved(TABLE, "results/s/logs/e/collect.log")
    assert source_files(ImportedExperiment(data=data), tmp_path) == [runs]
    assert source_files(ImportedExperiment(data="results/*/*/*.csv"), tmp_path) == [summary]
    own = saved(TABLE, "old/a.csv")
    assert source_files(ImportedExperiment(data="**/*.csv"), tmp_path) == [own]
