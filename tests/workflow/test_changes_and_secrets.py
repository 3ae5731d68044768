"""Through the real command: a changed program stops it, and a secret is written nowhere."""

import yaml
from support.modules import script
from support.studies import Workspace


def test_a_changed_program_stops_run_and_plan_with_exit_2(tmp_path):
    script(tmp_path / "solver", "echo 100")
    space = Workspace(tmp_path).write(e={"command": "./solver", "repeat": 2})
    space.run()
    script(tmp_path / "solver", "echo 200")
    for command in ("run", "plan"):
        said = space.call(command, "study.yaml", status=2)
        assert "solver changed since campaign 'default'" in said
    assert "changed since: solver" in space.call("status", "study.yaml")
    space.run("--no-measure")
    assert "These are the old runs" in (space.results / "report.html").read_text()
    assert "Recorded as the same thing: solver" in space.run("--same")
    assert "These are the old runs" not in (space.results / "report.html").read_text()
    assert len(space.records()) == 2


def test_no_file_holds_a_value_from_the_environment(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "private disk").mkdir()
    (tmp_path / "deck").write_text("token = {token}")
    variables = {"token": "Bearer $API_TOKEN", "scratch": "${DISK}/", "spare": "$SPARE"}
    (tmp_path / "site" / "config.yaml").write_text(yaml.dump({"config": {"variables": variables}}))
    space = Workspace(tmp_path).write(
        e={
            "build": "echo {token}",
            "files": ["deck"],
            "command": "cat deck; echo {token} >&2; echo 7 > {scratch}out; test {n} = 1",
            "factors": {"n": [1, 2]},
            "metrics": {"rate": {"pattern": r"(\d+)", "file": "{scratch}out"}},
            "repeat": 1,
        }
    )
    space.env |= {
        "API_TOKEN": "hush'hush$up",
        "DISK": f"{tmp_path}/private disk",
        "SPARE": "unneeded-4",
    }
    said = space.run("--profile", "site", status=1)
    assert space.runs()["rate"].dropna().tolist() == [7]
    assert "$API_TOKEN" in space.records()[0]["command"]
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for value in (b"hush", b"private disk", b"unneeded-4"):
        assert not any(value in text for text in [*written, said.encode()])
