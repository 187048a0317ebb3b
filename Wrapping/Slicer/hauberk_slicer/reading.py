"""Users' scans and segmentations, as the `hauberk` command reads them.

The wheel can hold no ITK, so the command's reader runs in a process of its own, and hands over a
NRRD file. Without the command, only what ITK's readers take in the same way is accepted.
"""

import json
import locale
import re
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

import hauberk

_PLAIN_NAME = re.compile(r"[.](nrrd|nhdr|mh[ad]|vtk|(nii|hdr|img|gipl)([.]gz)?)$", re.IGNORECASE)


class NeedsCommand(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}: put the hauberk command on the PATH to read it")


def use_utf8_names() -> None:
    """ITK hands names in UTF-8 to the C library. Slicer's expects that, and on Windows no other."""
    if sys.platform == "win32":
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")


@contextmanager
def explained(verb: str, path: str | Path) -> Iterator[None]:
    """ITK's errors begin with the place in its source, and end with the cause."""
    try:
        yield
    except RuntimeError as error:
        cause = re.sub(r"^.*ERROR: (\w+ ?\(0x\w+\): )?", "", str(error).strip().splitlines()[-1])
        raise OSError(f"cannot {verb} {path}: {cause}") from None


def _convert(command: str, path: Path, copy: Path, flags: Sequence[str]) -> None:
    line = [command, "convert", "--json", "--device=cpu", *flags, "--", str(path), str(copy)]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        causes = done.stderr.strip().splitlines() or [f"cannot read {path}"]
        raise ValueError(causes[-1].removeprefix("hauberk: "))
    for text in json.loads(done.stdout).get("warnings", []):
        warnings.warn(text, hauberk.HauberkWarning, stacklevel=2)


def _check_plain_file(path: Path) -> None:
    if not _PLAIN_NAME.search(path.name):
        raise NeedsCommand(f"{path} is not NRRD, NIfTI, MetaImage, GIPL or VTK")
    header = sitk.ImageFileReader()
    header.SetFileName(str(path))
    with explained("read", path):
        header.ReadImageInformation()
    if (volumes := prod(header.GetSize()[3:])) > 1:
        raise NeedsCommand(f"{path} is a series of {volumes} volumes")
    with path.open("rb") as file:  # ITK does not pass these fields on
        text = file.read(1 << 16).split(b"\n\n")[0]
    stated = re.search(rb"^(?:space units:|units:|DistanceUnits =)(.*)", text, re.MULTILINE)
    if stated and set(re.findall(rb"[^\s\"?]+", stated[1])) - {b"mm"}:
        raise NeedsCommand(f"{path} is not in mm")


def _copy_plain_series(folder: Path, copy: Path) -> None:
    """Of one DICOM series, if each slice lies where the image puts it."""
    reader = sitk.ImageSeriesReader()
    sitk.ProcessObject.GlobalWarningDisplayOff()
    if len(reader.GetGDCMSeriesIDs(str(folder))) != 1:
        raise NeedsCommand(f"{folder} does not hold exactly one DICOM series")
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(folder)))
    reader.MetaDataDictionaryArrayUpdateOn()
    with explained("read", folder):
        image = reader.Execute()

    def tags(key: str) -> list[str]:
        slices = range(len(reader.GetFileNames()))
        return [reader.GetMetaData(k, key) if reader.HasMetaDataKey(k, key) else "" for k in slices]

    places = [
        np.array(text.split("\\") if text else [np.nan] * 3, float) for text in tags("0020|0032")
    ]
    wanted = [image.TransformIndexToPhysicalPoint((0, 0, k)) for k in range(len(places))]
    axes = (
        np.reshape(image.GetDirection(), (3, 3)) if image.GetDimension() == 3 else np.zeros((3, 3))
    )
    slack = 0.25 * np.array(image.GetSpacing()[:3])
    if not (abs(np.subtract(places, wanted) @ axes) <= slack).all() or np.linalg.det(axes) < 0.9999:
        raise NeedsCommand(f"the slices in {folder} are tilted, uneven or repeated")
    (slope, intercept), *others = set(zip(tags("0028|1053"), tags("0028|1052"), strict=True))
    if others or any("MONOCHROME2" not in text for text in tags("0028|0004")):
        raise NeedsCommand(f"the slices in {folder} are inverted, or scaled one by one")
    padding = float(tags("0028|0120")[0] or "nan") * float(slope or 1) + float(intercept or 0)
    if padding > 0 and (sitk.GetArrayViewFromImage(image) == padding).any():
        raise NeedsCommand(f"the slices in {folder} have bright padding")
    sitk.WriteImage(image, copy)


@contextmanager
def readable(path: Path, labels: bool = False, flags: Sequence[str] = ()) -> Iterator[Path]:
    """Gives a file that ITK and Slicer read rightly, for the length of a `with` block.

    `flags` are the command's, such as `--phase=2`.
    """
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    with TemporaryDirectory(prefix="hauberk-") as private:
        copy = Path(private, "labels.seg.nrrd" if labels else "scan.nrrd")
        if command := shutil.which("hauberk"):
            _convert(command, path, copy, flags)
        elif needed := [flag for flag in flags if not flag.startswith("--scan=")]:
            raise NeedsCommand(f"{path} is given with {needed[0]}")
        elif path.is_dir():
            _copy_plain_series(path, copy)
        else:
            _check_plain_file(path)
            copy = path
        yield copy
