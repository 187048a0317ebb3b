"""The viewer and the modules read what the command reads, or say that they need it."""

import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from built import command_path

import hauberk
from hauberk_slicer.reading import readable

VOXELS = np.random.default_rng(2).integers(-900, 900, (6, 10, 12)).astype(np.int16)


@pytest.fixture
def with_command(monkeypatch):
    monkeypatch.setenv("PATH", str(command_path().parent), prepend=os.pathsep)


@pytest.fixture
def without_command(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


def write_series(folder, place=lambda k: (0, 0, 2 * k), **more):
    import pydicom

    folder.mkdir()
    for k, pixels in enumerate(VOXELS):
        one = pydicom.Dataset()
        one.SOPClassUID, one.SOPInstanceUID = pydicom.uid.CTImageStorage, f"1.2.3.{k + 1}"
        one.Modality, one.SeriesInstanceUID, one.InstanceNumber = "CT", "1.2.4", k + 1
        one.ImagePositionPatient, one.ImageOrientationPatient = list(place(k)), [1, 0, 0, 0, 1, 0]
        one.PixelSpacing = [0.5, 0.5]
        one.set_pixel_data(pixels, "MONOCHROME2", 16, generate_instance_uid=False)
        for name, value in more.items():
            one.add_new(name, "SS" if "Padding" in name else "CS", value)
        one.save_as(folder / f"{k}.dcm", enforce_file_format=True)
    return folder


def read(path, **how):
    with readable(path, **how) as copy:
        return sitk.ReadImage(copy)


def test_a_zip_and_a_phase_come_through_the_command(with_command, tmp_path):
    shutil.make_archive(tmp_path / "-disc", "zip", write_series(tmp_path / "ct"))
    assert np.array_equal(sitk.GetArrayFromImage(read(tmp_path / "-disc.zip")), VOXELS)
    phases = sitk.JoinSeries([sitk.GetImageFromArray(VOXELS + step) for step in (0, 5)])
    sitk.WriteImage(phases, tmp_path / "phases.nii")
    with pytest.raises(ValueError, match="--phase"):
        read(tmp_path / "phases.nii")
    second = read(tmp_path / "phases.nii", flags=["--phase=2"])
    assert np.array_equal(sitk.GetArrayFromImage(second), VOXELS + 5)


def test_the_copy_goes_and_the_warnings_stay(with_command, tmp_path):
    folder = write_series(tmp_path / "ct")
    shutil.copy(folder / "2.dcm", folder / "again.dcm")
    with pytest.warns(hauberk.HauberkWarning), readable(folder) as copy:
        assert copy.exists() and copy.parent.stat().st_mode & 0o077 == 0
    assert not copy.parent.exists()


def test_a_module_thresholds_a_tilted_series(with_command, root, command, tmp_path):
    write_series(tmp_path / "ct", lambda k: (0, 0.7 * k, 2 * k))
    script = root / "Wrapping/Slicer/HauberkThreshold/HauberkThreshold.py"
    subprocess.run([sys.executable, script, "ct", "a.nrrd"], cwd=tmp_path, check=True)
    command("threshold", "ct", "b.nrrd", "--lower", 300)
    made, wanted = (sitk.ReadImage(tmp_path / name) for name in ("a.nrrd", "b.nrrd"))
    assert made.IsSameImageGeometryAs(wanted) and sitk.Hash(made) == sitk.Hash(wanted)


def test_a_plain_series_needs_no_command(without_command, tmp_path):
    image = read(write_series(tmp_path / "ct", PixelPaddingValue=-2000))
    assert np.array_equal(sitk.GetArrayFromImage(image), VOXELS)
    assert image.GetSpacing() == (0.5, 0.5, 2)


@pytest.mark.parametrize(
    "how",
    [
        {"place": lambda k: (0, 0.7 * k, 2 * k)},
        {"place": lambda k: (0, 0, 2 * k + 2 * (k > 2))},
        {"place": lambda k: (0, 0, 2 * (k % 3))},
        {"PixelPaddingValue": int(VOXELS.max())},
        {"PhotometricInterpretation": "MONOCHROME1"},
    ],
)
def test_a_series_that_itk_would_misread_needs_the_command(without_command, tmp_path, how):
    with pytest.raises(ValueError, match="hauberk command"):
        read(write_series(tmp_path / "ct", **how))


@pytest.mark.parametrize("name", ["microns.nrrd", "phases.nii", "stack.tif"])
def test_a_file_that_itk_would_misread_needs_the_command(without_command, tmp_path, name):
    image, path = sitk.GetImageFromArray(VOXELS), tmp_path / name
    sitk.WriteImage(sitk.JoinSeries([image] * 2) if name == "phases.nii" else image, path)
    units = b'space units: "um" "um" "um"\nencoding:'
    path.write_bytes(path.read_bytes().replace(b"encoding:", units))
    with pytest.raises(ValueError, match="hauberk command"):
        read(path)


def test_the_viewer_loads_a_zip_and_named_labels(with_command, command, real_scan, tmp_path):
    from trame_slicer.core import SlicerApp

    from hauberk_slicer.nodes import read_volume
    from hauberk_viewer import files

    scan = Path(shutil.make_archive(tmp_path / "disc", "zip", real_scan("abdomen-dicom/ct")))
    labels = real_scan("abdomen-dicom/labels.nii.gz")
    options = Namespace(scan=scan, segmentation=labels, series=None, phase=None, spacing=None)
    app = SlicerApp()
    assert read_volume(files.load_scan(app, options)).array.shape == (20, 512, 512)
    found = files.load_segmentation(app, options).GetSegmentation()
    names = [found.GetNthSegment(n).GetName() for n in range(found.GetNumberOfSegments())]
    assert names == [label["name"] for label in command("info", labels)["labels"]]


def test_a_module_outside_slicer_takes_names_in_other_alphabets(root, tmp_path, without_command):
    sitk.WriteImage(sitk.GetImageFromArray(VOXELS), tmp_path / "a.nii.gz")
    scan, mask = (tmp_path / "a.nii.gz").rename(tmp_path / "скан.nii.gz"), tmp_path / "腹部.nrrd"
    # Under Wine, the tests' own Python is like Slicer's, and this one is not.
    python = Path(sys.executable).with_name("python" + Path(sys.executable).suffix)
    module = root / "Wrapping/Slicer/HauberkThreshold/HauberkThreshold.py"
    subprocess.run([python, module, scan, mask, "--lower", "100", "--upper", "2000"], check=True)
    made = sitk.ReadImage(mask.rename(tmp_path / "b.nrrd"))
    np.testing.assert_array_equal(sitk.GetArrayFromImage(made) != 0, VOXELS >= 100)
