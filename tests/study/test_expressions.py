import pytest

from varimap.errors import InputError
from varimap.study.expressions import Expression

VALUES = {"size": 8192, "mode": "4KiB", "File Size": 3, "direct": True, "max": 2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("size >= 4KiB and size < 1 MiB", True),
        ("size / 4KiB", 2),
        ("mode == '4KiB'", True),
        ("`File Size` ** 2", 9),
        ("direct == true", True),
        ("'3d' == 3d and '2d' in [1d, 2d] and size < 1d", True),
        ("max(max, ceil(log2(size)))", 13),
        ("1e3 if mode in ['a', 'b'] else 2.5e-1", 0.25),
    ],
)
def test_values(text, expected):
    answer = Expression(text, VALUES)(VALUES)
    assert (answer, type(answer)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("siez > 1", "did you mean 'size'"),
        ("size = 1", "compare with =="),
        ("size ^ 2", r"write a power as \*\*"),
        ("size > 4Kib", "did you mean 'KiB'"),
        ("size.real", "only arithmetic"),
        ("open('x')", "unknown function 'open'"),
        ("1 / (size - 8192)", "fails at size=8192"),
        ("9 ** 9 ** 9", "fails"),
    ],
)
def test_faults_are_one_line(text, cause):
    with pytest.raises(InputError, match=cause):
        Expression(text, VALUES)(VALUES)
