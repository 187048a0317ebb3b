"""The work of the module HauberkViews."""

from argparse import Namespace
from typing import Any

import numpy as np
import SimpleITK as sitk

import hauberk

from . import cli, cli_files
from .cli_world import NodeFile


def _pixels(image: Any, name: str) -> Any:
    """Slicer holds a picture as a volume of one slice, whose rows run from the top."""
    if image.GetDepth() > 1:
        raise ValueError(f"the {name} must have one slice, not {image.GetDepth()}")
    pixels = sitk.GetArrayFromImage(image)
    return pixels[0] if image.GetDimension() == 3 else pixels


def _read(file: NodeFile | None, name: str) -> Any:
    return None if file is None else _pixels(cli_files.read_picture(file), name)


def _layout(options: Namespace) -> tuple[int, dict[str, Any]]:
    """The number of views, and the keywords of `hauberk.views` that place them."""
    asked: dict[str, Any] = {}
    if options.cameras:
        pair, listed = hauberk.read_cameras(options.cameras)
        asked = {"cameras": pair, "at": listed} if listed else {"cameras": pair}
    if options.make == "quilt":
        count = options.columns * options.rows
        if "at" in asked and len(asked["at"]) != count:
            raise ValueError(
                f"the cameras' file lists {len(asked['at'])} views, and the quilt holds {count}"
            )
        return count, {**asked, "quilt": (options.columns, options.rows)}
    if "at" in asked:
        return len(asked["at"]), asked
    if options.make == "stack":
        return options.count, {**asked, "count": options.count}
    return 1, {**asked, "at": [options.at]}


def _volume_of(stack: Any, like: Any) -> Any:
    volume = sitk.GetImageFromArray(stack, isVector=stack.ndim == 4)
    like = like if like.GetDimension() == 3 else sitk.JoinSeries(like)
    # Right-handed, or else Slicer would reverse the views when it loads them.
    across, down, _ = np.reshape(like.GetDirection(), (3, 3)).T
    volume.SetDirection(np.column_stack([across, down, np.cross(across, down)]).ravel().tolist())
    volume.SetSpacing(like.GetSpacing())
    volume.SetOrigin(like.GetOrigin())
    return volume


def work(options: Namespace) -> cli.Results:
    count, layout = _layout(options)
    with cli.stage("Read", 0, 0.3):
        left = cli_files.read_picture(options.left)
        given = {
            "left": _pixels(left, "left picture"),
            "right": _read(options.right, "right picture"),
            "left_disparity": _read(options.left_disparity, "left disparity"),
            "right_disparity": _read(options.right_disparity, "right disparity"),
        }
    with cli.stage("Views", 0.3, 0.7) as progress:
        made = hauberk.views(
            **given, **layout, scale=options.scale, progress=progress, **cli.computing(options)
        )
    with cli.stage("Write", 0.7, 1):
        stack = made[None] if options.make == "quilt" else made
        cli_files.write_image(_volume_of(stack, left), options.output)
    return {"views": count}
