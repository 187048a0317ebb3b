"""What the tests of image files share: shapes, writers that owe nothing to the command, and ways
to see what it has read."""

import nibabel as nib
import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

SHAPE = (7, 10, 12)  # z, y, x
GREY = np.random.default_rng(3).integers(1, 250, SHAPE).astype(np.uint8)
TO_LPS = np.diag([-1.0, -1, 1, 1])


def box(z, y, x):
    """A mask, from the first and the last index along each axis."""
    mask = np.zeros(SHAPE, bool)
    mask[z[0] : z[1] + 1, y[0] : y[1] + 1, x[0] : x[1] + 1] = True
    return mask


LEFT, RIGHT = box((1, 4), (2, 6), (1, 4)), box((2, 5), (3, 7), (7, 9))
ACROSS = box((3, 3), (4, 5), (3, 8))  # overlaps both


def oblique(seed, spacing=(0.8, 1.5, 2.5)):
    random = np.random.default_rng(seed)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.random(rng=random).as_matrix() * spacing
    affine[:3, 3] = random.uniform(-90, 90, 3)
    return affine


def save_nifti(path, voxels, affine=None, kind=nib.Nifti1Image):
    """`voxels` has the axes z, y and x, after any of volumes."""
    voxels = voxels.astype(np.uint8) if voxels.dtype == bool else voxels
    nib.save(kind(voxels.T, np.eye(4) if affine is None else affine), path)
    return path


def save_nrrd(path, voxels, *fields):
    kind = {"u1": "uchar", "i2": "short", "f4": "float"}[voxels.dtype.str[1:]]
    sizes = " ".join(map(str, voxels.shape[::-1]))
    lines = ["NRRD0005", f"type: {kind}", f"dimension: {voxels.ndim}", f"sizes: {sizes}"]
    lines += ["endian: little", "encoding: raw", *fields, "", ""]
    path.write_bytes("\n".join(lines).encode() + voxels.tobytes())
    return path


def affine_of(image):
    """Of a SimpleITK image: from indices to LPS."""
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return affine


def as_read(command, path, *flags):
    """The voxels that the command finds in a file, and their affine to LPS."""
    copy = path.parent / "as read.mha"
    command("convert", path, copy, *flags)
    image = sitk.ReadImage(copy)
    return sitk.GetArrayFromImage(image), affine_of(image)


def assert_read(command, path, voxels, affine, *flags):
    found, place = as_read(command, path, *flags)
    assert np.array_equal(found, voxels)
    np.testing.assert_allclose(place, affine, rtol=1e-5, atol=1e-5 * np.abs(affine[:3]).max())


def labels_in(command, path, *flags):
    """Each label's count of voxels, as `surface` finds them."""
    report = command("surface", path, "labels.vtp", "--labels", "all", *flags)
    return {label["label"]: label["voxels"] for label in report["labels"]}
