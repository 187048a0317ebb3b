"""A mesh that follows a body from frame to frame."""

from dataclasses import replace
from typing import Protocol

from ._arrays import Array
from ._mesh import Mesh, Part, ready_mesh


def parts_left(parts: tuple[Part, ...], torn: Array) -> tuple[Part, ...]:
    """Where a mesh's parts lie once its torn triangles are dropped."""
    left = []
    start = 0
    for part in parts:
        stop = start + int((torn[part.triangles] == 0).sum())
        left.append(replace(part, triangles=slice(start, stop)))
        start = stop
    return tuple(left)


class Leader(Protocol):
    def _surgery(self) -> int: ...
    def _tear(self, mesh: Mesh) -> tuple[Mesh, Array]: ...
    def carry(self, mesh: Mesh, out: Mesh | None = None) -> Mesh: ...


class Follower:
    """From `Body.follow`. It tears its mesh again after each cut, detachment, carving or reset."""

    torn: Array
    """For each triangle of the mesh that was given, 1 if the last update left it out, or else 0."""

    def __init__(self, body: Leader, mesh: Mesh) -> None:
        self._body = body
        self._space, self._whole = ready_mesh(mesh)
        self._tear()

    def _tear(self) -> None:
        self._surgery = self._body._surgery()
        self._kept, self.torn = self._body._tear(self._whole)
        shape = tuple(self._whole.points.shape)
        normals = None if self._whole.normals is None else self._space.empty(shape, "float32")
        points = self._space.empty(shape, "float32")
        self._moved = Mesh(points, self._kept.triangles, normals, self._kept.parts)

    def update(self) -> Mesh:
        """The mesh as it lies now, without its torn triangles.

        It is the same object as last time, with its arrays written over, until the body is cut,
        detached, carved or reset.
        """
        if self._surgery != self._body._surgery():
            self._tear()
        return self._body.carry(self._kept, self._moved)
