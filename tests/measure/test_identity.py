import pytest
from support.sessions import planned

from varimap.measure.site import Site

BASE = {
    "command": "echo {size} {x}",
    "options": {"x": "1KiB"},
    "factors": {"size": ["1MiB"], "b": [2]},
}


def identity(folder, changes, **options):
    (only,) = planned(folder, BASE | changes, **options).configurations
    return only


def test_the_hash_is_fixed_for_good(tmp_path):
    """Stored journals hold it. Worked out with sha256sum from the text in docs/journal.md."""
    assert identity(tmp_path, {}) == "a47cf7c8a3365970"


@pytest.mark.parametrize(
    "changes",
    [
        {"factors": {"b": [2.0], "size": ["1024KiB"]}},
        {"options": {"x": 1024}},
        {"repeat": 99, "timeout": "1h", "retries": 2, "where": "b > 0"},
        {"metrics": {"m": "(.+)"}},
        {"warmup": 0, "env": {}},
    ],
)
def test_what_leaves_a_configuration_the_same(tmp_path, changes):
    assert identity(tmp_path, changes) == identity(tmp_path, {})


def test_the_place_is_no_part_of_it(tmp_path):
    (tmp_path / "other").mkdir()
    changes = {"command": "ls {scratch} {study_dir}"}
    here = identity(tmp_path, changes, site=Site(variables={"scratch": "/a"}))
    assert here == identity(
        tmp_path / "other", changes, site=Site(system="x", variables={"scratch": "/b"})
    )


def test_what_makes_it_another(tmp_path):
    (tmp_path / "deck").write_text("1")
    changes = [
        {},
        {"command": "echo  {size} {x}"},
        {"options": {"x": 1}},
        {"factors": {"size": ["2MiB"], "b": [2]}},
        {"setup": "true"},
        {"before_run": "true"},
        {"env": {"A": 1}},
        {"modules": ["gcc"]},
        {"container": "a.sif"},
        {"warmup": 1},
        {"files": ["deck"]},
    ]
    found = {identity(tmp_path, each) for each in changes}
    (tmp_path / "deck").write_text("2")
    assert len(found | {identity(tmp_path, changes[-1])}) == len(changes) + 1
