"""Reports say why a card is unused. The card here is a stand-in for a driver that is too old."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from built import command_path

import hauberk

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux")

JOB = """
import json, numpy, hauberk
ct = hauberk.Volume(numpy.load("ct.npy"), spacing=(4, 4, 5))
print(json.dumps([hauberk.run(ct).report["unused_card"], hauberk.Body(ct).unused_card]))
"""
REASON = "the NVIDIA driver supports CUDA 11.4, and this build needs CUDA 12: update it"
if "no CUDA support" in hauberk.cards()[0].problem:
    REASON = "this build of Hauberk has no CUDA support"


@pytest.fixture
def run(torso, tmp_path):
    source = "int cuDriverGetVersion(int *version) { *version = 11040; return 0; }"
    compiler = [os.environ.get("CC", "cc"), "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(compiler, input=source, text=True, check=True)
    np.save(tmp_path / "ct.npy", torso[0].array)
    image = sitk.GetImageFromArray(torso[0].array)
    image.SetSpacing(torso[0].spacing)
    sitk.WriteImage(image, tmp_path / "ct.nrrd")
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    return lambda *line: subprocess.check_output(line, cwd=tmp_path, env=environment, text=True)


def test_in_the_command(run, tmp_path):
    surface = command_path(), "surface", "ct.nrrd", "skin.stl", "--iso", "0"
    assert f"card       not used: {REASON}\n" in run(*surface)
    assert "card       not used: the CPU was asked for\n" in run(*surface, "--device", "cpu")
    assert REASON in run(command_path(), "info")
    run(command_path(), "run", "ct.nrrd", "--out", "job")
    assert json.loads((tmp_path / "job/report.json").read_text())["unused_card"] == REASON


def test_in_python(run):
    assert json.loads(run(sys.executable, "-c", JOB)) == [REASON, REASON]
