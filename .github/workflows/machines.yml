# Builds and tests on real machines, and makes every package. The runners have no card, so CUDA code
# is compiled there and its tests are skipped.
name: Machines

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash -eo pipefail -l {0} # a login shell has the conda environment

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: ./run test
      - run: ./run wheel && ./run wheel arm && ./run check conda
      - uses: actions/upload-artifact@v4
        with:
          name: packages-linux
          path: |
            dist/*.whl
            dist/conda/*/*.conda

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-2022
            compilers: CC=cl CXX=cl
            packages: cuda-version=12.9 cuda-nvcc cuda-cudart-static cuda-cccl
            slicer: true
            tests-only: true
          - os: windows-2022
            compilers: CC=clang-cl CXX=clang-cl # whose code for the CPU is faster
            packages: cuda-version=12.9 cuda-nvcc cuda-cudart-static cuda-cccl
            slicer: true
          - os: macos-15
            packages: vtk-io-ffmpeg
            slicer: true
          - os: macos-15-intel
            packages: vtk-io-ffmpeg
          - os: ubuntu-24.04-arm
            packages: vtk-io-ffmpeg gxx=14
            tests-only: true # its wheel would not run on older systems
    runs-on: ${{ matrix.os }}
    env:
      CMAKE_GENERATOR: Ninja
      CUDA: ${{ startsWith(matrix.os, 'windows') && 'ON' || 'OFF' }}
    steps:
      - run: git config --global core.autocrlf false # the tests' samples are compared by the byte
      - uses: actions/checkout@v5
      - uses: ilammy/msvc-dev-cmd@v1
        if: runner.os == 'Windows'
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: hauberk
          condarc: "channels: [conda-forge]"
          create-args: >-
            python=3.12 pip cmake ninja rattler-build libitk-devel=5.4 vtk-base=9.7 liblzma-devel
            libarchive isa-l cli11 nlohmann_json gtest libosqp ${{ matrix.packages }}
      - name: Build
        run: |
          CUDAARCHS=60-virtual env ${{ matrix.compilers }} cmake -S . -B build -DHAUBERK_CUDA="$CUDA" \
            -DCMAKE_PREFIX_PATH="$CONDA_PREFIX;$CONDA_PREFIX/Library"
          cmake --build build
      - name: Test the library, the filters and the command
        run: ctest --test-dir build --parallel 3 --output-on-failure --no-tests=error
      - name: Build the wheel
        env:
          MACOSX_DEPLOYMENT_TARGET: "12.0"
        run: >-
          env ${{ matrix.compilers }} python -m pip wheel --no-deps --wheel-dir dist
          --config-settings cmake.define.HAUBERK_CUDA="$CUDA" .
      - name: Test the wheel
        env:
          # slicer-core has no wheels for the other systems.
          LEFT_OUT: ${{ matrix.slicer && '^$' || 'slicer' }}
          TESTS: ${{ matrix.slicer && 'Testing' || 'Testing/Python' }}
        run: |
          python -m venv venv
          python=$(find venv -maxdepth 2 -name python -o -name python.exe)
          grep -v "$LEFT_OUT" Testing/Python/requirements.txt >venv/requirements.txt
          "$python" -m pip install dist/*.whl vtk --requirement venv/requirements.txt
          "$python" -m pytest "$TESTS"
      - name: Build the conda package
        if: ${{ !matrix.tests-only }}
        run: rattler-build build --recipe Packaging/conda --channel conda-forge --output-dir dist/conda
      - uses: actions/upload-artifact@v4
        if: ${{ !matrix.tests-only }}
        with:
          name: packages-${{ matrix.os }}
          path: |
            dist/*.whl
            dist/conda/*/*.conda

  slicer:
    needs: [linux, native]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
          path: dist
      - name: Package the extension, with every system's wheel
        run: |
          cmake -S Wrapping/Slicer -B build -DHAUBERK_WHEEL="$(printf '%s;' "$PWD"/dist/*.whl)" \
            -DEXTENSION_HOMEPAGE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cmake --build build --target package
      - uses: actions/upload-artifact@v4
        with:
          name: slicer-extension
          path: |
            build/HauberkSlicer.zip
            build/Hauberk.json
