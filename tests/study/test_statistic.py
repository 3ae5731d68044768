import pytest

from varimap.errors import InputError
from varimap.study.fields import Section, validated
from varimap.study.statistic import Statistic, quantile_level, statistic_name


class Settings(Section):
    statistic: Statistic


@pytest.mark.parametrize(
    ("written", "read", "level", "name"),
    [
        ("std", "std", None, "standard deviation"),
        ("max", "max", 1, "maximum"),
        ("p90", "q0.9", 0.9, "90th percentile"),
        ("q.010", "q0.01", 0.01, "1st percentile"),
        ("p12", "q0.12", 0.12, "12th percentile"),
        ("p99.9", "q0.999", 0.999, "99.9th percentile"),
    ],
)
def test_a_statistic_has_one_spelling_and_a_name(written, read, level, name):
    assert validated(Settings, {"statistic": written}).statistic == read
    assert (quantile_level(read), statistic_name(read)) == (level, name)


@pytest.mark.parametrize(("written", "cause"), [("stdev", "mean 'std'"), ("q90", "not a quantile")])
def test_a_bad_statistic_is_explained(written, cause):
    with pytest.raises(InputError, match=f"statistic: .*{cause}"):
        validated(Settings, {"statistic": written})
