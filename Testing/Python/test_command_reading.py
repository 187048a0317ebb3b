"""Voxels that are read in pieces and on several threads, streams of gzip and zlib, and the
libraries that a job loads."""

import gzip
import os
import struct
import sys
import zipfile
import zlib

import dicom_files as dicom
import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from built import limited
from image_files import GREY, TO_LPS, assert_read, oblique, save_nifti
from pydicom.encaps import encapsulate, generate_frames
from pydicom.uid import DeflatedExplicitVRLittleEndian, RLELossless

LONG = (71, 251, 257)  # more than two of the reader's pieces, and no multiple of one


def read(command, path, *flags):
    command("convert", path, "read.nii", *flags)
    return np.asarray(nib.load(path.parent / "read.nii", mmap=False).dataobj).T


def nifti_bytes(voxels, slope=1, intercept=0):
    header = nib.Nifti1Header(endianness=">" if voxels.dtype.byteorder == ">" else "<")
    header.set_data_shape(voxels.shape[::-1])
    header.set_data_dtype(voxels.dtype)
    header["scl_slope"], header["scl_inter"], header["vox_offset"] = slope, intercept, 352
    return header.binaryblock + bytes(4) + voxels.tobytes()


def file_of(name, voxels, pack):
    """The bytes of a file of shorts, whose stream `pack` makes."""
    sizes = " ".join(map(str, voxels.shape[::-1]))
    is_big = voxels.dtype.byteorder == ">"
    if name.endswith(".nii.gz"):
        return pack(nifti_bytes(voxels))
    if name.endswith(".nrrd"):
        lines = ["NRRD0004", "type: short", "dimension: 3", f"sizes: {sizes}", "spacings: 1 1 1"]
        lines += [f"endian: {'big' if is_big else 'little'}"]
        lines += [f"encoding: {'gzip' if pack else 'raw'}", ""]
    else:
        lines = ["ObjectType = Image", "NDims = 3", f"DimSize = {sizes}", "ElementSpacing = 1 1 1"]
        lines += ["BinaryData = True", f"BinaryDataByteOrderMSB = {is_big}"]
        lines += [f"CompressedData = {bool(pack)}", "ElementType = MET_SHORT"]
        lines += ["ElementDataFile = LOCAL"]
    return "\n".join([*lines, ""]).encode() + (pack or bytes)(voxels.tobytes())


def quick_gzip(data):
    return gzip.compress(data, 1)


@pytest.fixture(scope="module")
def ramp():
    """No run of it is like another."""
    return (np.arange(np.prod(LONG)) // 7 % 30011 - 900).reshape(LONG)


@pytest.mark.parametrize("pack", [bytes, quick_gzip])
@pytest.mark.parametrize(
    ("kind", "slope", "threads"), [("<i2", 1, 1), (">i2", 2.5, 3), (">f4", 3, 2), (">i8", 2, 1)]
)
def test_nifti_is_swapped_and_scaled_in_every_piece(
    command, tmp_path, ramp, pack, kind, slope, threads
):
    path = tmp_path / ("a.nii" if pack is bytes else "a.nii.gz")
    path.write_bytes(pack(nifti_bytes(ramp.astype(kind), slope, 1 - slope)))
    assert np.array_equal(read(command, path, "--threads", threads), ramp * slope + 1 - slope)


@pytest.mark.parametrize(
    ("name", "pack"),
    [("a.nrrd", None), ("a.nrrd", quick_gzip), ("a.mha", None), ("a.mha", zlib.compress)],
)
def test_big_endian_voxels_follow_a_text_header(command, tmp_path, ramp, name, pack):
    (tmp_path / name).write_bytes(file_of(name, ramp.astype(">i2"), pack))
    assert np.array_equal(read(command, tmp_path / name), ramp)


def test_metaimage_may_put_its_voxels_at_the_end_of_a_file(command, tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(GREY), tmp_path / "a.mhd")
    text = (tmp_path / "a.mhd").read_text().replace("ElementType", "HeaderSize = -1\nElementType")
    (tmp_path / "a.mhd").write_text(text)
    (tmp_path / "a.raw").write_bytes(b"a scanner's header" + GREY.tobytes())
    assert np.array_equal(read(command, tmp_path / "a.mhd"), GREY)


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
@pytest.mark.parametrize("form", ["qform", "sform"])
def test_either_nifti_header_may_be_big_endian(command, tmp_path, kind, form):
    image = kind(GREY.T.astype(">i2"), None, kind.header_class(endianness=">"))
    getattr(image, f"set_{form}")(oblique(1), 1)
    image.header.set_zooms((0.8, 1.5, 2.5))
    nib.save(image, tmp_path / "a.nii.gz")
    assert_read(command, tmp_path / "a.nii.gz", GREY, TO_LPS @ oblique(1))


def in_members(data):
    return b"".join(map(quick_gzip, [data[:100], b"", data[100:70001], data[70001:]]))


def with_long_header(data):
    """With an extra field, a name, a comment and a checksum, over several blocks."""
    start = b"\x1f\x8b\x08\x1e" + bytes(6) + struct.pack("<H", 9000) + bytes(9000)
    start += b"n" * 20000 + b"\0" + b"c" * 40000 + b"\0"
    return start + struct.pack("<H", zlib.crc32(start) & 0xFFFF) + quick_gzip(data)[10:]


@pytest.fixture(params=[1000, 2], ids=["noise", "sparse"])
def shorts(request):
    """The sparse ones shrink so far that their stream is measured first."""
    return np.random.default_rng(1).integers(0, request.param, (20, 90, 100)).astype("<i2")


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd"])
def test_gzip_may_have_members_padding_and_more_than_voxels(command, tmp_path, shorts, name):
    for pack in (
        in_members,
        with_long_header,
        lambda data: quick_gzip(data) + bytes(700),
        lambda data: in_members(data) + b"not gzip",
        lambda data: quick_gzip(data + bytes(300000)),
    ):
        (tmp_path / name).write_bytes(file_of(name, shorts, pack))
        assert np.array_equal(read(command, tmp_path / name), shorts)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


@pytest.mark.parametrize(
    ("name", "pack"), [("a.nii.gz", quick_gzip), ("a.nrrd", in_members), ("a.mha", zlib.compress)]
)
def test_a_cut_or_spoilt_stream_is_refused(refusal, tmp_path, shorts, name, pack):
    whole = file_of(name, shorts, pack)
    half = len(whole) // 2
    for spoilt in (
        whole[:half],
        whole[:half] + bytes(len(whole) - half),
        whole[:-1],
        flipped(whole, half),
        flipped(whole, -3 if pack is zlib.compress else -6),  # in the checksum
        file_of(name, shorts, lambda data: pack(data[:-1])),
        file_of(name, shorts, lambda data: flipped(pack(data + bytes(99)), -5)),
    ):
        (tmp_path / name).write_bytes(spoilt)
        assert "truncated or damaged" in refusal("info", name)


@pytest.mark.parametrize("name", ["a.mgz", "a.gipl.gz"])
def test_rarer_formats_refuse_a_whole_stream_that_is_short(command, refusal, tmp_path, name):
    voxels, path = dicom.noise(), tmp_path / name
    if name == "a.mgz":
        nib.save(nib.MGHImage(voxels.T, np.eye(4)), path)
    else:
        sitk.WriteImage(sitk.GetImageFromArray(voxels), path)
    assert np.array_equal(read(command, path), voxels)
    path.write_bytes(quick_gzip(gzip.decompress(path.read_bytes())[:1500]))
    assert "fewer voxels" in refusal("info", name)


def test_a_card_that_starts_during_the_reading_is_refused_by_its_flag(refusal, tmp_path, ramp):
    save_nifti(tmp_path / "a.nii", ramp.astype(np.int16))
    message = refusal("convert", "a.nii", "b.nii", "--device", "cuda:99")
    assert message.startswith("hauberk: --device cuda")
    assert not (tmp_path / "b.nii").exists()


def test_threads_share_a_dicom_file_of_many_frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    voxels = dicom.noise(70, size=(384, 384))
    (path,) = dicom.save([dicom.picture(voxels)])
    dicom.Scan(path, "--threads", 3).check(voxels)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
def test_rle_has_runs_of_either_kind_and_is_refused_when_they_end_early_or_late(
    tmp_path, monkeypatch, dtype
):
    monkeypatch.chdir(tmp_path)
    voxels = dicom.noise(3, dtype=dtype, size=(9, 301))
    voxels[:, ::2, 20:] = 77
    file = dicom.picture(voxels)
    file.compress(RLELossless)
    (path,) = dicom.save([file])
    dicom.Scan(path).check(voxels)
    frames = list(generate_frames(file.PixelData, number_of_frames=3))
    one = frames[1]
    end = one.rindex(bytes([257 - 25, 77]))  # the last run, of 25
    longer = one[:end] + bytes([257 - 26]) + one[end + 1 :]
    for spoilt in (one[:-6], one[:4] + b"\xff" * 4 + one[8:], longer):
        file.PixelData = encapsulate([frames[0], spoilt, frames[2]])
        assert "cannot be decoded" in dicom.refusal(*dicom.save([file]))


@pytest.mark.parametrize("zipped", [False, True])
def test_packed_dicom_that_ends_early_gets_no_room(tmp_path, monkeypatch, zipped):
    """What it claims is within the cap on memory, but cannot be allocated under it."""
    monkeypatch.chdir(tmp_path)
    pixels = np.random.default_rng(1).integers(0, 1 << 15, (1, 1024, 1024), np.int16)
    claimed = 500 * pixels.nbytes
    file = dicom.picture(pixels, NumberOfFrames=500)
    if not zipped:
        file.file_meta.TransferSyntaxUID = DeflatedExplicitVRLittleEndian
    (path,) = dicom.save([file])
    data = path.read_bytes()
    start = 0 if zipped else 144 + struct.unpack("<I", data[140:144])[0]
    body = bytearray(data if zipped else zlib.decompress(data[start:], -15))
    struct.pack_into("<I", body, len(body) - pixels.nbytes - 4, claimed)
    if zipped:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("IM0", body)
            archive.filelist[0].file_size += claimed
        data = bytearray(path.read_bytes())
        struct.pack_into("<I", data, 22, len(body) + claimed)  # the entry's own header
        path.write_bytes(data)
    else:
        path.write_bytes(data[:start] + zlib.compress(body, 1, -15))
    assert "damaged" in dicom.refusal(path, **limited("RLIMIT_AS", 1 << 30))


@pytest.mark.skipif(sys.platform != "linux", reason="it asks the GNU loader")
def test_common_jobs_load_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dicom.save(dicom.stack(dicom.noise()))
    save_nifti("a.nii.gz", GREY)
    sitk.WriteImage(sitk.GetImageFromArray(GREY), "a.nrrd")

    def heavy_for(*words):
        done = dicom.call(*words, env=os.environ | {"LD_DEBUG": "files"})
        assert done.returncode == 0
        names = (
            "libhdf5",
            "libarchive",
            "libvtkIO",
            "libvtkFilters",
            "libvtkRendering",
            "gdcmMSFF",
        )
        return {name for name in (*names, "libvtkCommon") if name in done.stderr}

    assert not heavy_for("info")
    for scan in ("ct", "a.nii.gz", "a.nrrd"):
        assert heavy_for("surface", scan, "a.stl", "--iso", 100) == {"libvtkCommon"}
        assert not heavy_for("threshold", scan, "mask.nii.gz", "--lower", 100)
    assert "gdcmMSFF" in heavy_for("convert", "ct", "series/")
