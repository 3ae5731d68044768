import pytest

from varimap.benchmarks.command import extract
from varimap.study.fields import validated
from varimap.study.metrics import MetricSource

STEPS = "t = 3\r\nt = 1\rt = \x1b[1m2\x1b[0m\n"


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        (r"^t = (\S+)$", STEPS, 2),
        ({"pattern": r"t = (\S+)", "match": "first"}, STEPS, 3),
        ({"pattern": r"t = (\S+)", "match": "sum"}, STEPS, 6),
        (r"r = (\S+)", "r = -1.5D-3", -0.0015),
        ({"pattern": r"bw (\S+)", "unit": "MiB/s"}, "bw 2", 2 * 2**20),
        ({"pattern": r"took (.+)", "unit": "s"}, "took 12.5 ms", 0.0125),
        ({"json": "jobs.0.bw"}, 'note: [x]\n[warn] hi\n{\n "jobs": [{"bw": 7}]\n}\nbye', 7),
        (r"r = (\S+)", "r = 1.5, after 3 steps", 1.5),
        (r"r = (\S+)", "r = 1.5e-3.", 0.0015),
        (r"(\S+) cycles", "1,234,567 cycles", 1234567),
        (r"r = (\S+)", "r = 1,234.5", 1234.5),
        ({"pattern": r"cpu (\S+)", "unit": "%"}, "cpu 98.5%", 98.5),
        ({"pattern": r"real\s+(\S+)", "unit": "s"}, "real\t1m2.5s", 62.5),
        ({"pattern": r"wall (\S+)", "unit": "ms"}, "wall 01:00:02", 3602),
        ({"json": "t"}, '{"t": 1}\n{"t": 2}\n{"u": 3}', 2),
        ({"json": "times", "match": "mean"}, '{"times": [1, 2]}', 1.5),
    ],
)
def test_numbers_are_found(source, output, expected):
    assert extract(validated(MetricSource, source), [output]) == expected


def test_standard_error_is_searched_when_standard_output_has_nothing():
    source = validated(MetricSource, r"real (\S+)")
    assert extract(source, ["", "real 4"]) == 4
    assert extract(source, ["real 1", "real 4"]) == 1


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("", "matches nothing"),
        ("t = nan", "not a finite"),
        ("t = 1,234", "could be decimal"),
        ("t = 0m1.5s", "has a unit"),
        ("t = 5ms", "has a unit"),
    ],
)
def test_what_is_not_surely_a_number_is_refused(output, cause):
    with pytest.raises(ValueError, match=cause):
        extract(validated(MetricSource, r"t = (\S+)"), [output])
