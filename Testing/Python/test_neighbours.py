"""Nearest neighbours, against SciPy and brute force."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

import hauberk

RANDOM = np.random.default_rng(3)
POINTS = RANDOM.normal(size=(1000, 3)) * RANDOM.choice([0.01, 10], (1000, 1))
QUERIES = RANDOM.uniform(-40, 40, (200, 3))


def assert_found(found, expected):
    assert found[0].shape == found[1].shape == expected[0].shape
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-14)
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("k", [1, 16, 512])
@pytest.mark.parametrize(
    "lay_out",
    [np.asarray, np.float32, np.asfortranarray, lambda a: a.astype(">f8"), np.ndarray.tolist],
)
def test_neighbours_equal_scipy_s(k, lay_out):
    points = lay_out(POINTS)
    tree = cKDTree(np.asarray(points, float))
    assert_found(hauberk.neighbours(points, k, QUERIES), tree.query(QUERIES, k))
    assert_found(hauberk.neighbours(points, k), tree.query(tree.data, k))


SETS = {
    "uniform": RANDOM.random((400, 3)),
    "clustered": POINTS[:400],
    "flat": RANDOM.random((400, 3)) * (1, 0, 1),
    "duplicated": RANDOM.integers(0, 5, (400, 3), np.uint8),
}


@pytest.mark.parametrize("exclude_self", [False, True])
@pytest.mark.parametrize("name", SETS)
def test_neighbours_equal_brute_force_with_ties_by_index(name, exclude_self):
    points = SETS[name]
    squares = np.square(points[:, None].astype(float) - points).sum(-1)
    np.fill_diagonal(squares, np.inf if exclude_self else 0)
    order = np.argsort(squares, kind="stable")[:, :20]
    found = hauberk.neighbours(points, 20, exclude_self=exclude_self)
    assert_found(found, (np.take_along_axis(squares, order, 1) ** 0.5, order))


@pytest.mark.parametrize("count", [1, 3, 5])
def test_a_row_with_too_few_points_ends_as_scipy_s(count):
    tree = cKDTree(POINTS[:count])
    assert_found(hauberk.neighbours(tree.data, 5, QUERIES), tree.query(QUERIES, 5))
    assert_found(hauberk.neighbours(tree.data, 5), tree.query(tree.data, 5))
    others = hauberk.neighbours(tree.data, 5, exclude_self=True)
    assert_found(others, tree.query(tree.data, range(2, 7)))


def test_no_queries_give_no_rows():
    distances, indices = hauberk.neighbours(POINTS, 2, QUERIES[:0])
    assert distances.shape == indices.shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: hauberk.neighbours(POINTS, 0), ValueError, "1 to 512"),
        (lambda: hauberk.neighbours(POINTS, 10**9), ValueError, "1 to 512"),
        (lambda: hauberk.neighbours(POINTS, 2.0), TypeError, "k must be a whole number"),
        (lambda: hauberk.neighbours(POINTS[:, :2], 1), ValueError, "points must be an n by 3"),
        (lambda: hauberk.neighbours(POINTS, 1, [1, 2, 3]), ValueError, "queries must be an n by 3"),
        (
            lambda: hauberk.neighbours(POINTS, 1, QUERIES, exclude_self=True),
            ValueError,
            "no queries",
        ),
        (lambda: hauberk.neighbours(POINTS * 1j, 1), TypeError, "complex"),
        (lambda: hauberk.neighbours([[0, 0, 0], [0, np.nan, 0]], 1), ValueError, "finite"),
        (lambda: hauberk.neighbours(POINTS, 1, [[np.inf, 0, 0]]), ValueError, "quer.*finite"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
