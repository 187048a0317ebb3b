"""DICOM files as scanners write them, made with pydicom, and what the command reads from them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import SimpleITK
from built import command_path
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

AXIAL = [1, 0, 0, 0, 1, 0]
SPACING = np.array([0.75, 0.5])  # along a row, and along a column


def noise(count=6, seed=0, dtype=np.int16, size=(10, 14)):
    return np.random.default_rng(seed).integers(1, 1000, (count, *size)).astype(dtype)


def item(**tags):
    """A tag that is None is left out."""
    made = Dataset()
    for keyword, value in tags.items():
        if value is not None:
            setattr(made, keyword, value)
    return made


def picture(pixels, **tags):
    """An axial CT slice, or with 3D pixels a file of frames."""
    bits = 8 * pixels.itemsize
    usual = {
        "SOPClassUID": CTImageStorage,
        "SOPInstanceUID": generate_uid(),
        "Modality": "CT",
        "PatientID": "1",
        "StudyInstanceUID": "1.9.1",
        "SeriesInstanceUID": "1.9.2",
        "FrameOfReferenceUID": "1.9.3",
        "SeriesNumber": 2,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "ImagePositionPatient": [1, 2, 3],
        "ImageOrientationPatient": AXIAL,
        "PixelSpacing": list(SPACING[::-1]),
        "SliceThickness": 2,
        "NumberOfFrames": len(pixels) if pixels.ndim == 3 else None,
        "Rows": pixels.shape[-2],
        "Columns": pixels.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": pixels.tobytes(),
    }
    made = item(**usual | tags)
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return made


def stack(voxels, heights=None, first=1, **tags):
    """Slices 2 mm apart, or at `heights`. A tag's value may be a function of the slice's index."""
    heights = 3 + 2 * np.arange(len(voxels)) if heights is None else heights
    return [
        picture(
            pixels,
            **{"InstanceNumber": first + k, "ImagePositionPatient": [1, 2, float(heights[k])]}
            | {key: value(k) if callable(value) else value for key, value in tags.items()},
        )
        for k, pixels in enumerate(voxels)
    ]


def save(files, folder="ct", prefix="IM"):
    """Under names that are in no order. Gives their paths."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    numbers = np.random.default_rng(len(files)).permutation(len(files))
    paths = [Path(folder, f"{prefix}{number}") for number in numbers]
    for file, path in zip(files, paths, strict=True):
        file.save_as(path, enforce_file_format=True)
    return paths


def call(*words, **options):
    line = [command_path(), *map(str, words), "--json", "--device", "cpu"]
    return subprocess.run(line, capture_output=True, text=True, timeout=60, **options)


def info(*words):
    done = call("info", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words, **options):
    done = call("info", *words, **options)
    assert done.returncode in (1, 2), done.stdout + done.stderr
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


class Scan:
    """What the command has read."""

    def __init__(self, path="ct", *flags):
        done = call("convert", path, "read.nrrd", *flags)
        assert done.returncode == 0, done.stderr
        self.warnings = " | ".join(json.loads(done.stdout).get("warnings", []))
        self.image = SimpleITK.ReadImage("read.nrrd")
        self.voxels = SimpleITK.GetArrayFromImage(self.image)
        self.origin = np.array(self.image.GetOrigin())
        self.spacing = np.array(self.image.GetSpacing())
        self.axes = np.reshape(self.image.GetDirection(), (3, 3))

    def points(self):
        indices = np.stack(np.indices(self.voxels.shape)[::-1], -1)
        return self.origin + (indices * self.spacing) @ self.axes.T

    def check(self, voxels, origin=(1, 2, 3), step=2, warning=None):
        np.testing.assert_array_equal(self.voxels, voxels)
        np.testing.assert_allclose(self.origin, origin, atol=1e-9)
        np.testing.assert_allclose(self.spacing, [*SPACING, step], atol=1e-9)
        np.testing.assert_allclose(self.axes, np.eye(3), atol=1e-9)
        assert warning in self.warnings if warning else not self.warnings, self.warnings
