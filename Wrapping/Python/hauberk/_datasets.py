"""Carries VTK's own meshes whole: any cells, with all their arrays."""

from typing import Any

import numpy as np

from ._arrays import Array
from ._follower import Leader
from ._mesh import Mesh


def _simplices(dataset: Any) -> dict[int, tuple[Array, Array]]:
    """The cells as lines, triangles and tetrahedra: by size, their corners and whose they are."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkFiltersGeneral import vtkDataSetTriangleFilter

    bare = dataset.NewInstance()
    bare.CopyStructure(dataset)
    numbers = numpy_to_vtk(np.arange(dataset.GetNumberOfCells()), deep=True)
    numbers.SetName("owners")
    bare.GetCellData().AddArray(numbers)
    splitter = vtkDataSetTriangleFilter()
    splitter.SetInputData(bare)
    splitter.Update()
    pieces = splitter.GetOutput()
    owners = vtk_to_numpy(pieces.GetCellData().GetArray("owners"))
    corners = vtk_to_numpy(pieces.GetCells().GetConnectivityArray())
    ends = vtk_to_numpy(pieces.GetCells().GetOffsetsArray())
    found = {}
    for size in (2, 3, 4):
        chosen = np.diff(ends) == size
        found[size] = corners[ends[:-1][chosen, None] + np.arange(size)], owners[chosen]
    return found


def _boundary_normals(points: Array, tetrahedra: Array) -> Array:
    """The way in which each point would add most volume, which is none for one inside."""
    spokes = points[tetrahedra[:, 1:]].astype(float) - points[tetrahedra[:, :1]]
    areas = np.cross(np.roll(spokes, -1, 1), np.roll(spokes, -2, 1))
    areas *= np.sign(np.sum(areas[:, 0] * spokes[:, 0], 1))[:, None, None]
    areas = np.concatenate([-areas.sum(1, keepdims=True), areas], 1)
    sums, sizes = np.zeros(points.shape), np.zeros(len(points))
    np.add.at(sums, tetrahedra, areas)
    np.add.at(sizes, tetrahedra, np.linalg.norm(areas, axis=2))
    lengths = np.linalg.norm(sums, axis=1)
    return sums / np.where(lengths > 1e-6 * sizes, lengths, np.inf)[:, None]


def _tear(body: Leader, dataset: Any, rest: Mesh) -> tuple[Array | None, Array]:
    """The normals that tell each point's side of a wound, and the cells that are torn."""
    pieces = _simplices(dataset)
    sides = {2: [[0, 1, 1]], 3: [[0, 1, 2]], 4: [[0, 1, 2], [0, 1, 3], [2, 3, 3]]}
    triangles = np.concatenate([pieces[size][0][:, sides[size]].reshape(-1, 3) for size in sides])
    owners = np.concatenate([np.repeat(pieces[size][1], len(sides[size])) for size in sides])
    normals = rest.normals
    if normals is None and (len(pieces[4][0]) > 0 or len(pieces[3][0]) == 0):
        normals = _boundary_normals(rest.points, pieces[4][0])
    kept, torn = body._tear(Mesh(rest.points, triangles, normals))
    return kept.normals, owners[torn != 0]


def _without(dataset: Any, torn: Array) -> Any:
    """Its points keep their numbers."""
    from vtkmodules.vtkCommonCore import vtkIdList
    from vtkmodules.vtkCommonDataModel import VTK_POLYHEDRON

    kept = dataset.NewInstance()
    kept.GetPointData().ShallowCopy(dataset.GetPointData())
    kept.GetFieldData().ShallowCopy(dataset.GetFieldData())
    kept.GetCellData().CopyAllOn()
    kept.GetCellData().CopyAllocate(dataset.GetCellData())
    kept.AllocateEstimate(dataset.GetNumberOfCells(), 4)
    corners = vtkIdList()
    for cell in np.setdiff1d(np.arange(dataset.GetNumberOfCells()), torn).tolist():
        kind = dataset.GetCellType(cell)
        (dataset.GetFaceStream if kind == VTK_POLYHEDRON else dataset.GetCellPoints)(cell, corners)
        kept.GetCellData().CopyData(dataset.GetCellData(), cell, kept.InsertNextCell(kind, corners))
    return kept


def carry_dataset(body: Leader, dataset: Any) -> Any:
    """A new `vtkPolyData` or `vtkUnstructuredGrid`, which shares the arrays that do not change."""
    kinds = ("vtkPolyData", "vtkUnstructuredGrid")
    if not (hasattr(dataset, "IsA") and any(map(dataset.IsA, kinds))):
        raise TypeError(f"expected a Mesh, a {' or a '.join(kinds)}, not {type(dataset).__name__}")
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonCore import vtkPoints

    moved = dataset.NewInstance()
    moved.ShallowCopy(dataset)
    if dataset.GetNumberOfPoints() == 0:
        return moved
    exact = vtk_to_numpy(dataset.GetPoints().GetData())
    given = dataset.GetPointData().GetNormals()
    no_triangles = np.empty((0, 3), np.int32)
    rest = Mesh(
        exact.astype(np.float32), no_triangles, None if given is None else vtk_to_numpy(given)
    )
    if body._surgery() and dataset.GetNumberOfCells() > 0:
        normals, torn = _tear(body, dataset, rest)
        rest = Mesh(rest.points, no_triangles, normals)
        moved = _without(dataset, torn) if len(torn) > 0 else moved
    carried = body.carry(rest)
    # By the difference, so that a point that stays keeps all its digits.
    doubles = exact.dtype == np.float64
    points = exact + (carried.points.astype(float) - rest.points) if doubles else carried.points
    moved.SetPoints(vtkPoints())
    moved.GetPoints().SetData(numpy_to_vtk(points, deep=True))
    moved.GetCellData().SetNormals(None)  # they would not turn
    if given is not None:
        turned = numpy_to_vtk(carried.normals, deep=True)
        turned.SetName(given.GetName())
        moved.GetPointData().SetNormals(turned)
    return moved
