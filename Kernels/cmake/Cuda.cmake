# Turns CUDA on for the including folder and those below it, where there is a toolkit.
if(NOT DEFINED HAUBERK_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(hauberk_has_toolkit ON)
  endif()
endif()
option(HAUBERK_CUDA "Build the CUDA kernels" ${hauberk_has_toolkit})

if(HAUBERK_CUDA)
  # The driver compiles the Turing code for any later card that has no code of its own here.
  set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90-real" CACHE STRING "The cards to build for")
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
endif()
