"""Times whole commands, from file to file, on FULL with noise. It needs the abdomen CT in
HAUBERK_TEST_DATA, and 2 GB in the temporary folder. Files are read from the page cache.

start      `info` with no scan
floor      one inflate, one read and one write
surface    to STL, beside a script of SimpleITK and VTK, whose start is not counted, and niimath
threshold  beside niimath
convert    DICOM to NIfTI, beside dcm2niix
run        with no flags, and with `--relax settle`
"""

import argparse
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

COMMAND = str(Path(__file__).resolve().parents[2] / "build/bin/hauberk")
SIZE = (512, 512, 300)
SCANS = ("full.nii.gz", "full.nrrd", "dicom")
ISO = 300.5
OUT = Path("out")


def apart(work: Callable[..., Any], *values: object) -> Any:
    """Runs in a new process. This one stays small, as a command inherits its peak of memory."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, values)


def save_series(voxels: Any, image: Any) -> None:
    """As most scanners do: a file for each slice, of unsigned numbers and an intercept."""
    import pydicom
    from pydicom.uid import CTImageStorage, generate_uid

    Path("dicom").mkdir()
    file = pydicom.Dataset()
    file.SOPClassUID, file.Modality = CTImageStorage, "CT"
    file.ImageType = ["ORIGINAL", "PRIMARY", "AXIAL"]
    file.StudyInstanceUID, file.SeriesInstanceUID = generate_uid(), generate_uid()
    file.SeriesNumber, file.RescaleSlope, file.RescaleIntercept = 1, 1, -1024
    axes, spacing = image.GetDirection(), image.GetSpacing()
    file.ImageOrientationPatient = [*axes[0::3], *axes[1::3]]
    file.PixelSpacing = [round(spacing[1], 8), round(spacing[0], 8)]
    for k, plane in enumerate(voxels):
        file.InstanceNumber = k + 1
        place = image.TransformIndexToPhysicalPoint((0, 0, k))
        file.ImagePositionPatient = [round(mm, 6) for mm in place]
        file.set_pixel_data((plane + 1024).astype("u2"), "MONOCHROME2", 16)
        file.save_as(f"dicom/{k:03}.dcm", enforce_file_format=True)


def make_scans(sample: Path) -> None:
    import numpy as np
    import SimpleITK as sitk

    ct = sitk.ReadImage(sample)
    extent = np.multiply(ct.GetSpacing(), np.subtract(ct.GetSize(), 1))
    grid = ct.GetOrigin(), extent / np.subtract(SIZE, 1), ct.GetDirection()
    smooth = sitk.Resample(ct, SIZE, sitk.Transform(), sitk.sitkLinear, *grid, -1024)
    voxels = sitk.GetArrayFromImage(smooth).astype(np.int16)
    random = np.random.default_rng(1)
    for width in (128, 128, 64):  # the noise of the suite `surface`
        voxels += random.integers(0, width, voxels.shape, np.int16)
    voxels = np.maximum(voxels - 158, -1024)
    image = sitk.GetImageFromArray(voxels)
    image.CopyInformation(smooth)
    sitk.WriteImage(image, "full.nii.gz")
    sitk.WriteImage(image, "full.nrrd")
    save_series(voxels, image)


@dataclass
class Cost:
    seconds: float
    peak_bytes: int = 0


def process(*words: object) -> Cost:
    began = time.perf_counter()
    with open("said.txt", "w") as said:
        child = subprocess.Popen([*map(str, words)], stdout=said)
        _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024)


def measure(
    work: str, once: Callable[[], Cost], runs: int, check: Callable[[], object], ours: float = 0
) -> float:
    """The first run is checked, and not counted. Each writes into an empty folder."""
    costs = []
    for run in range(runs + 1):
        shutil.rmtree(OUT, ignore_errors=True)
        OUT.mkdir()
        costs.append(once())
        if run == 0 and not check():
            raise AssertionError(f"{work}: the result is wrong")
    seconds = statistics.median(cost.seconds for cost in costs[1:])
    peak = max(cost.peak_bytes for cost in costs)
    written = sum(file.stat().st_size for file in OUT.rglob("*") if file.is_file())
    cells = [f"{seconds * 1e3:,.0f}", f"{seconds / ours:.1f}" if ours else ""]
    cells += [f"{size / 1e6:,.1f}" if size else "" for size in (peak, written)]
    print("|", " | ".join([work, *cells]), "|", flush=True)
    return seconds


def measure_peer(
    work: str, line: str, runs: int, check: Callable[[], object], ours: float = 0
) -> None:
    name, *words = line.split()
    if shutil.which(name):
        measure(f"{work}: {name}", partial(process, name, *words), runs, check, ours)
    else:
        print(f"| {work}: {name} | missing | | | |")


def measure_ours(line: str, runs: int, check: Callable[[], object]) -> float:
    return measure(f"`hauberk {line}`", partial(process, COMMAND, *line.split()), runs, check)


def time_start(runs: int) -> None:
    measure_ours("info", 5 * runs, lambda: "cpu" in Path("said.txt").read_text())


def copy_once(writes: bool) -> Cost:
    """On one thread, into fresh memory or from it."""
    import numpy as np

    began = time.perf_counter()
    voxels = np.fromfile("full.nrrd", np.uint8)
    if writes:
        began = time.perf_counter()
        (OUT / "copy").write_bytes(voxels.data)
    return Cost(time.perf_counter() - began)


def time_floor(runs: int) -> None:
    measure_peer("One inflate, kept nowhere", "igzip -t full.nii.gz", runs, lambda: True)
    measure("One read of the voxels", partial(apart, copy_once, False), runs, lambda: True)
    measure("One write of the voxels", partial(apart, copy_once, True), runs, (OUT / "copy").exists)


def script(scan: str) -> Cost:
    import SimpleITK as sitk
    from vtkmodules.util.numpy_support import numpy_to_vtk
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D
    from vtkmodules.vtkIOGeometry import vtkSTLWriter

    began = time.perf_counter()
    names = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(scan) if scan == "dicom" else scan
    image = sitk.ReadImage(names)
    data = vtkImageData(dimensions=image.GetSize(), spacing=image.GetSpacing())
    data.GetPointData().SetScalars(numpy_to_vtk(sitk.GetArrayViewFromImage(image).ravel()))
    edges = vtkFlyingEdges3D(input_data=data)
    edges.SetValue(0, ISO)
    writer = vtkSTLWriter(file_name="out/s.stl", input_connection=edges.GetOutputPort())
    writer.SetFileTypeToBinary()
    writer.Write()
    return Cost(time.perf_counter() - began)


def stl_area() -> float:
    import numpy as np

    facets = np.fromfile(OUT / "s.stl", [("rows", "<f4", (4, 3)), ("spare", "<u2")], offset=84)
    _, a, b, c = facets["rows"].transpose(1, 0, 2)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum(dtype=float) / 2)


def time_surface(runs: int) -> None:
    areas = []

    def agrees() -> bool:
        """Only some close the surface at the scan's edge."""
        areas.append(apart(stl_area))
        return bool(abs(areas[-1] / areas[0] - 1) < 0.05)

    for scan in SCANS:
        ours = measure_ours(f"surface {scan} out/s.stl --iso {ISO}", runs, agrees)
        measure("The same: the script", partial(apart, script, scan), runs, agrees, ours)
        if scan == "full.nii.gz":
            line = f"niimath {scan} -mesh -i {ISO} -l 0 -p 0 -r 1 -q 0 -v 0 out/s.stl"
            measure_peer("The same", line, runs, agrees, ours)


def holds(name: str, is_mask: bool) -> bool:
    """Whether the file has the scan's voxels, or their mask, in any order of axes."""
    import numpy as np
    import SimpleITK as sitk

    found, scan = (
        sitk.GetArrayFromImage(sitk.DICOMOrient(sitk.ReadImage(path), "LPS"))
        for path in (OUT / name, "full.nrrd")
    )
    return np.array_equal(found, (scan >= 100) & (scan <= 150) if is_mask else scan)


def time_threshold(runs: int) -> None:
    check = partial(apart, holds, "m.nii.gz", True)
    ours = measure_ours("threshold full.nii.gz out/m.nii.gz --lower 100 --upper 150", runs, check)
    line = "niimath full.nii.gz -thr 100 -uthr 150 -bin out/m.nii.gz -odt char"
    measure_peer("The same", line, runs, check, ours)


def time_convert(runs: int) -> None:
    for name, packs in (("c.nii", "-z n"), ("c.nii.gz", "-z y -1")):
        check = partial(apart, holds, name, False)
        ours = measure_ours(f"convert dicom out/{name}", runs, check)
        measure_peer("The same", f"dcm2niix -b n {packs} -f c -o out dicom", runs, check, ours)


def has_deformed() -> bool:
    import SimpleITK as sitk

    before, after = (sitk.ReadImage(path) for path in ("full.nrrd", OUT / "deformed.nrrd"))
    moved = (sitk.GetArrayViewFromImage(before) != sitk.GetArrayViewFromImage(after)).any()
    return bool(moved and json.loads((OUT / "report.json").read_text()))


def time_run(runs: int) -> None:
    for flags in ("", " --relax settle"):
        measure_ours(
            f"run full.nii.gz --out out{flags}", min(runs, 3), partial(apart, has_deformed)
        )


SUITES = {
    "start": time_start,
    "floor": time_floor,
    "surface": time_surface,
    "threshold": time_threshold,
    "convert": time_convert,
    "run": time_run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", choices=SUITES, help="default: all")
    parser.add_argument("--runs", type=int, default=9, help="of each command; at most 3 of `run`")
    arguments = parser.parse_args()
    sample = Path(os.environ.get("HAUBERK_TEST_DATA", ""), "abdomen/ct.nii.gz").resolve()
    if not sample.exists():
        parser.error("HAUBERK_TEST_DATA must hold abdomen/ct.nii.gz")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        apart(make_scans, sample)
        print("| Work | Median, ms | Times ours | Peak MB | MB written |\n|---|--:|--:|--:|--:|")
        for suite in arguments.suites or SUITES:
            SUITES[suite](arguments.runs)
