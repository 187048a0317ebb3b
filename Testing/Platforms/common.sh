# shellcheck shell=bash disable=SC2154
# What the checks of `./run check` share. Each runs within ./run, and has its functions.

# usage: need_debian PACKAGE...
need_debian() {
  if ! dpkg --status "$@" >/dev/null 2>&1; then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    [ "$(id -u)" -eq 0 ] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "$@" >/dev/null
  fi
}

# usage: build_foreign_tests FOLDER TARGET...: with the toolchain of use_target, or CC and CXX
build_foreign_tests() {
  need_debian googletest
  local quietly=(-G Ninja --log-level=WARNING -Wno-deprecated)
  cmake -S /usr/src/googletest -B "$1/gtest" "${quietly[@]}" -DBUILD_GMOCK=OFF \
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_FLAGS="-w -O1" -DCMAKE_INSTALL_MESSAGE=NEVER \
    -DCMAKE_INSTALL_PREFIX="$1/gtest/installed"
  cmake --build "$1/gtest" --target install
  mkdir -p "$1/json" # apart from the environment's other headers, which are Linux's
  cp -ru --parents -t "$1/json" "$prefix"/{include/nlohmann,share/cmake/nlohmann_json}
  cmake -S . -B "$1" "${quietly[@]}" -DHAUBERK_MODULE=OFF -DHAUBERK_SHARED=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_osqp=ON -DCMAKE_PREFIX_PATH="$1/gtest/installed;$1/json$prefix"
  cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"
}

# usage: in_shards COMMAND...: runs a GoogleTest program's tests, shared out among the processors
in_shards() {
  local shards
  shards=$(nproc)
  seq 0 $((shards - 1)) | GTEST_TOTAL_SHARDS=$shards xargs -P "$shards" -I {} \
    env GTEST_SHARD_INDEX={} "$@" --gtest_brief=1
}

# usage: install_foreign FOLDER ARGUMENT...: pip's, for the system of use_target
install_foreign() {
  pip install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
    --no-warn-conflicts --platform "$tag" --target "$@"
}

# usage: record_reference, before use_target: what the Linux command makes of the abdomen
record_reference() {
  if [ -n "${HAUBERK_TEST_DATA:-}" ]; then
    build hauberk
    python Testing/Platforms/same_results.py record build/bin/hauberk build/reference.npz
  fi
}

# usage: compare_with_reference PYTHON...
compare_with_reference() {
  if [ -n "${HAUBERK_TEST_DATA:-}" ]; then
    "$@" Testing/Platforms/same_results.py compare build/reference.npz
  else
    echo "Without HAUBERK_TEST_DATA, the wheel is not compared with the Linux command."
  fi
}
