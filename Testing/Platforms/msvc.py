"""Checks the C, C++ and CUDA in the dialect of Microsoft's compiler, which is not here.

clang parses each file as clang-cl does, with GNU's extensions as errors. The headers of Windows
and its C library are MinGW's, the C++ library is LLVM's, and ITK's and VTK's are those for Linux.

usage: msvc.py PREFIX [FILE...], from the project's root, with build/ configured.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nanobind
import ziglang

PREFIX, ROOT = Path(sys.argv[1]), Path.cwd()
ZIG = Path(ziglang.__path__[0], "lib")
OURS = tuple(str(ROOT / name) for name in ("Kernels", "Module", "Testing", "Wrapping"))

# The build leaves these out on Windows.
LEFT_OUT = re.compile(r"/(posix|io/parts|parts/\w+|(claims|faults)_\w+_test|vertex_buffer)\.cpp")
# MinGW has these headers, and Microsoft does not.
POSIX = re.compile(r"/(unistd|pthread|sched|strings|dirent|getopt|sys/(time|file|param))\.h$")
# clang takes these without a word, so a file that has them must ask for a compiler that does too.
GNU_WORDS = re.compile(r"\b(__attribute__|__builtin_\w+|__atomic_\w+|__asm__|__int128|__typeof__)")
GNU_GUARD = re.compile(r"\b(HB_GNU|__GNUC__)\b")

# MinGW's headers need __GNUC__, so HB_GNU is what says that this is not GNU's dialect.
COMMON = """--target=x86_64-pc-windows-msvc -fms-compatibility-version=19.40 -fgnuc-version=12
    -fsyntax-only -H -mavx2 -Wpedantic -Wgnu -Wvla -Werror -Wno-language-extension-token
    -Wno-ignored-attributes -Wno-extra-semi -DITK_USE_64BITS_IDS
    -DHB_GNU=0 -DNOMINMAX -D_USE_MATH_DEFINES -D__CRT__NO_INLINE -D_UCRT
    -D_WIN32_WINNT=0x0a00 -isystem Testing/Platforms/msvc -include prelude.h"""
CXX = """-std=c++17 -fno-delayed-template-parsing -D_ALLOW_UNSUPPORTED_LIBCPP -D_LIBCPP_NO_VCRUNTIME
    -D_LIBCPP_ABI_VERSION=1 -D_LIBCPP_ABI_NAMESPACE=__1 -D_LIBCPP_PSTL_BACKEND_SERIAL
    -D_LIBCPP_HAS_THREAD_API_WIN32 -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE
    -D_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"""
WITHOUT = "-UHAUBERK_IN_PARTS", "-U_FORTIFY_SOURCE"
FEATURES = "THREADS MONOTONIC_CLOCK FILESYSTEM RANDOM_DEVICE LOCALIZATION UNICODE WIDE_CHARACTERS"


def sources():
    """Each file's folders and definitions."""
    found = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        found[entry["file"]] = [word for word in words if word.startswith(("-I", "-D", "-isystem"))]
    found[str(ROOT / "Module/system/windows.cpp")] = []
    python = Path(".env/windows-python/include").resolve()
    for path in ROOT.glob("Wrapping/Python/src/*.cpp"):
        folders = f"-isystem{nanobind.include_dir()}", f"-isystem{python}"
        found[str(path)] = ["-IKernels", "-IKernels/include", *folders]
    return {path: flags for path, flags in found.items() if not LEFT_OUT.search(path)}


def language(path):
    if path.endswith(".c"):
        return ["-std=c11"]
    flags = [*CXX.split(), f"-isystem{ZIG}/libcxx/include"]
    flags += [f"-D_LIBCPP_HAS_{feature}=1" for feature in FEATURES.split()]
    if re.search("/(Module|Benchmarks)/", path):  # ITK's headers for Windows bring its macros
        flags += ["-DWIN32_LEAN_AND_MEAN=", "-include", "windows.h"]
    if path.endswith(".cu"):
        flags.insert(0, f"-isystem{PREFIX}/lib/clang/22/include/cuda_wrappers")
        flags += ["-xcuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"]
        flags += [f"--cuda-path={PREFIX}/targets/x86_64-linux", "-isystembuild/lint"]
    return flags


def faults(path, flags):
    windows = f"-idirafter{ZIG}/libc/include/any-windows-any"
    line = [
        PREFIX / "bin/clang-22",
        *COMMON.split(),
        *language(path),
        *flags,
        *WITHOUT,
        windows,
        path,
    ]
    done = subprocess.run(line, capture_output=True, text=True)
    includers, said = [path], []
    for text in done.stderr.splitlines():
        if nested := re.fullmatch(r"(\.+) (.*)", text):
            includers[len(nested[1]) :] = [os.path.abspath(nested[2])]
            if includers[-2].startswith(OURS) and POSIX.search(includers[-1]):
                yield f"{includers[-2]}: Microsoft has no {Path(includers[-1]).name}"
        else:
            said.append(text)
    if done.returncode != 0:
        yield "\n".join([path, *said])


def unguarded():
    for path in (path for folder in OURS for path in Path(folder).rglob("*.[ch]*")):
        text = path.read_text("utf-8", "replace") if path.suffix not in (".cmake", ".csv") else ""
        if (word := GNU_WORDS.search(text)) and not GNU_GUARD.search(text):
            yield f"{path}: Microsoft's compiler has no {word[0]}"


def main():
    Path("build/lint").mkdir(exist_ok=True)
    Path("build/lint/curand_mtgp32_kernel.h").touch()  # which clang wants, and nothing uses
    wanted = {os.path.abspath(name) for name in sys.argv[2:]}
    files = {path: flags for path, flags in sources().items() if path in wanted or not wanted}
    if unknown := wanted - files.keys():
        sys.exit(f"{min(unknown)} is not built on Windows")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        lists = list(pool.map(lambda item: list(faults(*item)), files.items()))
    found = dict.fromkeys([*unguarded(), *(fault for each in lists for fault in each)])
    if found:
        sys.exit("\n".join(found))
    print(f"msvc: {len(files)} files are in its dialect")


main()
