"""Masks."""

from math import ceil, floor
from numbers import Integral
from typing import Any

import numpy as np

from . import _core
from ._arrays import type_name
from ._context import Borrowed, Progress
from ._images import Image, ImageT, open_image
from ._mending import Mending
from ._values import bounds, number


def _whole_bounds(scan: Image, lower: object, upper: object) -> tuple[int, int] | None:
    """The first and last value inside, for 64-bit voxels and a bound that no double holds."""
    pixel, rounded = type_name(scan.array), bounds(lower, upper)
    low, high = (
        int(given) if isinstance(given, Integral) else near
        for given, near in zip((lower, upper), rounded, strict=True)
    )
    if pixel not in ("int64", "uint64") or (low, high) == rounded:
        return None
    if not low <= high:
        raise ValueError(f"the lower bound {low} must be at most the upper bound {high}")
    limits = np.iinfo(pixel)
    return ceil(max(low, limits.min)), floor(min(high, limits.max))


def threshold(
    image: ImageT,
    lower: float | None = None,
    upper: float | None = None,
    *,
    body: bool = False,
    inside: int = 1,
    outside: int = 0,
    fill_holes: bool = False,
    min_size: float = 0,
    within: object = None,
    close: float = 0,
    thicken: float = 0,
    device: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> ImageT:
    """Makes a uint8 mask of `lower <= value <= upper`, in which NaN is outside.

    With `body` instead, the mask is the patient in a CT, MR or mask. `fill_holes` fills
    closed cavities, and `min_size` drops the connected pieces below that many millilitres.

    within
        "body" leaves out the table and all else but the patient. A mask, on any grid, does the same
        for what lies outside it.
    close, thicken
        Gaps of up to `close` mm are bridged, and walls are made at least `thicken` mm thick.
    """
    if body == (lower is not None or upper is not None):
        raise ValueError("give lower, upper or both, or else body=True")
    given: Any = image
    mending = Mending(within, close, min_size, thicken)
    # Each voxel stands alone, so a Fortran-ordered array need not be copied into C order.
    turned = type(given) is np.ndarray and given.flags.fnc and not (body or mending.asked)
    scan = open_image(given.T if turned else given)
    mask = scan.new("uint8")
    with Borrowed(device, threads, progress, scan.space, *mending.spaces) as context:
        source, limits = scan.view(), bounds(lower, upper)
        if exact := _whole_bounds(scan, lower, upper):
            signed = type_name(scan.array) == "int64"
            typed = _core.threshold_int64 if signed else _core.threshold_uint64
            if exact[0] <= exact[1]:
                typed(context, source, mask.view(), *exact)
            else:
                mask.array[...] = 0
            source, limits = mask.view(), (1, 1)
            if isinstance(within, str):  # which must be found in the scan itself
                mending = Mending(threshold(image, body=True), close, min_size, thicken)
        _core.make_mask(
            context,
            source,
            mask.view(),
            *limits,
            bool(body),
            number(inside, "inside"),
            number(outside, "outside"),
            bool(fill_holes),
            mending.view(),
        )
    if scan.masked is not None:  # also where they are a hole that has been filled
        mask.array[np.ma.getmaskarray(scan.masked)] = outside
    made: ImageT = mask.image().T if turned else mask.image()
    return made
