"""Checks a wheel for macOS as far as that goes without running it.

usage: macos.py WHEEL PYTHON, where that is a conda environment with the Python for that system.
"""

import re
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory


def said(*line):
    return subprocess.check_output(line, text=True)


def check(module, python, processor):
    header = said("llvm-objdump", "--macho", "--private-headers", module)
    assert re.search(rf"MH_MAGIC_64 +{processor.upper()} +ALL .* (BUNDLE|DYLIB) ", header)
    assert re.findall(r"minos (\S+)", header) == ["12.0"]
    assert re.findall(r"LC_LOAD_DYLIB\n.*\n +name (\S+)", header) == ["/usr/lib/libSystem.B.dylib"]
    assert "LC_RPATH" not in header
    assert "LC_CODE_SIGNATURE" in header or processor == "x86_64"  # Arm loads nothing unsigned

    # The linker has found in the system's library all that it does not leave to the process.
    bound = said("llvm-objdump", "--macho", "--bind", "--lazy-bind", module)
    wanted = set(re.findall(r"flat-namespace +(\S+)", bound))
    offered = said("llvm-nm", "--extern-only", "--defined-only", "-j", python / "bin/python3.12")
    assert len(wanted) > 100 and wanted <= set(offered.split()), wanted - set(offered.split())

    # dyld joins C++ symbols with the host's. That is meant only for `new` and nanobind's errors.
    exported = said("llvm-objdump", "--macho", "--exports-trie", module)
    assert " _PyInit__core" in exported
    assert not re.findall(r" (__Z(?!n[wa]|d[la]|T[IS]N8nanobind)\S+)", exported)

    code = said("llvm-objdump", "--disassemble", "--no-show-raw-insn", module)
    assert re.search(r"\btbl(\.16b)?\b" if processor == "arm64" else r"\bvpermps\b", code)
    assert not re.search(r"\t(v?fn?m(add|sub)\w*|fml[as]\S*)\t", code)  # they round otherwise


def main(wheel, python):
    processor = re.fullmatch(r"hauberk-.*-cp312-abi3-macosx_12_0_(\w+)\.whl", wheel.name)[1]
    with zipfile.ZipFile(wheel) as archive, TemporaryDirectory() as folder:
        assert {"hauberk/__init__.py", "hauberk_slicer/logic.py"} <= set(archive.namelist())
        check(archive.extract("hauberk/_core.abi3.so", folder), python, processor)
    print(f"macos: {wheel.name} is sound as far as can be seen")


main(*map(Path, sys.argv[1:]))
