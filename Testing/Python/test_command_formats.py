"""The places, units and volumes of image files, against nibabel, SimpleITK, VTK and Pillow."""

import gzip
import struct
import zlib

import h5py
import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from image_files import (
    GREY,
    SHAPE,
    TO_LPS,
    affine_of,
    as_read,
    assert_read,
    oblique,
    save_nifti,
    save_nrrd,
)
from PIL import Image
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

PHASES = np.stack([GREY, GREY[::-1], GREY[:, ::-1]])
DIRECTIONS = "(2,0,0) (0,0,3) (0,-4,0)"
STEPS = np.array([[2.0, 0, 0, 5], [0, 0, -4, 6], [0, 3, 0, 7], [0, 0, 0, 1]])


def scaled(affine, mm):
    return np.diag([mm, mm, mm, 1]) @ affine


def diagonal(*spacing):
    return np.diag([*spacing, 1.0])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("name", "kind"), [("a.nii.gz", nib.Nifti2Image), ("a.img", nib.Nifti2Pair)]
)
def test_nifti_2(command, tmp_path, name, kind, order):
    header = kind.header_class(endianness=order)
    header.set_data_dtype(np.int16)
    nib.save(kind(GREY.T.astype(np.int16), oblique(1), header), tmp_path / name)
    assert_read(command, tmp_path / name, GREY, TO_LPS @ oblique(1))


def test_nifti_2_is_written_only_for_a_long_side(command, tmp_path):
    for length, kind in [(32767, nib.Nifti1Image), (32768, nib.Nifti2Image)]:
        voxels = np.resize(GREY, (2, 2, length))
        command(
            "convert", save_nifti(tmp_path / "a.nii", voxels, oblique(2), nib.Nifti2Image), "b.nii"
        )
        copy = nib.load(tmp_path / "b.nii", mmap=False)
        assert type(copy) is kind
        assert np.array_equal(copy.get_fdata().T, voxels)
        np.testing.assert_allclose(copy.affine, oblique(2), atol=1e-5)


@pytest.mark.parametrize("shear", [1e-5, 3e-4, 5e-3])
def test_a_slight_shear_is_read_and_kept(command, tmp_path, shear):
    affine = oblique(3)
    affine[:3, 2] += shear * affine[:3, 1]
    path = save_nifti(tmp_path / "a.nii", GREY, affine)
    assert_read(command, path, GREY, TO_LPS @ affine)
    command("threshold", path, "mask.nii.gz", "--lower", 9)
    assert np.array_equal(nib.load(tmp_path / "mask.nii.gz").affine, nib.load(path).affine)
    in_itk = sitk.ReadImage(tmp_path / "mask.nii.gz").TransformIndexToPhysicalPoint((3, 2, 1))
    assert np.allclose(in_itk, (TO_LPS @ affine @ [3, 2, 1, 1])[:3], atol=0.05)


def test_a_shear_that_nifti_would_straighten_is_refused(refusal, tmp_path):
    fields = ["space: LPS", "space directions: (1,0,0) (0,1,0) (0,0.008,1)"]
    path = save_nrrd(tmp_path / "a.nrrd", np.resize(GREY, (300, 2, 2)), *fields)
    assert "sheared" in refusal("convert", path, "b.nii")


@pytest.mark.parametrize(
    ("qform_code", "sform_code", "unit"),
    [(1, 4, "mm"), (1, 0, "micron"), (0, 2, "unknown"), (2, 1, "meter")],
)
def test_nifti_outputs_lie_on_their_input(command, tmp_path, qform_code, sform_code, unit):
    per_mm = {"micron": 1e3, "meter": 1e-3}.get(unit, 1)
    image = nib.Nifti1Image(np.pad(np.ones((10, 8, 5), np.uint8), 1), None)
    image.set_qform(scaled(oblique(4, (1, 1.5, -2)), per_mm), qform_code)
    image.set_sform(scaled(oblique(5, (1, 1.5, 2)), per_mm), sform_code)
    image.header.set_xyzt_units(unit)
    nib.save(image, tmp_path / "a.nii")
    source, in_itk = nib.load(tmp_path / "a.nii"), affine_of(sitk.ReadImage(tmp_path / "a.nii"))
    centre = ",".join(map(str, (in_itk @ [5, 5, 3, 1])[:3]))
    outputs = ["image", "label-image", "displacement", "transform", "jacobian"]
    flags = [word for name in outputs for word in (f"--{name}", f"{name}.nii.gz")]
    flags += ["--materials", "uniform", "--segmentation", "a.nii", f"--pull={centre}:-4,5,-6:50"]
    command("deform", "a.nii", *flags)
    command("threshold", "a.nii", "mask.nii.gz", "--lower", 1)

    shifts = []
    for name in [*outputs, "mask"]:
        output = nib.load(tmp_path / f"{name}.nii.gz")
        assert output.header.get_xyzt_units()[0] == unit
        onto = np.linalg.solve(in_itk, affine_of(sitk.ReadImage(output.get_filename())))
        np.testing.assert_allclose(onto, np.round(onto), atol=1e-3)
        shifts.append(np.abs(onto[:3, 3]).max())
        for form in [nib.Nifti1Image.get_qform, nib.Nifti1Image.get_sform]:
            (before, code), (after, kept) = form(source, coded=True), form(output, coded=True)
            assert kept == code
            if code:
                np.testing.assert_allclose(np.linalg.solve(before, after), onto, atol=1e-3)
    assert max(shifts) > 0.5, "no grid has grown"


def test_fields_are_the_same_in_every_format(command, tmp_path):
    save_nifti(tmp_path / "a.nii", np.ones(SHAPE, np.uint8), diagonal(-2, -2, 2))
    names = ["displacement", "transform", "strain"]
    for extension in ["mha", "nrrd", "nii"]:
        flags = [word for name in names for word in (f"--{name}", f"{name}.{extension}")]
        command("deform", "a.nii", "--materials", "uniform", "--pull", "8,8,6:1,2,3", *flags)
    for name in names:
        values = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"{name}.mha"))
        packed = (tmp_path / f"{name}.nrrd").read_bytes().split(b"\n\n", 1)[1]
        assert gzip.decompress(packed) == values.tobytes()
        stored = {"transform": values[..., :3] * [-1, -1, 1], "displacement": values}.get(name)
        stored = values[..., [0, 1, 3, 2, 4, 5]] if stored is None else stored
        found = nib.load(tmp_path / f"{name}.nii").get_fdata()[:, :, :, 0]
        assert np.array_equal(found.transpose(2, 1, 0, 3), stored)


@pytest.mark.parametrize(
    ("name", "pixel"), [("a.mgz", np.uint8), ("b.mgh", np.int16), ("C.MGZ", np.float32)]
)
def test_mgh(command, refusal, tmp_path, name, pixel):
    affine = oblique(6, (1, -1.5, 2))
    path = save_nifti(tmp_path / name.lower(), GREY.astype(pixel), affine, nib.MGHImage)
    path = path.rename(tmp_path / name)
    assert_read(command, path, GREY, TO_LPS @ affine)
    path.write_bytes(path.read_bytes()[:600])
    assert "truncated" in refusal("info", path)


@pytest.mark.parametrize(("unit", "mm"), [("mm", 1), ("um", 1e-3)])
def test_minc_is_ras(command, tmp_path, unit, mm):
    cosines = oblique(7, (1, 1, 1))[:3, :3]
    with h5py.File(tmp_path / "a.mnc", "w") as file:
        file.create_group("minc-2.0/info")
        for axis, name in enumerate(["xspace", "yspace", "zspace"]):
            file.create_dataset(f"minc-2.0/dimensions/{name}", (), "i4").attrs.update(
                length=np.int32(SHAPE[2 - axis]),
                start=10.0 * axis - 7,
                step=axis + 0.5,
                direction_cosines=cosines[:, axis],
                spacing=np.bytes_("regular__"),
                units=np.bytes_(unit),
            )
        group = file.create_group("minc-2.0/image/0")
        group["image"], group["image-min"], group["image-max"] = GREY.astype("f4"), 0.0, 255.0
        group["image"].attrs.update(
            dimorder=np.bytes_("zspace,yspace,xspace"), valid_range=[0.0, 255]
        )
    affine = nib.load(tmp_path / "a.mnc").affine[:, [2, 1, 0, 3]]
    assert_read(command, tmp_path / "a.mnc", GREY, scaled(TO_LPS @ affine, mm))


@pytest.mark.parametrize(
    ("space", "signs", "unit", "mm"),
    [
        ("LPS", (1, 1, 1), "microns", 1e-3),
        ("RAS", (-1, -1, 1), "µm", 1e-3),
        ("LAS", (1, -1, 1), "cm", 10),
        ("scanner-xyz", (1, 1, 1), "m", 1e3),
    ],
)
def test_nrrd_spaces_and_units(command, tmp_path, space, signs, unit, mm):
    fields = [f"space: {space}", f"space directions: {DIRECTIONS}", "space origin: (5,6,7)"]
    path = save_nrrd(tmp_path / "a.nrrd", GREY, *fields, "space units:" + f' "{unit}"' * 3)
    assert_read(command, path, GREY, scaled(diagonal(*signs) @ STEPS, mm))


def test_units_of_other_headers(command, refusal, tmp_path):
    path = save_nrrd(tmp_path / "a.nrrd", GREY, "spacings: 2 3 4", 'units: "nm" "um" "mm"')
    assert_read(command, path, GREY, diagonal(2e-6, 3e-3, 4))
    save_nrrd(path, GREY, "spacings: 2 3 4", 'units: "ell" "ell" "ell"')
    assert '"ell"' in refusal("info", path)

    lines = ["NDims = 3", "DimSize = 12 10 7", "ElementSpacing = 2 3 4", "DistanceUnits = um"]
    lines += ["BinaryData = True", "ElementType = MET_UCHAR", "ElementDataFile = LOCAL", ""]
    (tmp_path / "a.mha").write_bytes("\n".join(lines).encode() + GREY.tobytes())
    assert_read(command, tmp_path / "a.mha", GREY, diagonal(2e-3, 3e-3, 4e-3))
    (tmp_path / "a.mha").write_bytes("\n".join(lines[:2] + lines[4:]).encode() + GREY.tobytes())
    assert command("info", "a.mha")["spacing"] is None

    image = sitk.GetImageFromArray(GREY.astype(np.float32))
    image.SetSpacing((2, 3, 4))
    sitk.WriteImage(image, tmp_path / "a.mrc")
    np.testing.assert_allclose(command("info", "a.mrc")["spacing"], [2e-7, 3e-7, 4e-7])


def save_pages(path, pages, description, resolution=None):
    first, *others = map(Image.fromarray, pages.reshape(-1, *pages.shape[-2:]))
    tags = {270: description.encode(), **(resolution or {})}
    first.save(path, save_all=True, append_images=others, tiffinfo=tags)
    return path


def test_tiff_descriptions(command, tmp_path):
    text = "ImageJ=1.54f\nimages=21\nchannels=3\nslices=7\nunit=\\u00B5m\nspacing=8\n"
    path = save_pages(
        tmp_path / "a.tif", PHASES.swapaxes(0, 1), text, {282: 0.5, 283: 0.25, 296: 1}
    )
    assert_read(command, path, PHASES[1], diagonal(2e-3, 4e-3, 8e-3), "--phase", 2)
    text = """<?xml version="1.0" encoding="UTF-8"?><OME><Image><Pixels DimensionOrder="XYZCT"
        SizeZ="7" SizeC="1" SizeT="3" PhysicalSizeX="2" PhysicalSizeY="3" PhysicalSizeYUnit="µm"
        PhysicalSizeZ="4" PhysicalSizeZUnit="mm"/></Image></OME>"""
    save_pages(path, PHASES, text)
    assert_read(command, path, PHASES[2], diagonal(2e-3, 3e-3, 4), "--phase", 3)
    save_pages(path, GREY, "", {282: 500, 283: 250, 296: 3})
    assert command("info", path)["spacing"] == [0.02, 0.04, None]
    save_pages(path, GREY, "", {282: 72, 283: 72, 296: 2})
    assert command("info", path)["spacing"] is None


def test_a_png_states_a_scale_but_its_dpi_is_none(command, tmp_path):
    Image.fromarray(GREY[0]).save(path := tmp_path / "a.png", dpi=(96, 96))
    assert command("info", path)["spacing"] is None
    chunk, whole = b"sCAL\x010.00002\x000.00003", path.read_bytes()
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    path.write_bytes(whole[:33] + chunk + whole[33:])
    assert command("info", path)["spacing"][:2] == pytest.approx([0.02, 0.03])


def test_nothing_is_measured_without_a_spacing(command, refusal, tmp_path):
    path = save_nrrd(tmp_path / "a.nrrd", (GREY > 99).astype(np.uint8))
    info = command("info", path)
    assert info["spacing"] is None
    assert info["labels"] == [{"label": 1, "voxels": (GREY > 99).sum()}]
    assert "--spacing" in refusal("surface", path, "a.stl", "--iso", 0.5)
    assert "--spacing" in refusal("threshold", path, "b.nrrd", "--lower", 1, "--min-size", 1)
    assert "--spacing" in refusal("threshold", path, "b.mha", "--lower", 1)
    for mask in ["b.nrrd", "b.nii"]:
        assert "mask_ml" not in command("threshold", path, mask, "--lower", 1)
        assert command("info", mask)["spacing"] is None
    report = command("threshold", path, "b.nrrd", "--lower", 1, "--spacing", "1,2,3")
    assert report["mask_ml"] == pytest.approx(0.006 * (GREY > 99).sum())
    assert command("info", "b.nrrd", "--spacing", "1,2,3")["spacing"] == [1, 2, 3]
    assert "1, 2, 3 mm" in refusal("info", "b.nrrd", "--spacing", 2, code=2)


def save_phases(folder, form):
    if form in ("nii.gz", "mgz"):
        kind = nib.MGHImage if form == "mgz" else nib.Nifti1Image
        return save_nifti(folder / f"a.{form}", PHASES, TO_LPS @ STEPS, kind)
    if form == "mha":
        image = sitk.GetImageFromArray(GREY)
        image.SetSpacing((2, 3, 4))
        image.SetOrigin((5, 6, 7))
        image.SetDirection((STEPS[:3, :3] / [2, 3, 4]).ravel())
        volumes = [sitk.GetImageFromArray(phase) for phase in PHASES]
        for volume in volumes:
            volume.CopyInformation(image)
        sitk.WriteImage(sitk.JoinSeries(volumes), folder / "a.mha")
        return folder / "a.mha"
    voxels, kinds, directions = {
        "first": (np.moveaxis(PHASES, 0, -1), "list domain domain domain", f"none {DIRECTIONS}"),
        "last": (PHASES, "space space space time", f"{DIRECTIONS} none"),
    }[form]
    fields = ["space: LPS", f"kinds: {kinds}", f"space directions: {directions}"]
    return save_nrrd(folder / "a.nrrd", voxels, *fields, "space origin: (5,6,7)")


@pytest.mark.parametrize("form", ["nii.gz", "mgz", "mha", "first", "last"])
def test_one_of_several_volumes_must_be_chosen(command, refusal, tmp_path, form):
    path = save_phases(tmp_path, form)
    assert "--phase, from 1 to 3" in refusal("surface", path, "a.stl", "--iso", 9)
    assert "3 volumes" in refusal("info", path, "--phase", 4, code=2)
    for phase in [2, 3]:
        assert_read(command, path, PHASES[phase - 1], STEPS, "--phase", phase)


def test_a_phase_or_a_series_that_is_not_there(refusal, tmp_path):
    path = save_nifti(tmp_path / "a.nii", GREY)
    assert "--phase" in refusal("info", path, "--phase", 1, code=2)
    assert "--series" in refusal("info", path, "--series", 1, code=2)


@pytest.mark.parametrize(
    ("by_cell", "mode"), [(False, "Appended"), (True, "Binary"), (False, "Ascii")]
)
def test_vti(command, refusal, tmp_path, by_cell, mode):
    image = vtkImageData()
    image.SetExtent(3, 14 + by_cell, -2, 7 + by_cell, 5, 11 + by_cell)
    image.SetOrigin(5, 6, 7)
    image.SetSpacing(0.5, 2, 3)
    image.SetDirectionMatrix(oblique(8, (1, 1, 1))[:3, :3].ravel())
    values = numpy_to_vtk(GREY.ravel().astype(np.int16), deep=True)
    values.SetName("density")
    (image.GetCellData() if by_cell else image.GetPointData()).AddArray(values)
    writer = vtkXMLImageDataWriter()
    writer.SetInputData(image)
    writer.SetFileName(str(path := tmp_path / "a.vti"))
    writer.SetDataMode(getattr(writer, mode))
    writer.Write()
    affine = np.reshape(image.GetIndexToPhysicalMatrix().GetData(), (4, 4))
    affine[:, 3] = affine @ [*(np.array([3, -2, 5]) + by_cell / 2), 1]
    assert_read(command, path, GREY, affine)
    whole = path.read_bytes()
    path.write_bytes(whole[: 3 * len(whole) // 4])
    assert "truncated" in refusal("info", path)
    path.write_bytes(whole.replace(b'Extent="3 ', b'Extent="-300000000 '))
    assert "fewer voxels" in refusal("info", path)


def save_slices(folder, name, mode="L", voxels=GREY, **options):
    folder.mkdir(exist_ok=True)
    for number, pixels in enumerate(voxels, 8):
        picture = Image.fromarray(pixels)
        (picture.convert(mode) if mode else picture).save(folder / name.format(number), **options)
    return folder


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("s{}.png", "L"),
        ("Scan 2_{:04}_8bit.PNG", "RGBA"),
        ("{}0.png", "P"),
        ("s{}.tif", "RGB"),
        ("s{}.TIF", "P"),
        ("s{}.tiff", None),
        ("rec{:04}.bmp", "L"),
    ],
)
def test_a_folder_of_slices(command, tmp_path, name, mode):
    voxels = GREY if mode else GREY.astype(np.uint16) * 200
    folder = save_slices(tmp_path / "stack", name, mode, voxels)
    (folder / "scan.log").write_text("settings")
    (folder / f"._{name.format(3)}").write_text("a Mac's")
    Image.new("RGB", (3, 3), "red").save(folder / "preview.png")
    assert command("info", folder)["spacing"] is None
    assert_read(command, folder, voxels, diagonal(0.02, 0.02, 0.05), "--spacing", "0.02,0.02,0.05")


def test_slices_as_jpeg_and_as_a_palette_of_labels(command, refusal, tmp_path):
    folder = save_slices(tmp_path / "jpeg", "{}.jpg", "RGB", quality=95)
    expected = [Image.open(folder / f"{number}.jpg").convert("L") for number in range(8, 15)]
    found, _ = as_read(command, folder, "--spacing", 1)
    assert np.abs(found - np.array(expected, int)).max() <= 1
    (folder / "9.jpg").write_bytes((folder / "9.jpg").read_bytes()[:-20])
    assert "9.jpg: is truncated" in refusal("info", folder)
    (folder := tmp_path / "labels").mkdir()
    for number, pixels in enumerate(GREY % 3):
        picture = Image.fromarray(pixels)
        picture.putpalette([0, 0, 0, 255, 0, 0, 255, 255, 255])
        picture.save(folder / f"{number}.png")
    assert_read(command, folder, GREY % 3, np.eye(4), "--spacing", 1)


def test_slices_that_make_no_volume(refusal, tmp_path):
    folder = save_slices(tmp_path / "stack", "s{}.png")
    assert "--spacing" in refusal("surface", folder, "a.stl", "--iso", 9)
    Image.new("RGB", (12, 10), "red").save(folder / "s10.png")
    assert "s10.png: is in colours" in refusal("info", folder)
    Image.new("L", (12, 11)).save(folder / "s10.png")
    assert "s10.png differs" in refusal("info", folder)
    (folder / "s10.png").unlink()
    assert "missing between s9.png and s11.png" in refusal("info", folder)
    assert "two sets" in refusal("info", save_slices(folder, "mask{}.png"))


def test_a_sound_file_is_never_called_truncated(refusal, tmp_path):
    with h5py.File(tmp_path / "table.h5", "w") as file:
        file["rows"] = GREY
    (tmp_path / "old.mnc").write_bytes(b"CDF\1" + bytes(28))
    (tmp_path / "notes.txt").write_text("no image")
    (tmp_path / "page.nii.gz").write_bytes(gzip.compress(b"<html>Not found</html>"))
    (tmp_path / "mesh.vtk").write_text(
        "# vtk DataFile Version 3.0\nt\nASCII\nDATASET POLYDATA\nPOINTS 1 float\n0 0 0\n"
    )
    Image.fromarray(GREY[0]).save(tmp_path / "a.gif")
    Image.fromarray(GREY[0]).convert("LA").save(tmp_path / "alpha.tif")
    save_nifti(tmp_path / "complex.nii", GREY.astype(np.complex64))
    save_nifti(tmp_path / "both.nii", np.stack([PHASES, PHASES]))
    for path in list(tmp_path.iterdir()):
        assert "truncated" not in refusal("info", path)


def test_a_false_nifti_2_is_refused_before_it_is_allocated(refusal, tmp_path):
    header = bytearray(save_nifti(tmp_path / "a.nii", GREY, kind=nib.Nifti2Image).read_bytes())
    struct.pack_into("<3q", header, 24, *[2**31 - 1] * 3)
    (tmp_path / "a.nii").write_bytes(header)
    assert "fewer voxels" in refusal("info", "a.nii")
