"""Installed outside the checkout, the package runs the main job; and the manual's examples run."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk

JOB = """
import sys, numpy, hauberk
assert hauberk.__file__.startswith(sys.prefix)
job = hauberk.run(hauberk.Volume(numpy.load("ct.npy"), spacing=(4, 4, 5)))
assert not {"itk", "SimpleITK", "vtkmodules"} & set(sys.modules)
print(job.report["largest_move"], hauberk.cards()[0].problem)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_environment_runs_the_main_job(source, root, torso, tmp_path):
    if source == "wheel":
        (wheel,) = (root / "dist").glob("*.whl")
        assert wheel.name.endswith("-cp312-abi3-manylinux_2_28_x86_64.whl")
        wanted = [wheel]
    elif (root / ".git").exists():
        # This also shows that the library builds and runs without CUDA. Optimising is most of a
        # build's time, and the wheel's case covers it.
        defines = ["HAUBERK_CUDA=OFF", "CMAKE_C_FLAGS_RELEASE=-O0", "CMAKE_CXX_FLAGS_RELEASE=-O0"]
        wanted = [f"git+{root.as_uri()}", *(f"-Ccmake.define.{define}" for define in defines)]
    else:
        pytest.skip("this is no git checkout")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*line):
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *wanted)
    np.save(tmp_path / "ct.npy", torso[0].array)
    moved, *problem = run(python, "-c", JOB).split()
    assert float(moved) == pytest.approx(15, abs=0.1)
    assert source == "wheel" or "build" in problem


@pytest.mark.filterwarnings("default::hauberk.HauberkWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_s_examples_run(page, root, torso, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for volume, name in zip(torso, ["ct.nii.gz", "labels.nii.gz"], strict=True):
        image = sitk.GetImageFromArray(volume.array)
        image.SetSpacing(volume.spacing)
        image.SetOrigin(volume.origin)
        sitk.WriteImage(image, name)
    for name in ("left", "right", "disparity"):
        sitk.WriteImage(sitk.GetImageFromArray(np.full((6, 9), 2, np.uint8)), f"{name}.png")
    examples = re.findall(r"```python\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert examples
    names = {}
    for example in examples:
        exec(example, names)
    assert sitk.ReadImage("pressed.nrrd").GetSize() == torso[0].array.shape[::-1]
