"""`varimap compare --git` and `varimap bisect`, on real repositories."""

import signal

import pytest
from support.repositories import BUILD, Project
from support.studies import wait_until

from varimap.measure.process import Supervisor
from varimap.measure.revisions import Builds, Repository


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_slower_revision_fails_the_gate_and_nothing_of_the_users_is_touched(project, tmp_path):
    project.commit(0)
    project.commit(0.02, "a | `b` <img> @all")
    (project.folder / "source").write_text("exit 1")
    project.env["GIT_INDEX_FILE"] = str(project.folder / ".git" / "index")  # as in a hook
    before, table = project.snapshot(), tmp_path / "out" / "table.md"
    options = "--build", BUILD, "./bench", "--fail-if-worse", "--markdown", table
    said = project.call("compare", "--git", "HEAD~", "main", *options, status=1)
    assert "verdict: worse" in said and "uncommitted changes" in said
    assert project.snapshot() == before and not list(project.temporary.iterdir())
    assert table.read_text().startswith("**verdict: worse")
    assert r"a \| `b` <img> @all `` |" in table.read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("compare --git HEAD HEAD --build false true", 2, "does not build"),
        ("compare --git HEAD HEAD false", 1, "a run failed"),
        ("compare --git trunk HEAD true", 2, "did you mean 'origin/trunk'"),
        ("check absent.yaml", 2, "absent.yaml"),
    ],
)
def test_a_failure_replaces_the_table_of_an_earlier_job(project, arguments, status, cause):
    project.git("update-ref", "refs/remotes/origin/trunk", project.commit(0))
    (table := project.temporary / "table.md").write_text("**verdict: better**")
    project.call(*arguments.split(), "--markdown", table, status=status)
    assert table.read_text().startswith("**no verdict:**") and cause in table.read_text()


def test_bisect_passes_a_broken_commit_and_finds_the_step_on_a_merged_branch(project):
    good = project.commit(0)
    project.git("switch", "-c", "side")
    project.commit()
    project.commit("exit 3")
    project.commit(0)
    culprit = project.commit(0.015)
    project.git("switch", "main")
    project.commit()
    project.git("merge", "side", "-m", "merge")
    project.commit()
    before = project.snapshot()
    said = project.call("bisect", good, "main", "--build", f"{BUILD} && ./bench", "./bench")
    assert said.splitlines()[-1] == culprit
    assert project.snapshot() == before and not list(project.temporary.iterdir())


def test_bisect_names_all_that_a_broken_commit_hides(project):
    good, broken, bad = project.commit(0), project.commit("exit 3"), project.commit(0.015)
    said = project.call("bisect", good, bad, "--build", f"{BUILD} && ./bench", "./bench", status=1)
    assert "its build failed with exit status 3" in said
    assert said.splitlines()[-1].endswith(f": {broken} {bad}")


def test_bisect_says_when_there_is_no_step(project):
    good, bad = project.commit(0.01), project.commit(0)
    said = project.call("bisect", good, bad, "./source", status=1)
    assert said.splitlines()[-1].startswith("no step")


@pytest.mark.parametrize("command", [("bisect",), ("compare", "--git")])
def test_ctrl_c_in_a_build_leaves_nothing(project, command):
    revisions = project.commit(0), project.commit(0)
    process = project.start(*command, *revisions, "--build", "touch begun; sleep 60", "./bench")
    wait_until(lambda: list(project.temporary.glob("*/*/begun")))
    process.send_signal(signal.SIGINT)
    assert process.communicate() and process.returncode == 130
    assert not list(project.temporary.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("compare --git nope HEAD true", "git knows no commit 'nope'"),
        ("compare --build make true true", "needs `--git OLD NEW`"),
        ("compare --git HEAD HEAD --build false true", "does not build"),
        ("bisect HEAD HEAD true", "give the older one first"),
    ],
)
def test_bad_input_is_named(project, arguments, cause):
    project.commit(0)
    assert cause in project.call(*arguments.split(), status=2)


def test_a_copy_of_a_shallow_clone_has_its_tags_its_submodules_and_the_users_place(
    project, tmp_path
):
    project.commit(0, folder="inner")
    project.git("submodule", "add", project.folder, "library")
    project.commit()
    project.git("tag", "v1")
    clone = tmp_path / "clone"
    project.git("clone", "--depth=1", "--recurse-submodules", project.folder.as_uri(), clone)
    repository = Repository(clone / "inner")
    build = "./source && ../library/inner/source && git log && git describe --tags > version"
    with Supervisor() as supervisor:
        builds = Builds(repository, build, project.temporary, supervisor)
        assert builds.make(commit := repository.commit("v1")) is None
    assert (builds.place(commit) / "version").read_text() == "v1\n"
