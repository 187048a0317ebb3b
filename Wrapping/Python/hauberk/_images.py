"""The kinds of image: each is opened as an array on a grid, and makes new ones of its own kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _core
from ._arrays import Array, is_array, is_instance, place, type_name
from ._masked import with_mask, with_nan
from ._segments import flatten_segments, read_segments
from ._values import numbers

ImageT = TypeVar("ImageT")

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Volume:
    """An array with axes z, y, x, and its place in space.

    The centre of `array[k, j, i]` is at `origin + direction @ (spacing * (i, j, k))`.
    """

    array: Array
    spacing: Sequence[float] = (1.0, 1.0, 1.0)
    origin: Sequence[float] = (0.0, 0.0, 0.0)
    direction: Sequence[float] | Sequence[Sequence[float]] = _IDENTITY
    """3 by 3, or row by row. Its columns are the directions of x, y and z."""


class Grid(NamedTuple):
    size: Sequence[int]  # x, y, z
    origin: Sequence[float]
    spacing: Sequence[float]
    direction: Sequence[float]


class Image:
    """A plain array, whose voxels are 1 mm apart; and the base of the other kinds."""

    def __init__(self, array: Array, placing: tuple[object, object, object] | None = None) -> None:
        self.masked = array if isinstance(array, np.ma.MaskedArray) else None
        self.space, array = place(array if self.masked is None else with_nan(array))
        self.array = self.space.ready(array)
        if array.ndim != 3:
            raise ValueError(
                f"the image must be 3D with one value a voxel, not of shape {tuple(array.shape)}"
            )
        size = tuple(array.shape)[::-1]
        if placing is None:
            self.grid = Grid(size, (0.0, 0.0, 0.0), (1.0, 1.0, 1.0), _IDENTITY)
        else:
            self.grid = Grid(
                size,
                numbers(placing[0], 3, "the origin"),
                numbers(placing[1], 3, "the spacing"),
                numbers(placing[2], 9, "the direction"),
            )
        self._opened_at = self._buffer()

    def _buffer(self) -> object:
        """Where the voxels are, for an owner that can move them however it is held."""
        return None

    def view(self) -> _core.Volume:
        if self._buffer() != self._opened_at:
            raise ValueError("the image has been resized in place: give the body a copy of it")
        return _core.Volume(self.space.export(self.array), self.grid)

    def grown_to(self, grid: Grid) -> Grid:
        """The grid for a result that needs `grid`, which is this image's with any voxels added."""
        if list(grid.size) == list(self.grid.size):
            return self.grid
        if type(self) is Image:
            raise ValueError(
                "tissue has moved off the array and would be lost, as a bare array has no origin "
                "and cannot grow; pass a hauberk.Volume or an image, or keep_grid=True to cut it"
            )
        return grid

    def check_compact(self) -> None:
        if type(self) is Image:
            raise ValueError(
                "a compact transform has a grid of its own, which a bare array cannot state; "
                "pass a hauberk.Volume or an image"
            )

    def new(self, dtype: str | None = None, grid: Grid | None = None, values: int = 1) -> "Output":
        """An image of this kind to write into, by default of this type and on this grid."""
        grid = grid or self.grid
        shape = (*grid.size[::-1], values) if values > 1 else tuple(grid.size[::-1])
        array, owner = self._allocate(shape, dtype or type_name(self.array), grid)
        masked_type = self.masked.dtype if self.masked is not None and dtype is None else None
        return Output(self, grid, array, owner, masked_type)

    def _allocate(self, shape: tuple[int, ...], dtype: str, grid: Grid) -> tuple[Array, Any]:
        """Gives an array, and what `wrap` needs to make an image of it."""
        return self.space.empty(shape, dtype), None

    def wrap(self, array: Array, grid: Grid, owner: Any) -> Any:
        return array


class Output(NamedTuple):
    like: Image
    grid: Grid
    array: Array
    owner: Any
    masked_type: Any  # None, unless the result is a masked array

    def view(self) -> _core.Volume:
        return _core.Volume(self.like.space.export(self.array), self.grid)

    def floats(self) -> _core.Floats:
        return _core.Floats(self.like.space.export(self.array))

    def image(self) -> Any:
        array = self.array if self.masked_type is None else with_mask(self.array, self.masked_type)
        return self.like.wrap(array, self.grid, self.owner)


class _Placed(Image):
    def __init__(self, volume: Volume) -> None:
        super().__init__(volume.array, (volume.origin, volume.spacing, volume.direction))

    def wrap(self, array: Array, grid: Grid, owner: Any) -> Volume:
        return Volume(array, tuple(grid.spacing), tuple(grid.origin), tuple(grid.direction))


def _check_dimension(dimension: int) -> None:
    if dimension != 3:
        raise ValueError(f"the image must be 3D, not {dimension}D")


class _SimpleItk(Image):
    def __init__(self, image: Any, convert: Callable[[Array], Array] = np.asanyarray) -> None:
        import SimpleITK

        _check_dimension(image.GetDimension())
        placing = image.GetOrigin(), image.GetSpacing(), image.GetDirection()
        super().__init__(convert(SimpleITK.GetArrayViewFromImage(image)), placing)
        # While this shares the voxels, a change to the caller's image copies them first. It comes
        # after the view, since older versions copy a shared image to view it.
        self._shared = SimpleITK.Image(image)

    def wrap(self, array: Array, grid: Grid, owner: Any) -> Any:
        import SimpleITK

        image = SimpleITK.GetImageFromArray(array, isVector=array.ndim == 4)
        image.SetOrigin(grid.origin)
        image.SetSpacing(grid.spacing)
        image.SetDirection(grid.direction)
        return image


class _Itk(Image):
    def __init__(self, image: Any, convert: Callable[[Array], Array] = np.asarray) -> None:
        import itk

        _check_dimension(image.GetImageDimension())
        if (source := image.GetSource()) is not None:
            source.UpdateLargestPossibleRegion()
        if image.GetBufferedRegion().GetNumberOfPixels() == 0:
            raise ValueError("the itk.Image has no voxels: keep the filter that makes it")
        array = np.asarray(itk.array_view_from_image(image))
        self._image = image  # it may be a view, which keeps its array alive
        # Python cannot hold a pixel container, but another image can, and it records the geometry.
        self._shared = type(image).New()
        self._shared.Graft(image)
        first = image.TransformIndexToPhysicalPoint(image.GetBufferedRegion().GetIndex())
        direction = itk.array_from_matrix(image.GetDirection())
        super().__init__(convert(array), (tuple(first), tuple(image.GetSpacing()), direction))

    def _buffer(self) -> object:
        return int(self._shared.GetBufferPointer() or 0)

    # ITK must own the voxels, as a pipeline may keep the image after Python has let go of it.
    def _allocate(self, shape: tuple[int, ...], dtype: str, grid: Grid) -> tuple[Array, Any]:
        import itk

        sample = np.zeros((1, 1, 1, *shape[3:]), dtype)
        image = type(itk.image_view_from_array(sample, is_vector=len(shape) == 4)).New()
        if grid is self.grid:
            image.SetRegions(self._shared.GetBufferedRegion())
            image.SetOrigin(self._shared.GetOrigin())
        else:
            image.SetRegions(list(grid.size))
            image.SetOrigin(grid.origin)
        image.SetSpacing(grid.spacing)
        image.SetDirection(itk.matrix_from_array(np.reshape(grid.direction, (3, 3))))
        if len(shape) == 4:
            image.SetNumberOfComponentsPerPixel(shape[3])
        image.Allocate()
        return np.asarray(itk.array_view_from_image(image)), image

    def wrap(self, array: Array, grid: Grid, owner: Any) -> Any:
        return owner


class _Vtk(Image):
    def __init__(self, image: Any) -> None:
        from vtkmodules.util.numpy_support import vtk_to_numpy

        self._scalars = image.GetPointData().GetScalars()
        if self._scalars is None:
            raise ValueError("the vtkImageData has no point scalars")
        array = vtk_to_numpy(self._scalars)
        self._extent = image.GetExtent()
        self._origin = image.GetOrigin()
        first = [0.0, 0.0, 0.0]
        image.TransformIndexToPhysicalPoint(self._extent[::2], first)
        super().__init__(
            array.reshape(image.GetDimensions()[::-1] + array.shape[1:]),
            (first, image.GetSpacing(), image.GetDirectionMatrix().GetData()),
        )

    def _buffer(self) -> object:
        return self._scalars.GetVoidPointer(0), self._scalars.GetNumberOfValues()

    def _allocate(self, shape: tuple[int, ...], dtype: str, grid: Grid) -> tuple[Array, Any]:
        from vtkmodules.util.numpy_support import get_vtk_array_type, vtk_to_numpy
        from vtkmodules.vtkCommonDataModel import vtkImageData

        image = vtkImageData()
        if grid is self.grid:
            image.SetExtent(self._extent)
            image.SetOrigin(self._origin)
        else:
            image.SetDimensions(grid.size)
            image.SetOrigin(grid.origin)
        image.SetSpacing(grid.spacing)
        image.SetDirectionMatrix(grid.direction)
        image.AllocateScalars(get_vtk_array_type(np.dtype(dtype)), (*shape, 1)[3])
        return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(shape), image

    def wrap(self, array: Array, grid: Grid, owner: Any) -> Any:
        return owner


def open_image(image: object) -> Image:
    if isinstance(image, np.ndarray):
        return Image(image)
    if isinstance(image, Volume):
        return _Placed(image)
    if is_instance(image, "SimpleITK", "Image"):
        return _SimpleItk(image)
    if is_instance(image, "vtkmodules.vtkCommonDataModel", "vtkImageData"):
        return _Vtk(image)
    if hasattr(image, "GetBufferedRegion"):  # asking `itk` for a class would load all its modules
        return _Itk(image)
    if not is_array(image):
        raise TypeError(
            "an image is an array, a hauberk.Volume, an itk.Image, a SimpleITK.Image or a "
            f"vtkImageData, not a {type(image).__name__}"
        )
    return Image(image)


def open_labels(image: Any, only: int | None = None) -> Image:
    """A mask or a segmentation, in which masked voxels are 0.

    The layers of a .seg.nrrd become one, of all its segments or `only` the one with this label.
    """
    layered = getattr(image, "GetNumberOfComponentsPerPixel", lambda: 1)() > 1
    if layered and (segments := read_segments(image)):
        listed = [segment[:3] for segment in segments if only in (None, segment.label)]
        kind = _SimpleItk if is_instance(image, "SimpleITK", "Image") else _Itk
        return kind(image, lambda layers: flatten_segments(layers, listed))
    if isinstance(image, Volume) and isinstance(image.array, np.ma.MaskedArray):
        return open_image(replace(image, array=image.array.filled(0)))
    return open_image(image.filled(0) if isinstance(image, np.ma.MaskedArray) else image)
