"""Scans, SEGs and RTSTRUCTs for tests, made with pydicom; and plain readers of the results."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from built import command_path
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

STUDY, SERIES, FRAME = "1.2.9.1", "1.2.9.2", "1.2.9.3"
OBLIQUE = Rotation.from_euler("xyz", [21, -14, 33], degrees=True).as_matrix()


def run(*words):
    """Gives the warnings."""
    done = subprocess.run([command_path(), *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def refusal(*words):
    done = subprocess.run([command_path(), *map(str, words)], capture_output=True, text=True)
    assert done.returncode in (1, 2) and done.stderr.count("\n") == 1, done
    return done.stderr


def item(**tags):
    made = Dataset()
    made.update(tags)
    return made


def decimals(numbers, places=6):
    return [f"{number:.{places}f}" for number in np.ravel(numbers)]


def save(path, sop_class, syntax=uid.ExplicitVRLittleEndian, **tags):
    made = item(
        SOPClassUID=sop_class,
        SOPInstanceUID=uid.generate_uid(),
        StudyInstanceUID=STUDY,
        SeriesInstanceUID=uid.generate_uid(),
        FrameOfReferenceUID=FRAME,
    )
    made.update(tags)
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = syntax
    made.save_as(path, enforce_file_format=True)
    return made


def pixel_tags(shape, bits, signed=False):
    return {
        "Rows": shape[-2],
        "Columns": shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(signed),
    }


@dataclass
class Grid:
    shape: tuple = (9, 21, 25)  # slices, rows and columns; a frame is no whole number of bytes
    spacing: tuple = (0.8, 1.1, 2.5)
    origin: tuple = (-11.0, 7.0, -40.0)
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))

    def point(self, x, y, z):
        index = np.stack(np.broadcast_arrays(x, y, z), -1)
        return self.origin + (index * self.spacing) @ self.axes.T

    def orientation(self):
        return decimals(self.axes.T[:2], 9)

    def write(self, path, voxels):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing(self.spacing)
        image.SetOrigin(self.origin)
        image.SetDirection(self.axes.ravel())
        sitk.WriteImage(image, path)
        return path


def write_scan(folder, grid, voxels=None, places=None, sop_class=uid.CTImageStorage, **tags):
    """Gives the slices. `places` are their indices along the grid's third axis."""
    Path(folder).mkdir()
    voxels = np.zeros(grid.shape, np.int16) if voxels is None else voxels
    common = {
        **pixel_tags(grid.shape, 16, voxels.dtype.kind == "i"),
        "Modality": "CT",
        "SeriesInstanceUID": SERIES,
        "SeriesNumber": 4,
        "PatientName": "Doe^Jane",
        "PatientID": "17",
        **dict.fromkeys(["PatientBirthDate", "PatientSex", "StudyID", "AccessionNumber"], ""),
        "StudyDate": "20200102",
        "StudyTime": "101500",
        "PixelSpacing": [grid.spacing[1], grid.spacing[0]],
        "SliceThickness": grid.spacing[2],
        "ImageOrientationPatient": grid.orientation(),
    }
    return [
        save(
            f"{folder}/{number}",
            sop_class,
            **{**common, **tags},
            ImagePositionPatient=decimals(grid.point(0, 0, place)),
            PixelData=voxels[number].tobytes(),
        )
        for number, place in enumerate(range(len(voxels)) if places is None else places)
    ]


def write_seg(path, grid, frames, measures=None, bits=1, **tags):
    """Each frame is a segment's number, the index of its first pixel, and its pixels."""
    pixels = np.stack([frame[2] for frame in frames])
    if bits == 1:
        data = np.packbits(pixels.ravel() != 0, bitorder="little").tobytes()
    else:
        data = pixels.astype(f"u{bits // 8}").tobytes()
    step = grid.spacing[2]
    measures = (
        {"SliceThickness": step, "SpacingBetweenSlices": step} if measures is None else measures
    )
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=[grid.spacing[1], grid.spacing[0]], **measures)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=grid.orientation())],
    )
    own = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=decimals(grid.point(*index)))],
            SegmentIdentificationSequence=[item(ReferencedSegmentNumber=number)],
        )
        for number, index, _ in frames
    ]
    numbers = sorted({frame[0] for frame in frames})
    common = {
        **pixel_tags(pixels.shape, bits),
        "Modality": "SEG",
        "SegmentationType": "BINARY",
        "NumberOfFrames": len(frames),
        "SegmentSequence": [item(SegmentNumber=n, SegmentLabel=f"part {n}") for n in numbers],
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": own,
        "PixelData": data + bytes(len(data) % 2),
    }
    return save(path, uid.SegmentationStorage, **{**common, **tags})


def write_rtstruct(path, rois, frame=FRAME, series=None, **tags):
    """`rois` maps numbers to lists of contours: arrays of points, or pairs of a type and those."""

    def contour(points):
        kind, points = points if isinstance(points, tuple) else ("CLOSED_PLANAR", points)
        return item(
            ContourGeometricType=kind,
            NumberOfContourPoints=len(points),
            ContourData=decimals(points, 4),
        )

    common = {
        "Modality": "RTSTRUCT",
        "SeriesNumber": 9,
        "StructureSetROISequence": [
            item(ROINumber=n, ROIName=f"roi {n}", ReferencedFrameOfReferenceUID=frame) for n in rois
        ],
        "ROIContourSequence": [
            item(
                ReferencedROINumber=n,
                ROIDisplayColor=[255, 51, 0],
                ContourSequence=[contour(points) for points in rois[n]],
            )
            for n in reversed(rois)
        ],
    }
    if series:
        study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series)])
        common["ReferencedFrameOfReferenceSequence"] = [item(RTReferencedStudySequence=[study])]
    return save(path, uid.RTStructureSetStorage, **{**common, **tags})


@dataclass
class Part:
    name: str
    colour: list
    mask: np.ndarray


def grid_of(image):
    axes = np.reshape(image.GetDirection(), (3, 3))
    return Grid(image.GetSize()[::-1], image.GetSpacing(), image.GetOrigin(), axes)


def read_parts(*words):
    """What the command reads as labels: their grid, and each segment by its value."""
    run("convert", words[0], "read.seg.nrrd", *words[1:])
    image = sitk.ReadImage("read.seg.nrrd")
    voxels = sitk.GetArrayFromImage(image).reshape(*image.GetSize()[::-1], -1)
    parts = {}
    while image.HasMetaDataKey(f"Segment{len(parts)}_Name"):
        start = f"Segment{len(parts)}_"
        keys = [key for key in image.GetMetaDataKeys() if key.startswith(start)]
        own = {key.removeprefix(start): image.GetMetaData(key) for key in keys}
        value = int(own["LabelValue"])
        colour = [round(255 * float(share)) for share in own.get("Color", "").split()]
        parts[value] = Part(own["Name"], colour, voxels[..., int(own["Layer"])] == value)
    return grid_of(image), parts


def assert_same_voxels(grid, mask, other_grid, other_mask):
    assert mask.any() and mask.sum() == other_mask.sum()
    found, wanted = (
        grid.point(*np.nonzero(mask)[::-1]),
        other_grid.point(*np.nonzero(other_mask)[::-1]),
    )
    assert KDTree(wanted).query(found)[0].max() < 1e-3


def read_series(folder):
    """The slices in their order, their rescaled values, and their grid."""
    slices = [pydicom.dcmread(path) for path in sorted(Path(folder).glob("slice_*.dcm"))]
    values = np.stack([pydicom.pixels.apply_rescale(one.pixel_array, one) for one in slices])
    places = np.array([one.ImagePositionPatient for one in slices], float)
    step = places[1] - places[0]
    assert np.allclose(np.diff(places, axis=0), step, atol=1e-6)
    axes = [*np.reshape(slices[0].ImageOrientationPatient, (2, 3)), step / np.linalg.norm(step)]
    spacing = (*map(float, list(slices[0].PixelSpacing)[::-1]), np.linalg.norm(step))
    return slices, values, Grid(values.shape, spacing, places[0], np.transpose(axes))
