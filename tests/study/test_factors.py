import pytest

from varimap.errors import InputError
from varimap.study.factors import FactorSpec, Interval
from varimap.study.fields import validated


@pytest.mark.parametrize(
    ("written", "levels"),
    [
        (4, [4]),
        (["2d", "3d"], ["2d", "3d"]),
        (["1KiB", "1MiB", 0], [1024, 1048576, 0]),
        ([True, 1, "auto"], [True, 1, "auto"]),
        ({"from": 1, "to": 4}, [1, 2, 3, 4]),
        ({"from": 0.1, "to": 0.4, "step": 0.1}, [0.1, 0.2, 0.3, 0.4]),
        ({"from": "4KiB", "to": "64KiB", "times": 4}, [4096, 16384, 65536]),
        ({"from": 1, "to": 1000, "times": 10}, [1, 10, 100, 1000]),
        ({"from": 1, "to": 100, "count": 3, "log": True}, [1, 10, 100]),
        ({"from": "1s", "to": "2s", "count": 3}, [1, 1.5, 2]),
    ],
)
def test_levels(written, levels):
    assert list(validated(FactorSpec, written).values) == levels


def test_real_ends_make_an_interval():
    assert validated(FactorSpec, {"from": 0.0, "to": 1.0}).values == Interval(0, 1)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ([], "no levels"),
        (["1MiB", "1024KiB"], "the same level"),
        (["1MiB", "2Mib"], "did you mean 'MiB'"),
        (["1MiB", "2s"], "'2s' is not a size"),
        ([[1, 2]], "expected a number or text"),
        ({"from": 4, "to": 1}, "below"),
        ({"from": 0, "to": 8, "times": 2}, "above zero"),
        ({"from": 1, "to": 8, "times": 2, "step": 1}, "only one of"),
        ({"from": 0, "to": 1, "step": 1e-9}, "the limit is"),
        ({"form": 1, "to": 8}, "did you mean 'from'"),
    ],
)
def test_faults(written, cause):
    with pytest.raises(InputError, match=cause):
        validated(FactorSpec, written)


def test_days_among_other_times_are_not_passed_on_as_text():
    with pytest.raises(InputError, match="write days in hours"):
        validated(FactorSpec, ["12h", "1d"])
