"""Runs of different things are never passed off as one, and the same thing goes on."""

import base64
import os
import shutil
import subprocess

import pytest
from support.journals import as_first_released, as_measured_on, merge, rewrite
from support.modules import script
from support.sessions import measure
from support.studies import Workspace

from varimap.analyses.selection import selected
from varimap.errors import InputError
from varimap.measure.site import Site

ADAPTER = """
from varimap import Benchmark

class Echo(Benchmark):
    n: int
    metrics = {"rate": {}}

    def command(self):
        return ["echo", %s]

    def parse(self, output):
        return {"rate": float(output.split()[0])}
"""


def study(command, levels=(1, 2), runs=1, **more):
    metrics = {"rate": r"(\d+)"}
    return {
        "command": command,
        "factors": {"n": [*levels]},
        "metrics": metrics,
        "repeat": runs,
    } | more


def stop(folder, experiment, **options):
    """The message, after checking that nothing ran."""
    before = Workspace(folder).records()
    with pytest.raises(InputError) as caught:
        measure(folder, experiment, **options)
    assert Workspace(folder).records() == before
    return str(caught.value)


def rates(table, by="campaign"):
    return table.frame.astype({by: str}).groupby(by)["rate"].agg(sorted).to_dict()


def solver(folder, rate, name="solver"):
    script(folder / name, f"echo {rate}")


@pytest.mark.parametrize(
    ("command", "file", "more"),
    [
        ("./solver {n}", "solver", {}),
        ("sh run.sh", "run.sh", {}),
        ("taskset -c 0 solver", "bin/solver", {}),
        ("true && solver", "bin/solver", {}),
        ("cat mesh", "mesh", {}),
        ("cat < 'my mesh.in'", "my mesh.in", {}),
        ("dd if=mesh.in status=none", "mesh.in", {}),
        ("cd case && cat mesh.in", "case/mesh.in", {}),
        ("cat case/*.in", "case/mesh.in", {}),
        ("cat {study_dir}/mesh.in", "mesh.in", {}),
        ("sh -c 'cat mesh.in'", "mesh.in", {}),
        ("echo $(cat mesh.in)", "mesh.in", {}),
        ("cat $MESH", "mesh.in", {"env": {"MESH": "mesh.in"}}),
        ("cat copy", "mesh.in", {"setup": "cp mesh.in copy"}),
        ("(cd case && true); cat mesh.in", "mesh.in", {"setup": "mkdir -p case"}),
        ("cd /; cd - > /dev/null; cat mesh.in", "mesh.in", {}),
        ("cat $PWD/mesh.in", "mesh.in", {}),
        ('cat "$(pwd)"/mesh.in', "mesh.in", {}),
        ("dd if=re=1,n=2.in status=none", "re=1,n=2.in", {}),
        ("cat mesh.in", "mesh.in", {"teardown": "cp mesh.in kept"}),
        ("echo 100 2", "mesh.in", {"env": {"MESH": "{study_dir}/mesh.in"}}),
    ],
)
def test_an_edit_stops_the_study_and_a_touch_does_not(tmp_path, monkeypatch, command, file, more):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    solver(tmp_path, 100, file)
    measure(tmp_path, study(command, **more))
    solver(tmp_path, 100, file)
    assert len(measure(tmp_path, study(command, runs=2, **more)).frame) == 4
    solver(tmp_path, 200, file)
    for levels in ((1, 2), (1, 2, 4)):
        said = stop(tmp_path, study(command, levels, runs=2, **more))
        assert f"{file.removeprefix('bin/')} changed since campaign 'default' of e" in said


def test_the_ways_on(tmp_path):
    solver(tmp_path, 100)
    measure(tmp_path, study("./solver"))
    solver(tmp_path, 200)
    grown = study("./solver", (1, 2, 4))
    assert all(way in stop(tmp_path, grown) for way in ("--campaign", "--no-measure", "--same"))
    old = measure(tmp_path, grown, measure=False)
    assert rates(old) == {"default": [100, 100]}
    assert "These are the old runs: solver changed" in old.schema.warnings[0]
    beside = measure(tmp_path, grown, campaign="new")
    assert rates(beside) == {"default": [100, 100], "new": [200, 200, 200]}
    measure(tmp_path, study("./solver"), campaign="default", same=True)
    asked_once = measure(tmp_path, grown, campaign="default")
    assert rates(asked_once)["default"] == [100, 100, 200]
    assert "on the user's word" in asked_once.schema.notes[0]
    solver(tmp_path, 300)
    assert "solver changed" in stop(tmp_path, grown, campaign="default")


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("date +%N | tee -a out.log", {}),
        ("date +%N | tee out.log", {}),
        ("date +%N > out.log; cat out.log", {}),
        ("test {n} = 1 && date +%N | tee out.log || cat out.log", {}),
        ("cat out.log", {"setup": "sh -c 'date +%N' | tee out.log"}),
        ("cat out.log", {"before_run": "date +%N | tee out.log"}),
        ("cat out.log", {"after_run": "date +%N | tee -a out.log"}),
        ("test -e made.bin || date +%N | tee made.bin; cat made.bin", {"teardown": "rm made.bin"}),
        ("./made", {"setup": "echo echo {n} | tee made; chmod +x made"}),
    ],
)
def test_what_the_runs_write_is_no_input(tmp_path, command, more):
    (tmp_path / "out.log").write_text("0\n")
    for runs in (2, 2, 3):
        table = measure(tmp_path, study(command, runs=runs, **more))
    assert table.frame["campaign"].tolist() == ["default"] * 6


def test_a_variable_may_name_another_file_at_each_level(tmp_path):
    for n in (1, 2):
        (tmp_path / f"{n}.in").write_text(str(n))
    experiment = study("cat $MESH", env={"MESH": "{n}.in"})
    assert rates(measure(tmp_path, experiment)) == {"default": [1, 2]}
    (tmp_path / "2.in").write_text("3")
    assert "2.in changed" in stop(tmp_path, experiment)


def test_odd_names(tmp_path):
    experiment, mesh = study("cat *.in", build=f"echo {'x' * 300}.c"), tmp_path / "m\udce9.in"
    mesh.write_text("1")
    measure(tmp_path, experiment)
    mesh.write_text("2")
    assert r"m\xe9.in changed" in measure(tmp_path, experiment, measure=False).schema.warnings[0]


def test_a_product_names_no_file(tmp_path):
    for text in ("one", "two"):
        (tmp_path / "notes2").write_text(text)
        table = measure(tmp_path, study("echo $(( {n} * 2 )) $(( ({n})*2 ))"))
    assert rates(table) == {"default": [2, 4]}


def test_a_damaged_note_says_nothing(tmp_path):
    measure(tmp_path, study("echo 1"))
    for number, text in enumerate(("", "[]", "{}", "null", '{"time": 1}')):
        (Workspace(tmp_path).journal / f"note.{number}.json").write_text(text)
    assert rates(measure(tmp_path, study("echo 1"))) == {"default": [1, 1]}


def test_output_keeps_its_numbers_and_loses_its_secrets(tmp_path, monkeypatch):
    given = {"NUM_KEYS": "1000", "STEP": "1.25e-06", "MINE": "correcthorse", "API_KEY": "987654"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    site = Site(variables={"a": "$NUM_KEYS", "b": "$STEP", "password": "$MINE", "c": "$API_KEY"})
    command = r"echo 1000.5 {b} {password} {c}; printf '1\xb5 %s' {password} > log"
    kept = {"rate": {"pattern": r"(\d+)", "file": "log"}}
    measure(tmp_path, study(command, (1,), metrics=kept), site=site)
    [record] = Workspace(tmp_path).records()
    assert record["stdout"] == "1000.5 1.25e-06 $MINE $API_KEY\n"
    assert base64.b64decode(record["files"]["log"]["base64"]) == b"1\xb5 $MINE"


def test_nor_is_what_another_experiment_writes(tmp_path):
    text = """
name: s
analyses: {}
experiments:
  w: {command: date +%%N | tee data.bin, repeat: %d}
  r: {command: cat data.bin, repeat: %d}
"""
    for runs in (1, 2, 3):
        measure(tmp_path, text % (runs, runs), "w")
        table = measure(tmp_path, text % (runs, runs), "r")
    assert table.frame["campaign"].tolist() == ["default"] * 3


def test_a_moved_study_goes_on(tmp_path):
    solver(tmp_path / "a", 100)
    (tmp_path / "a" / "mesh.in").write_text("1")
    kept = {"rate": {"pattern": r"(\d+)", "file": "{study_dir}/out"}}
    experiment = study("{study_dir}/solver {study_dir}/mesh.in > out", metrics=kept)
    measure(tmp_path / "a", experiment)
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copy)
    assert rates(measure(tmp_path / "b", experiment | {"repeat": 2})) == {"default": [100] * 4}
    solver(tmp_path / "b", 200)
    assert "solver changed" in stop(tmp_path / "b", experiment)


def test_a_mended_program_is_no_change_if_it_never_worked(tmp_path):
    script(tmp_path / "solver", "exit 1")
    measure(tmp_path, study("./solver"))
    solver(tmp_path, 100)
    assert rates(measure(tmp_path, study("./solver"), retry_failed=True)) == {"default": [100] * 2}


def test_programs_of_one_name_in_several_folders_are_not_a_change(tmp_path):
    for n in (1, 2):
        solver(tmp_path, n, f"v{n}/solver")
    measure(tmp_path, study("v{n}/solver"))
    as_first_released(Workspace(tmp_path).journal)
    assert rates(measure(tmp_path, study("v{n}/solver", runs=2))) == {"default": [1, 1, 2, 2]}
    solver(tmp_path, 3, "v2/solver")
    assert "v2/solver changed" in stop(tmp_path, study("v{n}/solver"))


@pytest.mark.parametrize("released", [False, True])
def test_an_adapters_command(tmp_path, released):
    experiment = {"benchmark": "own.py:Echo", "factors": {"n": [1, 2]}, "repeat": 1}
    (tmp_path / "own.py").write_text(ADAPTER % "self.n")
    measure(tmp_path, experiment)
    if released:
        as_first_released(Workspace(tmp_path).journal)
    (tmp_path / "own.py").write_text(ADAPTER.replace("float(", "10 * float(") % "self.n")
    assert rates(measure(tmp_path, experiment)) == {"default": [10, 20]}
    (tmp_path / "own.py").write_text(ADAPTER % "self.n * self.n")
    assert "the command that the adapter builds changed" in stop(tmp_path, experiment)


def test_an_adapter_may_draw_a_seed(tmp_path):
    (tmp_path / "own.py").write_text("import os" + ADAPTER % "1, os.urandom(8).hex()")
    for runs in (1, 2):
        table = measure(tmp_path, {"benchmark": "own.py:Echo", "options": {"n": 1}, "repeat": runs})
    assert rates(table) == {"default": [1, 1]}


@pytest.mark.parametrize("released", [False, True])
def test_a_variable_that_the_study_uses(tmp_path, monkeypatch, released):
    monkeypatch.setenv("DISK", "flash")
    experiment, site = study("echo 1 {scratch}"), Site(variables={"scratch": "$DISK", "spare": "a"})
    measure(tmp_path, experiment, site=site)
    if released:
        as_first_released(Workspace(tmp_path).journal, variables={"scratch": "flash", "spare": "a"})
    measure(tmp_path, experiment, site=Site(variables={"scratch": "flash", "spare": "b"}))
    monkeypatch.setenv("DISK", "tape")
    assert "the variable 'scratch' changed" in stop(tmp_path, experiment, site=site)


def test_the_profiles_launcher(tmp_path):
    experiment = study("{launcher} echo 1")
    measure(tmp_path, experiment, site=Site(launcher="env"))
    assert "launcher changed" in stop(tmp_path, experiment, site=Site(launcher="taskset -c 0"))


@pytest.mark.parametrize("facts", [{"cpu": "Other"}, {"memory": "1000 kB"}, {"processors": "999"}])
def test_another_machine_of_the_same_name(tmp_path, facts):
    measure(tmp_path, study("echo 1"))
    as_measured_on(Workspace(tmp_path).journal, **facts)
    assert "--config system=NAME" in stop(tmp_path, study("echo 1"))
    assert len(measure(tmp_path, study("echo 1"), measure=False).frame) == 2
    measure(tmp_path, study("echo 1"), same=True)
    assert rates(measure(tmp_path, study("echo 1", runs=2)), "system") == {"local": [1] * 4}


def test_a_host_name_or_a_share_of_the_cores_is_not_the_machine(tmp_path):
    measure(tmp_path, study("echo 1"))
    as_measured_on(Workspace(tmp_path).journal, host="login2", cores="1", kernel="1.0")
    assert len(measure(tmp_path, study("echo 1", runs=2)).frame) == 4


def test_a_released_journal_opens_on_another_machine_but_is_not_added_to(tmp_path):
    measure(tmp_path, study("echo 1"))
    as_first_released(Workspace(tmp_path).journal)
    as_measured_on(Workspace(tmp_path).journal, cpu="Other")
    assert len(measure(tmp_path, study("echo 1")).frame) == 2
    assert "the machine (Other" in stop(tmp_path, study("echo 1", runs=2))


def two_journals(tmp_path, experiments, released=False, **first_machine):
    """Measures rate 100 and then rate 200 apart, and merges the first into the second."""
    for name, rate, experiment in zip("ab", (100, 200), experiments, strict=True):
        solver(tmp_path / name, rate)
        (tmp_path / name / "own.py").write_text(ADAPTER % f"{rate}, self.n")
        measure(tmp_path / name, experiment)
        if released:
            as_first_released(Workspace(tmp_path / name).journal)
    as_measured_on(Workspace(tmp_path / "a").journal, **first_machine)
    merge(Workspace(tmp_path / "a").journal, Workspace(tmp_path / "b").journal)
    return tmp_path / "b"


@pytest.mark.parametrize("released", [False, True])
def test_merged_machines_are_kept_apart(tmp_path, released):
    folder = two_journals(tmp_path, [study("./solver")] * 2, released, cpu="Other")
    table = measure(folder, study("./solver"))
    assert rates(table, "system") == {"local": [200, 200], "local~2": [100, 100]}
    assert "Several machines were called 'local'" in table.schema.warnings[0]


@pytest.mark.parametrize("released", [False, True])
def test_merged_programs_are_kept_apart_and_nothing_is_measured(tmp_path, released):
    folder = two_journals(tmp_path, [study("./solver"), study("./solver", (2, 4))], released)
    whole = study("./solver", (1, 2, 4))
    table = measure(folder, whole)
    assert rates(table) == {"default": [200, 200], "default~1": [100, 100]}
    assert "solver changed. The earlier runs are kept apart" in table.schema.warnings[0]
    assert selected(table)[0].frame["rate"].tolist() == [200, 200]
    assert list(rates(measure(folder, whole, same=True))) == ["default"]


def test_so_are_an_adapters_commands_at_different_levels(tmp_path):
    first, second, both = (
        {"benchmark": "own.py:Echo", "factors": {"n": levels}, "repeat": 1}
        for levels in ([1], [2], [1, 2])
    )
    table = measure(two_journals(tmp_path, [first, second], True), both, measure=False)
    assert rates(table) == {"default": [200], "default~1": [100]}


def test_an_edit_while_the_study_runs_parts_only_the_runs_that_it_touches(tmp_path):
    for n in (1, 2):
        (tmp_path / f"{n}.in").write_text("100")
    # Stands for the user's editor: nothing that names the file writes it.
    script(tmp_path / "edit", 'test $VARIMAP_BLOCK$1 != 21 || echo 200 > "$1".in')
    repeat = {"runs": 4, "blocks": 4}
    table = measure(tmp_path, study("./edit {n}; cat {n}.in", repeat=repeat))
    assert rates(table) == {"default": [100] * 4 + [200] * 3, "default~1": [100]}
    assert len(selected(table)[0].frame) == 7


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo 1 &> /dev/null; echo 1", "under /bin/sh"),
        ("echo \"1 it's $RANDOM'\"", "under /bin/sh"),
        ('echo "1 $(true &> /dev/null)"', "under /bin/sh"),
        ('echo "1 s+=1; f((x == 2))"', None),
        ("sh -c 'echo 1 {word}'", "split or expanded {word}"),
        ("echo 1 {word} 2>&1 | awk '{ if ($1 == 1) print }'", None),
    ],
)
def test_released_runs_that_ran_otherwise(tmp_path, command, said):
    experiment = study(command, options={"word": "a b"})
    measure(tmp_path, experiment)
    as_first_released(Workspace(tmp_path).journal)
    if said:
        assert said in stop(tmp_path, experiment)
    else:
        assert len(measure(tmp_path, experiment).frame) == 2


def test_nodes_may_differ_in_their_own_files(tmp_path):
    measure(tmp_path, study("cat /etc/passwd", runs=2))

    def elsewhere(run):
        marks = {key: dict.fromkeys(run[key], str(run["block"])) for key in ("programs", "inputs")}
        return run | marks | {"host": f"node{run['block']}"}

    rewrite(Workspace(tmp_path).journal, lambda each: each | {"placement": "own job"}, elsewhere)
    assert list(rates(measure(tmp_path, study("cat /etc/passwd", runs=2)))) == ["default"]


class TestBuilds:
    STAMPED = "{ cat solver.src; date +'# %N'; } > solver && chmod +x solver"
    PATH = "{study_dir}/bin:$PATH"

    def halted(self, folder, experiment):
        before = Workspace(folder).records()
        table = measure(folder, experiment)
        assert Workspace(folder).records() == before
        return table.schema.warnings[0]

    @pytest.mark.parametrize("released", [False, True])
    def test_other_bytes_from_the_same_sources_go_on(self, tmp_path, released):
        solver(tmp_path, 100, "solver.src")
        measure(tmp_path, study("./solver", build=self.STAMPED))
        if released:
            as_first_released(Workspace(tmp_path).journal)
        for runs, campaign in ((2, "default"), (1, "next"), (3, "default"), (3, "default")):
            experiment = study("./solver", runs=runs, build=self.STAMPED)
            table = measure(tmp_path, experiment, campaign=campaign)
        assert rates(table) == {"default": [100] * 6, "next": [100] * 2}
        solver(tmp_path, 200, "solver.src")
        assert "solver.src changed" in stop(tmp_path, experiment, campaign="default")

    def test_also_in_a_program_on_the_path(self, tmp_path):
        solver(tmp_path, 100, "solver.src")
        more = {"build": f"{self.STAMPED}; mkdir -p bin; mv solver bin", "env": {"PATH": self.PATH}}
        for runs in (1, 2):
            table = measure(tmp_path, study("solver", runs=runs, **more))
        assert rates(table) == {"default": [100] * 4}

    def test_a_source_edited_after_released_runs(self, tmp_path):
        solver(tmp_path, 100, "solver.src")
        measure(tmp_path, study("./solver", build=self.STAMPED))
        as_first_released(Workspace(tmp_path).journal)
        solver(tmp_path, 200, "solver.src")
        grown = study("./solver", runs=2, build=self.STAMPED)
        for _ in range(2):
            assert "once built, solver changed" in self.halted(tmp_path, grown)

    def test_a_source_that_nothing_names_shows_in_the_product(self, tmp_path):
        solver(tmp_path, 100, "hidden.src")
        build = "cp $(echo hidden).src solver"
        measure(tmp_path, study("./solver", build=build))
        solver(tmp_path, 200, "hidden.src")
        assert "once built, solver changed" in self.halted(
            tmp_path, study("./solver", runs=2, build=build)
        )
        table = measure(tmp_path, study("./solver", runs=2, build=build), same=True)
        assert rates(table) == {"default": [100, 100, 200, 200]}

    def test_make(self, tmp_path):
        if not shutil.which("make") or not shutil.which("cc"):
            pytest.skip("needs make and cc")
        folder = tmp_path / "a"
        folder.mkdir()
        (folder / "Makefile").write_text(
            "solver: main.o\n\tcc -Wl,--build-id=uuid -o $@ $^\nclean:\n\trm notes.txt solver\n"
        )
        (folder / "main.c").write_text(
            '#include "rate.h"\nint puts(const char *);\nint main() { puts(RATE); }'
        )
        (folder / "rate.h").write_text('#define RATE "100"')
        (folder / "notes.txt").write_text("one")
        measure(folder, study("./solver", build="make"))
        subprocess.run(["touch", "main.c"], cwd=folder, check=True)
        (folder / "notes.txt").write_text("two")
        assert rates(measure(folder, study("./solver", runs=2, build="make"))) == {
            "default": [100] * 4
        }
        (folder / "rate.h").write_text('#define RATE "200"')
        assert "rate.h changed" in stop(folder, study("./solver", runs=2, build="make"))
