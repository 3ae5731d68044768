"""Through real Snakemake: no finished run is lost or made again, and no table is stale."""

import os
import resource
import shutil
import signal

import psutil
import pytest
from support.studies import Workspace, wait_until

from varimap.measure import owner

SLOT = ["n", "block", "replicate"]
QUICK = {"command": "echo >> made; echo x={n}", "factors": {"n": [1, 2]}, "repeat": 6}
# The fourth run waits until `go` exists, so a test can strike at a known moment.
GATED = QUICK | {
    "command": "if [ $(cat made | wc -l) = 3 ]; then echo $$ > waiting; "
    "until [ -e go ]; do sleep 0.05; done; fi; echo >> made; echo x={n}",
    "teardown": "touch torn-down",
}


@pytest.fixture
def space(tmp_path):
    space = Workspace(tmp_path / "my study")
    (space.folder / "made").touch()
    yield space
    (space.folder / "go").touch()


def made(space):
    return len((space.folder / "made").read_text())


def at_gate(space, **options):
    driver = space.write(e=GATED).start("run", "study.yaml", **options)
    gate = space.folder / "waiting"
    wait_until(lambda: driver.poll() is not None or (gate.exists() and gate.read_text()))
    return driver, psutil.Process(int(gate.read_text()))


def ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def assert_complete(space, count=12):
    runs = space.runs()
    assert (len(runs), made(space), len(space.records("ok"))) == (count, count, count)
    assert (runs["status"] == "ok").all()
    assert not runs.duplicated(SLOT).any()


def test_edits_measure_only_what_is_new(space):
    wrong = QUICK | {"metrics": {"x": r"y=(\d+)"}}
    assert "matches nothing" in space.write(e=wrong).run(status=1)
    mended = QUICK | {"metrics": {"x": r"x=(\d+)"}}
    space.write(e=mended).run()
    assert_complete(space)
    assert space.runs()["x"].tolist() == space.runs()["n"].tolist()

    grown = mended | {"factors": {"n": [1, 2, 3]}, "repeat": 8}
    shutil.rmtree(space.folder / ".snakemake")
    space.write(e=grown).run()
    assert_complete(space, 24)

    before = set(space.runs()["run"])
    space.write(e=grown | {"command": QUICK["command"] + "0", "repeat": 1}).run()
    assert sorted(space.runs()["x"]) == [10, 20, 30]
    space.write(e=grown).run()
    assert (set(space.runs()["run"]), made(space)) == (before, 27)


def test_snakemakes_own_ways_to_start_over_cost_no_runs(space):
    space.write(e=QUICK).run()
    first, report = space.runs(), space.results / "report.html"
    written = report.stat().st_mtime_ns
    space.run()
    assert report.stat().st_mtime_ns == written
    space.run("--forceall")
    assert report.stat().st_mtime_ns > written
    shutil.rmtree(space.folder / "results")
    space.run()
    assert_complete(space)
    assert space.runs().equals(first)


def test_a_torn_record_and_a_lost_file_are_noticed(space):
    space.write(e=QUICK).run()
    torn, lost, _ = sorted(space.journal.glob("*.jsonl"))
    torn.write_bytes(torn.read_bytes()[:-20])
    lost.unlink()
    space.run()
    assert (len(space.runs()), made(space)) == (12, 12 + 1 + 4)


def test_a_killed_drivers_job_finishes_its_run_and_hands_over(space):
    driver, _ = at_gate(space)
    assert "already running" in space.run(status=2)
    assert "3 of 12 runs done" in space.call("status", "study.yaml")
    driver.kill()
    driver.wait()
    second = space.start("run", "study.yaml")
    assert "Waiting for 1 earlier job" in second.stderr.readline()
    (space.folder / "go").touch()
    assert ("Report:" in second.communicate()[0], second.returncode) == (True, 0)
    assert_complete(space)


def test_killing_everything_leaves_no_run_going_and_loses_none(space):
    driver, run = at_gate(space)
    os.killpg(driver.pid, signal.SIGKILL)
    driver.communicate()
    wait_until(lambda: ended(run))
    (space.folder / "go").touch()
    space.run()
    assert_complete(space)


def test_a_killed_job_is_started_again_and_skips_what_it_recorded(space):
    driver, run = at_gate(space)
    (runner,) = owner.live_runners(space.journal)
    os.kill(runner["pid"], signal.SIGKILL)
    wait_until(lambda: ended(run))
    (space.folder / "go").touch()
    driver.communicate()
    assert driver.returncode == 0
    assert_complete(space)


def test_ctrl_c_tears_down_and_the_same_command_goes_on(space):
    driver, run = at_gate(space, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    (space.folder / "torn-down").unlink()
    os.killpg(driver.pid, signal.SIGINT)
    assert "the same command goes on" in driver.communicate()[1]
    assert (driver.returncode, ended(run), (space.folder / "torn-down").exists()) == (
        130,
        True,
        True,
    )
    (space.folder / "go").touch()
    space.run()
    assert_complete(space)


def test_of_two_drivers_at_once_one_works(space):
    space.write(e=GATED)
    drivers = [space.start("run", "study.yaml") for _ in range(2)]
    wait_until(lambda: any(driver.poll() is not None for driver in drivers))
    (space.folder / "go").touch()
    said = "".join(driver.communicate()[1] for driver in drivers)
    assert sorted(driver.returncode for driver in drivers) == [0, 2]
    assert "already running" in said
    assert_complete(space)


def test_a_file_size_limit_loses_no_run(space):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    space.write(
        e=QUICK | {"command": "echo >> made; echo {n}; head -c 90000 /dev/zero | tr '\\0' x"}
    )
    # The journal goes on in further files, but the report is one.
    assert "cannot write the report: File too large" in space.run(preexec_fn=limited, status=1)
    assert_complete(space)


def test_a_journal_that_takes_nothing_stops_the_study_in_one_line(space):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    space.write(e=QUICK | {"command": "echo {n}; head -c 300000 /dev/zero | tr '\\0' x"})
    assert "cannot write to" in space.run(preexec_fn=limited, status=1)
    space.run()
    assert space.runs()["status"].tolist() == ["ok"] * 12
