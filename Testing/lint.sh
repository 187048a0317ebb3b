#!/usr/bin/env bash
# usage: lint.sh PREFIX [FILE...], from the project's root, with build/ configured and the wheel
# installed in build/site.
set -euo pipefail
prefix=$1
shift
given=("$@")
if [ ${#given[@]} -eq 0 ]; then
  mapfile -t given < <(find Kernels Module Testing Wrapping -type f ! -name _core.pyi | sort -r)
fi
mapfile -t scripts < <(printf '%s\n' "${given[@]}" | grep -E '\.pyi?$')
mapfile -t files < <(printf '%s\n' "${given[@]}" | grep -E '\.(c|h|cu|cuh|cpp|cxx|hxx)$')

if [ ${#scripts[@]} -gt 0 ]; then
  ruff format --check --quiet "${scripts[@]}"
  ruff check --quiet "${scripts[@]}"
  cp build/site/hauberk/_core.pyi Wrapping/Python/hauberk/ # which the build generates
  mypy --no-error-summary
fi
python Testing/check_includes.py
actionlint
shellcheck --external-sources run .ci/run Packaging/*.sh Testing/*.sh Testing/*/*.sh

# Their last bits differ between C libraries. The choice of a device changes no result.
inexact='a?(sin|cos|tan)h?|atan2|exp2?|expm1|log(2|10|1p)?|pow|cbrt|hypot|erfc?'
if grep -rnP "^[^/]*(/[^/]+)*\b($inexact)f?\(" Kernels --exclude=choice.c --exclude=bundle.h; then
  echo "Use Kernels/math/elementary.h, so that every platform gives the same bits."
  exit 1
fi
clang-format --dry-run --Werror "${files[@]}" </dev/null

# clang wants a cuRAND header that nothing here uses.
mkdir -p build/lint
: >build/lint/curand_mtgp32_kernel.h

tidy() {
  local tidy=(clang-tidy --quiet) cuda=$prefix/targets/x86_64-linux
  local gcc=(--target=x86_64-conda-linux-gnu "--gcc-toolchain=$prefix"
    "--sysroot=$prefix/x86_64-conda-linux-gnu/sysroot" "-isystem$PWD/build/lint")
  case $1 in
  *.cu) # clang does not take nvcc's flags
    "${tidy[@]}" "$1" -- "${gcc[@]}" -xcuda -std=c++17 --cuda-host-only "--cuda-path=$cuda" \
      -nocudalib -Wno-unknown-cuda-version \
      -IKernels -IKernels/include -ITesting -Ibuild/Kernels/generated \
      -DHB_CUDA=1 -DHAUBERK_CUDA=1 -DHB_LEAST_CAPABILITY=60
    ;;
  Module/system/windows.cpp)
    local zig
    zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
    # With the folders and definitions that Zig's compiler uses.
    mapfile -t flags < <("$zig" c++ -target x86_64-windows-gnu -v -E "$1" 2>&1 >/dev/null |
      grep -m 1 -e -cc1 | grep -oE -e '-(isystem|D) [^ ]+' | tr -d ' ')
    "${tidy[@]}" "$1" -- --target=x86_64-windows-gnu -std=c++17 -nostdinc "${flags[@]}"
    ;;
  Wrapping/*.cpp) # not part of the CMake build
    "${tidy[@]}" "$1" -- "${gcc[@]}" -std=c++17 -IKernels -IKernels/include \
      -isystem "$(python -m nanobind --include_dir)" -isystem "$prefix"/include/python3*
    ;;
  *.c | *.cpp | *.cxx)
    "${tidy[@]}" -p build "${gcc[@]/#/--extra-arg=}" "$1"
    ;;
  esac
}
export prefix
export -f tidy
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\0' "${files[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy "$1"' tidy
echo "lint: $((${#files[@]} + ${#scripts[@]})) files are clean"
