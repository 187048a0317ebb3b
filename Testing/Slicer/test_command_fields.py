"""The command's fields move a point the way it was pulled, in Slicer and in ITK."""

import struct

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
import vtk

POINT = np.array([21.0, 19, 20])  # LPS
BY = np.array([-4.0, 2, 1])
TO_RAS = np.array([-1, -1, 1])


@pytest.fixture
def field(command, tmp_path):
    """Pulls the middle of a block whose sides are fixed, so that no field equals its opposite."""

    def write(flag, name):
        block = np.ones((21, 21, 21), np.uint8)
        shell = block.copy()
        shell[1:-1, 1:-1, 1:-1] = 0
        for path, voxels in [("a.nrrd", block), ("fix.nrrd", shell)]:
            image = sitk.GetImageFromArray(voxels)
            image.SetSpacing([4] * 3)
            image.SetOrigin(POINT - 40)
            sitk.WriteImage(image, tmp_path / path)
        pull = ":".join(",".join(map(str, vector)) for vector in [POINT, BY])
        words = ["--materials", "uniform", "--fix", "fix.nrrd", "--pull", pull + ":5"]
        assert command("deform", "a.nrrd", *words, flag, name)["reached"] == 1
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--transform", "t.nii"),
        ("--transform", "t.nii.gz"),
        ("--transform", "t.nrrd"),
        ("--transform", "t.mha"),
        ("--transform", "t.h5"),
        ("--displacement", "u.nrrd"),
    ],
)
def test_slicer_moves_a_point_as_it_was_pulled(field, flag, name):
    storage, node = slicer.vtkMRMLTransformStorageNode(), slicer.vtkMRMLTransformNode()
    storage.SetFileName(str(field(flag, name)))
    assert storage.ReadData(node)
    assert storage.GetUserMessages().GetNumberOfMessagesOfType(vtk.vtkCommand.WarningEvent) == 0
    moved = node.GetTransformToParent().TransformPoint(POINT * TO_RAS)
    np.testing.assert_allclose(moved * TO_RAS, POINT + BY, atol=0.5)


@pytest.mark.parametrize(
    ("words", "is_coarser"),
    [(["--pull", "9,9,30:2,1,0:3", "--relax", "none"], False), (["--gravity", "0,6,0"], True)],
)
def test_slicer_finds_an_h5_within_a_tenth_everywhere(command, tmp_path, words, is_coarser):
    """Slicer interpolates cubically, and continues the edge of a grid that is cropped."""
    block = np.ones((34, 30, 30), np.uint8)
    base = block * (np.arange(34) < 4)[:, None, None].astype(np.uint8)
    for name, voxels in [("a.nrrd", block), ("fix.nrrd", base)]:
        sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / name)
    words = ["--materials", "uniform", "--fix", "fix.nrrd", "--keep-grid", *words]
    for name in ("t.h5", "t.nrrd"):
        command("deform", "a.nrrd", *words, "--transform", name)
    full = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "t.nrrd"))
    storage, node = slicer.vtkMRMLTransformStorageNode(), slicer.vtkMRMLTransformNode()
    storage.SetFileName(str(tmp_path / "t.h5"))
    assert storage.ReadData(node)
    transform = node.GetTransformFromParent()
    grid = transform.GetDisplacementGrid()
    assert grid.GetNumberOfPoints() < block.size / 2
    assert (max(grid.GetSpacing()) > 1) == is_coarser
    points = np.argwhere(block)[:, ::-1] * TO_RAS
    found = np.array([transform.TransformPoint(point) for point in points.tolist()]) - points
    assert np.abs(full).max() > 0.3
    assert np.linalg.norm(found * TO_RAS - full.reshape(-1, 3), axis=1).max() < 0.1


def test_a_nifti_transform_holds_displacements_in_ras(field):
    path = field("--transform", "t.nii")
    stored = path.read_bytes()
    assert struct.unpack_from("<h", stored, 68) == (1006,)
    vectors = np.frombuffer(stored, "<f4", offset=352).reshape(3, 21, 21, 21)
    np.testing.assert_allclose(vectors[:, 10, 10, 9], -BY * TO_RAS, atol=0.5)
    transform = sitk.DisplacementFieldTransform(sitk.ReadImage(path, sitk.sitkVectorFloat64))
    np.testing.assert_allclose(transform.TransformPoint(POINT + BY), POINT, atol=0.5)
