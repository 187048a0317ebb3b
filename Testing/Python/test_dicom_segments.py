"""The command on DICOM SEG and RTSTRUCT files that pydicom and highdicom write."""

import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import highdicom as hd
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicom_objects import (
    OBLIQUE,
    SERIES,
    Grid,
    assert_same_voxels,
    item,
    read_parts,
    refusal,
    run,
    write_rtstruct,
    write_scan,
    write_seg,
)
from PIL import Image
from pydicom import uid
from pydicom.sr.coding import Code

GRID = Grid()
TURNED = Grid(axes=OBLIQUE)
TISSUE = Code("85756007", "SCT", "Tissue")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def speckles(seed, slices):
    mask = np.zeros(GRID.shape, bool)
    mask[slices] = np.random.default_rng(seed).random(mask[slices].shape) < 0.3
    return mask


def frames_of(masks):
    frames = [(n, (0, 0, z), m[z]) for n, m in masks.items() for z in range(len(m)) if m[z].any()]
    return [frames[at] for at in np.random.default_rng(0).permutation(len(frames))]


@pytest.mark.parametrize(
    ("grid", "syntax", "measures"),
    [
        (GRID, uid.ExplicitVRLittleEndian, None),
        (TURNED, uid.ImplicitVRLittleEndian, {"SliceThickness": 5}),
        (Grid(axes=OBLIQUE * [1, 1, -1]), uid.DeflatedExplicitVRLittleEndian, {}),
    ],
)
def test_overlapping_segments_come_back_from_shuffled_frames(grid, syntax, measures):
    masks = {1: speckles(1, [1, 2, 3, 7]), 2: speckles(2, [2, 3]), 7: speckles(3, [5])}
    write_seg("seg.dcm", grid, frames_of(masks), measures, syntax=syntax)
    own, parts = read_parts("seg.dcm")
    assert {n: part.name for n, part in parts.items()} == {n: f"part {n}" for n in masks}
    for number, mask in masks.items():
        assert_same_voxels(own, parts[number].mask, grid, mask)
    write_scan("ct", grid)
    own, parts = read_parts("seg.dcm", "--scan", "ct")
    assert own.shape == grid.shape
    assert_same_voxels(own, parts[2].mask, grid, masks[2])


@pytest.mark.parametrize("slices", [[4], [0, 8], [0, 2, 4, 6, 8]])
def test_slices_that_are_left_out_are_empty(slices):
    mask = speckles(1, slices)
    write_seg("seg.dcm", GRID, frames_of({1: mask}))
    own, parts = read_parts("seg.dcm")
    assert own.spacing == pytest.approx(GRID.spacing)
    assert_same_voxels(own, parts[1].mask, GRID, mask)


def test_frames_as_thick_as_the_scans_slices_need_no_stated_step():
    mask = speckles(1, [0, 2, 4, 6, 8])
    write_seg("seg.dcm", GRID, frames_of({1: mask}), {"SliceThickness": GRID.spacing[2]})
    write_scan("ct", GRID)
    own, parts = read_parts("seg.dcm", "--scan", "ct")
    assert_same_voxels(own, parts[1].mask, GRID, mask)
    assert "empty slices" in run("info", "seg.dcm")


def test_frames_may_be_tiles_or_be_padded_to_bytes():
    mask = speckles(4, slice(None))
    corners = [(x, y, z) for x in (0, 12) for y in (0, 10) for z in range(9)]
    frames = [(1, (x, y, z), mask[z, y : y + 11, x : x + 13]) for x, y, z in corners]
    padded = b"".join(np.packbits(frame[2], bitorder="little").tobytes() for frame in frames)
    for tags in ({}, {"PixelData": padded}):
        write_seg("seg.dcm", GRID, frames, **tags)
        assert np.array_equal(read_parts("seg.dcm")[1][1].mask, mask)


@pytest.mark.parametrize("syntax", ["1.2.840.10008.1.2.8.1", uid.JPEG2000Lossless])
def test_binary_frames_may_be_compressed(syntax):
    mask = speckles(8, slice(None))

    def compress(pixels):
        if syntax != uid.JPEG2000Lossless:
            return zlib.compress(np.packbits(pixels, bitorder="little"), wbits=-15)
        Image.fromarray(pixels.astype(np.uint8)).save("frame.j2k")
        return Path("frame.j2k").read_bytes()

    frames = frames_of({1: mask})
    data = pydicom.encaps.encapsulate([compress(frame[2]) for frame in frames])
    write_seg("seg.dcm", GRID, frames, PixelData=data, syntax=uid.JPEG2000Lossless)
    whole = Path("seg.dcm").read_bytes()  # pydicom cannot write a syntax that it does not know
    Path("seg.dcm").write_bytes(
        whole.replace(uid.JPEG2000Lossless.encode(), syntax.encode().ljust(22, b"\0"))
    )
    assert np.array_equal(read_parts("seg.dcm")[1][1].mask, mask)


def test_a_zip_may_hold_a_scan_and_its_contours():
    write_scan("ct", GRID)
    write_rtstruct("ct/rs.dcm", {1: [GRID.point(*box(2.5, 2.5, 4, 5), 3)]})
    own, parts = read_parts(shutil.make_archive("disc", "zip", "ct"), "--series", "9")
    assert own.shape == GRID.shape and parts[1].mask.sum() == 20


def test_a_fraction_counts_from_half_of_its_maximum():
    values = np.random.default_rng(5).integers(0, 101, GRID.shape)
    kind = {"SegmentationType": "FRACTIONAL", "MaximumFractionalValue": 100}
    write_seg("seg.dcm", GRID, frames_of({1: values}), bits=8, **kind)
    assert np.array_equal(read_parts("seg.dcm")[1][1].mask, values >= 50)


@pytest.mark.parametrize(
    ("kind", "syntax", "numbers"),
    [
        ("BINARY", uid.ExplicitVRLittleEndian, [1, 2]),
        ("FRACTIONAL", uid.RLELossless, [1, 2]),
        ("LABELMAP", uid.JPEGLSLossless, [3, 200]),
        ("LABELMAP", uid.RLELossless, [3, 4000]),
        ("LABELMAP", uid.ImplicitVRLittleEndian, [3, 4000]),
    ],
)
def test_highdicoms_files_keep_their_voxels_names_and_colours(kind, syntax, numbers):
    labels = np.random.default_rng(6).choice([0, *numbers], GRID.shape).astype(np.uint16)
    labels[3:5] = 0
    colours = [(221, 130, 101), (10, 60, 250)]
    descriptions = [
        hd.seg.SegmentDescription(
            n,
            f"organ {n}",
            TISSUE,
            TISSUE,
            "MANUAL",
            display_color=hd.color.CIELabColor.from_rgb(*c),
        )
        for n, c in zip(numbers, colours, strict=True)
    ]
    names = [uid.generate_uid(), 1, uid.generate_uid(), 1, "a", "b", "c", "d"]
    hd.seg.Segmentation(
        write_scan("ct", TURNED), labels, kind, descriptions, *names, transfer_syntax_uid=syntax
    ).save_as("seg.dcm")
    parts = read_parts("seg.dcm", "--scan", "ct")[1]
    assert list(parts) == numbers
    for number, colour in zip(numbers, colours, strict=True):
        assert np.array_equal(parts[number].mask, labels == number)
        assert (parts[number].name, parts[number].colour) == (f"organ {number}", list(colour))


def test_a_label_map_has_its_own_background_and_a_palette():
    labels = np.random.default_rng(7).choice([0, 2, 3], GRID.shape)
    palette = {}
    for name, entries in {"Red": [255, 0, 51, 0], "Green": [0] * 4, "Blue": [0, 0, 102, 0]}.items():
        palette[f"{name}PaletteColorLookupTableDescriptor"] = [4, 0, 16]
        palette[f"{name}PaletteColorLookupTableData"] = (np.array(entries, "u2") * 257).tobytes()
    segments = [item(SegmentNumber=n, SegmentLabel=name) for n, name in [(0, "fat"), (3, "air")]]
    kind = {"SegmentationType": "LABELMAP", "PhotometricInterpretation": "PALETTE COLOR"}
    frames = frames_of({1: labels})
    write_seg(
        "seg.dcm",
        GRID,
        frames,
        bits=8,
        SegmentSequence=segments,
        PixelPaddingValue=3,
        **kind,
        **palette,
    )
    parts = read_parts("seg.dcm")[1]
    assert {n: (part.name, part.colour) for n, part in parts.items()} == {
        2: ("", [51, 0, 102]),
        3: ("fat", [255, 0, 0]),
    }
    assert np.array_equal(parts[3].mask, labels == 0)


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Rückenmark"),
        ("ISO_IR 144", "печень"),
        ("ISO_IR 192", "肝臓 é"),
        ("GB18030", "肝脏"),
        (["", "ISO 2022 IR 87"], "右 肝臓 lobe"),
        (["", "ISO 2022 IR 149"], "간 lobe"),
        (["ISO 2022 IR 100", "ISO 2022 IR 126"], "é ήπαρ"),
    ],
)
def test_names_become_utf8(character_set, name):
    tags = {"SegmentSequence": [item(SegmentNumber=1, SegmentLabel=name)]}
    frames = frames_of({1: speckles(1, [0])})
    write_seg("seg.dcm", GRID, frames, SpecificCharacterSet=character_set, **tags)
    assert read_parts("seg.dcm")[1][1].name == name


def test_a_false_seg_is_refused():
    frames = frames_of({1: speckles(1, [1, 2, 3]), 2: speckles(2, [1])})
    write_scan("ct", GRID)
    for tags, cause in [
        ({"FrameOfReferenceUID": "1.2.9.9"}, "frame of reference"),
        ({"Rows": 60000, "Columns": 60000}, "fewer voxels"),
        ({"NumberOfFrames": 2**31 - 1}, "describes 4"),
        ({"SegmentSequence": [item(SegmentNumber=1)]}, "none of its segments"),
        ({"SharedFunctionalGroupsSequence": []}, "ImageOrientationPatient"),
    ]:
        write_seg("seg.dcm", GRID, frames, **tags)
        assert cause in refusal("convert", "seg.dcm", "a.nrrd", "--scan", "ct")
    write_seg("seg.dcm", GRID, [*frames, (1, (0, 0, 4e6), frames[0][2])])
    assert "too far apart" in refusal("info", "seg.dcm")
    write_seg("seg.dcm", GRID, frames)
    whole = Path("seg.dcm").read_bytes()
    for share in (0.4, 0.7, 0.99):
        Path("seg.dcm").write_bytes(whole[: int(share * len(whole))])
        assert "truncated" in refusal("info", "seg.dcm")


def star(seed, x, y, radius):
    """The columns and rows of a polygon that is not convex."""
    angles = np.linspace(0, 2 * np.pi, 11, endpoint=False) + seed
    radii = radius * np.random.default_rng(seed).uniform(0.6, 1, 11)
    return np.array([x + radii * np.cos(angles), y + radii * np.sin(angles)])


def inside(polygon, x, y):
    """By the angle that the polygon turns through, seen from each point."""
    corners = (polygon[0] + 1j * polygon[1]) - (x + 1j * y)[..., None]
    return np.abs(np.angle(np.roll(corners, -1, -1) / corners).sum(-1)) > np.pi


def box(x, y, width, height):
    return np.array([[x, x + width, x + width, x], [y, y, y + height, y + height]], float)


@pytest.mark.parametrize("grid", [GRID, TURNED])
@pytest.mark.parametrize("way", ["nested", "reversed", "xor", "keyhole", "twice"])
def test_contours_keep_their_holes_and_islands(grid, way):
    outer, hole, islet, island = (
        star(1, 9, 10, 9),
        star(2, 9, 10, 5),
        star(3, 9, 10, 2),
        star(4, 21, 4, 3),
    )
    keyhole = np.hstack([outer, outer[:, :1], hole[:, :1], hole[:, ::-1]])
    polygons = {
        "reversed": [hole[:, ::-1], island[:, ::-1], outer, islet],
        "keyhole": [keyhole, islet, island],
        "twice": [outer, hole, islet, island, outer],
    }.get(way, [outer, hole, islet, island])
    kind = "CLOSEDPLANAR_XOR" if way == "xor" else "CLOSED_PLANAR"
    slices = [1, 2, 3, 7]
    write_rtstruct("rs.dcm", {4: [(kind, grid.point(*p, z)) for p in polygons for z in slices]})
    write_scan("ct", grid)
    z, y, x = np.indices(grid.shape)
    wanted = inside(outer, x, y) & ~inside(hole, x, y) | inside(islet, x, y) | inside(island, x, y)
    part = read_parts("rs.dcm", "--scan", "ct")[1][4]
    assert np.array_equal(part.mask, wanted & np.isin(z, slices))
    assert (part.name, part.colour) == ("roi 4", [255, 51, 0])


@pytest.mark.parametrize(
    "scan",
    [
        Grid((40, 40, 40), (0.9, 1, 0.7), (-22, 0, -47)),
        Grid(
            (30, 20, 20), (2, 2, 2), (-20, 40, -50), np.array([[0, 0, 1], [0, -1, 0], [1, 0, 0.0]])
        ),
        replace(TURNED, shape=(45, 21, 25), spacing=(0.8, 1.1, 0.5)),
        replace(TURNED, shape=(4, 21, 25), spacing=(0.8, 1.1, 5.3)),
        None,
    ],
)
def test_a_contour_is_a_slab_on_any_grid(scan):
    polygons = {z: star(z, 12, 10, 9) for z in (1, 2, 3, 6, 7)}
    write_rtstruct("rs.dcm", {1: [TURNED.point(*polygon, z) for z, polygon in polygons.items()]})
    flags = ["--scan", scan.write("scan.nrrd", np.zeros(scan.shape, "i2"))] if scan else []
    own, parts = read_parts("rs.dcm", *flags)
    points = own.point(*np.indices(own.shape)[::-1]).reshape(-1, 3)
    x, y, z = ((points - TURNED.origin) @ TURNED.axes / TURNED.spacing).T
    wanted = np.zeros(len(points), bool)
    for number, polygon in polygons.items():
        near = np.round(z) == number
        wanted[near] = inside(polygon, x[near], y[near])
    is_clear = np.abs(z - np.round(z)) < 0.48
    assert (parts[1].mask.ravel() != wanted)[is_clear].sum() <= wanted.sum() / 500
    if scan is None:
        areas = [
            np.sum(p[0] * np.roll(p[1], -1) - p[1] * np.roll(p[0], -1)) / 2
            for p in polygons.values()
        ]
        volume = parts[1].mask.sum() * np.prod(own.spacing)
        assert volume == pytest.approx(sum(areas) * np.prod(TURNED.spacing), rel=0.002)


def test_contours_on_every_other_slice_are_joined_unless_that_is_their_scan():
    write_scan("ct", GRID)
    contours = {1: [GRID.point(*box(2.5, 2.5, 4, 5), z) for z in (2, 4, 6)]}
    for series, slices in [(SERIES, 3), ("1.2.9.8", 6)]:
        write_rtstruct("rs.dcm", contours, series=series)
        assert read_parts("rs.dcm", "--scan", "ct")[1][1].mask.sum() == 20 * slices


@pytest.mark.parametrize("kind", ["rtstruct", "seg"])
@pytest.mark.parametrize("flags", [[], ["--scan", "ct"]])
def test_uneven_slices_leave_no_stripes(kind, flags):
    places = [0, 1, 2, 3, 4.7, 7.1, 9.5, 11.9, 14.3]
    write_scan("ct", GRID, places=places)
    pixels = np.zeros(GRID.shape[1:], bool)
    pixels[3:13, 3:13] = True
    if kind == "seg":
        write_seg("in.dcm", GRID, [(1, (0, 0, z), pixels) for z in places[1:-1]], {})
    else:
        write_rtstruct("in.dcm", {1: [GRID.point(*box(2.5, 2.5, 10, 10), z) for z in places[1:-1]]})
    own, parts = read_parts("in.dcm", *flags)
    filled = np.flatnonzero(parts[1].mask.any((1, 2)))
    assert np.all(np.diff(filled) == 1)
    assert len(filled) * own.spacing[2] == pytest.approx(12.6 * 2.5, abs=own.spacing[2])


def test_a_seg_on_tilted_slices_lies_on_the_straightened_scan():
    tilted = Grid(spacing=(1, 1, 2), axes=np.array([[1, 0, 0], [0, 1, 0.5], [0, 0, 1]]))
    z, y, x = np.indices(GRID.shape)
    mask = (np.hypot(x - 12, y + z - 14) < 5) & (z > 1) & (z < 7)
    write_scan("ct", tilted, 1000 * mask.astype(np.int16))
    write_seg("seg.dcm", tilted, frames_of({1: mask}))
    run("convert", "ct", "ct.nrrd")
    scan = sitk.GetArrayFromImage(sitk.ReadImage("ct.nrrd"))
    assert np.array_equal(read_parts("seg.dcm", "--scan", "ct")[1][1].mask, scan > 500)
    own, parts = read_parts("seg.dcm")
    assert_same_voxels(own, parts[1].mask, tilted, mask)


def test_rois_overlap_and_the_smaller_wins():
    write_scan("ct", GRID)

    def column(*corners):
        return [GRID.point(*box(*corners), z) for z in (3, 4)]

    marker = ("POINT", GRID.point(1, 1, [1]))
    rois = {
        0: column(4.5, 4.5, 2, 2),
        300: column(0.5, 0.5, 10, 10),
        5: [marker],
        6: [],
        7: column(20.5, 0.5, 9, 1),
    }
    write_rtstruct("rs.dcm", rois, syntax=uid.ImplicitVRLittleEndian)
    parts = read_parts("rs.dcm", "--scan", "ct")[1]
    found = {n: (part.name, part.mask.sum()) for n, part in parts.items()}
    assert found == {300: ("roi 300", 200), 301: ("roi 0", 8), 7: ("roi 7", 8)}
    warnings = run("convert", "rs.dcm", "flat.nrrd", "--scan", "ct")
    assert "left out: label 5 (roi 5)" in warnings and "scan ends: label 7 (roi 7)" in warnings
    assert (sitk.GetArrayFromImage(sitk.ReadImage("flat.nrrd")) == 301).sum() == 8


def test_an_rtstruct_that_cannot_lie_on_the_scan_is_refused():
    write_scan("ct", GRID)
    square = box(2, 2, 5, 5)
    for rois, tags, cause in [
        ([GRID.point(*square, 1)], {"frame": "1.2.9.9"}, "frame of reference"),
        ([GRID.point(*square, 500)], {}, "within the scan"),
        ([GRID.point(*square, [0, 3, 0, 3])], {}, "parallel planes"),
        ([("POINT", GRID.point(1, 1, [1]))], {}, "no closed contour"),
    ]:
        write_rtstruct("rs.dcm", {1: rois}, **tags)
        assert cause in refusal("convert", "rs.dcm", "a.nrrd", "--scan", "ct")
    write_rtstruct("rs.dcm", {1: [GRID.point(*square, 1)]})
    assert "one plane" in refusal("info", "rs.dcm")
    Path("rs.dcm").write_bytes(Path("rs.dcm").read_bytes()[:-30])
    assert "truncated" in refusal("info", "rs.dcm")


def test_pydicoms_own_rtstruct_has_no_preamble():
    path = Path(pydicom.__file__).parent / "data/test_files/rtstruct.dcm"
    own, parts = read_parts(path)
    assert parts[1].name == "patient"
    assert parts[1].mask.sum() * np.prod(own.spacing) == pytest.approx(400 * 300 * 30)
