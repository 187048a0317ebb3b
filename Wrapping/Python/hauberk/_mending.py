"""The keywords that make a mask or a surface fit to print."""

from . import _core
from ._arrays import Space
from ._images import open_labels
from ._values import number


class Mending:
    def __init__(self, within: object, close: object, min_size: object, thicken: object) -> None:
        self._body = isinstance(within, str)
        if self._body and within != "body":
            raise ValueError(f'within must be "body" or a mask, not "{within}"')
        self._within = None if within is None or self._body else open_labels(within)
        self._sizes = (
            number(close, "close"),
            number(min_size, "min_size"),
            number(thicken, "thicken"),
        )
        self.spaces: list[Space] = [self._within.space] if self._within else []
        self.asked = within is not None or any(self._sizes)

    def view(self) -> tuple[bool, _core.Volume | None, float, float, float]:
        return self._body, self._within.view() if self._within else None, *self._sizes
