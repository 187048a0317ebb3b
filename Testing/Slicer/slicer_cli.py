"""Loads a command-line module with Slicer's own parser, which Python is not given."""

import ctypes
import sys
from pathlib import Path

import pytest
import slicer
import slicer_core

_FOLDER = Path(slicer_core.__file__).parent
if sys.platform == "linux":
    _NODES = ctypes.CDLL(str(_FOLDER / "libMRMLCLI.so"))
    _PARSER = ctypes.CDLL(str(_FOLDER / "third_party.libs/libModuleDescriptionParser.so"))


def _string(text):
    """A `std::string` of libstdc++'s old ABI, which is one pointer."""
    made = ctypes.pointer(ctypes.c_void_p())
    _PARSER["_ZNSsC1EPKcRKSaIcE"](made, str(text).encode(), ctypes.c_char_p(b""))
    return made


def module_node(script, xml=None):
    """A node that Slicer's logic can run, or None if the parser rejects the description."""
    if sys.platform != "linux":
        pytest.skip("the parser is called by the names that GCC gives it")
    node = slicer.vtkMRMLCommandLineModuleNode()
    getter = _NODES["_ZN28vtkMRMLCommandLineModuleNode20GetModuleDescriptionEv"]
    getter.restype = ctypes.c_void_p
    description = ctypes.c_void_p(getter(ctypes.c_void_p(int(node.__this__.split("_")[1], 16))))
    parse = _PARSER["_ZN23ModuleDescriptionParser5ParseERKSsR17ModuleDescription"]
    xml = xml or script.with_suffix(".xml").read_text("utf-8")
    if parse(ctypes.create_string_buffer(64), _string(xml), description) != 0:
        return None
    for setter, text in (
        ("7SetType", "CommandLineModule"),
        ("11SetLocation", sys.executable),
        ("9SetTarget", script),
    ):
        _PARSER[f"_ZN17ModuleDescription{setter}ERKSs"](description, _string(text))
    return node
