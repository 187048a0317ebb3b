from collections.abc import Callable, Sequence
from typing import TypeAlias

_Triple: TypeAlias = Sequence[float]
_Grid: TypeAlias = tuple[Sequence[int], _Triple, _Triple, Sequence[float]]
_Pull: TypeAlias = tuple[int, _Triple, float, _Triple, int, float, int]
_Outcome: TypeAlias = tuple[float, int, int, list[_Pull]]
_Allocate: TypeAlias = Callable[[int, int], Mesh]
_Four: TypeAlias = tuple[float, float, float, float]
_Rules: TypeAlias = tuple[int, float, float, float, _Triple, float, float, float, int]
_Camera: TypeAlias = tuple[Sequence[float], Sequence[float], Sequence[float], _Triple]

MOST_NEIGHBOURS: int

class Volume:
    def __init__(self, voxels: object, grid: _Grid, /) -> None: ...

class Floats:
    def __init__(self, values: object, /) -> None: ...

class Mesh:
    def __init__(self, points: object, normals: object, triangles: object, /) -> None: ...

class Context:
    def __init__(self, card: int, /) -> None: ...
    def prepare(
        self, device: int, threads: int, stream: int, progress: Callable[[float], object] | None, /
    ) -> None: ...
    def finish(self) -> list[bytes]: ...
    def trim(self) -> None: ...

class Body:
    def __init__(
        self,
        context: Context,
        scan: Volume,
        materials: str | bytes,
        segmentation: Volume | None,
        fixed: Volume | None,
        element_size: float,
        /,
    ) -> None: ...
    def grid(self) -> _Grid: ...
    def device(self) -> int: ...
    def hold(
        self, point: _Triple, radius: float, mask: Volume | None, label: int, grabs: bool, /
    ) -> int: ...
    def move(self, moves: list[tuple[int, _Triple]], drags: bool, /) -> tuple[float, int, int]: ...
    def deform(self, pulls: list[_Pull], sweeps: int, labels: Volume | None, /) -> _Outcome: ...
    def release(self, handle: int, /) -> None: ...
    def relax(self, sweeps: int, /) -> None: ...
    def settle(self) -> None: ...
    def commit(self) -> None: ...
    def reset(self) -> None: ...
    def locate(self, point: _Triple, /) -> list[float]: ...
    def cut(self, point: _Triple, normal: _Triple, radius: float, deformed: bool, /) -> None: ...
    def detach(self, segmentation: Volume, labels: list[int], /) -> None: ...
    def carve(self, mask: Volume, /) -> None: ...
    def resample(
        self, image: Volume, out: Volume, nearest: bool, background: float | None, /
    ) -> None: ...
    def displacement(self, out: Floats, /) -> None: ...
    def strain(self, out: Floats, /) -> None: ...
    def jacobian(self, out: Floats, /) -> None: ...
    def transform(self, grid: _Grid, out: Floats, /) -> None: ...
    def label_volumes(self, segmentation: Volume, /) -> list[tuple[int, float, float]]: ...
    def carry(self, rest: Mesh, moved: Mesh, /) -> None: ...
    def drop_torn(self, rest: Mesh, room: Mesh, /) -> int: ...

class Flock:
    def __init__(
        self,
        context: Context,
        count: int,
        positions: object,
        velocities: object,
        within: Volume | None,
        rules: _Rules,
        /,
    ) -> None: ...
    def step(self, steps: int, /) -> None: ...
    def read(self, positions: object, velocities: object, /) -> None: ...

def make_mask(
    context: Context,
    scan: Volume,
    mask: Volume,
    lower: float,
    upper: float,
    body: bool,
    inside: float,
    outside: float,
    fill_holes: bool,
    min_ml: float,
    /,
) -> None: ...
def make_surface(
    context: Context,
    volume: Volume,
    iso: float | None,
    labels: list[int],
    open: bool,
    largest: bool,
    smooth: float,
    joint: bool,
    keep_volume: bool,
    decimate: float,
    allocate: _Allocate,
    /,
) -> list[list[int]]: ...
def find_normals(context: Context, mesh: Mesh, /) -> None: ...
def measure(context: Context, mesh: Mesh, /) -> tuple[float, float]: ...
def run(
    context: Context,
    scan: Volume,
    lower: float,
    upper: float,
    pulls: list[_Pull],
    sweeps: int,
    element_size: float,
    mask: Volume,
    deformed: Volume,
    transform: Floats,
    allocate: _Allocate,
    /,
) -> tuple[int, _Outcome, _Four, _Four]: ...
def find_neighbours(
    context: Context, points: object, queries: object, k: int, distances: object, indices: object, /
) -> None: ...
def synthesise_views(
    context: Context,
    left: object,
    right: object,
    left_depth: object,
    right_depth: object,
    pair: Sequence[_Camera],
    count: int,
    positions: Sequence[float],
    cameras: Sequence[_Camera],
    columns: int,
    scale: float,
    allocate: Callable[[int, int, int], object],
    /,
) -> None: ...
def describe_card(index: int, /) -> tuple[str, int, str]: ...
def count_cards() -> int: ...
def version() -> str: ...
