"""Files of many frames, and how stored numbers become values."""

import io

import numpy as np
import PIL.Image
import pydicom
import pytest
from dicom_files import AXIAL, SPACING, Scan, info, item, noise, picture, refusal, save, stack
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames

NO_PLANE = dict.fromkeys(["ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"])


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def enhanced(voxels, places, groups=lambda k: {}, shared=None, **tags):
    each = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[1, 2, 3 + 2 * place])], **groups(k))
        for k, place in enumerate(places)
    ]
    for_all = item(
        PixelMeasuresSequence=[item(PixelSpacing=list(SPACING[::-1]), SliceThickness=3)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)],
        **shared or {},
    )
    usual = {
        "SOPClassUID": uid.EnhancedCTImageStorage,
        "SharedFunctionalGroupsSequence": [for_all],
        "PerFrameFunctionalGroupsSequence": each,
    }
    return picture(voxels, **NO_PLANE | usual | tags)


def read(file, *flags):
    return Scan(save([file])[0], *flags)


def rescaling(slope, intercept=0):
    return {
        "PixelValueTransformationSequence": [item(RescaleSlope=slope, RescaleIntercept=intercept)]
    }


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
def test_each_frame_has_its_own_place_and_scale(syntax):
    order = [3, 0, 5, 1, 4, 2]
    file = enhanced(noise()[order], order, lambda k: rescaling(order[k] + 0.5, -k), rescaling(9))
    file.file_meta.TransferSyntaxUID = syntax
    scan = read(file)
    scan.check([plane * (k + 0.5) - order.index(k) for k, plane in enumerate(noise())])
    assert scan.voxels.dtype == np.float32


def test_scales_are_found_wherever_they_are_stated():
    mapping = [item(RealWorldValueSlope=0.25, RealWorldValueIntercept=-3.0)]
    converted = [item(RescaleSlope=0.25, RescaleIntercept=-3)]
    for where in (
        {"shared": rescaling(0.25, -3)},
        {"shared": rescaling(1) | {"RealWorldValueMappingSequence": mapping}},
        {"shared": {"UnassignedSharedConvertedAttributesSequence": converted}},
        {"groups": lambda k: {"RealWorldValueMappingSequence": mapping}},
        {"RealWorldValueMappingSequence": mapping},
        {"RescaleSlope": 0.25, "RescaleIntercept": -3},
    ):
        read(enhanced(noise(), range(6), **where)).check(noise() / 4 - 3)


@pytest.mark.parametrize("content", ["TemporalPositionIndex", "DimensionIndexValues"])
def test_frames_have_phases(content):
    order = np.random.default_rng(0).permutation(12)

    def groups(k):
        phase, place = (int(part) + 1 for part in divmod(order[k], 6))
        value = phase if content == "TemporalPositionIndex" else [1, place, phase]
        return {"FrameContentSequence": [item(**{content: value})]}

    file = enhanced(noise(12)[order], order % 6, groups)
    read(file).check(noise(12)[:6], warning="2 phases")
    read(file, "--phase", 2).check(noise(12)[6:])


def test_files_of_frames_are_slabs_or_phases():
    voxels = noise(12)
    paths = save([enhanced(voxels[k : k + 6], range(k, k + 6)) for k in (0, 6)])
    Scan().check(voxels)
    Scan(paths[1]).check(voxels[6:], origin=(1, 2, 15))
    save([enhanced(voxels[k : k + 6], range(6), InstanceNumber=k) for k in (0, 6)])
    Scan("ct", "--phase", 2).check(voxels[6:])


def test_frames_that_lack_places_are_refused():
    assert "missing" in refusal(save([enhanced(noise(), [0, 1, 2, 4, 5, 6])])[0])
    assert "6 frames, but states the places of 5" in refusal(save([enhanced(noise(), range(5))])[0])


@pytest.mark.parametrize(
    ("tags", "step"),
    [
        ({}, 2),
        ({"SpacingBetweenSlices": 0.3, "SOPClassUID": uid.XRay3DCraniofacialImageStorage}, 0.3),
        ({"SliceLocationVector": [7, 11, 15, 19, 23, 27]}, 4),
        ({"GridFrameOffsetVector": [0, 3, 6, 9, 12, 15]}, 3),
        ({"GridFrameOffsetVector": [3, 8, 13, 18, 23, 28]}, 5),
        ({"GridFrameOffsetVector": [0, -3, -6, -9, -12, -15]}, -3),
        (
            {
                "SharedFunctionalGroupsSequence": [
                    item(PixelMeasuresSequence=[item(SliceThickness=7)])
                ]
            },
            7,
        ),
    ],
)
def test_frames_follow_the_first_along_its_normal(tags, step):
    scan = read(picture(noise(), **tags))
    scan.check(noise()[:: np.sign(step).astype(int)], (1, 2, min(3, 3 + 5 * step)), abs(step))


def test_a_dose_is_in_gray():
    voxels = noise(dtype=np.uint32) * 4_000_000
    offsets = [0, 2, 4, 6, 8, 10]
    dose = picture(voxels, Modality="RTDOSE", DoseGridScaling=2e-8, GridFrameOffsetVector=offsets)
    np.testing.assert_allclose(read(dose).voxels, voxels * 2e-8, rtol=1e-6)


def test_a_dose_may_have_wider_steps_at_its_ends():
    offsets = [0, 4, 6, 8, 10, 14]
    dose = picture(noise(), Modality="RTDOSE", GridFrameOffsetVector=offsets)
    np.testing.assert_array_equal(read(dose).voxels[[0, 2, 3, 4, 5, 7]], noise())


def test_a_table_of_values_is_not_ignored():
    save(stack(noise(), ModalityLUTSequence=[item(ModalityLUTType="HU")]))
    assert "Modality LUT" in refusal("ct")


def test_a_spect_has_its_place_in_its_detector():
    detector = item(ImagePositionPatient=[1, 2, 13], ImageOrientationPatient=AXIAL)
    file = picture(
        noise(12),
        Modality="NM",
        ImageType=["ORIGINAL", "PRIMARY", "RECON GATED TOMO"],
        ImagePositionPatient=None,
        ImageOrientationPatient=None,
        DetectorInformationSequence=[detector],
        SpacingBetweenSlices=-2,
        SliceVector=[1, 2, 3, 4, 5, 6] * 2,
        TimeSlotVector=[1] * 6 + [2] * 6,
    )
    read(file, "--phase", 2).check(noise(12)[:5:-1])
    file.ImageType[2] = "TOMO"
    assert "projections" in refusal(save([file])[0])


def test_frames_with_no_step_need_one():
    file = picture(noise(), SliceThickness=None)
    with pytest.raises(AssertionError, match="states no spacing"):
        read(file)
    read(file, "--spacing", "0.75,0.5,4").check(noise(), step=4)


@pytest.mark.parametrize(("dtype", "tag"), [("f4", "FloatPixel"), ("f8", "DoubleFloatPixel")])
def test_pixels_may_be_floats(dtype, tag):
    voxels = noise(dtype=dtype) / 7
    stored = voxels.copy()
    stored[0, 0, 0], voxels[0, 0, 0] = 1e30, 0
    tags = dict.fromkeys(["PixelData", "BitsStored", "HighBit", "PixelRepresentation"])
    tags |= {f"{tag}Data": stored.tobytes(), f"{tag}PaddingValue": 1e30, "Modality": "MR"}
    scan = read(enhanced(stored, range(6), **tags))
    scan.check(voxels)
    assert scan.voxels.dtype == dtype


@pytest.mark.parametrize(
    ("slopes", "intercept", "dtype"),
    [([1] * 6, 0, "u2"), ([1] * 6, -1024, "i2"), ([300] * 6, -7, "i4"), ([1, 2, 0.5] * 2, 0, "f4")],
)
def test_each_slice_has_its_own_scale(slopes, intercept, dtype):
    save(stack(noise(dtype="u2"), RescaleSlope=lambda k: slopes[k], RescaleIntercept=intercept))
    scan = Scan()
    scan.check(noise() * np.reshape(slopes, (-1, 1, 1)) + intercept)
    assert scan.voxels.dtype == dtype


@pytest.mark.parametrize("slope", [1, 2])
@pytest.mark.parametrize(
    ("dtype", "pads", "kind", "stated"),
    [
        ("u2", [63536], "US", [63536]),
        ("u2", [63536], "SS", [-2000]),
        ("i2", [-2000], "US", [63536]),
        ("i2", [-1500, -2047], "SS", [-1400, -2048]),
        ("u2", [4000, 4090], "US", [4000, 4095]),
    ],
)
def test_padding_is_air(dtype, pads, kind, stated, slope):
    stored = noise(dtype=dtype) + 50
    expected = stored.astype(int) * slope - 1024
    stored[:, 0, : len(pads)], expected[:, 0, : len(pads)] = pads, -1000
    files = stack(stored, BitsStored=12, HighBit=11, RescaleSlope=slope, RescaleIntercept=-1024)
    for file in files:
        for tag, number in zip((0x280120, 0x280121), stated, strict=False):
            file.add_new(tag, kind, number)
    save(files)
    Scan().check(expected)


def test_tissue_with_the_paddings_number_stays():
    voxels = noise() * 2 - 1001
    voxels[:, 4, :2] = voxels[:, 4, 7] = 0
    files = stack(voxels)
    for file in files:
        file.add_new(0x280120, "SS", 0)
    save(files)
    voxels[:, 4, :2] = -1000
    Scan().check(voxels)


@pytest.mark.parametrize(("dtype", "high_bit"), [("u2", 11), ("i2", 11), ("i2", 15), ("i4", 20)])
def test_unused_bits_are_ignored(dtype, high_bit):
    voxels = noise(dtype=dtype) - (500 if dtype[0] == "i" else 0)
    mask = 0xFFF << (high_bit - 11)
    words = ((voxels.astype(int) << (high_bit - 11)) & mask) | (0x5555_5555 & ~mask)
    save(stack(words.astype(dtype), BitsStored=12, HighBit=high_bit))
    Scan().check(voxels)


def test_monochrome1_stays_as_stored():
    save(stack(noise(), PhotometricInterpretation="MONOCHROME1"))
    Scan().check(noise())


def test_single_bits_and_big_endian_words():
    bits = noise(size=(5, 7)) % 2
    packed = np.packbits(bits, bitorder="little").tobytes() + b"\0"
    one = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelData": packed}
    read(picture(bits.astype("u1"), **one)).check(bits)
    file = picture(noise().astype(">i2"))
    file.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    read(file).check(noise())


@pytest.mark.parametrize(
    ("syntax", "fragments"),
    [(uid.JPEGLSLossless, 1), (uid.JPEGLSLossless, 2), (uid.JPEG2000Lossless, 3)],
)
def test_compressed_frames_may_take_several_fragments(syntax, fragments):
    voxels = noise(dtype="u2", size=(32, 40))
    order = [3, 0, 5, 1, 4, 2]
    file = enhanced(voxels[order], order)
    if syntax == uid.JPEGLSLossless:
        file.compress(syntax)
        frames = list(generate_frames(file.PixelData, number_of_frames=6))
    else:
        frames = []
        for plane in voxels[order]:
            PIL.Image.fromarray(plane).save(made := io.BytesIO(), "JPEG2000", no_jp2=True)
            frames.append(made.getvalue())
    file.file_meta.TransferSyntaxUID = syntax
    file.PixelData = encapsulate(frames, fragments, has_bot=False)
    read(file).check(voxels)
    file.PixelData = encapsulate(frames[:5], fragments, has_bot=False)
    assert "fewer voxels" in refusal(save([file])[0])


def test_a_real_compressed_series_is_exact(real_scan):
    folder = real_scan("abdomen-dicom/ct")
    files = sorted(map(pydicom.dcmread, folder.iterdir()), key=lambda f: f.ImagePositionPatient[2])
    scan = Scan(folder)
    np.testing.assert_array_equal(scan.voxels[::5] + 1024, [f.pixel_array for f in files[::5]])
    np.testing.assert_allclose(scan.origin, np.array(files[0].ImagePositionPatient, float))


def test_a_mosaic_is_refused():
    save(stack(noise(), ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"]))
    assert "mosaic" in refusal("ct")


def test_a_radiograph_is_a_picture():
    report = info(save([picture(noise()[0], ImagerPixelSpacing=[0.2, 0.1], **NO_PLANE)])[0])
    assert (report["dimension"], report["spacing"][:2]) == (2, [0.1, 0.2])
