"""The work of the module HauberkThreshold."""

from argparse import Namespace
from math import prod

import numpy as np
import SimpleITK as sitk

import hauberk

from . import cli, cli_files


def work(options: Namespace) -> cli.Results:
    if not 1 <= options.label <= 255:
        raise ValueError(f"the label is from 1 to 255, not {options.label}")
    with cli.stage("Read", 0, 0.4):
        scan = cli_files.read_image(options.scan)
    with cli.stage("Threshold", 0.4, 0.8) as progress:
        mask = hauberk.threshold(
            scan,
            options.lower if options.keep in ("above", "between") else None,
            options.upper if options.keep in ("below", "between") else None,
            body=options.keep == "body",
            inside=options.label,
            fill_holes=options.fill_holes,
            progress=progress,
            **cli_files.mending(options),
            **cli.computing(options),
        )
    with cli.stage("Write", 0.8, 1):
        cli_files.write_image(mask, options.mask)
    voxels = np.count_nonzero(sitk.GetArrayViewFromImage(mask))
    if voxels == 0:
        cli.warn_empty("mask", sitk.GetArrayViewFromImage(scan))
    voxel_mm3 = prod(mask.GetSpacing()) * abs(
        np.linalg.det(np.reshape(mask.GetDirection(), (3, 3)))
    )
    return {"voxels": voxels, "mask_ml": voxels * voxel_mm3 / 1000}
