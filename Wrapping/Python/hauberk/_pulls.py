"""What a deformation is asked to do, and how much of it fitted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from operator import index
from typing import Literal, NamedTuple

from ._images import numbers

Triple = Sequence[float]
Relax = Literal["none", "settle"] | int
PullSpec = tuple[int, Triple, float, Triple, int, float, int]

_POINT, _PRESS, _LABEL = range(3)
_SIDES = ("anterior", "posterior", "left", "right")
_SETTLE = -1
_FIXED_TISSUE = -1
ZERO = (0.0, 0.0, 0.0)


class Pull(NamedTuple):
    """Moves the tissue within `radius` of `point`, or else the nearest voxel of it, by `by`."""

    point: Triple
    by: Triple
    radius: float = 0


class Cut(NamedTuple):
    """A disc across which tissue is parted."""

    point: Triple
    normal: Triple
    radius: float = inf


@dataclass(frozen=True)
class Reach:
    """How much of a set of moves fitted."""

    reached: float
    """The fraction, from 0 to 1, by which all were scaled."""
    stopped: int | None = None
    """The handle or pull that could go no further."""
    held_by: int | Literal["fixed"] | None = None
    """Another handle or pull, or the fixed tissue."""


def reach_of(reached: float, stopped: int, held_by: int) -> Reach:
    return Reach(
        reached,
        stopped if stopped >= 0 else None,
        "fixed" if held_by == _FIXED_TISSUE else held_by if held_by >= 0 else None,
    )


def triple(values: object, name: str) -> list[float]:
    return numbers(values, 3, name)


def specs_of(
    pull: Pull | Iterable[Pull],
    press: Mapping[str, float] | None,
    pull_label: Mapping[int, Triple] | None = None,
) -> list[PullSpec]:
    specs: list[PullSpec] = []
    for given in [pull] if isinstance(pull, Pull) else pull:
        point, by, radius = Pull(*given)
        specs.append((_POINT, triple(point, "a point"), radius, triple(by, "a pull"), 0, 0, 0))
    for side, depth in (press or {}).items():
        if side not in _SIDES:
            raise ValueError(f"the side to press is one of {', '.join(_SIDES)}, not {side!r}")
        specs.append((_PRESS, ZERO, 0, ZERO, _SIDES.index(side), depth, 0))
    for label, by in (pull_label or {}).items():
        specs.append((_LABEL, ZERO, 0, triple(by, "a pull"), 0, 0, index(label)))
    return specs


def pulls_of(specs: list[PullSpec]) -> tuple[Pull, ...]:
    """Those that have a place: each pull, and where each press landed."""
    return tuple(
        Pull(tuple(point), tuple(by), radius)
        for kind, point, radius, by, *_ in specs
        if kind != _LABEL
    )


def sweeps_of(relax: Relax) -> int:
    if relax in ("none", "settle"):
        return _SETTLE if relax == "settle" else 0
    if isinstance(relax, str) or index(relax) < 0:
        raise ValueError(f'relax is "none", "settle" or a number of sweeps, not {relax!r}')
    return index(relax)
