from support.sessions import measure, session_for

from varimap.run.verdict import problems


def test_failed_output_is_named_from_where_the_user_stands(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    experiment = {"command": "false", "repeat": 1}
    measure(work, experiment)
    for here, place in ((work, "results"), (tmp_path, "work/results")):
        monkeypatch.chdir(here)
        said = list(problems(session_for(work, experiment)))
        assert said[-1].endswith(f"their output is in {place}/s/e/failed/")
