"""What Python adds to a call: each call's whole time on an image of one voxel, and its copies."""

import statistics
import timeit
import tracemalloc
from collections.abc import Callable

import numpy as np

import hauberk


def show(work: str, call: Callable[[], object]) -> None:
    microseconds = statistics.median(timeit.repeat(call, number=200, repeat=15)) / 200 * 1e6
    print(f"| {work} | {microseconds:.1f} us |")


def time_calls() -> None:
    one = np.ones((1, 1, 1), np.int16)
    placed = hauberk.Volume(one, spacing=(1, 2, 3))
    body = hauberk.Body(one, materials="uniform")
    handle = body.grab((0, 0, 0))
    skin = hauberk.surface(one, 0.5)
    moved = body.carry(skin)
    show("threshold, array", lambda: hauberk.threshold(one, 1))
    show("threshold, Volume", lambda: hauberk.threshold(placed, 1))
    show("surface", lambda: hauberk.surface(one, 0.5))
    show("Body.drag", lambda: body.drag({handle: (0, 0, 0)}))
    show("Body.relax", lambda: body.relax(0))
    show("Body.carry", lambda: body.carry(skin, moved))


def count_copies() -> None:
    scan = np.zeros((300, 512, 512), np.int16)
    tracemalloc.start()
    mask = hauberk.threshold(scan, 1)
    beyond = tracemalloc.get_traced_memory()[1] - mask.nbytes
    tracemalloc.stop()
    print(f"| threshold of {scan.nbytes / 1e6:.0f} MB | {beyond} bytes beyond its mask |")


if __name__ == "__main__":
    print("| Work | Result |\n|---|--:|")
    time_calls()
    count_copies()
