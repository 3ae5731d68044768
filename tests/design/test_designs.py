import itertools
from collections import Counter

import pytest
from support.sessions import planned, refusal


def design(folder, factors, design, **more):
    experiment = {"command": "true", "factors": factors, "design": design, **more}
    return list(planned(folder, experiment).configurations.values())


def strength(rows):
    """The largest t for which every t factors have all their combinations equally often."""
    levels = {name: len({row[name] for row in rows}) for name in rows[0]}
    for t in range(1, len(levels) + 1):
        for names in itertools.combinations(levels, t):
            counts = Counter(tuple(row[name] for name in names) for row in rows)
            cells = len(list(itertools.product(*(range(levels[name]) for name in names))))
            if len(counts) < cells or len(set(counts.values())) > 1:
                return t - 1
    return len(levels)


def test_factorial_honours_where_with_units_and_derived_values(tmp_path):
    factors = {"file": ["4KiB", "1MiB"], "record": ["4KiB", "64KiB"]}
    rows = design(tmp_path, factors, "factorial", derived={"n": "file / record"}, where="n >= 1")
    assert [tuple(row.values()) for row in rows] == [(4096, 4096), (2**20, 4096), (2**20, 65536)]


@pytest.mark.parametrize(
    ("levels", "fraction", "size", "expected_strength"),
    [
        ([2] * 5, 2, 16, 4),  # the textbook 2^(5-1), of resolution V
        ([2] * 7, 16, 8, 2),  # 2^(7-4), of resolution III
        ([2] * 6, 0.25, 16, 3),  # 2^(6-2), of resolution IV
        ([3] * 4, 9, 9, 2),  # Taguchi's L9
        ([3, 3, 3], 3, 9, 2),  # a Latin square
        ([4, 2, 2, 2], 4, 8, 2),
        ([2, 3, 3, 3], 3, 18, 2),
    ],
)
def test_fractions_are_the_known_orthogonal_arrays(
    tmp_path, levels, fraction, size, expected_strength
):
    factors = {f"f{n}": list(range(count)) for n, count in enumerate(levels)}
    rows = design(tmp_path, factors, {"kind": "fractional", "fraction": fraction})
    assert (len(rows), strength(rows)) == (size, expected_strength)


def test_a_fraction_under_a_constraint_keeps_every_level(tmp_path):
    factors = {"a": [1, 2, 3, 4, 5], "b": [1, 2, 3], "c": ["x", "y"]}
    rows = design(tmp_path, factors, {"kind": "fractional", "configurations": 10}, where="a >= b")
    assert len(rows) == 10
    assert all(row["a"] >= row["b"] for row in rows)
    assert {name: sorted({row[name] for row in rows}) for name in factors} == factors


@pytest.mark.parametrize("kind", ["latin_hypercube", "sobol"])
def test_space_filling_designs_use_each_stratum_once(tmp_path, kind):
    factors = {
        "x": {"from": 0.0, "to": 16.0},
        "n": {"from": 1, "to": 65535, "log": True},
        "c": ["a", "b"],
    }
    rows = design(tmp_path, factors, {"kind": kind, "configurations": 16})
    assert sorted(int(row["x"]) for row in rows) == list(range(16))
    assert sorted(row["n"].bit_length() for row in rows) == list(range(1, 17))
    assert Counter(row["c"] for row in rows) == {"a": 8, "b": 8}


@pytest.mark.parametrize("kind", ["latin_hypercube", "sobol"])
def test_space_filling_designs_are_seeded_and_fill_their_count_under_where(tmp_path, kind):
    factors = {"a": {"from": 1, "to": 99}, "b": {"from": 1, "to": 99}}
    first, again = (
        design(tmp_path, factors, {"kind": kind, "configurations": 20}, where="a < b")
        for _ in range(2)
    )
    assert first == again
    assert len(first) == 20
    assert all(row["a"] < row["b"] for row in first)


def test_a_longer_sobol_design_keeps_the_shorter(tmp_path):
    factors = {"a": {"from": 0.5, "to": 2}}
    short, long = (
        design(tmp_path, factors, {"kind": "sobol", "configurations": n}) for n in (5, 300)
    )
    assert long[:5] == short


def test_semi_random_gives_the_titan_papers_samples(tmp_path):
    def sizes(*ends):
        return [[f"{low}MB", f"{high}MB"] for low, high in ends]

    widths = [[1, 4], [5, 8], [9, 16], [17, 32], [33, 64]]
    small = [1, 2, 4, 8, 16, 32, 64, 128]
    bursts = sizes((1, 5), (6, 25), (25, 100), (101, 250), (251, 500), (501, 1024), (1025, 2560))
    large_bursts = sizes((2561, 5120), (5121, 7680), (7681, 10240))
    codes = [
        (1, 59),
        (4, 69),
        (4, 4),
        (4, 1024),
        (16, 23),
        (16, 121),
        (16, 376),
        (16, 750),
        (16, 1280),
    ]
    templates = [
        {"scales": {"m": [*small, 256, 512, 800]}, "draw": {"n": 8, "K": bursts, "W": widths}},
        {"scales": {"m": small}, "draw": {"n": 4, "K": large_bursts, "W": widths}},
        {
            "cross": {"m": 1000},
            "paired": [{"n": n, "K": f"{k}MB"} for n, k in codes],
            "draw": {"W": [[4, 4], [5, 100]]},
        },
    ]
    factors = {
        "m": {"from": 1, "to": 1000},
        "n": {"from": 1, "to": 16},
        "K": {"from": "1MB", "to": "10240MB", "step": "1MB"},
        "W": {"from": 1, "to": 100},
    }
    rows = design(tmp_path, factors, {"kind": "semi_random", "templates": templates})
    assert (len(rows), sum(row["m"] <= 128 for row in rows)) == (3578, 2720)
    at = {m: sorted({row["K"] for row in rows if row["m"] == m}) for m in (256, 512)}
    assert at[256] != at[512]
    ends = [(int(low[:-2]), int(high[:-2])) for low, high in bursts]
    assert all(low <= k / 10**6 <= high for k, (low, high) in zip(at[256], ends, strict=True))


def test_semi_random_refuses_more_draws_than_values(tmp_path):
    choice = {"kind": "semi_random", "templates": [{"draw": {"n": 5}}]}
    line = refusal(tmp_path, {"command": "true", "factors": {"n": [1, 2]}, "design": choice})
    assert "design.templates.1.draw.n: the factor has 2 values to draw from, not 5" in line


def test_a_list_is_crossed_with_the_other_factors(tmp_path):
    listed = [{"size": "1KiB", "n": 1}, {"size": "2KiB", "n": 4}, {"size": "1024B", "n": 1}]
    measured = planned(
        tmp_path,
        {
            "command": "true",
            "factors": {"m": ["a", "b"]},
            "design": listed,
            "where": "n < 4 or m == 'a'",
        },
    )
    assert [tuple(row.values()) for row in measured.configurations.values()] == [
        ("a", 1024, 1),
        ("b", 1024, 1),
        ("a", 2048, 4),
    ]
    assert measured.schema.factors["size"].unit == "B"


def test_a_list_can_come_from_a_file(tmp_path):
    (tmp_path / "points.csv").write_text("size,mode\n4KiB,a\n8KiB,b\n")
    table = {"data": "points.csv", "factors": ["size", "mode"]}
    assert design(tmp_path, {}, {"kind": "list", "table": table}) == [
        {"size": 4096, "mode": "a"},
        {"size": 8192, "mode": "b"},
    ]
