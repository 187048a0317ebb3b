name: hauberk
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libitk-devel=5.4.7
  - vtk-base=9.7.0
  - vtk-io-ffmpeg=9.7.0 # find_package(VTK) fails without it
  - liblzma-devel=5.8 # or VTK links the system's copy
  - libarchive=3.8
  - isa-l=2.32
  - cli11=2.7
  - nlohmann_json=3.12
  - gtest=1.18
  - libosqp=1.0 # the oracle for settling
  - tetgen=1.6 # which must accept the meshes
  - dcm2niix=1.0 # a peer of the benchmark
  - python=3.12
  - pip=26
  - cmake=4.4
  - ninja=1.13
  - gxx_linux-64=14
  - sysroot_linux-64=2.28 # the oldest glibc that the wheel runs on
  - cuda-version=13.0
  - cuda-nvcc=13.0
  - cuda-cudart-static=13.0
  - cuda-cccl=13.0
  - clang-format=22.1
  - clang-tools=22.1
  - clang-22=22.1 # clang-tidy's own headers
