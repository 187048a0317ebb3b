"""The command's deflated images, its surfaces and its compact transform, as others read them."""

import zlib

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
import vtk
from scipy.spatial.transform import Rotation
from vtk.util.numpy_support import vtk_to_numpy

import hauberk

LEFT_HANDED = Rotation.from_rotvec([0.3, -0.2, 0.4]).as_matrix() * [1, -1, 1]


def image_of(voxels, spacing=(0.9, 0.8, 1.4)):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(spacing)
    image.SetOrigin((-31.5, 12, 140))
    image.SetDirection(LEFT_HANDED.ravel())
    return image


def voxels_of(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


@pytest.fixture
def noise(tmp_path):
    """Of several blocks. Its first slices deflate to almost nothing, and the others not at all."""
    voxels = np.random.default_rng(1).integers(-32768, 32767, (90, 170, 171), np.int16)
    voxels[:20] = 0
    sitk.WriteImage(image_of(voxels), tmp_path / "noise.nrrd")
    return voxels


@pytest.mark.parametrize(
    ("name", "start", "window"),
    [("m.nrrd", b"\n\n", 31), ("m.mha", b"LOCAL\n", 15), ("m.nii.gz", b"", 31)],
)
def test_a_mask_is_one_deflated_stream(command, noise, tmp_path, name, start, window):
    files = []
    for threads in (1, 3):
        command("threshold", "noise.nrrd", name, "--lower", 32000, "--threads", threads)
        files.append((tmp_path / name).read_bytes())
    assert files[0] == files[1]
    mask = (noise >= 32000).astype(np.uint8)
    assert len(files[0]) < mask.size / 10
    stream = zlib.decompressobj(window)
    assert stream.decompress(files[0][files[0].index(start) + len(start) :]).endswith(mask.data)
    assert stream.eof and not stream.unused_data
    written, given = sitk.ReadImage(tmp_path / name), image_of(mask)
    assert np.array_equal(sitk.GetArrayFromImage(written), mask)
    assert written.GetDirection() == pytest.approx(given.GetDirection(), abs=1e-6)
    assert written.GetOrigin() == pytest.approx(given.GetOrigin())
    command("convert", name, "back.nii")
    assert np.array_equal(np.asarray(nib.load(tmp_path / "back.nii").dataobj).T, mask)


def test_a_scan_is_deflated_only_by_name_and_a_converted_mask_by_content(command, noise, tmp_path):
    for name in ("a.nrrd", "a.mha", "a.nii"):
        command("convert", "noise.nrrd", name)
        assert (tmp_path / name).read_bytes().endswith(noise.tobytes())
    command("convert", "noise.nrrd", "a.nii.gz")
    assert np.array_equal(np.asarray(nib.load(tmp_path / "a.nii.gz").dataobj).T, noise)
    for header in ("m.nhdr", "m.mhd"):
        command("threshold", "noise.nrrd", header, "--lower", 32000)
        assert (tmp_path / "m.raw").read_bytes() == (noise >= 32000).tobytes()
        assert np.array_equal(voxels_of(tmp_path / header), noise >= 32000)
    command("convert", "m.mhd", "m.nrrd")
    assert (tmp_path / "m.nrrd").stat().st_size < noise.size / 10


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_each_type_keeps_its_name(command, tmp_path, kind):
    voxels = np.zeros((20, 30, 40), kind)
    voxels[3, 4, 5:9] = 1, 7, 100, 127
    sitk.WriteImage(image_of(voxels), tmp_path / "in.nrrd")
    for name in ("a.nrrd", "a.mha"):
        command("convert", "in.nrrd", name)
        assert voxels_of(tmp_path / name).dtype == voxels.dtype
        assert np.array_equal(voxels_of(tmp_path / name), voxels)


@pytest.mark.parametrize("name", ["LISTER.nhdr", "LISTER.mhd", " a.nhdr", "=a.mhd"])
def test_a_header_finds_its_voxels_under_an_awkward_name(command, tmp_path, name):
    voxels = np.arange(60, dtype=np.uint8).reshape(3, 4, 5)
    sitk.WriteImage(image_of(voxels), tmp_path / "in.nrrd")
    command("convert", "in.nrrd", name)
    assert np.array_equal(voxels_of(tmp_path / name), voxels)
    command("convert", name, "back.nrrd")
    assert np.array_equal(voxels_of(tmp_path / "back.nrrd"), voxels)


def read_mesh(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    mesh = reader.GetOutput()
    corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    assert mesh.GetNumberOfPolys() == len(corners) and mesh.GetPolys().IsHomogeneous() == 3
    normals = vtk_to_numpy(mesh.GetPointData().GetNormals())
    return vtk_to_numpy(mesh.GetPoints().GetData())[corners], normals[corners]


def test_surfaces_of_several_blocks_agree_with_vtk_s_own_file(command, noise, tmp_path):
    sitk.WriteImage(image_of(noise[20:34]), tmp_path / "a.nrrd")
    for name in ("a.vtk", "a.vtp", "a.ply", "a.stl"):
        command("surface", "a.nrrd", name, "--iso", 20000)
    points, normals = read_mesh(vtk.vtkPolyDataReader(), tmp_path / "a.vtk")
    assert len(points) > 300_000
    for reader, name in [(vtk.vtkXMLPolyDataReader(), "a.vtp"), (vtk.vtkPLYReader(), "a.ply")]:
        assert np.array_equal(read_mesh(reader, tmp_path / name), (points, normals))
    facets = np.fromfile(tmp_path / "a.stl", [("v", "<f4", (4, 3)), ("rest", "<u2")], offset=84)
    assert np.fromfile(tmp_path / "a.stl", "<u4", 21)[20] == len(points)
    assert np.array_equal(facets["v"][:, 1:], points) and not facets["rest"].any()
    across = np.cross(*(points[:, corner].astype(float) - points[:, 0] for corner in (1, 2)))
    assert np.allclose(facets["v"][:, 0], across / np.linalg.norm(across, axis=1)[:, None])


def body_of(size):
    """A CT of a body 140 mm wide with a bone, an organ and a loose piece, in so many voxels."""
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, count) for count in size[::-1]), indexing="ij")
    labels = np.zeros(x.shape, np.uint8)
    labels[np.hypot(np.hypot(x + 0.3, y + 0.2), z) < 0.25] = 5
    inside = [np.hypot(x, y - 0.5) < 0.15, labels == 5, np.hypot(x / 0.85, y / 0.75) < 1]
    ct = np.select(inside, [700, 90, 40], -1000).astype(np.int16)
    spacing = [length / count for length, count in zip((160, 140, 150), size, strict=True)]
    return image_of(ct, spacing), image_of(labels, spacing)


def at(*shares):
    """A point of that body, as the command takes it."""
    point = np.array((-31.5, 12, 140)) + LEFT_HANDED @ (np.array(shares) * (160, 140, 150))
    return ",".join(map(str, point))


def way(*along):
    return ",".join(map(str, LEFT_HANDED @ along))


PULL = ["--pull", f"{at(0.7, 0.3, 0.5)}:{way(3, -2, 1)}:8"]
CUT = ["--cut", f"{at(0.6, 0.3, 0.5)}:{way(1, 0, 0)}:30"]
DETACH = ["--segmentation", "labels.nrrd", "--detach", "5", "--pull-label", f"5:{way(0, 0, 9)}"]
SMALL, LARGE = (40, 36, 30), (150, 132, 110)


def farthest(transform, full):
    """How far the transform is from a field, at the field's voxels."""
    placing = full.GetSize(), full.GetOrigin(), full.GetSpacing(), full.GetDirection()
    found = sitk.TransformToDisplacementField(transform, sitk.sitkVectorFloat32, *placing)
    misses = sitk.GetArrayFromImage(found) - sitk.GetArrayFromImage(full)
    return np.linalg.norm(misses, axis=-1).max()


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (SMALL, [*PULL, *CUT, "--relax", "settle"]),
        (SMALL, [*DETACH, "--relax", "none"]),
        (LARGE, [*PULL, "--element-size", "8"]),
        (LARGE, [*PULL, *CUT, "--relax", "settle", "--element-size", "4"]),
        (LARGE, [*PULL, "--relax", "none"]),
        (LARGE, [*DETACH, "--element-size", "8"]),
    ],
)
def test_an_h5_is_within_a_tenth_of_the_full_transform(command, tmp_path, size, words):
    for image, name in zip(body_of(size), ("ct.nrrd", "labels.nrrd"), strict=True):
        sitk.WriteImage(image, tmp_path / name)
    command("deform", "ct.nrrd", *words, "--transform", "t.nrrd", "--image", "i.nrrd")
    command("deform", "ct.nrrd", *words, "--transform", "t.h5")
    full = sitk.ReadImage(tmp_path / "t.nrrd")
    assert full.GetSize() == sitk.ReadImage(tmp_path / "i.nrrd").GetSize()
    assert np.abs(sitk.GetArrayViewFromImage(full)).max() > 1
    assert farthest(sitk.ReadTransform(tmp_path / "t.h5"), full) < 0.1
    assert (tmp_path / "t.h5").stat().st_size < 12 * full.GetNumberOfPixels() / 6


def test_run_writes_the_same_files_on_any_threads_and_as_python_has_them(command, tmp_path):
    ct = body_of(LARGE)[0]
    sitk.WriteImage(ct, tmp_path / "ct.nrrd")
    for threads in (1, 3):
        words = [
            "--press",
            "left:3",
            "--relax",
            "settle",
            "--element-size",
            6,
            "--threads",
            threads,
        ]
        command("run", "ct.nrrd", "--out", threads, *words)
    for file in (tmp_path / "1").iterdir():
        assert (
            file.suffix == ".json" or file.read_bytes() == (tmp_path / "3" / file.name).read_bytes()
        )
    job = hauberk.run(
        sitk.ReadImage(tmp_path / "ct.nrrd"), press={"left": 3}, relax="settle", element_size=6
    )
    assert np.array_equal(
        voxels_of(tmp_path / "1/deformed.nrrd"), sitk.GetArrayFromImage(job.deformed)
    )
    assert farthest(sitk.ReadTransform(tmp_path / "1/transform.h5"), job.transform) < 0.1
    points, normals = read_mesh(vtk.vtkXMLPolyDataReader(), tmp_path / "1/deformed.vtp")
    mesh = job.deformed_surface
    assert np.array_equal(
        (points, normals), (mesh.points[mesh.triangles], mesh.normals[mesh.triangles])
    )


def test_python_s_compact_transform(torso):
    body = hauberk.deform(body_of(SMALL)[0], press={"left": 4}, relax="none")
    full, compact = body.transform(), body.transform(compact=True)
    assert compact.GetNumberOfPixels() < full.GetNumberOfPixels() / 2
    field = sitk.Cast(compact, sitk.sitkVectorFloat64)
    assert farthest(sitk.DisplacementFieldTransform(field), full) < 0.1
    job = hauberk.run(body_of(SMALL)[0], press={"left": 4}, relax="none", compact=True)
    assert np.array_equal(sitk.GetArrayFromImage(job.transform), sitk.GetArrayFromImage(compact))
    assert job.transform.GetOrigin() == compact.GetOrigin()
    with pytest.raises(ValueError, match="bare array"):
        hauberk.Body(torso[0].array).transform(compact=True)
