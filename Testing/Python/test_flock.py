"""Flocks: a step against a plain reference, masks, and seeds."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial import cKDTree
from test_images import DIRECTION, ORIGIN, SPACING, kinds
from vtkmodules.util.numpy_support import vtk_to_numpy

import hauberk

RANDOM = np.random.default_rng(3)
POSITIONS = RANDOM.uniform(-8, 8, (200, 3)).astype(np.float32)
VELOCITIES = RANDOM.uniform(-0.5, 0.5, (200, 3)).astype(np.float32)


def lengths(vectors):
    return np.linalg.norm(vectors, axis=-1, keepdims=True)


def limited(vectors, most):
    return vectors * np.minimum(1, most / lengths(vectors))


def test_a_step_equals_a_plain_reference():
    weights = {"separation": 0.6, "alignment": 0.2, "cohesion": 0.4}
    limits = {"spacing": 1.7, "max_speed": 0.8, "max_force": 0.5}
    flock = hauberk.Flock(
        POSITIONS, VELOCITIES, neighbours=7, heading=(0, 0.18, -0.24), **weights, **limits
    )
    flock.step()

    points, velocities = POSITIONS.astype(float), VELOCITIES.astype(float)
    near = cKDTree(points).query(points, range(2, 9))[1]
    offsets = points[near] - points[:, None]
    urges = {
        0.6: -(offsets / lengths(offsets) ** 2 * (lengths(offsets) < 1.7)).sum(1),
        0.2: velocities[near].mean(1),
        0.4: offsets.mean(1),
        0.3: np.tile([0, 3.0, -4], (len(points), 1)),
    }
    force = np.zeros_like(points)
    for weight, urge in urges.items():
        felt = urge.any(1)
        force[felt] += weight * (0.8 * urge[felt] / lengths(urge[felt]) - velocities[felt])
    expected = limited(velocities + limited(force, 0.5), 0.8)
    np.testing.assert_allclose(flock.velocities, expected, atol=1e-6)
    np.testing.assert_allclose(flock.positions, points + expected, atol=1e-6)


def test_a_seed_repeats_a_run_in_steps_of_any_size():
    flocks = [
        hauberk.Flock(300, seed=seed, threads=n)
        for seed, n in [(2**64 - 1, 1), (2**64 - 1, 2), (1, 1)]
    ]
    flocks[0].step(6)
    for _ in range(6):
        flocks[1].step()
        flocks[2].step()
    assert np.array_equal(flocks[0].positions, flocks[1].positions)
    assert not np.array_equal(flocks[0].positions, flocks[2].positions)


@kinds
def test_agents_stay_in_their_label(make):
    labels = np.full((8, 20, 12), 9, np.int16)
    labels[2:5, 3:18, 4:7] = labels[2:5, 3:6, 4:11] = 52
    flock = hauberk.Flock(200, within=make(labels), label=52, heading=(1, 1, 0))
    start = flock.positions
    for _ in range(20):
        flock.step(3)
        index = np.rint((flock.positions - ORIGIN) @ DIRECTION / SPACING).astype(int)
        assert (labels[tuple(index.T[::-1])] == 52).all()
    assert np.linalg.norm(flock.positions - start, axis=1).mean() > 1


def test_agents_stay_in_a_real_aorta(real_scan):
    labels = sitk.ReadImage(real_scan("abdomen/labels.nii.gz"))
    flock = hauberk.Flock(200, within=labels, label=52, heading=(0, 0, -1))
    start = flock.positions
    flock.step(50)
    ends = flock.positions.tolist()
    assert {labels[labels.TransformPhysicalPointToIndex(end)] for end in ends} == {52}
    assert (flock.positions - start)[:, 2].mean() < -5


def test_poly_data_holds_the_agents_as_they_were():
    flock = hauberk.Flock(POSITIONS[:50], VELOCITIES[:50])
    made = flock.to_vtk()
    flock.step()
    del flock
    assert made.GetNumberOfVerts() == 50 and made.GetCell(49).GetPointId(0) == 49
    assert np.array_equal(vtk_to_numpy(made.GetPoints().GetData()), POSITIONS[:50])
    velocities = made.GetPointData().GetVectors()
    assert velocities.GetName() == "Velocity"
    assert np.array_equal(vtk_to_numpy(velocities), VELOCITIES[:50])


def test_a_long_run_can_be_cancelled():
    flock = hauberk.Flock(500)
    flock.progress = lambda _: 1 / 0
    with pytest.raises(ZeroDivisionError):
        flock.step(10_000_000)
    assert np.isfinite(flock.positions).all()


ONES = np.ones((2, 2, 2), np.uint8)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: hauberk.Flock(0), ValueError, "agents"),
        (lambda: hauberk.Flock(1e3), ValueError, "whole number"),
        (lambda: hauberk.Flock(3, VELOCITIES), ValueError, "3 agents, but 200 velocities"),
        (lambda: hauberk.Flock([[np.nan, 0, 0]]), ValueError, "finite"),
        (lambda: hauberk.Flock(3, within=0 * ONES), ValueError, "empty"),
        (lambda: hauberk.Flock(3, within=ONES, label=52), ValueError, "no label 52"),
        (lambda: hauberk.Flock(3, label=52), ValueError, "needs a segmentation"),
        (lambda: hauberk.Flock([[9, 0, 0]], within=ONES), ValueError, "outside"),
        (lambda: hauberk.Flock(3, seed=-1), ValueError, "seed"),
        (lambda: hauberk.Flock(3, max_speed=0), ValueError, "speed"),
        (lambda: hauberk.Flock(3).step(-1), ValueError, "steps"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
