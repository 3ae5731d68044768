"""Large fractions, and the designs of which users have stored runs."""

import itertools
import zlib

import numpy as np
import pydoe
import pytest
from support.sessions import planned

from varimap.design.regular_fractions import classical, in_subset


def codes(folder, levels, size, **more):
    factors = {f"f{n}": list(range(count)) for n, count in enumerate(levels)}
    design = {"kind": "fractional", "configurations": size}
    plan = planned(folder, {"command": "true", "factors": factors, "design": design, **more})
    return np.array([list(row.values()) for row in plan.configurations.values()])


@pytest.mark.parametrize(("factors", "base"), [(5, 3), (7, 3), (8, 4), (9, 7), (10, 5), (11, 4)])
def test_classical_fractions_are_those_of_pydoe(factors, base):
    theirs = pydoe.fracfact(pydoe.fracfact_opt(factors, factors - base, 20)[0]) > 0
    assert sorted(classical(factors, base).tolist()) == sorted(theirs.astype(int).tolist())


@pytest.mark.parametrize("levels", [[2, 2, 2], [3, 4], [5, 2, 3], [4, 1, 3, 2], [6]])
@pytest.mark.parametrize("reduction", range(1, 9))
def test_subset_designs_are_those_of_pydoe(levels, reduction):
    ours = in_subset(levels, reduction)
    try:
        theirs = pydoe.gsd(levels, reduction)
    except ValueError:
        assert ours is None
    else:
        assert np.argwhere(ours.reshape(levels)).tolist() == sorted(theirs.tolist())


@pytest.mark.parametrize(
    ("levels", "size", "more", "released"),
    [
        ([2] * 12, 32, {}, 3004191754),
        ([5, 3, 2], 10, {"where": "f0 >= f1"}, 282908941),
        ([4, 3, 3, 2], 14, {}, 3297825871),
    ],
)
def test_a_search_finds_the_design_that_the_release_found(tmp_path, levels, size, more, released):
    assert zlib.crc32(str(codes(tmp_path, levels, size, **more).tolist()).encode()) == released


@pytest.mark.parametrize(
    ("factors", "size", "strength"),
    [(24, 32, 2), (24, 48, 2), (24, 64, 3), (24, 1024, 4), (40, 64, 2)],
)
def test_many_two_level_factors_get_an_orthogonal_design(tmp_path, factors, size, strength):
    signs = 2 * codes(tmp_path, [2] * factors, size) - 1
    assert len(np.unique(signs, axis=0)) == size
    for order in range(1, strength + 1):
        for columns in itertools.combinations(signs.T, order):
            assert np.prod(columns, axis=0).sum() == 0


def test_a_large_grid_under_a_constraint(tmp_path):
    design = codes(tmp_path, [2] * 22, 40, where="f0 + f1 + f2 < 3")
    assert len(design) == 40
    assert design[:, :3].sum(axis=1).max() < 3
    assert np.abs(design.mean(axis=0) - 0.5).max() <= 0.1
