"""Errors and warnings on their way to the user."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import hauberk

Level = Literal["error", "warning", "status"]
Listener = Callable[[Level, str], object]

FAILURES = (ValueError, TypeError, RuntimeError, MemoryError)
"""What Hauberk raises for input that does not suit, or for want of memory or a card."""

_LEVELS = {"error": logging.ERROR, "warning": logging.WARNING, "status": logging.INFO}


def log(level: Level, text: str) -> None:
    logging.getLogger("hauberk").log(_LEVELS[level], "%s", text)


@contextmanager
def warnings_to(listener: Listener) -> Iterator[None]:
    """Passes the block's warnings to `listener` when it ends, each of them once."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", hauberk.HauberkWarning)
        try:
            yield
        finally:
            for text in dict.fromkeys(str(warning.message) for warning in caught):
                listener("warning", text)
