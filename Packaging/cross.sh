# shellcheck shell=bash
# Building for other systems, with Zig's clang and its copies of their C libraries. ./run reads this.

# usage: use_target windows|arm|macos-arm|macos-intel
# From here on CMake builds for that system. It sets $tag, $folder and $foreign_python.
use_target() {
  local triple system platform
  case $1 in
  windows) triple=x86_64-windows-gnu system=Windows platform=win-64 tag=win_amd64 ;;
  arm) triple=aarch64-linux-gnu.2.28 system=Linux platform=linux-aarch64 tag=manylinux_2_28_aarch64 ;;
  macos-arm) triple=aarch64-macos.12.0 system=Darwin platform=osx-arm64 tag=macosx_12_0_arm64 ;;
  macos-intel) triple=x86_64-macos.12.0 system=Darwin platform=osx-64 tag=macosx_12_0_x86_64 ;;
  *) usage ;;
  esac
  folder=$PWD/build/$1
  foreign_python=$(realpath .env)/$1-python
  if [ ! -d "$foreign_python" ]; then
    rm -rf "$foreign_python.new"
    CONDA_SUBDIR=$platform CONDA_OVERRIDE_OSX=12.0 "$(find_installer)" create --yes --quiet \
      --prefix "$foreign_python.new" --override-channels --channel conda-forge python=3.12 >&2
    mv "$foreign_python.new" "$foreign_python"
  fi

  local zig tool
  zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
  mkdir -p "$folder/tools"
  for tool in "cc -target $triple -g0" "c++ -target $triple -g0" ar ranlib rc; do
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" "$tool" >"$folder/tools/${tool%% *}"
  done
  chmod +x "$folder"/tools/*
  cat >"$folder/toolchain.cmake" <<CMAKE
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_SYSTEM_PROCESSOR ${triple%%-*})
set(CMAKE_C_COMPILER "$folder/tools/cc")
set(CMAKE_CXX_COMPILER "$folder/tools/c++")
set(CMAKE_AR "$folder/tools/ar")
set(CMAKE_RANLIB "$folder/tools/ranlib")
set(CMAKE_RC_COMPILER "$folder/tools/rc")
set(CMAKE_RC_COMPILE_OBJECT "<CMAKE_RC_COMPILER> /:output-format coff /fo <OBJECT> -- <SOURCE>")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(HAUBERK_CUDA OFF CACHE BOOL "")
CMAKE
  export CMAKE_TOOLCHAIN_FILE=$folder/toolchain.cmake CC_FOR_BUILD=$CC
  export ZIG_GLOBAL_CACHE_DIR=$PWD/build/zig ZIG_LOCAL_CACHE_DIR=$PWD/build/zig
  unset LDFLAGS CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER # Zig has a cache of its own
}

# usage: make_foreign_wheel, after use_target. It sets $wheel.
make_foreign_wheel() {
  rm -f dist/*-"$tag".whl
  _PYTHON_HOST_PLATFORM=$tag pip wheel --quiet --disable-pip-version-check --no-deps \
    --no-build-isolation --wheel-dir dist --config-settings build-dir="$folder/wheel" \
    --config-settings cmake.define.HAUBERK_FOREIGN_PYTHON="$foreign_python" . >&2
  wheel=$(realpath dist/*-"$tag".whl)
  echo "$wheel" >&2
}
