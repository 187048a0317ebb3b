"""The command on files that SimpleITK and VTK write: whole, cut short, and oddly named."""

import struct
import subprocess

import numpy as np
import pytest
import SimpleITK as sitk
from built import command_path
from scipy.spatial.transform import Rotation
from vtkmodules import vtkIOGeometry, vtkIOLegacy, vtkIOPLY, vtkIOXML
from vtkmodules.vtkFiltersSources import vtkSphereSource

VOXELS = np.random.default_rng(1).integers(1, 200, (5, 12, 9)).astype(np.uint8)


@pytest.fixture
def attempt(tmp_path, monkeypatch):
    """Runs the command, and gives its one line of error, or None."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        line = [command_path(), *words, "--device", "cpu"]
        done = subprocess.run(line, capture_output=True, text=True)
        assert done.returncode == 0 or (done.returncode, done.stderr.count("\n")) == (1, 1), done
        return done.stderr if done.returncode else None

    return run


def assert_read_whole(attempt, name):
    assert attempt("threshold", name, "mask.nrrd", "--lower", "100") is None
    assert np.array_equal(sitk.GetArrayFromImage(sitk.ReadImage("mask.nrrd")), VOXELS >= 100)


@pytest.mark.parametrize(
    ("format_name", "extension"),
    [
        ("TIFF", ".tif"),
        ("GIPL", ".gipl"),
        ("MRC", ".mrc"),
        ("Bio-Rad", ".pic"),
        ("HDF5", ".h5"),
        ("MINC", ".mnc"),
        ("VTK", ".vtk"),
        ("MetaImage", ".mha"),
        ("NRRD", ".nrrd"),
        ("NIfTI", ".nii.gz"),
    ],
)
def test_an_image_is_read_whole_or_refused(attempt, tmp_path, format_name, extension):
    (tmp_path / "text").write_text("no image")
    if format_name not in attempt("info", "text"):
        pytest.skip(f"the command's ITK reads no {format_name}")
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), "a" + extension, useCompression=True)
    whole = (tmp_path / f"a{extension}").read_bytes()
    for name in ["a" + extension, "B" + extension.upper(), "c" + extension.title()]:
        (tmp_path / name).write_bytes(whole)
        assert_read_whole(attempt, name)
    for share in [0.3, 0.6, 0.9]:
        (tmp_path / f"cut{extension}").write_bytes(whole[: int(share * len(whole))])
        assert "truncated" in attempt("info", "cut" + extension)


@pytest.mark.parametrize("seed", range(24))
def test_a_nifti_lies_where_itk_puts_it(command, tmp_path, seed):
    random = np.random.default_rng(seed)
    path = tmp_path / ("a.hdr" if seed % 5 == 0 else "a.nii")
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), path)
    header = bytearray(path.read_bytes())
    spacing = random.uniform(0.5, 3, 3)
    turn, other = Rotation.random(2, rng=random)
    axes = other.as_matrix() * spacing * random.choice([-1, 1], 3)
    struct.pack_into("<4f", header, 76, random.choice([-1, 1]), *spacing)
    header[123] = random.choice([0, 1, 2, 3])  # the unit
    struct.pack_into("<2h", header, 252, seed % 3, seed % 4)  # the two forms' codes
    struct.pack_into("<6f", header, 256, *turn.as_quat(True)[:3], *random.uniform(-99, 99, 3))
    struct.pack_into("<12f", header, 280, *np.c_[axes, random.uniform(-99, 99, 3)].ravel())
    path.write_bytes(header)

    command("threshold", path, "mask.nrrd", "--lower", 100)
    expected, mask = sitk.ReadImage(path), sitk.ReadImage(tmp_path / "mask.nrrd")
    assert np.array_equal(sitk.GetArrayFromImage(mask), VOXELS >= 100)
    np.testing.assert_allclose(mask.GetSpacing(), expected.GetSpacing(), rtol=1e-6)
    np.testing.assert_allclose(mask.GetOrigin(), expected.GetOrigin(), rtol=1e-6)
    np.testing.assert_allclose(mask.GetDirection(), expected.GetDirection(), atol=1e-6)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("name", "make_writer"),
    [
        ("a.ply", vtkIOPLY.vtkPLYWriter),
        ("a.stl", vtkIOGeometry.vtkSTLWriter),
        ("a.vtk", vtkIOLegacy.vtkPolyDataWriter),
        ("a.vtp", vtkIOXML.vtkXMLPolyDataWriter),
    ],
)
def test_a_mesh_that_is_cut_short_is_refused(attempt, tmp_path, name, make_writer, binary):
    sphere, writer = vtkSphereSource(), make_writer()
    writer.SetInputConnection(sphere.GetOutputPort())
    writer.SetFileName(name)
    if name == "a.vtp":
        writer.SetDataMode(writer.Appended if binary else writer.Ascii)
    else:
        writer.SetFileType(2 if binary else 1)
    writer.Write()
    assert attempt("neighbours", name, "a.csv") is None
    whole = (tmp_path / name).read_bytes()
    if not binary:
        (tmp_path / name).write_bytes(whole.rstrip())
        assert attempt("neighbours", name, "a.csv") is None
    for share in [0.15, 0.4, 0.65, 0.9]:
        (tmp_path / name).write_bytes(whole[: int(share * len(whole))])
        assert "truncated" in attempt("neighbours", name, "a.csv"), share
