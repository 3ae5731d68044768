import pytest

from varimap.errors import InputError
from varimap.study.loading import StudyFile, parse_yaml

STUDY = "name: s\n# café\nexperiments:\n  e:\n    command: |\n      true\n      true\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_study_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "s.yaml").write_bytes(STUDY.replace("\n", line_end).encode(encoding))
    assert StudyFile.read(tmp_path / "s.yaml").text == STUDY


def test_text_that_old_yaml_would_convert_stays_text():
    written = "[no, on, 1:30, 007, 2024-01-02, 1e3, true]"
    assert parse_yaml(written) == ["no", "on", "1:30", "007", "2024-01-02", 1000.0, True]


def test_anchors_can_share_settings():
    assert parse_yaml("a: &x {k: 1, j: 1}\nb: {<<: *x, j: 2}")["b"] == {"k": 1, "j": 2}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "line 2: the key 'a' is given twice"),
        ("a:\n\tb: 1", "line 2: .*not tabs"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        ("command: {launcher} ./a.out", "single quotes"),
        ('pattern: "(\\S+)"', "single quotes"),
    ],
)
def test_broken_yaml_names_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_yaml(text)


def test_a_key_with_its_entries_commented_out_is_empty(tmp_path):
    (tmp_path / "s.yaml").write_text(STUDY + "    modules:\n    #  - gcc\n    metrics:\n")
    experiment = StudyFile.read(tmp_path / "s.yaml").study.experiments["e"]
    assert (experiment.modules, experiment.metrics) == ([], {})


def test_a_key_spelt_out_in_full_is_recognised(tmp_path):
    (tmp_path / "s.yaml").write_text(STUDY + "    environment: {A: 1}\n")
    with pytest.raises(InputError, match="did you mean 'env'"):
        StudyFile.read(tmp_path / "s.yaml")
