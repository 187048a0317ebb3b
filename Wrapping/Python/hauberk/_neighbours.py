"""Exact nearest neighbours."""

from . import _core
from ._arrays import Array, ready_vectors
from ._context import Borrowed, Progress
from ._values import whole


def neighbours(
    points: Array,
    k: int,
    queries: Array | None = None,
    *,
    exclude_self: bool = False,
    device: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> tuple[Array, Array]:
    """Finds the `k` points nearest to each query, and gives their distances and indices.

    Points and queries are n by 3 arrays, and the queries are by default the points. With
    `exclude_self`, each point is then left out of its own row.

    The results are as from SciPy's `cKDTree(points).query(queries, k)`, in float64 and int32 arrays
    of the queries' kind. They have a row of `k` for each query, or just a value when `k` is 1. Ties
    go by index. A row with too few points ends in infinite distances and the index `len(points)`.
    """
    k = whole(k, "k")
    if not 1 <= k <= _core.MOST_NEIGHBOURS:
        raise ValueError(f"k is from 1 to {_core.MOST_NEIGHBOURS}, not {k}")
    if exclude_self and queries is not None:
        raise ValueError("exclude_self is for the points' own neighbours: give no queries")
    space, points = ready_vectors(points, "the points")
    home, asking = (space, points) if queries is None else ready_vectors(queries, "the queries")
    rows = (len(asking), k)
    distances, indices = home.empty(rows, "float64"), home.empty(rows, "int32")
    with Borrowed(device, threads, progress, space, home) as context:
        _core.find_neighbours(
            context,
            space.export(points),
            None if exclude_self else home.export(asking),
            k,
            home.export(distances),
            home.export(indices),
        )
    if (found := len(points) - bool(exclude_self)) < k:
        indices[:, max(found, 0) :] = len(points)
    return (distances, indices) if k > 1 else (distances[:, 0], indices[:, 0])
