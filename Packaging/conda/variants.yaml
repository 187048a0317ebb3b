# The compilers, and the oldest system that the package runs on.
c_compiler: ['${{ "gcc" if linux else "clang" if osx else "vs2022" }}']
cxx_compiler: ['${{ "gxx" if linux else "clangxx" if osx else "vs2022" }}']
c_stdlib: ['${{ "sysroot" if linux else "macosx_deployment_target" if osx else "vs" }}']
c_stdlib_version:
  - if: linux
    then: "2.28"
  - if: osx
    then: "13.3" # the first whose C++ library prints floats with to_chars
c_compiler_version:
  - if: linux
    then: "14" # the latest that CUDA 12 takes
cxx_compiler_version:
  - if: linux
    then: "14"
