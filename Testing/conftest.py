"""Fixtures for the Python and Slicer tests. The wheel is installed, and the command is built."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from built import command_path

import hauberk

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def real_scan():
    """Gives the path of a file of the test data, or skips the test, unless it is required."""

    def find(name):
        path = Path(os.environ.get("HAUBERK_TEST_DATA", "missing"), name)
        if not path.exists():
            stop = pytest.fail if os.environ.get("HAUBERK_REQUIRE_DATA") == "1" else pytest.skip
            stop(f"HAUBERK_TEST_DATA has no {name}")
        return path.absolute()

    return find


@pytest.fixture
def command(tmp_path):
    """Runs `hauberk` in the test's own folder, and gives its report."""

    def run(*words):
        line = [command_path(), *map(str, words), "--json"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def refusal(tmp_path):
    """Runs `hauberk` in the test's own folder, and gives the one line with which it fails."""

    def run(*words, code=1):
        line = [command_path(), *map(str, words), "--quiet"]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr.count("\n")) == (code, 1), done
        return done.stderr

    return run


@pytest.fixture
def torso():
    """A CT of a cylinder with fat, an organ and a spine, on a table; and its labels."""
    z, y, x = np.mgrid[:14, :40, :48]
    labels = np.zeros(x.shape, np.uint8)
    labels[np.hypot(np.hypot(x - 18, y - 16), z - 7) < 5] = 5
    labels[np.hypot(x - 24, y - 28) < 3] = 30
    oval = np.hypot((x - 24) / 21, (y - 19) / 15)
    ct = np.select(
        [labels == 30, labels == 5, oval < 0.8, oval < 1, y == 38], [700, 90, 40, -90, 200], -1000
    )
    placing = {"spacing": (4.0, 4.0, 5.0), "origin": (-90.0, -70.0, 10.0)}
    return hauberk.Volume(ct.astype(np.int16), **placing), hauberk.Volume(labels, **placing)
