"""Installs the hauberk wheel from a file.

No index is ever asked: the package is not published, so one of that name there is a stranger's.
"""

import importlib
import importlib.util
import zipfile
from collections.abc import Callable
from pathlib import Path


def is_installed() -> bool:
    importlib.invalidate_caches()
    return all(importlib.util.find_spec(name) for name in ("hauberk", "hauberk_slicer"))


def _is_ours(wheel: Path) -> bool:
    try:
        with zipfile.ZipFile(wheel) as archive:
            return wheel.match("hauberk-*.whl") and "hauberk_slicer/logic.py" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def install(
    resources: Path,
    confirm: Callable[[str], bool],
    choose_file: Callable[[], str],
    pip_install: Callable[[list[str]], object],
) -> bool:
    """Offers the wheel in `resources`, and then a choice of file. False if the user declines."""
    shipped = max(resources.glob("hauberk-*.whl"), default=None)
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
    # Its one dependency, NumPy, is Slicer's own, and must stay so.
    pip_install(["--no-index", "--no-deps", "--force-reinstall", str(wheel.resolve())])
    if not is_installed():
        raise RuntimeError(f"{wheel.name} is installed, but cannot be found: restart Slicer")
    return True
