"""Checks that a wheel on any platform gives, to the bit, what the Linux command gives.

same_results.py record COMMAND FILE.npz   on Linux: runs the command on the abdomen
same_results.py compare FILE.npz          anywhere: needs only NumPy and the wheel
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PLACING = "spacing", "origin", "direction"
JOBS = {
    "bones.vtp": ("surface ct.nrrd bones.vtp --iso 300", lambda h, ct, _: h.surface(ct, 300)),
    "skin.vtp": (
        "surface ct.nrrd skin.vtp --iso -300 --largest --smooth 0.5 --decimate 0.8",
        lambda h, ct, _: h.surface(ct, -300, largest=True, smooth=0.5, decimate=0.8),
    ),
    "organs.vtp": (
        "surface labels.nrrd organs.vtp --labels all --smooth 0.5 --joint",
        lambda h, _, labels: h.surface(labels, labels="all", smooth=0.5, joint=True),
    ),
    "pressed.nrrd": (
        "deform ct.nrrd --press anterior:10 --element-size 15 --image pressed.nrrd",
        lambda h, ct, _: h.deform(ct, press={"anterior": 10}, element_size=15).image(),
    ),
}


def read(path):
    import SimpleITK as sitk
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    if path.suffix == ".nrrd":
        image = sitk.ReadImage(path)
        placing = image.GetSpacing(), image.GetOrigin(), image.GetDirection()
        return {"array": sitk.GetArrayFromImage(image), **dict(zip(PLACING, placing, strict=True))}
    reader = vtkXMLPolyDataReader(file_name=str(path))
    reader.Update()
    mesh = reader.GetOutput()
    return {
        "points": vtk_to_numpy(mesh.GetPoints().GetData()),
        "normals": vtk_to_numpy(mesh.GetPointData().GetNormals()),
        "triangles": vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3),
    }


def record(command, file):
    abdomen = Path(os.environ["HAUBERK_TEST_DATA"], "abdomen").absolute()
    lines = [["convert", abdomen / f"{name}.nii.gz", f"{name}.nrrd"] for name in ("ct", "labels")]
    with TemporaryDirectory() as folder:
        for words in lines + [line.split() for line, _ in JOBS.values()]:
            line = [Path(command).absolute(), *words, "--quiet", "--device", "cpu"]
            subprocess.run(line, cwd=folder, check=True)
        made = {name: read(Path(folder, name)) for name in ("ct.nrrd", "labels.nrrd", *JOBS)}
    np.savez(file, **{f"{name}:{key}": made[name][key] for name in made for key in made[name]})


def compare(file):
    import hauberk

    saved = np.load(file)
    scans = [
        hauberk.Volume(*(saved[f"{name}:{key}"] for key in ("array", *PLACING)))
        for name in ("ct.nrrd", "labels.nrrd")
    ]
    for name, (_, job) in JOBS.items():
        made = job(hauberk, *scans)
        for key in ("points", "normals", "triangles") if name.endswith(".vtp") else ("array",):
            assert saved[f"{name}:{key}"].size > 10_000
            np.testing.assert_array_equal(getattr(made, key), saved[f"{name}:{key}"], name)
        print(f"{name} is the Linux command's")


{"record": record, "compare": compare}[sys.argv[1]](*sys.argv[2:])
