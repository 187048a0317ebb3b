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
printf '%s\0' "${files[@]}" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy "$1"' tidy
echo "lint: $((${#files[@]} + ${#scripts[@]})) files are clean"
