"""Moves what a command-line module reads into the world, and what it writes out of it."""

import json
from typing import Any, NamedTuple

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
FLIP = np.diag([-1.0, -1, 1, 1])
"""Between RAS and LPS."""


class NodeFile(NamedTuple):
    """The file that stands for a node. It holds the node's own space, before any parent."""

    path: str
    to_world: Matrix
    """4 by 4, in LPS."""
    is_slicers: bool
    """Whether Slicer wrote it, or else a user named it."""

    @property
    def from_world(self) -> Matrix:
        return np.asarray(np.linalg.inv(self.to_world), float)


def node_file(path: str, name: str, label: str, parents: str | None) -> NodeFile:
    """`parents` is the text that the extension's `ParentWatcher` keeps; None outside Slicer."""
    numbers = json.loads("{}" if parents in (None, "unknown") else str(parents)).get(
        name, np.eye(4)
    )
    if numbers is None:
        raise ValueError(
            f"{label} is under a transform that is not linear: harden it, or take it out first"
        )
    return NodeFile(path, FLIP @ np.reshape(numbers, (4, 4)) @ FLIP, parents is not None)


def _is_identity(matrix: Matrix) -> bool:
    return np.array_equal(matrix, np.eye(4))


def moved_image(image: Any, matrix: Matrix) -> Any:
    """The same voxels in another place."""
    if _is_identity(matrix):
        return image
    axes = matrix[:3, :3] @ np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    spacing = np.linalg.norm(axes, axis=0)
    moved = sitk.Image(image)
    moved.SetOrigin((matrix @ [*image.GetOrigin(), 1])[:3].tolist())
    moved.SetSpacing(spacing.tolist())
    moved.SetDirection((axes / spacing).ravel().tolist())
    return moved


def moved_field(field: Any, matrix: Matrix) -> Any:
    """An image of vectors, which turn too."""
    if _is_identity(matrix):
        return field
    turned = sitk.GetImageFromArray(sitk.GetArrayViewFromImage(field) @ matrix[:3, :3].T, True)
    turned.CopyInformation(field)
    return moved_image(turned, matrix)


def moved_model(model: Any, matrix: Matrix) -> Any:
    """A `vtkPolyData` with its normals and vectors, whose polygons still face outward."""
    from vtkmodules.vtkCommonTransforms import vtkTransform
    from vtkmodules.vtkFiltersCore import vtkReverseSense
    from vtkmodules.vtkFiltersGeneral import vtkTransformPolyDataFilter

    if _is_identity(matrix) or model.GetNumberOfPoints() == 0:
        return model
    transform = vtkTransform()
    transform.SetMatrix(matrix.ravel())
    moved = vtkTransformPolyDataFilter(transform=transform)(model)
    return vtkReverseSense()(moved) if np.linalg.det(matrix) < 0 else moved
