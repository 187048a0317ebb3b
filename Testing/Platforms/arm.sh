# shellcheck shell=bash disable=SC2154
# Under qemu: the C library's tests as clang builds them, as it does for macOS; the wheel beside the
# Linux command; and the pinned hashes as Debian's GCC builds them. Arguments go to the tests.
need_debian g++-aarch64-linux-gnu qemu-user
export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
record_reference
use_target arm

build_foreign_tests "$folder/tests" hauberk-kernel-tests hauberk-system-tests
qemu-aarch64 "$folder/tests/bin/hauberk-system-tests" --gtest_brief=1
# The path `cpu` has NEON. qemu does not pass on limits to memory, and has threads of its own.
in_shards qemu-aarch64 "$folder/tests/bin/hauberk-kernel-tests" \
  --gtest_filter='-*/cuda:*/portable:Fork.*:IdleThreads.*:*ThatCannotFitIs*' "$@"

make_foreign_wheel
rm -rf "$folder/site"
install_foreign "$folder/site" "$wheel"
compare_with_reference env PYTHONPATH="$folder/site" qemu-aarch64 "$foreign_python/bin/python"

cat >"$folder/gcc.cmake" <<CMAKE
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(HAUBERK_CUDA OFF CACHE BOOL "")
CMAKE
CMAKE_TOOLCHAIN_FILE=$folder/gcc.cmake build_foreign_tests "$folder/gcc" hauberk-hash-tests
qemu-aarch64 "$folder/gcc/bin/hauberk-hash-tests" --gtest_filter='-*/cuda'
