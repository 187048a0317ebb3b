"""Segmentations as tools save them: folders of masks, tables, channels, and untidy values."""

from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from image_files import (
    ACROSS,
    GREY,
    LEFT,
    RIGHT,
    SHAPE,
    TO_LPS,
    as_read,
    assert_read,
    labels_in,
    oblique,
    save_nifti,
    save_nrrd,
)
from PIL import Image

import hauberk

LABELS = (LEFT + 2 * RIGHT).astype(np.uint8)
REST = LABELS == 0
COUNTS = {1: LEFT.sum(), 2: RIGHT.sum()}


def save_masks(folder, affine=None, **masks):
    folder.mkdir(exist_ok=True)
    for name, mask in masks.items():
        save_nifti(folder / f"{name}.nii.gz", mask, affine)
    return folder


def named(report):
    return {label["label"]: (label["name"], label["voxels"]) for label in report["labels"]}


def table_of(path):
    text = nib.load(path).header.extensions[0].content.rstrip(b"\0")
    return {int(label.get("Key")): label for label in ElementTree.fromstring(text).iter("Label")}


def test_a_folder_of_masks_is_its_label_image(command, real_scan, tmp_path):
    source = real_scan("abdomen/labels.nii.gz")
    image, table = nib.load(source), table_of(source)
    labels = np.asarray(image.dataobj).T[::2, ::2, ::2]
    masks = {entry.text: labels == label for label, entry in table.items()}
    folder = save_masks(tmp_path / "masks", image.affine, **masks)
    assert_read(command, folder, labels, TO_LPS @ image.affine)
    report = command("info", folder)
    assert "warnings" not in report
    assert named(report) == {
        label: (entry.text, (labels == label).sum())
        for label, entry in table.items()
        if (labels == label).any()
    }


def test_masks_that_overlap_stay_whole(command, tmp_path):
    masks = {"liver": LEFT, "spleen": 255 * RIGHT.astype(np.uint8), "my tumour": ACROSS}
    folder = save_masks(tmp_path / "masks", oblique(1), **masks, brain=0 * LABELS, ct=GREY)
    (folder / "statistics.json").write_text("{}")
    Image.new("RGB", (3, 3), "red").save(folder / "preview_total.png")
    expected = {1: ("spleen", 60), 5: ("liver", 80), 118: ("my tumour", 12)}
    report = command("surface", folder, "parts/", "--labels", "all", "--format", "stl")
    assert named(report) == expected
    assert report["warnings"] == [f"{folder}: ct.nii.gz is no mask, and is left out"]
    assert (tmp_path / "parts/118_my tumour.stl").exists()
    command("convert", folder, "all.seg.nrrd")
    layers = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "all.seg.nrrd"))
    for label, mask in {1: RIGHT, 5: LEFT, 118: ACROSS}.items():
        assert np.array_equal((layers == label).any(-1), mask)
    assert named(command("info", "all.seg.nrrd")) == expected


def test_masks_on_different_grids(command, tmp_path):
    folder = save_masks(tmp_path / "masks", oblique(2), rib10=LEFT)
    cropped, coarse = np.eye(4), np.diag([2.0, 2, 2, 1])
    cropped[:3, 3], coarse[:3, 3] = (14, 3, -2), (6.5, 0.5, 0.5)
    save_masks(folder, oblique(2) @ cropped @ np.diag([-1, 1, 1, 1]), rib9=np.ones((2, 2, 3), "u1"))
    save_masks(folder, oblique(2) @ coarse, skin=np.ones((1, 2, 1), "u1"))
    found, affine = as_read(command, folder)
    expected = {1: [(12, 3, -2), (14, 4, -1)], 2: [(1, 2, 1), (4, 6, 4)], 3: [(6, 0, 0), (7, 3, 1)]}
    for label, (least, most) in expected.items():
        indices = np.argwhere(found == label)[:, ::-1]
        places = nib.affines.apply_affine(np.linalg.solve(TO_LPS @ oblique(2), affine), indices)
        np.testing.assert_allclose([places.min(0), places.max(0)], [least, most], atol=1e-3)
        assert len(places) == np.prod(np.subtract(most, least) + 1)


def test_a_mask_that_holds_another_does_not_erase_it(command, tmp_path):
    folder = save_masks(tmp_path / "masks", aorta=LEFT, body=np.ones(SHAPE, bool))
    command("convert", folder, "flat.nii")
    found = dict(named(command("info", "flat.nii")).values())
    assert found == {"aorta": LEFT.sum(), "body": (LEFT == 0).sum()}


def test_folders_with_numbers_and_with_no_masks(command, refusal, tmp_path):
    folder = save_masks(tmp_path / "masks", **{"12_nerve": LEFT, "3-root": RIGHT})
    assert named(command("info", folder)) == {3: ("root", 60), 12: ("nerve", 80)}
    assert "replace an input" in refusal("convert", folder, folder / "3-root.nii.gz", code=2)
    assert "all.nii.gz: holds several labels" in refusal("info", save_masks(folder, all=LABELS))
    assert "no masks" in refusal("info", save_masks(tmp_path / "scans", a=GREY))
    assert "empty" in refusal("info", save_masks(tmp_path / "empty", a=0 * GREY))


def test_a_folder_of_masks_chooses_materials_by_name(command, tmp_path, torso):
    ct, labels = (volume.array for volume in torso)
    affine = np.diag([-4.0, -4, 5, 1])
    masks = {"a cyst": labels < 0, "b cyst": labels < 0, "liver": labels == 5, "rib": labels == 30}
    flags = ["--segmentation", save_masks(tmp_path / "masks", affine, **masks)]
    flags += ["--materials", "totalsegmentator", "--pull-label", "3:3,0,0"]
    report = command("deform", save_nifti(tmp_path / "ct.nii", ct, affine), *flags)
    moved = {label["label"]: label["most_mm"] for label in report["labels"]}
    assert moved == {3: pytest.approx(3, abs=0.1), 4: 0}


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
def test_a_table_reaches_every_output(command, tmp_path, kind):
    image = kind(LABELS.T, np.eye(4))
    text = """<CaretExtension><VolumeInformation><LabelTable><Label Key="0">???</Label>
        <Label Key="1" Red="1" Green="0.5" Blue="0"><![CDATA[Gefäß <a & b>]]></Label>
        <Label Key="2">plain</Label><Label Key="3">absent</Label>
        </LabelTable></VolumeInformation></CaretExtension>"""
    image.header.extensions.append(nib.nifti1.Nifti1Extension(6, b"a comment"))
    image.header.extensions.append(nib.nifti1.Nifti1Extension(0, text.encode()))
    nib.save(image, tmp_path / "a.nii.gz")
    command("convert", "a.nii.gz", "b.seg.nrrd")
    command("convert", "b.seg.nrrd", "c.nii")
    header = sitk.ReadImage(tmp_path / "b.seg.nrrd")
    assert (header["Segment0_Name"], header["Segment0_Color"]) == ("Gefäß <a & b>", "1 0.5 0")
    table = table_of(tmp_path / "c.nii")
    assert {label: entry.text for label, entry in table.items()} == {1: "Gefäß <a & b>", 2: "plain"}
    assert [table[1].get(part) for part in ["Red", "Green", "Blue"]] == ["1", "0.5", "0"]
    report = command("surface", "c.nii", "parts/", "--labels", "all")
    assert [label.get("colour") for label in report["labels"]] == [[1, 0.5, 0], None]
    assert (tmp_path / "parts/2_plain.vtp").exists()
    assert "warnings" not in report


def softened(masks):
    """Probabilities that add up to 1, of which the likeliest is often below a half."""
    weights = np.random.default_rng(1).uniform(1, 1.4, np.shape(masks)) + 0.5 * np.array(masks)
    return (weights / weights.sum(0)).astype(np.float32)


@pytest.mark.parametrize(
    "channels",
    [
        np.uint8([LEFT, RIGHT]),
        np.uint8([REST, LEFT, RIGHT]) * 255,
        np.float32([LEFT, RIGHT, REST]),
        np.int16([2 * RIGHT, LEFT]),
        softened([REST, LEFT, RIGHT]),
        softened([REST, LEFT, RIGHT])[1:],
        np.float32([LEFT, RIGHT]) * 0.5 + 0.4,
    ],
)
def test_a_channel_for_each_class(command, tmp_path, channels):
    assert labels_in(command, save_nifti(tmp_path / "a.nii.gz", channels)) == COUNTS


@pytest.mark.parametrize("form", ["5D", "classes first", "mha", "nrrd", "nrrd last"])
def test_channels_that_overlap_in_every_layout(command, tmp_path, form):
    channels = np.uint8([REST & ~ACROSS, LEFT, RIGHT, ACROSS])
    path = tmp_path / {"5D": "a.nii", "classes first": "a.nii", "mha": "a.mha"}.get(form, "a.nrrd")
    if path.suffix == ".nii":
        save_nifti(path, channels[:, None] if form == "5D" else np.moveaxis(channels, 0, -1))
    elif form == "nrrd last":
        save_nrrd(path, channels, "spacings: 1 1 1 nan")
    else:
        sitk.WriteImage(sitk.GetImageFromArray(np.moveaxis(channels, 0, -1), isVector=True), path)
    expected = {**COUNTS, 3: ACROSS.sum()}
    assert labels_in(command, path) == expected
    assert {
        label["label"]: label["voxels"] for label in command("info", path)["labels"]
    } == expected


def test_label_images_in_time_are_no_channels(command, refusal, tmp_path):
    path = save_nifti(tmp_path / "a.nii", np.stack([LABELS, 3 * LABELS]))
    assert "--phase" in refusal("surface", path, "a.vtp", "--labels", "all")
    assert labels_in(command, path, "--phase", 2) == {3: 80, 6: 60}


@pytest.mark.parametrize(
    ("stored", "greatest"), [(np.int16, 7), (np.int16, 14175), (np.uint8, 117)]
)
def test_labels_that_nibabel_has_scaled(command, tmp_path, stored, greatest):
    labels = np.select([ACROSS, LEFT, RIGHT], [greatest, 1.0, 3.0])
    image = nib.Nifti1Image(labels.T, np.eye(4), dtype=stored)
    nib.save(image, tmp_path / "a.nii")
    assert not np.array_equal(nib.load(tmp_path / "a.nii").get_fdata().T, labels)
    assert labels_in(command, "a.nii") == {n: (labels == n).sum() for n in [1, 3, greatest]}
    assert command("threshold", "a.nii", "m.nii", "--lower", 1)["voxels"] == (labels > 0).sum()


@pytest.mark.parametrize(
    "untidy",
    [
        np.float32(LABELS) * 0.99999 + 1e-6,
        np.where(REST, -1, LABELS.astype(np.int16)),
        np.where(REST, np.nan, LABELS),
        np.where(REST & (GREY > 99), -100.00001, LABELS),
        np.where(REST, -1024, LABELS.astype(np.int16)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*taken as background")
def test_the_command_and_python_take_the_same_values(command, tmp_path, untidy):
    assert labels_in(command, save_nifti(tmp_path / "a.nii", untidy)) == COUNTS
    assert {
        label["label"]: label["voxels"] for label in command("info", "a.nii")["labels"]
    } == COUNTS
    for label, mesh in hauberk.labels(LABELS).items():
        assert np.array_equal(hauberk.labels(untidy)[label].points, mesh.points)
    tidy, other = (
        hauberk.deform(
            np.ones(SHAPE, np.uint8),
            materials="uniform",
            segmentation=labels,
            fix=np.where(RIGHT, labels, labels[0, 0, 0]),
            pull_label={1: (0, 1, 0)},
        )
        for labels in [LABELS, untidy]
    )
    assert np.array_equal(tidy.displacement(), other.displacement())


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (0.75 * LABELS, "is 0.75"),
        (np.select([LEFT, RIGHT, ACROSS], [-1.0, -2.0, 3.0]), "is -2"),
        (np.where(REST, -1000.0, 40), "is -1000"),
    ],
)
def test_values_that_are_no_labels(refusal, tmp_path, values, cause):
    path = save_nifti(tmp_path / "a.nii", values)
    assert cause in refusal("surface", path, "a.vtp", "--labels", "all")
    with pytest.raises(ValueError, match=cause):
        hauberk.labels(values)


def test_hundreds_of_labels(command, tmp_path):
    labels = np.pad(np.arange(1, 513, dtype=np.int16).reshape(8, 8, 8) * 7, 1)
    labels = labels.repeat(3, 0).repeat(3, 1).repeat(3, 2)
    path = save_nifti(tmp_path / "a.nii", labels, TO_LPS)
    assert len(command("info", path)["labels"]) == 512
    flags = ["--materials", "uniform", "--segmentation", path, "--pull-label", "2100:0.5,0.3,0.2"]
    assert len(command("deform", path, *flags, "--image", "b.nii")["labels"]) == 512
    assert np.isin(nib.load(tmp_path / "b.nii").get_fdata(), labels).all()
