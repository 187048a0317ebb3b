"""usage: python cohort.py CT...

Measures each patient's volume and skin area on a local Dask cluster, and prints them as CSV.
"""

import csv
import sys

import SimpleITK
from dask.distributed import Client, LocalCluster

import hauberk


def measure(path: str) -> tuple[float, float]:
    # The cluster has a process for each core, so each takes one thread.
    mask = hauberk.threshold(SimpleITK.ReadImage(path), body=True, threads=1)
    volume, area = hauberk.surface(mask, 0.5, smooth=0.5, threads=1).measure()
    return volume / 1000, area / 100


def main(paths: list[str]) -> int:
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["scan", "volume_ml", "skin_cm2"])
    failed = False
    with (
        LocalCluster(threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        for path, future in zip(paths, client.map(measure, paths), strict=True):
            if (error := future.exception()) is not None:
                print(f"{path}: {error}", file=sys.stderr)
                failed = True
            else:
                table.writerow([path, *(f"{value:.1f}" for value in future.result())])
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
