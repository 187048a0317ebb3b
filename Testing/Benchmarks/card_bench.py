"""Sets the wheel's marching cubes beside isoext and Warp, on a card, from Python.

Install torch, isoext and warp-lang yourself. Each call is resident, allocates its mesh, and makes
no normals, as the peers have none. They take only floats, so Hauberk is timed on both types.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import isoext
import numpy as np
import torch
import warp
from warp.geometry import IsoSurfaceMarchingCubes

import hauberk

SHAPE = (300, 512, 512)
ISO = 300.5
Work = Callable[[], tuple[Any, Any]]


def ours(voxels: torch.Tensor) -> Work:
    def work() -> tuple[Any, Any]:
        mesh = hauberk.surface(voxels, ISO, open=True, normals=False)
        return mesh.points, mesh.triangles

    return work


def with_isoext(values: torch.Tensor, method: str) -> Work:
    grid = isoext.UniformGrid(SHAPE, (0, 0, 0), [side - 1 for side in SHAPE])
    grid.set_values(values)
    return lambda: isoext.marching_cubes(grid, ISO, method)


def with_warp(values: torch.Tensor) -> Work:
    warp.init()
    field = warp.from_torch(values)
    return lambda: IsoSurfaceMarchingCubes.extract(field, ISO)


def area_of(work: Work) -> float:
    points, triangles = map(torch.from_dlpack, work())
    a, b, c = points.double()[triangles.reshape(-1, 3).long()].unbind(1)
    return float(torch.linalg.cross(b - a, c - a).norm(dim=1).sum() / 2)


def median_ms(work: Work) -> float:
    times = []
    for _ in range(19):
        torch.cuda.synchronize()
        began = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def main(full: Path) -> None:
    stored = np.frombuffer(full.read_bytes()[-2 * np.prod(SHAPE) :], "<i2")
    voxels = torch.tensor(stored.reshape(SHAPE), device="cuda")
    values = voxels.float()
    methods = {
        "Hauberk, int16": ours(voxels),
        "Hauberk, float32": ours(values),
        f"isoext {version('isoext')}": with_isoext(values, "vega"),
        "The same, with the 1987 tables": with_isoext(values, "lorensen"),
        f"Warp {version('warp-lang')}": with_warp(values),
    }
    areas = {name: area_of(work) for name, work in methods.items()}
    if max(areas.values()) > 1.01 * min(areas.values()):
        raise AssertionError(f"the areas differ: {areas}")
    print(f"{torch.cuda.get_device_name()}\n\n| Method | Median ms |\n|---|--:|")
    for name, work in methods.items():
        print(f"| {name} | {median_ms(work):.3g} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("full", type=Path, help="FULL, as `./run bench --save-full` writes it")
    main(parser.parse_args().full)
