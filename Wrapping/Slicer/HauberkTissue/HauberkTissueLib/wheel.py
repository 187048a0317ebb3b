"""Installs the hauberk wheel from a file.

No index is ever asked: the package is not published, so one of that name there is a stranger's.
"""

import importlib
import importlib.metadata
import importlib.util
import zipfile
from collections.abc import Callable
from pathlib import Path

from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename
from packaging.version import Version


def is_installed() -> bool:
    importlib.invalidate_caches()
    return all(importlib.util.find_spec(name) for name in ("hauberk", "hauberk_slicer"))


def _is_ours(wheel: Path) -> bool:
    try:
        with zipfile.ZipFile(wheel) as archive:
            return wheel.match("hauberk-*.whl") and "hauberk_slicer/logic.py" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _runs_here(wheel: Path) -> bool:
    return not parse_wheel_filename(wheel.name)[3].isdisjoint(sys_tags())


def _version(wheel: Path) -> Version:
    return parse_wheel_filename(wheel.name)[1]


def _shipped(resources: Path) -> Path | None:
    return max(filter(_runs_here, resources.glob("hauberk-*.whl")), key=_version, default=None)


def is_current(resources: Path) -> bool:
    """Whether the package is installed, and no older than the wheel in `resources`."""
    if not is_installed():
        return False
    shipped = _shipped(resources)
    return shipped is None or _version(shipped) <= Version(importlib.metadata.version("hauberk"))


def install(
    resources: Path,
    confirm: Callable[[str], bool],
    choose_file: Callable[[], str],
    pip_install: Callable[[list[str]], object],
) -> bool:
    """Offers this system's wheel in `resources`, and then any file. False if the user declines."""
    shipped = _shipped(resources)
    if shipped is not None and confirm(f"Install {shipped.name} into Slicer's Python?"):
        wheel = shipped
    elif confirm("Choose a hauberk wheel on disk, and install it into Slicer's Python?"):
        if not (chosen := choose_file()):
            return False
        wheel = Path(chosen)
    else:
        return False
    if not _is_ours(wheel):
        raise ValueError(f"{wheel} is not a hauberk wheel")
    if not _runs_here(wheel):
        own = next(iter(sys_tags()))
        raise ValueError(f"{wheel.name} is for another system or Python: Slicer's is {own}")
    # Its one dependency, NumPy, is Slicer's own, and must stay so.
    pip_install(["--no-index", "--no-deps", "--force-reinstall", str(wheel.resolve())])
    if not is_installed():
        raise RuntimeError(f"{wheel.name} is installed, but cannot be found: restart Slicer")
    return True
