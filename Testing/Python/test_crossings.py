"""TetGen as the judge of the command's meshes."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(shutil.which("tetgen") is None, reason="no TetGen")

SMOOTH = ("--smooth", 0.5)
DECIMATE = ("--decimate", 0.8)


def tetgen_accepts(path, switches):
    """With -d it looks for crossings, and with -p it fills the surface with tetrahedra as well."""
    done = subprocess.run(["tetgen", switches, path], capture_output=True, text=True, timeout=120)
    said = "is correct" if switches == "-d" else "Mesh tetrahedra"
    return done.returncode == 0 and said in done.stdout and "Warning" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "switches"),
    [
        ((), "-d"),
        (SMOOTH, "-d"),
        (DECIMATE, "-pNEF"),
        (SMOOTH + DECIMATE, "-pNEF"),
        ((*SMOOTH, *DECIMATE, "--joint"), "-pNEF"),
    ],
)
def test_tetgen_accepts_every_label_of_the_abdomen(command, real_scan, tmp_path, flags, switches):
    labels = real_scan("abdomen/labels.nii.gz")
    command("surface", labels, "parts/", "--labels", "all", "--format", "stl", *flags)
    parts = sorted((tmp_path / "parts").glob("*.stl"))
    assert len(parts) == 61
    assert [part.name for part in parts if not tetgen_accepts(part, switches)] == []


@pytest.mark.parametrize("flags", [SMOOTH, SMOOTH + DECIMATE])
def test_tetgen_accepts_the_bones_of_the_chest(command, real_scan, tmp_path, flags):
    command("surface", real_scan("chest/CTChest4.nrrd"), "bones.stl", "--iso", 300, *flags)
    assert tetgen_accepts(tmp_path / "bones.stl", "-d")
