"""The command's DICOM series and SEGs, as pydicom and highdicom read them."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicom_objects import (
    FRAME,
    OBLIQUE,
    SERIES,
    STUDY,
    Grid,
    assert_same_voxels,
    grid_of,
    item,
    read_parts,
    read_series,
    refusal,
    run,
    write_scan,
    write_seg,
)
from pydicom import uid

GRID = Grid(axes=OBLIQUE)
NOISE = np.random.default_rng(1).integers(0, 4096, GRID.shape).astype(np.uint16)
RESCALED = {"RescaleSlope": 1, "RescaleIntercept": -1024}
PET = {
    "sop_class": uid.PositronEmissionTomographyImageStorage,
    "Modality": "PT",
    "Units": "BQML",
    "DecayCorrection": "START",
    "SeriesDate": "20200102",
    "SeriesTime": "103000",
    "RadiopharmaceuticalInformationSequence": [item(RadionuclideTotalDose=3e8)],
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def assert_complete():
    """By highdicom's copy of the standard's tables."""
    folder = Path(hd.__file__).parent / "_standard"
    kinds, modules, attributes = (
        json.loads((folder / f"{name}_map.json").read_text())
        for name in ["sop_class_iod", "iod_module", "module_attribute"]
    )

    def check(made):
        for module in modules[kinds[made.SOPClassUID]]:
            for wanted in attributes[module["key"]] if module["usage"] == "M" else ():
                if not wanted["path"] and wanted["type"] in ("1", "2"):
                    assert wanted["keyword"] in made
                    assert wanted["type"] == "2" or not made[wanted["keyword"]].is_empty
        assert made.ImageType[0] == "DERIVED"
        assert made.file_meta.MediaStorageSOPInstanceUID == made.SOPInstanceUID

    return check


def test_a_deformed_ct_is_a_new_series_on_its_study(assert_complete):
    grid = replace(GRID, spacing=(3, 3, 4))
    voxels = np.zeros(grid.shape, np.uint16)
    voxels[1:-1, 1:-1, 1:-1] = 1040 + NOISE[1:-1, 1:-1, 1:-1] % 50
    stale = {"WindowCenter": 40, "WindowWidth": 9, "SliceLocation": 3, "GantryDetectorTilt": 0}
    names = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller^Jörg"}
    others = {
        "OtherPatientIDsSequence": [item(PatientID="x")],
        "syntax": uid.ImplicitVRLittleEndian,
    }
    source = write_scan("ct", grid, voxels, **RESCALED, **stale, **names, **others)
    source[0].private_block(0x11, "maker", create=True).add_new(1, "LO", "secret")
    source[0].save_as("ct/0")
    pull = ",".join(map(str, grid.point(22, 10, 4))) + ":9,6,3:100"
    line = ["deform", "ct", f"--pull={pull}", "--image"]
    run(*line, "a.nrrd")
    assert run(*line, "out/") == run(*line, "a.nrrd").replace("a.nrrd", "out/")

    slices, values, own = read_series("out")
    plain = sitk.ReadImage("a.nrrd")
    assert own.shape != grid.shape
    assert np.array_equal(values, sitk.GetArrayFromImage(plain))
    assert_same_voxels(own, values > 0, grid_of(plain), values > 0)
    instances = {one.SOPInstanceUID for one in source}
    assert len({one.SOPInstanceUID for one in slices} - instances) == len(slices)
    assert len({one.SeriesInstanceUID for one in slices} - {SERIES}) == 1
    for one in slices:
        assert_complete(one)
        assert (one.StudyInstanceUID, one.FrameOfReferenceUID) == (STUDY, FRAME)
        assert (one.PatientName, one.OtherPatientIDsSequence[0].PatientID) == ("Müller^Jörg", "x")
        assert one.SourceImageSequence[0].ReferencedSOPInstanceUID in instances
        assert not any(e.tag.is_private or e.keyword in stale for e in one.iterall())

    run(*line, "film/", "--frames", "2")
    frames = [read_series(f"film/frame_00{number}")[0][0] for number in (1, 2)]
    assert frames[0].SeriesNumber != frames[1].SeriesNumber


@pytest.mark.parametrize(
    ("voxels", "tags"),
    [
        (NOISE * 16, {}),
        (NOISE * 16, RESCALED),
        (NOISE, {"RescaleSlope": 0.25, "RescaleIntercept": -1000.5}),
        (NOISE, {"sop_class": uid.MRImageStorage, "Modality": "MR"}),
        (NOISE, {**PET, "RescaleSlope": 0.125, "RescaleIntercept": 0}),
    ],
)
def test_a_scans_values_come_back_exactly(assert_complete, voxels, tags):
    source = write_scan("in", GRID, voxels, **tags)
    assert run("convert", "in", "out/") == ""
    slices, values, own = read_series("out")
    assert np.array_equal(values, pydicom.pixels.apply_rescale(voxels, source[0]))
    assert_same_voxels(own, NOISE > 2000, GRID, NOISE > 2000)
    assert_complete(slices[0])
    assert slices[0].SOPClassUID == source[0].SOPClassUID
    if "Units" in tags:
        assert (slices[0].Units, slices[0].SeriesTime) == ("BQML", "103000")


def test_values_that_16_bits_cannot_hold_are_rounded_aloud_or_refused(assert_complete):
    voxels = np.random.default_rng(2).normal(300, 50, GRID.shape).astype(np.float32)
    warnings = run("convert", GRID.write("in.nrrd", voxels), "out/")
    slices, values, _ = read_series("out")
    assert "new study" in warnings
    assert_complete(slices[0])
    told = float(warnings.split("by up to ")[1].split(";")[0])
    assert np.abs(values - voxels).max() == pytest.approx(told, rel=0.01) and told < 0.01
    voxels[5, 5, 5] = np.nan
    assert "not finite" in refusal("convert", GRID.write("in.nrrd", voxels), "other/")
    write_scan("dose", GRID, Modality="NM")
    assert "NM" in refusal("convert", "dose", "other/")
    assert not Path("other").exists()


def test_a_folder_holds_one_series_and_keeps_a_users_files():
    write_scan("long", GRID, NOISE)
    write_scan("short", GRID, NOISE[:4])
    run("convert", "long", "out/")
    Path("out/notes.txt").write_text("mine")
    run("threshold", "long", "out/mask.dcm", "--lower", "2000")
    assert "removed 5 files" in run("convert", "short", "out")
    assert np.array_equal(read_series("out")[1], NOISE[:4])
    assert Path("out/notes.txt").exists() and Path("out/mask.dcm").exists()

    assert "replace an input" in refusal("convert", "out", "out/")
    assert "replace an input" in refusal("convert", "out/slice_0001.dcm", "out/")
    run("convert", "long", "disc/series/")
    assert "replace an input" in refusal("convert", "disc", "disc/series/")
    shutil.copy("long/0", "out/theirs")
    assert "theirs" in refusal("convert", "long", "out/")
    Path("out/theirs").rename("out/slice_0002.dcm")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert "slice_0002.dcm" in refusal("convert", "long", "out/")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(
    ("numbers", "kind"), [([1, 2, 3], "BINARY"), ([5, 90], "LABELMAP"), ([2, 4000], "LABELMAP")]
)
def test_labels_on_a_flipped_crop_lie_on_the_scans_slices(assert_complete, numbers, kind):
    source = write_scan("ct", GRID)
    labels = np.zeros(GRID.shape, np.uint16)
    labels[2:7, 3:, :20] = np.random.default_rng(3).choice([0, *numbers], (5, 18, 20))
    crop = labels[2:7, :2:-1, :20].transpose(0, 2, 1)
    axes = OBLIQUE[:, [1, 0, 2]] * [-1, 1, 1]
    Grid(crop.shape, (1.1, 0.8, 2.5), GRID.point(0, 20, 2), axes).write("labels.nii.gz", crop)
    assert run("convert", "labels.nii.gz", "seg.dcm", "--scan", "ct") == ""

    seg = hd.seg.segread("seg.dcm")
    assert_complete(seg)
    assert (seg.SegmentationType, seg.StudyInstanceUID, seg.FrameOfReferenceUID) == (
        kind,
        STUDY,
        FRAME,
    )
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == SERIES
    instances = [one.SOPInstanceUID for one in source]
    assert np.array_equal(
        seg.get_pixels_by_source_instance(instances, combine_segments=True), labels
    )
    assert np.array_equal(read_parts("seg.dcm")[1][numbers[1]].mask, labels == numbers[1])

    run("convert", "labels.nii.gz", "seg.dcm", "--scan", "ct", "--binary")
    seg = hd.seg.segread("seg.dcm")
    assert seg.SegmentationType == "BINARY"
    assert np.array_equal(
        seg.get_pixels_by_source_instance(instances), labels[..., None] == numbers
    )


def test_labels_on_a_grid_of_their_own_keep_it():
    write_scan("ct", GRID)
    grid = Grid((5, 7, 9), (2, 3, 1.5), (1, 2, 3), np.diag([1.0, 1, -1]))
    labels = np.random.default_rng(4).integers(0, 3, grid.shape).astype(np.uint8)
    run("convert", grid.write("labels.nrrd", labels), "seg.dcm", "--scan", "ct")
    volume = hd.seg.segread("seg.dcm").get_volume(combine_segments=True)
    own = Grid(volume.shape, volume.spacing[::-1], volume.position, volume.direction[:, ::-1])
    for label in (1, 2):
        assert_same_voxels(own, volume.array == label, grid, labels == label)


def test_overlaps_names_and_colours_survive_slicers_format():
    source = write_scan("ct", GRID, SpecificCharacterSet="ISO_IR 100", PatientName="Müller^Jörg")
    masks = {4: NOISE < 2000, 9: NOISE % 3 == 0}
    names = ["肝臓", "a long name " * 5]
    colours = [(221, 130, 101), (0, 255, 10)]
    segments = [
        item(
            SegmentNumber=n,
            SegmentLabel=name,
            RecommendedDisplayCIELabValue=list(hd.color.CIELabColor.from_rgb(*colour).value),
        )
        for n, name, colour in zip(masks, names, colours, strict=True)
    ]
    frames = [(n, (0, 0, z), mask[z]) for n, mask in masks.items() for z in range(9)]
    write_seg("in.dcm", GRID, frames, SegmentSequence=segments, SpecificCharacterSet="ISO_IR 192")
    run("convert", "in.dcm", "a.seg.nrrd")
    assert "not their numbers" in run("convert", "a.seg.nrrd", "seg.dcm", "--scan", "ct")
    seg = hd.seg.segread("seg.dcm")
    assert seg.PatientName == "Müller^Jörg"
    pixels = seg.get_pixels_by_source_instance([one.SOPInstanceUID for one in source])
    assert np.array_equal(pixels, np.stack(list(masks.values()), -1))
    for segment, name, colour in zip(seg.SegmentSequence, names, colours, strict=True):
        assert segment.SegmentLabel == name.strip()
        assert (
            hd.color.CIELabColor.from_dicom_value(segment.RecommendedDisplayCIELabValue).to_rgb(
                clip=True
            )
            == colour
        )


def test_a_mask_is_a_seg_even_if_it_is_empty():
    instances = [one.SOPInstanceUID for one in write_scan("ct", GRID, NOISE)]
    for lower in (3000, 5000):
        run("threshold", "ct", "mask.dcm", "--lower", lower)
        pixels = hd.seg.segread("mask.dcm").get_pixels_by_source_instance(instances)
        assert np.array_equal(pixels[..., 0], lower <= NOISE)


def test_what_dicom_cannot_take_is_refused():
    write_scan("ct", GRID, NOISE)
    assert "grey values" in refusal("convert", "ct", "ct.dcm")
    labels = GRID.write("labels.nrrd", (NOISE % 3).astype(np.uint8))
    assert "--scan" in refusal("convert", labels, "seg.dcm")
    assert "labels need a file" in refusal("threshold", "ct", "out/", "--lower", "0")
    assert "name a folder" in refusal("deform", "ct", "--press", "left:1", "--image", "a.dcm")
    sheared = replace(GRID, axes=np.array([[1, 0, 0], [0, 1, 0.6], [0, 0, 0.8]]))
    assert "sheared" in refusal("convert", sheared.write("a.nrrd", NOISE), "out/")


def test_a_real_scan_without_uids_takes_its_labels(real_scan):
    scan, labels = real_scan("abdomen-dicom/ct"), real_scan("abdomen-dicom/labels.nii.gz")
    run("convert", scan, "out/")
    run("convert", labels, "seg.dcm", "--scan", scan)
    slices, values, _ = read_series("out")
    seg = hd.seg.segread("seg.dcm")
    assert seg.StudyInstanceUID == slices[0].StudyInstanceUID != ""
    run("convert", scan, "ct.nrrd")
    assert np.array_equal(values, sitk.GetArrayFromImage(sitk.ReadImage("ct.nrrd")))
    wanted = sitk.GetArrayFromImage(sitk.ReadImage(labels))
    found = seg.get_volume(combine_segments=True).array
    assert np.array_equal(np.bincount(found.ravel()), np.bincount(wanted.ravel()))
