"""Where a series' slices lie: tilt, uneven steps, rounding, holes, strays and phases."""

import numpy as np
import pydicom
import pytest
from dicom_files import SPACING, Scan, info, noise, picture, refusal, save, stack
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ramp(points):
    return points @ [30, -20, 50] + 500


def slices_of_ramp(axes, places, size=(10, 14), decimals=8):
    rows, columns = np.indices(size)[..., None]
    within = columns * SPACING[0] * axes[:, 0] + rows * SPACING[1] * axes[:, 1]
    return stack(
        np.round([ramp(place + within) for place in places]).astype(np.int16),
        ImagePositionPatient=lambda k: list(places[k].round(8)),
        ImageOrientationPatient=list(axes.T[:2].ravel().round(decimals)),
    )


@pytest.mark.parametrize(
    ("turn", "lean", "steps"),
    [
        ([18.5, 0, 0], [0, 0.33], [2] * 5),
        ([-30, 0, 0], [0, -0.58], [1, 1, 1, 3, 3]),
        ([100, 20, -70], [0.2, -0.1], [4, 4, 1.1, 7, 7]),
        ([0, 0, 0], [0, 0], [5, 5, 5, 1, 1, 1, 1, 5, 5]),
        ([0, 90, 0], [0, 0], [1, 2.6, 1.3, 3.1, 2]),
    ],
)
def test_tilted_and_uneven_slices_keep_every_value_in_its_place(turn, lean, steps):
    axes = Rotation.from_euler("xyz", turn, degrees=True).as_matrix()
    heights = np.cumsum([0, *steps])
    places = np.outer(heights, axes @ [*lean, 1]) + np.array([1, 2, 3])
    save(slices_of_ramp(axes, places))
    scan = Scan()
    assert "resampled" in scan.warnings
    np.testing.assert_allclose(scan.axes, axes, atol=1e-6)
    assert min(steps) / 2 < scan.spacing[2] < 1.5 * min(steps)

    local = (scan.points() - places[0]) @ axes
    pixel = (local[..., :2] - local[..., 2:] * lean) / SPACING
    between = (local[..., 2] > -1e-6) & (local[..., 2] < heights[-1] + 1e-6)
    inside = between & np.all((pixel > -1e-6) & (pixel < np.add([13, 9], 1e-6)), -1)
    outside = between & np.any((pixel < -0.51) | (pixel > [13.51, 9.51]), -1)
    assert np.abs(scan.voxels - ramp(scan.points()))[inside].max() <= 1
    assert np.all(scan.voxels[outside] <= -1000)
    assert inside.sum() * scan.spacing[2] > 0.95 * 13 * 9 * heights[-1]


def test_the_corners_of_a_tilted_mr_are_black():
    places = lambda k: [1, 2 + k, 3 + 2 * k]  # noqa: E731
    voxels = noise(dtype=np.uint16)
    save(stack(voxels, Modality="MR", ImagePositionPatient=places))
    shifted = [np.pad(plane, ((2 * k, 10 - 2 * k), (0, 0))) for k, plane in enumerate(voxels)]
    Scan().check(shifted, warning="26.6 degrees")


def test_thin_slices_stay_as_they_are_among_thick_ones():
    voxels = noise(9)
    save(stack(voxels, [0.4, 5.4, 10.4, 15, 16, 17, 18, 23, 28]))
    scan = Scan()
    assert (scan.origin[2], scan.spacing[2]) == pytest.approx((0, 1))
    np.testing.assert_array_equal(scan.voxels[15:19], voxels[3:7])


def test_two_near_slices_do_not_make_the_grid_fine():
    save(stack(noise(8), [0, 2, 4, 6, 6.15, 8.15, 10.15, 12.15]))
    assert info("ct")["spacing"][2] == 2


def test_a_real_tilted_head_is_where_its_slices_say(real_scan):
    folder = real_scan("awkward/tilted-dicom")
    scan = Scan(folder)
    assert scan.voxels.min() >= -1024
    for path in folder.iterdir():
        file = pydicom.dcmread(path)
        rows, columns = np.mgrid[100:400:7, 100:400:7]
        along = np.reshape(file.ImageOrientationPatient, (2, 3)) * float(file.PixelSpacing[0])
        points = np.stack([columns, rows], -1) @ along + np.array(file.ImagePositionPatient)
        indices = ((points - scan.origin) @ scan.axes / scan.spacing).T[::-1]
        read = map_coordinates(scan.voxels.astype(float), indices, order=1, mode="nearest").T
        assert np.abs(read - file.pixel_array[rows, columns]).mean() < 8


@pytest.mark.parametrize(("step", "stated"), [(0.625, 0.625), (0.625, 5), (0.15, 0.15), (1.25, 2)])
def test_rounded_positions_are_regular(step, stated):
    voxels = noise(25)
    save(stack(voxels, (-7.02 + step * np.arange(25)).round(1), SliceThickness=stated))
    scan = Scan()
    np.testing.assert_array_equal(scan.voxels, voxels)
    assert scan.spacing[2] == pytest.approx(step, abs=1e-9 if stated == step else 2e-3)


@pytest.mark.parametrize("step", [1.25, 1.5, 2.5])
def test_positions_may_be_rounded_to_millimetres(step):
    save(stack(noise(9), np.floor(3 + step * np.arange(9)), SliceThickness=step))
    Scan().check(noise(9), step=step)


def test_a_rounded_orientation_is_no_tilt():
    axes = Rotation.from_euler("xyz", [23, 11, 5], degrees=True).as_matrix()
    files = slices_of_ramp(axes, np.outer(np.arange(8) * 20, axes[:, 2]), decimals=2)
    save(files)
    scan = Scan()
    np.testing.assert_array_equal(scan.voxels, [file.pixel_array for file in files])
    np.testing.assert_allclose(scan.axes[:, 2], axes[:, 2], atol=1e-6)
    np.testing.assert_allclose(scan.axes.T @ scan.axes, np.eye(3), atol=1e-9)


@pytest.mark.parametrize("numbers", ["kept", "new", "none"])
@pytest.mark.parametrize("lost", [[1], [10], [4, 5, 6], [3, 7], [4, 6], [1, 3], [8, 10]])
def test_a_series_that_lacks_slices_is_refused(lost, numbers):
    files = [file for k, file in enumerate(stack(noise(12))) if k not in lost]
    for k, file in enumerate(files):
        file.InstanceNumber = {"kept": file.InstanceNumber, "new": k, "none": None}[numbers]
    paths = save(files)
    assert f"missing: {paths[lost[0] - 1].name} and {paths[lost[0]].name}" in refusal("ct")


@pytest.mark.parametrize(
    ("heights", "lost"),
    [
        ([0, 1, 2, 3, 4, 9, 14, 19, 24], [4]),
        ([0, 1, 2, 3, 4, 9, 14, 19, 24], [6]),
        (range(12), [7, 9]),
        (range(9), [4, 6, 8]),
        ((0.625 * np.arange(12)).round(1), [6]),
        (np.arange(12) / 10, [6]),
    ],
)
def test_holes_are_told_from_changes_of_step(heights, lost):
    files = stack(noise(len(heights)), heights, SliceThickness=heights[1])
    save([file for k, file in enumerate(files) if k not in lost])
    assert "missing" in refusal("ct")


@pytest.mark.parametrize("lost", range(13, 17))
def test_a_real_uneven_head_shows_any_slice_that_it_lacks(real_scan, lost):
    paths = real_scan("awkward/tilted-dicom").iterdir()
    save([pydicom.dcmread(path) for path in paths if path.stem != str(lost)])
    assert "missing" in refusal("ct")


def test_phases_keep_the_slices_of_air_that_they_share():
    phases = [noise(seed=seed) for seed in range(2)]
    phases[1][:2] = phases[0][:2]
    marks = [{"NominalPercentageOfCardiacPhase": 30.0 + 40 * phase} for phase in range(2)]
    save(stack(phases[0], **marks[0]) + stack(phases[1], **marks[1]))
    Scan("ct", "--phase", 2).check(phases[1])


def test_one_thick_slice_is_no_hole():
    save(stack(noise(5), [0, 2, 4, 6, 10], SliceThickness=lambda k: 2 if k < 4 else 6))
    assert info("ct")["size"][2] == 6


@pytest.mark.parametrize(
    "tags",
    [
        {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"], "ImagePositionPatient": [1, 2, 1]},
        {"ImageOrientationPatient": [0, 1, 0, 0, 0, -1]},
        {"Rows": 5},
        {"ImagePositionPatient": None, "ImageOrientationPatient": None, "PixelSpacing": None},
        {"SOPClassUID": pydicom.uid.SecondaryCaptureImageStorage},
        {"SamplesPerPixel": 3, "PhotometricInterpretation": "RGB", "Rows": 2},
        {"ImagePositionPatient": [1, 2, 7]},
    ],
)
def test_a_stray_picture_in_the_series_is_left_out(tags):
    save(stack(noise()))
    save([picture(noise(seed=1)[0], InstanceNumber=0, **tags)], prefix="A")
    Scan().check(noise(), warning="A0 was left out")


def test_slices_that_are_no_one_stack_are_refused():
    save(stack(noise(7), PixelSpacing=lambda k: [1, 1] if k < 4 else [2, 2]))
    assert "differ in size, spacing or orientation" in refusal("ct")
    save(stack(noise(7), ImageOrientationPatient=lambda k: [np.cos(k), np.sin(k), 0, 0, 0, 1]))
    assert "differ in size, spacing or orientation" in refusal("ct")
    save(stack(noise(7), ImagePositionPatient=lambda k: [1e7 * k, 0, k]))
    assert "to the side" in refusal("ct")


@pytest.mark.parametrize(
    "tags",
    [
        lambda phase, k: {"TemporalPositionIdentifier": phase + 1, "InstanceNumber": 50 - phase},
        lambda phase, k: {"AcquisitionNumber": 9 + phase},
        lambda phase, k: {"AcquisitionNumber": 3 * (k // 2) + phase},
        lambda phase, k: {"EchoTime": 5 + 5 * phase, "AcquisitionNumber": k % 2},
        lambda phase, k: {"DiffusionBValue": 500.0 * phase},
        lambda phase, k: {"KVP": 80 + 20 * phase},
        lambda phase, k: {"ContentTime": f"10{phase}0{k}0"},
        lambda phase, k: {"TriggerTime": 100 * phase + 7 * k},
        lambda phase, k: {"AcquisitionTime": f"10{phase}0{k}0"},
        lambda phase, k: {"InstanceNumber": 6 * phase + k},
        lambda phase, k: {"InstanceNumber": 3 * k + phase},
    ],
)
def test_a_phase_is_chosen(tags):
    files = []
    for phase in range(3):
        for k, file in enumerate(stack(noise(seed=phase))):
            file.update(tags(phase, k))
            files.append(file)
    paths = save(files)
    Scan("ct", "--phase", 3).check(noise(seed=2))
    paths[2].unlink()  # which the next phase must not stand in for
    assert "missing" in refusal("ct")


def test_phases_may_differ_in_place_and_length():
    late = noise(8, seed=1)
    for offset, acquisition in [(0, 2), (0.7, 2), (1, 2), (0.7, 1)]:
        second = stack(late, offset + 1 + 2 * np.arange(8), 7, AcquisitionNumber=acquisition)
        save(stack(noise(), AcquisitionNumber=1) + second)
        Scan().check(noise(), warning="2 phases")
        Scan("ct", "--phase", 2).check(late, origin=(1, 2, offset + 1))
    assert "has 2 phases, so no phase 3" in refusal("ct", "--phase", 3)


def test_a_second_orientation_is_a_further_phase():
    coronal = {"ImageOrientationPatient": [1, 0, 0, 0, 0, -1]}
    save(stack(noise()) + stack(noise(4), ImagePositionPatient=lambda k: [0, k, 0], **coronal))
    Scan().check(noise(), warning="2 phases")
    assert info("ct", "--phase", 2)["size"][2] == 4


@pytest.mark.parametrize("overlap", [0, 1, 2])
@pytest.mark.parametrize("acquisitions", [(1, 2), (None, None)])
def test_acquisitions_that_meet_are_one_volume(overlap, acquisitions):
    voxels, heights = noise(12), 3 + 2 * np.arange(12)
    upper = voxels[6 - overlap :].copy()
    upper[:overlap] = 0
    save(
        stack(voxels[:6], AcquisitionNumber=acquisitions[0])
        + stack(upper, heights[6 - overlap :], 7, AcquisitionNumber=acquisitions[1])
    )
    Scan().check(voxels, warning="overlap" if overlap else None)


def test_passes_that_fill_each_others_gaps_are_one_volume():
    save(stack(noise(), AcquisitionNumber=lambda k: k % 2))
    Scan().check(noise())


def test_slices_that_nothing_tells_apart_are_refused():
    save(stack(noise()) + stack(noise(seed=1)))
    assert "same place" in refusal("ct")


def test_a_lack_of_place_or_spacing_is_never_guessed():
    save(stack(noise(), ImageOrientationPatient=None))
    assert "Orientation" in refusal("ct")
    save(stack(noise(), ImagePositionPatient=None, PixelSpacing=None))
    assert "--spacing" in refusal("ct")
    Scan("ct", "--spacing", "0.75,0.5,3").check(noise(), origin=(0, 0, 0), step=3)
    save(stack(noise(), PixelSpacing=[0, 0]))
    with pytest.raises(AssertionError, match="states no spacing"):
        Scan()
    Scan("ct", "--spacing", "0.75,0.5,2").check(noise())
