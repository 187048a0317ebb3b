"""Folders, discs and zips of DICOM files, whole and damaged."""

import json
import os
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from built import limited
from dicom_files import Scan, call, info, item, noise, picture, refusal, save, stack
from pydicom import uid
from pydicom.fileset import FileSet

SECOND = {"SeriesInstanceUID": "1.9.7", "SeriesNumber": 7, "SeriesDescription": "late"}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(folder, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("a.zip", "w", method) as archive:
        for path in sorted(Path(folder).rglob("*")):
            archive.write(path)
    return "a.zip"


def test_a_slice_stands_for_its_series():
    first = save(stack(noise()))[3]
    second = save(stack(noise(seed=1), **SECOND), prefix="B")[0]
    Scan(first).check(noise())
    Scan(second).check(noise(seed=1))
    assert "no series 7" in refusal(first, "--series", 7)
    assert info(shutil.copy(first, "alone.dcm"))["size"] == [14, 10, 1]
    assert "no phase 2" in refusal("alone.dcm", "--phase", 2)


@pytest.mark.parametrize("study", ["1.9.1", lambda k: uid.generate_uid()])
def test_each_slice_may_have_its_own_series_uid(study):
    own = {"SeriesInstanceUID": lambda k: uid.generate_uid(), "StudyInstanceUID": study}
    first = save(stack(noise(), **own))[0]
    Scan().check(noise())
    save(stack(noise(seed=1), **own, SeriesNumber=7), prefix="B")
    assert "2 DICOM series" in refusal("ct")
    Scan("ct", "--series", 7).check(noise(seed=1))
    Scan(first).check(noise())


def test_series_that_abut_are_not_merged():
    save(stack(noise()) + stack(noise(), 15 + 2 * np.arange(6), SeriesInstanceUID="1.9.8"))
    assert "2 DICOM series" in refusal("ct")


def test_a_disc_is_read_by_its_index_its_folder_or_its_zip():
    disc = FileSet()
    needed = {"StudyDate": "20200101", "StudyTime": "10", "StudyID": "1"}
    for file in stack(noise(), **needed) + stack(noise(seed=1), **needed, **SECOND):
        disc.add(file)
    disc.write("cd")
    for path in ("cd", "cd/DICOMDIR", zipped("cd")):
        assert "7 (CT late, 6 files" in refusal(path)
        Scan(path, "--series", 7).check(noise(seed=1))

    for path in sorted(Path("cd").glob("*/**/*"), reverse=True):
        path.rename(path.with_name(path.name.lower()))
    Scan("cd/DICOMDIR", "--series", 2).check(noise())
    min(Path("cd").rglob("im*")).unlink()  # at an end, where no gap shows
    for path in ("cd", "cd/DICOMDIR"):
        assert "missing" in refusal(path, "--series", 2)
    Scan("cd", "--series", 7).check(noise(seed=1))
    assert "none of the files" in refusal(shutil.copy("cd/DICOMDIR", "."))


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless]
)
def test_a_zip_is_read_in_place(syntax):
    files = stack(noise())
    for file in files:
        if syntax.is_compressed:
            file.compress(syntax)
        file.file_meta.TransferSyntaxUID = syntax
    paths = save(files, "Müller/a/b")
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in paths[1:]:
            archive.write(path)
        archive.writestr("../escaped", paths[0].read_bytes())
        archive.writestr("__MACOSX/a/._IM0", bytes(128) + b"DICM")
        archive.writestr("viewer.exe", bytes(1000))
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, str(paths[1].absolute()))
    shutil.rmtree("Müller")
    Scan("a.zip").check(noise())
    assert sorted(os.listdir()) == ["a.zip", "read.nrrd"]
    assert not Path("../escaped").exists()


def test_contours_beside_a_scan_are_read_only_as_labels():
    square = [[1.4, 2.3], [4.4, 2.3], [4.4, 4.3], [1.4, 4.3]]  # about 4 by 4 pixels
    contours = [
        item(
            ContourGeometricType="CLOSED_PLANAR", ContourData=[n for at in square for n in [*at, z]]
        )
        for z in (5, 7)
    ]
    structures = picture(
        noise()[0],
        **dict.fromkeys(["PixelData", "Rows", "Columns"]),
        **SECOND,
        SOPClassUID=uid.RTStructureSetStorage,
        StructureSetROISequence=[item(ROINumber=1, ROIName="GTV")],
        ROIContourSequence=[item(ReferencedROINumber=1, ContourSequence=contours)],
    )
    save([structures, *stack(noise())])
    Scan().check(noise())
    done = call("surface", zipped("ct"), "a.vtp", "--labels", "all")
    assert [label["voxels"] for label in json.loads(done.stdout)["labels"]] == [32]


def test_a_damaged_zip_is_refused():
    save(stack(voxels := noise(size=(300, 300))))
    whole = Path(zipped("ct", zipfile.ZIP_STORED)).read_bytes()
    Path("a.zip").write_bytes(whole[: len(whole) // 2])
    assert "truncated" in refusal("a.zip")
    Path("a.zip").write_bytes(whole.replace(voxels[2, 280].tobytes(), voxels[2, 281].tobytes()))
    assert "damaged" in refusal("a.zip")


def test_a_zip_of_other_things_says_what_it_holds():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("a.stl", "solid")
        archive.writestr("b.STL", "solid")
    assert "2 .stl files" in refusal("a.zip")


def test_a_zip_gets_no_memory_for_what_it_only_claims():
    save(stack(noise()))
    whole = bytearray(Path(zipped("ct")).read_bytes())
    struct.pack_into("<I", whole, whole.find(b"PK\3\4") + 22, 4_000_000_000)
    struct.pack_into("<I", whole, whole.find(b"PK\1\2") + 24, 4_000_000_000)
    Path("a.zip").write_bytes(whole)
    assert "claims" in refusal("a.zip", **limited("RLIMIT_DATA", 1 << 29))


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.RLELossless])
def test_a_file_that_is_cut_anywhere_is_refused(syntax):
    file = picture(noise()[0])
    if syntax.is_compressed:
        file.compress(syntax)
    file.file_meta.TransferSyntaxUID = syntax
    path = save([file])[0]
    whole = path.read_bytes()
    for length in [*range(132, len(whole), 131), len(whole) - 1]:
        path.write_bytes(whole[:length])
        message = refusal(path)
        assert "truncated" in message or "no image" in message


@pytest.mark.parametrize("tag", [b"\2\0\1\0OB", b"\x42\0\x11\0OB", b"\xe0\x7f\x10\0OW"])
def test_a_false_length_gets_no_memory(tag):
    path = save([picture(noise()[0], EncapsulatedDocument=b"ab")])[0]
    whole = bytearray(path.read_bytes())
    struct.pack_into("<I", whole, whole.find(tag) + 8, 2_000_000_000)
    path.write_bytes(whole)
    assert "truncated or damaged" in refusal(path, **limited("RLIMIT_DATA", 1 << 29))


@pytest.mark.parametrize("implicit", [False, True])
def test_a_data_set_needs_no_true_meta_group(implicit):
    def parts(file, implicit):
        file.file_meta.TransferSyntaxUID = "1.2.840.10008.1.2" + ("" if implicit else ".1")
        whole = save([file], "made")[0].read_bytes()
        end = 144 + struct.unpack_from("<I", whole, 140)[0]
        return whole[:end], whole[end:]

    for k, (file, path) in enumerate(zip(files := stack(noise()), save(files), strict=True)):
        meta, elements = parts(file, implicit)
        start = [b"", meta[132:], parts(file, not implicit)[0]][k % 3]
        path.write_bytes(start + elements)
    Scan().check(noise())
    Path("zeros").write_bytes(meta + bytes(100_000))
    assert "damaged" in refusal("zeros")


def test_a_sound_file_is_never_called_truncated():
    no_pixels = dict.fromkeys(["PixelData", "Rows", "Columns"])
    report = picture(noise()[0], SOPClassUID=uid.BasicTextSRStorage, Modality="SR", **no_pixels)
    assert "no image (SR)" in refusal(save([report])[0])
    for syntax in (uid.MPEG2MPML, "1.2.840.10008.1.2.4.999"):
        file = picture(noise()[0])
        file.compress(uid.RLELossless)
        path = save([file])[0]
        known, other = (text.encode().ljust(24, b"\0") for text in (uid.RLELossless, syntax))
        path.write_bytes(path.read_bytes().replace(b"\x14\0" + known[:20], b"\x18\0" + other))
        assert f"transfer syntax {syntax}," in refusal(path)


def test_a_copy_may_have_a_new_uid():
    save(stack(noise()), "cd/a")
    save(stack(noise()), "cd/b")
    Scan("cd").check(noise(), warning="6 files were left out")


def test_the_number_of_threads_changes_nothing():
    save(stack(noise(), [0, 1, 2, 5, 8, 11], ImageOrientationPatient=[1, 0, 0, 0, 0.8, 0.6]))
    for threads in (1, 5):
        assert (
            call("convert", zipped("ct"), f"{threads}.nrrd", "--threads", threads).returncode == 0
        )
    assert Path("1.nrrd").read_bytes() == Path("5.nrrd").read_bytes()
