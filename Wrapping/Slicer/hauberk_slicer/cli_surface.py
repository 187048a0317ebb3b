"""The work of the module HauberkSurface."""

from argparse import Namespace

import SimpleITK as sitk

import hauberk

from . import cli, cli_files


def work(options: Namespace) -> cli.Results:
    if (options.scan is None) == (options.segmentation is None):
        raise ValueError("choose either a volume or a segmentation, and set the other to None")
    with cli.stage("Read", 0, 0.2):
        image = cli_files.read_image(options.scan or options.segmentation, not options.scan)
    with cli.stage("Surface", 0.2, 0.8) as progress:
        mesh = hauberk.surface(
            image,
            options.iso if options.scan else None,
            labels=None
            if options.scan
            else cli_files.label_numbers(options.labels, image) or "all",
            open=options.open,
            largest=options.largest,
            smooth=options.smooth,
            joint=options.joint,
            decimate=options.decimate,
            triangles=options.most_triangles or None,
            progress=progress,
            **cli_files.mending(options),
            **cli.computing(options),
        )
    with cli.stage("Write", 0.8, 1):
        cli_files.write_model(mesh.to_vtk(), options.model)
    if len(mesh.triangles) == 0:
        cli.warn_empty("surface", sitk.GetArrayViewFromImage(image))
    volume_mm3, area_mm2 = mesh.measure()
    return {
        "points": len(mesh.points),
        "triangles": len(mesh.triangles),
        "surface_ml": 0 if options.open else volume_mm3 / 1000,
        "area_mm2": area_mm2,
    }
