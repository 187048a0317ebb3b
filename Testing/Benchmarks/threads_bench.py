"""Times the wheel on one thread and on two, on the abdomen in HAUBERK_TEST_DATA."""

import os
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import SimpleITK as sitk

import hauberk


def main() -> None:
    folder = Path(os.environ["HAUBERK_TEST_DATA"], "abdomen")
    ct, labels = (sitk.ReadImage(str(folder / f"{name}.nii.gz")) for name in ("ct", "labels"))
    jobs: dict[str, Callable[..., object]] = {
        "Surface of the bones": partial(hauberk.surface, ct, 300),
        "Labels, smoothed": partial(hauberk.labels, labels, smooth=0.5),
        "ChainMail press": partial(hauberk.deform, ct, press={"anterior": 10}, relax=100),
        "run": partial(hauberk.run, ct),
    }
    print("| Work | 1 thread, ms | 2 threads, ms | Ratio |\n|---|--:|--:|--:|")
    for name, job in jobs.items():
        calls = [partial(job, device="cpu", threads=threads) for threads in (1, 2)]
        repeats = max(1, min(50, int(0.3 / timeit.timeit(calls[1], number=1))))
        rounds = [[timeit.timeit(call, number=repeats) for call in calls] for _ in range(5)]
        one, two = (1e3 * statistics.median(times) / repeats for times in zip(*rounds, strict=True))
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |")


if __name__ == "__main__":
    main()
