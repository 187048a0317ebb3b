"""Marching cubes, of an iso value or of labels."""

from collections.abc import Iterable
from typing import Literal

from . import _core
from ._arrays import Array, Space, type_name
from ._context import Borrowed, Progress
from ._images import open_image, open_labels
from ._mending import Mending
from ._mesh import Allocator, Mesh, Part
from ._values import labels_of, number, whole

Labels = Literal["all"] | Iterable[int]


def _first_rows(space: Space, array: Array, count: int) -> Array:
    """A copy where they are fewer, so that the rest is freed."""
    if array is None or len(array) == count:
        return array
    rows = space.empty((count, 3), type_name(array))
    rows[...] = array[:count]
    return rows


def surface(
    image: object,
    iso: float | None = None,
    *,
    labels: Labels | None = None,
    open: bool = False,
    largest: bool = False,
    smooth: float = 0,
    joint: bool = False,
    keep_volume: bool = True,
    decimate: float = 0,
    triangles: int | None = None,
    within: object = None,
    close: float = 0,
    min_size: float = 0,
    thicken: float = 0,
    normals: bool = True,
    device: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Mesh:
    """Meshes `value >= iso`, or else `labels` ("all", or a list) as the parts of one mesh.

    open
        Leave the mesh open at the image's border. Otherwise it is closed and manifold.
    largest
        Keep only the largest connected piece, of each label.
    smooth
        3D Slicer's smoothing factor, 0 to 1. With `joint`, labels that touch stay in contact. With
        `keep_volume`, no piece loses over a tenth of its volume; without, the result is Slicer's.
    decimate, triangles
        The fraction of the triangles to remove, and the most that the whole mesh may keep.
    within, close, min_size, thicken
        As for `threshold`. They act on each label by itself.
    """
    if (iso is None) == (labels is None):
        raise ValueError("give either iso or labels")
    wanted = []
    if labels is not None and not (isinstance(labels, str) and labels == "all"):
        wanted = labels_of(labels, "labels")
        if not wanted:
            raise ValueError('labels must be "all", or name at least one')
    scan = open_image(image) if labels is None else open_labels(image)
    allocator = Allocator(scan.space, normals)
    budget = 0 if triangles is None else whole(triangles, "triangles", 64)
    if triangles is not None and budget < 1:
        raise ValueError(f"triangles must be 1 or more, not {budget}")
    mending = Mending(within, close, min_size, thicken)
    with Borrowed(device, threads, progress, scan.space, *mending.spaces) as context:
        rows = _core.make_surface(
            context,
            scan.view(),
            None if iso is None else number(iso, "iso"),
            wanted,
            bool(open),
            bool(largest),
            number(smooth, "smooth"),
            bool(joint),
            bool(keep_volume),
            number(decimate, "decimate"),
            budget,
            mending.view(),
            allocator,
        )
    parts = tuple(
        Part(label, voxels, slice(point, point + points), slice(face, face + faces))
        for label, voxels, point, points, face, faces in rows
    )
    points, faces = (parts[-1].points.stop, parts[-1].triangles.stop) if parts else (0, 0)
    (mesh,) = allocator.made
    return Mesh(
        _first_rows(scan.space, mesh.points, points),
        _first_rows(scan.space, mesh.triangles, faces),
        _first_rows(scan.space, mesh.normals, points),
        parts if iso is None else (),
    )


def labels(
    image: object,
    labels: Labels = "all",
    *,
    open: bool = False,
    largest: bool = False,
    smooth: float = 0,
    joint: bool = False,
    keep_volume: bool = True,
    decimate: float = 0,
    triangles: int | None = None,
    within: object = None,
    close: float = 0,
    min_size: float = 0,
    thicken: float = 0,
    normals: bool = True,
    device: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> dict[int, Mesh]:
    """A mesh for each label that is present, from one pass. The keywords are `surface`'s."""
    joined = surface(
        image,
        labels=labels,
        open=open,
        largest=largest,
        smooth=smooth,
        joint=joint,
        keep_volume=keep_volume,
        decimate=decimate,
        triangles=triangles,
        within=within,
        close=close,
        min_size=min_size,
        thicken=thicken,
        normals=normals,
        device=device,
        threads=threads,
        progress=progress,
    )
    meshes = {}
    for part in joined.parts:
        points = joined.points[part.points]
        faces = joined.triangles[part.triangles]
        faces -= part.points.start
        meshes[part.label] = Mesh(
            points,
            faces,
            None if joined.normals is None else joined.normals[part.points],
            (Part(part.label, part.voxels, slice(0, len(points)), slice(0, len(faces))),),
        )
    return meshes
