"""fio's totals over several jobs, its rates in bits, and its client mode."""

import json
import subprocess

import pytest
from support import program
from support import tool_outputs as printed

from varimap.formats.fio import FioOutput

UNLIKE = "[global]\nsize=1M\ngroup_reporting\n[small]\nbs=4k\n[large]\nbs=256k\n"


def rows(text):
    return [row for run in FioOutput().read(text).runs for row in run.rows()]


def fio(folder, *words):
    command = [program("fio"), "--rate=50m", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("style", ["json", "normal", "normal,json"])
def test_a_total_has_only_the_settings_that_its_jobs_share(tmp_path, style):
    (tmp_path / "jobs.fio").write_text(UNLIKE + "[alone]\nstonewall\nbs=8k\nnumjobs=2\n")
    total, alone = rows(fio(tmp_path, f"--output-format={style}", "jobs.fio"))
    assert "bs" not in total
    assert total["job"] == ("small" if style == "json" else "small+large")
    assert (alone["bs"], alone["numjobs"]) == (8192, 2)


def test_bits_a_second_are_the_bytes_that_the_json_states(tmp_path):
    text = fio(tmp_path, "--output-format=normal,json", "--name=a", "--size=1M", "--unit_base=1")
    start = text.index("{")
    document, end = json.JSONDecoder().raw_decode(text, start)
    assert "bit/s" in text
    (row,) = rows(text[:start] + text[end:])
    assert row["bandwidth"] == pytest.approx(document["jobs"][0]["read"]["bw_bytes"], rel=0.01)


def test_jobs_that_differ_in_nothing_that_is_counted_show_in_their_time():
    document = json.loads(printed.fio_json())
    document["jobs"][0] |= {"job_runtime": 2000}
    total = rows(json.dumps(document))[0]
    assert total["direct"]
    assert not {"rw", "numjobs", "iodepth"} & set(total)


def declared(host, *, cloned=False):
    sizes = "(R) 8192B-8192B, (W) 8192B-8192B, (T) 8192B-8192B"
    return (
        f"hostname={host}, be=0, 64-bit, os=Linux, arch=x86-64, fio=fio-3.33, flags=1\n"
        f"<{host}> a: (g=0): rw=randread, bs={sizes}, ioengine=psync, iodepth=4\n"
        + f"<{host}> ...\n" * cloned
        + f"<{host}> Starting {1 + cloned} processes\n"
    )


def result(rate, name="a"):
    return (
        f"{name}: (groupid=0, jobs=1): err= 0: pid=7: Tue Mar  4 10:00:00 2025\n"
        f"  read: IOPS=125, BW={rate}MB/s (1MiB/s)(1024KiB/1000msec)\n"
    )


END = "\nRun status group 0 (all jobs):\n"


def test_each_server_has_its_own_run():
    blocks = f"<n2> \n{result(1) * 2}{END}<n1> \n{result(3) * 2}{END}{result(8, 'All clients')}"
    output = FioOutput().read(declared("n1", cloned=True) + declared("n2", cloned=True) + blocks)
    found = [(r.host, r.settings["bs"], r.results[0]["bandwidth"], r.version) for r in output.runs]
    assert found == [("n2", 8192, 2e6, "3.33"), ("n1", 8192, 6e6, "3.33")]
    assert not output.skipped


def test_servers_that_report_at_once_are_not_taken_for_clones():
    text = f"{declared('n1')}{declared('n2')}<n1> \n<n2> \n{result(1)}{result(3)}{END}{END}"
    assert [(row["bandwidth"], row["numjobs"]) for row in rows(text)] == [(1e6, 1), (3e6, 1)]


def test_each_server_has_its_own_global_options():
    job = json.loads(printed.fio_json())["jobs"][0]
    servers = [{"hostname": "n1", "port": port} for port in (1, 2)]
    document = {
        "fio version": "fio-3.39",
        "global options": [each | {"iodepth": str(8 * each["port"])} for each in servers],
        "client_stats": [job | each for each in servers],
    }
    assert [row["iodepth"] for row in rows(json.dumps(document))] == [8, 16]
