"""A block of tissue that moves in a known way, for tests of the files that are carried with it."""

import subprocess

import numpy as np
import SimpleITK as sitk
from built import command_path

SHIFT = np.array([2.0, 1.0, -0.5])
MOVE = ("--pull", "10,10,10:2,1,-0.5:30", "--relax", "none")
TURN = ("--segmentation", "block.nrrd", "--turn-label", "1:0,0,1:30:10,10,10")
CUT = ("--cut", "10,10,10.5:0,0,1:inf", "--pull", "10,10,15:0,0,3:3", "--relax", "settle")


def deform(folder):
    """Writes the block, which reaches from 4 to 16 mm, and gives the start of the command."""
    block = np.zeros((21, 21, 21), np.uint8)
    block[4:17, 4:17, 4:17] = 1
    sitk.WriteImage(sitk.GetImageFromArray(block), folder / "block.nrrd")
    return "deform", "block.nrrd", "--materials", "uniform", "--device", "cpu"


def refusal(folder, *words):
    """The one line with which the command fails."""
    line = [command_path(), *map(str, words)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    assert (done.returncode in (1, 2), done.stderr.count("\n")) == (True, 1), done
    return done.stderr
