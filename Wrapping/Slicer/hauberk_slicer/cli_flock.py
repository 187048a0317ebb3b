"""The work of the module HauberkFlock."""

from argparse import Namespace
from typing import Any

import numpy as np
import SimpleITK as sitk
from vtkmodules.util.numpy_support import vtk_to_numpy

import hauberk

from . import cli, cli_files

_RULES = ("neighbours", "separation", "alignment", "cohesion", "spacing", "max_speed", "max_force")


def _mask(options: Namespace) -> Any:
    if not (options.labels or "").strip():
        return cli_files.read_mask(options.within)
    image = cli_files.read_image(options.within, labels=True) if options.within else None
    labels = cli_files.label_numbers(options.labels, image)
    voxels = sitk.GetArrayViewFromImage(image)
    segments = {one.label: one for one in hauberk.read_segments(image)}
    inside = np.zeros(voxels.shape[:3], bool)
    for label in labels:
        one = segments.get(label)  # it is taken whole, whatever overlaps it
        found = voxels[..., one.layer] == one.value if one and voxels.ndim == 4 else voxels == label
        if found.ndim == 4 or not found.any():
            raise ValueError(f"no voxel of the segmentation has the label {label}")
        inside |= found
    return cli_files.placed_like(image, inside)


def work(options: Namespace) -> cli.Results:
    with cli.stage("Read", 0, 0.1):
        mask = _mask(options)
        chosen = options.start_model, options.start_points
        start = cli_files.read_points(*chosen, "to start from", by_order=False)
    velocities = None if start is None else start.GetPointData().GetArray("Velocity")
    right, anterior, superior = options.heading
    with cli.stage("Flock", 0.1, 0.9) as progress:
        flock = hauberk.Flock(
            options.agents if start is None else vtk_to_numpy(start.GetPoints().GetData()),
            None if velocities is None else vtk_to_numpy(velocities),
            within=mask,
            heading=(-right, -anterior, superior),
            seed=options.seed,
            **{name: getattr(options, name) for name in _RULES},
            **cli.computing(options),
        )
        flock.progress = progress
        flock.step(options.steps)
    with cli.stage("Write", 0.9, 1):
        cli_files.write_model(flock.to_vtk(), options.model)
    return {"points": len(flock), "mean_speed": np.linalg.norm(flock.velocities, axis=1).mean()}
