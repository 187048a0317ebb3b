"""Slicer's protocol for command-line modules: flags from the XML, progress, results and errors."""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree

import numpy as np

import hauberk

from .cli_world import node_file
from .reading import use_utf8_names

Results = Mapping[str, object]
Work = Callable[[argparse.Namespace], Results]


def triple(text: str) -> tuple[float, float, float]:
    x, y, z = map(float, text.split(","))
    return x, y, z


_TYPES: dict[str, Callable[[str], object]] = {
    "double": float,
    "double-vector": triple,
    "integer": int,
}
_NODES = ("geometry", "image", "pointfile", "transform")


def _one_line(text: object) -> str:
    return " ".join(str(text).split())


class _Parser(argparse.ArgumentParser):
    """Takes the line that Slicer makes from a module's description."""

    def __init__(self, description: Path) -> None:
        module = ElementTree.parse(description).getroot()
        super().__init__(description.stem, description=module.findtext("description"))
        self._valued: set[str] = set()
        self._node_labels: dict[str, str] = {}
        self.add_argument("--returnparameterfile", type=Path, help="Gets the results.")
        for parameter in module.iterfind("parameters/*[name]"):
            self._add(parameter)

    def _add(self, parameter: ElementTree.Element) -> None:
        name, flag = parameter.findtext("name", ""), parameter.findtext("longflag")
        text = _one_line(parameter.findtext("description")).replace("%", "%%")
        if parameter.tag in _NODES:
            self._node_labels[name] = parameter.findtext("label", "")
        if parameter.find("index") is not None:
            self.add_argument(name, help=text)
        elif flag and parameter.tag == "boolean":
            self.add_argument(f"--{flag}", action="store_true", help=text)
        elif flag:
            self._valued.add(f"--{flag}")
            self.add_argument(
                f"--{flag}",
                type=_TYPES.get(parameter.tag, str),
                choices=[choice.text for choice in parameter.iterfind("element")] or None,
                default=None if parameter.get("hidden") else parameter.findtext("default"),
                help=text,
            )

    def parse(self, line: list[str]) -> argparse.Namespace:
        # Without "=", argparse would take a value such as "-1,2,3" for a flag.
        words = iter(line)
        return self.parse_args(
            [f"{word}={next(words, '')}" if word in self._valued else word for word in words]
        )

    def place_nodes(self, options: argparse.Namespace) -> argparse.Namespace:
        """Turns the path of each node into a `NodeFile`."""
        if options.parents == "unknown":
            warn("parent transforms are ignored, as the module Hauberk Tissue is not loaded")
        for name, label in self._node_labels.items():
            if (path := getattr(options, name)) is not None:
                setattr(options, name, node_file(path, name, label, options.parents))
        return options

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_one_line(message)}\n")


@contextmanager
def stage(name: str, start: float, end: float) -> Iterator[Callable[[float], None]]:
    """Shows a step in Slicer's progress bar. Gives the function to tell of the step's fraction."""
    shown = -1.0

    def show(fraction: float) -> None:
        nonlocal shown
        overall = round(start + (end - start) * fraction, 2)
        if overall > shown:
            shown = overall
            print(f"<filter-progress>{overall}</filter-progress>", flush=True)

    began = time.perf_counter()
    title = f"<filter-name>{name}</filter-name>"
    print(f"<filter-start>{title}<filter-comment>{name}</filter-comment></filter-start>")
    show(0)
    yield show
    show(1)
    seconds = time.perf_counter() - began
    print(f"<filter-end>{title}<filter-time>{seconds:.3f}</filter-time></filter-end>", flush=True)


def warn(text: str) -> None:
    warnings.warn(text, hauberk.HauberkWarning, stacklevel=2)


def warn_empty(what: str, values: Any) -> None:
    warn(f"the {what} is empty: the values run from {np.nanmin(values):g} to {np.nanmax(values):g}")


def computing(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords that every module passes on."""
    return {"device": options.device, "threads": options.threads}


def run(script: str, work: Work) -> int:
    """Runs the module that the .xml file beside `script` describes, and gives its exit code."""
    description = Path(script).with_suffix(".xml")
    if sys.argv[1:] == ["--xml"]:
        print(description.read_text("utf-8"), end="")
        return 0
    use_utf8_names()
    parser = _Parser(description)
    options = parser.parse(sys.argv[1:])
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", hauberk.HauberkWarning)
            results = {**work(parser.place_nodes(options))}
        results["warnings"] = "; ".join(dict.fromkeys(_one_line(w.message) for w in caught))
        if results["warnings"]:
            print(f"{description.stem}: warning: {results['warnings']}", file=sys.stderr)
        if options.returnparameterfile:
            lines = (f"{name} = {value}\n" for name, value in results.items())
            options.returnparameterfile.write_text("".join(lines), "utf-8")
    except KeyboardInterrupt:
        return 130
    except (MemoryError, OSError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        print(f"{description.stem}: {_one_line(error) or 'out of memory'}", file=sys.stderr)
        return 1
    return 0
