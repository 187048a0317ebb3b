# The command, the libraries, their headers and their CMake files. `./run conda` builds it, as does
# `rattler-build build --recipe Packaging/conda` on Windows and macOS.
context:
  version: 0.2.0

package:
  name: hauberk
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    env:
      # conda-forge's nvcc sets a list of its own. Without one, Hauberk builds for every card.
      CARDS: ${{ env.get("CUDAARCHS", default="") }}
    content:
      - if: win
        then:
          - set "CUDAARCHS=%CARDS%"
          - >-
            cmake -S . -B build -G Ninja -DHAUBERK_TESTS=OFF -DHAUBERK_CUDA=ON
            "-DCMAKE_INSTALL_PREFIX=%LIBRARY_PREFIX%" "-DCMAKE_PREFIX_PATH=%LIBRARY_PREFIX%"
        else:
          - export CUDAARCHS=$CARDS
          - >-
            cmake -S . -B build -G Ninja $CMAKE_ARGS -DHAUBERK_TESTS=OFF
            -DHAUBERK_CUDA=${{ "ON" if linux else "OFF" }}
      - cmake --build build --target hauberk --parallel ${{ "%CPU_COUNT%" if win else "$CPU_COUNT" }}
      - cmake --install build

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - if: not osx
      then: [cuda-nvcc 12.9.*, cuda-version 12.9.*]
  host:
    - cli11
    - hdf5
    - isa-l
    - libarchive
    - libiconv
    - libitk-devel 5.4.*
    - liblzma-devel
    - libpng
    - libtiff
    - nlohmann_json
    - python 3.12.* # which find_package(VTK) asks for
    - vtk-base 9.7.*
    - zlib
    - if: not win
      then: vtk-io-ffmpeg # likewise
    - if: not osx
      then: [cuda-cccl, cuda-cudart-static, cuda-version 12.9.*]
  ignore_run_exports:
    # CUDA's runtime is linked in, so the environment's other packages may have any version of it.
    by_name: [cuda-cudart, cuda-version, liblzma, python, python_abi, vtk-io-ffmpeg]
  run_exports:
    - ${{ pin_subpackage("hauberk", upper_bound="x.x") }}

tests:
  - package_contents:
      bin: [hauberk]
      include: [hauberk/hauberk.h]
  - script:
      - hauberk --version | ${{ "findstr" if win else "grep -F" }} ${{ version }}

about:
  summary: Threshold, mesh and deform medical scans, on the CPU or a CUDA card
  license: Apache-2.0
  license_file: LICENSE
