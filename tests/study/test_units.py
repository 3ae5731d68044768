import pytest

from varimap.errors import InputError
from varimap.study.units import amount, elapsed, quantity, show


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4KiB", (4096, "B")),
        ("1.5 MiB", (1572864, "B")),
        ("2GB", (2_000_000_000, "B")),
        ("100ms", (0.1, "s")),
        ("5min", (300, "s")),
        ("1.2GHz", (1_200_000_000, "Hz")),
        ("10MB/s", (10_000_000, "B/s")),
        ("4k", None),
        ("1m", None),
        ("fast", None),
    ],
)
def test_quantities_are_read_into_base_units(text, expected):
    assert quantity(text) == expected


def test_a_wrong_unit_is_named():
    with pytest.raises(InputError, match="did you mean 'min'"):
        amount("5mins", "s")
    with pytest.raises(InputError, match="'4KiB' is not a time"):
        amount("4KiB", "s")


def test_values_are_shown_in_a_unit_that_reads_well():
    shown = [show(4096, "B"), show(0.0025, "s"), show(90, "s"), show(7200, "s"), show(123456)]
    assert shown == ["4 KiB", "2.5 ms", "90 s", "2 h", "123,456"]
    assert show(31.6, "1/s") == "31.6/s"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("01:30:00", 5400),
        ("2-12:00:00", 216000),
        ("1h30min", 5400),
        ("1m2.5s", 62.5),
        ("2d", 172800),
    ],
)
def test_a_time_may_be_written_as_schedulers_write_it(text, seconds):
    assert amount(text, "s") == seconds


@pytest.mark.parametrize(("text", "cause"), [("5m", "mean 'min'"), ("10:00", "not a time")])
def test_a_doubtful_time_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        amount(text, "s")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0:59", 59), ("2:03:04", 7384), ("1-00:00:01", 86401), ("UNLIMITED", None)],
)
def test_slurms_durations(text, seconds):
    assert elapsed(text, from_slurm=True) == seconds
